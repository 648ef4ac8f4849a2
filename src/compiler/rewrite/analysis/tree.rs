//! Proves that a work-group's use of local memory is a reduction, by running it on sets of terms.
//!
//! Before its first barrier, each work-item may touch only its own element of each local array. From there
//! the whole group is run, with each element standing for the set of work-items whose terms it holds. The
//! shape of the tree does not matter. There must be no race, no term may count twice, and whatever leaves
//! the group must hold every term.

use super::memory::{Memory, Root, assigned};
use super::sums::{can_be_sum, comparison, operation};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::{AddressSpace, Type};
use crate::compiler::rewrite::exprs::{element, is_float, is_wide_integer};
use crate::compiler::rewrite::kernel::{self, Combine, Kernel, Stmt};
use std::collections::BTreeMap;

const LARGEST_GROUP: u64 = 4096;
/// How many statements one work-item may run, and how many may write the group's results.
const MOST_STEPS: usize = 200;
const MOST_OUTPUTS: usize = 16;

/// In both lists, the name of a local array stands for one element of it.
pub struct Tree {
    /// Each work-item runs these, and leaves its term in that element.
    pub terms: Vec<Stmt>,
    /// These run once for the group, with the combined terms in it.
    pub outputs: Vec<Stmt>,
    pub arrays: BTreeMap<VariableId, (Type, Combine)>,
}

#[derive(Clone)]
enum Value {
    Number(i32),
    /// Of this array, from the work-items whose bits are set.
    Terms(VariableId, Vec<u64>),
    /// It reads nothing but arguments, the group's ID and whole sums.
    Other(Expr),
}

/// An element of local memory, and who has used it since the last barrier.
struct Cell {
    value: Value,
    users: Vec<usize>,
    is_written: bool,
}

struct Group<'a> {
    kernel: &'a Kernel,
    memory: &'a Memory,
    size: usize,
    private: Vec<BTreeMap<VariableId, Value>>,
    cells: BTreeMap<(VariableId, i32), Cell>,
    combines: BTreeMap<VariableId, Combine>,
    outputs: Vec<Stmt>,
    steps: usize,
}

pub fn find(kernel: &Kernel, memory: &Memory) -> Option<Tree> {
    let [axis] = kernel.axes[..] else { return None };
    let size = axis.group.filter(|size| (2..=LARGEST_GROUP).contains(size))? as usize;
    let waits = |stmt: &Stmt| kernel::statements(stmt.as_list()).any(|it| *it == Stmt::Barrier);
    let (head, tail) = kernel.body.split_at(kernel.body.iter().position(waits)?);
    let first = kernel.read(axis.group_id).binary("*", Expr::int(size as i32));
    let ids = |item: usize| {
        let id = Value::Other(first.clone().binary("+", Expr::int(item as i32)));
        BTreeMap::from([(axis.local_id, Value::Number(item as i32)), (axis.id, id)])
    };
    let (private, (cells, combines, outputs)) = ((0..size).map(ids).collect(), Default::default());
    let mut group = Group { kernel, memory, size, private, cells, combines, outputs, steps: 0 };
    let (terms, types) = group.head(head)?;
    group.run(tail, &(0..size).collect::<Vec<_>>())?;
    let typed = |(id, ty)| Some((id, (ty, *group.combines.get(&id)?)));
    let arrays = types.into_iter().map(typed).collect::<Option<BTreeMap<_, _>>>()?;
    (!group.outputs.is_empty()).then_some(Tree { terms, outputs: group.outputs, arrays })
}

