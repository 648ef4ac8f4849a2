//! Queues and buffers with which the winner was never checked.

// Every handle in these tests is alive, and of the context that it is used with.
#![allow(clippy::undocumented_unsafe_blocks)]

use crate::application::Application;
use crate::common::{Ran, assert_has};
use crate::fixtures::swept_scale;
use crate::host::Host;
use cltune::{ErrorKind, Match, Problem, Profile};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::memory::ClMem;
use opencl3::platform::get_platforms;
use std::{env, ptr, thread};

/// The elements of `scale` at its own size.
const LEN: usize = 24 * 1000;

#[test]
fn one_buffer_as_both_input_and_output_gives_the_baseline_s_result() {
    let Application { host, loader } = Application::exported(&swept_scale(), "scale.toml");
    for (first, second) in [("x", "y"), ("y", "x")] {
        let mut kernel = loader.prepare(&Problem::new()).unwrap();
        assert_eq!(kernel.choice().kind(), Match::Exact);
        let both = host.buffer(&[3f32; LEN]);
        let run = unsafe {
            kernel.set_buffer(first, both.get()).unwrap();
            kernel.set_buffer(second, both.get()).unwrap();
            kernel.enqueue(host.queue.get(), &[]).unwrap()
        };
        let wrong = host.read(&both, LEN, run.event()).into_iter().find(|&got| got != 6.0);
        assert_eq!(wrong, None, "{}", kernel.choice().reason());
    }
}

/// PoCL reads its list of devices once, and a driver may abort, so the test runs itself again as a
/// child process. This variable gives the child its profile.
const PROFILE_OF_CHILD: &str = "SERVED_TEST_PROFILE";

#[test]
fn a_queue_of_the_context_s_other_device_is_an_error() {
    if let Some(path) = env::var_os(PROFILE_OF_CHILD) {
        return enqueue_on_each_device(&Profile::from_file(path).unwrap());
    }
    let sandbox = swept_scale();
    sandbox.run("export scale.toml -o scale.json").exits(0);
    let mut child = sandbox.program(env::current_exe().unwrap());
    child.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    child.env("POCL_DEVICES", "pthread basic").env(PROFILE_OF_CHILD, "scale.json");
    assert_has(&Ran::of(&mut child).exits(0).stdout, &["1 passed"]);
}

fn enqueue_on_each_device(profile: &Profile) {
    let devices = get_platforms().unwrap()[0].get_devices(CL_DEVICE_TYPE_ALL).unwrap();
    let is_threaded = |id| Device::new(id).name().unwrap().starts_with("pthread");
    let [device, other] = [true, false]
        .map(|wanted| devices.iter().copied().find(|&id| is_threaded(id) == wanted).unwrap());
    let context = Context::from_devices(&devices, &[], None, ptr::null_mut()).unwrap();
    let [queue, foreign] =
        [device, other].map(|id| unsafe { CommandQueue::create(&context, id, 0) }.unwrap());
    let host = Host { device, context, queue };

    let mut kernel = host.loader(profile).prepare(&Problem::new()).unwrap();
    let (x, y) = (host.buffer(&[3f32; LEN]), host.buffer(&[0f32; LEN]));
    unsafe {
        kernel.set_buffer("x", x.get()).unwrap();
        kernel.set_buffer("y", y.get()).unwrap();
    }
    // The second time, the kernel has already seen a queue that it can use.
    for _ in 0..2 {
        let error = unsafe { kernel.enqueue(foreign.get(), &[]) }.map(drop).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument, "{error}");
        assert_has(&error.to_string(), &["queue", "device"]);
        let run = unsafe { kernel.enqueue(host.queue.get(), &[]) }.unwrap();
        assert!(host.read(&y, LEN, run.event()) == [6.0; LEN]);
    }
}
