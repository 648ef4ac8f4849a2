//! A tuned kernel, built and ready for the application's buffers.

use super::rewritten::RewrittenRunner;
use super::{Loader, Run, binding, overlap};
use crate::error::{Error, ErrorKind, Result};
use crate::opencl::handle::{Event, Memory, Queue, Raw};
use crate::opencl::memory::Location;
use crate::opencl::runner::Runner;
use crate::opencl::status::Called;
use crate::profile::choice::{BaselineReason, Choice, Match};
use crate::spec::Spec;
use crate::spec::element::ElementType;
use crate::spec::plan::{Arg, Composite, Role, Step};
use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use crate::text::suggest;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

/// A plan that is built, and owns its scratch buffers. Arguments stay set between runs.
///
/// Each run waits for the one before, on whatever queue, because they share the scratch buffers.
/// To overlap runs, prepare a second `Kernel`.
///
/// The baseline runs in place of a winner for as long as the arguments are unlike those that the
/// winner was checked with: a scalar has another kind of value, or an output overlaps another buffer.
/// In the same way, your own source runs in place of a rewritten kernel.
pub struct Kernel {
    loader: Loader,
    problem: Problem,
    choice: Choice,
    runner: Runner,
    /// The winner while the baseline stands in for it, and the baseline once it has done so.
    spare: Option<(Runner, Choice)>,
    /// It runs in place of `runner` while nothing speaks against it.
    rewritten: Option<RewrittenRunner>,
    /// Kept so that they can be set again on the other config.
    scalars: BTreeMap<usize, Scalar>,
    /// One for each buffer of the plan, where the application has bound it.
    locations: Vec<Option<Location>>,
    /// Whether an argument has changed since the config was chosen.
    has_new_arguments: bool,
    /// The latest step that was enqueued, and its queue.
    previous: Option<(Event, Queue)>,
    events: Vec<Event>,
}

fn bad_argument<T>(message: String) -> Result<T> {
    Err(ErrorKind::Argument.error(message))
}

impl Kernel {
    pub(super) fn new(loader: Loader, problem: Problem, choice: Choice) -> Result<Kernel> {
        let rewritten = RewrittenRunner::new(&loader, &choice);
        let (runner, choice) = match loader.runner(choice.plan()) {
            Ok(runner) => fitted(&loader, &problem, runner, choice)?,
            Err(refusal) if choice.kind() == Match::Baseline => return Err(refusal),
            Err(refusal) => {
                let reason = BaselineReason::Refused(refusal.to_string());
                baseline(&loader, &problem, &choice, reason)?
            }
        };
        let mut kernel = Kernel {
            loader,
            problem,
            locations: vec![None; choice.plan().buffers().len()],
            choice,
            runner,
            spare: None,
            rewritten,
            has_new_arguments: false,
            scalars: BTreeMap::new(),
            previous: None,
            events: Vec::new(),
        };
        kernel.judge_rewritten();
        Ok(kernel)
    }

