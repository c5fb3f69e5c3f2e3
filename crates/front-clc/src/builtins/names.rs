//! From a name to a row of the table. Some names carry a type, a width, an operator or a rounding mode as well.

use lanewright_ir::{AddressSpace, Rounding};

use super::work_group::Operator;
use super::{ADD_OVERFLOW, Builtin, Call, MUL_OVERFLOW, SUB_OVERFLOW, clang, table};
use crate::types::{Scalar, Type, split_width};

/// The functions that have `native_` and `half_` forms.
const NATIVE: &[&str] =
    &["cos", "divide", "exp", "exp10", "exp2", "log", "log10", "log2", "powr", "recip", "rsqrt", "sin", "sqrt", "tan"];

const PIPES: &str = "pipes";
const ENQUEUE: &str = "launching from the device";
const ASSEMBLY: &str = "inline assembly";

/// Starts of names, and the part of OpenCL C that they belong to.
const UNSUPPORTED: &[(&[&str], &str)] = &[
    (&["read_pipe", "write_pipe", "reserve_id_t", "get_pipe_", "is_valid_reserve_id", "CLK_NULL_RESERVE_ID"], PIPES),
    (&["reserve_read_pipe", "reserve_write_pipe", "commit_read_pipe", "commit_write_pipe"], PIPES),
    (&["work_group_reserve_", "work_group_commit_", "sub_group_reserve_", "sub_group_commit_"], PIPES),
    (&["enqueue_kernel", "enqueue_marker", "get_default_queue", "get_kernel_", "queue_t", "ndrange_"], ENQUEUE),
    (&["clk_event_t", "create_user_event", "CLK_ENQUEUE_", "CLK_NULL_QUEUE", "CLK_NULL_EVENT"], ENQUEUE),
    (&["image2d_msaa_", "image2d_array_msaa_", "get_image_num_"], "multisampled or mipmapped images"),
    (&["__asm"], ASSEMBLY),
];

/// A function whose rules no row can state.
#[derive(Clone, Copy)]
pub enum Special {
    /// `as_T`
    Reinterpret(Type),
    /// `to_global` and its kin.
    ToSpace(AddressSpace),
    Print,
    Expect,
    /// Does not evaluate its argument.
    Assume,
    AssumeAligned,
    IsConstant,
    Choose,
    ShuffleVector,
    Overflow(&'static Builtin),
    Load,
    Store,
}

pub fn exists(name: &str) -> bool {
    special(name).is_some() || find(name).is_some()
}

/// Whether every compiler has the function, so that no program can have taken its name for another purpose.
pub fn is_core(name: &str) -> bool {
    match find(name) {
        Some(call) => table::CORE.iter().any(|builtin| builtin.name == call.builtin.name),
        None => matches!(special(name), Some(Special::Reinterpret(_))),
    }
}

pub fn special(name: &str) -> Option<Special> {
    if let Some(target) = name.strip_prefix("as_") {
        return Type::from_name(target).filter(|&ty| ty != Type::BOOL).map(Special::Reinterpret);
    }
    Some(match name {
        "printf" | "__builtin_printf" => Special::Print,
        "to_global" => Special::ToSpace(AddressSpace::Global),
        "to_local" => Special::ToSpace(AddressSpace::Local),
        "to_private" => Special::ToSpace(AddressSpace::Private),
        _ => match name.strip_prefix("__builtin_")? {
            "expect" | "expect_with_probability" => Special::Expect,
            "assume" => Special::Assume,
            "assume_aligned" => Special::AssumeAligned,
            "constant_p" => Special::IsConstant,
            "choose_expr" => Special::Choose,
            "shufflevector" => Special::ShuffleVector,
            "nontemporal_load" => Special::Load,
            "nontemporal_store" => Special::Store,
            other => Special::Overflow(overflow(other.strip_suffix("_overflow")?)?),
        },
    })
}

/// `add`, `uaddl`, `smulll` and so on. The result's type comes from the pointer, whatever the name says.
fn overflow(name: &str) -> Option<&'static Builtin> {
    let operator = |name: &str| match name.split_at_checked(3)? {
        (_, length) if !matches!(length, "" | "l" | "ll") => None,
        ("add", _) => Some(&ADD_OVERFLOW),
        ("sub", _) => Some(&SUB_OVERFLOW),
        ("mul", _) => Some(&MUL_OVERFLOW),
        _ => None,
    };
    operator(name).or_else(|| operator(name.strip_prefix(['s', 'u'])?))
}

