//! Copies each region out of the kernel into a function of its own.
//!
//! A block that several regions reach, such as the start of a loop with a barrier in it, is copied into each. That
//! saves a pass over the group, and the values that it would have to carry.

use cranelift_entity::{EntityRef, SecondaryMap};
use lanewright_ir::{Block, Builder, Cfg, Edge, Function, FunctionId, Op, Operands, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::carried::Lifetimes;
use super::localize_operands;
use crate::Error;
use crate::vectorize::split::split_at;

const MAX_INSTRUCTIONS: usize = 1 << 21;

/// A region, and the numbers of the values that are carried into it.
type Piece = (Function, Vec<usize>);

/// Gives the regions, starting with the entry's, and the type of each carried value.
pub fn cut(mut kernel: Function) -> Result<(Vec<Piece>, Vec<Type>), Error> {
    let cuts = split_at(&mut kernel, |function, value| function[value].op == Op::Barrier);
    if cuts.is_empty() {
        return Ok((vec![(kernel, Vec::new())], Vec::new()));
    }
    localize_operands(&mut kernel);
    lanewright_opt::remove_dead_code(&mut kernel);
    let cfg = Cfg::new(&kernel);
    let mut rank = SecondaryMap::new();
    cfg.order().iter().enumerate().for_each(|(index, &block)| rank[block] = index);
    let mut starts: Vec<Block> = cuts.iter().map(|&(.., after)| after).chain([Function::ENTRY]).collect();
    starts.sort_unstable_by_key(|&block| rank[block]);
    let mut region_at = SecondaryMap::new();
    starts.iter().enumerate().for_each(|(index, &block)| region_at[block] = Some(index));

    let lifetimes = Lifetimes::new(&kernel, &cfg);
    let source = Source { kernel: &kernel, lifetimes: &lifetimes, region_at, rank };
    let (mut numbers, mut types) = (FxHashMap::<Value, usize>::default(), Vec::new());
    let (mut pieces, mut size) = (Vec::new(), 0);
    for start in starts {
        let mut function = source.copy_region(start);
        size += function.values.len();
        if size > MAX_INSTRUCTIONS {
            let name = &kernel.name;
            return Err(Error::Limit(format!(
                "kernel `{name}` takes over {MAX_INSTRUCTIONS} instructions once it is cut at its barriers"
            )));
        }
        lanewright_opt::make_reducible(&mut function);
        lanewright_opt::tidy(&mut function);
        let number = |&value: &Value| {
            *numbers.entry(value).or_insert_with(|| {
                types.push(kernel[value].ty);
                types.len() - 1
            })
        };
        pieces.push((function, lifetimes.liveness.live_in(start).iter().map(number).collect()));
    }
    Ok((pieces, types))
}

struct Source<'a> {
    kernel: &'a Function,
    lifetimes: &'a Lifetimes,
    /// The region that starts at a block.
    region_at: SecondaryMap<Block, Option<usize>>,
    /// Each block's place in reverse postorder.
    rank: SecondaryMap<Block, usize>,
}

impl Source<'_> {
    fn blocks_from(&self, start: Block) -> Vec<Block> {
        let (mut seen, mut pending) = (rustc_hash::FxHashSet::from_iter([start]), vec![start]);
        while let Some(block) = pending.pop() {
            pending.extend(
                self.kernel[block]
                    .terminator
                    .successors()
                    .filter(|&next| self.region_at[next].is_none() && seen.insert(next)),
            );
        }
        let mut blocks: Vec<Block> = seen.into_iter().collect();
        blocks.sort_unstable_by_key(|&block| (block != start, self.rank[block]));
        blocks
    }

    fn copy_region(&self, start: Block) -> Function {
        let (kernel, carried) = (self.kernel, self.lifetimes.liveness.live_in(start));
        let params: Vec<Value> = kernel.params().iter().chain(carried).copied().collect();
        let mut function =
            Function::new(&kernel.name, &params.iter().map(|&param| kernel[param].ty).collect::<Vec<_>>(), Type::Void);
        let originals = self.blocks_from(start);
        let blocks: FxHashMap<Block, Block> = originals.iter().map(|&block| (block, function.add_block())).collect();
        // A carried value that the region also defines has two definitions, so it is passed from block to block.
        let redefined = carried
            .iter()
            .copied()
            .filter(|&value| self.lifetimes.homes[value].is_some_and(|home| blocks.contains_key(&home)));
        let mut copier = Copier {
            source: self,
            redefined: redefined.collect(),
            values: params.into_iter().zip(function.params().iter().copied()).collect(),
            recomputed: FxHashMap::default(),
            builder: Builder::new(&mut function, Function::ENTRY),
            blocks,
        };
        let edge = copier.edge(&Edge::new(start, &[]));
        copier.builder.terminate(Terminator::Jump(edge));
        originals.into_iter().for_each(|block| copier.copy_block(block));
        function
    }
}

