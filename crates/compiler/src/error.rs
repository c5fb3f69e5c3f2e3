//! The three kinds of failure, and the guard that turns a panic into the third.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use lanewright_ir::{Diagnostic, Diagnostics};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input is wrong, or asks for something that is not supported.
    #[error(transparent)]
    Input(#[from] Diagnostics),
    /// The input passes one of the stated limits.
    #[error("{0}")]
    Limit(String),
    /// Our bug.
    #[error("internal error in {stage}: {message}\nThis is a bug in Lanewright. Please report it with the kernel.")]
    Internal { stage: String, message: String },
}

impl Error {
    pub(crate) fn input(message: impl Into<String>) -> Error {
        Error::Input(Diagnostic::error(message).into())
    }
}

impl From<lanewright_back_cpu::Error> for Error {
    fn from(error: lanewright_back_cpu::Error) -> Error {
        use lanewright_back_cpu::Error as Back;
        match error {
            Back::Unsupported(_) => Error::input(error.to_string()),
            Back::Limit(_) | Back::Memory(_) => Error::Limit(error.to_string()),
            Back::Internal(message) => Error::Internal { stage: "the CPU back end".into(), message },
        }
    }
}

impl From<lanewright_back_ptx::Error> for Error {
    fn from(error: lanewright_back_ptx::Error) -> Error {
        match error {
            lanewright_back_ptx::Error::Unsupported(message) => Error::input(message),
            lanewright_back_ptx::Error::Limit(message) => Error::Limit(message),
        }
    }
}

impl From<lanewright_opt::Error> for Error {
    fn from(error: lanewright_opt::Error) -> Error {
        use lanewright_opt::Error as Opt;
        match error {
            Opt::Input(_) | Opt::Dump { .. } => Error::input(error.to_string()),
            Opt::Limit(message) => Error::Limit(message),
            Opt::Internal { .. } => Error::Internal { stage: "the optimizer".into(), message: error.to_string() },
        }
    }
}

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
    static REPORT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`. If it panics, nothing is printed, and the error names the `stage` and the place.
pub fn contain_panic<T>(stage: impl FnOnce() -> String, work: impl FnOnce() -> T) -> Result<T, Error> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let outer = IS_CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(outer);
    outcome.map_err(|_| Error::Internal { stage: stage(), message: REPORT.take().unwrap_or_else(|| "a panic".into()) })
}

/// Like [`contain_panic`], on a stack with room for a compiler, however small the caller's is.
pub(crate) fn run_stage<T>(stage: impl FnOnce() -> String, work: impl FnOnce() -> T) -> Result<T, Error> {
    stacker::maybe_grow(512 << 10, 4 << 20, || contain_panic(stage, work))
}

/// Only a hook learns where a panic came from. Every panic that is not ours goes on to the host's own hook.
fn install_hook() {
    let hosts = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_CONTAINED.get() {
            return hosts(panic);
        }
        let backtrace = Backtrace::capture();
        REPORT.set(Some(match backtrace.status() {
            BacktraceStatus::Captured => format!("{panic}\n{backtrace}"),
            _ => panic.to_string(),
        }));
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_our_bug_with_its_stage_message_and_place() {
        let error = contain_panic(|| "a stage".into(), || u8::from_str_radix("z", 16).expect("no digits")).unwrap_err();
        let Error::Internal { stage, message } = error else { panic!("{error:?}") };
        assert_eq!(stage, "a stage");
        assert!(message.contains("no digits") && message.contains("error.rs"), "{message}");
        assert_eq!(contain_panic(String::new, || 7), Ok(7));
    }
}
