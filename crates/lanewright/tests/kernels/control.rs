//! Statements, branches, loops and patterns.

#![allow(clippy::all, reason = "the point is to try every way of writing a thing")]

use lanewright::{DeviceType, device};

#[derive(Clone, Copy, DeviceType)]
enum Shape {
    Empty,
    Circle(f32),
    Rectangle { width: f32, height: f32 },
}

#[derive(Clone, Copy, PartialEq, PartialOrd, DeviceType)]
enum Level {
    High = 700,
    Low = -3,
    Middle,
}

const LIMIT: i32 = 20;

#[device]
fn halve(x: i32) -> Option<i32> {
    if x % 2 == 0 { Some(x / 2) } else { None }
}

#[device]
fn eighth(x: i32) -> Option<i32> {
    Some(halve(halve(x)?)? / 2)
}

#[device]
fn narrow(x: i32) -> Result<u8, i32> {
    let byte = u8::try_from(x * 9).map_err(|_| x)?;
    if byte == 18 { Err(-1) } else { Ok(byte) }
}

agree! {
    shadowing_and_blocks: |x: i32| -> i32 {
        let y = x + 1;
        let x = { let y = y * 2; y + x };
        let mut x = x as i64;
        { let x = 5; let _ = x; }
        x += y as i64;
        let late;
        if x > 10 { late = 1 } else { late = 2 }
        let typed: u8;
        typed = 200;
        x as i32 * late + typed as i32
    } for -9..30;

    labelled_loops: |x: u32| -> u32 {
        let mut total = 0;
        'outer: for i in 0..x {
            let mut j = 0;
            while j < 10 {
                j += 1;
                if j == 3 { continue; }
                if i * j > 40 { break 'outer; }
                if j > i { continue 'outer; }
                total += i ^ j;
            }
            total += 1000;
        }
        let found = loop { if total % 7 == 0 { break total / 7; } total += 1; };
        'early: { if x % 3 == 0 { break 'early 1; } if x == 4 { return 99; } found }
    } for 0..40;

    matches_on_numbers: |x: i32| -> i32 {
        let a = match x { 0 => 10, 1 | 2 => 11, -5..=-1 => 12, n @ 3..LIMIT if n % 2 == 0 => n, LIMIT => 14, 25.. => 15, i32::MIN..-7 => 16, _ => 17 };
        let b = match (x % 2 == 0, x as u8) { (true, b'\x04'..=8) => 1, (false, n) if n > 200 => 2, (true, _) => 3, (false, _) => 4 };
        let c = match (x % 3, x % 5) { (n, _) | (_, n) if n == 2 => 100 * n, _ => 0 };
        let d = match (x.unsigned_abs() as u8 + b'a') as char { 'a'..='f' => 1, 'z' => 2, _ => 3 };
        a + 20 * b + c + 1000 * d + 10000 * matches!(x, 7 | 9..=11 if x != 10) as i32
    } for -9..30;

    enums_with_fields: |x: i32| -> f32 {
        let mut shape = match x % 3 { 0 => Shape::Empty, 1 => Shape::Circle(x as f32), _ => Shape::Rectangle { height: 2.0, width: x as f32 } };
        if let Shape::Circle(radius) = &mut shape { *radius += 0.5; }
        if let Shape::Rectangle { ref mut height, .. } = shape { *height *= 3.0; }
        match &shape {
            Shape::Empty => -1.0,
            Shape::Circle(radius) if *radius > 9.0 => 0.0,
            &Shape::Circle(radius) => radius * radius,
            Shape::Rectangle { width, height: tall } => width * tall,
        }
    } for 0..30;

    enums_with_discriminants: |x: i32| -> [i32; 3] {
        use Level::*;
        let level = if x < 0 { Low } else if x < 5 { Level::Middle } else { High };
        [level as i32, (level == Middle) as i32 + 2 * (level != High) as i32 + 4 * (level > Middle) as i32, match level { Low => 1, Middle | High => level as u8 as i32 }]
    } for -3..9;

    nested_patterns: |x: i32| -> i32 {
        let nest = (halve(x).map(|it| (it, [x, x + 1, x + 2, x + 3])), &x);
        let first = match nest { (Some((0, _)), _) => -1, (Some((n, [a, .., b])), &c) if n > 3 => n + a * b + c, (Some((_, [_, rest @ ..])), _) => rest[2], (None, c) => *c };
        let all = [1, 2, 3, 4, 5];
        let second = match &all[..(x as usize % 5)] { [] => 0, [one] => *one, [a, middle @ .., b] => a + b + middle.len() as i32 };
        let (a, .., (b, _)) = (1, 2, 3, (x, 5));
        first + 100 * second + a + b
    } for 0..30;

    options_and_question_marks: |x: i32| -> [i32; 8] {
        let Some(half) = halve(x) else { return [-7; 8] };
        let mut left = Some(x);
        let mut steps = 0;
        while let Some(n) = left.filter(|&n| n != 0) { left = halve(n); steps += 1; }
        let chained = if let Some(a) = halve(x) && a > 2 && let Some(b) = halve(a) { a + b } else { 0 };
        let mut slot = halve(half);
        let taken = slot.take();
        [
            eighth(x).unwrap_or(-1), steps, chained,
            halve(half).and_then(halve).map_or(-2, |n| n * 3),
            taken.or(Some(5)).unwrap() + slot.is_none() as i32,
            match narrow(x) { Ok(byte) => byte as i32, Err(code) => code * 1000 },
            (halve(half) == Some(2)) as i32 + 2 * (taken != None) as i32,
            (x > 8).then(|| x * 2).zip(taken).map(|(a, b)| a - b).unwrap_or_default(),
        ]
    } for -4..40;

    short_circuits_and_order_of_evaluation: |x: i32| -> [i32; 4] {
        let (mut calls, mut n) = (0, x);
        let mut count = |holds: bool| { calls = calls * 2 + 1; holds };
        let both = count(x > 3) && count(x > 6) || !count(x == 1);
        let sum = n + { n += 10; n } * n.wrapping_add({ n = 1; n });
        let mut cells = [0; 3];
        let mut at = 0;
        cells[{ at += 1; at }] = { at += 1; at as i32 };
        [both as i32, calls, sum, cells[1] * 10 + cells[2]]
    } for 0..9;

    destructuring_assignment: |x: u32| -> [u32; 4] {
        let (mut a, mut b, mut pair) = (0, 1, [0, 0]);
        for _ in 0..x { (a, b) = (b, a + b); }
        [pair[1], pair[0]] = [a, b];
        (_, a) = (1, 7);
        std::mem::swap(&mut a, &mut b);
        [std::mem::replace(&mut a, 3), a + b, pair[0], pair[1]]
    } for 0..20;

    closures: |x: i32| -> [i32; 4] {
        fn twice(function: impl Fn(i32) -> i32, x: i32) -> i32 { function(function(x)) }
        fn each<F>(count: i32, mut work: F) where F: FnMut(i32) { for i in 0..count { work(i) } }
        let mut base = x;
        let add = move |y| y + base;
        base += 100;
        let mut total = 0;
        each(x, |i| each(i, |j| { if j == 2 { return; } total += j }));
        let mut own = 0;
        let mut counter = move || { own += 1; own };
        [twice(add, 1), twice(|y: i32| -> i32 { y * base }, 2), total, counter() + counter() * 10 + own]
    } for 0..9;

    unroll_hints: |x: u32| -> u32 {
        let mut total = 0;
        #[unroll]
        for i in 0..5 { total += i * x; }
        #[unroll(4)]
        for i in 0..x { total ^= i << 3; }
        #[unroll(1)]
        while total > 50 { total /= 3; }
        total
    } for 0..20;
}
