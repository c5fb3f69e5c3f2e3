//! Whether two accesses can touch the same byte: by address space, by allocation, by `restrict`, and by constant
//! offsets from one base.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{AddressSpace, Cfg, Effects, Flags, Function, Kernel, Module, Op, ParamKind, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Origin, Origins, instructions, table};

/// How many operations are looked through in taking one address apart.
const ADDRESS_STEPS: u32 = 24;

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub origin: Origin,
    pub space: AddressSpace,
    /// Numbers the part of the address that is not constant. Two places compare by offset only while the values in
    /// that part stay the same, which they do between an access and one that it dominates.
    pub base: u32,
    pub offset: i64,
    pub size: u32,
    /// The base is the origin itself.
    is_direct: bool,
    is_restrict: bool,
    /// Nothing writes here while the function runs.
    pub is_read_only: bool,
}

impl Place {
    pub fn may_overlap(&self, other: &Place) -> bool {
        if self.base == other.base {
            let distance = other.offset.wrapping_sub(self.offset);
            return -i64::from(other.size) < distance && distance < i64::from(self.size);
        }
        // A buffer may be passed as constant and as global memory, but then nothing may write it.
        let spaces_meet = self.space == other.space || [self.space, other.space].contains(&AddressSpace::Generic);
        spaces_meet
            && match (self.origin, other.origin) {
                (Origin::Unknown, _) | (_, Origin::Unknown) => true,
                (a, b) if a == b => true,
                (Origin::Param(_), Origin::Param(_) | Origin::Global(_)) | (Origin::Global(_), Origin::Param(_)) => {
                    !self.is_restrict && !other.is_restrict
                }
                _ => false,
            }
    }

    pub fn covers(&self, other: &Place) -> bool {
        let distance = other.offset.wrapping_sub(self.offset);
        self.base == other.base && (0..=i64::from(self.size) - i64::from(other.size)).contains(&distance)
    }

    /// Whether these bytes lie within a variable, so that reading them is safe anywhere.
    pub fn is_in_bounds(&self, module: &Module, function: &Function) -> bool {
        let size = match self.origin {
            Origin::Slot(slot) => function.slots[slot].layout.size,
            Origin::Global(global) => module.globals[global].layout.size,
            Origin::Param(index) => match function.kernel.as_ref().map(|kernel| kernel.params[index as usize].kind) {
                Some(ParamKind::Bytes(layout)) => layout.size,
                _ => 0,
            },
            Origin::Unknown => 0,
        };
        self.is_direct && u64::try_from(self.offset).is_ok_and(|offset| offset + u64::from(self.size) <= size)
    }
}

/// The memory that an instruction may read, or may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Nothing,
    Place(Place),
    /// Any global memory, where images keep their texels.
    Global,
    /// All that work-items share.
    Shared,
    Everything,
}

impl Reach {
    pub fn may_touch(&self, place: &Place) -> bool {
        match self {
            Reach::Nothing => false,
            Reach::Place(own) => own.may_overlap(place),
            Reach::Global => matches!(place.space, AddressSpace::Global | AddressSpace::Generic),
            Reach::Shared => place.space != AddressSpace::Private,
            Reach::Everything => true,
        }
    }

    /// Whether writing this may change `place`.
    pub fn may_change(&self, place: &Place) -> bool {
        !place.is_read_only && self.may_touch(place)
    }
}

pub struct Alias {
    places: Vec<Place>,
    /// For each access, the index of the place that its first operand points to. A copy's source follows it.
    indices: SecondaryMap<Value, u32>,
}

impl Alias {
    /// `is_launched` says that no other code runs beside this function, so that what it never writes is read-only.
    pub fn new(module: &Module, function: &Function, cfg: &Cfg, is_launched: bool) -> Alias {
        let origins = Origins::new(function, cfg);
        let mut bases = FxHashMap::default();
        let mut alias = Alias { places: Vec::new(), indices: table(function) };
        let sub_group_size = function.kernel.as_ref().map_or(Kernel::MAX_SUB_GROUP_SIZE, Kernel::sub_group_size);
        let mut written = vec![!is_launched; function.params().len()];
        for value in instructions(function, cfg.order()) {
            let data = &function[value];
            let size_of = |ty: Type| module.types.layout(ty).size.min(u32::MAX.into()) as u32;
            let (pointers, size) = match data.op {
                Op::Load(_) | Op::Atomic(..) | Op::CompareExchange(_) => (1, size_of(data.ty)),
                Op::Store(_) => (1, size_of(function[data.operands[1]].ty)),
                Op::Zero(_, size) => (1, size),
                Op::Copy(_, size) => (2, size),
                Op::BlockRead => (1, size_of(data.ty) * sub_group_size),
                Op::Call(_) | Op::ImageWrite | Op::Print => (0, 0),
                _ => continue,
            };
            alias.indices[value] = alias.places.len() as u32;
            let locate = |&pointer| locate(function, &mut bases, pointer, origins.of(pointer), size);
            alias.places.extend(data.operands[..pointers].iter().map(locate));
            if data.op.effects().contains(Effects::WRITES) {
                match data.operands[..pointers].first().map_or(Origin::Unknown, |&pointer| origins.of(pointer)) {
                    Origin::Param(index) => written[index as usize] = true,
                    Origin::Unknown => written.fill(true),
                    Origin::Slot(_) | Origin::Global(_) => {}
                }
            }
        }
        for place in &mut alias.places {
            place.is_read_only |=
                matches!(place.origin, Origin::Param(index) if place.is_restrict && !written[index as usize]);
        }
        alias
    }

