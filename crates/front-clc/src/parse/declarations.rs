//! Declarations, declarators and function definitions.

use smallvec::SmallVec;

use super::Parser;
use crate::check::{Attributes, Declaration, Derivation, Initializer, Storage};
use crate::context::{Result, Symbol, fail};
use crate::token::Kind;
use crate::tree::{FunctionId, StmtId, StmtKind};
use crate::types::{Qualified, Qualifiers, Type};

/// From the declared name outward, which is the reverse of the order in which they apply.
type Derivations = SmallVec<[Derivation; 4]>;

impl Parser<'_, '_> {
    /// ```text
    /// declaration: static-assertion
    ///            | specifiers declarator block
    ///            | specifiers (declarator ("=" initializer)? ","?)* ";"
    /// ```
    /// Adds the statements that initialize its variables to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<StmtId>) -> Result<()> {
        if self.peek() == Kind::StaticAssert {
            return self.static_assertion();
        }
        let specifiers = self.specifiers()?;
        if self.eat(Kind::Semicolon) {
            return Ok(());
        }
        loop {
            let (name, declaration) = self.named_declarator(&specifiers)?;
            if declaration.storage == Storage::Typedef {
                self.checker.declare_typedef(name, &declaration)?;
            } else if declaration.attributes.is_deduced {
                statements.push(self.deduced_variable(name, declaration)?);
            } else if declaration.parameters.is_none() {
                statements.extend(self.variable(name, &declaration)?);
            } else if declaration.attributes.is_variadic && self.checker.context.name(name) == "printf" {
                // Some programs declare it for themselves.
            } else {
                let function = self.checker.declare_function(name, &declaration)?;
                if self.peek() == Kind::OpenBrace {
                    return self.scoped(|parser| parser.function_body(function, &declaration));
                }
            }
            if !self.eat(Kind::Comma) {
                return self.expect_semicolon();
            }
        }
    }

    fn variable(&mut self, name: Symbol, declaration: &Declaration) -> Result<Option<StmtId>> {
        let variable = self.checker.declare_variable(name, declaration)?;
        if self.eat(Kind::Assign) {
            let initializer = self.initializer(self.checker.program.variables[variable].ty.ty)?;
            self.checker.define_variable(variable, Some(initializer))?;
            return Ok(Some(self.checker.statement(StmtKind::Initialize(variable), declaration.position)));
        }
        if declaration.storage != Storage::Extern {
            self.checker.define_variable(variable, None)?;
        }
        Ok(None)
    }

    /// `"__auto_type" name "=" assignment`
    fn deduced_variable(&mut self, name: Symbol, mut declaration: Declaration) -> Result<StmtId> {
        if declaration.ty.ty != declaration.base.0 || declaration.parameters.is_some() {
            return fail(declaration.position, "`__auto_type` declares only a plain name", "remove the rest");
        }
        self.expect(Kind::Assign)?;
        let value = self.assignment().and_then(|value| self.checker.value(value))?;
        declaration.ty.ty = self.checker.ty(value);
        let variable = self.checker.declare_variable(name, &declaration)?;
        let mut initializer = Initializer::new(declaration.ty.ty);
        let whole = initializer.whole();
        self.checker.initialize(&mut initializer, whole, value)?;
        self.checker.define_variable(variable, Some(initializer))?;
        Ok(self.checker.statement(StmtKind::Initialize(variable), declaration.position))
    }

    fn function_body(&mut self, function: FunctionId, declaration: &Declaration) -> Result<()> {
        if self.checker.surroundings.function.is_some() {
            let help = "move it out, or add the `}` that the function before it lacks";
            return fail(declaration.position, "a function cannot be defined inside another", help);
        }
        let parameters = self.checker.begin_function(function, declaration)?;
        let kernel_parameters = self.checker.kernel_parameters(function, declaration);
        let body = self.block()?;
        self.checker.end_function(function, parameters, body, kernel_parameters);
        Ok(())
    }

    /// `static-assertion: "_Static_assert" "(" conditional ("," string+)? ")" ";"`
    pub(super) fn static_assertion(&mut self) -> Result<()> {
        let position = self.advance().position;
        self.expect(Kind::OpenParen)?;
        let condition = self.conditional()?;
        let reason = if self.eat(Kind::Comma) { self.string_bytes()? } else { b"make the condition true".to_vec() };
        self.expect(Kind::CloseParen)?;
        if self.checker.integer_constant(condition, "a static assertion")? == 0 {
            return fail(position, "this static assertion does not hold", String::from_utf8_lossy(&reason));
        }
        self.expect_semicolon()
    }

    /// `type-name: specifiers declarator`, where the declarator names nothing.
    pub(super) fn type_name(&mut self) -> Result<Qualified> {
        let mut declaration = self.specifiers()?;
        self.declarator(&mut declaration)?;
        if declaration.name.is_some() || declaration.parameters.is_some() || declaration.storage != Storage::Unspecified
        {
            return fail(declaration.position, "expected only a type here", "remove the rest of the declaration");
        }
        Ok(declaration.ty)
    }

    pub(super) fn named_declarator(&mut self, specifiers: &Declaration) -> Result<(Symbol, Declaration)> {
        let mut declaration = specifiers.clone();
        self.declarator(&mut declaration)?;
        let name =
            declaration.name.map_or_else(|| self.expected("a name", "write a name that is not a keyword"), Ok)?;
        Ok((name, declaration))
    }

    /// Completes `declaration`. Gives the qualifiers in the brackets, if it declares an array.
    fn declarator(&mut self, declaration: &mut Declaration) -> Result<Qualifiers> {
        let mut derivations = Derivations::new();
        self.derivations(declaration, &mut derivations)?;
        let in_brackets = match derivations.first() {
            Some(&Derivation::Array(_, qualifiers)) => qualifiers,
            _ => Qualifiers::default(),
        };
        if let Some(size) = declaration.attributes.vector {
            declaration.ty.ty = self.checker.vector_of(declaration.ty.ty, size, declaration.position)?;
        }
        for derivation in derivations.into_iter().rev() {
            self.checker.derive(declaration, derivation)?;
        }
        Ok(in_brackets)
    }

    /// `declarator: "*" qualifiers declarator | (name? | "(" declarator ")") (array | parameters)* attributes`
    fn derivations(&mut self, declaration: &mut Declaration, derivations: &mut Derivations) -> Result<()> {
        self.attributes(&mut declaration.attributes)?;
        if self.eat(Kind::Star) {
            let mut qualifiers = Qualifiers::default();
            self.qualifiers(&mut qualifiers, &mut declaration.attributes)?;
            self.nested(|parser| parser.derivations(declaration, derivations))?;
            derivations.push(Derivation::Pointer(qualifiers));
            return Ok(());
        }
        let inside = self.token(1);
        if self.peek() == Kind::OpenParen && inside.kind != Kind::CloseParen && !self.starts_type(inside) {
            self.advance();
            self.nested(|parser| parser.derivations(declaration, derivations))?;
            self.expect(Kind::CloseParen)?;
        } else if self.peek() == Kind::Identifier {
            declaration.position = self.position();
            declaration.name = self.eat_identifier();
        }
        loop {
            derivations.push(match self.peek() {
                Kind::OpenBracket => self.nested(Self::array)?,
                Kind::OpenParen => self.nested(|parser| parser.parameters(&mut declaration.attributes))?,
                _ => return self.attributes(&mut declaration.attributes),
            });
        }
    }

    /// `array: "[" "static"? qualifiers "static"? assignment? "]"`
    fn array(&mut self) -> Result<Derivation> {
        self.advance();
        let mut qualifiers = Qualifiers::default();
        self.eat(Kind::Static);
        self.qualifiers(&mut qualifiers, &mut Attributes::default())?;
        self.eat(Kind::Static);
        let length = (self.peek() != Kind::CloseBracket).then(|| self.assignment()).transpose()?;
        let length = length.map(|length| self.checker.array_length(length)).transpose()?;
        self.expect(Kind::CloseBracket).map(|()| Derivation::Array(length, qualifiers))
    }

    /// `parameters: "(" ("void" | specifiers declarator ("," specifiers declarator)* ("," "...")?)? ")"`
    fn parameters(&mut self, attributes: &mut Attributes) -> Result<Derivation> {
        self.advance();
        let mut parameters = Vec::new();
        while if parameters.is_empty() { self.peek() != Kind::CloseParen } else { self.eat(Kind::Comma) } {
            if self.eat(Kind::Ellipsis) {
                attributes.is_variadic = true;
                break;
            }
            let mut parameter = self.specifiers()?;
            let in_brackets = self.declarator(&mut parameter)?;
            self.checker.adjust_parameter(&mut parameter, in_brackets)?;
            if parameter.ty.ty == Type::Void && parameter.name.is_none() && parameters.is_empty() {
                break;
            }
            parameters.push(parameter);
        }
        self.expect(Kind::CloseParen).map(|()| Derivation::Function(parameters))
    }
}
