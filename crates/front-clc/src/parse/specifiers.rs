//! The first half of a declaration: its base type, qualifiers and storage.

use lanewright_ir::{AddressSpace, ImageAccess};

use super::Parser;
use crate::check::{Attributes, Binding, Declaration, RecordBuilder, Storage};
use crate::context::{Result, Symbol, fail};
use crate::source::Position;
use crate::token::{Kind, Token};
use crate::types::{Opaque, Qualified, Qualifiers, Scalar, Type};

/// The keywords that together name a basic type, in any order.
#[derive(Default)]
struct TypeWords {
    base: Option<Kind>,
    sign: Option<Kind>,
    shorts: u32,
    longs: u32,
    count: u32,
}

impl TypeWords {
    fn add(&mut self, kind: Kind) -> bool {
        match kind {
            Kind::Void | Kind::Bool | Kind::Char | Kind::Int | Kind::Float | Kind::Double => self.base = Some(kind),
            Kind::Signed | Kind::Unsigned => self.sign = Some(kind),
            Kind::Short => self.shorts += 1,
            Kind::Long => self.longs += 1,
            _ => return false,
        }
        self.count += 1;
        true
    }

    fn resolve(&self) -> Option<Type> {
        let distinct = u32::from(self.base.is_some()) + u32::from(self.sign.is_some()) + self.shorts + self.longs;
        let integer = |bytes| Type::Scalar(Scalar::integer(bytes, self.sign != Some(Kind::Unsigned)));
        Some(match (self.base.unwrap_or(Kind::Int), self.shorts, self.longs) {
            _ if distinct != self.count => return None,
            (Kind::Char, 0, 0) => integer(1),
            (Kind::Int, 1, 0) => integer(2),
            (Kind::Int, 0, 0) => integer(4),
            (Kind::Int, 0, 1 | 2) => integer(8),
            _ if self.count > 1 => return None,
            (Kind::Void, ..) => Type::Void,
            (Kind::Bool, ..) => Type::BOOL,
            (Kind::Float, ..) => Type::Scalar(Scalar::Float),
            _ => Type::Scalar(Scalar::Double),
        })
    }
}

impl Parser<'_, '_> {
    /// Whether a declaration or a type name can start with this token.
    pub(super) fn starts_type(&self, token: Token) -> bool {
        use Kind::*;
        match token.kind {
            Identifier => token.symbol.is_some_and(|name| self.checker.named_type(name).is_some()),
            Struct | Union | Enum | Typeof | Typedef | Extern | Static | Auto | Inline | Kernel | Attribute => true,
            Const | Volatile | Restrict | Global | Local | Constant | Private | Generic => true,
            ReadOnly | WriteOnly | ReadWrite | AutoType | Alignas => true,
            kind => TypeWords::default().add(kind),
        }
    }

    /// `specifiers: (storage | qualifier | type-word | type-name | record | enumeration | typeof | attributes)+`
    ///
    /// Gives the declaration that an empty declarator would make.
    pub(super) fn specifiers(&mut self) -> Result<Declaration> {
        let position = self.position();
        let (mut storage, mut attributes, mut qualifiers): (Storage, Attributes, Qualifiers) = Default::default();
        let (mut words, mut named, mut alias) = (TypeWords::default(), None, None);
        loop {
            self.qualifiers(&mut qualifiers, &mut attributes)?;
            let token = self.token(0);
            let has_type = named.is_some() || words.count > 0;
            match token.kind {
                Kind::Struct | Kind::Union if !has_type => named = Some(self.nested(Self::record)?.unqualified()),
                Kind::Enum if !has_type => {
                    let (ty, spelling) = self.nested(Self::enumeration)?;
                    (named, alias) = (Some(ty.unqualified()), spelling);
                }
                Kind::AutoType if !has_type => {
                    self.advance();
                    (named, attributes.is_deduced) = (Some(Type::Void.unqualified()), true);
                }
                Kind::Alignas => self.alignment(&mut attributes)?,
                Kind::Typeof if !has_type => named = Some(self.nested(Self::type_of)?),
                Kind::Identifier if !has_type => {
                    let name = self.expect_identifier()?;
                    let unknown = || self.checker.unknown(name, "type", token.position);
                    (named, alias) = (Some(self.checker.named_type(name).ok_or_else(unknown)?), Some(name));
                }
                kind if words.add(kind) || storage_word(kind, &mut storage, &mut attributes) => _ = self.advance(),
                _ => break,
            }
        }
        let base = match (named, words.resolve()) {
            (None, _) if words.count == 0 => return self.expected("a type", "start a declaration with its type"),
            (Some(named), _) if words.count == 0 => named,
            (None, Some(basic)) => basic.unqualified(),
            _ => return fail(position, "these words do not make a type", "use one type, such as `uint` or `double`"),
        };
        check_one_space(qualifiers.space, base.qualifiers.space, position)?;
        let ty = match (base.ty, attributes.access) {
            (Type::Opaque(Opaque::Image(kind, _)), Some(access)) => Type::Opaque(Opaque::Image(kind, access)),
            (ty, _) => ty,
        };
        let ty = Qualified { ty, qualifiers: qualifiers.union(base.qualifiers) };
        Ok(Declaration { name: None, position, storage, attributes, ty, parameters: None, base: (ty.ty, alias) })
    }

