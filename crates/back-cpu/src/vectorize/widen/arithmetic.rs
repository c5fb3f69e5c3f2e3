//! Pure operations. An 8- or 16-bit number lives in 32 bits, and is extended only where its upper bits would matter.

use lanewright_ir::{Flags, FloatCondition, Op, Type, Value};

use super::Widener;
use super::places::LaneValues;
use crate::graph::{Node, Nodes};
use crate::vir::{Builder, Element, Ty, Vop};

impl Widener<'_> {
    pub(super) fn arithmetic(&mut self, value: Value, part: usize) -> Node {
        let (operands, in_lanes) = (&self.region.function[value].operands, self.is_computed_in_lanes(value));
        let arg = |&operand: &Value| if in_lanes { self.lanes(operand, part) } else { self.part(operand, part) };
        let args: Nodes = operands.iter().map(arg).collect();
        self.compute(value, part, &args)
    }

    fn operand_type(&self, value: Value) -> Type {
        let function = &self.region.function;
        function[value].operands.last().map_or(Type::Void, |&operand| function[operand].ty)
    }

    fn is_computed_in_lanes(&self, value: Value) -> bool {
        self.shape(value).is_varying()
            || self.region.function[value].ty.is_float()
            || self.operand_type(value).is_float()
    }

    pub(super) fn compute(&mut self, value: Value, part: usize, args: &[Node]) -> Node {
        let (data, varying) = (&self.region.function[value], self.shape(value).is_varying());
        let (from, in_lanes) = (self.operand_type(value), self.is_computed_in_lanes(value));
        let result = match data.op {
            Op::Select => select(self.builder, args),
            Op::ZExt | Op::SExt => extend(self.builder, args[0], from, data.op, Element::of(data.ty)),
            Op::Trunc if from == Type::I64 => self.builder.convert(Op::Trunc, Element::I32, args[0]),
            Op::Trunc | Op::PointerToInt | Op::IntToPointer | Op::CastSpace => args[0],
            Op::Bitcast => self.builder.bitcast(Element::of(data.ty), args[0]),
            op if from == Type::F16 || data.ty == Type::F16 => {
                half(self.builder, op, data.flags, [from, data.ty], args)
            }
            Op::Offset => {
                let offset = extend(self.builder, args[1], from, Op::SExt, Element::I64);
                self.builder.binary(Op::Add, args[0], offset)
            }
            Op::SignedToFloat | Op::UnsignedToFloat | Op::FloatToSigned | Op::FloatToUnsigned => {
                self.builder.convert_number(data.op, Element::of(data.ty), args[0])
            }
            op if from.is_float() => float(self.builder, op, data.flags, Element::of(data.ty), args),
            op if in_lanes && !self.builder.can_compute_lanes(op, Element::of(from)) => {
                self.lane_by_lane(op, part, args)
            }
            op if matches!(from, Type::I8 | Type::I16) => short_integer(self.builder, op, from, args),
            op => integer(self.builder, op, args),
        };
        if in_lanes && !varying && !data.ty.is_float() { self.builder.unsplat(result) } else { result }
    }

    fn lane_by_lane(&mut self, op: Op, part: usize, args: &[Node]) -> Node {
        let (builder, frame) = (&mut *self.builder, &self.plan.frame);
        let [a, b] = [0, 1].map(|index| LaneValues::of_vector(builder, args[index], frame.scratch(index as u32)));
        let results = LaneValues::results(builder.ty(args[0]).element(), frame.scratch(2));
        builder.each_lane(self.mask.parts[part], &[], |builder, lane, _| {
            let operands = [a.get(builder, lane), b.get(builder, lane)];
            let result = builder.compute(op, &operands);
            results.set(builder, lane, result);
            Nodes::new()
        });
        results.vector(builder)
    }
}

fn integer(builder: &mut Builder, op: Op, args: &[Node]) -> Node {
    if let Op::ICmp(condition) = op { builder.compare(condition, args[0], args[1]) } else { builder.compute(op, args) }
}

/// Makes the bits above those of `from` right, by `ZExt` or `SExt`.
pub fn extend(builder: &mut Builder, node: Node, from: Type, how: Op, to: Element) -> Node {
    let unused = 32 - i64::from(from.bits());
    let extended = match from {
        Type::I64 | Type::Pointer(_) => return node,
        Type::Bool if builder.ty(node) == Ty::Mask => {
            let [on, off] =
                [if how == Op::SExt { -1 } else { 1 }, 0].map(|bits| builder.constant(Ty::Lanes(Element::I32), bits));
            builder.select(node, on, off)
        }
        Type::Bool if how == Op::SExt => builder.negate(node),
        Type::Bool | Type::I32 => node,
        _ if how == Op::ZExt => builder.with_constant(Op::And, node, from.all_ones() as i64),
        _ => {
            let at_top = builder.with_constant(Op::Shl, node, unused);
            builder.with_constant(Op::AShr, at_top, unused)
        }
    };
    if to.is_wide() { builder.convert(how, to, extended) } else { extended }
}

