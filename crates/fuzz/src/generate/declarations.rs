//! Types, variables and pointers. Every variable is initialized where it is declared.

use std::rc::Rc;

use super::Generator;
use super::scope::{Memory, Scope, Site, Storage, Variable, Variation};
use super::types::{Record, Shape, UINT};
use crate::tree::{Node, Role};

impl Generator {
    pub fn define_record(&mut self) -> Node {
        let is_union = self.one_in(3);
        let mut fields = if is_union { vec![Shape::array(UINT, 4)] } else { Vec::new() };
        for _ in 0..self.random.u32(1..4) {
            let ty = super::any_type(&mut self.random);
            fields.push(match is_union {
                true if ty.bytes() <= 16 && ty.lanes != 3 => Shape::array(ty, 16 / ty.bytes()),
                true => Shape::Value(ty.element()),
                false => self.some_shape(&[2, 3]),
            });
        }
        let members = fields.iter().enumerate().map(|(index, field)| field.declare(&format!("f{index}")) + "; ");
        let (members, name) = (members.collect::<String>(), self.name("Record"));
        let keyword = if is_union { "union" } else { "struct" };
        self.records.push(Rc::new(Record { name: name.clone(), is_union, fields }));
        Node::statement(format!("typedef {keyword} {{ {members}}} {name};"), [])
    }

    /// Arrays have one of `lengths`, unless their elements are large. Only the first record is a part of others.
    fn some_shape(&mut self, lengths: &[u32]) -> Shape {
        let (ty, length) = (self.some_type(), self.pick(lengths));
        let record =
            if lengths.len() > 2 { self.pick_any(self.records.clone()) } else { self.records.first().cloned() };
        match (self.random.u32(..12), record) {
            (0..2, _) if ty.bytes() <= 16 => Shape::array(ty, length),
            (2, _) if !ty.is_vector() => Shape::Array(Rc::new(Shape::array(ty, 3)), 2),
            (3..5, Some(record)) => Shape::Record(record),
            (5, Some(record)) if lengths.len() > 2 => Shape::Array(Rc::new(Shape::Record(record)), 2),
            _ => Shape::Value(ty),
        }
    }

    /// A table in constant memory, as a variable that every function can read.
    pub fn define_table(&mut self) -> (Node, Variable) {
        let (name, element) = (self.name("table"), self.some_type().element());
        let length = self.pick(&[2, 3, 4, 7, 8, 9, 16, 17, 32, 40]);
        let values: Vec<_> = (0..length).map(|_| self.literal(element)).collect();
        let shape = Shape::array(element, length);
        let definition = Node::statement(format!("constant {} = {{{}}};", shape.declare(&name), values.join(", ")), []);
        (definition, Variable { name, shape, variation: Variation::Uniform, storage: Storage::ReadOnly })
    }

    /// Declares a variable, and adds it to the scope.
    pub fn declare(&mut self, scope: &mut Scope) -> Node {
        let (name, shape) = (self.name("v"), self.some_shape(&[2, 3, 4, 5, 8, 16, 70]));
        // Records are copied and passed around freely, so they promise nothing.
        let has_record = matches!(&shape, Shape::Record(_))
            || matches!(&shape, Shape::Array(element, _) if matches!(**element, Shape::Record(_)));
        let variation = if has_record || self.random.bool() { Variation::Any } else { self.some_variation() };
        let site = self.site(scope, variation);
        let declaration =
            Node::statement(format!("{} = @;", shape.declare(&name)), [self.initializer(site, &shape, false)]);
        scope.variables.push(Variable::private(name, shape, variation));
        declaration
    }

    /// Leaves out the later parts of a large value, which are then zero.
    pub fn initializer(&mut self, site: Site, shape: &Shape, is_part: bool) -> Node {
        let parts: Vec<&Shape> = match shape {
            Shape::Value(ty) => return self.value(if is_part { site.below() } else { site }, *ty),
            Shape::Array(element, length) => vec![element; self.random.u32(1..6).min(*length) as usize],
            Shape::Record(record) => record.fields.iter().take(if record.is_union { 1 } else { 3 }).collect(),
        };
        let parts = parts.into_iter().map(|part| self.initializer(site.below(), part, true)).collect();
        Node::new(Role::Fixed, "{@}", [Node::list(parts)])
    }

    pub fn with_variable(&mut self, scope: &Scope) -> Option<Node> {
        let mut inner = scope.nested(true);
        let statements = [self.declare(&mut inner), self.block(&inner), self.observe_variable(inner.variables.last()?)];
        Some(Node::block(statements))
    }

    /// A pointer to one of two places, which may be moved to the other later.
    pub fn with_pointer(&mut self, scope: &Scope) -> Option<Node> {
        let (name, site) = (self.name("p"), self.site(scope, Variation::Any));
        let (space, storage, first, second) = if self.random.bool() {
            let first = self.addressable(scope, None)?;
            let second = self.addressable(scope, Some(first.ty))?;
            ("private".to_owned(), Storage::Private, first, second)
        } else {
            let memory = self.pick_any(&scope.memories)?;
            let is_alike = |other: &&Memory| (other.space, other.element) == (memory.space, memory.element);
            let other = self.pick_any(scope.memories.iter().filter(is_alike))?;
            (memory.space.to_string(), Storage::Cell(memory.space), self.cell(site, memory), self.cell(site, other))
        };
        let pointee =
            Variable { name: format!("(*{name})"), shape: Shape::Value(first.ty), variation: Variation::Any, storage };
        let inner = scope.nested(true).with_variable(pointee.clone()).with_variable(pointee);
        let template = format!("{space} {} *{name} = @ ? &@ : &@;", first.ty);
        Some(Node::block([
            Node::statement(template, [self.condition(site), first.node.clone(), second.node]),
            self.block(&inner),
            Node::statement(format!("if (@) {name} = &@;"), [self.condition(site), first.node]),
            self.block(&inner),
        ]))
    }

    pub fn observe_variable(&mut self, variable: &Variable) -> Node {
        self.observe_all(&variable.name, &variable.shape)
    }

    fn observe_all(&mut self, name: &str, shape: &Shape) -> Node {
        match shape {
            Shape::Value(ty) => self.observe(Node::leaf(Role::Fixed, name), *ty),
            Shape::Array(element, length) => {
                let i = self.name("i");
                let body = self.observe_all(&format!("{name}[{i}]"), element);
                Node::statement(format!("for (int {i} = 0; {i} < {length}; {i}++) {{\n@}}"), [body])
            }
            Shape::Record(record) => {
                let fields = record.fields.iter().enumerate().take(if record.is_union { 1 } else { usize::MAX });
                Node::block(
                    fields
                        .map(|(index, field)| self.observe_all(&format!("{name}.f{index}"), field))
                        .collect::<Vec<_>>(),
                )
            }
        }
    }
}
