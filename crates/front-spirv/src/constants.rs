//! Constants and the module's variables. A constant is kept as the bytes that it has in memory, so one of any size can
//! be a variable's initial contents, and a variable's name is a constant that points to it.

use std::rc::Rc;

use lanewright_ir::{
    self as ir, AddressSpace, Function, Global, GlobalData, Layout, Linkage, PRINT_LOG, Relocation, Value,
};
use spirv::{BuiltIn, LinkageType, Op};

use crate::SpecializationConstant;
use crate::binary::{Id, Instruction, Words};
use crate::body;
use crate::fault::{Fault, Result, malformed, require, unsupported};
use crate::types::{Kind, Leaf, Type};
use crate::unit::Unit;

/// What an id that is declared outside the functions stands for.
#[derive(Clone)]
pub enum Definition {
    Constant(Rc<Contents>),
    Undefined,
    BuiltIn(BuiltIn),
    /// A table that Clang has left in private memory. Each use gets a copy of this constant variable.
    PrivateTable(Global),
}

#[derive(Clone, Default)]
pub struct Contents {
    /// The first bytes; the rest are zero.
    bytes: Vec<u8>,
    /// In order of their offsets.
    relocations: Vec<Relocation>,
}

impl Unit<'_> {
    pub fn declare_constant(&mut self, instruction: &Instruction) -> Result<()> {
        let (ty, id) = (self.ty(instruction.operands.get(0)?)?, instruction.operands.get(1)?);
        let operands = instruction.operands.from(2);
        let contents = match instruction.op {
            Op::Undef => return self.define(id, ty, Definition::Undefined),
            Op::ConstantNull => Contents::default(),
            Op::ConstantTrue | Op::SpecConstantTrue => self.scalar(id, &ty, 1)?,
            Op::ConstantFalse | Op::SpecConstantFalse => self.scalar(id, &ty, 0)?,
            Op::Constant | Op::SpecConstant => self.scalar(id, &ty, operands.get(0).map(|_| operands.literal())?)?,
            Op::ConstantComposite | Op::SpecConstantComposite => self.composite(&ty, operands)?,
            Op::ConstantSampler => {
                require(matches!(ty.kind, Kind::Sampler), "a sampler is needed")?;
                Contents::of(sampler_bits(operands)?.into(), 8)
            }
            _ => {
                let op = operands.named(0, "opcode", Op::from_u32)?;
                let words = [&instruction.operands.0[..2], operands.from(1).0].concat();
                let (function, parts) =
                    body::evaluate(self, &Instruction { op, operands: Words(&words), ..*instruction })?;
                Contents::folded(&function, ty.leaves()?, &parts)?
            }
        };
        self.constant_bytes.spend(contents.bytes.len() as u64)?;
        self.define(id, ty, Definition::Constant(Rc::new(contents)))
    }

    pub fn declare_variable(&mut self, operands: Words) -> Result<()> {
        let (ty, id) = (self.ty(operands.get(0)?)?, operands.get(1)?);
        let (pointee, decorations) = (self.pointee(&ty)?, self.annotations.of(id).clone());
        if let Some(built_in) = decorations.built_in {
            return self.define(id, ty, Definition::BuiltIn(built_in));
        }
        let declared = crate::types::address_space(operands, 2)?;
        let is_private = declared == AddressSpace::Private;
        let contents = match operands.get(3) {
            Ok(initializer) => self.contents(initializer, &pointee)?,
            Err(_) => Rc::default(),
        };
        self.constant_bytes.spend(contents.bytes.len() as u64)?;
        let Contents { bytes, relocations } = Contents::clone(&contents);
        if declared == AddressSpace::Local && operands.get(3).is_ok_and(|id| !self.is_undefined(id)) {
            return unsupported("an initializer of a Workgroup variable");
        }
        let (name, linkage) = match &decorations.linkage {
            Some((name, LinkageType::Export)) => (&**name, Linkage::Exported),
            Some((name, LinkageType::Import)) => (&**name, Linkage::Imported),
            _ => (self.annotations.name(id).unwrap_or("variable"), Linkage::Internal),
        };
        require(name != PRINT_LOG, "a variable has a name that is reserved")?;
        // Clang names a kernel's local variable `kernel.variable`.
        let own_name = name.split_once('.').filter(|_| declared == AddressSpace::Local).map_or(name, |parts| parts.1);
        let target = self.module.globals.push(GlobalData {
            name: own_name.to_owned(),
            linkage,
            space: if is_private { AddressSpace::Constant } else { declared },
            layout: Layout { align: pointee.layout.align.max(decorations.alignment.unwrap_or(1)), ..pointee.layout },
            contents: bytes,
            relocations,
        });
        let address = Contents { bytes: Vec::new(), relocations: vec![Relocation { offset: 0, target }] };
        self.define(
            id,
            ty,
            if is_private { Definition::PrivateTable(target) } else { Definition::Constant(address.into()) },
        )
    }

    /// The value of an integer constant.
    pub fn integer(&self, id: Id) -> Result<u64> {
        match self.definitions.get(&id) {
            Some((ty, Definition::Constant(contents))) if matches!(ty.kind, Kind::Int(..=64)) => {
                Ok(contents.read(&ty.leaves()?[0]).0)
            }
            _ => malformed(format_args!("%{id} is not an integer constant")),
        }
    }

    fn define(&mut self, id: Id, ty: Rc<Type>, definition: Definition) -> Result<()> {
        self.definitions.insert(id, (ty, definition));
        self.claim(id)
    }

    fn is_undefined(&self, id: Id) -> bool {
        matches!(self.definitions.get(&id), Some((_, Definition::Undefined)))
    }

    fn contents(&self, id: Id, wanted: &Type) -> Result<Rc<Contents>> {
        match self.definitions.get(&id) {
            Some((ty, _)) if !ty.is_like(wanted) => malformed(format_args!("%{id} has the wrong type")),
            Some((_, Definition::Constant(contents))) => Ok(contents.clone()),
            Some((_, Definition::Undefined)) => Ok(Rc::default()),
            _ => malformed(format_args!("%{id} is not a constant")),
        }
    }

    fn scalar(&mut self, id: Id, ty: &Type, mut bits: u128) -> Result<Contents> {
        let width = match ty.kind {
            Kind::Bool => 8,
            Kind::Int(bits) => bits,
            Kind::Float(scalar) => 8 * scalar.bytes(),
            _ => return malformed("a number or a truth value is needed"),
        };
        let size = ty.layout.size as usize;
        if let Some(id) = self.annotations.of(id).specialization_id {
            self.specializable.push(SpecializationConstant { id, size, is_float: ty.is_float() });
            bits = self.specializations.get(&id).map_or(bits, |&given| given.into());
        }
        bits &= u128::MAX >> (128 - width);
        Ok(Contents::of(if ty.is_bool() { (bits != 0).into() } else { bits }, size))
    }

    fn composite(&mut self, ty: &Type, members: Words) -> Result<Contents> {
        require(ty.member(members.0.len() as u64).is_err(), "a composite lacks members")?;
        let mut whole = Contents::default();
        for (&member, index) in members.0.iter().zip(0..) {
            let (start, member_type) = ty.member(index)?;
            let part = self.contents(member, member_type)?;
            if !part.bytes.is_empty() {
                self.constant_bytes.spend(start - whole.bytes.len() as u64 + part.bytes.len() as u64)?;
                whole.bytes.resize(start as usize, 0);
                whole.bytes.extend(&part.bytes);
            }
            self.scalars.spend(part.relocations.len() as u64)?;
            let moved = |pointer: &Relocation| Relocation { offset: start + pointer.offset, ..*pointer };
            whole.relocations.extend(part.relocations.iter().map(moved));
        }
        Ok(whole)
    }
}

