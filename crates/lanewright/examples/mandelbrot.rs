//! Draws the Mandelbrot set into `mandelbrot.ppm`, with one work-item for each pixel.

use lanewright::{Device, DeviceType, ViewMut, device, kernel};

#[derive(Clone, Copy, DeviceType)]
pub struct Complex {
    pub re: f32,
    pub im: f32,
}

#[device]
impl Complex {
    /// How many steps of `z = z * z + self` stay within the circle of radius 2, unless `limit` of them do.
    fn escape_time(self, limit: u32) -> Option<u32> {
        let mut z = self;
        for step in 0..limit {
            if z.re * z.re + z.im * z.im > 4.0 {
                return Some(step);
            }
            z = Complex { re: z.re * z.re - z.im * z.im + self.re, im: 2.0 * z.re * z.im + self.im };
        }
        None
    }
}

#[kernel]
pub fn paint([y, x]: [usize; 2], corner: Complex, pixel_size: f32, mut picture: ViewMut<[u8; 3], 2>) {
    let point = Complex { re: corner.re + x as f32 * pixel_size, im: corner.im + y as f32 * pixel_size };
    picture[[y, x]] = match point.escape_time(256) {
        Some(steps) => [3.0, 5.0, 11.0].map(|gain| (gain * steps as f32) as u8),
        None => [0; 3],
    };
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [height, width] = [800, 1200];
    let mut pixels = vec![[0; 3]; height * width];
    let picture = ViewMut::new(&mut pixels, [height, width])?;
    paint::launch(&Device::cpu()?, [height, width], Complex { re: -2.2, im: -1.1 }, 2.2 / height as f32, picture)?;

    let header = format!("P6 {width} {height} 255\n");
    std::fs::write("mandelbrot.ppm", [header.as_bytes(), pixels.as_flattened()].concat())?;
    println!("wrote mandelbrot.ppm");
    Ok(())
}
