//! A problem's buffers on the device, with the right answer, and the check of a run against it.

mod answer;
pub(crate) mod data_file;
mod draw;
mod guarded;
mod harness;
mod held;
mod norm;
mod npy;
mod order;
mod part;
mod sensitivity;
mod start;
mod total;

pub(crate) use answer::Mismatch;
pub(crate) use draw::Thinning;
pub(crate) use guarded::GUARD_BYTES;
pub(crate) use harness::Harness;
pub(crate) use part::Part;
pub(crate) use sensitivity::Nudge;

use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::opencl::runner::Runner;
use crate::opencl::status::Called;
use crate::spec::BufferSpec;
use crate::spec::element::ElementType;
use crate::spec::plan::{Plan, Role};
use crate::spec::scope::Scope;
use crate::trial::bench::{DataSet, Pattern, Reference};
use answer::{Answer, Inputs};
use draw::Recipe;
use guarded::Guarded;
use harness::Array;
use held::{Held, HeldPart};
use start::Start;

/// One for each buffer of the spec.
pub(crate) struct DeviceData(Vec<Held>);

/// What a run did wrong.
pub(crate) enum WrongResult {
    /// It wrote outside a buffer, so nothing in this process can be trusted any more.
    OutOfBounds(String),
    ChangedInput(String),
    Mismatch(String),
}

impl DeviceData {
    /// The buffers, as yet without content.
    pub fn new(harness: &Harness, scope: &mut Scope<'_>, reference: &Plan) -> Result<DeviceData> {
        let all = reference.buffers().iter().zip(&scope.spec.buffers).enumerate();
        let held =
            all.map(|(place, (buffer, spec))| Held::new(harness, scope, spec, buffer, place));
        held.collect::<Result<_>>().map(DeviceData)
    }

    /// The type and the length of each array that the harness will work on.
    pub fn arrays(&self) -> impl Iterator<Item = (ElementType, usize)> {
        let all = self.0.iter().map(Held::array).chain(self.parts().map(HeldPart::array));
        all.map(|array| (array.element, array.len))
    }

    /// Puts the buffers into their starting state for a data set. The answers are then out of date.
    pub fn draw(&mut self, harness: &mut Harness, set: &DataSet, thinning: Thinning) -> Result<()> {
        // Such an output may be the index of the largest element, or a count for a bin.
        let avoids_ties = self.outputs().any(|own| !own.part.numbers.element().is_float());
        let recipe = Recipe { seed: set.seed, pattern: set.pattern, thinning, avoids_ties };
        for held in &mut self.0 {
            for own in &mut held.parts {
                if let Some(Start::Drawn(draw)) = &mut own.start {
                    draw.follow(recipe, &own.part.numbers);
                }
            }
            held.choose_poison(set.seed);
            held.poison(harness, &held.buffer)?;
            held.restore(harness)?;
            if held.buffer.role() == Role::In {
                held.digest = harness.digest(held.array())?;
            } else if held.buffer.role().is_output() {
                held.collect(harness)?;
                for own in &mut held.parts {
                    own.digest = harness.digest(own.array())?;
                }
            }
        }
        Ok(())
    }

    /// About how many elements the pattern places in one input, at most and before any thinning.
    pub fn placed(&self) -> usize {
        let placed = |own: &HeldPart| match &own.start {
            Some(Start::Drawn(draw)) => draw.placed(own.part.numbers.elements()),
            _ => 0,
        };
        self.parts().map(placed).max().unwrap_or(0)
    }

