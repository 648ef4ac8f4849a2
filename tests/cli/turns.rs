//! Which sweeps take turns, and how long one waits for another.

use crate::common::{Ran, Sandbox};
use crate::fixtures::{FakeDevice, vast};
use crate::running::Running;
use opencl3::device::*;
use std::process::Command;

const ENDLESS: &str = "sweep twice.toml --evals 1e5";

/// A sweep that keeps its turn for as long as the test likes.
fn stopped_in_its_turn(mut sweep: Command) -> Running {
    let mut sweep = Running::start(sweep.args(["--db", "stopped.db"]));
    sweep.wait_for_trials(1);
    sweep.signal(libc::SIGSTOP);
    sweep
}

/// Whether the sweep has to wait before its first trial.
fn waits(mut sweep: Command) -> bool {
    let mut sweep = Running::start(&mut sweep);
    sweep.wait_for(": ");
    assert!(
        ["take turns", "trial: "].iter().any(|part| sweep.said[0].contains(part)),
        "{:?}",
        sweep.said
    );
    sweep.said[0].contains("take turns")
}

#[test]
fn a_sweep_that_is_stopped_in_its_turn_is_named_and_waited_for_only_once() {
    let sandbox = vast();
    let stopped = stopped_in_its_turn(sandbox.command(ENDLESS));
    // Long enough for a second turn.
    let ran = sandbox.try_sweep("twice.toml --strategy exhaustive --budget 4s");
    ran.exits(0).says(&[&format!("process {}, which is stopped", stopped.child.id())]);
    assert_eq!(ran.stderr.matches("goes on without").count(), 1, "{}", ran.stderr);
}

#[test]
fn cards_without_a_uuid_are_told_apart_by_their_pci_address() {
    let sandbox = vast();
    let gpu = FakeDevice::gpu(&sandbox).with(CL_DEVICE_UUID_KHR, []);
    let standard = |bus: u8| {
        let address = [0, bus.into(), 2, 1].map(u32::to_ne_bytes);
        gpu.with(CL_DEVICE_PCI_BUS_INFO_KHR, address.concat())
    };
    let amd = |bus: u8| {
        gpu.with(CL_DEVICE_TOPOLOGY_AMD, [&1u32.to_ne_bytes()[..], &[0; 17], &[bus, 2, 1]].concat())
    };
    let nvidia = |bus: u8| {
        gpu.with(CL_DEVICE_PCI_BUS_ID_NV, u32::from(bus).to_ne_bytes())
            .with(CL_DEVICE_PCI_SLOT_ID_NV, (2u32 << 3 | 1).to_ne_bytes())
    };
    let _stopped = stopped_in_its_turn(amd(0xC1).under(sandbox.command(ENDLESS)));
    for bus in [0xC1, 0x83] {
        for card in [standard(bus), amd(bus), nvidia(bus)] {
            assert_eq!(waits(card.under(sandbox.command(ENDLESS))), bus == 0xC1);
        }
    }
}

/// The first two cores that this process may use.
fn two_cores(sandbox: &Sandbox) -> Vec<String> {
    let works = |core: &String| {
        Ran::of(sandbox.program("taskset").args(["-c", core, "true"])).status == Some(0)
    };
    (0..1024).map(|core| core.to_string()).filter(works).take(2).collect()
}

#[test]
fn sweeps_on_a_cpu_take_turns_only_if_they_share_a_core() {
    let sandbox = vast();
    let cores = two_cores(&sandbox);
    let on = |cores: &str| {
        let mut sweep = sandbox.program("taskset");
        sweep.args(["-c", cores, env!("CARGO_BIN_EXE_cltune")]).args(ENDLESS.split(' '));
        sweep
    };
    let _stopped = stopped_in_its_turn(on(&cores[0]));
    assert!(!waits(on(&cores[1])));
    assert!(waits(on(&cores[0])));
    assert!(waits(on(&cores.join(","))));
    assert!(waits(sandbox.command(ENDLESS)));
}
