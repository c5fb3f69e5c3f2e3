//! `lanewright compile`.

use std::io::Write;

use lanewright_compiler::{Isa, Target};
use lanewright_ir::{self as ir, LaunchFacts, NdRange};
use lanewright_runtime::{Argument, Kernel, Program, Settings};

use crate::arguments;
use crate::command_line::{Compile, Launch};
use crate::failure::Result;
use crate::output::{self, Staged};

/// How many groups a launch is assumed to have in each dimension, or work-items if no group size is known either.
const ASSUMED_SIZE: u64 = 4096;

pub fn compile(command: &Compile, settings: Settings) -> Result<()> {
    let target = Target::named(&command.target)?;
    // Any target can be compiled for on any CPU, so the choice of a path to run on does not matter.
    let program = command.source.build(Settings { path: None, ..settings })?;
    let text = match target {
        Target::Ir => {
            command.source.kernel.as_ref().map(|name| program.kernel(name)).transpose()?;
            program.module().to_string()
        }
        Target::Cpu(isa) => {
            let kernels = match command.launch.arguments[..] {
                [] => command.source.kernels(&program)?,
                _ => vec![command.source.only_kernel(&program)?],
            };
            let listings = kernels.iter().map(|kernel| listing(&program, kernel, &command.launch, isa));
            listings.collect::<Result<Vec<_>>>()?.join("\n")
        }
    };
    match &command.output {
        Some(path) => Staged::write(path, |file| file.write_all(text.as_bytes()))?.commit(),
        None => output::print(&text),
    }
}

/// A kernel's assembly, under comments that say which launch it is for.
fn listing(program: &Program, kernel: &Kernel, launch: &Launch, isa: Isa) -> Result<String> {
    let range = kernel.range(&launch.shape(&assumed_global_size(kernel, launch)))?;
    let given = arguments::bind(kernel, &launch.arguments)?;
    let buffers: Vec<ir::Argument> = given.iter().flatten().filter_map(|bound| extent(&bound.argument)).collect();
    let code = program.compiled().compile_for_cpu(kernel.id(), &LaunchFacts::of(&range, &buffers), isa)?;

    let assumed = |is_assumed: bool| if is_assumed { " (assumed)" } else { "" };
    let (global, local) = (sizes(&range, range.global), sizes(&range, range.local.map(u64::from)));
    let mut header = format!("# {} for {}\n", kernel.name(), isa.name());
    header += &format!("# --global {global}{}\n", assumed(launch.global.is_none()));
    header += &format!("# --local {local}{}\n", assumed(launch.local.is_none() && launch.global.is_none()));
    if given.iter().any(Option::is_none) {
        header += "# buffers without an --arg are assumed to be under 2 GiB, and not to overlap\n";
    }
    Ok(header + &code.listing())
}

fn assumed_global_size(kernel: &Kernel, launch: &Launch) -> Vec<u64> {
    let scaled = |size: u64| size.max(1).saturating_mul(ASSUMED_SIZE);
    match (launch.shape(&[]).local, kernel.required_group_size()) {
        (Some(local), _) => local.iter().copied().map(scaled).collect(),
        (None, required) => {
            let group = required.unwrap_or([1; 3]);
            let is_used =
                |axis: usize| axis < kernel.usage().dimensions as usize || group[axis..].iter().any(|&size| size > 1);
            (0..3).take_while(|&axis| is_used(axis)).map(|axis| scaled(group[axis].into())).collect()
        }
    }
}

fn extent(argument: &Argument) -> Option<ir::Argument> {
    let Argument::Buffer(Some(buffer)) = argument else { return None };
    Some(ir::Argument::Memory { address: buffer.address(), size: buffer.size() as u64 })
}

fn sizes(range: &NdRange, sizes: [u64; 3]) -> String {
    sizes.map(|size| size.to_string())[..range.dimensions as usize].join(",")
}
