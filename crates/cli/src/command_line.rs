//! The commands and their flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser};
use lanewright_compiler::{Architecture, Check, Isa, Level, NEWEST_SPIRV_MINOR_VERSION, SUB_GROUP_SIZES, Target};
use lanewright_ir::TargetKind;
use lanewright_opt::Pass;
use lanewright_runtime::{Settings, Shape};

const BUILD_OPTIONS: &str =
    "OpenCL's build options are taken too: -cl-fast-relaxed-math, -cl-std=CL3.0, -w, -Werror...";

/// Compiles GPU-style kernels, and runs them on every core and vector lane of the CPU
#[derive(Parser)]
#[command(name = "lanewright", version)]
pub enum Command {
    /// Print the code that a source file compiles to
    #[command(after_help = BUILD_OPTIONS)]
    Compile(Compile),
    /// Run a kernel, with .npy files in and out
    #[command(after_help = BUILD_OPTIONS)]
    Run(Run),
    /// Print the IR after chosen passes of the optimizer, or after all for a target
    #[command(after_help = BUILD_OPTIONS)]
    Opt(Opt),
    /// Tell what keeps a kernel from vector speed, line by line
    #[command(after_help = BUILD_OPTIONS)]
    Explain(Explain),
    /// Run any OpenCL program on this driver, with checks or a profile
    Exec(Exec),
    /// List the devices
    Devices,
    /// Print a shell's script for completing this command
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    #[command(alias = "manual")]
    Man,
}

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    pub source: Source,
    /// What to compile to; a CPU target prints assembly
    #[arg(long, value_parser = PossibleValuesParser::new(Target::NAMES))]
    pub target: String,
    /// The oldest NVIDIA GPU that the PTX is for, from sm_70 on [default: sm_75]
    #[arg(long = "arch", value_name = "sm_NN")]
    pub architecture: Option<Architecture>,
    #[command(flatten)]
    pub launch: Launch,
    /// Write to this file, and not to standard output
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "For spirv and opencl-c")]
    pub export: ExportFlags,
}

#[derive(Args)]
pub struct ExportFlags {
    /// The width of the device's addresses [default: 64]
    #[arg(long, value_name = "32|64", value_parser = |text: &str| one_of(text, &[32, 64]))]
    pub pointer_bits: Option<u32>,
    /// Fix the lanes of a sub-group [default: asked at run time]
    #[arg(long, value_name = "N", value_parser = |text: &str| one_of(text, &SUB_GROUP_SIZES))]
    pub warp_size: Option<u32>,
    /// The newest version that may be written; the oldest that serves is [default: 1.4]
    #[arg(long, value_name = "1.N", value_parser = minor_version)]
    pub spirv_version: Option<u8>,
}

#[derive(Args)]
#[command(mut_arg("global", |global| global.required(true)))]
pub struct Run {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    pub launch: Launch,
    /// A number or a kind from `lanewright devices`
    #[arg(long, value_name = "D", default_value = "cpu")]
    pub device: String,
    /// Save a buffer after the run
    #[arg(long = "save", value_name = "NAME=OUT.npy", value_parser = assignment)]
    pub saves: Vec<Assignment>,
}

#[derive(Args)]
#[command(mut_arg("file", |file| file.required(false).required_unless_present("list")))]
pub struct Opt {
    /// List the passes
    #[arg(long, exclusive = true)]
    pub list: bool,
    #[command(flatten)]
    pub source: Option<Source>,
    /// Run just these, in this order [default: the pipelines of the level]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = pass)]
    pub passes: Option<Vec<&'static Pass>>,
    /// What the passes are told that they compile for
    #[arg(long, value_name = "cpu|ptx|spirv|opencl-c", default_value = "cpu", value_parser = target_kind)]
    pub target: TargetKind,
    #[command(flatten)]
    pub launch: Launch,
    /// Tell each function's instructions, and the most 32-bit registers that it needs at once
    #[arg(long)]
    pub statistics: bool,
    /// Write to this file, and not to standard output
    #[arg(short, value_name = "OUT")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    pub launch: Launch,
    /// The instruction set [default: this CPU's]
    #[arg(long, value_name = "avx512|avx2", value_parser = isa)]
    pub target: Option<Isa>,
    /// Write one web page, with source, IR and machine code side by side
    #[arg(long, value_name = "OUT")]
    pub html: Option<PathBuf>,
}

