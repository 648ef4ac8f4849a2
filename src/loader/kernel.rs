//! A tuned kernel, built and ready for the application's buffers.

use super::{Loader, Run};
use crate::error::{Error, ErrorKind, Result};
use crate::opencl::handle::{Event, Memory, Queue, Raw};
use crate::opencl::runner::Runner;
use crate::opencl::status::Called;
use crate::profile::choice::{Choice, Match};
use crate::spec::Spec;
use crate::spec::element::ElementType;
use crate::spec::plan::{Arg, Role, Step};
use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use crate::text::suggest;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fmt;

/// A plan that is built, and owns its scratch buffers. Arguments stay set between runs.
///
/// Each run waits for the one before, on whatever queue, because they share the scratch buffers.
/// To overlap runs, prepare a second `Kernel`.
pub struct Kernel {
    loader: Loader,
    problem: Problem,
    choice: Choice,
    runner: Runner,
    /// Kept so that they can be set again on the baseline.
    scalars: BTreeMap<usize, Scalar>,
    /// The latest step that was enqueued, and its queue.
    previous: Option<(Event, Queue)>,
    events: Vec<Event>,
}

fn bad_argument<T>(message: String) -> Result<T> {
    Err(ErrorKind::Argument.error(message))
}

impl Kernel {
    pub(super) fn new(loader: Loader, problem: Problem, choice: Choice) -> Result<Kernel> {
        let (runner, choice) = match loader.runner(choice.plan()) {
            Ok(runner) => fitted(&loader, &problem, runner, choice)?,
            Err(refusal) => baseline(&loader, &problem, &choice, refusal)?,
        };
        Ok(Kernel {
            loader,
            problem,
            choice,
            runner,
            scalars: BTreeMap::new(),
            previous: None,
            events: Vec::new(),
        })
    }

    /// The config in use, and why. It turns to the baseline if the driver refuses a tuned one.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// Binds one of your buffers to a name in the spec's `[args]`, and keeps a reference to it.
    ///
    /// # Errors
    /// If the name is unknown, or the buffer is too small, of another context, or closed to a
    /// kind of access that its role needs.
    ///
    /// # Safety
    /// `buffer` must be null or a valid `cl_mem`.
    pub unsafe fn set_buffer(&mut self, name: &str, buffer: *mut c_void) -> Result<()> {
        let buffers = self.runner.plan().buffers();
        let Some(index) =
            buffers.iter().position(|known| known.name() == name && known.role() != Role::Scratch)
        else {
            let bindable = buffers
                .iter()
                .filter(|known| known.role() != Role::Scratch)
                .map(|known| known.name());
            return bad_argument(format!(
                "there is no buffer `{name}` to bind; {}",
                suggest::hint(name, bindable)
            ));
        };
        if buffer.is_null() {
            return bad_argument(format!("the buffer for `{name}` is null"));
        }
        if self.runner.buffer(index).is_some_and(|bound| bound.raw() == buffer) {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let memory = unsafe { Memory::retain(buffer) }?;
        let (wanted, bytes, (readable, writable)) =
            (&buffers[index], memory.bytes()?, memory.access()?);
        if bytes < wanted.bytes() as u64 {
            let (needed, elements, element) = (wanted.bytes(), wanted.elements(), wanted.element());
            return bad_argument(format!(
                "`{name}` needs {needed} bytes ({elements} of {element}), but the buffer has {bytes}"
            ));
        }
        if !memory.belongs_to(&self.loader.target.context)? {
            return bad_argument(format!("the buffer for `{name}` belongs to another context"));
        }
        if (wanted.role().is_input() && !readable) || (wanted.role().is_output() && !writable) {
            let access = if readable { "read-only" } else { "write-only" };
            return bad_argument(format!(
                "`{name}` has the role \"{}\", but the buffer is {access}",
                wanted.role().name()
            ));
        }
        Ok(self.runner.set_buffer(index, memory)?)
    }

    /// Replaces the value of a scalar in the spec's `[args]`.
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
        self.scalars.insert(index, value);
        Ok(())
    }

    /// Like [`set_scalar`](Kernel::set_scalar), for a value in the host's byte order. It serves
    /// types that Rust lacks, such as `f16`.
    ///
    /// # Errors
    /// If the name is unknown, or the bytes are not as many as the scalar's type has.
    pub fn set_scalar_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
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

    /// Enqueues the whole plan on `queue`, after the events in `wait`, and returns at once.
    /// The queue may be out of order.
    ///
    /// # Errors
    /// If a buffer is not set, or the driver refuses a step and the baseline cannot stand in.
    ///
    /// # Safety
    /// `queue` must be a valid `cl_command_queue` of the loader's context and device, and `wait`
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
        // SAFETY: the caller's promise; every buffer is set.
        match unsafe { self.submit(queue, wait) } {
            Ok(()) => {}
            // Only a refusal of the config is a reason to try another.
            Err(status) if status.is_over_limit() && self.can_start_over() => {
                self.turn_to_baseline(status.into())?;
                // SAFETY: as above.
                unsafe { self.submit(queue, wait) }?;
            }
            Err(status) => return Err(status.into()),
        }
        self.take_run()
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
        // SAFETY: the promise of `enqueue`'s caller.
        let result = unsafe { self.runner.enqueue(queue, in_order, wait, &mut self.events) };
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
        let plan = self.runner.plan();
        let is_in_place = |buffer: &usize| plan.buffers()[*buffer].role() == Role::InOut;
        !plan.steps()[..self.events.len()].iter().any(|step| match step {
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

    fn turn_to_baseline(&mut self, refusal: Error) -> Result<()> {
        let (mut runner, choice) = baseline(&self.loader, &self.problem, &self.choice, refusal)?;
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
        (self.runner, self.choice) = (runner, choice);
        Ok(())
    }
}

fn baseline(
    loader: &Loader,
    problem: &Problem,
    refused: &Choice,
    refusal: Error,
) -> Result<(Runner, Choice)> {
    if refused.kind() == Match::Baseline {
        return Err(refusal);
    }
    let choice = refused.fall_back(&loader.target.device, problem, refusal.to_string())?;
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
    let choice = choice.fall_back(&device, problem, why)?;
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
