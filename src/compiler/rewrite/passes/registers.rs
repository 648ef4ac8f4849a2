//! Keeps an element that a loop updates in a variable, and stores it once after the loop.

use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::rewrite::analysis::memory::{Memory, Root};
use crate::compiler::rewrite::exprs::element;
use crate::compiler::rewrite::kernel::{self, Kernel, Loop, Stmt};
use crate::spec::element::ElementType;
use std::collections::BTreeSet;

/// Gives the buffers whose elements are now kept so.
pub fn run(kernel: &mut Kernel) -> BTreeSet<usize> {
    let (memory, mut body, mut buffers) =
        (Memory::of(kernel), kernel.body.clone(), BTreeSet::new());
    // From the inside out, so that an inner loop's variable can move on out of the loop around it.
    kernel::edit(&mut body, &mut |stmt| {
        let Stmt::Loop(it) = stmt else { return };
        let Some(runs) = first_test(it) else { return };
        let (mut loads, mut stores) = (Vec::new(), Vec::new());
        while let Some((target, buffer)) = candidate(it, &memory) {
            let name = target.parts[0].variable().map_or("element", |id| &kernel.variable(id).name);
            let kept = kernel.add(&format!("{name}_kept"), target.ty.clone());
            kernel::replace(&mut it.body, &mut |expr| (*expr == target).then(|| kernel.read(kept)));
            loads.push(Stmt::Declare(kept, Some(target.clone())));
            stores.push(Stmt::Assign(target, kernel.read(kept)));
            buffers.insert(buffer);
        }
        if !loads.is_empty() {
            // A loop that makes no turn touches nothing.
            *stmt = Stmt::If(runs, [loads, vec![stmt.clone()], stores].concat(), Vec::new());
        }
    });
    kernel.body = body;
    buffers
}

/// The loop's condition, as it is before the loop's start.
fn first_test(it: &Loop) -> Option<Expr> {
    let mut test = it.condition.clone();
    if let [Stmt::Declare(id, Some(first))] = &it.start[..] {
        first.pointer_operand().is_none().then_some(())?;
        test.replace(&mut |it| (it.variable() == Some(*id)).then(|| first.clone().cast(&it.ty)));
    }
    Some(test)
}

/// An element that each turn writes, and through which alone the loop reaches its buffer.
fn candidate(it: &Loop, memory: &Memory) -> Option<(Expr, usize)> {
    let whole = [Stmt::Loop(Box::new(it.clone()))];
    it.body.iter().find_map(|stmt| {
        let Stmt::Assign(target, _) = stmt else { return None };
        let root @ Root::Buffer(buffer) = memory.around(target) else { return None };
        let is_same = |node: &Expr| match memory.touched_by(node) {
            Some(other) if other == root => node == target,
            other => other != Some(Root::Unknown),
        };
        let is_kept = target.is_through_pointer()
            && element(&target.ty).is_some_and(|element| element != ElementType::F16)
            && target.parts.iter().all(|part| memory.is_invariant(part, &whole))
            && !memory.used_by(&it.condition).contains(&root)
            && !memory.used_in(&it.start).contains(&root)
            && kernel::nodes(&whole).all(is_same)
            && !kernel::nodes(&whole).any(|node| {
                node.kind == ExprKind::AddressOf && memory.around(&node.parts[0]) == root
            });
        is_kept.then(|| (target.clone(), buffer))
    })
}
