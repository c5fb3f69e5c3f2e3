//! What is known about an integer: an interval of signed numbers, and bits that are zero.
//!
//! No rule here leans on a no-wrap flag, so a range holds wherever its value is computed or moved to.

use lanewright_ir::{IntCondition, LaunchFacts, Op, Query, Type};

/// A truth value counts as a one-bit integer, so `true` is -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
    /// The bits that may be set, within the type's width.
    pub bits: u64,
}

impl Range {
    #[inline]
    pub fn full(ty: Type) -> Range {
        let max = (ty.all_ones() >> 1) as i64;
        Range { min: !max, max, bits: ty.all_ones() }
    }

    #[inline]
    pub fn constant(ty: Type, bits: u64) -> Range {
        Range { min: ty.sign_extend(bits), max: ty.sign_extend(bits), bits }
    }

    /// The numbers from `min` to `max`, or all if the type cannot hold those.
    pub fn between(ty: Type, min: i128, max: i128) -> Range {
        let full = Range::full(ty);
        if Range::holds(ty, (min, max)) {
            Range { min: min as i64, max: max as i64, ..full }.with_bits(ty, u64::MAX)
        } else {
            full
        }
    }

    /// The answers to a question about a launch.
    pub fn of_query(query: Query, dimension: u8, launch: Option<&LaunchFacts>) -> Range {
        let between = |min: u64, max: u64| Range::between(Type::I64, min.into(), max.into());
        let Some(launch) = launch else {
            return match query {
                Query::LocalId | Query::LocalSize | Query::EnqueuedLocalSize => between(0, u32::MAX.into()),
                _ => Range::full(Type::I64),
            };
        };
        let [local, class] =
            [launch.local, launch.global_class].map(|sizes| u64::from(sizes[usize::from(dimension)].max(1)));
        let limit = if launch.small_range { LaunchFacts::SMALL } else { u64::MAX };
        let enqueued = launch.enqueued.map_or(local, |sizes| sizes[usize::from(dimension)].into());
        let is_exact = class <= LaunchFacts::WIDE.into() && launch.enqueued.is_none();
        let (least, most) = if is_exact { (class, class) } else { (local, limit) };
        match query {
            Query::LocalId => between(0, local - 1),
            Query::LocalSize => between(local, local),
            Query::EnqueuedLocalSize => between(enqueued, enqueued),
            Query::GlobalSize => between(least, most),
            Query::GroupCount => between(least.div_ceil(enqueued), most.div_ceil(enqueued)),
            Query::GroupId => between(0, most.div_ceil(enqueued) - 1),
            Query::GlobalId => between(0, if launch.zero_offset { most } else { limit } - 1),
            Query::GlobalOffset => between(0, if launch.zero_offset { 0 } else { limit }),
            Query::Dimensions => between(1, 3),
        }
    }

    #[inline]
    pub fn as_constant(self, ty: Type) -> Option<u64> {
        (self.min == self.max).then_some(self.min as u64 & ty.all_ones())
    }

    pub fn is_non_negative(self) -> bool {
        self.min >= 0
    }

    /// Whether every number here is one of the narrower type too, read as signed.
    pub fn fits(self, ty: Type) -> bool {
        Range::holds(ty, (self.min.into(), self.max.into()))
    }

    pub fn unsigned_max(self) -> u64 {
        if self.is_non_negative() { self.max as u64 } else { self.bits }
    }

    fn unsigned_bounds(self) -> (i128, i128) {
        (self.min.max(0).into(), self.unsigned_max().into())
    }

    fn holds(ty: Type, (min, max): (i128, i128)) -> bool {
        let full = Range::full(ty);
        i128::from(full.min) <= min && min <= max && max <= full.max.into()
    }

    /// Adds that only these bits may be set, and lets the interval and the bits narrow each other.
    pub fn with_bits(mut self, ty: Type, bits: u64) -> Range {
        self.bits &= bits;
        if self.bits <= ty.all_ones() >> 1 {
            self.max = self.max.min(self.bits as i64).max(0);
            self.min = self.min.clamp(0, self.max);
        }
        if self.is_non_negative() {
            self.bits &= u64::MAX.checked_shr(self.max.leading_zeros()).unwrap_or(0);
        }
        self
    }

    pub fn union(self, other: Range) -> Range {
        Range { min: self.min.min(other.min), max: self.max.max(other.max), bits: self.bits | other.bits }
    }

