//! Variables, addresses, loads, stores and copies.

use lanewright_front_clc::shared::{Emitter, Parts, Scalar};
use lanewright_ir::{self as ir, Access, AddressSpace, IntCondition, Layout, Value};
use spirv::{MemoryAccess, MemorySemantics, Op};

use super::integers::{resize, wrap};
use super::values::{ONLY, Operand, one};
use super::{Body, Computation};
use crate::annotations::alignment;
use crate::binary::{Id, Words};
use crate::constants::Definition;
use crate::fault::{Result, malformed, require};
use crate::types::{Kind, Leaf, Type};

impl Body<'_, '_> {
    pub(super) fn variable(&mut self, this: &Computation) -> Result<Parts> {
        require(matches!(this.ty.kind, Kind::Pointer(AddressSpace::Private, _)), "a function's variable is private")?;
        let ty = self.unit.pointee(&this.ty)?;
        let slot = self.slot(this.id, &ty);
        if let Ok(initializer) = this.operands.get(1) {
            let parts = self.operand_like(initializer, &ty)?;
            self.write(slot, &Operand { ty: ty.clone(), parts }, Access::aligned(ty.layout.align))?;
        }
        Ok(one(slot))
    }

    /// The address of new private memory, with the name and the alignment that `id` has.
    pub(super) fn slot(&mut self, id: Id, ty: &Type) -> Value {
        let name = self.unit.annotations.name(id).unwrap_or_default();
        // Clang keeps the parameter `x` in the variable `x.addr`.
        let name = name.strip_suffix(".addr").unwrap_or(name).to_owned();
        let align = ty.layout.align.max(self.unit.annotations.of(id).alignment.unwrap_or(1));
        self.emit(|e| e.slot(&name, Layout { align, ..ty.layout }))
    }

    pub(super) fn load(&mut self, this: &Computation) -> Result<Parts> {
        let id = this.operands.get(0)?;
        if let Some(&(_, Definition::BuiltIn(built_in))) = self.unit.definitions.get(&id) {
            return self.built_in(built_in, &this.ty);
        }
        let (pointer, _) = self.pointer(id)?;
        let access = self.access(id, this.operands.from(1), this.ty.component().layout.align)?.0;
        self.read(pointer, &this.ty, access)
    }

    pub(super) fn store(&mut self, operands: Words) -> Result<()> {
        let ((pointer, _), value) = (self.pointer(operands.get(0)?)?, self.operand(operands.get(1)?)?);
        let access = self.access(operands.get(0)?, operands.from(2), value.ty.component().layout.align)?.0;
        self.write(pointer, &value, access)
    }

    pub(super) fn read(&mut self, pointer: Value, ty: &Type, access: Access) -> Result<Parts> {
        let leaves = ty.leaves()?;
        Ok(self.emit(|e| match ty.ir_vector() {
            Some(vector) => {
                let whole = e.load(vector, pointer, access);
                e.parts(whole)
            }
            None => leaves.iter().map(|leaf| read_leaf(e, pointer, leaf, access)).collect(),
        }))
    }

    pub(super) fn write(&mut self, pointer: Value, value: &Operand, access: Access) -> Result<()> {
        let leaves = value.ty.leaves()?;
        self.emit(|e| match value.ty.ir_vector() {
            Some(_) => {
                let whole = e.vector(&value.parts);
                e.store(pointer, whole, access);
            }
            None => {
                leaves.iter().zip(&value.parts).for_each(|(leaf, &part)| write_leaf(e, pointer, leaf, part, access))
            }
        });
        Ok(())
    }

    pub(super) fn copy_memory(&mut self, op: Op, operands: Words) -> Result<()> {
        let ((target, pointee), (source, _)) = (self.pointer(operands.get(0)?)?, self.pointer(operands.get(1)?)?);
        let (size, masks, natural) = match op {
            Op::CopyMemory => (self.function.constant(ir::Type::I64, pointee.layout.size), 2, pointee.layout.align),
            _ => (self.integer_as(operands.get(2)?, Scalar::ULong)?, 3, 1),
        };
        // A second mask is the source's.
        let (first, rest) = self.access(operands.get(0)?, operands.from(masks), natural)?;
        let second = if rest.0.is_empty() { first } else { self.access(operands.get(1)?, rest, natural)?.0 };
        let access =
            Access { align_log2: first.align_log2.min(second.align_log2), volatile: first.volatile || second.volatile };
        match self.function.as_constant(size).map(u32::try_from) {
            Some(Ok(0)) => {}
            Some(Ok(size)) if self.is_all_zeros(source) => {
                self.emit(|e| e.emit(ir::Op::Zero(access, size), ir::Type::Void, &[target]));
            }
            Some(Ok(size)) => _ = self.emit(|e| e.emit(ir::Op::Copy(access, size), ir::Type::Void, &[target, source])),
            _ => _ = self.builtin("__builtin_memcpy", ONLY, &[target, source, size])?,
        }
        Ok(())
    }

    /// Clang clears memory by copying from a constant.
    fn is_all_zeros(&self, pointer: Value) -> bool {
        let ir::Op::GlobalAddress(id) = self.function[pointer].op else { return false };
        let variable = &self.unit.module.globals[id];
        variable.space == AddressSpace::Constant
            && variable.linkage != ir::Linkage::Imported
            && variable.contents.is_empty()
            && variable.relocations.is_empty()
    }

