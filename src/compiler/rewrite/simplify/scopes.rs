//! Gives each variable the smallest scope that it needs, and drops what nothing reads.
//!
//! A variable that is declared at the top and used for one thing after another would else carry a value
//! from one turn of a loop to the next, or out of a branch, as far as the analyses can tell.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::memory::{assigned, escaping};
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt, mentions};
use std::collections::BTreeSet;

pub(super) fn tidy(kernel: &mut Kernel, body: &mut Vec<Stmt>) {
    drop_unused(body);
    let escaping = escaping(body);
    narrow(kernel, body, &escaping);
    super::ids::join(kernel, body);
    drop_unused(body);
    adopt_ids(kernel, body);
    shape(body);
    adopt_counters(body);
}

/// Drops the variables that nothing reads, and the branches that this leaves empty.
pub fn drop_unused(body: &mut Vec<Stmt>) {
    loop {
        let mut read = BTreeSet::new();
        for stmt in kernel::statements(body) {
            let is_plain = matches!(stmt, Stmt::Assign(target, _) if target.variable().is_some());
            read.extend(stmt.exprs().into_iter().skip(is_plain.into()).flat_map(Expr::variables));
            match stmt {
                Stmt::Declare(id, Some(value)) if value.pointer_operand().is_some() => {
                    read.insert(*id);
                }
                Stmt::Shared(it) => {
                    read.extend(it.sums.iter().flat_map(|sum| [sum.whole, sum.part]))
                }
                _ => {}
            }
        }
        if !retain(body, &read) {
            return;
        }
    }
}

/// Says whether it dropped anything.
fn retain(list: &mut Vec<Stmt>, read: &BTreeSet<VariableId>) -> bool {
    let (before, mut dropped) = (list.len(), false);
    list.retain_mut(|stmt| {
        stmt.lists_mut().into_iter().for_each(|inner| dropped |= retain(inner, read));
        match stmt {
            Stmt::Declare(id, _) => read.contains(id),
            Stmt::Assign(target, _) => target.variable().is_none_or(|id| read.contains(&id)),
            Stmt::If(_, then, otherwise) => !then.is_empty() || !otherwise.is_empty(),
            _ => true,
        }
    });
    dropped || list.len() < before
}

/// Lets each global ID take the place and the name of an `int` that only holds it.
fn adopt_ids(kernel: &mut Kernel, body: &mut Vec<Stmt>) {
    for id in kernel.axes.iter().map(|axis| axis.id).collect::<Vec<_>>() {
        let value = kernel.read(id);
        let holder = body.iter().enumerate().find_map(|(place, stmt)| match stmt {
            Stmt::Declare(own, Some(first))
                if [&value, &value.clone().cast(&Type::SIZE)].contains(&first) =>
            {
                let is_kept = !(&assigned(&body[place + 1..]) | &escaping(body)).contains(own);
                (is_kept && *kernel.type_of(*own) == Type::INT).then_some((place, *own))
            }
            _ => None,
        });
        if let Some((place, own)) = holder {
            body.remove(place);
            kernel::substitute(body, own, &value);
            kernel.variables[id.0].name = kernel.variable(own).name.clone();
        }
    }
}

fn narrow(kernel: &mut Kernel, list: &mut Vec<Stmt>, escaping: &BTreeSet<VariableId>) {
    let mut place = 0;
    while place < list.len() {
        if let Stmt::Declare(id, ref value) = list[place]
            && !escaping.contains(&id)
            && value.as_ref().is_none_or(|value| value.pointer_operand().is_none())
        {
            let rest = &mut list[place + 1..];
            // From an assignment that does not read it, it is another variable.
            let end = rest.iter().position(|stmt| overwrites(stmt, id)).unwrap_or(rest.len());
            let (own, later) = rest.split_at_mut(end);
            let is_unread = sets_before_reading(own, id);
            let mut spare = is_unread.then_some(id);
            let mut regions = Vec::new();
            if is_unread {
                regions_of(own, id, &mut regions);
            }
            regions.extend((!later.is_empty()).then_some(later));
            for region in regions {
                let new =
                    spare.take().unwrap_or_else(|| kernel.add_like(&kernel.variable(id).clone()));
                kernel::substitute(region, id, &kernel.read(new));
                if let Stmt::Assign(_, value) = &region[0] {
                    region[0] = Stmt::Declare(new, Some(value.clone()));
                }
            }
            if is_unread {
                list.remove(place);
                continue;
            }
        }
        list[place].lists_mut().into_iter().for_each(|inner| narrow(kernel, inner, escaping));
        place += 1;
    }
}

fn overwrites(stmt: &Stmt, id: VariableId) -> bool {
    matches!(stmt, Stmt::Assign(target, value)
        if target.variable() == Some(id) && value.variables().all(|read| read != id))
}

/// Whether each use follows an assignment in its own list of statements, or in one around it.
fn sets_before_reading(list: &[Stmt], id: VariableId) -> bool {
    list.iter().take_while(|stmt| !overwrites(stmt, id)).all(|stmt| {
        stmt.exprs().into_iter().flat_map(Expr::variables).all(|read| read != id)
            && stmt.lists().into_iter().all(|inner| sets_before_reading(inner, id))
    })
}

/// Finds the statements from each of those assignments to the end of its list.
fn regions_of<'a>(list: &'a mut [Stmt], id: VariableId, found: &mut Vec<&'a mut [Stmt]>) {
    let start = list.iter().position(|stmt| overwrites(stmt, id)).unwrap_or(list.len());
    let (before, region) = list.split_at_mut(start);
    before.iter_mut().flat_map(Stmt::lists_mut).for_each(|inner| regions_of(inner, id, found));
    found.extend((!region.is_empty()).then_some(region));
}

/// Puts a branch's work in its first side, and makes a branch of its own for a test that reads memory.
fn shape(body: &mut [Stmt]) {
    kernel::edit(body, &mut |stmt| {
        let Stmt::If(condition, then, otherwise) = stmt else { return };
        let size = |list: &[Stmt]| kernel::nodes(list).count();
        if size(then) < size(otherwise) {
            *condition = condition.clone().negated();
            std::mem::swap(then, otherwise);
        }
        while otherwise.is_empty()
            && condition.kind == ExprKind::Binary("&&")
            && condition.touches_memory()
        {
            *then = vec![Stmt::If(condition.parts.remove(1), std::mem::take(then), Vec::new())];
            *condition = condition.parts.remove(0);
        }
    });
}

fn adopt_counters(list: &mut Vec<Stmt>) {
    for place in (0..list.len()).rev() {
        list[place].lists_mut().into_iter().for_each(adopt_counters);
        if let [Stmt::Declare(id, Some(_)), Stmt::Loop(it), rest @ ..] = &list[place..]
            && it.start.is_empty()
            && it.condition.variables().any(|read| read == *id)
            && it
                .body
                .iter()
                .any(|stmt| matches!(stmt, Stmt::Assign(to, _) if to.variable() == Some(*id)))
            && !mentions(rest, *id)
        {
            let start = list.remove(place);
            list[place].lists_mut()[0].push(start);
        }
    }
}
