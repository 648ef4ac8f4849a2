//! Walks through a kernel once with symbols for values, and notes each access to memory together
//! with the conditions that hold there.

mod bounds;
mod calls;
mod flow;
mod images;
mod parts;
mod values;

pub use bounds::larger;

use super::layout::Layout;
use super::poly::{Atom, Poly};
use super::program::Program;
use super::spelling::{part_name, spelt};
use crate::compiler::front::tree::VariableId;
use crate::compiler::front::types::AddressSpace;
use crate::spec::Total;
use crate::spec::element::ElementType;
use std::collections::{BTreeMap, BTreeSet};

/// Each says that a polynomial is at most 0.
pub type Facts = Vec<Poly>;

/// What a trace takes as known.
#[derive(Clone, Default)]
pub struct Givens {
    pub local_sizes: [Poly; 3],
    /// The first global ID on each axis.
    pub offsets: [Poly; 3],
    /// The names of every image's width, height and depth.
    pub image_sides: [String; 3],
    /// The places of the buffers that only hold settings. Their integers are named, like arguments.
    pub settings: BTreeSet<usize>,
    /// The names that nothing declares, and that are taken for macros.
    pub undefined: BTreeSet<String>,
}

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
    /// The names of the integers that it reads from buffers of settings.
    pub settings: Vec<String>,
    /// By the place of their argument.
    pub images: BTreeMap<usize, ImageUse>,
    /// The floating-point types that it computes in, and the less exact functions that it calls.
    pub precision: BTreeSet<String>,
    /// It follows a pointer that it has found in a buffer.
    pub follows_stored_pointer: bool,
    /// It calls a function of device-side enqueue.
    pub enqueues: bool,
    /// Some of it could not be read or followed.
    pub is_partial: bool,
}

#[derive(Default)]
pub struct ImageUse {
    /// That of the functions that read or write it.
    pub element: Option<ElementType>,
    /// The kernel asks for its size.
    pub is_measured: bool,
}

/// A use of what a pointer argument points at, or of an image.
pub struct Access {
    /// The argument's place.
    pub argument: usize,
    /// In bytes, as is `width`. For an image, the sum of the coordinates.
    pub offset: Poly,
    pub width: Poly,
    /// Only an image has them.
    pub coordinates: Vec<Poly>,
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
    /// What an atomic counter gave, so that no two work-items have the same.
    Ticket,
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
    /// The integers in a vector or a struct by their names, where they are known.
    parts: BTreeMap<String, Poly>,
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
    /// The image at this place among the arguments.
    Image(usize),
    Array {
        dimensions: Vec<Poly>,
        is_local: bool,
    },
}

struct Tracer<'a> {
    program: &'a Program,
    formals: &'a [(String, Layout)],
    givens: &'a Givens,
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
    pub fn of(program: &Program, kernel: usize, givens: &Givens) -> Trace {
        let function = &program.unit.functions[kernel];
        let mut tracer = Tracer {
            program,
            formals: &program.formals[kernel],
            givens,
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
                _ if formal.is_image() => {
                    Value { target: Target::Image(place), ..Value::default() }
                }
                _ if formal.is_countable() => Poly::name(&spelt(name)).into(),
                _ => {
                    let named = |part: &str| {
                        (part.into(), Poly::name(&part_name(tracer.formals, place, part)))
                    };
                    let parts = formal.integer_parts().into_iter().map(named).collect();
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
