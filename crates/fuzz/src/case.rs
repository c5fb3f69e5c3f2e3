//! A kernel with its launch. As a file it is OpenCL C, with the launch in comments:
//!
//! ```text
//! // global: 64 2
//! // local: 8 1
//! // offset: 0 0
//! // arguments: bits=8192 small=8192 reals=8192 same=0 local=256 int=5
//! ```

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use lanewright_ir::NdRange;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub range: NdRange,
    pub inputs: Vec<Input>,
    pub source: String,
}

/// What the host passes for one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A buffer of this many bytes.
    Buffer(Fill, usize),
    /// The buffer of an earlier parameter.
    Same(usize),
    /// This many bytes of local memory.
    Local(usize),
    Int(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Bits,
    /// Words below 16, often in runs, so that lanes sometimes agree.
    Small,
    /// Floats of moderate size.
    Reals,
    /// Zeros that must stay zeros. A kernel that checks known results marks the lines that fail here.
    Failures,
}

impl Fill {
    /// The same in every run and release, so that a saved case keeps its meaning.
    pub fn contents(self, parameter: usize, bytes: usize) -> Vec<u8> {
        let noise = |index: usize| {
            let spread = ((parameter << 32 | index) as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((spread ^ spread >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
        };
        let word = |index: usize| match self {
            Fill::Bits => noise(index),
            Fill::Small if noise(index / 16) & 16 == 0 => noise(index / 16) % 16,
            Fill::Small => noise(index) % 16,
            Fill::Reals => (f32::from(noise(index) as i16) / 1000.0).to_bits(),
            Fill::Failures => 0,
        };
        (0..).flat_map(|index| word(index).to_le_bytes()).take(bytes).collect()
    }
}

impl Display for Case {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let NdRange { dimensions, offset, global, local } = self.range;
        for (name, sizes) in [("global", global), ("local", local.map(u64::from)), ("offset", offset)] {
            writeln!(formatter, "// {name}: {}", sizes.map(|size| size.to_string())[..dimensions as usize].join(" "))?;
        }
        let inputs: Vec<_> = self.inputs.iter().map(Input::to_string).collect();
        write!(formatter, "// arguments: {}\n{}", inputs.join(" "), self.source)
    }
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(text: &str) -> Result<Case> {
        let field = |name: &str| {
            let (_, rest) = text.split_once(&format!("// {name}:")).with_context(|| format!("no `// {name}:` line"))?;
            anyhow::Ok(rest.split_once('\n').unwrap_or((rest, "")))
        };
        let (dimensions, global) = sizes(field("global")?.0, 1)?;
        let (local, offset) = (sizes(field("local")?.0, 1u32)?.1, sizes(field("offset")?.0, 0)?.1);
        let divides = |axis: usize| global[axis] > 0 && u64::is_multiple_of(global[axis], local[axis].into());
        ensure!((0..3).all(divides), "each global size must be a positive multiple of the local size");
        let (inputs, source) = field("arguments")?;
        let inputs: Vec<Input> = inputs.split_whitespace().map(str::parse).collect::<Result<_>>()?;
        for (parameter, input) in inputs.iter().enumerate() {
            if let Input::Same(other) = *input {
                ensure!(matches!(inputs[..parameter].get(other), Some(Input::Buffer(..))), "`{input}` names no buffer");
            }
        }
        Ok(Case { range: NdRange { dimensions, offset, global, local }, inputs, source: source.to_owned() })
    }
}

/// How many sizes there are, and all three.
fn sizes<T: FromStr + Copy>(text: &str, unused: T) -> Result<(u32, [T; 3])> {
    let given: Option<Vec<T>> = text.split_whitespace().map(|word| word.parse().ok()).collect();
    let given = given.filter(|given| (1..=3).contains(&given.len()));
    let given = given.with_context(|| format!("`{}` is not one, two or three sizes", text.trim()))?;
    Ok((given.len() as u32, std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(unused))))
}

impl Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Input::Buffer(Fill::Bits, bytes) => write!(formatter, "bits={bytes}"),
            Input::Buffer(Fill::Small, bytes) => write!(formatter, "small={bytes}"),
            Input::Buffer(Fill::Reals, bytes) => write!(formatter, "reals={bytes}"),
            Input::Buffer(Fill::Failures, bytes) => write!(formatter, "failures={bytes}"),
            Input::Same(parameter) => write!(formatter, "same={parameter}"),
            Input::Local(bytes) => write!(formatter, "local={bytes}"),
            Input::Int(value) => write!(formatter, "int={value}"),
        }
    }
}

impl FromStr for Input {
    type Err = Error;

    fn from_str(text: &str) -> Result<Input> {
        let parts = text.split_once('=').and_then(|(kind, number)| Some((kind, number.parse::<u32>().ok()?)));
        Ok(match parts {
            Some(("bits", bytes)) => Input::Buffer(Fill::Bits, bytes as usize),
            Some(("small", bytes)) => Input::Buffer(Fill::Small, bytes as usize),
            Some(("reals", bytes)) => Input::Buffer(Fill::Reals, bytes as usize),
            Some(("failures", bytes)) => Input::Buffer(Fill::Failures, bytes as usize),
            Some(("same", parameter)) => Input::Same(parameter as usize),
            Some(("local", bytes)) => Input::Local(bytes as usize),
            Some(("int", value)) => Input::Int(value),
            _ => bail!("`{text}` is not one of bits=N, small=N, reals=N, failures=N, same=N, local=N and int=N"),
        })
    }
}
