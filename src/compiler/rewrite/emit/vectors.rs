//! Loads and stores of neighbouring elements, as one vector.

use super::lanes::Lanes;
use super::print::space_name;
use super::{Emitted, Vector};
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::analysis::form::Atom;
use crate::compiler::rewrite::analysis::memory::Root;
use crate::compiler::rewrite::analysis::varying::Axes;
use crate::compiler::rewrite::kernel::Kernel;
use crate::spec::element::ElementType;

pub const COMMON_MACROS: &str = "\
#define $JOIN(name, width) name##width
#define $WIDE(name, width) $JOIN(name, width)
";

/// The macros that move `width` elements between an array and a buffer.
pub fn macros(suffix: &str, width: &str) -> String {
    format!(
        "#if {width} == 1\n\
         #define $LOAD{suffix}(type, to, from, is_aligned) *(to) = *(from)\n\
         #define $STORE{suffix}(type, to, from, is_aligned) *(to) = *(from)\n\
         #else\n\
         #define $LOAD{suffix}(type, to, from, is_aligned) $WIDE(vstore, {width})( \\\n    \
             is_aligned ? *(const $WIDE(type, {width}) *)(from) : $WIDE(vload, {width})(0, from), 0, to)\n\
         #define $STORE{suffix}(type, to, from, is_aligned) \\\n    \
             if (is_aligned) *($WIDE(type, {width}) *)(to) = $WIDE(vload, {width})(0, from); \\\n    \
             else $WIDE(vstore, {width})($WIDE(vload, {width})(0, from), 0, to)\n\
         #endif\n"
    )
}

/// Lines that clear the variable `fits` unless what the spec says of alignment is true of this launch.
pub fn alignment_checks(kernel: &Kernel, emitted: &Emitted, fits: &str) -> String {
    let name = |atom: &Atom| match atom {
        Atom::Scalar(id) => format!("(uint){}", kernel.variable(*id).name),
        Atom::Symbol(name) => format!("(uint){name}"),
        _ => unreachable!("a factor has only given atoms"),
    };
    let check = |Vector { buffer, element, width, aligned, .. }: &Vector| {
        let (is_aligned, factors) = aligned.as_ref()?;
        let factors = factors.iter().filter(|factor| factor.as_number().is_none());
        let factors = factors.map(|factor| format!("{} % {width} == 0", factor.text(name)));
        let pointers = kernel.buffers.iter().filter(|(_, it)| *it == buffer).map(|(id, _)| {
            format!(
                "(size_t){} % ({width} * sizeof({})) == 0",
                kernel.variable(*id).name,
                element.c_name()
            )
        });
        let all: Vec<String> = pointers.chain(factors).collect();
        Some(format!("#if {is_aligned}\n{fits} &= {};\n#endif\n", all.join(" && ")))
    };
    emitted.vectors.iter().filter_map(check).collect()
}

/// The accesses in an expression that are made whenever it is evaluated, each after those in it.
pub fn certain_loads(expr: &Expr) -> Vec<&Expr> {
    let parts = match expr.kind {
        ExprKind::Conditional | ExprKind::Binary("&&" | "||") => &expr.parts[..1],
        ExprKind::AddressOf => &[],
        _ => &expr.parts[..],
    };
    let inner = parts.iter().flat_map(certain_loads);
    inner.chain(expr.is_through_pointer().then_some(expr)).collect()
}

