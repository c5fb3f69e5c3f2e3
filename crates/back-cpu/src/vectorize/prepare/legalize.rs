//! Leaves only the operations that the vectorizer takes.
//!
//! Images and samplers become the integers that they are. A block read becomes loads. Of the exchanges between lanes
//! three remain: `ballot`, `sub_group_barrier`, and a `shuffle absolute` of an `i32` from a lane that is active.
//!
//! ```text
//!                                      active = ballot true;  source = lane ^ n
//! y: f32 = shuffle xor x, n     =>     source = source is in active ? source : the first in active
//!                                      y = bitcast (shuffle absolute (bitcast x), source)
//! ```

use lanewright_ir::{
    Access, Builder, Cfg, Function, IMAGE_FORMAT_SHIFT, IntCondition, Kernel, Module, Op, Shuffle, SubGroupQuery, Type,
    Value,
};
use lanewright_opt::{Substitution, reinterpret, rewrite_block};
use rustc_hash::FxHashMap;

use crate::Error;

const MAX_PRIVATE_BYTES: u64 = 16 << 20;

pub fn legalize(module: &Module, function: &mut Function) -> Result<(), Error> {
    if function.values.values().any(|data| data.ty.is_handle()) {
        function.retype(|ty| if ty.is_handle() { Type::I64 } else { ty });
    }
    let size = function.kernel.as_ref().map_or(Kernel::DEFAULT_SUB_GROUP_SIZE, Kernel::sub_group_size);
    let mut legalizer = Legalizer { size, blocks: FxHashMap::default() };
    let mut substitution = Substitution::default();
    for &block in Cfg::new(function).order() {
        rewrite_block(function, block, |builder, value| {
            legalizer.replacement(builder, value).map(|new| substitution.replace(value, new)).is_none()
        });
        function[block].instructions.iter().try_for_each(|&value| refuse_unsupported(module, function, value))?;
    }
    substitution.apply(function);
    let private_bytes = function.slots.values().fold(0, |sum: u64, slot| sum.saturating_add(slot.layout.size));
    if private_bytes > MAX_PRIVATE_BYTES {
        return Err(Error::Limit(format!(
            "kernel `{}` needs {private_bytes} bytes of private memory for each work-item; the limit is {MAX_PRIVATE_BYTES}",
            function.name
        )));
    }
    Ok(())
}

fn refuse_unsupported(module: &Module, function: &Function, value: Value) -> Result<(), Error> {
    let data = &function[value];
    let message = |fault: &str| format!("{}: `{}` {fault}", module.describe(data.location), data.op.info().name);
    match data.op {
        Op::ImageSample | Op::ImageWrite => Err(Error::Unsupported(message("needs a texture unit, which a CPU lacks"))),
        op if matches!(op, Op::Call(_)) || data.ty.is_aggregate() => {
            Err(Error::Internal(message("reached the CPU back end")))
        }
        _ => Ok(()),
    }
}

struct Legalizer {
    /// Of a sub-group.
    size: u32,
    /// The elements of each block read of a vector.
    blocks: FxHashMap<Value, Vec<Value>>,
}

impl Legalizer {
    fn replacement(&mut self, builder: &mut Builder, value: Value) -> Option<Value> {
        let data = &builder.function[value];
        let (op, ty, a, b) = (data.op, data.ty, *data.operands.first()?, *data.operands.last()?);
        Some(match op {
            Op::Bitcast if builder.ty(a) == ty => a,
            Op::ImageFormat => {
                let format = builder.binary_constant(Op::LShr, a, IMAGE_FORMAT_SHIFT.into());
                builder.emit(Op::Trunc, ty, &[format])
            }
            Op::BlockRead => {
                let elements = self.block_read(builder, a, ty);
                self.blocks.entry(value).or_insert(elements)[0]
            }
            Op::Extract(index) => self.blocks.get(&a)?[index as usize],
            Op::FirstActive if builder.function[a].op == Op::AssumeUniform => a,
            Op::FirstActive | Op::Shuffle(_) if self.size == 1 => a,
            Op::Ballot if self.size == 1 => builder.emit(Op::ZExt, ty, &[a]),
            Op::FirstActive => {
                let active = active_lanes(builder);
                let source = first_lane(builder, active);
                shuffle(builder, a, source)
            }
            Op::Shuffle(kind) => {
                let source = self.source_lane(builder, kind, b);
                shuffle(builder, a, source)
            }
            _ => return None,
        })
    }

