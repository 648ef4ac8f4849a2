//! Statements for several lanes at once.
//!
//! A value is an array over the axes on which it varies, and a statement is an unrolled loop over them.

use super::Emitted;
use super::print::{Printer, split_step};
use super::text::Text;
use crate::compiler::front::tree::{Expr, VariableId};
use crate::compiler::rewrite::analysis::addresses::Addresses;
use crate::compiler::rewrite::analysis::memory::Memory;
use crate::compiler::rewrite::analysis::varying::{Axes, Varying};
use crate::compiler::rewrite::kernel::{self, Loop, Stmt};
use std::collections::{BTreeMap, BTreeSet};

pub struct Lanes<'a> {
    pub print: Printer<'a>,
    pub memory: &'a Memory,
    pub varying: &'a Varying,
    pub addresses: &'a Addresses<'a>,
    /// For each axis, how the names of its macros end.
    pub suffixes: &'a [&'a str],
    /// Whether the spec has `STEPS` and `UNROLL` for this shape.
    pub reshapes_loops: bool,
    pub emitted: &'a mut Emitted,
    pub out: Text,
    /// Where each access that was loaded ahead now lies.
    pub loaded: BTreeMap<*const Expr, String>,
    /// How many loops are around the statement at hand.
    pub depth: usize,
}

/// The macros for the lanes of one axis. `group` is the number of work-items whose runs lie side by side.
pub fn axis_macros(suffix: &str, group: &str) -> String {
    let lane = format!("$lane{}", suffix.to_lowercase());
    let each = format!("_Pragma(\"unroll\") for (int {lane} = 0; {lane} < $LANES{suffix}; {lane}");
    format!(
        "#define $EACH{suffix} {each}++)\n\
         #define $EACH_RUN{suffix} {each} += $WIDTH{suffix})\n\
         #if $RUNS{suffix} == 1\n\
         #define $OFFSET{suffix} {lane}\n\
         #else\n\
         #define $OFFSET{suffix} ({lane} / $WIDTH{suffix} * ({group} * $WIDTH{suffix}) + {lane} % $WIDTH{suffix})\n\
         #endif\n"
    )
}

