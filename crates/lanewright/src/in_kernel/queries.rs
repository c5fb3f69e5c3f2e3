use crate::{DeviceType, device};

/// What a kernel is being compiled to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
#[non_exhaustive]
pub enum TargetKind {
    /// The CPU, whether as a device or as the host.
    Cpu,
    /// An NVIDIA GPU.
    Ptx,
    /// Another vendor's device, through SPIR-V.
    SpirV,
    /// Another vendor's device, through OpenCL C.
    OpenClC,
}

/// The target, as a constant: code for the others is dropped.
///
/// ```
/// use lanewright::{Device, TargetKind, kernel, target, warp_size};
///
/// #[kernel(warp_size = 16)]
/// fn facts(_: usize, out: &mut [usize]) {
///     out[0] = if target() == TargetKind::Cpu { warp_size() } else { 0 };
/// }
///
/// let mut out = [0];
/// facts::launch(&Device::cpu()?, 1, &mut out)?;
/// assert_eq!(out, [16]);
/// # Ok::<(), lanewright::Error>(())
/// ```
#[device(library)]
pub fn target() -> TargetKind {
    intrinsic!(target() => TargetKind::Cpu)
}

/// How many lanes a [`Warp`](crate::Warp) has, as a constant: 8 on the CPU and 32 on NVIDIA's GPUs, unless the kernel
/// asks for another number. Called by the host, it is 1.
#[device(library)]
pub fn warp_size() -> usize {
    intrinsic!(sub_group_size() => 1)
}

/// Promises that a value is the same in all the lanes of the warp that get here, and gives it back. What depends on it
/// can then use scalar registers, loads and branches.
///
/// A broken promise fails the launch. In an `unchecked` kernel it is undefined behaviour.
///
/// ```
/// use lanewright::{Device, assume_uniform, kernel};
///
/// #[kernel]
/// fn paint(i: usize, material_of: &[u32], colours: &[u32], out: &mut [u32]) {
///     out[i] = colours[assume_uniform(material_of[i]) as usize];
/// }
///
/// let (device, mut out) = (Device::cpu()?, [0; 2]);
/// paint::launch(&device, 2, &[1, 1], &[10, 20], &mut out)?;
/// assert_eq!(out, [20, 20]);
/// assert!(paint::launch(&device, 2, &[0, 1], &[10, 20], &mut out).is_err());
/// # Ok::<(), lanewright::Error>(())
/// ```
#[device(library)]
pub fn assume_uniform<T: Copy>(value: T) -> T {
    intrinsic!(assume_uniform(value) => value)
}
