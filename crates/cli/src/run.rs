//! `lanewright run`.

use std::path::Path;

use lanewright_runtime::{Argument, Buffer, Kernel, Settings, Shape};

use crate::arguments::{self, Bound};
use crate::array::Description;
use crate::command_line::{Assignment, Run};
use crate::failure::{Failure, Result};
use crate::output::{self, Staged};
use crate::{devices, faults, report};

pub fn run(command: &Run, settings: Settings) -> Result<()> {
    let program = command.source.build_on(&devices::named(&command.device, command.source.tuned(settings))?)?;
    let kernel = command.source.only_kernel(&program)?;
    let bound = arguments::require_all(&kernel, arguments::bind(&kernel, &command.launch.arguments)?)?;
    let saves: Vec<Save> = command.saves.iter().map(|save| Save::new(&kernel, &bound, save)).collect::<Result<_>>()?;

    let arguments: Vec<Argument> = bound.iter().map(|bound| bound.argument.clone()).collect();
    let constants = kernel.params().iter().zip(&bound).filter(|(param, _)| param.is_const);
    constants.filter_map(|(_, bound)| bound.array()).for_each(|(_, buffer)| buffer.forbid_writes_by_kernels());
    launch(&kernel, &command.launch.shape(&[]), &arguments)?;
    report::tell_about_passes(program.device().tuning(), program.module());

    if saves.is_empty() {
        return output::print(&summary(&kernel, &bound)?);
    }
    // Every file is complete before any takes the place of an older one.
    let staged: Vec<Staged> = saves.iter().map(Save::stage).collect::<Result<_>>()?;
    staged.into_iter().try_for_each(Staged::commit)
}

#[expect(unsafe_code, reason = "generated code is entered here")]
fn launch(kernel: &Kernel, shape: &Shape, arguments: &[Argument]) -> Result<()> {
    // SAFETY: running the user's kernel, as C would, is what this process is for. Its buffers are guarded, and
    // nothing else touches them until it has finished.
    let command = unsafe { kernel.launch(shape, arguments) }?;
    Ok(faults::blaming_the_kernel(|| kernel.device().run(command))?)
}

struct Save<'a> {
    path: &'a Path,
    array: (&'a Description, &'a Buffer),
}

impl<'a> Save<'a> {
    fn new(kernel: &Kernel, bound: &'a [Bound], Assignment { name, value }: &'a Assignment) -> Result<Save<'a>> {
        let array = bound[arguments::position(kernel, name)?].array();
        let array = array
            .ok_or_else(|| Failure::input(format!("--save {name}: only a global or constant buffer can be saved")))?;
        Ok(Save { path: Path::new(value), array })
    }

    fn stage(&self) -> Result<Staged> {
        let (description, buffer) = self.array;
        Staged::write(self.path, |file| description.write(buffer, file))
    }
}

/// A line for each buffer that the kernel may have written.
fn summary(kernel: &Kernel, bound: &[Bound]) -> Result<String> {
    let mut text = String::new();
    for (param, bound) in kernel.params().iter().zip(bound).filter(|(param, _)| !param.is_const) {
        if let Some((description, buffer)) = bound.array() {
            text += &format!("{} = {}\n", param.name, description.preview(buffer)?);
        }
    }
    Ok(text)
}
