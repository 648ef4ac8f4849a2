//! The data of one launch, before and after.
//!
//! The reads are commands on the launch's own queue. A launch may wait for something that the program
//! has yet to do, so no wait here is without a limit. What has not ended by then is saved later.

use super::reading::{Readable, Reading};
use super::room::Room;
use super::shape::{Kind, Seen};
use super::timing::{self, Progress};
use crate::driver::{Driver, Handle, code};
use crate::launch::Launch;
use crate::os;
use crate::state;
use crate::wire::counters::{Data, Field, Row};
use crate::wire::launch::Arg;
use crate::wire::reason::Reason;
use crate::wire::{self, launch};
use std::time::{Duration, Instant};

/// For a launch from an event's callback, which may hold up the very thread that would run it.
const PATIENCE: Duration = Duration::from_secs(10);
/// While a user event is open.
const SHORT_PATIENCE: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_micros(200);
/// After so many launches that changed nothing, a shape is left alone.
const MOST_UNCHANGED: u64 = 5;

pub struct Capture {
    row: Row<'static>,
    room: Room,
    context: Handle,
    launch: launch::Launch,
    /// With their places among the arguments.
    memories: Vec<(usize, Readable)>,
    uses_host_memory: bool,
    before: Vec<Reading>,
    after: Vec<Reading>,
}

impl Capture {
    /// A shape's first launch is tried, and while that fails its second, fourth, eighth and so on.
    pub fn begin(launch: &Launch, seen: &Seen) -> Option<Capture> {
        let row = seen.row;
        let is_due = (row.get(Field::Launches) + 1).is_power_of_two()
            && row.count_of(Reason::Unchanged) < MOST_UNCHANGED;
        (is_due && row.move_data(Data::Missing, Data::Busy)).then_some(())?;
        let mut capture = Capture::new(launch, seen).map_err(|why| fail(row, why)).ok()?;
        capture.before = capture.read(launch);
        Some(capture)
    }

    fn new(launch: &Launch, seen: &Seen) -> Result<Capture, Reason> {
        let (function, kinds) = (&seen.kernel.function, seen.kinds.as_ref().map_err(|why| *why)?);
        let (source, _) = function.build.source.clone()?;
        let (mut args, mut memories) = (Vec::new(), Vec::new());
        for (place, (kind, arg)) in kinds.iter().zip(seen.kernel.args.iter()).enumerate() {
            let (readable, arg) = describe(launch.driver, kind, arg).ok_or(Reason::NotRead)?;
            memories.extend(readable.map(|readable| (place, readable)));
            args.push(arg);
        }
        let bytes: usize = memories.iter().map(|(_, memory)| memory.bytes).sum();
        Ok(Capture {
            row: seen.row,
            room: Room::claim(seen.row, 2 * bytes as u64).ok_or(Reason::NoRoom)?,
            context: function.build.context,
            launch: launch::Launch {
                source,
                kernel: function.name.clone(),
                device: seen.device.clone(),
                global: launch.global().into(),
                local: launch.local().into(),
                offset: launch.offset().into(),
                args,
            },
            memories,
            uses_host_memory: kinds
                .iter()
                .any(|it| matches!(it, Kind::Memory(_, it) if it.owner == 0)),
            before: Vec::new(),
            after: Vec::new(),
        })
    }

    fn read(&self, after: &Launch) -> Vec<Reading> {
        self.memories.iter().map_while(|(_, memory)| memory.read(self.context, after)).collect()
    }

    /// What the launch must wait for.
    pub fn reads(&self) -> Vec<Handle> {
        self.before.iter().map(|reading| reading.event).collect()
    }

    /// `event` is the launch's, or 0 if it was refused.
    pub fn end(mut self, launch: &Launch, event: Handle) {
        if event != 0 && self.before.len() == self.memories.len() {
            let has_ended =
                wait(launch, || timing::progress(launch.driver, event) != Progress::Waiting);
            // The program may free its own memory as soon as it sees that the launch has ended.
            if has_ended || !self.uses_host_memory {
                self.after = self.read(&Launch { wait_count: 1, wait_list: &event, ..*launch });
            }
            if has_ended {
                wait(launch, || self.is_finished());
            }
        }
        state::with(|state| {
            state.recorder.captures.push(self);
            Some(())
        });
    }

