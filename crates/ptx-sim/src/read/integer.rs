//! Instructions on integers and predicates.

use anyhow::{Result, bail};
use lanewright_ir::{IntCondition, Op, Type, Value};

use super::body::{Body, Instruction};
use super::syntax::Kind;

/// For results that PTX leaves to the machine.
pub const JUNK: u64 = 0x5a5a_5a5a_5a5a_5a5a;

impl Body<'_, '_> {
    pub(super) fn integer(&mut self, instruction: &Instruction) -> Result<()> {
        let (mut kind, operands) = (instruction.kind()?, &instruction.operands);
        let (ty, width) = (kind.ty, u64::from(kind.ty.bits()));
        let by_sign = |signed: Op, unsigned: Op| if instruction.kinds[0].is_signed { signed } else { unsigned };
        let sources = self.sources(instruction, kind)?;
        if let Some(unknown) = instruction.modifiers.iter().find(|word| ["cc", "sat", "shiftamt"].contains(word)) {
            bail!("`{unknown}` is not known");
        }
        let result = match (instruction.name, &sources[..]) {
            ("add", &[a, b]) => self.builder.binary(Op::Add, a, b),
            ("sub", &[a, b]) => self.builder.binary(Op::Sub, a, b),
            ("and", &[a, b]) => self.builder.binary(Op::And, a, b),
            ("or", &[a, b]) => self.builder.binary(Op::Or, a, b),
            ("xor", &[a, b]) => self.builder.binary(Op::Xor, a, b),
            ("min", &[a, b]) => self.builder.binary(by_sign(Op::SMin, Op::UMin), a, b),
            ("max", &[a, b]) => self.builder.binary(by_sign(Op::SMax, Op::UMax), a, b),
            ("not", &[a]) => self.builder.binary_constant(Op::Xor, a, u64::MAX),
            ("neg", &[a]) => self.builder.binary_constant(Op::Mul, a, u64::MAX),
            ("abs", &[a]) => self.builder.unary(Op::Abs, a),
            ("popc", &[a]) => self.builder.unary(Op::CountOnes, a),
            ("clz", &[a]) => self.builder.unary(Op::LeadingZeros, a),
            ("brev", &[a]) => (0..width).fold(self.builder.constant(ty, 0), |so_far, index| {
                let bit = self.field(a, index, 1);
                let placed = self.builder.binary_constant(Op::Shl, bit, width - 1 - index);
                self.builder.binary(Op::Or, so_far, placed)
            }),
            ("mul" | "mad", &[a, b, ..]) => {
                kind = if instruction.has("wide") { kind.doubled() } else { kind };
                let [a, b] = [a, b].map(|factor| self.builder.resize(factor, kind.ty, by_sign(Op::SExt, Op::ZExt)));
                let product = self.builder.binary(
                    if instruction.has("hi") { by_sign(Op::SMulHigh, Op::UMulHigh) } else { Op::Mul },
                    a,
                    b,
                );
                match operands.get(3).map(|addend| self.get(addend, kind)).transpose()? {
                    Some(addend) => self.builder.binary(Op::Add, product, addend),
                    None => product,
                }
            }
            (name @ ("div" | "rem"), &[a, b]) => {
                let op = if name == "div" { by_sign(Op::SDiv, Op::UDiv) } else { by_sign(Op::SRem, Op::URem) };
                let (is_zero, result) = (self.compare(IntCondition::Eq, b, 0), self.builder.binary(op, a, b));
                self.unless(is_zero, JUNK, result)
            }
            (name @ ("shl" | "shr"), &[a, _]) => {
                let count = self.get(&operands[2], Kind::WORD)?;
                self.shift(if name == "shl" { Op::Shl } else { by_sign(Op::AShr, Op::LShr) }, a, count)
            }
            ("shf", &[low, high, count]) => {
                let count = match instruction.has("wrap") {
                    true => self.builder.binary_constant(Op::And, count, 31),
                    false => self.builder.binary_constant(Op::UMin, count, 32),
                };
                let both = self.join(low, high);
                let shifted = self.shift(if instruction.has("l") { Op::Shl } else { Op::LShr }, both, count);
                self.field(shifted, if instruction.has("l") { 32 } else { 0 }, 32)
            }
            ("prmt", &[low, high, selector]) if instruction.modifiers.len() == 1 => self.permute(low, high, selector),
            ("bfe", &[a, _, _]) => {
                let [start, length] = [self.get(&operands[2], Kind::WORD)?, self.get(&operands[3], Kind::WORD)?];
                let (lowered, whole) =
                    (self.shift(by_sign(Op::AShr, Op::LShr), a, start), self.builder.constant(Type::I32, width));
                let unused = self.builder.binary(Op::Sub, whole, length);
                let raised = self.shift(Op::Shl, lowered, unused);
                self.shift(by_sign(Op::AShr, Op::LShr), raised, unused)
            }
            ("bfi", &[field, base, _, _]) => {
                let [start, length] = [self.get(&operands[3], Kind::WORD)?, self.get(&operands[4], Kind::WORD)?];
                let ones = self.builder.constant(ty, u64::MAX);
                let above = self.shift(Op::Shl, ones, length);
                let below = self.builder.binary(Op::Xor, above, ones);
                let [mask, placed] = [below, field].map(|bits| self.shift(Op::Shl, bits, start));
                let changes = self.builder.binary(Op::Xor, placed, base);
                let changes = self.builder.binary(Op::And, changes, mask);
                self.builder.binary(Op::Xor, base, changes)
            }
            ("setp", &[a, b]) => {
                let name = match instruction.modifiers[0] {
                    equality @ ("eq" | "ne") => equality.to_owned(),
                    order => format!("{}{order}", if kind.is_signed { "s" } else { "u" }),
                };
                let Some(&condition) = IntCondition::ALL.iter().find(|it| it.name() == name) else {
                    bail!("no such test")
                };
                kind = Kind::PREDICATE;
                self.builder.icmp(condition, a, b)
            }
            ("cvt", _) => {
                let from = instruction.kinds[1];
                let source = self.get(&operands[1], from)?;
                self.builder.resize(source, ty, if from.is_signed { Op::SExt } else { Op::ZExt })
            }
            _ => bail!("it is not known"),
        };
        self.set(&operands[0], result, kind)
    }

