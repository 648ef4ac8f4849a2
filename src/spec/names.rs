//! The names that a spec's expressions see, and the slot that holds each one's value.

use super::device::FACTS;
use super::formula::Formula;
use std::ops::Range;

/// Slots run: sizes, types, parameters, derived values and defines, `step`, `i`, device facts.
#[derive(Debug, Default)]
pub(crate) struct Names {
    pub all: Vec<String>,
    pub types: Range<usize>,
    pub parameters: Range<usize>,
    /// `[derived]`, then `[defines]`. Each knows its parameters, but not its derived values.
    pub derived: Vec<Formula>,
    /// The indices in `FACTS` that some expression reads.
    pub facts: Vec<usize>,
    /// The size of the constants in the expressions that have been read.
    pub constant_size: usize,
}

impl Names {
    pub fn derived_slot(&self, index: usize) -> usize {
        self.parameters.end + index
    }

    pub fn step_slot(&self) -> usize {
        self.all.len() - FACTS.len() - 2
    }

    pub fn index_slot(&self) -> usize {
        self.step_slot() + 1
    }

    pub fn fact_slot(&self, index: usize) -> usize {
        self.step_slot() + 2 + index
    }
}
