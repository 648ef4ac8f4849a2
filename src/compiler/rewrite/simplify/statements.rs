//! Statements, without their jumps.

use super::{Done, Simplifier};
use crate::compiler::front::tree::{self, Expr, ExprKind, StmtKind, VariableId};
use crate::compiler::front::types::{AddressSpace, Type};
use crate::compiler::rewrite::kernel::{Loop, Stmt};
use std::collections::BTreeSet;

/// The flags that some statements may have set.
type Flags = BTreeSet<VariableId>;

/// The most elements of a private array that are given their first values one by one.
const MOST_ELEMENTS: u64 = 256;

impl Simplifier<'_> {
    pub(super) fn list(&mut self, list: &[&tree::Stmt], out: &mut Vec<Stmt>) -> Done<Flags> {
        self.nested(|this| {
            for (place, stmt) in list.iter().enumerate() {
                let rest = &list[place + 1..];
                this.at = stmt.at.clone();
                // What follows a branch that jumps becomes part of the other branch.
                if let StmtKind::If(condition, then, otherwise) = &stmt.kind
                    && (ends_in_jump(then) || ends_in_jump(otherwise))
                {
                    let [then, otherwise] = [then, otherwise].map(|branch| {
                        let after = if ends_in_jump(branch) { &[] } else { rest };
                        branch.iter().chain(after.iter().copied()).collect::<Vec<_>>()
                    });
                    return this.branch(condition, &then, &otherwise, out);
                }
                let mut flags = this.statement(stmt, out)?;
                if let Some(goes_on) = this.none_of(&flags) {
                    if !ends_in_jump(std::slice::from_ref(stmt)) {
                        let mut then = Vec::new();
                        flags.extend(this.list(rest, &mut then)?);
                        out.push(Stmt::If(goes_on, then, Vec::new()));
                    }
                    return Ok(flags);
                }
            }
            Ok(Flags::new())
        })
    }

    fn statement(&mut self, stmt: &tree::Stmt, out: &mut Vec<Stmt>) -> Done<Flags> {
        match &stmt.kind {
            StmtKind::Expr(expr) => self.discard(expr, out)?,
            StmtKind::Declare(id, value) => self.declare(*id, value.as_ref(), out)?,
            StmtKind::Block(list) => return self.list(&each(list), out),
            StmtKind::If(condition, then, otherwise) => {
                return self.branch(condition, &each(then), &each(otherwise), out);
            }
            StmtKind::Loop(it) => return self.repetition(it, out),
            StmtKind::Switch(subject, body) => return self.switch(subject, body, out),
            StmtKind::Case(_) | StmtKind::Label(_) => {}
            StmtKind::Goto(_) => return self.refuse("`goto` is not rewritten"),
            StmtKind::Break => return self.jump(self.frame.broke, out),
            StmtKind::Continue => return self.jump(self.frame.continued, out),
            StmtKind::Return(value) => {
                match (value, self.frame.result) {
                    (Some(value), Some(result)) => {
                        let value = self.value(value, out)?;
                        out.push(Stmt::Assign(self.kernel.read(result), value));
                    }
                    (Some(value), None) => self.discard(value, out)?,
                    (None, _) => {}
                }
                return self.jump(self.frame.returned, out);
            }
            StmtKind::Pragma(text) => self.pragma(text)?,
        }
        Ok(Flags::new())
    }

    fn jump(&mut self, flag: Option<VariableId>, out: &mut Vec<Stmt>) -> Done<Flags> {
        let Some(flag) = flag else { return self.refuse("this jump has nowhere to go") };
        out.push(Stmt::Assign(self.kernel.read(flag), Expr::int(1)));
        Ok(Flags::from([flag]))
    }

    fn none_of(&self, flags: &Flags) -> Option<Expr> {
        let unset = flags.iter().map(|&flag| self.kernel.read(flag).negated());
        unset.reduce(|all, next| all.binary("&&", next))
    }

    fn branch(
        &mut self,
        condition: &Expr,
        then: &[&tree::Stmt],
        otherwise: &[&tree::Stmt],
        out: &mut Vec<Stmt>,
    ) -> Done<Flags> {
        let condition = self.value(condition, out)?;
        let (mut first, mut second) = (Vec::new(), Vec::new());
        let mut flags = self.list(then, &mut first)?;
        flags.extend(self.list(otherwise, &mut second)?);
        out.push(Stmt::If(condition, first, second));
        Ok(flags)
    }

    fn repetition(&mut self, it: &tree::Loop, out: &mut Vec<Stmt>) -> Done<Flags> {
        let at = self.at.clone();
        let broke = self.flag("stopped", out);
        self.list(&each(&it.start), out)?;
        let (mut test, mut body, mut step) = (Vec::new(), Vec::new(), Vec::new());
        let mut condition =
            it.condition.as_ref().map(|it| self.value(it, &mut test)).transpose()?;
        let continued = self.flag("skipped", &mut body);
        let outer = (self.frame.broke.replace(broke), self.frame.continued.replace(continued));
        let mut flags = self.list(&each(&it.body), &mut body)?;
        (self.frame.broke, self.frame.continued) = outer;
        flags.remove(&continued);
        if let Some(expr) = &it.step {
            self.discard(expr, &mut step)?;
        }
        let stop = vec![Stmt::Assign(self.kernel.read(broke), Expr::int(1))];
        if let Some(condition) = condition.take_if(|_| it.tests_last) {
            step.append(&mut test);
            step.push(Stmt::If(condition.negated(), stop.clone(), Vec::new()));
        }
        // Nothing reads the loop's own counter after a jump, so it may take one more step.
        let own = |stmt: &Stmt| {
            let is_own = |target: &Expr| {
                it.start.iter().any(|start| {
                    matches!(start.kind, StmtKind::Declare(id, _) if self.frame.variables.get(&id) == Some(target))
                })
            };
            matches!(stmt, Stmt::Assign(target, value) if is_own(target) && value.cannot_fault())
        };
        match self.none_of(&flags).filter(|_| !step.iter().all(own)) {
            Some(goes_on) => body.push(Stmt::If(goes_on, step, Vec::new())),
            None => body.append(&mut step),
        }
        if let Some(condition) = condition.take_if(|_| !test.is_empty()) {
            test.push(Stmt::If(condition, body, stop));
            body = test;
        }
        if condition.is_none() {
            flags.insert(broke);
        }
        let tests = self.none_of(&flags).into_iter().chain(condition);
        let condition = tests.reduce(|all, next| all.binary("&&", next)).unwrap_or(Expr::int(1));
        let (start, hint) = (Vec::new(), it.hint.clone());
        out.push(Stmt::Loop(Box::new(Loop { start, condition, body, hint, is_masked: false, at })));
        flags.remove(&broke);
        Ok(flags)
    }

    /// Makes a chain of branches, each with all that its label falls through to.
    fn switch(&mut self, subject: &Expr, body: &[tree::Stmt], out: &mut Vec<Stmt>) -> Done<Flags> {
        let value = self.value(subject, out)?;
        let ty = crate::compiler::rewrite::exprs::common(&value.ty, &value.ty);
        let subject = self.keep("choice", value.cast(&ty), out);
        let broke = self.flag("chosen", out);
        let outer = self.frame.broke.replace(broke);
        let (mut flags, mut cases, mut chain) = (Flags::new(), Vec::new(), Vec::new());
        for (place, stmt) in body.iter().enumerate() {
            let StmtKind::Case(label) = &stmt.kind else { continue };
            let (known, mut branch) = (self.frame.variables.clone(), Vec::new());
            flags.extend(self.list(&each(&body[place..]), &mut branch)?);
            self.frame.variables = known;
            match label {
                Some(label) => cases.push((self.value(label, out)?.cast(&ty), branch)),
                None => chain = branch,
            }
            if cases.len() > super::DEEPEST / 2 {
                return self.refuse("this `switch` has too many cases to rewrite");
            }
        }
        for (label, branch) in cases.into_iter().rev() {
            chain = vec![Stmt::If(subject.clone().binary("==", label), branch, chain)];
        }
        out.append(&mut chain);
        self.frame.broke = outer;
        flags.remove(&broke);
        Ok(flags)
    }

    fn declare(&mut self, old: VariableId, value: Option<&Expr>, out: &mut Vec<Stmt>) -> Done {
        let model = self.unit.variable(old);
        let id = self.new_variable(old)?;
        // A sampler can be declared only at the top of a kernel, or above it.
        if model.ty.ty.is_sampler() || model.ty.space == Some(AddressSpace::Constant) {
            self.kernel.variables[id.0].ty.space = Some(AddressSpace::Constant);
            return self.constant(id, value);
        }
        if model.is_static {
            return self.refuse(format!("`{}` is static", model.name));
        }
        let value = value.map(|value| self.value(value, out)).transpose()?;
        match value {
            Some(list) if list.kind == ExprKind::List => {
                let is_fixed = model.ty.is_const && list.variables().next().is_none();
                if is_fixed {
                    out.push(Stmt::Declare(id, Some(list)));
                    return Ok(());
                }
                self.kernel.variables[id.0].ty.is_const = false;
                out.push(Stmt::Declare(id, None));
                self.fill(self.kernel.read(id), Some(list), out)
            }
            Some(_) if matches!(model.ty.ty, Type::Array(..)) => {
                self.refuse(format!("`{}` is set from a string", model.name))
            }
            value => {
                out.push(Stmt::Declare(id, value));
                Ok(())
            }
        }
    }

    pub(super) fn constant(&mut self, id: VariableId, value: Option<&Expr>) -> Done {
        let value = value.map(|value| self.value(value, &mut Vec::new())).transpose()?;
        let is_constant = |id| self.kernel.constants.iter().any(|(it, _)| *it == id);
        if !value.iter().flat_map(Expr::variables).all(is_constant) {
            let name = &self.kernel.variable(id).name;
            return self.refuse(format!("the constant `{name}` is made from a private variable"));
        }
        self.kernel.constants.push((id, value));
        Ok(())
    }

    /// Assigns what braces give, or zero.
    fn fill(&mut self, target: Expr, value: Option<Expr>, out: &mut Vec<Stmt>) -> Done {
        let in_braces = |parts| Expr { kind: ExprKind::List, parts, ty: Type::Void };
        let value = value.unwrap_or_else(|| in_braces(vec![Expr::int(0)]));
        let Type::Array(element, length) = &target.ty else {
            let value = match (&value.kind, &target.ty) {
                (ExprKind::List, Type::Record(_) | Type::Vector(..))
                    if value.parts.len() > 1 || matches!(target.ty, Type::Record(_)) =>
                {
                    Expr { kind: ExprKind::Cast, parts: vec![value], ty: target.ty.clone() }
                }
                (ExprKind::List, _) => value.parts.into_iter().next().unwrap_or(Expr::int(0)),
                _ => value,
            };
            out.push(Stmt::Assign(target, value));
            return Ok(());
        };
        let is_zero = matches!(&value.parts[..], [only] if only.literal() == Some(0));
        let lacks_braces =
            matches!(**element, Type::Array(..) | Type::Record(_) | Type::Vector(..))
                && value
                    .parts
                    .iter()
                    .any(|part| part.kind != ExprKind::List && part.ty != **element);
        let is_short = length.text == length.value.to_string() && length.value <= MOST_ELEMENTS;
        if value.kind != ExprKind::List || !is_short || (lacks_braces && !is_zero) {
            return self.refuse("the values in these braces cannot be assigned one by one");
        }
        let mut parts = value.parts.into_iter().filter(|_| !is_zero);
        (0..length.value as i32).try_for_each(|place| {
            let target = target.clone().index(Expr::int(place), element);
            self.nested(|this| this.fill(target, parts.next(), out))
        })
    }
}

fn each(list: &[tree::Stmt]) -> Vec<&tree::Stmt> {
    list.iter().collect()
}

fn ends_in_jump(list: &[tree::Stmt]) -> bool {
    list.last().is_some_and(|last| match &last.kind {
        StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => true,
        StmtKind::Block(list) => ends_in_jump(list),
        StmtKind::If(_, then, otherwise) => ends_in_jump(then) && ends_in_jump(otherwise),
        _ => false,
    })
}
