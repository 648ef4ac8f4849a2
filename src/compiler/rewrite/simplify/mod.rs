//! Turns a kernel function and its helpers into the simple form.
//!
//! Helpers are inlined. A jump sets a flag, and what it would skip is put under a condition.

mod calls;
mod expressions;
mod ids;
mod nulls;
mod scopes;
mod statements;

pub use calls::expressions_in;
pub use scopes::drop_unused;

use super::kernel::{Axis, Kernel, Stmt, nodes};
use super::names::Names;
use crate::compiler::front::tree::{self, Expr, Function, Obstacle, Place, Unit, VariableId};
use crate::compiler::front::types::{AddressSpace, Type};
use std::collections::BTreeMap;

/// The most expressions in a kernel with its helpers inlined.
const MOST_NODES: usize = 20_000;
/// How deep statements, expressions and calls may lie in one another.
const DEEPEST: usize = 160;

/// Parts of the names of the attributes that do not change what a function computes.
const HINTS: [&str; 7] = ["inline", "_hint", "overloadable", "const", "pure", "unused", "nothrow"];

type Done<T = ()> = Result<T, Obstacle>;

/// What is known of the launch.
pub struct Launched {
    /// For each axis, the local size unless the driver chooses it.
    pub groups: Vec<Option<u64>>,
    /// For each axis, whether it has a global offset. It may be shorter.
    pub offsets: Vec<bool>,
    /// For each argument, whether it is a null pointer.
    pub nulls: Vec<bool>,
    /// For each argument, the buffer that it is.
    pub buffers: Vec<Option<usize>>,
    pub assumes_finite: bool,
}

struct Simplifier<'a> {
    unit: &'a Unit,
    kernel: Kernel,
    /// The function that is being inlined.
    frame: Frame,
    /// What each constant of the program has become.
    globals: BTreeMap<VariableId, VariableId>,
    /// The calls whose values only the driver knows. None of them may be left in the end.
    unknown: Vec<(Expr, Obstacle)>,
    at: Place,
    nodes: usize,
    depth: usize,
}

#[derive(Default)]
struct Frame {
    /// The places of this helper, and of those that have led to it.
    inlined: Vec<usize>,
    /// What each of the function's variables has become.
    variables: BTreeMap<VariableId, Expr>,
    result: Option<VariableId>,
    /// The flags that `return`, `break` and `continue` set.
    returned: Option<VariableId>,
    broke: Option<VariableId>,
    continued: Option<VariableId>,
}

pub fn kernel(unit: &Unit, function: &Function, launched: &Launched, names: Names) -> Done<Kernel> {
    let kernel = Kernel {
        name: function.name.clone(),
        variables: Vec::new(),
        parameters: Vec::new(),
        buffers: BTreeMap::new(),
        changing: Default::default(),
        axes: Vec::new(),
        constants: Vec::new(),
        body: Vec::new(),
        communicates: None,
        knows_groups: false,
        forbids_contraction: false,
        assumes_finite: launched.assumes_finite,
        names,
    };
    let (frame, globals, at) = (Frame::default(), BTreeMap::new(), function.at.clone());
    let mut simplifier =
        Simplifier { unit, kernel, frame, globals, unknown: Vec::new(), at, nodes: 0, depth: 0 };
    let mut body = simplifier.signature(function, launched)?;
    simplifier.function_body(function, &mut body)?;
    let mut kernel = simplifier.kernel;
    let nulls = kernel.parameters.iter().zip(&launched.nulls).filter(|(_, is_null)| **is_null);
    nulls::decide(&mut body, &Vec::from_iter(nulls.map(|(id, _)| *id)));
    scopes::tidy(&mut kernel, &mut body);
    let is_left = |(call, _): &(Expr, _)| nodes(&body).any(|node| node == call);
    let left = simplifier.unknown.into_iter().find(is_left);
    left.map_or(Ok(Kernel { body, ..kernel }), |(_, obstacle)| Err(obstacle))
}

