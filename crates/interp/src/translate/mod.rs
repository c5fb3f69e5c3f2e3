//! Turns a kernel and the functions that it reaches into [`Code`]: registers, blocks, edges and calls.

mod instruction;
mod progress;
mod shapes;
mod variables;
mod views;

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Argument, Block, Edge, Function, FunctionId, Global, Kernel, KernelFailure, Location, Module, Op, Slot, Terminator,
    Type, Value,
};

use crate::code::{Access, Code, Label, QUERY_REGISTERS, Register, Step};
use crate::memory::Area;
use progress::Progress;
use shapes::Shapes;

/// The most scalars that a work-item's values may add up to.
const MAX_REGISTERS: usize = 1 << 24;

type Result<T> = std::result::Result<T, KernelFailure>;

pub(crate) fn translate(
    module: &Module,
    kernel: FunctionId,
    arguments: &[Argument],
    global_addresses: &[u64],
) -> Result<Code> {
    let mut translator = Translator {
        module,
        global_addresses,
        code: Code {
            steps: Vec::new(),
            locations: Vec::new(),
            ops: Vec::new(),
            labels: Vec::new(),
            registers: vec![0; QUERY_REGISTERS],
            leaves: Vec::new(),
            private: Area::private(),
            local: Area::local(),
            sub_group_size: module.functions[kernel]
                .kernel
                .as_ref()
                .map_or(Kernel::DEFAULT_SUB_GROUP_SIZE, Kernel::sub_group_size),
            progress: Default::default(),
            variable_names: Default::default(),
        },
        has_exchanges: progress::has_exchanges(module),
        shapes: Shapes::new(&module.types),
        frames: SecondaryMap::new(),
        pending: Vec::new(),
        local_addresses: SecondaryMap::new(),
        location: Location::UNKNOWN,
        op: Op::Undef,
    };
    translator.bind_arguments(kernel, arguments)?;
    while let Some(function) = translator.pending.pop() {
        translator.function(function)?;
    }
    Ok(translator.code)
}

struct Translator<'a> {
    module: &'a Module,
    global_addresses: &'a [u64],
    code: Code,
    has_exchanges: bool,
    shapes: Shapes<'a>,
    frames: SecondaryMap<FunctionId, Option<Frame>>,
    /// Functions that have a frame and no steps yet.
    pending: Vec<FunctionId>,
    local_addresses: SecondaryMap<Global, Option<u64>>,
    location: Location,
    op: Op,
}

/// What a caller needs to know about a function.
#[derive(Clone)]
struct Frame {
    entry: Label,
    params: Vec<Register>,
    result: Register,
}

/// The function that is being translated.
struct Body<'a> {
    function: &'a Function,
    block: Block,
    progress: Option<Progress>,
    result: Register,
    registers: SecondaryMap<Value, Option<Register>>,
    slot_addresses: SecondaryMap<Slot, u64>,
    held: SecondaryMap<Slot, Option<Register>>,
    labels: SecondaryMap<Block, Option<Label>>,
    /// Blocks that have a label and no steps yet. Those that the entry does not reach never get here.
    pending: Vec<(Block, Label)>,
}

impl<'a> Translator<'a> {
    fn bind_arguments(&mut self, kernel: FunctionId, arguments: &[Argument]) -> Result<()> {
        let function = &self.module.functions[kernel];
        let frame = self.frame(kernel)?;
        if arguments.len() != frame.params.len() {
            let (name, wanted, given) = (&function.name, frame.params.len(), arguments.len());
            return Err(self.failure(format!("`{name}` takes {wanted} arguments, and was given {given}")));
        }
        for (index, (&argument, register)) in arguments.iter().zip(frame.params).enumerate() {
            self.code.registers[register] = match argument {
                Argument::Scalar(bits) => bits & function[function.params()[index]].ty.all_ones(),
                Argument::Memory { address, .. } => address,
                Argument::Local(size) => {
                    let name = function.kernel.as_ref().map_or("a local argument", |kernel| &kernel.params[index].name);
                    self.local_variable(name, size)?
                }
            };
        }
        Ok(())
    }

    fn frame(&mut self, id: FunctionId) -> Result<Frame> {
        if let Some(frame) = &self.frames[id] {
            return Ok(frame.clone());
        }
        let function = &self.module.functions[id];
        let frame = Frame {
            entry: self.new_label(),
            params: function.params().iter().map(|&param| self.allocate(function[param].ty)).collect::<Result<_>>()?,
            result: self.allocate(function.result)?,
        };
        self.frames[id] = Some(frame.clone());
        self.pending.push(id);
        Ok(frame)
    }

