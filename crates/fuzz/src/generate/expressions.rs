//! Expressions of a given type: constants, operators, built-ins, conversions and vectors.

use super::Generator;
use super::scope::{Site, Variation};
use super::types::{Class, INT, Type};
use crate::tree::{Node, Role};

type Rule = fn(&mut Generator, Site, Type) -> Option<Node>;

const LEAVES: &[(u32, Rule)] =
    &[(2, Generator::constant), (8, Generator::read_variable), (2, Generator::small_value), (1, Generator::raw_id)];

const OPERATORS: &[(u32, Rule)] = &[
    (8, Generator::arithmetic),
    (4, Generator::read_variable),
    (2, Generator::division),
    (2, Generator::shift),
    (4, Generator::built_in),
    (1, Generator::library_call),
    (3, Generator::choice),
    (4, Generator::conversion),
    (3, Generator::at_another_width),
    (1, Generator::reinterpretation),
    (3, Generator::vector_literal),
    (2, Generator::swizzle),
    (1, Generator::truth),
    (5, Generator::read_input),
    (2, Generator::read_guarded),
    (2, Generator::read_neighbouring_inputs),
    (3, Generator::read_cell),
    (6, Generator::read_shared),
];

impl Generator {
    pub fn value(&mut self, site: Site, ty: Type) -> Node {
        let variation = if self.one_in(6) { self.some_variation().min(site.variation) } else { site.variation };
        let site = Site { variation, ..site };
        self.produce(if site.height == 0 { LEAVES } else { OPERATORS }, |this, rule| rule(this, site, ty))
    }

    /// The operands of an operator at `site`.
    pub fn values(&mut self, site: Site, ty: Type, count: usize) -> Vec<Node> {
        (0..count).map(|_| self.value(site.below(), ty)).collect()
    }

    /// Fills every `@` with an operand of the result's type.
    fn operator(&mut self, site: Site, ty: Type, template: &str) -> Option<Node> {
        Some(typed(ty, template, self.values(site, ty, template.matches('@').count())))
    }

    pub fn literal(&mut self, element: Type) -> String {
        const REALS: [&str; 16] = [
            "0.0",
            "-0.0",
            "1.0",
            "-1.0",
            "2.0",
            "0.5",
            "0.1",
            "-2.5",
            "3.0",
            "255.5",
            "1e-40",
            "3e9",
            "-1e19",
            "1e38",
            "INFINITY",
            "(0.0 / 0.0)",
        ];
        if element.is_float() {
            return format!("({element}){}", self.pick(&REALS));
        }
        let power = 1u64 << self.random.u32(..element.bits);
        let (sign, noise, few) = (1 << (element.bits - 1), self.random.u64(..), self.random.u64(..12));
        let bits = self.pick(&[0, 1, few, few, few, !few, !0, power, power - 1, power + 1, sign, sign - 1, noise]);
        format!("({element}){:#x}", bits & u64::MAX >> (64 - element.bits))
    }

    fn constant(&mut self, _: Site, ty: Type) -> Option<Node> {
        let count = if self.random.bool() { ty.lanes } else { 1 };
        let elements: Vec<_> = (0..count).map(|_| self.literal(ty.element())).collect();
        let cast = if ty.is_vector() { format!("({ty})") } else { String::new() };
        Some(Node::leaf(Role::Value(ty), format!("({cast}({}))", elements.join(", "))))
    }

    fn small_value(&mut self, site: Site, ty: Type) -> Option<Node> {
        let small = self.small(Site { height: 1, ..site });
        Some(self.convert(small, INT, ty))
    }

    /// A global id in all its 64 bits, whatever the offset.
    fn raw_id(&mut self, site: Site, ty: Type) -> Option<Node> {
        let axis = self.random.u32(..3);
        let allowed = site.variation >= if axis == 0 { Variation::Affine } else { Variation::Row };
        let id = Node::leaf(Role::Fixed, format!("(ulong)get_global_id({axis})"));
        allowed.then(|| self.convert(id, Type::scalar(Class::Unsigned, 64), ty))
    }

    fn arithmetic(&mut self, site: Site, ty: Type) -> Option<Node> {
        let template = match ty.class {
            Class::Float => self.pick(&["@ + @", "@ + @", "@ - @", "@ * @", "@ * @", "@ / @", "- @"]).to_owned(),
            _ if self.one_in(3) => self.pick(&["@ & @", "@ | @", "@ ^ @", "@ ^ @", "~@", "@ & ~@"]).to_owned(),
            _ => wrapping(ty, self.pick(&["@ + @", "@ + @", "@ - @", "@ * @", "- @"])),
        };
        self.operator(site, ty, &template)
    }

