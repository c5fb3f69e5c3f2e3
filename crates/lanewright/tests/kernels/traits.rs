//! Generics, traits and operators, across modules and crates.

#![allow(clippy::all, reason = "the point is to try every way of writing a thing")]

use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

use geometry::{Area, Vector, length as norm};
use lanewright::algorithms::Random;
use lanewright::{Device, DeviceType, ErrorKind, Float, Integer, Number, device, kernel};

use crate::harness::failure;

mod geometry {
    use super::*;

    #[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
    pub struct Vector<T = f32> {
        pub x: T,
        pub y: T,
    }

    #[device]
    impl<T: Number> Vector<T> {
        pub fn new(x: T, y: T) -> Self {
            Vector { x, y }
        }

        pub fn dot(self, other: Self) -> T {
            self.x * other.x + self.y * other.y
        }

        /// Rust's numbers have a method of this name too.
        pub fn max(&self) -> T {
            self.x.greater(self.y)
        }

        pub fn convert<U: Number>(self) -> Vector<U> {
            Vector::new(self.x.cast_to(), self.y.cast_to::<U>())
        }
    }

    #[device]
    pub fn length<T: Float>(vector: Vector<T>) -> T {
        vector.dot(vector).sqrt()
    }

    #[device]
    pub trait Area {
        const SIDES: u32;

        fn area(&self) -> f32;

        fn unit() -> Self;

        fn doubled(&self) -> f32 {
            2.0 * self.area()
        }
    }
}

#[device]
impl<T: Number> Add for Vector<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Vector::new(self.x + other.x, self.y + other.y)
    }
}

#[device]
impl Mul<f32> for Vector {
    type Output = Vector;

    fn mul(self, factor: f32) -> Vector {
        Vector::new(self.x * factor, self.y * factor)
    }
}

#[device]
impl Mul<Vector> for f32 {
    type Output = Vector;

    fn mul(self, vector: Vector) -> Vector {
        vector * self + Vector::new(0.5, 0.0)
    }
}

#[device]
impl Neg for &Vector {
    type Output = Vector;

    fn neg(self) -> Vector {
        *self * -1.0
    }
}

#[device]
impl AddAssign for Vector {
    fn add_assign(&mut self, other: Vector) {
        *self = self.add(other);
    }
}

#[device]
impl Index<usize> for Vector {
    type Output = f32;

    fn index(&self, axis: usize) -> &f32 {
        if axis == 0 { &self.x } else { &self.y }
    }
}

#[device]
impl IndexMut<usize> for Vector {
    fn index_mut(&mut self, axis: usize) -> &mut Self::Output {
        if axis == 0 { &mut self.x } else { &mut self.y }
    }
}

#[device]
impl From<[f32; 2]> for Vector {
    fn from([y, x]: [f32; 2]) -> Vector {
        Vector { x, y }
    }
}

#[derive(Clone, Copy, DeviceType)]
struct Modulo5(u32);

#[device]
impl PartialEq for Modulo5 {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 5 == other.0 % 5
    }
}

#[device]
impl PartialOrd for Modulo5 {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        if self.0 == 7 { None } else { (self.0 % 5).partial_cmp(&(other.0 % 5)) }
    }
}

#[device]
impl Area for Vector {
    const SIDES: u32 = 4;

    fn area(&self) -> f32 {
        self.x * self.y
    }

    fn unit() -> Self {
        Self::new(1.0, 1.0)
    }
}

#[device]
impl Area for f32 {
    const SIDES: u32 = 0;

    fn area(&self) -> f32 {
        3.0 * self * self
    }

    fn unit() -> f32 {
        0.5
    }

    fn doubled(&self) -> f32 {
        -1.0
    }
}

/// Its method has the name of an inherent one, and another meaning.
#[device]
trait Rounded: Copy + Add<Output = Self> {
    fn floor(self) -> Self;
}

#[device]
impl Rounded for f32 {
    fn floor(self) -> f32 {
        self.floor() + 100.0
    }
}

#[device]
fn describe<A: Area>(shape: &A) -> f32 {
    shape.doubled() + A::SIDES as f32 + <A as Area>::unit().area()
}

