//! Measures how far each element of the answer moves when the inputs move a little. An element that
//! is small through cancellation moves as far as its terms do.

use super::DeviceData;
use super::draw::key_of;
use super::harness::{Array, Harness, real_bits};
use super::held::{Held, HeldPart};
use super::start::Start;
use crate::error::{Error, Result};
use crate::opencl::handle::Memory;
use crate::spec::device::Device;
use crate::spec::digest::Digest;
use crate::spec::element::ElementType;
use crate::spec::plan::{Form, Plan};

/// Random moves may themselves cancel, though hardly so many times in a row.
const NUDGES: u32 = 6;
/// Floats move by this share. It is small enough for few elements to jump, and must be far above
/// the rounding of the narrowest type.
const SHARE: f64 = 1.0 / 1024.0;
const HALF_SHARE: f64 = 1.0 / 32.0;
/// An integer's move by 1 counts as this share.
const INTEGER_SHARE: f64 = 1.0 / 16.0;

/// One random move of all the float inputs, or of all the integers that are left to chance.
#[derive(Clone, Copy)]
pub(crate) struct Nudge {
    number: u32,
    moves_floats: bool,
    share: f64,
}

impl DeviceData {
    /// The measurements that can be made, from last to first. There are none if no input can move,
    /// or the device has no room for them.
    pub fn nudges(&self, device: &Device) -> Vec<Nudge> {
        // An output also has its answer, two more results, and sensitivities up to twice its size.
        let bytes = |held: &Held| held.guarded.capacity as u64;
        let copies = |held: &Held| {
            let is_copied = held.parts.iter().any(|own| matches!(own.start, Some(Start::Copy(_))));
            let own = 1 + u64::from(held.buffer.form != Form::Plain);
            own + u64::from(is_copied) + 5 * u64::from(held.buffer.role().is_output())
        };
        let needed: u64 = self.0.iter().map(|held| copies(held) * bytes(held)).sum();
        let fits = |own: &HeldPart| 4 * own.array().len as u64 <= device.max_alloc_size;
        if needed > device.global_mem_size || !self.outputs().all(fits) {
            return Vec::new();
        }
        let has_halves = self.0.iter().any(|held| held.buffer.holds(ElementType::F16));
        [(false, INTEGER_SHARE), (true, if has_halves { HALF_SHARE } else { SHARE })]
            .into_iter()
            .filter(|(floats, _)| self.parts().any(|own| own.room_to_move(*floats).is_some()))
            .flat_map(|(moves_floats, share)| {
                (0..NUDGES).map(move |number| Nudge { number, moves_floats, share })
            })
            .collect()
    }

    /// Runs the reference with the inputs nudged each way. All the buffers must then be restored.
    pub fn sense<E: From<Error>>(
        &mut self,
        harness: &mut Harness,
        nudge: Nudge,
        reference: &Plan,
        run_reference: impl Fn(&Harness) -> Result<(), E>,
    ) -> Result<(), E> {
        let run = |harness: &mut Harness, direction: f64| -> Result<(), E> {
            self.poison(harness, reference)?;
            for held in &self.0 {
                held.restore_each(harness, |own, harness| {
                    own.restore_nudged(harness, nudge, direction)
                })?;
            }
            run_reference(harness)?;
            Ok(self.arrange(harness)?)
        };
        // The reference need not give what is expected, and its error is no sensitivity.
        let mut centres = Vec::new();
        if self.answers().any(|(_, answer)| answer.is_expected) {
            run(harness, 0.0)?;
            centres = self.copy_results(harness)?;
        }
        run(harness, 1.0)?;
        let ones = self.copy_results(harness)?;
        run(harness, -1.0)?;
        let parts = self.0.iter_mut().flat_map(|held| &mut held.parts);
        for (index, (own, one)) in parts.zip(&ones).enumerate() {
            let (Some(answer), Some(one)) = (&mut own.answer, one) else { continue };
            let other = Array::of(&own.memory, &own.part.numbers);
            let centre = centres.get(index).and_then(Option::as_ref);
            answer.sense(harness, centre, one, other, 1.0 / nudge.share)?;
        }
        Ok(())
    }

    /// For each part whose answer has a margin.
    fn copy_results(&self, harness: &mut Harness) -> Result<Vec<Option<Memory>>> {
        let mut copy = |own: &HeldPart| -> Result<Memory> {
            let memory = Memory::new(&harness.context, own.part.numbers.bytes())?;
            harness.duplicate(own.array(), &memory).map(|()| memory)
        };
        let copies = self
            .parts()
            .map(|own| own.answer.as_ref().filter(|answer| answer.has_margin()).map(|_| copy(own)));
        copies.map(Option::transpose).collect()
    }
}

impl HeldPart {
    /// The bounds that the `nudge` kernel takes, if this input is of that kind and may move. Fixed
    /// integers may not, since they may be indices.
    fn room_to_move(&self, moves_floats: bool) -> Option<[u64; 3]> {
        let element = self.part.numbers.element();
        match self.start.as_ref().filter(|_| element.is_float() == moves_floats)? {
            Start::Drawn(draw) => Some(draw.room_to_move(element)),
            Start::Constant(value) if value.bits() == 0 => None,
            _ => moves_floats.then_some([0; 3]),
        }
    }

    fn restore_nudged(&self, harness: &mut Harness, nudge: Nudge, direction: f64) -> Result<()> {
        self.restore(harness)?;
        let room = self.room_to_move(nudge.moves_floats).filter(|_| direction != 0.0);
        let Some([low, span, reach]) = room else { return Ok(()) };
        let key = key_of(
            Digest::default().text("nudge").text(self.part.numbers.name()).text(nudge.number),
        );
        let share = real_bits(self.part.numbers.element(), direction * nudge.share);
        harness.apply("nudge", self.array(), &[], &[key, low, span, reach, share])
    }
}
