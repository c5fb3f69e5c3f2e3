//! Conversions. Arithmetic moves to 32 bits where that gives the same result, for twice the lanes in a vector.

use lanewright_ir::{AddressSpace, Op, Type, Value};

use super::{Node, Simplifier};

impl Simplifier<'_> {
    pub(super) fn cast(&mut self, node: Node) -> Option<Value> {
        let Node { op, ty, a, .. } = node;
        let inner = self.node(a);
        match (op, inner.op) {
            (Op::Trunc, Op::Trunc | Op::ZExt | Op::SExt) => Some(self.resize(inner.a, ty, inner.op)),
            (Op::Trunc, _) => self.truncation(ty, a),
            (Op::ZExt | Op::SExt, Op::ZExt) | (Op::SExt, Op::SExt) => Some(self.emit(inner.op, ty, &[inner.a])),
            (Op::ZExt | Op::SExt, _) => self.extension(node, inner),
            (Op::Bitcast, Op::Bitcast) | (Op::CastSpace, Op::CastSpace) | (Op::PointerToInt, Op::IntToPointer) => {
                (self.ty(inner.a) == ty).then_some(inner.a)
            }
            (Op::IntToPointer, Op::PointerToInt) => {
                (self.ty(inner.a) == ty && inner.ty == Type::I64).then_some(inner.a)
            }
            (Op::FConvert, _) => self.float_conversion(ty, inner),
            (Op::SignedToFloat | Op::UnsignedToFloat, _) => self.integer_conversion(node),
            _ => None,
        }
    }

    /// A cast says where its result points, unless that is null.
    pub(super) fn space_test(&mut self, pointer: Value, space: AddressSpace) -> Option<Value> {
        let source = self.as_op(pointer, Op::CastSpace)?.a;
        let is_variable = matches!(self.function[source].op, Op::SlotAddress(_) | Op::GlobalAddress(_));
        let own = self.ty(source).address_space().filter(|&own| own == AddressSpace::Global || is_variable)?;
        (own != AddressSpace::Constant).then(|| self.function.constant(Type::Bool, (own == space).into()))
    }

    fn resize(&mut self, value: Value, to: Type, extend: Op) -> Value {
        match self.ty(value) {
            from if from == to => value,
            from => self.emit(if from.bits() < to.bits() { extend } else { Op::Trunc }, to, &[value]),
        }
    }

    /// Whether the low 32 bits of a value come at no cost.
    pub(super) fn is_narrow(&self, value: Value) -> bool {
        matches!(self.function[value].op, Op::Const(_) | Op::SExt | Op::ZExt | Op::WorkItem(..))
    }

    fn truncation(&mut self, ty: Type, wide: Value) -> Option<Value> {
        if let Some((x, mask)) = self.with_constant(wide, Op::And)
            && mask & ty.all_ones() == ty.all_ones()
        {
            return Some(self.emit(Op::Trunc, ty, &[x]));
        }
        if ty != Type::I32 {
            return None;
        }
        let Node { op, a, b, c, .. } = self.node(wide);
        let is_short_count = self.constant(b).is_some_and(|count| count < 32);
        let (x, y) = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => (a, b),
            Op::Shl if is_short_count => (a, b),
            Op::LShr if is_short_count && self.range(a).unsigned_max() <= ty.all_ones() => (a, b),
            Op::AShr if is_short_count && self.range(a).fits(ty) => (a, b),
            Op::SMin | Op::SMax | Op::UMin | Op::UMax if self.range(a).fits(ty) && self.range(b).fits(ty) => (a, b),
            Op::Select => (b, c),
            _ => return None,
        };
        // Where the wide result is needed as well, the work would be done twice. An index is rarely needed wide.
        let is_index = self.range(wide).fits(ty) && (self.is_narrow(x) || self.is_narrow(y));
        if self.uses[wide] > 1 && !is_index && !(self.is_narrow(x) && self.is_narrow(y)) {
            return None;
        }
        let [x, y] = [x, y].map(|operand| self.emit(Op::Trunc, ty, &[operand]));
        Some(if op == Op::Select { self.emit(op, ty, &[a, x, y]) } else { self.binary(op, x, y) })
    }

    /// Where the two extensions agree, 32 bits extend with the sign, as addresses do, and fewer with zeros.
    fn extension(&mut self, Node { op, ty, a, .. }: Node, inner: Node) -> Option<Value> {
        let from = inner.ty;
        let preferred = if from == Type::I32 { Op::SExt } else { Op::ZExt };
        if op != preferred && self.range(a).is_non_negative() {
            return Some(self.emit(preferred, ty, &[a]));
        }
        let whole = (inner.op == Op::Trunc && self.ty(inner.a) == ty).then_some(inner.a)?;
        match (op, from) {
            (Op::ZExt, Type::I32) => None,
            (Op::ZExt, _) => Some(self.binary_constant(Op::And, whole, from.all_ones())),
            // A back end relies on offsets staying in the form `sext i32`.
            (_, Type::I32) if self.is_lowered || !matches!(self.function[whole].op, Op::WorkItem(..)) => None,
            _ => self.range(whole).fits(from).then_some(whole),
        }
    }

    /// The signed conversion from 32 bits is the one that every target has.
    fn integer_conversion(&mut self, Node { op, ty, a, .. }: Node) -> Option<Value> {
        let range = self.range(a);
        if op == Op::UnsignedToFloat {
            return range.is_non_negative().then(|| self.emit(Op::SignedToFloat, ty, &[a]));
        }
        (self.ty(a) == Type::I64 && range.fits(Type::I32)).then(|| {
            let narrow = self.emit(Op::Trunc, Type::I32, &[a]);
            self.emit(op, ty, &[narrow])
        })
    }
}