#[device]
fn total<T, const N: usize>(items: [T; N]) -> T
where
    T: Copy + Add<Output = T>,
{
    items[1..].iter().fold(items[0], |sum, &item| sum + item)
}

#[device]
fn floor_twice<T: Rounded>(x: T) -> T {
    x.floor() + x.floor()
}

#[device]
fn mix<T: Integer>(x: T) -> T {
    (x.rotate_left(3) ^ x >> 1).wrapping_mul(T::GREATEST).max(T::ONE)
}

agree! {
    operators_of_structures: |x: f32| -> [[f32; 2]; 4] {
        let mut a = Vector::new(x, 2.0);
        a += 3.0 * a * 0.5 + -&a;
        a[x as usize % 2] -= a[0];
        let b: Vector = [x, 1.0].into();
        [a, b + Vector::from([3.0, x]), total([a, b, a]), (Vector::new(x as i32, 7) + Vector::new(1, 1)).convert()].map(|it| [it.x, it.y])
    } for [0.0, 1.5, 2.0, -3.25];

    comparisons_by_hand: |x: u32| -> [u8; 5] {
        let (a, b) = (Modulo5(x), Modulo5(2));
        [a == b, &a != &b, a < b, a >= b, a > b].map(u8::from)
    } for 0..12;

    traits_and_generics: |x: f32| -> [f32; 8] {
        let vector = Vector { x, y: 4.0 };
        [describe(&vector), describe(&x), (&&vector).area() + x.area(), norm(vector) + geometry::length(vector.convert::<f64>()) as f32, total([x, 1.0, 2.0]),
            floor_twice(x) + x.floor(), vector.max() + Vector::dot(vector, Vector::unit()), mix(x as u8) as f32 + self::mix::<i64>(x as i64) as f32]
    } for [0.0, 3.0, 5.5];

    device_functions_of_another_crate: |seed: u64| -> [u64; 3] {
        let mut random = Random::new(seed, 3);
        [random.next_u64(), random.next_f64().to_bits(), lanewright::algorithms::philox([random.next_u32(); 4], [1, 2])[3].into()]
    } for [0, 1, u64::MAX];
}

#[derive(Clone, Copy, DeviceType)]
struct Loose(f32);

impl PartialEq for Loose {
    fn eq(&self, other: &Loose) -> bool {
        (self.0 - other.0).abs() < 0.01
    }
}

impl Add for Loose {
    type Output = Loose;

    fn add(self, other: Loose) -> Loose {
        Loose(self.0 + other.0)
    }
}

#[test]
fn an_operator_that_only_the_host_has_is_refused_with_its_place() {
    #[kernel]
    fn compare(_: usize, a: Loose, out: &mut [u8]) {
        out[0] = (Some(a) == Some(Loose(1.0))) as u8;
    }
    #[kernel]
    fn add(_: usize, a: Loose, out: &mut [Loose]) {
        out[0] = a + a;
    }
    let (line, device) = (line!() - 2, Device::cpu().unwrap());
    assert!(
        failure(compare::launch(&device, 1, Loose(1.001), &mut [0]), ErrorKind::Source)
            .contains("only the host has `PartialEq`")
    );
    let message = failure(add::launch(&device, 1, Loose(1.0), &mut [Loose(0.0)]), ErrorKind::Source);
    assert!(message.contains("put `#[lanewright::device]` on its `impl` block"), "{message}");
    assert!(message.ends_with(&format!("{}:{line}:20", file!())), "{message}");
}

#[device]
impl Loose {
    fn even(self) -> bool {
        self.0 == 0.0 || Loose(self.0 - 1.0).odd()
    }

    fn odd(self) -> bool {
        self.0 != 0.0 && Loose(self.0 - 1.0).even()
    }
}

#[test]
fn recursion_through_methods_is_refused() {
    #[kernel]
    fn parity(_: usize, a: Loose, out: &mut [u8]) {
        out[0] = a.even() as u8;
    }
    let message = failure(parity::launch(&Device::cpu().unwrap(), 1, Loose(3.0), &mut [0]), ErrorKind::Source);
    assert!(message.contains("calls itself") && message.contains("write a loop"), "{message}");
}
