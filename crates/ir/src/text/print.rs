//! Prints IR. Values and blocks are numbered as they appear, so equal code gives equal text; with `{:#}` they
//! go by their handles instead.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{FLAGS, INLININGS, LINKAGES, SCALARS, SPACES, VARIABLE_LINKAGES, VERSION, is_word_character, spelling};
use crate::verify::Site;
use crate::*;

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "lir {VERSION}")?;
        for name in self.files.values() {
            writeln!(f, "file {}", Quoted(name))?;
        }
        for (id, composite) in self.types.iter() {
            writeln!(f, "type {id} = {composite}")?;
        }
        let symbols = Symbols::new(self);
        for (id, global) in self.globals.iter() {
            write!(f, "global {} {} {}", symbols.globals[id.index()], global.space, global.layout)?;
            spelling(&VARIABLE_LINKAGES, global.linkage).map_or(Ok(()), |word| write!(f, " {word}"))?;
            if !global.contents.is_empty() {
                f.write_str(" bytes ")?;
                global.contents.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            }
            for Relocation { offset, target } in &global.relocations {
                write!(f, " relocate {offset} {}", Symbol::at(&symbols.globals, target.index()))?;
            }
            writeln!(f)?;
        }
        for (id, function) in self.functions.iter() {
            writeln!(f)?;
            Printer::new(&symbols, function, f.alternate(), None).function(f, symbols.functions[id.index()])?;
        }
        Ok(())
    }
}

impl Module {
    /// The text of one function, which uses this module's types, globals and functions.
    pub fn display<'a>(&'a self, function: &'a Function) -> FunctionText<'a> {
        FunctionText { module: self, function, marked: None }
    }
}

pub struct FunctionText<'a> {
    module: &'a Module,
    function: &'a Function,
    pub(crate) marked: Option<Site>,
}

impl Display for FunctionText<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = Symbol { name: &self.function.name, namesakes: 0 };
        Printer::new(&Symbols::new(self.module), self.function, f.alternate(), self.marked).function(f, name)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Type::Pointer(space) => write!(f, "ptr.{space}"),
            Type::Vector(number, length) => write!(f, "{}x{length}", Type::from(number)),
            Type::Composite(id) => write!(f, "{id}"),
            scalar => f.write_str(spelling(&SCALARS, scalar).unwrap_or_default()),
        }
    }
}

impl Display for AddressSpace {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(spelling(&SPACES, *self).unwrap_or_default())
    }
}

impl Display for Layout {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "size {} align {}", self.size, self.align)
    }
}

impl Display for Composite {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Composite::Struct { fields, layout } => {
                write!(f, "struct {layout} (")?;
                list(f, fields, |f, field| write!(f, "{}: {}", field.offset, field.ty))?;
                f.write_str(")")
            }
            Composite::Array { element, length } => write!(f, "array {element} {length}"),
            Composite::View { element, space } => write!(f, "view {element} {space}"),
            Composite::NdArray { element, rank } => write!(f, "ndarray {element} {rank}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "align {}{}", self.align(), if self.volatile { " volatile" } else { "" })
    }
}

impl Display for Ordering {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", self.order.name(), self.scope.name())
    }
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "\"{}\"", self.0.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    }
}

/// A name, told apart from others like it by how many came before.
#[derive(Clone, Copy)]
struct Symbol<'a> {
    name: &'a str,
    namesakes: u32,
}

impl<'a> Symbol<'a> {
    fn all(names: impl Iterator<Item = &'a String>) -> Vec<Symbol<'a>> {
        let mut counts = FxHashMap::default();
        let symbol = |name: &'a String| Symbol {
            name,
            namesakes: *counts.entry(name).and_modify(|count| *count += 1).or_insert(0),
        };
        names.map(symbol).collect()
    }

    /// The verifier prints functions whose handles may lead nowhere.
    fn at(symbols: &[Symbol<'a>], index: usize) -> Symbol<'a> {
        symbols.get(index).copied().unwrap_or(Symbol { name: "?", namesakes: 0 })
    }
}

impl Display for Symbol<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if !self.name.is_empty() && self.name.chars().all(is_word_character) {
            write!(f, "@{}", self.name)?;
        } else {
            write!(f, "@{}", Quoted(self.name))?;
        }
        if self.namesakes == 0 { Ok(()) } else { write!(f, "#{}", self.namesakes) }
    }
}

struct Symbols<'a> {
    globals: Vec<Symbol<'a>>,
    functions: Vec<Symbol<'a>>,
}

impl Symbols<'_> {
    fn new(module: &Module) -> Symbols<'_> {
        Symbols {
            globals: Symbol::all(module.globals.values().map(|global| &global.name)),
            functions: Symbol::all(module.functions.values().map(|function| &function.name)),
        }
    }
}

struct Printer<'a> {
    symbols: &'a Symbols<'a>,
    slots: Vec<Symbol<'a>>,
    function: &'a Function,
    cfg: Cfg,
    numbers: SecondaryMap<Value, Option<u32>>,
    by_handle: bool,
    marked: Option<Site>,
}

