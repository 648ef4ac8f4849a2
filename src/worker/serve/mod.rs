//! A worker's main loop.

mod arguments;
mod ceilings;
mod loaded;
mod macros;
mod round_trip;
mod session;
mod watchdog;
mod watched;

use super::lock::DeviceLock;
use super::os::{self, exit_group};
use super::protocol::{Attached, Request, RequestError, WorkerSetup};
use super::verify::Harness;
use crate::error::{ErrorKind, Result};
use crate::opencl::discovery;
use crate::spec::Spec;
use crate::spec::digest::Digest;
use crate::trial::Deadline;
use crate::trial::bench::Reference;
use session::Session;
use watchdog::Watchdog;

#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static CONSTRUCTOR: extern "C" fn() = serve_if_worker;

extern "C" fn serve_if_worker() {
    // SAFETY: this is the constructor.
    if unsafe { os::host::is_worker() } {
        serve();
    }
}

/// Answers requests until the sweep closes the line or ends.
fn serve() -> ! {
    let Ok(line) = os::take_standard_output() else { exit_group() };
    os::forbid_core_files();
    let watchdog = Watchdog::start(line);

    // On a thread of its own, so that the end of the input is seen while a kernel hangs.
    let (sender, requests) = std::sync::mpsc::channel::<Request>();
    std::thread::spawn(move || {
        let parsed =
            std::io::stdin().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok());
        parsed.map_while(|request| sender.send(request).ok()).for_each(drop);
        exit_group()
    });

    let mut session = None;
    for request in requests {
        watchdog.watch(Deadline::Build, "a call to the driver");
        match (request, &mut session) {
            (Request::Devices, _) => watchdog.reply(attached().map_err(RequestError::from)),
            (Request::Open(setup), _) => {
                let WorkerSetup {
                    device, bundle, folder, memory, binaries, timeouts, clock, ..
                } = *setup;
                watchdog.set_timeouts(timeouts);
                let spec = Spec::from_bundle(&bundle).map(|spec| Spec {
                    folder: folder.map(Into::into),
                    memory: memory.map(Into::into),
                    ..spec
                });
                let opened = spec.and_then(|spec| {
                    Ok(Session::new(
                        spec,
                        open(&device)?,
                        watchdog.clone(),
                        clock,
                        binaries.map(Into::into),
                    ))
                });
                watchdog
                    .reply(opened.map(|opened| session = Some(opened)).map_err(RequestError::from));
            }
            (Request::Inspect { problem, configs }, Some(session)) => {
                watchdog.reply(session.inspect(&problem, &configs))
            }
            (Request::Load { problem, data }, Some(session)) => {
                watchdog.reply(session.load(problem, &data).or_else(as_bad_input))
            }
            (Request::Verify(config), Some(session)) => watchdog.reply(session.verify(&config)),
            (Request::Time(config), Some(session)) => watchdog.reply(session.time(&config)),
            (Request::IsExact, Some(session)) => watchdog.reply(session.is_exact()),
            (Request::Binary(config), Some(session)) => watchdog.reply(session.binary(&config)),
            (Request::Read { buffer, file }, Some(session)) => {
                watchdog.reply(session.read(buffer, file.as_ref()))
            }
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
            (Request::Macros { options, names }, Some(session)) => {
                watchdog.reply(session.macros(&options, &names))
            }
            (Request::Probe, Some(session)) => watchdog.reply(session.probe()),
            (_, None) => break,
        }
    }
    exit_group()
}

/// What keeps a problem from loading, if neither a run nor the device has failed, lies in the spec
/// or its files.
fn as_bad_input(error: RequestError) -> Result<Reference, RequestError> {
    match error {
        RequestError::Other(kind, why) if kind != ErrorKind::Device => Ok(Reference::BadInput(why)),
        failed => Err(failed),
    }
}

fn attached() -> Result<Vec<Attached>> {
    let listed = discovery::all()?.into_iter().enumerate().map(|(index, (handle, device))| {
        let hardware = match handle.uuid() {
            _ if device.is_cpu() => DeviceLock::HOST.into(),
            Some(uuid) => Digest::default().bytes(&uuid).hex(),
            None => handle.pci_address().map_or(device.id.clone(), |at| format!("pci-{at}")),
        };
        Attached { index, device, hardware }
    });
    Ok(listed.collect())
}

fn open(wanted: &Attached) -> Result<Harness> {
    let found = discovery::all()?
        .into_iter()
        .nth(wanted.index)
        .filter(|(_, device)| device.id == wanted.device.id);
    let (handle, _) = found.ok_or_else(|| {
        ErrorKind::Device.error(format!("{} is no longer there", wanted.device.name))
    })?;
    // The sweep's own description, so that both sides make the same plans.
    Harness::open(handle, wanted.device.clone())
}
