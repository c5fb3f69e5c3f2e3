//! Reads a module's declarations. Each state space becomes one stretch of memory, whose offsets are its addresses.

mod body;
mod float;
mod integer;
mod memory;
mod syntax;
mod warp;

use anyhow::{Context, Result, bail};
use lanewright_ir::{
    AddressSpace, Function, FunctionId, Global, GlobalData, KernelParam, Layout, Linkage, Module, ParamKind,
    Relocation, Type,
};
use lanewright_opt::{Config, Pass};
use rustc_hash::FxHashMap;

use crate::Kernel;
use syntax::{Kind, Tokens};

/// The IR cannot end a work-item from within a call, so `exit` there ends the launch, as a failure with this message.
pub const EXIT: &str = "exit in a function";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Space {
    Global,
    Const,
    Shared,
    Local,
    Param,
}

#[derive(Clone, Copy)]
struct Variable {
    space: Space,
    /// `None` for dynamic shared memory.
    offset: Option<u64>,
    size: u64,
}

/// No function recurses, so its parameters and its result each have one place in local memory.
#[derive(Clone)]
struct Signature {
    id: FunctionId,
    params: Vec<Variable>,
    results: Vec<Variable>,
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    module: Module,
    /// For global and for constant variables, and a word for each warp with the lanes that have exited.
    memories: [Global; 3],
    /// By [`Space`].
    sizes: [u64; 5],
    variables: FxHashMap<&'a str, Variable>,
    functions: FxHashMap<&'a str, Signature>,
    /// Each with the index of its text in the module.
    complaints: FxHashMap<&'static str, Global>,
    kernels: Vec<Kernel>,
}

/// What every function takes: the kernel's parameters, shared memory, where its dynamic part starts, and local memory.
const HIDDEN: [Type; 4] = {
    use AddressSpace::*;
    [Type::Pointer(Constant), Type::Pointer(Local), Type::I64, Type::Pointer(Private)]
};

pub fn module(text: &str) -> Result<(Module, Vec<Kernel>)> {
    let mut module = Module::default();
    module.files.push("ptx".into());
    let memories = [(AddressSpace::Global, 0), (AddressSpace::Constant, 0), (AddressSpace::Local, 4 * 32)];
    let memories = memories.map(|(space, size)| module.globals.push(blank(space, size)));
    let (variables, functions, complaints, kernels) = Default::default();
    let mut reader = Reader {
        tokens: Tokens::new(text),
        module,
        memories,
        sizes: [0; 5],
        variables,
        functions,
        complaints,
        kernels,
    };
    while !reader.tokens.peek().is_empty() {
        reader.declaration().with_context(|| format!("line {} of the PTX", reader.tokens.line))?;
    }
    let Reader { mut module, sizes, mut kernels, .. } = reader;
    for kernel in &mut kernels {
        kernel.static_shared_bytes = sizes[Space::Shared as usize];
        module.functions[kernel.id]
            .slots
            .values_mut()
            .take(1)
            .for_each(|slot| slot.layout.size = sizes[Space::Local as usize]);
    }
    lanewright_ir::verify(&module)?;
    // Registers are variables so far, which the interpreter is slow with.
    lanewright_opt::run_passes(&mut module, &[Pass::named("promote-locals")?], None, &Config::default())?;
    Ok((module, kernels))
}

fn blank(space: AddressSpace, size: u64) -> GlobalData {
    let (name, layout) = (format!("{space:?}"), Layout { size, align: 256 });
    GlobalData { name, linkage: Linkage::Internal, space, layout, contents: Vec::new(), relocations: Vec::new() }
}

impl<'a> Reader<'a> {
    fn declaration(&mut self) -> Result<()> {
        match self.tokens.take() {
            ".version" | ".target" | ".address_size" | ".file" => self.tokens.skip_line(),
            ".visible" | ".extern" | ".weak" | ";" => {}
            ".entry" => self.kernel()?,
            ".func" => self.function()?,
            ".global" => _ = self.variable(Space::Global)?,
            ".const" => _ = self.variable(Space::Const)?,
            ".shared" => _ = self.variable(Space::Shared)?,
            other => bail!("`{other}` starts no declaration"),
        }
        Ok(())
    }

