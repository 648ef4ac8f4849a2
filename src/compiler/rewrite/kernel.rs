//! The simple form of a kernel, on which every analysis and pass works.
//!
//! It has no helpers and no jumps. Each variable has a name of its own, and no parameter is assigned.
//! An expression changes nothing, except that a call such as `sincos` may be a variable's first value.

use super::names::Names;
use crate::compiler::front::tree::{Expr, ExprKind, Obstacle, Place, Variable, VariableId};
use crate::compiler::front::types::{Qualified, Type};
use std::collections::{BTreeMap, BTreeSet};

/// IDs are `int`s, with room for a group's lanes past the last.
pub const MOST_ITEMS: &str = "2**31 - 2**20";

/// The values of a launch's integer arguments, global sizes and symbols, by name.
pub type Given = BTreeMap<String, i64>;

#[derive(Clone)]
pub struct Kernel {
    pub name: String,
    pub variables: Vec<Variable>,
    pub parameters: Vec<VariableId>,
    /// For each parameter that is a buffer or an image, its place among the spec's.
    pub buffers: BTreeMap<VariableId, usize>,
    /// The integers that change from launch to launch, so that no code may be made for their values.
    pub changing: BTreeSet<VariableId>,
    pub axes: Vec<Axis>,
    /// The variables in constant memory, of the program and of the kernel, with their values.
    pub constants: Vec<(VariableId, Option<Expr>)>,
    pub body: Vec<Stmt>,
    /// The first sign that its work-items communicate.
    pub communicates: Option<Obstacle>,
    /// Whether it asks for local IDs, group IDs or the local size.
    pub knows_groups: bool,
    pub forbids_contraction: bool,
    /// Whether the build options say that no value is infinite or NaN.
    pub assumes_finite: bool,
    pub names: Names,
}

/// The `int`s that stand for the original launch. The body reads them, and does not declare them.
#[derive(Clone, Copy)]
pub struct Axis {
    pub id: VariableId,
    pub local_id: VariableId,
    pub group_id: VariableId,
    /// The global size.
    pub items: VariableId,
    /// The global offset, which `id` leaves out. It is a parameter, after the kernel's own.
    pub offset: Option<VariableId>,
    /// The local size, unless the driver chooses it.
    pub group: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    Declare(VariableId, Option<Expr>),
    Assign(Expr, Expr),
    /// An atomic, a `vstore` or a write to an image.
    Effect(Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    Loop(Box<Loop>),
    Barrier,
    /// Lanes go on together only if this holds for all. If not, each starts again alone.
    Guard(Expr),
    Shared(Box<SharedLoop>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    /// Declares the counter, if nothing after the loop reads it.
    pub start: Vec<Stmt>,
    pub condition: Expr,
    /// With the loop's step at its end.
    pub body: Vec<Stmt>,
    pub hint: Option<String>,
    /// Whether a turn changes nothing where the condition fails, so that lanes may wait for the last one.
    pub is_masked: bool,
    pub at: Place,
}

/// A loop whose turns are independent but for its sums, so that work-items can share them.
#[derive(Clone, Debug, PartialEq)]
pub struct SharedLoop {
    pub counter: VariableId,
    pub first: Expr,
    /// The number of turns, of an unsigned type.
    pub turns: Expr,
    pub body: Vec<Stmt>,
    pub sums: Vec<Sum>,
}

/// A sum, or a result that is combined as a sum is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sum {
    /// Gets the terms after the loop.
    pub whole: VariableId,
    /// Gets them in the body. It starts at the neutral value.
    pub part: VariableId,
    pub combine: Combine,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    /// `+`, `&`, `|` or `^`.
    Operator(&'static str),
    /// `min`, `max`, `fmin` or `fmax`.
    Function(&'static str),
    /// A term replaces the result if it is `<` or `>` it. So a NaN never does.
    IfTermIs(&'static str),
}

impl Kernel {
    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }

    pub fn type_of(&self, id: VariableId) -> &Type {
        &self.variable(id).ty.ty
    }

    pub fn add(&mut self, name: &str, ty: impl Into<Qualified>) -> VariableId {
        let (name, ty) = (self.names.fresh(name), ty.into());
        let (attributes, at) = Default::default();
        self.variables.push(Variable { name, ty, is_static: false, attributes, at });
        VariableId(self.variables.len() - 1)
    }

    pub fn add_like(&mut self, model: &Variable) -> VariableId {
        let id = self.add(&model.name, model.ty.clone());
        self.variables[id.0].attributes.clone_from(&model.attributes);
        id
    }

    pub fn read(&self, id: VariableId) -> Expr {
        Expr::leaf(ExprKind::Variable(id), self.type_of(id).clone())
    }
}

impl Stmt {
    /// Its own expressions, without those of the statements in it.
    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Stmt::Declare(_, value) => value.iter().collect(),
            Stmt::Assign(target, value) => vec![target, value],
            Stmt::Effect(expr) | Stmt::If(expr, ..) | Stmt::Guard(expr) => vec![expr],
            Stmt::Loop(it) => vec![&it.condition],
            Stmt::Shared(it) => vec![&it.first, &it.turns],
            Stmt::Barrier => Vec::new(),
        }
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Stmt::Declare(_, value) => value.iter_mut().collect(),
            Stmt::Assign(target, value) => vec![target, value],
            Stmt::Effect(expr) | Stmt::If(expr, ..) | Stmt::Guard(expr) => vec![expr],
            Stmt::Loop(it) => vec![&mut it.condition],
            Stmt::Shared(it) => vec![&mut it.first, &mut it.turns],
            Stmt::Barrier => Vec::new(),
        }
    }

