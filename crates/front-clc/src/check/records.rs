//! Structures, unions and enumerations.

use lanewright_ir::Layout;

use super::declarations::check_size;
use super::{Attributes, Binding, Checker, Declaration, Tag};
use crate::context::{Fault, Result, Symbol, fail};
use crate::limits;
use crate::source::Position;
use crate::types::{Member, Record, RecordId, Scalar, Type};

/// The members read so far. They are placed at the end, since `packed` may come after them.
#[derive(Default)]
pub struct RecordBuilder {
    /// Each with whether it is an array that was given no length.
    members: Vec<(Declaration, bool)>,
}

impl Checker<'_, '_> {
    /// The record that `struct tag` means. With `declares`, one from an outer scope does not count.
    pub fn record(&mut self, tag: Option<Symbol>, is_union: bool, declares: bool, at: Position) -> Result<RecordId> {
        match tag.and_then(|tag| if declares { self.tags.get_in_this_scope(tag) } else { self.tags.get(tag) }) {
            Some(Tag::Record(record)) if self.program.types.records[record].is_union == is_union => Ok(record),
            Some(_) => Err(taken_tag(at)),
            None => {
                let record = self.program.types.records.push(Record { tag, is_union, ..Record::default() });
                tag.inspect(|&tag| self.tags.insert(tag, Tag::Record(record)));
                Ok(record)
            }
        }
    }

    pub fn add_member(&mut self, builder: &mut RecordBuilder, mut member: Declaration) -> Result<()> {
        let position = member.position;
        if member.parameters.is_some() {
            return fail(position, "a function cannot be a member", "declare it outside the structure");
        }
        if member.ty.qualifiers.space.is_some() {
            return fail(position, "a member cannot have an address space of its own", "give it to the whole variable");
        }
        if matches!(member.ty.ty, Type::Opaque(_)) {
            let message = format!("`{}` cannot be a member", self.describe(member.ty.ty));
            return fail(position, message, "pass it beside the structure");
        }
        let is_flexible = matches!(member.ty.ty, Type::Array(_, None));
        if let Type::Array(element, None) = member.ty.ty {
            member.ty.ty = Type::Array(element, Some(0));
        }
        self.layout(member.ty.ty, position)?;
        builder.members.push((member, is_flexible));
        Ok(())
    }

    pub fn define_record(
        &mut self,
        id: RecordId,
        builder: RecordBuilder,
        attributes: Attributes,
        at: Position,
    ) -> Result<()> {
        let Record { tag, alias, is_union, layout: None, .. } = self.program.types.records[id] else {
            return Err(taken_tag(at));
        };
        let mut record = Record { tag, alias, is_union, ..Record::default() };
        let mut layout = Layout { size: 0, align: attributes.align.map_or(1, u32::from) };
        for (member, is_flexible) in builder.members {
            let align = self.member_alignment(&member, attributes.is_packed);
            let offset = if is_union { 0 } else { layout.size.next_multiple_of(align.into()) };
            layout.size = layout.size.max(offset + self.program.types.size(member.ty.ty));
            layout.align = layout.align.max(align);
            self.name_member(&mut record, &member)?;
            record.members.push(Member { name: member.name, ty: member.ty, offset, is_flexible });
        }
        layout.size = layout.size.next_multiple_of(layout.align.into());
        self.program.types.records[id] = Record { layout: Some(layout), ..record };
        check_size(layout.size, at)
    }

    fn member_alignment(&self, member: &Declaration, is_packed: bool) -> u32 {
        let natural = if is_packed || member.attributes.is_packed { 1 } else { self.program.types.align(member.ty) };
        let asked = natural.max(member.attributes.align.map_or(1, u32::from));
        self.packing.map_or(asked, |most| asked.min(most.into()))
    }

    /// Records the names that lead to the member that is about to be added.
    fn name_member(&self, record: &mut Record, member: &Declaration) -> Result<()> {
        let inner = match member.ty.ty {
            Type::Record(inner) if member.name.is_none() => Some(&self.program.types.records[inner].member_indices),
            _ => None,
        };
        for name in member.name.into_iter().chain(inner.into_iter().flat_map(|names| names.keys().copied())) {
            if record.member_indices.insert(name, record.members.len() as u32).is_some() {
                let message = format!("there are two members named `{}`", self.context.name(name));
                return fail(member.position, message, "rename one of them");
            }
        }
        Ok(())
    }

