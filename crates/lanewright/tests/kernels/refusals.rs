//! What must not compile, and what the user is told. `TRYBUILD=overwrite` renews the expected messages.

#[test]
fn each_refusal_points_at_its_cause_and_says_what_to_write() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
