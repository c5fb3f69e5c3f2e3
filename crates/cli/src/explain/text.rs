//! An explanation for the terminal.

use std::fmt::Write;

use lanewright_compiler::{Explanation, Line, Texts};
use lanewright_ir::Module;
use lanewright_opt::{Outcome, Remark};

use super::Subject;

/// These work on nearly every line, so only their names are shown.
const ROUTINE: [&str; 7] = [
    "cleanup-blocks",
    "dead-code",
    "lower-structures",
    "promote-locals",
    "simplify",
    "simplify-control-flow",
    "unreachable-code",
];

pub(super) fn render(subject: &Subject, module: &Module, texts: &Texts) -> String {
    let Explanation { findings, lines, .. } = &subject.explanation;
    let mut text = format!("`{}`{}\n\n", subject.name, subject.setting);
    text += if findings.is_empty() { "Nothing here keeps it from vector speed.\n" } else { "What costs most\n" };
    for (finding, number) in findings.iter().zip(1..) {
        let place = if finding.location.is_known() { module.describe(finding.location) } else { "the launch".into() };
        let _ = writeln!(
            text,
            "\n{number}. {place}: {} (about {:.0}% of the time)",
            finding.problem,
            finding.share * 100.0
        );
        if let Some(line) = texts.excerpt(finding.location) {
            let _ = writeln!(text, "   | {line}");
        }
        let _ = writeln!(text, "   {}", finding.remedy);
    }
    let mut file = None;
    for (&key, line) in lines {
        let location = Explanation::location_of(key);
        if file.replace(location.file) != Some(location.file) {
            let _ = writeln!(text, "\nLine by line, in {}\n", module.files[location.file]);
        }
        let _ = writeln!(text, "{:5} | {}", location.line, texts.excerpt(location).unwrap_or_default());
        for note in &line.notes {
            let _ = writeln!(text, "      {} {}", if note.is_costly { '!' } else { ' ' }, note.text);
        }
        remarks(line).for_each(|remark| _ = writeln!(text, "        {remark}"));
    }
    text
}

pub(super) fn remarks(line: &Line) -> impl Iterator<Item = String> {
    let is_routine =
        |remark: &&Remark| remark.outcome == Outcome::Did && ROUTINE.iter().any(|name| remark.pass.starts_with(name));
    let (routine, others): (Vec<&Remark>, Vec<&Remark>) = line.remarks.iter().partition(is_routine);
    let mut names: Vec<&str> = routine.iter().map(|remark| remark.pass).collect();
    names.sort_unstable();
    names.dedup();
    let told = |remark: &Remark| {
        format!(
            "{}{}: {}",
            remark.pass,
            if remark.outcome == Outcome::Declined { " declined" } else { "" },
            remark.message
        )
    };
    others.into_iter().map(told).chain((!names.is_empty()).then(|| format!("tidied by {}", names.join(", "))))
}
