//! Starts the running program again as a worker, whatever program that is.
//!
//! A constructor runs before the program's `main`, finds `VARIABLE` set, and never returns. Where cltune
//! is part of a shared library, such as Python's module, the new process preloads that library.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// It holds the `PRELOAD` that the worker's own children should get.
const VARIABLE: &str = "CLTUNE_INTERNAL_WORKER";
const PRELOAD: &str = "LD_PRELOAD";

/// Without this, starting the program again would run its `main`.
static HAS_CONSTRUCTOR: AtomicBool = AtomicBool::new(false);
/// The `cltune` command, where that is a script and not this process's executable.
pub(crate) static SCRIPT: OnceLock<PathBuf> = OnceLock::new();

/// Whether this process is to be a worker.
///
/// # Safety
/// It changes the environment, so only a constructor may call it.
pub(in crate::worker) unsafe fn is_worker() -> bool {
    // In a set-user-ID program, the environment is not to be trusted.
    if is_privileged() {
        return false;
    }
    HAS_CONSTRUCTOR.store(true, Ordering::Relaxed);
    let Some(preload) = env::var_os(VARIABLE) else { return false };
    // SAFETY: the caller's promise.
    unsafe {
        env::remove_var(VARIABLE);
        env::set_var(PRELOAD, preload);
    }
    true
}

/// The variables that make a worker of `own_executable`.
pub(in crate::worker) fn worker_variables() -> io::Result<Vec<(&'static str, OsString)>> {
    if !HAS_CONSTRUCTOR.load(Ordering::Relaxed) {
        return Err(io::Error::other("this program is set-user-ID, or runs no constructors"));
    }
    let given = env::var_os(PRELOAD).unwrap_or_default();
    let mut variables = vec![(VARIABLE, given.clone())];
    if let Some(library) = own_library()? {
        // Its own path may hold a space or a colon, at which the list would be split.
        let mut list = given;
        list.push(format!(" /proc/{}/fd/{}", std::process::id(), library.as_raw_fd()));
        variables.push((PRELOAD, list));
    }
    Ok(variables)
}

pub(crate) fn own_executable() -> PathBuf {
    // On Linux the second name still works after the binary has been replaced on disk.
    let path = env::current_exe().ok().filter(|path| path.exists());
    path.unwrap_or_else(|| "/proc/self/exe".into())
}

pub(crate) fn own_command() -> PathBuf {
    SCRIPT.get().cloned().unwrap_or_else(own_executable)
}

/// The shared library that holds this code, or `None` if the executable does. It stays open, so that an
/// upgrade on disk does not mix two versions.
fn own_library() -> io::Result<Option<&'static File>> {
    static LIBRARY: OnceLock<File> = OnceLock::new();
    if LIBRARY.get().is_some() || !is_in_library() {
        return Ok(LIBRARY.get());
    }
    let (own, maps) = (own_library as *const () as usize, fs::read("/proc/self/maps")?);
    let maps = String::from_utf8_lossy(&maps);
    let path = maps.lines().find_map(|line| {
        let (start, end) = line.split(' ').next()?.split_once('-')?;
        let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).ok());
        (start?..end?).contains(&own).then_some(Path::new(&line[line.find('/')?..]))
    });
    let path = path.ok_or_else(|| io::Error::other("cltune's library is not a file"))?;
    let file = File::open(path)
        .map_err(|why| io::Error::other(format!("cannot open {}: {why}", path.display())))?;
    Ok(Some(LIBRARY.get_or_init(|| file)))
}

fn is_in_library() -> bool {
    let base = |address: *const libc::c_void| {
        // SAFETY: all zeros is a valid `Dl_info`, and the call only fills it in.
        unsafe {
            let mut found = std::mem::zeroed::<libc::Dl_info>();
            (libc::dladdr(address, &mut found) != 0).then_some(found.dli_fbase)
        }
    };
    base(is_in_library as *const _) != base(in_executable())
}

#[cfg(target_os = "linux")]
fn in_executable() -> *const libc::c_void {
    // SAFETY: this only reads a number.
    unsafe { libc::getauxval(libc::AT_PHDR) as *const _ }
}

#[cfg(not(target_os = "linux"))]
fn in_executable() -> *const libc::c_void {
    // SAFETY: this only looks up a name.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"main".as_ptr()) }
}

#[cfg(target_os = "linux")]
fn is_privileged() -> bool {
    // SAFETY: this only reads a number.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

#[cfg(not(target_os = "linux"))]
fn is_privileged() -> bool {
    // SAFETY: these only read numbers.
    unsafe { (libc::getuid(), libc::getgid()) != (libc::geteuid(), libc::getegid()) }
}