impl Simplifier<'_> {
    /// Gives the statements that copy the parameters which the kernel changes.
    fn signature(&mut self, function: &Function, launched: &Launched) -> Done<Vec<Stmt>> {
        if function.parameters.len() != launched.buffers.len() {
            return self.refuse("the launch does not have the kernel's arguments");
        }
        for (text, at) in &self.unit.pragmas {
            self.at = at.clone();
            self.pragma(text)?;
        }
        self.at = function.at.clone();
        let mut copies = Vec::new();
        for (&old, buffer) in function.parameters.iter().zip(&launched.buffers) {
            let id = self.new_variable(old)?;
            self.kernel.parameters.push(id);
            self.kernel.buffers.extend(buffer.map(|buffer| (id, buffer)));
            if calls::may_change(function, old) {
                let (value, copy) = (self.kernel.read(id), self.new_variable(old)?);
                copies.push(Stmt::Declare(copy, Some(value)));
            }
        }
        for (letter, &group) in ["x", "y", "z"].iter().zip(&launched.groups) {
            let [id, local_id, group_id, items] = ["id", "local", "group", "items"]
                .map(|name| self.kernel.add(&format!("{name}_{letter}"), Type::INT));
            let has_offset = launched.offsets.get(self.kernel.axes.len()) == Some(&true);
            let offset =
                has_offset.then(|| self.kernel.add(&format!("offset_{letter}"), Type::INT));
            self.kernel.parameters.extend(offset);
            self.kernel.axes.push(Axis { id, local_id, group_id, items, offset, group });
        }
        Ok(copies)
    }

    fn function_body(&mut self, function: &Function, out: &mut Vec<Stmt>) -> Done {
        let is_hint = |attribute: &&String| HINTS.iter().any(|hint| attribute.contains(hint));
        if let Some(attribute) = function.attributes.iter().find(|it| !is_hint(it)) {
            return Err(function.at.obstacle(format!("the effect of `{attribute}` is not known")));
        }
        let body = function.body.as_ref().map_err(Obstacle::clone)?;
        self.frame.returned = Some(self.flag("returned", out));
        self.list(&body.iter().collect::<Vec<&tree::Stmt>>(), out).map(drop)
    }

    /// Makes the counterpart of one of the unit's variables.
    fn new_variable(&mut self, old: VariableId) -> Done<VariableId> {
        let model = self.unit.variable(old);
        let refuse = |what: &str| Err(model.at.obstacle(format!("`{}` is {what}", model.name)));
        match &model.ty.ty {
            Type::Opaque(name) if name.contains("read_write") => {
                return refuse("an image that is both read and written");
            }
            ty @ Type::Opaque(_) if !ty.is_image() && !ty.is_sampler() => {
                return refuse("an event, a pipe or an atomic");
            }
            _ => {}
        }
        if model.ty.is_volatile {
            return refuse("volatile");
        }
        let is_private = model.ty.space.is_none_or(|space| space == AddressSpace::Private);
        if is_private && model.attributes.iter().any(|it| it.contains("aligned")) {
            return refuse("aligned by an attribute, which would hold for one lane only");
        }
        let spaces = [model.ty.space, model.ty.ty.pointee().and_then(|pointee| pointee.space)];
        if spaces.contains(&Some(AddressSpace::Local)) {
            self.communicate(format!("work-items share `{}` in local memory", model.name));
        }
        let id = self.kernel.add_like(model);
        if let Type::Pointer(_) = model.ty.ty {
            self.kernel.variables[id.0].ty.is_restrict = false;
        }
        self.frame.variables.insert(old, self.kernel.read(id));
        Ok(id)
    }

    fn flag(&mut self, name: &str, out: &mut Vec<Stmt>) -> VariableId {
        let id = self.kernel.add(name, Type::INT);
        out.push(Stmt::Declare(id, Some(Expr::int(0))));
        id
    }

    fn pragma(&mut self, text: &str) -> Done {
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [_, "FP_CONTRACT", state] => self.kernel.forbids_contraction |= state == "OFF",
            ["OPENCL", "EXTENSION", ..] | ["once"] | [_, "diagnostic", ..] => {}
            _ => return self.refuse(format!("the effect of `#pragma {text}` is not known")),
        }
        Ok(())
    }

    fn communicate(&mut self, reason: String) {
        self.kernel.communicates.get_or_insert(self.at.obstacle(reason));
    }

    fn refuse<T>(&self, reason: impl Into<String>) -> Done<T> {
        Err(self.at.obstacle(reason))
    }

    /// Runs one step of the walk, within the limits on size.
    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Done<T>) -> Done<T> {
        (self.nodes, self.depth) = (self.nodes + 1, self.depth + 1);
        if self.nodes > MOST_NODES || self.depth > DEEPEST {
            return self.refuse("with its helpers inlined, the kernel is too large to rewrite");
        }
        let done = step(self);
        self.depth -= 1;
        done
    }
}
