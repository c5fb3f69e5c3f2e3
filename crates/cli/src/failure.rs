//! Messages for the user, and exit statuses.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use lanewright_runtime::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Clone, Copy)]
pub enum Status {
    /// The input or the kernel is at fault.
    Input = 1,
    Usage = 2,
    OurBug = 70,
}

pub struct Failure {
    status: Status,
    text: String,
}

impl Failure {
    pub fn new(status: Status, message: impl Display) -> Failure {
        Failure { status, text: format!("error: {message}") }
    }

    pub fn input(message: impl Display) -> Failure {
        Failure::new(Status::Input, message)
    }

    pub fn report(self) -> ExitCode {
        tell(&self.text);
        ExitCode::from(self.status as u8)
    }
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn tell(message: impl Display) {
    let _ = writeln!(std::io::stderr(), "{message}");
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        match error.kind {
            ErrorKind::Source | ErrorKind::CheckFailed => Failure { status: Status::Input, text: error.message },
            ErrorKind::Setting | ErrorKind::BuildOptions => Failure::new(Status::Usage, error),
            ErrorKind::Internal => Failure::new(Status::OurBug, error),
            _ => Failure::input(error),
        }
    }
}

impl From<lanewright_compiler::Error> for Failure {
    fn from(error: lanewright_compiler::Error) -> Failure {
        Error::from(error).into()
    }
}
