//! Replaces the address arithmetic in a loop by one running distance for each stride.
//!
//! ```text
//! loop(k):                                  loop(k, distance):
//!     load a + (row + k) * 4         =>         load (a + distance) + (row + first_k) * 4
//!     k += 1                                    k += 1; distance += 4
//! ```
//!
//! All but the distance is then invariant, a vector of offsets included. The access must run on every trip: each of
//! its offsets is then valid, so neither the first nor the step between two of them has wrapped.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Builder, Cfg, Function, Op, Operands, Type, Value, evaluate};
use lanewright_opt::analysis::{Dominators, Loop, Loops, defining_blocks};
use rustc_hash::FxHashMap;

use crate::vectorize::prepare::{Input, is_narrow_address};

/// How many operations deep an offset is taken apart.
const MOST_DEPTH: u32 = 12;

/// Each access must have an address of its own.
pub fn reduce(function: &mut Function, inputs: &[Input]) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    let loops = Loops::new(function, &cfg, &dominators);
    let homes = defining_blocks(function, &cfg);
    for id in loops.iter() {
        let header = loops.header(id);
        let &[entry, latch] = cfg.predecessors(header) else { continue };
        let start = std::mem::take(&mut function[header].instructions);
        let mut reducer = Reducer {
            builder: Builder::new(function, header),
            inputs,
            homes: &homes,
            loops: &loops,
            id,
            edges: [entry, latch],
            progressions: FxHashMap::default(),
            emitted: FxHashMap::default(),
            advances: Vec::new(),
        };
        for &block in loops
            .blocks(id)
            .iter()
            .filter(|&&block| loops.innermost(block) == Some(id) && dominators.dominates(block, latch))
        {
            let instructions =
                if block == header { start.clone() } else { reducer.builder.function[block].instructions.clone() };
            instructions.into_iter().for_each(|value| _ = reducer.reduce_address(value));
        }
        let advances = reducer.advances;
        function[header].instructions.extend(start);
        function[latch].instructions.extend(advances);
    }
}

/// A value that changes by the same amount on each trip, or not at all.
#[derive(Clone, Copy)]
struct Progression {
    first: Value,
    step: Option<Value>,
}

struct Reducer<'a> {
    /// Adds to the start of the header. Later stages hoist what is invariant.
    builder: Builder<'a>,
    inputs: &'a [Input],
    homes: &'a SecondaryMap<Value, Option<Block>>,
    loops: &'a Loops,
    id: Loop,
    /// The sources of the edge into the loop, and of the edge back.
    edges: [Block; 2],
    progressions: FxHashMap<Value, Option<Progression>>,
    emitted: FxHashMap<(Op, Type, Operands), Value>,
    /// The additions to the distances. They go last, so that each can overwrite its distance.
    advances: Vec<Value>,
}

