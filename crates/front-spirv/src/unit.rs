//! The module as a whole: one walk takes in its declarations, and functions are translated as they turn out to be needed.

use std::mem;
use std::rc::Rc;

use lanewright_front_clc::Options;
use lanewright_front_clc::shared::Provided;
use lanewright_ir::{self as ir, Composite, Field, File, Function, FunctionId, Inlining, Layout, Linkage, Module};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{FunctionControl, LinkageType, Op, SourceLanguage};

use crate::annotations::Annotations;
use crate::binary::{Binary, Id, Instruction, Words};
use crate::constants::Definition;
use crate::fault::{Budget, Fault, Result, malformed, require, unsupported};
use crate::kernel::{EntryPoint, Modes};
use crate::types::Type;
use crate::{SpecializationConstant, body, support};

const MOST_SCALARS: u64 = 1 << 23;
const MOST_CONSTANT_BYTES: u64 = 1 << 28;
/// How `OpSource` spells OpenCL C 2.0.
const VERSION_2_0: u32 = 200_000;

pub struct Unit<'a> {
    pub options: &'a Options,
    pub module: Module,
    pub provided: Provided,
    pub annotations: Annotations,
    pub types: FxHashMap<Id, Rc<Type>>,
    pub definitions: FxHashMap<Id, (Rc<Type>, Definition)>,
    pub routines: FxHashMap<Id, Rc<Routine<'a>>>,
    pub sets: FxHashMap<Id, InstructionSet>,
    pub files: FxHashMap<Id, File>,
    pub modes: FxHashMap<Id, Modes>,
    pub pointer_bits: Option<u32>,
    /// No entry point forbids a product and a sum to fuse.
    pub contracts: bool,
    /// The source's language has only groups of one size.
    pub has_uniform_groups: bool,
    pub specializations: FxHashMap<u32, u64>,
    pub specializable: Vec<SpecializationConstant>,
    pub scalars: Budget,
    pub constant_bytes: Budget,
    /// Functions that have been called, and those of them whose bodies are still to be translated.
    called: FxHashMap<Id, FunctionId>,
    pending: Vec<(Id, FunctionId)>,
    entry_points: Vec<EntryPoint>,
    claimed: FxHashSet<Id>,
    bound: Id,
}

/// A function, as the module has it.
pub struct Routine<'a> {
    pub id: Id,
    pub result: Rc<Type>,
    pub parameters: Vec<(Id, Rc<Type>)>,
    pub control: FunctionControl,
    /// From the first label on. It is empty if the function is imported.
    pub body: Vec<Instruction<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    OpenCl,
    Debug,
    /// It may be passed over.
    NonSemantic,
}

