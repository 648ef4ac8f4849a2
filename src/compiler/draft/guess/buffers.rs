//! Each buffer's role and length.

use super::Guess;
use super::content::Init;
use crate::compiler::draft::layout::Form;
use crate::compiler::draft::poly::{Atom, Operation, Poly};
use crate::compiler::draft::trace::{Access, Meaning, Usage, larger};
use crate::compiler::front::types::AddressSpace;

/// What a buffer that proved too short gets beyond its multiple, in elements.
const SPARE: i64 = 1024;

#[derive(PartialEq)]
pub(super) struct Buffer {
    pub role: &'static str,
    /// In the units of its layout.
    pub len: Poly,
    /// Its content and the reason for it, if its integers are indices.
    pub indices: Option<(Init, &'static str)>,
    /// Where those end.
    pub range: Poly,
    /// `len` follows from the kernel's indices.
    pub is_bounded: bool,
    /// Work-items find their places in it through an atomic counter.
    pub is_any_order: bool,
}

impl Guess<'_> {
    pub(super) fn find_buffers(&mut self) -> Result<(), String> {
        let formals = self.formals.iter().enumerate();
        for (place, (name, formal)) in formals.filter(|(_, (_, formal))| formal.is_pointer) {
            let factor = self.guesses.longer.get(name).copied();
            if formal.space == AddressSpace::Local {
                let group =
                    self.axes.iter().fold(formal.bytes.into(), |all: Poly, a| &all * &a.local);
                let bytes = self.local_reach(place).filter(|bytes| self.value(bytes) > 0);
                self.draft.unsettled.unbounded.extend(bytes.is_none().then(|| name.clone()));
                self.draft.unsettled.buffers.push(name.clone());
                // A scan keeps two values for each work-item.
                let bytes = bytes.unwrap_or(&group * &2.into());
                self.scratch.insert(place, &bytes * &factor.unwrap_or(1).min(4).into());
                continue;
            }
            let len = self.reach(place);
            if len.is_none() {
                self.doubt(format!(
                    "how far the kernel reaches into `{name}` is not known: set its `len`"
                ));
                self.draft.unsettled.unbounded.push(name.clone());
            }
            let len = len.filter(|len| self.value(len) > 0);
            let (is_bounded, each) =
                (len.is_some() && factor.is_none(), Poly::from(formal.bytes / formal.unit_bytes()));
            let len = len.unwrap_or_else(|| match formal.space {
                AddressSpace::Constant => &each * &(1024 / formal.bytes).max(1).into(),
                _ => {
                    // Groups that share out the work themselves say nothing of its size.
                    let is_by_groups = self.axes.iter().all(|axis| axis.counts_groups);
                    let size = self.integers.iter().find(|it| is_by_groups && self.is_large(it));
                    &each
                        * &size.map_or(self.elements(), |size| {
                            larger(self.elements(), Poly::name(size))
                        })
                }
            });
            let len = match factor {
                Some(factor) => {
                    &(&len * &factor.into()) + &(SPARE / (formal.unit_bytes() / 4).max(1)).into()
                }
                None => len,
            };
            let is_ticket = |atom| matches!(self.trace.meaning(atom), Some(Meaning::Ticket));
            let is_any_order = self.guesses.any_order.contains(name)
                || self.uses(place).any(|it| it.writes() && it.offset.factors().any(is_ticket));
            let (role, range) = (self.role(place), 0.into());
            self.buffers.insert(
                place,
                Buffer { role, len, indices: None, range, is_bounded, is_any_order },
            );
            self.check_order(place);
        }
        self.require_an_output()?;
        self.find_indices();
        Ok(())
    }

    fn require_an_output(&mut self) -> Result<(), String> {
        let is_written = |form: &Form| matches!(form, Form::Image { role: "out" | "inout", .. });
        if self.buffers.values().any(|buffer| buffer.role != "in")
            || self.formals.iter().any(|(_, formal)| is_written(&formal.form))
        {
            return Ok(());
        }
        let last = self.buffers.keys().copied().rfind(|&place| !self.is_read_only(place));
        let last = last.ok_or("it writes to no buffer, so no result could be checked")?;
        self.buffers.entry(last).and_modify(|buffer| buffer.role = "inout");
        self.doubt("no write to a buffer was found: set the `role` of each".into());
        Ok(())
    }

    pub(super) fn is_read_only(&self, place: usize) -> bool {
        let formal = &self.formals[place].1;
        formal.is_const || formal.space == AddressSpace::Constant
    }

    /// All that the launch runs over.
    pub(super) fn elements(&self) -> Poly {
        self.axes.iter().fold(1.into(), |all: Poly, axis| &all * &axis.extent)
    }

