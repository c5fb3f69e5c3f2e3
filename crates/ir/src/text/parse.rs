//! Parses a module: its files, types and globals. Each function stands under the grammar rule that it reads.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::lexer::{Fault, Lexer, Parsed, Symbol};
use super::parse_function::parse_function;
use super::{SCALARS, SPACES, VARIABLE_LINKAGES, VERSION, meaning};
use crate::verify::Site;
use crate::*;

const MAX_TYPE_DEPTH: u32 = 1024;

/// Reads and verifies a module.
pub fn parse(file_name: &str, text: &str) -> Result<Module, Diagnostics> {
    module(&mut Lexer::new(text))
        .map_err(|fault| Diagnostic::error(fault.message).at(file_name, text, fault.span).into())
}

/// Where the parts of a function stand in the text. `None` is the function as a whole.
pub type Spans = FxHashMap<Option<Site>, Range<usize>>;

/// The names that a module declares.
#[derive(Default)]
pub struct Names<'a> {
    types: FxHashMap<&'a str, Type>,
    pub globals: Table<Global>,
    pub functions: Table<FunctionId>,
}

/// Handles in the order of their symbols' declarations.
pub struct Table<K>(FxHashMap<Symbol, K>);

impl<K> Default for Table<K> {
    fn default() -> Self {
        Table(FxHashMap::default())
    }
}

impl<K: EntityRef> Table<K> {
    pub fn declare(&mut self, lexer: &mut Lexer) -> Parsed<String> {
        let (start, symbol) = (*lexer, lexer.symbol()?);
        match self.0.insert(symbol.clone(), K::new(self.0.len())) {
            Some(_) => start.fault(format!("`@{}` is declared twice", symbol.0)),
            None => Ok(symbol.0),
        }
    }

    pub fn find(&self, lexer: &mut Lexer) -> Parsed<K> {
        let (start, symbol) = (*lexer, lexer.symbol()?);
        self.0.get(&symbol).map_or_else(|| start.fault(format!("`@{}` is not declared", symbol.0)), |&found| Ok(found))
    }
}

/// module = "lir" VERSION (file | type | global | function)*
fn module(lexer: &mut Lexer) -> Parsed<Module> {
    let start = lexer.span();
    lexer.expect("lir")?;
    lexer.take(&format!("format version {VERSION}"), |token| (token.parse() == Ok(VERSION)).then_some(()))?;
    lexer.end_line()?;
    let mut names = Names::declared_in(*lexer)?;
    let mut module = Module::default();
    let mut depths = SecondaryMap::new();
    let mut spans = Vec::new();
    while !lexer.token.is_empty() {
        if lexer.eat("file") {
            module.files.push(lexer.string()?);
        } else if lexer.eat("type") {
            type_definition(lexer, &mut names, &mut module.types, &mut depths)?;
        } else if lexer.eat("global") {
            module.globals.push(global(lexer, &names)?);
        } else if lexer.eat("function") {
            let (function, function_spans) = parse_function(lexer, &names)?;
            module.functions.push(function);
            spans.push(function_spans);
        } else {
            return lexer.expected("`file`, `type`, `global` or `function`");
        }
        lexer.end_line()?;
    }
    verify(&module).map_err(|error| {
        let spans = error.function.map(|function| &spans[function.index()]);
        let span = spans.and_then(|spans| spans.get(&error.site).or(spans.get(&None)));
        Fault { message: error.message, span: span.cloned().unwrap_or(start) }
    })?;
    Ok(module)
}

