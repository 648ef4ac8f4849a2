//! Splits the short vectors that differ between lanes into their components.
//!
//! Each component can then be a vector across lanes, and one that nothing reads is dropped.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::memory::escaping;
use crate::compiler::rewrite::analysis::varying::Varying;
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt};
use crate::spec::element::ElementType::*;
use std::collections::BTreeMap;

const LETTERS: &str = "xyzw";

struct Splitter<'a> {
    kernel: &'a mut Kernel,
    components: BTreeMap<VariableId, Vec<VariableId>>,
}

pub fn run(kernel: &mut Kernel, list: &mut Vec<Stmt>, varying: &Varying) {
    // Compilers differ on whether `true` becomes 1 or -1 in a vector.
    if kernel::nodes(list).any(|node| node.ty == Type::Bool) {
        return;
    }
    let mut whole = escaping(list);
    for stmt in kernel::statements(list) {
        match stmt {
            Stmt::Declare(id, Some(value)) if value.kind == ExprKind::List => whole.extend([*id]),
            Stmt::Assign(target, _) if target.variable().is_none() && picked(target).is_none() => {
                whole.extend(target.whole_object().variable());
            }
            Stmt::Loop(it) => whole.extend(kernel::declared(&it.start)),
            _ => {}
        }
    }
    let mut components = BTreeMap::new();
    for id in &kernel::declared(list) - &whole {
        if let Some((element, count)) =
            shape(kernel.type_of(id)).filter(|_| varying.of_variable(id) != 0)
        {
            let name = kernel.variable(id).name.clone();
            let each = LETTERS[..count]
                .chars()
                .map(|letter| kernel.add(&format!("{name}_{letter}"), element.clone()));
            components.insert(id, each.collect());
        }
    }
    Splitter { kernel, components }.list(list);
}

/// The element and the count of a short vector of floats.
fn shape(ty: &Type) -> Option<(Type, usize)> {
    match *ty {
        Type::Vector(element @ (F32 | F64), count @ 2..=4) => {
            Some((Type::Scalar(element), count.into()))
        }
        _ => None,
    }
}

/// The variable and the places that `v.xy` or `v.s01` picks.
fn picked(expr: &Expr) -> Option<(VariableId, Vec<usize>)> {
    let ExprKind::Member(name) = &expr.kind else { return None };
    matches!(expr.parts[0].ty, Type::Vector(..)).then_some(())?;
    let (letters, alphabet) =
        name.strip_prefix('s').map_or((&name[..], LETTERS), |digits| (digits, "0123"));
    Some((
        expr.parts[0].variable()?,
        letters.chars().map(|letter| alphabet.find(letter)).collect::<Option<_>>()?,
    ))
}

impl Splitter<'_> {
    fn list(&mut self, list: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(list) {
            match &stmt {
                Stmt::Declare(id, value) if self.components.contains_key(id) => {
                    let own = self.components[id].clone();
                    list.extend(own.iter().map(|&id| Stmt::Declare(id, None)));
                    if let Some(value) = value {
                        self.assign(&own, value, list);
                    }
                }
                Stmt::Assign(target, value) if self.named(target).is_some() => {
                    self.assign(&self.named(target).unwrap_or_default(), value, list);
                }
                _ => {
                    stmt.exprs_mut().into_iter().for_each(|expr| *expr = self.joined(expr));
                    stmt.lists_mut().into_iter().for_each(|inner| self.list(inner));
                    list.push(stmt);
                }
            }
        }
    }

    /// The components that an expression is, if it names some.
    fn named(&self, expr: &Expr) -> Option<Vec<VariableId>> {
        match picked(expr) {
            Some((id, places)) => {
                places.iter().map(|&place| self.components.get(&id)?.get(place).copied()).collect()
            }
            None => self.components.get(&expr.variable()?).cloned(),
        }
    }

    fn assign(&mut self, targets: &[VariableId], value: &Expr, out: &mut Vec<Stmt>) {
        let element = self.kernel.type_of(targets[0]).clone();
        let mut values = self.split(value, &element, targets.len(), out);
        let reads_earlier = |(place, value): (usize, &Expr)| {
            value.variables().any(|id| targets[..place].contains(&id))
        };
        if values.iter().enumerate().any(reads_earlier) {
            values = values.into_iter().map(|value| self.kept(value, out)).collect();
        }
        out.extend(
            targets
                .iter()
                .zip(values)
                .map(|(&id, value)| Stmt::Assign(self.kernel.read(id), value)),
        );
    }

    fn kept(&mut self, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        let id = self.kernel.add("value", value.ty.clone());
        out.push(Stmt::Declare(id, Some(value)));
        self.kernel.read(id)
    }

    /// A scalar gives `count` of itself.
    fn split(
        &mut self,
        expr: &Expr,
        element: &Type,
        count: usize,
        out: &mut Vec<Stmt>,
    ) -> Vec<Expr> {
        let Type::Vector(_, own) = expr.ty else {
            let value = self.joined(expr).cast(element);
            let is_simple = count == 1 || value.nodes().count() <= 2;
            return vec![if is_simple { value } else { self.kept(value, out) }; count];
        };
        if let Some(named) = self.named(expr) {
            return named.into_iter().map(|id| self.kernel.read(id)).collect();
        }
        match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Vector | ExprKind::Cast, [only]) if only.kind != ExprKind::List => {
                self.split(only, element, own.into(), out)
            }
            (ExprKind::Vector, parts) => {
                parts.iter().flat_map(|part| self.split(part, element, 1, out)).collect()
            }
            (ExprKind::Unary("-") | ExprKind::Binary("+" | "-" | "*" | "/"), parts) => {
                let parts: Vec<Vec<Expr>> =
                    parts.iter().map(|part| self.split(part, element, own.into(), out)).collect();
                let at = |place: usize| Expr {
                    kind: expr.kind.clone(),
                    parts: parts.iter().map(|part| part[place].clone()).collect(),
                    ty: element.clone(),
                };
                (0..own.into()).map(at).collect()
            }
            _ => {
                let whole = if expr.variable().is_some() {
                    expr.clone()
                } else {
                    self.kept(self.joined(expr), out)
                };
                let at = |place| Expr {
                    kind: ExprKind::Member(format!("s{place}")),
                    parts: vec![whole.clone()],
                    ty: element.clone(),
                };
                (0..own).map(at).collect()
            }
        }
    }

    /// The same value, from the components.
    fn joined(&self, expr: &Expr) -> Expr {
        let mut joined = expr.clone();
        joined.replace(&mut |part| {
            let mut parts: Vec<Expr> =
                self.named(part)?.into_iter().map(|id| self.kernel.read(id)).collect();
            if parts.len() == 1 {
                parts.pop()
            } else {
                Some(Expr { kind: ExprKind::Vector, parts, ty: part.ty.clone() })
            }
        });
        joined
    }
}