    pub(super) fn uses(&self, place: usize) -> impl Iterator<Item = &Access> {
        self.trace.accesses.iter().filter(move |access| access.argument == place)
    }

    fn role(&self, place: usize) -> &'static str {
        match self.uses(place).any(Access::writes) {
            // A cast may drop the `const`.
            false if self.is_read_only(place) => "in",
            _ if self.trace.is_partial || self.guesses.inout.contains(&self.formals[place].0) => {
                "inout"
            }
            true if self.uses(place).all(|access| access.usage == Usage::Write) => "out",
            true => "inout",
            false => "in",
        }
    }

    /// The bytes of a `local` argument up to the end of the furthest access.
    fn local_reach(&self, place: usize) -> Option<Poly> {
        let ends =
            self.uses(place).map(|at| self.least_bound(&(&at.offset + &at.width), &at.facts));
        self.furthest(ends.collect::<Option<_>>()?)
    }

    /// The elements of a buffer up to the end of the furthest access.
    fn reach(&mut self, place: usize) -> Option<Poly> {
        let (mut ends, mut multiples) = (Vec::<Poly>::new(), Vec::new());
        for access in self.uses(place) {
            let end = &access.offset + &access.width;
            let mut bound = self.bound(&end, &access.facts)?;
            // A loop over tiles that has no bounds check within needs whole tiles.
            let tiled = self.tiled_loops(access);
            let facts = tiled.iter().map(|(fact, _, step)| &(fact + step) - &1.into());
            let whole = self.bound(&end, &facts.chain(access.facts.clone()).collect::<Vec<_>>())?;
            if self.value(&whole) < self.value(&bound)
                && (self.has_setting(&bound) || self.trace.cooperates && whole.is_positive())
            {
                multiples
                    .extend(tiled.into_iter().map(|(_, end, step)| (end, self.resolved(&step))));
                bound = whole;
            }
            ends.push(tidy(
                bound.apply(Operation::Ceil, &self.formals[place].1.unit_bytes().into()),
            ));
        }
        self.multiples.extend(multiples);
        Some(self.furthest(ends).unwrap_or_default())
    }

    /// The conditions of the form `step * turn < end`, each with its end and its step.
    fn tiled_loops(&self, access: &Access) -> Vec<(Poly, Poly, Poly)> {
        let of = |fact: &Poly| {
            let turn = access.loops.iter().find(|turn| fact.factors().max() == Some(turn))?;
            let (step, rest) = fact.divide(&turn.clone().into());
            let (end, named) = (&Poly::from(1) - &rest, self.resolved(&step));
            let is_named = |poly: &Poly| poly.atoms().len() == poly.names().count();
            (is_named(&end) && is_named(&named) && self.value(&named) > 1)
                .then(|| (fact.clone(), end, step))
        };
        access.facts.iter().filter_map(of).collect()
    }

    /// Notes accesses that no length can make right.
    fn check_order(&mut self, place: usize) {
        let name = &self.formals[place].0;
        let is_before_start = self.uses(place).any(|access| self.is_before_start(access, &[0; 3]));
        let is_shared = self.trace.dimensions > 0
            && self.uses(place).any(|access| {
                let mut roots = access.polys().flat_map(|poly| self.trace.roots(poly));
                access.usage == Usage::Write
                    && access.sources.contains(&Atom::Range(place))
                    && !roots.any(|atom| atom.is_id())
            });
        if is_before_start {
            self.doubt(format!(
                "the first work-items seem to reach before the start of `{name}`: give the launch \
                 the `offset`, and the integers the values, that your program does"
            ));
        }
        if is_shared {
            self.doubt(format!(
                "work-items seem to update the same elements of `{name}` with no atomics, so each \
                 run may give another result: fix the kernel"
            ));
        }
    }

    fn furthest(&self, ends: Vec<Poly>) -> Option<Poly> {
        // An integer may be 0, where a product of it is smaller than its other factors.
        let covers =
            |a: &Poly, b: &Poly| a.covers(b) || (a.outgrows(b) && self.value(a) >= self.value(b));
        let mut kept = Vec::<Poly>::new();
        for end in ends.iter().flat_map(Poly::cases) {
            if !kept.iter().any(|other| covers(other, &end)) {
                kept.retain(|other| !covers(&end, other));
                kept.push(end);
            }
        }
        kept.into_iter().reduce(larger)
    }
}

/// A length with its untouched border put back, as in `w * h` for `w * h - w - 1`.
fn tidy(len: Poly) -> Poly {
    let whole = len.only(|_, sign| sign > 0);
    if whole.constant() == 0 && whole.is_one_term() { whole } else { len }
}
