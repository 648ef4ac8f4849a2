//! Whether other programs were using the machine while the race ran.

use super::tuning::Stage;
use crate::race::stats::median;
use crate::spec::device::Device;
use crate::worker::os;
use std::time::Duration;

/// Counts taken at each end of the race. The pause before each lets the sweep's own workers settle.
const COUNTS: usize = 4;
const PAUSE: Duration = Duration::from_millis(3);
/// A CPU device is disturbed once others take one of so many parts of the cores. Any other needs
/// only one free core, to launch from.
const CPU_PARTS: u64 = 4;

#[derive(Default)]
pub(super) struct LoadMeter {
    is_racing: bool,
    /// How many threads of other programs wanted a core.
    counts: Vec<u64>,
}

impl LoadMeter {
    pub fn enter(&mut self, stage: Stage) {
        if std::mem::replace(&mut self.is_racing, stage == Stage::Race) != self.is_racing {
            for _ in 0..COUNTS {
                std::thread::sleep(PAUSE);
                self.counts.extend(os::other_running_threads());
            }
        }
    }

    pub fn was_busy(&mut self, device: &Device) -> bool {
        self.enter(Stage::Checks);
        is_busy(&self.counts, os::online_cores() as u64, device.is_cpu())
    }
}

fn is_busy(counts: &[u64], cores: u64, is_cpu: bool) -> bool {
    let too_many = if is_cpu { cores.div_ceil(CPU_PARTS) } else { cores };
    median(counts).is_some_and(|others| others >= too_many.max(1))
}

#[cfg(test)]
mod tests;
