//! The public API, end to end.

#![expect(unsafe_code, reason = "launching a kernel is unsafe")]

mod errors;
mod kernels;
mod optimizer;
