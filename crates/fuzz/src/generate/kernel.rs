//! The whole program: its definitions, the kernel's parameters, and the memory that its work-items own.

use super::Generator;
use super::atomics::SHARED_WORDS;
use super::control::{BARRIER, KERNEL_RETURN};
use super::functions::COMMON_PARAMETERS;
use super::loads::INPUT_BYTES;
use super::scope::{Bounded, Jump, Memory, Scope, Space, Variation};
use crate::case::{Fill, Input};
use crate::tree::{Node, Role};

/// The greatest values of the parameters `n` and `m`.
const ARGUMENT_LIMITS: [(&str, u32); 2] = [("n", 7), ("m", 60)];

impl Generator {
    pub fn program(&mut self, name: &str) -> (Node, Vec<Input>) {
        let mut scope = self.outer_scope();
        let mut definitions: Vec<_> = (0..self.pick(&[0, 0, 1, 2])).map(|_| self.define_record()).collect();
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let (definition, table) = self.define_table();
            definitions.push(definition);
            scope.variables.push(table);
        }
        let (mut parameters, mut inputs) = self.common_parameters();
        self.add_outputs(&mut scope, &mut parameters, &mut inputs);
        let (before, after) = match self.cooperates {
            true => self.add_local_memory(&mut scope, &mut parameters, &mut inputs),
            false => (Node::block([]), Node::block([])),
        };
        definitions.extend((0..self.pick(&[0, 0, 0, 1, 1, 2])).map(|_| self.define_helper(&scope)));
        scope.jumps.push(Jump { statement: KERNEL_RETURN.into(), together: self.cooperates && self.portable });
        let size = self.pick(&[2, 3, 4, 6, 8, 8, 12, 24]);
        let body = self.function_body(scope, size);
        let support: Vec<_> = self.support.values().map(|definition| Node::statement(definition, [])).collect();
        let template = format!(
            "#pragma OPENCL FP_CONTRACT OFF\n{}@@{}kernel void {name}({parameters}) {{\nuint hash = 0;\n@@@result[ID] = hash;\n}}\n",
            self.id_macros(),
            self.sub_group_attribute()
        );
        (
            Node::new(Role::Fixed, template, [Node::block(support), Node::block(definitions), before, body, after]),
            inputs,
        )
    }

    fn outer_scope(&mut self) -> Scope {
        let mut bounded = self.queries();
        bounded.extend(ARGUMENT_LIMITS.map(|(name, most)| Bounded {
            name: name.into(),
            most,
            variation: Variation::Uniform,
        }));
        Scope {
            variables: Vec::new(),
            bounded,
            memories: Vec::new(),
            jumps: Vec::new(),
            converged: true,
            frozen: None,
            in_kernel: true,
            repeats: 1,
            depth: 0,
        }
    }

    fn common_parameters(&mut self) -> (String, Vec<Input>) {
        let mut inputs =
            [Fill::Bits, Fill::Small, Fill::Reals].map(|fill| Input::Buffer(fill, INPUT_BYTES as usize)).to_vec();
        inputs.push(Input::Buffer(Fill::Bits, 4 * SHARED_WORDS as usize));
        inputs.extend(ARGUMENT_LIMITS.map(|(_, most)| Input::Int(self.random.u32(..=most))));
        inputs.push(Input::Buffer(Fill::Bits, 4 * self.items() as usize));
        (format!("{COMMON_PARAMETERS}, global uint *result"), inputs)
    }

    /// Two buffers, which are sometimes one.
    fn add_outputs(&mut self, scope: &mut Scope, parameters: &mut String, inputs: &mut Vec<Input>) {
        let first = self.memory("out", Space::Global, self.items());
        let (aliased, mut second) = (self.one_in(4), self.memory("more", Space::Global, self.items()));
        if aliased {
            second = Memory { name: second.name, ..first.clone() };
        } else if self.random.bool() {
            second.element = first.element;
        }
        let buffer = |memory: &Memory| Input::Buffer(Fill::Bits, (memory.length() * memory.element.bytes()) as usize);
        inputs.extend([buffer(&first), if aliased { Input::Same(inputs.len()) } else { buffer(&second) }]);
        let qualifier = if !aliased && self.one_in(4) { "restrict " } else { "" };
        for memory in [first, second] {
            *parameters += &format!(", global {} *{qualifier}{}", memory.element, memory.name);
            scope.memories.push(memory);
        }
    }

    /// The statements that declare and fill local memory, and those that read what the atomics left there.
    fn add_local_memory(
        &mut self,
        scope: &mut Scope,
        parameters: &mut String,
        inputs: &mut Vec<Input>,
    ) -> (Node, Node) {
        let mut before = Vec::new();
        for name in ["tile", "patch"].into_iter().take(self.random.usize(1..3)) {
            let memory = self.memory(name, Space::Local, self.group_items());
            let (ty, length) = (memory.element, memory.length());
            let declaration = if self.one_in(3) {
                *parameters += &format!(", local {ty} *{name}_argument");
                inputs.push(Input::Local((length * ty.bytes()) as usize));
                format!("local {ty} *{name} = {name}_argument;")
            } else {
                format!("local {ty} {name}[{length}];")
            };
            let (cell, site) = (memory.own_cell().replace('@', "k"), self.site(scope, Variation::Any));
            let fill = format!("for (int k = 0; k < {}; k++) {cell} = {};", memory.cells_each, self.without_nan(ty));
            before.push(Node::statement(format!("{declaration}\n{fill}"), [self.value(site, ty)]));
            scope.memories.push(memory);
        }
        let each = format!("for (int k = LOCAL_ID; k < {SHARED_WORDS}; k += {})", self.group_items());
        before.push(Node::statement(
            format!("local uint tallies[{SHARED_WORDS}];\n{each} tallies[k] = k * 0x9e3779b9u;\n{BARRIER}"),
            [],
        ));
        (Node::block(before), Node::statement(format!("{BARRIER}\n{each} hash = hash * 31 + tallies[k];"), []))
    }

    fn memory(&mut self, name: &str, space: Space, owners: u32) -> Memory {
        let ty = self.some_type();
        // The fourth component of a vector of three is padding, which a store may or may not write.
        let element = if ty.lanes == 3 || ty.bytes() > 16 { ty.element() } else { ty };
        let permutation = match self.random.u32(..10) {
            0 => format!("({} - @)", owners - 1),
            1 => format!("((@ + {}) % {owners})", self.random.u32(..owners)),
            2 => format!("(@ ^ {})", self.random.u32(..1 << owners.trailing_zeros())),
            3 if !owners.is_multiple_of(3) => format!("(@ * 3 % {owners})"),
            4 if owners <= 256 => "(uchar)@".to_owned(),
            _ => "@".to_owned(),
        };
        let most_cells = if space == Space::Local { 16384 / (owners * element.bytes()) } else { u32::MAX };
        let cells_each = self.pick(&[1, 1, 2, 3, 4, 4, 5, 8]).min(most_cells);
        Memory { name: name.to_owned(), space, element, owners, cells_each, adjacent: self.random.bool(), permutation }
    }
}
