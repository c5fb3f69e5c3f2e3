//! The macros that OpenCL C defines before a program starts.

use lanewright_ir::Flags;

use super::macros::Computed;
use crate::token::Kind;
use crate::{Options, Standard, builtins, capabilities, parse};

pub fn computed(name: &str) -> Option<Computed> {
    match name {
        "__LINE__" => Some(Computed::Line),
        "__FILE__" => Some(Computed::File),
        "__COUNTER__" => Some(Computed::Counter),
        "__has_attribute" => Some(Computed::Test(parse::is_known_attribute)),
        "__has_builtin" => Some(Computed::Test(has_builtin)),
        "__has_feature" | "__has_extension" => Some(Computed::Test(has_feature)),
        "__is_identifier" => Some(Computed::Test(|word| Kind::keyword(word).is_none())),
        "__has_c_attribute" | "__has_cpp_attribute" | "__has_declspec_attribute" | "__has_warning" => {
            Some(Computed::Test(|_| false))
        }
        _ => None,
    }
}

fn has_builtin(name: &str) -> bool {
    name.starts_with("__builtin_")
        && (builtins::exists(name) || Kind::keyword(name).is_some() || function(name).is_some())
}

fn has_feature(name: &str) -> bool {
    let name = name.trim_matches('_');
    matches!(name, "c_alignas" | "c_alignof" | "c_generic_selections" | "c_static_assert" | "enumerator_attributes")
        || name.strip_prefix("attribute_").is_some_and(parse::is_known_attribute)
}

/// The parameters and the replacement of a macro that takes arguments.
pub fn function(name: &str) -> Option<&'static str> {
    Some(match name {
        "ATOMIC_VAR_INIT" => "(value) (value)",
        "__builtin_inf" | "__builtin_huge_val" => "() __builtin_astype(0x7ff0000000000000, double)",
        "__builtin_inff" | "__builtin_huge_valf" => "() __builtin_astype(0x7f800000, float)",
        "__builtin_nan" => "(payload) __builtin_astype(0x7ff8000000000000, double)",
        "__builtin_nanf" => "(payload) __builtin_astype(0x7fc00000, float)",
        "__builtin_offsetof" => "(type, member) ((size_t)&((type *)0)->member)",
        "kernel_exec" | "__kernel_exec" => {
            "(X, type) __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(type)))"
        }
        _ => return None,
    })
}

/// The replacement of a macro that takes no arguments.
pub fn constant(name: &str, options: &Options) -> Option<&'static str> {
    match name.strip_prefix("CLK_") {
        Some(flag) => kernel_flag(flag),
        None => [integer, float, half, platform].iter().find_map(|find| find(name)).or(environment(name, options)),
    }
}

/// What GCC and Clang say of the target's types, for headers that kernels share with the host.
fn platform(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("__")?.strip_suffix("__")? {
        "LITTLE_ENDIAN" | "LP64" => "1",
        "BYTE_ORDER" | "ORDER_LITTLE_ENDIAN" => "1234",
        "ORDER_BIG_ENDIAN" => "4321",
        "SIZEOF_SHORT" => "2",
        "SIZEOF_INT" | "SIZEOF_FLOAT" => "4",
        "SIZEOF_LONG" | "SIZEOF_DOUBLE" | "SIZEOF_POINTER" | "SIZEOF_SIZE_T" | "SIZEOF_PTRDIFF_T" => "8",
        "INT8_TYPE" => "signed char",
        "INT16_TYPE" => "short",
        "INT32_TYPE" => "int",
        "INT64_TYPE" | "PTRDIFF_TYPE" | "INTPTR_TYPE" => "long",
        "UINT8_TYPE" => "unsigned char",
        "UINT16_TYPE" => "unsigned short",
        "UINT32_TYPE" => "unsigned int",
        "UINT64_TYPE" | "SIZE_TYPE" | "UINTPTR_TYPE" => "unsigned long",
        limit @ ("CHAR_BIT" | "SCHAR_MAX" | "SHRT_MAX" | "INT_MAX" | "LONG_MAX") => integer(limit)?,
        limit if limit.starts_with("FLT_") || limit.starts_with("DBL_") => integer(limit).or(float(limit))?,
        _ => return None,
    })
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
        "__STDC__" | "__LANEWRIGHT__" | "__ENDIAN_LITTLE__" | "__IMAGE_SUPPORT__" => "1",
        "FP_FAST_FMA" | "FP_FAST_FMAF" | "__opencl_c_fp64" | "__opencl_c_int64" => "1",
        "__FINITE_MATH_ONLY__" => {
            if options.math.contains(Flags::FINITE) {
                "1"
            } else {
                "0"
            }
        }
        "generic" if options.has_generic_space() => "__generic",
        "__FAST_RELAXED_MATH__" if options.fast_relaxed_math => "1",
        // Fixed, so that the same source always gives the same program.
        "__DATE__" => r#""Jan  1 1970""#,
        "__TIME__" => r#""00:00:00""#,
        "__extension__" => "",
        "NULL" => "((void *)0)",
        _ if capabilities::is_extension(name) => "1",
        _ if capabilities::is_feature(name) && (options.has_generic_space() || name.contains("_dot_product_")) => "1",
        _ => return None,
    })
}

