//! A kernel of a built program, and the checks on a launch of it.

use lanewright_compiler::Usage;
use lanewright_ir::{Function, FunctionId, KernelParam, NdRange, ParamKind, Type};

use crate::accelerator::GroupSizes;
use crate::program::KernelState;
use crate::shape::Room;
use crate::{Argument, Device, ErrorKind, Program, Result, Shape};

#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Program,
    pub(crate) index: usize,
}

impl Kernel {
    pub fn id(&self) -> FunctionId {
        self.state().id
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn device(&self) -> &Device {
        &self.program.0.device
    }

    pub fn name(&self) -> &str {
        &self.function().name
    }

    pub fn params(&self) -> &[KernelParam] {
        &self.description().params
    }

    pub fn required_group_size(&self) -> Option<[u32; 3]> {
        self.description().required_group_size
    }

    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size().unwrap_or(self.device().limits().sub_group_size)
    }

    pub fn required_sub_group_size(&self) -> Option<u32> {
        self.description().required_sub_group_size
    }

    /// As the source spells them.
    pub fn attributes(&self) -> &str {
        &self.description().attributes
    }

    pub fn usage(&self) -> Usage {
        let usage = &self.state().usage;
        *usage.get().unwrap_or_else(|| {
            let _delay = crate::delay_forks();
            usage.get_or_init(|| Usage::of(self.program.module(), self.id()))
        })
    }

    pub fn param_type(&self, index: usize) -> Type {
        self.function()[self.function().params()[index]].ty
    }

    /// The size of a parameter that is passed by value.
    pub fn value_size(&self, index: usize) -> Option<usize> {
        match self.params()[index].kind {
            ParamKind::Scalar => Some(self.param_type(index).bytes() as usize),
            ParamKind::Bytes(layout) => Some(layout.size as usize),
            ParamKind::Buffer { .. } | ParamKind::Local { .. } | ParamKind::Image(..) | ParamKind::Sampler => None,
        }
    }

    /// The local memory of one group, with these arguments.
    pub fn local_bytes<'a>(&self, arguments: impl IntoIterator<Item = &'a Argument>) -> u64 {
        let size = |argument: &Argument| if let Argument::Local(size) = *argument { size } else { 0 };
        arguments.into_iter().map(size).fold(self.usage().local_bytes, u64::saturating_add)
    }

    /// Checks a shape, and picks a group size if it has none.
    pub fn range(&self, shape: &Shape) -> Result<NdRange> {
        let device = self.device();
        let units = device.description().map_or(device.threads(), |description| description.compute_units);
        let is_decided = shape.local.is_some() || self.required_group_size().is_some();
        let sizes = match &self.program.0.code {
            Some(code) if !is_decided => code.group_sizes(self.id())?,
            _ => GroupSizes { most: self.max_group_size()?, ..Room::CPU_SIZES },
        };
        shape.resolve(self.description(), &Room { sizes, extent: device.limits().group_extent, units })
    }

    /// An accelerator may have to compile the kernel to know.
    pub fn max_group_size(&self) -> Result<u64> {
        self.program.0.code.as_ref().map_or(Ok(Room::CPU_SIZES.most), |code| code.most_work_items(self.id()))
    }

    pub fn group_sizes(&self) -> Result<GroupSizes> {
        self.program.0.code.as_ref().map_or(Ok(Room::CPU_SIZES), |code| code.group_sizes(self.id()))
    }

    /// The same kernel for another device, which has its own copy of the program's variables.
    pub fn on(&self, device: &Device) -> Result<Kernel> {
        Ok(Kernel { program: self.program.on(device)?, index: self.index })
    }

    /// Checks an argument for the parameter at `index`, which must exist.
    pub fn check_argument(&self, index: usize, argument: &Argument) -> Result<()> {
        let KernelParam { name, type_name, kind, .. } = &self.params()[index];
        let refuse = |kind: ErrorKind, needed: &str| {
            Err(kind.because(format!("`{type_name} {name}` of `{}` needs {needed}", self.name())))
        };
        match (kind, argument) {
            (ParamKind::Buffer { .. }, Argument::Buffer(_) | Argument::Address(_))
            | (ParamKind::Local { .. }, Argument::Local(1..))
            | (ParamKind::Sampler, Argument::Sampler(_)) => Ok(()),
            (ParamKind::Image(wanted, _), Argument::Image(image)) if *wanted == image.kind => Ok(()),
            (ParamKind::Image(..), Argument::Image(_)) => refuse(ErrorKind::ArgumentKind, "another kind of image"),
            (ParamKind::Image(..) | ParamKind::Sampler, _) => {
                refuse(ErrorKind::ArgumentKind, "an image or a sampler, which only the OpenCL driver can pass")
            }
            (ParamKind::Buffer { .. }, _) => refuse(ErrorKind::ArgumentKind, "a buffer"),
            (ParamKind::Local { .. }, Argument::Local(0)) => refuse(ErrorKind::ArgumentSize, "a size that is not zero"),
            (ParamKind::Local { .. }, _) => refuse(ErrorKind::ArgumentKind, "an amount of local memory"),
            (_, Argument::Value(bytes)) => match self.value_size(index).filter(|&size| size != bytes.len()) {
                Some(size) => refuse(ErrorKind::ArgumentSize, &format!("{size} bytes, and was given {}", bytes.len())),
                None => Ok(()),
            },
            _ => refuse(ErrorKind::ArgumentKind, "a value"),
        }
    }

    pub fn check_argument_count(&self, given: usize) -> Result<()> {
        let wanted = self.params().len();
        if given != wanted {
            let message = format!("`{}` takes {wanted} arguments, and was given {given}", self.name());
            return Err(ErrorKind::ArgumentCount.because(message));
        }
        Ok(())
    }

    pub(crate) fn check_arguments(&self, arguments: &[Argument]) -> Result<()> {
        self.check_argument_count(arguments.len())?;
        arguments.iter().enumerate().try_for_each(|(index, argument)| self.check_argument(index, argument))?;
        let (needed, limit) = (self.local_bytes(arguments), self.device().limits().local_memory);
        if needed > limit {
            let message = format!("`{}` needs {needed} bytes of local memory, and the limit is {limit}", self.name());
            return Err(ErrorKind::Limit.because(message));
        }
        Ok(())
    }

    pub(crate) fn state(&self) -> &KernelState {
        &self.program.0.kernels[self.index]
    }

    fn function(&self) -> &Function {
        &self.program.module().functions[self.id()]
    }

    fn description(&self) -> &lanewright_ir::Kernel {
        self.function().kernel.as_ref().expect("only kernels have a `KernelState`")
    }
}
