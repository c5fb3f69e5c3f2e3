//! Does address and id arithmetic in 32 bits, which doubles the lanes in a register.
//!
//! ```text
//! load (p + sext(i) * 4) + zext(j) * 4      =>      load p + (i * 4 + j * 4 : i32)
//! ```
//!
//! An access to an allocation of less than 2 GiB has an offset that fits an `i32`, so that offset can be computed
//! modulo 2^32, where extensions vanish. This needs no promise about wrapping. If one lane's offset is valid and the
//! lanes' offsets are consecutive modulo 2^32, then their addresses are consecutive, whatever lanes are switched off.
//!
//! Every 64-bit integer gets a *twin*, its low half, and every pointer gets its offset as a twin. Most go unused.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Access, Builder, Cfg, Function, IntCondition, Op, Operands, Type, Value};
use lanewright_opt::analysis::{Origin, Origins};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Notes {
    /// For the inputs that are addresses.
    pub allocations: SecondaryMap<Value, Allocation>,
    /// The most that some `i64` values can be.
    pub bounds: FxHashMap<Value, u64>,
}

#[derive(Clone, Copy, Default)]
pub enum Allocation {
    #[default]
    Any,
    /// Of at most `LaunchFacts::SMALL` bytes.
    Small,
    /// Small, and the work-item's element at offset `n` is really at `start + n * spread`. If `is_padded`, it has 32
    /// bits there.
    Interleaved { start: Value, spread: u32, is_padded: bool },
}

pub fn is_narrow_address(function: &Function, value: Value) -> bool {
    function[value].op == Op::Offset && function[function[value].operands[1]].ty == Type::I32
}

pub fn narrow(function: &mut Function, notes: &Notes) {
    let cfg = Cfg::new(function);
    let mut narrower = Narrower {
        origins: Origins::new(function, &cfg),
        twins: SecondaryMap::with_capacity(function.values.len()),
        bounds: SecondaryMap::with_default(u64::MAX),
        builder: Builder::new(function, Function::ENTRY),
        notes,
    };
    let mut twinned_params = SecondaryMap::<_, Vec<usize>>::new();
    for &block in &cfg.order()[1..] {
        for (index, param) in narrower.builder.function[block].params.clone().into_iter().enumerate() {
            if narrower.allocation(param).is_some() {
                narrower.twins[param] = Some(narrower.builder.function.add_param(block, Type::I32));
                twinned_params[block].push(index);
            }
        }
    }
    for &block in cfg.order() {
        narrower.builder.block = block;
        let data = &mut narrower.builder.function[block];
        let (params, instructions) = (data.params.clone(), std::mem::take(&mut data.instructions));
        params.into_iter().for_each(|param| narrower.define(param));
        for value in instructions {
            narrower.builder.location = narrower.builder.function[value].location;
            narrower.rewrite(value);
            narrower.builder.function[block].instructions.push(value);
            narrower.define(value);
        }
        let mut terminator = std::mem::take(&mut narrower.builder.function[block].terminator);
        for edge in terminator.edges_mut() {
            for &index in &twinned_params[edge.target] {
                edge.args.push(narrower.twin(edge.args[index]));
            }
        }
        narrower.builder.function[block].terminator = terminator;
    }
}

struct Narrower<'a> {
    builder: Builder<'a>,
    notes: &'a Notes,
    origins: Origins,
    twins: SecondaryMap<Value, Option<Value>>,
    /// The most that each `i64` can be, as an unsigned number.
    bounds: SecondaryMap<Value, u64>,
}

