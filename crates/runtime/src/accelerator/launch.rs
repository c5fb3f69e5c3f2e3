//! Turns a checked launch into a command for an accelerator.

use std::sync::Arc;

use lanewright_ir::{self as ir, AddressSpace, LaunchFacts, NdRange};

use super::{Accelerator, Code, Operand};
use crate::{Argument, Buffer, Command, ErrorKind, Intent, Kernel, Result};

impl Kernel {
    pub(crate) fn launch_on(
        &self,
        accelerator: &Arc<dyn Accelerator>,
        code: &dyn Code,
        range: &NdRange,
        arguments: &[Argument],
    ) -> Result<Command> {
        let lowered = arguments.iter().map(|argument| self.lower(argument)).collect::<Result<Vec<_>>>()?;
        let facts = LaunchFacts::of(range, &lowered).specializing(self.params(), |index| Some(lowered[index]));
        if !facts.disjoint_buffers {
            self.refuse_hidden_overlap(arguments)?;
        }
        let prepared = code.prepare(self.id(), range, &facts)?;
        let (kernel, accelerator, arguments) = (self.clone(), accelerator.clone(), arguments.to_vec());
        Ok(Command::host(move || {
            let operand = |(index, argument)| kernel.operand(&accelerator, index, argument);
            let outcome = prepared(&arguments.iter().enumerate().map(operand).collect::<Result<Vec<_>>>()?);
            // The host reads and writes its own memory without telling us, so that is handed back at once.
            let mut borrowed = buffers(&arguments).filter(|buffer| buffer.is_the_hosts());
            outcome.and(borrowed.try_for_each(|buffer| buffer.claim(Intent::Change)))
        }))
    }

    /// As far as the facts of a launch depend on it. Mirrors overlap just where the host's bytes do.
    fn lower(&self, argument: &Argument) -> Result<ir::Argument> {
        let refuse = |what: &str| {
            let (name, device) = (self.name(), self.device().name());
            Err(ErrorKind::ArgumentKind.because(format!("`{name}` is given {what}, which {device} does not support")))
        };
        Ok(match argument {
            Argument::Value(bytes) => ir::Argument::scalar(bytes),
            Argument::Buffer(buffer) => {
                let (address, size) = buffer.as_ref().map_or((0, 0), |buffer| (buffer.address(), buffer.size() as u64));
                ir::Argument::Memory { address, size }
            }
            Argument::Local(size) => ir::Argument::Local(*size),
            Argument::Address(_) => return refuse("a pointer into the host's memory"),
            Argument::Image(_) | Argument::Sampler(_) => return refuse("an image or a sampler"),
        })
    }

    /// Two buffers over the same memory of the host's would have a mirror each, and not see each other's writes.
    fn refuse_hidden_overlap(&self, arguments: &[Argument]) -> Result<()> {
        let all = || buffers(arguments).zip(0..);
        let is_written = |buffer: &Buffer| {
            let is_it =
                |argument: &Argument| matches!(argument, Argument::Buffer(Some(it)) if std::ptr::eq(it, buffer));
            arguments.iter().position(is_it).is_some_and(|index| self.intent(index, buffer) != Intent::Read)
        };
        let clash = |a: &Buffer, b: &Buffer| a.overlaps(b) && !a.is_kin_to(b) && (is_written(a) || is_written(b));
        if all().any(|(a, count)| all().take(count).any(|(b, _)| clash(a, b))) {
            let message = format!("two buffers of `{}` lie over the same memory of the host's", self.name());
            return Err(ErrorKind::ArgumentKind.because(message));
        }
        Ok(())
    }

    fn operand(&self, accelerator: &Arc<dyn Accelerator>, index: usize, argument: &Argument) -> Result<Operand> {
        Ok(match argument {
            Argument::Value(bytes) => Operand::Value(bytes.clone()),
            Argument::Buffer(Some(buffer)) if buffer.size() > 0 => {
                let (memory, offset) = buffer.lend_to(accelerator, self.intent(index, buffer))?;
                Operand::Memory { memory, offset, size: buffer.size() }
            }
            Argument::Local(size) => Operand::Local(*size),
            _ => Operand::Null,
        })
    }

    /// C may cast `const` away, so that is believed only of the host's own memory, which may not be writable.
    fn intent(&self, index: usize, buffer: &Buffer) -> Intent {
        let is_constant = self.param_type(index).address_space() == Some(AddressSpace::Constant);
        if is_constant || self.params()[index].is_const && buffer.is_the_hosts() {
            Intent::Read
        } else {
            Intent::Change
        }
    }
}

fn buffers(arguments: &[Argument]) -> impl Iterator<Item = &Buffer> {
    arguments.iter().filter_map(|argument| if let Argument::Buffer(buffer) = argument { buffer.as_ref() } else { None })
}
