//! Parses a function. Values and blocks may have any names, and may be used before they are defined.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::lexer::{Fault, Lexer, Parsed};
use super::parse::{Names, Spans, Table, alignment, layout, space};
use super::{FLAGS, INLININGS, LINKAGES, meaning};
use crate::verify::Site;
use crate::*;

/// "function" symbol "(" param,* ")" (":" type)? LINKAGE? INLINING? "{" kernel? slot* block* "}"
pub fn parse_function<'a>(lexer: &mut Lexer<'a>, names: &Names<'a>) -> Parsed<(Function, Spans)> {
    let spans = Spans::from_iter([(None, lexer.span())]);
    let function = Function::new(lexer.symbol()?.0, &[], Type::Void);
    let (slots, values, blocks) = Default::default();
    let mut parser = Parser { names, function, spans, slots, values, blocks };
    parser.signature(lexer)?;
    if lexer.eat("kernel") {
        parser.function.kernel = Some(kernel(lexer)?);
    }
    while lexer.eat("slot") {
        parser.function.slots.push(SlotData { name: parser.slots.declare(lexer)?, layout: layout(lexer)? });
        lexer.end_line()?;
    }
    if parser.function.is_defined() {
        parser.blocks.0.insert(lexer.token, (Function::ENTRY, Some(lexer.span())));
        parser.block(lexer)?;
        while lexer.token != "}" {
            parser.block(lexer)?;
        }
    }
    lexer.expect("}")?;
    parser.values.check_defined("value")?;
    parser.blocks.check_defined("block")?;
    Ok((parser.function, parser.spans))
}

struct Parser<'a, 'n> {
    names: &'n Names<'a>,
    function: Function,
    spans: Spans,
    slots: Table<Slot>,
    values: Locals<'a, Value>,
    blocks: Locals<'a, Block>,
}

/// Each name's handle, and its first use for as long as it has no definition.
struct Locals<'a, K>(FxHashMap<&'a str, (K, Option<Range<usize>>)>);

impl<K> Default for Locals<'_, K> {
    fn default() -> Self {
        Locals(FxHashMap::default())
    }
}

impl<'a, K: Copy> Locals<'a, K> {
    fn mention(&mut self, lexer: &mut Lexer<'a>, what: &str, create: impl FnOnce() -> K) -> Parsed<K> {
        let span = lexer.span();
        Ok(self.0.entry(lexer.word(what)?).or_insert_with(|| (create(), Some(span))).0)
    }

    fn define(&mut self, lexer: &mut Lexer<'a>, what: &str, create: impl FnOnce() -> K) -> Parsed<K> {
        let (start, handle) = (*lexer, self.mention(lexer, what, create)?);
        match self.0.get_mut(start.token).and_then(|(_, first_use)| first_use.take()) {
            Some(_) => Ok(handle),
            None => start.fault(format!("`{}` is defined twice", start.token)),
        }
    }

    fn check_defined(&self, kind: &str) -> Parsed<()> {
        let undefined = self.0.iter().filter_map(|(name, (_, first_use))| Some((name, first_use.clone()?)));
        match undefined.min_by_key(|(_, span)| span.start) {
            Some((name, span)) => Err(Fault { message: format!("the {kind} `{name}` is not defined"), span }),
            None => Ok(()),
        }
    }
}

