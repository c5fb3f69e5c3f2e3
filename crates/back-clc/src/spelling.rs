//! How C spells types and literals, and when an expression needs parentheses.

use std::fmt;

use lanewright_back_opencl::Pointee;
use lanewright_ir::{AddressSpace, Type, float_value};

use crate::Unit;

/// How loosely an expression binds. Bitwise operators are one level, whose operands always get parentheses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Primary,
    Unary,
    Product,
    Sum,
    Bitwise,
    Comparison,
    Logic,
    Choice,
}

#[derive(Clone)]
pub struct Expression {
    text: String,
    binding: Binding,
    /// Of an integer.
    pub is_signed: bool,
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Expression {
    pub fn primary(text: impl Into<String>) -> Expression {
        Expression { text: text.into(), binding: Binding::Primary, is_signed: false }
    }

    pub fn call(name: &str, arguments: impl IntoIterator<Item = Expression>) -> Expression {
        let arguments: Vec<String> = arguments.into_iter().map(|argument| argument.text).collect();
        Expression::primary(format!("{name}({})", arguments.join(", ")))
    }

    pub fn signed(self, is_signed: bool) -> Expression {
        Expression { is_signed, ..self }
    }

    /// With a prefix operator or a cast.
    pub fn prefixed(self, prefix: &str) -> Expression {
        let would_fuse = prefix == "-" && self.text.starts_with('-');
        let operand = self.within(if would_fuse { Binding::Primary } else { Binding::Unary });
        Expression { text: format!("{prefix}{operand}"), binding: Binding::Unary, ..self }
    }

    pub fn cast(self, ty: &str) -> Expression {
        self.prefixed(&format!("({ty})"))
    }

    pub fn suffixed(self, suffix: &str) -> Expression {
        Expression { text: self.within(Binding::Primary) + suffix, binding: Binding::Primary, ..self }
    }

    /// The result has the sign of `self`.
    pub fn binary(self, operator: &str, right: Expression) -> Expression {
        use Binding::*;
        let (binding, of_left, of_right) = match operator {
            "*" | "/" | "%" => (Product, Product, Unary),
            "+" | "-" => (Sum, Sum, Product),
            "&" | "|" | "^" | "<<" | ">>" => (Bitwise, Unary, Unary),
            "&&" | "||" => (Logic, Comparison, Comparison),
            _ => (Comparison, Sum, Sum),
        };
        Expression { text: format!("{} {operator} {}", self.within(of_left), right.within(of_right)), binding, ..self }
    }

    pub fn choose(self, if_true: Expression, if_false: Expression) -> Expression {
        let [condition, a, b] = [&self, &if_true, &if_false].map(|part| part.within(Binding::Logic));
        Expression { text: format!("{condition} ? {a} : {b}"), binding: Binding::Choice, ..if_true }
    }

    /// What a pointer points to.
    pub fn dereferenced(self) -> Expression {
        match self.text.strip_prefix('&').filter(|_| self.binding == Binding::Unary) {
            Some(variable) => Expression::primary(variable),
            None => self.prefixed("*"),
        }
    }

    fn within(&self, loosest: Binding) -> String {
        if self.binding <= loosest { self.text.clone() } else { format!("({})", self.text) }
    }
}

impl Unit<'_> {
    /// Of anything but a pointer or an image.
    pub(crate) fn type_name(&self, ty: Type, is_signed: bool) -> String {
        let name = match ty {
            Type::Vector(number, width) => return format!("{}{width}", self.type_name(number.into(), is_signed)),
            Type::Void => "void",
            Type::Bool => "bool",
            Type::I8 => "char",
            Type::I16 => "short",
            Type::I32 => "int",
            Type::I64 => "long",
            Type::F16 => "half",
            Type::F32 => "float",
            Type::F64 => "double",
            Type::Sampler => "sampler_t",
            Type::Pointer(_) | Type::Image | Type::Composite(_) => unreachable!("`{ty}` does not tell its C type"),
        };
        match ty {
            Type::F16 => self.enable("cl_khr_fp16"),
            Type::F64 => self.enable("cl_khr_fp64"),
            _ => {}
        }
        if ty.is_integer() && !is_signed { format!("u{name}") } else { name.to_owned() }
    }

