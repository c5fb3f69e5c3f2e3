//! The vectorizer's observations in words, line by line.

use std::collections::BTreeMap;

use lanewright_back_cpu::{Observations, Observed, Parting, Pattern, Spread};
use lanewright_ir::{AddressSpace, Location, Op};

use super::{Line, Note, key};

pub fn by_line(observations: &Observations, spills: &[Location], names: &[&str]) -> BTreeMap<(u32, u32), Line> {
    let mut lines = BTreeMap::<_, Line>::new();
    let mut spreads = BTreeMap::<_, Spread>::new();
    for observation in observations.all.iter().filter(|observation| observation.location.is_known()) {
        let line = key(observation.location);
        let note = match observation.what {
            Observed::Value { spread, .. } => {
                spreads.entry(line).and_modify(|widest| *widest = spread.max(*widest)).or_insert(spread);
                continue;
            }
            Observed::SteadyDivision => {
                spreads.insert(line, Spread::Varying);
                continue;
            }
            Observed::Access { op, space, argument, pattern } => Note {
                text: format!("{}: {}", access(op, space, argument, names), manner(op, pattern)),
                is_costly: pattern > Pattern::Table,
            },
            // A built-in function's rare cases are not the author's branches.
            Observed::Branch { .. } if observation.frequency == 0.0 => continue,
            Observed::Branch { parting, ends_loop } => {
                let manner = match parting {
                    Parting::Never => "uniform",
                    Parting::AtAnEdge => "diverges only where the ids pass a bound",
                    Parting::Anywhere if ends_loop => "diverges, as lanes leave on different trips",
                    Parting::Anywhere => "diverges",
                };
                let text = format!("{}: {manner}", if ends_loop { "loop" } else { "branch" });
                Note { text, is_costly: parting == Parting::Anywhere }
            }
        };
        let notes = &mut lines.entry(line).or_default().notes;
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    for (line, spread) in spreads {
        let text = ["values: uniform", "values: varying, by an even step from lane to lane", "values: varying"]
            [spread as usize];
        lines.entry(line).or_default().notes.insert(0, Note { text: text.into(), is_costly: false });
    }
    for (line, count) in counts(spills) {
        let text =
            format!("spills: {count} {} of a register to or from memory", if count == 1 { "move" } else { "moves" });
        lines.entry(line).or_default().notes.push(Note { text, is_costly: true });
    }
    lines
}

pub fn counts(spills: &[Location]) -> BTreeMap<(u32, u32), u32> {
    let mut counts = BTreeMap::new();
    spills
        .iter()
        .filter(|location| location.is_known())
        .for_each(|&location| *counts.entry(key(location)).or_default() += 1);
    counts
}

pub fn access(op: Op, space: AddressSpace, argument: Option<usize>, names: &[&str]) -> String {
    let verb = match op {
        Op::Load(_) => "load from",
        Op::Store(_) => "store to",
        _ => "atomic update of",
    };
    match argument.and_then(|index| names.get(index)) {
        Some(name) => format!("{verb} `{name}`"),
        None => format!("{verb} {} memory", format!("{space:?}").to_lowercase()),
    }
}

fn manner(op: Op, pattern: Pattern) -> String {
    match pattern {
        Pattern::Uniform => "uniform, one address for all lanes".into(),
        Pattern::Consecutive => "consecutive".into(),
        Pattern::ProbablyConsecutive => "consecutive, where a test at run time finds it so".into(),
        Pattern::Table => "a small table, looked up in registers".into(),
        Pattern::Strided(bytes) => format!("strided, {bytes} bytes from lane to lane"),
        Pattern::Scattered | Pattern::Indirect => match op {
            Op::Load(_) => "a gather",
            Op::Store(_) => "a scatter",
            _ => "one lane at a time",
        }
        .into(),
    }
}