impl Lanes<'_> {
    /// The buffer and the element, if an access moves on by one element along an atom.
    pub fn contiguous(&self, access: &Expr, along: &Atom) -> Option<(usize, ElementType)> {
        let (Root::Buffer(buffer), Type::Scalar(element)) =
            (self.memory.around(access), &access.ty)
        else {
            return None;
        };
        let is_vector = *element != ElementType::F16 && self.addresses.is_contiguous(access, along);
        is_vector.then_some((buffer, *element))
    }

    pub fn contiguous_axis(&self, access: &Expr) -> Option<usize> {
        (0..self.suffixes.len()).find(|&axis| self.contiguous(access, &Atom::Lane(axis)).is_some())
    }

    /// Notes a contiguous access, and gives the first and the last argument of the macro that makes it.
    pub fn vector(&mut self, access: &Expr, along: &Atom, width: &str) -> Option<(String, String)> {
        let (buffer, element) = self.contiguous(access, along)?;
        let factors = self.addresses.offset(access)?.split(along).1.given_factors();
        let may_align =
            factors.iter().all(|factor| factor.as_number().is_none_or(|it| it % 2 == 0));
        let vectors = &mut self.emitted.vectors;
        let is_same = |other: &Vector| {
            (other.buffer, other.element, &*other.width) == (buffer, element, width)
                && other.aligned.as_ref().map(|(_, factors)| factors)
                    == may_align.then_some(&factors)
        };
        let place = vectors.iter().position(is_same).unwrap_or_else(|| {
            let shape = if self.reshapes_loops { "" } else { "IS_" };
            let aligned = may_align
                .then(|| (format!("${shape}ALIGNED_{}", vectors.len() + 1), factors.clone()));
            vectors.push(Vector {
                buffer,
                element,
                width: width.into(),
                aligned,
                is_repeated: false,
            });
            vectors.len() - 1
        });
        vectors[place].is_repeated |= self.depth > 0;
        let space = space_name(access.parts[0].ty.pointee()?.space);
        let is_aligned = vectors[place].aligned.as_ref().map_or("0", |(name, _)| name);
        Some((format!("{space}{}", element.c_name()), is_aligned.into()))
    }

    /// Declares an array for an access's elements, with `last` as its last bound. Gives the name, with
    /// the subscripts of the other axes.
    pub fn array_for(&mut self, access: &Expr, others: Axes, last: &str) -> String {
        let pointer = access.variables().next().map_or("value", |id| self.print.name(id));
        let array = self.emitted.temporary(&pointer.to_lowercase());
        let declarator = format!("{array}{}{last}", self.bounds(others));
        self.out.line(self.print.declarator(&access.ty.clone().into(), &declarator) + ";");
        array + &self.subscripts(others)
    }

    /// Loads as vectors what the lanes of an expression read side by side.
    pub fn load_ahead(&mut self, expr: &Expr) {
        for load in certain_loads(expr) {
            let Some(axis) = self.contiguous_axis(load) else { continue };
            let (suffix, others) = (self.suffixes[axis], self.varying.of_expr(load) & !(1 << axis));
            let Some((ty, is_aligned)) =
                self.vector(load, &Atom::Lane(axis), &format!("$WIDTH{suffix}"))
            else {
                continue;
            };
            let to =
                self.array_for(load, others, &self.bounds(1 << axis)) + &self.subscripts(1 << axis);
            let from = self.print.address(load, &|it| self.in_lane(it));
            let each = self.each(others);
            self.out.line(format!(
                "{each}$EACH_RUN{suffix} $LOAD{suffix}({ty}, &{to}, {from}, {is_aligned});"
            ));
            self.loaded.insert(load, to);
        }
    }

    /// Every lane works out its value before any stores one, so that no load waits for a store.
    pub fn store(&mut self, target: &Expr, value: &Expr, axes: Axes) {
        let axis = self.contiguous_axis(target).filter(|_| axes == self.varying.of_expr(target));
        let last = axis.map_or(0, |axis| 1 << axis);
        let kept =
            self.array_for(target, axes & !last, &self.bounds(last)) + &self.subscripts(last);
        self.out.line(format!("{}{kept} = {};", self.each(axes), self.expr(value)));
        let vector = axis.and_then(|axis| {
            let suffix = self.suffixes[axis];
            Some((suffix, self.vector(target, &Atom::Lane(axis), &format!("$WIDTH{suffix}"))?))
        });
        let line = match vector {
            Some((suffix, (ty, is_aligned))) => {
                let to = self.print.address(target, &|it| self.in_lane(it));
                format!("$EACH_RUN{suffix} $STORE{suffix}({ty}, {to}, &{kept}, {is_aligned});")
            }
            None => format!("{}{} = {kept};", self.each(last), self.expr(target)),
        };
        self.out.line(self.each(axes & !last) + &line);
    }
}
