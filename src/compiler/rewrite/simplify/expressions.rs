//! Expressions, with their effects moved into statements.
//!
//! Where C leaves the order open, it is Clang's: from left to right, but a value before its target.

use super::{Done, Simplifier};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::{AddressSpace, Type};
use crate::compiler::rewrite::exprs::is_array;
use crate::compiler::rewrite::kernel::{self, Stmt};

impl Simplifier<'_> {
    /// For an expression whose value is not used.
    pub(super) fn discard(&mut self, expr: &Expr, out: &mut Vec<Stmt>) -> Done {
        self.nested(|this| match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Binary(","), _) | (ExprKind::Cast, _) => {
                expr.parts.iter().try_for_each(|part| this.discard(part, out))
            }
            (ExprKind::Assign(operator), [target, value]) => {
                let value = this.value(value, out)?;
                this.assign(target, *operator, value, false, out).map(drop)
            }
            (ExprKind::Increment { operator, .. }, [target]) => {
                this.assign(target, Some(operator), one_for(target), false, out).map(drop)
            }
            (ExprKind::Conditional, [condition, then, otherwise]) if expr.ty == Type::Void => {
                let condition = this.value(condition, out)?;
                let (mut first, mut second) = (Vec::new(), Vec::new());
                this.discard(then, &mut first)?;
                this.discard(otherwise, &mut second)?;
                out.push(Stmt::If(condition, first, second));
                Ok(())
            }
            (ExprKind::BuiltIn(name), _) => this.built_in(name, expr, false, out).map(drop),
            _ => this.value(expr, out).map(drop),
        })
    }

    pub(super) fn value(&mut self, expr: &Expr, out: &mut Vec<Stmt>) -> Done<Expr> {
        let value = self.object(expr, out)?;
        self.check_access(&value)?;
        Ok(value)
    }

    /// As `value`, for what may only have its address taken.
    fn object(&mut self, expr: &Expr, out: &mut Vec<Stmt>) -> Done<Expr> {
        let is_scalar = |part: &Expr| !matches!(part.ty, Type::Vector(..));
        self.nested(|this| match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Variable(id), _) => this.variable(*id),
            (ExprKind::Binary(","), [first, second]) => {
                this.discard(first, out)?;
                this.value(second, out)
            }
            (ExprKind::Assign(operator), [target, value]) => {
                let value = this.value(value, out)?;
                this.assign(target, *operator, value, true, out)
            }
            (ExprKind::Increment { operator, is_prefix: true }, [target]) => {
                this.assign(target, Some(operator), one_for(target), true, out)
            }
            (ExprKind::Increment { operator, .. }, [target]) => {
                let target = this.value(target, out)?;
                let before = this.keep("before", target.clone(), out);
                let after = target.clone().binary(operator, one_for(&target));
                out.push(Stmt::Assign(target, after));
                Ok(before)
            }
            (ExprKind::Binary(operator @ ("&&" | "||")), [left, right]) if is_scalar(expr) => {
                this.logical(operator, left, right, out)
            }
            (ExprKind::Conditional, [condition, ..]) if is_scalar(condition) => {
                this.conditional(expr, out)
            }
            (ExprKind::AddressOf, [object]) => {
                let parts = vec![this.object(object, out)?];
                Ok(Expr { kind: ExprKind::AddressOf, parts, ty: expr.ty.clone() })
            }
            (ExprKind::Cast, [from]) if expr.ty.pointee().is_some() && from.ty.is_integer() => {
                match from.literal() {
                    Some(0) => Ok(expr.clone()),
                    _ => this.refuse("a pointer is made from a number"),
                }
            }
            (ExprKind::Literal(text), _) if text.contains('"') => {
                this.refuse("a string is not rewritten")
            }
            (ExprKind::SizeOf(_), _) => Ok(Expr::leaf(expr.kind.clone(), expr.ty.clone())),
            (ExprKind::BuiltIn(name), _) => this.built_in(name, expr, true, out),
            (ExprKind::Call(place), _) => this.inline(*place, &expr.parts, out),
            _ => {
                let mut parts = this.operands(&expr.parts, out)?;
                if expr.kind == ExprKind::Deref && parts[0].kind == ExprKind::AddressOf {
                    return Ok(parts.remove(0).parts.remove(0));
                }
                Ok(Expr { kind: expr.kind.clone(), parts, ty: expr.ty.clone() })
            }
        })
    }

    fn variable(&mut self, id: VariableId) -> Done<Expr> {
        if let Some(known) = self.frame.variables.get(&id) {
            return Ok(known.clone());
        }
        let model = self.unit.variable(id);
        let Some((_, value)) = self.unit.globals.iter().find(|(global, _)| *global == id) else {
            return self.refuse(format!("a jump passes the declaration of `{}`", model.name));
        };
        if model.ty.space != Some(AddressSpace::Constant) && !model.ty.is_const {
            return self.refuse(format!("`{}` is a variable of the whole program", model.name));
        }
        if let Some(&known) = self.globals.get(&id) {
            return Ok(self.kernel.read(known));
        }
        let new = self.new_variable(id)?;
        self.globals.insert(id, new);
        self.constant(new, value.as_ref())?;
        Ok(self.kernel.read(new))
    }

    fn check_access(&self, expr: &Expr) -> Done {
        let is_volatile = match (&expr.kind, &expr.parts[..]) {
            (ExprKind::Index | ExprKind::Deref, [pointer, ..]) => {
                pointer.ty.pointee().is_some_and(|pointee| pointee.is_volatile)
            }
            (ExprKind::Member(name), [Expr { ty: Type::Record(place), .. }]) => {
                let mut fields = self.unit.records[*place].fields.iter();
                fields.any(|field| field.name == *name && field.ty.is_volatile)
            }
            _ => false,
        };
        if is_volatile { self.refuse("this reads or writes volatile memory") } else { Ok(()) }
    }

    pub(super) fn operands(&mut self, parts: &[Expr], out: &mut Vec<Stmt>) -> Done<Vec<Expr>> {
        let mut values: Vec<Expr> = Vec::new();
        for part in parts {
            let mut effects = Vec::new();
            let value = self.value(part, &mut effects)?;
            for earlier in &mut values {
                self.keep_from(earlier, &effects, out);
            }
            out.append(&mut effects);
            values.push(value);
        }
        Ok(values)
    }

    /// Puts a value into a variable now, if `effects` may change it.
    fn keep_from(&mut self, value: &mut Expr, effects: &[Stmt], out: &mut Vec<Stmt>) {
        let changes = |stmt: &Stmt| match stmt {
            Stmt::Assign(target, _) => match target.whole_object().variable() {
                Some(id) => {
                    let is_own = kernel::declared(effects).contains(&id);
                    !is_own && (value.touches_memory() || value.variables().any(|it| it == id))
                }
                None => true,
            },
            other => other.exprs().iter().any(|expr| expr.pointer_operand().is_some()),
        };
        let is_fixed = value.variables().next().is_none() || is_array(&value.ty);
        if !is_fixed && value.kind != ExprKind::List && kernel::statements(effects).any(changes) {
            *value = self.keep("operand", value.clone(), out);
        }
    }

    pub(super) fn keep(&mut self, name: &str, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        let id = self.kernel.add(name, value.ty.clone());
        out.push(Stmt::Declare(id, Some(value)));
        self.kernel.read(id)
    }

    /// Gives the value that was assigned, if that is `needed`.
    fn assign(
        &mut self,
        target: &Expr,
        operator: Option<&'static str>,
        mut value: Expr,
        needed: bool,
        out: &mut Vec<Stmt>,
    ) -> Done<Expr> {
        let mut effects = Vec::new();
        let target = self.value(target, &mut effects)?;
        self.keep_from(&mut value, &effects, out);
        out.append(&mut effects);
        if let Some(operator) = operator {
            value = target.clone().binary(operator, value);
        }
        if needed {
            value = self.keep("assigned", value.cast(&target.ty), out);
        }
        out.push(Stmt::Assign(target, value.clone()));
        Ok(value)
    }

    fn logical(
        &mut self,
        operator: &'static str,
        left: &Expr,
        right: &Expr,
        out: &mut Vec<Stmt>,
    ) -> Done<Expr> {
        let (left, mut effects) = (self.value(left, out)?, Vec::new());
        let right = self.value(right, &mut effects)?;
        if effects.is_empty() {
            return Ok(left.binary(operator, right));
        }
        let truth =
            |it: Expr| if it.is_truth() { it.cast(&Type::INT) } else { it.negated().negated() };
        let result = self.keep("holds", truth(left), out);
        effects.push(Stmt::Assign(result.clone(), truth(right)));
        let is_open = if operator == "&&" { result.clone() } else { result.clone().negated() };
        out.push(Stmt::If(is_open, effects, Vec::new()));
        Ok(result)
    }

    /// One whose sides read memory becomes a branch, in which lanes that agree load together.
    fn conditional(&mut self, expr: &Expr, out: &mut Vec<Stmt>) -> Done<Expr> {
        let condition = self.value(&expr.parts[0], out)?;
        let (mut first, mut second) = (Vec::new(), Vec::new());
        let then = self.value(&expr.parts[1], &mut first)?;
        let otherwise = self.value(&expr.parts[2], &mut second)?;
        let is_new_load = |node: &Expr| {
            (node.is_through_pointer() || node.pointer_operand().is_some())
                && condition.nodes().all(|tested| tested != node)
        };
        let reads = then.nodes().chain(otherwise.nodes()).any(is_new_load);
        if first.is_empty() && second.is_empty() && !reads {
            let parts = vec![condition, then, otherwise];
            return Ok(Expr { kind: ExprKind::Conditional, parts, ty: expr.ty.clone() });
        }
        let result = self.kernel.add("picked", expr.ty.clone());
        first.push(Stmt::Assign(self.kernel.read(result), then));
        second.push(Stmt::Assign(self.kernel.read(result), otherwise));
        out.extend([Stmt::Declare(result, None), Stmt::If(condition, first, second)]);
        Ok(self.kernel.read(result))
    }
}

/// What `++` adds. A vector of a narrow type takes no `int`.
fn one_for(target: &Expr) -> Expr {
    match target.ty {
        Type::Vector(element, _) => Expr::int(1).cast(&Type::Scalar(element)),
        _ => Expr::int(1),
    }
}
