//! Polynomials over sizes and work-item IDs, in which indices and lengths are worked out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::{Add, Mul, Sub};

/// Each term could double the cases of a polynomial.
const MOST_TERMS: usize = 6;

/// No atom is taken to be negative. A `usize` is an axis, unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    /// An integer argument, a macro, or a name that the draft brings in.
    Name(String),
    /// One more than the largest value in the argument at this place.
    Range(usize),
    LocalSize(usize),
    GlobalSize(usize),
    Groups(usize),
    Apply(Operation, Box<[Poly; 2]>),
    // Those from here on vary within a launch.
    Group(usize),
    LocalId(usize),
    GlobalId(usize),
    /// A place in the trace's variables.
    Variable(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Floor,
    Ceil,
    RoundUp,
    Max,
    Min,
}

/// Sorted products of atoms, each with a coefficient other than 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Poly(BTreeMap<Vec<Atom>, i64>);

impl Atom {
    pub fn varies(&self) -> bool {
        *self >= Atom::Group(0)
    }

    pub fn is_id(&self) -> bool {
        self.varies() && !matches!(self, Atom::Variable(_))
    }
}

impl From<i64> for Poly {
    fn from(number: i64) -> Poly {
        Poly::sum([(Vec::new(), number)])
    }
}

impl From<Atom> for Poly {
    fn from(atom: Atom) -> Poly {
        Poly::sum([(vec![atom], 1)])
    }
}

impl Poly {
    pub fn name(name: &str) -> Poly {
        Atom::Name(name.into()).into()
    }

