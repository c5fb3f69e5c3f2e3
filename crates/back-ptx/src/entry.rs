//! What a function takes, and what the host must know to launch a kernel.
//!
//! A kernel's own parameters come first, in order, as CUDA would pass them. So most kernels can be launched by any
//! CUDA program. Those that need more list it after them, as [`Extra`]s.

use lanewright_ir::{Function, FunctionId, ParamKind, Type};

use crate::code::Class;
use crate::{Architecture, Error, Unit, names};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Local memory that the text declares. The launch asks for none of it.
    pub static_shared_bytes: u64,
    /// The start of the launch's dynamic shared memory, which holds variables. Local arguments follow it.
    pub reserved_dynamic_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// The bytes of the number, vector or structure with this index among the kernel's arguments.
    Value(usize),
    /// The address of a copy of those bytes in device memory.
    CopyOfValue(usize),
    Buffer(usize),
    /// A `u32`: where the local argument starts in dynamic shared memory. It is a multiple of [`Entry::ALIGNMENT`].
    SharedOffset(usize),
    Extra(Extra),
}

/// What CUDA does not tell a kernel. Each is 64 bits wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    Dimensions,
    /// These four are taken only by code for facts with an offset or short groups, whose launch may be several grids.
    GlobalOffset(u8),
    GlobalSize(u8),
    GroupCount(u8),
    /// The id of this grid's first group.
    FirstGroup(u8),
    /// The address of the launch's log.
    PrintLog,
    /// The address of a `u32` that starts as zero.
    Failure,
}

impl Extra {
    pub(crate) fn name(self) -> String {
        let along = |name: &str, axis: u8| format!("$${name}_{}", ["x", "y", "z"][usize::from(axis)]);
        match self {
            Extra::Dimensions => "$$dimensions".into(),
            Extra::GlobalOffset(axis) => along("global_offset", axis),
            Extra::GlobalSize(axis) => along("global_size", axis),
            Extra::GroupCount(axis) => along("group_count", axis),
            Extra::FirstGroup(axis) => along("first_group", axis),
            Extra::PrintLog => "$$print_log".into(),
            Extra::Failure => "$$failure".into(),
        }
    }
}

impl Entry {
    /// That of the widest OpenCL type.
    pub const ALIGNMENT: u64 = 128;
    const MAX_PARAMETER_BYTES: u64 = 4096;

    pub(crate) fn of(unit: &Unit, id: FunctionId) -> Result<Entry, Error> {
        let function = &unit.module.functions[id];
        let parameters: Vec<Parameter> = parameters(unit, id).collect();
        let append = |end: u64, &parameter: &Parameter| match form(function, parameter) {
            Form::Scalar(_, size) => end.next_multiple_of(size) + size,
            Form::Bytes(layout) => end.next_multiple_of(layout.align.into()) + layout.size,
        };
        let (bytes, most) = (parameters.iter().fold(0, append), Entry::MAX_PARAMETER_BYTES);
        if bytes > most {
            return Err(Error::Limit(format!(
                "`{}` takes {bytes} bytes of arguments; PTX allows {most}",
                function.name
            )));
        }
        let (static_shared_bytes, reserved_dynamic_bytes) = unit.layout.shared_bytes(id);
        Ok(Entry { name: names::identifier(&function.name), parameters, static_shared_bytes, reserved_dynamic_bytes })
    }
}

pub(crate) fn function_name(function: &Function, id: FunctionId) -> String {
    if function.kernel.is_some() { names::identifier(&function.name) } else { names::numbered(&function.name, 'n', id) }
}

pub(crate) fn parameter_name(function: &Function, index: usize) -> String {
    names::indexed(function.kernel.as_ref().map_or("", |kernel| &kernel.params[index].name), 'p', index)
}

/// The type in which a scalar is passed to a function that is no kernel, or back.
pub(crate) fn passed_as(ty: Type) -> &'static str {
    if Class::of(ty) == Class::Long { "b64" } else { "b32" }
}

