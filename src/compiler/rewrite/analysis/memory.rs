//! What each pointer points into, and what statements read and write.

use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::AddressSpace;
use crate::compiler::rewrite::exprs::is_array;
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt};
use std::collections::{BTreeMap, BTreeSet};

/// A whole object. Two different ones do not overlap, unless one is `Unknown`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// One of the spec's.
    Buffer(usize),
    Variable(VariableId),
    /// The local memory behind a parameter.
    Local(VariableId),
    Unknown,
}

pub type Roots = BTreeSet<Root>;

pub struct Memory {
    pointers: BTreeMap<VariableId, Root>,
    pub escaping: BTreeSet<VariableId>,
}

impl Memory {
    pub fn of(kernel: &Kernel) -> Memory {
        let root = |id| match (kernel.buffers.get(&id), kernel.type_of(id).pointee()) {
            (Some(&buffer), _) => Root::Buffer(buffer),
            // It is null.
            (None, Some(pointee)) if pointee.space != Some(AddressSpace::Local) => Root::Unknown,
            (None, _) => Root::Local(id),
        };
        let pointers = kernel.parameters.iter().map(|&id| (id, root(id))).collect();
        let mut memory = Memory { pointers, escaping: escaping(&kernel.body) };
        memory.pointers.extend(memory.escaping.iter().map(|&id| (id, Root::Unknown)));
        loop {
            let before = memory.pointers.clone();
            for stmt in kernel::statements(&kernel.body) {
                let (id, value) = match stmt {
                    Stmt::Declare(id, Some(value)) => (Some(*id), value),
                    Stmt::Assign(target, value) => (target.variable(), value),
                    _ => continue,
                };
                if let Some(id) = id.filter(|&id| kernel.type_of(id).pointee().is_some()) {
                    let root = memory.behind(value);
                    let known = memory.pointers.entry(id).or_insert(root);
                    *known = if *known == root { root } else { Root::Unknown };
                }
            }
            if memory.pointers == before {
                return memory;
            }
        }
    }

    /// What a pointer or an array points into.
    pub fn behind(&self, pointer: &Expr) -> Root {
        match (&pointer.kind, &pointer.parts[..]) {
            _ if is_array(&pointer.ty) => self.around(pointer),
            (ExprKind::Variable(id), _) => self.pointers.get(id).copied().unwrap_or(Root::Unknown),
            (ExprKind::AddressOf, [object]) => self.around(object),
            (ExprKind::Cast, [from]) => self.behind(from),
            (ExprKind::Binary(_), [a, b]) => self.behind(if a.ty.is_integer() { b } else { a }),
            _ => Root::Unknown,
        }
    }

    /// What an object is part of.
    pub fn around(&self, object: &Expr) -> Root {
        let whole = object.whole_object();
        match whole.variable() {
            Some(id) => Root::Variable(id),
            None if whole.is_through_pointer() => self.behind(&whole.parts[0]),
            None => Root::Unknown,
        }
    }

    /// Of a single node, without its parts.
    pub fn touched_by(&self, node: &Expr) -> Option<Root> {
        let pointer =
            if node.is_through_pointer() { node.parts.first() } else { node.pointer_operand() };
        pointer.map(|pointer| self.behind(pointer)).or(node.variable().map(Root::Variable))
    }

    /// All that an expression names or reaches.
    pub fn used_by(&self, expr: &Expr) -> Roots {
        expr.nodes().filter_map(|node| self.touched_by(node)).collect()
    }

    /// All that statements read or write.
    pub fn used_in(&self, list: &[Stmt]) -> Roots {
        kernel::nodes(list).filter_map(|node| self.touched_by(node)).collect()
    }

    /// What statements may write, less the variables that they declare.
    pub fn written_in(&self, list: &[Stmt]) -> Roots {
        let mut roots = Roots::new();
        for stmt in kernel::statements(list) {
            match stmt {
                Stmt::Assign(target, _) => roots.extend([self.around(target)]),
                Stmt::Effect(call) | Stmt::Declare(_, Some(call)) if !is_load(call) => {
                    roots.extend(call.pointer_operand().map(|pointer| self.behind(pointer)));
                }
                Stmt::Shared(it) => {
                    roots.extend(it.sums.iter().map(|sum| Root::Variable(sum.whole)))
                }
                _ => {}
            }
        }
        for id in kernel::declared(list) {
            roots.remove(&Root::Variable(id));
        }
        roots
    }

    /// Whether statements may write anything but private variables.
    pub fn has_effects(&self, list: &[Stmt]) -> bool {
        self.written_in(list).iter().any(|root| !matches!(root, Root::Variable(_)))
    }

    /// Whether an expression has the same value before `list` and anywhere in it.
    pub fn is_invariant(&self, expr: &Expr, list: &[Stmt]) -> bool {
        let mut changing = self.written_in(list);
        changing.extend(kernel::declared(list).into_iter().map(Root::Variable));
        !overlap(&self.used_by(expr), &changing)
    }
}

pub fn overlap(a: &Roots, b: &Roots) -> bool {
    let is_unknown = |one: &Roots, other: &Roots| one.contains(&Root::Unknown) && !other.is_empty();
    !a.is_disjoint(b) || is_unknown(a, b) || is_unknown(b, a)
}

fn is_load(call: &Expr) -> bool {
    call.function().is_some_and(|name| name.starts_with("vload") || name.starts_with("read_image"))
}

/// The variables that are assigned by name, less those that the statements declare.
pub fn assigned(list: &[Stmt]) -> BTreeSet<VariableId> {
    let targets = kernel::statements(list).flat_map(|stmt| match stmt {
        Stmt::Assign(target, _) => target.whole_object().variable().into_iter().collect(),
        Stmt::Shared(it) => it.sums.iter().map(|sum| sum.whole).collect(),
        _ => Vec::new(),
    });
    &targets.collect::<BTreeSet<_>>() - &kernel::declared(list)
}

/// The variables to which a pointer is made.
pub fn escaping(list: &[Stmt]) -> BTreeSet<VariableId> {
    let whole_values = kernel::statements(list).flat_map(Stmt::exprs).filter(|it| is_array(&it.ty));
    let operands = kernel::nodes(list).flat_map(|node| {
        let is_subscript = matches!(node.kind, ExprKind::Index | ExprKind::Deref);
        let is_pointed_at = move |part: &&Expr| {
            node.kind == ExprKind::AddressOf || (is_array(&part.ty) && !is_subscript)
        };
        node.parts.iter().filter(is_pointed_at)
    });
    whole_values.chain(operands).filter_map(|object| object.whole_object().variable()).collect()
}
