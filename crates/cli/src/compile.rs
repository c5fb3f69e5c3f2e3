//! `lanewright compile`.

use lanewright_compiler::{Isa, PtxRequest, Target};
use lanewright_ir::{self as ir, LaunchFacts, NdRange};
use lanewright_runtime::{Argument, Kernel, Program, Settings};

use crate::arguments;
use crate::command_line::{Compile, Launch};
use crate::failure::{Failure, Result, Status};
use crate::{output, report};

/// How many groups a launch is assumed to have in each dimension, or work-items if no group size is known either.
const ASSUMED_SIZE: u64 = 4096;

pub fn compile(command: &Compile, mut settings: Settings) -> Result<()> {
    let target = Target::named(&command.target)?;
    settings.tuning.uses_estimates = target == Target::Ptx;
    if command.architecture.is_some() && target != Target::Ptx {
        return Err(Failure::new(Status::Usage, "--arch is only for --target ptx"));
    }
    // Any target can be compiled for on any CPU, so the choice of a path to run on does not matter.
    let program = command.source.build(Settings { path: None, ..settings })?;
    let text = match target {
        Target::Ir => {
            command.source.kernel.as_ref().map(|name| program.kernel(name)).transpose()?;
            program.module().to_string()
        }
        Target::SpirV | Target::OpenClC => {
            let bytes = crate::export::export(command, &program, target)?;
            report::tell_about_passes(program.device().tuning(), program.module());
            return output::deliver(command.output.as_deref(), bytes);
        }
        Target::Cpu(isa) => {
            let kernels = match command.launch.arguments[..] {
                [] => command.source.kernels(&program)?,
                _ => vec![command.source.only_kernel(&program)?],
            };
            let listings = kernels.iter().map(|kernel| listing(&program, kernel, &command.launch, isa));
            listings.collect::<Result<Vec<_>>>()?.join("\n")
        }
        Target::Ptx => ptx(command, &program)?,
    };
    report::tell_about_passes(program.device().tuning(), program.module());
    output::deliver(command.output.as_deref(), &text)
}

/// A launch that the flags describe, with assumptions where they are silent.
pub struct Assumed {
    range: NdRange,
    pub facts: LaunchFacts,
    has_all_arguments: bool,
}

impl Assumed {
    pub fn launch(kernel: &Kernel, launch: &Launch) -> Result<Assumed> {
        let range = kernel.range(&launch.shape(&assumed_global_size(kernel, launch)))?;
        let given = arguments::bind(kernel, &launch.arguments)?;
        let lowered = |index: usize| lower(&given[index].as_ref()?.argument);
        let known: Vec<ir::Argument> = (0..given.len()).filter_map(lowered).collect();
        let facts = LaunchFacts::of(&range, &known).specializing(kernel.params(), lowered);
        Ok(Assumed { range, facts, has_all_arguments: given.iter().all(Option::is_some) })
    }

    pub fn comments(&self, mark: &str, launch: &Launch) -> String {
        let (range, note) = (&self.range, |is_assumed: bool| if is_assumed { " (assumed)" } else { "" });
        let (global, local) = (sizes(range, range.global), sizes(range, range.local.map(u64::from)));
        let mut text = format!("{mark} --global {global}{}\n", note(launch.global.is_none()));
        text += &format!("{mark} --local {local}{}\n", note(launch.local.is_none() && launch.global.is_none()));
        if !self.has_all_arguments {
            text += &format!("{mark} buffers without an --arg are assumed to be under 2 GiB, and not to overlap\n");
        }
        text
    }
}

/// A kernel's assembly, under comments that say which launch it is for.
fn listing(program: &Program, kernel: &Kernel, launch: &Launch, isa: Isa) -> Result<String> {
    let assumed = Assumed::launch(kernel, launch)?;
    let code = program.compiled().compile_for_cpu(kernel.id(), &assumed.facts, isa)?;
    Ok(format!("# {} for {}\n{}{}", kernel.name(), isa.name(), assumed.comments("#", launch), code.listing()))
}

/// With no launch given, the code assumes none.
fn ptx(command: &Compile, program: &Program) -> Result<String> {
    let request = PtxRequest { architecture: command.architecture.unwrap_or_default(), ..PtxRequest::default() };
    if !command.launch.is_given() {
        let kernels: Vec<_> = command.source.kernels(program)?.iter().map(Kernel::id).collect();
        return Ok(program.compiled().compile_for_ptx(&kernels, request)?.text);
    }
    let kernel = command.source.only_kernel(program)?;
    let assumed = Assumed::launch(&kernel, &command.launch)?;
    let code =
        program.compiled().compile_for_ptx(&[kernel.id()], PtxRequest { launch: Some(&assumed.facts), ..request })?;
    Ok(assumed.comments("//", &command.launch) + &code.text)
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

/// As far as the facts of a launch depend on it.
fn lower(argument: &Argument) -> Option<ir::Argument> {
    match argument {
        Argument::Buffer(Some(buffer)) => {
            Some(ir::Argument::Memory { address: buffer.address(), size: buffer.size() as u64 })
        }
        Argument::Value(bytes) => Some(ir::Argument::scalar(bytes)),
        Argument::Buffer(None)
        | Argument::Address(_)
        | Argument::Local(_)
        | Argument::Image(_)
        | Argument::Sampler(_) => None,
    }
}

fn sizes(range: &NdRange, sizes: [u64; 3]) -> String {
    sizes.map(|size| size.to_string())[..range.dimensions as usize].join(",")
}
