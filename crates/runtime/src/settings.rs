//! The user's choices. This is the only place that reads the environment.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use lanewright_compiler::{Check, Isa, Level, Tuning};

use crate::journal::Journal;
use crate::{ErrorKind, Result};

/// How kernels run on the CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuPath {
    Native(Isa),
    Interpreter,
}

impl CpuPath {
    /// The fastest first.
    pub const ALL: [CpuPath; 4] = [
        CpuPath::Native(Isa::Avx512),
        CpuPath::Native(Isa::Avx2),
        CpuPath::Native(Isa::Portable),
        CpuPath::Interpreter,
    ];

    /// The paths that this CPU can take, the fastest first.
    pub fn supported() -> impl Iterator<Item = CpuPath> {
        Self::ALL.into_iter().filter(|path| path.is_supported())
    }

    pub fn is_supported(self) -> bool {
        match self {
            CpuPath::Native(isa) => isa.is_supported(),
            CpuPath::Interpreter => true,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            CpuPath::Native(isa) => isa.name(),
            CpuPath::Interpreter => "interpreter",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// By default, the fastest that the CPU has.
    pub path: Option<CpuPath>,
    /// The most threads that share a launch. By default, as many as the process may use.
    pub threads: Option<NonZeroUsize>,
    pub tuning: Tuning,
    /// The OpenCL driver calls its device a GPU, for programs that look for nothing else.
    pub poses_as_gpu: bool,
    /// Other vendors' devices get OpenCL C even if they take SPIR-V.
    pub avoids_spirv: bool,
    pub journal: Option<Journal>,
}

impl Settings {
    const MAX_THREADS: usize = 4096;

    pub fn from_environment() -> Result<Settings> {
        Settings::from_variables(|name| std::env::var_os(name))
    }

    /// An empty variable counts as unset.
    fn from_variables(lookup: impl Fn(&str) -> Option<OsString>) -> Result<Settings> {
        let variable = |name| lookup(name).filter(|value| !value.is_empty()).map(|value| Variable { name, value });
        let mut settings = Settings::default();
        if let Some(cpu) = variable("LANEWRIGHT_CPU") {
            let named = |name: &str| CpuPath::ALL.into_iter().find(|path| path.name() == name);
            settings.path = Some(cpu.parse("avx512, avx2, portable or interpreter", named)?);
        }
        if let Some(level) = variable("LANEWRIGHT_OPT") {
            settings.tuning.level = level.parse("0, 1 or 2", Settings::parse_level)?;
        }
        if let Some(threads) = variable("LANEWRIGHT_THREADS") {
            let count = |text: &str| text.parse().ok().filter(|count: &NonZeroUsize| count.get() <= Self::MAX_THREADS);
            settings.threads = Some(threads.parse(&format!("a number from 1 to {}", Self::MAX_THREADS), count)?);
        }
        if let Some(check) = variable("LANEWRIGHT_CHECK") {
            settings.tuning.check = Some(check.parse("bounds or all", Check::named)?);
        }
        if let Some(pose) = variable("LANEWRIGHT_POSE_AS_GPU") {
            settings.poses_as_gpu = pose.parse("0 or 1", |digit| matches!(digit, "0" | "1").then(|| digit == "1"))?;
        }
        if let Some(code) = variable("LANEWRIGHT_OPENCL") {
            let is_text = |name: &str| matches!(name, "spirv" | "opencl-c").then(|| name == "opencl-c");
            settings.avoids_spirv = code.parse("spirv or opencl-c", is_text)?;
        }
        let journal = |name, is_profile| variable(name).map(|file| Journal { path: file.value.into(), is_profile });
        settings.journal = journal("LANEWRIGHT_PROFILE", true).or_else(|| journal("LANEWRIGHT_JOURNAL", false));
        settings.tuning.dump = variable("LANEWRIGHT_DUMP").map(|folder| folder.value.into());
        Ok(settings)
    }

    pub fn parse_level(digit: &str) -> Option<Level> {
        match digit {
            "0" => Some(Level::O0),
            "1" => Some(Level::O1),
            "2" => Some(Level::O2),
            _ => None,
        }
    }
}

struct Variable {
    name: &'static str,
    value: OsString,
}

impl Variable {
    fn parse<T>(&self, choices: &str, parser: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let (name, value) = (self.name, self.value.to_string_lossy());
        parser(&value)
            .ok_or_else(|| ErrorKind::Setting.because(format!("{name}={value} is not supported; use {choices}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Result<Settings> {
        Settings::from_variables(|name| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into()))
    }

    #[test]
    fn reads_every_variable() {
        let variables = [
            ("LANEWRIGHT_CPU", "interpreter"),
            ("LANEWRIGHT_OPT", "1"),
            ("LANEWRIGHT_THREADS", "3"),
            ("LANEWRIGHT_POSE_AS_GPU", "1"),
            ("LANEWRIGHT_DUMP", "some folder"),
            ("LANEWRIGHT_CHECK", "all"),
        ];
        let Settings { path, threads, tuning, poses_as_gpu, .. } = read(&variables).unwrap();
        assert!(poses_as_gpu);
        assert_eq!(tuning.check, Some(Check::All));
        assert_eq!((path, threads), (Some(CpuPath::Interpreter), NonZeroUsize::new(3)));
        assert_eq!((tuning.level, tuning.dump), (Level::O1, Some("some folder".into())));
    }

    #[test]
    fn an_empty_variable_is_unset() {
        let settings = read(&[("LANEWRIGHT_CPU", ""), ("LANEWRIGHT_OPT", "")]).unwrap();
        assert_eq!((settings.path, settings.tuning.level), (None, Level::O2));
    }

    #[test]
    fn a_bad_value_is_named() {
        for (name, value) in [
            ("LANEWRIGHT_CPU", "sse2"),
            ("LANEWRIGHT_OPT", "3"),
            ("LANEWRIGHT_CHECK", "races"),
            ("LANEWRIGHT_POSE_AS_GPU", "yes"),
            ("LANEWRIGHT_THREADS", "0"),
            ("LANEWRIGHT_THREADS", "1000000"),
            ("LANEWRIGHT_OPENCL", "ptx"),
        ] {
            let message = read(&[(name, value)]).unwrap_err().message;
            assert!(message.starts_with(&format!("{name}={value} ")), "{message}");
        }
    }
}
