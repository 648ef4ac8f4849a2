//! What limits a recorded program before its kernels do.

use super::recording::Recording;
use crate::wording::units;

/// A launch costs the host and the driver about this much, whatever it does.
const TINY_LAUNCH_NS: u64 = 20_000;
/// So few cost no time that anyone would notice.
const MANY_LAUNCHES: u64 = 100;
const LONG_BUILDS_NS: u64 = 1_000_000_000;

pub(crate) fn findings(recording: &Recording) -> Vec<String> {
    let (kernels, mut findings) = (recording.time_ns(), Vec::new());
    let time = units::time(kernels);
    if recording.transfer_ns > kernels {
        let most = units::times(1.0 + kernels as f64 / recording.transfer_ns as f64);
        findings.push(format!(
            "transfers dominate: they take {}, and the kernels {time}. Faster kernels can make the two \
             together at most {most} as fast. Keep the data on the device between launches",
            units::time(recording.transfer_ns)
        ));
    }
    let tiny =
        recording.shapes().filter(|it| it.time_ns < it.launches.saturating_mul(TINY_LAUNCH_NS));
    let (launches, tiny_ns) =
        tiny.fold((0, 0), |(all, time), it| (all + it.launches, time + it.time_ns));
    if launches >= MANY_LAUNCHES && launches.saturating_mul(TINY_LAUNCH_NS) > kernels - tiny_ns {
        findings.push(format!(
            "tiny launches dominate: {} of them take {} each, which is no more than a launch's overhead. \
             Tuning cannot shorten that. Do more work in each launch, or join kernels",
            units::grouped(launches),
            units::time(tiny_ns / launches)
        ));
    }
    if recording.build_ns > LONG_BUILDS_NS.max(kernels + recording.transfer_ns) {
        findings.push(format!(
            "builds take {}, and the kernels {time}, so faster kernels pay only in a longer run",
            units::time(recording.build_ns)
        ));
    }
    findings
}