impl Reducer<'_> {
    fn reduce_address(&mut self, address: Value) -> Option<()> {
        let function = &*self.builder.function;
        let &[base, offset] = &function[address].operands[..] else { return None };
        let Progression { first, step } =
            is_narrow_address(function, address).then(|| self.progression(offset, MOST_DEPTH))??;
        let distance = self.distance(step.filter(|&step| self.is_same_for_all(step, MOST_DEPTH))?);
        let moved = self.emit(Op::Offset, self.builder.ty(base), &[base, distance]);
        self.builder.function[address].operands = [moved, first][..].into();
        Some(())
    }

    /// Whether a value is made of arguments and constants alone.
    fn is_same_for_all(&self, value: Value, depth: u32) -> bool {
        let function = &*self.builder.function;
        match function[value].op {
            Op::Param => function
                .params()
                .iter()
                .zip(self.inputs)
                .any(|pair| matches!(pair, (&param, Input::Word { .. }) if param == value)),
            op => {
                op.is_pure()
                    && depth > 0
                    && function[value].operands.iter().all(|&operand| self.is_same_for_all(operand, depth / 2))
            }
        }
    }

    /// A parameter of the header that starts at zero and grows by `step`.
    fn distance(&mut self, step: Value) -> Value {
        let (header, step) = (self.builder.block, self.emit(Op::SExt, Type::I64, &[step]));
        *self.emitted.entry((Op::Param, Type::I64, [step][..].into())).or_insert_with(|| {
            let function = &mut *self.builder.function;
            let (distance, zero) = (function.add_param(header, Type::I64), function.constant(Type::I64, 0));
            let next = function.add_value(Op::Add, Type::I64, &[distance, step], function[self.edges[1]].location);
            self.advances.push(next);
            for (source, arg) in self.edges.into_iter().zip([zero, next]) {
                let edges = function[source].terminator.edges_mut().iter_mut();
                edges.filter(|edge| edge.target == header).for_each(|edge| edge.args.push(arg));
            }
            distance
        })
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let function = &*self.builder.function;
        let constants: Option<Vec<u64>> = operands.iter().map(|&operand| function.as_constant(operand)).collect();
        match constants.and_then(|constants| evaluate(op, ty, function[*operands.last()?].ty, &constants)) {
            Some(bits) => self.builder.constant(ty, bits),
            None => {
                *self.emitted.entry((op, ty, operands.into())).or_insert_with(|| self.builder.emit(op, ty, operands))
            }
        }
    }

    fn is_outside(&self, value: Value) -> bool {
        self.homes[value].is_none_or(|home| !self.loops.contains(self.id, home))
    }

    fn progression(&mut self, value: Value, depth: u32) -> Option<Progression> {
        if self.is_outside(value) {
            return Some(Progression { first: value, step: None });
        }
        if let Some(&known) = self.progressions.get(&value) {
            return known;
        }
        let depth = depth.checked_sub(1)?;
        let found = if self.builder.function[value].op == Op::Param {
            self.counter(value, depth)
        } else {
            self.combination(value, depth)
        };
        self.progressions.insert(value, found);
        found
    }

    fn counter(&mut self, param: Value, depth: u32) -> Option<Progression> {
        let (function, header) = (&*self.builder.function, self.builder.block);
        let index = function[header].params.iter().position(|&other| other == param)?;
        let argument = |source: Block| {
            Some(function[source].terminator.edges().iter().find(|edge| edge.target == header)?.args[index])
        };
        let (first, next) = (argument(self.edges[0])?, &function[argument(self.edges[1])?]);
        let step = match (next.op, &next.operands[..]) {
            (Op::Add, &[a, b]) if (a == param) != (b == param) => {
                if a == param {
                    b
                } else {
                    a
                }
            }
            _ => return None,
        };
        let step = self.progression(step, depth).filter(|step| step.step.is_none())?.first;
        Some(Progression { first, step: Some(step) })
    }

    fn combination(&mut self, value: Value, depth: u32) -> Option<Progression> {
        let data = self.builder.function[value].clone();
        let (op, ty) = (data.op, data.ty);
        let operands = data.operands.iter().map(|&operand| self.progression(operand, depth).filter(|_| op.is_pure()));
        let (firsts, steps): (Operands, Vec<Option<Value>>) =
            operands.collect::<Option<Vec<_>>>()?.iter().map(|it| (it.first, it.step)).unzip();
        let step = match (op, &steps[..]) {
            _ if steps.iter().all(Option::is_none) => None,
            (Op::Add, &[None, step]) | (Op::Add | Op::Sub, &[step, None]) => step,
            (Op::Add | Op::Sub, &[a, Some(b)]) => {
                let a = a.unwrap_or_else(|| self.builder.constant(ty, 0));
                Some(self.emit(op, ty, &[a, b]))
            }
            (Op::Mul | Op::Shl, &[Some(step), None]) => Some(self.emit(op, ty, &[step, firsts[1]])),
            (Op::Mul, &[None, Some(step)]) => Some(self.emit(op, ty, &[firsts[0], step])),
            (Op::Trunc, &[Some(step)]) => Some(self.emit(op, ty, &[step])),
            _ => return None,
        };
        Some(Progression { first: self.emit(op, ty, &firsts), step })
    }
}