/// `name` lacks the `CLK_`. An image's orders and data types have the host's numbers.
fn kernel_flag(name: &str) -> Option<&'static str> {
    Some(match name {
        "NORMALIZED_COORDS_FALSE" | "ADDRESS_NONE" => "0",
        "LOCAL_MEM_FENCE" | "NORMALIZED_COORDS_TRUE" => "1",
        "GLOBAL_MEM_FENCE" | "ADDRESS_CLAMP_TO_EDGE" => "2",
        "IMAGE_MEM_FENCE" | "ADDRESS_CLAMP" => "4",
        "ADDRESS_REPEAT" => "6",
        "ADDRESS_MIRRORED_REPEAT" => "8",
        "FILTER_NEAREST" => "0x10",
        "FILTER_LINEAR" => "0x20",
        "R" => "0x10B0",
        "A" => "0x10B1",
        "RG" => "0x10B2",
        "RA" => "0x10B3",
        "RGB" => "0x10B4",
        "RGBA" => "0x10B5",
        "BGRA" => "0x10B6",
        "ARGB" => "0x10B7",
        "INTENSITY" => "0x10B8",
        "LUMINANCE" => "0x10B9",
        "Rx" => "0x10BA",
        "RGx" => "0x10BB",
        "RGBx" => "0x10BC",
        "DEPTH" => "0x10BD",
        "DEPTH_STENCIL" => "0x10BE",
        "sRGB" => "0x10BF",
        "sRGBx" => "0x10C0",
        "sRGBA" => "0x10C1",
        "sBGRA" => "0x10C2",
        "ABGR" => "0x10C3",
        "SNORM_INT8" => "0x10D0",
        "SNORM_INT16" => "0x10D1",
        "UNORM_INT8" => "0x10D2",
        "UNORM_INT16" => "0x10D3",
        "UNORM_SHORT_565" => "0x10D4",
        "UNORM_SHORT_555" => "0x10D5",
        "UNORM_INT_101010" => "0x10D6",
        "SIGNED_INT8" => "0x10D7",
        "SIGNED_INT16" => "0x10D8",
        "SIGNED_INT32" => "0x10D9",
        "UNSIGNED_INT8" => "0x10DA",
        "UNSIGNED_INT16" => "0x10DB",
        "UNSIGNED_INT32" => "0x10DC",
        "HALF_FLOAT" => "0x10DD",
        "FLOAT" => "0x10DE",
        "UNORM_INT24" => "0x10DF",
        "UNORM_INT_101010_2" => "0x10E0",
        _ => return None,
    })
}

fn integer(name: &str) -> Option<&'static str> {
    Some(match name {
        "ATOMIC_FLAG_INIT" => "0",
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
        "HALF_RADIX" | "FLT_RADIX" | "DBL_RADIX" => "2",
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
        "INFINITY" | "HUGE_VALF" => "__builtin_inff()",
        "HUGE_VAL" => "__builtin_inf()",
        "NAN" => "__builtin_astype(0x7fc00000, float)",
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

fn half(name: &str) -> Option<&'static str> {
    Some(match name {
        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1p-14h",
        "HALF_EPSILON" => "0x1p-10h",
        "M_E_H" => "2.71828h",
        "M_LOG2E_H" => "1.44269h",
        "M_LOG10E_H" => "0.43429h",
        "M_LN2_H" => "0.69314h",
        "M_LN10_H" => "2.30258h",
        "M_PI_H" => "3.14159h",
        "M_PI_2_H" => "1.57079h",
        "M_PI_4_H" => "0.78539h",
        "M_1_PI_H" => "0.31830h",
        "M_2_PI_H" => "0.63661h",
        "M_2_SQRTPI_H" => "1.12837h",
        "M_SQRT2_H" => "1.41421h",
        "M_SQRT1_2_H" => "0.70710h",
        _ => return None,
    })
}
