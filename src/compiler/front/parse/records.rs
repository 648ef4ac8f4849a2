//! Structs, unions and enumerations.

use super::attributes::Attributes;
use super::scope::Meaning;
use super::{Parser, Read};
use crate::compiler::front::types::{Field, Record, Type};
use crate::spec::element::ElementType;
use std::collections::HashSet;

impl Parser<'_, '_> {
    /// A type that starts with `struct`, `union` or `enum`.
    pub(super) fn tagged(&mut self) -> Read<Type> {
        let keyword = self.take();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.name().unwrap_or("");
        let key = format!("{keyword} {tag}");
        if !self.eat("{") {
            return match self.scopes.find(&key, self.next) {
                Some(Meaning::Type(known)) => Ok(known.ty.clone()),
                _ if keyword == "enum" || tag.is_empty() => {
                    Err(self.refuse(format!("`{key}` is not defined")))
                }
                _ => {
                    let place = self.add_record(keyword, tag);
                    self.incomplete.insert(place);
                    Ok(Type::Record(place))
                }
            };
        }
        if keyword == "enum" {
            let ty = self.enumerators()?;
            self.attributes(&mut attributes)?;
            if !attributes.texts.is_empty() {
                self.refuse_or("an enumeration with attributes is not read", ())?;
            }
            self.scopes.declare(&key, Meaning::Type(ty.clone().into()), self.next);
            return Ok(ty);
        }
        let fields = self.fields()?;
        self.attributes(&mut attributes)?;
        let place = match self.scopes.find_innermost(&key) {
            Some(Meaning::Type(known)) => match known.ty {
                Type::Record(place) if self.incomplete.contains(&place) => place,
                _ => return Err(self.refuse(format!("`{key}` is defined twice"))),
            },
            _ => self.add_record(keyword, tag),
        };
        if fields.iter().any(|field| held(&field.ty.ty).is_some_and(|held| held >= place)) {
            self.refuse_or(format!("`{key}` is named before a type that it holds is defined"), ())?;
        }
        self.incomplete.remove(&place);
        let packing = self.packing();
        let record = &mut self.unit.records[place];
        (record.fields, record.attributes, record.packing) = (fields, attributes.texts, packing);
        Ok(Type::Record(place))
    }

    /// What the `#pragma pack` lines so far have left in force.
    fn packing(&self) -> Option<i64> {
        let (mut present, mut pushed) = (None, Vec::new());
        for operands in self.unit.pragmas.iter().filter_map(|(text, _)| text.strip_prefix("pack")) {
            let bytes = operands.split(['(', ',', ')']).find_map(|word| word.trim().parse().ok());
            present = match operands {
                _ if operands.contains("pop") => pushed.pop().flatten(),
                _ if operands.contains("push") => {
                    pushed.push(present);
                    bytes.or(present)
                }
                _ => bytes,
            };
        }
        present.filter(|bytes| *bytes > 0)
    }

    fn add_record(&mut self, keyword: &str, tag: &str) -> usize {
        let place = self.unit.records.len();
        let (fields, attributes) = Default::default();
        self.unit.records.push(Record {
            name: tag.into(),
            is_union: keyword == "union",
            fields,
            attributes,
            packing: None,
        });
        if !tag.is_empty() {
            let meaning = Meaning::Type(Type::Record(place).into());
            self.scopes.declare(&format!("{keyword} {tag}"), meaning, self.next);
        }
        place
    }

    /// Whether a value of this type would have fields that are not known.
    pub(super) fn is_incomplete(&self, ty: &Type) -> bool {
        held(ty).is_some_and(|place| self.incomplete.contains(&place))
    }

    fn fields(&mut self) -> Read<Vec<Field>> {
        let mut fields = Vec::new();
        while !self.eat("}") {
            let specifiers = self.specifiers()?;
            loop {
                let declarator = self.declarator(&specifiers)?;
                if declarator.name.is_empty()
                    || declarator.is_open
                    || self.is_incomplete(&declarator.ty.ty)
                {
                    self.refuse_or("a field that lacks a name or a size is not read", ())?;
                }
                let (name, attributes) = (declarator.name.into(), declarator.attributes.texts);
                fields.push(Field { name, ty: declarator.ty, attributes });
                if !self.eat(",") {
                    break self.expect(";")?;
                }
            }
        }
        Ok(fields)
    }

    /// Compilers hold an enumeration in a `uint`, unless one of its values is negative.
    fn enumerators(&mut self) -> Read<Type> {
        let (mut next, mut element) = (0, ElementType::U32);
        while !self.eat("}") {
            let name = self.name().ok_or_else(|| self.unexpected("an enumerator"))?;
            if self.eat("=") {
                let expr = self.assignment()?;
                next = self.fixed_value(&expr)?;
            }
            let value = i32::try_from(next)
                .or_else(|_| self.refuse_or(format!("`{name}` is no `int`"), 0))?;
            if value < 0 {
                element = ElementType::I32;
            }
            self.scopes.declare(name, Meaning::Enumerator(value), self.next);
            next += 1;
            if self.peek(0) != "}" {
                self.expect(",")?;
            }
        }
        Ok(Type::Scalar(element))
    }

    /// Gives each record a name that no other has.
    pub(super) fn name_records(&mut self) {
        let words: HashSet<&str> = self.tokens.iter().map(|token| &*token.text).collect();
        let mut taken = HashSet::new();
        for (place, record) in self.unit.records.iter_mut().enumerate() {
            if record.name.is_empty() || taken.contains(&record.name) {
                record.name = format!("record{place}");
                while words.contains(&*record.name) {
                    record.name.push('_');
                }
            }
            taken.insert(record.name.clone());
        }
    }
}

/// The record that a type holds by value.
fn held(ty: &Type) -> Option<usize> {
    match ty {
        Type::Record(place) => Some(*place),
        Type::Array(element, _) => held(element),
        _ => None,
    }
}
