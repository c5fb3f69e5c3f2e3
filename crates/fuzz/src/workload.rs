//! Writes cases as workloads for `benches/speed`, so that another OpenCL driver can check the front end and the
//! interpreter.

use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow};

use crate::case::{Case, Input};
use crate::generate::generate;
use crate::subject::Subject;

/// Writes `seed_N.cl`, `seed_N.py`, and `seed_N.bin` with every buffer before and after the launch.
pub fn write(seed: u64, folder: &Path) -> Result<()> {
    let Subject { case, expected, .. } = Subject::new(generate(seed).1).map_err(|fault| anyhow!("{seed}: {fault}"))?;
    let mut data = Vec::new();
    let mut stored = |bytes: &[u8]| {
        data.extend_from_slice(bytes);
        format!("data[{}:{}]", data.len() - bytes.len(), data.len())
    };
    let argument = |(parameter, input): (usize, &Input)| match *input {
        Input::Buffer(fill, bytes) => {
            format!("Out({}, {})", stored(&expected[parameter]), stored(&fill.contents(parameter, bytes)))
        }
        Input::Same(other) => format!("workload.Same({other})"),
        Input::Local(bytes) => format!("workload.Local({bytes})"),
        Input::Int(value) => format!("np.uint32({value})"),
    };
    let arguments: Vec<_> = case.inputs.iter().enumerate().map(argument).collect();
    let path = folder.join(format!("seed_{seed}"));
    fs::create_dir_all(folder)?;
    fs::write(path.with_extension("cl"), case.to_string())?;
    fs::write(path.with_extension("py"), script(&case, &arguments.join(", ")))?;
    Ok(fs::write(path.with_extension("bin"), data)?)
}

fn script(case: &Case, arguments: &str) -> String {
    let range = case.range;
    let [global, local, offset] = [range.global, range.local.map(u64::from), range.offset]
        .map(|sizes| format!("tuple({:?})", &sizes[..range.dimensions as usize]));
    format!(
        r#"from pathlib import Path

import numpy as np
import workload
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    data = np.fromfile(Path(__file__).with_suffix(".bin"), np.uint8)
    args = [{arguments}]
    return Launch(args, {global}, {local}, "-cl-fp32-correctly-rounded-divide-sqrt", {offset})
"#
    )
}