    fn sum(terms: impl IntoIterator<Item = (Vec<Atom>, i64)>) -> Poly {
        let mut sum = BTreeMap::<_, i64>::new();
        for (mut atoms, coefficient) in terms {
            atoms.sort();
            let total = sum.entry(atoms).or_default();
            *total = total.saturating_add(coefficient).max(-i64::MAX);
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Poly(sum)
    }

    pub fn number(&self) -> Option<i64> {
        self.0.keys().all(Vec::is_empty).then(|| self.constant())
    }

    pub fn constant(&self) -> i64 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn is(&self, number: i64) -> bool {
        self.number() == Some(number)
    }

    /// Without its sign.
    pub fn least_coefficient(&self) -> i64 {
        self.0.values().map(|coefficient| coefficient.abs()).min().unwrap_or(1)
    }

    pub fn is_one_term(&self) -> bool {
        self.0.len() == 1
    }

    /// Whether no term is negative.
    pub fn is_positive(&self) -> bool {
        self.0.values().all(|coefficient| *coefficient > 0)
    }

    /// Whether it is never less than `other`, where every atom is at least 1.
    pub fn covers(&self, other: &Poly) -> bool {
        let difference = self - other;
        let at_one = difference.0.values().fold(0, |sum: i64, term| sum.saturating_add(*term));
        difference.only(|atoms, _| !atoms.is_empty()).is_positive() && at_one >= 0
    }

    /// Like `covers`, but a product also makes up for a term that has only some of its factors.
    pub fn outgrows(&self, other: &Poly) -> bool {
        let (mut spare, short): (Vec<_>, Vec<_>) =
            (self - other).0.into_iter().partition(|(_, it)| *it > 0);
        short.into_iter().rev().all(|(atoms, mut missing)| {
            let count = |of: &[Atom], atom: &Atom| of.iter().filter(|it| *it == atom).count();
            for (larger, left) in &mut spare {
                if atoms.iter().all(|atom| count(larger, atom) >= count(&atoms, atom)) {
                    let used = (*left).min(-missing);
                    (*left, missing) = (*left - used, missing + used);
                }
            }
            missing == 0
        })
    }

    /// Polynomials of which it is the largest: one for each operand of a `max` that it adds.
    pub fn cases(&self) -> Vec<Poly> {
        let added = self.0.iter().find_map(|(atoms, &times)| match &atoms[..] {
            [atom @ Atom::Apply(Operation::Max, operands)] if times > 0 => {
                Some((atom, operands, times))
            }
            _ => None,
        });
        let Some((atom, operands, times)) = added.filter(|_| self.0.len() <= MOST_TERMS) else {
            return vec![self.clone()];
        };
        let case = |operand: &Poly| self + &(&(operand - &atom.clone().into()) * &times.into());
        operands.iter().flat_map(|operand| case(operand).cases()).collect()
    }

    /// How much there is of it, with the operands of its operations.
    pub fn complexity(&self) -> usize {
        let of = |atom: &Atom| match atom {
            Atom::Apply(_, operands) => 1 + operands[0].complexity() + operands[1].complexity(),
            _ => 1,
        };
        self.0.keys().flatten().map(of).sum()
    }

    /// Its own factors, without looking into operations.
    pub fn factors(&self) -> impl Iterator<Item = &Atom> {
        self.0.keys().flatten()
    }

    /// Its atoms, with those of an operation's operands in place of the operation.
    pub fn atoms(&self) -> BTreeSet<Atom> {
        let of = |atom: &Atom| match atom {
            Atom::Apply(_, operands) => &operands[0].atoms() | &operands[1].atoms(),
            _ => BTreeSet::from([atom.clone()]),
        };
        self.factors().flat_map(of).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = String> + use<> {
        let name = |atom| if let Atom::Name(name) = atom { Some(name) } else { None };
        self.atoms().into_iter().filter_map(name)
    }

    pub fn has(&self, atom: &Atom) -> bool {
        self.atoms().contains(atom)
    }

    pub fn varies(&self) -> bool {
        self.factors().any(Atom::varies)
    }

    /// The terms that pass a test.
    pub fn only(&self, test: impl Fn(&[Atom], i64) -> bool) -> Poly {
        Poly::sum(self.0.clone().into_iter().filter(|(atoms, factor)| test(atoms, *factor)))
    }

    /// `(q, r)` with `self == q * divisor + r`. A divisor of several terms goes in whole or not at all.
    pub fn divide(&self, divisor: &Poly) -> (Poly, Poly) {
        let Some((lead, by)) = divisor.0.iter().max_by_key(|(atoms, _)| atoms.len()) else {
            return (Poly::default(), self.clone());
        };
        let quotient = Poly::sum(self.0.iter().filter_map(|(atoms, coefficient)| {
            let mut rest = atoms.clone();
            for atom in lead {
                rest.remove(rest.iter().position(|other| other == atom)?);
            }
            (coefficient % by == 0).then(|| (rest, coefficient / by))
        }));
        let rest = self - &(&quotient * divisor);
        match divisor.0.len() == 1 || rest.number().is_some() {
            true => (quotient, rest),
            false => (Poly::default(), self.clone()),
        }
    }

    pub fn exactly(&self, divisor: &Poly) -> Option<Poly> {
        let (quotient, rest) = self.divide(divisor);
        rest.is(0).then_some(quotient)
    }

    /// What multiplies `atom`.
    pub fn coefficient(&self, atom: &Atom) -> Poly {
        self.divide(&atom.clone().into()).0
    }

    pub fn apply(&self, operation: Operation, other: &Poly) -> Poly {
        if let Some((a, b)) = self.number().zip(other.number()) {
            return operation.on(a, b).into();
        }
        let (quotient, rest) = self.divide(other);
        match (operation, rest.number()) {
            (Operation::Floor | Operation::Ceil, Some(0)) => quotient,
            (Operation::Floor, Some(-1)) => &quotient - &1.into(),
            (Operation::Floor | Operation::Ceil, Some(_)) if other.number().is_some() => {
                &quotient + &rest.apply(operation, other)
            }
            (Operation::Max | Operation::Min, _) if self == other => self.clone(),
            (Operation::RoundUp, Some(0)) => self.clone(),
            _ => Atom::Apply(operation, Box::new([self.clone(), other.clone()])).into(),
        }
    }

    /// Replaces atoms, also within operations.
    pub fn replace(&self, with: &impl Fn(&Atom) -> Option<Poly>) -> Poly {
        let of = |atom: &Atom| match atom {
            Atom::Apply(operation, operands) => {
                operands[0].replace(with).apply(*operation, &operands[1].replace(with))
            }
            _ => with(atom).unwrap_or_else(|| atom.clone().into()),
        };
        self.0.iter().fold(Poly::default(), |sum, (atoms, &coefficient)| {
            &sum + &atoms
                .iter()
                .fold(coefficient.into(), |product: Poly, atom| &product * &of(atom))
        })
    }

    pub fn with(&self, name: &str, value: &Poly) -> Poly {
        self.replace(&|atom| matches!(atom, Atom::Name(own) if own == name).then(|| value.clone()))
    }

    pub fn value(&self, of: &impl Fn(&Atom) -> i64) -> i64 {
        self.replace(&|atom| Some(of(atom).into())).constant()
    }

    /// Something no smaller, by `b * (a // b) <= a`.
    pub fn relaxed(&self) -> Poly {
        self.cancelled(|coefficient| coefficient > 0)
    }

    /// The same, provided that no division leaves a remainder.
    pub fn evenly(&self) -> Poly {
        self.cancelled(|_| true)
    }

    fn cancelled(&self, is_wanted: fn(i64) -> bool) -> Poly {
        self.factors().fold(self.clone(), |poly, atom| {
            let Atom::Apply(Operation::Floor, operands) = atom else { return poly };
            let product = &operands[1] * &atom.clone().into();
            let times = poly.divide(&product).0.only(|_, coefficient| is_wanted(coefficient));
            &poly + &(&times * &(&operands[0] - &product))
        })
    }

    /// As an operand of `*`, `//` or `%`.
    pub fn bracketed(&self) -> String {
        let text = self.to_string();
        let is_call = self.0.len() == 1 && self.factors().count() == 1 && text.ends_with(')');
        let is_bare = !text.contains(' ') || (is_call && !text.contains(['*', '/']));
        if is_bare { text } else { format!("({text})") }
    }
}

impl Operation {
    fn on(self, a: i64, b: i64) -> i64 {
        let ceil = || a.saturating_add(b.max(1) - 1).div_euclid(b.max(1));
        match self {
            Operation::Floor => a.div_euclid(b.max(1)),
            Operation::Ceil => ceil(),
            Operation::RoundUp => ceil().saturating_mul(b),
            Operation::Max => a.max(b),
            Operation::Min => a.min(b),
        }
    }
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        Poly::sum(self.0.clone().into_iter().chain(other.0.clone()))
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        let negated = other.0.iter().map(|(atoms, coefficient)| (atoms.clone(), -coefficient));
        Poly::sum(self.0.clone().into_iter().chain(negated))
    }
}

impl Mul for &Poly {
    type Output = Poly;

