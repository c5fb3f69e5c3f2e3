//! Finds the accesses with which a vector's lanes read or write a stretch of memory that has no gap.

use lanewright_ir::{Function, Op, Type, Value};
use smallvec::SmallVec;

use super::{MOST_MEMBERS, Members};
use crate::vectorize::prepare::is_narrow_address;
use crate::vectorize::regions::Region;

/// Loads or stores, one after another, that together cover all the bytes between two lanes' rows.
pub struct Span {
    /// By address.
    pub accesses: Members,
    pub element: Type,
}

pub fn find(region: &Region, instructions: &[Value]) -> Vec<Span> {
    let function = &region.function;
    let accesses: Vec<Value> = instructions.iter().copied().filter(|&value| !function[value].op.is_pure()).collect();
    let is_load = |value: &Value| matches!(function[*value].op, Op::Load(_));
    let mut spans = Vec::new();
    for run in accesses.chunk_by(|a, b| is_load(a) == is_load(b)) {
        let mut rest = run;
        while !rest.is_empty() {
            let span = span_from(region, rest);
            rest = &rest[span.as_ref().map_or(1, |span| span.accesses.len())..];
            spans.extend(span);
        }
    }
    spans
}

fn span_from(region: &Region, accesses: &[Value]) -> Option<Span> {
    let function = &region.function;
    let (ty @ Type::Vector(number, count), origin, _) = row_of(function, accesses[0])? else { return None };
    let (element, pointer) = (Type::from(number), function[accesses[0]].operands[0]);
    let stride = usize::try_from(region.shapes.of(pointer).exact_stride()?).ok()?;
    let row_bytes = usize::from(count) * element.bytes() as usize;
    let accesses = accesses.get(..stride / row_bytes).filter(|_| stride.is_multiple_of(row_bytes))?;
    (1..=MOST_MEMBERS).contains(&(stride / element.bytes() as usize)).then_some(())?;
    let mut rows: SmallVec<[(i32, Value); 8]> = SmallVec::new();
    for &access in accesses {
        let (_, _, displacement) = row_of(function, access).filter(|row| (row.0, row.1) == (ty, origin))?;
        rows.push((displacement, access));
    }
    rows.sort_unstable();
    let is_whole = rows.windows(2).all(|pair| pair[1].0.wrapping_sub(pair[0].0) as usize == row_bytes);
    is_whole.then(|| Span { accesses: rows.iter().map(|row| row.1).collect(), element })
}

/// What an access moves, the base and the variable part of its offset, and the constant part.
fn row_of(function: &Function, access: Value) -> Option<(Type, [Value; 2], i32)> {
    let (ty, pointer) = match (function[access].op, &function[access].operands[..]) {
        (Op::Load(_), &[pointer]) => (function[access].ty, pointer),
        (Op::Store(_), &[pointer, stored]) if function[stored].op == Op::Aggregate => (function[stored].ty, pointer),
        _ => return None,
    };
    let &[base, mut offset] = &function[pointer].operands[..] else { return None };
    let mut displacement = 0i32;
    while let (Op::Add, &[term, addend]) = (function[offset].op, &function[offset].operands[..])
        && let Some(constant) = function.as_constant(addend)
    {
        (offset, displacement) = (term, displacement.wrapping_add(constant as i32));
    }
    (is_narrow_address(function, pointer) && !function[access].op.is_volatile()).then_some((
        ty,
        [base, offset],
        displacement,
    ))
}