    /// `qualifiers: ("const" | "volatile" | "restrict" | address-space | access | attributes)*`
    pub(super) fn qualifiers(&mut self, qualifiers: &mut Qualifiers, attributes: &mut Attributes) -> Result<()> {
        loop {
            self.attributes(attributes)?;
            let earlier_space = qualifiers.space;
            match self.peek() {
                Kind::Const => qualifiers.is_const = true,
                Kind::Volatile => qualifiers.is_volatile = true,
                Kind::Restrict => qualifiers.is_restrict = true,
                Kind::Global => qualifiers.space = Some(AddressSpace::Global),
                Kind::Local => qualifiers.space = Some(AddressSpace::Local),
                Kind::Constant => qualifiers.space = Some(AddressSpace::Constant),
                Kind::Private => qualifiers.space = Some(AddressSpace::Private),
                Kind::Generic if self.checker.context.options.has_generic_space() => {
                    qualifiers.space = Some(AddressSpace::Generic);
                }
                Kind::Generic => {
                    return fail(self.position(), "this version has no generic pointers", "build with `-cl-std=CL2.0`");
                }
                Kind::ReadOnly => self.access(attributes, ImageAccess::ReadOnly)?,
                Kind::WriteOnly => self.access(attributes, ImageAccess::WriteOnly)?,
                Kind::ReadWrite => self.access(attributes, ImageAccess::ReadWrite)?,
                _ => return Ok(()),
            }
            check_one_space(earlier_space, qualifiers.space, self.advance().position)?;
        }
    }

    fn access(&self, attributes: &mut Attributes, access: ImageAccess) -> Result<()> {
        match attributes.access.replace(access) {
            Some(earlier) if earlier != access => fail(self.position(), "this has two access qualifiers", "keep one"),
            _ => Ok(()),
        }
    }

    /// `typeof: "typeof" "(" (type-name | expression) ")"`
    fn type_of(&mut self) -> Result<Qualified> {
        self.advance();
        let mut ty = self.type_or_expression()?;
        ty.qualifiers.space = None;
        Ok(ty)
    }

    /// `record: ("struct" | "union") attributes name? ("{" member* "}" attributes)?`
    fn record(&mut self) -> Result<Type> {
        let is_union = self.advance().kind == Kind::Union;
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let position = self.position();
        let tag = self.eat_identifier();
        let declares = matches!(self.peek(), Kind::OpenBrace | Kind::Semicolon);
        let record = self.checker.record(tag, is_union, declares, position)?;
        if tag.is_none() || self.peek() == Kind::OpenBrace {
            self.expect(Kind::OpenBrace)?;
            let mut builder = RecordBuilder::default();
            while self.peek() != Kind::CloseBrace && !self.is_at_end() {
                if !self.eat(Kind::Semicolon) && !self.setting() {
                    self.recovering(|parser| parser.member(&mut builder));
                }
            }
            self.expect(Kind::CloseBrace)?;
            self.attributes(&mut attributes)?;
            self.checker.define_record(record, builder, attributes, position)?;
        }
        Ok(Type::Record(record))
    }

