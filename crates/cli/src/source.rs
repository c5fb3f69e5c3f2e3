//! Reads and builds the source file, and finds its kernels.

use std::io::Read;

use lanewright_runtime::{Device, Kernel, Options, Program, Settings};

use crate::command_line::Source;
use crate::failure::{Failure, Result, Status, tell};

/// The limit on source after inclusion, which one file cannot pass either.
const MAX_BYTES: u64 = 64 << 20;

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
        let program = Program::build(device, &self.file.to_string_lossy(), &self.read()?, &options)?;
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

    pub fn read(&self) -> Result<String> {
        let (name, mut bytes) = (self.file.display(), Vec::new());
        let read = std::fs::File::open(&self.file).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        if read.map_err(|error| Failure::input(format!("cannot read {name}: {error}")))? as u64 > MAX_BYTES {
            return Err(Failure::input(format!("{name} is larger than the limit of 64 MiB")));
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
