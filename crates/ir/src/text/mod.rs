//! The text form, `.lir`, which `docs/ir.md` describes.

mod lexer;
mod parse;
mod parse_function;
mod print;

pub use parse::parse;
pub use print::FunctionText;

use crate::{AddressSpace, Flags, Inlining, Linkage, Type};

/// The first line of every file is `lir` and this number.
const VERSION: u64 = 1;

const SPACES: [(AddressSpace, &str); 5] = [
    (AddressSpace::Global, "global"),
    (AddressSpace::Constant, "constant"),
    (AddressSpace::Local, "local"),
    (AddressSpace::Private, "private"),
    (AddressSpace::Generic, "generic"),
];

const SCALARS: [(Type, &str); 11] = [
    (Type::Void, "void"),
    (Type::Bool, "bool"),
    (Type::I8, "i8"),
    (Type::I16, "i16"),
    (Type::I32, "i32"),
    (Type::I64, "i64"),
    (Type::F16, "f16"),
    (Type::F32, "f32"),
    (Type::F64, "f64"),
    (Type::Image, "image"),
    (Type::Sampler, "sampler"),
];

const FLAGS: [(Flags, &str); 6] = [
    (Flags::NO_SIGNED_WRAP, "nsw"),
    (Flags::NO_UNSIGNED_WRAP, "nuw"),
    (Flags::CONTRACT, "contract"),
    (Flags::FINITE, "finite"),
    (Flags::NO_SIGNED_ZERO, "nsz"),
    (Flags::UNSAFE_MATH, "unsafe_math"),
];

/// A function is exported unless it says otherwise.
const LINKAGES: [(Linkage, &str); 3] =
    [(Linkage::Internal, "internal"), (Linkage::Imported, "imported"), (Linkage::Builtin, "builtin")];

/// A variable is internal unless it says otherwise.
const VARIABLE_LINKAGES: [(Linkage, &str); 2] = [(Linkage::Exported, "exported"), (Linkage::Imported, "imported")];

const INLININGS: [(Inlining, &str); 2] = [(Inlining::Always, "inline"), (Inlining::Never, "noinline")];

fn spelling<T: PartialEq>(table: &[(T, &'static str)], item: T) -> Option<&'static str> {
    table.iter().find(|(candidate, _)| *candidate == item).map(|&(_, word)| word)
}

fn meaning<T: Copy>(table: &[(T, &str)], word: &str) -> Option<T> {
    table.iter().find(|(_, candidate)| *candidate == word).map(|&(item, _)| item)
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '-' | '+')
}
