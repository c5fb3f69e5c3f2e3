//! `LANEWRIGHT_CHECK` on kernels in Rust, whose own checks leave races and `unsafe` code.

#![expect(unsafe_code, reason = "an access that Rust does not check")]

use std::process::Command;

use lanewright::{Device, ErrorKind, kernel};

/// The variable is read when a device is made, and no test may set it while others run.
fn checking(mode: &str, body: impl FnOnce(&Device)) {
    if std::env::var("LANEWRIGHT_CHECK").is_ok_and(|set| set == mode) {
        return body(&Device::cpu().unwrap());
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.args(["--exact", std::thread::current().name().unwrap()]).env("LANEWRIGHT_CHECK", mode).output();
    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}

#[test]
fn a_race_is_reported_with_its_line() {
    const LINE: u32 = line!() + 3;
    #[kernel]
    fn halve(i: usize, out: &mut [u32]) {
        out[i / 2] = i as u32;
    }
    checking("all", |device| {
        let error = halve::launch(device, 64, &mut [0; 32][..]).unwrap_err();
        let report = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Kernel);
        assert!(report.contains("data race in `halve`") && report.contains(&format!("checks.rs:{LINE}:")), "{report}");
    });
}

#[test]
fn an_unchecked_index_is_checked() {
    const LINE: u32 = line!() + 4;
    #[kernel]
    fn shift(i: usize, values: &[u32], out: &mut [u32]) {
        // SAFETY: it is not safe, and runs only where every access is checked.
        out[i] = unsafe { *values.get_unchecked(i + 1) };
    }
    checking("bounds", |device| {
        let (values, mut out) = (vec![3; 65], vec![0; 64]);
        shift::launch(device, 64, &values, &mut out).unwrap();
        assert_eq!(out, [3; 64]);
        let report = shift::launch(device, 64, &values[..64], &mut out).unwrap_err().to_string();
        assert!(report.contains("at index 64 of `values`, whose length is 64"), "{report}");
        assert!(report.contains(&format!("checks.rs:{LINE}:")), "{report}");
    });
}
