//! Addresses, loads, stores, atomics, fences and barriers.

use lanewright_ir::{self as ir, Access, AddressSpace, AtomicKind, MemoryOrder, Ordering, Scope, Type, Value};
use spirv::{Capability, MemoryAccess, MemorySemantics, Op, OpenclStd100Op as Std};

use crate::Writer;
use crate::assembler::Id;

const ALL_MEMORY: MemorySemantics = MemorySemantics::WORKGROUP_MEMORY.union(MemorySemantics::CROSS_WORKGROUP_MEMORY);

impl Writer<'_, '_> {
    pub(crate) fn address(&mut self, value: Value) -> Id {
        let data = &self.function[value];
        let start = match data.op {
            ir::Op::SlotAddress(slot) => {
                let element = self.fitted.pointees.of_slot(self.id, slot).ty;
                if self.function.slots[slot].layout.size <= element.bytes().into() {
                    return self.slots[slot];
                }
                self.slots[slot]
            }
            ir::Op::GlobalAddress(variable) => self.unit.variables[variable],
            _ if self.fitted.pointees.counts_elements(self.id, value) => {
                let operands = [self.operand_like(data.operands[0], value), self.operand(data.operands[1])];
                return self.emit_as(value, Op::PtrAccessChain, &operands);
            }
            _ => {
                let operands = [self.pointer_to(data.operands[0], Type::I8), self.operand(data.operands[1])];
                let bytes = self.passed_type(data.ty);
                self.out().compute(Op::PtrAccessChain, bytes, &operands)
            }
        };
        self.emit_as(value, Op::Bitcast, &[start])
    }

    /// A pointer as one to another type.
    pub(crate) fn pointer_to(&mut self, pointer: Value, pointee: Type) -> Id {
        let (id, space) = (self.operand(pointer), self.space_of(pointer));
        if self.fitted.pointees.of(self.id, pointer).ty == pointee {
            return id;
        }
        let ty = self.out().pointer_to_number(space, pointee);
        self.out().compute(Op::Bitcast, ty, &[id])
    }

    fn space_of(&self, pointer: Value) -> AddressSpace {
        self.function[pointer].ty.address_space().expect("an address is a pointer")
    }

    // A vector of three takes the room of four, which only `vloadn` and `vstoren` are sure to leave alone.

    pub(crate) fn load(&mut self, value: Value, access: Access) -> Id {
        let (ty, address) = (self.function[value].ty, self.function[value].operands[0]);
        if let Type::Vector(number, 3) = ty {
            let (operands, ty) =
                ([self.first_index(), self.pointer_to(address, number.into()), 3], self.type_of(value));
            return self.out().extended(Std::vloadn, ty, &operands);
        }
        let pointer = self.pointer_to(address, ty);
        self.emit_as(value, Op::Load, &[pointer, mask(access), access.align()])
    }

    pub(crate) fn store(&mut self, value: Value, access: Access) -> Id {
        let (address, stored) = (self.function[value].operands[0], self.function[value].operands[1]);
        let (ty, stored) = (self.function[stored].ty, self.operand(stored));
        if let Type::Vector(number, 3) = ty {
            let (operands, void) =
                ([stored, self.first_index(), self.pointer_to(address, number.into())], self.type_of(value));
            return self.out().extended(Std::vstoren, void, &operands);
        }
        let pointer = self.pointer_to(address, ty);
        self.out().code.add(Op::Store, &[pointer, stored, mask(access), access.align()]);
        0
    }

    /// Zero, as a `size_t`.
    pub(crate) fn first_index(&mut self) -> Id {
        let ty = self.out().size_type();
        self.out().constant(ty, 0)
    }

    pub(crate) fn atomic(&mut self, value: Value) -> Id {
        let data = &self.function[value];
        if data.ty == Type::I64 {
            self.out().require(Capability::Int64Atomics);
        }
        let (pointer, operands) = (self.pointer_to(data.operands[0], data.ty), self.operands(value));
        let (ir::Op::Atomic(_, ordering) | ir::Op::CompareExchange(ordering)) = data.op else {
            unreachable!("no atomic")
        };
        let [scope, semantics] = self.ordering(ordering);
        let ir::Op::Atomic(kind, _) = data.op else {
            let order =
                if ordering.order == MemoryOrder::AcquireRelease { MemoryOrder::Acquire } else { ordering.order };
            let order = if order == MemoryOrder::Release { MemoryOrder::Relaxed } else { order };
            let [_, on_failure] = self.ordering(Ordering { order, ..ordering });
            let operands = [pointer, scope, semantics, on_failure, operands[2], operands[1]];
            return self.emit_as(value, Op::AtomicCompareExchange, &operands);
        };
        let op = match kind {
            AtomicKind::Add => Op::AtomicIAdd,
            AtomicKind::Sub => Op::AtomicISub,
            AtomicKind::And => Op::AtomicAnd,
            AtomicKind::Or => Op::AtomicOr,
            AtomicKind::Xor => Op::AtomicXor,
            AtomicKind::SignedMin => Op::AtomicSMin,
            AtomicKind::SignedMax => Op::AtomicSMax,
            AtomicKind::UnsignedMin => Op::AtomicUMin,
            AtomicKind::UnsignedMax => Op::AtomicUMax,
            AtomicKind::Exchange => Op::AtomicExchange,
        };
        self.emit_as(value, op, &[pointer, scope, semantics, operands[1]])
    }

    pub(crate) fn synchronize(&mut self, op: ir::Op) -> Id {
        if let ir::Op::Fence(ordering) = op {
            let operands = self.ordering(ordering);
            self.out().code.add(Op::MemoryBarrier, &operands);
        } else {
            let scope = if op == ir::Op::Barrier { Scope::WorkGroup } else { Scope::SubGroup };
            let [scope, semantics] = self.ordering(Ordering { order: MemoryOrder::SequentiallyConsistent, scope });
            self.out().code.add(Op::ControlBarrier, &[scope, scope, semantics]);
        }
        0
    }

    /// The constants for the scope and for the semantics.
    fn ordering(&mut self, Ordering { order, scope }: Ordering) -> [Id; 2] {
        let scope = match scope {
            Scope::SubGroup => spirv::Scope::Subgroup,
            Scope::WorkGroup => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
            Scope::System => spirv::Scope::CrossDevice,
        };
        let semantics = match order {
            MemoryOrder::Relaxed => MemorySemantics::empty(),
            MemoryOrder::Acquire => MemorySemantics::ACQUIRE | ALL_MEMORY,
            MemoryOrder::Release => MemorySemantics::RELEASE | ALL_MEMORY,
            MemoryOrder::AcquireRelease => MemorySemantics::ACQUIRE_RELEASE | ALL_MEMORY,
            MemoryOrder::SequentiallyConsistent => MemorySemantics::SEQUENTIALLY_CONSISTENT | ALL_MEMORY,
        };
        [scope as u32, semantics.bits()].map(|bits| self.out().word(bits))
    }
}

fn mask(access: Access) -> u32 {
    (MemoryAccess::ALIGNED | if access.volatile { MemoryAccess::VOLATILE } else { MemoryAccess::NONE }).bits()
}