impl<'a> Lanes<'a> {
    pub fn new(
        print: Printer<'a>,
        memory: &'a Memory,
        varying: &'a Varying,
        addresses: &'a Addresses<'a>,
        suffixes: &'a [&'a str],
        emitted: &'a mut Emitted,
    ) -> Self {
        let (reshapes_loops, out, loaded, depth) = Default::default();
        Lanes {
            print,
            memory,
            varying,
            addresses,
            suffixes,
            reshapes_loops,
            emitted,
            out,
            loaded,
            depth,
        }
    }

    /// One piece of text for each of these axes, with the first axis last.
    fn for_axes(&self, axes: Axes, piece: impl Fn(&str) -> String) -> String {
        let chosen =
            self.suffixes.iter().enumerate().rev().filter(|(axis, _)| axes >> axis & 1 == 1);
        chosen.map(|(_, suffix)| piece(suffix)).collect()
    }

    pub fn each(&self, axes: Axes) -> String {
        self.for_axes(axes, |suffix| format!("$EACH{suffix} "))
    }

    pub fn bounds(&self, axes: Axes) -> String {
        self.for_axes(axes, |suffix| format!("[$LANES{suffix}]"))
    }

    pub fn subscripts(&self, axes: Axes) -> String {
        self.for_axes(axes, |suffix| format!("[$lane{}]", suffix.to_lowercase()))
    }

    /// What stands for an expression in one lane, if that is not its own text.
    pub fn in_lane(&self, expr: &Expr) -> Option<String> {
        let variable = |id| {
            format!("{}{}", self.print.name(id), self.subscripts(self.varying.of_variable(id)))
        };
        self.loaded
            .get(&std::ptr::from_ref(expr))
            .cloned()
            .or_else(|| expr.variable().map(variable))
    }

    pub fn expr(&self, expr: &Expr) -> String {
        self.print.expr(expr, &|it| self.in_lane(it))
    }

    pub fn declare(&mut self, id: VariableId) {
        let bounds = self.bounds(self.varying.of_variable(id));
        self.out.line(self.print.open_declaration(id, &bounds) + ";");
    }

    /// Gives the number of guards, whose blocks it leaves open.
    pub fn list(&mut self, list: &[Stmt]) -> usize {
        let mut guards = 0;
        for stmt in list {
            let axes = self.varying.of_head(stmt);
            self.emitted.weight += stmt.exprs().into_iter().flat_map(Expr::nodes).count();
            match stmt {
                Stmt::Declare(id, value) if self.varying.of_variable(*id) != 0 => {
                    self.declare(*id);
                    if let Some(value) = value {
                        self.assign(&self.print.kernel.read(*id), value);
                    }
                }
                Stmt::Assign(target, value) => self.assign(target, value),
                Stmt::Effect(call) => {
                    let is_atomic = call.function().is_some_and(|name| name.starts_with("atom"));
                    self.load_ahead(call);
                    let each = self.each(if is_atomic { self.varying.all } else { axes });
                    self.out.line(format!("{each}{};", self.expr(call)));
                }
                Stmt::Guard(condition) => {
                    let all = self.holds_for_all(condition);
                    self.out.open(format!("if ({all})"));
                    guards += 1;
                }
                Stmt::If(condition, then, otherwise) if axes == 0 => {
                    self.out.open(format!("if ({})", self.expr(condition)));
                    self.list(then);
                    if !otherwise.is_empty() {
                        self.out.reopen("else");
                        self.list(otherwise);
                    }
                    self.out.close();
                }
                Stmt::If(condition, then, otherwise) => {
                    self.varying_branch(condition, then, otherwise)
                }
                Stmt::Loop(it) => {
                    self.depth += 1;
                    if axes == 0 {
                        self.uniform_loop(it)
                    } else {
                        self.varying_loop(it)
                    }
                    self.depth -= 1;
                }
                _ => {
                    let line = self.print.simple(stmt, &|it| self.in_lane(it));
                    self.out.line(line.expect("lanes have no barriers or shared loops") + ";");
                }
            }
        }
        guards
    }

    fn assign(&mut self, target: &Expr, value: &Expr) {
        let axes = self.varying.of_expr(target) | self.varying.of_expr(value);
        self.load_ahead(value);
        target.parts.iter().for_each(|part| self.load_ahead(part));
        if axes != 0 && target.whole_object().is_through_pointer() {
            return self.store(target, value, axes);
        }
        let line = self.print.assignment(target, value, &|it| self.in_lane(it));
        self.out.line(format!("{}{line};", self.each(axes)));
    }

    /// Gives a C expression that says whether a condition holds in every lane.
    fn holds_for_all(&mut self, condition: &Expr) -> String {
        let axes = self.varying.of_expr(condition);
        if axes == 0 {
            return self.expr(condition);
        }
        self.load_ahead(condition);
        let all = self.emitted.temporary("all");
        self.out.line(format!("int {all} = 1;"));
        self.out.line(format!("{}{all} &= {};", self.each(axes), self.truth(condition)));
        all
    }

    fn truth(&self, condition: &Expr) -> String {
        if condition.is_truth() {
            self.expr(condition)
        } else {
            format!("!!({})", self.expr(condition))
        }
    }

    fn varying_branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let axes = self.varying.of_expr(condition);
        let own = &kernel::declared(then) | &kernel::declared(otherwise);
        self.load_ahead(condition);
        let gains_together =
            then.iter().chain(otherwise).any(|stmt| !matches!(stmt, Stmt::Effect(_)));
        let [array, all, any] = ["takes", "all", "any"].map(|name| self.emitted.temporary(name));
        let (each, taken) = (self.each(axes), format!("{array}{}", self.subscripts(axes)));
        self.out.line(format!("int {array}{};", self.bounds(axes)));
        self.out.line(format!("{each}{taken} = {};", self.truth(condition)));
        if gains_together {
            self.out.line(format!("int {all} = 1, {any} = 0;"));
            self.out.line(format!("{each}{all} &= {taken}, {any} |= {taken};"));
            self.out.open(format!("if ({all})"));
            self.list(then);
            if otherwise.is_empty() {
                self.out.reopen(format!("else if ({any})"));
            } else {
                self.out.reopen(format!("else if (!{any})"));
                self.list(otherwise);
                self.out.reopen("else");
            }
        }
        self.alone(&own, |print, instead, out| print.branch(&taken, then, otherwise, instead, out));
        self.emitted.weight += kernel::nodes(then).chain(kernel::nodes(otherwise)).count();
        if gains_together {
            self.out.close();
        }
    }

    /// Lets each lane in turn run what `write` writes, in which the variables of `own` are plain ones.
    fn alone(
        &mut self,
        own: &BTreeSet<VariableId>,
        write: impl FnOnce(Printer<'_>, super::print::Instead<'_>, &mut Text),
    ) {
        let mut text = Text::default();
        let instead = |expr: &Expr| {
            expr.variable().filter(|id| !own.contains(id)).and_then(|_| self.in_lane(expr))
        };
        text.open(self.each(self.varying.all).trim_end());
        write(self.print, &instead, &mut text);
        text.close();
        self.out.append(text);
    }

    pub fn plain_loop(&mut self, it: &Loop, start: &str) {
        let (body, step) = split_step(it);
        let step = step.and_then(|step| self.print.simple(step, &|it| self.in_lane(it)));
        self.out.open(format!(
            "for ({start}; {}; {})",
            self.expr(&it.condition),
            step.unwrap_or_default()
        ));
        self.list(body);
        self.out.close();
    }

    /// Lanes go round together while they all go on. Then each finishes alone.
    fn varying_loop(&mut self, it: &Loop) {
        self.out.open("");
        self.list(&it.start);
        self.out.open("for (;;)");
        let all = self.holds_for_all(&it.condition);
        self.out.line(format!("if (!{all}) break;"));
        self.list(&it.body);
        self.out.close();
        // The counter may have been shared so far.
        let (mut own, mut start) = (kernel::declared(&it.body), String::new());
        if let [Stmt::Declare(counter, _)] = it.start[..]
            && self.varying.of_variable(counter) != self.varying.all
        {
            let (reached, axes) =
                (self.emitted.temporary("reached"), self.varying.of_variable(counter));
            let (ty, place) =
                (self.print.kernel.type_of(counter).clone().into(), self.subscripts(axes));
            self.out
                .line(self.print.declarator(&ty, &format!("{reached}{}", self.bounds(axes))) + ";");
            self.out.line(format!(
                "{}{reached}{place} = {}{place};",
                self.each(axes),
                self.print.name(counter)
            ));
            start = format!("{} = {reached}{place}", self.print.declaration(counter));
            own.insert(counter);
        }
        let rest = Loop { hint: Some("unroll 1".into()), ..it.clone() };
        self.alone(&own, |print, instead, out| print.repetition(&rest, &start, instead, out));
        self.emitted.weight += 4 * kernel::nodes(&it.body).count();
        self.out.close();
    }
}
