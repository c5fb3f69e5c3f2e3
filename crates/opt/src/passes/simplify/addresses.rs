//! Addresses. A constant offset moves outermost, so that neighbouring accesses share the rest.

use lanewright_ir::{AddressSpace, Flags, Linkage, Op, Type, Value};

use super::{Node, Simplifier};

/// A larger constant stays in its index, so that what is left of the offset is still near the allocation.
const MAX_DISPLACEMENT: u64 = 1 << 20;
/// How many scalings of an index are looked through.
const INDEX_DEPTH: u32 = 3;

impl Simplifier<'_> {
    pub(super) fn offset(&mut self, Node { a, b, .. }: Node) -> Option<Value> {
        let (base, rest, displacement) = match (self.with_constant(a, Op::Offset), self.constant(b)) {
            (_, Some(0)) => return Some(a),
            // A back end's offsets may be 32 bits wide, and it has chosen their form.
            _ if self.is_lowered => return None,
            (Some((base, first)), Some(second)) => (base, None, first.wrapping_add(second)),
            (Some((base, first)), None) => (base, Some(b), first),
            (None, _) => self.split_constant(b, 1, INDEX_DEPTH).map(|(rest, bytes)| (a, Some(rest), bytes as u64))?,
        };
        let base = rest.map_or(base, |rest| self.binary(Op::Offset, base, rest));
        let displacement = self.function.constant(Type::I64, displacement);
        Some(self.binary(Op::Offset, base, displacement))
    }

    /// An index without the constant that was added to it, and that constant times `scale`.
    fn split_constant(&mut self, index: Value, scale: i64, depth: u32) -> Option<(Value, i64)> {
        let node = self.node(index);
        let scaled = |ty: Type, bits: u64| {
            ty.sign_extend(bits).checked_mul(scale).filter(|bytes| bytes.unsigned_abs() <= MAX_DISPLACEMENT)
        };
        match node.op {
            Op::Add => Some((node.a, scaled(node.ty, self.constant(node.b)?)?)),
            Op::SExt if self.function[node.a].flags.contains(Flags::NO_SIGNED_WRAP) => {
                let (rest, bits) = self.with_constant(node.a, Op::Add)?;
                let bytes = scaled(self.ty(rest), bits)?;
                Some((self.emit(Op::SExt, node.ty, &[rest]), bytes))
            }
            Op::Shl | Op::Mul if depth > 0 => {
                let bits = self.constant(node.b)?;
                let factor = if node.op == Op::Shl { 1 << (bits % 64) } else { bits };
                let (rest, bytes) = self.split_constant(node.a, scaled(node.ty, factor)?, depth - 1)?;
                Some((self.binary(node.op, rest, node.b), bytes))
            }
            _ => None,
        }
    }

    /// A load of a number from a known place in a constant variable.
    pub(super) fn load_from_table(&mut self, Node { op, ty, a, .. }: Node) -> Option<Value> {
        if !op.is_plain_load() || ty.number().is_none() {
            return None;
        }
        let (base, start) = self.with_constant(a, Op::Offset).unwrap_or((a, 0));
        let Op::GlobalAddress(global) = self.function[base].op else { return None };
        let table = self.module.globals.get(global).filter(|table| table.linkage != Linkage::Imported)?;
        let end = start.checked_add(ty.bytes().into())?;
        if table.space != AddressSpace::Constant || end > table.layout.size || !table.relocations.is_empty() {
            return None;
        }
        let byte = |at: u64| table.contents.get(at as usize).copied().unwrap_or(0);
        Some(self.function.constant(ty, (start..end).rev().fold(0, |bits, at| bits << 8 | u64::from(byte(at)))))
    }
}
