//! The methods of the standard library's atomics.

use lanewright_ir::{AtomicKind, IntCondition, MemoryOrder, Op, Ordering, Scope};

use super::{Found, Lowerer, Place, Typed};
use crate::Type;

impl Lowerer {
    /// An ordering that is not a constant here is taken for the strongest.
    pub(super) fn ordering(&self, order: &Typed) -> Ordering {
        let known = self.known(order.first()).and_then(|index| MemoryOrder::ALL.get(index as usize));
        Ordering { order: known.copied().unwrap_or(MemoryOrder::SequentiallyConsistent), scope: Scope::Device }
    }

    pub(super) fn atomic_method(&mut self, name: &str, place: &Place, arguments: &[Typed]) -> Found {
        let ty = place.ty.fields()[0].ty.clone();
        let Some(scalar) = ty.scalar() else { return Ok(None) };
        let kind = match name {
            "compare_exchange" | "compare_exchange_weak" => return Ok(self.compare_exchange(place, ty, arguments)),
            "fetch_add" => AtomicKind::Add,
            "fetch_sub" => AtomicKind::Sub,
            "fetch_and" => AtomicKind::And,
            "fetch_or" | "load" => AtomicKind::Or,
            "fetch_xor" => AtomicKind::Xor,
            "fetch_min" if scalar.is_signed() => AtomicKind::SignedMin,
            "fetch_max" if scalar.is_signed() => AtomicKind::SignedMax,
            "fetch_min" => AtomicKind::UnsignedMin,
            "fetch_max" => AtomicKind::UnsignedMax,
            "swap" | "store" => AtomicKind::Exchange,
            _ => return Ok(None),
        };
        let (operand, order) = match arguments {
            [operand, order] => (operand.first(), order),
            [order] => (self.number(scalar.ir(), 0), order),
            _ => return Ok(None),
        };
        let old = self.emit(Op::Atomic(kind, self.ordering(order)), scalar.ir(), &[place.pointer, operand]);
        Ok(Some(if name == "store" { Typed::unit() } else { Typed::new(ty, &[old]) }))
    }

    fn compare_exchange(&mut self, place: &Place, ty: Type, arguments: &[Typed]) -> Option<Typed> {
        let [expected, new, success, failure] = arguments else { return None };
        let (mut ordering, failure) = (self.ordering(success), self.ordering(failure).order);
        if failure != MemoryOrder::Relaxed && failure != ordering.order {
            ordering.order = failure.max(MemoryOrder::AcquireRelease).max(ordering.order);
        }
        let (expected, new) = (expected.first(), new.first());
        let old = self.emit(Op::CompareExchange(ordering), self.type_of(new), &[place.pointer, expected, new]);
        let has_failed = self.icmp(IntCondition::Ne, old, expected);
        let tag = self.resize(has_failed, lanewright_ir::Type::I32, false);
        Some(Typed::new(Type::result(ty.clone(), ty), &[tag, old, old]))
    }
}