impl<'a> Names<'a> {
    /// Looks ahead for globals and functions, since they may be used before they are declared.
    fn declared_in(mut lexer: Lexer<'a>) -> Parsed<Names<'a>> {
        let mut names = Names::default();
        while !lexer.token.is_empty() {
            if lexer.peek(1) == "@" && lexer.eat("global") {
                names.globals.declare(&mut lexer)?;
            } else if lexer.peek(1) == "@" && lexer.eat("function") {
                names.functions.declare(&mut lexer)?;
            }
            lexer.skip_line();
        }
        Ok(names)
    }

    /// type = SCALAR | "ptr." SPACE | NUMBER "x" LENGTH | NAME
    pub fn as_type(&self, word: &str) -> Option<Type> {
        let vector = || {
            let (number, length) = word.split_once('x')?;
            let length = length.parse().ok().filter(|length| (2..=16).contains(length))?;
            Some(Type::Vector(meaning(&SCALARS, number)?.number()?, length))
        };
        meaning(&SCALARS, word)
            .or_else(|| meaning(&SPACES, word.strip_prefix("ptr.")?).map(Type::Pointer))
            .or_else(vector)
            .or_else(|| self.types.get(word).copied())
    }

    pub fn ty(&self, lexer: &mut Lexer) -> Parsed<Type> {
        lexer.take("a type", |word| self.as_type(word))
    }

    fn memory_type(&self, lexer: &mut Lexer) -> Parsed<Type> {
        lexer.take("a type that can be in memory", |word| {
            self.as_type(word).filter(|ty| !matches!(ty, Type::Void | Type::Bool))
        })
    }
}

/// "type" NAME "=" ("struct" layout "(" (OFFSET ":" type),* ")" | "array" type LENGTH | "view" type SPACE
///     | "ndarray" type RANK)
fn type_definition<'a>(
    lexer: &mut Lexer<'a>,
    names: &mut Names<'a>,
    types: &mut TypeTable,
    depths: &mut SecondaryMap<CompositeId, u32>,
) -> Parsed<()> {
    let (start, name) = (*lexer, lexer.word("a name")?);
    if names.as_type(name).is_some() {
        return start.fault(format!("`{name}` is a type already"));
    }
    lexer.expect("=")?;
    let mut depth = 1;
    let mut part = |lexer: &mut Lexer| {
        let ty = names.memory_type(lexer)?;
        if let Type::Composite(id) = ty {
            depth = depth.max(depths[id] + 1);
        }
        Ok(ty)
    };
    let composite = if lexer.eat("struct") {
        let layout = layout(lexer)?;
        lexer.expect("(")?;
        let fields = lexer.list(|lexer| {
            let offset = lexer.number()?;
            lexer.expect(":")?;
            Ok(Field { offset, ty: part(lexer)? })
        })?;
        Composite::Struct { fields, layout }
    } else if lexer.eat("array") {
        Composite::Array { element: part(lexer)?, length: lexer.number()? }
    } else if lexer.eat("view") {
        Composite::View { element: part(lexer)?, space: space(lexer)? }
    } else if lexer.eat("ndarray") {
        Composite::NdArray { element: part(lexer)?, rank: lexer.number()? }
    } else {
        return lexer.expected("`struct`, `array`, `view` or `ndarray`");
    };
    if depth > MAX_TYPE_DEPTH {
        return start.fault(format!("types nest more than {MAX_TYPE_DEPTH} deep"));
    }
    crate::verify::check_composite(types, &composite).or_else(|message| start.fault(message))?;
    let ty = types.intern(composite);
    if let Type::Composite(id) = ty {
        depths[id] = depth;
    }
    names.types.insert(name, ty);
    Ok(())
}

/// "global" symbol SPACE layout ("exported" | "imported")? ("bytes" HEX)? ("relocate" OFFSET symbol)*
fn global(lexer: &mut Lexer, names: &Names) -> Parsed<GlobalData> {
    let start = *lexer;
    let (name, space, layout) = (lexer.symbol()?.0, space(lexer)?, layout(lexer)?);
    let linkage = lexer.take_if(|word| meaning(&VARIABLE_LINKAGES, word)).unwrap_or(Linkage::Internal);
    let mut global = GlobalData { name, linkage, space, layout, contents: Vec::new(), relocations: Vec::new() };
    if lexer.eat("bytes") {
        global.contents = lexer.take("pairs of hexadecimal digits", |word| {
            (0..word.len()).step_by(2).map(|at| u8::from_str_radix(word.get(at..at + 2)?, 16).ok()).collect()
        })?;
    }
    while lexer.eat("relocate") {
        global.relocations.push(Relocation { offset: lexer.number()?, target: names.globals.find(lexer)? });
    }
    crate::verify::check_global(&global).or_else(|message| start.fault(message))?;
    Ok(global)
}

pub fn space(lexer: &mut Lexer) -> Parsed<AddressSpace> {
    lexer.take("an address space", |word| meaning(&SPACES, word))
}

/// layout = "size" BYTES alignment
pub fn layout(lexer: &mut Lexer) -> Parsed<Layout> {
    lexer.expect("size")?;
    Ok(Layout { size: lexer.number()?, align: alignment(lexer)? })
}

/// alignment = "align" BYTES
pub fn alignment(lexer: &mut Lexer) -> Parsed<u32> {
    lexer.expect("align")?;
    lexer.take("a power of two", |word| word.parse().ok().filter(|align: &u32| align.is_power_of_two()))
}
