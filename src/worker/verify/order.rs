//! Puts an output whose order is free into the one order in which it is compared.

use super::harness::{Array, Harness};
use crate::opencl::status::Called;
use crate::spec::element::ElementType;
use crate::spec::scalar::Scalar;

/// Sorts the written elements among the written places. Sorted floats pair off within a tolerance
/// if they do so in any order.
pub(super) fn sort(harness: &Harness, array: Array<'_>, poison: Scalar) -> Called<()> {
    let (element, size) = (array.element, array.element.size());
    let mut bytes = harness.queue.read(array.memory, 0, array.len * size)?;
    let written = bytes.chunks(size).filter(|place| is_written(place, poison));
    let mut values: Vec<Scalar> = written.map(|place| Scalar::from_bytes(element, place)).collect();
    values.sort_by_cached_key(rank);
    for (place, value) in
        bytes.chunks_mut(size).filter(|place| is_written(place, poison)).zip(values)
    {
        place.copy_from_slice(value.as_bytes());
    }
    harness.queue.write(array.memory, 0, &bytes)
}

/// A narrow integer may equal the poison by chance, so each counts as written.
pub(super) fn is_written(place: &[u8], poison: Scalar) -> bool {
    let is_poison_certain = poison.element().is_float() || poison.element().size() >= 4;
    !is_poison_certain || place != poison.as_bytes()
}

/// Rises with the value. A NaN of either sign comes last.
fn rank(value: &Scalar) -> u64 {
    let (element, bits) = (value.element(), value.bits());
    let is_nan = match element {
        ElementType::F16 => half::f16::from_bits(bits as u16).is_nan(),
        ElementType::F32 => f32::from_bits(bits as u32).is_nan(),
        ElementType::F64 => f64::from_bits(bits).is_nan(),
        _ => false,
    };
    let (aligned, sign) = (bits << (64 - 8 * element.size()), 1 << 63);
    if is_nan {
        u64::MAX
    } else if element.is_float() && aligned >= sign {
        !aligned
    } else if element.is_float() || element.is_signed_integer() {
        aligned ^ sign
    } else {
        aligned
    }
}
