//! Declarations of variables and type names, and the types that declarators build.

use lanewright_ir::{AddressSpace, ImageAccess, Inlining, Unroll};

use super::{Binding, Checker, Initializer};
use crate::context::{Purpose, Result, Symbol, fail};
use crate::limits;
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, LaunchAttributes, Variable, VariableId};
use crate::types::{Qualified, Qualifiers, Type, is_vector_width, space_name};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Unspecified,
    Typedef,
    Extern,
    Static,
}

/// The attributes that mean something to Lanewright, and the keywords that work like them.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub is_kernel: bool,
    pub is_inline: bool,
    pub is_packed: bool,
    pub is_overloadable: bool,
    pub is_specialized: bool,
    pub align: Option<u16>,
    pub inlining: Option<Inlining>,
    pub launch: LaunchAttributes,
    pub unroll: Unroll,
    pub access: Option<ImageAccess>,
    /// Makes a vector of the specifiers' type.
    pub vector: Option<VectorSize>,
    /// `__auto_type`: the initializer gives the type.
    pub is_deduced: bool,
    /// The parameters end in `...`.
    pub is_variadic: bool,
}

#[derive(Clone, Copy)]
pub enum VectorSize {
    Components(u32),
    Bytes(u32),
}

/// One step from a declaration's base type toward the declared one.
pub enum Derivation {
    Pointer(Qualifiers),
    /// With the qualifiers in the brackets, which a parameter's pointer takes.
    Array(Option<u32>, Qualifiers),
    Function(Vec<Declaration>),
}

/// One declarator, with its specifiers.
#[derive(Clone)]
pub struct Declaration {
    pub name: Option<Symbol>,
    pub position: Position,
    pub storage: Storage,
    pub attributes: Attributes,
    /// For a function, that of its result.
    pub ty: Qualified,
    /// Present for a function.
    pub parameters: Option<Vec<Declaration>>,
    /// The specifiers' type, and its name if they named it.
    pub base: (Type, Option<Symbol>),
}

impl Checker<'_, '_> {
    pub fn derive(&mut self, declaration: &mut Declaration, derivation: Derivation) -> Result<()> {
        let Declaration { ty, position, .. } = *declaration;
        if declaration.parameters.is_some() {
            return fail(position, "OpenCL C has no function pointers", "choose the function with `if` or `switch`");
        }
        match derivation {
            Derivation::Pointer(qualifiers) => {
                let pointer = self.program.types.pointer_to(ty, self.default_pointee_space());
                declaration.ty = Qualified { ty: pointer, qualifiers };
            }
            Derivation::Array(length, _) => declaration.ty.ty = self.array_of(ty.ty, length, position)?,
            Derivation::Function(parameters) => declaration.parameters = Some(parameters),
        }
        Ok(())
    }

    pub fn vector_of(&self, element: Type, size: VectorSize, position: Position) -> Result<Type> {
        let width = |bytes: u32| match size {
            VectorSize::Components(count) => Some(count),
            VectorSize::Bytes(total) => total.is_power_of_two().then_some(total / bytes),
        };
        match element {
            Type::Scalar(scalar) if element != Type::BOOL => match width(scalar.bytes()) {
                Some(width) if is_vector_width(width as usize) => Ok(Type::Vector(scalar, width as u8)),
                _ => fail(position, "no vector has this size", "give it 2, 3, 4, 8 or 16 components"),
            },
            _ => fail(position, format!("there are no vectors of `{}`", self.describe(element)), "use a number"),
        }
    }

    pub(super) fn array_of(&mut self, element: Type, length: Option<u32>, position: Position) -> Result<Type> {
        let size = self.layout(element, position)?.size * u64::from(length.unwrap_or(0));
        check_size(size, position).map(|()| self.program.types.array_of(element, length))
    }

    pub fn array_length(&mut self, length: ExprId) -> Result<u32> {
        let value = self.integer_constant(length, "an array's length")?;
        if value < 0 {
            return fail(
                self.position(length),
                format!("an array cannot have {value} elements"),
                "give it a length of 1 or more",
            );
        }
        check_size(value as u64, self.position(length)).map(|()| value as u32)
    }

    pub fn declare_typedef(&mut self, name: Symbol, declaration: &Declaration) -> Result<()> {
        if declaration.parameters.is_some() {
            return fail(declaration.position, "OpenCL C has no function types", "declare each function in full");
        }
        let mut ty = declaration.ty;
        ty.qualifiers.align = declaration.attributes.align.or(ty.qualifiers.align);
        if let Type::Record(record) = ty.ty {
            self.program.types.records[record].alias.get_or_insert(name);
        }
        self.bind(name, Binding::Typedef(ty), declaration.position)
    }

