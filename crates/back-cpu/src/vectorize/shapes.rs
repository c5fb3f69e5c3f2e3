//! How each value of a region varies over the work-items.
//!
//! A value is *uniform* if all lanes of a vector agree on it, *affine* if it is `base + stride * lane` modulo its
//! width, and *varying* otherwise. The first two are kept as a scalar for each vector. The facts are about work-items
//! that run an instruction together: a loop's counter is uniform inside the loop even if lanes leave one by one.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{Function, Op, Terminator, Type, Value};

use super::divergence::{Divergence, Variation};
use super::order::Order;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Contains `LANE` if the value is varying. Otherwise it is about the base.
    pub variation: Variation,
    /// Exact unless the value is varying. Then it is a guess, which is worth a test at run time.
    pub stride: Option<i64>,
    /// The base has at least this many zeros at its low end.
    pub zeros: u32,
    /// The stride holds from one vector to the next along x too.
    pub runs_on: bool,
}

impl Shape {
    pub const CONSTANT: Shape = Shape { variation: Variation::empty(), stride: Some(0), zeros: 0, runs_on: true };

    /// Of a value that the lanes of each vector agree on.
    pub fn uniform(variation: Variation) -> Shape {
        Shape { variation, runs_on: !variation.contains(Variation::X), ..Shape::CONSTANT }
    }

    pub fn varying(likely_stride: Option<i64>) -> Shape {
        Shape { variation: Variation::all(), stride: likely_stride, zeros: 0, runs_on: false }
    }

    pub fn is_varying(self) -> bool {
        self.variation.contains(Variation::LANE)
    }

    pub fn exact_stride(self) -> Option<i64> {
        self.stride.filter(|_| !self.is_varying())
    }

    pub fn is_uniform(self) -> bool {
        self.exact_stride() == Some(0)
    }

    /// The shape of a value that is either of two, by a choice that varies as `choice` does.
    pub fn join(self, other: Shape, choice: Variation) -> Shape {
        let variation = self.variation | other.variation | choice;
        let stride = self.stride.filter(|_| self.stride == other.stride);
        if stride.is_none() || variation.contains(Variation::LANE) {
            return Shape::varying(stride);
        }
        let runs_on = self.runs_on && other.runs_on && !choice.contains(Variation::X);
        Shape { variation, stride, zeros: self.zeros.min(other.zeros), runs_on }
    }
}

pub struct Shapes {
    shapes: SecondaryMap<Value, Option<Shape>>,
    pub divergence: Divergence,
}

impl Shapes {
    /// `params` are the shapes of the function's parameters. Shapes start low and rise to a fixed point.
    pub fn new(function: &Function, order: &Order, params: &[Shape], lanes: u32) -> Shapes {
        let mut shapes = Shapes::unknown(order);
        shapes.shapes.resize(function.values.len());
        function.params().iter().zip(params).for_each(|(&param, &shape)| shapes.shapes[param] = Some(shape));
        for (value, data) in &function.values {
            if let Op::Const(bits) = data.op {
                shapes.shapes[value] = Some(Shape { zeros: bits.trailing_zeros(), ..Shape::CONSTANT });
            }
        }
        while shapes.sweep(function, order, lanes) {}
        shapes
    }

    pub fn unknown(order: &Order) -> Shapes {
        Shapes { shapes: SecondaryMap::new(), divergence: Divergence::new(order) }
    }