struct Copier<'a> {
    source: &'a Source<'a>,
    builder: Builder<'a>,
    redefined: Vec<Value>,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
    /// The copies, in the current block, of values that are recomputed where they are used.
    recomputed: FxHashMap<Value, Value>,
}

impl Copier<'_> {
    fn passed_into(&self, block: Block) -> Vec<Value> {
        self.redefined
            .iter()
            .copied()
            .filter(|&value| self.source.lifetimes.liveness.is_live_in(value, block))
            .collect()
    }

    fn copy_block(&mut self, block: Block) {
        let (kernel, copy) = (self.source.kernel, self.blocks[&block]);
        let original = &kernel[block];
        self.builder.block = copy;
        self.builder.function[copy].cold = original.cold;
        self.recomputed.clear();
        let own_params = original.params.iter().copied().filter(|_| block != Function::ENTRY);
        for param in own_params.chain(self.passed_into(block)) {
            self.values.insert(param, self.builder.function.add_param(copy, kernel[param].ty));
        }
        for &value in original.instructions.iter().filter(|&&value| !self.source.lifetimes.is_recomputed(value)) {
            let copy = self.copy_instruction(value);
            self.values.insert(value, copy);
        }
        let terminator = match &original.terminator {
            Terminator::Jump(edge) => match self.source.region_at[edge.target] {
                Some(next) => {
                    let carried: Operands = self
                        .source
                        .lifetimes
                        .liveness
                        .live_in(edge.target)
                        .iter()
                        .map(|&value| self.operand(value))
                        .collect();
                    self.builder.emit(Op::Call(FunctionId::new(next)), Type::Void, &carried);
                    Terminator::Return(None)
                }
                None => Terminator::Jump(self.edge(edge)),
            },
            Terminator::Branch(condition, [a, b]) => {
                Terminator::Branch(self.operand(*condition), [self.edge(a), self.edge(b)])
            }
            other => other.clone(),
        };
        self.builder.location = original.location;
        self.builder.terminate(terminator);
    }

    fn edge(&mut self, edge: &Edge) -> Edge {
        let args = edge.args.iter().copied().chain(self.passed_into(edge.target));
        Edge { target: self.blocks[&edge.target], args: args.map(|arg| self.operand(arg)).collect() }
    }

    fn copy_instruction(&mut self, value: Value) -> Value {
        let data = &self.source.kernel[value];
        let operands: Operands = data.operands.iter().map(|&operand| self.operand(operand)).collect();
        self.builder.location = data.location;
        self.builder.emit_with(data.op, data.flags, data.ty, &operands)
    }

    fn operand(&mut self, value: Value) -> Value {
        let data = &self.source.kernel[value];
        match data.op {
            Op::Const(bits) => self.builder.constant(data.ty, bits),
            Op::Undef => self.builder.function.undef(data.ty),
            _ if !self.source.lifetimes.is_recomputed(value) => self.values[&value],
            _ => self.recomputed.get(&value).copied().unwrap_or_else(|| {
                let copy = self.copy_instruction(value);
                self.recomputed.insert(value, copy);
                copy
            }),
        }
    }
}
