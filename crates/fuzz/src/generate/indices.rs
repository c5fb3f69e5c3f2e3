//! Small integers, and the indices and conditions that are made of them.

use super::Generator;
use super::scope::{Bounded, Site};
use super::types::{Class, INT};
use crate::tree::{Node, Role};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

impl Generator {
    /// An `int` in plain signed arithmetic. Leaves are below 2^13, and a level adds at most four bits.
    pub fn small(&mut self, site: Site) -> Node {
        let node = |template: String, children: Vec<Node>| Node::new(Role::Small, template, children);
        let constant = self.pick(&[1, 1, 2, 2, 3, 4, 5, 7, 8, 9, 16]);
        match self.random.u32(if site.height == 0 { 0..4 } else { 0..13 }) {
            0 => node(self.random.u32(..20).to_string(), vec![]),
            1..4 => node(format!("(int){}", self.bounded(site).name), vec![]),
            4..6 => {
                let operator = self.pick(&["+", "+", "-", "^", "&", "|"]);
                node(format!("(@ {operator} @)"), vec![self.small(site.below()), self.small(site.below())])
            }
            6..9 => {
                let operator = self.pick(&["+", "-", "*", "*", "* -", "/", "%", "^", "&", "|", ">>"]);
                node(format!("(@ {operator} {constant})"), vec![self.small(site.below())])
            }
            9 => {
                let template = self.pick(&["min(@, @)", "max(@, @)", "(int)(char)(@ + @)", "(int)abs(@ - @)"]);
                node(template.into(), vec![self.small(site.below()), self.small(site.below())])
            }
            10 => {
                let site = site.below();
                node("(@ ? @ : @)".into(), vec![self.condition(site), self.small(site), self.small(site)])
            }
            _ => node(format!("(@ & {})", self.pick(&[1, 3, 7, 15, 255])), vec![self.value(site.below(), INT)]),
        }
    }

    /// An integer below `limit`.
    pub fn index(&mut self, site: Site, limit: u32) -> Node {
        let last = limit - 1;
        let template = match self.random.u32(..12) {
            _ if limit == 1 => return Node::leaf(Role::Index, "0"),
            0..2 => return Node::leaf(Role::Index, self.random.u32(..limit).to_string()),
            2..7 => match self.affine_index(site, limit) {
                Some(index) => return index,
                None => format!("((uint)@ % {limit})"),
            },
            7 => format!("clamp(@, 0, {last})"),
            8 => format!("min((uint)@, {last}u)"),
            9 if limit >= 256 => format!("((uchar)@ + {})", self.pick(&[0, limit - 256])),
            9 => format!("((@ % {limit} + {limit}) % {limit})"),
            10 => format!("({last} - (@ & {}))", (1 << limit.ilog2()) - 1),
            _ => format!("(@ & {})", (1 << limit.ilog2()) - 1),
        };
        Node::new(Role::Index, template, [self.small(site)])
    }

    /// A sum of multiples of ids and counters that needs no wrapping. It often reaches the first or the last element.
    fn affine_index(&mut self, site: Site, limit: u32) -> Option<Node> {
        let ty = self.pick(&["int", "int", "uint", "size_t", "long"]);
        let (mut text, mut least, mut most) = (String::new(), 0, 0);
        for _ in 0..self.random.u32(1..3) {
            let factor: i64 = self.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 5, 8, 16, -1, -1, -2]);
            let fits = |term: &&Bounded| most - least + i64::from(term.most) * factor.abs() < limit.into();
            let terms = site.scope.bounded.iter().filter(|term| term.variation <= site.variation);
            let term = self.pick_any(terms.filter(fits))?;
            let reach = i64::from(term.most) * factor;
            (least, most) = (least + reach.min(0), most + reach.max(0));
            text += &format!("({ty}){} * {factor} + ", term.name);
        }
        let (lowest, highest) = (-least, i64::from(limit) - 1 - most);
        let between = self.random.i64(lowest..=highest);
        Some(Node::leaf(Role::Index, format!("({text}{})", self.pick(&[lowest, highest, between]))))
    }

    pub fn condition(&mut self, site: Site) -> Node {
        let node = |template: String, children: Vec<Node>| Node::new(Role::Condition, template, children);
        let comparison = self.pick(&COMPARISONS);
        match self.random.u32(if site.height == 0 { 0..5 } else { 0..13 }) {
            0..3 => {
                let Bounded { name, most, .. } = self.bounded(site);
                let cast = self.pick(&["", "(int)", "(uint)"]);
                node(format!("({cast}{name} {comparison} {})", self.random.u32(..=most)), vec![])
            }
            3..5 => node(format!("((@ & {}) != 0)", self.pick(&[1, 2, 3, 4, 8])), vec![self.small(site)]),
            5..7 => node(format!("(@ {comparison} @)"), vec![self.small(site.below()), self.small(site.below())]),
            7..10 => {
                let ty = self.some_type().element();
                node(format!("(@ {comparison} @)"), self.values(site, ty, 2))
            }
            10 => {
                let ty = self.some_type();
                let template =
                    format!("{}(@ {comparison} @)", if ty.is_vector() { self.pick(&["any", "all"]) } else { "!" });
                node(template, self.values(site, ty, 2))
            }
            _ => {
                let operator = self.pick(&["&&", "&&", "||", "||", "&", "|", "^", "=="]);
                node(format!("(@ {operator} @)"), vec![self.condition(site.below()), self.condition(site.below())])
            }
        }
    }

    /// A vector of truth values, of the type that comparing two of `like` gives.
    pub fn mask(&mut self, site: Site, like: super::Type) -> Node {
        let compared = if like.bits >= 32 && self.one_in(3) { like.with_class(Class::Float) } else { like };
        let template = format!("(@ {} @)", self.pick(&COMPARISONS));
        Node::new(Role::Value(like.with_class(Class::Signed)), template, self.values(site, compared, 2))
    }

    /// Of two picks the later one, which favours the counters of the loops around.
    fn bounded(&mut self, site: Site) -> Bounded {
        let allowed: Vec<_> = site.scope.bounded.iter().filter(|term| term.variation <= site.variation).collect();
        let (first, second) = (self.random.usize(..allowed.len()), self.random.usize(..allowed.len()));
        let closest = if allowed[first].variation == site.variation { first } else { first.max(second) };
        allowed[closest].clone()
    }
}
