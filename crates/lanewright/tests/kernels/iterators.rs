//! Ranges, slices' iterators and their adaptors.

#![allow(clippy::all, reason = "the point is to try every way of writing a thing")]

use lanewright::device;

use crate::harness::pairs;

/// Depends on every item and on their order.
#[device]
fn digest(items: impl Iterator<Item = i64>) -> i64 {
    let mut hash = 7i64;
    for item in items {
        hash = hash.wrapping_mul(1_000_003).wrapping_add(item);
    }
    hash
}

const NUMBERS: [i64; 20] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4];

agree! {
    ranges_reach_the_ends_of_their_types: |[a, b]: [i8; 2]| -> [i64; 12] {
        let (step, wide) = (b as u8 as usize + 1, |it: i8| it as i64);
        [
            digest((a..b).map(wide)), digest((a..=b).map(wide)), digest((a..b).rev().map(wide)), digest((a..=b).rev().map(wide)),
            digest((a..b).step_by(3).map(wide)), digest((a..=b).step_by(step).map(wide)), digest((a..b).step_by(step * 2).map(wide)), digest((a..=b).step_by(5).rev().map(wide)),
            digest((a..b).step_by(step).rev().map(wide)), digest((a as u8..=b as u8).rev().step_by(7).map(|it| it as i64)),
            (a..b).len() as i64 + 1000 * (a..=b).step_by(4).len() as i64,
            (a..b).contains(&5) as i64 + 2 * (a..=b).is_empty() as i64 + 4 * (..b).contains(&a) as i64,
        ]
    } for pairs(&[-128, -127, -3, 0, 5, 6, 125, 126, 127]);

    adaptors: |[n, k]: [usize; 2]| -> [i64; 14] {
        let (all, pair) = (&NUMBERS[..n], |(a, b): (usize, &i64)| a as i64 * 100 + b);
        [
            digest(all.iter().enumerate().map(pair)), digest(all.iter().enumerate().rev().map(pair)), digest(all.iter().rev().enumerate().map(pair)),
            digest((k..15).zip(all).map(pair)), digest((k..15).zip(all).rev().map(pair)), digest((k..).zip(all.iter().skip(k)).map(pair)),
            digest(all.iter().copied().take(k).rev()), digest(all.iter().cloned().step_by(k + 1)), digest(all.iter().map(|it| it * 2).skip(k).step_by(2).rev()),
            digest(all.iter().filter(|&&it| it % 2 == 1).skip(1).copied()), digest(all.iter().copied().take_while(|&it| it != 9).chain(0..k as i64)),
            digest(all.iter().filter_map(|&it| (it > 3).then_some(it - 3)).rev()), digest(NUMBERS.into_iter().skip(n).take(k)), digest(std::iter::zip(0..k, all).map(pair)),
        ]
    } for pairs(&[0, 1, 2, 5, 13, 20]);

    consumers: |n: usize| -> [i64; 14] {
        let all = &NUMBERS[..n];
        let (mut rest, mut seen) = (all.iter(), 0);
        let ends = rest.next().copied().unwrap_or(-1) * 10 + rest.next_back().map_or(-1, |it| *it) + 100 * rest.nth(2).unwrap_or(&0);
        rest.by_ref().take(2).for_each(|it| seen += it);
        [
            all.iter().sum(), all.iter().take(8).product::<i64>(), all.iter().filter(|it| **it > 4).count() as i64, *all.iter().max().unwrap_or(&-1), all.iter().copied().min().unwrap_or(-1),
            all.iter().position(|&it| it == 9).map_or(-1, |at| at as i64), all.iter().any(|&it| it == 6) as i64 + 2 * all.iter().all(|&it| it < 9) as i64,
            all.iter().find(|&&it| it > 5).copied().unwrap_or(0), all.iter().copied().reduce(|a, b| a * 3 - b).unwrap_or(0), all.iter().last().map_or(0, |it| it + 1),
            all.iter().map(|&it| it as f32).fold(f32::NEG_INFINITY, f32::max) as i64, ends, seen * 100 + rest.len() as i64,
            all.iter().enumerate().max_by(|a, b| a.1.cmp(b.1)).map_or(-1, |(at, _)| at as i64),
        ]
    } for 0..=20;

    chunks_and_windows: |[n, k]: [usize; 2]| -> [i64; 4] {
        let (mut all, whole) = (NUMBERS, |part: &[i64]| digest(part.iter().copied()));
        for (index, chunk) in all[..n].chunks_mut(k).enumerate() {
            chunk[0] += index as i64;
            chunk.reverse();
        }
        for (a, b) in all.iter_mut().zip(&NUMBERS).skip(k) { *a *= *b; }
        for number in &mut all { *number += 1; }
        [digest(all[..n].chunks(k).rev().map(whole)), digest(all[..n].chunks_exact(k).map(whole)), digest(all[..n].windows(k).map(whole)), whole(&all)]
    } for pairs(&[1, 2, 3, 7, 20]);

    sorts_are_stable_and_searches_find: |[n, k]: [usize; 2]| -> [i64; 10] {
        let (mut plain, mut by_key, mut falling, k) = (NUMBERS, NUMBERS, NUMBERS.map(|it| it as f32), k as i64);
        plain[..n].sort_unstable();
        by_key[..n].sort_by_key(|it| it % 3);
        falling[..n].sort_by(|a, b| b.total_cmp(a));
        let (sorted, all) = (&plain[..n], &NUMBERS[..n]);
        [
            digest(plain.into_iter()), digest(by_key.into_iter()), digest(falling.iter().map(|&it| it as i64)),
            sorted.partition_point(|&it| it < k) as i64,
            match sorted.binary_search(&k) { Ok(at) => -sorted[at], Err(at) => at as i64 },
            all.iter().enumerate().min_by_key(|it| (it.1 - k).abs()).map_or(-1, |it| it.0 as i64),
            all.iter().enumerate().max_by_key(|it| (it.1 % 3, k)).map_or(-1, |it| it.0 as i64),
            all.split_first().map_or(-1, |(first, rest)| first * digest(rest.iter().copied()).rem_euclid(997)),
            all.split_last().map_or(-1, |(last, rest)| last * digest(rest.iter().copied()).rem_euclid(997)),
            (10u64.pow(n.min(19) as u32) - (k & 1) as u64).max(1).ilog10() as i64 + 100 * (k as i8 * 5 + 1).ilog10() as i64,
        ]
    } for pairs(&[0, 1, 2, 5, 7, 13, 20]);

    ascii: |code: u32| -> [u32; 2] {
        let (byte, letter) = (code as u8, code as u8 as char);
        let tests = [
            byte.is_ascii(), byte.is_ascii_digit(), byte.is_ascii_hexdigit(), letter.is_ascii_alphabetic(), letter.is_ascii_alphanumeric(), byte.is_ascii_lowercase(),
            letter.is_ascii_uppercase(), byte.is_ascii_whitespace(), letter.is_ascii_punctuation(), byte.is_ascii_graphic(), letter.is_ascii_control(),
        ];
        [tests.iter().fold(0, |bits, &holds| 2 * bits + holds as u32), byte.to_ascii_uppercase() as u32 * 256 + letter.to_ascii_lowercase() as u32]
    } for 0..256;

    an_empty_sum_of_floats_is_minus_zero: |n: u32| -> f32 { (0..n).map(|it| it as f32 * 0.1).sum::<f32>() } for 0..4;
}
