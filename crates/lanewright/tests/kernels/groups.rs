//! Explicit launches: ids, shared memory, warps and atomics.

use std::sync::atomic::Ordering::{AcqRel, Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64};

use lanewright::{AsSpanMut, AtomicF64, DeviceType, ErrorKind, Group, Groups, ViewMut, device, kernel, warp_size};

use crate::harness::{failure, on_every_device};

#[test]
fn ids_have_the_last_axis_fastest() {
    #[kernel]
    fn ids(group: Group<[usize; 3]>, mut out: ViewMut<[[usize; 3]; 5], 3>) {
        out[group.global_id()] = [group.local_id(), group.id(), group.size(), group.count(), group.global_size()];
    }
    on_every_device(|device| {
        let mut out = vec![[[0; 3]; 5]; 2 * 6 * 20];
        ids::launch(device, Groups::new([2, 3, 4], [1, 2, 5]), ViewMut::new(&mut out, [2, 6, 20])?)?;
        for (i, found) in out.iter().enumerate() {
            let [z, y, x] = [i / 120, i / 20 % 6, i % 20];
            assert_eq!(*found, [[0, y % 2, x % 5], [z, y / 2, x / 5], [1, 2, 5], [2, 3, 4], [2, 6, 20]]);
        }
        Ok(())
    });
}

#[device]
fn rotate(group: Group, value: u32) -> &'static u32 {
    let cells = group.shared::<[u32; 64]>();
    cells[group.local_id()] = value;
    group.barrier();
    &cells[(group.local_id() + 1) % group.size()]
}

#[test]
fn each_shared_allocation_is_its_own() {
    #[kernel]
    fn exchange(group: Group, #[shared] first: &mut [u32], #[shared] second: &mut [u64], out: &mut [[u64; 4]]) {
        let (i, own) = (group.local_id(), group.global_id() as u32);
        (first[i], second[2 * i]) = (own, 7 * own as u64);
        let (a, b) = (rotate(group, own), rotate(group, 100 + own));
        out[own as usize] = [(*a).into(), (*b).into(), first[first.len() - 1 - i].into(), second[2 * (i ^ 1)]];
    }
    on_every_device(|device| {
        let mut out = [[0; 4]; 60];
        exchange::launch(device, Groups::new(3, 20), 20, 40, &mut out)?;
        for (i, found) in (0..).zip(out) {
            let (start, next) = (i / 20 * 20, i / 20 * 20 + (i + 1) % 20);
            assert_eq!(found, [next, 100 + next, start + 19 - i % 20, 7 * (i ^ 1)]);
        }
        let short = exchange::launch(device, Groups::new(3, 20), 20, 30, &mut out);
        assert!(failure(short, ErrorKind::Kernel).starts_with("index out of bounds of `second`"));
        assert!(
            failure(exchange::launch(device, Groups::new(1, 20), usize::MAX, 1, &mut out), ErrorKind::Limit)
                .contains("local memory")
        );
        failure(exchange::launch(device, Groups::new(1, 0), 1, 1, &mut out), ErrorKind::Launch);
        failure(exchange::launch(device, Groups::new(1, 1 << 20), 1, 1, &mut out), ErrorKind::Launch);
        Ok(())
    });
}

/// `x -> scale * x + shift`. Composing these is associative, and not commutative.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
pub struct Affine {
    pub scale: u32,
    pub shift: u8,
}

#[device]
pub fn compose(a: Affine, b: Affine) -> Affine {
    Affine { scale: a.scale.wrapping_mul(b.scale), shift: a.shift.wrapping_mul(b.scale as u8).wrapping_add(b.shift) }
}