    /// Declares a variable. Its initializer, which may mention it, comes afterwards.
    pub fn declare_variable(&mut self, name: Symbol, declaration: &Declaration) -> Result<VariableId> {
        let Declaration { mut ty, position, storage, attributes, .. } = *declaration;
        if attributes.is_kernel {
            return fail(position, "only a function can be a `kernel`", "add a parameter list, or remove `kernel`");
        }
        let is_static = storage != Storage::Unspecified || self.surroundings.function.is_none();
        ty.qualifiers.space = Some(self.choose_space(ty, is_static, position)?);
        let is_at_top = self.surroundings.function.is_none();
        // A sampler is only a name for its bits, so a header may define one for several files.
        let is_external =
            (storage == Storage::Extern || (is_at_top && ty.ty != Type::SAMPLER)) && storage != Storage::Static;
        let earlier = self.externals.get(&name).copied().filter(|_| storage == Storage::Extern || is_at_top);
        if let Some(earlier) = earlier {
            if !self.redeclare(earlier, ty) {
                let message = format!("`{}` was declared before, with another type", self.context.name(name));
                return fail(position, message, "make the two agree, or rename one");
            }
            let is_visible = self.binding(name) == Some(Binding::Variable(earlier));
            return if is_visible {
                Ok(earlier)
            } else {
                self.bind(name, Binding::Variable(earlier), position).map(|()| earlier)
            };
        }
        let variable = self.new_variable(Some(name), ty, position);
        if storage == Storage::Extern || is_at_top {
            self.externals.insert(name, variable);
        }
        self.program.variables[variable].is_external = is_external;
        let align = &mut self.program.variables[variable].align;
        *align = attributes.align.map_or(*align, |asked| u32::from(asked).max(*align));
        self.bind(name, Binding::Variable(variable), position).map(|()| variable)
    }

    /// Whether `ty` agrees with an earlier declaration. If so, it may supply an array's length.
    fn redeclare(&mut self, earlier: VariableId, ty: Qualified) -> bool {
        let known = &mut self.program.variables[earlier].ty;
        match (known.ty, ty.ty) {
            _ if known.qualifiers.space != ty.qualifiers.space => return false,
            (Type::Array(a, None), Type::Array(b, _)) if a == b => known.ty = ty.ty,
            (Type::Array(a, _), Type::Array(b, None)) if a == b => {}
            (a, b) => return a == b,
        }
        true
    }

    fn choose_space(
        &self,
        Qualified { ty, qualifiers }: Qualified,
        is_static: bool,
        position: Position,
    ) -> Result<AddressSpace> {
        let has_globals = self.context.options.has_generic_space();
        let in_kernel = self.surroundings.function.is_some_and(|function| self.program.functions[function].is_kernel);
        let (space, help) = match (qualifiers.space, is_static) {
            (None | Some(AddressSpace::Private), false) => return Ok(AddressSpace::Private),
            (None | Some(AddressSpace::Constant), _) if ty == Type::SAMPLER => return Ok(AddressSpace::Constant),
            _ if matches!(ty, Type::Opaque(_)) => {
                let message = format!("a variable of type `{}` cannot be declared here", self.describe(ty));
                return fail(position, message, "make it a parameter, or a private variable");
            }
            (Some(AddressSpace::Local), _) if self.context.purpose == Purpose::Library => {
                return Ok(AddressSpace::Local);
            }
            (Some(AddressSpace::Constant), _) => return Ok(AddressSpace::Constant),
            (Some(AddressSpace::Local), _) if in_kernel => return Ok(AddressSpace::Local),
            (None | Some(AddressSpace::Global), true) if has_globals => return Ok(AddressSpace::Global),
            (None, true) if qualifiers.is_const => return Ok(AddressSpace::Constant),
            (None | Some(AddressSpace::Global), true) => {
                ("global", "declare it `constant`, or build with `-cl-std=CL2.0`")
            }
            (Some(AddressSpace::Local), _) => ("local", "declare it in the kernel, and pass a pointer to it"),
            (Some(space), _) => (space_name(space), "remove the address space, or make the variable a pointer into it"),
        };
        fail(position, format!("a variable declared here cannot be in `{space}` memory"), help)
    }