    pub fn of(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::CONSTANT)
    }

    /// Tells whether something changed that an earlier block depends on.
    fn sweep(&mut self, function: &Function, order: &Order, lanes: u32) -> bool {
        let mut again = false;
        for (index, step) in order.steps.iter().enumerate() {
            let block = &function[step.block];
            for &param in block.params.iter().filter(|_| index > 0) {
                let shape = self.of(param);
                if self.shapes[param].is_some() {
                    self.raise(param, shape.join(shape, self.divergence.joins[index]));
                }
            }
            for &value in &block.instructions {
                self.raise(value, Transfer { function, shapes: self, lanes }.shape(value));
            }
            if let Terminator::Branch(condition, _) = block.terminator {
                let before = step.header.map(|header| self.divergence.joins[header]);
                self.divergence.add_branch(function, order, index, self.of(condition).variation);
                again |= before != step.header.map(|header| self.divergence.joins[header]);
            }
            for edge in block.terminator.edges() {
                for (&param, &arg) in function[edge.target].params.iter().zip(&edge.args) {
                    let risen = function[arg].op != Op::Undef && self.raise(param, self.of(arg));
                    again |= risen && order.index(edge.target) <= index;
                }
            }
        }
        again
    }

    fn raise(&mut self, value: Value, shape: Shape) -> bool {
        let risen = self.shapes[value].map_or(shape, |old| match (old.is_varying(), shape.is_varying()) {
            // A guess replaces what turned out not to be a fact.
            (false, true) if old.stride == Some(0) => shape,
            _ => old.join(shape, Variation::empty()),
        });
        self.shapes[value].replace(risen) != Some(risen)
    }
}

/// The shape of an instruction, from those of its operands. Where it is not varying, doing the operation on the
/// operands' bases gives its base.
struct Transfer<'a> {
    function: &'a Function,
    shapes: &'a Shapes,
    lanes: u32,
}

