//! Where each access to memory goes, as a form. Strides, alignment and constants follow from that.

use super::form::{Atom, Form};
use super::loops::inductions;
use super::memory::{Memory, Root, Roots, assigned, overlap};
use super::varying::Varying;
use crate::compiler::front::tree::{Expr, ExprKind, VariableId};
use crate::compiler::rewrite::exprs::is_wide_integer;
use crate::compiler::rewrite::kernel::{Kernel, Loop, Stmt};
use std::collections::{BTreeMap, BTreeSet};

/// A form with more atoms than this is not worth knowing.
const MOST_ATOMS: usize = 48;

/// It knows expressions and loops by where they lie, so it borrows the kernel.
pub struct Addresses<'a> {
    kernel: &'a Kernel,
    memory: &'a Memory,
    varying: &'a dyn Fn(VariableId) -> u8,
    /// In elements from the start of the buffer.
    offsets: BTreeMap<*const Expr, Form>,
    /// Each loop's `Turn`, and its condition's right side less its left at the start.
    loops: BTreeMap<*const Loop, (Atom, Option<Form>)>,
    /// What each `Other` may depend on.
    others: Vec<BTreeSet<Atom>>,
    /// The arguments that bound loops, or scale or divide indices.
    pub shaping: BTreeSet<VariableId>,
    values: BTreeMap<VariableId, Form>,
    /// The `Turn`s of the loops around the statement at hand.
    around: Vec<Atom>,
    written: Roots,
}

