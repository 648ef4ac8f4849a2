//! An integer as a polynomial, modulo 2^32.
//!
//! Sums, products and conversions between types of 32 bits or more are exact in that ring, whatever
//! their signs. Two elements of a buffer of fewer than 2^32 are therefore as far apart as their forms say.

use crate::compiler::front::tree::VariableId;
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// An argument of the kernel.
    Scalar(VariableId),
    /// A macro of the spec.
    Symbol(String),
    /// A lane's place on an axis. For the first of a run, it is a multiple of the run's width.
    Lane(usize),
    /// The number of turns that a loop has finished.
    Turn(usize),
    /// A value that is not understood.
    Other(usize),
}

impl Atom {
    /// Whether the host knows its value.
    pub fn is_given(&self) -> bool {
        matches!(self, Atom::Scalar(_) | Atom::Symbol(_))
    }
}

/// Each product of atoms, sorted, with its factor.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form(BTreeMap<Vec<Atom>, i32>);

impl Form {
    pub fn number(value: i32) -> Form {
        Form::sum([(Vec::new(), value)])
    }

    pub fn atom(atom: Atom) -> Form {
        Form::sum([(vec![atom], 1)])
    }

    fn sum(terms: impl IntoIterator<Item = (Vec<Atom>, i32)>) -> Form {
        let mut sum = BTreeMap::<Vec<Atom>, i32>::new();
        for (atoms, factor) in terms {
            let total = sum.entry(atoms).or_default();
            *total = total.wrapping_add(factor);
        }
        sum.retain(|_, factor| *factor != 0);
        Form(sum)
    }

    pub fn plus(&self, other: &Form) -> Form {
        Form::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }

    pub fn minus(&self, other: &Form) -> Form {
        self.plus(&other.times(&Form::number(-1)))
    }

    pub fn times(&self, other: &Form) -> Form {
        Form::sum(self.0.iter().flat_map(|(left, a)| {
            other.0.iter().map(move |(right, b)| {
                let mut atoms = [&left[..], right].concat();
                atoms.sort();
                (atoms, a.wrapping_mul(*b))
            })
        }))
    }

    pub fn products(&self) -> impl Iterator<Item = &[Atom]> {
        self.0.keys().map(Vec::as_slice)
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.0.keys().flatten()
    }

    pub fn as_number(&self) -> Option<i32> {
        self.atoms().next().is_none().then(|| self.0.values().sum())
    }

    /// The factor of `along`, and the terms without it.
    pub fn split(&self, along: &Atom) -> (Form, Form) {
        let (mut with, rest): (Vec<_>, Vec<_>) =
            self.0.clone().into_iter().partition(|(atoms, _)| atoms.contains(along));
        for (atoms, _) in &mut with {
            atoms.remove(atoms.partition_point(|atom| atom < along));
        }
        (Form::sum(with), Form::sum(rest))
    }

    /// Forms of given atoms alone. A number that divides them all divides this one.
    pub fn given_factors(&self) -> Vec<Form> {
        let mut groups = BTreeMap::<Vec<Atom>, Vec<(Vec<Atom>, i32)>>::new();
        for (atoms, &factor) in &self.0 {
            let (given, others) = atoms.iter().cloned().partition(Atom::is_given);
            groups.entry(others).or_default().push((given, factor));
        }
        groups.into_values().map(Form::sum).collect()
    }

    /// As C or as an expression of a spec, in brackets if it is a sum.
    pub fn text(&self, name: impl Fn(&Atom) -> String) -> String {
        let term = |(atoms, &factor): (&Vec<Atom>, &i32)| {
            let factor = (factor != 1 || atoms.is_empty()).then(|| factor.to_string());
            factor.into_iter().chain(atoms.iter().map(&name)).collect::<Vec<_>>().join(" * ")
        };
        match &self.0.iter().rev().map(term).collect::<Vec<_>>()[..] {
            [] => "0".into(),
            [only] => only.clone(),
            terms => format!("({})", terms.join(" + ").replace("+ -", "- ")),
        }
    }
}
