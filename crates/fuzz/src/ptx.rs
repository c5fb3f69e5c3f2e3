//! Compiles a case to PTX, and runs that on the simulated GPU.

use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow};
use lanewright_back_ptx::{Entry, Error, Extra, Options, Parameter, Ptx};
use lanewright_interp::Region;
use lanewright_ir::{Argument, FunctionId, LaunchFacts, Module, NdRange, TargetKind};
use lanewright_opt::{Config, Level, Target, extract_kernels, run_backend};
use lanewright_ptx_sim::{Grid, Program};

use crate::fault::Fault;
use crate::generate::generate;
use crate::subject::Subject;
use crate::variant::{Stage, Variant};

/// Checks each seed at every level, and writes `seed_N.OL.ptx` for ptxas. Gives how many seeds fail.
pub fn check_and_write(seeds: Range<u64>, folder: &Path) -> Result<usize> {
    fs::create_dir_all(folder)?;
    let mut faults = 0;
    for seed in seeds {
        let subject = Subject::new(generate(seed).1).map_err(|fault| anyhow!("{seed}: {fault}"))?;
        for (level, turn) in [Level::O0, Level::O1, Level::O2].into_iter().zip(seed..) {
            let general = turn % 2 == 0;
            let variant = Variant {
                level,
                general,
                stage: Stage::Ptx,
                optional_passes: false,
                checks_bounds: false,
                checks_allocation: true,
            };
            match subject.check_ptx(variant) {
                Ok(Some(text)) => fs::write(folder.join(format!("seed_{seed}.{level:?}.ptx")), text)?,
                Ok(None) => println!("seed {seed}, {variant}: beyond a GPU's limits"),
                Err(fault) => {
                    println!("seed {seed}, {variant}: {fault}");
                    faults += 1;
                    break;
                }
            }
        }
    }
    Ok(faults)
}

/// For a module that has been through the common stage. `None` if a GPU's limits forbid the launch.
pub fn compile(
    module: &Module,
    kernel: FunctionId,
    launch: Option<&LaunchFacts>,
    config: Config,
) -> Result<Option<Ptx>, Fault> {
    let mut module = extract_kernels(module, &[kernel]).map_err(|error| Fault::error("optimizer", error))?;
    // The expected results are for the interpreter's sub-groups, not for whole warps.
    for kernel in module.functions.values_mut().filter_map(|function| function.kernel.as_mut()) {
        kernel.required_sub_group_size = Some(kernel.sub_group_size());
    }
    let config = Config { target: Target::new(TargetKind::Ptx), ..config };
    run_backend(&mut module, launch, &config).map_err(|error| Fault::error("optimizer", error))?;
    match lanewright_back_ptx::compile(&module, Options { launch, is_exact: true, ..Options::default() }) {
        Err(Error::Limit(_)) => Ok(None),
        outcome => outcome.map(Some).map_err(|error| Fault::error("back end", error)),
    }
}

pub fn simulate(ptx: &Ptx, range: &NdRange, arguments: &[Argument], memory: &[Region]) -> Result<()> {
    let (program, entry) = (Program::read(&ptx.text)?, &ptx.entries[0]);
    let mut dynamic_shared_bytes = entry.reserved_dynamic_bytes;
    let bits = |parameter: &Parameter| match *parameter {
        Parameter::Value(index)
        | Parameter::CopyOfValue(index)
        | Parameter::Buffer(index)
        | Parameter::SharedOffset(index) => match arguments[index] {
            Argument::Scalar(bits) | Argument::Memory { address: bits, .. } => bits,
            Argument::Local(size) => {
                let start = dynamic_shared_bytes.next_multiple_of(Entry::ALIGNMENT);
                dynamic_shared_bytes = start + size;
                start
            }
        },
        Parameter::Extra(Extra::Dimensions) => range.dimensions.into(),
        Parameter::Extra(Extra::GlobalOffset(axis)) => range.offset[usize::from(axis)],
        Parameter::Extra(Extra::GlobalSize(axis)) => range.global[usize::from(axis)],
        Parameter::Extra(Extra::GroupCount(axis)) => range.groups()[usize::from(axis)],
        Parameter::Extra(Extra::FirstGroup(_) | Extra::PrintLog | Extra::Failure) => 0,
    };
    let bytes: Vec<[u8; 8]> = entry.parameters.iter().map(bits).map(u64::to_le_bytes).collect();
    let grid = Grid { blocks: range.groups().map(|count| count as u32), block: range.local, dynamic_shared_bytes };
    program.launch(program.kernel(&entry.name)?, &grid, &Vec::from_iter(bytes.iter().map(|bytes| &bytes[..])), memory)
}
