//! A problem's buffers on the device, with the right answer, and the check of a run against it.

mod answer;
mod draw;
mod guarded;
mod harness;
pub(crate) mod npy;
mod order;
mod sensitivity;
mod start;
mod total;

pub(crate) use answer::Mismatch;
pub(crate) use draw::Thinning;
pub(crate) use guarded::GUARD_BYTES;
pub(crate) use harness::Harness;
pub(crate) use sensitivity::Nudge;

use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::opencl::runner::Runner;
use crate::opencl::status::Called;
use crate::spec::plan::{Buffer, Plan, Role};
use crate::spec::scope::Scope;
use crate::trial::bench::{DataSet, Pattern, Reference};
use answer::{Answer, Inputs};
use draw::Recipe;
use guarded::Guarded;
use harness::Array;
use start::Start;

/// One for each buffer of the spec.
pub(crate) struct DeviceData(Vec<DeviceBuffer>);

struct DeviceBuffer {
    guarded: Guarded,
    /// For a scratch buffer this is the reference's; each config has a length of its own.
    buffer: Buffer,
    /// For an input.
    start: Option<Start>,
    /// Of its content before any run.
    digest: u64,
    /// For an output.
    answer: Option<Answer>,
}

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
        let mut all = Vec::new();
        for (buffer, spec) in reference.buffers().iter().zip(&scope.spec.buffers) {
            let start = buffer
                .role()
                .is_input()
                .then(|| Start::new(harness, scope, spec, &spec.init, buffer))
                .transpose()?;
            let poison = guarded::poison(buffer.element(), all.len(), 0);
            let guarded = Guarded::new(harness, buffer.bytes(), poison)?;
            all.push(DeviceBuffer {
                guarded,
                buffer: buffer.clone(),
                start,
                digest: 0,
                answer: None,
            });
        }
        Ok(DeviceData(all))
    }

    /// Puts the buffers into their starting state for a data set. The answers are then out of date.
    pub fn draw(&mut self, harness: &mut Harness, set: &DataSet, thinning: Thinning) -> Result<()> {
        // Such an output may be the index of the largest element, or a count for a bin.
        let avoids_ties = self.outputs().any(|held| !held.buffer.element().is_float());
        let recipe = Recipe { seed: set.seed, pattern: set.pattern, thinning, avoids_ties };
        for (index, held) in self.0.iter_mut().enumerate() {
            if let Some(Start::Drawn(draw)) = &mut held.start {
                draw.follow(recipe, &held.buffer);
            }
            held.guarded.poison = guarded::poison(held.buffer.element(), index, set.seed);
            held.guarded.poison_all(harness, &held.buffer)?;
            held.restore(harness)?;
            held.digest = harness.digest(held.array())?;
        }
        Ok(())
    }

    /// About how many elements the pattern places in one input, at most and before any thinning.
    pub fn placed(&self) -> usize {
        let placed = |held: &DeviceBuffer| match &held.start {
            Some(Start::Drawn(draw)) => draw.placed(held.buffer.elements()),
            _ => 0,
        };
        self.0.iter().map(placed).max().unwrap_or(0)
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
            let expect = spec.expect.as_ref().filter(|_| set.scalars.is_empty());
            let old = held.answer.take().filter(|old| old.is_expected == expect.is_some());
            let (output, poison) = (held.array(), held.guarded.poison);
            let memory = match (old, expect) {
                (Some(old), _) => old.memory,
                (None, Some(content)) => Start::new(harness, scope, spec, content, &held.buffer)?
                    .into_memory(harness, output)?,
                (None, None) => Memory::new(&harness.context, held.buffer.bytes())?,
            };
            if expect.is_none() {
                harness.duplicate(output, &memory)?;
            }
            has_written |= harness.digest(Array { memory: &memory, ..output })? != held.digest;
            let mut answer = Answer::new(spec, memory, poison, inputs);
            answer.is_expected = expect.is_some();
            if let Some(index) = answer.survey(harness, output)? {
                return Ok(Reference::NotANumber { buffer: spec.name.to_string(), index });
            }
            let kept = Array { memory: &answer.memory, ..output };
            if let Some(total) = spec.total {
                total::fold(harness, kept, poison, total)?;
                // The margin must follow the total's magnitude, and not that of its parts.
                answer.survey(harness, output)?;
            } else if spec.any_order {
                order::sort(harness, kept, poison)?;
            }
            held.answer = Some(answer);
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
        all.try_for_each(|(index, held)| runner.set_buffer(index, held.guarded.inside.share()?))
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
        undefined.try_for_each(|(held, buffer)| held.guarded.poison_all(harness, buffer))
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

    /// Sorts the outputs whose order is free, and folds those with a total, as their answers are.
    pub fn arrange(&self, harness: &Harness) -> Called<()> {
        self.answers().try_for_each(|(held, answer)| match answer.total {
            Some(total) => total::fold(harness, held.array(), held.guarded.poison, total),
            None if answer.is_any_order => order::sort(harness, held.array(), held.guarded.poison),
            None => Ok(()),
        })
    }

    /// The first of the arranged outputs that is not right. `can_sense` is as for `Answer::compare`.
    pub fn mismatch(&self, harness: &mut Harness, can_sense: bool) -> Result<Option<Mismatch>> {
        let mut found =
            self.answers().map(|(held, answer)| answer.compare(harness, held.array(), can_sense));
        found.find_map(Result::transpose).transpose()
    }

    /// The largest relative error in outputs that have passed on a pattern, and 0 on other data.
    pub fn remaining_error(&self, harness: &mut Harness) -> Result<f64> {
        self.answers().try_fold(0.0, |largest, (held, answer)| {
            Ok(answer.remaining_error(harness, held.array())?.max(largest))
        })
    }

    pub fn read_outputs(&self, harness: &Harness) -> Called<Vec<Vec<u8>>> {
        self.outputs()
            .map(|held| harness.queue.read(&held.guarded.inside, 0, held.buffer.bytes()))
            .collect()
    }

    pub fn write_outputs(&self, harness: &Harness, outputs: &[Vec<u8>]) -> Called<()> {
        let mut all = self.outputs().zip(outputs);
        all.try_for_each(|(held, bytes)| harness.queue.write(&held.guarded.inside, 0, bytes))
    }

    fn outputs(&self) -> impl Iterator<Item = &DeviceBuffer> {
        self.0.iter().filter(|held| held.buffer.role().is_output())
    }

    fn answers(&self) -> impl Iterator<Item = (&DeviceBuffer, &Answer)> {
        self.0.iter().filter_map(|held| Some((held, held.answer.as_ref()?)))
    }
}

impl DeviceBuffer {
    fn array(&self) -> Array<'_> {
        Array {
            memory: &self.guarded.inside,
            element: self.buffer.element(),
            len: self.buffer.elements(),
        }
    }

    fn restore(&self, harness: &mut Harness) -> Result<()> {
        self.start.as_ref().map_or(Ok(()), |start| start.restore(harness, self.array()))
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
