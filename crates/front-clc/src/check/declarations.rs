//! Declarations of variables and type names, and the types that declarators build.

use lanewright_ir::{AddressSpace, Inlining, Unroll};

use super::{Binding, Checker, Initializer};
use crate::context::{Result, Symbol, fail};
use crate::limits;
use crate::source::Position;
use crate::tree::{ExprId, ExprKind, Variable, VariableId};
use crate::types::{Qualified, Qualifiers, Type, space_name};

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
    pub required_group_size: Option<[u32; 3]>,
    pub unroll: Unroll,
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
        self.bind(name, Binding::Typedef(ty), declaration.position)
    }

    /// Declares a variable. Its initializer, which may mention it, comes afterwards.
    pub fn declare_variable(&mut self, name: Symbol, declaration: &Declaration) -> Result<VariableId> {
        let Declaration { mut ty, position, storage, attributes, .. } = *declaration;
        if attributes.is_kernel {
            return fail(position, "only a function can be a `kernel`", "add a parameter list, or remove `kernel`");
        }
        let is_static = storage != Storage::Unspecified || self.surroundings.function.is_none();
        ty.qualifiers.space = Some(self.choose_space(ty.qualifiers, is_static, position)?);
        let earlier = match storage {
            Storage::Extern => self.binding(name),
            _ => self.binding(name).filter(|_| self.surroundings.function.is_none()),
        };
        if let Some(Binding::Variable(earlier)) = earlier
            && self.redeclare(earlier, ty)
        {
            return Ok(earlier);
        }
        let variable = self.new_variable(Some(name), ty, position);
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

    fn choose_space(&self, qualifiers: Qualifiers, is_static: bool, position: Position) -> Result<AddressSpace> {
        let has_globals = self.context.options.has_generic_space();
        let in_kernel = self.surroundings.function.is_some_and(|function| self.program.functions[function].is_kernel);
        let (space, help) = match (qualifiers.space, is_static) {
            (None | Some(AddressSpace::Private), false) => return Ok(AddressSpace::Private),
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
        self.refuse_half(ty.ty, position)?;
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
        ty.qualifiers.space = Some(self.choose_space(qualifiers, is_static, at)?);
        let variable = self.new_variable(None, ty, at);
        self.define_variable(variable, Some(initializer))?;
        Ok(self.place(ExprKind::CompoundLiteral(variable), self.program.variables[variable].ty, at))
    }

    /// An expression that evaluates `expr`, and one that gives the same value afterwards.
    pub fn evaluated_once(&mut self, expr: ExprId, position: Position) -> Result<(ExprId, ExprId)> {
        let value = self.value(expr)?;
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
