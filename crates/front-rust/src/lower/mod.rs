//! Turns definitions into IR.
//!
//! Every variable is a slot, and every reference a generic pointer; the optimizer makes registers and specific address
//! spaces of them. Types flow from the leaves of the tree upward, and a fact is read only where they cannot.
//!
//! A device function becomes one IR function for each list of argument types. Closures and iterators have no form of
//! their own in the IR, so they are expanded where they are used, and so is a function that is given a closure.

mod calls;
mod casts;
pub mod constants;
mod control;
mod emit;
mod expressions;
mod intrinsics;
mod kernel;
mod methods;
mod operators;
mod patterns;
mod places;
mod print;

use std::rc::Rc;

use lanewright_ir::{self as ir, Block, FunctionId, Location, Module, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use kernel::{GROUP, kernel};

use crate::tree::{self, Position, Probe};
use crate::{Definition, Error, Fact, Type};

/// Why lowering an expression gave no value.
enum Stop {
    /// Control does not get past it, and the current block has ended.
    Diverged,
    Error(Box<Error>),
}

type Lowered<T> = Result<T, Stop>;

/// A value, as one IR value for each of its type's leaves.
#[derive(Clone)]
struct Typed {
    ty: Type,
    leaves: SmallVec<[Value; 4]>,
}

/// Somewhere in memory.
#[derive(Clone)]
struct Place {
    ty: Type,
    pointer: Value,
    /// Of an array or a slice.
    length: Option<Value>,
    /// If this is a row of a private array of arrays: that, as an IR array, and the indices that led here.
    row_of: Option<(Value, SmallVec<[Value; 3]>)>,
}

struct Lowerer {
    module: Module,
    body: Body,
    location: Location,
    checks_bounds: bool,
    /// One for each call that has been lowered. Closures refer to theirs, so none is removed.
    frames: Vec<Frame>,
    frame: usize,
    closures: Vec<(&'static tree::Closure, usize)>,
    /// The definitions whose bodies are being lowered, by address.
    active: Vec<usize>,
    definitions: FxHashMap<usize, Rc<Definition>>,
    /// With the type of the result, if the function returns.
    instances: FxHashMap<(usize, Vec<Type>), (FunctionId, Option<Type>)>,
    library: FxHashMap<String, FunctionId>,
    tables: FxHashMap<(ir::AddressSpace, u32, Vec<u8>), ir::Global>,
}

/// The IR function that is being written.
struct Body {
    function: ir::Function,
    block: Block,
    /// Where control goes after the entry, which holds only the addresses of slots.
    start: Block,
    /// The loops and labelled blocks around this point.
    targets: Vec<control::Target>,
    /// Where `return` goes, for each function or closure around this point.
    returns: Vec<control::Join>,
    /// The counters of loops that are written out, by their addresses.
    counters: FxHashMap<Value, Value>,
}

#[derive(Clone)]
struct Frame {
    definition: Rc<Definition>,
    variables: Vec<Option<Place>>,
    file: ir::File,
    /// The call, if the function tracks its caller.
    caller: Option<Location>,
}

impl Typed {
    fn new(ty: Type, leaves: &[Value]) -> Typed {
        Typed { ty, leaves: leaves.into() }
    }

    fn unit() -> Typed {
        Typed::new(Type::unit(), &[])
    }

    fn usize(value: Value) -> Typed {
        Typed::new(Type::USIZE, &[value])
    }

    fn bool(value: Value) -> Typed {
        Typed::new(Type::BOOL, &[value])
    }

    fn of_parts(ty: Type, parts: &[Typed]) -> Typed {
        Typed { ty, leaves: parts.iter().flat_map(|part| &part.leaves).copied().collect() }
    }

    fn tuple(parts: &[Typed]) -> Typed {
        Typed::of_parts(Type::tuple(parts.iter().map(|part| part.ty.clone())), parts)
    }

    fn field(&self, index: usize) -> Typed {
        let fields = self.ty.fields();
        let start = fields[..index].iter().map(|field| field.ty.leaf_count()).sum();
        Typed::new(fields[index].ty.clone(), &self.leaves[start..][..fields[index].ty.leaf_count()])
    }

    /// A scalar, or the index of an enum's variant.
    fn first(&self) -> Value {
        self.leaves[0]
    }
}

impl Lowerer {
    fn new(body: Body, checks_bounds: bool) -> Lowerer {
        Lowerer {
            module: Module::default(),
            body,
            location: Location::UNKNOWN,
            checks_bounds,
            frames: Vec::new(),
            frame: 0,
            closures: Vec::new(),
            active: Vec::new(),
            definitions: FxHashMap::default(),
            instances: FxHashMap::default(),
            library: FxHashMap::default(),
            tables: FxHashMap::default(),
        }
    }

    fn add_frame(&mut self, definition: Rc<Definition>) -> usize {
        let function = definition.function;
        let known = self.module.files.iter().find(|(_, name)| *name == function.file).map(|(file, _)| file);
        let caller = (function.inline == tree::Inline::TrackingCaller).then_some(self.location);
        let file = known.or(caller.map(|at| at.file)).unwrap_or_else(|| self.module.files.push(function.file.into()));
        self.frames.push(Frame { variables: vec![None; function.variables.len()], definition, file, caller });
        self.frames.len() - 1
    }

    /// Runs `work` with the code that it emits located here.
    fn at<T>(&mut self, Position(line, column): Position, work: impl FnOnce(&mut Self) -> T) -> T {
        let Frame { file, caller, .. } = self.frames[self.frame];
        let outer = std::mem::replace(&mut self.location, caller.unwrap_or(Location { file, line, column }));
        // Expressions and calls nest as deeply as the user likes, and the stack is that of whoever launches.
        let result = stacker::maybe_grow(256 << 10, 2 << 20, || work(self));
        self.location = outer;
        result
    }

    fn fact(&self, probe: Probe) -> &Fact {
        &self.frames[self.frame].definition.facts[probe]
    }

    fn type_if_known(&self, probe: Probe) -> Option<Type> {
        if let Fact::Type(ty) = self.fact(probe) { Some(ty.clone()) } else { None }
    }

    fn ty(&self, probe: Probe) -> Lowered<Type> {
        self.type_if_known(probe).ok_or_else(|| self.error("this has a type that kernels cannot use"))
    }

    fn error(&self, message: impl Into<String>) -> Stop {
        Stop::Error(Box::new(Error { message: message.into(), location: self.module.describe(self.location) }))
    }
}

/// Tells an expression that diverged from one that is wrong.
fn reached<T>(outcome: Lowered<T>) -> Lowered<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(error) => Err(error),
    }
}
