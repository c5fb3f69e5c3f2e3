//! Checks that IR is well formed. What passes may be given to any pass, the interpreter or a back end.

mod types;

use std::fmt;

use cranelift_entity::SecondaryMap;

use crate::*;

/// The first fault found. It prints with the function's text, in which the fault is marked.
#[derive(Clone, Debug)]
pub struct VerifyError {
    pub message: String,
    pub(crate) function: Option<FunctionId>,
    pub(crate) site: Option<Site>,
    listing: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.message, self.listing)
    }
}

impl std::error::Error for VerifyError {}

/// A line of a function's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Label(Block),
    Instruction(Value),
    Terminator(Block),
}

type Check = Result<(), String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
use require;

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    let error = |function, message| VerifyError { message, function, site: None, listing: String::new() };
    check_data(module).map_err(|message| error(None, message))?;
    for (id, function) in module.functions.iter() {
        verify_function(module, function).map_err(|error| VerifyError { function: Some(id), ..error })?;
    }
    match module.bottom_up(module.functions.keys()) {
        Ok(_) => Ok(()),
        Err(id) => Err(error(Some(id), format!("`{}` calls itself, directly or not", module.functions[id].name))),
    }
}

/// Checks one function, which uses this module's types, globals and functions.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), VerifyError> {
    let error = |message, site, listing| VerifyError { message, function: None, site, listing };
    check_handles(function).map_err(|message| error(message, None, format!(" in `{}`", function.name)))?;
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    let mut verifier = Verifier { module, function, dominators, definitions: SecondaryMap::new(), site: None };
    verifier.function(&cfg).map_err(|message| {
        let mut text = module.display(function);
        text.marked = verifier.site;
        error(message, verifier.site, format!("\n{text}"))
    })
}

fn check_data(module: &Module) -> Check {
    module.types.iter().try_for_each(|(_, composite)| check_composite(&module.types, composite))?;
    for global in module.globals.values() {
        check_global(global)?;
        let targets_exist = global.relocations.iter().all(|relocation| module.globals.is_valid(relocation.target));
        require!(targets_exist, "`{}` points to a global that does not exist", global.name);
    }
    Ok(())
}

pub(crate) fn check_composite(types: &TypeTable, composite: &Composite) -> Check {
    require!(!matches!(composite, Composite::NdArray { rank: 0, .. }), "an array has at least one dimension");
    let Composite::Struct { fields, layout } = composite else { return Ok(()) };
    let mut end = 0;
    for field in fields {
        require!(field.offset >= end, "a structure's fields overlap or are out of order");
        end = field.offset.saturating_add(types.layout(field.ty).size);
    }
    require!(end <= layout.size, "a structure's fields reach past its size");
    Ok(())
}

pub(crate) fn check_global(global: &GlobalData) -> Check {
    let GlobalData { name, linkage, space, layout, contents, relocations } = global;
    require!(*linkage != Linkage::Builtin, "`{name}` is a variable, so it is not a built-in function");
    require!(!matches!(space, AddressSpace::Private | AddressSpace::Generic), "`{name}` cannot be in {space} memory");
    require!(layout.align.is_power_of_two(), "the alignment of `{name}` is not a power of two");
    let mut ends =
        relocations.iter().map(|relocation| relocation.offset.saturating_add(8)).chain([contents.len() as u64]);
    require!(ends.all(|end| end <= layout.size), "the contents of `{name}` reach past its size");
    let is_blank = contents.is_empty() && relocations.is_empty();
    require!(*space != AddressSpace::Local || is_blank, "`{name}` is local, so it has no initial contents");
    Ok(())
}

/// What even printing the function depends on.
fn check_handles(function: &Function) -> Check {
    for (block, data) in function.blocks.iter() {
        let exists = |value| function.values.is_valid(value);
        let listed = data.params.iter().chain(&data.instructions).copied();
        require!(listed.chain(data.terminator.uses()).all(exists), "{block} has a value that does not exist");
        let mut operands = data.instructions.iter().flat_map(|&value| function[value].operands.iter().copied());
        require!(operands.all(exists), "{block} has an operand that does not exist");
        let mut targets = data.terminator.successors();
        require!(
            targets.all(|target| function.blocks.is_valid(target)),
            "{block} leads to a block that does not exist"
        );
    }
    Ok(())
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    dominators: Dominators,
    /// The block of each value passed so far.
    definitions: SecondaryMap<Value, Option<Block>>,
    site: Option<Site>,
}

