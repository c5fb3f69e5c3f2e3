//! OpenCL's build options.

use std::path::PathBuf;

use lanewright_ir::Flags;

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    V1_0,
    V1_1,
    #[default]
    V1_2,
    V2_0,
    V3_0,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Each macro's name, with its parameters if it has any, and its replacement.
    pub defines: Vec<(String, String)>,
    pub include_dirs: Vec<PathBuf>,
    pub standard: Standard,
    pub opt_disable: bool,
    pub single_precision_constant: bool,
    /// The liberties granted for every float operation.
    pub math: Flags,
    pub fast_relaxed_math: bool,
    /// Machine code may take subnormal numbers for zero.
    pub flushes_subnormals: bool,
    /// Start as under `#pragma OPENCL FP_CONTRACT OFF`.
    pub no_contraction: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    /// The group size must divide the global size, as it always must before OpenCL C 2.0.
    pub uniform_groups: bool,
    /// The host may ask for the names and types of kernels' parameters.
    pub kernel_arg_info: bool,
    /// Linking is to make a library, and not a program that can run.
    pub create_library: bool,
    /// The optimizer's passes that are switched on or off, by name. The optimizer checks the names.
    pub passes: Vec<(String, bool)>,
    /// The name of an inlining mode.
    pub inlining: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown build option `{0}`")]
    Unknown(String),
    #[error("the build option `{0}` needs a value")]
    MissingValue(String),
    #[error("`-D{0}` does not define a macro; write `-DNAME` or `-DNAME=VALUE`, on one line")]
    BadDefinition(String),
    #[error("`{0}` is not a supported language version; use CL1.0, CL1.1, CL1.2, CL2.0 or CL3.0")]
    BadStandard(String),
    #[error("a quote in the build options is never closed")]
    UnclosedQuote,
}

/// Options that permit what Lanewright has no use for, or ask for what it always does.
const WITHOUT_EFFECT: &[&str] =
    &["-cl-fp32-correctly-rounded-divide-sqrt", "-cl-mad-enable", "-cl-no-subgroup-ifp", "-cl-strict-aliasing", "-g"];

/// The options of a build that a link may have too. They grant liberties, which the compiled parts do without.
const ALSO_FOR_LINKING: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
];

impl Options {
    /// Reads the options string of `clLinkProgram`.
    pub fn parse_link(text: &str) -> Result<Options, OptionError> {
        let words = split_words(text)?;
        let create_library = words.iter().any(|word| word == "-create-library");
        let is_for_compiler = |word: &&String| match word.as_str() {
            "-create-library" => false,
            "-enable-link-options" => !create_library,
            other => !ALSO_FOR_LINKING.contains(&other),
        };
        // Programs pass the options of their compilation again, and other drivers let them.
        Ok(Options { create_library, ..Options::from_args(words.iter().filter(is_for_compiler))? })
    }

    /// Reads the options string of `clBuildProgram`.
    pub fn parse(text: &str) -> Result<Options, OptionError> {
        Options::from_args(split_words(text)?)
    }

    pub fn from_args(args: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        while let Some(arg) = args.next() {
            let mut value = |attached: &str| match attached {
                "" => args.next().ok_or_else(|| OptionError::MissingValue(arg.clone())),
                _ => Ok(attached.to_owned()),
            };
            if let Some(attached) = arg.strip_prefix("-D") {
                options.define(&value(attached)?)?;
            } else if let Some(attached) = arg.strip_prefix("-I") {
                options.include_dirs.push(value(attached)?.into());
            } else if let Some(version) = arg.strip_prefix("-cl-std=") {
                options.standard = parse_standard(version)?;
            } else if let Some(names) = arg.strip_prefix("-cl-lw-with=") {
                options.switch_passes(names, true);
            } else if let Some(names) = arg.strip_prefix("-cl-lw-without=") {
                options.switch_passes(names, false);
            } else if let Some(mode) = arg.strip_prefix("-cl-lw-inline=") {
                options.inlining = Some(mode.to_owned());
            } else {
                options.switch_on(&arg)?;
            }
        }
        Ok(options)
    }

    fn define(&mut self, definition: &str) -> Result<(), OptionError> {
        let (name, replacement) = definition.split_once('=').unwrap_or((definition, "1"));
        if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') || definition.contains('\n') {
            return Err(OptionError::BadDefinition(definition.to_owned()));
        }
        self.defines.push((name.to_owned(), replacement.to_owned()));
        Ok(())
    }

    fn switch_passes(&mut self, names: &str, is_on: bool) {
        self.passes.extend(names.split(',').map(|name| (name.to_owned(), is_on)));
    }

    fn switch_on(&mut self, option: &str) -> Result<(), OptionError> {
        match option {
            "-cl-opt-disable" => self.opt_disable = true,
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-no-signed-zeros" => self.math |= Flags::NO_SIGNED_ZERO,
            "-cl-finite-math-only" => self.math |= Flags::FINITE,
            "-cl-unsafe-math-optimizations" => self.math |= Flags::UNSAFE_MATH | Flags::NO_SIGNED_ZERO,
            "-cl-fast-relaxed-math" => {
                self.math |= Flags::UNSAFE_MATH | Flags::NO_SIGNED_ZERO | Flags::FINITE;
                self.fast_relaxed_math = true;
            }
            "-cl-denorms-are-zero" => self.flushes_subnormals = true,
            "-cl-lw-fast-builtins" => self.switch_passes("fast-builtins", true),
            "-cl-lw-reproducible" => self.switch_passes("pin-floats", true),
            "-cl-uniform-work-group-size" => self.uniform_groups = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-w" => self.no_warnings = true,
            "-Werror" => self.warnings_are_errors = true,
            // Clang's own warnings are not ours to switch.
            _ if WITHOUT_EFFECT.contains(&option) || option.starts_with("-W") => {}
            _ => return Err(OptionError::Unknown(option.to_owned())),
        }
        Ok(())
    }

    pub(crate) fn allows_short_groups(&self) -> bool {
        self.standard >= Standard::V2_0 && !self.uniform_groups
    }

    /// Whether there are generic pointers and global variables.
    pub(crate) fn has_generic_space(&self) -> bool {
        self.standard >= Standard::V2_0
    }
}

fn parse_standard(version: &str) -> Result<Standard, OptionError> {
    Ok(match version.to_ascii_uppercase().as_str() {
        "CL1.0" => Standard::V1_0,
        "CL1.1" => Standard::V1_1,
        "CL1.2" => Standard::V1_2,
        "CL2.0" => Standard::V2_0,
        "CL3.0" => Standard::V3_0,
        _ => return Err(OptionError::BadStandard(version.to_owned())),
    })
}

/// Splits at white space outside double quotes. Unlike in a shell, `-DLETTER='a'` keeps its quotes and a path keeps
/// its backslashes.
fn split_words(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = vec![String::new()];
    let mut quoted = false;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let kept = match character {
            '\\' => characters.next_if(|next| matches!(next, '"' | ' ')).unwrap_or('\\'),
            '"' => {
                quoted = !quoted;
                continue;
            }
            _ if character.is_whitespace() && !quoted => {
                words.push(String::new());
                continue;
            }
            _ => character,
        };
        words.last_mut().expect("there is always a word").push(kept);
    }
    words.retain(|word| !word.is_empty());
    if quoted { Err(OptionError::UnclosedQuote) } else { Ok(words) }
}