/// Writes all that comes before a function's body.
pub(crate) fn declare(unit: &Unit, id: FunctionId, text: &mut String) {
    let function = &unit.module.functions[id];
    let line = |(index, parameter): (usize, Parameter)| {
        let name = if let Parameter::Extra(extra) = parameter { extra.name() } else { parameter_name(function, index) };
        match form(function, parameter) {
            Form::Scalar(ty, _) => format!("\n    .param .{ty} {name}"),
            Form::Bytes(layout) => format!("\n    .param .align {} .b8 {name}[{}]", layout.align, layout.size.max(1)),
        }
    };
    let list = parameters(unit, id).enumerate().map(line).collect::<Vec<_>>().join(",");
    let kind = match (&function.kernel, function.result) {
        (Some(_), _) => ".visible .entry".into(),
        (None, Type::Void) => ".func".into(),
        (None, ty) => format!(".func (.param .{} $$result)", passed_as(ty)),
    };
    *text += "\n";
    if let (Some(_), (_, reserved @ 1..)) = (&function.kernel, unit.layout.shared_bytes(id)) {
        *text += &format!(
            "// Launch with {reserved} bytes of dynamic shared memory, and its local arguments' after them.\n"
        );
    }
    for parameter in parameters(unit, id) {
        if let Parameter::CopyOfValue(index) = parameter {
            *text +=
                &format!("// Pass {} as the address of a copy in device memory.\n", parameter_name(function, index));
        }
    }
    *text += &format!("{kind} {}({list}\n)\n", function_name(function, id));
    if let Some([x, y, z]) = group_size(unit, function) {
        *text += &format!(".reqntid {x}, {y}, {z}\n");
    }
}

/// The size of a kernel's groups, if all have the same known one.
pub(crate) fn group_size(unit: &Unit, function: &Function) -> Option<[u32; 3]> {
    let required = function.kernel.as_ref()?.required_group_size;
    unit.options.launch.map(|launch| launch.local).or(required)
}

/// Refuses a kernel that no NVIDIA GPU can launch.
pub(crate) fn check(unit: &Unit, function: &Function) -> Result<(), Error> {
    let (Some(kernel), name) = (&function.kernel, &function.name) else { return Ok(()) };
    if let Some(image) = kernel.params.iter().find(|it| matches!(it.kind, ParamKind::Image(..) | ParamKind::Sampler)) {
        let message =
            format!("`{} {}` of `{name}`: images and samplers are not supported in PTX", image.type_name, image.name);
        return Err(Error::Unsupported(message));
    }
    let (size, warp) = (kernel.sub_group_size(), Architecture::WARP_SIZE);
    if size > warp {
        return Err(Error::Limit(format!("`{name}` requires sub-groups of {size}, and a warp has {warp} lanes")));
    }
    let (most, extent) = (Architecture::MAX_GROUP_SIZE, Architecture::MAX_GROUP_EXTENT);
    let is_too_large =
        |size: &[u32; 3]| (0..3).any(|axis| size[axis] > extent[axis]) || size.iter().product::<u32>() > most;
    if let Some([x, y, z]) = group_size(unit, function).filter(is_too_large) {
        let limits = format!("{most} work-items, and {} in z", extent[2]);
        return Err(Error::Limit(format!("`{name}` has groups of {x},{y},{z}, and NVIDIA's limit is {limits}")));
    }
    Ok(())
}

fn parameters(unit: &Unit, id: FunctionId) -> impl Iterator<Item = Parameter> {
    let function = &unit.module.functions[id];
    let own = move |index: usize| match function.kernel.as_ref().map(|kernel| kernel.params[index].kind) {
        Some(ParamKind::Buffer { .. }) => Parameter::Buffer(index),
        Some(ParamKind::Local { .. }) => Parameter::SharedOffset(index),
        Some(ParamKind::Bytes(_)) if !unit.layout.is_passed_by_value(id, index) => Parameter::CopyOfValue(index),
        _ => Parameter::Value(index),
    };
    (0..function.params().len()).map(own).chain(unit.extras[id].iter().copied().map(Parameter::Extra))
}

enum Form {
    /// With its size.
    Scalar(&'static str, u64),
    Bytes(lanewright_ir::Layout),
}

fn form(function: &Function, parameter: Parameter) -> Form {
    let Parameter::Value(index) = parameter else {
        return if let Parameter::SharedOffset(_) = parameter {
            Form::Scalar("u32", 4)
        } else {
            Form::Scalar("u64", 8)
        };
    };
    let ty = function[function.params()[index]].ty;
    match function.kernel.as_ref().map(|kernel| kernel.params[index].kind) {
        Some(ParamKind::Bytes(layout)) => Form::Bytes(layout),
        Some(_) => Form::Scalar(crate::select::stored_as(ty), ty.bytes().into()),
        None => Form::Scalar(passed_as(ty), 8),
    }
}
