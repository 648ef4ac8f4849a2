//! Walks through a kernel once with symbols for values, and notes each access to memory together
//! with the conditions that hold there.

mod bounds;
mod calls;
mod flow;
mod values;

pub use bounds::larger;

use super::layout::Layout;
use super::poly::{Atom, Poly};
use super::program::{Program, spelt};
use crate::compiler::front::tree::VariableId;
use crate::compiler::front::types::AddressSpace;
use crate::spec::Total;
use std::collections::{BTreeMap, BTreeSet};

/// Each says that a polynomial is at most 0.
pub type Facts = Vec<Poly>;

#[derive(Default)]
pub struct Trace {
    pub accesses: Vec<Access>,
    pub subscripts: Vec<Subscript>,
    pub variables: Vec<Variable>,
    /// The axes whose IDs or sizes the kernel asks for.
    pub dimensions: usize,
    /// The sizes of the launch that it asks for.
    pub asked: BTreeSet<Atom>,
    pub required_group: Vec<Poly>,
    /// It has a barrier, local memory, or a function of the whole group.
    pub cooperates: bool,
    /// The first way in which it joins two values in local memory, or those of a whole group.
    pub join: Option<Total>,
    /// What reaches a divisor or a logarithm.
    pub nonzero: BTreeSet<Atom>,
    /// What reaches `acosh`.
    pub above_one: BTreeSet<Atom>,
    /// The macros that it uses as values, defined or not.
    pub macros: BTreeSet<String>,
    /// Some of it could not be read or followed.
    pub is_partial: bool,
}

/// A use of what a pointer argument points at.
pub struct Access {
    /// The argument's place.
    pub argument: usize,
    /// In bytes, as is `width`.
    pub offset: Poly,
    pub width: Poly,
    pub usage: Usage,
    /// What the value that is written comes from.
    pub sources: BTreeSet<Atom>,
    pub facts: Facts,
    /// The counters of the loops around it.
    pub loops: Vec<Atom>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Read,
    Write,
    /// An atomic sum or count.
    Tally,
    /// Any other atomic update.
    Atomic,
}

/// An index into an array that the source declares.
pub struct Subscript {
    pub index: Poly,
    pub dimension: Poly,
    pub is_local: bool,
    pub facts: Facts,
    pub loops: Vec<Atom>,
}

pub struct Variable {
    pub meaning: Meaning,
    /// The atoms other than variables that it comes from.
    roots: BTreeSet<Atom>,
}

pub enum Meaning {
    Unknown,
    /// Counts a loop's turns from 0.
    Turn,
    /// An integer that was read from the argument at this place.
    Data(usize),
    AtMost(Vec<Poly>),
    Quotient(Poly, Poly),
    /// One of these, each with what holds when it is.
    Either(Vec<(Poly, Facts)>),
}

#[derive(Clone, Default)]
struct Value {
    /// For a pointer, its offset in bytes.
    poly: Poly,
    target: Target,
    /// What holds if it is true, and if it is false.
    yes: Facts,
    no: Facts,
    /// The components of a vector of integers, where they are known.
    parts: Vec<Poly>,
}

#[derive(Clone, Default, PartialEq)]
enum Target {
    #[default]
    Nothing,
    /// Points into an argument, at things of `bytes` each.
    Argument {
        place: usize,
        bytes: i64,
    },
    Array {
        dimensions: Vec<Poly>,
        is_local: bool,
    },
}

struct Tracer<'a> {
    program: &'a Program,
    formals: &'a [(String, Layout)],
    local_sizes: &'a [Poly; 3],
    /// The names that nothing declares, and that are taken for macros.
    undefined: &'a BTreeSet<String>,
    /// The innermost come last.
    names: Vec<(VariableId, Value)>,
    facts: Facts,
    loops: Vec<Atom>,
    /// For each call in progress, what it may return.
    returns: Vec<Vec<(Value, Facts)>>,
    /// Whether the path being followed has ended in a `return`, `break` or `continue`.
    has_left: bool,
    loaded: BTreeMap<(usize, Poly), Poly>,
    depth: usize,
    steps: usize,
    trace: Trace,
}

impl Trace {
    /// `kernel` is a place in the unit's functions.
    pub fn of(
        program: &Program,
        kernel: usize,
        local_sizes: &[Poly; 3],
        undefined: &BTreeSet<String>,
    ) -> Trace {
        let function = &program.unit.functions[kernel];
        let mut tracer = Tracer {
            program,
            formals: &program.formals[kernel],
            local_sizes,
            undefined,
            names: Vec::new(),
            facts: Vec::new(),
            loops: Vec::new(),
            returns: Vec::new(),
            has_left: false,
            loaded: BTreeMap::new(),
            depth: 0,
            steps: 0,
            trace: Trace::default(),
        };
        program.unit.globals.iter().for_each(|(id, first)| tracer.declare(*id, first.as_ref()));
        let required = function.required_group.iter().take(3).map(|size| tracer.value(size).poly);
        tracer.trace.required_group = required.collect();
        for (place, (name, formal)) in tracer.formals.iter().enumerate() {
            tracer.trace.cooperates |= formal.space == AddressSpace::Local;
            let value = match formal {
                Layout { is_pointer: true, bytes, .. } => {
                    Value { target: Target::Argument { place, bytes: *bytes }, ..Value::default() }
                }
                _ if !formal.is_countable() => tracer.unknown(&[]).into(),
                _ if formal.bytes == formal.element_bytes() => Poly::name(&spelt(name)).into(),
                _ => {
                    let parts = ["x", "y"].map(|part| Poly::name(&format!("{name}_{part}"))).into();
                    Value { parts, ..tracer.unknown(&[]).into() }
                }
            };
            tracer.names.push((function.parameters[place], value));
        }
        tracer.body(kernel);
        tracer.trace
    }

    /// The atoms other than variables that a polynomial comes from.
    pub fn roots(&self, poly: &Poly) -> BTreeSet<Atom> {
        let of = |atom| match atom {
            Atom::Variable(index) => self.variables[index].roots.clone(),
            _ => BTreeSet::from([atom]),
        };
        poly.atoms().into_iter().flat_map(of).collect()
    }

    pub fn meaning(&self, atom: &Atom) -> Option<&Meaning> {
        let Atom::Variable(index) = atom else { return None };
        Some(&self.variables[*index].meaning)
    }
}

impl Access {
    pub fn writes(&self) -> bool {
        self.usage != Usage::Read
    }

    /// Its offset and its facts.
    pub fn polys(&self) -> impl Iterator<Item = &Poly> {
        [&self.offset].into_iter().chain(&self.facts)
    }
}

impl From<Poly> for Value {
    fn from(poly: Poly) -> Value {
        Value { poly, ..Value::default() }
    }
}
