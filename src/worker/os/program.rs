//! Starts the user's program so that its streams, its signals and its end are as without cltune.

use libc::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, c_int};
use std::ffi::{CStr, CString, OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};

const PASSED_ON: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// What SIGXFSZ did before cltune ignored it.
pub(super) static FILE_SIZE_SIGNAL: OnceLock<libc::sighandler_t> = OnceLock::new();
static CHILD: AtomicI32 = AtomicI32::new(0);
static LAST_SIGNAL: AtomicI32 = AtomicI32::new(0);

pub(crate) struct Program<'a> {
    /// Its name or path, and then its arguments.
    pub command: &'a [OsString],
    pub variables: Vec<(&'static str, OsString)>,
    pub has_output_on_stderr: bool,
}

pub(crate) struct Ended {
    pub status: ExitStatus,
    /// cltune itself was told to end, and not by Ctrl-C.
    pub was_terminated: bool,
}

impl Program<'_> {
    /// Turns this process into the program. It returns only if that fails.
    pub fn become_it(&self) -> io::Error {
        self.command().exec()
    }

    /// Waits for it, and meanwhile passes on the signals that are sent to cltune.
    pub fn run(&self) -> io::Result<Ended> {
        let mut command = self.command();
        end_with_parent(&mut command);
        let before = PASSED_ON.map(catch);
        let status = command.spawn().and_then(|mut child| {
            let id = child.id() as libc::pid_t;
            CHILD.store(id, SeqCst);
            // SAFETY: the child has not been reaped. A signal of 0 does nothing.
            unsafe { libc::kill(id, LAST_SIGNAL.load(SeqCst)) };
            child.wait()
        });
        CHILD.store(0, SeqCst);
        for (signal, action) in PASSED_ON.iter().zip(&before) {
            // SAFETY: it is the action that the signal had.
            unsafe { libc::sigaction(*signal, action, std::ptr::null_mut()) };
        }
        let was_terminated = matches!(LAST_SIGNAL.swap(0, SeqCst), SIGTERM | SIGHUP);
        Ok(Ended { status: status?, was_terminated })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(self.command.first().map_or(OsStr::new(""), |it| it));
        command.args(self.command.iter().skip(1)).envs(self.variables.iter().cloned());
        if self.has_output_on_stderr {
            command.stdout(io::stderr());
        }
        let before = FILE_SIZE_SIGNAL.get().copied().unwrap_or(libc::SIG_DFL);
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGXFSZ, before);
                Ok(())
            })
        };
        command
    }
}

/// A SIGKILL for cltune was meant for the program.
#[cfg(target_os = "linux")]
fn end_with_parent(command: &mut Command) {
    // SAFETY: `prctl` is a bare system call.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            Ok(())
        })
    };
}

#[cfg(not(target_os = "linux"))]
fn end_with_parent(_: &mut Command) {}

/// Gives the action that the signal had. One that is ignored stays so, for the program too.
fn catch(signal: c_int) -> libc::sigaction {
    // SAFETY: all zeros is a valid action, and the handler makes only calls that a handler may.
    unsafe {
        let (mut before, mut action) = std::mem::zeroed::<(libc::sigaction, libc::sigaction)>();
        libc::sigaction(signal, std::ptr::null(), &mut before);
        if before.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = pass_on as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        before
    }
}

extern "C" fn pass_on(signal: c_int, info: &libc::siginfo_t, _: *mut libc::c_void) {
    LAST_SIGNAL.store(signal, SeqCst);
    // The terminal sends its Ctrl-C to the program as well.
    let is_from_terminal = info.si_code > 0 && matches!(signal, SIGINT | SIGQUIT);
    if let child @ 1.. = CHILD.load(SeqCst)
        && !is_from_terminal
    {
        // SAFETY: it touches no memory.
        unsafe { libc::kill(child, signal) };
    }
}

/// Ends this process as the program has ended.
pub(crate) fn exit_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        super::forbid_core_files();
        // SAFETY: no handler is installed.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or(0)))
}

/// Loads a library by its name or path, and gives the file that holds this function of it.
pub(crate) fn locate(library: &Path, function: &CStr) -> io::Result<PathBuf> {
    let name = CString::new(library.as_os_str().as_bytes())?;
    // SAFETY: both names are C strings, and the results are copied while the library is loaded.
    unsafe {
        let loaded = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY);
        let mut found = std::mem::zeroed::<libc::Dl_info>();
        if loaded.is_null() || libc::dladdr(libc::dlsym(loaded, function.as_ptr()), &mut found) == 0
        {
            let why = libc::dlerror().as_ref().map(|why| CStr::from_ptr(why).to_string_lossy());
            return Err(io::Error::other(why.unwrap_or_default()));
        }
        let file =
            std::path::absolute(OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()));
        libc::dlclose(loaded);
        file
    }
}