    /// A number's type that may alias any other, and that if `is_unaligned` may be at any address.
    pub(crate) fn loose_type_name(&self, ty: Type, is_signed: bool, is_unaligned: bool) -> String {
        let plain = self.type_name(ty, is_signed);
        if ty == Type::I8 {
            return plain;
        }
        let (prefix, attributes) =
            if is_unaligned { ("unaligned", "may_alias, aligned(1)") } else { ("any", "may_alias") };
        self.typedefs.borrow_mut().insert(format!("typedef {plain} __attribute__(({attributes})) {prefix}_{plain};\n"));
        format!("{prefix}_{plain}")
    }

    pub(crate) fn pointer_name(
        &self,
        space: AddressSpace,
        Pointee { ty, is_signed, is_exact, is_const }: Pointee,
    ) -> String {
        let element = if is_exact { self.type_name(ty, is_signed) } else { self.loose_type_name(ty, is_signed, false) };
        format!("{space} {}{element} *", if is_const && space != AddressSpace::Constant { "const " } else { "" })
    }

    /// A number or a truth value, of just this type.
    pub(crate) fn literal(&self, ty: Type, bits: u64, is_signed: bool) -> Expression {
        let suffix = match (ty, is_signed) {
            (Type::Bool, _) => return Expression::primary(if bits == 0 { "false" } else { "true" }),
            (Type::F16 | Type::F32 | Type::F64, _) => return self.float_literal(ty, bits),
            (Type::I8 | Type::I16, _) => return digits(ty, bits, is_signed, "").cast(&self.type_name(ty, is_signed)),
            (Type::I32, true) => "",
            (Type::I32, false) => "u",
            (_, true) => "L",
            (_, false) => "UL",
        };
        digits(ty, bits, is_signed, suffix)
    }

    fn float_literal(&self, ty: Type, bits: u64) -> Expression {
        let (number, name) = (float_value(ty, bits), self.type_name(ty, true));
        if number.is_nan() {
            let integer = Type::integer(ty.bits()).unwrap_or(Type::I64);
            return Expression::call(&format!("as_{name}"), [self.literal(integer, bits, false)]);
        }
        let magnitude = Expression::primary(match number.abs() {
            f64::INFINITY => "INFINITY".to_owned(),
            finite if ty == Type::F64 => format!("{finite:?}"),
            finite => format!("{:?}f", finite as f32),
        });
        let literal = if number.is_sign_negative() { magnitude.prefixed("-") } else { magnitude };
        if ty == Type::F16 || (ty == Type::F64 && number.is_infinite()) { literal.cast(&name) } else { literal }
    }
}

/// A large unsigned number is most often a pattern of bits.
pub fn digits(ty: Type, bits: u64, is_signed: bool, suffix: &str) -> Expression {
    let (number, plain) =
        (ty.sign_extend(bits), |text| Expression::primary(format!("{text}{suffix}")).signed(is_signed));
    match is_signed {
        false if bits > 0xffff && !bits.is_multiple_of(1000) => plain(format!("{bits:#x}")),
        false => plain(bits.to_string()),
        true if number >= 0 => plain(number.to_string()),
        true if number == i64::MIN => Expression::primary("LONG_MIN").signed(true),
        true if number == i32::MIN.into() && ty == Type::I32 => Expression::primary("INT_MIN").signed(true),
        true => plain(number.unsigned_abs().to_string()).prefixed("-"),
    }
}

/// `?` is escaped, so that no trigraph forms.
pub fn string_literal(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'\t' => "\\t".to_owned(),
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// A variable's declaration, with no space after a `*`.
pub fn declaration(ty: &str, name: &str) -> String {
    format!("{ty}{}{name}", if ty.ends_with('*') { "" } else { " " })
}