impl Narrower<'_> {
    /// The input that a pointer comes from, if that is a small allocation.
    fn allocation(&self, pointer: Value) -> Option<(Value, Allocation)> {
        let Origin::Param(index) = self.origins.of(pointer) else { return None };
        let input = self.builder.function.params()[index as usize];
        Some((input, self.notes.allocations[input])).filter(|(_, allocation)| !matches!(allocation, Allocation::Any))
    }

    /// Constants, undefined values and the allocations themselves have no twin yet.
    fn twin(&mut self, value: Value) -> Value {
        let bits = self.builder.function.as_constant(value).unwrap_or(0);
        self.twins[value].unwrap_or_else(|| self.builder.constant(Type::I32, bits))
    }

    fn bound(&self, value: Value) -> u64 {
        self.builder.function.as_constant(value).unwrap_or(self.bounds[value])
    }

    /// Makes the twin of a value that has just been defined.
    fn define(&mut self, value: Value) {
        let data = &self.builder.function[value];
        let (op, ty, operands) = (data.op, data.ty, data.operands.clone());
        if ty != Type::I64 && (op == Op::Param || self.allocation(value).is_none()) {
            return;
        }
        let short_shift = operands.get(1).is_some_and(|&count| self.bound(count) < 32);
        self.twins[value] = Some(match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => self.on_twins(op, &operands),
            Op::Shl if short_shift => self.on_twins(op, &operands),
            Op::Offset => self.on_twins(Op::Add, &operands),
            Op::CastSpace => self.twin(operands[0]),
            Op::AssumeUniform => {
                let twin = self.twin(operands[0]);
                self.builder.unary(op, twin)
            }
            Op::ZExt | Op::SExt => self.builder.resize(operands[0], Type::I32, op),
            Op::Select => {
                let (if_true, if_false) = (self.twin(operands[1]), self.twin(operands[2]));
                self.builder.select(operands[0], if_true, if_false)
            }
            _ => self.builder.emit(Op::Trunc, Type::I32, &[value]),
        });
        let bound = |index: usize| self.bound(operands[index]);
        let nonzero_divisor = || self.builder.function.as_constant(operands[1]).is_some_and(|divisor| divisor > 0);
        let derived = match op {
            Op::ZExt => self.bound(operands[0]).min(self.builder.ty(operands[0]).all_ones()),
            Op::Add => bound(0).saturating_add(bound(1)),
            Op::Mul => bound(0).saturating_mul(bound(1)),
            Op::Shl if short_shift => bound(0).saturating_mul(1 << bound(1)),
            // A few bits of true 64-bit data are small too, but its twin would cost more than it saves.
            Op::And | Op::UMin if bound(0).max(bound(1)) < u64::MAX => bound(0).min(bound(1)),
            Op::UDiv if nonzero_divisor() => bound(0) / bound(1),
            Op::LShr | Op::URem => bound(0),
            Op::Select => bound(1).max(bound(2)),
            _ => u64::MAX,
        };
        self.bounds[value] = self.notes.bounds.get(&value).map_or(derived, |&known| known.min(derived));
    }

    fn on_twins(&mut self, op: Op, operands: &[Value]) -> Value {
        let (a, b) = (self.twin(operands[0]), self.twin(operands[1]));
        self.builder.emit(op, if matches!(op, Op::ICmp(_)) { Type::Bool } else { Type::I32 }, &[a, b])
    }

    /// Makes an instruction use twins, where that gives the same result.
    fn rewrite(&mut self, value: Value) {
        let data = &self.builder.function[value];
        let (op, mut operands) = (data.op, data.operands.clone());
        let Some(&first) = operands.first() else { return };
        let small = self.builder.ty(first) == Type::I64 && self.bound(first) < i32::MAX as u64;
        let as_word = |access: Access| Access { align_log2: 2, ..access };
        let is_padded = matches!(self.allocation(first), Some((_, Allocation::Interleaved { is_padded: true, .. })));
        let (op, operands): (Op, Operands) = match op {
            Op::Load(access) if is_padded => {
                let address = self.narrow_address(first).unwrap_or(first);
                let word = self.builder.load(Type::I32, address, as_word(access));
                match self.builder.ty(value) {
                    Type::F16 => (Op::Bitcast, [self.builder.emit(Op::Trunc, Type::I16, &[word])][..].into()),
                    _ => (Op::Trunc, [word][..].into()),
                }
            }
            Op::Store(access) if is_padded => {
                let (address, mut stored) = (self.narrow_address(first).unwrap_or(first), operands[1]);
                if self.builder.ty(stored) == Type::F16 {
                    stored = self.builder.emit(Op::Bitcast, Type::I16, &[stored]);
                }
                let word = self.builder.resize(stored, Type::I32, Op::ZExt);
                (Op::Store(as_word(access)), [address, word][..].into())
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CompareExchange(_) => {
                operands[0] = self.narrow_address(first).unwrap_or(first);
                (op, operands)
            }
            Op::ICmp(condition) => match self.comparison(condition, first, operands[1]) {
                Some((condition, a, b)) => (Op::ICmp(condition), [a, b][..].into()),
                None => return,
            },
            Op::SignedToFloat | Op::UnsignedToFloat if small => (Op::SignedToFloat, [self.twin(first)][..].into()),
            Op::LShr | Op::UDiv | Op::URem if small && (op != Op::LShr || self.bound(operands[1]) < 32) => {
                let (a, b) = (self.twin(first), self.saturated(operands[1]));
                let result = self.builder.binary(op, a, b);
                // A quotient by zero has all 64 bits set.
                let exact =
                    op != Op::UDiv || self.builder.function.as_constant(operands[1]).is_some_and(|divisor| divisor > 0);
                self.bounds[result] = if exact { self.bound(first) } else { u64::MAX };
                (if exact { Op::ZExt } else { Op::SExt }, [result][..].into())
            }
            _ => return,
        };
        let data = &mut self.builder.function[value];
        (data.op, data.operands) = (op, operands);
    }

    fn narrow_address(&mut self, pointer: Value) -> Option<Value> {
        let ((input, allocation), mut offset) = (self.allocation(pointer)?, self.twin(pointer));
        if let Allocation::Interleaved { start, spread, .. } = allocation {
            let spread = self.builder.binary_constant(Op::Mul, offset, spread.into());
            offset = self.builder.binary(Op::Add, start, spread);
        }
        Some(self.builder.binary(Op::Offset, input, offset))
    }

    /// An unsigned `i64` as the nearest unsigned `i32`.
    fn saturated(&mut self, value: Value) -> Value {
        if self.bound(value) <= u32::MAX.into() {
            return self.twin(value);
        }
        let clamped = self.builder.binary_constant(Op::UMin, value, u32::MAX.into());
        self.builder.emit(Op::Trunc, Type::I32, &[clamped])
    }

    fn comparison(&mut self, condition: IntCondition, a: Value, b: Value) -> Option<(IntCondition, Value, Value)> {
        if self.builder.ty(a) != Type::I64 {
            return None;
        }
        let is_small = |value: Value| self.bound(value) < i32::MAX as u64;
        let fits_signed = |value: Value| is_small(value) || self.builder.function[value].op == Op::SExt;
        // Clamping the other side pays only if the small one differs between lanes.
        let is_small_id = |value: Value| is_small(value) && self.builder.function.as_constant(value).is_none();
        match (is_small_id(a), is_small_id(b)) {
            _ if fits_signed(a) && fits_signed(b) => Some((condition, self.twin(a), self.twin(b))),
            (true, _) if !condition.is_signed() => Some((condition, self.twin(a), self.saturated(b))),
            (_, true) if !condition.is_signed() => Some((condition, self.saturated(a), self.twin(b))),
            _ => None,
        }
    }
}
