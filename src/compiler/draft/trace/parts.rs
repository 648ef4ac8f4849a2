//! The integers in vectors and structs.

use super::{Meaning, Target, Tracer, Value};
use crate::compiler::draft::layout::COMPONENTS;
use crate::compiler::draft::poly::{Atom, Poly};
use crate::compiler::draft::spelling::part_name;
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;

impl Value {
    /// A scalar stands for every component, and so does a vector of which nothing is known.
    pub(super) fn part(&self, name: &str) -> Poly {
        self.parts.get(name).unwrap_or(&self.poly).clone()
    }
}

/// The names of the parts that a member stands for, such as `x` and `y` for `s01`.
fn picked<'m>(whole: &Type, member: &'m str) -> Option<Vec<&'m str>> {
    let Type::Vector(..) = whole else { return Some(vec![member]) };
    let (letters, picks) =
        member.strip_prefix(['s', 'S']).map_or(("xyzw", member), |it| ("0123", it));
    picks.chars().map(|pick| Some(COMPONENTS[letters.find(pick)?])).collect()
}

impl Tracer<'_> {
    pub(super) fn vector_of(&mut self, parts: Vec<Poly>) -> Value {
        let whole = self.unknown(&Vec::from_iter(&parts));
        Value {
            parts: COMPONENTS.map(String::from).into_iter().zip(parts).collect(),
            ..whole.into()
        }
    }

    pub(super) fn vector_literal(&mut self, operands: &[Expr], ty: &Type) -> Value {
        let mut parts = Vec::new();
        for operand in operands {
            let value = self.value(operand);
            match operand.ty {
                Type::Vector(_, lanes) => {
                    parts.extend(COMPONENTS.iter().take(lanes.into()).map(|it| value.part(it)))
                }
                _ => parts.push(value.poly),
            }
        }
        match *ty {
            // Coordinates are also given as floats.
            Type::Vector(_, lanes @ ..=4) => {
                self.vector_of(parts.into_iter().cycle().take(lanes.into()).collect())
            }
            _ => self.unknown(&Vec::from_iter(&parts)).into(),
        }
    }

    /// A comparison holds what it says where all components are true, and where all are false.
    pub(super) fn part_by_part(&mut self, operator: &str, a: &Value, b: &Value) -> Value {
        let each = (0..a.parts.len().max(b.parts.len()).min(COMPONENTS.len())).map(|lane| {
            self.binary(operator, a.part(COMPONENTS[lane]).into(), b.part(COMPONENTS[lane]).into())
        });
        let each = Vec::from_iter(each);
        let yes = each.iter().flat_map(|it| it.yes.clone()).collect();
        let no = each.iter().flat_map(|it| it.no.clone()).collect();
        Value { yes, no, ..self.vector_of(each.into_iter().map(|it| it.poly).collect()) }
    }

    /// `ty` is the member's own.
    pub(super) fn member(&mut self, whole: &Expr, member: &str, ty: &Type) -> Value {
        if let Some(setting) = self.setting(whole, member).filter(|_| ty.is_integer()) {
            return self.name_setting(setting).into();
        }
        let value = self.value(whole);
        let parts = picked(&whole.ty, member).and_then(|names| {
            names.into_iter().map(|name| value.parts.get(name).cloned()).collect::<Option<Vec<_>>>()
        });
        let is_float = matches!(ty, Type::Scalar(it) | Type::Vector(it, _) if it.is_float());
        match parts {
            Some(mut parts) if parts.len() == 1 => parts.remove(0).into(),
            Some(parts) => self.vector_of(parts),
            None => match value.poly.factors().next().and_then(|atom| self.trace.meaning(atom)) {
                Some(&Meaning::Data(place)) if !is_float => {
                    self.variable(Meaning::Data(place), &[])
                }
                Some(&Meaning::Data(place)) => self.unknown(&[&Atom::Range(place).into()]),
                _ => self.unknown(&[&value.poly]),
            }
            .into(),
        }
    }

    /// The name of a field of the struct in a buffer of settings.
    fn setting(&mut self, whole: &Expr, member: &str) -> Option<String> {
        let (ExprKind::Deref | ExprKind::Index) = whole.kind else { return None };
        let ExprKind::Variable(id) = whole.parts[0].kind else { return None };
        let Target::Argument { place, .. } = self.named(id)?.target else { return None };
        let formal = &self.formals[place].1;
        if !self.givens.settings.contains(&place) || !formal.integer_parts().contains(&member) {
            return None;
        }
        self.value(whole);
        Some(part_name(self.formals, place, member))
    }

    pub(super) fn name_setting(&mut self, name: String) -> Poly {
        let poly = Poly::name(&name);
        if !self.trace.settings.contains(&name) {
            self.trace.settings.push(name);
        }
        poly
    }

    /// Gives a variable's member a new value. Its other parts stay known.
    pub(super) fn set_member(&mut self, id: VariableId, target: &Expr, member: &str, new: &Value) {
        let Some(mut whole) = self.named(id).cloned() else { return };
        let ty = &target.parts[0].ty;
        match picked(ty, member).as_deref() {
            Some(&[name]) if target.ty.is_integer() || matches!(ty, Type::Vector(..)) => {
                if let Type::Vector(_, lanes) = *ty {
                    let all = COMPONENTS.iter().take(lanes.into());
                    whole.parts = all.map(|it| (it.to_string(), whole.part(it))).collect();
                }
                whole.parts.insert(name.into(), new.poly.clone());
            }
            _ if matches!(ty, Type::Vector(..)) => whole.parts.clear(),
            _ => {}
        }
        whole.poly = self.unknown(&[&whole.poly, &new.poly]);
        self.named(id).into_iter().for_each(|slot| *slot = whole.clone());
    }
}
