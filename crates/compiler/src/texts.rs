//! The lines of a program's source files, for reports.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use lanewright_ir::{File, Location};
use lanewright_opt::Config;

use crate::{Program, Source};

/// The limit on source after inclusion. A larger file is none of the program's.
const MOST_BYTES: u64 = 64 << 20;
const QUOTE: &str = ";|";

/// What a program was built from, which may be in no file.
#[derive(Clone)]
pub(crate) struct KeptText {
    pub name: String,
    pub text: String,
}

impl KeptText {
    /// Only if a report may have to quote it.
    pub fn of(name: &str, source: Source, config: &Config) -> Option<KeptText> {
        let Source::Text(text) = source else { return None };
        (config.check.is_some() || config.remarks.is_some()).then(|| KeptText { name: name.into(), text: text.into() })
    }

    /// As comments of text IR: the name, and then each line.
    pub fn to_comments(&self) -> String {
        [self.name.as_str()].into_iter().chain(self.text.lines()).map(|line| format!("{QUOTE}{line}\n")).collect()
    }

    pub fn from_comments(ir: &str) -> Option<KeptText> {
        let mut lines = ir.lines().filter_map(|line| line.strip_prefix(QUOTE));
        Some(KeptText { name: lines.next()?.into(), text: lines.flat_map(|line| [line, "\n"]).collect() })
    }
}

/// The text that was built comes from the program, and any other file from the disk, as far as it is there.
pub struct Texts<'a> {
    program: &'a Program,
    files: RefCell<HashMap<File, Rc<[String]>>>,
}

impl<'a> Texts<'a> {
    pub fn of(program: &'a Program) -> Texts<'a> {
        Texts { program, files: RefCell::default() }
    }

    pub fn lines(&self, file: File) -> Rc<[String]> {
        let read = || {
            let name = self.program.module.files.get(file)?;
            let text = match &self.program.text {
                Some(kept) if kept.name == *name => kept.text.clone(),
                _ => {
                    std::fs::metadata(name).ok().filter(|found| found.is_file() && found.len() <= MOST_BYTES)?;
                    String::from_utf8_lossy(&std::fs::read(name).ok()?).into_owned()
                }
            };
            Some(text.trim_start_matches('\u{feff}').lines().map(str::to_owned).collect())
        };
        self.files.borrow_mut().entry(file).or_insert_with(|| read().unwrap_or_default()).clone()
    }

    /// Short, and with nothing that would steer a terminal.
    pub fn excerpt(&self, location: Location) -> Option<String> {
        const MOST_LETTERS: usize = 160;
        let lines = self.lines(location.file);
        let line = lines.get((location.line as usize).checked_sub(1)?)?.trim();
        let mut letters = line.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
        let shown: String = letters.by_ref().take(MOST_LETTERS).collect();
        Some(if letters.next().is_some() { shown + "..." } else { shown })
    }
}
