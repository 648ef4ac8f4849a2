//! Writes the rewritten source: one text, in which the spec's macros choose the shape and its sizes.
//!
//! A name that starts with `$` is a placeholder. `tidy` can evaluate each `#if` that is written here.

mod arithmetic;
mod lanes;
pub mod lockstep;
mod macros;
mod preamble;
mod print;
mod steps;
pub mod teams;
mod text;
mod together;
mod vectors;

pub use preamble::source;
pub use print::Printer;

use super::analysis::form::Form;
use super::analysis::memory::{Root, Roots};
use crate::compiler::front::tree::VariableId;
use crate::compiler::front::types::{AddressSpace, Qualified};
use crate::spec::element::ElementType;
use std::collections::BTreeSet;

/// The values of `SHAPE`. With 0, the user's own source runs.
pub const LOCKSTEP: i64 = 1;
pub const TEAMS: i64 = 2;

/// The text of one shape, and the macros that it wants from the spec.
#[derive(Default)]
pub struct Emitted {
    /// Its value of `SHAPE`.
    pub shape: i64,
    pub text: String,
    /// The axis along which it computes on vectors.
    pub main_axis: usize,
    pub vectors: Vec<Vector>,
    /// Each gets a macro `$SHORT_n`, counted from 1.
    pub short_loops: Vec<ShortLoop>,
    /// Each gets a macro `$FIXED_name`.
    pub constants: BTreeSet<VariableId>,
    /// How many expressions each lane adds to the code.
    pub weight: usize,
    /// The same for each step, in the loops that take several at a time.
    pub steps_weight: usize,
    temporaries: usize,
}

/// Accesses that move neighbouring elements together.
#[derive(PartialEq)]
pub struct Vector {
    pub buffer: usize,
    pub element: ElementType,
    /// As C, with a space after it.
    pub space: &'static str,
    /// How the names of their macros end: by their axis, or in `_STEPS` if they lie along a loop.
    pub suffix: &'static str,
    /// The macro that says whether they are aligned, and what the width must divide for that.
    pub aligned: Option<(String, Vec<Form>)>,
    /// Whether one is in a loop.
    pub is_repeated: bool,
}

/// A loop that may be unrolled whole.
pub struct ShortLoop {
    pub turns: Form,
    /// 1 for a loop with none in it.
    pub height: usize,
    /// The short loops around it, and itself, by their places.
    pub nest: Vec<usize>,
}

impl Vector {
    /// The parameter that gives their width.
    pub fn width(&self) -> String {
        if self.is_along_loop() { "$STEPS".into() } else { format!("$WIDTH{}", self.suffix) }
    }

    pub fn is_along_loop(&self) -> bool {
        self.suffix == steps::SUFFIX
    }
}

impl Emitted {
    /// A name that no other temporary has.
    fn temporary(&mut self, name: &str) -> String {
        self.temporaries += 1;
        format!("${name}_{}", self.temporaries)
    }
}

/// The parameters that a rewritten kernel takes over: all but local memory.
pub fn kept_parameters(
    kernel: &super::kernel::Kernel,
) -> impl Iterator<Item = (usize, VariableId)> {
    kernel.parameters.iter().copied().enumerate().filter(|&(_, id)| {
        kernel
            .type_of(id)
            .pointee()
            .is_none_or(|pointee| pointee.space != Some(AddressSpace::Local))
    })
}

/// The head of a kernel. After its own parameters come the original global sizes, and then `more`.
fn signature(
    print: Printer<'_>,
    name: &str,
    group: &str,
    unrestricted: &Roots,
    more: &[String],
) -> String {
    let kernel = print.kernel;
    let own = kept_parameters(kernel).map(|(_, id)| {
        let is_alone = |buffer: &usize| {
            kernel.buffers.values().filter(|other| *other == buffer).count() == 1
                && !unrestricted.contains(&Root::Buffer(*buffer))
                && !unrestricted.contains(&Root::Unknown)
        };
        let is_restrict =
            kernel.type_of(id).pointee().is_some() && kernel.buffers.get(&id).is_some_and(is_alone);
        print.declarator(
            &Qualified { is_restrict, ..kernel.variable(id).ty.clone() },
            print.name(id),
        )
    });
    let items = kernel.axes.iter().map(|axis| print.declaration(axis.items));
    let parameters: Vec<String> = own.chain(items).chain(more.iter().cloned()).collect();
    let separator = if parameters.concat().len() > 70 {
        format!(",\n{:1$}", "", name.len() + 13)
    } else {
        ", ".into()
    };
    format!(
        "__attribute__((reqd_work_group_size({group})))\nkernel void {name}({})",
        parameters.join(&separator)
    )
}