    /// The config in use, and why. It turns to the baseline if the driver refuses a tuned one, if a
    /// scalar is set that the winner was not checked with, or if a run finds its buffers overlapping.
    /// It has a [`rewritten`](Choice::rewritten) choice while that is what runs.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// Binds one of your buffers or images to a name in the spec's `[args]`, and keeps a reference to it.
    ///
    /// # Errors
    /// If the name is unknown, or the buffer is too small, of another context, or closed to a
    /// kind of access that its role needs. An image must have exactly the spec's size and format.
    ///
    /// # Safety
    /// `buffer` must be null or a valid `cl_mem`.
    pub unsafe fn set_buffer(&mut self, name: &str, buffer: *mut c_void) -> Result<()> {
        let (index, wanted) = binding::named(self.runner.plan(), name)?;
        if buffer.is_null() {
            return bad_argument(format!("the buffer for `{name}` is null"));
        }
        if self.runner.buffer(index).is_some_and(|bound| bound.raw() == buffer) {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let memory = unsafe { Memory::retain(buffer) }?;
        binding::check(wanted, &memory, &self.loader.target.context)?;
        let location = memory.location()?;
        self.rewritten.iter_mut().try_for_each(|it| it.set_buffer(name, &memory))?;
        self.runner.set_buffer(index, memory)?;
        (self.locations[index], self.has_new_arguments) = (Some(location), true);
        Ok(())
    }

    /// Replaces the value of a scalar in the spec's `[args]`, or of one number in a vector or a
    /// struct, such as `wind[0]` or `settings.rate`.
    ///
    /// # Errors
    /// If the name is unknown, or the value is not of the scalar's own type.
    pub fn set_scalar(&mut self, name: &str, value: impl Into<Scalar>) -> Result<()> {
        let (index, element) = scalar(&self.runner.plan().spec, name, &self.problem)?;
        let value = value.into();
        if value.element() != element {
            return bad_argument(format!(
                "`{name}` is {element}, but the value is {}",
                value.element()
            ));
        }
        self.runner.set_scalar(name, value)?;
        self.rewritten.iter_mut().try_for_each(|it| it.set_scalar(name, value))?;
        self.scalars.insert(index, value);
        self.has_new_arguments = true;
        if !self.choice.allows_scalar(name, value) || self.choice.kind() == Match::Baseline {
            // An error is left to `enqueue`, since the next argument may remove its cause.
            let _ = self.choose();
        }
        self.judge_rewritten();
        Ok(())
    }

    /// Like [`set_scalar`](Kernel::set_scalar), for a value in the host's byte order. It serves
    /// a whole vector or struct, and types that Rust lacks, such as `f16`.
    ///
    /// # Errors
    /// If the name is unknown, or the bytes are not as many as the scalar's type has.
    pub fn set_scalar_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let whole = self.runner.plan().launches().flat_map(|launch| launch.args()).find_map(
            |arg| match arg {
                Arg::Composite(whole) if whole.name() == Some(name) => Some(whole.clone()),
                _ => None,
            },
        );
        if let Some(whole) = whole {
            return self.set_composite(name, &whole, bytes);
        }
        let (_, element) = scalar(&self.runner.plan().spec, name, &self.problem)?;
        if bytes.len() != element.size() {
            return bad_argument(format!(
                "`{name}` is {element}, of {} bytes, but the value has {}",
                element.size(),
                bytes.len()
            ));
        }
        self.set_scalar(name, Scalar::from_bytes(element, bytes))
    }

    fn set_composite(&mut self, name: &str, whole: &Composite, bytes: &[u8]) -> Result<()> {
        let (needed, given) = (whole.as_bytes().len(), bytes.len());
        if given != needed {
            return bad_argument(format!("`{name}` has {needed} bytes, but the value has {given}"));
        }
        whole.numbers.iter().try_for_each(|number| {
            let value = Scalar::from_bytes(number.value.element(), &bytes[number.offset..]);
            number.name.iter().try_for_each(|name| self.set_scalar(name, value))
        })
    }

    /// Enqueues the whole plan on `queue`, after the events in `wait`, and returns at once.
    /// The queue may be out of order.
    ///
    /// # Errors
    /// If a buffer is not set, the queue belongs to another device, or the winner cannot run and the
    /// baseline cannot stand in.
    ///
    /// # Safety
    /// `queue` must be a valid `cl_command_queue` of the loader's context, and `wait`
    /// must hold valid `cl_event`s. The profile's kernels run unchecked, like any other OpenCL code.
    pub unsafe fn enqueue(&mut self, queue: *mut c_void, wait: &[*mut c_void]) -> Result<Run> {
        let buffers = self.runner.plan().buffers();
        if let Some(unset) = (0..buffers.len()).find(|&index| self.runner.buffer(index).is_none()) {
            return bad_argument(format!(
                "the buffer `{}` has not been set",
                buffers[unset].name()
            ));
        }
        if queue.is_null() || wait.iter().any(|event| event.is_null()) {
            return bad_argument("the queue, or an event to wait for, is null".into());
        }
        let is_known = self.previous.as_ref().is_some_and(|(_, known)| known.raw() == queue);
        // SAFETY: the caller's promise.
        if !is_known && !unsafe { Queue::runs_on(queue, self.loader.target.handle) }? {
            let name = &self.loader.target.device.name;
            return bad_argument(format!(
                "the queue belongs to another device than the loader's, {name}; make a loader for each device"
            ));
        }
        if self.has_new_arguments {
            self.choose()?;
            self.judge_rewritten();
        }
        // SAFETY: the caller's promise; every buffer is set.
        while let Err(status) = unsafe { self.submit(queue, wait) } {
            // Only a refusal of the config is a reason to try another.
            if !status.is_refusal() || !self.can_start_over() {
                return Err(status.into());
            }
            self.step_down(BaselineReason::Refused(Error::from(status).to_string()))?;
        }
        self.take_run()
    }