    /// The least and greatest results of an addition, subtraction, multiplication or left shift that cannot wrap.
    fn exact_bounds(op: Op, ty: Type, a: Range, b: Range) -> Option<(i128, i128)> {
        let [a_min, a_max, b_min, b_max] = [a.min, a.max, b.min, b.max].map(i128::from);
        let bounds = match op {
            Op::Add => (a_min + b_min, a_max + b_max),
            Op::Sub => (a_min - b_max, a_max - b_min),
            Op::Mul => {
                let [w, x, y, z] = [a_min * b_min, a_min * b_max, a_max * b_min, a_max * b_max];
                (w.min(x).min(y).min(z), w.max(x).max(y).max(z))
            }
            Op::Shl if b.min >= 0 && b.max < ty.bits().into() => {
                ((a_min << b_min).min(a_min << b_max), (a_max << b_min).max(a_max << b_max))
            }
            _ => return None,
        };
        Range::holds(ty, bounds).then_some(bounds)
    }

    /// Whether the operation cannot wrap as a signed number, and as an unsigned one.
    pub fn cannot_wrap(op: Op, ty: Type, a: Range, b: Range) -> (bool, bool) {
        if op == Op::Add && a.bits & b.bits == 0 {
            return (true, true);
        }
        let bounds = Range::exact_bounds(op, ty, a, b);
        (bounds.is_some(), bounds.is_some_and(|(min, _)| min >= 0) && a.is_non_negative() && b.is_non_negative())
    }

    /// The results of an operation on one integer of type `from`.
    pub fn of_unary(op: Op, ty: Type, from: Type, a: Range) -> Range {
        let signed = |ty| Range::between(ty, a.min.into(), a.max.into());
        match op {
            Op::Trunc => signed(ty).with_bits(ty, a.bits),
            Op::SExt => signed(ty).with_bits(ty, from.sign_extend(a.bits) as u64),
            Op::ZExt => Range::between(ty, a.unsigned_bounds().0, a.unsigned_bounds().1).with_bits(ty, a.bits),
            Op::Abs => Range::between(ty, 0, i128::from(a.min).abs().max(a.max.into())),
            Op::LeadingZeros | Op::CountOnes => Range::between(ty, 0, ty.bits().into()),
            _ => Range::full(ty),
        }
    }

    /// The results of an operation on two integers of its own type.
    pub fn of_binary(op: Op, ty: Type, a: Range, b: Range) -> Range {
        let full = Range::full(ty);
        let between = |min: i64, max: i64| Range::between(ty, min.into(), max.into());
        let up_to = |max: u64| Range::between(ty, 0, max.into());
        let exact = || Range::exact_bounds(op, ty, a, b).map_or(full, |(min, max)| Range::between(ty, min, max));
        let above = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
        let count = b.as_constant(ty).map(|count| count as u32 % ty.bits());
        match (op, count) {
            (Op::Add, _) if a.bits & b.bits == 0 => exact().with_bits(ty, a.bits | b.bits),
            (Op::Add | Op::Sub, _) => exact().with_bits(ty, above((a.bits | b.bits).trailing_zeros())),
            (Op::Mul, _) => exact().with_bits(ty, above(a.bits.trailing_zeros() + b.bits.trailing_zeros())),
            (Op::Shl, Some(count)) => exact().with_bits(ty, a.bits << count),
            (Op::Shl, None) => exact().with_bits(ty, above(a.bits.trailing_zeros())),
            (Op::LShr, Some(count)) => up_to(a.unsigned_max() >> count).with_bits(ty, a.bits >> count),
            (Op::LShr, None) => up_to(a.unsigned_max()),
            (Op::AShr, Some(count)) => between(a.min >> count, a.max >> count),
            (Op::AShr, None) => between(a.min.min(0), a.max.max(-1)),
            (Op::And, _) => up_to(a.unsigned_max().min(b.unsigned_max())).with_bits(ty, a.bits & b.bits),
            (Op::Or | Op::Xor, _) => full.with_bits(ty, a.bits | b.bits),
            (Op::UDiv, _) if b.min > 0 => up_to(a.unsigned_max() / b.min as u64),
            (Op::URem, _) if b.min > 0 => up_to(a.unsigned_max().min(b.max as u64 - 1)),
            (Op::URem, _) => up_to(a.unsigned_max()),
            (Op::SDiv, _) if b.min > 0 => between((a.min / b.min).min(0), (a.max / b.min).max(0)),
            (Op::SRem, _) if b.min > 0 => between(a.min.clamp(1 - b.max, 0), a.max.clamp(0, b.max - 1)),
            (Op::SRem, _) => between(a.min.min(0), a.max.max(0)),
            (Op::SMin, _) => between(a.min.min(b.min), a.max.min(b.max)),
            (Op::SMax, _) => between(a.min.max(b.min), a.max.max(b.max)),
            (Op::UMin, _) => up_to(a.unsigned_max().min(b.unsigned_max())),
            (Op::UMax, _) => a.union(b),
            _ => full,
        }
    }

