//! Initializers. However one is written, it becomes a flat list of stores at byte offsets.

use lanewright_ir::AddressSpace;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Checker;
use crate::context::{Result, Symbol, fail};
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, Store, Variable};
use crate::types::{Qualified, Qualifiers, RecordId, Scalar, Type};

pub struct Initializer {
    pub stores: Vec<Store>,
    /// The whole object's type. An array of unknown length gets it from here.
    pub ty: Type,
    /// Nothing has been stored from this offset on.
    untouched: u64,
    /// The member that each union, known by its type and offset, was last given.
    chosen_members: FxHashMap<(RecordId, u64), u32>,
}

/// The object, or a part of it.
#[derive(Clone, Copy)]
pub struct Part {
    pub ty: Type,
    offset: u64,
    is_flexible: bool,
}

/// The part that the next item of a list in braces initializes.
pub struct Cursor {
    /// From what the braces stand for inward: each aggregate, and the index of the current part in it.
    path: SmallVec<[(Part, u32); 4]>,
    /// How many of the outermost aggregate's parts have been reached.
    length: u32,
}

impl Initializer {
    pub fn new(ty: Type) -> Initializer {
        Initializer { stores: Vec::new(), ty, untouched: 0, chosen_members: FxHashMap::default() }
    }

    pub fn whole(&self) -> Part {
        Part { ty: self.ty, offset: 0, is_flexible: false }
    }

    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.untouched {
            self.stores.push(Store::Clear { offset, size });
        }
    }
}

impl Part {
    /// Other compilers make room in a flexible member, so its initializers must not be dropped like other extra ones.
    fn refuse_if_flexible(self, position: Position) -> Result<()> {
        match self.is_flexible {
            true => fail(position, "a member with no length has no room for initializers", "give it a length"),
            false => Ok(()),
        }
    }
}

impl Cursor {
    /// A designator starts again from the outermost aggregate.
    pub fn restart(&mut self) {
        self.path.truncate(1);
    }

    fn innermost(&mut self) -> &mut (Part, u32) {
        self.path.last_mut().expect("the outermost aggregate is never left")
    }
}

impl Checker<'_, '_> {
    pub fn open_braces(&mut self, initializer: &mut Initializer, part: Part, position: Position) -> Result<Cursor> {
        if !matches!(part.ty, Type::Array(_, None)) {
            initializer.clear(part.offset, self.layout(part.ty, position)?.size);
        }
        Ok(Cursor { path: [(part, 0)].into_iter().collect(), length: 0 })
    }

    pub fn close_braces(&mut self, initializer: &mut Initializer, cursor: &Cursor, position: Position) -> Result<()> {
        if let Type::Array(element, None) = cursor.path[0].0.ty {
            initializer.ty = self.array_of(self.program.types.get(element).ty, Some(cursor.length), position)?;
        }
        Ok(())
    }

    pub fn current_part(&self, cursor: &mut Cursor, position: Position) -> Result<Part> {
        let part = self.remaining_part(cursor);
        part.map_or_else(|| fail(position, self.describe_excess(cursor), "remove the extra ones"), Ok)
    }

    /// Whether the next item has a part to go to. Other compilers drop one that has none, with a warning.
    pub fn has_room(&mut self, cursor: &mut Cursor, position: Position) -> Result<bool> {
        cursor.path[0].0.refuse_if_flexible(position)?;
        let has_room = self.remaining_part(cursor).is_some();
        if !has_room {
            self.context.warn(position, self.describe_excess(cursor), "remove the extra ones");
        }
        Ok(has_room)
    }

    fn describe_excess(&self, cursor: &Cursor) -> String {
        format!("there are more initializers than `{}` has room for", self.describe(cursor.path[0].0.ty))
    }

    /// The current part. Aggregates that were entered without braces are left once they are full.
    fn remaining_part(&self, cursor: &mut Cursor) -> Option<Part> {
        loop {
            let (aggregate, index) = *cursor.innermost();
            if let Some(part) = self.nth_part(aggregate, index) {
                cursor.length = cursor.length.max(cursor.path[0].1 + 1);
                return Some(part);
            }
            if cursor.path.len() == 1 {
                return None;
            }
            cursor.path.pop();
            self.next_part(cursor);
        }
    }

    /// Makes the current part the one that the unions around it hold. What their other members held is forgotten.
    pub fn choose_part(&self, initializer: &mut Initializer, cursor: &Cursor) {
        let types = &self.program.types;
        for &(Part { ty, offset, .. }, member) in &cursor.path {
            if let Type::Record(record) = ty
                && types.records[record].is_union
                && initializer.chosen_members.insert((record, offset), member) != Some(member)
            {
                initializer.clear(offset, types.size(ty));
            }
        }
    }

    pub fn next_part(&self, cursor: &mut Cursor) {
        let (aggregate, index) = cursor.innermost();
        let is_union = matches!(aggregate.ty, Type::Record(record) if self.program.types.records[record].is_union);
        *index = if is_union { u32::MAX } else { *index + 1 };
    }

    pub fn enter_part(&self, cursor: &mut Cursor, position: Position) -> Result<()> {
        self.current_part(cursor, position).map(|part| cursor.path.push((part, 0)))
    }

    /// `.name`
    pub fn designate_member(&self, cursor: &mut Cursor, name: Symbol, position: Position) -> Result<()> {
        loop {
            let (record, index) = self.find_member(cursor.innermost().0.ty, name, position)?;
            cursor.innermost().1 = index;
            if self.program.types.records[record].members[index as usize].name.is_some() {
                return Ok(());
            }
            self.enter_part(cursor, position)?;
        }
    }

