//! A buffer between two guard zones, which show a write just outside it.

use super::harness::{Array, Harness};
use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::opencl::status::Called;
use crate::spec::element::ElementType;
use crate::spec::plan::Buffer;
use crate::spec::scalar::Scalar;

/// On each side. It is also a multiple of any alignment that a sub-buffer needs.
pub(crate) const GUARD_BYTES: usize = 64 << 10;

/// There is one sub-buffer, whatever length a config needs, and it is released before its parent.
/// With several that overlapped and outlived it, NVIDIA's driver 580 crashed now and then.
pub(super) struct Guarded {
    /// What a kernel is given. For a shorter buffer, the second guard starts within it.
    pub inside: Memory,
    whole: Memory,
    /// The most bytes that fit between the guards.
    pub capacity: usize,
    /// Fills the guards, and all that a kernel is meant to write.
    pub poison: Scalar,
}

impl Guarded {
    pub fn new(harness: &Harness, bytes: usize, poison: Scalar) -> Called<Guarded> {
        let whole = Memory::new(&harness.context, bytes + 2 * GUARD_BYTES)?;
        Ok(Guarded { inside: whole.part(GUARD_BYTES, bytes)?, whole, capacity: bytes, poison })
    }

    /// Poisons the buffer and both guards.
    pub fn poison_all(&self, harness: &mut Harness, buffer: &Buffer) -> Result<()> {
        let element = buffer.element();
        harness.fill(
            Array {
                memory: &self.whole,
                element,
                len: buffer.elements() + 2 * GUARD_BYTES / element.size(),
            },
            self.poison,
        )
    }

    /// The index, outside the buffer, of the overwritten guard element that is nearest to it.
    pub fn overwritten_guard(&self, harness: &Harness, buffer: &Buffer) -> Called<Option<i64>> {
        let poison = self.poison.as_bytes();
        let intact = poison.repeat(GUARD_BYTES / poison.len());
        let after = harness.queue.read(&self.whole, GUARD_BYTES + buffer.bytes(), GUARD_BYTES)?;
        if after != intact {
            return Ok(after
                .chunks(poison.len())
                .position(|element| element != poison)
                .map(|at| (buffer.elements() + at) as i64));
        }
        let before = harness.queue.read(&self.whole, 0, GUARD_BYTES)?;
        let nearest = (before != intact)
            .then(|| before.rchunks(poison.len()).position(|element| element != poison));
        Ok(nearest.flatten().map(|at| -1 - at as i64))
    }
}

/// A pattern that no kernel computes by chance, and that differs between buffers, so that copying
/// one guard into another shows.
///
/// For floats it is usually a signalling NaN: any arithmetic on it, as in `out[i] += x`, changes its
/// bits. But `fmax` and `fmin` pass over a NaN, so some seeds give a huge number of either sign.
pub(super) fn poison(element: ElementType, buffer: usize, seed: u32) -> Scalar {
    let mark = (buffer as u64 + 37 * u64::from(seed)) & 0x7f;
    let [usual, highest, lowest] = match element {
        ElementType::F16 => [0x7d00, 0x7b00, 0xfb00],
        ElementType::F32 => [0x7fa5_a500, 0x7ea5_a500, 0xfea5_a500],
        ElementType::F64 => [0x7ff5_a5a5_a5a5_a500, 0x7fd5_a5a5_a5a5_a500, 0xffd5_a5a5_a5a5_a500],
        // A byte has no bits beside its mark, and a small one could be a result.
        ElementType::I8 | ElementType::U8 => [0xa5; 3],
        _ => [0xa5a5_a5a5_a5a5_a5a5, 0x5a5a_5a5a_5a5a_5a5a, 0xa5a5_a5a5_a5a5_a5a5],
    };
    let pattern = [usual, usual, highest, lowest][seed as usize % 4];
    Scalar::from_bits(element, pattern ^ mark)
}
