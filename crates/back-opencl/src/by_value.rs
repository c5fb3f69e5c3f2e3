//! Arguments that are passed by value. The IR reads them through a constant pointer, and OpenCL has them in private
//! memory. A vector whose components are only read needs no pointer at all.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{
    AddressSpace, Cfg, Function, KernelParam, Layout, Module, Op, ParamKind, Type, Value, verify_function,
};
use lanewright_opt::{Error, remove_dead_code};
use rustc_hash::FxHashMap;

use crate::{instructions, unsupported};

const PRIVATE: Type = Type::Pointer(AddressSpace::Private);

/// The number or the vector that a kernel's parameter is declared as, or as pointing to.
#[derive(Clone, Copy)]
pub struct Declared {
    pub element: Type,
    pub width: u8,
    pub is_signed: bool,
}

impl Declared {
    pub fn of(param: &KernelParam) -> Option<Declared> {
        let name = param.element_name.as_deref()?.trim_start_matches(KernelParam::SIGNLESS);
        let scalar = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let element = match scalar.trim_start_matches('u') {
            "char" => Type::I8,
            "short" => Type::I16,
            "int" => Type::I32,
            "long" => Type::I64,
            "half" => Type::F16,
            "float" => Type::F32,
            "double" => Type::F64,
            _ => return None,
        };
        let width = name[scalar.len()..].parse().unwrap_or(1);
        matches!(width, 1 | 2 | 3 | 4 | 8 | 16).then_some(Declared {
            element,
            width,
            is_signed: !scalar.starts_with('u'),
        })
    }

    pub fn ty(self) -> Type {
        self.element.number().filter(|_| self.width > 1).map_or(self.element, |number| Type::Vector(number, self.width))
    }
}

/// The integers, and how many of them, that have just the size of a structure.
pub fn stand_in(layout: Layout) -> (Type, u64) {
    let bytes = layout.align.min(8).min(1 << layout.size.trailing_zeros().min(3));
    (Type::integer(8 * bytes).unwrap_or(Type::I8), layout.size.max(1).div_ceil(bytes.into()))
}

pub fn make_private(module: &Module, function: &mut Function) -> Result<(), Error> {
    let Some(kernel) = function.kernel.take() else { return Ok(()) };
    let records = function.params().to_vec().into_iter().zip(&kernel.params);
    let mut pointers = Vec::new();
    for (param, record) in records.filter(|(_, record)| matches!(record.kind, ParamKind::Bytes(_))) {
        if Declared::of(record).and_then(|declared| take_whole(function, param, declared)).is_none() {
            pointers.push(param);
        }
    }
    if let Some(&first) = pointers.first() {
        retype_derived(function, &pointers);
        let mixed = |_| unsupported(module, function, first, "a pointer to either an argument or constant memory");
        verify_function(module, function).map_err(mixed)?;
    }
    function.kernel = Some(kernel);
    Ok(())
}

/// Makes the parameter a vector, if only its components are loaded.
fn take_whole(function: &mut Function, param: Value, declared: Declared) -> Option<()> {
    let is_stored_only = declared.element == Type::F16;
    let size = Some(u64::from(declared.element.bytes())).filter(|_| declared.width > 1 && !is_stored_only)?;
    let (mut offsets, mut loads) = (FxHashMap::from_iter([(param, 0u64)]), Vec::new());
    for value in instructions(function) {
        let data = &function[value];
        let Some(&start) = data.operands.iter().find_map(|operand| offsets.get(operand)) else { continue };
        match data.op {
            Op::Offset => _ = offsets.insert(value, start.wrapping_add(function.as_constant(data.operands[1])?)),
            Op::Load(_) if start.is_multiple_of(size) && start / size < declared.width.into() => {
                let is_whole = start == 0 && data.ty == declared.ty();
                (is_whole || data.ty == declared.element).then(|| loads.push((value, (start / size) as u32)))?;
            }
            _ => return None,
        }
    }
    if function.blocks.values().flat_map(|block| block.terminator.uses()).any(|value| offsets.contains_key(&value)) {
        return None;
    }
    function[param].ty = declared.ty();
    let mut wholes = Vec::new();
    for (load, index) in loads {
        wholes.extend((function[load].ty == declared.ty()).then_some(load));
        (function[load].op, function[load].operands) = (Op::Extract(index), [param][..].into());
    }
    function.replace_uses(|value| if wholes.contains(&value) { param } else { value });
    remove_dead_code(function);
    Some(())
}

/// Makes these pointers private, with all that are made from them.
fn retype_derived(function: &mut Function, roots: &[Value]) {
    let cfg = Cfg::new(function);
    let mut derived = SecondaryMap::<Value, Vec<Value>>::new();
    for &block in cfg.order() {
        for &value in &function[block].instructions {
            if matches!(function[value].op, Op::Offset | Op::Select | Op::AssumeUniform | Op::FirstActive) {
                function[value].operands.iter().for_each(|&operand| derived[operand].push(value));
            }
        }
        for edge in function[block].terminator.edges() {
            edge.args.iter().zip(&function[edge.target].params).for_each(|(&arg, &param)| derived[arg].push(param));
        }
    }
    let mut pending = roots.to_vec();
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut function[value].ty, PRIVATE) != PRIVATE {
            pending.extend(&derived[value]);
        }
    }
}