fn short_integer(builder: &mut Builder, op: Op, ty: Type, args: &[Node]) -> Node {
    let width = i64::from(ty.bits());
    let how = match op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => return builder.compute(op, args),
        Op::SDiv | Op::SRem | Op::SMin | Op::SMax | Op::Abs | Op::AShr | Op::SMulHigh => Op::SExt,
        Op::ICmp(condition) if condition.is_signed() => Op::SExt,
        _ => Op::ZExt,
    };
    let mut args: Nodes = args.iter().map(|&arg| extend(builder, arg, ty, how, Element::I32)).collect();
    if matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::RotateLeft) {
        args[1] = builder.with_constant(Op::And, args[1], width - 1);
    }
    match op {
        Op::RotateLeft => {
            let shifted = builder.compute(Op::Shl, &args);
            let wrapped = builder.with_constant(Op::LShr, shifted, width);
            builder.binary(Op::Or, shifted, wrapped)
        }
        Op::SMulHigh | Op::UMulHigh => {
            let product = builder.compute(Op::Mul, &args);
            builder.with_constant(Op::LShr, product, width)
        }
        Op::LeadingZeros => {
            let in_32_bits = builder.compute(op, &args);
            builder.with_constant(Op::Add, in_32_bits, width - 32)
        }
        _ => integer(builder, op, &args),
    }
}

fn select(builder: &mut Builder, args: &[Node]) -> Node {
    let (condition, choices) = (&builder.graph[args[0]], [args[1], args[2]]);
    let extreme = match (condition.op, &condition.args[..]) {
        (Vop::Arith(Op::FCmp(test @ (FloatCondition::Lt | FloatCondition::Gt))), &[a, b])
            if choices == [a, b] || choices == [b, a] =>
        {
            if (test == FloatCondition::Lt) == (choices == [a, b]) {
                Vop::Lesser
            } else {
                Vop::Greater
            }
        }
        _ => return builder.select(args[0], args[1], args[2]),
    };
    let ty = builder.ty(args[1]);
    builder.add(extreme, ty, &choices)
}

/// Computes in a wider float, which has so many more digits that rounding twice gives the same result as rounding once.
fn half(builder: &mut Builder, op: Op, flags: Flags, [from, to]: [Type; 2], args: &[Node]) -> Node {
    let wide = if op == Op::Fma || to == Type::F64 { Element::F64 } else { Element::F32 };
    let widen = |&arg: &Node| if from == Type::F16 { builder.widen_half(wide, arg) } else { arg };
    let widened: Nodes = args.iter().map(widen).collect();
    let result = match op {
        Op::FNeg => return builder.with_constant(Op::Xor, args[0], 0x8000),
        Op::FAbs => return builder.with_constant(Op::And, args[0], 0x7fff),
        Op::FConvert => widened[0],
        Op::FloatToSigned | Op::FloatToUnsigned => builder.convert_number(op, Element::of(to), widened[0]),
        Op::SignedToFloat | Op::UnsignedToFloat => builder.convert_number(op, wide, args[0]),
        _ => float(builder, op, flags, wide, &widened),
    };
    if to == Type::F16 { builder.round_to_half(result) } else { result }
}

fn float(builder: &mut Builder, op: Op, flags: Flags, to: Element, args: &[Node]) -> Node {
    let ty = Ty::Lanes(to);
    let extreme = match op {
        Op::FCmp(_) => return builder.add(Vop::Arith(op), Ty::Mask, args),
        Op::FMin => Vop::Lesser,
        Op::FMax => Vop::Greater,
        _ => return builder.add(Vop::Arith(op), ty, args),
    };
    let number = |node: Node| {
        let as_double =
            |bits: u64| if to.is_wide() { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() };
        builder.graph.constant(node).map(as_double).filter(|number| !number.is_nan())
    };
    let (a, b) = (args[0], args[1]);
    // With a constant that is not zero, equal operands have equal bits, so their order does not matter.
    let (a, b) = if number(a).is_some_and(|a| a != 0.0) { (b, a) } else { (a, b) };
    let second_is_number = flags.contains(Flags::FINITE) || number(b).is_some();
    let result = builder.add(extreme, ty, &[a, b]);
    if second_is_number {
        return result;
    }
    let is_nan = builder.add(Vop::Arith(Op::FCmp(FloatCondition::Unordered)), Ty::Mask, &[b, b]);
    builder.select(is_nan, a, result)
}