impl<'a> Parser<'a, '_> {
    fn signature(&mut self, lexer: &mut Lexer<'a>) -> Parsed<()> {
        lexer.expect("(")?;
        self.function[Function::ENTRY].params = lexer.list(|lexer| self.param(lexer))?;
        if lexer.eat(":") {
            self.function.result = self.names.ty(lexer)?;
        }
        self.function.linkage = lexer.take_if(|word| meaning(&LINKAGES, word)).unwrap_or(Linkage::Exported);
        self.function.inlining = lexer.take_if(|word| meaning(&INLININGS, word)).unwrap_or(Inlining::Unspecified);
        lexer.expect("{")?;
        lexer.end_line()
    }

    /// param = definition location
    fn param(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Value> {
        let param = self.definition(lexer)?;
        self.function[param].location = location(lexer)?;
        Ok(param)
    }

    /// definition = NAME ":" type
    fn definition(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Value> {
        let value = self.values.define(lexer, "a value's name", || blank_value(&mut self.function))?;
        lexer.expect(":")?;
        self.function[value].ty = self.names.ty(lexer)?;
        Ok(value)
    }

    /// block = NAME ("(" param,* ")")? ":" "cold"? ("unroll" ("fully" | COUNT))? instruction* terminator
    fn block(&mut self, lexer: &mut Lexer<'a>) -> Parsed<()> {
        let span = lexer.span();
        let block = self.blocks.define(lexer, "a block's name", || self.function.add_block())?;
        self.spans.insert(Some(Site::Label(block)), span);
        if block != Function::ENTRY && lexer.eat("(") {
            self.function[block].params = lexer.list(|lexer| self.param(lexer))?;
        }
        lexer.expect(":")?;
        self.function[block].cold = lexer.eat("cold");
        if lexer.eat("unroll") {
            self.function[block].unroll =
                if lexer.eat("fully") { Unroll::Fully } else { Unroll::Times(lexer.number()?) };
        }
        loop {
            lexer.end_line()?;
            let span = lexer.span();
            if let Some(terminator) = self.terminator(lexer)? {
                self.spans.insert(Some(Site::Terminator(block)), span);
                self.function[block].terminator = terminator;
                self.function[block].location = location(lexer)?;
                return lexer.end_line();
            }
            let instruction = self.instruction(lexer)?;
            self.spans.insert(Some(Site::Instruction(instruction)), span);
            self.function[block].instructions.push(instruction);
        }
    }

    /// instruction = (definition "=")? op FLAG* operand,* location
    fn instruction(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Value> {
        let value = if lexer.peek(1) == ":" && lexer.peek(3) == "=" {
            let value = self.definition(lexer)?;
            lexer.expect("=")?;
            value
        } else {
            blank_value(&mut self.function)
        };
        self.function[value].op = self.op(lexer)?;
        while let Some(flag) = lexer.take_if(|word| meaning(&FLAGS, word)) {
            self.function[value].flags |= flag;
        }
        let mut more = has_operand(lexer);
        while more {
            let operand = self.operand(lexer)?;
            self.function[value].operands.push(operand);
            more = lexer.eat(",");
        }
        self.function[value].location = location(lexer)?;
        Ok(value)
    }

    fn op(&self, lexer: &mut Lexer<'a>) -> Parsed<Op> {
        let start = *lexer;
        Ok(match lexer.advance() {
            "icmp" => Op::ICmp(one_of(lexer, IntCondition::ALL, IntCondition::name)?),
            "fcmp" => Op::FCmp(one_of(lexer, FloatCondition::ALL, FloatCondition::name)?),
            "estimate" => Op::Estimate(one_of(lexer, Estimate::ALL, Estimate::name)?),
            "round" => Op::Round(one_of(lexer, Rounding::ALL, Rounding::name)?),
            "extract" => Op::Extract(lexer.number()?),
            "insert" => Op::Insert(lexer.number()?),
            "slot_address" => Op::SlotAddress(self.slots.find(lexer)?),
            "global_address" => Op::GlobalAddress(self.names.globals.find(lexer)?),
            "call" => Op::Call(self.names.functions.find(lexer)?),
            "is_in_space" => Op::IsInSpace(space(lexer)?),
            "load" => Op::Load(access(lexer)?),
            "store" => Op::Store(access(lexer)?),
            name @ ("copy" | "zero") => {
                lexer.expect("size")?;
                let (size, access) = (lexer.number()?, access(lexer)?);
                if name == "copy" { Op::Copy(access, size) } else { Op::Zero(access, size) }
            }
            "atomic" => Op::Atomic(one_of(lexer, AtomicKind::ALL, AtomicKind::name)?, ordering(lexer)?),
            "compare_exchange" => Op::CompareExchange(ordering(lexer)?),
            "fence" => Op::Fence(ordering(lexer)?),
            "view_head" => Op::ViewHead(alignment(lexer)?),
            "view_tail" => Op::ViewTail(alignment(lexer)?),
            "array_extent" => Op::ArrayExtent(lexer.number()?),
            "sub_group" => Op::SubGroup(one_of(lexer, SubGroupQuery::ALL, SubGroupQuery::name)?),
            "shuffle" => Op::Shuffle(one_of(lexer, Shuffle::ALL, Shuffle::name)?),
            "assert" => Op::Assert(self.names.globals.find(lexer)?),
            "work_item" => Op::WorkItem(one_of(lexer, Query::ALL, Query::name)?, lexer.number()?),
            name => {
                return Op::without_immediates(name).map_or_else(|| start.expected("an operation or a terminator"), Ok);
            }
        })
    }

    /// terminator = "jump" edge | "branch" operand "," edge "," edge | "return" operand?
    ///     | "fail" STRING | "unreachable"
    fn terminator(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Option<Terminator>> {
        Ok(Some(if lexer.eat("jump") {
            Terminator::Jump(self.edge(lexer)?)
        } else if lexer.eat("branch") {
            let condition = self.operand(lexer)?;
            let mut edge = || lexer.expect(",").and_then(|()| self.edge(lexer));
            Terminator::Branch(condition, [edge()?, edge()?])
        } else if lexer.eat("return") {
            Terminator::Return(has_operand(lexer).then(|| self.operand(lexer)).transpose()?)
        } else if lexer.eat("fail") {
            Terminator::Fail(lexer.string()?.into())
        } else if lexer.eat("unreachable") {
            Terminator::Unreachable
        } else {
            return Ok(None);
        }))
    }

    /// edge = NAME ("(" operand,* ")")?
    fn edge(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Edge> {
        let target = self.blocks.mention(lexer, "a block's name", || self.function.add_block())?;
        let args = if lexer.eat("(") { lexer.list(|lexer| self.operand(lexer))? } else { Vec::new() };
        Ok(Edge::new(target, &args))
    }

    /// operand = NAME | "true" | "false" | type (NUMBER | "undef")
    fn operand(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Value> {
        if let Some(truth) = lexer.take_if(|word| word.parse::<bool>().ok()) {
            return Ok(self.function.constant(Type::Bool, truth.into()));
        }
        let Some(ty) = lexer.take_if(|word| self.names.as_type(word)) else {
            return self.values.mention(lexer, "an operand", || blank_value(&mut self.function));
        };
        if lexer.eat("undef") {
            return Ok(self.function.undef(ty));
        }
        let bits = lexer.take(&format!("a constant of type `{ty}`"), |word| constant(ty, word))?;
        Ok(self.function.constant(ty, bits))
    }
}

fn blank_value(function: &mut Function) -> Value {
    function.add_value(Op::Param, Type::Void, &[], Location::UNKNOWN)
}

fn has_operand(lexer: &Lexer) -> bool {
    !lexer.at_line_end() && (lexer.token != "at" || lexer.peek(2) != ":")
}

/// Hexadecimal gives the bits themselves, also for a float.
fn constant(ty: Type, word: &str) -> Option<u64> {
    match (ty, word.strip_prefix("0x")) {
        _ if ty.bytes() == 0 => None,
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= ty.all_ones()),
        (Type::F32, None) => Some(word.parse::<f32>().ok()?.to_bits().into()),
        (Type::F16 | Type::F64, None) => Some(float_bits(ty, word.parse().ok()?)),
        (_, None) => {
            let number: i128 = word.parse().ok()?;
            (-(1 << (ty.bits() - 1))..=ty.all_ones().into()).contains(&number).then_some(number as u64)
        }
    }
}

/// kernel = "kernel" ("group" X Y Z)? ("sub_group" SIZE)? "short_groups"? ("attributes" STRING)? argument*
fn kernel(lexer: &mut Lexer) -> Parsed<Kernel> {
    let mut kernel = Kernel::default();
    if lexer.eat("group") {
        kernel.required_group_size = Some([lexer.number()?, lexer.number()?, lexer.number()?]);
    }
    kernel.required_sub_group_size = lexer.eat("sub_group").then(|| lexer.number()).transpose()?;
    kernel.allows_short_groups = lexer.eat("short_groups");
    kernel.attributes = lexer.eat("attributes").then(|| lexer.string()).transpose()?.unwrap_or_default();
    lexer.end_line()?;
    while lexer.eat("argument") {
        kernel.params.push(argument(lexer)?);
        lexer.end_line()?;
    }
    Ok(kernel)
}

/// "argument" NAME TYPE ("scalar" | "bytes" layout | "buffer" SIZE | "local" SIZE | "image" KIND ACCESS | "sampler")
///     ("of" ELEMENT)? QUALIFIER*
fn argument(lexer: &mut Lexer) -> Parsed<KernelParam> {
    let (name, type_name, start) = (lexer.string()?, lexer.string()?, *lexer);
    let kind = match lexer.advance() {
        "scalar" => ParamKind::Scalar,
        "bytes" => ParamKind::Bytes(layout(lexer)?),
        "buffer" => ParamKind::Buffer { element_size: lexer.number()? },
        "local" => ParamKind::Local { element_size: lexer.number()? },
        "image" => ParamKind::Image(
            one_of(lexer, ImageKind::ALL, ImageKind::name)?,
            one_of(lexer, ImageAccess::ALL, ImageAccess::name)?,
        ),
        "sampler" => ParamKind::Sampler,
        _ => return start.expected("`scalar`, `bytes`, `buffer`, `local`, `image` or `sampler`"),
    };
    let element_name = lexer.eat("of").then(|| lexer.string()).transpose()?;
    let [is_const, is_volatile, is_restrict, is_specialized] =
        ["const", "volatile", "restrict", "specialized"].map(|word| lexer.eat(word));
    Ok(KernelParam { name, kind, type_name, element_name, is_const, is_volatile, is_restrict, is_specialized })
}

/// location = ("at" LINE ":" COLUMN ("in" FILE)?)?
fn location(lexer: &mut Lexer) -> Parsed<Location> {
    if !lexer.eat("at") {
        return Ok(Location::UNKNOWN);
    }
    let line = lexer.number()?;
    lexer.expect(":")?;
    let column = lexer.number()?;
    let file = if lexer.eat("in") { lexer.number()? } else { 0 };
    Ok(Location { file: File::from_bits(file), line, column })
}

/// access = alignment "volatile"?
fn access(lexer: &mut Lexer) -> Parsed<Access> {
    let aligned = Access::aligned(alignment(lexer)?);
    Ok(Access { volatile: lexer.eat("volatile"), ..aligned })
}

fn ordering(lexer: &mut Lexer) -> Parsed<Ordering> {
    Ok(Ordering {
        order: one_of(lexer, MemoryOrder::ALL, MemoryOrder::name)?,
        scope: one_of(lexer, Scope::ALL, Scope::name)?,
    })
}

fn one_of<T: Copy>(lexer: &mut Lexer, all: &[T], name: fn(T) -> &'static str) -> Parsed<T> {
    lexer.take_if(|word| all.iter().copied().find(|&item| name(item) == word)).map_or_else(
        || lexer.expected(&format!("one of {}", all.iter().map(|&item| name(item)).collect::<Vec<_>>().join(", "))),
        Ok,
    )
}
