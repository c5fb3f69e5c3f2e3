//! `lanewright explain`.

mod page;
mod text;

use lanewright_compiler::{Explanation, Isa, Texts};
use lanewright_opt::Snapshot;
use lanewright_runtime::{CpuPath, Device, Settings};

use crate::command_line::Explain;
use crate::compile::Assumed;
use crate::failure::Result;
use crate::output;

/// One kernel's story.
struct Subject {
    name: String,
    /// The target and the launch, a line for each.
    setting: String,
    explanation: Explanation,
    /// Its IR before the first pass, and after each that changed it.
    history: Vec<Snapshot>,
}

pub fn explain(command: &Explain, settings: Settings) -> Result<()> {
    // With no vector path of its own, a machine can still be told about one.
    let own = settings
        .path
        .into_iter()
        .chain(CpuPath::supported())
        .find_map(|path| if let CpuPath::Native(isa) = path { Some(isa) } else { None });
    let isa = command.target.or(own).unwrap_or(Isa::Avx2);
    let mut settings = command.source.tuned(Settings { path: None, ..settings });
    let tuning = &mut settings.tuning;
    (tuning.check, tuning.history) = (None, command.html.is_some().then(Default::default));
    let (remarks, history) = (tuning.remarks.insert(Default::default()).clone(), tuning.history.clone());
    let program = command.source.build_on(&Device::new(settings)?)?;
    let take_history = || history.iter().flat_map(|history| history.take()).collect::<Vec<_>>();
    let (common_remarks, common_history) = (remarks.take(), take_history());

    let kernels = match command.launch.arguments[..] {
        [] => command.source.kernels(&program)?,
        _ => vec![command.source.only_kernel(&program)?],
    };
    let mut subjects = Vec::new();
    for kernel in kernels {
        let (name, assumed) = (kernel.name().to_owned(), Assumed::launch(&kernel, &command.launch)?);
        let explanation = program.compiled().explain(kernel.id(), &assumed.facts, isa, &common_remarks)?;
        let history =
            common_history.iter().cloned().chain(take_history()).filter(|step| step.function == name).collect();
        let setting = format!(" for {}\n{} {}", isa.name(), assumed.comments("", &command.launch), explanation.layout);
        subjects.push(Subject { name, setting, explanation, history });
    }
    let texts = Texts::of(program.compiled());
    match &command.html {
        Some(path) => output::deliver(Some(path), page::render(&subjects, program.module(), &texts)),
        None => {
            let parts: Vec<String> =
                subjects.iter().map(|subject| text::render(subject, program.module(), &texts)).collect();
            output::print(parts.join("\n"))
        }
    }
}
