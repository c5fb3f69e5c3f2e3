//! Reads a function's statements: its registers, its control flow, and the operands of every instruction.

use anyhow::{Context, Result, bail};
use lanewright_ir::{
    Access, AddressSpace, Block, Builder, Function, GlobalData, IntCondition, Layout, Location, Op, Query, Slot,
    SlotData, SubGroupQuery, Terminator, Type, Value,
};
use lanewright_opt::reinterpret;
use rustc_hash::FxHashMap;

use super::syntax::{Kind, Operand, Tokens, number};
use super::{EXIT, HIDDEN, Reader, Space, blank};

pub(super) struct Body<'r, 'a> {
    pub reader: &'r mut Reader<'a>,
    pub builder: Builder<'r>,
    pub hidden: [Value; 4],
    /// Each holds its bits as an `i64`, with zeros above its width.
    registers: FxHashMap<String, (Slot, Type)>,
    labels: FxHashMap<&'a str, Block>,
}

pub(super) struct Instruction<'a> {
    pub name: &'a str,
    pub modifiers: Vec<&'a str>,
    pub kinds: Vec<Kind>,
    pub operands: Vec<Operand<'a>>,
}

impl Instruction<'_> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn kind(&self) -> Result<Kind> {
        self.kinds.first().copied().context("an instruction with no type")
    }
}

/// From after the opening brace.
pub(super) fn read(reader: &mut Reader, function: &mut Function) -> Result<()> {
    let mut hidden = function.params().to_vec();
    let mut builder = Builder::new(function, Function::ENTRY);
    if hidden.len() < HIDDEN.len() {
        let local =
            builder.function.slots.push(SlotData { name: "local".into(), layout: Layout { size: 0, align: 256 } });
        hidden.push(builder.emit(Op::SlotAddress(local), HIDDEN[3], &[]));
    }
    let hidden = hidden.try_into().expect("four values");
    let mut body = Body { reader, builder, hidden, registers: FxHashMap::default(), labels: FxHashMap::default() };
    let mut depth = 1;
    while depth > 0 {
        let word = body.reader.tokens.take();
        body.builder.location = Location { line: body.reader.tokens.line, column: 1, ..Location::UNKNOWN };
        match word {
            "{" => depth += 1,
            "}" => depth -= 1,
            _ => body.statement(word)?,
        }
    }
    body.leave("ret");
    Ok(())
}

