//! From a name to a row of the table. Some names carry a type, a width or a rounding mode as well.

use lanewright_ir::Rounding;

use super::Call;
use super::table::TABLE;
use crate::types::{Scalar, Type, split_width};

pub const EXPECT: &str = "__builtin_expect";

/// The functions that have `native_` and `half_` forms.
const NATIVE: &[&str] =
    &["cos", "divide", "exp", "exp10", "exp2", "log", "log10", "log2", "powr", "recip", "rsqrt", "sin", "sqrt", "tan"];

/// Starts of names, and the part of OpenCL C that they belong to.
const UNSUPPORTED: &[(&[&str], &str)] = &[
    (&["read_image", "write_image", "get_image_", "image1d_", "image2d_", "image3d_", "sampler_t"], "images"),
    (&["CLK_ADDRESS_", "CLK_FILTER_", "CLK_NORMALIZED_"], "images"),
    (&["printf"], "printing"),
    (&["sub_group_", "intel_sub_group_", "get_sub_group_", "get_max_sub_group_", "get_num_sub_groups"], "sub-groups"),
    (&["work_group_all", "work_group_any", "work_group_broadcast"], "work-group collectives"),
    (&["work_group_reduce_", "work_group_scan_"], "work-group collectives"),
    (&["atomic_", "ATOMIC_", "memory_order"], "C11 atomics"),
    (&["async_work_group_", "wait_group_events", "event_t"], "asynchronous copies"),
    (&["read_pipe", "write_pipe", "reserve_id_t", "get_pipe_"], "pipes"),
    (&["enqueue_kernel", "get_default_queue", "queue_t", "ndrange_", "clk_event_t"], "launching from the device"),
    (&["to_global", "to_local", "to_private", "get_fence"], "tests of a generic pointer's address space"),
    (&["__asm"], "inline assembly"),
];

pub fn exists(name: &str) -> bool {
    name == EXPECT || reinterpreted_type(name).is_some() || find(name, 0).is_some()
}

/// The `T` of `as_T`.
pub fn reinterpreted_type(name: &str) -> Option<Type> {
    Type::from_name(name.strip_prefix("as_")?).filter(|&ty| ty != Type::BOOL)
}

pub fn unsupported_feature(name: &str) -> Option<&'static str> {
    let found = UNSUPPORTED.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
    let feature = found.map(|row| row.1).or(match name {
        "pipe" => Some("pipes"),
        "asm" => Some("inline assembly"),
        _ => None,
    });
    feature.filter(|_| !exists(name))
}

/// The function of this name, with its generic type still to be deduced. `arguments` only chooses among namesakes.
pub fn find(name: &str, arguments: usize) -> Option<Call> {
    if let Some(rest) = name.strip_prefix("convert_") {
        return conversion(rest);
    }
    if name.starts_with("vload") || name.starts_with("vstore") {
        return vector_access(name);
    }
    if let Some(stem) = name.strip_prefix("native_").or(name.strip_prefix("half_")).filter(|stem| NATIVE.contains(stem))
    {
        let call = row(stem, arguments).or_else(|| row(&format!("native_{stem}"), arguments))?;
        return Some(Call { is_relaxed: true, ..call });
    }
    match name.strip_prefix("atom_") {
        Some(stem) => row(&format!("atomic_{stem}"), arguments),
        None => row(name, arguments),
    }
}

fn row(name: &str, arguments: usize) -> Option<Call> {
    let namesakes = TABLE.iter().filter(|builtin| builtin.name == name);
    Some(Call {
        builtin: namesakes.min_by_key(|builtin| builtin.parameters.len() != arguments)?,
        element: Scalar::Int,
        width: 1,
        width_is_named: false,
        is_relaxed: false,
        target: Scalar::Int,
        saturates: false,
        rounding: None,
    })
}

/// `float4`, `uchar_sat_rte` and so on.
fn conversion(name: &str) -> Option<Call> {
    let (name, rounding) = split_rounding(name);
    let (name, saturates) = name.strip_suffix("_sat").map_or((name, false), |name| (name, true));
    let ty = Type::from_name(name)?;
    let target = ty.element().filter(|&target| !matches!(target, Scalar::Bool | Scalar::Half))?;
    let call = Call { target, width: ty.width(), width_is_named: true, saturates, rounding, ..row("convert_", 1)? };
    (!(saturates && target.is_float())).then_some(call)
}

fn vector_access(name: &str) -> Option<Call> {
    let (name, rounding) = split_rounding(name);
    let (stem, width) = split_width(name)?;
    let is_half = stem.ends_with("_half");
    let is_valid = (is_half || width > 1) && (rounding.is_none() || (is_half && stem.starts_with("vstore")));
    is_valid.then_some(Call { width, width_is_named: true, rounding, ..row(stem, 0)? })
}

fn split_rounding(name: &str) -> (&str, Option<Rounding>) {
    match name.rsplit_once('_') {
        Some((stem, "rte")) => (stem, Some(Rounding::NearestEven)),
        Some((stem, "rtz")) => (stem, Some(Rounding::TowardZero)),
        Some((stem, "rtp")) => (stem, Some(Rounding::Up)),
        Some((stem, "rtn")) => (stem, Some(Rounding::Down)),
        _ => (name, None),
    }
}
