//! Blocks, phis, branches, parameters and calls.
//!
//! Clang lists blocks in any order, so they are translated as a search from the entry finds them, which puts each
//! after those that dominate it. A phi becomes parameters of its block. Cycles with several entries need no care here.

use lanewright_front_clc::shared::Parts;
use lanewright_ir::{self as ir, Access, Edge, Function, IntCondition, Location, Terminator, Unroll, Value};
use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op};

use super::values::{Operand, one};
use super::{Body, Computation};
use crate::binary::{Id, Instruction, Words};
use crate::fault::{Fault, Result, malformed, require, unsupported};
use crate::types::{Kind, Type};
use crate::unit::{Routine, passed_as};

/// The blocks of one function, by their labels.
struct Graph<'r, 'a> {
    unvisited: FxHashMap<Id, &'r [Instruction<'a>]>,
    blocks: FxHashMap<Id, ir::Block>,
    /// For each edge from one label to another, what it gives each phi there.
    incoming: FxHashMap<(Id, Id), Vec<(Id, Id)>>,
    pending: Vec<(Id, &'r [Instruction<'a>])>,
}

impl<'a> Body<'_, 'a> {
    pub(super) fn routine(&mut self, routine: &Routine<'a>) -> Result<()> {
        self.receive_parameters(routine)?;
        let mut graph = Graph::new(&routine.body)?;
        let entry = self.block_for(&mut graph, routine.body[0].operands.get(0)?)?;
        self.emit(|e| e.jump(entry, &[]));
        while let Some((label, instructions)) = graph.pending.pop() {
            (self.block, self.location) = (graph.blocks[&label], Location::UNKNOWN);
            let mut has_ended = false;
            for instruction in instructions {
                let before = self.function.values.len();
                let mut translate = || {
                    require(!has_ended || matches!(instruction.op, Op::Line | Op::NoLine), "a block has ended")?;
                    has_ended |= self.step(&mut graph, routine, label, instruction)?;
                    self.unit.scalars.spend((self.function.values.len() - before) as u64)
                };
                translate().map_err(|fault| fault.at(instruction))?;
            }
            if !has_ended {
                return malformed(format_args!("the block %{label} has no terminator"));
            }
        }
        Ok(())
    }

    /// Tells whether the instruction ends its block.
    fn step(&mut self, graph: &mut Graph, routine: &Routine, label: Id, instruction: &Instruction) -> Result<bool> {
        let operands = instruction.operands;
        let terminator = match instruction.op {
            Op::Branch => Terminator::Jump(self.edge(graph, label, operands.get(0)?)?),
            Op::BranchConditional => {
                let condition = self.operand(operands.get(0)?)?;
                require(matches!(condition.ty.kind, Kind::Bool), "a branch tests a truth value")?;
                let edges = [self.edge(graph, label, operands.get(1)?)?, self.edge(graph, label, operands.get(2)?)?];
                Terminator::Branch(condition.parts[0], edges)
            }
            Op::Switch => self.switch(graph, label, operands)?,
            Op::Return => Terminator::Return(None),
            Op::ReturnValue => {
                let parts = self.operand_like(operands.get(0)?, &routine.result)?;
                let (passed, result) = (self.pack(&routine.result, parts), self.function.result);
                Terminator::Return(match passed.len() {
                    0 | 1 => passed.first().copied(),
                    _ => Some(self.emit(|e| e.emit(ir::Op::Aggregate, result, &passed))),
                })
            }
            Op::Unreachable => Terminator::Unreachable,
            Op::Phi => return Ok(false),
            Op::LoopMerge | Op::LoopControlINTEL => {
                let controls = operands.from(if instruction.op == Op::LoopMerge { 2 } else { 0 });
                self.function[graph.blocks[&label]].unroll = unroll_hint(controls)?;
                return Ok(false);
            }
            _ => return self.instruction(instruction).map(|()| false),
        };
        self.emit(|e| e.terminate(terminator));
        Ok(true)
    }

    /// Tests one case after another, and leaves the jump to the default.
    fn switch(&mut self, graph: &mut Graph, label: Id, operands: Words) -> Result<Terminator> {
        let selector = self.operand(operands.get(0)?)?;
        let Kind::Int(bits @ ..=64) = selector.ty.kind else { return unsupported("a switch on this type") };
        let literal_words = bits.div_ceil(32) as usize;
        for case in operands.from(2).0.chunks(literal_words + 1) {
            let taken = self.edge(graph, label, Words(case).get(literal_words)?)?;
            let number = Words(&case[..literal_words]).literal() as u64 & u64::MAX >> (64 - bits);
            self.emit(|e| {
                let (ty, next) = (e.ty(selector.parts[0]), e.function.add_block());
                let number = e.constant(ty, number);
                let matches = e.icmp(IntCondition::Eq, selector.parts[0], number);
                e.terminate(Terminator::Branch(matches, [taken, Edge::new(next, &[])]));
                e.block = next;
            });
        }
        Ok(Terminator::Jump(self.edge(graph, label, operands.get(1)?)?))
    }

    fn edge(&mut self, graph: &mut Graph, from: Id, to: Id) -> Result<Edge> {
        let mut edge = Edge::new(self.block_for(graph, to)?, &[]);
        for &(phi, value) in graph.incoming.get(&(from, to)).into_iter().flatten() {
            let ty = self.operand(phi)?.ty;
            edge.args.extend(self.operand_like(value, &ty)?);
        }
        self.unit.scalars.spend(edge.args.len() as u64).map(|()| edge)
    }

    /// When a label is first met, its block is made and its phis are defined.
    fn block_for(&mut self, graph: &mut Graph, label: Id) -> Result<ir::Block> {
        let Some(instructions) = graph.unvisited.remove(&label) else {
            let unknown = || Fault::malformed(format_args!("%{label} is not a block of this function"));
            return graph.blocks.get(&label).copied().ok_or_else(unknown);
        };
        let block = self.function.add_block();
        for phi in instructions.iter().filter(|instruction| instruction.op == Op::Phi) {
            let (ty, id) = (self.unit.ty(phi.operands.get(0)?)?, phi.operands.get(1)?);
            let params = ty.leaves()?.iter().map(|leaf| self.function.add_param(block, leaf.ty)).collect();
            self.define(id, ty, params)?;
            for pair in phi.operands.from(2).0.chunks(2) {
                let given = graph.incoming.entry((Words(pair).get(1)?, label)).or_default();
                // A switch with several cases for one block is listed once for each.
                if given.last().is_none_or(|last| last.0 != id) {
                    given.push((id, pair[0]));
                }
            }
        }
        graph.blocks.insert(label, block);
        graph.pending.push((label, instructions));
        Ok(block)
    }

    fn receive_parameters(&mut self, routine: &Routine) -> Result<()> {
        let mut given = self.function[Function::ENTRY].params.clone().into_iter();
        let is_kernel = self.function.kernel.is_some();
        for (id, ty) in &routine.parameters {
            let count = if is_kernel { 1 } else { passed_as(ty)?.len() };
            let passed: Parts = given.by_ref().take(count).collect();
            let parts = match ty.kind {
                Kind::Pointer(ir::AddressSpace::Private, _)
                    if is_kernel || self.unit.annotations.of(*id).is_by_value =>
                {
                    one(self.own_copy(*id, passed[0], ty)?)
                }
                Kind::Vector(..) | Kind::Struct(_) | Kind::Array(..) if is_kernel => {
                    self.read(passed[0], ty, Access::aligned(ty.layout.align))?
                }
                _ => self.unpack(ty, passed),
            };
            self.define(*id, ty.clone(), parts)?;
        }
        Ok(())
    }

    /// What is passed by value behind a pointer is the callee's to change.
    fn own_copy(&mut self, id: Id, source: Value, pointer: &Type) -> Result<Value> {
        let pointee = self.unit.pointee(pointer)?;
        let Ok(size) = u32::try_from(pointee.layout.size) else { return unsupported("a parameter of 4 GiB") };
        let copy = self.slot(id, &pointee);
        let op = ir::Op::Copy(Access::aligned(pointee.layout.align), size);
        self.emit(|e| e.emit(op, ir::Type::Void, &[copy, source]));
        Ok(copy)
    }

    pub(super) fn call(&mut self, this: &Computation) -> Result<Parts> {
        let ((callee, routine), args) = (self.unit.callee(this.operands.get(0)?)?, this.operands.from(1).0);
        require(args.len() == routine.parameters.len(), "a call has the wrong number of arguments")?;
        require(this.ty.is_like(&routine.result), "the result has the wrong type")?;
        let mut passed = Parts::new();
        for (&arg, (_, ty)) in args.iter().zip(&routine.parameters) {
            let parts = self.operand_like(arg, ty)?;
            passed.extend(self.pack(ty, parts));
        }
        let (result, types) = (self.unit.module.functions[callee].result, passed_as(&this.ty)?);
        let returned = self.emit(|e| {
            let call = e.emit(ir::Op::Call(callee), result, &passed);
            match types.len() {
                1 => one(call),
                _ => types.iter().zip(0..).map(|(&ty, index)| e.emit(ir::Op::Extract(index), ty, &[call])).collect(),
            }
        });
        Ok(self.unpack(&this.ty, returned))
    }

    /// The values that [`passed_as`] gives the types of.
    fn pack(&mut self, ty: &Type, parts: Parts) -> Parts {
        if ty.ir_vector().is_some() { one(self.emit(|e| e.vector(&parts))) } else { parts }
    }

    fn unpack(&mut self, ty: &Type, passed: Parts) -> Parts {
        if ty.ir_vector().is_some() { self.emit(|e| e.parts(passed[0])) } else { passed }
    }

    pub(super) fn select(&mut self, this: &Computation) -> Result<Parts> {
        let Operand { ty, parts: conditions } = self.operand(this.operands.get(0)?)?;
        require(ty.is_bool() && [1, this.ty.width()].contains(&ty.width()), "a selection tests truth values")?;
        let if_true = self.operand_like(this.operands.get(1)?, &this.ty)?;
        let if_false = self.operand_like(this.operands.get(2)?, &this.ty)?;
        let choices = conditions.iter().cycle().zip(if_true.into_iter().zip(if_false));
        Ok(self.emit(|e| choices.map(|(&condition, (a, b))| e.select(condition, a, b)).collect()))
    }
}

