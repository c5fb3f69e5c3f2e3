//! Why the optimizer gave no result.

use std::io;
use std::path::PathBuf;

use lanewright_ir::VerifyError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is at fault.
    #[error("{0}")]
    Input(String),
    /// The input passes a stated limit.
    #[error("{0}")]
    Limit(String),
    /// Our bug.
    #[error("the pass `{pass}` broke {subject}: {fault}")]
    Internal { pass: &'static str, subject: String, fault: Box<VerifyError> },
    #[error("cannot write {}: {cause}", path.display())]
    Dump { path: PathBuf, cause: io::Error },
}
