//! Every call to the operating system, beyond reading and writing files.

pub(crate) mod host;
pub(crate) mod private;
pub(crate) mod program;

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};

/// A write beyond `ulimit -f` then fails with a message, where the signal would end the process.
pub(crate) fn ignore_file_size_signal() {
    // SAFETY: no handler is installed.
    let before = unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let _ = program::FILE_SIZE_SIGNAL.set(before);
}

/// Calls `handler`, on a thread of its own, for each Ctrl-C, SIGTERM or SIGHUP. A SIGHUP that is
/// ignored, as under `nohup`, stays so.
pub(crate) fn on_termination(handler: impl FnMut() + Send + 'static) {
    // SAFETY: no handler is installed.
    let ignore_hang_ups = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let was_ignored = ignore_hang_ups() == libc::SIG_IGN;
    // Without a handler the signal ends the process, which loses no finished trial either.
    let _ = ctrlc::set_handler(handler);
    if was_ignored {
        ignore_hang_ups();
    }
}

pub(crate) fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into()
}

/// The cores that this process may use.
pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Whether no `taskset`, scheduler or quota keeps this process off some core.
pub(super) fn may_use_every_core() -> bool {
    cores() == online_cores()
}

/// The cores to which a `taskset` or a scheduler keeps this process, in order. `None` if it may run
/// on any.
pub(super) fn assigned_cores() -> Option<Vec<usize>> {
    Some(allowed_cores()).filter(|cores| (1..online_cores()).contains(&cores.len()))
}

/// The cores of the whole machine.
pub(crate) fn online_cores() -> usize {
    // SAFETY: this only reads a number.
    unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize
}

/// Empty where the system does not say.
#[cfg(target_os = "linux")]
fn allowed_cores() -> Vec<usize> {
    // SAFETY: all zeros is an empty set, every index is within it, and the call is told its size.
    unsafe {
        let mut allowed = std::mem::zeroed::<libc::cpu_set_t>();
        libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed);
        (0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &allowed)).collect()
    }
}

#[cfg(not(target_os = "linux"))]
fn allowed_cores() -> Vec<usize> {
    Vec::new()
}

/// How many threads beside this one run or wait for a core at this moment. Only Linux tells.
pub(crate) fn other_running_threads() -> Option<u64> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    load.split([' ', '/']).nth(3)?.parse::<u64>().ok()?.checked_sub(1)
}

/// The clock ticks in which a core had work, and those of them in which a virtual machine's host ran
/// something else. Only Linux tells.
pub(crate) fn wanted_and_stolen_ticks() -> Option<[u64; 2]> {
    let stat = std::fs::read_to_string("/proc/stat").ok()?;
    let ticks: Vec<u64> = stat.lines().next()?.split_whitespace().flat_map(str::parse).collect();
    let &[user, nice, system, _idle, _iowait, irq, softirq, stolen, ..] = &ticks[..] else {
        return None;
    };
    Some([user + nice + system + irq + softirq + stolen, stolen])
}

/// Gives this thread a core of its own, unless a quota leaves more cores than threads. Unpinned, two
/// threads often share one for a whole measurement.
#[cfg(target_os = "linux")]
pub(crate) fn pin_thread(thread: usize, threads: usize) {
    let cores = allowed_cores();
    if let Some(&core) = cores.get(thread).filter(|_| cores.len() == threads) {
        // SAFETY: all zeros is an empty set, the index is within it, and the call is told its size.
        unsafe {
            let mut chosen = std::mem::zeroed::<libc::cpu_set_t>();
            libc::CPU_SET(core, &mut chosen);
            libc::sched_setaffinity(0, size_of_val(&chosen), &chosen);
        }
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn pin_thread(_: usize, _: usize) {}

/// The machine's memory in bytes, or the container's if that is less.
pub(crate) fn memory() -> u64 {
    // SAFETY: both only read a number.
    let (pages, page) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    let limit = std::fs::read_to_string("/sys/fs/cgroup/memory.max")
        .ok()
        .and_then(|text| text.trim().parse().ok());
    (pages.max(0) as u64).saturating_mul(page.max(0) as u64).min(limit.unwrap_or(u64::MAX))
}

/// Opens a file that every user's sweeps lock, which a lock only needs to read.
pub(super) fn open_lock_file(path: &Path) -> io::Result<File> {
    if let Ok(created) = File::create_new(path) {
        let _ = created.set_permissions(Permissions::from_mode(0o644));
    }
    File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)
}

/// Another process, as it was when it was looked at.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Process {
    pub id: u32,
    /// By Ctrl-Z, SIGSTOP or a debugger.
    pub is_stopped: bool,
}

