//! Copies blocks, within a function or from one to another.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use lanewright_ir::{Block, Cfg, Function, Location, Op, Slot, Value};

/// The same function without the values, blocks and slots that mean nothing, and with handles in order.
pub fn compact(function: &Function) -> Function {
    let mut copy = Function::new(&function.name, &[], function.result);
    (copy.linkage, copy.inlining, copy.kernel) = (function.linkage, function.inlining, function.kernel.clone());
    let cfg = Cfg::new(function);
    copy.values.reserve(cfg.order().iter().map(|&block| function[block].instructions.len() * 3 / 2).sum());
    let mut cloner = Cloner::from_other(function, Location::UNKNOWN);
    cloner.blocks[Function::ENTRY] = Function::ENTRY.into();
    for &block in &cfg.order()[1..] {
        cloner.blocks[block] = copy.add_block().into();
    }
    cfg.order().iter().for_each(|&block| cloner.fill(&mut copy, block));
    copy
}

/// Remembers the latest copy of each block and value. What has no copy stands for itself.
#[derive(Default)]
pub struct Cloner<'a> {
    /// The function copied from, if it is not the one copied to.
    source: Option<&'a Function>,
    /// For code that has none.
    location: Location,
    values: SecondaryMap<Value, PackedOption<Value>>,
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    slots: SecondaryMap<Slot, PackedOption<Slot>>,
}

impl<'a> Cloner<'a> {
    pub fn from_other(source: &'a Function, location: Location) -> Cloner<'a> {
        let mut cloner = Cloner { source: Some(source), location, ..Cloner::default() };
        cloner.values.resize(source.values.len());
        cloner
    }

    /// Copies blocks, which must be in reverse postorder. Edges among them lead to the copies.
    pub fn copy(&mut self, function: &mut Function, blocks: &[Block]) {
        for &block in blocks {
            self.blocks[block] = function.add_block().into();
        }
        blocks.iter().for_each(|&block| self.fill(function, block));
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks[original].expand().unwrap_or(original)
    }

    pub fn value(&self, original: Value) -> Value {
        self.values[original].expand().unwrap_or(original)
    }

    /// Forgets the copies of these blocks, so that other blocks can be copied apart from them.
    pub fn forget(&mut self, function: &Function, blocks: &[Block]) {
        for &block in blocks {
            self.blocks[block] = None.into();
            for &value in function[block].params.iter().chain(&function[block].instructions) {
                self.values[value] = None.into();
            }
        }
    }

    fn fill(&mut self, function: &mut Function, original: Block) {
        let mut data = self.source.unwrap_or(function)[original].clone();
        for value in data.params.iter_mut().chain(&mut data.instructions) {
            *value = self.copy_value(function, *value);
        }
        for value in data.terminator.uses_mut() {
            *value = self.operand(function, *value);
        }
        for edge in data.terminator.edges_mut() {
            edge.target = self.block(edge.target);
        }
        data.location = self.located(data.location);
        function[self.block(original)] = data;
    }

    fn copy_value(&mut self, function: &mut Function, original: Value) -> Value {
        let mut data = self.source.unwrap_or(function)[original].clone();
        for operand in &mut data.operands {
            *operand = self.operand(function, *operand);
        }
        if let (Op::SlotAddress(slot), Some(source)) = (&mut data.op, self.source) {
            let copy = self.slots[*slot].expand().unwrap_or_else(|| function.slots.push(source.slots[*slot].clone()));
            self.slots[*slot] = copy.into();
            *slot = copy;
        }
        if data.op != Op::Param {
            data.location = self.located(data.location);
        }
        let copy = function.values.push(data);
        self.values[original] = copy.into();
        copy
    }

    fn operand(&mut self, function: &mut Function, original: Value) -> Value {
        if let (None, Some(source)) = (self.values[original].expand(), self.source) {
            let leaf = match source.as_constant(original) {
                Some(bits) => function.constant(source[original].ty, bits),
                None => function.undef(source[original].ty),
            };
            self.values[original] = leaf.into();
        }
        self.value(original)
    }

    fn located(&self, own: Location) -> Location {
        if own.is_known() { own } else { self.location }
    }
}