    fn block_read(&self, builder: &mut Builder, pointer: Value, ty: Type) -> Vec<Value> {
        let (element, count) = if let Type::Vector(number, count) = ty { (number.into(), count) } else { (ty, 1) };
        let lane = builder.emit(Op::SubGroup(SubGroupQuery::Lane), Type::I32, &[]);
        let lane = builder.emit(Op::SExt, Type::I64, &[lane]);
        let offset = builder.binary_constant(Op::Mul, lane, element.bytes().into());
        let first = builder.binary(Op::Offset, pointer, offset);
        let load = |index: u8| {
            let address = builder.offset_by(first, (u32::from(index) * self.size * element.bytes()).into());
            builder.load(element, address, Access::aligned(1))
        };
        (0..count).map(load).collect()
    }

    fn source_lane(&self, builder: &mut Builder, kind: Shuffle, number: Value) -> Value {
        let lane = builder.emit(Op::SubGroup(SubGroupQuery::Lane), Type::I32, &[]);
        // Any greater distance leaves the sub-group too, but might wrap round into it.
        let distance = builder.binary_constant(Op::UMin, number, self.size.into());
        let wanted = match kind {
            Shuffle::Absolute => number,
            Shuffle::Xor => builder.binary(Op::Xor, lane, number),
            Shuffle::Up => builder.binary(Op::Sub, lane, distance),
            Shuffle::Down => builder.binary(Op::Add, lane, distance),
        };
        let (active, word) = (active_lanes(builder), if self.size > 32 { Type::I64 } else { Type::I32 });
        let (bits, count) = (builder.resize(active, word, Op::ZExt), builder.resize(wanted, word, Op::ZExt));
        let shifted = builder.binary(Op::LShr, bits, count);
        let (bit, zero) = (builder.binary_constant(Op::And, shifted, 1), builder.constant(word, 0));
        let size = builder.constant(Type::I32, self.size.into());
        let (is_on, is_inside) =
            (builder.icmp(IntCondition::Ne, bit, zero), builder.icmp(IntCondition::UnsignedLt, wanted, size));
        let (is_active, first) = (builder.binary(Op::And, is_on, is_inside), first_lane(builder, active));
        builder.select(is_active, wanted, first)
    }
}

fn active_lanes(builder: &mut Builder) -> Value {
    let all = builder.constant(Type::Bool, 1);
    builder.emit(Op::Ballot, Type::I64, &[all])
}

/// The number of ones below the lowest bit of `lanes`, once it has been borrowed from.
fn first_lane(builder: &mut Builder, lanes: Value) -> Value {
    let (borrowed, absent) = (builder.binary_constant(Op::Sub, lanes, 1), builder.binary_constant(Op::Xor, lanes, !0));
    let below = builder.binary(Op::And, borrowed, absent);
    let count = builder.unary(Op::CountOnes, below);
    builder.emit(Op::Trunc, Type::I32, &[count])
}

/// Moves any scalar as one or two `i32`s.
fn shuffle(builder: &mut Builder, value: Value, source: Value) -> Value {
    let ty = builder.ty(value);
    let integer = Type::integer(ty.bits()).unwrap_or(Type::Bool);
    let bits = reinterpret(builder, value, integer);
    let word = |builder: &mut Builder, bits: Value| {
        let word = builder.resize(bits, Type::I32, Op::ZExt);
        builder.binary(Op::Shuffle(Shuffle::Absolute), word, source)
    };
    let low = word(builder, bits);
    let moved = match integer {
        Type::Bool => {
            let zero = builder.constant(Type::I32, 0);
            builder.icmp(IntCondition::Ne, low, zero)
        }
        Type::I64 => {
            let high = builder.binary_constant(Op::LShr, bits, 32);
            let [low, high] = [low, word(builder, high)].map(|half| builder.emit(Op::ZExt, integer, &[half]));
            let high = builder.binary_constant(Op::Shl, high, 32);
            builder.binary(Op::Or, high, low)
        }
        _ => builder.resize(low, integer, Op::ZExt),
    };
    reinterpret(builder, moved, ty)
}
