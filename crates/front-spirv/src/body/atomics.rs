//! Atomics, fences and barriers.
//!
//! Clang's translator gives the atomics and the fences of OpenCL C 1.2 the scope of a work-group and no order, which is
//! less than programs count on. So every scope reaches at least as far as the memory does.

use lanewright_front_clc::shared::Parts;
use lanewright_ir::{self as ir, AddressSpace, AtomicKind, MemoryOrder, Ordering, Scope, Value};
use spirv::{MemorySemantics, Op};

use super::values::{one, overload};
use super::{Body, Computation};
use crate::binary::{Id, Words};
use crate::fault::{Result, require, unsupported};
use crate::types::Type;

impl Body<'_, '_> {
    pub(super) fn atomic(&mut self, this: &Computation) -> Result<Parts> {
        let (pointer, _) = self.pointer(this.operands.get(0)?)?;
        let mut ordering = self.ordering(pointer, this.operands)?;
        match this.op {
            Op::AtomicLoad => return self.explicit("atomic_load_explicit", &this.ty, &[pointer], ordering),
            Op::AtomicFlagTestAndSet => {
                let was_set = self.explicit("atomic_flag_test_and_set_explicit", &this.ty, &[pointer], ordering)?;
                return self.adapted(was_set, &this.ty);
            }
            _ => {}
        }
        let compares = matches!(this.op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak);
        let (ty, exchanges) = (this.ty.scalar(false)?.ir(), compares || this.op == Op::AtomicExchange);
        require(this.ty.width() == 1 && (exchanges || ty.is_integer()), "an atomic operation takes an integer")?;
        // Programs build locks from the old exchanges without fences.
        if exchanges && ordering.order == MemoryOrder::Relaxed {
            ordering.order = MemoryOrder::AcquireRelease;
        }
        let mut operands = Parts::new();
        match this.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => operands.push(self.function.constant(ty, 1)),
            _ if compares => {
                operands.extend(self.operand_like(this.operands.get(5)?, &this.ty)?);
                operands.extend(self.operand_like(this.operands.get(4)?, &this.ty)?);
            }
            _ => operands.extend(self.operand_like(this.operands.get(3)?, &this.ty)?),
        }
        let op = if compares { ir::Op::CompareExchange(ordering) } else { ir::Op::Atomic(kind(this.op), ordering) };
        Ok(one(self.emit(|e| {
            let words: Parts =
                [pointer].into_iter().chain(operands.into_iter().map(|value| e.bits_of(value))).collect();
            let word = e.ty(words[1]);
            let old = e.emit(op, word, &words);
            e.cast(ir::Op::Bitcast, old, ty)
        })))
    }

    pub(super) fn atomic_store(&mut self, op: Op, operands: Words) -> Result<()> {
        let (pointer, pointee) = self.pointer(operands.get(0)?)?;
        let ordering = self.ordering(pointer, operands)?;
        if op == Op::AtomicFlagClear {
            return self.explicit("atomic_flag_clear_explicit", &pointee, &[pointer], ordering).map(drop);
        }
        let value = self.operand(operands.get(3)?)?;
        let args = [pointer, self.whole(&value)?];
        self.explicit("atomic_store_explicit", &value.ty, &args, ordering).map(drop)
    }

    /// Calls one of C11's functions, which take the order and the scope last, as OpenCL C numbers them.
    fn explicit(&mut self, name: &str, ty: &Type, args: &[Value], ordering: Ordering) -> Result<Parts> {
        let order = [0, 2, 3, 4, 5][ordering.order as usize];
        let scope = [4, 1, 2, 3][ordering.scope as usize];
        let numbers = [order, scope].map(|number| self.function.constant(ir::Type::I32, number));
        self.builtin(name, overload(ty, false)?, &[args, &numbers].concat())
    }

    pub(super) fn control_barrier(&mut self, operands: Words) -> Result<()> {
        let (barrier, covered) = self.barrier(operands.get(0)?)?;
        if self.scope(operands.get(1)?)? > covered {
            self.memory_barrier(operands.from(1))?;
        }
        self.emit(|e| e.emit(barrier, ir::Type::Void, &[]));
        Ok(())
    }

    /// Copies are made at once, so waiting for them is a barrier.
    pub(super) fn wait_for_copies(&mut self, operands: Words) -> Result<()> {
        let (barrier, _) = self.barrier(operands.get(0)?)?;
        self.emit(|e| e.emit(barrier, ir::Type::Void, &[]));
        Ok(())
    }

    pub(super) fn memory_barrier(&mut self, operands: Words) -> Result<()> {
        let semantics = self.semantics(operands.get(1)?)?;
        let is_local = !semantics.intersects(MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY);
        let scope = reach(self.scope(operands.get(0)?)?, is_local);
        let order = order(semantics).max(MemoryOrder::AcquireRelease);
        self.emit(|e| e.emit(ir::Op::Fence(Ordering { order, scope }), ir::Type::Void, &[]));
        Ok(())
    }

    fn barrier(&mut self, execution: Id) -> Result<(ir::Op, Scope)> {
        Ok(match self.is_for_sub_group(execution)? {
            true => (ir::Op::SubGroupBarrier, Scope::SubGroup),
            false => (ir::Op::Barrier, Scope::WorkGroup),
        })
    }

    /// Whether an execution scope is a sub-group, rather than a work-group.
    pub(super) fn is_for_sub_group(&mut self, execution: Id) -> Result<bool> {
        match self.scope(execution)? {
            Scope::SubGroup => Ok(true),
            Scope::WorkGroup => Ok(false),
            _ => unsupported("an execution scope other than a constant Workgroup or Subgroup"),
        }
    }

    /// From the scope and the semantics that follow an atomic operation's pointer.
    fn ordering(&mut self, pointer: Value, operands: Words) -> Result<Ordering> {
        let is_local = self.function[pointer].ty == ir::Type::Pointer(AddressSpace::Local);
        let scope = reach(self.scope(operands.get(1)?)?, is_local);
        Ok(Ordering { order: order(self.semantics(operands.get(2)?)?), scope })
    }

    // What is not known before the launch counts as the strongest.

    fn scope(&mut self, id: Id) -> Result<Scope> {
        Ok(match self.known(id)?.and_then(spirv::Scope::from_u32) {
            Some(spirv::Scope::Invocation | spirv::Scope::Subgroup) => Scope::SubGroup,
            Some(spirv::Scope::Workgroup) => Scope::WorkGroup,
            Some(spirv::Scope::Device) => Scope::Device,
            _ => Scope::System,
        })
    }

    fn semantics(&mut self, id: Id) -> Result<MemorySemantics> {
        Ok(self.known(id)?.map_or(MemorySemantics::all(), MemorySemantics::from_bits_retain))
    }

    fn known(&mut self, id: Id) -> Result<Option<u32>> {
        let value = self.integer_as(id, lanewright_front_clc::shared::Scalar::UInt)?;
        Ok(self.function.as_constant(value).map(|bits| bits as u32))
    }
}