impl<'a> Printer<'a> {
    fn new(symbols: &'a Symbols, function: &'a Function, by_handle: bool, marked: Option<Site>) -> Printer<'a> {
        let cfg = Cfg::new(function);
        let mut numbers = SecondaryMap::new();
        let listed =
            cfg.order().iter().flat_map(|&block| function[block].params.iter().chain(&function[block].instructions));
        for (number, &value) in listed.filter(|&&value| function[value].ty != Type::Void).enumerate() {
            numbers[value] = Some(number as u32);
        }
        let slots = Symbol::all(function.slots.values().map(|slot| &slot.name));
        Printer { symbols, slots, function, cfg, numbers, by_handle, marked }
    }

    fn function(&self, f: &mut Formatter, name: Symbol) -> fmt::Result {
        let function = self.function;
        write!(f, "function {name}(")?;
        self.params(f, Function::ENTRY)?;
        f.write_str(")")?;
        if function.result != Type::Void {
            write!(f, ": {}", function.result)?;
        }
        for word in spelling(&LINKAGES, function.linkage).into_iter().chain(spelling(&INLININGS, function.inlining)) {
            write!(f, " {word}")?;
        }
        writeln!(f, " {{")?;
        if let Some(kernel) = &function.kernel {
            kernel_record(f, kernel)?;
        }
        for (slot, symbol) in function.slots.values().zip(&self.slots) {
            writeln!(f, "    slot {symbol} {}", slot.layout)?;
        }
        if function.is_defined() {
            self.cfg.order().iter().try_for_each(|&block| self.block(f, block))?;
        }
        writeln!(f, "}}")
    }

    fn params(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        list(f, &self.function[block].params, |f, &param| {
            self.value(f, param)?;
            write!(f, ": {}", self.function[param].ty)?;
            location(f, self.function[param].location)
        })
    }

    fn block(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        let data = &self.function[block];
        self.label(f, block)?;
        if block != Function::ENTRY && !data.params.is_empty() {
            f.write_str("(")?;
            self.params(f, block)?;
            f.write_str(")")?;
        }
        f.write_str(if data.cold { ": cold" } else { ":" })?;
        match data.unroll {
            Unroll::Unspecified => {}
            Unroll::Fully => f.write_str(" unroll fully")?,
            Unroll::Times(count) => write!(f, " unroll {count}")?,
        }
        self.end_line(f, Location::UNKNOWN, Site::Label(block))?;
        for &value in &data.instructions {
            self.instruction(f, value)?;
        }
        self.terminator(f, &data.terminator)?;
        self.end_line(f, data.location, Site::Terminator(block))
    }

    fn instruction(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let data = &self.function[value];
        f.write_str("    ")?;
        if data.ty != Type::Void {
            self.value(f, value)?;
            write!(f, ": {} = ", data.ty)?;
        }
        f.write_str(data.op.info().name)?;
        self.immediates(f, data.op)?;
        for (_, word) in FLAGS.iter().filter(|(flag, _)| data.flags.contains(*flag)) {
            write!(f, " {word}")?;
        }
        f.write_str(if data.operands.is_empty() { "" } else { " " })?;
        list(f, &data.operands, |f, &operand| self.value(f, operand))?;
        self.end_line(f, data.location, Site::Instruction(value))
    }

    fn immediates(&self, f: &mut Formatter, op: Op) -> fmt::Result {
        match op {
            Op::ICmp(condition) => write!(f, " {}", condition.name()),
            Op::FCmp(condition) => write!(f, " {}", condition.name()),
            Op::Estimate(function) => write!(f, " {}", function.name()),
            Op::Round(rounding) => write!(f, " {}", rounding.name()),
            Op::Extract(field) | Op::Insert(field) => write!(f, " {field}"),
            Op::SlotAddress(slot) => write!(f, " {}", Symbol::at(&self.slots, slot.index())),
            Op::GlobalAddress(global) | Op::Assert(global) => {
                write!(f, " {}", Symbol::at(&self.symbols.globals, global.index()))
            }
            Op::Call(callee) => write!(f, " {}", Symbol::at(&self.symbols.functions, callee.index())),
            Op::IsInSpace(space) => write!(f, " {space}"),
            Op::Load(access) | Op::Store(access) => write!(f, " {access}"),
            Op::Copy(access, size) | Op::Zero(access, size) => write!(f, " size {size} {access}"),
            Op::Atomic(kind, ordering) => write!(f, " {} {ordering}", kind.name()),
            Op::CompareExchange(ordering) | Op::Fence(ordering) => write!(f, " {ordering}"),
            Op::ViewHead(align) | Op::ViewTail(align) => write!(f, " align {align}"),
            Op::ArrayExtent(dimension) => write!(f, " {dimension}"),
            Op::SubGroup(query) => write!(f, " {}", query.name()),
            Op::Shuffle(kind) => write!(f, " {}", kind.name()),
            Op::WorkItem(query, dimension) => write!(f, " {} {dimension}", query.name()),
            _ => Ok(()),
        }
    }

    fn terminator(&self, f: &mut Formatter, terminator: &Terminator) -> fmt::Result {
        match terminator {
            Terminator::Jump(_) => f.write_str("    jump ")?,
            Terminator::Branch(..) => f.write_str("    branch ")?,
            Terminator::Return(Some(_)) => f.write_str("    return ")?,
            Terminator::Return(None) => f.write_str("    return")?,
            Terminator::Fail(message) => write!(f, "    fail {}", Quoted(message))?,
            Terminator::Unreachable => f.write_str("    unreachable")?,
        }
        if let Some(operand) = terminator.operand() {
            self.value(f, operand)?;
            f.write_str(if terminator.edges().is_empty() { "" } else { ", " })?;
        }
        list(f, terminator.edges(), |f, edge| {
            self.label(f, edge.target)?;
            if edge.args.is_empty() {
                return Ok(());
            }
            f.write_str("(")?;
            list(f, &edge.args, |f, &arg| self.value(f, arg))?;
            f.write_str(")")
        })
    }

    fn label(&self, f: &mut Formatter, block: Block) -> fmt::Result {
        write!(f, "block{}", if self.by_handle { block.index() } else { self.cfg.position(block) })
    }

    fn value(&self, f: &mut Formatter, value: Value) -> fmt::Result {
        let ValueData { op, ty, .. } = self.function[value];
        match (op, self.numbers[value]) {
            (Op::Const(bits), _) => constant(f, ty, bits),
            (Op::Undef, _) => write!(f, "{ty} undef"),
            _ if self.by_handle => write!(f, "{value}"),
            (_, Some(number)) => write!(f, "v{number}"),
            (_, None) => write!(f, "unlisted.{value}"),
        }
    }

    fn end_line(&self, f: &mut Formatter, at: Location, site: Site) -> fmt::Result {
        location(f, at)?;
        writeln!(f, "{}", if self.marked == Some(site) { "    ; <<<<<< here" } else { "" })
    }
}

