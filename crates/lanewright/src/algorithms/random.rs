use crate::{AsSpanMut, Device, DeviceType, Error, device, kernel};

/// Philox 4x32 with 10 rounds (Salmon, Moraes, Dror and Shaw, 2011): four random words for each counter and key.
///
/// ```
/// assert_eq!(lanewright::algorithms::philox([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
/// ```
#[device]
pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let product =
        |word: u32, factor: u32| (((u64::from(word) * u64::from(factor)) >> 32) as u32, word.wrapping_mul(factor));
    let ([mut a, mut b, mut c, mut d], [mut first, mut second]) = (counter, key);
    #[unroll]
    for _ in 0..10 {
        let ((a_high, a_low), (c_high, c_low)) = (product(a, 0xd251_1f53), product(c, 0xcd9e_8d57));
        (a, b, c, d) = (c_high ^ b ^ first, c_low, a_high ^ d ^ second, a_low);
        (first, second) = (first.wrapping_add(0x9e37_79b9), second.wrapping_add(0xbb67_ae85));
    }
    [a, b, c, d]
}

/// A stream of random numbers from [`philox`], which is the same on every device and on the host. It is not for secrets.
///
/// Give each work-item the stream of its own index.
///
/// ```
/// use lanewright::algorithms::Random;
/// use lanewright::{Device, kernel};
///
/// #[kernel]
/// fn roll(i: usize, seed: u64, dice: &mut [u32]) {
///     dice[i] = 1 + Random::new(seed, i as u64).below(6);
/// }
///
/// let mut dice = [0; 100];
/// roll::launch(&Device::cpu()?, 100, 42, &mut dice)?;
/// assert_eq!(dice[17], 1 + Random::new(42, 17).below(6));
/// # Ok::<(), lanewright::Error>(())
/// ```
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Random {
    seed: u64,
    stream: u64,
    /// How many words have been drawn.
    position: u64,
    /// What is left of the last four.
    words: [u32; 4],
}

#[device]
impl Random {
    /// The start of one of a seed's 2^64 independent streams.
    pub fn new(seed: u64, stream: u64) -> Random {
        Random { seed, stream, position: 0, words: [0; 4] }
    }

    /// 32 random bits.
    pub fn next_u32(&mut self) -> u32 {
        if self.position.is_multiple_of(4) {
            let halves = |number: u64| [number as u32, (number >> 32) as u32];
            let ([a, b], [c, d]) = (halves(self.position / 4), halves(self.stream));
            self.words = philox([a, b, c, d], halves(self.seed));
        }
        let [word, b, c, d] = self.words;
        (self.words, self.position) = ([b, c, d, 0], self.position.wrapping_add(1));
        word
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32
    }

    /// Uniform, from 0 up to but not including 1.
    pub fn next_f32(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 / (1 << 24) as f32
    }

    /// Uniform, from 0 up to but not including 1.
    pub fn next_f64(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A number below `limit`, or 0 if that is 0. No two differ in their chances by more than 2^-32.
    pub fn below(&mut self, limit: u32) -> u32 {
        ((u64::from(self.next_u32()) * u64::from(limit)) >> 32) as u32
    }

    /// Normal, with mean 0 and deviation 1. Its last bits may differ between a device and the host.
    pub fn normal(&mut self) -> f32 {
        let radius = (-2.0 * (1.0 - self.next_f32()).ln()).sqrt();
        radius * (std::f32::consts::TAU * self.next_f32()).cos()
    }
}

/// Sets each element to the first [`Random::next_f32`] of the stream of its index.
///
/// ```
/// let mut noise = [0.0; 1000];
/// lanewright::algorithms::fill_random(&lanewright::Device::cpu()?, &mut noise, 7)?;
/// assert!((450.0..550.0).contains(&noise.iter().sum::<f32>()));
/// # Ok::<(), lanewright::Error>(())
/// ```
///
/// # Errors
/// If a buffer is another device's.
pub fn fill_random(device: &Device, output: &mut (impl AsSpanMut<f32> + ?Sized), seed: u64) -> Result<(), Error> {
    draw::launch(device, output.span().len(), seed, output)
}

#[kernel]
fn draw(i: usize, seed: u64, output: &mut [f32]) {
    output[i] = Random::new(seed, i as u64).next_f32();
}
