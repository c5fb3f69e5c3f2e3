//! Structures, arrays, references and constants.

#![allow(clippy::all, reason = "the point is to try every way of writing a thing")]

use lanewright::{DeviceType, device, kernel};

use crate::harness::on_every_device;

/// rustc reorders these fields, and pads them.
#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
struct Mixed {
    flag: u8,
    weight: f64,
    pair: Pair<i16>,
    id: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
struct Pair<T>(T, T);

#[derive(DeviceType)]
struct Stack<const N: usize> {
    items: [u32; N],
    len: usize,
}

#[device]
impl<const N: usize> Stack<N> {
    const CAPACITY: usize = N;

    fn new() -> Self {
        Self { items: [0; N], len: 0 }
    }

    fn push(&mut self, item: u32) -> &mut Self {
        if self.len < Self::CAPACITY {
            self.items[self.len] = item;
            self.len += 1;
        }
        self
    }

    fn pop(&mut self) -> Option<u32> {
        self.len = self.len.checked_sub(1)?;
        Some(self.items[self.len])
    }
}

const SQUARES: [u16; 40] = {
    let (mut table, mut i) = ([0; 40], 0);
    while i < 40 {
        table[i] = (i * i) as u16;
        i += 1;
    }
    table
};
static GRID: [[i8; 3]; 2] = [[1, -2, 3], [-4, 5, -6]];
const WEIGHTS: &[f32] = &[0.25, 0.5, 0.125];
const ORIGIN: Mixed = Mixed { flag: 1, weight: -0.5, pair: Pair(3, 4), id: 9 };
const CHOICES: [Option<(bool, u8)>; 3] = [None, Some((true, 4)), Some((false, 5))];

#[device]
fn greater<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    if a > b { a } else { b }
}

#[device]
fn promoted(which: bool) -> &'static [u32] {
    if which { &[1, 2, 3] } else { &[4, 5] }
}

#[device]
#[inline(never)]
fn doubled(mut numbers: [u32; 30], by: &u32) -> ([u32; 30], bool) {
    numbers.iter_mut().for_each(|number| *number *= by);
    (numbers, *by > 2)
}

agree! {
    structures_have_the_hosts_layout: |it: Mixed| -> Mixed {
        let Mixed { pair: Pair(a, b), id, .. } = it;
        let mut next = Mixed { id: id + ORIGIN.id, pair: Pair(b, a), ..it };
        next.pair.0 += ORIGIN.pair.1;
        next.flag += (it == Mixed { flag: 2, ..Default::default() }) as u8 + 2 * (it.pair != next.pair) as u8;
        next.weight *= ORIGIN.weight;
        next
    } for (0..20).map(|i| Mixed { flag: 2, weight: i as f64, pair: Pair(i, -i), id: i as u32 * 1000 });

    methods_and_const_generics: |x: u32| -> u32 {
        let (mut small, mut large) = (Stack::<3>::new(), Stack::<50>::new());
        for i in 0..x { small.push(i).push(x); Stack::push(&mut large, i * i); }
        let mut total = 0u32;
        while let Some(item) = small.pop().or_else(|| large.pop()) { total = total.wrapping_mul(31).wrapping_add(item); }
        total
    } for 0..60;

    constants_and_tables: |x: usize| -> [f32; 6] {
        const LOCAL: usize = 2 + 1;
        let row = &GRID[x % 2];
        [SQUARES[x] as f32, row[x % LOCAL] as f32, WEIGHTS[x % WEIGHTS.len()], SQUARES[x..].iter().map(|&it| it as f32).sum(),
            match CHOICES[x % 3] { Some((true, n)) => n as f32, Some((_, n)) => -(n as f32), None => std::f32::consts::PI }, b"lanes"[x % 5] as f32 + const { 2.0 * 4.0 }]
    } for 0..40;

    private_arrays_of_several_dimensions: |x: usize| -> [u32; 3] {
        let (mut cube, mut ones) = ([[[0u32; 5]; 4]; 3], [[1u32; 7]; 6]);
        for i in 0..x { cube[i % 3][i % 4][i % 5] += i as u32; ones[i % 6][i % 7] *= 3; }
        let copy = cube;
        cube[1] = cube[x % 3];
        cube[2][x % 4].fill(9);
        let mut fresh = 0;
        for i in 0..3 { let mut zeros = [0; 40]; zeros[(x + i) % 40] += 1; fresh += zeros[x % 40]; }
        [cube[1][x % 4][x % 5] + 1000 * (copy == cube) as u32, copy.iter().map(|plane| plane[3].iter().sum::<u32>()).sum::<u32>() + cube[2][1][1], ones[x % 6][0] + fresh]
    } for 0..70;

    references: |x: u32| -> [u32; 6] {
        let (mut a, mut b) = (x, 10);
        *greater(&mut a, &mut b) += 100;
        let twice = &&a;
        let once: &u32 = twice;
        let mut slice: &[u32] = &[7, 8, 9, 10];
        if x % 2 == 0 { slice = &slice[1..=2]; }
        let (numbers, is_large) = doubled(std::array::from_fn(|i| i as u32 + x), &&(x % 5));
        [a, b, *once + twice.pow(2) + (*twice + &b), slice[1] + slice.len() as u32, promoted(x > 3).iter().sum(), numbers[x as usize] + is_large as u32]
    } for 0..20;

    methods_of_slices: |x: usize| -> [u32; 12] {
        let mut all: [u32; 12] = std::array::from_fn(|i| (i * i) as u32);
        let (left, right) = all.split_at_mut(x);
        if let (Some(a), Some(b)) = (left.last_mut(), right.first()) { *a += b; }
        let shared = left.len().min(right.len()) / 2;
        left[..shared].copy_from_slice(&right[..shared]);
        all.swap(x % 12, 11);
        all[0] += all.get(x + 3).unwrap_or(&1) + all.get(x..x + 2).map_or(0, |it| it.len() as u32) + all.contains(&(x as u32)) as u32 + all[x..].is_empty() as u32;
        let four: [u8; 4] = all.map(|it| it as u8)[x / 2..][..4].try_into().unwrap();
        all[1] = u32::from_le_bytes(four) + ((x, 3) < (5, x)) as u32;
        all
    } for 0..=12;
}

#[derive(Clone, Copy, DeviceType)]
enum Mode<'a> {
    Constant(u8),
    Lookup { table: &'a [u32], is_reversed: bool },
}

#[test]
fn any_device_type_is_an_argument() {
    #[kernel]
    fn apply(
        i: usize,
        mode: Mode,
        (scale, letter): (Option<u32>, char),
        offsets: [u32; 20],
        base: &Mixed,
        out: &mut [u32],
    ) {
        let value = match mode {
            Mode::Constant(value) => value.into(),
            Mode::Lookup { table, is_reversed } => table[if is_reversed { table.len() - 1 - i } else { i }],
        };
        out[i] = value * scale.unwrap_or(1) + letter as u32 + offsets[i * 6] + base.id;
    }
    let offsets = std::array::from_fn(|i| i as u32);
    on_every_device(|device| {
        for (mode, scale) in
            [(Mode::Constant(200), None), (Mode::Lookup { table: &[1, 2, 3], is_reversed: true }, Some(5))]
        {
            let (mut found, mut expected) = ([0; 3], [0; 3]);
            apply::launch(device, 3, mode, (scale, 'é'), offsets, &ORIGIN, &mut found)?;
            (0..3).for_each(|i| apply(i, mode, (scale, 'é'), offsets, &ORIGIN, &mut expected));
            assert_eq!(found, expected);
        }
        Ok(())
    });
}
