//! `lanewright compile` to SPIR-V and to OpenCL C.

use std::io::IsTerminal;

use lanewright_compiler::{Export, ExportSettings, Target};
use lanewright_runtime::{Kernel, Program};

use crate::command_line::Compile;
use crate::compile::Assumed;
use crate::failure::{Failure, Result, Status};

/// Without `--global`, `--local` or `--arg`, the code suits any launch.
pub fn export(command: &Compile, program: &Program, target: Target) -> Result<Vec<u8>> {
    if target == Target::SpirV && command.output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::new(Status::Usage, "SPIR-V is binary; give a file with -o, or pipe it to spirv-dis"));
    }
    let (kernels, launch) = if command.launch.is_given() {
        let kernel = command.source.only_kernel(program)?;
        let facts = Assumed::launch(&kernel, &command.launch)?.facts;
        // The device's one piece of code must serve groups of every size in the launch.
        (vec![kernel], Some(facts).filter(|facts| facts.enqueued.is_none()))
    } else {
        (command.source.kernels(program)?, None)
    };
    let (flags, default) = (&command.export, ExportSettings::default());
    let settings = ExportSettings {
        pointer_bits: flags.pointer_bits.unwrap_or(default.pointer_bits),
        warp_size: flags.warp_size,
        newest_spirv: flags.spirv_version.unwrap_or(default.newest_spirv),
    };
    let export = Export {
        kernels: &kernels.iter().map(Kernel::id).collect::<Vec<_>>(),
        settings,
        launch: launch.as_ref(),
        takes_offsets: false,
    };
    if target == Target::SpirV {
        return Ok(program.compiled().compile_to_spirv(export)?.bytes);
    }
    let note = launch.map(|facts| {
        let [x, y, z] = facts.local;
        format!("// Only for launches like the one given: groups of {x},{y},{z}, no offset, and the same overlap of buffers.\n")
    });
    Ok([note.unwrap_or_default().into_bytes(), program.compiled().compile_to_opencl_c(export)?.bytes].concat())
}