    /// Reads a mask of memory operands, if there is one, and gives what follows it.
    fn access<'w>(&self, pointer: Id, operands: Words<'w>, natural: u32) -> Result<(Access, Words<'w>)> {
        let mask = MemoryAccess::from_bits_retain(operands.get(0).unwrap_or(0));
        let is_aligned = mask.contains(MemoryAccess::ALIGNED);
        let align = if is_aligned { operands.named(1, "alignment", alignment)? } else { natural };
        let volatile = mask.contains(MemoryAccess::VOLATILE) || self.unit.annotations.of(pointer).is_volatile;
        Ok((Access { volatile, ..Access::aligned(align) }, operands.from(1 + usize::from(is_aligned))))
    }

    pub(super) fn access_chain(&mut self, this: &Computation) -> Result<Parts> {
        let (mut address, mut ty) = self.pointer(this.operands.get(0)?)?;
        let mut steps_over_whole = matches!(this.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        for &index in this.operands.from(1).0 {
            ty = match &ty.kind {
                _ if std::mem::take(&mut steps_over_whole) => ty,
                Kind::Array(element, _) | Kind::Vector(element, _) => element.clone(),
                Kind::Struct(_) => {
                    let (offset, member) = ty.member(self.unit.integer(index)?)?;
                    (address, ty) = (self.emit(|e| e.offset_by(address, offset)), member.clone());
                    continue;
                }
                _ => return malformed("an access chain has too many indices"),
            };
            let index = self.integer_as(index, Scalar::Long)?;
            address = self.emit(|e| e.advance(address, index, ty.layout.size as i64));
        }
        Ok(one(address))
    }

    pub(super) fn compare_pointers(&mut self, this: &Computation) -> Result<Parts> {
        let ((a, pointee), (b, _)) = (self.pointer(this.operands.get(0)?)?, self.pointer(this.operands.get(1)?)?);
        let result = self.emit(|e| match this.op {
            Op::PtrEqual => e.icmp(IntCondition::Eq, a, b),
            Op::PtrNotEqual => e.icmp(IntCondition::Ne, a, b),
            _ => {
                let addresses = [a, b].map(|pointer| e.cast(ir::Op::PointerToInt, pointer, ir::Type::I64));
                let bytes = e.op(ir::Op::Sub, &addresses);
                e.binary_constant(ir::Op::SDiv, bytes, pointee.layout.size.max(1))
            }
        });
        self.adapted(one(result), &this.ty)
    }

    pub(super) fn size_of(&mut self, this: &Computation) -> Result<Parts> {
        let size = self.pointer(this.operands.get(0)?)?.1.layout.size;
        let size = self.function.constant(ir::Type::I64, size);
        self.adapted(one(size), &this.ty)
    }

    pub(super) fn semantics_of_pointer(&mut self, this: &Computation) -> Result<Parts> {
        let (pointer, _) = self.pointer(this.operands.get(0)?)?;
        Ok(one(self.emit(|e| {
            let kinds = [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY];
            let [local, global] = kinds.map(|kind| e.constant(ir::Type::I32, kind.bits().into()));
            let is_local = e.is_in_space(pointer, AddressSpace::Local);
            e.select(is_local, local, global)
        })))
    }
}

/// The offsets and the types of the accesses that cover a leaf's bytes and no others.
fn pieces(leaf: &Leaf) -> impl Iterator<Item = (u32, ir::Type)> {
    let bytes = leaf.bits.div_ceil(8);
    let piece = if bytes == leaf.ty.bytes() { leaf.ty } else { ir::Type::I8 };
    (0..bytes).step_by(piece.bytes() as usize).map(move |offset| (offset, piece))
}

fn place(emitter: &mut Emitter, pointer: Value, offset: u64, access: Access) -> (Value, Access) {
    let align_log2 = access.align_log2.min(offset.trailing_zeros() as u8);
    (emitter.offset_by(pointer, offset), Access { align_log2, ..access })
}

fn read_leaf(emitter: &mut Emitter, pointer: Value, leaf: &Leaf, access: Access) -> Value {
    let mut sum = None;
    for (offset, ty) in pieces(leaf) {
        let (address, access) = place(emitter, pointer, leaf.offset + u64::from(offset), access);
        let piece = emitter.load(ty, address, access);
        if leaf.ty == ir::Type::Bool {
            return emitter.is_nonzero(piece);
        }
        let piece = emitter.cast(ir::Op::ZExt, piece, leaf.ty);
        let piece = emitter.shift(ir::Op::Shl, piece, 8 * offset);
        sum = Some(sum.map_or(piece, |sum| emitter.op(ir::Op::Or, &[sum, piece])));
    }
    wrap(emitter, sum.expect("a leaf has a byte"), leaf.bits)
}

fn write_leaf(emitter: &mut Emitter, pointer: Value, leaf: &Leaf, value: Value, access: Access) {
    for (offset, ty) in pieces(leaf) {
        let (address, access) = place(emitter, pointer, leaf.offset + u64::from(offset), access);
        let lowered = emitter.shift(ir::Op::LShr, value, 8 * offset);
        let piece = resize(emitter, lowered, leaf.bits, false, ty);
        emitter.store(address, piece, access);
    }
}
