//! Where each variable lies, and its declaration.
//!
//! A constant pointer is an address in global memory, as it may point into a buffer. So only what is *contained*, with
//! every pointer to it traced from its name to a load, can lie in the constant bank or among a kernel's parameters.

use std::fmt::Write;
use std::rc::Rc;

use cranelift_entity::{EntityRef, SecondaryMap};
use lanewright_ir::{
    AddressSpace, Function, FunctionId, Global, GlobalData, Module, Op, PRINT_LOG, ParamKind, Type, Value,
};
use lanewright_opt::analysis::{Analyses, Origin, Origins, Uniformity, bindings};
use rustc_hash::FxHashSet;

use crate::{Entry, Error, Options, names};

/// The name of the launch's dynamic shared memory.
pub const DYNAMIC: &str = "$$dynamic";

const CONSTANT_BANK_BYTES: u64 = 64 << 10;
/// A kernel that wants more must ask for it at launch.
const STATIC_SHARED_BYTES: u64 = 48 << 10;
/// Larger arguments go by address, so that several fit.
const LARGEST_BY_VALUE: u64 = 2048;
/// Lets ptxas join accesses.
const VECTOR_ALIGNMENT: u32 = 16;

#[derive(Clone, Default, PartialEq, Eq)]
pub enum Place {
    #[default]
    Unused,
    Bank(Rc<str>),
    Global(Rc<str>),
    /// In global memory that the host has prepared.
    Address(u64),
    PrintLog,
    Shared(Rc<str>),
    /// At this offset in dynamic shared memory.
    Dynamic(u64),
}

#[derive(Default)]
pub struct Layout {
    places: SecondaryMap<Global, Place>,
    /// The variables that each function names itself, or that its callees do.
    reached: SecondaryMap<FunctionId, Vec<Global>>,
    shared_bytes: SecondaryMap<FunctionId, (u64, u64)>,
    by_value: FxHashSet<(FunctionId, usize)>,
    has_dynamic: bool,
}

impl Layout {
    /// `order` has callees first.
    pub fn new(module: &Module, order: &[FunctionId], options: Options) -> Result<Layout, Error> {
        let (mut layout, mut unfit_for_bank) = (Layout::default(), FxHashSet::default());
        for &id in order {
            let function = &module.functions[id];
            let (mut reached, loose) = survey(function, options);
            reached.extend(function.callees().iter().flat_map(|&callee| &layout.reached[callee]));
            reached.sort_unstable();
            reached.dedup();
            layout.reached[id] = reached;
            for (index, param) in function.kernel.iter().flat_map(|kernel| &kernel.params).enumerate() {
                let is_small = matches!(param.kind, ParamKind::Bytes(bytes) if bytes.size <= LARGEST_BY_VALUE);
                layout
                    .by_value
                    .extend((is_small && !loose.contains(&Origin::Param(index as u32))).then_some((id, index)));
                layout.has_dynamic |= matches!(param.kind, ParamKind::Local { .. });
            }
            unfit_for_bank.extend(loose);
        }
        let pointed_to = module.globals.values().flat_map(|variable| &variable.relocations);
        unfit_for_bank.extend(pointed_to.map(|pointer| Origin::Global(pointer.target)));
        let named = order.iter().flat_map(|&id| layout.reached[id].clone()).collect();
        layout.place_in_device_memory(module, named, &unfit_for_bank, options)?;
        layout.place_in_shared_memory(module, options)?;
        Ok(layout)
    }

    pub fn place(&self, variable: Global) -> &Place {
        &self.places[variable]
    }

    pub fn is_passed_by_value(&self, kernel: FunctionId, index: usize) -> bool {
        self.by_value.contains(&(kernel, index))
    }

    /// Those that a kernel's variables take of static shared memory, and of dynamic.
    pub fn shared_bytes(&self, kernel: FunctionId) -> (u64, u64) {
        self.shared_bytes[kernel]
    }

