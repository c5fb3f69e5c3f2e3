//! Loops. Each has a counter that only its own header writes, so it ends whatever its body does.

use super::Generator;
use super::loads::INPUT_BYTES;
use super::scope::{Bounded, Scope, Site, Storage, Variable, Variation};
use super::types::{Class, Shape};
use crate::tree::{Node, Role};

/// The most times that a work-item may run one statement.
const MOST_REPEATS: u32 = 100;

/// What the kinds of loop have in common.
struct Plan<'a> {
    site: Site<'a>,
    counter: String,
    /// The most trips, and the counter's greatest value.
    trips: u32,
    inner: Scope,
}

impl Generator {
    pub fn counted_loop(&mut self, scope: &Scope) -> Option<Node> {
        let Plan { site, counter: i, trips, inner } = self.plan(scope)?;
        let ty = self.pick(&["int", "int", "int", "uint", "long", "size_t", "uchar", "short"]);
        let step = self.pick(&[1, 1, 1, 2, 3]);
        let header = match self.random.u32(..8) {
            0..2 => format!("{ty} {i} = 0; {i} < {trips}; {i} += {step}"),
            2..4 => format!("{ty} {i} = 0; {i} < (int)@; {i}++"),
            4 => format!("{ty} {i} = @; {i} {} {trips}; {i} += {step}", self.pick(&["<", "<="])),
            5 => format!("int {i} = @; {i} >= 0; {i} -= {step}"),
            6 => format!("{ty} {i} = @; {i} != 0; {i} {}", self.pick(&["-= 1", ">>= 1"])),
            _ => format!("{ty} {i} = @, end = @; {i} < end; ++{i}"),
        };
        let mut children: Vec<_> = header.matches('@').map(|_| self.index(site, trips + 1)).collect();
        children.push(self.block(&inner));
        let hint = self.pick(&["", "", "", "", "#pragma unroll\n", "#pragma unroll 2\n"]);
        Some(Node::statement(format!("{hint}for ({header}) {{\n@}}"), children))
    }

    /// A loop that a condition ends, with the counter as a backstop.
    pub fn open_loop(&mut self, scope: &Scope) -> Option<Node> {
        let Plan { site, counter: i, trips, inner } = self.plan(scope)?;
        let (condition, body) = (self.condition(Site { scope: &inner, ..site }), self.block(&inner));
        let (template, children) = match self.random.u32(..3) {
            0 => (format!("while (@ && {i}++ < {trips}) {{\n@}}"), [condition, body]),
            1 => (format!("do {{\n@}} while (++{i} < {trips} && @);"), [body, condition]),
            _ => (format!("for (;;) {{\nif (++{i} > {trips}) break;\n@if (@) break;\n}}"), [body, condition]),
        };
        Some(Node::statement(format!("int {i} = 0;\n{template}"), children))
    }

    pub fn pointer_loop(&mut self, scope: &Scope) -> Option<Node> {
        let Plan { site, counter: p, trips, mut inner } = self.plan(scope)?;
        let (ty, step) = (self.some_type(), self.pick(&[1, 1, 2, 3]));
        let starts = (INPUT_BYTES / ty.bytes()).checked_sub(trips * step)? + 1;
        inner.bounded.pop();
        let (name, shape) = (format!("(*{p})"), Shape::Value(ty));
        let element = Variable { name, shape, variation: site.variation, storage: Storage::ReadOnly };
        let (place, comparison) = (self.place_in(site, &element), self.pick(&["<", "!="]));
        let body = Node::block([self.observe(place.node, ty), self.block(&inner.with_variable(element))]);
        let header =
            format!("global const {ty} *{p} = @ + @, *end = {p} + @ * {step}; {p} {comparison} end; {p} += {step}");
        let children = [self.input(site, ty), self.index(site, starts), self.index(site, trips + 1), body];
        Some(Node::statement(format!("for ({header}) {{\n@}}"), children))
    }

    /// A loop in which each trip reads an element that an earlier one may have written.
    pub fn recurrence(&mut self, scope: &Scope) -> Option<Node> {
        let Plan { site, counter: i, trips, inner } = self.plan(scope)?;
        let (ty, row) = (self.some_type().element().with_class(Class::Unsigned), self.name("row"));
        let (step, back, length) = (self.pick(&[1, 1, 1, 2]), self.pick(&[1, 1, 1, 2, 0]), trips + 3);
        let term = self.value(Site { scope: &inner, variation: Variation::Any, ..site }, ty);
        let update = Node::statement(format!("{row}[{i} + 2] = {row}[{i} + 2 - {back}] * 3u + @;"), [term]);
        let mut body = [update, self.block(&inner)];
        self.random.shuffle(&mut body);
        let element = Node::new(Role::Value(ty), format!("{row}[@]"), [self.index(site, length)]);
        Some(Node::statement(
            format!("{ty} {row}[{length}] = {{5, 9}};\nfor (int {i} = 0; {i} < (int)@; {i} += {step}) {{\n@}}\n@"),
            [self.index(site, trips + 1), Node::block(body), self.observe(element, ty)],
        ))
    }

    /// A loop that can also be entered in the middle.
    pub fn irreducible_loop(&mut self, scope: &Scope) -> Option<Node> {
        let Plan { site, counter: i, trips, inner } = self.plan(scope)?;
        let middle = self.name("middle");
        let template = format!(
            "int {i} = 0;\nif (@) goto {middle};\nfor (; {i} < (int)@; {i}++) {{\n{{\n@}}\n{middle}: {{\n@}}\n}}"
        );
        Some(Node::statement(
            template,
            [self.condition(site), self.index(site, trips + 1), self.block(&inner), self.block(&inner)],
        ))
    }

    fn plan<'a>(&mut self, scope: &'a Scope) -> Option<Plan<'a>> {
        let trips =
            Some(self.pick(&[1, 2, 3, 3, 4, 4, 5, 7, 8, 17])).filter(|trips| trips * scope.repeats <= MOST_REPEATS)?;
        let (counter, (site, inner)) = (self.name("i"), self.construct(scope));
        let mut inner = inner.with_jump("break;").with_jump("continue;");
        inner.repeats *= trips;
        inner.bounded.push(Bounded { name: counter.clone(), most: trips, variation: site.variation });
        Some(Plan { site, counter, trips, inner })
    }
}
