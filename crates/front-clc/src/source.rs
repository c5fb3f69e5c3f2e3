//! The text of every file that was read, and the way back from a position to a file, a line and a column.

use std::rc::Rc;

use cranelift_entity::PrimaryMap;
use lanewright_ir::{Excerpt, File, Location};
use rustc_hash::FxHashMap;

/// An offset into all the files laid end to end, each without its line splices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub u32);

#[derive(Default)]
pub struct Sources {
    files: Vec<SourceFile>,
    pub names: PrimaryMap<File, String>,
    handles: FxHashMap<String, File>,
    end: Position,
}

/// One inclusion of a file.
struct SourceFile {
    start: Position,
    text: Rc<str>,
    /// For each line splice and trigraph: where it ends in the spliced text, and the bytes removed up to there.
    splices: Vec<(u32, u32)>,
    line_starts: Vec<u32>,
    /// The first is the file's own; `#line` adds the others.
    numberings: Vec<Numbering>,
}

/// From the line at `index` on, lines count from `line` and belong to `name`.
#[derive(Clone, Copy)]
struct Numbering {
    index: u32,
    line: u32,
    name: File,
}

impl Sources {
    /// Records a file, and gives its text without line splices and the position of its first byte.
    pub fn add(&mut self, name: &str, text: &str) -> (Rc<str>, Position) {
        let text = with_line_feeds(text.strip_prefix('\u{feff}').unwrap_or(text));
        let (spliced, splices) = splice_lines(&text);
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        let numberings = vec![Numbering { index: 0, line: 1, name: self.handle(name) }];
        let start = self.end;
        self.end.0 += spliced.len() as u32 + 1;
        self.files.push(SourceFile { start, text, splices, line_starts, numberings });
        (spliced, start)
    }

    /// Gives the line after the one that holds `position` this number, and perhaps another file name.
    pub fn renumber(&mut self, position: Position, line: u32, name: Option<&str>) {
        let name = match name {
            Some(name) => self.handle(name),
            None => self.location(position).file,
        };
        let index = self.file_index(position);
        let file = &mut self.files[index];
        let index = file.line_index(file.offset(position)) + 1;
        file.numberings.push(Numbering { index, line, name });
    }

    pub fn location(&self, position: Position) -> Location {
        let file = &self.files[self.file_index(position)];
        let offset = file.offset(position);
        let index = file.line_index(offset);
        let numbering = file.numberings[file.numberings.partition_point(|numbering| numbering.index <= index) - 1];
        Location {
            file: numbering.name,
            line: numbering.line.saturating_add(index - numbering.index),
            column: offset - file.line_starts[index as usize] + 1,
        }
    }

    /// The line that holds `position`, with the word there marked.
    pub fn excerpt(&self, position: Position) -> Excerpt {
        let file = &self.files[self.file_index(position)];
        let start = file.offset(position) as usize;
        let word = file.text.bytes().skip(start).take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let location = self.location(position);
        let mut excerpt = Excerpt::new(&self.names[location.file], &file.text, start..start + word.count().max(1));
        excerpt.line = location.line;
        excerpt
    }

    fn file_index(&self, position: Position) -> usize {
        self.files.partition_point(|file| file.start <= position) - 1
    }

    fn handle(&mut self, name: &str) -> File {
        *self.handles.entry(name.to_owned()).or_insert_with(|| self.names.push(name.to_owned()))
    }
}

impl SourceFile {
    /// Where `position` is in the text as it was written.
    fn offset(&self, position: Position) -> u32 {
        let spliced = position.0 - self.start.0;
        let before = &self.splices[..self.splices.partition_point(|&(at, _)| at <= spliced)];
        spliced + before.last().map_or(0, |&(_, removed)| removed)
    }

    fn line_index(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32 - 1
    }
}

/// A carriage return ends a line even if no line feed follows it.
fn with_line_feeds(text: &str) -> Rc<str> {
    let mut replaced = String::new();
    for (at, _) in text.match_indices('\r').filter(|&(at, _)| !text[at..].starts_with("\r\n")) {
        replaced.push_str(&text[replaced.len()..at]);
        replaced.push('\n');
    }
    if replaced.is_empty() { text.into() } else { [&replaced, &text[replaced.len()..]].concat().into() }
}

/// Replaces trigraphs, and removes each backslash that ends a line, with the line break. Blanks may stand between
/// the two.
fn splice_lines(text: &Rc<str>) -> (Rc<str>, Vec<(u32, u32)>) {
    let mut spliced = String::new();
    let mut splices = Vec::new();
    let mut copied = 0;
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'\\' | b'?')) {
        let (meaning, written) = trigraph(&text[at..]).map_or((&text[at..=at], 1), |meaning| (meaning, 3));
        let after = &text[at + written..];
        let next_line = after.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n').filter(|_| meaning == "\\");
        if next_line.is_some() || written > 1 {
            spliced.extend([&text[copied..at], next_line.map_or(meaning, |_| "")]);
            copied = text.len() - next_line.unwrap_or(after).len();
            splices.push((spliced.len() as u32, (copied - spliced.len()) as u32));
        }
    }
    if splices.is_empty() { (text.clone(), splices) } else { ((spliced + &text[copied..]).into(), splices) }
}

/// What the trigraph that starts `text` stands for.
fn trigraph(text: &str) -> Option<&'static str> {
    let index = "=(/)'<!>-".find(text.strip_prefix("??")?.chars().next()?)?;
    Some(&"#[\\]^{|}~"[index..=index])
}
