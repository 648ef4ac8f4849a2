//! Each pass takes a kernel in the simple form, and gives one that computes the same.

pub mod components;
pub mod groups;
pub mod guards;
pub mod interior;
pub mod registers;
pub mod selects;
pub mod split;

use super::analysis::memory::Memory;
use super::kernel::{Kernel, SharedLoop, Stmt, Sum, statements};
use crate::compiler::front::tree::{Expr, VariableId};
use crate::compiler::front::types::Type;

/// A kernel with shared loops. Its body runs once for each `item`, and declares the IDs that it reads.
pub struct Sharing {
    pub kernel: Kernel,
    pub kind: Shares,
    pub item: VariableId,
}

/// What the items are.
#[derive(Clone, Debug, PartialEq)]
pub enum Shares {
    /// The original work-items.
    Sums,
    /// The original groups, each of this size.
    Trees(u64),
    /// The original rows of work-items. Any number of teams may each do a part of one.
    Atomics,
    /// There is one. It leaves its result in the first element of this buffer, and the neutral value
    /// in one element for each other original group of this size.
    Total { buffer: VariableId, neutral: Expr, group: u64 },
}

impl Sharing {
    pub fn loops(&self) -> impl Iterator<Item = &SharedLoop> {
        statements(&self.kernel.body)
            .filter_map(|it| if let Stmt::Shared(it) = it { Some(&**it) } else { None })
    }

    /// The number of items as an expression of a spec, given the text of each original global size.
    pub fn count(&self, items: impl Fn(usize) -> String) -> String {
        let product =
            |first| (first..self.kernel.axes.len()).map(&items).reduce(|a, b| format!("{a} * {b}"));
        let count = match self.kind {
            Shares::Sums => product(0),
            Shares::Trees(size) => Some(format!("{} // {size}", items(0))),
            Shares::Atomics => product(1),
            Shares::Total { .. } => None,
        };
        count.unwrap_or("1".into())
    }

    /// The sums, if further launches can finish them. Those repeat all that comes before the one loop.
    pub fn staged_sums(&self) -> &[Sum] {
        let [it] = self.loops().collect::<Vec<_>>()[..] else { return &[] };
        let memory = Memory::of(&self.kernel);
        let is_harmless =
            |stmt: &Stmt| matches!(stmt, Stmt::If(..)) || !memory.has_effects(stmt.as_list());
        let mut before =
            statements(&self.kernel.body).take_while(|stmt| !matches!(stmt, Stmt::Shared(_)));
        let can_repeat = match self.kind {
            Shares::Sums => before.all(is_harmless) && !memory.has_effects(&it.body),
            ref other => matches!(other, Shares::Total { .. }),
        };
        let are_scalars =
            it.sums.iter().all(|sum| matches!(self.kernel.type_of(sum.part), Type::Scalar(_)));
        if can_repeat && are_scalars { &it.sums } else { &[] }
    }
}

/// Declares the local and group IDs, from the global ones.
pub fn group_ids(kernel: &Kernel) -> Vec<Stmt> {
    let mut list = Vec::new();
    for axis in kernel.axes.iter().filter(|_| kernel.knows_groups) {
        let Some(size) = axis.group.map(|size| Expr::int(size as i32)) else { continue };
        let (id, group) = (kernel.read(axis.id), kernel.read(axis.group_id));
        list.push(Stmt::Declare(axis.group_id, Some(id.clone().binary("/", size.clone()))));
        // In this form, `group * size + local` is seen to be the global ID.
        list.push(Stmt::Declare(axis.local_id, Some(id.binary("-", group.binary("*", size)))));
    }
    list
}

/// Declares the global IDs of the axes from `first` on, from an item that counts through them all.
fn ids_of_item(kernel: &Kernel, item: VariableId, first: usize) -> Vec<Stmt> {
    let (mut rest, mut list) = (kernel.read(item), Vec::new());
    for (place, axis) in kernel.axes.iter().enumerate().skip(first) {
        let items = kernel.read(axis.items);
        let is_last = place + 1 == kernel.axes.len();
        let id = if is_last { rest.clone() } else { rest.clone().binary("%", items.clone()) };
        list.push(Stmt::Declare(axis.id, Some(id)));
        rest = rest.binary("/", items);
    }
    list
}
