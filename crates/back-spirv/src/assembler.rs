//! Collects a module's sections, makes each type and constant once, and notes the capabilities and the version that
//! they need.

use std::collections::BTreeSet;

use lanewright_back_opencl::Settings;
use lanewright_ir::{AddressSpace, ImageAccess, ImageKind, Type};
use rustc_hash::FxHashMap;
use spirv::{
    AccessQualifier, AddressingModel, BuiltIn, Capability, Decoration, Dim, ExecutionModel, ImageFormat, MemoryModel,
    Op, OpenclStd100Op, SourceLanguage, StorageClass,
};

pub type Id = u32;

/// An instruction's length must fit in 16 bits.
pub const MOST_OPERANDS: usize = 0xfffe;
const MOST_NAME_BYTES: usize = 1024;

#[derive(Default)]
pub struct Section(pub Vec<u32>);

#[derive(Default)]
pub struct Assembler {
    settings: Settings,
    last_id: Id,
    capabilities: BTreeSet<Capability>,
    /// The minor version that is needed, and by what.
    version: (u8, &'static str),
    standard_set: Option<Id>,
    declared: FxHashMap<(Op, Vec<u32>), Id>,
    built_ins: Vec<(BuiltIn, Id)>,
    pub variables: Vec<Id>,
    pub entry_points: Vec<(Id, String)>,
    pub modes: Section,
    pub strings: Section,
    names: Section,
    decorations: Section,
    /// Decorations that only version 1.4 has, and that are not worth asking for it.
    pub hints: Section,
    pub declarations: Section,
    pub code: Section,
}

impl Section {
    pub fn add(&mut self, op: Op, operands: &[u32]) {
        assert!(operands.len() <= MOST_OPERANDS, "Op{op:?} has too many operands");
        self.0.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
    }
}

/// The words of a literal string.
pub fn string(text: &str) -> Vec<u32> {
    let mut bytes: Vec<u8> = text.bytes().filter(|&byte| byte != 0).collect();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

impl Assembler {
    pub fn new(settings: Settings) -> Assembler {
        Assembler { settings, capabilities: [Capability::Addresses, Capability::Kernel].into(), ..Assembler::default() }
    }

    pub fn finish(self, has_short_groups: bool) -> Result<Vec<u32>, String> {
        let (minor, reason) = self.version;
        if minor > self.settings.newest_spirv {
            return Err(format!(
                "{reason} needs SPIR-V 1.{minor}, and the target has 1.{}",
                self.settings.newest_spirv
            ));
        }
        let mut head = Section(vec![spirv::MAGIC_NUMBER, 1 << 16 | u32::from(minor) << 8, 0, self.last_id + 1, 0]);
        self.capabilities.iter().for_each(|&capability| head.add(Op::Capability, &[capability as u32]));
        if let Some(set) = self.standard_set {
            head.add(Op::ExtInstImport, &[vec![set], string("OpenCL.std")].concat());
        }
        let addressing =
            if self.settings.pointer_bits == 32 { AddressingModel::Physical32 } else { AddressingModel::Physical64 };
        head.add(Op::MemoryModel, &[addressing as u32, MemoryModel::OpenCL as u32]);
        // Before version 1.4 an entry point lists only its inputs.
        let listed = self.variables.iter().copied().filter(|_| minor >= 4);
        let interface: Vec<Id> = self.built_ins.iter().map(|&(_, id)| id).chain(listed).collect();
        for (function, name) in &self.entry_points {
            let operands = [vec![ExecutionModel::Kernel as u32, *function], string(name), interface.clone()].concat();
            if operands.len() > MOST_OPERANDS {
                return Err("a kernel's name is too long for SPIR-V, or the program has too many variables".to_owned());
            }
            head.add(Op::EntryPoint, &operands);
        }
        let mut source = Section::default();
        source.add(Op::Source, &[SourceLanguage::OpenCL_C as u32, if has_short_groups { 200_000 } else { 102_000 }]);
        let hints = if minor >= 4 { self.hints } else { Section::default() };
        let sections =
            [head, self.modes, self.strings, source, self.names, self.decorations, hints, self.declarations, self.code];
        Ok(sections.map(|section| section.0).concat())
    }

    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub fn require_version(&mut self, minor: u8, reason: &'static str) {
        self.version = self.version.max((minor, reason));
    }

    pub fn name(&mut self, target: Id, name: &str) {
        if !name.is_empty() {
            self.names
                .add(Op::Name, &[vec![target], string(&name[..name.floor_char_boundary(MOST_NAME_BYTES)])].concat());
        }
    }

    /// `OpString`, unless the text is too long for one.
    pub fn text(&mut self, text: &str) -> Id {
        let id = self.id();
        self.strings.add(Op::String, &[vec![id], string(&text[..text.floor_char_boundary(MOST_OPERANDS)])].concat());
        id
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.add(Op::Decorate, &[&[target, decoration as u32], operands].concat());
    }

    /// Appends an instruction that has a result to the code.
    pub fn compute(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.code.add(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn extended(&mut self, op: OpenclStd100Op, ty: Id, operands: &[u32]) -> Id {
        let set = self.standard_set.unwrap_or_else(|| self.id());
        self.standard_set = Some(set);
        self.compute(Op::ExtInst, ty, &[&[set, op as u32], operands].concat())
    }

    /// A type, or with `ty` a constant of that type.
    pub fn declare(&mut self, op: Op, ty: Option<Id>, operands: &[u32]) -> Id {
        let key = (op, [ty.as_slice(), operands].concat());
        if let Some(&known) = self.declared.get(&key) {
            return known;
        }
        let id = self.id();
        self.declarations.add(op, &[ty.as_slice(), &[id], operands].concat());
        self.declared.insert(key, id);
        id
    }

    /// Of anything but a pointer or an image.
    pub fn ty(&mut self, ty: Type) -> Id {
        match ty {
            Type::I8 => self.require(Capability::Int8),
            Type::I16 => self.require(Capability::Int16),
            Type::I64 => self.require(Capability::Int64),
            Type::F16 => self.require(Capability::Float16),
            Type::F64 => self.require(Capability::Float64),
            Type::Vector(_, 8 | 16) => self.require(Capability::Vector16),
            _ => {}
        }
        match ty {
            Type::Void => self.declare(Op::TypeVoid, None, &[]),
            Type::Bool => self.declare(Op::TypeBool, None, &[]),
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => self.declare(Op::TypeInt, None, &[ty.bits(), 0]),
            Type::F16 | Type::F32 | Type::F64 => self.declare(Op::TypeFloat, None, &[ty.bits()]),
            Type::Sampler => self.declare(Op::TypeSampler, None, &[]),
            Type::Vector(number, width) => {
                let component = self.ty(number.into());
                self.declare(Op::TypeVector, None, &[component, width.into()])
            }
            Type::Pointer(_) | Type::Image | Type::Composite(_) => unreachable!("`{ty}` does not tell its SPIR-V type"),
        }
    }

    /// `size_t`
    pub fn size_type(&self) -> Type {
        if self.settings.pointer_bits == 32 { Type::I32 } else { Type::I64 }
    }

    pub fn pointer_to(&mut self, space: AddressSpace, pointee: Id) -> Id {
        self.declare(Op::TypePointer, None, &[storage_class(space) as u32, pointee])
    }

    pub fn pointer_to_number(&mut self, space: AddressSpace, pointee: Type) -> Id {
        let pointee = self.ty(pointee);
        self.pointer_to(space, pointee)
    }

    /// A `half` that is only pointed to needs less than one that is computed with.
    pub fn pointer_to_stored_half(&mut self) -> Id {
        self.require(Capability::Float16Buffer);
        let half = self.declare(Op::TypeFloat, None, &[16]);
        self.pointer_to(AddressSpace::Private, half)
    }

    pub fn array(&mut self, element: Id, length: u64) -> Id {
        let length = self.constant(if length > u32::MAX.into() { Type::I64 } else { Type::I32 }, length);
        self.declare(Op::TypeArray, None, &[element, length])
    }

    pub fn image(&mut self, kind: ImageKind, access: ImageAccess) -> Id {
        use ImageKind::*;
        let dimension = match kind {
            D1 | D1Array => Dim::Dim1D,
            D1Buffer => Dim::DimBuffer,
            D2 | D2Array | D2Depth | D2ArrayDepth => Dim::Dim2D,
            D3 => Dim::Dim3D,
        };
        let access = match access {
            ImageAccess::ReadOnly => AccessQualifier::ReadOnly,
            ImageAccess::WriteOnly => AccessQualifier::WriteOnly,
            ImageAccess::ReadWrite => AccessQualifier::ReadWrite,
        };
        self.require(Capability::ImageBasic);
        self.capabilities.extend((access == AccessQualifier::ReadWrite).then_some(Capability::ImageReadWrite));
        self.capabilities.extend((dimension == Dim::Dim1D).then_some(Capability::Sampled1D));
        self.capabilities.extend((dimension == Dim::DimBuffer).then_some(Capability::SampledBuffer));
        let (is_depth, is_array) =
            (matches!(kind, D2Depth | D2ArrayDepth), matches!(kind, D1Array | D2Array | D2ArrayDepth));
        let (void, format) = (self.ty(Type::Void), ImageFormat::Unknown as u32);
        self.declare(
            Op::TypeImage,
            None,
            &[void, dimension as u32, is_depth.into(), is_array.into(), 0, 0, format, access as u32],
        )
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let (id, words) = (Some(self.ty(ty)), [bits as u32, (bits >> 32) as u32]);
        match ty {
            Type::Bool => self.declare(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, id, &[]),
            Type::Sampler => {
                self.require(Capability::LiteralSampler);
                self.declare(Op::ConstantSampler, id, &[(words[0] >> 1 & 7).min(4), words[0] & 1, words[0] >> 5 & 1])
            }
            _ => self.declare(Op::Constant, id, &words[..ty.bits().div_ceil(32) as usize]),
        }
    }

    pub fn word(&mut self, bits: u32) -> Id {
        self.constant(Type::I32, bits.into())
    }

    pub fn null(&mut self, ty: Id) -> Id {
        self.declare(Op::ConstantNull, Some(ty), &[])
    }

    pub fn constant_pointer(&mut self, ty: Id, address: u64) -> Id {
        if address == 0 {
            return self.null(ty);
        }
        let address = self.constant(Type::I64, address);
        self.declare(Op::SpecConstantOp, Some(ty), &[Op::ConvertUToPtr as u32, address])
    }

    /// Reads a built-in variable.
    pub fn built_in(&mut self, variable: BuiltIn, ty: Type) -> Id {
        let ty = self.ty(ty);
        let id = self.built_ins.iter().find(|known| known.0 == variable).map(|known| known.1).unwrap_or_else(|| {
            let (pointer, id) = (self.declare(Op::TypePointer, None, &[StorageClass::Input as u32, ty]), self.id());
            self.declarations.add(Op::Variable, &[pointer, id, StorageClass::Input as u32]);
            self.name(id, &format!("__spirv_BuiltIn{variable:?}"));
            self.decorate(id, Decoration::BuiltIn, &[variable as u32]);
            self.decorate(id, Decoration::Constant, &[]);
            self.built_ins.push((variable, id));
            id
        });
        self.compute(Op::Load, ty, &[id])
    }
}

pub fn storage_class(space: AddressSpace) -> StorageClass {
    match space {
        AddressSpace::Global => StorageClass::CrossWorkgroup,
        AddressSpace::Constant => StorageClass::UniformConstant,
        AddressSpace::Local => StorageClass::Workgroup,
        AddressSpace::Private => StorageClass::Function,
        AddressSpace::Generic => StorageClass::Generic,
    }
}
