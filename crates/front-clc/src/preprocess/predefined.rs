//! The macros that OpenCL C defines before a program starts.

use super::macros::Computed;
use crate::{Options, Standard};

pub fn is_extension(name: &str) -> bool {
    matches!(
        name,
        "cl_khr_fp64"
            | "cl_khr_byte_addressable_store"
            | "cl_khr_global_int32_base_atomics"
            | "cl_khr_global_int32_extended_atomics"
            | "cl_khr_local_int32_base_atomics"
            | "cl_khr_local_int32_extended_atomics"
    )
}

pub fn computed(name: &str) -> Option<Computed> {
    match name {
        "__LINE__" => Some(Computed::Line),
        "__FILE__" => Some(Computed::File),
        "__COUNTER__" => Some(Computed::Counter),
        _ => None,
    }
}

/// The parameters and the replacement of a macro that takes arguments.
pub fn function(name: &str) -> Option<&'static str> {
    Some(match name {
        "__has_feature" | "__has_extension" | "__has_attribute" | "__has_builtin" => "(name) 0",
        "__builtin_offsetof" => "(type, member) ((size_t)&((type *)0)->member)",
        "kernel_exec" | "__kernel_exec" => {
            "(X, type) __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(type)))"
        }
        _ => return None,
    })
}

/// The replacement of a macro that takes no arguments.
pub fn constant(name: &str, options: &Options) -> Option<&'static str> {
    environment(name, options).or_else(|| integer(name)).or_else(|| float(name))
}

fn environment(name: &str, options: &Options) -> Option<&'static str> {
    Some(match name {
        "__OPENCL_C_VERSION__" => match options.standard {
            Standard::V1_0 => "100",
            Standard::V1_1 => "110",
            Standard::V1_2 => "120",
            Standard::V2_0 => "200",
            Standard::V3_0 => "300",
        },
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" | "__OPENCL_VERSION__" => "300",
        "__STDC_VERSION__" => "199901L",
        "__STDC__" | "__LANEWRIGHT__" | "__ENDIAN_LITTLE__" | "FP_FAST_FMA" | "FP_FAST_FMAF" => "1",
        "__opencl_c_fp64" | "__opencl_c_int64" => "1",
        "__opencl_c_generic_address_space" | "__opencl_c_program_scope_global_variables" => {
            options.has_generic_space().then_some("1")?
        }
        "generic" if options.has_generic_space() => "__generic",
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => "1",
        // Fixed, so that the same source always gives the same program.
        "__DATE__" => r#""Jan  1 1970""#,
        "__TIME__" => r#""00:00:00""#,
        "__extension__" => "",
        "NULL" => "((void *)0)",
        _ if is_extension(name) => "1",
        _ => return None,
    })
}

fn integer(name: &str) -> Option<&'static str> {
    Some(match name {
        "false" | "memory_scope_work_item" => "0",
        "true" | "CLK_LOCAL_MEM_FENCE" | "memory_scope_work_group" => "1",
        "CLK_GLOBAL_MEM_FENCE" | "memory_scope_device" => "2",
        "CLK_IMAGE_MEM_FENCE" => "4",
        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-128)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32768)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",
        "FLT_RADIX" | "DBL_RADIX" => "2",
        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        _ => return None,
    })
}

fn float(name: &str) -> Option<&'static str> {
    Some(match name {
        "FLT_MAX" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1p-126f",
        "FLT_EPSILON" => "0x1p-23f",
        "DBL_MAX" => "0x1.fffffffffffffp1023L",
        "DBL_MIN" => "0x1p-1022L",
        "DBL_EPSILON" => "0x1p-52L",
        "INFINITY" | "HUGE_VALF" => "(as_float(0x7f800000))",
        "HUGE_VAL" => "(as_double(0x7ff0000000000000))",
        "NAN" => "(as_float(0x7fc00000))",
        "M_E" => "2.718281828459045235360",
        "M_E_F" => "2.718281828459f",
        "M_LOG2E" => "1.442695040888963407360",
        "M_LOG2E_F" => "1.442695040889f",
        "M_LOG10E" => "0.434294481903251827651",
        "M_LOG10E_F" => "0.434294481903f",
        "M_LN2" => "0.693147180559945309417",
        "M_LN2_F" => "0.693147180560f",
        "M_LN10" => "2.302585092994045684018",
        "M_LN10_F" => "2.302585092994f",
        "M_PI" => "3.141592653589793238463",
        "M_PI_F" => "3.141592653590f",
        "M_PI_2" => "1.570796326794896619231",
        "M_PI_2_F" => "1.570796326795f",
        "M_PI_4" => "0.785398163397448309616",
        "M_PI_4_F" => "0.785398163397f",
        "M_1_PI" => "0.318309886183790671538",
        "M_1_PI_F" => "0.318309886184f",
        "M_2_PI" => "0.636619772367581343076",
        "M_2_PI_F" => "0.636619772368f",
        "M_2_SQRTPI" => "1.128379167095512573896",
        "M_2_SQRTPI_F" => "1.128379167096f",
        "M_SQRT2" => "1.414213562373095048802",
        "M_SQRT2_F" => "1.414213562373f",
        "M_SQRT1_2" => "0.707106781186547524401",
        "M_SQRT1_2_F" => "0.707106781187f",
        _ => return None,
    })
}
