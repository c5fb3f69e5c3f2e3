//! Runs each file in `passes/` through the passes that its header names, and compares the result and the remarks with
//! `passes/expected/`. The interpreter runs each exported function before and after.
//!
//! An exported function whose name starts with `keep_` must come out as it went in, and every other must change.
//! A header may also give a `target`, `options`, and `launch: 16` to tell the passes about the launch.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use expect_test::expect_file;
use lanewright_ir::{LaunchFacts, Linkage, Module, TargetKind};
use lanewright_opt::{
    Config, InlineMode, Level, Outcome, PASSES, Pass, Remarks, Target, run_backend, run_common, run_passes,
};

use crate::execute::{Behaviour, RANGE, SPECIALIZED};
use crate::{module, verifying};

struct Case {
    path: PathBuf,
    text: String,
    module: Module,
}

fn cases() -> Vec<Case> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let texts = paths.map(|path| (fs::read_to_string(&path).unwrap(), path));
    let cases: Vec<_> = texts.map(|(text, path)| Case { module: module(&text), text, path }).collect();
    assert!(!cases.is_empty());
    cases
}

impl Case {
    fn header(&self, key: &str) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
    }

    fn config(&self) -> Config {
        let named = |name| *TargetKind::ALL.iter().find(|kind| kind.name() == name).unwrap();
        let mut config = Config {
            target: Target::new(self.header("target").map_or(TargetKind::Cpu, named)),
            ..verifying(Level::O2)
        };
        for option in self.header("options").into_iter().flat_map(|options| options.split(',')) {
            match option {
                "32-bit" => config.target.pointer_bits = 32,
                "no-print" => config.target.print = None,
                "no-assert" => config.target.assert = None,
                "unroll-limit-8" => config.target.unroll_limit = 8,
                mode => config.inlining = InlineMode::named(mode).unwrap(),
            }
        }
        config
    }
}

fn launch() -> LaunchFacts {
    LaunchFacts { specialized: [Some(SPECIALIZED); LaunchFacts::MAX_SPECIALIZED], ..LaunchFacts::of(&RANGE, &[]) }
}

#[test]
fn passes_fire_and_decline_as_expected() {
    let mut silent: Vec<_> = PASSES.iter().map(|pass| pass.name).collect();
    for case in cases() {
        let (path, before) = (&case.path, &case.module);
        let passes: Vec<_> = case.header("passes").unwrap().split(',').map(|name| Pass::named(name).unwrap()).collect();
        let remarks = Arc::new(Remarks::default());
        let config = Config { remarks: Some(remarks.clone()), ..case.config() };
        let mut after = before.clone();
        run_passes(&mut after, &passes, case.header("launch").map(|_| launch()).as_ref(), &config)
            .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        for (old, new) in before.functions.values().zip(after.functions.values()) {
            let [old_text, new_text] = [before.display(old).to_string(), after.display(new).to_string()];
            let is_as_named = (old_text == new_text) == old.name.starts_with("keep_");
            assert!(is_as_named || old.linkage != Linkage::Exported, "{}:\n{new_text}", path.display());
        }
        Behaviour::of(before).assert_kept_by(&after, &path.display().to_string());

        let mut text = format!("{after}\n");
        for remark in remarks.take() {
            silent.retain(|&name| name != remark.pass || remark.outcome != Outcome::Did);
            if remark.pass == passes[0].name {
                text += &format!("; {}\n", remark.describe(&after).trim_start_matches("an unknown location: "));
            }
        }
        expect_file![path.with_file_name("expected").join(path.file_name().unwrap())].assert_eq(&text);
    }
    assert!(silent.is_empty(), "no file makes these passes fire: {silent:?}");
}

#[test]
fn every_pass_alone_keeps_the_meaning_of_every_input() {
    for Case { path, module, .. } in cases() {
        let behaviour = Behaviour::of(&module);
        for pass in PASSES {
            let (what, mut after) = (format!("{} after {}", path.display(), pass.name), module.clone());
            run_passes(&mut after, &[pass], Some(&launch()), &verifying(Level::O2))
                .unwrap_or_else(|error| panic!("{what}: {error}"));
            behaviour.assert_kept_by(&after, &what);
        }
    }
}

#[test]
fn every_pipeline_keeps_the_meaning_of_every_input() {
    for Case { path, module, .. } in cases() {
        let behaviour = Behaviour::of(&module);
        for level in [Level::O0, Level::O1, Level::O2] {
            for (kind, inlining) in [
                (TargetKind::Cpu, InlineMode::Conservative),
                (TargetKind::Ptx, InlineMode::Aggressive),
                (TargetKind::Ptx, InlineMode::Disabled),
            ] {
                // The interpreter is a CPU, so a kernel's own questions about the target are answered for one first.
                let (what, mut after) = (format!("{} at {level:?} for {kind:?}", path.display()), module.clone());
                let target = Target { warp_size: None, ..Target::new(kind) };
                let config = Config { inlining, target, ..verifying(level) };
                run_passes(&mut after, &[Pass::named("specialize-accelerator").unwrap()], None, &verifying(level))
                    .and_then(|()| run_common(&mut after, &config))
                    .and_then(|()| run_backend(&mut after, Some(&launch()), &config))
                    .unwrap_or_else(|error| panic!("{what}: {error}"));
                behaviour.assert_kept_by(&after, &what);
            }
        }
    }
}
