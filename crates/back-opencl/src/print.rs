//! Turns a record for our log back into a call of `printf`. The record has each number as 64 bits and each vector as its
//! components, so the format is rewritten for those.
//!
//! ```text
//!     print log, "%v2hlf %d", fconvert x, fconvert y, sext i    =>    printf "%f,%f %d", x, y, i
//! ```

use lanewright_ir::{
    AddressSpace, Builder, Cfg, Function, GlobalData, Layout, Linkage, Module, Op, Type, Value, float_bits, float_value,
};
use lanewright_opt::{Error, rewrite_block};

use crate::unsupported;

pub fn rewrite(module: &mut Module, function: &mut Function) -> Result<(), Error> {
    let mut unknown = None;
    for &block in Cfg::new(function).order() {
        rewrite_block(function, block, |builder, value| {
            if builder.function[value].op == Op::Print {
                let operands = builder.function[value].operands.clone();
                match operands.get(1).and_then(|&format| text_at(module, builder.function, format)) {
                    Some(format) => {
                        builder.function[value].operands = call(module, builder, &format, &operands[2..]).into()
                    }
                    None => unknown = Some(value),
                }
            }
            true
        });
    }
    unknown
        .map_or(Ok(()), |value| Err(unsupported(module, function, value, "a `printf` whose format is not a literal")))
}

/// The string that a pointer is known to point to.
fn text_at(module: &Module, function: &Function, mut pointer: Value) -> Option<Vec<u8>> {
    let mut start = 0u64;
    while function[pointer].op == Op::Offset {
        start = start.wrapping_add(function.as_constant(function[pointer].operands[1])?);
        pointer = function[pointer].operands[0];
    }
    let Op::GlobalAddress(id) = function[pointer].op else { return None };
    let variable = Some(&module.globals[id]).filter(|variable| variable.space == AddressSpace::Constant)?;
    Some(variable.contents.iter().skip(start as usize).take_while(|&&byte| byte != 0).copied().collect())
}

fn literal(module: &mut Module, builder: &mut Builder, mut contents: Vec<u8>) -> Value {
    contents.push(0);
    let (space, layout) = (AddressSpace::Constant, Layout { size: contents.len() as u64, align: 1 });
    let (name, linkage) = ("text".to_owned(), Linkage::Internal);
    let id = module.globals.push(GlobalData { name, linkage, space, layout, contents, relocations: Vec::new() });
    builder.emit(Op::GlobalAddress(id), Type::Pointer(space), &[])
}

/// A conversion that is not valid, or lacks its arguments, is shown as it was written, as on our own device.
fn call(module: &mut Module, builder: &mut Builder, mut format: &[u8], mut values: &[Value]) -> Vec<Value> {
    let (mut text, mut arguments) = (Vec::new(), Vec::new());
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        text.extend(&format[..percent]);
        format = &format[percent + 1..];
        let converted = Conversion::read(format).and_then(|(conversion, rest)| {
            let (taken, left) = values.split_at_checked(conversion.stars() + conversion.count)?;
            let (stars, shown) = taken.split_at(conversion.stars());
            let mut passed = Vec::new();
            for &value in shown {
                passed.extend(stars.iter().map(|&star| word(builder, star)).collect::<Option<Vec<_>>>()?);
                passed.push(conversion.argument(module, builder, value)?);
            }
            Some((vec![conversion.spelling(); conversion.count].join(&b','), passed, rest, left))
        });
        match converted {
            Some((spelled, passed, rest, left)) => {
                text.extend(spelled);
                arguments.extend(passed);
                (format, values) = (rest, left);
            }
            None => {
                text.extend(b"%%");
                format = format.strip_prefix(b"%").unwrap_or(format);
            }
        }
    }
    text.extend(format);
    arguments.insert(0, literal(module, builder, text));
    arguments
}

struct Conversion<'a> {
    /// The flags, the width and the precision.
    fields: &'a [u8],
    count: usize,
    /// The length modifier of one component.
    length: &'static str,
    letter: u8,
}

impl<'a> Conversion<'a> {
    /// From the text after a `%`. Gives what follows too.
    fn read(text: &'a [u8]) -> Option<(Conversion<'a>, &'a [u8])> {
        let run = |text: &'a [u8], of: &[u8]| text.split_at(text.iter().take_while(|byte| of.contains(byte)).count());
        let (fields, mut rest) = run(text, b"-+ #.*0123456789");
        let mut count = 1;
        if let Some(vector) = rest.strip_prefix(b"v") {
            let (digits, after) = run(vector, b"0123456789");
            (count, rest) = (str::from_utf8(digits).ok()?.parse::<u8>().ok()?.into(), after);
        }
        let (length, rest) = run(rest, b"hlztj");
        let (&letter, rest) = rest.split_first().filter(|(letter, _)| b"diouxXfFeEgGaAcsp".contains(letter))?;
        let length = match length {
            _ if !b"diouxX".contains(&letter) => "",
            b"" | b"hl" => "",
            b"hh" => "hh",
            b"h" => "h",
            _ => "l",
        };
        Some((Conversion { fields, count, length, letter }, rest))
    }

    fn stars(&self) -> usize {
        self.fields.iter().filter(|&&byte| byte == b'*').count()
    }

    fn spelling(&self) -> Vec<u8> {
        [b"%", self.fields, self.length.as_bytes(), &[self.letter]].concat()
    }

    fn argument(&self, module: &mut Module, builder: &mut Builder, value: Value) -> Option<Value> {
        let ty = builder.ty(value);
        match self.letter {
            b's' | b'p' if ty.address_space().is_none() => None,
            b's' => Some(text_at(module, builder.function, value).map_or(value, |text| literal(module, builder, text))),
            b'p' => Some(value),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' if self.length == "l" => (ty == Type::I64).then_some(value),
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' => word(builder, value),
            _ => ty.is_float().then(|| narrowest_float(builder, value)),
        }
    }
}

/// The low 32 bits of an integer.
fn word(builder: &mut Builder, value: Value) -> Option<Value> {
    let data = Some(builder.function[value].clone()).filter(|data| data.ty.is_integer())?;
    Some(match data.op {
        Op::Const(bits) => builder.constant(Type::I32, bits),
        Op::SExt | Op::ZExt => builder.resize(data.operands[0], Type::I32, data.op),
        _ => builder.resize(value, Type::I32, Op::ZExt),
    })
}

/// A device without doubles can print floats.
fn narrowest_float(builder: &mut Builder, value: Value) -> Value {
    let data = &builder.function[value];
    match data.op {
        Op::FConvert if builder.ty(data.operands[0]) == Type::F32 && data.ty == Type::F64 => data.operands[0],
        Op::Const(bits) => {
            let number = float_value(data.ty, bits);
            if f64::from(number as f32) == number {
                builder.constant(Type::F32, float_bits(Type::F32, number))
            } else {
                value
            }
        }
        _ => value,
    }
}
