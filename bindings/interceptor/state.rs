//! What is known of the program's objects, behind the one lock.

use crate::driver::{Driver, Handle};
use crate::os;
use crate::record::Recorder;
use crate::replace::Spares;
use crate::wire::counters::{self, Counters, Row, Total};
use crate::wire::launch::DeviceName;
use crate::wire::reason::Reason;
use crate::wire::rule::Rule;
use crate::wire::{self, Setup, Source};
use std::cell::Cell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock};

/// `None` if cltune has left no orders, or has ended. Every call then goes straight through.
pub static SETUP: LazyLock<Option<Setup>> = LazyLock::new(|| {
    let setup = wire::decode(&std::fs::read(std::env::var_os(wire::SETUP)?).ok()?)?;
    std::panic::set_hook(Box::new(|_| {}));
    os::around_forks(lock_for_fork, unlock_in_parent, unlock_in_child);
    COUNTERS.iter().for_each(|counters| counters.add(Total::Processes, 1));
    Some(setup)
});

pub static COUNTERS: LazyLock<Option<Counters<'static>>> = LazyLock::new(|| {
    os::map_words(std::env::var_os(wire::COUNTERS)?.as_ref(), counters::WORDS).map(Counters)
});

/// After a panic nothing that is known here can be trusted.
static HAS_FAILED: AtomicBool = AtomicBool::new(false);
static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

thread_local! {
    static HELD_FOR_FORK: Cell<Option<MutexGuard<'static, State>>> = const { Cell::new(None) };
}

#[derive(Default)]
pub struct State {
    pub memories: Objects<Memory>,
    pub samplers: Objects<()>,
    pub programs: Objects<Program>,
    pub kernels: Objects<Kernel>,
    pub devices: HashMap<Handle, &'static DeviceName>,
    /// The program has asked for an extension that sets arguments, whose calls are not seen here.
    pub may_miss_arguments: bool,
    pub recorder: Recorder,
}

/// Each is forgotten with the program's last reference, before the driver can use its handle again.
pub struct Objects<T>(HashMap<Handle, (u64, T)>);

/// Where a buffer or an image lies.
#[derive(Clone, Copy, PartialEq)]
pub struct Memory {
    /// The object that owns the memory, or 0 if that is the host's.
    pub owner: Handle,
    pub start: usize,
    pub bytes: usize,
    /// Its handle, if it is an image. Two images of one memory may differ in their formats.
    pub image: Option<Handle>,
}

pub struct Program {
    /// Unless it came from a binary.
    pub text: Option<Arc<[u8]>>,
    pub build: Arc<Build>,
}

/// Dropping one calls the driver, so the last must leave the lock first.
pub struct Build {
    pub context: Handle,
    /// With its key.
    pub source: Result<(Source, String), Reason>,
    pub spares: Spares,
}

#[derive(Clone)]
pub struct Kernel {
    pub function: Arc<KernelFunction>,
    pub args: Arc<Vec<Arg>>,
    /// It has been given something that no other kernel would get.
    pub has_settings: bool,
}

pub struct KernelFunction {
    pub name: String,
    pub build: Arc<Build>,
    /// The same for each kernel of this source and name.
    pub id: u64,
    pub rules: Result<Vec<&'static Rule>, Reason>,
    /// Where `run` counts its launches.
    pub row: OnceLock<Option<Row<'static>>>,
}

#[derive(Clone)]
pub enum Arg {
    Unknown,
    /// The size that came with a null pointer.
    Absent(usize),
    Value(Vec<u8>),
}

/// Runs code that must not take the program down with it.
pub fn guarded<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    if HAS_FAILED.load(Relaxed) {
        return None;
    }
    catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| HAS_FAILED.store(true, Relaxed)).ok()?
}

/// `work` must not call the driver.
pub fn with<T>(work: impl FnOnce(&mut State) -> Option<T>) -> Option<T> {
    guarded(|| work(&mut *STATE.lock().ok()?))
}

pub fn device_name(driver: Driver, device: Handle) -> Option<&'static DeviceName> {
    with(|state| state.devices.get(&device).copied()).or_else(|| {
        let name = driver.device_name(device)?;
        with(|state| {
            Some(*state.devices.entry(device).or_insert_with(|| Box::leak(Box::new(name))))
        })
    })
}

/// Another thread's hold on the lock would never end in the child.
extern "C" fn lock_for_fork() {
    let _ = HELD_FOR_FORK.try_with(|held| held.set(STATE.lock().ok()));
}

extern "C" fn unlock_in_parent() {
    let _ = HELD_FOR_FORK.try_with(Cell::take);
}

extern "C" fn unlock_in_child() {
    if let Ok(Some(mut state)) = HELD_FOR_FORK.try_with(Cell::take) {
        state.recorder.leave_to_parent();
    }
}

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Objects(HashMap::new())
    }
}

impl<T> Objects<T> {
    /// Gives what the handle stood for until now.
    pub fn add(&mut self, handle: Handle, object: T) -> Option<T> {
        self.0.insert(handle, (1, object)).map(|(_, old)| old)
    }

    pub fn get(&self, handle: Handle) -> Option<&T> {
        self.0.get(&handle).map(|(_, object)| object)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.0.get_mut(&handle).map(|(_, object)| object)
    }

    pub fn retain(&mut self, handle: Handle) -> Option<()> {
        self.0.get_mut(&handle).map(|(references, _)| *references += 1)
    }

    /// Gives the object if that was the last reference.
    pub fn release(&mut self, handle: Handle) -> Option<T> {
        let (references, _) = self.0.get_mut(&handle)?;
        *references -= 1;
        if *references == 0 { self.0.remove(&handle).map(|(_, object)| object) } else { None }
    }
}

impl Memory {
    pub fn overlaps(&self, other: &Memory) -> bool {
        self.owner == other.owner
            && self.start < other.start + other.bytes
            && other.start < self.start + self.bytes
    }
}

impl Build {
    pub fn new(context: Handle, source: Result<Source, Reason>) -> Arc<Build> {
        let source = source.map(|source| (source.key(), source)).map(|(key, source)| (source, key));
        Arc::new(Build { context, source, spares: Spares::default() })
    }
}

impl Arg {
    /// What it would be as a buffer or a sampler.
    pub fn handle(&self) -> Option<Handle> {
        let Arg::Value(bytes) = self else { return None };
        bytes[..].try_into().ok().map(Handle::from_ne_bytes)
    }
}