impl Contents {
    fn of(bits: u128, size: usize) -> Contents {
        Contents { bytes: bits.to_le_bytes()[..size].to_vec(), relocations: Vec::new() }
    }

    /// A leaf's bits, and the variable whose address is to be added to them.
    pub fn read(&self, leaf: &Leaf) -> (u64, Option<Global>) {
        let bytes = self.bytes.iter().skip(leaf.offset as usize).take(leaf.bits.div_ceil(8) as usize);
        let pointer = self.relocations.binary_search_by_key(&leaf.offset, |pointer| pointer.offset).ok();
        (bytes.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), pointer.map(|at| self.relocations[at].target))
    }

    /// From values that have folded to numbers, or to the addresses of variables.
    fn folded(function: &Function, leaves: &[Leaf], parts: &[Value]) -> Result<Contents> {
        let mut contents = Contents::default();
        for (leaf, &part) in leaves.iter().zip(parts) {
            let unfolded = || Fault::new("this operation on specialization constants is not supported");
            let (bits, target) = address_and_number(function, part).ok_or_else(unfolded)?;
            contents.bytes.resize(leaf.offset as usize, 0);
            contents.bytes.extend(&bits.to_le_bytes()[..leaf.bits.div_ceil(8) as usize]);
            contents.relocations.extend(target.map(|target| Relocation { offset: leaf.offset, target }));
        }
        Ok(contents)
    }
}

fn address_and_number(function: &Function, mut value: Value) -> Option<(u64, Option<Global>)> {
    let mut sum = 0u64;
    loop {
        let data = &function[value];
        match data.op {
            ir::Op::Const(bits) => return Some((sum.wrapping_add(bits), None)),
            ir::Op::Undef => return Some((sum, None)),
            _ if data.ty.bits() != 64 => return None,
            ir::Op::GlobalAddress(target) => return Some((sum, Some(target))),
            ir::Op::Offset | ir::Op::Add => sum = sum.wrapping_add(function.as_constant(data.operands[1])?),
            ir::Op::CastSpace | ir::Op::PointerToInt | ir::Op::IntToPointer => {}
            _ => return None,
        }
        value = data.operands[0];
    }
}

/// As OpenCL C's `CLK_` flags make them.
fn sampler_bits(operands: Words) -> Result<u32> {
    match *operands.0 {
        [addressing @ 0..=4, is_normalized @ 0..=1, filter @ 0..=1] => {
            Ok(addressing << 1 | is_normalized | 0x10 << filter)
        }
        _ => malformed("a sampler's modes are not known"),
    }
}