impl Group<'_> {
    fn is_local(&self, id: VariableId) -> bool {
        let own = &self.kernel.variable(id).ty;
        let space = own.ty.pointee().map_or(own.space, |pointee| pointee.space);
        space == Some(AddressSpace::Local)
    }

    /// The array and the index, if an expression is an element of a local array.
    fn element<'e>(&self, expr: &'e Expr) -> Option<(VariableId, &'e Expr)> {
        let (ExprKind::Index, [array, index]) = (&expr.kind, &expr.parts[..]) else { return None };
        Some((array.variable().filter(|&id| self.is_local(id))?, index))
    }

    /// Takes in what comes before the first barrier.
    fn head(&mut self, head: &[Stmt]) -> Option<(Vec<Stmt>, BTreeMap<VariableId, Type>)> {
        let mut terms = head.to_vec();
        terms.retain(|stmt| !matches!(stmt, Stmt::Declare(id, None) if self.is_local(*id)));
        for (place, stmt) in terms.iter().enumerate() {
            if let Stmt::Declare(id, Some(value)) = stmt
                && !assigned(&terms[place + 1..]).contains(id)
                && !value.touches_memory()
            {
                (0..self.size).for_each(|item| self.set(*id, value, item));
            }
        }
        // A variable that was stored last is a term too.
        let last = match terms.last() {
            Some(Stmt::Assign(cell, value)) if cell.ty == value.ty => {
                self.element(cell).map(|(array, _)| array).zip(value.variable())
            }
            _ => None,
        };
        let (mut types, mut is_own) = (BTreeMap::new(), true);
        let mut uses = 0;
        let named = kernel::nodes(&terms)
            .filter_map(Expr::variable)
            .filter(|&id| self.is_local(id))
            .count();
        let escapes = kernel::nodes(&terms).any(|node| {
            node.kind == ExprKind::AddressOf && self.element(node.parts[0].whole_object()).is_some()
        });
        kernel::replace(&mut terms, &mut |expr| {
            let (array, index) = self.element(expr)?;
            is_own &= can_be_sum(&expr.ty)
                && (0..self.size).all(|item| self.number(index, item) == Some(item as i32));
            uses += 1;
            types.insert(array, expr.ty.clone());
            Some(Expr::leaf(ExprKind::Variable(array), expr.ty.clone()))
        });
        for (&array, item) in
            types.keys().flat_map(|array| (0..self.size).map(move |item| (array, item)))
        {
            let mut bits = vec![0; self.size.div_ceil(64)];
            bits[item / 64] = 1 << (item % 64);
            let value = Value::Terms(array, bits);
            if let Some((_, copy)) = last.filter(|(stored, _)| *stored == array) {
                self.private[item].insert(copy, value.clone());
            }
            self.cells
                .insert((array, item as i32), Cell { value, users: vec![item], is_written: true });
        }
        (is_own && !escapes && uses == named).then_some((terms, types))
    }

    fn run(&mut self, list: &[Stmt], active: &[usize]) -> Option<()> {
        for stmt in list.iter().filter(|_| !active.is_empty()) {
            self.steps += active.len();
            if self.steps > MOST_STEPS * self.size || self.outputs.len() > MOST_OUTPUTS {
                return None;
            }
            if let Some((target, term, combine)) = comparison(stmt)
                && self.element(term).is_some()
            {
                // Which NaN survives such a tree depends on where it stands.
                (!is_float(&target.ty)).then_some(())?;
                for &item in active {
                    let value = self.combined(target, term, combine, item)?;
                    self.store(target, value, item)?;
                }
                continue;
            }
            match stmt {
                Stmt::Barrier if active.len() == self.size => {
                    self.cells
                        .values_mut()
                        .for_each(|cell| (cell.users, cell.is_written) = (vec![], false));
                }
                Stmt::Declare(_, None) => {}
                Stmt::Declare(id, Some(value))
                | Stmt::Assign(Expr { kind: ExprKind::Variable(id), .. }, value) => {
                    (value.pointer_operand().is_none() && !self.is_local(*id)).then_some(())?;
                    active.iter().for_each(|&item| self.set(*id, value, item));
                }
                Stmt::Assign(target, value) if self.element(target).is_some() => {
                    for &item in active {
                        let value = self.value(value, item)?;
                        self.store(target, value, item)?;
                    }
                }
                Stmt::If(condition, then, otherwise) => match self.partition(condition, active) {
                    Some((taken, others)) => {
                        self.run(then, &taken).and_then(|()| self.run(otherwise, &others))?
                    }
                    None => self.output(stmt, active)?,
                },
                Stmt::Loop(it) => {
                    self.run(&it.start, active)?;
                    let mut going = self.partition(&it.condition, active)?.0;
                    while !going.is_empty() {
                        self.steps += 1;
                        (!it.body.is_empty()).then(|| self.run(&it.body, &going))??;
                        going = self.partition(&it.condition, &going)?.0;
                    }
                }
                _ => self.output(stmt, active)?,
            }
        }
        Some(())
    }

    fn partition(
        &mut self,
        condition: &Expr,
        active: &[usize],
    ) -> Option<(Vec<usize>, Vec<usize>)> {
        let (mut taken, mut others) = (Vec::new(), Vec::new());
        for &item in active {
            if self.number(condition, item)? != 0 { &mut taken } else { &mut others }.push(item);
        }
        Some((taken, others))
    }

    /// Keeps a statement that writes nothing but buffers.
    fn output(&mut self, stmt: &Stmt, active: &[usize]) -> Option<()> {
        let is_simple = |it: &Stmt| matches!(it, Stmt::Assign(..) | Stmt::Effect(_) | Stmt::If(..));
        let written = self.memory.written_in(stmt.as_list());
        let is_output = kernel::statements(stmt.as_list()).all(is_simple)
            && written.iter().all(|root| matches!(root, Root::Buffer(_)));
        (is_output && self.outputs.len() + active.len() <= MOST_OUTPUTS).then_some(())?;
        for &item in active {
            let (mut kept, mut is_whole) = ([stmt.clone()], true);
            kernel::replace(&mut kept, &mut |expr| {
                let whole = self.for_group(expr, item);
                is_whole &= whole.is_some();
                whole
            });
            is_whole.then(|| self.outputs.extend(kept))?;
        }
        Some(())
    }

    fn set(&mut self, id: VariableId, value: &Expr, item: usize) {
        let ty = self.kernel.type_of(id);
        let value = match self.value(value, item).filter(|_| !self.memory.escaping.contains(&id)) {
            Some(Value::Number(number)) if fits(number, ty) => Some(Value::Number(number)),
            Some(Value::Terms(array, bits)) if self.holds(array, ty) => {
                Some(Value::Terms(array, bits))
            }
            Some(_) if ty.is_integer() || element(ty).is_some() => {
                let whole = self.for_group(value, item).filter(|whole| !whole.touches_memory());
                whole
                    .filter(|whole| whole.nodes().count() < MOST_STEPS)
                    .map(|it| Value::Other(it.cast(ty)))
            }
            _ => None,
        };
        match value {
            Some(value) => self.private[item].insert(id, value),
            None => self.private[item].remove(&id),
        };
    }

    fn holds(&self, array: VariableId, ty: &Type) -> bool {
        match self.kernel.type_of(array) {
            Type::Array(element, _) => **element == *ty,
            other => other.pointee().is_some_and(|pointee| pointee.ty == *ty),
        }
    }

    fn cell(&mut self, element: &Expr, item: usize, writes: bool) -> Option<&mut Cell> {
        let (array, index) = self.element(element)?;
        let place = (array, self.number(index, item)?);
        let cell = self.cells.get_mut(&place)?;
        cell.users.extend((!cell.users.contains(&item) && cell.users.len() < 2).then_some(item));
        cell.is_written |= writes;
        (!cell.is_written || cell.users.len() == 1).then_some(cell)
    }

    fn store(&mut self, target: &Expr, value: Value, item: usize) -> Option<()> {
        matches!(value, Value::Terms(array, _) if self.holds(array, &target.ty)).then_some(())?;
        match target.variable() {
            Some(id) => drop(self.private[item].insert(id, value)),
            None => self.cell(target, item, true)?.value = value,
        }
        Some(())
    }

    fn combined(&mut self, a: &Expr, b: &Expr, combine: Combine, item: usize) -> Option<Value> {
        let (Value::Terms(array, a), Value::Terms(other, b)) =
            (self.value(a, item)?, self.value(b, item)?)
        else {
            return None;
        };
        let is_disjoint = a.iter().zip(&b).all(|(a, b)| a & b == 0);
        let is_same = array == other && *self.combines.entry(array).or_insert(combine) == combine;
        (is_disjoint && is_same)
            .then(|| Value::Terms(array, a.iter().zip(&b).map(|(a, b)| a | b).collect()))
    }

    fn value(&mut self, expr: &Expr, item: usize) -> Option<Value> {
        if let Some(number) = self.number(expr, item) {
            return Some(Value::Number(number));
        }
        if self.element(expr).is_some() {
            return Some(self.cell(expr, item, false)?.value.clone());
        }
        if let Some(known) = expr.variable().and_then(|id| self.private[item].get(&id)) {
            return Some(known.clone());
        }
        if let (Some(combine), [a, b]) = (operation(expr, &expr.ty), &expr.parts[..])
            && let Some(terms) = self.combined(a, b, combine, item)
        {
            return Some(terms);
        }
        self.for_group(expr, item).map(Value::Other)
    }

    /// An expression that gives the same value outside the work-item.
    fn for_group(&mut self, expr: &Expr, item: usize) -> Option<Expr> {
        let known = match (expr.variable(), operation(expr, &expr.ty), &expr.parts[..]) {
            (Some(id), ..) if self.is_for_group(id) => return Some(expr.clone()),
            (Some(id), ..) => Some(self.private[item].get(&id)?.clone()),
            _ if self.element(expr).is_some() => Some(self.cell(expr, item, false)?.value.clone()),
            (_, _, [object]) if expr.kind == ExprKind::AddressOf && self.is_in_group(object) => {
                return None;
            }
            (_, Some(combine), [a, b]) if a.ty == expr.ty => self.combined(a, b, combine, item),
            _ => None,
        };
        match known {
            Some(Value::Number(number)) => Some(Expr::int(number).cast(&expr.ty)),
            Some(Value::Other(whole)) => Some(whole),
            Some(Value::Terms(array, bits)) => {
                let count: u32 = bits.iter().map(|word| word.count_ones()).sum();
                // A sum in a wider type than the array's would not wrap as the array's does.
                (count as usize == self.size && self.holds(array, &expr.ty))
                    .then(|| Expr::leaf(ExprKind::Variable(array), expr.ty.clone()))
            }
            None => {
                let parts = expr.parts.iter().map(|part| self.for_group(part, item));
                Some(Expr {
                    kind: expr.kind.clone(),
                    parts: parts.collect::<Option<_>>()?,
                    ty: expr.ty.clone(),
                })
            }
        }
    }

    /// Whether an object lies in a variable or in local memory, and so has no address outside the group.
    fn is_in_group(&self, object: &Expr) -> bool {
        !matches!(self.memory.around(object), Root::Buffer(_))
    }

    fn is_for_group(&self, id: VariableId) -> bool {
        let Kernel { parameters, constants, axes, .. } = self.kernel;
        let is_given = parameters.contains(&id) || constants.iter().any(|(it, _)| *it == id);
        (is_given && !self.is_local(id)) || [axes[0].group_id, axes[0].items].contains(&id)
    }

    /// Only values from 0 to 2^31 - 1 are worked out. They mean the same in every wide type.
    fn number(&self, expr: &Expr, item: usize) -> Option<i32> {
        let part = |place: usize| self.number(&expr.parts[place], item);
        let number = match (&expr.kind, expr.function()) {
            (ExprKind::Integer(_, value), _) => (*value).try_into().ok()?,
            (ExprKind::Variable(id), _) => match self.private[item].get(id)? {
                Value::Number(number) => *number,
                _ => return None,
            },
            (ExprKind::Cast, _) => part(0)?,
            (ExprKind::Unary("!"), _) => (part(0)? == 0).into(),
            (ExprKind::Conditional, _) => part(if part(0)? != 0 { 1 } else { 2 })?,
            (ExprKind::Binary("&&"), _) => (part(0)? != 0 && part(1)? != 0).into(),
            (ExprKind::Binary("||"), _) => (part(0)? != 0 || part(1)? != 0).into(),
            (ExprKind::Binary(operator), _) => arithmetic(operator, part(0)?, part(1)?)?,
            (_, Some("min")) => part(0)?.min(part(1)?),
            (_, Some("max")) => part(0)?.max(part(1)?),
            _ => return None,
        };
        fits(number, &expr.ty).then_some(number)
    }
}

fn fits(number: i32, ty: &Type) -> bool {
    let most = match ty {
        _ if is_wide_integer(ty) => i32::MAX,
        Type::Bool => 1,
        _ => 127,
    };
    ty.is_integer() && (0..=most).contains(&number)
}

fn arithmetic(operator: &str, a: i32, b: i32) -> Option<i32> {
    Some(match operator {
        "+" => a.checked_add(b)?,
        "-" => a - b,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" if b < 31 => a.checked_mul(1 << b)?,
        ">>" if b < 31 => a >> b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<" => (a < b).into(),
        "<=" => (a <= b).into(),
        ">" => (a > b).into(),
        ">=" => (a >= b).into(),
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        _ => return None,
    })
}
