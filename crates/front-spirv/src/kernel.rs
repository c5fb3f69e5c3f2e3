//! Entry points, and what the host is told about them.

use lanewright_front_clc::SUB_GROUP_SIZES;
use lanewright_front_clc::shared::Scalar;
use lanewright_ir::{self as ir, AddressSpace, Function, Kernel, KernelParam, Layout, ParamKind};
use spirv::ExecutionMode;

use crate::annotations::Decorations;
use crate::binary::{Id, Words};
use crate::fault::{Result, malformed, require, unsupported};
use crate::support::check_execution_model;
use crate::types::{Kind, Type};
use crate::unit::{Routine, Unit};

pub struct EntryPoint {
    pub function: Id,
    pub name: String,
}

/// A function's execution modes.
#[derive(Clone, Copy, Default)]
pub struct Modes {
    group_size: Option<Sizes>,
    group_size_hint: Option<Sizes>,
    type_hint: Option<u32>,
    sub_group_size: Option<u32>,
}

#[derive(Clone, Copy)]
enum Sizes {
    Literals([u32; 3]),
    Constants([Id; 3]),
}

impl EntryPoint {
    pub fn new(operands: Words) -> Result<EntryPoint> {
        check_execution_model(operands)?;
        Ok(EntryPoint { function: operands.get(1)?, name: operands.string(2)?.0 })
    }
}

