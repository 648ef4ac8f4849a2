//! The Rust loader, on the application's own context and queue.

// Every handle in these tests is alive, and of the context that it is used with.
#![allow(clippy::undocumented_unsafe_blocks)]

use crate::common::assert_has;
use crate::host::Host;
use crate::stages_with_fault;
use cltune::{Device, ErrorKind, Kernel, Loader, Match, Problem, Profile, Step};
use opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use opencl3::event::{
    CL_COMPLETE, Event, create_user_event, get_event_data, set_user_event_status,
};
use opencl3::memory::{Buffer, CL_MEM_READ_ONLY, ClMem};
use std::ptr::null_mut;

fn profile(fault: i64) -> Profile {
    Profile::from_json(&stages_with_fault(fault).to_string()).unwrap()
}

/// A kernel for `n` ones.
fn bound(host: &Host, loader: &Loader, n: usize) -> (Kernel, Buffer<f32>) {
    let y = host.buffer(&vec![1.0; n]);
    let mut kernel = loader.prepare(&Problem::new().size("n", n as u64)).unwrap();
    unsafe { kernel.set_buffer("y", y.get()) }.unwrap();
    (kernel, y)
}

fn run_once(host: &Host, loader: &Loader, n: usize) -> Match {
    let (mut kernel, y) = bound(host, loader, n);
    kernel.set_scalar("gain", 3f32).unwrap();
    let run = unsafe { kernel.enqueue(host.queue.get(), &[]) }.unwrap();
    assert_eq!(host.read(&y, n, run.event()), vec![10.0; n]);
    assert!(!run.elapsed().unwrap().is_zero());
    kernel.choice().kind()
}

#[test]
fn the_whole_plan_runs_at_the_size_that_was_asked_for() {
    let host = Host::new();
    let loader = host.loader(&profile(0));
    assert_eq!(
        [4096, 5003, 1].map(|n| run_once(&host, &loader, n)),
        [Match::Exact, Match::NearbySize, Match::Baseline]
    );
}

#[test]
fn runs_keep_their_order_on_out_of_order_queues_and_wait_without_blocking() {
    const N: usize = 1 << 14;
    let host = Host::new();
    let queues = [(); 2].map(|()| {
        CommandQueue::create_default(&host.context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE).unwrap()
    });
    let (mut kernel, y) = bound(&host, &host.loader(&profile(0)), N);
    let gate = Event::new(create_user_event(host.context.get()).unwrap());
    let mut last = unsafe { kernel.enqueue(queues[0].get(), &[gate.get()]) }.unwrap();
    for round in 1..12 {
        last = unsafe { kernel.enqueue(queues[round / 3 % 2].get(), &[]) }.unwrap();
    }
    drop(kernel);
    std::thread::sleep(std::time::Duration::from_millis(300));
    let status =
        get_event_data(last.event(), opencl3::event::CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap();
    assert_ne!(
        status,
        CL_COMPLETE.to_ne_bytes(),
        "a run overtook the first, which waits for the gate"
    );
    set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
    last.wait().unwrap();
    // Twelve times y = 2y + 7, from 1.
    assert_eq!(host.read(&y, N, last.event()), vec![8.0 * 4096.0 - 7.0; N]);
}

#[test]
fn a_bad_argument_is_an_error_and_not_a_fault() {
    let (host, other) = (Host::new(), Host::new());
    let mut kernel = host.loader(&profile(0)).prepare(&Problem::new()).unwrap();
    let full = [0f32; 4096];
    let (short, foreign, read_only) =
        (host.buffer(&full[1..]), other.buffer(&full), host.buffer_with(CL_MEM_READ_ONLY, &full));
    let refusals = unsafe {
        [
            (kernel.enqueue(host.queue.get(), &[]).map(drop), "`y` has not been set"),
            (
                kernel.set_buffer("y", short.get()),
                "needs 16384 bytes (4096 of f32), but the buffer has 16380",
            ),
            (kernel.set_buffer("y", foreign.get()), "another context"),
            (kernel.set_buffer("y", read_only.get()), "read-only"),
            (kernel.set_buffer("y", null_mut()), "null"),
            (kernel.set_buffer("staged", short.get()), "no buffer `staged`"),
            (kernel.set_scalar("gian", 1f32), "did you mean `gain`"),
            (kernel.set_scalar("gain", 1f64), "`gain` is f32, but the value is f64"),
            (kernel.set_scalar_bytes("gain", &[0; 2]), "of 4 bytes"),
            (Loader::new(&profile(0), null_mut(), host.device).map(drop), "null"),
        ]
    };
    for (result, cause) in refusals {
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Argument);
        assert_has(&error.to_string(), &[cause]);
    }
}