#[derive(Args)]
pub struct Exec {
    /// Check each launch, and fail if a check fires [default: LANEWRIGHT_CHECK]
    #[arg(long, value_name = "bounds|all", value_parser = |name: &str| Check::named(name).ok_or("the modes are bounds and all"))]
    pub check: Option<Check>,
    /// End with a table of kernels, and name them for Linux's perf
    #[arg(long)]
    pub profile: bool,
    /// Profile, and write a trace that Perfetto opens
    #[arg(long, value_name = "OUT.json")]
    pub trace: Option<PathBuf>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub program: Vec<OsString>,
}

#[derive(Args)]
pub struct Source {
    /// OpenCL C (.cl), SPIR-V (.spv) or text IR (.lir)
    pub file: PathBuf,
    /// The kernel, if the file has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The optimization level [default: LANEWRIGHT_OPT, or 2]
    #[arg(short = 'O', value_name = "0|1|2", value_parser = level, overrides_with = "level")]
    pub level: Option<Level>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for included files in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<String>,
    /// Set a specialization constant of a SPIR-V module
    #[arg(long = "spec-constant", value_name = "ID=VALUE", value_parser = assignment)]
    pub spec_constants: Vec<Assignment>,
    /// Tell what each pass did, or why it declined
    #[arg(long)]
    pub remarks: bool,
    /// Tell how long each pass took
    #[arg(long)]
    pub time_passes: bool,
    #[arg(long = "build-option", hide = true)]
    pub build_options: Vec<String>,
}

#[derive(Args)]
pub struct Launch {
    /// The number of work-items in each dimension
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    pub global: Option<Sizes>,
    /// The size of a group [default: chosen to fit]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = sizes)]
    pub local: Option<Sizes>,
    /// An argument: a number, a .npy file, or zeros:COUNT
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = assignment)]
    pub arguments: Vec<Assignment>,
}

impl Launch {
    pub fn is_given(&self) -> bool {
        self.global.is_some() || self.local.is_some() || !self.arguments.is_empty()
    }

    /// The shape that the flags give, with `assumed` in place of a missing `--global`.
    pub fn shape<'a>(&'a self, assumed: &'a [u64]) -> Shape<'a> {
        let [global, local] = [&self.global, &self.local].map(|sizes| sizes.as_ref().map(|sizes| &sizes.0[..]));
        Shape { global: global.unwrap_or(assumed), local, offset: None }
    }
}

#[derive(Clone)]
pub struct Sizes(Vec<u64>);

#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub value: String,
}

/// Exits with status 2 and a message if the command line is wrong.
pub fn parse() -> Command {
    // The words after `exec` are another program's.
    let is_exec = std::env::args_os().nth(1).is_some_and(|word| word == "exec");
    Command::parse_from(std::env::args_os().map(|word| if is_exec { word } else { wrap_build_option(word) }))
}

/// OpenCL spells long options with one dash, which the parser would take for a run of short ones.
fn wrap_build_option(word: OsString) -> OsString {
    match word.to_str() {
        Some(option) if option.starts_with("-cl-") || ["-w", "-Werror"].contains(&option) => {
            format!("--build-option={option}").into()
        }
        _ => word,
    }
}

fn level(text: &str) -> Result<Level, &'static str> {
    Settings::parse_level(text).ok_or("the levels are 0, 1 and 2")
}

fn isa(name: &str) -> Result<Isa, &'static str> {
    [Isa::Avx512, Isa::Avx2].into_iter().find(|isa| isa.name() == name).ok_or("the targets are avx512 and avx2")
}

fn one_of(text: &str, choices: &[u32]) -> Result<u32, String> {
    text.parse().ok().filter(|number| choices.contains(number)).ok_or(format!("expected one of {choices:?}"))
}

fn minor_version(text: &str) -> Result<u8, &'static str> {
    let minor = text.strip_prefix("1.").and_then(|minor| minor.parse().ok());
    minor.filter(|&minor| minor <= NEWEST_SPIRV_MINOR_VERSION).ok_or("the versions are 1.0 to 1.4")
}

fn pass(name: &str) -> Result<&'static Pass, lanewright_opt::Error> {
    Pass::named(name.trim())
}

fn target_kind(name: &str) -> Result<TargetKind, &'static str> {
    TargetKind::ALL
        .iter()
        .copied()
        .find(|kind| kind.name() == name)
        .ok_or("the targets are cpu, ptx, spirv and opencl-c")
}

fn sizes(text: &str) -> Result<Sizes, &'static str> {
    let sizes: Result<_, _> = text.split(',').map(|size| size.trim().parse()).collect();
    sizes.map(Sizes).or(Err("expected whole numbers with commas between, such as 1024,512"))
}

fn assignment(text: &str) -> Result<Assignment, &'static str> {
    let (name, value) = text.split_once('=').filter(|(_, value)| !value.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok(Assignment { name: name.into(), value: value.into() })
}
