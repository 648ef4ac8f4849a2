//! The kernels, and the faults and right variants in their sources.

use super::answers::{self, Inputs};
use crate::common::Sandbox;
use std::collections::BTreeSet;

/// The ways that every kernel has, as `kernels/ways.h` describes.
pub const BASELINE: usize = 0;
pub const OTHER_GROUPS: usize = 1;
/// The kind of a way that is no fault.
const RIGHT: &str = "right";

pub struct Subject {
    pub name: &'static str,
    source: &'static str,
    pub(super) spec: &'static str,
    pub(super) answer: fn(&Inputs) -> Vec<f64>,
    /// The absolute error that rounding can cause in a float output, at the spec's scalars.
    pub(super) rounding: f64,
    /// Other values for each integer scalar, since not every value has a meaning.
    pub(super) integers: &'static [(&'static str, &'static [f64])],
}

/// A fault, or a right variant.
pub struct Way {
    pub kind: &'static str,
    /// It starts with the kind.
    pub name: String,
    /// The value of the spec's `WAY`.
    pub(super) number: usize,
}

macro_rules! subject {
    ($name:ident, rounding $rounding:literal $(, $scalar:ident in $values:expr)*) => {
        Subject {
            name: stringify!($name),
            source: include_str!(concat!("../kernels/", stringify!($name), ".cl")),
            spec: include_str!(concat!("../kernels/", stringify!($name), ".toml")),
            answer: answers::$name,
            rounding: $rounding,
            integers: &[$((stringify!($scalar), &$values)),*],
        }
    };
}

pub const SUBJECTS: [Subject; 14] = [
    subject!(axpby, rounding 1e-5),
    subject!(
        requantize,
        rounding 0.0,
        factor in [1.0, 1021.0, 2654435761.0],
        shift in [1.0, 4.0, 13.0],
        offset in [1.0, -128.0, 70000.0]
    ),
    subject!(sum, rounding 1e-4),
    subject!(dot, rounding 0.0),
    subject!(maximum, rounding 0.0),
    subject!(row_sums, rounding 0.0),
    subject!(matvec, rounding 1e-4),
    subject!(matmul, rounding 5e-5),
    subject!(transpose, rounding 0.0),
    subject!(stencil, rounding 1e-5),
    subject!(scan, rounding 0.0, start in [1.0, -7.0, 100000.0]),
    subject!(histogram, rounding 0.0, weight in [2.0, 0.0, 300.0]),
    subject!(gather, rounding 0.0, shift in [1.0, 77.0, 30000.0]),
    subject!(convolve, rounding 2e-5),
];

impl Subject {
    /// Every way but the baseline.
    pub fn ways(&self) -> Vec<Way> {
        let uses = |opening: &'static str| {
            self.source.split(opening).skip(1).map(|rest| rest.split_once(')').unwrap().0)
        };
        let faults = uses("FAULT(").map(|inside| inside.split_once(", ").unwrap());
        let named: BTreeSet<_> = faults.chain(uses("VARIANT(").map(|name| (RIGHT, name))).collect();
        let all = [(RIGHT, "other_groups")].into_iter().chain(named).zip(OTHER_GROUPS..);
        all.map(|((kind, name), number)| Way { kind, name: format!("{kind}_{name}"), number })
            .collect()
    }

    /// Writes `spec.toml`, which has the baseline and this way, and its sources.
    pub(super) fn write(&self, sandbox: &Sandbox, way: usize) {
        let names: Vec<String> = self.ways().into_iter().map(|way| way.name).collect();
        let macros = include_str!("../kernels/ways.h");
        sandbox.write("ways.h", format!("enum {{ baseline, {} }};\n{macros}", names.join(", ")));
        sandbox.write(&format!("{}.cl", self.name), self.source);
        sandbox.write("spec.toml", with_ways(self.spec, &[BASELINE, way]));
    }
}

impl Way {
    pub fn is_right(&self) -> bool {
        self.kind == RIGHT
    }
}

/// A spec's text with another list of ways, of which the first is the baseline.
pub fn with_ways(spec: &str, ways: &[usize]) -> String {
    spec.replace(&format!("WAY = {:?}", [BASELINE, OTHER_GROUPS]), &format!("WAY = {ways:?}"))
}
