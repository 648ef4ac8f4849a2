//! Runs a program under the interceptor, and keeps what it did.

use super::folder::Folder;
use super::interceptor::{CounterFile, Interceptor, cannot_start};
use super::options::{RecordOptions, Step};
use super::recording::Recording;
use super::specs;
use crate::error::{ErrorKind, Result};
use crate::sweep::Tuner;
use crate::wire::Task;
use crate::wire::counters::Total;
use crate::worker::os::program::Program;
use crate::worker::os::{self, private};
use std::sync::atomic::Ordering;
use std::time::Instant;

/// Data on its way to the disk may take one part in so many of the machine's memory, in each process.
const MEMORY_PARTS: u64 = 4;

pub(crate) fn record(
    options: &RecordOptions<'_>,
    tuner: &Tuner<'_>,
    on_step: &dyn Fn(Step<'_>),
) -> Result<Recording> {
    let (interceptor, counters) = (Interceptor::install()?, CounterFile::new()?);
    let folder = Folder::open(&options.folder)?;
    let task = task(&folder, options.most_bytes).map_err(|why| folder.cannot_write(why))?;
    let program = Program {
        command: options.command,
        variables: interceptor.variables(task, Some(&counters))?,
        has_output_on_stderr: options.has_output_on_stderr,
    };
    let start = Instant::now();
    let ended = program.run().map_err(|why| cannot_start(options.command, &why))?;
    let wall_ns = start.elapsed().as_nanos() as u64;
    on_step(Step::Ended(&ended));

    let command = Vec::from_iter(options.command.iter().map(|word| word.to_string_lossy().into()));
    let (mut recording, processes) = counters.read(|counters| {
        let processes = counters.total(Total::Processes).load(Ordering::SeqCst);
        (Recording::new(&folder.path, command, wall_ns, counters), processes)
    });
    if recording.kernels.is_empty() {
        return Err(ErrorKind::NotFound.error(no_launch(&recording, processes)));
    }
    let written = specs::write(&mut recording, &folder, options, tuner, on_step);
    recording.save().map_err(|why| folder.cannot_write(why))?;
    if ended.was_terminated {
        tuner.cancel().request();
    }
    written.and(tuner.cancel().check()).map(|()| recording)
}

fn task(folder: &Folder, most_bytes: u64) -> std::io::Result<Task> {
    let raw = std::path::absolute(folder.raw())?.into_os_string().into_string();
    Ok(Task::Record {
        folder: raw.map_err(|_| std::io::Error::other("its path is not valid Unicode"))?,
        most_bytes: most_bytes.min(private::free_bytes(&folder.path)? / 2),
        most_in_memory: os::memory() / MEMORY_PARTS,
    })
}

fn no_launch(recording: &Recording, processes: u64) -> String {
    let causes = match (processes, recording.builds) {
        (0, _) => {
            "it made no call to OpenCL that cltune could see. It may not use OpenCL with these options, \
             or it may be linked statically, be set-user-ID, clear its environment, run in a container, \
             or hand its work to a server that was already running"
        }
        (_, 0) => {
            "it called OpenCL but built no program, so it may have found no device that it wants. \
             `cltune devices` lists them, and OpenCV takes a CPU only with OPENCV_OPENCL_DEVICE=:CPU:0"
        }
        _ => {
            "it built a program and launched nothing. A build may have failed, or it may have ended early \
             or fallen back to the host"
        }
    };
    format!("no kernel launch was seen in `{}`: {causes}", recording.command_line())
}