    /// Takes what the reference has just left as the right answer. An `expect` comes first, but
    /// holds only for the spec's own scalars.
    pub fn keep_answer(
        &mut self,
        harness: &mut Harness,
        scope: &mut Scope<'_>,
        set: &DataSet,
    ) -> Result<Reference> {
        let inputs = match set.pattern {
            Pattern::Uniform if set.seed == 0 && set.scalars.is_empty() => Inputs::OfTrials,
            Pattern::Sparse | Pattern::SmallIntegers if self.placed() > 0 => Inputs::Patterned,
            Pattern::Low | Pattern::High => Inputs::Skewed,
            _ => Inputs::OtherUniform,
        };
        let mut has_written = false;
        for (held, spec) in
            self.0.iter_mut().zip(&scope.spec.buffers).filter(|(_, spec)| spec.role.is_output())
        {
            held.collect(harness)?;
            for own in &mut held.parts {
                if !spec.check.is_on {
                    has_written |=
                        !scope.spec.needs_reference() || harness.digest(own.array())? != own.digest;
                    continue;
                }
                let mut answer = own.take_answer(harness, scope, spec, set, inputs)?;
                has_written |= harness.digest(answer.array(own.array()))? != own.digest;
                if let Some(index) = answer.survey(harness, own.array())? {
                    let buffer = own.part.numbers.name().into();
                    return Ok(Reference::NotANumber { buffer, index });
                }
                own.answer = Some(answer);
            }
            arrange(harness, held, |own, answer| answer.array(own.array()))?;
            for HeldPart { part, memory, answer, .. } in &mut held.parts {
                // The margin must follow a total's magnitude, and not that of its parts.
                if let Some(answer) = answer.as_mut().filter(|it| it.total.is_some()) {
                    answer.survey(harness, Array::of(memory, &part.numbers))?;
                }
            }
        }
        Ok(if has_written { Reference::Ready } else { Reference::WritesNothing })
    }

    /// Whether every scratch buffer has room for this plan.
    pub fn has_room_for(&self, plan: &Plan) -> bool {
        self.0
            .iter()
            .zip(plan.buffers())
            .all(|(held, buffer)| buffer.bytes() <= held.guarded.capacity)
    }

    /// All configs share the scratch memory. Of the runners that were bound, only `kept` may remain.
    pub fn make_room_for(
        &mut self,
        harness: &Harness,
        plan: &Plan,
        kept: Option<&mut Runner>,
    ) -> Called<()> {
        // They must outlive the runner's hold on them.
        let mut outgrown = Vec::new();
        for (held, buffer) in self
            .0
            .iter_mut()
            .zip(plan.buffers())
            .filter(|(held, buffer)| buffer.bytes() > held.guarded.capacity)
        {
            let larger = Guarded::new(harness, buffer.bytes(), held.guarded.poison)?;
            outgrown.push(std::mem::replace(&mut held.guarded, larger));
        }
        kept.map_or(Ok(()), |runner| self.bind(runner))
    }

    pub fn bind(&self, runner: &mut Runner) -> Called<()> {
        let mut all = self.0.iter().enumerate();
        all.try_for_each(|(index, held)| runner.set_buffer(index, held.memory().share()?))
    }

    /// Puts back the original data of the buffers that have this role.
    pub fn restore(&self, harness: &mut Harness, role: Role) -> Result<()> {
        self.0
            .iter()
            .filter(|held| held.buffer.role() == role)
            .try_for_each(|held| held.restore(harness))
    }

    /// Poisons the outputs and the scratch, so that no earlier run's result can pass for this one's.
    pub fn poison(&self, harness: &mut Harness, plan: &Plan) -> Result<()> {
        let mut undefined =
            self.0.iter().zip(plan.buffers()).filter(|(_, buffer)| !buffer.role().is_input());
        undefined.try_for_each(|(held, buffer)| held.poison(harness, buffer))
    }

    /// Checks the guards, and then the inputs.
    pub fn damage(&self, harness: &mut Harness, plan: &Plan) -> Result<Option<WrongResult>> {
        for (held, buffer) in self.0.iter().zip(plan.buffers()) {
            if let Some(index) = held.guarded.overwritten_guard(harness, buffer)? {
                let (name, len) = (buffer.name(), buffer.elements());
                return Ok(Some(WrongResult::OutOfBounds(format!(
                    "it writes outside `{name}`: at index {index}, and the length is {len}"
                ))));
            }
        }
        for held in self.0.iter().filter(|held| held.buffer.role() == Role::In) {
            if harness.digest(held.array())? != held.digest {
                return Ok(Some(WrongResult::ChangedInput(format!(
                    "it writes into `{}`, whose role is \"in\"",
                    held.buffer.name()
                ))));
            }
        }
        Ok(None)
    }

    /// Takes in the outputs that a run has left, and gives them the form of their answers.
    pub fn arrange(&self, harness: &mut Harness) -> Result<()> {
        for held in self.checked() {
            held.collect(harness)?;
            arrange(harness, held, |own, _| own.array())?;
        }
        Ok(())
    }

    /// The first of the arranged outputs that is not right. `can_sense` is as for `Answer::compare`.
    pub fn mismatch(&self, harness: &mut Harness, can_sense: bool) -> Result<Option<Mismatch>> {
        let mut found =
            self.answers().map(|(own, answer)| answer.compare(harness, own.array(), can_sense));
        found.find_map(Result::transpose).transpose()
    }

