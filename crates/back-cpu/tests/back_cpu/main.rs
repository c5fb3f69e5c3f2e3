//! Runs machine code on every layout that this CPU supports, and compares it with the IR's own definition.

mod harness;
mod operation_cases;
mod operations;
