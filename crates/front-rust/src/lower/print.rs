//! `print!`. A kernel records its numbers, and the runtime formats them when the launch has ended.

use lanewright_ir::{self as ir, AddressSpace, GlobalData, Layout, Linkage, Op, Value};

use super::{Lowered, Lowerer, Place, Typed};
use crate::Type;
use crate::tree::{Expr, Kind, Piece};
use crate::types::RecordKind;

/// A record has the address of its format, and then a number for each `{TYPE:SPECIFICATION}` in that.
struct Record {
    format: String,
    numbers: Vec<Value>,
}

impl Lowerer {
    pub(super) fn print(&mut self, pieces: &[Piece], arguments: &'static [Expr]) -> Lowered<Typed> {
        let values = self.values(arguments)?;
        let mut record = Record { format: ir::RUST_FORMAT.into(), numbers: Vec::new() };
        for piece in pieces {
            match *piece {
                Piece::Text(text) => record.text(text),
                Piece::Argument(index, specification) => match arguments[index].1 {
                    Kind::Text(text) if specification.is_empty() => record.text(text),
                    Kind::Text(_) => return Err(self.error("write this text in the format itself")),
                    _ => {
                        let place = self.referent(&values[index])?;
                        self.show(&place, specification, &mut record)?
                    }
                },
            }
        }
        let format = self.bytes(record.format.bytes().chain([0]).collect(), 1, AddressSpace::Constant);
        let operands = [&[self.log(), format], &record.numbers[..]].concat();
        self.emit(Op::Print, ir::Type::Void, &operands);
        Ok(Typed::unit())
    }

    fn show(&mut self, place: &Place, specification: &str, record: &mut Record) -> Lowered<()> {
        let place = self.peel(place.clone())?;
        let (parts, [open, close]): (Vec<Place>, _) = match &place.ty {
            Type::Scalar(scalar) => {
                record.format += &format!("{{{scalar}:{specification}}}");
                let value = self.load(&place).first();
                record.numbers.push(self.resize(value, scalar.in_memory(), false));
                return Ok(());
            }
            &Type::Array(_, length) if !place.ty.is_bulk() => {
                let indices: Vec<_> = (0..length).map(|index| self.size(index)).collect();
                (indices.into_iter().map(|index| self.element(&place, index)).collect(), ["[", "]"])
            }
            ty if ty.kind() == Some(&RecordKind::Tuple) => {
                let count = ty.fields().len();
                (
                    (0..count).map(|index| self.field(&place, index)).collect(),
                    ["(", if count == 1 { ",)" } else { ")" }],
                )
            }
            ty => return Err(self.error(format!("a kernel cannot print a `{ty}`; print its numbers one by one"))),
        };
        record.text(open);
        for (index, part) in parts.iter().enumerate() {
            record.text(if index == 0 { "" } else { ", " });
            self.show(part, specification, record)?;
        }
        record.text(close);
        Ok(())
    }

    fn log(&mut self) -> Value {
        let known = self.module.globals.iter().find(|(_, global)| global.name == ir::PRINT_LOG).map(|(id, _)| id);
        let log = known.unwrap_or_else(|| {
            self.module.globals.push(GlobalData {
                name: ir::PRINT_LOG.into(),
                linkage: Linkage::Internal,
                space: AddressSpace::Global,
                layout: Layout { size: 16, align: 8 },
                contents: Vec::new(),
                relocations: Vec::new(),
            })
        });
        self.emit(Op::GlobalAddress(log), ir::Type::Pointer(AddressSpace::Global), &[])
    }
}

impl Record {
    /// Braces and zeros would be misread, so they are written by their codes.
    fn text(&mut self, text: &str) {
        for letter in text.chars() {
            match letter {
                '{' | '\0' => self.format += &format!("{{{}}}", u32::from(letter)),
                _ => self.format.push(letter),
            }
        }
    }
}
