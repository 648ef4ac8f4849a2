//! Turns a reduction among work-items into a shared loop over them.

use super::split::part_type;
use super::{Shares, Sharing, group_ids, ids_of_item};
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::memory::{Memory, Root};
use crate::compiler::rewrite::analysis::tree::Tree;
use crate::compiler::rewrite::exprs::unsigned;
use crate::compiler::rewrite::kernel::{self, Combine, Kernel, SharedLoop, Stmt, Sum};
use crate::compiler::rewrite::simplify::drop_unused;

/// Gives each original group to one team.
pub fn trees(original: &Kernel, tree: &Tree) -> Option<Sharing> {
    let mut kernel = original.clone();
    let (axis, size) = (kernel.axes[0], kernel.axes[0].group?);
    let (before, mut body, sums, outputs) = without_local_memory(&mut kernel, tree);
    let first = kernel.read(axis.group_id).binary("*", Expr::int(size as i32));
    body.insert(0, Stmt::Declare(axis.id, Some(first.binary("+", kernel.read(axis.local_id)))));
    let turns = Expr::int(size as i32).cast(&unsigned(&Type::INT));
    let shared = SharedLoop { counter: axis.local_id, first: Expr::int(0), turns, body, sums };
    kernel.body = [before, vec![Stmt::Shared(Box::new(shared))], outputs].concat();
    Some(finish(kernel, Shares::Trees(size), axis.group_id))
}

/// The buffer in which a tree leaves each group's result as it is, and how that was combined.
pub fn partial_results(kernel: &Kernel, tree: &Tree) -> Option<(VariableId, Combine)> {
    let [Stmt::Assign(target, value)] = &tree.outputs[..] else { return None };
    let (ExprKind::Index, [buffer, index]) = (&target.kind, &target.parts[..]) else { return None };
    let mut index = index;
    while index.kind == ExprKind::Cast
        && crate::compiler::rewrite::exprs::is_wide_integer(&index.ty)
    {
        index = &index.parts[0];
    }
    let (ty, combine) = tree.arrays.get(&value.variable()?)?;
    let (memory, buffer) = (Memory::of(kernel), buffer.variable()?);
    let used = memory.used_in(&tree.terms);
    let is_plain = index.variable() == Some(kernel.axes[0].group_id)
        && tree.arrays.len() == 1
        && matches!(ty, Type::Scalar(_))
        && *ty == target.ty
        && !used.contains(&memory.around(target))
        && !used.contains(&Root::Unknown);
    is_plain.then_some((buffer, *combine))
}

/// Combines the terms of all groups, for a user who only wants the total of `buffer`.
pub fn total(original: &Kernel, tree: &Tree, buffer: VariableId) -> Option<Sharing> {
    let mut kernel = original.clone();
    let group = kernel.axes[0].group?;
    let (before, body, sums, _) = without_local_memory(&mut kernel, tree);
    let whole = kernel.read(sums[0].whole);
    // Whoever reads the buffer may compare its elements, so they are not NaN.
    let plain =
        sums[0].combine.keeps_greatest().map(|it| Combine::IfTermIs(if it { ">" } else { "<" }));
    let neutral = plain.unwrap_or(sums[0].combine).neutral(&whole.ty, kernel.assumes_finite);
    let store = Stmt::Assign(kernel.read(buffer).index(Expr::int(0), &whole.ty), whole);
    let shared = over_first_axis(&kernel, body, sums);
    kernel.body = [before, vec![shared, store]].concat();
    let item = kernel.add("item", Type::INT);
    Some(finish(kernel, Shares::Total { buffer, neutral, group }, item))
}

/// Gives the declarations of the sums, what a work-item does for them, the sums, and the outputs.
fn without_local_memory(
    kernel: &mut Kernel,
    tree: &Tree,
) -> (Vec<Stmt>, Vec<Stmt>, Vec<Sum>, Vec<Stmt>) {
    let (mut body, mut outputs) = (tree.terms.clone(), tree.outputs.clone());
    let (mut before, mut sums) = (Vec::new(), Vec::new());
    for (&array, (ty, combine)) in &tree.arrays {
        let name = kernel.variable(array).name.clone();
        let [term, whole] =
            ["term", "whole"].map(|role| kernel.add(&format!("{name}_{role}"), ty.clone()));
        let part = kernel.add(&format!("{name}_part"), part_type(ty, *combine));
        kernel::substitute(&mut body, array, &kernel.read(term));
        kernel::substitute(&mut outputs, array, &kernel.read(whole));
        body.insert(0, Stmt::Declare(term, None));
        body.push(add(kernel, part, kernel.read(term), *combine));
        before.push(Stmt::Declare(whole, Some(combine.neutral(ty, kernel.assumes_finite))));
        sums.push(Sum { whole, part, combine: *combine });
    }
    (before, body, sums, outputs)
}

