//! Times the algorithms on ten million elements, beside rayon.
//!
//! ```sh
//! RUSTFLAGS="-C target-cpu=native" cargo bench -p lanewright --bench algorithms
//! ```

mod timing;

use std::hint::black_box;

use lanewright::algorithms::{self, Random, Sum};
use lanewright::{Device, Error, function};
use rayon::prelude::*;

const LENGTH: usize = 10_000_000;

fn main() -> Result<(), Error> {
    let (device, mut random) = (&Device::cpu()?, Random::new(1, 0));
    let words: Vec<u32> = (0..LENGTH).map(|_| random.next_u32()).collect();
    let reals: Vec<f32> = (0..LENGTH).map(|_| random.next_f32()).collect();
    let (mut keys, mut values, mut pairs) = (words.clone(), words.clone(), vec![(0, 0); LENGTH]);
    println!("{}\n| Algorithm | Lanewright, ms | rayon, ms |\n|---|---|---|", device.name());

    compare("sum of `u32`", |is_ours| {
        black_box(if is_ours {
            algorithms::reduce(device, &words, Sum)?
        } else {
            words.par_iter().copied().reduce(|| 0, u32::wrapping_add)
        });
        Ok(())
    })?;
    compare("sum of `f32`", |is_ours| {
        black_box(if is_ours { algorithms::reduce(device, &reals, Sum)? } else { reals.par_iter().sum() });
        Ok(())
    })?;
    // Both sides pay for a fresh copy of the keys.
    compare("sort of `u32`", |is_ours| {
        keys.copy_from_slice(&words);
        if is_ours {
            algorithms::sort(device, &mut keys)?
        } else {
            keys.par_sort_unstable()
        }
        Ok(())
    })?;
    compare("stable sort of `u32` pairs", |is_ours| {
        if is_ours {
            keys.copy_from_slice(&words);
            values.copy_from_slice(&words);
            return algorithms::sort_pairs(device, &mut keys, &mut values);
        }
        pairs.iter_mut().zip(&words).for_each(|(pair, &word)| *pair = (word, word));
        pairs.par_sort_by_key(|pair| pair.0);
        Ok(())
    })?;
    compare("compaction of half", |is_ours| {
        let is_odd = function!(|x: u32| -> bool { x % 2 == 1 });
        let by_rayon = || words.par_iter().copied().filter(|x| x % 2 == 1).collect::<Vec<_>>().len();
        black_box(if is_ours { algorithms::compact(device, &words, &mut keys, is_odd)? } else { by_rayon() });
        Ok(())
    })?;
    let [scan] = timing::fastest(3, |_| algorithms::inclusive_scan(device, &words, &mut keys, Sum))?;
    let top_byte = function!(|x: u32| -> usize { x as usize >> 24 });
    let [histogram] = timing::fastest(3, |_| algorithms::histogram(device, &words, &mut [0; 256], top_byte))?;
    println!("| scan of `u32` | {scan:.1} | |\n| histogram with 256 bins | {histogram:.1} | |");
    Ok(())
}

fn compare(name: &str, mut run: impl FnMut(bool) -> Result<(), Error>) -> Result<(), Error> {
    let [ours, theirs] = timing::fastest(2, |form| run(form == 0))?;
    println!("| {name} | {ours:.1} | {theirs:.1} |");
    Ok(())
}