impl<'r, 'a> Graph<'r, 'a> {
    fn new(body: &'r [Instruction<'a>]) -> Result<Graph<'r, 'a>> {
        let mut unvisited = FxHashMap::default();
        for block in body.chunk_by(|_, next| next.op != Op::Label) {
            require(block[0].op == Op::Label, "a function does not start with a label").map_err(|f| f.at(&block[0]))?;
            require(unvisited.insert(block[0].operands.get(0)?, &block[1..]).is_none(), "two blocks have one label")?;
        }
        Ok(Graph { unvisited, blocks: FxHashMap::default(), incoming: FxHashMap::default(), pending: Vec::new() })
    }
}

/// `controls` are a mask, and then a number for each of its bits from `DependencyLength` up.
fn unroll_hint(controls: Words) -> Result<Unroll> {
    let mask = LoopControl::from_bits_retain(controls.get(0)?);
    let earlier = mask.bits() & (LoopControl::PARTIAL_COUNT.bits() - LoopControl::DEPENDENCY_LENGTH.bits());
    Ok(match mask {
        _ if mask.contains(LoopControl::DONT_UNROLL) => Unroll::Times(1),
        _ if mask.contains(LoopControl::PARTIAL_COUNT) => {
            Unroll::Times(controls.get(1 + earlier.count_ones() as usize)?.max(1))
        }
        _ if mask.contains(LoopControl::UNROLL) => Unroll::Fully,
        _ => Unroll::Unspecified,
    })
}
