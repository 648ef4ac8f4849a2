//! Calls of helpers, and of OpenCL's own functions.

use super::{Done, Frame, Simplifier};
use crate::compiler::front::tree::{self, Expr, ExprKind, Function, StmtKind, VariableId};
use crate::compiler::front::types::{AddressSpace, Type};
use crate::compiler::rewrite::exprs::{is_address, is_array};
use crate::compiler::rewrite::kernel::Stmt;

/// How the names start of the functions that no rewrite may move or repeat.
const REFUSED: [(&str, &str); 7] = [
    ("printf", "its lines would come in another order"),
    ("sub_group_", "it depends on which work-items run together"),
    ("work_group_", "it depends on which work-items run together"),
    ("async_", "it is shared by the work-group"),
    ("mem_fence", "work-items communicate through memory"),
    ("read_mem_fence", "work-items communicate through memory"),
    ("write_mem_fence", "work-items communicate through memory"),
];

impl Simplifier<'_> {
    pub(super) fn inline(
        &mut self,
        place: usize,
        operands: &[Expr],
        out: &mut Vec<Stmt>,
    ) -> Done<Expr> {
        let function = &self.unit.functions[place];
        if self.frame.inlined.contains(&place) {
            return self.refuse(format!("`{}` calls itself", function.name));
        }
        let values = self.operands(operands, out)?;
        let caller = (std::mem::take(&mut self.frame), self.at.clone());
        self.frame.inlined = [&caller.0.inlined[..], &[place]].concat();
        let is_buffer = |value: &Expr| {
            let space = value.ty.pointee().and_then(|pointee| pointee.space);
            matches!(space, Some(AddressSpace::Global | AddressSpace::Constant))
        };
        let may_point = |ty: &Type| is_address(ty) || matches!(ty, Type::Record(_));
        let keeps_variables = values.iter().all(|value| !may_point(&value.ty) || is_buffer(value));
        for (&parameter, value) in function.parameters.iter().zip(values) {
            let ty = &self.unit.variable(parameter).ty.ty;
            let pointee = ty.pointee().filter(|it| !it.is_volatile).map(|it| &it.ty);
            let stays = match (&value.kind, &value.ty) {
                _ if ty.is_image() || ty.is_sampler() => true,
                (ExprKind::AddressOf, _) => {
                    value.parts[0].variable().is_some() && pointee == Some(&value.parts[0].ty)
                }
                (ExprKind::Variable(_), Type::Array(element, _)) => pointee == Some(element),
                (ExprKind::Variable(_), own) => keeps_variables && own == ty,
                (_, own) => value.parts.is_empty() && own == ty && !is_array(own),
            };
            if stays && !may_change(function, parameter) {
                self.frame.variables.insert(parameter, value);
            } else {
                out.push(Stmt::Declare(self.new_variable(parameter)?, Some(value)));
            }
        }
        if function.returns != Type::Void {
            let result =
                self.kernel.add(&format!("{}_result", function.name), function.returns.clone());
            self.frame.result = Some(result);
            out.push(Stmt::Declare(result, None));
        }
        self.function_body(function, out)?;
        let Frame { result, .. } = std::mem::replace(&mut self.frame, caller.0);
        self.at = caller.1;
        Ok(result.map_or(Expr::int(0), |result| self.kernel.read(result)))
    }

    pub(super) fn built_in(
        &mut self,
        name: &str,
        call: &Expr,
        is_used: bool,
        out: &mut Vec<Stmt>,
    ) -> Done<Expr> {
        if matches!(name, "barrier" | "work_group_barrier") {
            self.communicate("work-items wait for each other at a barrier".into());
            out.push(Stmt::Barrier);
            return Ok(Expr::int(0));
        }
        if let Some((_, why)) = REFUSED.iter().find(|(start, _)| name.starts_with(start)) {
            return self.refuse(format!("`{name}` is not rewritten, since {why}"));
        }
        let call = Expr::call(name, self.operands(&call.parts, out)?, call.ty.clone());
        let is_atomic = name.starts_with("atom");
        if name.starts_with("get_image_") || name.starts_with("read_image") {
            return Ok(call);
        } else if name.starts_with("get_") {
            return self.work_item(name, call.parts.first()).map(|value| value.cast(&call.ty));
        } else if is_atomic && is_used {
            return self
                .refuse(format!("the result of `{name}` is used, so work-items communicate"));
        } else if is_atomic || name.starts_with("vstore") || name.starts_with("write_image") {
            out.push(Stmt::Effect(call));
            return Ok(Expr::int(0));
        } else if name == "prefetch" || name.starts_with("vload") {
            return Ok(call);
        }
        let Some(pointer) = call.pointer_operand() else { return Ok(call) };
        match pointer.ty.pointee().and_then(|pointee| pointee.space) {
            None | Some(AddressSpace::Private) => {
                Ok(self.keep(&format!("{name}_result"), call, out))
            }
            _ => self.refuse(format!("`{name}` writes to memory that is not private")),
        }
    }

    /// What a function such as `get_global_id` gives in the original launch, as an `int`.
    fn work_item(&mut self, name: &str, axis: Option<&Expr>) -> Done<Expr> {
        if name == "get_work_dim" {
            return Ok(Expr::int(self.kernel.axes.len() as i32));
        }
        let Some(mut axis) = axis else {
            return self.refuse(format!("`{name}` is not rewritten"));
        };
        while axis.kind == ExprKind::Cast {
            axis = &axis.parts[0];
        }
        let Some(place) = axis.literal().filter(|place| (0..3).contains(place)) else {
            return self.refuse(format!("the axis of `{name}` is not 0, 1 or 2"));
        };
        let Some(&axis) = self.kernel.axes.get(place as usize) else {
            return Ok(Expr::int((name.ends_with("_size") || name == "get_num_groups").into()));
        };
        let (id, offset) = (self.kernel.read(axis.id), axis.offset.map(|it| self.kernel.read(it)));
        let value = match (name, axis.group.map(|size| Expr::int(size as i32))) {
            ("get_global_id", _) => {
                return Ok(offset.into_iter().fold(id, |id, it| id.binary("+", it)));
            }
            ("get_global_size", _) => return Ok(self.kernel.read(axis.items)),
            ("get_global_offset", _) => return Ok(offset.unwrap_or(Expr::int(0))),
            ("get_local_id" | "get_group_id" | "get_local_size" | "get_num_groups", None) => {
                let call = Expr::call(name, vec![Expr::int(place as i32)], Type::INT);
                let reason = format!("`{name}` depends on a local size that the driver chooses");
                self.unknown.push((call.clone(), self.at.obstacle(reason)));
                return Ok(call);
            }
            ("get_local_id", _) => self.kernel.read(axis.local_id),
            ("get_group_id", _) => self.kernel.read(axis.group_id),
            ("get_local_size" | "get_enqueued_local_size", Some(size)) => size,
            ("get_num_groups", Some(size)) => self.kernel.read(axis.items).binary("/", size),
            _ => return self.refuse(format!("`{name}` is not rewritten")),
        };
        self.kernel.knows_groups = true;
        Ok(value)
    }
}

