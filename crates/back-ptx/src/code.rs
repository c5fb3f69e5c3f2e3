//! A function's instructions, over virtual registers that may be written more than once.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::rc::Rc;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use lanewright_ir::{Groups, Location, Type};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(u32);
entity_impl!(Register);

/// Registers have a width and no type. An `i8` or an `i16` lies in a word, under bits that mean nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Predicate,
    Half,
    Word,
    Long,
}

impl Class {
    const ALL: [Class; 4] = [Class::Predicate, Class::Half, Class::Word, Class::Long];

    pub fn of(ty: Type) -> Class {
        match ty {
            Type::Bool => Class::Predicate,
            Type::F16 => Class::Half,
            _ if ty.bits() <= 32 => Class::Word,
            _ => Class::Long,
        }
    }

    /// The type by which an instruction takes its bits.
    pub fn bits(self) -> &'static str {
        ["pred", "b16", "b32", "b64"][self as usize]
    }

    fn prefix(self) -> &'static str {
        ["%p", "%h", "%r", "%rd"][self as usize]
    }
}

#[derive(Clone, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    /// The opposite of a predicate, as a guard.
    Not(Register),
    Integer(i64),
    Single(u32),
    Double(u64),
    /// A variable, a parameter, a label or a special register.
    Name(Rc<str>),
    Address(Box<Operand>, i32),
    Vector(Vec<Operand>),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<i64> for Operand {
    fn from(number: i64) -> Operand {
        Operand::Integer(number)
    }
}

impl Operand {
    pub fn name(name: impl Into<Rc<str>>) -> Operand {
        Operand::Name(name.into())
    }

    pub fn at(self, offset: i32) -> Operand {
        Operand::Address(Box::new(self), offset)
    }

    fn visit(&self, visitor: &mut impl FnMut(Register)) {
        match self {
            Operand::Register(register) | Operand::Not(register) => visitor(*register),
            Operand::Address(base, _) => base.visit(visitor),
            Operand::Vector(parts) => parts.iter().for_each(|part| part.visit(visitor)),
            Operand::Integer(_) | Operand::Single(_) | Operand::Double(_) | Operand::Name(_) => {}
        }
    }
}

pub type Mnemonic = Cow<'static, str>;

pub struct Instruction {
    pub guard: Option<Operand>,
    pub mnemonic: Mnemonic,
    pub result: Option<Operand>,
    pub operands: SmallVec<[Operand; 3]>,
    /// It stays even if nothing reads its result.
    pub has_effect: bool,
    pub location: Location,
}

pub enum Line {
    Instruction(Instruction),
    Label(Rc<str>),
    /// A directive, a brace or a call, which name no register.
    Text(String),
}

#[derive(Default)]
pub struct Code {
    pub registers: PrimaryMap<Register, Class>,
    pub lines: Vec<Line>,
}

impl Code {
    /// Selection computes each form of a value that a use might want. This drops those that none does.
    pub fn remove_dead_instructions(&mut self) {
        let mut writes = Vec::new();
        let mut pending = Vec::new();
        for (index, instruction) in self.instructions() {
            instruction.result.iter().for_each(|result| result.visit(&mut |register| writes.push((register, index))));
            pending.extend(instruction.has_effect.then_some(index));
        }
        let writers = Groups::new(self.registers.len(), || writes.iter().copied());
        let (mut is_live, mut is_read) = (vec![false; self.lines.len()], vec![false; self.registers.len()]);
        while let Some(index) = pending.pop() {
            let Line::Instruction(instruction) = &self.lines[index] else { continue };
            is_live[index] = true;
            for operand in instruction.guard.iter().chain(&instruction.operands) {
                operand.visit(&mut |register| {
                    if !std::mem::replace(&mut is_read[register.index()], true) {
                        pending.extend(writers.get(register));
                    }
                });
            }
        }
        let mut verdicts = is_live.into_iter();
        self.lines.retain(|line| verdicts.next() == Some(true) || !matches!(line, Line::Instruction(_)));
    }

