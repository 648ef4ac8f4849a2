//! Takes the tests for edges out of the code that lanes run together.
//!
//! A test on IDs and loop counters often has one answer nearly everywhere: `x + dx >= 0`, or the two that
//! `clamp` makes. Guards at the top then check that answer for every lane and turn, and the test is dropped.
//! Which answer is the usual one is guessed from the sizes at hand. A wrong guess only costs time.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::edges::Edges;
use crate::compiler::rewrite::analysis::loops::counted;
use crate::compiler::rewrite::analysis::memory::{Memory, assigned};
use crate::compiler::rewrite::analysis::varying::Varying;
use crate::compiler::rewrite::exprs::{is_address, is_wide_integer};
use crate::compiler::rewrite::kernel::{Given, Kernel, Loop, Stmt};
use crate::spec::element::ElementType;
use std::collections::BTreeMap;

/// The most expressions in a test, and the most tests that are made at the top.
const MOST_NODES: usize = 60;
const MOST_GUARDS: usize = 48;
const LONG: Type = Type::Scalar(ElementType::I64);

struct Interior<'a> {
    kernel: &'a Kernel,
    memory: &'a Memory,
    varying: &'a Varying,
    edges: Edges<'a>,
    given: &'a Given,
    /// In terms of IDs, arguments and the counters below.
    values: BTreeMap<VariableId, Expr>,
    /// Of the loops around the statement at hand, each with its first and last value.
    counters: Vec<(VariableId, [Expr; 2])>,
    guards: Vec<Expr>,
}

pub fn run(
    kernel: &Kernel,
    list: Vec<Stmt>,
    memory: &Memory,
    varying: &Varying,
    given: &Given,
) -> Vec<Stmt> {
    let ids: Vec<_> = kernel.axes.iter().map(|axis| axis.id).collect();
    let known = kernel
        .axes
        .iter()
        .flat_map(|axis| [axis.id, axis.items])
        .chain(kernel.parameters.iter().copied());
    let values = known
        .filter(|&id| kernel.type_of(id).is_integer())
        .map(|id| (id, kernel.read(id)))
        .collect();
    let (edges, counters, guards) = (Edges::of(&[], varying, &ids), Vec::new(), Vec::new());
    let mut interior = Interior { kernel, memory, varying, edges, given, values, counters, guards };
    let list = interior.list(list);
    let mut by_axes = BTreeMap::<u8, Vec<Expr>>::new();
    interior
        .guards
        .into_iter()
        .for_each(|test| by_axes.entry(varying.of_expr(&test)).or_default().push(test));
    let guards = by_axes
        .into_values()
        .filter_map(|tests| tests.into_iter().reduce(|a, b| a.binary("&&", b)));
    guards.map(Stmt::Guard).chain(list).collect()
}

