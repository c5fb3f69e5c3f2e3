//! What went wrong with a case.

use std::fmt::{self, Display};

#[derive(Clone, Debug)]
pub struct Fault {
    /// One line that stays the same while the kernel shrinks.
    pub kind: String,
    pub detail: String,
}

impl Fault {
    pub fn new(kind: impl Into<String>, detail: impl Display) -> Fault {
        Fault { kind: kind.into(), detail: detail.to_string() }
    }

    /// An error whose first line, but for its numbers, tells it from others.
    pub fn error(stage: &str, error: impl Display) -> Fault {
        let detail = error.to_string();
        let line = detail.lines().next().unwrap_or_default().replace(|character: char| character.is_ascii_digit(), "");
        Fault { kind: format!("{stage}: {line}"), detail }
    }
}

impl Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}\n{}", self.kind, self.detail)
    }
}
