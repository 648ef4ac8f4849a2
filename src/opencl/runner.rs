//! The one piece of code that runs a plan. The tuner times it, and the loader ships it.

use super::handle::{
    Context, DeviceHandle, Event, Function, Memory, Program, Raw, SamplerHandle, wait_list,
};
use super::signature::{BindError, Checker, Mismatch};
use super::status::{Call, Called, Status};
use crate::spec::builtin::BuiltIn;
use crate::spec::device::Device;
use crate::spec::plan::{Arg, Launch, Plan, Step};
use crate::spec::scalar::Scalar;
use opencl3::command_queue as cl;
use opencl3::error_codes::{CL_INVALID_ARG_SIZE, CL_INVALID_WORK_GROUP_SIZE};
use std::borrow::Borrow;
use std::ptr::null;

/// A plan whose kernels are made and whose arguments stay set between runs.
pub(crate) struct Runner {
    plan: Plan,
    functions: Vec<Function>,
    buffers: Vec<Option<Memory>>,
    /// The present bytes of each vector and struct that is passed by value, in the order of their use.
    composites: Vec<Vec<u8>>,
    _samplers: Vec<SamplerHandle>,
    handle: DeviceHandle,
    /// The arguments that can be passed, and may be mistakes.
    #[cfg_attr(not(feature = "tuner"), expect(dead_code, reason = "only the tuner warns"))]
    pub doubts: Vec<Mismatch>,
}

impl Runner {
    /// `programs` are those of the plan.
    pub fn new(
        programs: &[impl Borrow<Program>],
        plan: Plan,
        context: &Context,
        handle: DeviceHandle,
        device: &Device,
    ) -> Result<Runner, BindError> {
        let (mut functions, mut composites, mut samplers) = (Vec::new(), Vec::new(), Vec::new());
        let mut checker = Checker { plan: &plan, handle, device, doubts: Vec::new() };
        for launch in plan.launches() {
            let mut function = checker.function(programs[launch.program].borrow(), launch)?;
            for (index, arg) in launch.args().iter().enumerate() {
                let mut set_value = |bytes: &[u8]| {
                    // SAFETY: the signature was checked, here or when the plan was tuned.
                    unsafe { function.set_scalar(index, bytes) }
                        .map_err(|status| refused_scalar(status, &function, launch, index))
                };
                match arg {
                    Arg::Buffer(_) => {}
                    Arg::Scalar { value, .. } => set_value(value.as_bytes())?,
                    Arg::Composite(whole) => {
                        set_value(whole.as_bytes())?;
                        composites.push(whole.as_bytes().to_vec());
                    }
                    Arg::Local(bytes) => function.set_local(index, *bytes)?,
                    Arg::Sampler(settings) => {
                        let sampler = SamplerHandle::new(context, *settings)?;
                        function.set_sampler(index, &sampler)?;
                        samplers.push(sampler);
                    }
                    Arg::Null => function.set_null(index)?,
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
        let (buffers, doubts) = (plan.buffers().iter().map(|_| None).collect(), checker.doubts);
        Ok(Runner { plan, functions, buffers, composites, _samplers: samplers, handle, doubts })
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
        each_arg(&self.plan, &mut self.functions, |function, index, arg| match arg {
            Arg::Buffer(used) if *used == buffer => function.set_buffer(index, &memory),
            _ => Ok(()),
        })?;
        self.buffers[buffer] = Some(memory);
        Ok(())
    }

    /// `value` must have the type that the spec gives this scalar.
    pub fn set_scalar(&mut self, scalar: &str, value: Scalar) -> Called<()> {
        let mut composites = self.composites.iter_mut();
        each_arg(&self.plan, &mut self.functions, |function, index, arg| {
            let bytes = match arg {
                Arg::Scalar { name: Some(name), .. } if **name == *scalar => value.as_bytes(),
                Arg::Composite(whole) => {
                    let number = whole.numbers.iter().find(|it| it.name.as_deref() == Some(scalar));
                    let Some((bytes, number)) = composites.next().zip(number) else {
                        return Ok(());
                    };
                    value.write_to(&mut bytes[number.offset..]);
                    bytes
                }
                _ => return Ok(()),
            };
            // SAFETY: `new` has set a value of this size at this place.
            unsafe { function.set_scalar(index, bytes) }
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
        let mut functions = self.functions.iter();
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
                    let function = functions.next();
                    // SAFETY: the caller's promise; `global` and `local` have the same length.
                    unsafe {
                        cl::enqueue_nd_range_kernel(
                            queue,
                            function.map(Function::raw).unwrap_or_default(),
                            global.len() as u32,
                            launch.offset().map_or(null(), <[usize]>::as_ptr),
                            global.as_ptr(),
                            local,
                            count,
                            list,
                        )
                    }
                    .called("clEnqueueNDRangeKernel")
                    .map_err(|status| Status {
                        cause: function
                            .filter(|_| status.code == CL_INVALID_WORK_GROUP_SIZE)
                            .and_then(|function| group_clash(function, launch, self.handle)),
                        ..status
                    })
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

fn each_arg(
    plan: &Plan,
    functions: &mut [Function],
    mut visit: impl FnMut(&mut Function, usize, &Arg) -> Called<()>,
) -> Called<()> {
    plan.launches().zip(functions).try_for_each(|(launch, function)| {
        launch.args().iter().enumerate().try_for_each(|(index, arg)| visit(function, index, arg))
    })
}

/// A driver gives one code for a group that is too large and for one that the kernel forbids.
fn group_clash(function: &Function, launch: &Launch, handle: DeviceHandle) -> Option<String> {
    let required = function.required_group(handle)?;
    let given = launch.local().map(|local| {
        (0..required.len()).map(|axis| *local.get(axis).unwrap_or(&1) as u64).collect::<Vec<_>>()
    });
    let given = match given {
        Some(given) if given == required => return None,
        Some(given) => format!("is {given:?}"),
        None => "is left to the driver".into(),
    };
    let kernel = launch.kernel();
    Some(format!("`{kernel}` has a `reqd_work_group_size` of {required:?}, but `local` {given}"))
}

/// Only the driver knows the size of a struct or a typedef.
fn refused_scalar(status: Status, function: &Function, launch: &Launch, index: usize) -> BindError {
    let Some(formal) = function.formal(index).filter(|_| status.code == CL_INVALID_ARG_SIZE) else {
        return status.into();
    };
    let message = format!(
        "`{}` takes `{} {}`, but the launch gives a value of another size",
        launch.kernel(),
        formal.type_name,
        formal.name
    );
    BindError::Signature(Mismatch { launch: launch.origin, arg: Some(index), message, hint: None })
}
