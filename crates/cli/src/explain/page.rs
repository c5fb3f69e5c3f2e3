//! An explanation as one web page. All that comes from the user goes in as JSON, and the script shows it only as text.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use lanewright_compiler::{Explanation, Texts};
use lanewright_ir::{File, Location, Module};
use lanewright_opt::Snapshot;
use serde_json::{Value, json};
use similar::{Algorithm, ChangeTag};

use super::Subject;

/// After this, a pass's changes are shown less finely.
const DIFF_TIME: Duration = Duration::from_millis(200);

pub(super) fn render(subjects: &[Subject], module: &Module, texts: &Texts) -> String {
    let kernels: Vec<Value> = subjects.iter().map(|subject| kernel(subject, module, texts)).collect();
    // With no `<` in it, no text can end the script that holds it.
    let data = json!(kernels).to_string().replace('<', "\\u003c");
    let [style, script] = [include_str!("page.css"), include_str!("page.js")];
    format!(include_str!("page.html"), style = style, script = script, data = data)
}

/// What ties together the rows that came from one line.
fn link(location: Location) -> String {
    if location.is_known() { format!("{}:{}", location.file.as_u32(), location.line) } else { String::new() }
}

fn kernel(Subject { name, setting, explanation, history }: &Subject, module: &Module, texts: &Texts) -> Value {
    let findings = explanation.findings.iter().map(|it| {
        json!({"link": link(it.location), "line": it.location.line, "problem": it.problem, "remedy": it.remedy, "share": it.share})
    });
    let machine =
        explanation.machine_code.iter().map(|(text, location)| json!({"link": link(*location), "text": text}));
    let befores = history.first().into_iter().chain(history);
    json!({
        "name": name,
        "setting": setting.lines().map(str::trim).collect::<Vec<_>>(),
        "findings": findings.collect::<Vec<_>>(),
        "source": source(explanation, module, texts),
        "steps": befores.zip(history).map(|(before, after)| step(before, after)).collect::<Vec<_>>(),
        "machine": machine.collect::<Vec<_>>(),
    })
}

fn source(explanation: &Explanation, module: &Module, texts: &Texts) -> Vec<Value> {
    let mut rows = Vec::new();
    for file in explanation.lines.keys().map(|&(file, _)| file).collect::<BTreeSet<_>>() {
        let lines = texts.lines(File::from_u32(file));
        rows.push(json!({"link": "", "text": module.files[File::from_u32(file)], "isHeading": true}));
        // Where the file is not at hand, its lines that have notes still show.
        let noted = explanation.lines.range((file, 0)..(file + 1, 0)).map(|(&(_, number), _)| number);
        for number in (1..=lines.len() as u32).chain(noted.filter(|&number| number as usize > lines.len())) {
            let line = explanation.lines.get(&(file, number));
            let notes = line
                .iter()
                .flat_map(|line| &line.notes)
                .map(|note| json!({"text": note.text, "isCostly": note.is_costly}));
            rows.push(json!({
                "link": link(Explanation::location_of((file, number))),
                "number": number,
                "text": lines.get(number as usize - 1),
                "notes": notes.collect::<Vec<_>>(),
                "remarks": line.into_iter().flat_map(super::text::remarks).collect::<Vec<_>>(),
            }));
        }
    }
    rows
}

/// The IR after a pass, with what it removed. A line whose values were only renumbered has not changed.
fn step(before: &Snapshot, after: &Snapshot) -> Value {
    let [old, new] = [before, after].map(|snapshot| snapshot.text.lines().collect::<Vec<_>>());
    let [old_keys, new_keys] =
        [&old, &new].map(|lines| lines.iter().map(|line| without_numbers(line)).collect::<Vec<_>>());
    let edits =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old_keys, &new_keys, Some(Instant::now() + DIFF_TIME));
    let row = |change: similar::Change<String>| {
        let line = change.new_index().map_or_else(|| old[change.old_index().unwrap_or(0)], |index| new[index]);
        let (text, link) = split_location(line);
        let mark = match change.tag() {
            ChangeTag::Equal => "",
            ChangeTag::Delete => "removed",
            ChangeTag::Insert => "added",
        };
        json!({"link": link, "text": text, "change": mark})
    };
    let rows: Vec<Value> = edits.iter().flat_map(|edit| edit.iter_changes(&old_keys, &new_keys)).map(row).collect();
    json!({"pass": after.pass, "stage": after.stage, "rows": rows})
}

fn without_numbers(line: &str) -> String {
    let is_numbered = |word: &str| {
        ["v", "block"].iter().any(|prefix| word.strip_prefix(prefix).is_some_and(|rest| rest.parse::<u32>().is_ok()))
    };
    line.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !is_numbered(word)).collect::<Vec<_>>().join(" ")
}

/// A line of text IR ends with `at LINE:COLUMN`, and `in FILE` unless that is the first.
fn split_location(line: &str) -> (&str, String) {
    let parsed = line.rsplit_once(" at ").and_then(|(text, place)| {
        let (number, rest) = place.split_once(':')?;
        Some((
            text,
            format!("{}:{}", rest.split_once(" in ").map_or("0", |(_, file)| file), number.parse::<u32>().ok()?),
        ))
    });
    parsed.unwrap_or((line, String::new()))
}