#[test]
fn a_winner_that_does_not_build_or_launch_gives_way_to_the_baseline_and_says_so() {
    let host = Host::new();
    for (fault, cause) in [(1, "this variant does not build"), (2, "CL_INVALID_WORK_GROUP_SIZE")] {
        let loader = host.loader(&profile(fault));
        assert_eq!(run_once(&host, &loader, 5003), Match::Baseline);
        let (mut kernel, _y) = bound(&host, &loader, 4096);
        unsafe { kernel.enqueue(host.queue.get(), &[]) }.unwrap().wait().unwrap();
        assert_has(&kernel.choice().reason(), &["the driver refused", cause]);
    }
}

#[test]
fn each_program_is_built_once_and_a_damaged_cache_is_built_anew() {
    let (host, folder) = (Host::new(), tempfile::tempdir().unwrap());
    let cache = folder.path().join("programs");
    let new_loader = || host.loader(&profile(0)).cache_in(&cache);
    let loader = new_loader();
    run_once(&host, &loader, 4096);
    let file = std::fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let (intact, stamp) =
        (std::fs::read(&file).unwrap(), file.metadata().unwrap().modified().unwrap());

    assert_eq!(run_once(&host, &new_loader(), 4096), Match::Exact);
    assert_eq!(
        file.metadata().unwrap().modified().unwrap(),
        stamp,
        "the cached program was not used"
    );

    let mut flipped = intact.clone();
    flipped[intact.len() / 2] ^= 1;
    for damaged in [flipped, intact[..100].to_vec(), Vec::new()] {
        std::fs::write(&file, &damaged).unwrap();
        assert_eq!(run_once(&host, &new_loader(), 4096), Match::Exact);
        assert_ne!(std::fs::read(&file).unwrap(), damaged);
    }

    // A build would fill the folder again.
    std::fs::remove_dir_all(&cache).unwrap();
    run_once(&host, &loader, 5003);
    assert!(!cache.exists());

    std::fs::write(&cache, "a file, where a folder should be").unwrap();
    assert_eq!(run_once(&host, &new_loader(), 4096), Match::Exact);
}

#[test]
fn a_profile_and_a_loader_are_shared_between_threads() {
    fn shared<T: Send + Sync>(_: &T) {}
    let (host, profile) = (Host::new(), profile(0));
    let loader = host.loader(&profile);
    shared(&profile);
    let kernels: Vec<Kernel> = std::thread::scope(|scope| {
        let prepare = |n| {
            scope.spawn({
                let loader = &loader;
                move || loader.prepare(&Problem::new().size("n", n)).unwrap()
            })
        };
        [4096, 4097, 4098].map(prepare).map(|thread| thread.join().unwrap()).into()
    });
    let lengths: Vec<usize> =
        kernels.iter().map(|kernel| kernel.choice().plan().buffers()[0].elements()).collect();
    assert_eq!(lengths, [4096, 4097, 4098]);
}

#[test]
fn an_application_with_its_own_binding_gets_the_plan_as_data() {
    let host = Host::new();
    let platform = opencl3::device::Device::new(host.device).platform().unwrap();
    let device = Device::from_queries(
        |code| opencl3::device::get_device_data(host.device, code).ok(),
        |code| opencl3::platform::platform::get_platform_data(platform, code).ok(),
    );
    let choice = profile(0).lookup(&device.unwrap(), &Problem::new().size("n", 5003)).unwrap();
    let [Step::Fill { buffer: 1, value, .. }, Step::Launch(gather), Step::Launch(_)] =
        choice.plan().steps()
    else {
        panic!("{choice:?}")
    };
    assert_eq!(
        (*value, gather.kernel(), gather.global(), gather.local()),
        (7f32.into(), "gather", &[5008][..], Some(&[16][..]))
    );
    assert!(choice.plan().source().starts_with("#define FAULT 0\n"));
}
