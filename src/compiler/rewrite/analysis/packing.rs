//! Which variables are best kept as vectors across lanes.

use super::edges::Edges;
use super::memory::Memory;
use super::varying::Varying;
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::exprs::is_float;
use crate::compiler::rewrite::kernel::{self, Kernel, Stmt};
use crate::spec::element::ElementType;
use std::collections::BTreeSet;

/// The element of a type that vectors can hold on every device.
pub fn packable(ty: &Type) -> Option<ElementType> {
    match *ty {
        Type::Scalar(element) if element != ElementType::F16 => Some(element),
        _ => None,
    }
}

/// The numbers that `list` sets and that vary on an axis. Indices and coordinates are left out, since
/// often only one or two of their lanes are needed.
pub fn packed(
    kernel: &Kernel,
    list: &[Stmt],
    memory: &Memory,
    varying: &Varying,
    edges: &Edges<'_>,
    axis: usize,
) -> BTreeSet<VariableId> {
    let is_address = |node: &&Expr| node.kind == ExprKind::Index || node.ty.pointee().is_some();
    let mut indices: BTreeSet<_> =
        kernel::nodes(list).filter(is_address).flat_map(Expr::variables).collect();
    let settings: Vec<(VariableId, &Expr)> = kernel::statements(list)
        .filter_map(|stmt| match stmt {
            Stmt::Declare(id, Some(value)) => Some((*id, value)),
            Stmt::Assign(target, value) => Some((target.variable()?, value)),
            _ => None,
        })
        .collect();
    let mut count = 0;
    while count < indices.len() {
        count = indices.len();
        for (id, value) in settings.iter().rev() {
            if indices.contains(id) && !is_float(kernel.type_of(*id)) {
                indices.extend(value.variables());
            }
        }
    }
    let is_packed = |id: &VariableId| {
        let ty = kernel.type_of(*id);
        packable(ty).is_some()
            && varying.of_variable(*id) >> axis & 1 == 1
            && !memory.escaping.contains(id)
            && (is_float(ty) || !(indices.contains(id) || edges.is_ordered(&kernel.read(*id))))
    };
    settings.iter().map(|(id, _)| *id).filter(is_packed).collect()
}