    /// The index of the member that has this name, or of the anonymous one that holds it.
    pub(super) fn find_member(&self, ty: Type, name: Symbol, position: Position) -> Result<(RecordId, u32)> {
        let help = match ty {
            Type::Record(id) => {
                self.layout(ty, position)?;
                let record = &self.program.types.records[id];
                if let Some(&index) = record.member_indices.get(&name) {
                    return Ok((id, index));
                }
                let names = record.members.iter().filter_map(|member| Some(self.context.name(member.name?)));
                format!("its members are: {}", names.take(limits::ERRORS).collect::<Vec<_>>().join(", "))
            }
            Type::Pointer(_) => "use `->` on a pointer".to_owned(),
            _ => "only structures, unions and vectors have members".to_owned(),
        };
        fail(position, format!("`{}` has no member `{}`", self.describe(ty), self.context.name(name)), help)
    }

    /// The type that `enum tag` means. As with other compilers, its definition may come later.
    pub fn enumeration(&mut self, tag: Symbol, fixed: Option<Scalar>, position: Position) -> Result<Type> {
        match self.tags.get(tag) {
            Some(Tag::Enum(scalar) | Tag::PromisedEnum(scalar)) => Ok(Type::Scalar(scalar)),
            Some(Tag::Record(_)) => Err(taken_tag(position)),
            None => {
                let scalar = fixed.unwrap_or(Scalar::UInt);
                self.tags.insert(tag, Tag::PromisedEnum(scalar));
                Ok(Type::Scalar(scalar))
            }
        }
    }

    /// An enumerator is an `int` if its value allows.
    pub fn declare_enumerator(&mut self, name: Symbol, value: i128, position: Position) -> Result<()> {
        let candidates = [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong];
        let scalar = first_to_hold(candidates, &[value], position)?;
        self.bind(name, Binding::Enumerator(scalar, value as u64 & scalar.ir().all_ones()), position)
    }

    /// As with other compilers, an enumeration is unsigned unless it has a negative value or a `fixed` type.
    pub fn define_enumeration(
        &mut self,
        tag: Option<Symbol>,
        values: &[i128],
        fixed: Option<Scalar>,
        is_packed: bool,
        at: Position,
    ) -> Result<Type> {
        let sizes = [1, 2, 4, 8].into_iter().filter(|&bytes| is_packed || bytes >= 4);
        let is_signed = values.iter().any(|&value| value < 0);
        let scalar = match fixed {
            Some(scalar) => first_to_hold([scalar], values, at)?,
            None => first_to_hold(sizes.map(|bytes| Scalar::integer(bytes, is_signed)), values, at)?,
        };
        match tag.and_then(|tag| self.tags.get_in_this_scope(tag)) {
            Some(Tag::PromisedEnum(promised)) if promised != scalar => {
                let message = format!("this enumeration was named earlier, and taken to be `{}`", promised.name());
                return fail(at, message, "define it before its first use");
            }
            Some(Tag::Enum(_) | Tag::Record(_)) => return Err(taken_tag(at)),
            _ => tag.into_iter().for_each(|tag| self.tags.insert(tag, Tag::Enum(scalar))),
        }
        Ok(Type::Scalar(scalar))
    }
}

fn first_to_hold(candidates: impl IntoIterator<Item = Scalar>, values: &[i128], at: Position) -> Result<Scalar> {
    let holds =
        |scalar: &Scalar| values.iter().all(|&value| scalar.value_of(value as u64 & scalar.ir().all_ones()) == value);
    let too_large = || Fault::new(at, "no integer type holds this enumeration's values", "use smaller ones");
    candidates.into_iter().find(holds).ok_or_else(too_large)
}

fn taken_tag(position: Position) -> Fault {
    Fault::new(position, "another structure, union or enumeration has this name", "rename one of the two")
}
