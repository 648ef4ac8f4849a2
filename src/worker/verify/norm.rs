//! How far a whole output is from its answer.

use super::harness::Tolerance;
use super::order::is_written;
use crate::spec::Norm;
use crate::spec::scalar::Scalar;

pub(super) struct Distance {
    /// The norm of the difference.
    pub error: f64,
    /// The norm of the answer.
    pub size: f64,
}

/// No norm forgives an element that is unwritten, infinite or NaN on one side alone. The error is
/// the index of the first such.
pub(super) fn distance(
    norm: Norm,
    actual: &[u8],
    expected: &[u8],
    Tolerance { poison, allows_nan, allows_overflow, .. }: Tolerance<'_>,
) -> Result<Distance, usize> {
    let element = poison.element();
    let add = |all: f64, one: f64| match norm {
        Norm::L1 => all + one.abs(),
        Norm::L2 => all.hypot(one),
        Norm::Max => all.max(one.abs()),
    };
    let mut found = Distance { error: 0.0, size: 0.0 };
    let pairs = actual.chunks(element.size()).zip(expected.chunks(element.size()));
    for (index, (one, other)) in pairs.enumerate() {
        let [got, wanted] = [one, other].map(|it| Scalar::from_bytes(element, it).to_f64());
        let are_written = is_written(one, poison) && is_written(other, poison);
        let may_be_nan =
            (allows_nan && wanted.is_nan()) || (allows_overflow && wanted.is_infinite());
        if are_written && got.is_finite() && wanted.is_finite() {
            found =
                Distance { error: add(found.error, got - wanted), size: add(found.size, wanted) };
        } else if one != other && !(are_written && may_be_nan && got.is_nan()) {
            return Err(index);
        }
    }
    Ok(found)
}
