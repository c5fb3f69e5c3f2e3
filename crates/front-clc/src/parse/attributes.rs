//! `__attribute__((...))` and `#pragma unroll`.

use lanewright_ir::{Inlining, Unroll};

use super::Parser;
use crate::capabilities::SUB_GROUP_SIZES;
use crate::check::{Attributes, VectorSize};
use crate::context::{Result, fail};
use crate::limits;
use crate::source::Position;
use crate::token::Kind;

/// Attributes that change what a program means, so that it would be wrong to ignore them like other unknown ones.
const REFUSED: &[&str] = &["address_space", "alias", "cleanup", "matrix_type", "mode"];

/// Those that `attribute` reads, and hints that it is right to ignore.
pub fn is_known_attribute(name: &str) -> bool {
    matches!(
        name.trim_matches('_'),
        "aligned"
            | "always_inline"
            | "ext_vector_type"
            | "intel_reqd_sub_group_size"
            | "noinline"
            | "opencl_unroll_hint"
            | "overloadable"
            | "packed"
            | "reqd_work_group_size"
            | "specialized"
            | "vec_type_hint"
            | "vector_size"
            | "work_group_size_hint"
            | "const"
            | "convergent"
            | "fallthrough"
            | "noreturn"
            | "pure"
            | "unused"
            | "used"
    )
}

impl Parser<'_, '_> {
    /// `attributes: ("__attribute__" "(" "(" attribute? ("," attribute?)* ")" ")")*`
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Result<()> {
        while self.eat(Kind::Attribute) {
            self.expect(Kind::OpenParen)?;
            self.expect(Kind::OpenParen)?;
            while !self.eat(Kind::CloseParen) {
                if !self.eat(Kind::Comma) {
                    self.attribute(attributes)?;
                }
            }
            self.expect(Kind::CloseParen)?;
        }
        Ok(())
    }

    /// `attribute: word ("(" arguments ")")?`
    fn attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let Some(name) = self.token(0).symbol else { return self.expected("an attribute", "close the list with `))`") };
        let position = self.advance().position;
        let has_arguments = self.peek() == Kind::OpenParen;
        match self.checker.context.name(name).trim_matches('_') {
            "packed" => attributes.is_packed = true,
            "overloadable" => attributes.is_overloadable = true,
            "specialized" => attributes.is_specialized = true,
            "always_inline" => attributes.inlining = Some(Inlining::Always),
            "noinline" => attributes.inlining = Some(Inlining::Never),
            "aligned" => {
                let [align] = if has_arguments { self.positive_arguments()? } else { [16] };
                align_to(attributes, align, position)?;
            }
            "ext_vector_type" => attributes.vector = Some(VectorSize::Components(self.positive_arguments::<1>()?[0])),
            "vector_size" => attributes.vector = Some(VectorSize::Bytes(self.positive_arguments::<1>()?[0])),
            "reqd_work_group_size" => attributes.launch.group_size = Some(self.positive_arguments()?),
            "work_group_size_hint" => attributes.launch.group_size_hint = Some(self.positive_arguments()?),
            "vec_type_hint" if has_arguments => {
                attributes.launch.type_hint = Some(self.nested(Self::parenthesized_type)?.ty);
            }
            "intel_reqd_sub_group_size" => {
                let [size] = self.positive_arguments()?;
                if !SUB_GROUP_SIZES.contains(&size) {
                    return fail(
                        position,
                        format!("no sub-group has {size} lanes"),
                        format!("use one of {SUB_GROUP_SIZES:?}"),
                    );
                }
                attributes.launch.sub_group_size = Some(size);
            }
            "opencl_unroll_hint" if has_arguments => {
                let [count] = self.positive_arguments()?;
                attributes.unroll = Unroll::Times(count);
            }
            "opencl_unroll_hint" => attributes.unroll = Unroll::Fully,
            name if REFUSED.contains(&name) => {
                return fail(position, format!("the attribute `{name}` is not supported"), "do without it");
            }
            _ if has_arguments => self.skip_parentheses(),
            _ => {}
        }
        Ok(())
    }

    /// `alignment: "_Alignas" "(" (type-name | conditional) ")"`
    pub(super) fn alignment(&mut self, attributes: &mut Attributes) -> Result<()> {
        let position = self.advance().position;
        let [align] = if self.peek() == Kind::OpenParen && self.starts_type(self.token(1)) {
            let ty = self.nested(Self::parenthesized_type)?;
            [self.checker.program.types.align(ty)]
        } else {
            self.positive_arguments()?
        };
        align_to(attributes, align, position)
    }

    /// `unroll-pragma: "#pragma unroll" conditional? end-of-line`
    pub(super) fn unroll_pragma(&mut self) -> Result<Unroll> {
        self.advance();
        if self.eat(Kind::EndOfPragma) {
            return Ok(Unroll::Fully);
        }
        let count = self.conditional()?;
        let count = self.checker.integer_constant(count, "the count of `#pragma unroll`")?;
        if self.peek() != Kind::EndOfPragma {
            self.checker.context.warn(self.position(), "the rest of this pragma is ignored", "give only the count");
        }
        while !matches!(self.advance().kind, Kind::EndOfPragma | Kind::End) {}
        Ok(Unroll::Times(count.clamp(1, u32::MAX.into()) as u32))
    }

    fn positive_arguments<const COUNT: usize>(&mut self) -> Result<[u32; COUNT]> {
        let mut values = [0; COUNT];
        for (index, value) in values.iter_mut().enumerate() {
            self.expect(if index == 0 { Kind::OpenParen } else { Kind::Comma })?;
            let argument = self.nested(Self::conditional)?;
            match self.checker.integer_constant(argument, "an attribute's argument")?.try_into() {
                Ok(positive @ 1..) => *value = positive,
                _ => return fail(self.checker.position(argument), "this argument is out of range", "give 1 or more"),
            }
        }
        self.expect(Kind::CloseParen).map(|()| values)
    }

    /// Passes over the `(` that comes next, and all up to its `)`.
    pub(super) fn skip_parentheses(&mut self) {
        self.skip_brackets(Kind::OpenParen, Kind::CloseParen);
    }

    pub(super) fn skip_brackets(&mut self, opener: Kind, closer: Kind) {
        let mut depth = 0;
        loop {
            match self.advance().kind {
                kind if kind == opener => depth += 1,
                kind if kind == closer && depth > 1 => depth -= 1,
                kind if kind == closer || kind == Kind::End => return,
                _ => {}
            }
        }
    }
}

fn align_to(attributes: &mut Attributes, align: u32, position: Position) -> Result<()> {
    if !align.is_power_of_two() || u64::from(align) > limits::ALIGNMENT {
        let help = format!("use a power of two, up to {}", limits::ALIGNMENT);
        return fail(position, format!("{align} is not a valid alignment"), help);
    }
    attributes.align = attributes.align.max(Some(align as u16));
    Ok(())
}