impl Verifier<'_> {
    fn function(&mut self, cfg: &Cfg) -> Check {
        if let Some(kernel) = &self.function.kernel {
            self.kernel(kernel)?;
        }
        for slot in self.function.slots.values() {
            require!(slot.layout.align.is_power_of_two(), "the alignment of `{}` is not a power of two", slot.name);
        }
        if !self.function.is_defined() {
            return Ok(());
        }
        cfg.order().iter().try_for_each(|&block| self.block(block))
    }

    fn kernel(&self, kernel: &Kernel) -> Check {
        let params = self.function.params();
        require!(self.function.result == Type::Void, "a kernel has no result");
        require!(kernel.params.len() == params.len(), "a kernel has one argument record for each parameter");
        let (size, most) = (kernel.sub_group_size(), Kernel::MAX_SUB_GROUP_SIZE);
        require!(size.is_power_of_two() && size <= most, "a sub-group's size is a power of two up to {most}");
        for (record, &param) in kernel.params.iter().zip(params) {
            let ty = self.function[param].ty;
            let fits = match record.kind {
                ParamKind::Scalar => ty.number().is_some(),
                ParamKind::Image(..) => ty == Type::Image,
                ParamKind::Sampler => ty == Type::Sampler,
                ParamKind::Bytes(_) => ty == Type::Pointer(AddressSpace::Constant),
                ParamKind::Buffer { .. } => {
                    matches!(ty, Type::Pointer(AddressSpace::Global | AddressSpace::Constant | AddressSpace::Generic))
                }
                ParamKind::Local { .. } => ty == Type::Pointer(AddressSpace::Local),
            };
            require!(fits, "the argument `{}` cannot be passed as `{ty}`", record.name);
            let may_specialize = ty.address_space().is_none();
            require!(may_specialize || !record.is_specialized, "`{}` is specialized, but not a scalar", record.name);
        }
        Ok(())
    }

    fn block(&mut self, block: Block) -> Check {
        let function = self.function;
        self.site = Some(Site::Label(block));
        for &param in &function[block].params {
            require!(function[param].op == Op::Param, "a block lists an instruction among its parameters");
            require!(function[param].ty != Type::Void, "a parameter cannot be `void`");
            self.define(param, block)?;
        }
        for &value in &function[block].instructions {
            self.site = Some(Site::Instruction(value));
            function[value].operands.iter().try_for_each(|&operand| self.operand(operand, block))?;
            types::check_instruction(self.module, function, &function[value])?;
            self.define(value, block)?;
        }
        self.site = Some(Site::Terminator(block));
        self.terminator(block)
    }

    fn define(&mut self, value: Value, block: Block) -> Check {
        require!(self.definitions[value].replace(block).is_none(), "a value is listed twice");
        Ok(())
    }

    fn operand(&self, value: Value, block: Block) -> Check {
        let ValueData { op, ty, .. } = self.function[value];
        require!(ty != Type::Void, "an operand has no value");
        match op {
            Op::Const(bits) => require!(ty.bits() != 0 && bits <= ty.all_ones(), "a constant is not of type `{ty}`"),
            Op::Undef => {}
            _ => require!(
                self.definitions[value].is_some_and(|definition| self.dominators.dominates(definition, block)),
                "an operand is not defined on every path to its use"
            ),
        }
        Ok(())
    }

    fn terminator(&self, block: Block) -> Check {
        let function = self.function;
        let terminator = &function[block].terminator;
        terminator.uses().try_for_each(|value| self.operand(value, block))?;
        let ty = terminator.operand().map_or(Type::Void, |value| function[value].ty);
        match terminator {
            Terminator::Branch(..) => require!(ty == Type::Bool, "a branch tests a `bool`, not `{ty}`"),
            Terminator::Return(_) => require!(ty == function.result, "the result is `{}`, not `{ty}`", function.result),
            Terminator::Jump(_) | Terminator::Fail(_) | Terminator::Unreachable => {}
        }
        for Edge { target, args } in terminator.edges() {
            require!(*target != Function::ENTRY, "no edge may lead to the entry block");
            let (given, wanted) = (types::of(function, args), types::of(function, &function[*target].params));
            require!(
                given == wanted,
                "an edge passes ({}) to a block that takes ({})",
                types::list(&given),
                types::list(&wanted)
            );
        }
        Ok(())
    }
}
