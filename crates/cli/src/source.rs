//! Reads and builds the source file, and finds its kernels.

use std::io::Read;

use lanewright_compiler::{self as compiler, SpecializationConstant, is_spirv, specialization_constants};
use lanewright_runtime::{Device, Kernel, NumberClass, NumberType, Options, Program, Settings};

use crate::command_line::{Assignment, Source};
use crate::failure::{Failure, Result, Status, tell};
use crate::number;

/// The limit on source after inclusion, which one file cannot pass either.
const MAX_BYTES: u64 = 64 << 20;

pub enum Contents {
    Text(String),
    /// With the values of its specialization constants.
    SpirV(Vec<u8>, Vec<(u32, u64)>),
}

impl Source {
    /// The settings, with this file's flags over them.
    pub fn tuned(&self, mut settings: Settings) -> Settings {
        let tuning = &mut settings.tuning;
        tuning.level = self.level.unwrap_or(tuning.level);
        tuning.remarks = self.remarks.then(Default::default);
        tuning.timings = self.time_passes.then(Default::default);
        settings
    }

    pub fn build(&self, settings: Settings) -> Result<Program> {
        self.build_on(&Device::new(self.tuned(settings))?)
    }

    pub fn build_on(&self, device: &Device) -> Result<Program> {
        let options = self.options()?;
        let program = Program::build(device, &self.file.to_string_lossy(), self.read()?.source(), &options)?;
        if !program.warnings().is_empty() {
            tell(program.warnings());
        }
        Ok(program)
    }

    /// The kernel that `--kernel` names, or else all; never none.
    pub fn kernels(&self, program: &Program) -> Result<Vec<Kernel>> {
        match &self.kernel {
            Some(name) => Ok(vec![program.kernel(name)?]),
            None if program.kernels().len() == 0 => {
                Err(Failure::input(format!("{} has no kernel", self.file.display())))
            }
            None => Ok(program.kernels().collect()),
        }
    }

    pub fn only_kernel(&self, program: &Program) -> Result<Kernel> {
        let [kernel] = self.kernels(program)?.try_into().map_err(|_| {
            let (file, names) = (self.file.display(), program.kernel_names().join(", "));
            Failure::input(format!("{file} has several kernels; choose one with --kernel: {names}"))
        })?;
        Ok(kernel)
    }

    pub fn options(&self) -> Result<Options> {
        let defines = self.defines.iter().flat_map(|define| ["-D", define]);
        let folders = self.include_dirs.iter().flat_map(|folder| ["-I", folder]);
        let words = defines.chain(folders).chain(self.build_options.iter().map(String::as_str));
        Ok(Program::check_options(Options::from_args(words).map_err(|error| Failure::new(Status::Usage, error))?)?)
    }

    pub fn read(&self) -> Result<Contents> {
        let (name, mut bytes) = (self.file.display(), Vec::new());
        let read = std::fs::File::open(&self.file).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| Failure::input(format!("cannot read {name}: {error}")))? as u64 > MAX_BYTES {
            return Err(Failure::input(format!("{name} is larger than the limit of 64 MiB")));
        }
        if is_spirv(&bytes) || self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv")) {
            let constants = specialization_constants(&name.to_string(), &bytes)?;
            let values = self.spec_constants.iter().map(|assignment| specialization(assignment, &constants));
            return Ok(Contents::SpirV(bytes, values.collect::<Result<_>>()?));
        }
        if !self.spec_constants.is_empty() {
            return Err(Failure::new(Status::Usage, format!("--spec-constant is for SPIR-V, which {name} is not")));
        }
        Ok(Contents::Text(String::from_utf8_lossy(&bytes).into_owned()))
    }
}

impl Contents {
    pub fn source(&self) -> compiler::Source<'_> {
        match self {
            Contents::Text(text) => compiler::Source::Text(text),
            Contents::SpirV(bytes, specializations) => compiler::Source::SpirV { bytes, specializations },
        }
    }
}

/// The id and the bits that a `--spec-constant` gives.
fn specialization(Assignment { name, value }: &Assignment, known: &[SpecializationConstant]) -> Result<(u32, u64)> {
    let refuse = |reason: String| Failure::input(format!("--spec-constant {name}={value}: {reason}"));
    let Some(constant) = known.iter().find(|constant| name.parse() == Ok(constant.id)) else {
        let ids: Vec<String> = known.iter().map(|constant| constant.id.to_string()).collect();
        return Err(refuse(format!("the module's specialization constants are [{}]", ids.join(", "))));
    };
    let class = match value.starts_with('-') {
        _ if constant.is_float => NumberClass::Float,
        true => NumberClass::Signed,
        false => NumberClass::Unsigned,
    };
    let bytes = number::parse(value, NumberType { class, bytes: constant.size.min(8) }).map_err(refuse)?;
    Ok((constant.id, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
}
