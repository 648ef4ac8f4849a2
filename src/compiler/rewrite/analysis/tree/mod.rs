//! Proves that a work-group's use of local memory is a reduction, by running it on sets of terms.
//!
//! Before its first barrier, each work-item may touch only its own element of each local array. From there
//! the whole group is run, with each element standing for the set of work-items whose terms it holds. The
//! shape of the tree does not matter. There must be no race, no term may count twice, and whatever leaves
//! the group must hold every term.

mod values;

use super::memory::{Memory, Root, assigned};
use super::sums::{can_be_sum, comparison};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::{AddressSpace, Type};
use crate::compiler::rewrite::exprs::is_float;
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
                    None if otherwise.is_empty() && condition.kind == ExprKind::Binary("&&") => {
                        let [first, second] = [0, 1].map(|place| condition.parts[place].clone());
                        let inner = Stmt::If(second, then.clone(), Vec::new());
                        self.run(&[Stmt::If(first, vec![inner], Vec::new())], active)?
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
}