impl<'a> Unit<'a> {
    pub fn declare(binary: &'a Binary, options: &'a Options, specializations: &[(u32, u64)]) -> Result<Unit<'a>> {
        let mut unit = Unit {
            options,
            module: Module::default(),
            provided: Provided::default(),
            annotations: Annotations::default(),
            types: FxHashMap::default(),
            definitions: FxHashMap::default(),
            routines: FxHashMap::default(),
            sets: FxHashMap::default(),
            files: FxHashMap::default(),
            modes: FxHashMap::default(),
            pointer_bits: None,
            contracts: !options.no_contraction,
            has_uniform_groups: options.uniform_groups,
            specializations: specializations.iter().copied().collect(),
            specializable: Vec::new(),
            scalars: Budget::new(MOST_SCALARS, "scalars in its types and values"),
            constant_bytes: Budget::new(MOST_CONSTANT_BYTES, "bytes of constants"),
            called: FxHashMap::default(),
            pending: Vec::new(),
            entry_points: Vec::new(),
            claimed: FxHashSet::default(),
            bound: binary.bound(),
        };
        let mut instructions = binary.instructions()?.into_iter();
        while let Some(instruction) = instructions.next() {
            let declared = match instruction.op {
                Op::Function => unit.declare_function(instruction.operands, &mut instructions),
                _ => unit.declaration(&instruction),
            };
            declared.map_err(|fault| fault.at(&instruction))?;
        }
        require(unit.pointer_bits.is_some(), "the module has no OpMemoryModel; it may be truncated")?;
        if let Some(entry) = unit.entry_points.iter().find(|entry| !unit.routines.contains_key(&entry.function)) {
            return malformed(format_args!("the kernel `{}` has no function; the module may be truncated", entry.name));
        }
        let is_empty = unit.routines.is_empty() && unit.module.globals.is_empty();
        require(!is_empty, "the module has no function and no variable; it may be truncated")?;
        Ok(unit)
    }

    fn declaration(&mut self, instruction: &Instruction) -> Result<()> {
        let operands = instruction.operands;
        match instruction.op {
            Op::Capability => support::check_capability(operands)?,
            Op::Extension => support::check_extension(operands)?,
            Op::MemoryModel => self.pointer_bits = Some(support::pointer_bits(operands)?),
            Op::ExtInstImport => _ = self.sets.insert(operands.get(0)?, InstructionSet::named(&operands.string(1)?.0)?),
            Op::EntryPoint => self.entry_points.push(EntryPoint::new(operands)?),
            Op::ExecutionMode | Op::ExecutionModeId => self.add_mode(operands)?,
            Op::Source => {
                let is_opencl_c = operands.get(0)? == SourceLanguage::OpenCL_C as u32;
                self.has_uniform_groups |= is_opencl_c && operands.get(1)? < VERSION_2_0;
            }
            Op::String => _ = self.annotations.strings.insert(operands.get(0)?, operands.string(1)?.0.into()),
            Op::Name => _ = self.annotations.names.insert(operands.get(0)?, operands.string(1)?.0.into()),
            Op::Decorate => self.annotations.decorate(operands)?,
            Op::GroupDecorate => self.annotations.decorate_as_group(operands)?,
            Op::ExtInst => require(self.skip_debug(operands)?, "this belongs in a function")?,
            Op::Variable => self.declare_variable(operands)?,
            Op::Undef | Op::ConstantTrue | Op::ConstantFalse | Op::Constant | Op::ConstantComposite => {
                self.declare_constant(instruction)?
            }
            Op::ConstantSampler | Op::ConstantNull | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                self.declare_constant(instruction)?
            }
            Op::SpecConstant | Op::SpecConstantComposite | Op::SpecConstantOp => self.declare_constant(instruction)?,
            Op::Nop | Op::SourceContinued | Op::SourceExtension | Op::MemberName | Op::ModuleProcessed => {}
            Op::Line | Op::NoLine | Op::DecorationGroup | Op::DecorateId | Op::DecorateString => {}
            Op::MemberDecorate | Op::GroupMemberDecorate | Op::MemberDecorateString => {}
            op if (Op::TypeVoid..=Op::TypeForwardPointer).contains(&op) => self.declare_type(instruction)?,
            op => return unsupported(format_args!("Op{op:?} outside a function")),
        }
        Ok(())
    }

    fn declare_function(&mut self, operands: Words, rest: &mut impl Iterator<Item = Instruction<'a>>) -> Result<()> {
        let (result, id) = (self.ty(operands.get(0)?)?, operands.get(1)?);
        let control = FunctionControl::from_bits_retain(operands.get(2)?);
        let mut routine = Routine { id, result, parameters: Vec::new(), control, body: Vec::new() };
        for instruction in rest {
            let operands = instruction.operands;
            match instruction.op {
                Op::FunctionEnd => {
                    self.routines.insert(id, Rc::new(routine));
                    return self.claim(id);
                }
                Op::FunctionParameter if routine.body.is_empty() => {
                    routine.parameters.push((operands.get(1)?, self.ty(operands.get(0)?)?));
                }
                Op::Line | Op::NoLine if routine.body.is_empty() => {}
                Op::ExtInst if self.skip_debug(operands).map_err(|fault| fault.at(&instruction))? => {}
                _ => routine.body.push(instruction),
            }
        }
        malformed("the module is truncated: it ends inside a function")
    }

    /// Whether an `OpExtInst` only describes the program.
    fn skip_debug(&mut self, operands: Words) -> Result<bool> {
        let Some(&set) = self.sets.get(&operands.get(2)?) else { return malformed("the instruction set is unknown") };
        if set == InstructionSet::Debug {
            self.annotations.describe(operands.from(1));
        }
        Ok(set != InstructionSet::OpenCl)
    }

    /// For the result of an instruction outside the functions.
    pub fn claim(&mut self, id: Id) -> Result<()> {
        self.check_bound(id)?;
        if self.claimed.insert(id) { Ok(()) } else { malformed(format_args!("%{id} is defined twice")) }
    }

    pub fn check_bound(&self, id: Id) -> Result<()> {
        if (1..self.bound).contains(&id) { Ok(()) } else { malformed(format_args!("%{id} is outside the id bound")) }
    }

    /// An object keeps what it exports, and a whole program only its kernels.
    pub fn translate(mut self, is_object: bool) -> Result<Module> {
        let mut names = FxHashSet::default();
        for entry in mem::take(&mut self.entry_points) {
            require(names.insert(entry.name.clone()), "two kernels have one name")?;
            let routine = self.routines[&entry.function].clone();
            let kernel = self.declare_kernel(&entry, &routine)?;
            let handle = self.module.functions.push(kernel);
            self.pending.push((routine.id, handle));
        }
        let is_exported = |id: &Id| matches!(self.annotations.of(*id).linkage, Some((_, LinkageType::Export)));
        let mut exported: Vec<Id> = self.routines.keys().copied().filter(|id| is_object && is_exported(id)).collect();
        exported.sort_unstable();
        exported.into_iter().try_for_each(|id| self.callee(id).map(drop))?;
        // Without optimization Clang forbids all inlining, which is no wish of the author's.
        let mut helpers = self.routines.values().filter(|routine| !routine.body.is_empty());
        let is_unoptimized = helpers.all(|routine| routine.control.contains(FunctionControl::DONT_INLINE));
        while let Some((id, handle)) = self.pending.pop() {
            let mut function = body::translate(&mut self, id, handle)?;
            if function.kernel.is_none() && !is_object {
                function.linkage = Linkage::Internal;
            }
            if is_unoptimized {
                function.inlining = Inlining::Unspecified;
            }
            self.module.functions[handle] = function;
        }
        ir::verify(&self.module).map_err(|error| Fault::malformed(error.message))?;
        Ok(self.module)
    }

    /// The IR's function for calls of this one. A kernel has another, which takes its arguments as the host passes them.
    pub fn callee(&mut self, id: Id) -> Result<(FunctionId, Rc<Routine<'a>>)> {
        let Some(routine) = self.routines.get(&id).cloned() else {
            return malformed(format_args!("%{id} is not a function; the module may be truncated"));
        };
        if let Some(&known) = self.called.get(&id) {
            return Ok((known, routine));
        }
        let mut parameters = Vec::new();
        for (_, ty) in &routine.parameters {
            parameters.extend(passed_as(ty)?);
            self.scalars.spend(ty.leaves()?.len() as u64)?;
        }
        let mut function = Function::new("", &parameters, self.returned_as(&routine.result)?);
        // OpenCL C's objects end the name of a function so.
        (function.name, function.linkage) = match (&self.annotations.of(id).linkage, routine.body.is_empty()) {
            (Some((name, LinkageType::Import)), true) => (format!("{name}()"), Linkage::Imported),
            (_, true) => return malformed(format_args!("the function %{id} has no body, and is not imported")),
            (Some((name, LinkageType::Export)), false) => (format!("{name}()"), Linkage::Exported),
            (_, false) => (self.annotations.name(id).map_or(format!("function{id}"), str::to_owned), Linkage::Internal),
        };
        if routine.control.contains(FunctionControl::INLINE) {
            function.inlining = Inlining::Always;
        } else if routine.control.contains(FunctionControl::DONT_INLINE) {
            function.inlining = Inlining::Never;
        }
        let handle = self.module.functions.push(function);
        self.called.insert(id, handle);
        self.pending.extend((!routine.body.is_empty()).then_some((id, handle)));
        Ok((handle, routine))
    }

    /// Several scalars are returned as a structure, whose layout nothing sees.
    fn returned_as(&mut self, ty: &Type) -> Result<ir::Type> {
        self.scalars.spend(ty.leaves()?.len() as u64)?;
        Ok(match passed_as(ty)?[..] {
            [] => ir::Type::Void,
            [only] => only,
            ref several => {
                let fields = several.iter().zip(0..).map(|(&ty, index)| Field { offset: 8 * index, ty }).collect();
                let layout = Layout { size: 8 * several.len() as u64, align: 8 };
                self.module.types.intern(Composite::Struct { fields, layout })
            }
        })
    }
}

/// A vector is passed whole, as OpenCL C passes it, and anything else as its scalars.
pub fn passed_as(ty: &Type) -> Result<Vec<ir::Type>> {
    Ok(match ty.ir_vector() {
        Some(vector) => vec![vector],
        None => ty.leaves()?.iter().map(|leaf| leaf.ty).collect(),
    })
}

impl InstructionSet {
    fn named(name: &str) -> Result<InstructionSet> {
        match name {
            "OpenCL.std" => Ok(InstructionSet::OpenCl),
            "OpenCL.DebugInfo.100" | "SPIRV.debug" => Ok(InstructionSet::Debug),
            _ if name == "DebugInfo" || name.starts_with("NonSemantic.") => Ok(InstructionSet::NonSemantic),
            _ => unsupported(format_args!("the instruction set {name:?}")),
        }
    }
}
