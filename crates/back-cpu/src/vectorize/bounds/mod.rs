//! Puts a check before each access that might leave its buffer or variable.
//!
//! ```text
//!                                               count = size of a / 4
//! load (offset a, sext(i) * 4)        =>        check i, count
//!                                               load (offset a, sext(i) * 4)
//! ```
//!
//! It works on optimized code, so that the checks cost no optimization; in this mode the optimizer keeps every load. A
//! check is no branch. If it fails, its whole gang stops, so it changes no mask and no value's shape.

mod choices;

use choices::Choices;
use lanewright_ir::{
    AddressSpace, Builder, Cfg, Function, IntCondition, KernelParam, LaunchFacts, Location, Module, Op, PRINT_LOG,
    ParamKind, Query, Type, Value,
};
use lanewright_opt::analysis::{Origin, Origins, Ranges, instructions};
use lanewright_opt::rewrite_block;

/// The optimizer has expanded every print, so this one is free. It takes the number of its [`Site`], an index, the
/// count that the index must be below as an unsigned number, and the work-item's three global ids.
pub const CHECK: Op = Op::Print;

/// An access that is checked. It starts `index * scale + displacement` bytes into its object.
#[derive(Clone, Debug)]
pub struct Site {
    pub location: Location,
    pub op: Op,
    pub writes: bool,
    pub length: u64,
    pub object: Object,
    pub scale: i64,
    pub displacement: i64,
    /// Of the index.
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub enum Object {
    Argument(usize),
    Variable {
        name: String,
        size: u64,
    },
    /// The pointer cannot be traced, so it is only held to lie within some argument or variable.
    Any,
}

/// The kernel gets a further parameter for each of its own, which is that one's size in bytes.
pub fn insert_checks(module: &Module, function: &mut Function, facts: &LaunchFacts) -> Vec<Site> {
    let cfg = Cfg::new(function);
    let described = &mut function.kernel.get_or_insert_default().params;
    // The library reaches an image's texels by their address.
    let has_images = described.iter().any(|param| matches!(param.kind, ParamKind::Image(..)));
    let scalars: Vec<_> =
        described.iter().map(|param| KernelParam { kind: ParamKind::Scalar, ..param.clone() }).collect();
    described.extend(scalars);
    let sizes = (0..function.params().len()).map(|_| function.add_param(Function::ENTRY, Type::I64)).collect();
    let (origins, ranges) = (Origins::new(function, &cfg), Ranges::new(function, &cfg, Some(facts)));
    let variable =
        |value: Value| matches!(function[value].op, Op::SlotAddress(_) | Op::GlobalAddress(_)).then_some(value);
    let pointers = function.params().iter().copied().filter(|&param| function[param].ty.address_space().is_some());
    let mut objects: Vec<Origin> =
        pointers.chain(instructions(function, cfg.order()).filter_map(variable)).map(|it| origins.of(it)).collect();
    let mut seen = rustc_hash::FxHashSet::default();
    objects.retain(|&origin| seen.insert(origin));
    let choices = Choices::trace(function, &cfg, &origins, &objects);
    let mut checker = Checker {
        choices,
        module,
        origins,
        ranges,
        sizes,
        objects,
        is_narrow: facts.small_buffers,
        has_images,
        sites: Vec::new(),
    };
    for &block in cfg.order() {
        rewrite_block(function, block, |builder, value| {
            let data = builder.function[value].clone();
            let size_of = |ty: Type| module.types.layout(ty).size;
            let (length, pointers) = match data.op {
                Op::Load(_) | Op::Atomic(..) | Op::CompareExchange(_) => (size_of(data.ty), 1),
                Op::Store(_) => (size_of(builder.ty(data.operands[1])), 1),
                Op::Zero(_, size) => (size.into(), 1),
                Op::Copy(_, size) => (size.into(), 2),
                _ => return true,
            };
            for (index, &pointer) in data.operands[..pointers].iter().enumerate() {
                let writes = index == 0 && !matches!(data.op, Op::Load(_));
                let site = Site {
                    location: data.location,
                    op: data.op,
                    writes,
                    length,
                    object: Object::Any,
                    scale: 1,
                    displacement: 0,
                    ty: Type::I64,
                };
                checker.check(builder, pointer, site);
            }
            true
        });
    }
    checker.sites
}

struct Checker<'a> {
    module: &'a Module,
    origins: Origins,
    choices: Choices,
    ranges: Ranges,
    sizes: Vec<Value>,
    objects: Vec<Origin>,
    is_narrow: bool,
    has_images: bool,
    sites: Vec<Site>,
}

