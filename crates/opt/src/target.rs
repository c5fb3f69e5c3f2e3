//! What the backend stage knows about the machine that it compiles for.

use lanewright_ir::{Builder, Module, TargetKind, ValueData};

use crate::passes::{append_to_log, branch_to_failure};

/// Emits what an instruction does. It may add blocks, and leaves the builder in the one that goes on.
pub type Expansion = fn(&mut Builder, &Module, &ValueData);

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub kind: TargetKind,
    /// How many work-items run in lockstep, if that is known before the launch. A CPU runs a kernel's sub-group so.
    pub warp_size: Option<u32>,
    /// 32 or 64.
    pub pointer_bits: u32,
    pub has_generic_pointers: bool,
    pub clustering: Clustering,
    /// The highest count that `clamp-unroll` gives a hint.
    pub unroll_limit: u32,
    /// `None` disables printing.
    pub print: Option<Expansion>,
    /// `None` disables assertions.
    pub assert: Option<Expansion>,
}

/// Where `cluster-memory` ends a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clustering {
    pub samples: u32,
    /// The live elements of a cluster of image samples.
    pub sample_elements: u32,
    /// The live elements of a cluster of sub-group block reads.
    pub block_read_elements: u32,
    /// The live bytes of a cluster of plain loads.
    pub load_bytes: u32,
}

impl Target {
    pub const fn new(kind: TargetKind) -> Target {
        Target {
            kind,
            warp_size: if matches!(kind, TargetKind::Ptx) { Some(32) } else { None },
            pointer_bits: 64,
            has_generic_pointers: matches!(kind, TargetKind::Cpu | TargetKind::Ptx),
            clustering: Clustering { samples: 5, sample_elements: 16, block_read_elements: 40, load_bytes: 16 },
            unroll_limit: 256,
            print: Some(append_to_log),
            assert: Some(branch_to_failure),
        }
    }
}

impl Default for Target {
    fn default() -> Target {
        Target::new(TargetKind::Cpu)
    }
}
