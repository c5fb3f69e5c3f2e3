//! From a program to SPIR-V or to OpenCL C, for another vendor's compiler to finish.

use lanewright_back_opencl::{Entry, Fitted, Native, Settings, SourceNames};
use lanewright_ir::{FunctionId, LaunchFacts, Linkage, Module, TargetKind};
use lanewright_opt::Config;

use crate::{Error, Program, run_stage};

/// Some of a program's kernels, and what is known about where they will run.
#[derive(Clone, Copy)]
pub struct Export<'a> {
    pub kernels: &'a [FunctionId],
    pub settings: Settings,
    pub launch: Option<&'a LaunchFacts>,
    /// After its own arguments, each kernel takes a `ulong` for each buffer: the bytes to skip in it.
    pub takes_offsets: bool,
}

pub struct Exported {
    /// SPIR-V, or UTF-8 text.
    pub bytes: Vec<u8>,
    /// One for each kernel that was asked for, in order.
    pub kernels: Vec<Entry>,
    /// It is OpenCL C that version 1.2 would refuse.
    pub needs_version_2: bool,
}

/// A program as it was before the built-in functions were linked, for targets that have their own.
pub(crate) struct Unlinked {
    pub module: Module,
    /// It was built with `-cl-fast-relaxed-math`.
    pub is_relaxed: bool,
}

impl Program {
    /// Whether the device's compiler may be given `-cl-fast-relaxed-math` too.
    pub fn is_relaxed(&self) -> bool {
        self.unlinked.as_ref().is_some_and(|unlinked| unlinked.is_relaxed) && !self.config.pins_floats()
    }

    pub fn compile_to_spirv(&self, export: Export) -> Result<Exported, Error> {
        self.export(export, TargetKind::SpirV, |fitted| {
            let output = lanewright_back_spirv::write(fitted)?;
            let bytes = output.words.iter().flat_map(|word| word.to_le_bytes()).collect();
            Ok(Exported { bytes, kernels: output.kernels, needs_version_2: false })
        })
    }

    pub fn compile_to_opencl_c(&self, export: Export) -> Result<Exported, Error> {
        self.export(export, TargetKind::OpenClC, |fitted| {
            let lanewright_back_clc::Output { text, kernels, needs_version_2 } = lanewright_back_clc::write(fitted)?;
            Ok(Exported { bytes: text.into_bytes(), kernels, needs_version_2 })
        })
    }

    fn export(
        &self,
        export: Export,
        kind: TargetKind,
        write: impl FnOnce(&Fitted) -> Result<Exported, String>,
    ) -> Result<Exported, Error> {
        let stages = || {
            let (mut module, names) = match &self.unlinked {
                Some(Unlinked { module: unlinked, .. }) => {
                    (self.with_native_functions(unlinked, export.kernels)?, SourceNames::of(unlinked))
                }
                None => (lanewright_opt::extract_kernels(&self.module, export.kernels)?, SourceNames::default()),
            };
            if export.takes_offsets {
                module.functions.values_mut().for_each(lanewright_back_opencl::take_offsets);
            }
            let fitted =
                lanewright_back_opencl::fit(module, names, (kind, export.settings), export.launch, &self.config)?;
            write(&fitted).map_err(Error::input)
        };
        run_stage(|| format!("the compilation to {}", kind.name()), stages)?
    }

    /// Runs the common stage anew, with only those built-in functions linked that the device lacks.
    fn with_native_functions(&self, unlinked: &Module, kernels: &[FunctionId]) -> Result<Module, Error> {
        let namesake = |&kernel: &FunctionId| {
            let found = unlinked.kernels().find(|(_, function, _)| function.name == self.module.functions[kernel].name);
            found.map(|(id, ..)| id).ok_or_else(|| Error::input("a kernel that a pass has added cannot be exported"))
        };
        let mut module =
            lanewright_opt::extract_kernels(unlinked, &kernels.iter().map(namesake).collect::<Result<Vec<_>, _>>()?)?;
        // A device's `native_` and `fast_` functions may be less accurate than relaxed math allows.
        if self.is_relaxed() {
            let declared = module.functions.values_mut().filter(|function| Native::of(function).is_some());
            declared.for_each(|function| function.name = function.name.replace("_relaxed_", "_"));
        }
        let stays = |native: Native| match native {
            Native::Math { name, .. } if name.starts_with("fast_") && self.is_relaxed() => false,
            _ => !(native.rounds() && self.config.pins_floats()),
        };
        let natives = module.functions.iter().filter(|(_, function)| Native::of(function).is_some_and(stays));
        let natives: Vec<FunctionId> = natives.map(|(id, _)| id).collect();
        natives.iter().for_each(|&id| module.functions[id].linkage = Linkage::Imported);
        lanewright_builtins::link(&mut module)?;
        natives.iter().for_each(|&id| module.functions[id].linkage = Linkage::Builtin);
        // The build has reported on this stage.
        lanewright_opt::run_common(&mut module, &Config { remarks: None, timings: None, ..self.config.clone() })?;
        Ok(module)
    }
}