    /// Where a load, block read, store, copy, clearing or atomic operation points with its first operand.
    pub fn place(&self, access: Value) -> &Place {
        &self.places[self.indices[access] as usize]
    }

    pub fn reads(&self, function: &Function, instruction: Value) -> Reach {
        match function[instruction].op {
            Op::ImageSample => Reach::Global,
            op @ (Op::Load(_) | Op::BlockRead | Op::Copy(..)) if !op.is_volatile() => {
                Reach::Place(self.places[self.indices[instruction] as usize + usize::from(matches!(op, Op::Copy(..)))])
            }
            _ => self.reach_of_ordering(function, instruction),
        }
    }

    pub fn writes(&self, function: &Function, instruction: Value) -> Reach {
        match function[instruction].op {
            Op::ImageWrite => Reach::Global,
            Op::NewArray => Reach::Everything,
            op @ (Op::Store(_) | Op::Copy(..) | Op::Zero(..)) if !op.is_volatile() => {
                Reach::Place(*self.place(instruction))
            }
            _ => self.reach_of_ordering(function, instruction),
        }
    }

    /// Volatile accesses count as ordering too, since kernels signal through them.
    fn reach_of_ordering(&self, function: &Function, instruction: Value) -> Reach {
        let data = &function[instruction];
        if !data.op.is_volatile() && !data.op.effects().contains(Effects::SYNCHRONIZES) {
            return Reach::Nothing;
        }
        let may_be_private = |&operand: &Value| {
            matches!(function[operand].ty, Type::Pointer(AddressSpace::Private | AddressSpace::Generic))
        };
        if matches!(data.op, Op::Call(_)) || data.operands.iter().any(may_be_private) {
            Reach::Everything
        } else {
            Reach::Shared
        }
    }
}

/// A value in a sum of 64-bit numbers, with the extension that widens it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Term {
    value: Value,
    widening: Widening,
    scale: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Widening {
    None,
    Signed,
    Unsigned,
}

type Terms = SmallVec<[Term; 4]>;

/// An address as a sum of scaled values and a constant.
struct Sum<'a> {
    function: &'a Function,
    terms: Terms,
    constant: i64,
    steps: u32,
}

fn locate(function: &Function, bases: &mut FxHashMap<Terms, u32>, pointer: Value, origin: Origin, size: u32) -> Place {
    let mut sum = Sum { function, terms: Terms::new(), constant: 0, steps: ADDRESS_STEPS };
    sum.add(Term { value: pointer, widening: Widening::None, scale: 1 });
    sum.terms.sort_unstable();
    let is_origin = |value: Value| {
        matches!(function[value].op, Op::SlotAddress(_) | Op::GlobalAddress(_)) || function.params().contains(&value)
    };
    let is_direct = matches!(sum.terms[..], [only] if is_origin(only.value));
    let next = bases.len() as u32;
    let base = *bases.entry(sum.terms).or_insert(next);
    let space = function[pointer].ty.address_space().unwrap_or(AddressSpace::Generic);
    let is_restrict = matches!((origin, &function.kernel), (Origin::Param(index), Some(kernel))
        if kernel.params.get(index as usize).is_some_and(|param| param.is_restrict));
    let is_read_only = space == AddressSpace::Constant;
    Place { origin, space, base, offset: sum.constant, size, is_direct, is_restrict, is_read_only }
}

impl Sum<'_> {
    /// The recursion is no deeper than [`ADDRESS_STEPS`].
    fn add(&mut self, term: Term) {
        let Term { value, widening, scale } = term;
        let function = self.function;
        let data = &function[value];
        let constant = |value| match widening {
            Widening::Unsigned => function.as_constant(value).map(|bits| bits as i64),
            Widening::None | Widening::Signed => function.as_signed_constant(value),
        };
        if let Some(number) = constant(value) {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(scale));
            return;
        }
        // An extension distributes over arithmetic that does not wrap.
        let distributes = match widening {
            Widening::None => true,
            Widening::Signed => data.flags.contains(Flags::NO_SIGNED_WRAP),
            Widening::Unsigned => data.flags.contains(Flags::NO_UNSIGNED_WRAP),
        };
        let scaled = |value, factor: i64| Term { value, widening, scale: scale.wrapping_mul(factor) };
        let parts = match (data.op, &data.operands[..]) {
            _ if self.steps == 0 => [None, None],
            (Op::CastSpace, &[a]) => [Some(scaled(a, 1)), None],
            (Op::SExt, &[a]) if widening != Widening::Unsigned => {
                [Some(Term { value: a, widening: Widening::Signed, scale }), None]
            }
            (Op::ZExt, &[a]) => [Some(Term { value: a, widening: Widening::Unsigned, scale }), None],
            (Op::Offset | Op::Add, &[a, b]) if distributes => [Some(scaled(a, 1)), Some(scaled(b, 1))],
            (Op::Sub, &[a, b]) if distributes => [Some(scaled(a, 1)), Some(scaled(b, -1))],
            (Op::Mul, &[a, b]) if distributes => [constant(b).map(|factor| scaled(a, factor)), None],
            (Op::Shl, &[a, b]) if distributes => {
                [function.as_constant(b).map(|count| scaled(a, 1 << (count % u64::from(data.ty.bits())))), None]
            }
            _ => [None, None],
        };
        if parts[0].is_none() {
            return self.terms.push(term);
        }
        self.steps -= 1;
        parts.into_iter().flatten().for_each(|part| self.add(part));
    }
}
