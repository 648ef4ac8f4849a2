//! Puts an output whose order is free into the one order in which it is compared.

use super::harness::{Array, Harness};
use crate::opencl::status::Called;
use crate::spec::element::ElementType;
use crate::spec::scalar::Scalar;
use std::cmp::Ordering;

/// Sorts the written elements among the written places. Sorted floats pair off within a tolerance
/// if they do so in any order.
///
/// Each part comes with its poison, and with how many of its numbers an element holds. A vector or a
/// struct moves as a whole. Its integers decide first, since rounding cannot change their order.
pub(super) fn sort(harness: &Harness, parts: &[(Array<'_>, Scalar, usize)]) -> Called<()> {
    let Some(len) = parts.first().map(|(array, _, width)| array.len / width) else { return Ok(()) };
    let mut read = Vec::new();
    for &(array, poison, width) in parts {
        read.push((array, poison, width * array.element.size(), harness.read(array)?));
    }
    read.sort_by_key(|(array, ..)| array.element.is_float());
    let numbers = |index: usize| {
        read.iter().flat_map(move |(array, poison, size, bytes)| {
            bytes[index * size..][..*size].chunks(array.element.size()).map(move |it| (it, *poison))
        })
    };
    let ranks =
        |index| numbers(index).map(|(it, poison)| rank(&Scalar::from_bytes(poison.element(), it)));
    // A narrow field counts as written whatever it holds, so it cannot tell.
    let is_telling = |poison: Scalar| !is_written(poison.as_bytes(), poison);
    let can_tell = read.iter().any(|(_, poison, ..)| is_telling(*poison));
    let places = Vec::from_iter((0..len).filter(|&index| {
        !can_tell || numbers(index).any(|(it, poison)| is_telling(poison) && is_written(it, poison))
    }));
    let mut sorted = Vec::from_iter(places.iter().map(|&index| (ranks(index).next(), index)));
    let has_more = ranks(0).nth(1).is_some();
    sorted.sort_unstable_by(|a, b| match a.0.cmp(&b.0) {
        Ordering::Equal if has_more => ranks(a.1).cmp(ranks(b.1)),
        decided => decided,
    });
    read.iter().try_for_each(|(array, _, size, bytes)| {
        let mut moved = bytes.clone();
        for (to, (_, from)) in places.iter().zip(&sorted) {
            moved[to * size..][..*size].copy_from_slice(&bytes[from * size..][..*size]);
        }
        harness.queue.write(array.memory, 0, &moved)
    })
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
