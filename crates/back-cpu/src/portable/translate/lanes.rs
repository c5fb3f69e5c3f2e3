//! Lane-by-lane arithmetic, comparisons and conversions.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};
use lanewright_ir::{FloatCondition, Op, Rounding};
use smallvec::SmallVec;

use super::scalar::condition_code;
use super::{Pieces, Translator, piece_type};
use crate::graph::Node;
use crate::vir::{Element, Ty, Vop};

const TWO_31: f64 = (1u64 << 31) as f64;

impl Translator<'_> {
    pub(super) fn lane_arithmetic(&mut self, op: Op, ty: Ty, args: &[Node]) -> Pieces {
        let (from, piece_type) = (self.vir[args[0]].ty.element(), piece_type(ty));
        match op {
            Op::Bitcast => self.pieces_as(args[0], piece_type),
            Op::Select => self.blend(ty, args),
            Op::ICmp(_) | Op::FCmp(_) => {
                let results = self.each_piece(args, |this, operands| this.piece_arithmetic(op, piece_type, operands));
                if from.is_wide() { self.narrow(&results, false) } else { results }
            }
            Op::Shl | Op::LShr | Op::AShr if let Some(count) = self.uniform_count(args[1]) => {
                self.each_piece(&args[..1], |this, piece| this.scalar_arithmetic(op, piece_type, &[piece[0], count]))
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let operands = [self.pieces(args[0]), self.pieces(args[1])];
                self.vector_of(ty, |this, lane| {
                    let operands = operands.each_ref().map(|pieces| this.lane(pieces, lane));
                    this.scalar_arithmetic(op, piece_type.lane_type(), &operands)
                })
            }
            _ if from.bytes() < ty.element().bytes() => self.widening_conversion(op, args[0]),
            _ if from.bytes() > ty.element().bytes() => self.narrowing_conversion(op, args[0]),
            _ => self.each_piece(args, |this, operands| this.piece_arithmetic(op, piece_type, operands)),
        }
    }

    pub(super) fn each_piece(&mut self, args: &[Node], mut work: impl FnMut(&mut Self, &[Value]) -> Value) -> Pieces {
        let operands: SmallVec<[Pieces; 3]> = args.iter().map(|&arg| self.pieces(arg)).collect();
        let at = |index: usize| operands.iter().map(|pieces| pieces[index]).collect::<SmallVec<[Value; 3]>>();
        (0..operands[0].len()).map(|index| work(self, &at(index))).collect()
    }

    fn piece_arithmetic(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match op {
            Op::SMin => self.emit().smin(a, b),
            Op::SMax => self.emit().smax(a, b),
            Op::UMin => self.emit().umin(a, b),
            Op::UMax => self.emit().umax(a, b),
            Op::Abs => self.emit().iabs(a),
            Op::SMulHigh | Op::UMulHigh => self.multiply_high(op == Op::SMulHigh, [a, b]),
            Op::CountOnes => self.count_ones(a),
            Op::ICmp(condition) => self.emit().icmp(condition_code(condition), a, b),
            Op::FCmp(condition) => self.emit().fcmp(float_condition_code(condition), a, b),
            Op::FAdd => self.emit().fadd(a, b),
            Op::FSub => self.emit().fsub(a, b),
            Op::FMul => self.emit().fmul(a, b),
            Op::FDiv => self.emit().fdiv(a, b),
            Op::Fma => self.emit().fma(a, operands[1], b),
            Op::FNeg => self.emit().fneg(a),
            Op::FAbs => self.emit().fabs(a),
            Op::Sqrt => self.emit().sqrt(a),
            Op::Round(Rounding::NearestEven) => self.emit().nearest(a),
            Op::Round(Rounding::Down) => self.emit().floor(a),
            Op::Round(Rounding::Up) => self.emit().ceil(a),
            Op::Round(Rounding::TowardZero) => self.emit().trunc(a),
            Op::SignedToFloat => self.emit().fcvt_from_sint(ty, a),
            Op::FloatToSigned => {
                let limit = self.constant(types::F32X4, (TWO_31 as f32).to_bits().into());
                let (fits, clamped) =
                    (self.emit().fcmp(FloatCC::LessThan, a, limit), self.emit().fcvt_to_sint_sat(ty, a));
                self.or_least(fits, clamped)
            }
            _ => self.scalar_arithmetic(op, ty, operands),
        }
    }

    /// The IR converts NaN and whatever does not fit to the least integer.
    fn or_least(&mut self, fits: Value, integers: Value) -> Value {
        let least = self.constant(self.type_of(integers), 1 << 31);
        self.emit().bitselect(fits, integers, least)
    }

    /// A shift's count as a scalar, if all lanes have the same.
    fn uniform_count(&mut self, counts: Node) -> Option<Value> {
        match self.vir[counts].op {
            Vop::Const(count) => Some(self.emit().iconst(types::I64, count as i64)),
            Vop::Splat => Some(self.scalar(self.vir[counts].args[0])),
            _ => (self.lanes == 1).then(|| self.first_lane(counts)),
        }
    }

    fn blend(&mut self, ty: Ty, args: &[Node]) -> Pieces {
        let mut masks = self.pieces(args[0]);
        if ty.element().is_wide() {
            masks = self.widen(&masks, &masks);
        }
        let mut masks = masks.into_iter();
        self.each_piece(&args[1..], |this, choices| {
            let mask = this.cast(masks.next().expect("a mask for each piece"), piece_type(ty));
            this.emit().bitselect(mask, choices[0], choices[1])
        })
    }

    pub(super) fn extreme(&mut self, is_greater: bool, ty: Ty, args: &[Node]) -> Pieces {
        self.each_piece(args, |this, operands| {
            let (a, b) = (operands[0], operands[1]);
            let (lesser, greater) = if is_greater { (b, a) } else { (a, b) };
            let first_wins = this.emit().fcmp(FloatCC::LessThan, lesser, greater);
            let first_wins = this.cast(first_wins, piece_type(ty));
            this.emit().bitselect(first_wins, a, b)
        })
    }

    pub(super) fn multiply_low_halves(&mut self, args: &[Node]) -> Pieces {
        self.each_piece(args, |this, operands| {
            let [a, b] = [operands[0], operands[1]].map(|piece| {
                let halves = this.pick_words([piece; 2], [0, 2, 0, 2]);
                this.emit().uwiden_low(halves)
            });
            this.emit().imul(a, b)
        })
    }

    fn multiply_high(&mut self, is_signed: bool, factors: [Value; 2]) -> Value {
        let products = [false, true].map(|is_high| {
            let [a, b] = factors.map(|factor| self.extend(factor, is_signed, is_high));
            self.emit().imul(a, b)
        });
        self.pick_words(products, [1, 3, 5, 7])
    }

    /// Two of the four 32-bit lanes, as 64-bit lanes.
    fn extend(&mut self, piece: Value, is_signed: bool, is_high: bool) -> Value {
        match (is_signed, is_high) {
            (true, false) => self.emit().swiden_low(piece),
            (true, true) => self.emit().swiden_high(piece),
            (false, false) => self.emit().uwiden_low(piece),
            (false, true) => self.emit().uwiden_high(piece),
        }
    }

    /// Counts in each byte, and sums a lane's bytes in its highest.
    fn count_ones(&mut self, piece: Value) -> Value {
        let (ty, bytes) = (self.type_of(piece), self.cast(piece, types::I8X16));
        let counts = self.emit().popcnt(bytes);
        let (counts, ones) = (self.cast(counts, ty), self.constant(ty, 0x0101_0101_0101_0101));
        let sums = self.emit().imul(counts, ones);
        let rest = self.emit().iconst(types::I32, i64::from(ty.lane_bits()) - 8);
        self.emit().ushr(sums, rest)
    }

    fn widening_conversion(&mut self, op: Op, operand: Node) -> Pieces {
        let (pieces, count) = (self.pieces(operand), self.piece_count(Ty::Lanes(Element::I64)));
        let convert = |index: usize| {
            let (piece, is_high) = (pieces[index / 2], index % 2 == 1);
            if let Op::ZExt | Op::SExt = op {
                return self.extend(piece, op == Op::SExt, is_high);
            }
            let low = if is_high { self.pick_words([piece; 2], [2, 3, 2, 3]) } else { piece };
            if op == Op::FConvert {
                let low = self.cast(low, types::F32X4);
                return self.emit().fvpromote_low(low);
            }
            let integers = self.extend(low, true, false);
            self.emit().fcvt_from_sint(types::F64X2, integers)
        };
        (0..count).map(convert).collect()
    }

    fn narrowing_conversion(&mut self, op: Op, operand: Node) -> Pieces {
        let convert = |this: &mut Self, piece: &[Value]| match op {
            Op::FConvert => this.emit().fvdemote(piece[0]),
            Op::FloatToSigned => this.double_to_integer(piece[0]),
            _ => piece[0],
        };
        let converted = self.each_piece(&[operand], convert);
        if op == Op::FConvert { self.join_pairs(&converted, [0, 1, 4, 5]) } else { self.narrow(&converted, false) }
    }

    /// Adding 1.5 * 2^52 to a small whole double leaves it, in two's complement, in the low bits.
    fn double_to_integer(&mut self, doubles: Value) -> Value {
        let [limit, addend] = [TWO_31, 1.5 * (1u64 << 52) as f64].map(|it| self.constant(types::F64X2, it.to_bits()));
        let whole = self.emit().trunc(doubles);
        let (magnitude, aligned) = (self.emit().fabs(whole), self.emit().fadd(whole, addend));
        let (fits, integers) =
            (self.emit().fcmp(FloatCC::LessThan, magnitude, limit), self.cast(aligned, types::I64X2));
        self.or_least(fits, integers)
    }
}

fn float_condition_code(condition: FloatCondition) -> FloatCC {
    match condition {
        FloatCondition::Eq => FloatCC::Equal,
        FloatCondition::Ne => FloatCC::NotEqual,
        FloatCondition::Lt => FloatCC::LessThan,
        FloatCondition::Le => FloatCC::LessThanOrEqual,
        FloatCondition::Gt => FloatCC::GreaterThan,
        FloatCondition::Ge => FloatCC::GreaterThanOrEqual,
        FloatCondition::Ordered => FloatCC::Ordered,
        FloatCondition::Unordered => FloatCC::Unordered,
    }
}
