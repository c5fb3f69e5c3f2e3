//! The instruction sets, what each offers the vectorizer, and which of them this machine has.

use crate::vir::Target;

/// An instruction set that the back end can emit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Isa {
    /// AVX-512 F, CD, VL, DQ and BW, on top of `Avx2`.
    Avx512,
    /// AVX2, with FMA, F16C, BMI 1 and 2, LZCNT and POPCNT.
    Avx2,
    /// This machine's own 128-bit vectors, through Cranelift: NEON on 64-bit ARM, and SSE 4.2 or later on x86-64.
    Portable,
}

/// Whether this is an x86-64 CPU that has all these features, and an operating system that supports them.
macro_rules! x86_has {
    ($($feature:tt)+) => {
        cfg_select! {
            target_arch = "x86_64" => $(std::arch::is_x86_feature_detected!($feature))&&+,
            _ => false,
        }
    };
}

impl Isa {
    pub fn name(self) -> &'static str {
        match self {
            Isa::Avx512 => "avx512",
            Isa::Avx2 => "avx2",
            Isa::Portable => "portable",
        }
    }

    /// Whether its code generator is part of this build.
    pub fn is_built(self) -> bool {
        self != Isa::Portable || cfg!(any(feature = "portable", target_arch = "aarch64"))
    }

    /// Whether this build can make its code, and this machine run it.
    pub fn is_supported(self) -> bool {
        match self {
            Isa::Avx512 => Isa::Avx2.is_supported() && x86_has!("avx512f" "avx512cd" "avx512vl" "avx512dq" "avx512bw"),
            Isa::Avx2 => x86_has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"),
            Isa::Portable => {
                let is_arm = cfg!(all(target_arch = "aarch64", target_endian = "little"));
                self.is_built() && (is_arm || x86_has!("ssse3" "sse4.1" "sse4.2"))
            }
        }
    }

    /// From the most lanes to one. Below 8 lanes, AVX-512 offers too little to be worth its longer encoding. The
    /// portable path has 8 lanes, in two registers, only for sub-groups that a gang of shorter vectors cannot hold.
    pub(crate) fn targets(self) -> &'static [Target] {
        const fn vex(lanes: u32) -> Target {
            Target {
                lanes,
                register_bytes: 32,
                registers: 15,
                native_masks: false,
                all_integer_operations: false,
                converts_halves: true,
            }
        }
        const fn evex(lanes: u32) -> Target {
            Target { register_bytes: 64, registers: 31, native_masks: true, all_integer_operations: true, ..vex(lanes) }
        }
        const fn portable(lanes: u32) -> Target {
            let registers = if cfg!(target_arch = "aarch64") { 31 } else { 15 };
            Target { register_bytes: 16, registers, converts_halves: false, ..vex(lanes) }
        }
        match self {
            Isa::Avx512 => &const { [evex(16), evex(8), vex(4), vex(1)] },
            Isa::Avx2 => &const { [vex(8), vex(4), vex(1)] },
            Isa::Portable => &const { [portable(8), portable(4), portable(1)] },
        }
    }
}