impl Checker<'_> {
    fn check(&mut self, builder: &mut Builder, pointer: Value, mut site: Site) {
        let origin = self.origins.of(pointer);
        let (index, count) = match origin {
            Origin::Global(id) if self.module.globals[id].name == PRINT_LOG => return,
            Origin::Unknown if let Some((number, candidates)) = self.choices.of(pointer) => {
                return candidates
                    .into_iter()
                    .for_each(|it| self.check_choice(builder, pointer, number, it, site.clone()));
            }
            Origin::Unknown if self.has_images => return,
            Origin::Unknown => (self.is_in_none(builder, pointer, site.length), builder.constant(Type::I32, 1)),
            _ => {
                let (start, size, object) = self.object(builder, origin);
                let (terms, constant) = terms_of(builder, pointer, start);
                if self.is_proved(builder, &terms, constant, site.length, size) {
                    return;
                }
                (site.object, site.displacement) = (object, constant);
                let index = self.index(builder, &terms, &mut site);
                (index, count(builder, size, &site, builder.ty(index)))
            }
        };
        self.emit(builder, index, count, site);
    }

    /// Checks a pointer against one object, where its number says that it came from there.
    fn check_choice(&mut self, builder: &mut Builder, pointer: Value, number: Value, candidate: usize, site: Site) {
        // The index is zero for a sound access, and otherwise its offset plus this.
        const BIAS: i64 = 1 << 62;
        let (start, size, object) = self.object(builder, self.objects[candidate]);
        let (offset, misses) = misses(builder, pointer, site.length, start, size);
        let [own, zero, one] = [(Type::I32, candidate as u64), (Type::I64, 0), (Type::I64, 1)]
            .map(|(ty, bits)| builder.constant(ty, bits));
        let is_own = builder.icmp(IntCondition::Eq, number, own);
        let (fails, biased) =
            (builder.binary(Op::And, is_own, misses), builder.binary_constant(Op::Add, offset, BIAS as u64));
        let index = builder.emit(Op::Select, Type::I64, &[fails, biased, zero]);
        self.emit(builder, index, one, Site { object, displacement: -BIAS, ..site });
    }

    fn emit(&mut self, builder: &mut Builder, index: Value, count: Value, mut site: Site) {
        site.ty = builder.ty(index);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let id = builder.emit(Op::WorkItem(Query::GlobalId, axis), Type::I64, &[]);
            builder.emit(Op::Trunc, Type::I32, &[id])
        });
        let number = builder.constant(Type::I32, self.sites.len() as u64);
        builder.emit(CHECK, Type::Void, &[number, index, count, x, y, z]);
        self.sites.push(site);
    }

    /// Its address, its size and its description.
    fn object(&self, builder: &mut Builder, origin: Origin) -> (Value, Value, Object) {
        let (op, space, name, size) = match origin {
            Origin::Param(index) => {
                let index = index as usize;
                return (builder.function.params()[index], self.sizes[index], Object::Argument(index));
            }
            Origin::Slot(slot) => {
                let data = &builder.function.slots[slot];
                (Op::SlotAddress(slot), AddressSpace::Private, data.name.clone(), data.layout.size)
            }
            Origin::Global(id) => {
                let data = &self.module.globals[id];
                (Op::GlobalAddress(id), data.space, data.name.clone(), data.layout.size)
            }
            Origin::Unknown => unreachable!("it is no object"),
        };
        (
            builder.emit(op, Type::Pointer(space), &[]),
            builder.constant(Type::I64, size),
            Object::Variable { name, size },
        )
    }

    /// 1 if no object holds the bytes, and else 0. A variable that the kernel does not name may be reached through one
    /// that it does.
    fn is_in_none(&self, builder: &mut Builder, pointer: Value, length: u64) -> Value {
        let pointed_to = self.module.globals.values().flat_map(|variable| &variable.relocations);
        let mut is_outside = builder.constant(Type::Bool, 1);
        for origin in self.objects.iter().copied().chain(pointed_to.map(|pointer| Origin::Global(pointer.target))) {
            let (start, size, _) = self.object(builder, origin);
            let (_, misses) = misses(builder, pointer, length, start, size);
            is_outside = builder.binary(Op::And, is_outside, misses);
        }
        builder.emit(Op::ZExt, Type::I32, &[is_outside])
    }

    fn is_proved(&self, builder: &Builder, terms: &[Value], constant: i64, length: u64, size: Value) -> bool {
        let ranges = terms.iter().map(|&term| self.ranges.of(builder.function, term));
        let (least, most) = ranges.fold((constant.into(), constant.into()), |(least, most): (i128, i128), range| {
            (least + i128::from(range.min), most + i128::from(range.max))
        });
        builder.function.as_constant(size).is_some_and(|size| least >= 0 && most + i128::from(length) <= size.into())
    }

    /// An index that is zero for the first access within the object, and has 32 bits if it can. Completes the site.
    fn index(&self, builder: &mut Builder, terms: &[Value], site: &mut Site) -> Value {
        let mut index = terms
            .iter()
            .copied()
            .reduce(|sum, term| builder.binary(Op::Add, sum, term))
            .unwrap_or_else(|| builder.constant(Type::I64, 0));
        let factor = builder.function[index].operands.get(1).and_then(|&factor| builder.function.as_constant(factor));
        site.scale = match (builder.function[index].op, factor) {
            (Op::Shl, Some(count @ ..24)) => 1 << count,
            (Op::Mul, Some(factor @ 2..0x100_0000)) => factor as i64,
            _ => 1,
        };
        if site.scale > 1 {
            index = builder.function[index].operands[0];
        }
        let mut first = site.displacement.div_euclid(site.scale).wrapping_neg();
        let (data, range) = (&builder.function[index], self.ranges.of(builder.function, index));
        if self.is_narrow
            && first.unsigned_abs() < 1 << 24
            && (range.fits(Type::I32) || range.unsigned_max() <= u32::MAX.into())
        {
            // A huge unsigned index must not pass for a negative one.
            first = if range.fits(Type::I32) { first } else { first.max(0) };
            index = match (data.op, &data.operands[..]) {
                (op @ (Op::SExt | Op::ZExt), &[narrow]) => builder.resize(narrow, Type::I32, op),
                _ => builder.emit(Op::Trunc, Type::I32, &[index]),
            };
        }
        site.displacement = site.displacement.wrapping_add(first.wrapping_mul(site.scale));
        builder.binary_constant(Op::Sub, index, first as u64)
    }
}

