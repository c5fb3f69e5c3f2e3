//! Moves a cloud of bodies under their gravity. The steps go to a stream, and the bodies stay on the device.

use std::ops::{Add, Mul};

use lanewright::algorithms::Random;
use lanewright::{Device, DeviceType, Error, device, kernel};

/// Keeps the pull of a very near body finite.
const SOFTENING: f32 = 0.01;

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceType)]
pub struct Vector([f32; 3]);

#[device]
impl Add for Vector {
    type Output = Vector;

    fn add(self, other: Vector) -> Vector {
        Vector(std::array::from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

#[device]
impl Mul<f32> for Vector {
    type Output = Vector;

    fn mul(self, factor: f32) -> Vector {
        Vector(self.0.map(|component| component * factor))
    }
}

#[device]
impl Vector {
    fn length_squared(self) -> f32 {
        let [x, y, z] = self.0;
        x * x + y * y + z * z
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
pub struct Body {
    position: Vector,
    velocity: Vector,
    mass: f32,
}

/// Every work-item reads all the bodies, so the new ones go to another slice.
#[kernel]
pub fn step(i: usize, seconds: f32, before: &[Body], after: &mut [Body]) {
    let body = before[i];
    let mut acceleration = Vector::default();
    for other in before {
        let offset = other.position + body.position * -1.0;
        let inverse = (offset.length_squared() + SOFTENING).sqrt().recip();
        acceleration = acceleration + offset * (other.mass * inverse * inverse * inverse);
    }
    let velocity = body.velocity + acceleration * seconds;
    after[i] = Body { position: body.position + velocity * seconds, velocity, ..body };
}

pub fn cloud(count: usize) -> Vec<Body> {
    let mut random = Random::new(1, 0);
    let mut position = || Vector([(); 3].map(|()| random.normal()));
    (0..count).map(|_| Body { position: position(), velocity: Vector::default(), mass: 1.0 / count as f32 }).collect()
}

fn main() -> Result<(), Error> {
    let device = Device::cpu()?;
    let (stream, bodies) = (device.stream(), cloud(4096));
    let (mut now, mut next) = (device.buffer(&bodies)?, device.buffer(&bodies)?);
    for round in 1..=4 {
        for _ in 0..25 {
            step::enqueue(&stream, now.len(), 0.02, &now, &mut next)?;
            std::mem::swap(&mut now, &mut next);
        }
        stream.finish()?;
        let spread: f32 = now.to_vec().iter().map(|body| body.mass * body.position.length_squared()).sum();
        println!("after {:3} steps, the cloud's radius is {:.3}", 25 * round, spread.sqrt());
    }
    Ok(())
}
