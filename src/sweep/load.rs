//! Whether other programs were using the machine while the race ran, or other guests of its host
//! at any time in the sweep.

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
/// It is also disturbed once its host takes one tick in so many, and enough of them to tell.
const STOLEN_PARTS: u64 = 10;
const FEWEST_STOLEN: u64 = 10;

#[derive(Default)]
pub(super) struct LoadMeter {
    is_racing: bool,
    /// How many threads of other programs wanted a core.
    counts: Vec<u64>,
    first_ticks: Option<[u64; 2]>,
}

impl LoadMeter {
    pub fn enter(&mut self, stage: Stage) {
        self.first_ticks = self.first_ticks.or_else(os::wanted_and_stolen_ticks);
        if std::mem::replace(&mut self.is_racing, stage == Stage::Race) != self.is_racing {
            for _ in 0..COUNTS {
                std::thread::sleep(PAUSE);
                self.counts.extend(os::other_running_threads());
            }
        }
    }

    pub fn was_busy(&mut self, device: &Device) -> bool {
        self.enter(Stage::Checks);
        let ticks = self.first_ticks.zip(os::wanted_and_stolen_ticks());
        is_busy(&self.counts, os::online_cores() as u64, device.is_cpu())
            || (device.is_cpu() && ticks.is_some_and(|(first, last)| is_host_busy(first, last)))
    }
}

fn is_busy(counts: &[u64], cores: u64, is_cpu: bool) -> bool {
    let too_many = if is_cpu { cores.div_ceil(CPU_PARTS) } else { cores };
    median(counts).is_some_and(|others| others >= too_many.max(1))
}

fn is_host_busy(first: [u64; 2], last: [u64; 2]) -> bool {
    let [wanted, stolen] = [0, 1].map(|at| last[at].saturating_sub(first[at]));
    stolen >= FEWEST_STOLEN.max(wanted / STOLEN_PARTS)
}

#[cfg(test)]
mod tests;