    fn is_finished(&self) -> bool {
        self.before.iter().chain(&self.after).all(|it| it.progress() != Progress::Waiting)
    }

    /// Gives the bytes that it has written.
    fn save(&self) -> Result<u64, Reason> {
        let (folder, mut files) = (&self.room.folder, Vec::new());
        (self.after.len() == self.memories.len()).then_some(()).ok_or(Reason::NotRead)?;
        for ((place, _), (before, after)) in
            self.memories.iter().zip(self.before.iter().zip(&self.after))
        {
            let (before, after) = before.bytes().zip(after.bytes()).ok_or(Reason::NotRead)?;
            files.push((folder.before(*place), before));
            files.extend((before != after).then(|| (folder.after(*place), after)));
        }
        (files.len() > self.memories.len()).then_some(()).ok_or(Reason::Unchanged)?;
        let launch = wire::encode(&self.launch);
        files.push((folder.launch(), &launch));
        if files.iter().any(|(path, content)| os::write_private(path, content).is_err()) {
            let _ = std::fs::remove_dir_all(&folder.0);
            return Err(Reason::NotWritten);
        }
        Ok(files.iter().map(|(_, content)| content.len() as u64).sum())
    }
}

pub fn save_finished() -> Option<()> {
    let captures = state::with(|state| Some(std::mem::take(&mut state.recorder.captures)))?;
    let (finished, mut waiting): (Vec<_>, _) = captures.into_iter().partition(Capture::is_finished);
    for capture in finished {
        let row = capture.row;
        match capture.save() {
            Ok(bytes) => {
                capture.room.keep(row, bytes);
                row.move_data(Data::Busy, Data::Saved);
            }
            Err(why) => fail(row, why),
        }
    }
    (!waiting.is_empty()).then_some(())?;
    state::with(|state| {
        state.recorder.captures.append(&mut waiting);
        Some(())
    })
}

fn fail(row: Row<'_>, why: Reason) {
    row.note(why);
    row.move_data(Data::Busy, Data::Missing);
}

fn describe(driver: Driver, kind: &Kind, arg: &state::Arg) -> Option<(Option<Readable>, Arg)> {
    let readable = |(readable, arg)| (Some(readable), arg);
    Some(match (kind, arg) {
        (&Kind::Memory(handle, memory), _) if memory.image.is_some() => {
            readable(Readable::image(driver, handle)?)
        }
        (&Kind::Memory(handle, memory), _) => readable(Readable::buffer(handle, memory.bytes)),
        (&Kind::Same(first), _) => (None, Arg::Same { first }),
        (&Kind::Absent(size), _) => (None, Arg::Absent { size }),
        (&Kind::Sampler(handle), _) => {
            let ask = |code| driver.ask::<u32>(Driver::clGetSamplerInfo, handle, code);
            let normalized = ask(code::SAMPLER_NORMALIZED)? != 0;
            let (addressing, filter) = (ask(code::SAMPLER_ADDRESSING)?, ask(code::SAMPLER_FILTER)?);
            (None, Arg::Sampler { normalized, addressing, filter })
        }
        (Kind::Value, state::Arg::Value(bytes)) => (None, Arg::Value { bytes: bytes.clone() }),
        (Kind::Value, _) => return None,
    })
}

/// Says whether the end came in time.
fn wait(launch: &Launch, has_ended: impl Fn() -> bool) -> bool {
    let is_free = state::with(|state| Some(state.recorder.open_user_events.is_empty()));
    let deadline = Instant::now() + if is_free == Some(true) { PATIENCE } else { SHORT_PATIENCE };
    // SAFETY: the driver has just taken a command for this queue.
    unsafe { launch.driver.clFlush(launch.queue) };
    while !has_ended() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(POLL);
    }
    true
}
