//! Shares the loops of each original work-item among a team.

use super::{Shares, Sharing, group_ids, ids_of_item};
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::addresses::Addresses;
use crate::compiler::rewrite::analysis::form::Atom;
use crate::compiler::rewrite::analysis::loops::{counted, inductions};
use crate::compiler::rewrite::analysis::memory::{Memory, Root};
use crate::compiler::rewrite::analysis::sums::combine_of;
use crate::compiler::rewrite::exprs::{is_float, unsigned};
use crate::compiler::rewrite::kernel::{self, Combine, Kernel, Loop, SharedLoop, Stmt, Sum};
use crate::compiler::rewrite::simplify::drop_unused;

struct Splitter<'a> {
    memory: &'a Memory,
    addresses: &'a Addresses<'a>,
    may_reorder: bool,
    /// Gets the new variables.
    kernel: Kernel,
}

pub fn run(original: &Kernel, may_reorder: bool) -> Option<Sharing> {
    let memory = &Memory::of(original);
    let addresses = &Addresses::of(original, memory, &|_| 0, &[]);
    let mut splitter = Splitter { memory, addresses, may_reorder, kernel: original.clone() };
    let body = splitter.list(&original.body);
    let mut kernel = splitter.kernel;
    let item = kernel.add("item", Type::INT);
    kernel.body = [ids_of_item(&kernel, item, 0), group_ids(&kernel), body].concat();
    drop_unused(&mut kernel.body);
    let is_sound =
        has_shared(&kernel.body) && leader_can_write(&kernel.body, true, &Memory::of(&kernel));
    is_sound.then_some(Sharing { kernel, kind: Shares::Sums, item })
}

pub fn has_shared(list: &[Stmt]) -> bool {
    kernel::statements(list).any(|stmt| matches!(stmt, Stmt::Shared(_)))
}

/// The whole team computes each private value, and one member has each effect. So no statement may do
/// both, unless no shared loop follows.
fn leader_can_write(list: &[Stmt], is_last: bool, memory: &Memory) -> bool {
    list.iter().enumerate().all(|(place, stmt)| {
        let is_last = is_last && !has_shared(&list[place + 1..]);
        let written = memory.written_in(stmt.as_list());
        match stmt {
            Stmt::Shared(_) => true,
            _ if has_shared(stmt.as_list()) => {
                stmt.lists().into_iter().all(|inner| leader_can_write(inner, is_last, memory))
            }
            _ => {
                is_last
                    || written.iter().all(|root| matches!(root, Root::Variable(_)))
                    || written.iter().all(|root| matches!(root, Root::Buffer(_)))
            }
        }
    })
}

impl Splitter<'_> {
    fn list(&mut self, list: &[Stmt]) -> Vec<Stmt> {
        let changed = |stmt: &Stmt| match stmt {
            Stmt::If(condition, then, otherwise) => {
                vec![Stmt::If(condition.clone(), self.list(then), self.list(otherwise))]
            }
            Stmt::Loop(it) => self.share(it).unwrap_or_else(|| vec![stmt.clone()]),
            _ => vec![stmt.clone()],
        };
        list.iter().flat_map(changed).collect()
    }

    fn share(&mut self, it: &Loop) -> Option<Vec<Stmt>> {
        let counted = counted(it, self.memory)?;
        let [Stmt::Declare(counter, Some(first))] = &it.start[..] else { return None };
        let counts_last = !kernel::mentions(&it.body[counted.induction.place + 1..], *counter);
        let first = first.clone().cast(&counted.counter.ty);
        if *counter != counted.induction.variable
            || !counts_last
            || !self.memory.is_invariant(&first, &it.body)
        {
            return None;
        }
        let (turns, inductions) = (counted.turns(&first), inductions(it, self.memory));
        let (mut body, mut sums, mut after) = (it.body.clone(), Vec::new(), Vec::new());
        body.remove(counted.induction.place);
        for root in self.memory.written_in(&it.body) {
            let id = match root {
                Root::Variable(id) if id == *counter => continue,
                Root::Variable(id) if !self.memory.escaping.contains(&id) => id,
                Root::Buffer(_) if self.turns_keep_apart(it, root) => continue,
                _ => return None,
            };
            let (outer, name) = (self.kernel.read(id), self.kernel.variable(id).name.clone());
            if let Some(moving) = inductions.iter().find(|moving| moving.variable == id) {
                // Each turn works out for itself where this has got to.
                let ty = if outer.ty.is_integer() {
                    outer.ty.clone()
                } else {
                    Type::Size { is_signed: true }
                };
                let after_turns = |turns: Expr| {
                    let moved = turns.cast(&ty).binary("*", moving.step.clone().cast(&ty));
                    outer.clone().binary(moving.operator, moved)
                };
                let own = self.kernel.add_like(&self.kernel.variable(id).clone());
                kernel::substitute(&mut body, id, &self.kernel.read(own));
                let done = counted.counter.clone().binary("-", first.clone());
                body.insert(0, Stmt::Declare(own, Some(after_turns(done))));
                after.push(Stmt::Assign(outer.clone(), after_turns(turns.clone())));
            } else {
                let combine = combine_of(&it.body, &outer)?;
                (self.may_reorder || !is_float(&outer.ty)).then_some(())?;
                let part = self.kernel.add(&format!("{name}_part"), part_type(&outer.ty, combine));
                kernel::substitute(&mut body, id, &self.kernel.read(part));
                sums.push(Sum { whole: id, part, combine });
            }
        }
        // Later statements would otherwise see the count of a loop whose end they have changed.
        (after.is_empty() || !turns.touches_memory()).then_some(())?;
        let shared = SharedLoop { counter: *counter, first, turns, body, sums };
        Some([vec![Stmt::Shared(Box::new(shared))], after].concat())
    }

    /// Whether each turn reaches one element of a buffer, and no two turns the same.
    fn turns_keep_apart(&self, it: &Loop, root: Root) -> bool {
        let accesses: Vec<&Expr> = kernel::nodes(&it.body)
            .filter(|node| matches!(self.memory.touched_by(node), Some(it) if it == root || it == Root::Unknown))
            .collect();
        let escapes = kernel::nodes(&it.body).any(|node| {
            node.kind == ExprKind::AddressOf && self.memory.around(&node.parts[0]) == root
        });
        let (Some(turn), Some(first)) = (self.addresses.turn(it), accesses.first()) else {
            return false;
        };
        let inner: Vec<&Atom> = kernel::statements(&it.body)
            .filter_map(|stmt| {
                if let Stmt::Loop(inner) = stmt { self.addresses.turn(inner) } else { None }
            })
            .collect();
        let stays = |along: &&Atom| {
            self.addresses.stride(first, along).is_some_and(|it| it.as_number() == Some(0))
        };
        let is_same = |other: &&Expr| {
            other.ty == first.ty
                && self.memory.touched_by(other) == Some(root)
                && self.addresses.offset(other) == self.addresses.offset(first)
        };
        !escapes
            && self.addresses.is_contiguous(first, turn)
            && inner.iter().all(stays)
            && accesses.iter().all(is_same)
    }
}

/// Part of a signed sum may overflow where the whole does not, so it is kept unsigned.
pub fn part_type(ty: &Type, combine: Combine) -> Type {
    if combine == Combine::Operator("+") { unsigned(ty) } else { ty.clone() }
}