impl Transfer<'_> {
    fn shape(&self, value: Value) -> Shape {
        let data = &self.function[value];
        let operands = || data.operands.iter().map(|&operand| self.shapes.of(operand));
        let mut variation = operands().fold(Variation::empty(), |sum, shape| sum | shape.variation);
        match data.op {
            Op::Atomic(..) | Op::CompareExchange(_) if self.lanes > 1 => return Shape::varying(None),
            Op::Atomic(..) | Op::CompareExchange(_) => variation |= Variation::AXES,
            Op::AssumeUniform => return Shape::uniform(variation & Variation::AXES),
            Op::Shuffle(_) if !self.operand(value, 1).is_uniform() => return Shape::varying(None),
            Op::Shuffle(_) | Op::Ballot => return Shape::uniform(Variation::AXES),
            Op::Load(access) if access.volatile => variation |= Variation::AXES,
            _ => {}
        }
        let exact = match operands().all(Shape::is_uniform) {
            true => Some(0),
            false if variation.contains(Variation::LANE) => None,
            false => self.linear_stride(value).or_else(|| self.aligned_stride(value)),
        };
        let wrap = |stride: i64| data.ty.sign_extend(stride as u64);
        match exact {
            Some(stride) => {
                let is_linear = operands().all(|shape| shape.runs_on) && self.linear_stride(value).is_some();
                let runs_on = is_linear || (stride == 0 && !variation.contains(Variation::X));
                Shape { variation, stride: Some(wrap(stride)), zeros: self.zeros(value).min(64), runs_on }
            }
            None => Shape::varying(self.linear_stride(value).or_else(|| self.likely_stride(value)).map(wrap)),
        }
    }

    fn operand(&self, value: Value, index: usize) -> Shape {
        self.shapes.of(self.function[value].operands[index])
    }

    fn constant(&self, value: Value) -> Option<u64> {
        self.function.as_constant(*self.function[value].operands.get(1)?)
    }

    fn shift_count(&self, value: Value) -> Option<u32> {
        self.constant(value).map(|count| count as u32 % self.function[value].ty.bits())
    }

    /// For the operations that carry strides through, whatever the bases are.
    fn linear_stride(&self, value: Value) -> Option<i64> {
        let stride = |index| self.operand(value, index).stride;
        Some(match self.function[value].op {
            Op::Add | Op::Offset => stride(0)?.wrapping_add(stride(1)?),
            Op::Sub => stride(0)?.wrapping_sub(stride(1)?),
            Op::Mul => stride(0)?.wrapping_mul(self.constant(value)? as i64),
            Op::Shl => stride(0)? << self.shift_count(value)?,
            Op::Trunc | Op::PointerToInt | Op::IntToPointer | Op::CastSpace => stride(0)?,
            Op::Select if stride(0) == Some(0) && stride(1) == stride(2) => stride(1)?,
            _ => return None,
        })
    }

    /// For an affine first operand whose base is so aligned that adding the lanes' parts never carries.
    fn aligned_stride(&self, value: Value) -> Option<i64> {
        let data = &self.function[value];
        let (first, width) = (self.operand(value, 0), self.function[data.operands[0]].ty.bits());
        let stride = u64::try_from(first.stride?).ok()?;
        let lane_bits = u64::BITS - stride.checked_mul(u64::from(self.lanes) - 1)?.leading_zeros();
        if lane_bits > first.zeros || lane_bits >= width {
            return None;
        }
        let lane_mask = (0..u64::from(self.lanes)).fold(0, |mask, lane| mask | (lane * stride));
        let kept = match data.op {
            Op::ZExt | Op::SExt => stride,
            Op::And if self.constant(value)? & lane_mask == lane_mask => stride,
            Op::And if self.constant(value)? & lane_mask == 0 => 0,
            Op::Or | Op::Xor if self.constant(value)? & lane_mask == 0 => stride,
            Op::LShr | Op::AShr if self.shift_count(value)? >= lane_bits => 0,
            Op::LShr | Op::AShr if self.shift_count(value)? <= stride.trailing_zeros() => {
                stride >> self.shift_count(value)?
            }
            _ => return None,
        };
        Some(kept as i64)
    }

    /// Clamping, wrapping and extending leave most vectors of an index as they were.
    fn likely_stride(&self, value: Value) -> Option<i64> {
        let data = &self.function[value];
        let stride = |index| self.operand(value, index).stride;
        let either = |a: Option<i64>, b: Option<i64>| match (a?, b?) {
            (stride, 0) | (0, stride) => Some(stride),
            (a, b) => (a == b).then_some(a),
        };
        let lane_mask = u64::from(self.lanes) - 1;
        match data.op {
            _ if !data.ty.is_integer() && data.ty.address_space().is_none() => None,
            Op::ZExt | Op::SExt if self.function[data.operands[0]].ty != Type::Bool => stride(0),
            Op::And if self.constant(value).is_some_and(|kept| kept & lane_mask != lane_mask) => None,
            Op::Or | Op::Xor if self.constant(value).is_some_and(|changed| changed & lane_mask != 0) => None,
            Op::And | Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMin | Op::UMax => either(stride(0), stride(1)),
            Op::Select => either(stride(1), stride(2)),
            Op::SRem | Op::URem if stride(1) == Some(0) => stride(0),
            Op::LShr | Op::AShr if self.shift_count(value).is_some_and(|count| 1 << count < u64::from(self.lanes)) => {
                None
            }
            Op::SDiv | Op::UDiv | Op::LShr | Op::AShr if stride(1) == Some(0) => {
                stride(0).filter(|stride| stride.unsigned_abs() <= 1).map(|_| 0)
            }
            // The steps of a division by a reciprocal.
            Op::UMulHigh | Op::SMulHigh if stride(1) == Some(0) => {
                stride(0).filter(|stride| stride.unsigned_abs() <= 1).map(|_| 0)
            }
            Op::Abs => stride(0),
            Op::Mul | Op::Shl if stride(0) == Some(0) && stride(1) == Some(0) => Some(0),
            _ => None,
        }
    }

    fn zeros(&self, value: Value) -> u32 {
        let zeros = |index| self.operand(value, index).zeros;
        match self.function[value].op {
            Op::Add | Op::Sub | Op::Or | Op::Xor => zeros(0).min(zeros(1)),
            Op::Mul => zeros(0) + zeros(1),
            Op::And => zeros(0).max(zeros(1)),
            Op::Shl => zeros(0) + self.shift_count(value).unwrap_or(0),
            Op::Trunc => zeros(0).min(self.function[value].ty.bits()),
            Op::ZExt | Op::SExt => zeros(0),
            Op::Select => zeros(1).min(zeros(2)),
            _ => 0,
        }
    }
}