/// The processes that have locked this file. Only Linux tells, and only of those in our container.
pub(super) fn lock_holders(file: &File) -> Vec<Process> {
    // The device's number is left out, since on Btrfs and overlays the table has another one.
    let Ok(inode) = file.metadata().map(|file| format!(":{}", file.ino())) else { return vec![] };
    let holder = |line: &str| {
        let [_, "FLOCK", _, _, id, place, ..] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let id = id.parse().ok().filter(|_| place.ends_with(&inode))?;
        let status = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        Some(Process { id, is_stopped: status.rsplit_once(") ")?.1.starts_with(['T', 't']) })
    };
    std::fs::read_to_string("/proc/locks").unwrap_or_default().lines().filter_map(holder).collect()
}

/// Whether the file belongs to the user who runs this process.
pub(super) fn is_own(file: &Metadata) -> bool {
    // SAFETY: this only reads a number.
    file.uid() == unsafe { libc::geteuid() }
}

/// Runs a program to its end, and gives what it printed. It gets none of the environment's
/// variables whose names start with one of `hidden`.
pub(crate) fn run(
    program: &str,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    hidden: &[&str],
    stderr: Stdio,
) -> io::Result<Output> {
    let shown = std::env::vars_os().filter(|(name, _)| {
        !hidden.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    });
    Command::new(program).args(arguments).env_clear().envs(shown).stderr(stderr).output()
}

/// Starts a program with pipes for its three streams. In a process group of its own, it is spared
/// the terminal's Ctrl-C, and can be killed together with its compilers.
pub(super) fn spawn_group(
    program: &Path,
    argument: &str,
    variables: Vec<(&str, OsString)>,
) -> io::Result<Child> {
    let mut command = Command::new(program);
    command.arg(argument).envs(variables).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

/// Ends a child of `spawn_group`, if it still runs, and gives its status.
pub(super) fn kill_group(child: &mut Child) -> Option<ExitStatus> {
    if let Ok(None) = child.try_wait() {
        // SAFETY: the child has not been reaped, so its ID still names its own group.
        unsafe { libc::kill(-(child.id() as libc::pid_t), libc::SIGKILL) };
    }
    child.wait().ok()
}

/// Whether a user, a scheduler or a shortage of memory ended the process. A fault in its own code
/// raises none of these signals.
pub(super) fn was_killed(status: ExitStatus) -> bool {
    use libc::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    matches!(
        status.signal(),
        Some(SIGKILL | SIGTERM | SIGINT | SIGHUP | SIGQUIT | SIGUSR1 | SIGUSR2)
    )
}

/// A config's crash is no cause for a core file.
pub(super) fn forbid_core_files() {
    // SAFETY: the limit is read during the call alone.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
}

/// Keeps standard output for the replies, and points descriptor 1 at nothing, because that is
/// where a kernel's `printf` goes.
pub(super) fn take_standard_output() -> io::Result<File> {
    let line = File::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    let nowhere = File::options().write(true).open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing else in this process has used the second yet.
    match unsafe { libc::dup2(nowhere.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(std::io::Error::last_os_error()),
        _ => Ok(line),
    }
}

/// Ends this process and any compiler that it has started. No destructor runs: a driver's may
/// wait for the very kernel that hangs.
pub(super) fn exit_group() -> ! {
    // SAFETY: neither call touches memory. A worker leads its own group; run by hand it does not,
    // and the first call then finds nothing to signal.
    unsafe {
        libc::kill(-libc::getpid(), libc::SIGKILL);
        libc::_exit(1)
    }
}
