//! Files as editors save them, and what becomes of an older output when a write fails.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

const HEADER: &str = "#pragma once\n// A header\n#define TWICE(x) \\\n    (2 * (x))\n";
const SOURCE: &str = "#include \"my header.h\"\n// A kernel\nkernel void k(global int *p) {\n    *p = TWICE(20) + __LINE__;\n}\n// End\n";

type Saving = fn(&str) -> Vec<u8>;

const SAVINGS: [(&str, Saving); 5] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("a byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("no final newline", |text| text.trim_end().into()),
    ("tabs and trailing blanks", |text| text.replace("    ", "\t").replace("}\n", "} \t\n").into()),
    ("a Latin-1 comment", |text| {
        let mark = if text.starts_with("lir") { ";" } else { "//" };
        [text.as_bytes(), mark.as_bytes(), b" caf\xe9 \xfc\n"].concat()
    }),
];

fn lanewright(folder: &TempDir, words: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_lanewright")).current_dir(folder).args(words).output().unwrap()
}

fn project(save: Saving) -> TempDir {
    let folder = TempDir::with_prefix("a folder é").unwrap();
    fs::create_dir(folder.path().join("my headers")).unwrap();
    fs::write(folder.path().join("my headers/my header.h"), save(HEADER)).unwrap();
    fs::write(folder.path().join("my kernel.cl"), save(SOURCE)).unwrap();
    folder
}

#[test]
fn source_headers_and_ir_are_read_however_they_were_saved() {
    for (name, save) in SAVINGS {
        let folder = project(save);
        let ir = lanewright(&folder, &["compile", "my kernel.cl", "-Imy headers", "--target=ir"]).stdout;
        fs::write(folder.path().join("MY KERNEL.LIR"), save(str::from_utf8(&ir).unwrap())).unwrap();
        for file in ["my kernel.cl", "MY KERNEL.LIR"] {
            let output = lanewright(&folder, &["run", file, "-I", "my headers", "--global=1", "--arg=p=zeros:1"]);
            assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"p = [44]\n"[..], &b""[..]), "{file} with {name}");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_output_that_cannot_be_finished_spares_the_old_one() {
    let folder = project(|text| text.into());
    fs::write(folder.path().join("out.npy"), "old").unwrap();
    // Past its limit on the size of files, a write fails as it does on a full disk.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" run 'my kernel.cl' -I 'my headers' --global 1 \
                  --arg p=zeros:100000 --save p=out.npy";
    let shell = ["-c", script, env!("CARGO_BIN_EXE_lanewright")];
    let output = Command::new("sh").current_dir(&folder).args(shell).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("cannot write out.npy"), "{message}");
    assert_eq!(fs::read(folder.path().join("out.npy")).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3, "a temporary file was left");
}
