//! Loads and stores of neighbouring elements, as one vector.

use super::lanes::{Known, Lanes};
use super::print::space_name;
use super::{Emitted, Vector};
use crate::compiler::front::tree::Expr;
use crate::compiler::rewrite::analysis::form::Atom;
use crate::compiler::rewrite::analysis::memory::Root;
use crate::compiler::rewrite::analysis::packing::packable;
use crate::compiler::rewrite::analysis::varying::Axes;
use crate::compiler::rewrite::kernel::{Kernel, Stmt};
use crate::spec::element::ElementType;

/// How many accesses outside a loop one inside it counts for.
const LOOP_WEIGHT: f64 = 16.0;

/// Lines that clear the variable `fits` unless what the spec says of alignment is true of this launch.
pub fn alignment_checks(kernel: &Kernel, emitted: &Emitted, fits: &str) -> String {
    let name = |atom: &Atom| match atom {
        Atom::Scalar(id) => format!("(uint){}", kernel.variable(*id).name),
        Atom::Symbol(name) => format!("(uint){name}"),
        _ => unreachable!("a factor has only given atoms"),
    };
    let check = |vector: &Vector| {
        let ((is_aligned, factors), width) = (vector.aligned.as_ref()?, vector.width());
        let factors = factors.iter().filter(|factor| factor.as_number().is_none());
        let factors = factors.map(|factor| format!("{} % {width} == 0", factor.text(name)));
        let pointers =
            kernel.buffers.iter().filter(|(_, it)| **it == vector.buffer).map(|(id, _)| {
                let (pointer, element) = (&kernel.variable(*id).name, vector.element.c_name());
                format!("(size_t){pointer} % sizeof($WIDE{}({element})) == 0", vector.suffix)
            });
        let all: Vec<String> = pointers.chain(factors).collect();
        Some(format!("#if {is_aligned}\n{fits} &= {};\n#endif\n", all.join(" && ")))
    };
    emitted.vectors.iter().filter_map(check).collect()
}

impl Known<'_> {
    /// The buffer and the element, if an access moves on by one element along an atom.
    fn contiguous(&self, access: &Expr, along: &Atom) -> Option<(usize, ElementType)> {
        let Root::Buffer(buffer) = self.memory.around(access) else { return None };
        Some((
            buffer,
            packable(&access.ty).filter(|_| self.addresses.is_contiguous(access, along))?,
        ))
    }

    pub fn contiguous_axis(&self, access: &Expr) -> Option<usize> {
        (0..self.suffixes.len()).find(|&axis| self.contiguous(access, &Atom::Lane(axis)).is_some())
    }

    /// The axis along which most accesses are contiguous, or else the first.
    pub fn main_axis(&self, list: &[Stmt]) -> usize {
        let weights: Vec<f64> =
            (0..self.suffixes.len()).map(|axis| self.weight(list, axis)).collect();
        (0..weights.len()).rev().max_by(|&a, &b| weights[a].total_cmp(&weights[b])).unwrap_or(0)
    }

    fn weight(&self, list: &[Stmt], axis: usize) -> f64 {
        let of = |stmt: &Stmt| {
            let nodes = stmt.exprs().into_iter().flat_map(Expr::nodes);
            let own =
                nodes.filter(|it| self.addresses.is_contiguous(it, &Atom::Lane(axis))).count();
            let inner: f64 = stmt.lists().into_iter().map(|inner| self.weight(inner, axis)).sum();
            own as f64 + inner * if matches!(stmt, Stmt::Loop(_)) { LOOP_WEIGHT } else { 1.0 }
        };
        list.iter().map(of).sum()
    }

    /// A name for a copy of what an access reaches.
    pub fn name_for(&self, access: &Expr) -> String {
        access.variables().next().map_or("value", |id| self.print.name(id)).to_lowercase()
    }
}