    /// `[index]`
    pub fn designate_element(&mut self, cursor: &mut Cursor, index: ExprId) -> Result<()> {
        let value = self.integer_constant(index, "a designator")?;
        let (aggregate, current) = cursor.innermost();
        match aggregate.ty {
            Type::Array(_, length) if (0..length.unwrap_or(i32::MAX as u32).into()).contains(&value) => {
                *current = value as u32
            }
            ty => {
                let message = format!("`{}` has no element {value}", self.describe(ty));
                return fail(self.position(index), message, "give an index within the array's length");
            }
        }
        Ok(())
    }

    /// An item without braces: it goes to the first part, from the current one inward, that it can initialize.
    pub fn initialize_next(&mut self, initializer: &mut Initializer, cursor: &mut Cursor, expr: ExprId) -> Result<()> {
        let position = self.position(expr);
        let (outermost, index) = cursor.path[0];
        if (cursor.path.len(), index) == (1, 0) && self.string_for(outermost.ty, expr).is_some() {
            self.initialize(initializer, outermost, expr)?;
            let string_length = self.program.types.size(self.ty(expr)) as u32;
            (cursor.length, cursor.path[0].1) = (string_length, u32::MAX);
            return Ok(());
        }
        let mut part = self.current_part(cursor, position)?;
        while part.ty.is_aggregate() && !self.initializes_whole(part.ty, expr) && self.nth_part(part, 0).is_some() {
            cursor.path.push((part, 0));
            part = self.current_part(cursor, position)?;
        }
        self.choose_part(initializer, cursor);
        self.initialize(initializer, part, expr)?;
        self.next_part(cursor);
        Ok(())
    }

    pub fn initialize(&mut self, initializer: &mut Initializer, part: Part, expr: ExprId) -> Result<()> {
        let Some(mut stores) = self.string_for(part.ty, expr).map(<[Store]>::to_vec) else {
            if matches!(part.ty, Type::Array(..)) {
                return fail(self.position(expr), "an array's initializer needs braces", "write `{1, 2, 3}`");
            }
            let value = self.assigned(expr, part.ty)?;
            initializer.stores.push(Store::Value { offset: part.offset, value });
            initializer.untouched = initializer.untouched.max(part.offset + self.program.types.size(part.ty));
            return Ok(());
        };
        part.refuse_if_flexible(self.position(expr))?;
        let mut size = self.program.types.size(part.ty);
        if let Type::Array(element, None) = part.ty {
            size = stores.len() as u64;
            initializer.ty = Type::Array(element, Some(size as u32));
        }
        // The terminating zero may be left out.
        if stores.len() as u64 > size + 1 {
            let message = format!("this string is too long for `{}`", self.describe(part.ty));
            self.context.warn(self.position(expr), message, "make the array longer");
        }
        stores.truncate(size as usize);
        initializer.clear(part.offset, size);
        for (offset, store) in (part.offset..).zip(stores) {
            if let Store::Value { value, .. } = store {
                initializer.stores.push(Store::Value { offset, value });
            }
        }
        initializer.untouched = initializer.untouched.max(part.offset + size);
        Ok(())
    }

    /// A string is a constant array with no name. `bytes` lack the terminating zero.
    pub fn string(&mut self, bytes: &[u8], position: Position) -> Result<ExprId> {
        let character = Type::Scalar(Scalar::Char);
        let mut initializer = Initializer::new(self.array_of(character, Some(bytes.len() as u32 + 1), position)?);
        for (offset, &byte) in (0..).zip(bytes.iter().chain([&0])) {
            initializer.stores.push(Store::Value { offset, value: self.constant(character, byte.into(), position) });
        }
        let qualifiers = Qualifiers { space: Some(AddressSpace::Constant), ..Qualifiers::default() };
        let variable = self.new_variable(None, Qualified { ty: initializer.ty, qualifiers }, position);
        self.define_variable(variable, Some(initializer))?;
        Ok(self.variable(variable, position))
    }

    /// The stores of the string `expr`, if it is one and `ty` is an array of characters.
    fn string_for(&self, ty: Type, expr: ExprId) -> Option<&[Store]> {
        let (Type::Array(element, _), ExprKind::Variable(variable)) = (ty, self.program[expr].kind) else {
            return None;
        };
        match (self.program.types.get(element).ty, &self.program.variables[variable]) {
            (Type::Scalar(Scalar::Char | Scalar::UChar), Variable { name: None, initializer, .. }) => {
                initializer.as_deref()
            }
            _ => None,
        }
    }

    fn initializes_whole(&self, ty: Type, expr: ExprId) -> bool {
        (matches!(ty, Type::Record(_)) && ty == self.ty(expr)) || self.string_for(ty, expr).is_some()
    }

    /// Anything but an aggregate is its own only part.
    fn nth_part(&self, whole: Part, index: u32) -> Option<Part> {
        let types = &self.program.types;
        let (ty, offset, is_flexible) = match whole.ty {
            Type::Array(element, length) if index < length.unwrap_or(u32::MAX) => {
                let element = types.get(element).ty;
                (element, types.size(element) * u64::from(index), false)
            }
            Type::Record(record) => {
                let member = types.records[record].members.get(index as usize)?;
                (member.ty.ty, member.offset, member.is_flexible)
            }
            ty if index == 0 && !ty.is_aggregate() => (ty, 0, false),
            _ => return None,
        };
        Some(Part { ty, offset: whole.offset + offset, is_flexible })
    }
}