    fn function(&mut self, id: FunctionId) -> Result<()> {
        let (function, frame) = (&self.module.functions[id], self.frame(id)?);
        self.place(frame.entry);
        self.location = Location::UNKNOWN;
        if !function.is_defined() {
            self.emit(Step::Fail(format!("call to the undefined function `{}`", function.name).into()));
            return Ok(());
        }
        let held = self.hold_variables(function)?;
        let mut body = Body {
            function,
            block: Function::ENTRY,
            progress: self.has_exchanges.then(|| self.track_progress(function)),
            result: frame.result,
            registers: SecondaryMap::with_capacity(function.values.len()),
            slot_addresses: self.slots(function, &held)?,
            held,
            labels: SecondaryMap::new(),
            pending: vec![(Function::ENTRY, self.new_label())],
        };
        for (&param, register) in function.params().iter().zip(frame.params) {
            body.registers[param] = Some(register);
        }
        while let Some((block, label)) = body.pending.pop() {
            self.place(label);
            body.block = block;
            for &instruction in &function[block].instructions {
                (self.location, self.op) = (function[instruction].location, function[instruction].op);
                self.instruction(&mut body, instruction)?;
            }
            self.location = function[block].location;
            self.terminator(&mut body, &function[block].terminator)?;
        }
        Ok(())
    }

    fn slots(
        &mut self,
        function: &Function,
        held: &SecondaryMap<Slot, Option<Register>>,
    ) -> Result<SecondaryMap<Slot, u64>> {
        let start = self.code.private.size;
        let mut addresses = SecondaryMap::new();
        for (slot, data) in function.slots.iter().filter(|&(slot, _)| held[slot].is_none()) {
            addresses[slot] = self.private_variable(&data.name, data.layout.size)?;
        }
        self.access(Access::ClearSlots(start..self.code.private.size));
        Ok(addresses)
    }

    fn terminator(&mut self, body: &mut Body<'a>, terminator: &Terminator) -> Result<()> {
        match terminator {
            Terminator::Jump(edge) => self.edge(body, edge)?,
            Terminator::Branch(condition, [if_true, if_false]) => {
                let (condition, otherwise) = (self.register(body, *condition)?, self.new_label());
                self.emit(Step::JumpUnless(condition, otherwise));
                self.edge(body, if_true)?;
                self.place(otherwise);
                self.edge(body, if_false)?;
            }
            Terminator::Return(value) => {
                if let Some(value) = *value {
                    let from = self.register(body, value)?;
                    self.copy(body.result, from, body.function.result);
                }
                self.emit(Step::Return);
            }
            Terminator::Fail(message) => self.emit(Step::Fail(message.clone())),
            Terminator::Unreachable => self.emit(Step::Fail("unreachable code was reached".into())),
        }
        Ok(())
    }

    fn edge(&mut self, body: &mut Body<'a>, edge: &Edge) -> Result<()> {
        let function = body.function;
        let mut moves = Vec::with_capacity(edge.args.len());
        for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args).filter(|(param, arg)| param != arg) {
            let (ty, mut from) = (function[param].ty, self.register(body, arg)?);
            // Parameters change all at once, so one that is also an argument is saved before any is written.
            if function[arg].op == Op::Param {
                let saved = self.allocate(ty)?;
                self.copy(saved, from, ty);
                from = saved;
            }
            moves.push((self.register(body, param)?, from, ty));
        }
        for (to, from, ty) in moves {
            self.copy(to, from, ty);
        }
        self.count_trip(body, edge.target);
        let label = *body.labels[edge.target].get_or_insert_with(|| {
            let label = self.new_label();
            body.pending.push((edge.target, label));
            label
        });
        self.emit(Step::Jump(label));
        Ok(())
    }

    fn register(&mut self, body: &mut Body<'a>, value: Value) -> Result<Register> {
        if let Some(register) = body.registers[value] {
            return Ok(register);
        }
        let register = match body.function.as_constant(value) {
            Some(bits) => self.constant(bits),
            None => self.allocate(body.function[value].ty)?,
        };
        body.registers[value] = Some(register);
        Ok(register)
    }

    fn allocate(&mut self, ty: Type) -> Result<Register> {
        let first = self.code.registers.len();
        let end = first.saturating_add(self.shapes.width(ty));
        if end > MAX_REGISTERS {
            return Err(self.failure(format!("more than {MAX_REGISTERS} scalars in one work-item's values")));
        }
        self.code.registers.resize(end, 0);
        Ok(first)
    }

    fn constant(&mut self, bits: u64) -> Register {
        self.code.registers.push(bits);
        self.code.registers.len() - 1
    }

    fn private_variable(&mut self, name: &str, size: u64) -> Result<u64> {
        let address = self.code.private.add(name, size);
        address
            .ok_or_else(|| self.failure(format!("more than 16 MiB of private memory, with `{name}` of {size} bytes")))
    }

    fn local_variable(&mut self, name: &str, size: u64) -> Result<u64> {
        self.code.local.add(name, size).ok_or_else(|| self.failure("more than 16 MiB of local memory".into()))
    }

    fn new_label(&mut self) -> Label {
        self.code.labels.push(0);
        self.code.labels.len() - 1
    }

    fn place(&mut self, label: Label) {
        self.code.labels[label] = self.code.steps.len();
    }

    fn copy(&mut self, to: Register, from: Register, ty: Type) {
        self.emit(Step::Move { to, from, width: self.shapes.width(ty) });
    }

    fn access(&mut self, access: Access) {
        self.emit(Step::Access(access));
    }

    fn emit(&mut self, step: Step) {
        self.code.steps.push(step);
        self.code.locations.push(self.location);
        self.code.ops.push(self.op);
    }

    fn failure(&self, message: String) -> KernelFailure {
        KernelFailure { message, location: self.module.describe(self.location) }
    }
}
