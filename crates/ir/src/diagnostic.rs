//! What is wrong with the user's input, where, and what to do about it.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// How much of a long line is kept on each side of a fault, in bytes.
const CONTEXT_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub excerpt: Option<Excerpt>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A place in a source file, with the line that holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    pub file: String,
    pub line: u32,
    /// Counts characters, from 1.
    pub column: u32,
    text: String,
    marked: Range<usize>,
}

impl Excerpt {
    /// The place of the bytes `span` in `source`. Only the first line of a longer span is marked.
    pub fn new(file: &str, source: &str, span: Range<usize>) -> Excerpt {
        let start = source.floor_char_boundary(span.start);
        let line_start = source[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = source[start..].find(['\r', '\n']).map_or(source.len(), |length| start + length);
        let end = source.ceil_char_boundary(span.end.clamp(start, line_end.min(start + CONTEXT_BYTES)));
        let shown_start = source.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES)).max(line_start);
        let shown_end = source.ceil_char_boundary(end + CONTEXT_BYTES).min(line_end);
        Excerpt {
            file: file.to_owned(),
            line: source[..line_start].matches('\n').count() as u32 + 1,
            column: source[line_start..start].chars().count() as u32 + 1,
            text: source[shown_start..shown_end].to_owned(),
            marked: start - shown_start..end - shown_start,
        }
    }

    /// Whether the kept text starts where the line does, so that the renderer counts the right column.
    fn starts_at_line_start(&self) -> bool {
        self.text[..self.marked.start].chars().count() + 1 == self.column as usize
    }
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Error, message: message.into(), excerpt: None, help: None }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
    }

    /// Points at the bytes `span` of `source`, which is the text of `file`.
    pub fn at(self, file: &str, source: &str, span: Range<usize>) -> Diagnostic {
        Diagnostic { excerpt: Some(Excerpt::new(file, source, span)), ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        if let Some(excerpt) = &self.excerpt {
            let line = excerpt.line as usize;
            let mark = AnnotationKind::Primary.span(excerpt.marked.clone());
            let snippet = Snippet::source(&excerpt.text).line_start(line).annotation(mark);
            group = if excerpt.starts_at_line_start() {
                group.element(snippet.path(&excerpt.file))
            } else {
                let origin = Origin::path(&excerpt.file).line(line).char_column(excerpt.column as usize);
                group.element(origin).element(snippet)
            };
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// All that one run has to say, in the order found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_errors(&self) -> bool {
        self.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Diagnostics {
        Diagnostics(vec![diagnostic])
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Diagnostics {
        Diagnostics(diagnostics.into_iter().collect())
    }
}

/// A blank line parts the diagnostics, and no newline follows the last.
impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, diagnostic) in self.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n\n" })?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostics {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_place_the_line_and_the_help() {
        let diagnostic =
            Diagnostic::error("unknown name").at("a.cl", "one\r\né two\r\n", 8..11).with_help("declare it");
        let expected = "error: unknown name\n --> a.cl:2:3\n  |\n2 | é two\n  |   ^^^\n  |\n  = help: declare it";
        assert_eq!(diagnostic.to_string(), expected);
    }

    #[test]
    fn cuts_a_long_line_and_keeps_its_column() {
        let text = Diagnostic::error("bad").at("a.cl", &"x".repeat(100_000), 50_000..50_001).to_string();
        assert!(text.contains("a.cl:1:50001") && text.len() < 1000, "{text}");
    }

    #[test]
    fn a_span_past_the_end_marks_the_end() {
        assert!(Diagnostic::error("bad").at("a.cl", "ab", 7..9).to_string().contains("a.cl:1:3"));
    }
}