fn add(kernel: &Kernel, part: VariableId, term: Expr, combine: Combine) -> Stmt {
    let part = kernel.read(part);
    let term = term.cast(&part.ty);
    Stmt::Assign(part.clone(), combine.apply(part, term))
}

/// Combines privately what atomics add into one place, and makes one atomic of it for each team.
pub fn atomics(original: &Kernel) -> Option<Sharing> {
    let (mut kernel, memory) = (original.clone(), Memory::of(original));
    let (mut body, mut before, mut sums, mut after) =
        (original.body.clone(), vec![], vec![], vec![]);
    let calls = || kernel::statements(&original.body).filter_map(atomic);
    let mut done: Vec<&Expr> = Vec::new();
    for (address, combine, _) in calls() {
        let root = memory.behind(address);
        let uses = kernel::nodes(&original.body).filter_map(|node| memory.touched_by(node));
        let uses = uses.filter(|&used| used == root || used == Root::Unknown).count();
        // Each call names its buffer once as a pointer, and once more if it takes an element's address.
        let own = calls().filter(|(other, ..)| memory.behind(other) == root);
        let own: usize = own
            .map(|(other, ..)| 1 + other.nodes().filter(|it| it.is_through_pointer()).count())
            .sum();
        let is_fixed = address.variables().all(|id| original.parameters.contains(&id))
            && address.nodes().filter(|it| it.is_through_pointer()).count()
                == usize::from(address.kind == ExprKind::AddressOf)
            && calls().all(|(other, its, _)| memory.behind(other) != root || its == combine);
        let Some(pointee) = address.ty.pointee().filter(|_| is_fixed && uses == own) else {
            continue;
        };
        if done.contains(&address) || !matches!(root, Root::Buffer(_)) {
            continue;
        }
        done.push(address);
        let ty = &pointee.ty;
        let (whole, part) =
            (kernel.add("whole", ty.clone()), kernel.add("part", part_type(ty, combine)));
        let mut name = String::new();
        kernel::edit(&mut body, &mut |stmt| {
            if let Some((_, _, term)) = atomic(stmt).filter(|(other, ..)| *other == address) {
                name = stmt.exprs()[0].function().unwrap_or_default().to_owned();
                *stmt = add(&kernel, part, term, combine);
            }
        });
        let name =
            ["inc", "dec", "sub"].iter().fold(name, |name, other| name.replace(other, "add"));
        let (neutral, value) = (combine.neutral(ty, false), kernel.read(whole));
        let call =
            Stmt::Effect(Expr::call(&name, vec![address.clone(), value.clone()], ty.clone()));
        before.push(Stmt::Declare(whole, Some(neutral.clone())));
        after.push(Stmt::If(value.binary("!=", neutral), vec![call], Vec::new()));
        sums.push(Sum { whole, part, combine });
    }
    (!sums.is_empty()).then_some(())?;
    let item = kernel.add("item", Type::INT);
    let shared = over_first_axis(&kernel, body, sums);
    kernel.body = [ids_of_item(&kernel, item, 1), before, vec![shared], after].concat();
    Some(finish(kernel, Shares::Atomics, item))
}

/// The address, the operation and the term of an atomic on integers whose order does not matter.
fn atomic(stmt: &Stmt) -> Option<(&Expr, Combine, Expr)> {
    let Stmt::Effect(call) = stmt else { return None };
    let name = call.function()?;
    let operation = name.strip_prefix("atomic_").or(name.strip_prefix("atom_"))?;
    let address = call.parts.first()?;
    let ty = &address.ty.pointee().filter(|pointee| pointee.ty.is_integer())?.ty;
    let term = call.parts.get(1).cloned().unwrap_or(Expr::int(1)).cast(ty);
    let combine = match operation {
        "add" | "inc" => Combine::Operator("+"),
        "sub" | "dec" => {
            return Some((
                address,
                Combine::Operator("+"),
                Expr::int(0).binary("-", term.cast(&unsigned(ty))),
            ));
        }
        "and" => Combine::Operator("&"),
        "or" => Combine::Operator("|"),
        "xor" => Combine::Operator("^"),
        "min" => Combine::Function("min"),
        "max" => Combine::Function("max"),
        _ => return None,
    };
    Some((address, combine, term))
}

fn over_first_axis(kernel: &Kernel, body: Vec<Stmt>, sums: Vec<Sum>) -> Stmt {
    let (axis, body) = (kernel.axes[0], [group_ids(kernel), body].concat());
    let turns = kernel.read(axis.items).cast(&unsigned(&Type::INT));
    Stmt::Shared(Box::new(SharedLoop { counter: axis.id, first: Expr::int(0), turns, body, sums }))
}

fn finish(mut kernel: Kernel, kind: Shares, item: VariableId) -> Sharing {
    drop_unused(&mut kernel.body);
    Sharing { kernel, kind, item }
}
