//! What stands outside any function, and functions' signatures.

use super::declarations::Declarator;
use super::scope::Meaning;
use super::specifiers::{Specifiers, keyword};
use super::{Parser, Read};
use crate::compiler::front::built_in::names::type_named;
use crate::compiler::front::tree::{Function, Obstacle, VariableId};
use crate::compiler::front::types::{Qualified, Type};
use crate::text::c::is_identifier;

/// The place of a function in the unit, and that of the brace that opens its body.
type Body = (usize, usize);

impl Parser<'_, '_> {
    pub(super) fn read_unit(&mut self) {
        let mut bodies = Vec::new();
        while !self.peek(0).is_empty() {
            let start = self.next;
            match self.external() {
                Ok(body) => bodies.extend(body),
                Err(obstacle) => self.pass_over(start, obstacle),
            }
        }
        for (function, start) in bodies {
            (self.function, self.next) = (function, start + 1);
            self.unit.functions[function].body = self.scoped(|parser| {
                for &id in &parser.unit.functions[function].parameters {
                    parser.scopes.declare(
                        &parser.unit.variable(id).name,
                        Meaning::Variable(id),
                        start,
                    );
                }
                parser.statements(false)
            });
        }
    }

    fn external(&mut self) -> Read<Option<Body>> {
        let at = self.place();
        if let Some(pragma) = self.pragma()? {
            self.unit.pragmas.push((pragma, at));
            return Ok(None);
        }
        if self.eat(";") {
            return Ok(None);
        }
        let specifiers = self.specifiers()?;
        let start = self.next;
        let declarator = self.declarator(&specifiers)?;
        if !declarator.name.is_empty() && !specifiers.is_typedef && self.eat("(") {
            return self.signature(&specifiers, declarator);
        }
        self.next = start;
        let variables = self.variables(&specifiers)?;
        self.unit.globals.extend(variables.into_iter().map(|(id, value, _)| (id, value)));
        Ok(None)
    }

    fn signature(
        &mut self,
        specifiers: &Specifiers,
        declarator: Declarator<'_>,
    ) -> Read<Option<Body>> {
        let Declarator { name, ty, mut attributes, at, .. } = declarator;
        let parameters = self.scoped(Self::parameters)?;
        self.attributes(&mut attributes)?;
        let (place, start) = (self.unit.functions.len(), self.next);
        let is_defined = self.peek(0) == "{";
        if is_defined {
            self.skip();
        } else {
            self.expect(";")?;
        }
        // A definition has the attributes of its prototype too.
        let earlier = self.prototypes.remove(name).unwrap_or_default();
        attributes.texts.retain(|text| !earlier.texts.contains(text));
        attributes.texts.extend(earlier.texts);
        if attributes.required_group.is_empty() {
            attributes.required_group = earlier.required_group;
        }
        match self.scopes.find_innermost(name).cloned().unwrap_or(Meaning::Function(Vec::new())) {
            Meaning::Function(mut places) => {
                places.extend(is_defined.then_some(place));
                self.scopes.declare(name, Meaning::Function(places), start);
            }
            Meaning::Unread(_) => {}
            _ => self.refuse_or(format!("`{name}` is declared twice"), ())?,
        }
        if !is_defined {
            self.prototypes.insert(name.into(), attributes);
            return Ok(None);
        }
        self.unit.functions.push(Function {
            name: name.into(),
            is_kernel: specifiers.is_kernel,
            returns: ty.ty,
            parameters,
            required_group: attributes.required_group,
            attributes: attributes.texts,
            body: Ok(Vec::new()),
            at,
        });
        Ok(Some((place, start)))
    }

    fn parameters(&mut self) -> Read<Vec<VariableId>> {
        if self.peek(1) == ")" {
            self.eat("void");
        }
        let mut parameters = Vec::new();
        while !self.eat(")") {
            let specifiers = self.specifiers()?;
            let mut declarator = self.declarator(&specifiers)?;
            if let Type::Array(element, _) = declarator.ty.ty {
                let pointee = Qualified { ty: *element, ..declarator.ty };
                declarator.ty = Type::Pointer(Box::new(pointee)).into();
            }
            if self.scopes.find_innermost(declarator.name).is_some() {
                return Err(self.refuse(format!("two parameters are named `{}`", declarator.name)));
            }
            parameters.push(self.add_variable(declarator, false)?);
            if self.peek(0) != ")" {
                self.expect(",")?;
            }
        }
        Ok(parameters)
    }

    /// Passes a declaration that could not be read. Whatever uses a name that it may declare gets its
    /// obstacle, and so does the function that it defines.
    fn pass_over(&mut self, start: usize, obstacle: Obstacle) {
        self.next = start;
        let (mut function, mut is_kernel, mut is_value) = (None, false, false);
        loop {
            let (word, at) = (self.peek(0), self.place());
            is_kernel |= keyword(word) == Some("kernel");
            is_value = word == "=" || (is_value && word != ",");
            let is_type = matches!(self.scopes.find(word, self.next), Some(Meaning::Type(_)))
                || type_named(word).is_some();
            if is_identifier(word) && keyword(word).is_none() && !is_type && !is_value {
                self.scopes.declare(word, Meaning::Unread(obstacle.clone()), start);
                function = (self.peek(1) == "(").then_some((word, at));
            }
            self.skip();
            match (word, function.take_if(|_| word == "{" && !is_value)) {
                (";" | "}" | "", _) => return,
                (_, Some((name, at))) => {
                    let (parameters, required_group, attributes) = Default::default();
                    let (name, returns, body) = (name.into(), Type::Void, Err(obstacle));
                    let unread = Function {
                        name,
                        is_kernel,
                        returns,
                        parameters,
                        required_group,
                        attributes,
                        body,
                        at,
                    };
                    return self.unit.functions.push(unread);
                }
                _ => {}
            }
        }
    }
}