    pub fn lists(&self) -> Vec<&Vec<Stmt>> {
        match self {
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::Loop(it) => vec![&it.start, &it.body],
            Stmt::Shared(it) => vec![&it.body],
            _ => Vec::new(),
        }
    }

    pub fn lists_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        match self {
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::Loop(it) => vec![&mut it.start, &mut it.body],
            Stmt::Shared(it) => vec![&mut it.body],
            _ => Vec::new(),
        }
    }

    pub fn as_list(&self) -> &[Stmt] {
        std::slice::from_ref(self)
    }
}

/// Every statement, each before those in it.
pub fn statements(list: &[Stmt]) -> impl Iterator<Item = &Stmt> {
    let mut waiting: Vec<&Stmt> = list.iter().rev().collect();
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(next.lists().into_iter().flatten().rev());
        Some(next)
    })
}

/// Every expression, and every part of one.
pub fn nodes(list: &[Stmt]) -> impl Iterator<Item = &Expr> {
    statements(list).flat_map(Stmt::exprs).flat_map(Expr::nodes)
}

pub fn mentions(list: &[Stmt], id: VariableId) -> bool {
    nodes(list).any(|node| node.variable() == Some(id))
        || statements(list).any(
            |stmt| matches!(stmt, Stmt::Shared(it) if it.sums.iter().any(|sum| sum.whole == id)),
        )
}

pub fn declared(list: &[Stmt]) -> BTreeSet<VariableId> {
    let own = |stmt: &Stmt| match stmt {
        Stmt::Declare(id, _) => vec![*id],
        Stmt::Shared(it) => it.sums.iter().map(|sum| sum.part).chain([it.counter]).collect(),
        _ => Vec::new(),
    };
    statements(list).flat_map(own).collect()
}

/// Visits every statement, each after those in it.
pub fn edit(list: &mut [Stmt], change: &mut impl FnMut(&mut Stmt)) {
    for stmt in list {
        stmt.lists_mut().into_iter().for_each(|inner| edit(inner, change));
        change(stmt);
    }
}

/// Replaces each outermost expression for which `with` gives another.
pub fn replace(list: &mut [Stmt], with: &mut impl FnMut(&Expr) -> Option<Expr>) {
    edit(list, &mut |stmt| stmt.exprs_mut().into_iter().for_each(|expr| expr.replace(with)));
}

pub fn substitute(list: &mut [Stmt], id: VariableId, value: &Expr) {
    replace(list, &mut |expr| (expr.variable() == Some(id)).then(|| value.clone()));
}
