//! Statements for all lanes at once, and what they do where lanes disagree.

use super::lanes::Lanes;
use super::print::{Instead, split_step};
use super::text::Text;
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::rewrite::kernel::{self, Loop, Stmt};
use std::collections::BTreeSet;

impl Lanes<'_> {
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
                    let axes = if is_atomic { self.varying.all } else { axes };
                    self.out.line(self.each(axes, &(self.expr(call) + ";")));
                }
                Stmt::Guard(condition) => {
                    let [all] = self.count(condition, ["all"]);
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

    pub fn assign(&mut self, target: &Expr, value: &Expr) {
        let axes = self.varying.of_expr(target) | self.varying.of_expr(value);
        if target.variable().is_some_and(|id| self.packed.contains(&id)) {
            let (value, target) =
                (self.vector_as(value, &target.ty), self.vector_as(target, &target.ty));
            let line = self.print.assignment(&target, &value, &|_| None) + ";";
            return self.out.line(self.each_run(axes, self.main, &line));
        }
        if axes != 0 && target.whole_object().is_through_pointer() {
            return self.store(target, value, axes);
        }
        self.load_ahead(value);
        let line = self.print.assignment(target, value, &|it| self.in_lane(it)) + ";";
        self.out.line(self.each(axes, &line));
    }

    /// For each of `all` and `any`, gives a C expression that says whether a condition holds in such lanes.
    fn count<const N: usize>(&mut self, condition: &Expr, wanted: [&str; N]) -> [String; N] {
        let axes = self.varying.of_expr(condition);
        if axes == 0 {
            return wanted.map(|_| self.expr(condition));
        }
        let is_edge = wanted[..] == ["all"] && self.edges.decide(condition);
        let mask = (!is_edge && self.is_across(condition)).then(|| self.mask(condition).0);
        wanted.map(|word| {
            let (name, is_all) = (self.emitted.temporary(word), word == "all");
            let operator = if is_all { "&=" } else { "|=" };
            self.out.line(format!("int {name} = {};", u8::from(is_all)));
            self.out.line(match &mask {
                Some(mask) => {
                    let test = format!("$FOR_{}{}", word.to_uppercase(), self.suffixes[self.main]);
                    let mask = self.print.expr(mask, &|_| None);
                    self.each_run(axes, self.main, &format!("{name} {operator} {test}({mask});"))
                }
                None => {
                    let text = self.expr(condition);
                    let truth = if condition.is_truth() { text } else { format!("!!({text})") };
                    let each = self.for_axes(axes, if is_edge { "END_LOOP" } else { "LOOP" });
                    format!("{} {name} {operator} {truth};", each.trim_start())
                }
            });
            name
        })
    }

    fn varying_branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let gains_together =
            then.iter().chain(otherwise).any(|stmt| !matches!(stmt, Stmt::Effect(_)));
        if gains_together && self.edges.decide(condition) {
            let [all] = self.count(condition, ["all"]);
            self.out.open(format!("if ({all})"));
            self.list(then);
            self.out.reopen("else");
        } else if gains_together {
            let [all, any] = self.count(condition, ["all", "any"]);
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
        let (print, own) = (self.print, &kernel::declared(then) | &kernel::declared(otherwise));
        self.alone(&own, |instead, out| {
            print.branch(&print.expr(condition, instead), then, otherwise, instead, out)
        });
        self.emitted.weight += kernel::nodes(then).chain(kernel::nodes(otherwise)).count();
        if gains_together {
            self.out.close();
        }
    }

    /// Lets each lane in turn run what `write` writes, in which the variables of `own` are plain ones.
    fn alone(&mut self, own: &BTreeSet<VariableId>, write: impl FnOnce(Instead<'_>, &mut Text)) {
        let mut text = Text::default();
        let instead = |expr: &Expr| match expr.kind {
            ExprKind::Variable(id) if !own.contains(&id) => self.in_lane(expr),
            _ => None,
        };
        text.open(self.each(self.varying.all, "").trim_end());
        write(&instead, &mut text);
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

    /// Lanes go round together while they all go on, and then each finishes alone. In a masked loop, they
    /// go round while any does.
    fn varying_loop(&mut self, it: &Loop) {
        self.out.open("");
        self.list(&it.start);
        self.out.open("for (;;)");
        let [goes_on] = self.count(&it.condition, [if it.is_masked { "any" } else { "all" }]);
        self.out.line(format!("if (!{goes_on}) break;"));
        self.list(&it.body);
        self.out.close();
        if it.is_masked {
            return self.out.close();
        }
        // The counter may have been shared so far.
        let (print, mut own, mut start) = (self.print, kernel::declared(&it.body), String::new());
        if let [Stmt::Declare(counter, _)] = it.start[..]
            && self.varying.of_variable(counter) != self.varying.all
        {
            let (axes, value) = (self.varying.of_variable(counter), print.kernel.read(counter));
            let reached = self.array("reached", &value.ty, axes, "");
            self.out.line(self.each(axes, &format!("{reached} = {};", self.expr(&value))));
            start = format!("{} = {reached}", print.declaration(counter));
            own.insert(counter);
        }
        let rest = Loop { hint: Some("unroll 1".into()), ..it.clone() };
        self.alone(&own, |instead, out| print.repetition(&rest, &start, instead, out));
        self.emitted.weight += 4 * kernel::nodes(&it.body).count();
        self.out.close();
    }
}