impl Lanes<'_> {
    /// Notes a contiguous access, and gives the macros that load and store it.
    pub fn vector(
        &mut self,
        access: &Expr,
        along: &Atom,
        suffix: &'static str,
    ) -> Option<(String, String)> {
        let (buffer, element) = self.contiguous(access, along)?;
        let space = space_name(access.parts[0].ty.pointee()?.space);
        let factors = self.addresses.offset(access)?.split(along).1.given_factors();
        let may_align =
            factors.iter().all(|factor| factor.as_number().is_none_or(|it| it % 2 == 0));
        let Emitted { vectors, shape, .. } = &mut *self.emitted;
        let is_same = |other: &Vector| {
            (other.buffer, other.element, other.suffix, other.space)
                == (buffer, element, suffix, space)
                && other.aligned.as_ref().map(|(_, factors)| factors)
                    == may_align.then_some(&factors)
        };
        let place = vectors.iter().position(is_same).unwrap_or_else(|| {
            let aligned =
                may_align.then(|| (format!("$ALIGNED_{shape}_{}", vectors.len()), factors.clone()));
            vectors.push(Vector { buffer, element, space, suffix, aligned, is_repeated: false });
            vectors.len() - 1
        });
        vectors[place].is_repeated |= self.depth > 0;
        Some(match &vectors[place].aligned {
            Some((name, _)) => (format!("{name}_GET"), format!("{name}_PUT")),
            None => (format!("$GET{suffix}"), format!("$PUT{suffix}")),
        })
    }

    /// For an expression that is worked out lane by lane: loads as vectors what lanes read side by side.
    pub fn load_ahead(&mut self, expr: &Expr) {
        for load in expr.certain_loads() {
            let Some(axis) = self.contiguous_axis(load) else { continue };
            let (suffix, axes, last) = (self.suffixes[axis], self.varying.of_expr(load), 1 << axis);
            let Some((get, _)) = self.vector(load, &Atom::Lane(axis), suffix) else { continue };
            let array = self.array(
                &self.name_for(load),
                &load.ty,
                axes & !last,
                &self.for_axes(last, "BOUND"),
            );
            let (to, from) = (self.for_axes(last, "AT_FIRST"), self.at_first(load, last));
            self.out.line(self.each_run(
                axes,
                axis,
                &format!("$PUT{suffix}({array}{to}, {get}({from}));"),
            ));
            self.loaded.insert(load, array + &self.for_axes(last, "AT"));
        }
    }

    /// Every lane works out its value before any stores one, so that no load waits for a store.
    pub fn store(&mut self, target: &Expr, value: &Expr, axes: Axes) {
        let axis = self.contiguous_axis(target).filter(|_| axes == self.varying.of_expr(target));
        let put = axis.and_then(|axis| self.vector(target, &Atom::Lane(axis), self.suffixes[axis]));
        let Some((axis, (_, put))) = axis.zip(put) else {
            target.parts.iter().for_each(|part| self.load_ahead(part));
            let kept = self.keep_lanes(target, value, axes, 0);
            return self.out.line(self.each(axes, &format!("{} = {kept};", self.expr(target))));
        };
        let vector = if axis == self.main {
            let vector = self.vector_as(value, &target.ty);
            let mut vector = self.print.expr(&vector, &|_| None);
            if value.touches_memory() {
                let name = self.emitted.temporary(&self.name_for(target));
                self.declare_vectors(&target.ty, name.clone(), axes);
                let kept = name + &self.at_run(axes);
                self.out.line(self.each_run(axes, axis, &format!("{kept} = {vector};")));
                vector = kept;
            }
            vector
        } else {
            let kept = self.keep_lanes(target, value, axes, 1 << axis);
            format!("$GET{}({kept}{})", self.suffixes[axis], self.for_axes(1 << axis, "AT_FIRST"))
        };
        self.out.line(self.each_run(
            axes,
            axis,
            &format!("{put}({}, {vector});", self.at_first(target, 1 << axis)),
        ));
    }

    /// Puts each lane's value into an array, and gives that without its subscript for the axis `last`.
    fn keep_lanes(&mut self, target: &Expr, value: &Expr, axes: Axes, last: Axes) -> String {
        self.load_ahead(value);
        let array = self.array(
            &self.name_for(target),
            &target.ty,
            axes & !last,
            &self.for_axes(last, "BOUND"),
        );
        self.out.line(
            self.each(
                axes,
                &format!("{array}{} = {};", self.for_axes(last, "AT"), self.expr(value)),
            ),
        );
        array
    }
}
