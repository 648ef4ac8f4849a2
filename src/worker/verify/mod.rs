//! A problem's buffers on the device, with the right answer, and the check of a run against it.

mod guarded;
mod harness;
pub(crate) mod npy;
mod start;

pub(crate) use guarded::GUARD_BYTES;
pub(crate) use harness::Harness;

use crate::error::Result;
use crate::opencl::handle::Memory;
use crate::opencl::runner::Runner;
use crate::opencl::status::Called;
use crate::spec::element::ElementType;
use crate::spec::plan::{Buffer, Plan, Role};
use crate::spec::scalar::Scalar;
use crate::spec::scope::Scope;
use crate::trial::bench::Reference;
use guarded::Guarded;
use harness::Array;
use start::Start;

/// Without an `atol`, it is this share of `rtol` times the answer's typical magnitude. That
/// forgives cancellation, and still checks an answer whose values are all tiny.
const DEFAULT_ATOL_SHARE: f64 = 0.1;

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

struct Answer {
    memory: Memory,
    rtol: f64,
    atol: f64,
}

/// What a run did wrong.
pub(crate) enum WrongResult {
    /// It wrote outside a buffer, so nothing in this process can be trusted any more.
    OutOfBounds(String),
    ChangedInput(String),
    Mismatch(String),
}

impl DeviceData {
    /// The buffers in their starting state, as yet without an answer.
    pub fn new(
        harness: &mut Harness,
        scope: &mut Scope<'_>,
        reference: &Plan,
        seed: u32,
    ) -> Result<DeviceData> {
        let spec = scope.spec;
        // An `expect` belongs to one set of inputs.
        let input_seed =
            if spec.buffers.iter().any(|buffer| buffer.expect.is_some()) { 0 } else { seed };
        let mut all = Vec::new();
        for (index, (buffer, buffer_spec)) in
            reference.buffers().iter().zip(&spec.buffers).enumerate()
        {
            let start = buffer
                .role()
                .is_input()
                .then(|| {
                    Start::new(harness, scope, buffer_spec, &buffer_spec.init, buffer, input_seed)
                })
                .transpose()?;
            let guarded = Guarded::new(
                harness,
                buffer.bytes(),
                guarded::poison(buffer.element(), index, seed),
            )?;
            guarded.poison_all(harness, buffer)?;
            let mut held =
                DeviceBuffer { guarded, buffer: buffer.clone(), start, digest: 0, answer: None };
            held.restore(harness)?;
            held.digest = harness.digest(held.array())?;
            all.push(held);
        }
        Ok(DeviceData(all))
    }

    /// Takes what the reference has just left, or each `expect`, as the right answer.
    pub fn keep_answer(
        &mut self,
        harness: &mut Harness,
        scope: &mut Scope<'_>,
    ) -> Result<Reference> {
        let mut has_written = false;
        for (held, spec) in
            self.0.iter_mut().zip(&scope.spec.buffers).filter(|(_, spec)| spec.role.is_output())
        {
            let memory = match &spec.expect {
                Some(content) => Start::new(harness, scope, spec, content, &held.buffer, 0)?
                    .into_memory(harness, held.array())?,
                None => {
                    let copy = Memory::new(&harness.context, held.buffer.bytes())?;
                    harness.duplicate(held.array(), &copy).map(|()| copy)?
                }
            };
            let answer = Array { memory: &memory, ..held.array() };
            has_written |= harness.digest(answer)? != held.digest;
            let rtol = spec.rtol.unwrap_or(default_rtol(answer.element));
            let mut default_atol = 0.0;
            if answer.element.is_float() {
                let survey = harness.survey(answer, held.guarded.poison)?;
                if let Some(index) = survey.first_nan {
                    return Ok(Reference::NotANumber { buffer: spec.name.to_string(), index });
                }
                default_atol = DEFAULT_ATOL_SHARE * rtol * survey.typical;
            }
            held.answer = Some(Answer { memory, rtol, atol: spec.atol.unwrap_or(default_atol) });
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

    /// All configs share the scratch memory. Runners that were bound before must be bound again.
    pub fn make_room_for(&mut self, harness: &Harness, plan: &Plan) -> Called<()> {
        for (held, buffer) in self
            .0
            .iter_mut()
            .zip(plan.buffers())
            .filter(|(held, buffer)| buffer.bytes() > held.guarded.capacity)
        {
            held.guarded = Guarded::new(harness, buffer.bytes(), held.guarded.poison)?;
        }
        Ok(())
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

    /// Checks guards, then inputs, then outputs, as far as there is an answer yet.
    pub fn check(&self, harness: &mut Harness, plan: &Plan) -> Result<Option<WrongResult>> {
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
        for held in &self.0 {
            if let Some(mismatch) = held.mismatch(harness)? {
                return Ok(Some(WrongResult::Mismatch(mismatch)));
            }
        }
        Ok(None)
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

    fn mismatch(&self, harness: &mut Harness) -> Result<Option<String>> {
        let Some(answer) = &self.answer else { return Ok(None) };
        let Some((count, index)) =
            harness.compare(self.array(), &answer.memory, answer.rtol, answer.atol)?
        else {
            return Ok(None);
        };
        let element = self.buffer.element();
        let describe = |memory: &Memory| -> Called<String> {
            let value = Scalar::from_bytes(
                element,
                &harness.queue.read(memory, index * element.size(), element.size())?,
            );
            Ok(if value == self.guarded.poison { "unwritten".into() } else { value.to_string() })
        };
        let (name, len, actual, expected) = (
            self.buffer.name(),
            self.buffer.elements(),
            describe(&self.guarded.inside)?,
            describe(&answer.memory)?,
        );
        Ok(Some(format!(
            "`{name}`[{index}] is {actual}, expected {expected} ({count} of {len} elements differ)"
        )))
    }
}

/// Wide enough for sums taken in another order, and for fused multiply-adds.
fn default_rtol(element: ElementType) -> f64 {
    match element {
        ElementType::F16 => 1e-2,
        ElementType::F32 => 1e-4,
        ElementType::F64 => 1e-10,
        _ => 0.0,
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
