//! A radix sort from the lowest byte. For each byte, a work-item counts the digits of its block of keys; a scan of all the
//! counts gives where each block's keys of each digit go; and the work-item moves them there in order.

use super::elementwise::copy;
use super::{Sum, exclusive_scan, require_equal, scratch};
use crate::{AsSpan, AsSpanMut, Device, DeviceKind, Element, Error, SpanMut, device, kernel};

const DIGITS: usize = 256;

/// What [`sort`] can order. Numbers have it, and floats are ordered as by `total_cmp`.
#[device]
pub trait RadixKey: Element + Copy {
    /// How many of the lowest bytes of [`RadixKey::rank`] matter.
    const BYTES: u32;

    /// A number that is less for a key that goes earlier.
    fn rank(self) -> u64;
}

macro_rules! keys {
    ($($ty:ident $unsigned:ident),* => |$key:ident, $top:ident| $rank:expr) => {$(
        #[device]
        impl RadixKey for $ty {
            const BYTES: u32 = $unsigned::BITS / 8;

            fn rank(self) -> u64 {
                let ($key, $top): ($unsigned, $unsigned) = ($unsigned::from_le_bytes(self.to_le_bytes()), !($unsigned::MAX >> 1));
                ($rank) as u64
            }
        }
    )*};
}

keys!(u8 u8, u16 u16, u32 u32, u64 u64, usize usize => |bits, _top| bits);
keys!(i8 u8, i16 u16, i32 u32, i64 u64, isize usize => |bits, top| bits ^ top);
keys!(f32 u32, f64 u64 => |bits, top| if bits < top { bits ^ top } else { !bits });

/// Sorts keys in ascending order.
///
/// ```
/// let mut keys = [2.5, -1.0, 0.0];
/// lanewright::algorithms::sort(&lanewright::Device::cpu()?, &mut keys)?;
/// assert_eq!(keys, [-1.0, 0.0, 2.5]);
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If there are 2^32 keys or more, a buffer is another device's, or there is no memory for a second copy.
pub fn sort<K: RadixKey>(device: &Device, keys: &mut (impl AsSpanMut<K> + ?Sized)) -> Result<(), Error> {
    sort_any::<K, u8, false>(device, keys.span_mut(), SpanMut::new(&mut []))
}

/// Sorts keys in ascending order, and moves each value with its key. Equal keys keep their order.
///
/// ```
/// let (mut ages, mut ids) = ([40u8, 25, 40, 25], [0, 1, 2, 3]);
/// lanewright::algorithms::sort_pairs(&lanewright::Device::cpu()?, &mut ages, &mut ids)?;
/// assert_eq!((ages, ids), ([25, 25, 40, 40], [1, 3, 0, 2]));
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If the lengths differ, and as for [`sort`].
pub fn sort_pairs<K: RadixKey, V: Element + Copy>(
    device: &Device,
    keys: &mut (impl AsSpanMut<K> + ?Sized),
    values: &mut (impl AsSpanMut<V> + ?Sized),
) -> Result<(), Error> {
    require_equal("the numbers of keys and values", keys.span().len(), values.span().len())?;
    sort_any::<K, V, true>(device, keys.span_mut(), values.span_mut())
}

fn sort_any<K: RadixKey, V: Element + Copy, const HAS_VALUES: bool>(
    device: &Device,
    mut keys: SpanMut<K>,
    mut values: SpanMut<V>,
) -> Result<(), Error> {
    let length = keys.len();
    if u32::try_from(length).is_err() {
        return Err(Error(lanewright_runtime::ErrorKind::Limit.because("a sort takes fewer than 2^32 keys")));
    }
    // A GPU needs many work-items, and a CPU long runs of each digit.
    let block = if device.kind() == DeviceKind::Cpu { length.div_ceil(128).max(1024) } else { 512 };
    let blocks = length.div_ceil(block);
    let (mut counts, mut starts) = (scratch(device, DIGITS * blocks)?, scratch(device, DIGITS * blocks)?);
    let (mut spare_keys, mut spare_values) = (scratch(device, length)?, scratch(device, values.len())?);
    let (mut from, mut to) = ((keys.reborrow(), values.reborrow()), (spare_keys.span_mut(), spare_values.span_mut()));
    for shift in (0..8 * K::BYTES.min(8)).step_by(8) {
        count_digits::launch(device, blocks, block, shift, &from.0, &mut counts)?;
        exclusive_scan(device, &counts, &mut starts, Sum)?;
        move_keys::launch::<K, V, HAS_VALUES>(
            device, blocks, block, shift, &starts, &from.0, &from.1, &mut to.0, &mut to.1,
        )?;
        std::mem::swap(&mut from, &mut to);
    }
    if K::BYTES.min(8) % 2 == 1 {
        copy::launch(device, length, &from.0, &mut to.0)?;
        copy::launch(device, from.1.len(), &from.1, &mut to.1)?;
    }
    Ok(())
}

#[device]
fn digit<K: RadixKey>(key: K, shift: u32) -> usize {
    (key.rank() >> shift) as usize % DIGITS
}

/// The counts lie digit by digit, and for each digit block by block.
#[kernel]
fn count_digits<K: RadixKey>(index: usize, block: usize, shift: u32, keys: &[K], counts: &mut [u32]) {
    let (mut own, start, blocks) = ([0; DIGITS], index * block, counts.len() / DIGITS);
    for &key in &keys[start..keys.len().min(start + block)] {
        own[digit(key, shift)] += 1;
    }
    for (digit, &count) in own.iter().enumerate() {
        counts[digit * blocks + index] = count;
    }
}

#[kernel]
#[expect(clippy::too_many_arguments, reason = "a kernel's slices are its arguments")]
fn move_keys<K: RadixKey, V: Element + Copy, const HAS_VALUES: bool>(
    index: usize,
    block: usize,
    shift: u32,
    starts: &[u32],
    keys: &[K],
    values: &[V],
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
) {
    let (start, blocks) = (index * block, starts.len() / DIGITS);
    let mut next: [u32; DIGITS] = std::array::from_fn(|digit| starts[digit * blocks + index]);
    for i in start..keys.len().min(start + block) {
        let (key, place) = (keys[i], &mut next[digit(keys[i], shift)]);
        sorted_keys[*place as usize] = key;
        if HAS_VALUES {
            sorted_values[*place as usize] = values[i];
        }
        *place += 1;
    }
}