impl<'a> Body<'_, 'a> {
    fn statement(&mut self, word: &'a str) -> Result<()> {
        match word {
            "" => bail!("the function has no end"),
            ";" => {}
            ".loc" | ".pragma" => self.reader.tokens.skip_line(),
            ".reg" => self.declare_registers()?,
            ".local" | ".param" => _ = self.reader.variable(Space::Local)?,
            ".shared" => _ = self.reader.variable(Space::Shared)?,
            "@" => {
                let guard = self.reader.tokens.operand()?;
                let holds = self.get(&guard, Kind::PREDICATE)?;
                let [guarded, rest] = [(); 2].map(|()| self.builder.function.add_block());
                self.builder.branch(holds, guarded, rest);
                self.builder.block = guarded;
                let word = self.reader.tokens.take();
                self.statement(word)?;
                self.go_on_in(rest);
            }
            label if self.reader.tokens.eat(":") => {
                let block = self.label(label);
                self.go_on_in(block);
            }
            opcode => {
                let mut modifiers: Vec<&str> = opcode.split('.').collect();
                let (name, operands) = (modifiers.remove(0), self.reader.tokens.list(";", Tokens::operand)?);
                let kinds = modifiers.iter().filter_map(|word| Kind::named(word).ok()).collect();
                self.instruction(&Instruction { name, modifiers, kinds, operands })
                    .with_context(|| format!("in `{opcode}`"))?;
            }
        }
        Ok(())
    }

    fn declare_registers(&mut self) -> Result<()> {
        let ty = Kind::named(self.reader.tokens.take().trim_start_matches('.'))?.ty;
        let names = self.reader.tokens.list(";", |tokens| {
            let name = tokens.take();
            let count = if tokens.eat("<") { tokens.list(">", Tokens::integer)?.pop() } else { None };
            Ok(count.map_or(vec![name.to_owned()], |count| (0..count).map(|index| format!("{name}{index}")).collect()))
        })?;
        for name in names.into_iter().flatten() {
            let slot = self
                .builder
                .function
                .slots
                .push(SlotData { name: String::new(), layout: Layout { size: 8, align: 8 } });
            self.registers.insert(name, (slot, ty));
        }
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let is_float = instruction.kinds.iter().any(|kind| kind.ty.is_float());
        match (instruction.name, &instruction.operands[..]) {
            ("bra", &[Operand::Word(label)]) => {
                let target = self.label(label);
                self.builder.jump(target, &[]);
                self.builder.block = self.builder.function.add_block();
            }
            (name @ ("ret" | "exit" | "trap"), _) => self.leave(name),
            ("call", operands) => self.call(operands)?,
            ("mov", [to, from]) => self.mov(instruction.kind()?, to, from)?,
            ("selp", [to, a, b, condition]) => {
                let kind = instruction.kind()?;
                let (condition, a, b) = (self.get(condition, Kind::PREDICATE)?, self.get(a, kind)?, self.get(b, kind)?);
                let chosen = self.builder.select(condition, a, b);
                self.set(to, chosen, kind)?;
            }
            ("ld" | "st" | "atom" | "red" | "cvta" | "isspacep" | "fence" | "membar", _) => self.memory(instruction)?,
            ("bar" | "barrier" | "vote" | "shfl", _) => self.warp(instruction)?,
            _ if is_float => self.float(instruction)?,
            _ => self.integer(instruction)?,
        }
        Ok(())
    }

    fn mov(&mut self, kind: Kind, to: &Operand, from: &Operand) -> Result<()> {
        let part_kind =
            |count: usize| Type::integer(kind.ty.bits() / count as u32).map(Kind::unsigned).context("a split");
        let mut whole = self.builder.constant(kind.ty, 0);
        if let Operand::List(parts) = from {
            for part in parts.iter().rev() {
                let part = self.get(part, part_kind(parts.len())?)?;
                let higher = self.builder.binary_constant(Op::Shl, whole, self.builder.ty(part).bits().into());
                let wide = self.builder.resize(part, kind.ty, Op::ZExt);
                whole = self.builder.binary(Op::Or, higher, wide);
            }
        } else {
            whole = self.get(from, kind)?;
        }
        let Operand::List(parts) = to else { return self.set(to, whole, kind) };
        for part in parts {
            let kind = part_kind(parts.len())?;
            let low = self.builder.resize(whole, kind.ty, Op::ZExt);
            self.set(part, low, kind)?;
            whole = self.builder.binary_constant(Op::LShr, whole, kind.ty.bits().into());
        }
        Ok(())
    }

    fn call(&mut self, operands: &[Operand]) -> Result<()> {
        let (results, name, arguments) = match operands {
            [Operand::List(results), Operand::Word(name), Operand::List(arguments)] => (&results[..], name, arguments),
            [Operand::Word(name), Operand::List(arguments)] => (&[][..], name, arguments),
            _ => bail!("a call of an unknown form"),
        };
        let callee = self.reader.functions.get(name).with_context(|| format!("`{name}` is not declared"))?.clone();
        let hand_over = |this: &mut Self, ours: &[Operand], theirs: &[super::Variable], is_outward: bool| {
            for (ours, theirs) in ours.iter().zip(theirs) {
                let [ours, offset] =
                    [this.get(ours, Kind::LONG)?, this.builder.constant(Type::I64, theirs.offset.unwrap_or(0))];
                let mut ends = [ours, offset].map(|offset| this.builder.binary(Op::Offset, this.hidden[3], offset));
                ends.rotate_left(usize::from(is_outward));
                this.builder.emit(Op::Copy(Access::aligned(1), theirs.size as u32), Type::Void, &ends);
            }
            anyhow::Ok(())
        };
        hand_over(self, arguments, &callee.params, true)?;
        self.builder.emit(Op::Call(callee.id), Type::Void, &self.hidden);
        hand_over(self, results, &callee.results, false)
    }

    fn leave(&mut self, how: &str) {
        let is_kernel = self.builder.function.kernel.is_some();
        if is_kernel {
            self.note_exit();
        }
        self.builder.terminate(match how {
            "trap" => Terminator::Fail("a trap".into()),
            "exit" if !is_kernel => Terminator::Fail(EXIT.into()),
            _ => Terminator::Return(None),
        });
        self.builder.block = self.builder.function.add_block();
    }

    fn label(&mut self, name: &'a str) -> Block {
        *self.labels.entry(name).or_insert_with(|| self.builder.function.add_block())
    }

    fn go_on_in(&mut self, block: Block) {
        self.builder.jump(block, &[]);
        self.builder.block = block;
    }

    /// The operands after the first.
    pub fn sources(&mut self, instruction: &Instruction, kind: Kind) -> Result<Vec<Value>> {
        instruction.operands.iter().skip(1).map(|operand| self.get(operand, kind)).collect()
    }

    pub fn get(&mut self, operand: &Operand, kind: Kind) -> Result<Value> {
        let bits = match *operand {
            Operand::Word(word) => self.bits_of(word)?,
            Operand::Negative(word) => self.builder.constant(Type::I64, number(word)?.wrapping_neg()),
            Operand::Not(word) => {
                let bits = self.bits_of(word)?;
                self.builder.binary_constant(Op::Xor, bits, 1)
            }
            _ => bail!("{operand:?} is no scalar"),
        };
        let Some(integer) = Type::integer(kind.ty.bits()) else { return Ok(self.compare(IntCondition::Ne, bits, 0)) };
        let low = self.builder.resize(bits, integer, Op::ZExt);
        Ok(reinterpret(&mut self.builder, low, kind.ty))
    }

    pub fn bits_of(&mut self, word: &str) -> Result<Value> {
        if let Some(&(slot, _)) = self.registers.get(word) {
            let place = self.builder.emit(Op::SlotAddress(slot), HIDDEN[3], &[]);
            return Ok(self.builder.load(Type::I64, place, Access::aligned(8)));
        }
        if let Some(variable) = self.reader.variables.get(word).copied() {
            let offset = variable.offset.map_or(self.hidden[2], |offset| self.builder.constant(Type::I64, offset));
            return Ok(if variable.space == Space::Global { self.generic(Space::Global, offset) } else { offset });
        }
        let query = match word.split_once('.') {
            Some(("%tid", _)) => Query::LocalId,
            Some(("%ntid", _)) => Query::LocalSize,
            Some(("%ctaid", _)) => Query::GroupId,
            Some(("%nctaid", _)) => Query::GroupCount,
            _ if word == "%laneid" => {
                let lane = self.builder.emit(Op::SubGroup(SubGroupQuery::Lane), Type::I32, &[]);
                return Ok(self.builder.resize(lane, Type::I64, Op::ZExt));
            }
            _ => return Ok(self.builder.constant(Type::I64, number(word)?)),
        };
        Ok(self.builder.emit(Op::WorkItem(query, word.as_bytes()[word.len() - 1] - b'x'), Type::I64, &[]))
    }

    /// A register that is wider than the value is filled as the value's kind says.
    pub fn set(&mut self, operand: &Operand, value: Value, kind: Kind) -> Result<()> {
        let (slot, ty) = match operand {
            Operand::Word("_") => return Ok(()),
            Operand::Word(word) => *self.registers.get(*word).with_context(|| format!("`{word}` is no register"))?,
            _ => bail!("{operand:?} is no register"),
        };
        let integer = Type::integer(self.builder.ty(value).bits()).unwrap_or(Type::Bool);
        let bits = reinterpret(&mut self.builder, value, integer);
        let wide = self.builder.resize(bits, Type::I64, if kind.is_signed { Op::SExt } else { Op::ZExt });
        let (kept, place) = (
            self.builder.binary_constant(Op::And, wide, ty.all_ones()),
            self.builder.emit(Op::SlotAddress(slot), HIDDEN[3], &[]),
        );
        self.builder.store(place, kept, Access::aligned(8));
        Ok(())
    }

    pub fn compare(&mut self, condition: IntCondition, value: Value, bits: u64) -> Value {
        let bound = self.builder.constant(self.builder.ty(value), bits);
        self.builder.icmp(condition, value, bound)
    }

    /// The constant where the condition holds, and else the value.
    pub fn unless(&mut self, condition: Value, bits: u64, value: Value) -> Value {
        let constant = self.builder.constant(self.builder.ty(value), bits);
        self.builder.select(condition, constant, value)
    }

    /// Fails the launch unless the value is zero.
    pub fn forbid(&mut self, value: Value, complaint: &'static str) {
        let text = GlobalData {
            name: complaint.into(),
            contents: complaint.into(),
            ..blank(AddressSpace::Constant, complaint.len() as u64)
        };
        let text = *self.reader.complaints.entry(complaint).or_insert_with(|| self.reader.module.globals.push(text));
        let is_zero = self.compare(IntCondition::Eq, value, 0);
        self.builder.emit(Op::Assert(text), Type::Void, &[is_zero]);
    }
}