    fn division(&mut self, site: Site, ty: Type) -> Option<Node> {
        let element = Some(ty.element()).filter(|element| !element.is_float())?;
        let divisor = match self.random.u32(..4) {
            0 if !self.portable => "@".to_owned(),
            // Neither 0 nor -1.
            0 | 1 => format!("((@ | ({element})1) & ({element})~2)"),
            _ => {
                format!("({element}){}", self.pick(&[1, 2, 3, 4, 5, 7, 10, 16, 100, 127, 641, 65537, -2, -3, -8, -128]))
            }
        };
        let operator = self.pick(&["/", "%"]);
        self.operator(site, ty, &format!("@ {operator} {divisor}"))
    }

    fn shift(&mut self, site: Site, ty: Type) -> Option<Node> {
        let count = if self.random.bool() { "@".to_owned() } else { self.random.u32(..ty.bits + 2).to_string() };
        let template =
            if self.random.bool() { format!("@ >> {count}") } else { wrapping(ty, &format!("@ << {count}")) };
        if ty.is_float() { None } else { self.operator(site, ty, &template) }
    }

    fn built_in(&mut self, site: Site, ty: Type) -> Option<Node> {
        const INTEGER: &str = "min(@,@) max(@,@) min(@,@) max(@,@) abs(@) abs_diff(@,@) add_sat(@,@) sub_sat(@,@) \
            hadd(@,@) rhadd(@,@) mul_hi(@,@) rotate(@,@) clz(@) popcount(@) mad_sat(@,@,@) bitselect(@,@,@)";
        const FLOAT: &str = "fmin(@,@) fmax(@,@) fabs(@) sqrt(@) floor(@) ceil(@) trunc(@) rint(@) round(@) fma(@,@,@)";
        let call = self.pick_any(if ty.is_float() { FLOAT } else { INTEGER }.split(' '))?.replace(',', ", ");
        // OpenCL leaves open which of two zeros is the smaller.
        let zero = if self.portable && call.starts_with("fm") { format!(" + ({ty})0") } else { String::new() };
        self.operator(site, ty, &format!("as_{ty}({call}){zero}"))
    }

    /// The library has branches, loops and tables of its own, and looks at the bits of its arguments.
    fn library_call(&mut self, site: Site, ty: Type) -> Option<Node> {
        if !ty.is_float() || ty.lanes > 2 {
            return None;
        }
        const EXACT: &str = "copysign(@,@) fdim(@,@) nextafter(@,@) logb(@)";
        const ROUNDED: &str = "copysign(@,@) exp(@) log(@) sin(@) pow(@,@) atan2(@,@) tanh(@) cbrt(@) hypot(@,@)";
        let call = self.pick_any(if self.portable { EXACT } else { ROUNDED }.split(' '))?;
        let argument = self.without_nan(ty);
        self.operator(site, ty, &call.replace(',', ", ").replace('@', &argument))
    }

    fn choice(&mut self, site: Site, ty: Type) -> Option<Node> {
        let mut operands = self.values(site, ty, 2);
        if ty.is_vector() && self.random.bool() {
            operands.push(self.mask(site.below(), ty));
            return Some(typed(ty, "select(@, @, @)", operands));
        }
        operands.insert(0, self.condition(site.below()));
        Some(typed(ty, "@ ? @ : @", operands))
    }

    fn truth(&mut self, site: Site, ty: Type) -> Option<Node> {
        let (truth, from) = match ty.is_vector() {
            true => (self.mask(site, ty), ty.with_class(Class::Signed)),
            false => (self.condition(site.below()), INT),
        };
        Some(self.convert(truth, from, ty))
    }

    fn conversion(&mut self, site: Site, ty: Type) -> Option<Node> {
        let from =
            if self.one_in(4) { super::any_type(&mut self.random) } else { self.some_type() }.with_lanes(ty.lanes);
        let operand = self.value(site.below(), from);
        if self.random.bool() {
            return Some(self.convert(operand, from, ty));
        }
        let saturation = if ty.is_float() { "" } else { "_sat" };
        let rounding =
            if from.is_float() || ty.is_float() { self.pick(&["", "_rte", "_rtz", "_rtp", "_rtn"]) } else { "" };
        Some(typed(ty, &format!("convert_{ty}{saturation}{rounding}(@)"), vec![operand]))
    }