    /// Whether the arranged outputs are their answers bit for bit.
    pub fn is_exact(&self, harness: &mut Harness) -> Result<bool> {
        self.answers().try_fold(true, |all, (own, answer)| {
            Ok(all && harness.digest(own.array())? == harness.digest(answer.array(own.array()))?)
        })
    }

    /// The largest relative error in outputs that have passed on a pattern, and 0 on other data.
    pub fn remaining_error(&self, harness: &mut Harness) -> Result<f64> {
        self.answers().try_fold(0.0, |largest, (own, answer)| {
            Ok(answer.remaining_error(harness, own.array())?.max(largest))
        })
    }

    pub fn read(&self, harness: &Harness, buffer: usize) -> Result<Vec<u8>> {
        self.0[buffer].read(harness)
    }

    /// The arranged outputs that are checked.
    pub fn read_outputs(&self, harness: &Harness) -> Called<Vec<Vec<u8>>> {
        self.answers().map(|(own, _)| harness.read(own.array())).collect()
    }

    pub fn write_outputs(&self, harness: &mut Harness, outputs: &[Vec<u8>]) -> Result<()> {
        let mut all = self.answers().zip(outputs);
        all.try_for_each(|((own, _), bytes)| harness.queue.write(&own.memory, 0, bytes))?;
        self.checked().try_for_each(|held| held.publish(harness))
    }

    fn checked(&self) -> impl Iterator<Item = &Held> {
        self.0.iter().filter(|held| held.parts.iter().any(|own| own.answer.is_some()))
    }

    fn parts(&self) -> impl Iterator<Item = &HeldPart> {
        self.0.iter().flat_map(|held| &held.parts)
    }

    fn outputs(&self) -> impl Iterator<Item = &HeldPart> {
        self.parts().filter(|own| own.part.whole.role().is_output())
    }

    fn answers(&self) -> impl Iterator<Item = (&HeldPart, &Answer)> {
        self.parts().filter_map(|own| Some((own, own.answer.as_ref()?)))
    }
}

/// Sorts an output whose order is free, and folds one with a total. `array` picks what a run has
/// left, or the answer.
fn arrange<'a>(
    harness: &Harness,
    held: &'a Held,
    array: impl Fn(&'a HeldPart, &'a Answer) -> Array<'a>,
) -> Called<()> {
    let mut unordered = Vec::new();
    for (own, answer) in held.parts.iter().filter_map(|own| Some((own, own.answer.as_ref()?))) {
        match answer.total {
            Some(totals) => total::fold(harness, array(own, answer), own.poison, totals)?,
            None if answer.is_any_order => {
                unordered.push((array(own, answer), own.poison, own.part.width));
            }
            None => {}
        }
    }
    order::sort(harness, &unordered)
}

impl HeldPart {
    /// A new answer, in the old one's memory if that will do.
    fn take_answer(
        &mut self,
        harness: &mut Harness,
        scope: &mut Scope<'_>,
        spec: &BufferSpec,
        set: &DataSet,
        inputs: Inputs,
    ) -> Result<Answer> {
        let expect = spec.expect.as_ref().filter(|_| set.scalars.is_empty());
        let old = self.answer.take().filter(|old| old.is_expected == expect.is_some());
        let memory = match (old, expect) {
            (Some(old), _) => old.memory,
            (None, Some(content)) => Start::new(harness, scope, &self.part, content)?
                .into_memory(harness, self.array())?,
            (None, None) => Memory::new(&harness.context, self.part.numbers.bytes())?,
        };
        if expect.is_none() {
            harness.duplicate(self.array(), &memory)?;
        }
        let mut answer = Answer::new(scope, &spec.check, &self.part, memory, self.poison, inputs)?;
        answer.is_expected = expect.is_some();
        Ok(answer)
    }
}

impl WrongResult {
    pub fn prefixed(mut self, circumstance: &str) -> WrongResult {
        let (WrongResult::OutOfBounds(detail)
        | WrongResult::ChangedInput(detail)
        | WrongResult::Mismatch(detail)) = &mut self;
        detail.insert_str(0, circumstance);
        self
    }

    pub fn into_detail(self) -> String {
        let (WrongResult::OutOfBounds(detail)
        | WrongResult::ChangedInput(detail)
        | WrongResult::Mismatch(detail)) = self;
        detail
    }
}
