//! Tests of the evaluator, the text form and the verifier.

mod evaluator;
mod text;
