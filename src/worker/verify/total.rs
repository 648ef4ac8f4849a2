//! Puts an output of which only the total counts into the one form in which it is compared.

use super::harness::{Array, Harness};
use super::order::is_written;
use crate::opencl::status::Called;
use crate::spec::Total;
use crate::spec::element::ElementType;
use crate::spec::scalar::Scalar;
use half::f16;

/// Leaves the total of each column in its first written place, and 0 in its other written places. So
/// a result passes only if it writes the places that the answer does, whichever of them the user adds up.
pub(super) fn fold(
    harness: &Harness,
    array: Array<'_>,
    poison: Scalar,
    (total, columns): (Total, usize),
) -> Called<()> {
    let (element, size) = (array.element, array.element.size());
    let mut bytes = harness.read(array)?;
    for column in 0..columns.min(array.len) {
        let places = bytes[column * size..].chunks_mut(size).step_by(columns);
        let places = Vec::from_iter(places.filter(|place| is_written(place, poison)));
        let values = Vec::from_iter(places.iter().map(|place| Scalar::from_bytes(element, place)));
        let folded = match element.is_float() {
            true => of_floats(&values, element, total),
            false => of_integers(&values, element, total),
        };
        places.into_iter().zip(folded).for_each(|(place, value)| value.write_to(place));
    }
    harness.queue.write(array.memory, 0, &bytes)
}

/// What one element cannot hold goes to the next, so that a total that has wrapped does not pass.
fn of_integers(values: &[Scalar], element: ElementType, total: Total) -> Vec<Scalar> {
    let span = 1i128 << (8 * element.size());
    let lowest = if element.is_signed_integer() { -span / 2 } else { 0 };
    let numbers = values.iter().map(|value| (i128::from(value.bits()) - lowest) % span + lowest);
    let mut rest = match total {
        Total::Sum => numbers.sum(),
        Total::Min => numbers.min().unwrap_or(0),
        Total::Max => numbers.max().unwrap_or(0),
    };
    let part = |_| {
        let part = rest.clamp(lowest, lowest + span - 1);
        rest -= part;
        Scalar::from_bits(element, part as u64)
    };
    values.iter().map(part).collect()
}

/// As for integers. A NaN keeps its bits, which tell whether it comes from the poison.
fn of_floats(values: &[Scalar], element: ElementType, total: Total) -> Vec<Scalar> {
    let numbers = values.iter().map(|value| value.to_f64());
    let mut rest = match total {
        Total::Sum => numbers.sum(),
        Total::Min => numbers.fold(f64::INFINITY, f64::min),
        Total::Max => numbers.fold(f64::NEG_INFINITY, f64::max),
    };
    let nan = values.iter().find(|value| value.to_f64().is_nan());
    let (largest, rounded): (f64, fn(f64) -> Scalar) = match element {
        ElementType::F16 => (f16::MAX.into(), |number| {
            Scalar::from_bits(ElementType::F16, f16::from_f64(number).to_bits().into())
        }),
        ElementType::F32 => (f32::MAX.into(), |number| (number as f32).into()),
        _ => (f64::MAX, Scalar::from),
    };
    let part = |_| {
        let part = if rest.is_finite() { rest.clamp(-largest, largest) } else { rest };
        rest = if part.is_finite() { rest - part } else { 0.0 };
        rounded(part)
    };
    match nan {
        Some(&nan) => [vec![nan], vec![rounded(0.0); values.len() - 1]].concat(),
        None => values.iter().map(part).collect(),
    }
}
