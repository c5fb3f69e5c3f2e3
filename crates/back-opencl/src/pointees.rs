//! An element type for each pointer, so that addresses become indices and most accesses need no cast.
//!
//! Pointers that flow into one another form a class, which takes the type that a kernel's parameter declares, or else
//! the one that it is accessed as most often. C lets its compiler assume that accesses of different types never meet,
//! so a class says whether its type can be relied on.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    Block, Builder, Cfg, Flags, Function, FunctionId, Global, GlobalData, Module, Op, ParamKind, Slot, Type, Value,
    float_value,
};
use lanewright_opt::{remove_dead_code, rewrite_block};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Declared, instructions};

/// How many operations deep a number of bytes is searched for a common factor.
const MOST_DEPTH: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointee {
    /// A number.
    pub ty: Type,
    pub is_signed: bool,
    /// Nothing reaches this memory as another type without saying that it may alias.
    pub is_exact: bool,
    /// It comes from a parameter that is declared `const`, and nothing is stored through it.
    pub is_const: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Value(FunctionId, Value),
    Slot(FunctionId, Slot),
    Variable(Global),
}

#[derive(Default)]
pub struct Pointees {
    /// A forest of sets: each member's index, and each index's parent.
    indices: FxHashMap<Member, usize>,
    parents: Vec<usize>,
    classes: Vec<Class>,
    in_elements: FxHashSet<(FunctionId, Value)>,
}

#[derive(Clone, Default)]
struct Class {
    declared: Option<Declared>,
    /// The accesses, by their element types.
    votes: Vec<(Type, u32)>,
    is_inexact: bool,
    is_const: bool,
    is_written: bool,
}

impl Pointees {
    /// Also makes each `offset` count elements, where its bytes are a whole number of them.
    pub(crate) fn assign(module: &mut Module, functions: &[FunctionId]) -> Pointees {
        let mut pointees = Pointees::default();
        functions.iter().for_each(|&id| pointees.connect(id, &module.functions[id]));
        for index in 0..pointees.parents.len() {
            pointees.parents[index] = pointees.root(index);
        }
        pointees.classes = vec![Class::default(); pointees.parents.len()];
        let has_halves =
            module.functions.values().flat_map(|function| function.values.values()).any(|data| data.ty == Type::F16);
        functions.iter().for_each(|&id| pointees.observe(id, &module.functions[id], has_halves));
        for (id, variable) in module.globals.iter() {
            if pointees.element_of(id, variable) != pointees.of_variable(id).ty {
                pointees.update(Member::Variable(id), |class| class.is_inexact = true);
            }
        }
        functions.iter().for_each(|&id| pointees.count_in_elements(id, &mut module.functions[id]));
        pointees
    }

    pub fn of(&self, function: FunctionId, pointer: Value) -> Pointee {
        self.pointee(Member::Value(function, pointer))
    }

    pub fn of_slot(&self, function: FunctionId, slot: Slot) -> Pointee {
        self.pointee(Member::Slot(function, slot))
    }

    pub fn of_variable(&self, variable: Global) -> Pointee {
        self.pointee(Member::Variable(variable))
    }

