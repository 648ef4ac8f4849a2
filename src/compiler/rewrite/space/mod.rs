//! What each shape adds to the spec. Its text has the same placeholders as the source.

mod document;
pub mod lockstep;
pub mod teams;

pub use super::emit::{LOCKSTEP, TEAMS};
pub use document::spec_text;

use super::analysis::form::Atom;
use super::emit::{Emitted, Vector};
use super::kernel::{Kernel, MOST_ITEMS};
use crate::spec::element::ElementType;
use std::collections::BTreeMap;

/// The most expressions in all lanes together. Builds take seconds near it.
const MOST_CODE: usize = 40_000;

/// With no more than these, a start gives up unrolling before it gives up lanes.
const FEW_LANES: i64 = 16;

/// With a shape's number, the parameter that lets it assume alignment.
pub const ALIGNS: &str = "$ALIGNS";

/// Some parameters' values, by their placeholders. The others have their first.
pub type Start = BTreeMap<String, i64>;

#[derive(Default)]
pub struct Shape {
    pub number: i64,
    /// Outside this shape, each has its first value.
    pub parameters: Vec<(String, Vec<i64>)>,
    /// Outside this shape, each is 0.
    pub defines: Vec<(String, String)>,
    pub constraints: Vec<String>,
    pub scratch: Vec<(String, ElementType, String)>,
    pub launches: Vec<Launch>,
    /// Best first.
    pub starts: Vec<Start>,
}

pub struct Launch {
    pub kernel: String,
    pub when: Option<&'static str>,
    pub global: Vec<String>,
    pub local: Vec<String>,
    /// These follow the kernel's own arguments and the original global sizes.
    pub scratch: Vec<String>,
}

/// The next guess, for a start that is too large for the code or the device.
pub fn smaller(start: &Start) -> Option<Start> {
    let is_lanes = |name: &str| name.starts_with("$WIDTH") || name.starts_with("$RUNS");
    let lanes: i64 = start.iter().filter(|it| is_lanes(it.0)).map(|it| it.1).product();
    if let Some(unroll) = start.get("$UNROLL").filter(|it| **it > 0 && lanes <= FEW_LANES) {
        return Some(with(start, "$UNROLL", unroll - 1));
    }
    let is_size = |name: &str| {
        ["$WIDTH", "$RUNS", "$STEPS", "$GROUP", "$TEAM"].iter().any(|it| name.starts_with(it))
    };
    let is_group = |name: &str| name.starts_with("$GROUP") || name.starts_with("$TEAM");
    // A group of 64 fits nearly every device, and few lanes fit every kernel.
    let excess =
        |(name, value): &(&String, &i64)| if is_group(name) { **value } else { 32 * **value };
    let (name, value) =
        start.iter().filter(|(name, value)| is_size(name) && **value > 1).max_by_key(excess)?;
    Some(with(start, name, value / 2))
}

pub fn with(start: &Start, name: &str, value: i64) -> Start {
    let mut changed = start.clone();
    changed.insert(name.into(), value);
    changed
}

fn powers_of_two(most: i64) -> Vec<i64> {
    (0..=most.ilog2()).map(|exponent| 1 << exponent).collect()
}

/// The derived value that is an original global size.
pub fn items(axis: usize) -> String {
    format!("$ITEMS_{axis}")
}

/// What a spec calls an atom whose value the host knows.
fn given(kernel: &Kernel, atom: &Atom) -> String {
    match atom {
        Atom::Scalar(id) => match kernel.axes.iter().position(|axis| axis.items == *id) {
            Some(axis) => items(axis),
            None => format!(
                "$ARGUMENT_{}",
                kernel.parameters.iter().position(|it| it == id).unwrap_or(0)
            ),
        },
        Atom::Symbol(name) => name.clone(),
        _ => unreachable!("the host knows no other atom"),
    }
}

impl Shape {
    fn parameter(&mut self, name: impl Into<String>, values: Vec<i64>) {
        self.parameters.push((name.into(), values));
    }

    fn define(&mut self, name: impl Into<String>, formula: impl Into<String>) {
        self.defines.push((name.into(), formula.into()));
    }

    /// A replaced launch stays one launch, so that its event means what it did. And alignment gets a
    /// switch, which no search turns off: the winner's fallback does.
    pub fn keep_to_interceptor(&mut self, emitted: &Emitted) {
        if self.parameters.iter().any(|(name, _)| name == "$PASSES") {
            let passes =
                self.parameters.iter_mut().filter(|it| ["$PASSES", "$PARTS"].contains(&&*it.0));
            passes.for_each(|(_, values)| values.truncate(1));
        }
        let switch = format!("{ALIGNS}_{}", self.number);
        for (name, _) in emitted.vectors.iter().filter_map(|vector| vector.aligned.as_ref()) {
            let own = self.defines.iter_mut().filter(|(own, _)| own == name);
            own.for_each(|(_, formula)| *formula = format!("{switch} == 1 and {formula}"));
        }
        self.parameter(switch, vec![1]);
    }

    fn limit_code(&mut self, copies: &str, weight: usize) {
        self.constraints.push(format!("{copies} <= {}", (MOST_CODE / weight.max(1)).max(4)));
    }

    /// Adds what any generated kernel needs. `lanes` is the number of copies of its code.
    fn add_common(&mut self, kernel: &Kernel, emitted: &Emitted, lanes: &str) {
        self.constraints
            .extend((0..kernel.axes.len()).map(|axis| format!("{} <= {MOST_ITEMS}", items(axis))));
        self.limit_code(lanes, emitted.weight);
        for vector @ Vector { buffer, element, aligned, .. } in &emitted.vectors {
            let width = vector.width();
            // Forms tell neighbours apart only among fewer elements than this.
            let is_small = format!("{width} == 1 or $BYTES_{buffer} < 2**32 * {}", element.size());
            self.constraints.extend((!self.constraints.contains(&is_small)).then_some(is_small));
            let Some((name, factors)) = aligned else { continue };
            let factors = factors
                .iter()
                .map(|it| format!(" and {} % {width} == 0", it.text(|atom| given(kernel, atom))));
            self.define(name, format!("{width} > 1{}", factors.collect::<String>()));
        }
    }
}
