//! Blocks, branches and loops.

use super::values::ONE;
use super::{Facts, Meaning, Target, Tracer, Value};
use crate::compiler::draft::poly::Poly;
use crate::compiler::front::tree::{Expr, ExprKind, Loop, Stmt, StmtKind, VariableId};
use std::collections::BTreeMap;

/// Facts beyond this many are let go, which only makes bounds looser.
const MOST_FACTS: usize = 48;

/// For each variable that a loop changes: the operator and operand, if it changes once a turn.
type Changes<'n> = BTreeMap<VariableId, Option<(&'n str, &'n Expr)>>;

impl Tracer<'_> {
    /// `function` is a place in the unit's functions.
    pub(super) fn body(&mut self, function: usize) {
        self.trace.is_partial |= self.program.findings.partial.contains(&function);
        self.block(self.program.unit.functions[function].body.as_deref().unwrap_or_default());
    }

    fn block(&mut self, statements: &[Stmt]) -> Value {
        let outer = self.names.len();
        self.statements(statements);
        self.names.truncate(outer);
        Value::default()
    }

    fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.nested(|tracer| tracer.statement(statement));
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expr(expr) => drop(self.value(expr)),
            StmtKind::Declare(id, first) => self.declare(*id, first.as_ref()),
            StmtKind::Block(inner) => drop(self.block(inner)),
            StmtKind::If(condition, yes, no) => {
                self.choice(condition, |tracer| tracer.block(yes), |tracer| tracer.block(no));
            }
            StmtKind::Loop(found) => {
                let Loop { start, condition, step, body, tests_last, .. } = &**found;
                let outer = self.names.len();
                self.statements(start);
                match tests_last {
                    // Each turn but the first has passed the test, and the first is taken to pass too.
                    true => {
                        let passed = condition.as_ref().and_then(as_passed);
                        self.repeat(passed.as_ref(), body, condition.as_ref())
                    }
                    false => self.repeat(condition.as_ref(), body, step.as_ref()),
                }
                self.names.truncate(outer);
            }
            // Nothing is known before its body, which may be left at any point.
            StmtKind::Switch(subject, cases) => {
                self.value(subject);
                self.repeat(None, cases, None);
            }
            StmtKind::Return(value) => {
                let value = value.as_ref().map(|value| self.value(value)).unwrap_or_default();
                let returned = (value, self.facts.clone());
                self.returns.last_mut().into_iter().for_each(|all| all.push(returned.clone()));
                self.has_left = true;
            }
            StmtKind::Break | StmtKind::Continue => self.has_left = true,
            StmtKind::Goto(_) => self.trace.is_partial = true,
            StmtKind::Case(_) | StmtKind::Label(_) | StmtKind::Pragma(_) => {}
        }
    }

    fn assume(&mut self, facts: &[Poly]) {
        let room = MOST_FACTS.saturating_sub(self.facts.len());
        self.facts.extend(facts.iter().take(room).cloned());
    }

    /// Follows one path. It gives the facts at its end, or none if that is never reached.
    fn branch(
        &mut self,
        given: &[Poly],
        follow: impl FnOnce(&mut Self) -> Value,
    ) -> (Value, Option<Facts>) {
        let (outer, had_left) = (self.facts.len(), std::mem::take(&mut self.has_left));
        self.assume(given);
        let value = follow(self);
        let facts = self.facts.split_off(outer);
        (value, (!std::mem::replace(&mut self.has_left, had_left)).then_some(facts))
    }

    pub(super) fn logical(&mut self, is_and: bool, a: &Expr, b: &Expr) -> Value {
        let a = self.value(a);
        let (b, _) = self.branch(if is_and { &a.yes } else { &a.no }, |tracer| tracer.value(b));
        let value = self.unknown(&[&a.poly, &b.poly]).into();
        match is_and {
            true => Value { yes: [a.yes, b.yes].concat(), ..value },
            false => Value { no: [a.no, b.no].concat(), ..value },
        }
    }

    /// An `if` or a `?:`.
    pub(super) fn choice(
        &mut self,
        condition: &Expr,
        yes: impl FnOnce(&mut Self) -> Value,
        no: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (condition, before) = (self.value(condition), self.names.clone());
        let (yes, after_yes) = self.branch(&condition.yes, yes);
        let names_if_yes = std::mem::replace(&mut self.names, before);
        let (no, after_no) = self.branch(&condition.no, no);
        match (after_yes, after_no) {
            (None, None) => self.has_left = true,
            (None, Some(facts)) => self.assume(&facts),
            (Some(facts), None) => {
                self.names = names_if_yes;
                self.assume(&facts);
            }
            (Some(if_yes), Some(if_no)) => {
                let both = |yes, no| vec![(yes, if_yes.clone()), (no, if_no.clone())];
                for (index, (_, yes)) in names_if_yes.into_iter().enumerate() {
                    let Some((_, no)) = self.names.get(index) else { break };
                    if (&yes.poly, &yes.target) != (&no.poly, &no.target) {
                        self.names[index].1 = self.either(both(yes, no.clone()));
                    }
                }
                return self.either(both(yes, no));
            }
        }
        Value::default()
    }

    pub(super) fn either(&mut self, mut options: Vec<(Value, Facts)>) -> Value {
        if options.len() == 1 {
            return options.remove(0).0;
        }
        let mut targets = options.iter().map(|(value, _)| &value.target);
        let target = targets.find(|target| **target != Target::Nothing).cloned();
        // A pointer into one of two buffers is followed into the first alone.
        self.trace.is_partial |= targets.any(|other| {
            matches!(other, Target::Argument { .. }) && Some(other) != target.as_ref()
        });
        let from: Vec<&Poly> = options.iter().map(|(value, _)| &value.poly).collect();
        let polys = options.iter().map(|(value, facts)| (value.poly.clone(), facts.clone()));
        let poly = self.variable(Meaning::Either(polys.collect()), &from);
        Value { target: target.unwrap_or_default(), ..poly.into() }
    }

    fn repeat(&mut self, condition: Option<&Expr>, body: &[Stmt], step: Option<&Expr>) {
        let mut changes = Changes::new();
        condition.into_iter().chain(step).for_each(|expr| note_changes(expr, false, &mut changes));
        note_all_changes(body, false, &mut changes);
        let turn = self.variable(Meaning::Turn, &[]);
        let (outer_loops, outer_facts) = (self.loops.len(), self.facts.len());
        self.loops.extend(turn.atoms());
        for (&name, &change) in &changes {
            let Some(first) = self.named(name).cloned() else { continue };
            let value = self.on_any_turn(first, change, &changes, &turn);
            self.named(name).into_iter().for_each(|slot| *slot = value.clone());
        }
        let holds = match condition.map(|condition| (&condition.kind, &condition.parts[..])) {
            // A counter that is run until it equals its end stays below that.
            Some((ExprKind::Binary("!="), [a, b])) => {
                let (a, b) = (self.value(a), self.value(b));
                let rises = a.poly.divide(&turn).0.is_positive();
                self.binary(if rises { "<" } else { ">" }, a, b).yes
            }
            _ => condition.map(|condition| self.value(condition).yes).unwrap_or_default(),
        };
        self.assume(&holds);
        self.branch(&[], |tracer| tracer.block(body));
        step.into_iter().for_each(|step| drop(self.value(step)));
        let within = self.facts.split_off(outer_facts);
        self.loops.truncate(outer_loops);
        for &name in changes.keys() {
            let Some(last) = self.named(name).cloned() else { continue };
            // It ends no further than the last turn takes it.
            let poly = self.variable(
                Meaning::Either(vec![(last.poly.clone(), within.clone())]),
                &[&last.poly],
            );
            let value = Value { target: last.target, ..poly.into() };
            self.named(name).into_iter().for_each(|slot| *slot = value.clone());
        }
    }

    fn on_any_turn(
        &mut self,
        first: Value,
        change: Option<(&str, &Expr)>,
        changes: &Changes<'_>,
        turn: &Poly,
    ) -> Value {
        let poly = match change.filter(|(_, operand)| is_steady(operand, changes)) {
            Some((operator @ ("+" | "-"), operand)) => {
                let step = self.value(operand).poly;
                let distance = self.arithmetic("*", &step, turn);
                return self.binary(operator, first, distance.into());
            }
            Some((">>" | "/", _)) => {
                self.variable(Meaning::AtMost(vec![first.poly.clone()]), &[&first.poly])
            }
            _ => self.unknown(&[&first.poly]),
        };
        Value { target: first.target, ..poly.into() }
    }
}