#[test]
fn reductions_and_scans_keep_their_order_in_groups_of_any_size() {
    const FIRST: Affine = Affine { scale: 5, shift: 9 };
    #[kernel]
    fn collect(group: Group, input: &[Affine], out: &mut [[Affine; 6]], size: &mut [usize]) {
        let (own, warp) = (input[group.global_id()], group.warp());
        out[group.global_id()] = [
            group.reduce(own, compose),
            group.inclusive_scan(own, compose),
            group.exclusive_scan(FIRST, own, compose),
            warp.reduce(own, compose),
            warp.inclusive_scan(own, compose),
            warp.exclusive_scan(FIRST, own, compose),
        ];
        if group.global_id() == 0 {
            size[0] = warp_size();
        }
    }
    let all = |items: &[Affine]| items.iter().copied().reduce(compose).unwrap();
    let collected =
        |items: &[Affine], i: usize| [all(items), all(&items[..=i]), all(&[&[FIRST], &items[..i]].concat())];
    on_every_device(|device| {
        for size in [1, 13, 96] {
            let input: Vec<_> = (0..2 * size as u32).map(|i| Affine { scale: 2 * i + 3, shift: i as u8 }).collect();
            let (mut out, mut lanes) = (vec![[Affine::default(); 6]; 2 * size], [0]);
            collect::launch(device, Groups::new(2, size), &input, &mut out, &mut lanes)?;
            for (i, found) in out.iter().enumerate() {
                let (group, i) = (&input[i / size * size..][..size], i % size);
                let warp = group.chunks(lanes[0]).nth(i / lanes[0]).unwrap();
                assert_eq!(found[..], [collected(group, i), collected(warp, i % lanes[0])].concat(), "{i} of {size}");
            }
        }
        Ok(())
    });
}

#[test]
fn lanes_exchange_values() {
    #[kernel(warp_size = 4)]
    fn exchange(group: Group, out: &mut [[u64; 6]]) {
        let (warp, own) = (group.warp(), group.global_id() as u64);
        let (is_odd, real) = warp.shuffle((own % 2 == 1, own as f64), 3 - warp.lane());
        let votes = 2 * u64::from(warp.any(own == 5)) + u64::from(warp.all(own < 6));
        out[own as usize] = [
            real as u64 + 100 * u64::from(is_odd),
            if warp.lane() < 3 { own + 1 } else { 0 } ^ (warp.shuffle_down(own, 1) * u64::from(warp.lane() < 3)),
            warp.shuffle_xor(own as u8, 2).into(),
            warp.ballot(own.is_multiple_of(3)),
            votes + 10 * warp.id() as u64 + 100 * warp.count() as u64,
            if own % 4 > 1 { warp.broadcast_first(own) } else { 0 },
        ];
    }
    on_every_device(|device| {
        let mut out = [[0; 6]; 8];
        exchange::launch(device, Groups::new(1, 8), &mut out)?;
        assert_eq!(out[0], [103, 0, 2, 0b1001, 201, 0]);
        assert_eq!(out[7], [4, 0, 5, 0b0100, 212, 6]);
        Ok(())
    });
}

#[test]
fn atomics_agree_with_the_hosts() {
    #[kernel]
    fn count(i: usize, words: &[AtomicU32], signed: &[AtomicI32], wide: &[AtomicU64], real: &[AtomicF64]) {
        let n = i as u32;
        words[0].fetch_add(n, Relaxed);
        words[1].fetch_sub(1, SeqCst);
        words[2].fetch_or(1 << (n % 20), Relaxed);
        words[3].fetch_xor(n * n, Relaxed);
        words[4].fetch_max(n << 22, Relaxed);
        words[5].fetch_add(words[6].swap(1, AcqRel), Relaxed);
        words[7].store(9, SeqCst);
        signed[0].fetch_min(5 - n as i32, Relaxed);
        let mut old = wide[0].load(Relaxed);
        while let Err(found) = wide[0].compare_exchange(old, old + (1 << 33), AcqRel, Relaxed) {
            old = found;
        }
        real[0].fetch_add(0.25, Relaxed);
        real[1].fetch_max(n as f64, Relaxed);
    }
    let mut expected = ([0u32; 8], [0i32], [0u64], [0f64; 2]);
    for i in 0..1000 {
        let (words, signed, wide, real) = &mut expected;
        count(
            i,
            words.as_atomic().as_slice(),
            signed.as_atomic().as_slice(),
            wide.as_atomic().as_slice(),
            real.as_atomic().as_slice(),
        );
    }
    on_every_device(|device| {
        let (mut words, mut signed, wide, mut real) = (device.zeros::<u32>(8)?, [0i32], [AtomicU64::new(0)], [0f64; 2]);
        count::launch(device, 1000, &words.as_atomic(), &signed.as_atomic(), &wide, &real.as_atomic())?;
        assert_eq!((words.to_vec().try_into().unwrap(), signed, wide.map(AtomicU64::into_inner), real), expected);
        Ok(())
    });
}
