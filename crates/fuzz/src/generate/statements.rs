//! Blocks, and the statements that write variables and memory.

use super::Generator;
use super::loads::INPUT_BYTES;
use super::places::Place;
use super::scope::{Scope, Variation};
use super::types::{Class, Shape, Type, UCHAR};
use crate::tree::{Node, Role};

type Rule = fn(&mut Generator, &Scope) -> Option<Node>;

/// Those that hold other statements come last.
const STATEMENTS: &[(u32, Rule)] = &[
    (8, Generator::assignment),
    (3, Generator::observation),
    (5, Generator::store),
    (1, Generator::store_byte),
    (2, Generator::store_run),
    (2, Generator::store_vector),
    (2, Generator::copy_record),
    (2, Generator::shared_atomic),
    (1, Generator::private_atomic),
    (6, Generator::sub_group_exchange),
    (3, Generator::call),
    (2, Generator::barrier),
    (5, Generator::jump),
    (7, Generator::branch),
    (2, Generator::switch),
    (1, Generator::skippable),
    (6, Generator::counted_loop),
    (2, Generator::open_loop),
    (1, Generator::pointer_loop),
    (1, Generator::recurrence),
    (1, Generator::irreducible_loop),
    (2, Generator::with_variable),
    (2, Generator::with_pointer),
    (6, Generator::exchange),
];
const SIMPLE_STATEMENTS: usize = 13;
const MOST_DEPTH: u32 = 5;

impl Generator {
    pub fn block(&mut self, scope: &Scope) -> Node {
        let count = self.pick(&[1, 1, 2, 2, 3, 4]);
        Node::block((0..count).map(|_| self.statement(scope)).collect::<Vec<_>>())
    }

    /// A function's statements, about this many in all.
    pub fn body(&mut self, scope: &Scope, size: u32) -> Node {
        self.statements_left = size;
        Node::block(
            std::iter::from_fn(|| (self.statements_left > 0).then(|| self.statement(scope))).collect::<Vec<_>>(),
        )
    }

    fn statement(&mut self, scope: &Scope) -> Node {
        self.statements_left = self.statements_left.saturating_sub(1);
        let may_nest = self.statements_left > 0 && scope.depth < MOST_DEPTH;
        let rules = if may_nest { STATEMENTS } else { &STATEMENTS[..SIMPLE_STATEMENTS] };
        self.produce(rules, |this, rule| rule(this, scope))
    }

    fn assignment(&mut self, scope: &Scope) -> Option<Node> {
        let variable = self.pick_any(scope.variables.iter().filter(|variable| scope.may_assign(variable)))?;
        let site = self.site(scope, variable.variation);
        let place = self.place_in(site.below(), variable);
        Some(self.assign(scope, variable.variation, place))
    }

    fn store(&mut self, scope: &Scope) -> Option<Node> {
        let (memory, site) = (self.pick_any(scope.writable_memories())?, self.site(scope, Variation::Any));
        let cell = self.cell(site.below(), memory);
        Some(self.assign(scope, Variation::Any, cell))
    }

    fn assign(&mut self, scope: &Scope, most: Variation, place: Place) -> Node {
        let site = self.site(scope, most);
        let place = self.part_of(site.below(), place);
        let operator = match place.ty.class {
            Class::Float if place.exposed => "=",
            Class::Float => self.pick(&["=", "=", "+=", "-=", "*="]),
            Class::Signed => self.pick(&["=", "=", "=", "^=", "|=", ">>="]),
            Class::Unsigned if self.one_in(8) => return Node::statement(self.pick(&["@++;", "--@;"]), [place.node]),
            Class::Unsigned => self.pick(&["=", "=", "+=", "+=", "-=", "^=", "&="]),
        };
        let value = self.value_for(site, &place);
        Node::statement(format!("@ {operator} @;"), [place.node, value])
    }

    fn observation(&mut self, scope: &Scope) -> Option<Node> {
        let (site, ty) = (self.site(scope, Variation::Any), self.some_type());
        let value = self.value(site, ty);
        Some(self.observe(value, ty))
    }