    /// Gives up what runs now for good: a rewritten kernel for the user's own, or that for its baseline.
    fn step_down(&mut self, reason: BaselineReason) -> Result<()> {
        match self.rewritten.as_mut().filter(|it| it.runner().is_some()) {
            Some(rewritten) => rewritten.give_up(reason),
            None => {
                self.turn_to_baseline(reason)?;
                self.spare = None;
            }
        }
        self.judge_rewritten();
        Ok(())
    }

    /// Decides whether the rewritten kernel may run with the present arguments, and says so in the choice.
    fn judge_rewritten(&mut self) {
        let Some(found) = self.rewritten.as_ref().map(|it| &it.replacement.choice) else { return };
        let objection = self.objection(found);
        if let Some(rewritten) = &mut self.rewritten {
            rewritten.set_objection(objection);
            self.choice.set_replacement(Some(rewritten.replacement.clone()));
        }
    }

    unsafe fn submit(&mut self, queue: Raw, wait: &[Raw]) -> Called<()> {
        // SAFETY: the promise of `enqueue`'s caller.
        let in_order = unsafe { Queue::is_in_order(queue) }?;
        let mut extended = Vec::new();
        if let Some((event, its_queue)) = &self.previous {
            if its_queue.raw() != queue {
                // An event of another queue may never complete unless that queue is flushed.
                its_queue.flush()?;
            }
            if its_queue.raw() != queue || !in_order {
                extended = [wait, &[event.raw()]].concat();
            }
        }
        let wait = if extended.is_empty() { wait } else { &extended };
        let runner =
            self.rewritten.as_ref().and_then(RewrittenRunner::runner).unwrap_or(&self.runner);
        // SAFETY: the promise of `enqueue`'s caller.
        let result = unsafe { runner.enqueue(queue, in_order, wait, &mut self.events) };
        if let Some(last) = self.events.last().and_then(|last| last.share().ok()) {
            let kept =
                self.previous.take().map(|(_, kept)| kept).filter(|kept| kept.raw() == queue);
            // SAFETY: the promise of `enqueue`'s caller.
            self.previous =
                kept.or_else(|| unsafe { Queue::retain(queue) }.ok()).map(|queue| (last, queue));
        }
        result
    }

    /// The steps that were enqueued will run, and one that works in place cannot be run twice.
    fn can_start_over(&self) -> bool {
        let running = self.choice.rewritten().unwrap_or(&self.choice);
        let plan = running.plan();
        let is_in_place = |buffer: &usize| plan.buffers()[*buffer].role() == Role::InOut;
        running.kind() != Match::Baseline
            && !plan.steps()[..self.events.len()].iter().any(|step| match step {
                Step::Fill { buffer, .. } => is_in_place(buffer),
                Step::Launch(launch) => launch
                    .args()
                    .iter()
                    .any(|arg| matches!(arg, Arg::Buffer(buffer) if is_in_place(buffer))),
            })
    }

    fn take_run(&mut self) -> Result<Run> {
        let last =
            self.events.pop().ok_or_else(|| ErrorKind::Spec.error("the plan has no steps"))?;
        Ok(Run { first: self.events.drain(..).next(), last })
    }

