//! The algorithms agree with plain Rust, at random sizes and at ten million elements.

use std::sync::LazyLock;

use lanewright::algorithms::{self, Combine, Max, Min, RadixKey, Random, Sum};
use lanewright::{CpuPath, Device, DeviceType, Error, ErrorKind, View, ViewMut, device, function};
use proptest::prelude::*;

use crate::groups::{Affine, compose};
use crate::harness::{failure, on_every_device};

static CPU: LazyLock<Device> = LazyLock::new(|| Device::cpu().unwrap());

fn numbers<T>(length: usize, seed: u64, make: impl Fn(u64) -> T) -> Vec<T> {
    let mut random = Random::new(seed, 0);
    (0..length).map(|_| make(random.next_u64())).collect()
}

/// Checks a property on every device at a small size, on the CPU at sizes of every magnitude, and at ten million.
fn check(property: impl Fn(&Device, usize, u64) -> Result<(), Error>) {
    on_every_device(|device| [0, 1, 2500].into_iter().try_for_each(|length| property(device, length, 1)));
    // The interpreter would take minutes.
    let is_native = CpuPath::supported().next() != Some(CpuPath::Interpreter);
    let lengths = (0u32..if is_native { 19 } else { 12 })
        .prop_flat_map(|bits| prop_oneof![0..2usize << bits, (1usize << bits) - 1..(1usize << bits) + 2]);
    let config = ProptestConfig { cases: 24, failure_persistence: None, ..ProptestConfig::default() };
    proptest!(config, |(length in lengths, seed: u64)| property(&CPU, length, seed).unwrap());
    if is_native {
        property(&CPU, 10_000_000, 2).unwrap();
    }
}

#[test]
fn fill_and_map() {
    check(|device, length, seed| {
        let (input, mut out, shift) = (numbers(length, seed, |it| it as u16), vec![1.0; length], seed as u8);
        algorithms::fill(device, &mut out[length / 2..], 0.5f64)?;
        assert!(out.iter().enumerate().all(|(i, &it)| it == if i < length / 2 { 1.0 } else { 0.5 }));
        algorithms::map(
            device,
            &input,
            &mut out,
            function!([shift: u8] |x: u16| -> f64 { x as f64 / 3.0 - shift as f64 }),
        )?;
        assert!(input.iter().zip(out).all(|(&x, found)| found == x as f64 / 3.0 - shift as f64));
        Ok(())
    });
}

#[test]
fn reduce() {
    check(|device, length, seed| {
        let (integers, reals) =
            (numbers(length, seed, |it| it as i32), numbers(length, seed, |it| (it % 1000) as f32 - 300.0));
        assert_eq!(algorithms::reduce(device, &integers, Sum)?, integers.iter().fold(0i32, |a, &b| a.wrapping_add(b)));
        assert_eq!(algorithms::reduce(device, &integers, Min)?, integers.iter().copied().min().unwrap_or(i32::MAX));
        assert_eq!(algorithms::reduce(device, &reals, Max)?, reals.iter().copied().fold(f32::NEG_INFINITY, f32::max));
        let error =
            f64::from(algorithms::reduce(device, &reals, Sum)?) - reals.iter().copied().map(f64::from).sum::<f64>();
        assert!(error.abs() <= 1e-3 * length as f64, "{error}");
        Ok(())
    });
}

#[derive(Clone, Copy, DeviceType)]
struct Compose;

#[device]
impl Combine<Affine> for Compose {
    fn identity(self) -> Affine {
        Affine { scale: 1, shift: 0 }
    }

    fn combine(self, a: Affine, b: Affine) -> Affine {
        compose(a, b)
    }
}

#[test]
fn scan() {
    check(|device, length, seed| {
        let maps = numbers(length, seed, |it| Affine { scale: it as u32 | 1, shift: (it >> 40) as u8 });
        let mut out = vec![Affine::default(); length];
        algorithms::inclusive_scan(device, &maps, &mut out, Compose)?;
        assert!(
            out.iter()
                .zip(&maps)
                .scan(Compose.identity(), |before, (&found, &map)| Some(
                    found == compose(std::mem::replace(before, found), map)
                ))
                .all(|it| it)
        );
        let (input, mut sums) = (numbers(length, seed, |it| it >> 30), vec![1; length]);
        algorithms::exclusive_scan(device, &input, &mut sums, Sum)?;
        assert!(input.iter().scan(0, |sum, next| Some(std::mem::replace(sum, *sum + next))).eq(sums));
        Ok(())
    });
}

fn sorts<K: RadixKey>(device: &Device, mut keys: Vec<K>, order: fn(&K, &K) -> std::cmp::Ordering) -> Result<(), Error> {
    let mut expected = keys.clone();
    expected.sort_unstable_by(order);
    algorithms::sort(device, &mut keys)?;
    assert!(keys.iter().zip(&expected).all(|(a, b)| order(a, b).is_eq()));
    Ok(())
}

#[test]
fn sort_keys() {
    check(|device, length, seed| {
        sorts(device, numbers(length, seed, |it| it as u32), u32::cmp)?;
        sorts(device, numbers(length / 16, seed, |it| f32::from_bits(it as u32)), f32::total_cmp)?;
        sorts(device, numbers(length / 16, seed, |it| it as i64 >> (it % 64)), i64::cmp)?;
        sorts(device, numbers(length / 16, seed, |it| it as i8), i8::cmp)
    });
}