    /// `member: static-assertion | specifiers (declarator ("," declarator)*)? ";"`
    fn member(&mut self, builder: &mut RecordBuilder) -> Result<()> {
        if self.peek() == Kind::StaticAssert {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.eat(Kind::Semicolon) {
            let records = &self.checker.program.types.records;
            let is_anonymous = matches!(specifiers.base, (Type::Record(record), None) if records[record].tag.is_none());
            return if is_anonymous { self.checker.add_member(builder, specifiers) } else { Ok(()) };
        }
        loop {
            let (_, member) = self.named_declarator(&specifiers)?;
            if self.peek() == Kind::Colon {
                return fail(self.position(), "OpenCL C has no bit-fields", "use an integer, with shifts and masks");
            }
            self.checker.add_member(builder, member)?;
            if !self.eat(Kind::Comma) {
                return self.expect_semicolon();
            }
        }
    }

    /// `enumeration: "enum" attributes name? (":" type-name)? ("{" (enumerator ","?)+ "}" attributes)?`,
    /// where `enumerator: name attributes ("=" conditional)?`
    ///
    /// Gives its integer type, and for one that is only named, its spelling.
    fn enumeration(&mut self) -> Result<(Type, Option<Symbol>)> {
        self.advance();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let position = self.position();
        let tag = self.eat_identifier();
        let fixed = self.fixed_type()?;
        if let Some(tag) = tag.filter(|_| self.peek() != Kind::OpenBrace) {
            let spelling = format!("enum {}", self.checker.context.name(tag));
            let spelling = self.checker.context.symbols.get_or_intern(spelling);
            return Ok((self.checker.enumeration(tag, fixed, position)?, Some(spelling)));
        }
        self.expect(Kind::OpenBrace)?;
        let mut values: Vec<i128> = Vec::new();
        while values.is_empty() || (self.eat(Kind::Comma) && self.peek() != Kind::CloseBrace) {
            let position = self.position();
            let name = self.expect_identifier()?;
            self.attributes(&mut Attributes::default())?;
            let mut value = values.last().map_or(0, |previous| previous + 1);
            if self.eat(Kind::Assign) {
                let given = self.conditional()?;
                value = self.checker.integer_constant(given, "an enumerator's value")?;
            }
            self.checker.declare_enumerator(name, value, position)?;
            values.push(value);
        }
        self.expect(Kind::CloseBrace)?;
        self.attributes(&mut attributes)?;
        Ok((self.checker.define_enumeration(tag, &values, fixed, attributes.is_packed, position)?, None))
    }

    fn fixed_type(&mut self) -> Result<Option<Scalar>> {
        if self.peek() != Kind::Colon || !self.starts_type(self.token(1)) {
            return Ok(None);
        }
        let position = self.advance().position;
        match self.type_name()?.ty {
            ty if ty.is_integer() => Ok(ty.element()),
            _ => fail(position, "an enumeration's type must be an integer", "use `int`, or leave it out"),
        }
    }

    /// Whether the next tokens look like a declaration whose type is not known, such as `flaot x`.
    pub(super) fn starts_with_unknown_type(&self) -> bool {
        let is_unbound = |name| matches!(self.checker.binding(name), None | Some(Binding::Poisoned));
        self.token(0).identifier().is_some_and(is_unbound) && self.token(1).kind == Kind::Identifier
    }
}

fn storage_word(kind: Kind, storage: &mut Storage, attributes: &mut Attributes) -> bool {
    match kind {
        Kind::Typedef if *storage == Storage::Unspecified => *storage = Storage::Typedef,
        Kind::Extern if *storage == Storage::Unspecified => *storage = Storage::Extern,
        Kind::Static if *storage == Storage::Unspecified => *storage = Storage::Static,
        Kind::Inline => attributes.is_inline = true,
        Kind::Kernel => attributes.is_kernel = true,
        Kind::Auto => {}
        _ => return false,
    }
    true
}

fn check_one_space(first: Option<AddressSpace>, second: Option<AddressSpace>, position: Position) -> Result<()> {
    match first.zip(second) {
        Some((first, second)) if first != second => fail(position, "this type has two address spaces", "keep one"),
        _ => Ok(()),
    }
}
