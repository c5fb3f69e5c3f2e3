//! Finds the loads that would be gathers, but whose offsets all lie within a few vectors.

use lanewright_ir::{Cfg, Op, Value};
use lanewright_opt::analysis::Ranges;
use rustc_hash::FxHashMap;

use super::Region;
use crate::frame::Word;
use crate::vectorize::prepare::{Input, is_narrow_address};
use crate::vir::Target;

/// The 32-bit words of an allocation that a load can reach.
#[derive(Clone, Copy)]
pub struct Table {
    /// In bytes.
    pub start: u32,
    pub words: u32,
    /// The argument that it lies in, if that may be too short to hold all of it.
    pub in_argument: Option<usize>,
}

pub fn find(region: &Region, inputs: &[Input], target: Target) -> FxHashMap<Value, Table> {
    // Beyond this many vectors, a gather is faster.
    let most_words = target.lanes * if target.native_masks { 16 } else { 4 };
    let (function, ranges) = (&region.function, std::cell::OnceCell::new());
    let table = |load: Value| {
        let (Op::Load(access), &[pointer], bytes @ 1..=4) =
            (function[load].op, &function[load].operands[..], function[load].ty.bytes())
        else {
            return None;
        };
        let shape = region.shapes.of(pointer);
        let is_near = shape.stride.is_some_and(|stride| stride.unsigned_abs() <= 16) && !shape.is_varying();
        if access.volatile || is_near || !is_narrow_address(function, pointer) {
            return None;
        }
        let (base, offset) = (function[pointer].operands[0], function[pointer].operands[1]);
        let input = *inputs.get(function.params().iter().position(|&param| param == base)?)?;
        let (size, in_argument) = match input {
            Input::Word { word: Word::Argument(index), size: None } => (None, Some(index)),
            Input::Word { size, .. } | Input::Storage { size, .. } => (Some(size?), None),
            Input::Position(_) | Input::Lane | Input::Vector => return None,
        };
        let range = ranges.get_or_init(|| Ranges::new(function, &Cfg::new(function), None)).of(function, offset);
        // A buffer may be reached from a pointer into its middle.
        let least = if size.is_some() { range.min.max(0) } else { range.min };
        let end = (range.max + i64::from(bytes)).min(size.map_or(i64::MAX, i64::from));
        let start = u32::try_from(least).ok()? & !3;
        let words = u32::try_from(end - i64::from(start)).ok()?.div_ceil(4);
        let is_within_a_word = range.bits % u64::from(bytes) == 0;
        let overruns = matches!(input, Input::Word { size: Some(size), .. } if (end + 3) & !3 > size.into());
        (is_within_a_word && !overruns && (1..=most_words).contains(&words))
            .then_some((load, Table { start, words, in_argument }))
    };
    region.order.steps.iter().flat_map(|step| &function[step.block].instructions).copied().filter_map(table).collect()
}