    fn place_in_device_memory(
        &mut self,
        module: &Module,
        mut pending: Vec<Global>,
        unfit_for_bank: &FxHashSet<Origin>,
        options: Options,
    ) -> Result<(), Error> {
        let mut room = CONSTANT_BANK_BYTES;
        while let Some(id) = pending.pop() {
            let variable = &module.globals[id];
            if self.places[id] != Place::Unused || variable.space == AddressSpace::Local {
                continue;
            }
            let name = names::numbered(&variable.name, 'v', id).into();
            let is_plain = variable.space == AddressSpace::Constant && variable.relocations.is_empty();
            self.places[id] = if variable.name == PRINT_LOG {
                Place::PrintLog
            } else if is_plain && !unfit_for_bank.contains(&Origin::Global(id)) && footprint(variable) <= room {
                room -= footprint(variable);
                Place::Bank(name)
            } else if let Some(addresses) = options.addresses {
                Place::Address(addresses[id.index()])
            } else if variable.relocations.iter().any(|pointer| !pointer.offset.is_multiple_of(8)) {
                let name = &variable.name;
                return Err(Error::Unsupported(format!(
                    "`{name}` starts with a misaligned pointer, which PTX cannot say"
                )));
            } else {
                pending.extend(variable.relocations.iter().map(|pointer| pointer.target));
                Place::Global(name)
            };
        }
        Ok(())
    }

    /// A kernel with too much for static shared memory has its own variables in dynamic. A variable has one place for all
    /// kernels, so those that several use come first, in static.
    fn place_in_shared_memory(&mut self, module: &Module, options: Options) -> Result<(), Error> {
        let (mut seen, mut room) = (FxHashSet::default(), STATIC_SHARED_BYTES);
        for &id in module.kernels().flat_map(|(kernel, ..)| &self.reached[kernel]) {
            let variable = &module.globals[id];
            let is_unplaced = variable.space == AddressSpace::Local && self.places[id] == Place::Unused;
            if is_unplaced
                && !seen.insert(id)
                && let Some(left) = room.checked_sub(footprint(variable))
            {
                (self.places[id], room) = (Place::Shared(names::numbered(&variable.name, 'v', id).into()), left);
            }
        }
        for (id, function, _) in module.kernels() {
            let own = self.reached[id].iter().map(|&id| (id, &module.globals[id]));
            let own: Vec<_> = own.filter(|(_, variable)| variable.space == AddressSpace::Local).collect();
            let total = own.iter().map(|(_, variable)| footprint(variable)).fold(0, u64::saturating_add);
            let (most, architecture) = (options.architecture.max_shared_bytes(), options.architecture);
            if total > most {
                let name = &function.name;
                let message =
                    format!("`{name}` needs {total} bytes of local memory, and the limit of {architecture} is {most}");
                return Err(Error::Limit(message));
            }
            let end_of =
                |places: &SecondaryMap<Global, Place>, &(id, variable): &(Global, &GlobalData)| match places[id] {
                    Place::Dynamic(offset) => offset + variable.layout.size,
                    _ => 0,
                };
            let (mut fixed, mut end) = (0, own.iter().map(|it| end_of(&self.places, it)).max().unwrap_or(0));
            for entry @ &(id, variable) in &own {
                if self.places[id] == Place::Unused {
                    self.places[id] = if total > STATIC_SHARED_BYTES {
                        Place::Dynamic(end.next_multiple_of(alignment(variable).into()))
                    } else {
                        Place::Shared(names::numbered(&variable.name, 'v', id).into())
                    };
                }
                end = end.max(end_of(&self.places, entry));
                fixed += if let Place::Shared(_) = self.places[id] { footprint(variable) } else { 0 };
            }
            self.has_dynamic |= end > 0;
            self.shared_bytes[id] = (fixed, end.next_multiple_of(Entry::ALIGNMENT));
        }
        Ok(())
    }

    pub fn declare(&self, module: &Module, text: &mut String) {
        if self.has_dynamic {
            *text += &format!(".extern .shared .align {} .b8 {DYNAMIC}[];\n", Entry::ALIGNMENT);
        }
        let declared = module.globals.iter().filter_map(|(id, variable)| match &self.places[id] {
            Place::Bank(name) => Some((".const", name, variable)),
            Place::Global(name) => Some((".visible .global", name, variable)),
            Place::Shared(name) => Some((".shared", name, variable)),
            Place::Unused | Place::Address(_) | Place::PrintLog | Place::Dynamic(_) => None,
        });
        let (plain, pointing): (Vec<_>, Vec<_>) = declared.partition(|(.., variable)| variable.relocations.is_empty());
        // Variables may point to each other in a circle.
        for (_, name, variable) in &pointing {
            *text += &format!(".extern .global {};\n", shape(name, variable));
        }
        for (space, name, variable) in plain.into_iter().chain(pointing) {
            *text += &format!("{space} {}", shape(name, variable));
            self.initialize(variable, text);
            *text += ";\n";
        }
    }

