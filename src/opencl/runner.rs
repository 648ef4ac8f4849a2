//! The one piece of code that runs a plan. The tuner times it, and the loader ships it.

use super::handle::{DeviceHandle, Event, Function, Memory, Program, Raw, wait_list};
use super::program::ArgKind;
use super::status::{Call, Called, Status};
use crate::spec::builtin::BuiltIn;
use crate::spec::device::Device;
use crate::spec::element::ElementType;
use crate::spec::plan::{Arg, Launch, Plan, Step};
use crate::spec::scalar::Scalar;
use crate::text::suggest;
use opencl3::command_queue as cl;
use std::ptr::null;

/// A plan whose kernels are made and whose arguments stay set between runs.
pub(crate) struct Runner {
    plan: Plan,
    functions: Vec<Function>,
    buffers: Vec<Option<Memory>>,
}

/// Why a plan cannot run with a program.
#[derive(Debug, thiserror::Error)]
pub(crate) enum BindError {
    /// The spec's launch does not fit the kernel's signature.
    #[error("{message}")]
    Signature { launch: usize, arg: Option<usize>, message: String, hint: Option<String> },
    #[error("{0}")]
    OverLimit(String),
    #[error(transparent)]
    Driver(#[from] Status),
}

impl Runner {
    pub fn new(
        program: &Program,
        plan: Plan,
        handle: DeviceHandle,
        device: &Device,
    ) -> Result<Runner, BindError> {
        let mut functions = Vec::new();
        for launch in plan.launches() {
            let mut function = matching_function(program, launch)?;
            for (index, arg) in launch.args().iter().enumerate() {
                match arg {
                    Arg::Buffer(_) => {}
                    Arg::Scalar { value, .. } => {
                        // SAFETY: the signature was checked, here or when the plan was tuned.
                        unsafe { function.set_scalar(index, value.as_bytes()) }?
                    }
                    Arg::Local(bytes) => function.set_local(index, *bytes)?,
                }
            }
            // PoCL aborts the process on a launch that needs too much.
            let (needed, limit) = (function.local_memory(handle)?, device.local_mem_size);
            if needed > limit {
                let kernel = launch.kernel();
                return Err(BindError::OverLimit(format!(
                    "`{kernel}` needs {needed} bytes of local memory, and the device's limit is {limit}"
                )));
            }
            functions.push(function);
        }
        Ok(Runner { buffers: plan.buffers().iter().map(|_| None).collect(), plan, functions })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// One for each launch, in order.
    #[cfg(feature = "tuner")]
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// For a built-in kernel whose own limit is below this plan's groups: the device with that limit.
    /// The baseline and the reference for that device fit.
    pub fn narrower_device(&self, handle: DeviceHandle, device: &Device) -> Option<Device> {
        BuiltIn::of(&self.plan.spec)?;
        let exceeded =
            self.plan.launches().zip(&self.functions).filter_map(|(launch, function)| {
                function.largest_group(handle).filter(|&limit| launch.group_size() > Some(limit))
            });
        Some(Device { max_work_group_size: exceeded.min()?, ..device.clone() })
    }

    pub fn buffer(&self, index: usize) -> Option<&Memory> {
        self.buffers[index].as_ref()
    }

    pub fn set_buffer(&mut self, buffer: usize, memory: Memory) -> Called<()> {
        self.each_arg(|function, index, arg| match arg {
            Arg::Buffer(used) if *used == buffer => function.set_buffer(index, &memory),
            _ => Ok(()),
        })?;
        self.buffers[buffer] = Some(memory);
        Ok(())
    }

    /// `value` must have the type that the spec gives this scalar.
    pub fn set_scalar(&mut self, scalar: &str, value: Scalar) -> Called<()> {
        self.each_arg(|function, index, arg| match arg {
            // SAFETY: `new` has set a scalar at this place.
            Arg::Scalar { name: Some(name), .. } if **name == *scalar => unsafe {
                function.set_scalar(index, value.as_bytes())
            },
            _ => Ok(()),
        })
    }

    fn each_arg(
        &mut self,
        mut visit: impl FnMut(&mut Function, usize, &Arg) -> Called<()>,
    ) -> Called<()> {
        let mut launches = self.plan.launches().zip(&mut self.functions);
        launches.try_for_each(|(launch, function)| {
            launch
                .args()
                .iter()
                .enumerate()
                .try_for_each(|(index, arg)| visit(function, index, arg))
        })
    }

    /// Enqueues every step without blocking, the first after `wait`. Their events are left in
    /// `events`, also when a later step fails.
    ///
    /// # Safety
    /// `queue` and `wait` must be valid in the program's context, every buffer must be set, and
    /// the kernels must stay inside them.
    pub unsafe fn enqueue(
        &self,
        queue: Raw,
        in_order: bool,
        wait: &[Raw],
        events: &mut Vec<Event>,
    ) -> Called<()> {
        events.clear();
        let mut functions = self.functions.iter().map(Function::raw);
        for step in self.plan.steps() {
            let previous = events.last().map(Event::raw);
            let (count, list) = wait_list(match &previous {
                None => wait,
                Some(_) if in_order => &[],
                Some(previous) => std::slice::from_ref(previous),
            });
            let event = match step {
                Step::Launch(launch) => {
                    let (global, local) =
                        (launch.global(), launch.local().map_or(null(), <[usize]>::as_ptr));
                    let function = functions.next().unwrap_or_default();
                    // SAFETY: the caller's promise; `global` and `local` have the same length.
                    unsafe {
                        cl::enqueue_nd_range_kernel(
                            queue,
                            function,
                            global.len() as u32,
                            null(),
                            global.as_ptr(),
                            local,
                            count,
                            list,
                        )
                    }
                    .called("clEnqueueNDRangeKernel")
                }
                Step::Fill { buffer, value } => {
                    let (memory, pattern) = (
                        self.buffer(*buffer).map(Memory::raw).unwrap_or_default(),
                        value.as_bytes(),
                    );
                    let bytes = self.plan.buffers()[*buffer].bytes();
                    // SAFETY: the caller's promise; the driver copies the pattern.
                    unsafe {
                        cl::enqueue_fill_buffer(
                            queue,
                            memory,
                            pattern.as_ptr().cast(),
                            pattern.len(),
                            0,
                            bytes,
                            count,
                            list,
                        )
                    }
                    .called("clEnqueueFillBuffer")
                }
            };
            events.push(Event::own(event?));
        }
        Ok(())
    }
}

/// The launch's kernel, if its signature takes the launch's arguments.
fn matching_function(program: &Program, launch: &Launch) -> Result<Function, BindError> {
    let kernel = launch.kernel();
    let mismatch =
        |arg, message, hint| BindError::Signature { launch: launch.origin, arg, message, hint };
    let function = program.function(kernel).map_err(|status| match program.kernel_names() {
        names if names.iter().any(|name| name == kernel) => status.into(),
        names => mismatch(
            None,
            format!("the program has no kernel `{kernel}`"),
            Some(suggest::hint(kernel, names.iter().map(String::as_str))),
        ),
    })?;
    let (takes, given) = (function.arity()?, launch.args().len());
    if takes != given {
        let formals: Option<Vec<String>> = (0..takes)
            .map(|index| {
                function.formal(index).map(|formal| format!("{} {}", formal.type_name, formal.name))
            })
            .collect();
        let hint = formals.map(|formals| format!("the kernel is {kernel}({})", formals.join(", ")));
        return Err(mismatch(
            None,
            format!("`{kernel}` takes {takes} arguments, but the launch gives {given}"),
            hint,
        ));
    }
    for (index, arg) in launch.args().iter().enumerate() {
        let Some(formal) = function.formal(index) else { continue };
        let (space, given) = match arg {
            Arg::Buffer(_) => (ArgKind::Buffer, "a buffer".into()),
            Arg::Local(_) => (ArgKind::Local, "local memory".into()),
            Arg::Scalar { value, .. } => {
                (ArgKind::Scalar, format!("a scalar of type {}", value.element()))
            }
        };
        // A typedef hides the type, and signedness does not change the bytes.
        let is_other_type = matches!((arg, ElementType::parse(&formal.type_name)), (Arg::Scalar { value, .. }, Some(taken))
            if (taken.size(), taken.is_float()) != (value.element().size(), value.element().is_float()));
        if formal.space != space || is_other_type {
            let takes = match formal.space {
                ArgKind::Buffer => "a buffer",
                ArgKind::Local => "local memory",
                ArgKind::Scalar => "a scalar",
            };
            let message = format!(
                "`{kernel}` takes {takes} as `{} {}`, but the launch gives {given}",
                formal.type_name, formal.name
            );
            return Err(mismatch(Some(index), message, None));
        }
    }
    Ok(function)
}