    fn variable(&mut self, space: Space) -> Result<Variable> {
        let (mut align, mut element) = (1, 0);
        while let Some(word) = self.tokens.peek().strip_prefix('.') {
            self.tokens.take();
            match (word, Kind::named(word)) {
                ("align", _) => align = self.tokens.integer()? as u64,
                (_, Ok(kind)) => element = u64::from(kind.ty.bytes()),
                _ => {}
            }
        }
        let name = self.tokens.take();
        let count = if self.tokens.eat("[") { self.tokens.list("]", Tokens::integer)?.pop() } else { Some(1) };
        let size = element * count.unwrap_or(0) as u64;
        let end = &mut self.sizes[space as usize];
        let variable = match self.variables.get(name) {
            Some(&declared) if space == Space::Global => declared,
            _ => Variable { space, offset: count.map(|_| end.next_multiple_of(align.max(element))), size },
        };
        *end = (variable.offset.unwrap_or(0) + size).max(*end);
        self.variables.insert(name, variable);
        if let (Space::Global | Space::Const, Some(offset)) = (space, variable.offset) {
            self.module.globals[self.memories[space as usize]].layout.size = self.sizes[space as usize];
            if self.tokens.eat("=") {
                self.initialize(self.memories[space as usize], offset, element)?;
            }
        }
        Ok(variable)
    }

    fn initialize(&mut self, memory: Global, start: u64, width: u64) -> Result<()> {
        let element = |tokens: &mut Tokens<'a>| {
            let target = tokens.eat("generic").then(|| [tokens.take(), tokens.take(), tokens.take()][1]);
            Ok((target, if target.is_none() || tokens.eat("+") { tokens.integer()? } else { 0 }))
        };
        let elements =
            if self.tokens.eat("{") { self.tokens.list("}", element)? } else { vec![element(&mut self.tokens)?] };
        let data = &mut self.module.globals[memory];
        data.contents.resize(data.layout.size as usize, 0);
        for ((target, mut bits), offset) in elements.into_iter().zip((start..).step_by(width as usize)) {
            if let Some(target) = target {
                let target = self.variables.get(target).with_context(|| format!("`{target}` is not declared"))?;
                bits += target.offset.unwrap_or(0) as i64;
                data.relocations.push(Relocation { offset, target: self.memories[target.space as usize] });
            }
            data.contents[offset as usize..][..width as usize].copy_from_slice(&bits.to_le_bytes()[..width as usize]);
        }
        Ok(())
    }

    fn params(&mut self, space: Space) -> Result<Vec<Variable>> {
        let mut params = Vec::new();
        if self.tokens.eat("(") {
            while !self.tokens.eat(")") {
                params.push(self.variable(space)?);
                self.tokens.eat(",");
            }
        }
        Ok(params)
    }

    fn kernel(&mut self) -> Result<()> {
        self.sizes[Space::Param as usize] = 0;
        let (name, params) = (self.tokens.take(), self.params(Space::Param)?);
        let mut required_block = None;
        if self.tokens.eat(".reqntid") {
            required_block = self.tokens.list("{", |tokens| Ok(tokens.integer()? as u32))?.try_into().ok();
        } else {
            self.tokens.expect("{")?;
        }
        let mut function = Function::new(name, &HIDDEN[..3], Type::Void);
        let kinds = [ParamKind::Buffer { element_size: 1 }, ParamKind::Local { element_size: 1 }, ParamKind::Scalar];
        let described = kinds.map(|kind| KernelParam {
            name: format!("{kind:?}"),
            kind,
            type_name: String::new(),
            element_name: None,
            is_const: false,
            is_volatile: false,
            is_restrict: false,
            is_specialized: false,
        });
        function.kernel = Some(lanewright_ir::Kernel {
            params: described.into(),
            required_sub_group_size: Some(32),
            ..Default::default()
        });
        body::read(self, &mut function)?;
        let params = params.iter().map(|param| (param.offset.unwrap_or(0) as usize, param.size as usize)).collect();
        let id = self.module.functions.push(function);
        self.kernels.push(Kernel { name: name.into(), params, required_block, id, static_shared_bytes: 0 });
        Ok(())
    }

    /// A definition that follows a prototype takes the prototype's places.
    fn function(&mut self) -> Result<()> {
        let (results, name, params) = (self.params(Space::Local)?, self.tokens.take(), self.params(Space::Local)?);
        let mut function = Function::new(name, &HIDDEN, Type::Void);
        let declare = || Signature {
            id: self.module.functions.push(function.clone()),
            params: params.clone(),
            results: results.clone(),
        };
        let first = self.functions.entry(name).or_insert_with(declare).clone();
        for (own, earlier) in params.iter().chain(&results).zip(first.params.iter().chain(&first.results)) {
            let is_own = |variable: &&mut Variable| variable.space == Space::Local && variable.offset == own.offset;
            self.variables.values_mut().filter(is_own).for_each(|variable| *variable = *earlier);
        }
        if self.tokens.eat("{") {
            body::read(self, &mut function)?;
            self.module.functions[first.id] = function;
        }
        Ok(())
    }
}