fn kernel_record(f: &mut Formatter, kernel: &Kernel) -> fmt::Result {
    f.write_str("    kernel")?;
    if let Some([x, y, z]) = kernel.required_group_size {
        write!(f, " group {x} {y} {z}")?;
    }
    if let Some(size) = kernel.required_sub_group_size {
        write!(f, " sub_group {size}")?;
    }
    if kernel.allows_short_groups {
        f.write_str(" short_groups")?;
    }
    if !kernel.attributes.is_empty() {
        write!(f, " attributes {}", Quoted(&kernel.attributes))?;
    }
    writeln!(f)?;
    for param in &kernel.params {
        write!(f, "    argument {} {} ", Quoted(&param.name), Quoted(&param.type_name))?;
        match param.kind {
            ParamKind::Scalar => f.write_str("scalar")?,
            ParamKind::Image(kind, access) => write!(f, "image {} {}", kind.name(), access.name())?,
            ParamKind::Sampler => f.write_str("sampler")?,
            ParamKind::Bytes(layout) => write!(f, "bytes {layout}")?,
            ParamKind::Buffer { element_size } => write!(f, "buffer {element_size}")?,
            ParamKind::Local { element_size } => write!(f, "local {element_size}")?,
        }
        if let Some(element) = &param.element_name {
            write!(f, " of {}", Quoted(element))?;
        }
        let qualifiers = [
            (param.is_const, " const"),
            (param.is_volatile, " volatile"),
            (param.is_restrict, " restrict"),
            (param.is_specialized, " specialized"),
        ];
        qualifiers.iter().filter(|(holds, _)| *holds).try_for_each(|(_, word)| f.write_str(word))?;
        writeln!(f)?;
    }
    Ok(())
}

fn constant(f: &mut Formatter, ty: Type, bits: u64) -> fmt::Result {
    match ty {
        Type::Bool => write!(f, "{}", bits != 0),
        _ if !ty.is_float() => write!(f, "{ty} {}", ty.sign_extend(bits)),
        _ if float_value(ty, bits).is_nan() => write!(f, "{ty} {bits:#x}"),
        Type::F32 => write!(f, "{ty} {:?}", f32::from_bits(bits as u32)),
        _ => write!(f, "{ty} {:?}", float_value(ty, bits)),
    }
}

fn location(f: &mut Formatter, location: Location) -> fmt::Result {
    match location.file.index() {
        _ if !location.is_known() => Ok(()),
        0 => write!(f, " at {}:{}", location.line, location.column),
        file => write!(f, " at {}:{} in {file}", location.line, location.column),
    }
}

fn list<T>(f: &mut Formatter, items: &[T], item: impl Fn(&mut Formatter, &T) -> fmt::Result) -> fmt::Result {
    for (index, each) in items.iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        item(f, each)?;
    }
    Ok(())
}