    /// The type of the array that a variable is. It is an integer where no float literal gives the initial bits.
    pub fn element_of(&self, id: Global, variable: &GlobalData) -> Type {
        let ty = self.of_variable(id).ty;
        let is_nan = |bytes: &[u8]| {
            float_value(ty, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))).is_nan()
        };
        match Type::integer(ty.bits()) {
            _ if !variable.relocations.is_empty() => Type::I64,
            Some(integer) if ty.is_float() && variable.contents.chunks(ty.bytes() as usize).any(is_nan) => integer,
            _ => ty,
        }
    }

    pub fn counts_elements(&self, function: FunctionId, offset: Value) -> bool {
        self.in_elements.contains(&(function, offset))
    }

    fn pointee(&self, member: Member) -> Pointee {
        let Some(class) = self.indices.get(&member).map(|&index| &self.classes[self.parents[index]]) else {
            return Pointee { ty: Type::I8, is_signed: false, is_exact: true, is_const: false };
        };
        let commonest = class.votes.iter().max_by_key(|vote| vote.1).map(|vote| vote.0);
        Pointee {
            ty: class.declared.map(|declared| declared.element).or(commonest).unwrap_or(Type::I8),
            is_signed: class.declared.is_some_and(|declared| declared.is_signed),
            is_exact: !class.is_inexact,
            is_const: class.is_const && !class.is_written,
        }
    }

    fn index(&mut self, member: Member) -> usize {
        *self.indices.entry(member).or_insert_with(|| {
            self.parents.push(self.parents.len());
            self.parents.len() - 1
        })
    }

    fn root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }

    fn connect(&mut self, id: FunctionId, function: &Function) {
        let is_pointer = |value: Value| function[value].ty.address_space().is_some();
        let mut join = |value: Value, other: Member| {
            let [a, b] = [Member::Value(id, value), other].map(|member| self.index(member));
            let [a, b] = [a, b].map(|index| self.root(index));
            self.parents[a] = b;
        };
        let is_leaf = |value: Value| matches!(function[value].op, Op::Const(_) | Op::Undef);
        for &block in Cfg::new(function).order() {
            for &value in
                function[block].params.iter().chain(&function[block].instructions).filter(|&&value| is_pointer(value))
            {
                let data = &function[value];
                let sources = if matches!(data.op, Op::Offset | Op::Select) { &data.operands[..] } else { &[] };
                for &source in sources.iter().chain([&value]).filter(|&&source| is_pointer(source) && !is_leaf(source))
                {
                    join(value, Member::Value(id, source));
                }
                match data.op {
                    Op::SlotAddress(slot) => join(value, Member::Slot(id, slot)),
                    Op::GlobalAddress(variable) => join(value, Member::Variable(variable)),
                    _ => {}
                }
            }
            for edge in function[block].terminator.edges() {
                let pairs = function[edge.target].params.iter().zip(&edge.args);
                pairs
                    .filter(|(_, arg)| is_pointer(**arg) && !is_leaf(**arg))
                    .for_each(|(&param, &arg)| join(param, Member::Value(id, arg)));
            }
        }
    }

    fn update(&mut self, member: Member, change: impl FnOnce(&mut Class)) {
        if let Some(&index) = self.indices.get(&member) {
            change(&mut self.classes[self.parents[index]]);
        }
    }

    fn observe(&mut self, id: FunctionId, function: &Function, has_halves: bool) {
        for (index, &param) in function.params().iter().enumerate() {
            let record = function.kernel.as_ref().map(|kernel| &kernel.params[index]);
            let record = record.filter(|record| !matches!(record.kind, ParamKind::Bytes(_)));
            let declared = record.and_then(Declared::of).filter(|declared| has_halves || declared.element != Type::F16);
            self.update(Member::Value(id, param), |class| {
                class.declared = class.declared.or(declared);
                class.is_inexact |=
                    declared.is_none_or(|own| Some(own.element) != class.declared.map(|first| first.element));
                class.is_const |= record.is_some_and(|record| record.is_const);
            });
        }
        for value in instructions(function) {
            let data = &function[value];
            let accessed = match data.op {
                Op::Load(_) | Op::Atomic(..) | Op::CompareExchange(_) => data.ty,
                Op::Store(_) => function[data.operands[1]].ty,
                Op::IntToPointer | Op::Call(_) => {
                    self.update(Member::Value(id, value), |class| class.is_inexact = true);
                    continue;
                }
                _ => continue,
            };
            let element = if let Type::Vector(number, _) = accessed { number.into() } else { accessed };
            self.update(Member::Value(id, data.operands[0]), |class| {
                class.is_written |= !matches!(data.op, Op::Load(_));
                match class.votes.iter_mut().find(|vote| vote.0 == element) {
                    Some(vote) => vote.1 += 1,
                    None => class.votes.push((element, 1)),
                }
            });
        }
    }

    fn count_in_elements(&mut self, id: FunctionId, function: &mut Function) {
        // For each number of bytes: the block, the shift and the result of its last division.
        let mut quotients = SecondaryMap::<Value, Option<(Block, u32, Value)>>::new();
        for &block in Cfg::new(function).order() {
            rewrite_block(function, block, |builder, value| {
                if builder.function[value].op == Op::Offset {
                    let (bytes, shift) = (builder.function[value].operands[1], self.of(id, value).ty.bytes().ilog2());
                    let known = quotients[bytes].filter(|&(home, by, _)| (home, by) == (block, shift));
                    if let Some(index) =
                        known.map(|(.., index)| index).or_else(|| divided(builder, bytes, shift, MOST_DEPTH))
                    {
                        quotients[bytes] = Some((block, shift, index));
                        builder.function[value].operands[1] = index;
                        self.in_elements.insert((id, value));
                    }
                }
                true
            });
        }
        remove_dead_code(function);
    }
}

/// A number that gives `bytes` when it is shifted left, if the way `bytes` is computed shows one.
fn divided(builder: &mut Builder, bytes: Value, shift: u32, depth: u32) -> Option<Value> {
    let data = builder.function[bytes].clone();
    let constant = |builder: &Builder, value| builder.function.as_signed_constant(value);
    let (a, factor) = match (data.op, &data.operands[..]) {
        _ if shift == 0 => return Some(bytes),
        (Op::Const(bits), _) => {
            return (bits.trailing_zeros() >= shift)
                .then(|| builder.constant(Type::I64, (bits as i64 >> shift) as u64));
        }
        (Op::Shl, &[a, count]) => (a, 1i64.wrapping_shl(constant(builder, count)? as u32)),
        (Op::Mul, &[a, b]) => constant(builder, b).map(|b| (a, b)).or_else(|| Some((b, constant(builder, a)?)))?,
        (Op::Add | Op::Sub, &[a, b]) if depth > 0 => {
            let terms = [divided(builder, a, shift, depth - 1)?, divided(builder, b, shift, depth - 1)?];
            return Some(builder.emit(data.op, Type::I64, &terms));
        }
        _ => return None,
    };
    match (factor.trailing_zeros() >= shift).then_some(factor >> shift)? {
        1 => Some(a),
        rest => {
            let rest = builder.constant(Type::I64, rest as u64);
            Some(builder.emit_with(Op::Mul, data.flags & Flags::NO_SIGNED_WRAP, Type::I64, &[a, rest]))
        }
    }
}