/// The constants that are not macros. Their values are those that other compilers give them.
pub fn enumerator(name: &str) -> Option<(Scalar, u64)> {
    let value = match name {
        "false" => return Some((Scalar::Bool, 0)),
        "true" => return Some((Scalar::Bool, 1)),
        "memory_order_relaxed" | "memory_scope_work_item" => 0,
        "memory_scope_work_group" => 1,
        "memory_order_acquire" | "memory_scope_device" => 2,
        "memory_order_release" | "memory_scope_all_svm_devices" | "memory_scope_all_devices" => 3,
        "memory_order_acq_rel" | "memory_scope_sub_group" => 4,
        "memory_order_seq_cst" => 5,
        _ => return None,
    };
    Some((Scalar::Int, value))
}

pub fn unsupported_feature(name: &str) -> Option<&'static str> {
    let found = UNSUPPORTED.iter().find(|(starts, _)| starts.iter().any(|start| name.starts_with(start)));
    found.map(|row| row.1).or(match name {
        "pipe" => Some(PIPES),
        "asm" => Some(ASSEMBLY),
        _ => None,
    })
}

/// The first function of this name, with its generic type still to be deduced.
pub fn find(name: &str) -> Option<Call> {
    if let Some(rest) = name.strip_prefix("convert_") {
        return conversion(rest);
    }
    if name.starts_with("vload") || name.starts_with("vstore") {
        return vector_access(name);
    }
    if let Some(stem) = name.strip_prefix("native_").or(name.strip_prefix("half_")).filter(|stem| NATIVE.contains(stem))
    {
        let call = row(stem).or_else(|| row(&format!("native_{stem}")))?;
        // The relaxed bounds of these are absolute, where those of the `half_` forms are relative.
        let is_too_loose =
            matches!(name, "half_sin" | "half_cos" | "half_log" | "half_log2" | "half_log10" | "half_powr");
        return Some(Call { is_relaxed: !is_too_loose, ..call });
    }
    if let Some(stem) = name.strip_prefix("atom_") {
        return row(&format!("atomic_{stem}"));
    }
    if let Some(stem) = name.strip_suffix("_explicit").filter(|stem| stem.starts_with("atomic_")) {
        return row(stem).filter(|call| call.builtin.optional > 0);
    }
    if let Some(stem) = name.strip_prefix("__builtin_") {
        return clang::find(stem);
    }
    if let Some(stem) = name.strip_prefix("intel_") {
        return block_access(name).or_else(|| row(name)).or_else(|| intel_alias(stem));
    }
    if name.contains("_reduce") || name.contains("_scan_") { collective(name) } else { row(name) }
}

pub(super) fn row(name: &str) -> Option<Call> {
    table::rows(name).first().map(Call::new)
}

/// `float4`, `uchar_sat_rte` and so on.
fn conversion(name: &str) -> Option<Call> {
    let (name, rounding) = split_rounding(name);
    let (name, saturates) = name.strip_suffix("_sat").map_or((name, false), |name| (name, true));
    let ty = Type::from_name(name)?;
    let target = ty.element().filter(|&target| target != Scalar::Bool)?;
    let call = Call { target, width: ty.width(), width_is_named: true, saturates, rounding, ..row("convert_")? };
    (!(saturates && target.is_float())).then_some(call)
}

fn vector_access(name: &str) -> Option<Call> {
    let (name, rounding) = split_rounding(name);
    let (stem, width) = split_width(name)?;
    let is_half = stem.ends_with("_half");
    let is_valid = (is_half || width > 1) && (rounding.is_none() || (is_half && stem.starts_with("vstore")));
    is_valid.then_some(Call { width, width_is_named: true, rounding, ..row(stem)? })
}

/// `work_group_reduce_add`, `sub_group_non_uniform_scan_inclusive_logical_or` and so on.
fn collective(name: &str) -> Option<Call> {
    let (stem, operator) = Operator::split(name)?;
    let call = Call { operator, ..row(stem)? };
    Some(if operator.is_logical() { call.with_element(Scalar::Int) } else { call })
}

/// Intel's extensions for narrow types repeat some of the core's functions under a prefix.
fn intel_alias(name: &str) -> Option<Call> {
    match name.strip_prefix("sub_group_")? {
        "broadcast" | "shuffle" | "shuffle_xor" => row(name),
        rest => collective(name).filter(|_| rest.starts_with("reduce_") || rest.starts_with("scan_")),
    }
}

/// `intel_sub_group_block_read4`, `intel_sub_group_block_write_us8` and so on.
fn block_access(name: &str) -> Option<Call> {
    let (name, width) = split_width(name).filter(|&(name, width)| width != 3 && name.contains("_block_"))?;
    let (stem, element) = match name.rsplit_once('_')? {
        (stem, "uc") => (stem, Scalar::UChar),
        (stem, "us") => (stem, Scalar::UShort),
        (stem, "ui") => (stem, Scalar::UInt),
        (stem, "ul") => (stem, Scalar::ULong),
        _ => (name, Scalar::UInt),
    };
    Some(Call { width, width_is_named: true, ..row(stem)?.with_element(element) })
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
