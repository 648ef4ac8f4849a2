//! Times the host on the work that a device is given.

mod loops;

use super::limit::Work;
use crate::compiler::usage::used_buffers;
use crate::error::{ErrorKind, Result};
use crate::race::stats::median_run;
use crate::spec::Spec;
use crate::spec::builtin::BuiltIn;
use crate::spec::element::ElementType;
use crate::spec::plan::{Plan, Role};
use crate::spec::problem::Problem;
use crate::worker::lock::DeviceLock;
use crate::worker::memory::data_bytes;
use crate::worker::{Cancel, os};
use std::hint::black_box;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// Where one core would take longer, only some of the rows are done, and the time is scaled up.
const LONGEST_RUN: Duration = Duration::from_secs(1);
/// The share of the rows that shows whether it would.
const SAMPLED_SHARE: usize = 256;

/// Work in rows that all cost the same.
struct HostWork {
    rows: usize,
    /// Makes the data for so many rows.
    part: Box<dyn Fn(usize) -> Part + Sync>,
}

/// One thread's share of a job, with its data.
type Part = Box<dyn FnMut() + Send>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct HostTimes {
    pub serial_ns: u64,
    pub threaded_ns: u64,
    /// Of the work, which is 1 unless that would have taken too long.
    pub share_timed: f64,
}

pub(crate) struct Host {
    pub threads: usize,
    /// Without one, it only moves the buffers' bytes, which no code for the kernel can do without.
    kernel: Option<BuiltIn>,
    cancel: Cancel,
    pool: rayon::ThreadPool,
}

impl Host {
    pub fn new(spec: &Spec, cancel: Cancel) -> Result<Host> {
        let threads = os::cores();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .start_handler(move |thread| os::pin_thread(thread, threads))
            .build();
        let pool = pool.map_err(|error| {
            ErrorKind::Device.error(format!("cannot start the host's threads: {error}"))
        })?;
        Ok(Host { threads, kernel: BuiltIn::of(spec), cancel, pool })
    }

    pub fn runs_the_kernel(&self) -> bool {
        self.kernel.is_some()
    }

    /// No bench of this process may be open, since it could hold the turn that this waits for.
    pub(super) fn time(&self, plan: &Plan, problem: &Problem, work: &Work) -> Result<HostTimes> {
        let mut lock = DeviceLock::open(DeviceLock::HOST);
        lock.iter_mut().try_for_each(|lock| lock.take(&self.cancel, &|_| {}).map(drop))?;
        // Inside the pool, so that a run does not begin by handing itself to another thread.
        self.pool.install(|| {
            let native = self.kernel.and_then(|kernel| match plan.buffers()[0].element() {
                ElementType::F64 => loops::job::<f64>(kernel, problem),
                _ => loops::job::<f32>(kernel, problem),
            });
            self.time_job(&native.unwrap_or_else(|| floor(plan, work)))
        })
    }

    fn timed(&self, run: impl FnOnce()) -> Result<Duration> {
        self.cancel.check()?;
        let start = Instant::now();
        run();
        Ok(start.elapsed())
    }

    fn time_job(&self, job: &HostWork) -> Result<HostTimes> {
        let sampled_rows = job.rows.div_ceil(SAMPLED_SHARE);
        let mut sample = (job.part)(sampled_rows);
        let row_time = self.timed(&mut sample)?.min(self.timed(&mut sample)?).as_secs_f64()
            / sampled_rows as f64;
        let affordable = (LONGEST_RUN.as_secs_f64() / row_time) as usize;
        let rows = (affordable / self.threads).max(1).saturating_mul(self.threads).min(job.rows);

        let share =
            |thread: usize| rows * (thread + 1) / self.threads - rows * thread / self.threads;
        // Each thread keeps to the memory that it touched first.
        let parts = rayon::broadcast(|thread| Mutex::new((job.part)(share(thread.index()))));
        let run = |part: &Mutex<Part>| part.lock().into_iter().for_each(|mut part| part());
        let threaded = median_run(|| {
            self.timed(|| drop(rayon::broadcast(|thread| run(&parts[thread.index()]))))
        })?;
        let serial = median_run(|| self.timed(|| parts.iter().for_each(run)))?;
        let share_timed = rows as f64 / job.rows as f64;
        let whole = |nanoseconds: u64| (nanoseconds as f64 / share_timed) as u64;
        Ok(HostTimes { serial_ns: whole(serial), threaded_ns: whole(threaded), share_timed })
    }
}

impl HostTimes {
    /// Sensible code starts no threads where they cost more than they gain.
    pub fn best_ns(&self) -> u64 {
        self.serial_ns.min(self.threaded_ns)
    }
}

/// Reads each input once and writes each output once, or as much of them as `[work]` says.
fn floor(plan: &Plan, work: &Work) -> HostWork {
    const ROW_BYTES: u64 = 64;
    let touched = (work.bytes / Work::of_buffers(plan)).min(1.0);
    let rows = data_bytes(plan).div_ceil(ROW_BYTES) as usize;
    let buffers = used_buffers(plan).into_iter().filter(|buffer| buffer.role() != Role::Scratch);
    let row_bytes: Vec<(Role, f64)> = buffers
        .map(|buffer| (buffer.role(), buffer.bytes() as f64 * touched / rows as f64))
        .collect();
    let stream = move |rows: usize| {
        let mut buffers: Vec<(Role, Vec<u8>)> = row_bytes
            .iter()
            .map(|&(role, bytes)| (role, vec![1; (bytes * rows as f64) as usize]))
            .collect();
        part(move || {
            let mut seen = 0;
            for (role, data) in &mut buffers {
                match role {
                    Role::In => seen ^= data.iter().fold(0, |seen, byte| seen ^ byte),
                    Role::Out => data.fill(1),
                    _ => data.iter_mut().for_each(|byte| *byte = !*byte),
                }
            }
            seen
        })
    };
    HostWork { rows: rows.max(1), part: Box::new(stream) }
}

/// Compiles `run` for this CPU's wide vectors too, as `-march=native` would.
fn part<T>(mut run: impl FnMut() -> T + Send + 'static) -> Part {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(run: &mut impl FnMut() -> T) {
            black_box(black_box(run)());
        }
        // SAFETY: the CPU has the feature.
        return Box::new(move || unsafe { with_avx2(&mut run) });
    }
    Box::new(move || drop(black_box(black_box(&mut run)())))
}

/// The bytes that the host can spare for copies of a problem's data.
pub(super) fn spare_memory() -> u64 {
    os::memory() / 8
}

#[cfg(test)]
mod tests;