    fn mul(self, other: &Poly) -> Poly {
        Poly::sum(self.0.iter().flat_map(|(left, a)| {
            other
                .0
                .iter()
                .map(move |(right, b)| ([&left[..], right].concat(), a.saturating_mul(*b)))
        }))
    }
}

/// As an expression of a spec, which it is once only names are left in it.
impl fmt::Display for Poly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut terms: Vec<_> = self.0.iter().collect();
        terms.sort_by_key(|(atoms, factor)| (**factor < 0, std::cmp::Reverse(atoms.len())));
        if terms.is_empty() {
            return f.write_str("0");
        }
        for (index, (atoms, coefficient)) in terms.into_iter().enumerate() {
            let number = (coefficient.abs() != 1 || atoms.is_empty()).then(|| coefficient.abs());
            let is_alone = *coefficient == 1 && atoms.len() == 1;
            let factors = atoms.iter().map(|atom| match atom {
                Atom::Name(name) => name.clone(),
                Atom::Apply(operation, operands) => {
                    let [a, b] = &**operands;
                    match operation {
                        Operation::Floor if is_alone => {
                            format!("{} // {}", a.bracketed(), b.bracketed())
                        }
                        Operation::Floor => format!("({} // {})", a.bracketed(), b.bracketed()),
                        Operation::Ceil => format!("ceil_div({a}, {b})"),
                        Operation::RoundUp => format!("round_up({a}, {b})"),
                        Operation::Max => format!("max({a}, {b})"),
                        Operation::Min => format!("min({a}, {b})"),
                    }
                }
                other => format!("{other:?}"),
            });
            let factors: Vec<String> = number.iter().map(i64::to_string).chain(factors).collect();
            let sign = match (index, *coefficient < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            write!(f, "{sign}{}", factors.join(" * "))?;
        }
        Ok(())
    }
}
