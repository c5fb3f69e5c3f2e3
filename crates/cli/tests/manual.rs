//! The completions and the manual page know the whole command line.

use std::process::Command;

fn printed(words: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_lanewright")).args(words).output().unwrap();
    assert!(output.status.success(), "{words:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_shell_completes_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = printed(&["completions", shell]);
        assert!(script.contains("devices") && script.contains("spec-constant"), "{shell}");
    }
}

#[test]
fn the_manual_has_a_section_for_each_command() {
    let page = printed(&["man"]);
    for words in [".TH lanewright 1", ".SH \"LANEWRIGHT RUN\"", ".SH \"LANEWRIGHT DEVICES\"", r"\-\-global"] {
        assert!(page.contains(words), "{words} is not in:\n{page}");
    }
}
