//! Declarators, variables and their first values.

use super::attributes::Attributes;
use super::scope::Meaning;
use super::specifiers::Specifiers;
use super::{Parser, Read};
use crate::compiler::front::tree::{Expr, ExprKind, Place, Variable, VariableId};
use crate::compiler::front::types::{AddressSpace, Length, Qualified, Type};

/// Of pointers and arrays in one type.
const MOST_LEVELS: usize = 32;

pub(super) struct Declarator<'a> {
    /// Empty if it has none.
    pub name: &'a str,
    pub ty: Qualified,
    /// An array whose length is left to its first value.
    pub is_open: bool,
    /// Those of its specifiers too.
    pub attributes: Attributes,
    pub at: Place,
}

/// A variable, with its first value and its place.
pub(super) type Declared = (VariableId, Option<Expr>, Place);

impl<'a> Parser<'a, '_> {
    pub(super) fn type_name(&mut self) -> Read<Qualified> {
        Ok(self.abstract_declarator()?.ty)
    }

    pub(super) fn abstract_declarator(&mut self) -> Read<Declarator<'a>> {
        let specifiers = self.specifiers()?;
        let declarator = self.declarator(&specifiers)?;
        if !declarator.name.is_empty() || !declarator.attributes.texts.is_empty() {
            return Err(self.refuse("this is not the name of a type"));
        }
        Ok(declarator)
    }

    /// Stops before a function's parameters.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Read<Declarator<'a>> {
        let (ty, attributes) = (specifiers.base.clone(), specifiers.attributes.clone());
        let mut found = Declarator { name: "", ty, is_open: false, attributes, at: self.place() };
        self.derive(&mut found)?;
        self.attributes(&mut found.attributes)?;
        Ok(found)
    }

    fn derive(&mut self, found: &mut Declarator<'a>) -> Read<()> {
        while self.eat("*") {
            found.ty = Type::Pointer(Box::new(found.ty.clone())).into();
            self.check_levels(&found.ty.ty)?;
            while self.qualifier(&mut found.ty) {}
            self.attributes(&mut found.attributes)?;
        }
        if self.peek(0) != "(" || self.peek(1) != "*" {
            found.at = self.place();
            found.name = self.name().unwrap_or("");
            return self.dimensions(found);
        }
        // In `(*p)[4]`, what follows the brackets applies first.
        let inner = self.next + 1;
        self.skip();
        self.dimensions(found)?;
        if found.is_open || self.peek(0) == "(" {
            return Err(
                self.refuse("a pointer to a function or to an array of no length is not read")
            );
        }
        let end = std::mem::replace(&mut self.next, inner);
        self.nested(|parser| parser.derive(found))?;
        self.expect(")")?;
        self.next = end;
        Ok(())
    }

    fn dimensions(&mut self, found: &mut Declarator<'a>) -> Read<()> {
        let mut lengths = Vec::new();
        while self.eat("[") {
            let is_open = lengths.is_empty() && self.peek(0) == "]";
            found.is_open |= is_open;
            let length = if is_open { None } else { Some(self.assignment()?) };
            lengths.push(length.map_or(Ok(Length::of(0)), |length| self.length(&length))?);
            self.expect("]")?;
        }
        for length in lengths.into_iter().rev() {
            found.ty.ty = Type::Array(Box::new(found.ty.ty.clone()), length);
            self.check_levels(&found.ty.ty)?;
        }
        Ok(())
    }

    fn check_levels(&self, ty: &Type) -> Read<()> {
        let mut levels = std::iter::successors(Some(ty), |ty| match ty {
            Type::Array(element, _) => Some(element),
            other => other.pointee().map(|pointee| &pointee.ty),
        });
        match levels.nth(MOST_LEVELS) {
            Some(_) => Err(self.refuse(format!("a type passes the limit of {MOST_LEVELS} levels"))),
            None => Ok(()),
        }
    }

    pub(super) fn add_variable(
        &mut self,
        declarator: Declarator<'_>,
        is_static: bool,
    ) -> Read<VariableId> {
        let Declarator { name, ty, attributes, at, .. } = declarator;
        if let Some(Meaning::Variable(_)) = self.scopes.find_innermost(name) {
            self.refuse_or(format!("`{name}` is declared twice"), ())?;
        }
        if self.is_incomplete(&ty.ty) {
            self.refuse_or(format!("the fields of `{name}` are not known"), ())?;
        }
        let id = VariableId(self.unit.variables.len());
        let attributes = attributes.texts;
        self.unit.variables.push(Variable { name: name.into(), ty, is_static, attributes, at });
        if !name.is_empty() {
            self.scopes.declare(name, Meaning::Variable(id), self.next);
        }
        Ok(id)
    }

    /// The rest of a declaration, with its `;`.
    pub(super) fn variables(&mut self, specifiers: &Specifiers) -> Read<Vec<Declared>> {
        let mut variables = Vec::new();
        while !self.eat(";") {
            let declarator = self.declarator(specifiers)?;
            if declarator.name.is_empty() {
                return Err(self.unexpected("a name"));
            } else if specifiers.is_typedef {
                self.add_typedef(declarator)?;
            } else if specifiers.is_extern {
                self.refuse_or("an `extern` variable is not read", ())?;
            } else {
                variables.push(self.variable(declarator, specifiers.is_static)?);
            }
            if self.peek(0) != ";" && !self.eat(",") {
                return Err(self.unexpected("`;`"));
            }
        }
        Ok(variables)
    }

    fn add_typedef(&mut self, declarator: Declarator<'_>) -> Read<()> {
        let Declarator { name, ty, is_open, attributes, .. } = declarator;
        if is_open || !attributes.texts.is_empty() {
            self.refuse_or("a typedef with attributes, or with no length, is not read", ())?;
        }
        if let Type::Record(place) = ty.ty
            && self.unit.records[place].name.is_empty()
        {
            self.unit.records[place].name = name.into();
        }
        self.scopes.declare(name, Meaning::Type(ty), self.next);
        Ok(())
    }

    fn variable(&mut self, declarator: Declarator<'_>, is_static: bool) -> Read<Declared> {
        let (ty, is_open, at) = (declarator.ty.clone(), declarator.is_open, declarator.at.clone());
        let id = self.add_variable(declarator, is_static)?;
        let mut value = if self.eat("=") { Some(self.initialiser(&ty.ty)?) } else { None };
        if is_open {
            let value = value.as_mut().ok_or_else(|| self.refuse("this array has no length"))?;
            self.unit.variables[id.0].ty.ty = self.closed(&ty.ty, value)?;
        }
        let is_fixed = (ty.is_const || ty.space == Some(AddressSpace::Constant)) && !ty.is_volatile;
        if let Some(value) = value.as_ref().filter(|_| is_fixed && ty.ty.is_integer()) {
            self.remember_constant(id, value);
        }
        Ok((id, value, at))
    }

    /// The type of an array whose length is left to its value.
    pub(super) fn closed(&self, open: &Type, value: &mut Expr) -> Read<Type> {
        let Type::Array(element, _) = open else { return Ok(open.clone()) };
        let length = match (&value.kind, &value.ty) {
            (ExprKind::Literal(_), Type::Array(_, length)) => {
                return Ok(Type::Array(element.clone(), length.clone()));
            }
            (ExprKind::List, _) if value.parts.iter().all(|part| fills(part, element)) => {
                value.parts.len()
            }
            _ => self.refuse_or("an array with no length needs braces around each element", 1)?,
        };
        value.ty = Type::Array(element.clone(), Length::of(length as u64));
        Ok(value.ty.clone())
    }

    pub(super) fn initialiser(&mut self, ty: &Type) -> Read<Expr> {
        if !self.eat("{") {
            return self.assignment();
        }
        let (mut parts, mut is_in_step) = (Vec::new(), true);
        while !self.eat("}") {
            if matches!(self.peek(0), "." | "[") {
                self.refuse_or("a designated initialiser is not read", ())?;
                while !matches!(self.take(), "=" | "") {}
            }
            let part_type = match ty {
                Type::Array(element, _) if is_in_step => (**element).clone(),
                Type::Record(place) if is_in_step => {
                    let field = self.unit.records[*place].fields.get(parts.len());
                    field.map_or(Type::Void, |field| field.ty.ty.clone())
                }
                _ => Type::Void,
            };
            let part = self.nested(|parser| parser.initialiser(&part_type))?;
            is_in_step &= fills(&part, &part_type);
            parts.push(part);
            if self.peek(0) != "}" {
                self.expect(",")?;
            }
        }
        self.node(ExprKind::List, parts, ty.clone())
    }
}

/// Whether one item of a list gives a whole value of this type, and not just its first part.
fn fills(item: &Expr, ty: &Type) -> bool {
    match ty {
        _ if item.kind == ExprKind::List => true,
        Type::Array(..) => matches!(item.ty, Type::Array(..)),
        Type::Record(_) | Type::Vector(..) => item.ty == *ty,
        _ => true,
    }
}
