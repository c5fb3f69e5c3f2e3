//! Arithmetic, casts and the methods of numbers, on the values at their edges.

#![allow(clippy::all, reason = "the point is to try every way of writing a thing")]

use lanewright::{ErrorKind, kernel};

use crate::harness::{assert_same, failure, on_every_device, pairs};

macro_rules! edges {
    ($ty:ident) => {
        [
            0,
            1,
            2,
            3,
            7,
            8,
            31,
            33,
            64,
            100,
            $ty::MAX / 2,
            $ty::MAX / 2 + 1,
            $ty::MAX - 1,
            $ty::MAX,
            $ty::MIN,
            $ty::MIN + 1,
            !0,
            !1,
            !6,
        ]
    };
}

macro_rules! integers {
    ($($ty:ident: $common:ident $own:ident;)*) => {$(
        agree! {
            $common: |[a, b]: [$ty; 2]| -> [[$ty; 10]; 5] {
                let (count, none) = (b as u32, 77);
                let flags = |bits: [bool; 7]| bits.iter().fold(0 as $ty, |all, &bit| all << 1 | bit as $ty);
                let divides = a.checked_div(b).is_some();
                [
                    [a & b, a | b, a ^ b, !a, a.min(b), a.max(b), a.clamp(b.min(5), b.max(5)), a.midpoint(b), a.abs_diff(b) as $ty, a.wrapping_pow(count % 70)],
                    [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(), a.wrapping_shl(count), a.wrapping_shr(count),
                        a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.max(0).isqrt()],
                    [a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b), a.checked_neg(), a.checked_shl(count), a.checked_shr(count),
                        divides.then(|| a.div_euclid(b)), divides.then(|| a.rem_euclid(b))].map(|it| it.unwrap_or(none)),
                    [a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(), a.leading_ones(), a.trailing_ones(), a.max(1).ilog2(),
                        i8::try_from(a).is_ok() as u32, u32::try_from(a).unwrap_or(9), a.cmp(&b) as u32].map(|it| it as $ty),
                    [a.rotate_left(count), a.rotate_right(count), a.swap_bytes(), a.reverse_bits(), $ty::from_be_bytes(a.to_le_bytes()), if divides { a / b } else { 0 }, if divides { a % b } else { 0 },
                        flags([a < b, a <= b, a > b, a >= b, a == b, a != b, a.overflowing_mul(b).1]), a.overflowing_sub(b).0, std::cmp::max(a, b)],
                ]
            } for pairs(&edges!($ty));
        }

        /// The tests are built with overflow checks, so the host's side is spelled out.
        #[test]
        fn $own() {
            #[kernel]
            fn plain(i: usize, inputs: &[[$ty; 2]], results: &mut [[$ty; 6]]) {
                let [a, b] = inputs[i];
                let mut c = a;
                c *= b;
                c <<= 200u8.wrapping_add(b as u8);
                results[i] = [a + b, a - b, a * b, a << b, a >> b as i64, c];
            }
            let inputs = pairs(&edges!($ty));
            let wrapping = |&[a, b]: &[$ty; 2]| {
                let c = a.wrapping_mul(b).wrapping_shl(200u8.wrapping_add(b as u8).into());
                [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), c]
            };
            on_every_device(|device| {
                let mut results = vec![[0; 6]; inputs.len()];
                plain::launch(device, inputs.len(), &inputs, &mut results)?;
                assert_same(&inputs, &results, &inputs.iter().map(wrapping).collect::<Vec<_>>());
                Ok(())
            });
        }
    )*};
}

integers! {
    i8: methods_of_i8 operators_of_i8_wrap;
    u16: methods_of_u16 operators_of_u16_wrap;
    i32: methods_of_i32 operators_of_i32_wrap;
    u32: methods_of_u32 operators_of_u32_wrap;
    i64: methods_of_i64 operators_of_i64_wrap;
    usize: methods_of_usize operators_of_usize_wrap;
}