#[test]
fn sort_pairs_is_stable() {
    check(|device, length, seed| {
        let original = numbers(length, seed, |it| it as i16 / 8);
        let (mut keys, mut values) = (device.buffer(&original)?, Vec::from_iter(0..length as u32));
        algorithms::sort_pairs(device, &mut keys, &mut values)?;
        let pairs: Vec<_> = keys.to_vec().into_iter().zip(values).collect();
        assert!(pairs.is_sorted_by(|a, b| a < b) && pairs.iter().all(|&(key, index)| original[index as usize] == key));
        Ok(())
    });
}

#[test]
fn histogram() {
    check(|device, length, seed| {
        let input = numbers(length, seed, |it| it as u16 >> (it >> 61));
        for count in [0, 300, 5000] {
            let (mut bins, mut expected) = (vec![9; count], vec![0; count.max(1 << 16)]);
            algorithms::histogram(device, &input, &mut bins, function!(|x: u16| -> usize { x.into() }))?;
            input.iter().for_each(|&x| expected[usize::from(x)] += 1);
            assert_eq!(bins, expected[..count]);
        }
        Ok(())
    });
}

#[test]
fn compact() {
    check(|device, length, seed| {
        let (input, limit) = (numbers(length, seed, |it| it as u32), (seed % 5) as u32);
        let expected: Vec<u32> = input.iter().copied().filter(|x| x % 4 < limit).collect();
        let mut out = vec![0; expected.len()];
        assert_eq!(
            algorithms::compact(device, &input, &mut out, function!([limit: u32] |x: u32| -> bool { x % 4 < limit }))?,
            expected.len()
        );
        assert!(out == expected);
        Ok(())
    });
}

#[test]
fn random_numbers() {
    // From the authors' known answers.
    let digits = algorithms::philox([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]);
    assert_eq!(digits, [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]);
    let mut random = Random::new(1, 2);
    let normals: Vec<f32> = (0..20_000).map(|_| random.normal()).collect();
    let moment = |power| normals.iter().map(|x| x.powi(power)).sum::<f32>() / 20_000.0;
    assert!(moment(1).abs() < 0.03 && (moment(2) - 1.0).abs() < 0.05 && (moment(4) - 3.0).abs() < 0.3);
    check(|device, length, seed| {
        let mut out = vec![-1.0; length];
        algorithms::fill_random(device, &mut out, seed)?;
        assert!(
            out.iter()
                .zip(0..)
                .all(|(&found, i)| found == Random::new(seed, i).next_f32() && (0.0..1.0).contains(&found))
        );
        Ok(())
    });
}

#[test]
fn transpose() {
    check(|device, length, seed| {
        let rows = length.isqrt() / (1 + seed as usize % 3);
        let columns = length / rows.max(1);
        let (input, mut out) = (numbers(rows * columns, seed, |it| it as u32), vec![0; rows * columns]);
        algorithms::transpose(device, View::new(&input, [rows, columns])?, ViewMut::new(&mut out, [columns, rows])?)?;
        assert!(out.iter().enumerate().all(|(i, &found)| found == input[i % rows * columns + i / rows]));
        Ok(())
    });
}

#[test]
fn multiply() {
    // The length is the number of multiplications.
    check(|device, length, seed| {
        let side = (length as f64).cbrt() as usize;
        let (rows, inner, columns) = (side + seed as usize % 3, side, side + seed as usize % 7);
        let [a, b] =
            [rows, columns].map(|count| numbers(count * inner, seed ^ count as u64, |it| (it % 1000) as f32 / 7.0));
        let a = View::new(&a, [rows, inner])?;
        for b in [View::new(&b, [inner, columns])?, View::new(&b, [columns, inner])?.transposed()] {
            let mut out = vec![-1.0; rows * columns];
            algorithms::multiply(device, a, b, ViewMut::new(&mut out, [rows, columns])?)?;
            let expected = |i| (0..inner).fold(0.0, |sum, k| sum + a[[i / columns, k]] * b[[k, i % columns]]);
            assert!(out.iter().enumerate().all(|(i, &found)| found == expected(i)));
        }
        Ok(())
    });
}

#[test]
fn mismatched_extents_are_errors() -> Result<(), Error> {
    let (three, mut two, mut four) = ([1u32; 3], [0u32; 2], [0u32; 4]);
    let message = failure(algorithms::map(&CPU, &three, &mut two, function!(|x: u32| -> u32 { x })), ErrorKind::Launch);
    assert_eq!(message, "the lengths of the input and the output differ: 3 and 2");
    failure(algorithms::inclusive_scan(&CPU, &three, &mut four, Sum), ErrorKind::Launch);
    failure(algorithms::sort_pairs(&CPU, &mut two, &mut four), ErrorKind::Launch);
    failure(algorithms::compact(&CPU, &three, &mut two, function!(|x: u32| -> bool { x > 0 })), ErrorKind::Launch);
    let (row, square) = (View::new(&three, [1, 3])?, View::new(&[0; 4], [2, 2])?);
    failure(algorithms::transpose(&CPU, row, ViewMut::new(&mut four, [4, 1])?), ErrorKind::Launch);
    failure(algorithms::multiply(&CPU, row, square, ViewMut::new(&mut two, [1, 2])?), ErrorKind::Launch);
    failure(algorithms::multiply(&CPU, square, square, ViewMut::new(&mut four, [1, 4])?), ErrorKind::Launch);
    assert_eq!((two, four), ([0; 2], [0; 4]));
    Ok(())
}
