//! Runs a kernel in every way that this machine can, and compares it with the same function run as ordinary Rust.

use std::fmt::Debug;
use std::sync::LazyLock;

use lanewright::{CpuPath, Device, DeviceKind, Error, Inlining, Level};

/// Each CPU path and any NVIDIA GPU, with and without optimization. `TEST_OPENCL_DEVICE=1` takes another vendor's device
/// instead, whose own compiler is then on trial too.
pub static DEVICES: LazyLock<Vec<(String, Device)>> = LazyLock::new(|| {
    let cpus = CpuPath::supported().map(|path| Device::cpu_with(path).unwrap());
    let devices: Vec<Device> = match std::env::var_os("TEST_OPENCL_DEVICE") {
        Some(_) => vec![Device::first(DeviceKind::OpenCl).unwrap()],
        None => cpus.chain(Device::first(DeviceKind::Cuda)).collect(),
    };
    let ways = devices.into_iter().flat_map(|device| {
        let plain = device.with_level(Level::O0).with_inlining(Inlining::Disabled);
        [(format!("{} at O2", device.name()), device), (format!("{} at O0", plain.name()), plain)]
    });
    ways.collect()
});

pub fn on_every_device(test: impl Fn(&Device) -> Result<(), Error>) {
    for (name, device) in DEVICES.iter() {
        println!("on {name}");
        test(device).unwrap_or_else(|error| panic!("{error}"));
    }
}

/// Compares by `Debug`, under which every NaN is the same and the zeros are not.
#[track_caller]
pub fn assert_same<I: Debug, T: Debug>(inputs: &[I], found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    for ((input, found), expected) in inputs.iter().zip(found).zip(expected) {
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "for {input:?}");
    }
}

/// A test that applies a body to each input, as a kernel and on the host.
macro_rules! agree {
    ($($name:ident: |$input:tt: $ty:ty| -> $result:ty $body:block for $inputs:expr;)*) => {$(
        #[test]
        fn $name() {
            #[lanewright::device]
            #[allow(unused_braces)]
            fn body($input: $ty) -> $result $body

            #[lanewright::kernel]
            fn for_each_input(i: usize, inputs: &[$ty], results: &mut [$result]) {
                results[i] = body(inputs[i]);
            }

            let inputs: Vec<$ty> = $inputs.into_iter().collect();
            let expected: Vec<$result> = inputs.iter().map(|&input| body(input)).collect();
            $crate::harness::on_every_device(|device| {
                let mut results = device.zeros::<$result>(inputs.len())?;
                for_each_input::launch(device, inputs.len(), &inputs, &mut results)?;
                $crate::harness::assert_same(&inputs, &results.to_vec(), &expected);
                Ok(())
            });
        }
    )*};
}

pub fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

/// The message of a launch that must fail.
#[track_caller]
pub fn failure<T: Debug>(outcome: Result<T, Error>, kind: lanewright::ErrorKind) -> String {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    // The interpreter also names the work-item.
    let message = error.to_string();
    let named =
        message.split_once(" in work-item (").and_then(|(before, rest)| Some((before, rest.split_once(')')?.1)));
    named.map_or(message.clone(), |(before, after)| format!("{before}{after}"))
}
