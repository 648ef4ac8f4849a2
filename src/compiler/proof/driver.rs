//! Runs a plan once, on seeded data.

use super::Rng;
use crate::error::{ErrorKind, Result};
use crate::opencl::discovery;
use crate::opencl::handle::{Context, DeviceHandle, Memory, Program, Queue};
use crate::opencl::runner::Runner;
use crate::opencl::signature::BindError;
use crate::spec::Rewrite;
use crate::spec::device::Device;
use crate::spec::element::ElementType;
use crate::spec::plan::Plan;
use crate::spec::scalar::Scalar;
use rand::{RngExt, SeedableRng};

/// How many elements follow each buffer, to show a write past its end.
const SPARE: usize = 64;

pub(crate) struct Driver {
    pub device: Device,
    handle: DeviceHandle,
    context: Context,
    queue: Queue,
}

/// What is done to a plan before it runs, be it the original's or a rewritten one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edits<'a> {
    /// Gives the source that is built in place of the plan's own.
    pub source: Option<&'a dyn Fn(&Plan) -> String>,
    /// A named scalar, and the value that replaces the spec's.
    pub scalar: Option<(&'a str, Scalar)>,
}

impl Driver {
    /// The first device of the platform whose name starts so.
    pub fn of(platform: &str) -> Result<Driver> {
        let found = discovery::all()?.into_iter().find(|(_, it)| it.platform.starts_with(platform));
        let missing = || ErrorKind::Device.error(format!("no platform is called `{platform}`"));
        let (handle, device) = found.ok_or_else(missing)?;
        let context = Context::new(handle)?;
        Ok(Driver { device, handle, queue: Queue::new(&context, handle)?, context })
    }

    /// One for all unit tests, since PoCL's start is not thread-safe.
    #[cfg(test)]
    pub fn pocl() -> &'static Driver {
        static POCL: std::sync::LazyLock<Driver> = std::sync::LazyLock::new(|| {
            Driver::of("Portable").expect("the tests need PoCL; scripts/test installs it")
        });
        &POCL
    }

    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        // Oclgrind ignores `-w`, and its warnings would mingle with its reports.
        let quiet = format!("#pragma clang diagnostic ignored \"-Weverything\"\n{source}");
        Program::build(&self.context, self.handle, &quiet, options)
    }

    /// Gives every buffer as the run leaves it, with its spare elements.
    pub fn run(&self, plan: &Plan, edits: Edits<'_>, rewrite: Rewrite) -> Result<Vec<Vec<Scalar>>> {
        let source = edits.source.map_or_else(|| plan.source(), |source| source(plan));
        let program = self.build(&source, plan.options())?;
        let runner =
            Runner::new(&[program], plan.clone(), &self.context, self.handle, &self.device);
        let mut runner = runner.map_err(|error| match error {
            BindError::Signature(mismatch) => ErrorKind::Spec.error(mismatch.message),
            _ => ErrorKind::Device.error("the arguments could not be set"),
        })?;
        if let Some((name, value)) = edits.scalar {
            runner.set_scalar(name, value)?;
        }
        // Oclgrind sees an overrun itself, but only where no spare element hides it.
        let spare = if self.device.platform == "Oclgrind" { 0 } else { SPARE };
        let mut memories = Vec::new();
        for (place, buffer) in plan.buffers().iter().enumerate() {
            let mut rng = Rng::seed_from_u64(place as u64);
            let data: Vec<u8> = (0..buffer.elements() + spare)
                .flat_map(|_| datum(buffer.element(), rewrite, &mut rng).as_bytes().to_vec())
                .collect();
            let memory = Memory::new(&self.context, data.len())?;
            self.queue.write(&memory, 0, &data)?;
            runner.set_buffer(place, memory.share()?)?;
            memories.push((memory, buffer.element(), data.len()));
        }
        // SAFETY: every buffer is set. A kernel that leaves one is the fault that this looks for, in a
        // process that does nothing but test.
        unsafe { runner.enqueue(self.queue.raw(), true, &[], &mut Vec::new()) }?;
        let read = |(memory, element, bytes): (Memory, ElementType, usize)| {
            let data = self.queue.read(&memory, 0, bytes)?;
            Ok(data.chunks(element.size()).map(|it| Scalar::from_bytes(element, it)).collect())
        };
        memories.into_iter().map(read).collect()
    }
}

/// Where sums may be reordered, floats are small whole numbers, so that their sums are exact.
fn datum(element: ElementType, rewrite: Rewrite, rng: &mut Rng) -> Scalar {
    let real: f64 = rng.random_range(-4.0..4.0);
    let real = if rewrite == Rewrite::Any { real.round() } else { real };
    match element {
        ElementType::F32 => (real as f32).into(),
        ElementType::F64 => real.into(),
        _ => Scalar::from_bits(element, rng.random_range(-100i64..100) as u64),
    }
}