    /// Folds every bit of a value into `hash`, which the function ends by handing on.
    pub fn observe(&mut self, value: Node, ty: Type) -> Node {
        let (name, bits) = (format!("fold_{ty}"), ty.with_class(Class::Unsigned));
        let component = |lane| if ty.is_vector() { format!("x.s{lane:x}") } else { "x".to_owned() };
        let sum: Vec<_> = (0..ty.lanes).map(|lane| format!("{} * {}u", component(lane), 2 * lane + 1)).collect();
        let fold = if ty.bits == 64 { "sum ^ sum >> 32" } else { "sum" };
        let wide = if ty.bits == 64 { "ulong" } else { "uint" };
        let definition = format!("static uint {name}({bits} x) {{ {wide} sum = {}; return {fold}; }}", sum.join(" + "));
        self.support.insert(name.clone(), definition);
        Node::statement(format!("hash = hash * 31 + {name}(as_{bits}({}));", self.without_nan(ty)), [value])
    }

    fn store_byte(&mut self, scope: &Scope) -> Option<Node> {
        let (memory, site) = (self.pick_any(scope.writable_memories())?, self.site(scope, Variation::Any));
        let (cell, byte) = (self.cell(site.below(), memory), self.index(site.below(), memory.element.bytes()));
        Some(Node::statement(
            format!("(({} uchar *)&@)[@] = @;", memory.space),
            [cell.node, byte, self.value(site, UCHAR)],
        ))
    }

    /// Stores to neighbouring cells, perhaps with gaps, which the back end may merge.
    fn store_run(&mut self, scope: &Scope) -> Option<Node> {
        let memory = self.pick_any(scope.writable_memories().filter(|memory| memory.element.lanes <= 2))?;
        let mut stores = Vec::new();
        for cell in 0..memory.cells_each {
            let node = Node::leaf(Role::Fixed, memory.own_cell().replace('@', &cell.to_string()));
            let (place, site) = (Place { node, ty: memory.element, exposed: true }, self.site(scope, Variation::Any));
            let value = self.value_for(site.below(), &place);
            stores.extend((!self.one_in(6)).then(|| Node::statement("@ = @;", [place.node, value])));
        }
        Some(Node::block(stores))
    }

    fn store_vector(&mut self, scope: &Scope) -> Option<Node> {
        let memory =
            self.pick_any(scope.writable_memories().filter(|memory| memory.adjacent && !memory.element.is_vector()))?;
        let lanes = self.pick_any([2, 3, 4, 8].into_iter().filter(|&lanes| lanes <= memory.cells_each))?;
        let (site, ty) = (self.site(scope, Variation::Any), memory.element.with_lanes(lanes));
        let template = format!("vstore{lanes}({}, 0, &{});", self.without_nan(ty), memory.own_cell());
        Some(Node::statement(template, [self.value(site, ty), self.index(site.below(), memory.cells_each - lanes + 1)]))
    }

    fn copy_record(&mut self, scope: &Scope) -> Option<Node> {
        let record = self.pick_any(self.records.clone())?;
        let (shape, site) = (Shape::Record(record.clone()), self.site(scope, Variation::Any));
        let (to, from) = (self.record_place(scope, &shape)?, self.record_place(scope, &shape)?);
        Some(match self.random.u32(..4) {
            0 => Node::statement("@ = @;", [to, from]),
            1 => Node::statement("@ = @ ? @ : @;", [to, self.condition(site), from, self.record_place(scope, &shape)?]),
            2 => Node::statement(format!("@ = ({})@;", record.name), [to, self.initializer(site, &shape, false)]),
            _ => {
                let source =
                    format!("((global const {0} *)bits)[(uint)@ % ({INPUT_BYTES} / sizeof({0}))]", record.name);
                Node::statement(format!("@ = {source};"), [to, self.small(site)])
            }
        })
    }
}