    fn initialize(&self, variable: &GlobalData, text: &mut String) {
        let width = element_width(variable);
        let pointer_ends = variable.relocations.iter().map(|pointer| pointer.offset as usize + width);
        let mut bytes = variable.contents.clone();
        bytes.resize(pointer_ends.fold(bytes.len(), usize::max).next_multiple_of(width), 0);
        let mut targets = vec![None; bytes.len() / width];
        variable.relocations.iter().for_each(|pointer| targets[pointer.offset as usize / width] = Some(pointer.target));
        for (index, (element, target)) in bytes.chunks(width).zip(targets).enumerate() {
            let number = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            *text += if index == 0 { " = {" } else { ", " };
            match target.map(|target| &self.places[target]) {
                Some(Place::Global(name)) => write!(text, "generic({name})+{number}"),
                _ => write!(text, "{number}"),
            }
            .expect("a string takes any text");
        }
        *text += if bytes.is_empty() { "" } else { "}" };
    }
}

fn shape(name: &str, variable: &GlobalData) -> String {
    let width = element_width(variable);
    let count = variable.layout.size.div_ceil(width as u64).max(1);
    format!(".align {} .u{} {name}[{count}]", alignment(variable), 8 * width)
}

fn element_width(variable: &GlobalData) -> usize {
    if variable.relocations.is_empty() { 1 } else { 8 }
}

fn alignment(variable: &GlobalData) -> u32 {
    variable.layout.align.max(VECTOR_ALIGNMENT)
}

/// With the most padding that it can bring.
fn footprint(variable: &GlobalData) -> u64 {
    let slack = alignment(variable) - VECTOR_ALIGNMENT;
    variable.layout.size.max(1).next_multiple_of(VECTOR_ALIGNMENT.into()) + u64::from(slack)
}

/// The variables that a function names, and the origins of constant pointers that it does not contain. The constant
/// bank serves one address at a time, so a variable that lanes read at different places counts as one of those.
fn survey(function: &Function, options: Options) -> (Vec<Global>, FxHashSet<Origin>) {
    let (analyses, mut named, mut loose) = (Analyses::default(), Vec::new(), FxHashSet::default());
    let cfg = analyses.cfg(function);
    let is_constant = |value: Value| function[value].ty == Type::Pointer(AddressSpace::Constant);
    let (origins, uniformity) = (std::cell::LazyCell::new(|| Origins::new(function, cfg)), std::cell::OnceCell::new());
    let mut note = |pointer: Value, stays: &dyn Fn(Origin) -> bool| {
        loose.extend(is_constant(pointer).then(|| origins.of(pointer)).filter(|&origin| !stays(origin)));
    };
    for &block in cfg.order() {
        for &user in &function[block].instructions {
            let data = &function[user];
            named.extend(if let Op::GlobalAddress(variable) = data.op { Some(variable) } else { None });
            for (index, &pointer) in data.operands.iter().enumerate() {
                note(pointer, &|origin| match (data.op, index, origin) {
                    (Op::Load(_), _, Origin::Global(_)) => {
                        let facts = uniformity
                            .get_or_init(|| Uniformity::new(function, analyses.all(function), options.launch));
                        facts.at(analyses.loops(function), pointer, block).is_uniform()
                    }
                    (Op::Load(_), ..) | (Op::Copy(..), 1, _) => true,
                    (Op::Offset | Op::Select, ..) => origins.of(user) == origin,
                    _ => false,
                });
            }
        }
        function[block].terminator.operand().inspect(|&result| note(result, &|_| false));
    }
    bindings(function, cfg).for_each(|(param, argument)| note(argument, &|origin| origins.of(param) == origin));
    (named, loose)
}