    /// Ends a variable's declaration, unless that is `extern` and has no initializer.
    pub fn define_variable(&mut self, variable: VariableId, initializer: Option<Initializer>) -> Result<()> {
        let Variable { mut ty, position, .. } = self.program.variables[variable];
        let space = ty.qualifiers.space();
        if let Some(Initializer { stores, ty: completed, .. }) = initializer {
            if space == AddressSpace::Local {
                return fail(
                    position,
                    "a `local` variable cannot have an initializer",
                    "assign to it, before a barrier",
                );
            }
            if self.program.variables[variable].initializer.is_some() {
                return fail(position, "this variable is defined twice", "remove one of the two initializers");
            }
            ty.ty = completed;
            self.program.variables[variable].ty = ty;
            self.program.variables[variable].initializer = Some(stores);
        }
        let size = self.layout(ty.ty, position)?.size;
        if space == AddressSpace::Private && size > limits::PRIVATE_BYTES {
            let message = format!("this variable is larger than the limit of {} MiB", limits::PRIVATE_BYTES >> 20);
            return fail(position, message, "keep it in a `global` buffer");
        }
        if space != AddressSpace::Private {
            self.static_bytes += size;
            check_size(self.static_bytes, position)?;
        }
        self.program.variables[variable].is_defined = true;
        self.evaluate_initializer(variable)
    }

    fn evaluate_initializer(&mut self, id: VariableId) -> Result<()> {
        let variable = &self.program.variables[id];
        let is_private = variable.ty.qualifiers.space() == AddressSpace::Private;
        // Constant expressions may use a `const` number, as they may with other compilers.
        let is_wanted = !is_private || (variable.ty.qualifiers.is_const && !variable.ty.ty.is_aggregate());
        match variable.initializer.as_ref().filter(|_| is_wanted).map(|stores| self.program.image(stores)) {
            Some(Ok(image)) => self.program.variables[id].image = Some(image),
            Some(Err(position)) if !is_private => {
                let help = "a variable outside private memory gets its value before any kernel runs; use literals";
                return fail(position, "this initializer is not constant", help);
            }
            _ => {}
        }
        Ok(())
    }

    /// `(type){...}`
    pub fn compound_literal(&mut self, mut ty: Qualified, initializer: Initializer, at: Position) -> Result<ExprId> {
        let is_static = self.surroundings.function.is_none();
        let qualifiers = Qualifiers { is_const: true, ..ty.qualifiers };
        ty.qualifiers.space = Some(self.choose_space(Qualified { qualifiers, ..ty }, is_static, at)?);
        let variable = self.new_variable(None, ty, at);
        self.define_variable(variable, Some(initializer))?;
        Ok(self.place(ExprKind::CompoundLiteral(variable), self.program.variables[variable].ty, at))
    }

    /// An expression that evaluates `expr`, and one that gives the same value afterwards.
    pub fn evaluated_once(&mut self, expr: ExprId, position: Position) -> Result<(ExprId, ExprId)> {
        let value = self.value(expr)?;
        // A shared node would be evaluated once for each use, which doubles with each level of nesting.
        let value = self.folded(value).unwrap_or(value);
        if self.surroundings.function.is_none() || self.program.bits(value).is_some() {
            return Ok((value, value));
        }
        let qualifiers = Qualifiers { space: Some(AddressSpace::Private), ..Qualifiers::default() };
        let ty = Qualified { ty: self.ty(value), qualifiers };
        let (variable, mut initializer) = (self.new_variable(None, ty, position), Initializer::new(ty.ty));
        let whole = initializer.whole();
        self.initialize(&mut initializer, whole, value)?;
        self.define_variable(variable, Some(initializer))?;
        Ok((self.place(ExprKind::CompoundLiteral(variable), ty, position), self.variable(variable, position)))
    }

    /// A literal with the value of a constant expression.
    fn folded(&mut self, value: ExprId) -> Option<ExprId> {
        let (components, ty, position) = (self.program.numbers(value)?, self.ty(value), self.position(value));
        let Type::Vector(element, _) = ty else { return Some(self.constant(ty, components[0], position)) };
        let parts: Vec<_> =
            components.iter().map(|&bits| self.constant(Type::Scalar(element), bits, position)).collect();
        self.vector_of_parts(ty, &parts, position).ok()
    }

    pub(super) fn new_variable(&mut self, name: Option<Symbol>, ty: Qualified, position: Position) -> VariableId {
        let align = self.program.types.align(ty);
        let variable = Variable {
            name,
            ty,
            align,
            position,
            initializer: None,
            image: None,
            is_defined: false,
            is_external: false,
            may_change: false,
        };
        self.program.variables.push(variable)
    }
}

pub(super) fn check_size(bytes: u64, position: Position) -> Result<()> {
    if bytes > limits::OBJECT_BYTES {
        let message = format!("this passes the limit of {} MiB for variables", limits::OBJECT_BYTES >> 20);
        return fail(position, message, "keep large data in a buffer");
    }
    Ok(())
}
