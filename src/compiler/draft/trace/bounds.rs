//! The most that an index can be.
//!
//! Atoms that vary are taken out one at a time, the latest first, each by a fact that limits it or
//! by the launch's own sizes. Every way of doing so gives a bound.

use super::{Meaning, Trace};
use crate::compiler::draft::poly::{Atom, Operation, Poly};

/// Ends the search where there are very many ways.
const MOST_TRIES: usize = 400;
const MOST_COMPLEXITY: usize = 120;

struct Search<'a> {
    trace: &'a Trace,
    tries: usize,
}

impl Trace {
    /// Upper bounds that are the same for every work-item. There may be none.
    pub fn bounds(&self, poly: &Poly, facts: &[Poly]) -> Vec<Poly> {
        Search { trace: self, tries: 0 }.bounds(poly, facts)
    }
}

impl Search<'_> {
    fn bounds(&mut self, poly: &Poly, facts: &[Poly]) -> Vec<Poly> {
        let Some(atom) = poly.factors().max().filter(|atom| atom.varies()) else {
            return vec![poly.clone()];
        };
        self.tries += 1;
        let (times, rest) = poly.divide(&atom.clone().into());
        if self.tries > MOST_TRIES || poly.complexity() > MOST_COMPLEXITY || times.has(atom) {
            return Vec::new();
        }
        let at = |value: &Poly| &rest + &(&times * value);
        let falls = (&Poly::default() - &times).is_positive();
        let mut lesser = Vec::new();
        for fact in facts.iter().filter(|fact| fact.factors().max() == Some(atom)) {
            let (step, others) = fact.divide(&atom.clone().into());
            match times.exactly(&step) {
                Some(share) if share.is_positive() => lesser.push(poly - &(&share * fact)),
                _ if !falls && step.is_positive() && !step.varies() && !others.varies() => {
                    lesser.push(at(&(&Poly::default() - &others).apply(Operation::Floor, &step)));
                }
                _ => {}
            }
        }
        let below = |size: Atom| at(&(&Poly::from(size) - &1.into()));
        match (atom, self.trace.meaning(atom)) {
            _ if falls => lesser.push(rest.clone()),
            (&Atom::GlobalId(axis), _) => lesser.push(below(Atom::GlobalSize(axis))),
            (&Atom::LocalId(axis), _) => lesser.push(below(Atom::LocalSize(axis))),
            (&Atom::Group(axis), _) => lesser.push(below(Atom::Groups(axis))),
            (_, Some(&Meaning::Data(place))) => lesser.push(below(Atom::Range(place))),
            (_, Some(Meaning::AtMost(limits))) => lesser.extend(limits.iter().map(at)),
            (_, Some(Meaning::Quotient(a, b))) => {
                let dividends = self.bounds(a, facts);
                lesser.extend(dividends.iter().map(|a| at(&a.apply(Operation::Floor, b))));
            }
            (_, Some(Meaning::Either(options))) => {
                let each = options.iter().map(|(option, given)| {
                    self.bounds(option, &[given, facts].concat()).into_iter().next()
                });
                let each: Option<Vec<Poly>> = each.collect();
                lesser
                    .extend(each.and_then(|each| each.into_iter().reduce(larger)).map(|m| at(&m)));
            }
            _ => {}
        }
        let mut bounds: Vec<Poly> =
            lesser.iter().flat_map(|poly| self.bounds(poly, facts)).collect();
        // A fact that brings a later atom back in is used only once, so that the search ends.
        for (index, fact) in
            facts.iter().enumerate().filter(|(_, f)| f.factors().max() > Some(atom))
        {
            if let Some(share) = times.exactly(&fact.coefficient(atom)).filter(Poly::is_positive) {
                let others = [&facts[..index], &facts[index + 1..]].concat();
                bounds.extend(self.bounds(&(poly - &(&share * fact)), &others));
            }
        }
        bounds
    }
}

/// The larger of two, without a `max` where it is plain which that is.
pub fn larger(a: Poly, b: Poly) -> Poly {
    match (a.covers(&b), b.covers(&a)) {
        (true, _) => a,
        (_, true) => b,
        _ => a.apply(Operation::Max, &b),
    }
}
