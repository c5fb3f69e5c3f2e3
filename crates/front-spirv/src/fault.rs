//! Why a module is refused, and the budget that keeps a small module from becoming a huge one.

use std::fmt::Display;

use lanewright_ir::Diagnostic;

use crate::binary::Instruction;

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug)]
pub struct Fault {
    message: String,
    place: Option<String>,
}

pub fn malformed<T>(what: impl Display) -> Result<T> {
    Err(Fault::malformed(what))
}

pub fn unsupported<T>(what: impl Display) -> Result<T> {
    Err(Fault::new(format!("{what} is not supported")))
}

pub fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { malformed(otherwise) }
}

impl Fault {
    #[cold]
    pub fn new(message: impl Into<String>) -> Fault {
        Fault { message: message.into(), place: None }
    }

    #[cold]
    pub fn malformed(what: impl Display) -> Fault {
        Fault::new(format!("malformed SPIR-V: {what}"))
    }

    /// The innermost place stays.
    pub fn at(mut self, instruction: &Instruction) -> Fault {
        self.place.get_or_insert_with(|| format!("Op{:?} at byte {}", instruction.op, 4 * instruction.position));
        self
    }

    pub fn into_diagnostic(self, file: &str) -> Diagnostic {
        let place = self.place.map(|place| format!(" ({place})")).unwrap_or_default();
        Diagnostic::error(format!("{file}: {}{place}", self.message))
    }
}

/// What is left of a limit.
pub struct Budget {
    left: u64,
    limit: u64,
    unit: &'static str,
}

impl Budget {
    pub fn new(limit: u64, unit: &'static str) -> Budget {
        Budget { left: limit, limit, unit }
    }

    pub fn spend(&mut self, amount: u64) -> Result<()> {
        let exceeded = || Fault::new(format!("the module passes the limit of {} {}", self.limit, self.unit));
        self.left = self.left.checked_sub(amount).ok_or_else(exceeded)?;
        Ok(())
    }
}