impl Interior<'_> {
    fn list(&mut self, list: Vec<Stmt>) -> Vec<Stmt> {
        let mut kept = Vec::new();
        for mut stmt in list {
            if !matches!(stmt, Stmt::Loop(_)) {
                stmt.exprs_mut().into_iter().for_each(|expr| self.fold(expr));
            }
            let mut set = None;
            match &mut stmt {
                Stmt::If(test, then, otherwise) if test.literal().is_some() => {
                    let taken = if test.literal() == Some(0) { otherwise } else { then };
                    kept.extend(self.list(std::mem::take(taken)));
                    continue;
                }
                Stmt::If(_, then, otherwise) => {
                    let before = self.values.clone();
                    *then = self.list(std::mem::take(then));
                    self.values = before;
                    *otherwise = self.list(std::mem::take(otherwise));
                }
                Stmt::Loop(it) => self.repetition(it),
                Stmt::Declare(id, Some(value))
                | Stmt::Assign(Expr { kind: ExprKind::Variable(id), .. }, value) => {
                    let ty = self.kernel.type_of(*id);
                    let is_plain = is_wide_integer(ty) && !self.memory.escaping.contains(id);
                    set = self
                        .resolved(&value.clone().cast(ty))
                        .filter(|_| is_plain)
                        .map(|value| (*id, value));
                }
                _ => {}
            }
            assigned(stmt.as_list()).iter().for_each(|id| drop(self.values.remove(id)));
            self.values.extend(set);
            kept.push(stmt);
        }
        kept
    }

    fn repetition(&mut self, it: &mut Loop) {
        it.start = self.list(std::mem::take(&mut it.start));
        let range = counted(it, self.memory)
            .filter(|it| it.counter.ty == Type::INT && it.end.ty == Type::INT);
        let range = range.and_then(|it| {
            let last = if it.includes_end {
                it.end.clone()
            } else {
                it.end.clone().binary("-", Expr::int(1))
            };
            let ends = [self.resolved(it.counter)?, self.resolved(&last)?];
            let is_fixed = |id| {
                self.varying.of_variable(id) == 0 && self.counters.iter().all(|(it, _)| *it != id)
            };
            let are_fixed = ends.iter().flat_map(Expr::variables).all(is_fixed);
            are_fixed.then_some((it.induction.variable, ends))
        });
        assigned(&it.body).iter().for_each(|id| drop(self.values.remove(id)));
        let around = self.counters.len();
        self.values.extend(range.iter().map(|(id, _)| (*id, self.kernel.read(*id))));
        self.counters.extend(range);
        it.body = self.list(std::mem::take(&mut it.body));
        self.counters.truncate(around);
    }

    fn resolved(&self, expr: &Expr) -> Option<Expr> {
        let is_known = expr.variables().all(|id| self.values.contains_key(&id));
        let mut expr = (is_known && expr.cannot_fault()).then(|| expr.clone())?;
        expr.replace(&mut |part| self.values.get(&part.variable()?).cloned());
        expr.replace(&mut |part| {
            let [wide] = &part.parts[..] else { return None };
            let is_round_trip =
                [part, wide].iter().all(|it| it.kind == ExprKind::Cast && is_wide_integer(&it.ty));
            (is_round_trip && part.ty == Type::INT && wide.parts[0].ty == Type::INT)
                .then(|| wide.parts[0].clone())
        });
        (expr.nodes().count() <= MOST_NODES).then_some(expr)
    }

    fn fold(&mut self, expr: &mut Expr) {
        expr.parts.iter_mut().for_each(|part| self.fold(part));
        if let Some(folded) = self.usual_value(expr) {
            *expr = folded;
        }
    }

    fn usual_value(&mut self, expr: &Expr) -> Option<Expr> {
        let truth = |part: &Expr| part.literal().map(|value| value != 0);
        let is_plain =
            is_wide_integer(&expr.ty) && expr.parts.iter().all(|part| part.ty == expr.ty);
        let test = |a: &Expr, operator, b: &Expr| a.clone().binary(operator, b.clone());
        let choices: Vec<(Vec<Expr>, Expr)> = match (&expr.kind, expr.function(), &expr.parts[..]) {
            (ExprKind::Unary("!"), _, [a]) => {
                return truth(a).map(|holds| Expr::int((!holds).into()));
            }
            (ExprKind::Conditional, _, [test, a, b]) if !is_address(&a.ty) => {
                return truth(test).map(|holds| if holds { a } else { b }.clone().cast(&expr.ty));
            }
            (ExprKind::Binary(operator @ ("&&" | "||")), _, [a, b]) if expr.is_truth() => {
                let (known, other) = truth(a).map(|it| (it, b)).or(truth(b).map(|it| (it, a)))?;
                let decides = known == (*operator == "||");
                return if decides {
                    Some(Expr::int(known.into()))
                } else {
                    other.is_truth().then(|| other.clone().cast(&Type::INT))
                };
            }
            (_, _, parts) if !parts.iter().all(|part| is_wide_integer(&part.ty)) => return None,
            (ExprKind::Binary(operator @ ("==" | "!=")), _, [a, b]) => ["<", ">"]
                .map(|side| (vec![test(a, side, b)], Expr::int((*operator == "!=").into())))
                .into(),
            (ExprKind::Binary("<" | "<=" | ">" | ">="), ..) => {
                vec![
                    (vec![expr.clone()], Expr::int(1)),
                    (vec![expr.clone().negated()], Expr::int(0)),
                ]
            }
            (_, Some(name @ ("min" | "max")), [a, b]) if is_plain => {
                let side = if name == "min" { "<=" } else { ">=" };
                [(a, b), (b, a)].map(|(a, b)| (vec![test(a, side, b)], a.clone())).into()
            }
            (_, Some("clamp"), [a, low, high]) if is_plain => {
                vec![(vec![test(a, ">=", low), test(a, "<=", high)], a.clone())]
            }
            (ExprKind::Binary("%"), _, [a, size]) if is_plain => [a.clone(), test(a, "-", size)]
                .map(|rest| (vec![test(&rest, ">=", &Expr::int(0)), test(&rest, "<", size)], rest))
                .into(),
            _ => return None,
        };
        choices.into_iter().find_map(|(tests, value)| {
            let tests = tests
                .iter()
                .map(|test| self.at_the_top(test))
                .collect::<Option<Vec<_>>>()?
                .concat();
            (self.guards.len() + tests.len() <= MOST_GUARDS).then_some(())?;
            tests.into_iter().for_each(|test| {
                self.guards.extend((!self.guards.contains(&test)).then_some(test))
            });
            Some(value)
        })
    }

    /// Tests that imply this one in every turn, if they hold far from the edges.
    fn at_the_top(&self, test: &Expr) -> Option<Vec<Expr>> {
        let mut test = self.resolved(test)?;
        let has = |counter: VariableId| test.variables().any(|id| id == counter);
        let counters: Vec<_> = self.counters.iter().filter(|(counter, _)| has(*counter)).collect();
        counters.iter().all(|(counter, _)| is_linear(&test, *counter)).then_some(())?;
        if test.parts.iter().all(|side| [Type::INT, LONG].contains(&side.ty)) {
            let moves =
                |id| self.varying.of_variable(id) != 0 || counters.iter().any(|it| it.0 == id);
            test.parts.iter_mut().try_for_each(|side| widen(side, &moves, true))?;
        }
        let mut tests = vec![test];
        for (counter, ends) in counters {
            let at_end = |(test, end): (&Expr, &Expr)| {
                let mut test = test.clone();
                test.replace(&mut |part| (part.variable() == Some(*counter)).then(|| end.clone()));
                test
            };
            tests = tests
                .iter()
                .flat_map(|test| ends.iter().map(move |end| (test, end)))
                .map(at_end)
                .collect();
            (tests.len() <= MOST_GUARDS).then_some(())?;
        }
        let is_usual = |test: &Expr| {
            let is_id = |id| self.kernel.axes.iter().any(|axis| axis.id == id);
            test.variables().any(is_id)
                && self.edges.decide(test)
                && (0..1 << self.kernel.axes.len())
                    .all(|corner| self.probe(test, corner) == Some(1))
        };
        tests.iter().all(is_usual).then_some(tests)
    }

    /// An expression's value an eighth of the way in from a corner of the launch.
    fn probe(&self, expr: &Expr, corner: usize) -> Option<i64> {
        let part = |place: usize| self.probe(&expr.parts[place], corner);
        let given = |id| self.given.get(&self.kernel.variable(id).name).copied();
        Some(match &expr.kind {
            ExprKind::Integer(_, value) => *value as i64,
            ExprKind::Symbol(name) => *self.given.get(name)?,
            ExprKind::Variable(id) => match self.kernel.axes.iter().position(|axis| axis.id == *id)
            {
                Some(axis) => given(self.kernel.axes[axis].items)? / 8 * [1, 7][corner >> axis & 1],
                None => given(*id)?,
            },
            ExprKind::Cast if is_wide_integer(&expr.ty) => part(0)?,
            ExprKind::Unary("-") => part(0)?.checked_neg()?,
            ExprKind::Binary(operator) => {
                let (a, b) = (part(0)?, part(1)?);
                match *operator {
                    "+" => a.checked_add(b)?,
                    "-" => a.checked_sub(b)?,
                    "*" => a.checked_mul(b)?,
                    "/" => a.checked_div(b)?,
                    ">>" => a.checked_shr(b.try_into().ok()?)?,
                    "<" => (a < b).into(),
                    "<=" => (a <= b).into(),
                    ">" => (a > b).into(),
                    ">=" => (a >= b).into(),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

/// A guard works out values that the original may never reach, so it does that in 64 bits. `None` if a
/// product of products could overflow those.
fn widen(expr: &mut Expr, moves: &dyn Fn(VariableId) -> bool, may_multiply: bool) -> Option<()> {
    let is_product = expr.kind == ExprKind::Binary("*");
    let is_sum = matches!(expr.kind, ExprKind::Unary("-") | ExprKind::Binary("+" | "-"));
    if (is_product || is_sum) && expr.variables().any(moves) {
        (may_multiply || !is_product).then_some(())?;
        expr.parts
            .iter_mut()
            .try_for_each(|part| widen(part, moves, may_multiply && !is_product))?;
        if expr.ty == Type::INT {
            if expr.parts.iter().all(|part| part.ty != LONG) {
                expr.parts[0] = expr.parts[0].clone().cast(&LONG);
            }
            expr.ty = LONG;
        }
    }
    Some(())
}

/// Whether a counter stands once in a comparison, under nothing but signed sums and products.
fn is_linear(test: &Expr, counter: VariableId) -> bool {
    let has_it = |node: &&Expr| node.variables().any(|id| id == counter);
    let is_plain = |node: &Expr| {
        node.ty == Type::INT
            && matches!(
                node.kind,
                ExprKind::Variable(_) | ExprKind::Unary("-") | ExprKind::Binary("+" | "-" | "*")
            )
    };
    test.variables().filter(|id| *id == counter).count() == 1
        && test.parts.iter().all(|side| side.ty == Type::INT)
        && test.nodes().skip(1).filter(has_it).all(is_plain)
}