impl<'a> Addresses<'a> {
    /// `ids` are the variables that number the lanes, axis by axis. A shared loop's counter is one too.
    pub fn of(
        kernel: &'a Kernel,
        memory: &'a Memory,
        varying: &'a dyn Fn(VariableId) -> u8,
        ids: &[VariableId],
    ) -> Addresses<'a> {
        let given = kernel.parameters.iter().copied().chain(kernel.axes.iter().map(|it| it.items));
        let mut values: BTreeMap<_, _> = given
            .filter(|&id| kernel.type_of(id).is_integer())
            .map(|id| (id, Form::atom(Atom::Scalar(id))))
            .collect();
        values.extend(kernel.buffers.keys().map(|&id| (id, Form::default())));
        values.extend(ids.iter().enumerate().map(|(axis, &id)| (id, Form::atom(Atom::Lane(axis)))));
        let (offsets, loops, others, shaping, around) = Default::default();
        let written = memory.written_in(&kernel.body);
        let mut addresses = Addresses {
            kernel,
            memory,
            varying,
            offsets,
            loops,
            others,
            shaping,
            values,
            around,
            written,
        };
        for &id in &kernel.changing {
            let form = addresses.other(BTreeSet::new());
            addresses.values.entry(id).and_modify(|known| *known = form);
        }
        for id in kernel.axes.iter().flat_map(|it| [it.id, it.local_id, it.group_id]) {
            let form = addresses.unknown(id);
            addresses.values.entry(id).or_insert(form);
        }
        addresses.list(&kernel.body);
        addresses
    }

    pub fn offset(&self, access: &Expr) -> Option<&Form> {
        self.offsets.get(&std::ptr::from_ref(access))
    }

    pub fn turn(&self, it: &Loop) -> Option<&Atom> {
        self.loops.get(&std::ptr::from_ref(it)).map(|(turn, _)| turn)
    }

    /// How far a loop's counter has to go, if the host knows that.
    pub fn reach(&self, it: &Loop) -> Option<&Form> {
        let reach = self.loops.get(&std::ptr::from_ref(it))?.1.as_ref();
        reach.filter(|reach| reach.atoms().all(Atom::is_given))
    }

    /// How many elements an access moves on when `along` grows by one.
    pub fn stride(&self, access: &Expr, along: &Atom) -> Option<Form> {
        let (stride, rest) = self.offset(access)?.split(along);
        let is_linear = [&stride, &rest].iter().all(|form| !self.causes(form).contains(along));
        is_linear.then_some(stride)
    }

    pub fn is_contiguous(&self, access: &Expr, along: &Atom) -> bool {
        self.stride(access, along) == Some(Form::number(1))
    }

    /// The atoms that a form depends on, with what lies behind each `Other`.
    fn causes(&self, form: &Form) -> BTreeSet<Atom> {
        let behind = |atom: &Atom| match atom {
            Atom::Other(place) => self.others[*place].clone(),
            known => BTreeSet::from([known.clone()]),
        };
        form.atoms().flat_map(behind).collect()
    }

    fn other(&mut self, causes: BTreeSet<Atom>) -> Form {
        self.others.push(causes);
        Form::atom(Atom::Other(self.others.len() - 1))
    }

    /// For a variable of which nothing is known here.
    fn unknown(&mut self, id: VariableId) -> Form {
        let axes = (self.varying)(id);
        let lanes = (0..3).filter(|axis| axes >> axis & 1 == 1).map(Atom::Lane);
        self.other(lanes.chain(self.around.iter().cloned()).collect())
    }

    fn forget(&mut self, list: &[Stmt]) {
        for id in assigned(list) {
            let form = self.unknown(id);
            self.values.insert(id, form);
        }
    }

    fn list(&mut self, list: &[Stmt]) {
        for stmt in list {
            match stmt {
                Stmt::Declare(id, Some(value)) => self.assign(*id, value),
                Stmt::Assign(Expr { kind: ExprKind::Variable(id), .. }, value) => {
                    self.assign(*id, value)
                }
                Stmt::If(condition, then, otherwise) => {
                    self.form(condition);
                    let before = self.values.clone();
                    self.list(then);
                    self.values = before;
                    self.list(otherwise);
                    self.forget(stmt.as_list());
                }
                Stmt::Loop(it) => self.repetition(it),
                Stmt::Shared(it) => {
                    let (first, turns) = (self.form(&it.first), self.form(&it.turns));
                    self.note_shaping(&turns);
                    self.values.insert(it.counter, first.plus(&Form::atom(Atom::Lane(0))));
                    self.list(&it.body);
                    self.forget(stmt.as_list());
                }
                _ => {
                    stmt.exprs().into_iter().for_each(|expr| drop(self.form(expr)));
                    self.forget(stmt.as_list());
                }
            }
        }
    }

    fn assign(&mut self, id: VariableId, value: &Expr) {
        let form = self.form(value);
        let form = self.converted(form, value, &self.kernel.read(id));
        self.values.insert(id, form);
    }

    fn converted(&mut self, form: Form, from: &Expr, to: &Expr) -> Form {
        let is_exact = match (from.ty.pointee(), to.ty.pointee()) {
            (Some(from), Some(to)) => from.ty == to.ty,
            _ => from.ty.is_integer() && is_wide_integer(&to.ty),
        };
        if is_exact { form } else { self.other(self.causes(&form)) }
    }

    fn repetition(&mut self, it: &Loop) {
        self.list(&it.start);
        let sides: Vec<Form> = it.condition.parts.iter().map(|side| self.form(side)).collect();
        sides.iter().for_each(|side| self.note_shaping(side));
        let turn = Atom::Turn(self.loops.len());
        let reach = if let [left, right] = &sides[..] { Some(right.minus(left)) } else { None };
        self.loops.insert(it, (turn.clone(), reach));
        let mut moving = Vec::new();
        for induction in inductions(it, self.memory) {
            let first = self.form(&self.kernel.read(induction.variable));
            let moved = self.form(induction.step).times(&Form::atom(turn.clone()));
            let now =
                if induction.operator == "+" { first.plus(&moved) } else { first.minus(&moved) };
            moving.push((induction.variable, now));
        }
        self.around.push(turn);
        self.forget(&it.body);
        self.values.extend(moving);
        self.form(&it.condition);
        self.list(&it.body);
        self.around.pop();
        self.forget(&it.body);
    }

    fn note_shaping(&mut self, form: &Form) {
        for atom in self.causes(form) {
            if let Atom::Scalar(id) = atom {
                self.shaping.insert(id);
            }
        }
    }

    /// For a pointer, its offset. It notes each access on the way.
    fn form(&mut self, expr: &Expr) -> Form {
        let parts: Vec<Form> = expr.parts.iter().map(|part| self.form(part)).collect();
        let is_ring = is_wide_integer(&expr.ty) || expr.ty.pointee().is_some();
        let is_plain = |part: &Expr| part.ty.is_integer() || part.ty == expr.ty;
        let is_ring = is_ring && expr.parts.iter().all(is_plain);
        let known = match (&expr.kind, &parts[..]) {
            (ExprKind::Integer(_, value), _) => Some(Form::number(*value as i32)),
            (ExprKind::Symbol(name), _) => Some(Form::atom(Atom::Symbol(name.clone()))),
            (ExprKind::Variable(id), _) => {
                let known = self.values.get(id).filter(|_| !self.memory.escaping.contains(id));
                return known.cloned().unwrap_or_else(|| self.unknown(*id));
            }
            (ExprKind::Cast, [from]) => return self.converted(from.clone(), &expr.parts[0], expr),
            (ExprKind::Binary("+"), [a, b]) if is_ring => Some(a.plus(b)),
            (ExprKind::Binary("-"), [a, b]) if is_ring => Some(a.minus(b)),
            (ExprKind::Binary("*"), [a, b]) if is_ring => Some(a.times(b)),
            (ExprKind::Unary("-"), [a]) if is_ring => Some(Form::default().minus(a)),
            (ExprKind::Binary("<<"), [a, b]) if is_ring => {
                let shift = b.as_number().filter(|shift| (0..31).contains(shift));
                shift.map(|shift| a.times(&Form::number(1 << shift)))
            }
            (ExprKind::Binary("/" | "%"), [_, divisor]) if is_ring => {
                self.note_shaping(divisor);
                None
            }
            (ExprKind::AddressOf, _) => self.offset(&expr.parts[0]).cloned(),
            _ if expr.is_through_pointer() => {
                let offset = parts.iter().fold(Form::default(), |sum, part| sum.plus(part));
                for product in offset.products().filter(|product| product.len() > 1) {
                    let given = product.iter().filter(|atom| atom.is_given());
                    given.for_each(|atom| self.note_shaping(&Form::atom(atom.clone())));
                }
                self.offsets.insert(expr, offset);
                None
            }
            _ => None,
        };
        known.filter(|form| form.atoms().count() <= MOST_ATOMS).unwrap_or_else(|| {
            let mut causes: BTreeSet<Atom> =
                parts.iter().flat_map(|part| self.causes(part)).collect();
            if let Some(root) = self.memory.touched_by(expr) {
                // What is loaded tells nothing of the arguments in its address.
                causes.retain(|atom| !atom.is_given());
                if matches!(root, Root::Variable(_)) || overlap(&[root].into(), &self.written) {
                    causes.extend(self.around.iter().cloned());
                }
            }
            self.other(causes)
        })
    }
}

/// For `Addresses::of`.
pub fn axes_of(varying: &[Varying]) -> impl Fn(VariableId) -> u8 {
    |id| varying.iter().fold(0, |axes, varying| axes | varying.of_variable(id))
}