    /// The outcome of a comparison, if it is the same for all numbers in the ranges.
    pub fn compare(condition: IntCondition, a: Range, b: Range) -> Option<bool> {
        use IntCondition::*;
        let bounds = |range: Range| {
            if condition.is_signed() { (range.min.into(), range.max.into()) } else { range.unsigned_bounds() }
        };
        match condition {
            Eq => {
                let cannot_be =
                    |a: Range, b: Range| a.max < b.min || (a.min == a.max && a.min >= 0 && a.min as u64 & !b.bits != 0);
                (cannot_be(a, b) || cannot_be(b, a)).then_some(false)
            }
            SignedLt | UnsignedLt if bounds(a).1 < bounds(b).0 => Some(true),
            SignedLt | UnsignedLt => (bounds(a).0 >= bounds(b).1).then_some(false),
            SignedGt | UnsignedGt => Range::compare(condition.swapped(), b, a),
            Ne | SignedLe | SignedGe | UnsignedLe | UnsignedGe => {
                Range::compare(condition.inverted(), a, b).map(|holds| !holds)
            }
        }
    }

    /// What is left of this range where it stands in this relation to a number of `other`.
    pub fn assuming(self, ty: Type, condition: IntCondition, other: Range) -> Range {
        use IntCondition::*;
        let [min, max, low, high] = [self.min, self.max, other.min, other.max].map(i128::from);
        let strict = i128::from(matches!(condition, SignedLt | SignedGt | UnsignedLt | UnsignedGt));
        let (low, high) = match condition {
            Eq => (low, high),
            Ne if low == high => (min + i128::from(min == low), max - i128::from(max == low)),
            SignedLt | SignedLe => (min, high - strict),
            SignedGt | SignedGe => (low + strict, max),
            UnsignedLt | UnsignedLe if low >= 0 => (0, high - strict),
            UnsignedGt | UnsignedGe if min >= 0 => (low.max(0) + strict, max),
            _ => return self,
        };
        let (min, max) = (min.max(low), max.min(high));
        if min > max { self } else { Range::between(ty, min, max).with_bits(ty, self.bits) }
    }
}

#[cfg(test)]
mod tests {
    use lanewright_ir::evaluate;

    use super::*;

    fn contains(range: Range, ty: Type, bits: u64) -> bool {
        (range.min..=range.max).contains(&ty.sign_extend(bits)) && bits & !range.bits == 0
    }

    /// Ranges of bytes, each with some of its members.
    fn samples() -> Vec<(Range, Vec<u64>)> {
        let intervals =
            [(-128, 127), (-128, -128), (-9, -1), (-3, 5), (0, 0), (0, 7), (1, 1), (3, 3), (2, 60), (64, 127)];
        let ranges = intervals
            .into_iter()
            .flat_map(|(min, max)| [0xff, 0xfc, 0x83].map(|bits| (Range::between(Type::I8, min, max), bits)));
        let sample = |(range, bits): (Range, u64)| {
            let all: Vec<u64> =
                (0..256).filter(|&value| contains(range, Type::I8, value) && value & !bits == 0).collect();
            let some = all.iter().step_by(all.len() / 9 + 1).chain([all.last()?]).copied().collect();
            Some((range.with_bits(Type::I8, bits), some))
        };
        ranges.filter_map(sample).collect()
    }

    fn for_each_pair(check: impl Fn(Range, Range, u64, u64)) {
        let samples = samples();
        for ((a, xs), (b, ys)) in samples.iter().flat_map(|a| samples.iter().map(move |b| (a, b))) {
            xs.iter().for_each(|&x| ys.iter().for_each(|&y| check(*a, *b, x, y)));
        }
    }

    #[test]
    fn results_lie_in_their_ranges() {
        use Op::*;
        for_each_pair(|a, b, x, y| {
            for op in [Add, Sub, Mul, Shl, LShr, AShr, And, Or, Xor, UDiv, URem, SDiv, SRem, SMin, SMax, UMin, UMax] {
                let result = evaluate(op, Type::I8, Type::I8, &[x, y]).unwrap();
                assert!(contains(Range::of_binary(op, Type::I8, a, b), Type::I8, result), "{op:?} {a:?} {b:?} {x} {y}");
            }
            for (op, ty) in [(SExt, Type::I32), (ZExt, Type::I32), (Abs, Type::I8), (LeadingZeros, Type::I8)] {
                let result = evaluate(op, ty, Type::I8, &[x]).unwrap();
                assert!(contains(Range::of_unary(op, ty, Type::I8, a), ty, result), "{op:?} {a:?} {x}");
            }
        });
    }

    #[test]
    fn comparisons_agree_with_the_evaluator() {
        for_each_pair(|a, b, x, y| {
            for &condition in IntCondition::ALL {
                let holds = evaluate(Op::ICmp(condition), Type::Bool, Type::I8, &[x, y]) == Some(1);
                assert_ne!(Range::compare(condition, a, b), Some(!holds), "{condition:?} {a:?} {b:?} {x} {y}");
                assert!(
                    !holds || contains(a.assuming(Type::I8, condition, b), Type::I8, x),
                    "{condition:?} {a:?} {b:?} {x}"
                );
            }
        });
    }
}
