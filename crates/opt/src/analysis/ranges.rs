//! A [`Range`] for every integer, which holds wherever the value is used. `simplify` finds narrower ones as it walks,
//! from the branches that it has passed.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Cfg, Function, LaunchFacts, Op, TypeRule, Value};

use super::{Range, arguments, closes_cycle, table};

pub struct Ranges(SecondaryMap<Value, Option<Range>>);

impl Ranges {
    pub fn new(function: &Function, cfg: &Cfg, launch: Option<&LaunchFacts>) -> Ranges {
        let arguments = arguments(function, cfg);
        let mut ranges = Ranges(table(function));
        for &block in cfg.order() {
            let params = if closes_cycle(cfg, block) { &[][..] } else { &function[block].params };
            for &value in params.iter().chain(&function[block].instructions) {
                let data = &function[value];
                let of = |&operand: &Value| ranges.of(function, operand);
                ranges.0[value] = match (data.op, data.op.info().rule, &data.operands[..]) {
                    _ if !data.ty.is_integer() => None,
                    (Op::Param, ..) => arguments.get(value).iter().map(of).reduce(Range::union),
                    (Op::WorkItem(query, dimension), ..) => Some(Range::of_query(query, dimension, launch)),
                    (Op::Select, _, [_, b, c]) => Some(of(b).union(of(c))),
                    (op, TypeRule::Integer(_) | TypeRule::Convert, [a]) => {
                        Some(Range::of_unary(op, data.ty, function[*a].ty, of(a)))
                    }
                    (op, TypeRule::Integer(_) | TypeRule::Bitwise, [a, b]) => {
                        Some(Range::of_binary(op, data.ty, of(a), of(b)))
                    }
                    _ => None,
                };
            }
        }
        ranges
    }

    pub fn of(&self, function: &Function, value: Value) -> Range {
        let ty = function[value].ty;
        self.0[value].or(function.as_constant(value).map(|bits| Range::constant(ty, bits))).unwrap_or(Range::full(ty))
    }
}
