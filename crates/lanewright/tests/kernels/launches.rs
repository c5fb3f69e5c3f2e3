//! Ranges, failures, streams and the choices that a launch has.

use std::process::Command;

use lanewright::{AsSpan, AsSpanMut, Device, ErrorKind, Level, Target, TargetKind, ViewMut, device, kernel};

use crate::harness::{failure, on_every_device};

#[kernel]
fn add(i: usize, amount: u32, numbers: &mut [u32]) {
    numbers[i] += amount;
}

#[kernel]
fn accumulate(i: usize, input: &[u32], totals: &mut [u32]) {
    totals[i] += input[i];
}

#[test]
fn each_index_of_an_extent_runs_once_and_no_other() {
    #[kernel]
    fn mark(at: [usize; 2], mut marks: ViewMut<u8, 2>) {
        marks[at] += 1;
    }
    on_every_device(|device| {
        for length in [0, 1, 17, 1009, 4099] {
            let mut numbers = vec![0; length + 300];
            add::launch(device, length, 1, &mut numbers)?;
            assert!(numbers.iter().enumerate().all(|(i, &count)| count == u32::from(i < length)), "{length}");
        }
        for [rows, columns] in [[0, 5], [1, 1], [67, 3], [35, 41]] {
            let mut marks = vec![0; 80 * 80];
            mark::launch(device, [rows, columns], ViewMut::new(&mut marks, [80, 80])?)?;
            assert!(marks.iter().enumerate().all(|(i, &count)| count == u8::from(i / 80 < rows && i % 80 < columns)));
        }
        failure(add::launch(device, usize::MAX, 1, &mut [0]), ErrorKind::Launch);
        Ok(())
    });
}

#[device]
fn third(numbers: &[u32]) -> u32 {
    numbers[2]
}
const THIRD: u32 = line!() - 2;

#[test]
fn a_failure_names_its_line_and_touches_nothing_outside() {
    const FIRST: u32 = line!() + 4;
    #[kernel]
    fn fail(i: usize, case: u32, at: usize, numbers: &mut [u32]) {
        match case {
            0 => numbers[i + at] = 1,
            1 => numbers[i] = numbers[at..].len() as u32,
            2 => numbers[i] = [1, 2, 3][at],
            3 => assert!(i < at, "too many"),
            4 => assert_eq!(i / 7, at),
            5 => numbers[i] = *numbers.get(at).expect("a number"),
            6 => unreachable!(),
            _ => numbers[i] = third(&numbers[..at]),
        }
    }
    let cases = [
        (1, "index out of bounds of `numbers`"),
        (41, "range out of bounds of `numbers`"),
        (3, "index out of bounds"),
        (39, "too many"),
        (0, "assertion failed: i / 7 == at"),
        (1 << 32, "a number"),
        (0, "entered unreachable code"),
        (2, "index out of bounds of `numbers`"),
    ];
    on_every_device(|device| {
        for ((at, text), case) in
            cases.into_iter().zip(0..).chain([((1 << 32, cases[0].1), 0), ((usize::MAX, cases[0].1), 0)])
        {
            let mut numbers = [0; 100];
            let message = failure(fail::launch(device, 40, case, at, &mut numbers[30..70]), ErrorKind::Kernel);
            let line = if case == 7 { THIRD } else { FIRST + case };
            assert!(message.starts_with(&format!("{text} at {}:{line}:", file!())), "{message}");
            assert_eq!([&numbers[..30], &numbers[70..]].concat(), [0; 60]);
        }
        add::launch(device, 1, 1, &mut [0])
    });
}

#[test]
#[expect(unsafe_code, reason = "that is how a kernel opts out")]
fn checks_go_where_they_are_proved_or_waived() {
    #[kernel]
    fn proved(i: usize, table: &[u32; 256], bytes: &[u8], out: &mut [u32]) {
        if i < out.len() {
            for k in 0..bytes.len() {
                out[i] += table[bytes[k] as usize] + table[(i + k) % 256];
            }
        }
    }
    #[kernel(unchecked)]
    unsafe fn waived(i: usize, input: &[u32], mut out: ViewMut<u32, 1>) {
        out[i] = input[i] + third(input);
    }
    let has_checks = |code: Result<lanewright::Code, _>| code.unwrap().text().unwrap().contains("fail \"");
    assert!(has_checks(accumulate::code(Target::Ir)));
    assert!(!has_checks(proved::code(Target::Ir)) && !has_checks(waived::code(Target::Ir)));
    let mut out = [0; 3];
    // SAFETY: both have three elements.
    unsafe { waived::launch(&Device::cpu().unwrap(), 3, &[1, 2, 3], ViewMut::new(&mut out, [3]).unwrap()) }.unwrap();
    assert_eq!(out, [4, 5, 6]);
}

#[test]
fn a_check_that_leaves_its_loop_fails_exactly_when_a_trip_would() {
    #[kernel]
    fn sum(i: usize, [rows, columns, pitch]: [usize; 3], input: &[u32], out: &mut [u32]) {
        for row in 0..rows {
            for column in 0..columns {
                out[i] += input[(i + row) * pitch + column];
            }
        }
    }
    let input = Vec::from_iter(0..100);
    on_every_device(|device| {
        for items in [1, 16, 19, 70] {
            for sizes @ [rows, columns, pitch] in [
                [0, 900, 9],
                [900, 0, 9],
                [2, 5, 5],
                [2, 6, 5],
                [31, 1, 1],
                [32, 1, 1],
                [3, 1, 1 << 31],
                [3, 2, 1 << 63],
            ] {
                let mut out = vec![0; items];
                let outcome = sum::launch(device, items, sizes, &input, &mut out);
                let indices = |i: usize| {
                    (i..i + rows).flat_map(move |row| (0..columns).map(move |at| row.wrapping_mul(pitch) + at))
                };
                let expected: Option<Vec<u32>> = (0..items).map(|i| indices(i).map(|at| input.get(at)).sum()).collect();
                assert_eq!(outcome.ok().map(|()| out), expected, "{items} of {sizes:?}");
            }
        }
        Ok(())
    });
}