fn reach(scope: Scope, is_local: bool) -> Scope {
    if is_local { Scope::WorkGroup } else { scope.max(Scope::Device) }
}

fn order(semantics: MemorySemantics) -> MemoryOrder {
    let orders = [
        (MemorySemantics::SEQUENTIALLY_CONSISTENT, MemoryOrder::SequentiallyConsistent),
        (MemorySemantics::ACQUIRE_RELEASE, MemoryOrder::AcquireRelease),
        (MemorySemantics::RELEASE, MemoryOrder::Release),
        (MemorySemantics::ACQUIRE, MemoryOrder::Acquire),
    ];
    orders.into_iter().find(|&(bit, _)| semantics.contains(bit)).map_or(MemoryOrder::Relaxed, |(_, order)| order)
}

fn kind(op: Op) -> AtomicKind {
    match op {
        Op::AtomicIIncrement | Op::AtomicIAdd => AtomicKind::Add,
        Op::AtomicIDecrement | Op::AtomicISub => AtomicKind::Sub,
        Op::AtomicSMin => AtomicKind::SignedMin,
        Op::AtomicUMin => AtomicKind::UnsignedMin,
        Op::AtomicSMax => AtomicKind::SignedMax,
        Op::AtomicUMax => AtomicKind::UnsignedMax,
        Op::AtomicAnd => AtomicKind::And,
        Op::AtomicOr => AtomicKind::Or,
        Op::AtomicXor => AtomicKind::Xor,
        _ => AtomicKind::Exchange,
    }
}