    /// Takes the winner if it was checked with arguments like the present ones, else the baseline.
    fn choose(&mut self) -> Result<()> {
        let is_tuned = |choice: &&Choice| choice.kind() != Match::Baseline;
        let spare = self.spare.as_ref().map(|(_, choice)| choice);
        let winner = Some(&self.choice).filter(is_tuned).or(spare.filter(is_tuned));
        if let Some(objection) = winner.map(|winner| self.objection(winner)) {
            match (objection, is_tuned(&&self.choice)) {
                (None, true) => {}
                (None, false) => self.swap()?,
                (Some(reason), true) => self.turn_to_baseline(reason)?,
                (Some(reason), false) => self.choice.set_reason(reason),
            }
        }
        if let Some((name, value)) = self.unchecked_scalar(&self.choice) {
            return Err(ErrorKind::NotFound.error(format!(
                "no config is known to be right with `{name}` = {value}: a sweep found the baseline wrong with another value than the spec's; correct the kernel, or put this value into the spec and sweep again"
            )));
        }
        self.has_new_arguments = false;
        Ok(())
    }

    fn unchecked_scalar(&self, choice: &Choice) -> Option<(&Arc<str>, Scalar)> {
        let spec = &self.runner.plan().spec;
        let named = |(&index, &value): (&usize, _)| (&spec.scalars[index].name, value);
        self.scalars.iter().map(named).find(|(name, value)| !choice.allows_scalar(name, *value))
    }

    fn objection(&self, winner: &Choice) -> Option<BaselineReason> {
        let buffers = self.runner.plan().buffers();
        self.unchecked_scalar(winner)
            .map(|(name, value)| BaselineReason::OtherScalar(name.clone(), value))
            .or_else(|| overlap::find(buffers, &self.locations).map(BaselineReason::Overlap))
    }

    fn turn_to_baseline(&mut self, reason: BaselineReason) -> Result<()> {
        match &mut self.spare {
            Some((_, choice)) => choice.set_reason(reason),
            None => self.spare = Some(baseline(&self.loader, &self.problem, &self.choice, reason)?),
        }
        self.swap()
    }

    /// Gives the spare config the present arguments, and its turn.
    fn swap(&mut self) -> Result<()> {
        let Some((runner, choice)) = &mut self.spare else { return Ok(()) };
        for (index, buffer) in choice.plan().buffers().iter().enumerate() {
            if let Some(memory) =
                self.runner.buffer(index).filter(|_| buffer.role() != Role::Scratch)
            {
                runner.set_buffer(index, memory.share()?)?;
            }
        }
        for (&index, &value) in &self.scalars {
            runner.set_scalar(&choice.plan().spec.scalars[index].name, value)?;
        }
        std::mem::swap(runner, &mut self.runner);
        std::mem::swap(choice, &mut self.choice);
        Ok(())
    }
}

fn baseline(
    loader: &Loader,
    problem: &Problem,
    winner: &Choice,
    reason: BaselineReason,
) -> Result<(Runner, Choice)> {
    let hash = &winner.plan().spec.hash;
    let choice = loader.profile.baseline(hash, &loader.target.device, problem, reason)?;
    fitted(loader, problem, loader.runner(choice.plan())?, choice)
}

/// Gives a built-in kernel's baseline groups that are within the kernel's own limit.
fn fitted(
    loader: &Loader,
    problem: &Problem,
    runner: Runner,
    choice: Choice,
) -> Result<(Runner, Choice)> {
    let narrower = runner.narrower_device(loader.target.handle, &loader.target.device);
    let Some(device) = narrower.filter(|_| choice.kind() == Match::Baseline) else {
        return Ok((runner, choice));
    };
    let why = format!("the kernel's limit is {} work-items in a group", device.group_limit());
    let (hash, reason) = (&choice.plan().spec.hash, BaselineReason::Refused(why));
    let choice = loader.profile.baseline(hash, &device, problem, reason)?;
    Ok((loader.runner(choice.plan())?, choice))
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("problem", &self.problem)
            .field("choice", &self.choice)
            .finish()
    }
}

/// A scalar's place among the spec's, and its type in this problem.
fn scalar(spec: &Spec, name: &str, problem: &Problem) -> Result<(usize, ElementType)> {
    let names = spec.scalars.iter().map(|scalar| &*scalar.name);
    let unknown = || {
        ErrorKind::Argument
            .error(format!("there is no scalar `{name}`; {}", suggest::hint(name, names.clone())))
    };
    let index = names.clone().position(|known| known == name).ok_or_else(unknown)?;
    Ok((index, spec.element(spec.scalars[index].element, problem)))
}