    fn instructions(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        let lines = self.lines.iter().enumerate();
        lines.filter_map(|(index, line)| if let Line::Instruction(it) = line { Some((index, it)) } else { None })
    }
}

impl Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer { code: self, numbers: SecondaryMap::new() };
        let mut counts = [0; Class::ALL.len()];
        for (_, instruction) in self.instructions() {
            for operand in instruction.guard.iter().chain(&instruction.result).chain(&instruction.operands) {
                operand.visit(&mut |register| {
                    let count = &mut counts[self.registers[register] as usize];
                    *count += u32::from(*printer.numbers[register].get_or_insert(*count) == *count);
                });
            }
        }
        for (class, count) in Class::ALL.into_iter().zip(counts).filter(|&(_, count)| count > 0) {
            writeln!(formatter, "    .reg .{} {}<{count}>;", class.bits(), class.prefix())?;
        }
        let mut line_so_far = None;
        for line in &self.lines {
            match line {
                Line::Label(name) => writeln!(formatter, "{name}:")?,
                Line::Text(text) => writeln!(formatter, "    {text}")?,
                Line::Instruction(instruction) => {
                    let Location { file, line, column } = instruction.location;
                    if line != 0 && line_so_far.replace((file, line)) != Some((file, line)) {
                        writeln!(formatter, "    .loc {} {line} {column}", file.index() + 1)?;
                    }
                    printer.instruction(formatter, instruction)?;
                }
            }
        }
        Ok(())
    }
}

/// Numbers each class's registers in the order in which they appear.
struct Printer<'a> {
    code: &'a Code,
    numbers: SecondaryMap<Register, Option<u32>>,
}

impl Printer<'_> {
    fn instruction(&self, formatter: &mut fmt::Formatter, instruction: &Instruction) -> fmt::Result {
        formatter.write_str("    ")?;
        if let Some(guard) = &instruction.guard {
            self.list(formatter, ["@", " "], [guard])?;
        }
        formatter.write_str(&instruction.mnemonic)?;
        let has_operands = instruction.result.is_some() || !instruction.operands.is_empty();
        let brackets = [if has_operands { " " } else { "" }, ";\n"];
        self.list(formatter, brackets, instruction.result.iter().chain(&instruction.operands))
    }

    fn list<'a>(
        &self,
        formatter: &mut fmt::Formatter,
        [open, close]: [&str; 2],
        operands: impl IntoIterator<Item = &'a Operand>,
    ) -> fmt::Result {
        formatter.write_str(open)?;
        for (index, operand) in operands.into_iter().enumerate() {
            formatter.write_str(if index > 0 { ", " } else { "" })?;
            self.operand(formatter, operand)?;
        }
        formatter.write_str(close)
    }

    fn operand(&self, formatter: &mut fmt::Formatter, operand: &Operand) -> fmt::Result {
        match operand {
            Operand::Register(register) | Operand::Not(register) => {
                formatter.write_str(if let Operand::Not(_) = operand { "!" } else { "" })?;
                formatter.write_str(self.code.registers[*register].prefix())?;
                self.numbers[*register].unwrap_or_default().fmt(formatter)
            }
            // Its magnitude is no `s64`, so it has no decimal spelling.
            Operand::Integer(i64::MIN) => formatter.write_str("0x8000000000000000"),
            Operand::Integer(number) => number.fmt(formatter),
            Operand::Single(bits) => write!(formatter, "0f{bits:08X}"),
            Operand::Double(bits) => write!(formatter, "0d{bits:016X}"),
            Operand::Name(name) => formatter.write_str(name),
            Operand::Address(base, 0) => self.list(formatter, ["[", "]"], [&**base]),
            Operand::Address(base, offset) => {
                self.list(formatter, ["[", "+"], [&**base])?;
                write!(formatter, "{offset}]")
            }
            Operand::Vector(parts) => self.list(formatter, ["{", "}"], parts),
        }
    }
}
