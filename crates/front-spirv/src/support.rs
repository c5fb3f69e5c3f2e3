//! The versions, capabilities and extensions that a module may ask for.

use spirv::Capability::{self, *};
use spirv::{AddressingModel, ExecutionModel, MemoryModel};

use crate::binary::Words;
use crate::fault::{Fault, Result, unsupported};

/// Of version 1.
pub const NEWEST_MINOR_VERSION: u8 = 4;

const EXTENSIONS: &[&str] = &[
    "SPV_INTEL_arbitrary_precision_integers",
    "SPV_INTEL_optnone",
    "SPV_INTEL_subgroups",
    "SPV_INTEL_unstructured_loop_controls",
    "SPV_KHR_bit_instructions",
    "SPV_KHR_expect_assume",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_linkonce_odr",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_uniform_group_instructions",
];

const CAPABILITIES: &[Capability] = &[
    Addresses,
    ArbitraryPrecisionIntegersALTERA,
    BitInstructions,
    DotProduct,
    DotProductInput4x8Bit,
    DotProductInput4x8BitPacked,
    ExpectAssumeKHR,
    Float16,
    Float16Buffer,
    Float64,
    GenericPointer,
    GroupNonUniform,
    GroupNonUniformArithmetic,
    GroupNonUniformBallot,
    GroupNonUniformClustered,
    GroupNonUniformRotateKHR,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformVote,
    GroupUniformArithmeticKHR,
    Groups,
    Image1D,
    ImageBasic,
    ImageBuffer,
    ImageReadWrite,
    Int8,
    Int16,
    Int64,
    Int64Atomics,
    Kernel,
    Linkage,
    LiteralSampler,
    OptNoneEXT,
    Sampled1D,
    SampledBuffer,
    SubgroupBufferBlockIOINTEL,
    SubgroupDispatch,
    SubgroupImageBlockIOINTEL,
    SubgroupShuffleINTEL,
    UnstructuredLoopControlsINTEL,
    Vector16,
];

pub fn check_capability(operands: Words) -> Result<()> {
    match Capability::from_u32(operands.get(0)?) {
        Some(capability) if CAPABILITIES.contains(&capability) => Ok(()),
        Some(Shader) => Err(graphics("it has the capability Shader")),
        Some(capability) => unsupported(format_args!("the capability {capability:?}")),
        None => unsupported(format_args!("the capability numbered {}", operands.get(0)?)),
    }
}

pub fn check_extension(operands: Words) -> Result<()> {
    let (name, _) = operands.string(0)?;
    if EXTENSIONS.contains(&name.as_str()) { Ok(()) } else { unsupported(format_args!("the extension {name:?}")) }
}

pub fn check_execution_model(operands: Words) -> Result<()> {
    match operands.named(0, "execution model", ExecutionModel::from_u32)? {
        ExecutionModel::Kernel => Ok(()),
        other => Err(graphics(&format!("its execution model is {other:?}"))),
    }
}

/// The width of a pointer, from the operands of `OpMemoryModel`.
pub fn pointer_bits(operands: Words) -> Result<u32> {
    let addressing = operands.named(0, "addressing model", AddressingModel::from_u32)?;
    match (addressing, operands.named(1, "memory model", MemoryModel::from_u32)?) {
        (AddressingModel::Physical32, MemoryModel::OpenCL) => Ok(32),
        (AddressingModel::Physical64, MemoryModel::OpenCL) => Ok(64),
        (_, MemoryModel::OpenCL) => unsupported(format_args!("the addressing model {addressing:?}")),
        (_, other) => Err(graphics(&format!("its memory model is {other:?}"))),
    }
}

/// Kernels run with 64-bit pointers, which a module for 32 bits must not be able to notice.
pub fn needs_wide_pointers<T>(what: &str) -> Result<T> {
    Err(Fault::new(format!("a module with 32-bit pointers cannot {what}; compile it for spir64")))
}

fn graphics(sign: &str) -> Fault {
    Fault::new(format!("this is a graphics shader ({sign}); only the Kernel execution model is supported"))
}
