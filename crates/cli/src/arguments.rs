//! Matches each `--arg` with its parameter, and makes the argument that the parameter needs.

use std::path::Path;

use lanewright_ir::{KernelParam, ParamKind};
use lanewright_runtime::{Argument, Buffer, Element, Kernel};

use crate::array::{self, Description};
use crate::command_line::Assignment;
use crate::failure::{Failure, Result};
use crate::number;

/// The reason that a value does not suit its parameter.
type Attempt<T> = std::result::Result<T, String>;

const ONLY_THE_DRIVER: &str = "only the OpenCL driver can pass an image or a sampler";

pub struct Bound {
    pub argument: Argument,
    description: Option<Description>,
}

impl Bound {
    /// For a buffer, how to save it and what it holds.
    pub fn array(&self) -> Option<(&Description, &Buffer)> {
        let Argument::Buffer(buffer) = &self.argument else { return None };
        self.description.as_ref().zip(buffer.as_ref())
    }
}

/// One entry for each parameter; `None` where there is no `--arg`.
pub fn bind(kernel: &Kernel, assignments: &[Assignment]) -> Result<Vec<Option<Bound>>> {
    let mut bound: Vec<Option<Bound>> = kernel.params().iter().map(|_| None).collect();
    for Assignment { name, value } in assignments {
        let index = position(kernel, name)?;
        if bound[index].is_some() {
            return Err(Failure::input(format!("--arg {name} is given twice")));
        }
        let declaration = declaration(&kernel.params()[index]);
        let refuse = |reason| Failure::input(format!("--arg {name}={value}, for `{declaration}`: {reason}"));
        bound[index] = Some(convert(kernel, index, value).map_err(refuse)?);
    }
    Ok(bound)
}

pub fn require_all(kernel: &Kernel, bound: Vec<Option<Bound>>) -> Result<Vec<Bound>> {
    if let Some(param) =
        kernel.params().iter().find(|param| matches!(param.kind, ParamKind::Image(..) | ParamKind::Sampler))
    {
        return Err(Failure::input(format!(
            "`{}` takes `{}`, and {ONLY_THE_DRIVER}",
            kernel.name(),
            declaration(param)
        )));
    }
    let missing = kernel.params().iter().zip(&bound).filter(|(_, bound)| bound.is_none());
    let flags: Vec<String> = missing.map(|(param, _)| format!("--arg {}=VALUE", param.name)).collect();
    let complete: Option<Vec<Bound>> = bound.into_iter().collect();
    complete.ok_or_else(|| Failure::input(format!("missing {} for `{}`", flags.join(" "), signature(kernel))))
}

pub fn position(kernel: &Kernel, name: &str) -> Result<usize> {
    let position = kernel.params().iter().position(|param| param.name == name);
    position.ok_or_else(|| Failure::input(format!("there is no parameter `{name}` in `{}`", signature(kernel))))
}

fn signature(kernel: &Kernel) -> String {
    format!("{}({})", kernel.name(), kernel.params().iter().map(declaration).collect::<Vec<_>>().join(", "))
}

fn declaration(param: &KernelParam) -> String {
    format!("{} {}", param.type_name, param.name)
}

fn convert(kernel: &Kernel, index: usize, text: &str) -> Attempt<Bound> {
    let param = &kernel.params()[index];
    let element = Element::of(param);
    let argument = match param.kind {
        ParamKind::Buffer { element_size } => return buffer(text, element, element_size.max(1)),
        ParamKind::Local { element_size } => {
            Argument::Local(count(text.strip_prefix("zeros:").unwrap_or(text))?.saturating_mul(element_size.max(1)))
        }
        ParamKind::Image(..) | ParamKind::Sampler => return Err(ONLY_THE_DRIVER.into()),
        ParamKind::Scalar | ParamKind::Bytes(_) => {
            Argument::value(&value(text, element, kernel.value_size(index).unwrap_or_default())?)
        }
    };
    kernel.check_argument(index, &argument).map_err(|error| error.message)?;
    Ok(Bound { argument, description: None })
}

fn buffer(text: &str, element: Option<Element>, element_size: u64) -> Attempt<Bound> {
    let (description, contents) = match text.strip_prefix("zeros:") {
        Some(length) => (Description::zeros(count(length)?, element, element_size), None),
        None if text.parse::<f64>().is_ok() => return Err("a buffer needs a .npy file or zeros:COUNT".into()),
        None => array::read(Path::new(text), element, element_size)
            .map(|(description, bytes)| (description, Some(bytes)))?,
    };
    let size = description.size().ok_or(array::TOO_LARGE)?;
    let buffer = Buffer::guarded(size).map_err(|error| error.message)?;
    if let Some(contents) = contents {
        buffer.write(&contents);
    }
    Ok(Bound { argument: Argument::Buffer(Some(buffer)), description: Some(description) })
}

fn value(text: &str, element: Option<Element>, size: usize) -> Attempt<Vec<u8>> {
    if Path::new(text).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        let (_, bytes) = array::read(Path::new(text), element, size.max(1) as u64)?;
        return if bytes.len() == size {
            Ok(bytes)
        } else {
            Err("it takes one value, and the file has an array".into())
        };
    }
    let element = element.ok_or("a structure needs a .npy file that holds its bytes")?;
    let lanes = element.lanes;
    let parts: Vec<&str> = text.split(',').map(str::trim).collect();
    if parts.len() != lanes {
        return Err(if lanes == 1 {
            "it takes one number".into()
        } else {
            format!("it takes {lanes} numbers with commas between")
        });
    }
    let parse = |part: &str| {
        let is_unsigned = element.is_signless && !part.starts_with('-');
        number::parse(part, if is_unsigned { element.as_unsigned() } else { element.number })
    };
    let mut bytes = parts.into_iter().map(parse).collect::<Attempt<Vec<_>>>()?.concat();
    bytes.resize(size, 0);
    Ok(bytes)
}

fn count(text: &str) -> Attempt<u64> {
    text.parse().map_err(|_| format!("`{text}` is not a count of elements"))
}