#[test]
fn a_slice_is_used_in_place() {
    #[kernel]
    fn alias(_: usize, a: &[std::sync::atomic::AtomicU32], b: &[std::sync::atomic::AtomicU32], out: &mut [u32]) {
        a[0].store(5, std::sync::atomic::Ordering::SeqCst);
        out[0] = b[0].load(std::sync::atomic::Ordering::SeqCst);
    }
    let (mut cell, mut out) = ([0u32], [0]);
    let cell = cell.as_atomic();
    alias::launch(&Device::cpu().unwrap(), 1, &cell, &cell, &mut out).unwrap();
    assert_eq!(out, [5]);
}

#[test]
fn specialized_arguments_and_the_target_are_constants() {
    #[kernel]
    fn power(i: usize, #[specialize] (exponent, is_negated): (u32, bool), #[specialize] count: usize, out: &mut [i64]) {
        let value = (i as i64).pow(exponent) + count as i64;
        out[i] = if is_negated && lanewright::target() != TargetKind::SpirV { -value } else { value };
    }
    on_every_device(|device| {
        for (exponent, is_negated, count, last) in
            [(2, false, 0, 9), (3, true, 1, -28), (2, false, 1 << 40, 9 + (1 << 40)), (2, false, 0, 9)]
        {
            let mut out = [0; 4];
            power::launch(device, 4, (exponent, is_negated), count, &mut out)?;
            assert_eq!(out[3], last);
        }
        Ok(())
    });
    assert_eq!(power::code(Target::Ir).unwrap().text().unwrap().matches(" specialized").count(), 3);

    #[kernel]
    fn too_many(_: usize, #[specialize] _numbers: [u8; 9]) {}
    assert!(failure(too_many::code(Target::Ir), ErrorKind::Source).contains("at most 8"));
}

#[test]
fn streams_and_the_host_wait_for_the_launches_that_they_would_race_with() {
    on_every_device(|device| {
        let (streams, length) = ([device.stream(), device.stream()], 3000);
        let (mut numbers, mut totals) = (device.zeros::<u32>(length)?, device.zeros::<u32>(length)?);
        for round in 0..10 {
            add::enqueue(&streams[round % 2], length, 1, &mut numbers)?;
            accumulate::enqueue(&streams[round / 2 % 2], length, &numbers, &mut totals)?;
        }
        add::launch(device, length, 100, &mut totals)?;
        accumulate::enqueue(&streams[0], length - 1, &numbers.span().part(1..length), &mut totals)?;
        numbers.copy_from_slice(&vec![0; length]);
        drop(numbers);
        streams[1].wait_for(&streams[0].mark())?;
        streams[1].finish()?;
        assert_eq!(totals.to_vec(), [vec![165; length - 1], vec![155]].concat());
        Ok(())
    });
}

#[test]
fn a_stream_tells_of_a_failure_once_and_goes_on() {
    on_every_device(|device| {
        let (stream, mut numbers) = (device.stream(), device.zeros::<u32>(4)?);
        add::enqueue(&stream, 5, 0, &mut numbers)?;
        add::enqueue(&stream, 4, 2, &mut numbers)?;
        assert_eq!(numbers.to_vec(), [2; 4]);
        failure(stream.finish(), ErrorKind::Kernel);
        stream.finish()?;
        failure(add::enqueue(&stream, 5, 0, &mut numbers)?.wait(), ErrorKind::Kernel);
        assert!(failure(add::enqueue(&stream, 1, 1, &mut [0]), ErrorKind::Launch).contains("pass a `Buffer`"));
        Ok(())
    });
}

#[test]
fn a_buffer_or_an_event_of_another_device_is_refused() {
    let (device, other) = (Device::cpu().unwrap(), Device::cpu().unwrap());
    let mut numbers = other.zeros::<u32>(1).unwrap();
    let message = failure(add::launch(&device, 1, 1, &mut numbers), ErrorKind::Launch);
    assert!(message.starts_with("`numbers` of `add` is a buffer of another device"), "{message}");
    failure(device.stream().wait_for(&other.stream().mark()), ErrorKind::Launch);
    add::launch(&other.with_level(Level::O1), 1, 1, &mut numbers).unwrap();
    assert_eq!(numbers.to_vec(), [1]);
}

#[test]
#[expect(clippy::print_literal, reason = "a literal is one of the arguments that are tried")]
fn a_kernel_prints_as_the_host_does() {
    #[kernel]
    fn show(i: usize, x: f32, bytes: &[u8]) {
        let pair = (i == 0, [-1i8, 2]);
        print!("<{x} {0:+08.2} {{{1}}} 100% ", x * 2.0, bytes[i]);
        println!("{pair:?} {wide:#x} {:>3}{}>", 'é', "!", wide = u64::MAX - 1);
    }
    if std::env::var_os("PRINT_FROM_KERNEL").is_some() {
        show(0, 0.1, &[200]);
        return on_every_device(|device| show::launch(device, 1, 0.1, &[200]));
    }
    let mut itself = Command::new(std::env::current_exe().unwrap());
    let output = itself.args(["a_kernel_prints", "--nocapture"]).env("PRINT_FROM_KERNEL", "1").output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let line = "<0.1 +0000.20 {200} 100% (true, [-1, 2]) 0xfffffffffffffffe   é!>\n";
    assert_eq!(output.matches(line).count(), 1 + crate::harness::DEVICES.len(), "{output}");
}
