//! Runs a launch in the interpreter, with or without its checks.

use lanewright_compiler::Check;
use lanewright_interp::{Checks, Region, Traits};
use lanewright_ir::{self as ir, AddressSpace, NdRange};

use crate::launch::Bound;
use crate::{Buffer, Result, faults};

/// Some memory that a kernel may reach.
struct Reachable<'a> {
    name: &'a str,
    buffer: &'a Buffer,
    address: u64,
    element_size: Option<u64>,
    is_constant: bool,
}

impl<'a> Reachable<'a> {
    fn plain(name: &'a str, buffer: &'a Buffer) -> Reachable<'a> {
        Reachable { name, buffer, address: buffer.address(), element_size: None, is_constant: false }
    }

    fn traits(&self) -> Traits<'a> {
        let is_read_only = self.is_constant || self.buffer.is_read_only_to_kernels();
        Traits { element_size: self.element_size, is_read_only, marks: self.buffer.marks() }
    }
}

impl Bound {
    /// With `shared`, the kernel may follow the host's pointers into those allocations.
    pub fn interpret(&self, range: &NdRange, shared: Option<&[Buffer]>) -> Result<()> {
        self.claim()?;
        let (kernel, module, check) = (&self.kernel, self.kernel.program.module(), self.kernel.device().tuning().check);
        let mut arguments = self.arguments.clone();
        let mut reachable = Vec::new();
        for &(index, ref buffer) in &self.buffers {
            let param = &kernel.params()[index];
            let mut own = Reachable::plain(&param.name, buffer);
            own.element_size = faults::element_size(param);
            own.is_constant = kernel.param_type(index).address_space() == Some(AddressSpace::Constant);
            if let (ir::Argument::Memory { address, .. }, Some(_), None) = (&mut arguments[index], check, shared) {
                (*address, own.address) = (buffer.distant_address(), buffer.distant_address());
            }
            reachable.push(own);
        }
        reachable.extend(self.beyond_arguments(shared.unwrap_or_default()));

        let regions: Vec<Region> = reachable
            .iter()
            .map(|it| Region { name: it.name, address: it.address, bytes: it.buffer.as_atomics() })
            .collect();
        let addresses = self.variable_addresses();
        let (found, outcome) = match check {
            None => (Vec::new(), lanewright_interp::run(module, kernel.id(), range, &arguments, &addresses, &regions)),
            Some(check) => {
                let traits: Vec<Traits> = reachable.iter().map(Reachable::traits).collect();
                let checks = Checks { traits: &traits, only_bounds: check == Check::Bounds };
                lanewright_interp::run_checked(module, kernel.id(), range, &arguments, &addresses, &regions, checks)
            }
        };
        self.print();
        faults::report(kernel, found, range, outcome.map_err(Into::into))
    }

    fn beyond_arguments<'a>(&'a self, shared: &'a [Buffer]) -> impl Iterator<Item = Reachable<'a>> {
        let program = &*self.kernel.program.0;
        let variables = program.compiled.module.globals.values().zip(&program.variables);
        let variables = variables.filter(|(_, buffer)| buffer.size() > 0).map(|(variable, buffer)| Reachable {
            is_constant: variable.space == AddressSpace::Constant,
            ..Reachable::plain(&variable.name, buffer)
        });
        let log = self.log.iter().map(|log| Reachable::plain(ir::PRINT_LOG, &log.0));
        variables.chain(log).chain(shared.iter().map(|buffer| Reachable::plain("shared memory", buffer)))
    }
}