impl Unit<'_> {
    pub fn add_mode(&mut self, operands: Words) -> Result<()> {
        let modes = self.modes.entry(operands.get(0)?).or_default();
        let three = || Ok([operands.get(2)?, operands.get(3)?, operands.get(4)?]);
        match operands.named(1, "execution mode", ExecutionMode::from_u32)? {
            ExecutionMode::LocalSize => modes.group_size = Some(Sizes::Literals(three()?)),
            ExecutionMode::LocalSizeId => modes.group_size = Some(Sizes::Constants(three()?)),
            ExecutionMode::LocalSizeHint => modes.group_size_hint = Some(Sizes::Literals(three()?)),
            ExecutionMode::LocalSizeHintId => modes.group_size_hint = Some(Sizes::Constants(three()?)),
            ExecutionMode::VecTypeHint => modes.type_hint = Some(operands.get(2)?),
            ExecutionMode::SubgroupSize => match operands.get(2)? {
                size if SUB_GROUP_SIZES.contains(&size) => modes.sub_group_size = Some(size),
                size => return unsupported(format_args!("a sub-group size of {size}")),
            },
            ExecutionMode::ContractionOff => self.contracts = false,
            other => return unsupported(format_args!("the execution mode {other:?}")),
        }
        Ok(())
    }

    /// The kernel's function, with no body yet.
    pub fn declare_kernel(&mut self, entry: &EntryPoint, routine: &Routine) -> Result<Function> {
        require(!routine.body.is_empty(), "a kernel has no body")?;
        require(routine.result.leaves()?.is_empty(), "a kernel has a result")?;
        self.scalars.spend((routine.parameters.len() + self.annotations.strings.len()) as u64)?;
        let spelled = self.spelled_types(&entry.name);
        let (mut types, mut params) = (Vec::new(), Vec::new());
        for (index, (id, ty)) in routine.parameters.iter().enumerate() {
            let name = self.annotations.parameter_name(&entry.name, index).or(self.annotations.name(*id));
            let name = name.map_or(format!("arg{index}"), str::to_owned);
            let spelling = spelled.get(index).copied();
            let (passed, param) = self.parameter(name, spelling, ty, self.annotations.of(*id))?;
            types.push(passed);
            params.push(param);
        }
        let modes = self.modes.get(&routine.id).copied().unwrap_or_default();
        let (group_size, hint) = (self.sizes(modes.group_size)?, self.sizes(modes.group_size_hint)?);
        let attributes = [
            group_size.map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})")),
            hint.map(|[x, y, z]| format!("work_group_size_hint({x},{y},{z})")),
            modes.type_hint.and_then(hinted_type).map(|name| format!("vec_type_hint({name})")),
            modes.sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
        ];
        let mut function = Function::new(&entry.name, &types, ir::Type::Void);
        function.kernel = Some(Kernel {
            params,
            required_group_size: group_size,
            required_sub_group_size: modes.sub_group_size,
            allows_short_groups: !self.has_uniform_groups,
            attributes: attributes.into_iter().flatten().collect::<Vec<_>>().join(" "),
        });
        Ok(function)
    }

    fn sizes(&self, sizes: Option<Sizes>) -> Result<Option<[u32; 3]>> {
        let constant = |id| Ok(u32::try_from(self.integer(id)?).unwrap_or(0));
        let sizes = match sizes {
            None => return Ok(None),
            Some(Sizes::Literals(sizes)) => sizes,
            Some(Sizes::Constants([x, y, z])) => [constant(x)?, constant(y)?, constant(z)?],
        };
        require(!sizes.contains(&0), "a group size is zero").map(|()| Some(sizes))
    }

    /// The types of a kernel's parameters as its source has them, from the string in which Clang's translator keeps them.
    fn spelled_types(&self, kernel: &str) -> Vec<&str> {
        let prefix = format!("kernel_arg_type.{kernel}.");
        let list = self.annotations.strings.values().find_map(|text| text.strip_prefix(&prefix));
        list.map_or(Vec::new(), |list| list.split_terminator(',').collect())
    }

    fn parameter(
        &self,
        name: String,
        spelling: Option<&str>,
        ty: &Type,
        decorations: &Decorations,
    ) -> Result<(ir::Type, KernelParam)> {
        let pointee = self.pointee(ty).ok();
        let data = pointee.as_deref().unwrap_or(ty);
        let element_size = data.layout.size.max(1);
        let align = data.layout.align.max(decorations.alignment.unwrap_or(1));
        let kind = match ty.kind {
            Kind::Int(8 | 16 | 32 | 64) | Kind::Float(_) => ParamKind::Scalar,
            Kind::Image(kind, access) => ParamKind::Image(kind, access),
            Kind::Sampler => ParamKind::Sampler,
            Kind::Pointer(AddressSpace::Local, _) => ParamKind::Local { element_size },
            Kind::Pointer(AddressSpace::Private, _) | Kind::Vector(..) | Kind::Struct(_) | Kind::Array(..) => {
                ParamKind::Bytes(Layout { align, ..data.layout })
            }
            Kind::Pointer(..) => ParamKind::Buffer { element_size },
            _ => return malformed(format_args!("the host cannot pass the kernel's parameter `{name}`")),
        };
        let passed = match kind {
            ParamKind::Bytes(_) => ir::Type::Pointer(AddressSpace::Constant),
            _ => ty.leaves()?[0].ty,
        };
        let is_pointer = matches!(kind, ParamKind::Buffer { .. } | ParamKind::Local { .. });
        let spelled_as =
            |is_signed| number_name(data, is_signed).as_deref() == spelling.map(|s| s.trim_end_matches('*'));
        let is_signed = decorations.is_signed.or([true, false].into_iter().find(|&is_signed| spelled_as(is_signed)));
        let number = number_name(data, is_signed.unwrap_or(true));
        let derived = match kind {
            ParamKind::Image(kind, _) => format!("image{}_t", kind.name()),
            ParamKind::Sampler => "sampler_t".to_owned(),
            _ => number.as_deref().unwrap_or("struct").to_owned() + if is_pointer { "*" } else { "" },
        };
        let sign = if is_signed.is_none() && !data.is_float() { KernelParam::SIGNLESS } else { "" };
        let param = KernelParam {
            name,
            kind,
            type_name: spelling.map_or(derived, str::to_owned),
            element_name: number.map(|name| format!("{sign}{name}")),
            is_const: is_pointer && (decorations.is_read_only || passed == ir::Type::Pointer(AddressSpace::Constant)),
            is_volatile: is_pointer && decorations.is_volatile,
            is_restrict: is_pointer && decorations.is_restrict,
            // The library tests an image's format and a sampler's bits, which then fold away.
            is_specialized: passed.is_handle(),
        };
        Ok((passed, param))
    }
}

fn number_name(ty: &Type, is_signed: bool) -> Option<String> {
    Some(vector_name(ty.scalar(is_signed).ok()?, ty.width().into()))
}

fn vector_name(scalar: Scalar, width: u32) -> String {
    if width > 1 { format!("{}{width}", scalar.name()) } else { scalar.name().to_owned() }
}

fn hinted_type(hint: u32) -> Option<String> {
    use Scalar::*;
    Some(vector_name(*[Char, Short, Int, Long, Half, Float, Double].get(hint as usize & 0xffff)?, hint >> 16))
}