/// A condition in terms of the values that it leaves, where that is plain.
fn as_passed(condition: &Expr) -> Option<Expr> {
    match condition.kind {
        ExprKind::Increment { is_prefix: true, .. } => as_passed(&condition.parts[0]),
        ExprKind::Increment { .. } | ExprKind::Assign(_) => None,
        _ => {
            let parts = condition.parts.iter().map(as_passed).collect::<Option<_>>()?;
            Some(Expr { kind: condition.kind.clone(), parts, ty: condition.ty.clone() })
        }
    }
}

/// Whether an expression has the same value on each turn.
fn is_steady(expr: &Expr, changes: &Changes<'_>) -> bool {
    match &expr.kind {
        ExprKind::Variable(id) => !changes.contains_key(id),
        ExprKind::Index | ExprKind::Deref | ExprKind::Assign(_) | ExprKind::Increment { .. } => {
            false
        }
        _ => expr.parts.iter().all(|part| is_steady(part, changes)),
    }
}

/// `is_nested` says that the statements are in a further loop.
fn note_all_changes<'n>(statements: &'n [Stmt], is_nested: bool, changes: &mut Changes<'n>) {
    for statement in statements {
        match &statement.kind {
            StmtKind::Expr(expr) | StmtKind::Return(Some(expr)) => {
                note_changes(expr, is_nested, changes)
            }
            StmtKind::Declare(id, first) => {
                changes.insert(*id, None);
                first.iter().for_each(|first| note_changes(first, is_nested, changes));
            }
            StmtKind::Block(inner) => note_all_changes(inner, is_nested, changes),
            StmtKind::If(condition, yes, no) => {
                note_changes(condition, is_nested, changes);
                note_all_changes(yes, is_nested, changes);
                note_all_changes(no, is_nested, changes);
            }
            StmtKind::Loop(inner) => {
                note_all_changes(&inner.start, is_nested, changes);
                let ends = inner.condition.iter().chain(&inner.step);
                ends.for_each(|expr| note_changes(expr, true, changes));
                note_all_changes(&inner.body, true, changes);
            }
            StmtKind::Switch(subject, cases) => {
                note_changes(subject, is_nested, changes);
                note_all_changes(cases, true, changes);
            }
            _ => {}
        }
    }
}

fn note_changes<'n>(expr: &'n Expr, is_nested: bool, changes: &mut Changes<'n>) {
    let change = match (&expr.kind, &expr.parts[..]) {
        (ExprKind::Increment { operator, .. }, _) => Some((*operator, &ONE)),
        (ExprKind::Assign(Some(operator)), [_, operand]) => Some((*operator, operand)),
        (ExprKind::Assign(None), [target, source]) => match (&source.kind, &source.parts[..]) {
            (ExprKind::Binary(operator), [same, by]) if same == target => Some((*operator, by)),
            _ => Some(("=", source)),
        },
        _ => None,
    };
    if change.is_some()
        && let ExprKind::Variable(id) = expr.parts[0].kind
    {
        let is_once = !is_nested && !changes.contains_key(&id);
        changes.insert(id, change.filter(|_| is_once));
    }
    if change.is_some()
        && let ExprKind::Member(_) = expr.parts[0].kind
        && let ExprKind::Variable(id) = expr.parts[0].parts[0].kind
    {
        changes.insert(id, None);
    }
    expr.parts.iter().for_each(|part| note_changes(part, is_nested, changes));
}
