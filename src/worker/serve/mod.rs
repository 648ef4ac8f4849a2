//! A worker's main loop.

mod ceilings;
pub(super) mod round_trip;
mod session;
mod watchdog;
mod watched;

use super::bench::DeviceLock;
use super::verify::Harness;
use super::{Attached, Request, Setback, WorkerSetup};
use crate::error::{ErrorKind, Result};
use crate::opencl::devices;
use crate::spec::Spec;
use crate::spec::digest::Digest;
use crate::trial::Deadline;
use session::Session;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use watchdog::{Watchdog, die};

/// Answers requests until the sweep closes the line or ends.
pub(crate) fn serve() -> ! {
    let Ok(line) = take_standard_output() else { die() };
    // SAFETY: the limit is read during the call alone. A config's crash is no cause for a core file.
    unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
    let watchdog = Watchdog::start(line);

    // On a thread of its own, so that the end of the input is seen while a kernel hangs.
    let (sender, requests) = std::sync::mpsc::channel::<Request>();
    std::thread::spawn(move || {
        let parsed =
            std::io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
        parsed.map_while(|request| sender.send(request).ok()).for_each(drop);
        die()
    });

    let mut session = None;
    for request in requests {
        watchdog.watch(Deadline::Build, "a call to the driver");
        match (request, &mut session) {
            (Request::Devices, _) => watchdog.reply(attached().map_err(Setback::from)),
            (Request::Open(setup), _) => {
                let WorkerSetup { device, bundle, folder, binaries, limits, clock, .. } = *setup;
                watchdog.set_limits(limits);
                let spec = Spec::from_bundle(&bundle)
                    .map(|spec| Spec { folder: folder.map(Into::into), ..spec });
                let opened = spec.and_then(|spec| {
                    Ok(Session::new(
                        spec,
                        open(&device)?,
                        watchdog.clone(),
                        clock,
                        binaries.map(Into::into),
                    ))
                });
                watchdog.reply(opened.map(|opened| session = Some(opened)).map_err(Setback::from));
            }
            (Request::Inspect { problem, configs }, Some(session)) => {
                watchdog.reply(session.inspect(&problem, &configs))
            }
            (Request::Load { problem, seed }, Some(session)) => {
                watchdog.reply(session.load(problem, seed))
            }
            (Request::Verify(config), Some(session)) => watchdog.reply(session.verify(&config)),
            (Request::Time(config), Some(session)) => watchdog.reply(session.time(&config)),
            (Request::Build { problem, config }, Some(session)) => {
                watchdog.reply(session.build(&problem, &config))
            }
            (Request::RoundTrip(config), Some(session)) => {
                watchdog.reply(session.round_trip(&config))
            }
            (Request::Ceilings, Some(session)) => {
                watchdog.reply(session.meter(|meter| meter.ceilings()))
            }
            (Request::Streams { bytes }, Some(session)) => {
                watchdog.reply(session.meter(|meter| meter.streams(bytes)))
            }
            (Request::Probe, Some(session)) => watchdog.reply(session.probe()),
            (_, None) => break,
        }
    }
    die()
}

/// Keeps standard output for the replies, and points descriptor 1 at nothing, because that is
/// where a kernel's `printf` goes.
fn take_standard_output() -> std::io::Result<File> {
    let line = File::from(std::io::stdout().as_fd().try_clone_to_owned()?);
    let nowhere = File::options().write(true).open("/dev/null")?;
    // SAFETY: both descriptors are open, and nothing else in this process has used the second yet.
    match unsafe { libc::dup2(nowhere.as_raw_fd(), libc::STDOUT_FILENO) } {
        -1 => Err(std::io::Error::last_os_error()),
        _ => Ok(line),
    }
}

fn attached() -> Result<Vec<Attached>> {
    let listed = devices::all()?.into_iter().enumerate().map(|(index, (handle, device))| {
        let hardware = match handle.uuid() {
            _ if device.is_cpu() => DeviceLock::HOST.into(),
            Some(uuid) => Digest::default().bytes(&uuid).hex(),
            None => device.id.clone(),
        };
        Attached { index, device, hardware }
    });
    Ok(listed.collect())
}

fn open(wanted: &Attached) -> Result<Harness> {
    let found = devices::all()?
        .into_iter()
        .nth(wanted.index)
        .filter(|(_, device)| device.id == wanted.device.id);
    let (handle, _) = found.ok_or_else(|| {
        ErrorKind::Device.error(format!("{} is no longer there", wanted.device.name))
    })?;
    // The sweep's own description, so that both sides make the same plans.
    Harness::open(handle, wanted.device.clone())
}
