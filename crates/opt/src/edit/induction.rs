//! Takes apart the values of a loop that change by the same amount on every trip.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Block, Cfg, Flags, Function, Op, Operands, Type, Value, evaluate};
use rustc_hash::FxHashMap;

use crate::analysis::{Loop, Loops, passed_to};

/// How many operations deep a value is taken apart.
const MOST_DEPTH: u32 = 12;

/// A value that is `first + trip * step`, modulo its width. Both parts are invariant.
#[derive(Clone, Copy)]
pub struct Progression {
    pub first: Value,
    pub step: Option<Value>,
}

/// What it computes goes to the start of the loop's header, for a later hoisting to move out.
pub struct Induction<'a> {
    pub function: &'a mut Function,
    homes: &'a SecondaryMap<Value, Option<Block>>,
    loops: &'a Loops,
    id: Loop,
    /// The sources of the edge into the loop, and of the edge back.
    sources: [Block; 2],
    /// By the value, and whether it is sign-extended to 64 bits.
    progressions: FxHashMap<(Value, bool), Option<Progression>>,
    emitted: FxHashMap<(Op, Type, Operands), Value>,
    at_start: Vec<Value>,
    /// The additions to new counters. They go last in the trip, so that each can overwrite its counter.
    at_end: Vec<Value>,
}

impl<'a> Induction<'a> {
    /// Only for a loop with one edge in and one edge back.
    pub fn new(
        function: &'a mut Function,
        (cfg, loops): (&Cfg, &'a Loops),
        homes: &'a SecondaryMap<Value, Option<Block>>,
        id: Loop,
    ) -> Option<Self> {
        let sources = cfg.predecessors(loops.header(id)).try_into().ok()?;
        let (progressions, emitted) = Default::default();
        Some(Induction {
            function,
            homes,
            loops,
            id,
            sources,
            progressions,
            emitted,
            at_start: Vec::new(),
            at_end: Vec::new(),
        })
    }

    pub fn latch(&self) -> Block {
        self.sources[1]
    }

    /// Lists the new instructions in their blocks.
    pub fn finish(self) {
        self.function[self.loops.header(self.id)].instructions.splice(0..0, self.at_start);
        self.function[self.sources[1]].instructions.extend(self.at_end);
    }

    pub fn progression(&mut self, value: Value) -> Option<Progression> {
        self.take_apart(value, false, MOST_DEPTH)
    }

    /// A parameter of the header that starts as `first`, which must be defined before the loop, and grows by `step`.
    pub fn counter(&mut self, first: Value, step: Value) -> Value {
        let (header, function) = (self.loops.header(self.id), &mut *self.function);
        let ty = function[first].ty;
        *self.emitted.entry((Op::Param, ty, [first, step][..].into())).or_insert_with(|| {
            let (counter, op) = (function.add_param(header, ty), if ty.is_integer() { Op::Add } else { Op::Offset });
            let next = function.add_value(op, ty, &[counter, step], function[self.sources[1]].location);
            self.at_end.push(next);
            pass_to(function, header, self.sources, [first, next]);
            counter
        })
    }

    /// A parameter of the header that starts as `first`, and then has what `next` was on the trip before.
    pub fn carry(&mut self, first: Value, next: Value) -> Value {
        let header = self.loops.header(self.id);
        pass_to(self.function, header, self.sources, [first, next]);
        self.function.add_param(header, self.function[first].ty)
    }

    /// Moves what has been computed so far in front of the loop, where a counter's start must be.
    pub fn hoist(&mut self) {
        self.function[self.sources[0]].instructions.append(&mut self.at_start);
    }

    /// A pure operation, folded or shared where that is possible.
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let function = &mut *self.function;
        let constants: Option<Vec<u64>> = operands.iter().map(|&operand| function.as_constant(operand)).collect();
        if let Some(bits) = constants.and_then(|constants| evaluate(op, ty, function[*operands.last()?].ty, &constants))
        {
            return function.constant(ty, bits);
        }
        *self.emitted.entry((op, ty, operands.into())).or_insert_with(|| {
            let value = function.add_value(op, ty, operands, function[self.loops.header(self.id)].location);
            self.at_start.push(value);
            value
        })
    }

    fn take_apart(&mut self, value: Value, widened: bool, depth: u32) -> Option<Progression> {
        if self.homes[value].is_none_or(|home| !self.loops.contains(self.id, home)) {
            return Some(Progression { first: self.widen_if(widened, value), step: None });
        }
        if let Some(&known) = self.progressions.get(&(value, widened)) {
            return known;
        }
        let depth = depth.checked_sub(1)?;
        let data = &self.function[value];
        let found = match data.op {
            Op::Param => self.counter_progression(value, widened, depth),
            Op::SExt if data.ty == Type::I64 => self.take_apart(data.operands[0], true, depth),
            // An extension distributes only over arithmetic that does not wrap.
            Op::Add | Op::Sub | Op::Mul if data.flags.contains(Flags::NO_SIGNED_WRAP) => {
                self.combination(value, widened, depth)
            }
            _ if widened => self
                .combination(value, false, depth)
                .filter(|found| found.step.is_none())
                .map(|invariant| Progression { first: self.widen_if(true, invariant.first), step: None }),
            _ => self.combination(value, false, depth),
        };
        self.progressions.insert((value, widened), found);
        found
    }

    fn widen_if(&mut self, widened: bool, value: Value) -> Value {
        if widened { self.emit(Op::SExt, Type::I64, &[value]) } else { value }
    }

    fn counter_progression(&mut self, param: Value, widened: bool, depth: u32) -> Option<Progression> {
        let (function, header) = (&*self.function, self.loops.header(self.id));
        let argument = |source: Block| passed_to(function, source, header, param);
        let (first, next) = (argument(self.sources[0])?, &function[argument(self.sources[1])?]);
        let step = match (next.op, &next.operands[..]) {
            _ if widened && !next.flags.contains(Flags::NO_SIGNED_WRAP) => return None,
            (Op::Add, &[a, b]) if a == param && b != param => b,
            (Op::Add, &[a, b]) if b == param && a != param => a,
            _ => return None,
        };
        let step = self.take_apart(step, false, depth).filter(|step| step.step.is_none())?.first;
        Some(Progression { first: self.widen_if(widened, first), step: Some(self.widen_if(widened, step)) })
    }

    fn combination(&mut self, value: Value, widened: bool, depth: u32) -> Option<Progression> {
        let data = Some(self.function[value].clone()).filter(|data| data.op.is_pure())?;
        let (op, ty) = (data.op, if widened { Type::I64 } else { data.ty });
        let operands: Option<Vec<Progression>> =
            data.operands.iter().map(|&operand| self.take_apart(operand, widened, depth)).collect();
        let (firsts, steps): (Operands, Vec<Option<Value>>) =
            operands?.iter().map(|operand| (operand.first, operand.step)).unzip();
        let step = match (op, &steps[..]) {
            _ if steps.iter().all(Option::is_none) => None,
            (Op::Add | Op::Offset, &[None, step]) | (Op::Add | Op::Sub | Op::Offset, &[step, None]) => step,
            (Op::Add | Op::Sub, &[a, Some(b)]) => {
                let a = a.unwrap_or_else(|| self.function.constant(ty, 0));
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

fn pass_to(function: &mut Function, header: Block, sources: [Block; 2], args: [Value; 2]) {
    for (source, arg) in sources.into_iter().zip(args) {
        let edges = function[source].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| edge.args.push(arg));
    }
}