/// How many indices from zero on are within an object of this size.
fn count(builder: &mut Builder, size: Value, site: &Site, ty: Type) -> Value {
    let spare = site.scale.wrapping_sub(site.length as i64).wrapping_sub(site.displacement);
    let room = builder.binary_constant(Op::Add, size, spare as u64);
    let room = builder.binary_constant(Op::SMax, room, 0);
    let count = builder.binary_constant(Op::UDiv, room, site.scale as u64);
    builder.resize(count, ty, Op::ZExt)
}

/// The `i64`s and the constant that add up to a pointer's distance from the start of its object.
fn terms_of(builder: &mut Builder, mut pointer: Value, start: Value) -> (Vec<Value>, i64) {
    let (mut terms, mut constant) = (Vec::new(), 0i64);
    loop {
        match (builder.function[pointer].op, &builder.function[pointer].operands[..]) {
            (Op::Offset, &[base, bytes]) => {
                match builder.function.as_signed_constant(bytes) {
                    Some(bytes) => constant = constant.wrapping_add(bytes),
                    None => terms.push(bytes),
                }
                pointer = base;
            }
            (Op::CastSpace, &[inner]) => pointer = inner,
            (Op::SlotAddress(_) | Op::GlobalAddress(_), _) => return (terms, constant),
            _ => {
                terms.extend((pointer != start).then(|| distance(builder, start, pointer)));
                return (terms, constant);
            }
        }
    }
}

/// A pointer's offset in an object, and whether this many bytes from there leave it.
fn misses(builder: &mut Builder, pointer: Value, length: u64, start: Value, size: Value) -> (Value, Value) {
    let (offset, room) =
        (distance(builder, start, pointer), builder.binary_constant(Op::Sub, size, length.wrapping_sub(1)));
    let room = builder.binary_constant(Op::SMax, room, 0);
    (offset, builder.icmp(IntCondition::UnsignedGe, offset, room))
}

fn distance(builder: &mut Builder, from: Value, to: Value) -> Value {
    let [from, to] = [from, to].map(|pointer| builder.emit(Op::PointerToInt, Type::I64, &[pointer]));
    builder.binary(Op::Sub, to, from)
}
