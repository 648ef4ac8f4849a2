//! Where a winner was shown to be right, which is where it is served.

use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How far a range may reach from the tuned size, on each axis.
pub(crate) const SIZE_RATIO: u64 = 4;

pub(crate) type Sizes = BTreeMap<String, u64>;
/// The lowest and the highest value of each size.
pub(crate) type Bounds = BTreeMap<String, [u64; 2]>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coverage {
    pub sizes: Bounds,
    /// A scalar that is not listed must keep the spec's value.
    pub scalars: BTreeMap<String, ScalarValues>,
    /// How many the winner passed. It is 0 for one that was stored before they were counted.
    pub data_sets: u32,
    /// Sizes at which it failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_at: Vec<Sizes>,
    /// Scalars with some value of which it failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_with: Vec<String>,
    /// Those of the two lists at which the baseline failed too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baseline_wrong_at: Vec<Sizes>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub baseline_wrong_with: Vec<String>,
}

/// What an application may put in place of the spec's value.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ScalarValues {
    /// An integer from 1 up to the spec's value.
    Lower,
    /// A finite float of the same sign. If the spec's value is 0, a positive one.
    SameSign,
    /// Any finite float.
    Any,
}

impl Coverage {
    /// These very sizes, with the spec's scalars.
    pub fn only(tuned: &Problem) -> Coverage {
        Coverage {
            sizes: tuned.sizes.iter().map(|(name, &size)| (name.clone(), [size; 2])).collect(),
            scalars: BTreeMap::new(),
            data_sets: 0,
            wrong_at: Vec::new(),
            wrong_with: Vec::new(),
            baseline_wrong_at: Vec::new(),
            baseline_wrong_with: Vec::new(),
        }
    }

    /// What `any_size` alone vouches for. Its checks moved all sizes at once, and none of them up.
    pub fn from_any_size(tuned: &Problem, any_size: bool) -> Coverage {
        let mut coverage = Coverage::only(tuned);
        if any_size && tuned.sizes.len() == 1 {
            coverage.sizes.values_mut().for_each(|[low, _]| *low = low.div_ceil(SIZE_RATIO));
        }
        coverage
    }

    /// Whether it reaches as far as a range may, which is what `any_size` means to its readers.
    pub fn is_widest(&self, tuned: &Problem) -> bool {
        let reaches = |(name, &size): (&String, &u64)| {
            let ends = [size.div_ceil(SIZE_RATIO), size.saturating_mul(SIZE_RATIO)];
            ends.into_iter().all(|end| self.has_size(name, end))
        };
        !tuned.sizes.is_empty() && tuned.sizes.iter().all(reaches)
    }

    pub fn is_one_size(&self) -> bool {
        self.sizes.values().all(|[low, high]| low == high)
    }

    pub fn has_size(&self, name: &str, size: u64) -> bool {
        self.sizes.get(name).is_some_and(|&[low, high]| (low..=high).contains(&size))
    }

    /// `own` is the value that the spec gives the scalar.
    pub fn has_scalar(&self, name: &str, own: Scalar, value: Scalar) -> bool {
        let (from, to) = (own.to_f64(), value.to_f64());
        let is_covered = |values: &ScalarValues| match values {
            ScalarValues::Lower => (1.0..=from).contains(&to),
            ScalarValues::SameSign => to.is_finite() && to != 0.0 && (to < 0.0) == (from < 0.0),
            ScalarValues::Any => to.is_finite(),
        };
        value == own
            || (value.element() == own.element() && self.scalars.get(name).is_some_and(is_covered))
    }

    /// Gives up every side that faces a failure. One inside the range shows that the checks have
    /// missed a fault, so nothing of the range is left.
    #[cfg(feature = "sqlite")]
    pub fn narrow(&mut self, tuned: &Problem, failed: &Sizes) {
        let is_inside = failed.iter().all(|(name, &size)| self.has_size(name, size));
        for (name, [low, high]) in &mut self.sizes {
            let Some((&own, &failed)) = tuned.sizes.get(name).zip(failed.get(name)) else {
                continue;
            };
            if is_inside || failed < own {
                *low = own;
            }
            if is_inside || failed > own {
                *high = own;
            }
        }
    }

    /// Takes over the failures that earlier checks of the same config found and these did not meet.
    #[cfg(feature = "tuner")]
    pub fn keep_failures_of(&mut self, earlier: &Coverage, tuned: &Problem) {
        fn add_new<T: Clone + PartialEq>(list: &mut Vec<T>, more: &[T]) -> Vec<T> {
            let new: Vec<T> = more.iter().filter(|item| !list.contains(item)).cloned().collect();
            list.extend_from_slice(&new);
            new
        }
        for sizes in add_new(&mut self.wrong_at, &earlier.wrong_at) {
            self.narrow(tuned, &sizes);
        }
        for name in add_new(&mut self.wrong_with, &earlier.wrong_with) {
            self.scalars.remove(&name);
        }
        add_new(&mut self.baseline_wrong_at, &earlier.baseline_wrong_at);
        add_new(&mut self.baseline_wrong_with, &earlier.baseline_wrong_with);
    }

    #[cfg(feature = "tuner")]
    pub fn includes(&self, bounds: &Bounds) -> bool {
        bounds.iter().all(|(name, ends)| ends.iter().all(|&end| self.has_size(name, end)))
    }

    pub fn describe_sizes(&self) -> String {
        describe(&self.sizes)
    }
}

/// "m=64..1024 n=256".
pub(crate) fn describe(bounds: &Bounds) -> String {
    let range = |(name, &[low, high]): (&String, &[u64; 2])| match low == high {
        true => format!("{name}={low}"),
        false => format!("{name}={low}..{high}"),
    };
    bounds.iter().map(range).collect::<Vec<_>>().join(" ")
}

#[cfg(all(test, feature = "sqlite"))]
mod tests;