const REALS: [f64; 27] = [
    0.0,
    -0.0,
    0.3,
    0.5,
    -0.5,
    -0.99,
    1.0,
    1.5,
    2.5,
    -2.5,
    127.5,
    -128.5,
    255.9,
    256.0,
    65535.5,
    2147483520.0,
    2147483648.0,
    -2147483904.0,
    4294967296.0,
    9.3e18,
    -9.3e18,
    1.9e19,
    1e-40,
    1e300,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

macro_rules! floats {
    ($($ty:ident: $casts:ident $exact:ident $close:ident;)*) => {$(
        agree! {
            $casts: |x: $ty| -> [i64; 11] {
                [x as i8 as i64, x as u8 as i64, x as i16 as i64, x as u16 as i64, x as i32 as i64, x as u32 as i64, x as i64, x as u64 as i64, x as usize as i64,
                    if x.is_nan() { 0 } else { (x as f32).to_bits() as i64 }, if x.is_nan() { 0 } else { (x as f64).to_bits() as i64 }]
            } for REALS.map(|x| x as $ty);

            $exact: |[a, b]: [$ty; 2]| -> [[$ty; 9]; 3] {
                let tests = [a < b, a <= b, a > b, a >= b, a == b, a != b, a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_sign_negative(),
                    a.total_cmp(&b).is_lt(), a.partial_cmp(&b).is_none(), a.partial_cmp(&b) == Some(std::cmp::Ordering::Greater)];
                [
                    [a + b, a - b, a * b, a / b, a % b, -a, a * b + a, a.mul_add(b, a), a.sqrt()],
                    [a.floor(), a.ceil(), a.round(), a.round_ties_even(), a.trunc(), a.fract(), a.abs(), a.signum(), a.copysign(b)],
                    [a.min(b) + 0.0, a.max(b) + 0.0, a.clamp(-1.0, 200.0), a.recip(), a.rem_euclid(b), a.div_euclid(b), a.to_degrees(), a.to_radians(),
                        tests.iter().fold(0, |all, &bit| all * 2 + bit as u32) as $ty],
                ]
            } for pairs(&REALS.map(|x| x as $ty));
        }

        #[test]
        fn $close() {
            #[kernel]
            fn functions(i: usize, results: &mut [[$ty; 26]]) {
                let x = 0.03 + i as $ty / 41.0;
                let y = 1.0 + 7.0 * x;
                results[i] = [
                    y.exp(), y.exp2(), x.exp_m1(), y.ln(), x.ln_1p(), y.log2(), y.log10(), y.log(3.0), y.cbrt(), y.hypot(x), y.powf(x), y.powi(i as i32 - 9), x.powi(3),
                    y.sin(), y.sin_cos().1, x.tan(), x.asin(), x.acos(), y.atan(), x.atan2(-y), y.sinh(), y.cosh(), x.tanh(), y.asinh(), y.acosh(), $ty::atanh(x),
                ];
            }
            let mut expected = [[0.0; 26]; 37];
            (0..37).for_each(|i| functions(i, &mut expected));
            on_every_device(|device| {
                let mut results = [[0.0; 26]; 37];
                functions::launch(device, 37, &mut results)?;
                for (found, expected) in results.as_flattened().iter().zip(expected.as_flattened()) {
                    assert!((found - expected).abs() <= 16.0 * $ty::EPSILON * expected.abs(), "{found} is not {expected}");
                }
                Ok(())
            });
        }
    )*};
}

floats! {
    f32: casts_of_f32_saturate exact_methods_of_f32 functions_of_f32;
    f64: casts_of_f64_saturate exact_methods_of_f64 functions_of_f64;
}

agree! {
    casts_of_integers: |x: i64| -> [f64; 14] {
        [x as i8 as f64, x as u8 as f64, x as i16 as u32 as f64, x as u16 as i64 as f64, x as i32 as u64 as f64, x as u32 as f64, x as f64, x as u64 as f64, (x as f32).into(),
            x as u64 as f32 as f64, x as u32 as f32 as f64, f64::from(x as i8), (x > 0) as u8 as f64, x as u8 as char as u32 as f64]
    } for edges!(i64).into_iter().chain([-129, 40000, 3_000_000_001, (1 << 53) + 1]);

    methods_of_signed_integers: |[a, b]: [i16; 2]| -> [i16; 9] {
        [a.wrapping_abs(), a.saturating_abs(), a.saturating_neg(), a.unsigned_abs() as i16, a.signum(), a.is_negative() as i16 - a.is_positive() as i16,
            a.saturating_add_unsigned(b as u16), a.checked_sub_unsigned(b.cast_unsigned()).unwrap_or(1), if b == 0 { 0 } else { a.saturating_div(b) }]
    } for pairs(&edges!(i16));

    methods_of_unsigned_integers: |[a, b]: [u8; 2]| -> [u8; 7] {
        [a.div_ceil(b.max(1)), (a / 2).next_multiple_of(b / 2 + 1), (a / 2).next_power_of_two(), a.is_power_of_two() as u8, a.is_multiple_of(b) as u8,
            a.saturating_add_signed(b as i8), a.checked_add_signed(b as i8).unwrap_or(1)]
    } for pairs(&edges!(u8));

    literals_take_the_types_that_rustc_infers: |x: u8| -> [u64; 8] {
        let small = 200;
        let wide = 1 << 40;
        let default = 1 << 31;
        let (single, double) = (0.1, 0.1);
        let mut later = 250;
        later = x.wrapping_add(later);
        let mut total = 0;
        for weight in &[1, 2, 3] { let next = weight + 1; let other = weight * 2; if next == other { total += next; } }
        [x.wrapping_mul(small) as u64, wide, default as u64, (single * 3f32).to_bits() as u64, f64::to_bits(double * 3.0), later as u64,
            3_000_000_000 as u64 + -3_000_000_000 as i64 as u32 as u64, total as u64 + size_of::<[u16; 3]>() as u64 + u64::from(u8::default())]
    } for [0, 3, 9];
}

#[test]
fn a_bad_division_fails_the_launch() {
    #[kernel]
    fn divide(_: usize, a: i32, b: i32, out: &mut [i32]) {
        out[0] = a / b;
    }
    on_every_device(|device| {
        let divide = |a, b| failure(divide::launch(device, 1, a, b, &mut [0]), ErrorKind::Kernel);
        assert!(divide(1, 0).starts_with("attempt to divide by zero at "));
        assert!(divide(i32::MIN, -1).starts_with("attempt to divide with overflow at "));
        Ok(())
    });
}