/// Whether a function assigns a variable or a part of it, or lets its address out.
pub(super) fn may_change(function: &Function, id: VariableId) -> bool {
    let changes = |node: &Expr| {
        let names_it = |object: &Expr| object.whole_object().variable() == Some(id);
        match node.kind {
            ExprKind::Assign(_) | ExprKind::Increment { .. } | ExprKind::AddressOf => {
                names_it(&node.parts[0])
            }
            _ => is_array(&node.ty) && names_it(node),
        }
    };
    expressions_in(function).into_iter().flat_map(Expr::nodes).any(changes)
}

pub fn expressions_in(function: &Function) -> Vec<&Expr> {
    let mut found = Vec::new();
    let mut waiting: Vec<&tree::Stmt> = function.body.iter().flatten().collect();
    while let Some(stmt) = waiting.pop() {
        let (exprs, lists): (Vec<&Expr>, Vec<&Vec<tree::Stmt>>) = match &stmt.kind {
            StmtKind::Expr(expr) => (vec![expr], vec![]),
            StmtKind::Declare(_, value) | StmtKind::Return(value) => {
                (value.iter().collect(), vec![])
            }
            StmtKind::Block(list) => (vec![], vec![list]),
            StmtKind::If(condition, then, otherwise) => (vec![condition], vec![then, otherwise]),
            StmtKind::Switch(subject, body) => (vec![subject], vec![body]),
            StmtKind::Loop(it) => {
                (it.condition.iter().chain(&it.step).collect(), vec![&it.start, &it.body])
            }
            _ => continue,
        };
        found.extend(exprs);
        waiting.extend(lists.into_iter().flatten());
    }
    found
}
