//! How the values of several lanes are kept.
//!
//! A value is an array over the axes on which it varies, and a statement is an unrolled loop over them.
//! On the main axis, numbers are packed into vectors.

use super::Emitted;
use super::print::Printer;
use super::text::Text;
use crate::compiler::front::tree::{Expr, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::addresses::Addresses;
use crate::compiler::rewrite::analysis::edges::Edges;
use crate::compiler::rewrite::analysis::memory::Memory;
use crate::compiler::rewrite::analysis::packing::packed;
use crate::compiler::rewrite::analysis::varying::{Axes, Varying};
use crate::compiler::rewrite::kernel::Stmt;
use std::collections::{BTreeMap, BTreeSet};

/// What is known of the statements that run in lockstep.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub print: Printer<'a>,
    pub memory: &'a Memory,
    pub varying: &'a Varying,
    pub addresses: &'a Addresses<'a>,
    /// For each axis, how the names of its macros end.
    pub suffixes: &'a [&'static str],
}

pub struct Lanes<'a> {
    known: Known<'a>,
    pub edges: Edges<'a>,
    /// The axis of the vectors.
    pub main: usize,
    pub packed: BTreeSet<VariableId>,
    pub emitted: &'a mut Emitted,
    pub out: Text,
    /// Where each access that was loaded ahead now lies.
    pub loaded: BTreeMap<*const Expr, String>,
    /// How many loops are around the statement at hand.
    pub depth: usize,
    /// The places of the short loops among those.
    pub nest: Vec<usize>,
}

impl<'a> std::ops::Deref for Lanes<'a> {
    type Target = Known<'a>;

    fn deref(&self) -> &Known<'a> {
        &self.known
    }
}

impl Known<'_> {
    /// A macro of `macros::axis` for each of these axes, with the first axis last.
    pub fn for_axes(&self, axes: Axes, name: &str) -> String {
        let chosen =
            self.suffixes.iter().enumerate().rev().filter(|(axis, _)| axes >> axis & 1 == 1);
        chosen.map(|(_, suffix)| format!(" ${name}{suffix}()")).collect()
    }

    /// A statement, once for each lane.
    pub fn each(&self, axes: Axes, statement: &str) -> String {
        format!("{} {statement}", self.for_axes(axes, "LOOP")).trim_start().into()
    }

    /// A statement, once for each run on one axis and each lane on the others.
    pub fn each_run(&self, axes: Axes, axis: usize, statement: &str) -> String {
        self.each(axes & !(1 << axis), &format!("$RUN_LOOP{}() {statement}", self.suffixes[axis]))
    }
}

impl<'a> Lanes<'a> {
    /// `ids` are the lanes' IDs, if those cannot be negative.
    pub fn new(
        known: Known<'a>,
        list: &'a [Stmt],
        ids: &[VariableId],
        emitted: &'a mut Emitted,
    ) -> Self {
        let (main, edges) = (known.main_axis(list), Edges::of(list, known.varying, ids));
        let packed = packed(known.print.kernel, list, known.memory, known.varying, &edges, main);
        let (out, loaded, depth, nest) = Default::default();
        emitted.main_axis = main;
        Lanes { known, edges, main, packed, emitted, out, loaded, depth, nest }
    }

    /// A name with the vectors' width at its end.
    pub fn wide(&self, name: &str) -> String {
        format!("$WIDE{}({name})", self.suffixes[self.main])
    }

    pub fn is_across(&self, expr: &Expr) -> bool {
        self.varying.of_expr(expr) >> self.main & 1 == 1
    }

    /// The subscripts of an array of vectors.
    pub fn at_run(&self, axes: Axes) -> String {
        self.for_axes(axes & !(1 << self.main), "AT") + &self.for_axes(1 << self.main, "AT_RUN")
    }

    /// A variable in one lane. On the axes of `first`, that is the first lane of a run.
    fn variable(&self, id: VariableId, first: Axes) -> String {
        let (name, axes) = (self.print.name(id), self.varying.of_variable(id));
        let is_packed = self.packed.contains(&id);
        let indexed =
            (0..self.suffixes.len()).rev().filter(|&axis| !is_packed || axis != self.main);
        let subscript = |axis: usize| {
            self.for_axes(axes & 1 << axis, if first >> axis & 1 == 1 { "AT_FIRST" } else { "AT" })
        };
        let array = format!("{name}{}", indexed.map(subscript).collect::<String>());
        if !is_packed {
            return array;
        }
        let lane = self
            .for_axes(1 << self.main, if first >> self.main & 1 == 1 { "FIRST" } else { "LANE" });
        format!(
            "(({} *)&{array})[{}]",
            self.print.type_name(self.print.kernel.type_of(id)),
            lane.trim_start()
        )
    }

    /// What stands for an expression in one lane, if that is not its own text.
    pub fn in_lane(&self, expr: &Expr) -> Option<String> {
        let loaded = self.loaded.get(&std::ptr::from_ref(expr)).cloned();
        loaded.or_else(|| expr.variable().map(|id| self.variable(id, 0)))
    }

    pub fn expr(&self, expr: &Expr) -> String {
        self.print.expr(expr, &|it| self.in_lane(it))
    }

    /// An expression in the first lane of a run on these axes, with nothing that was loaded ahead.
    pub fn at_first(&self, expr: &Expr, axes: Axes) -> String {
        self.print.expr(expr, &|it| it.variable().map(|id| self.variable(id, axes)))
    }

    pub fn declare(&mut self, id: VariableId) {
        let axes = self.varying.of_variable(id);
        // This bounds the private memory of all lanes too.
        self.emitted.weight += elements(self.print.kernel.type_of(id)).min(1 << 20) as usize - 1;
        if self.packed.contains(&id) {
            return self.declare_vectors(
                self.print.kernel.type_of(id),
                self.print.kernel.variable(id).name.clone(),
                axes,
            );
        }
        self.out.line(self.print.open_declaration(id, &self.for_axes(axes, "BOUND")) + ";");
    }

    pub fn declare_vectors(&mut self, element: &Type, name: String, axes: Axes) {
        let bounds = self.for_axes(axes & !(1 << self.main), "BOUND")
            + &self.for_axes(1 << self.main, "RUN_BOUND");
        self.out.line(format!("{} {name}{bounds};", self.wide(&self.print.type_name(element))));
    }

    /// Declares an array over `axes`, whose bounds end in `last`. Gives it with the subscripts of `axes`.
    pub fn array(&mut self, name: &str, ty: &Type, axes: Axes, last: &str) -> String {
        let array = self.emitted.temporary(name);
        let declarator = format!("{array}{}{last}", self.for_axes(axes, "BOUND"));
        self.out.line(self.print.declarator(&ty.clone().into(), &declarator) + ";");
        array + &self.for_axes(axes, "AT")
    }
}

fn elements(ty: &Type) -> u64 {
    match ty {
        Type::Array(element, length) => elements(element).saturating_mul(length.value.max(1)),
        _ => 1,
    }
}