    /// A count above the width counts as the width.
    fn shift(&mut self, op: Op, bits: Value, count: Value) -> Value {
        let ty = self.builder.ty(bits);
        let short = self.builder.binary_constant(Op::UMin, count, u64::from(ty.bits()) - 1);
        let short = self.builder.resize(short, ty, Op::ZExt);
        let (shifted, is_long) =
            (self.builder.binary(op, bits, short), self.compare(IntCondition::UnsignedGe, count, ty.bits().into()));
        if op == Op::AShr { shifted } else { self.unless(is_long, 0, shifted) }
    }

    fn permute(&mut self, low: Value, high: Value, selector: Value) -> Value {
        let both = self.join(low, high);
        (0..4).fold(self.builder.constant(Type::I64, 0), |so_far, index| {
            let (which, copies_sign) = (self.field(selector, 4 * index, 3), self.field(selector, 4 * index + 3, 1));
            let start = self.builder.binary_constant(Op::Mul, which, 8);
            let lowered = self.shift(Op::LShr, both, start);
            let (byte, sign) = (self.field(lowered, 0, 8), self.field(lowered, 7, 1));
            let (signs, is_plain) =
                (self.builder.binary_constant(Op::Mul, sign, 0xff), self.compare(IntCondition::Eq, copies_sign, 0));
            let chosen = self.builder.select(is_plain, byte, signs);
            let placed = self.builder.binary_constant(Op::Shl, chosen, 8 * index);
            self.builder.binary(Op::Or, so_far, placed)
        })
    }

    fn join(&mut self, low: Value, high: Value) -> Value {
        let [low, high] = [low, high].map(|word| self.builder.resize(word, Type::I64, Op::ZExt));
        let high = self.builder.binary_constant(Op::Shl, high, 32);
        self.builder.binary(Op::Or, high, low)
    }

    fn field(&mut self, bits: Value, start: u64, length: u32) -> Value {
        let lowered = self.builder.binary_constant(Op::LShr, bits, start);
        self.builder.binary_constant(Op::And, lowered, (1 << length) - 1)
    }
}
