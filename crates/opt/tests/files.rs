//! Runs each file in `passes/` through the passes that its header names, and compares with `passes/expected/`.
//!
//! An exported function whose name starts with `keep_` must come out as it went in, and every other must change.

use std::fs;
use std::path::{Path, PathBuf};

use expect_test::expect_file;
use lanewright_ir::Linkage;
use lanewright_opt::{Level, PASSES, run_passes};

use crate::{launch, module, verifying};

fn inputs() -> Vec<(PathBuf, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let inputs: Vec<_> = paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect();
    assert!(!inputs.is_empty());
    inputs
}

fn header<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
}

#[test]
fn passes_fire_and_decline_as_expected() {
    for (path, text) in inputs() {
        let named = |name| PASSES.iter().find(|pass| pass.name == name).unwrap();
        let passes: Vec<_> = header(&text, "passes").unwrap().split(',').map(named).collect();
        let launch = header(&text, "launch").map(|size| launch(size.parse().unwrap()));
        let before = module(&text);
        let mut after = before.clone();
        run_passes(&mut after, &passes, launch.as_ref(), &verifying(Level::O2))
            .unwrap_or_else(|error| panic!("{error}"));
        for (old, new) in
            before.functions.values().zip(after.functions.values()).filter(|(old, _)| old.linkage == Linkage::Exported)
        {
            let [old_text, new_text] = [old, new].map(|function| after.display(function).to_string());
            assert_eq!(old_text == new_text, old.name.starts_with("keep_"), "{}:\n{new_text}", path.display());
        }
        expect_file![path.with_file_name("expected").join(path.file_name().unwrap())].assert_eq(&after.to_string());
    }
}

#[test]
fn every_pass_runs_alone_on_every_input() {
    for (path, text) in inputs() {
        for pass in PASSES {
            let outcome = run_passes(&mut module(&text), &[pass], Some(&launch(16)), &verifying(Level::O2));
            outcome.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        }
    }
}