    /// An integer operation whose result is cut or extended at once, which invites the optimizer to change its width.
    fn at_another_width(&mut self, site: Site, ty: Type) -> Option<Node> {
        let from = Type::scalar(self.pick(&[Class::Signed, Class::Unsigned]), self.pick(&[8, 16, 32, 64, 64, 64]));
        let operations: [Rule; 5] = [Self::arithmetic, Self::shift, Self::division, Self::built_in, Self::choice];
        let result = self.pick(&operations)(self, site, from)?;
        Some(self.convert(result, from, ty))
    }

    fn reinterpretation(&mut self, site: Site, ty: Type) -> Option<Node> {
        let element = super::any_type(&mut self.random).element();
        let from = element.with_lanes(ty.bytes() / element.bytes());
        if ty.lanes == 3 || !(1..=16).contains(&from.lanes) {
            return None;
        }
        let template = format!("as_{ty}({})", self.without_nan(from));
        Some(typed(ty, &template, self.values(site, from, 1)))
    }

    fn vector_literal(&mut self, site: Site, ty: Type) -> Option<Node> {
        let parts = match ty.lanes {
            1 => return None,
            3 => self.pick(&[&[1, 1, 1][..], &[2, 1], &[1]]).to_vec(),
            lanes => self.pick(&[vec![1], vec![lanes / 2; 2], vec![lanes.div_ceil(4); lanes.min(4) as usize]]),
        };
        let parts = parts.into_iter().map(|lanes| self.value(site.below(), ty.with_lanes(lanes))).collect();
        Some(typed(ty, &format!("({ty})(@)"), vec![Node::list(parts)]))
    }

    fn swizzle(&mut self, site: Site, ty: Type) -> Option<Node> {
        let from = ty.with_lanes(Some(self.some_type().lanes).filter(|&lanes| lanes > 1)?);
        let mut operands = self.values(site, from, 1);
        if ty.is_vector() && ty.lanes != 3 && from.lanes != 3 && self.one_in(4) {
            operands.push(self.value(site.below(), ty.with_class(Class::Unsigned)));
            return Some(typed(ty, "shuffle(@, @)", operands));
        }
        Some(typed(ty, &format!("(@){}", self.components(from.lanes, ty.lanes)), operands))
    }

    fn components(&mut self, from: u32, count: u32) -> String {
        if from == 2 * count && self.random.bool() {
            return self.pick(&[".lo", ".hi", ".even", ".odd"]).to_owned();
        }
        (0..count).fold(".s".to_owned(), |text, _| format!("{text}{:x}", self.random.u32(..from)))
    }

    /// Makes an expression of one type into one of any other.
    pub fn convert(&mut self, node: Node, from: Type, to: Type) -> Node {
        let mut template = "@".to_owned();
        if from.is_vector() && from.lanes != to.lanes {
            template = format!("(@){}", self.components(from.lanes, to.lanes));
        }
        let target = if from.is_vector() { to } else { to.element() };
        if from.is_float() && !to.is_float() && (self.portable || self.random.bool()) {
            template = format!("convert_{target}_sat({template})");
        } else if from.element() != to.element() {
            template = if target.is_vector() {
                format!("convert_{target}({template})")
            } else {
                format!("({target}){template}")
            };
        }
        if target != to {
            template = format!("({to})({template})");
        }
        if template == "@" { Node::new(Role::Value(to), template, [node]) } else { typed(to, &template, vec![node]) }
    }

    /// A template that replaces NaN, whose bits nothing pins, by a number.
    pub fn without_nan(&mut self, ty: Type) -> String {
        if !ty.is_float() {
            return "@".to_owned();
        }
        let name = format!("number_{ty}");
        self.support.insert(name.clone(), format!("static {ty} {name}({ty} x) {{ return x != x ? ({ty})7 : x; }}"));
        format!("{name}(@)")
    }
}

/// An expression in parentheses, cast back if C has promoted it to `int`.
pub fn typed(ty: Type, template: &str, operands: Vec<Node>) -> Node {
    let promoted = ty.bits < 32 && !ty.is_vector();
    Node::new(
        Role::Value(ty),
        if promoted { format!("(({ty})({template}))") } else { format!("({template})") },
        operands,
    )
}

/// The same operation, done in an unsigned type so that it cannot overflow.
fn wrapping(ty: Type, template: &str) -> String {
    let unsigned = ty.with_class(Class::Unsigned);
    match ty {
        Type { lanes: 1, bits: ..32, .. } => template.replace('@', "(uint)@"),
        _ if ty == unsigned => template.to_owned(),
        _ => format!("as_{ty}({})", template.replace('@', &format!("as_{unsigned}(@)"))),
    }
}
