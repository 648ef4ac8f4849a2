//! The first paragraph of the advice: whether the device beats the host, and what to change.

use super::limit::Limiter;
use super::payoff::LEAD;
use super::warnings::Warning;
use super::{Advice, SizeTimes};
use crate::trial::ceilings::Link;
use crate::wording::units::{count, time, times};
use crate::wording::{rewrites, sizes};

/// Below this share, the limit does not explain the time.
const FAR_FROM_LIMIT: f64 = 0.3;

impl Advice<'_> {
    pub(crate) fn answer(&self) -> String {
        let stand_in = (*self.asked != self.result.problem).then(|| {
            format!(
                "{} is too large to measure here, so all times are for {}.",
                sizes(self.asked),
                sizes(&self.result.problem)
            )
        });
        let sentences = [
            stand_in,
            Some(self.against_host()),
            self.about_transfers(),
            Some(self.about_tuning()),
            self.about_cores(),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn against_host(&self) -> String {
        if !self.has_rival() {
            return "The kernel does far less than its buffers or its [work] suggest, so the host cannot be compared with it: state its `bytes` under [work].".into();
        }
        let SizeTimes { resident_ns, with_transfers_ns, host, .. } = self.own();
        let cores = if host.serial_ns < host.threaded_ns {
            "one core".into()
        } else {
            count(self.host.threads as u64, "core")
        };
        let rival = match self.host.runs_the_kernel {
            true => format!("Native code on {cores} takes {}.", time(host.best_ns())),
            false => format!(
                "Host code on {cores} needs at least {}, just to go through the buffers.",
                time(host.best_ns())
            ),
        };
        let beside = |nanoseconds: u64| match nanoseconds as f64 / host.best_ns() as f64 {
            ratio if ratio > LEAD => format!("{}, {} as long", time(nanoseconds), times(ratio)),
            ratio if ratio * LEAD < 1.0 => {
                format!("{}, {} as fast", time(nanoseconds), times(1.0 / ratio))
            }
            _ => format!("{}, about the same", time(nanoseconds)),
        };
        format!(
            "{rival} With the data on the device, the winner takes {}. With transfers it takes {}.",
            beside(*resident_ns),
            beside(*with_transfers_ns)
        )
    }

    /// Only where transfers are most of the time.
    fn about_transfers(&self) -> Option<String> {
        let (SizeTimes { resident_ns, with_transfers_ns, .. }, ceilings) =
            (self.own(), &self.ceilings);
        if !self.has_rival() || *with_transfers_ns < 2 * resident_ns {
            return None;
        }
        if ceilings.shares_host_memory {
            return Some(
                "This device shares the host's memory, so map the buffers instead of copying them."
                    .into(),
            );
        }
        let is_too_large =
            self.warnings.iter().any(|warning| matches!(warning, Warning::BeyondMemory { .. }));
        let keep = match self.against_threaded.launches_per_transfer? {
            _ if is_too_large => {
                "The data cannot all stay on the device, so the transfers count.".into()
            }
            1 => {
                "Transfers are most of that time, so keep the data on the device between launches."
                    .into()
            }
            launches => format!(
                "Keep the data on the device: it pays off from {launches} launches for each transfer."
            ),
        };
        let gain = |link: &Link| link.pinned_gb_per_s.map_or(0.0, |pinned| pinned / link.gb_per_s);
        let pinned = gain(&ceilings.upload).min(gain(&ceilings.download));
        let hint = (pinned > 1.5).then(|| format!(" Pinned host memory (CL_MEM_ALLOC_HOST_PTR) makes large transfers at least {} as fast.", times(pinned)));
        Some(keep + &hint.unwrap_or_default())
    }

    fn about_tuning(&self) -> String {
        let (winner, limit) = (&self.winner, &self.limit);
        let change = match &self.baseline {
            None => "The baseline does not work, so use the winner.".into(),
            Some(baseline) if baseline.config == winner.config => {
                "No config was shown to beat the baseline.".into()
            }
            Some(baseline) => {
                let changed = self.result.spec.parameters.iter().filter_map(|parameter| {
                    let value = winner.config.get(&parameter.name)?;
                    (baseline.config.get(&parameter.name) != Some(value))
                        .then(|| format!("{}={value}", parameter.name))
                });
                format!(
                    "Use {}, which is {} as fast as the baseline.",
                    changed.collect::<Vec<_>>().join(" "),
                    times(baseline.time_ns / winner.time_ns)
                )
            }
        };
        let rest = match (limit.share(winner), limit.limiter) {
            _ if self.is_work_overstated() => "",
            (share, _) if share < FAR_FROM_LIMIT && limit.work.flops.is_none() => {
                " It is far from the limits of memory and launches, so the time goes to arithmetic or to waiting."
            }
            (share, _) if share < FAR_FROM_LIMIT => {
                " It is far from the device's limits, so the kernel itself has room to improve."
            }
            _ if !limit.is_reached_by(winner) => "",
            (_, Limiter::LaunchLatency) => {
                " Launching is most of that time, so give each launch more work."
            }
            (_, Limiter::Memory) if limit.work.is_estimate => {
                " If it touches all of its buffers, it is near the limit of memory, and only moving fewer bytes would gain much more."
            }
            (_, Limiter::Memory) => {
                " It is near the limit of memory, so only moving fewer bytes would gain much more."
            }
            (_, Limiter::Arithmetic) => {
                " It is near the limit of arithmetic, so only doing less of it would gain much more."
            }
        };
        self.about_rewriting().unwrap_or(change) + rest
    }

    fn about_rewriting(&self) -> Option<String> {
        let rewritten = self.result.rewritten()?;
        let speedup = rewritten.winner.evidence.speedup;
        let speedup = speedup.map(|it| format!(", which is {} as fast as the baseline", times(it)));
        let passes = rewritten.changes.passes.map(|passes| match passes {
            1 => " Its reduction is fastest in 1 pass.".into(),
            _ => format!(" Its reduction is fastest in {passes} passes."),
        });
        Some(format!(
            "Use the rewritten kernel{}: {}.{}",
            speedup.unwrap_or_default(),
            rewrites::gain(&self.result.spec, rewritten),
            passes.unwrap_or_default()
        ))
    }

    /// Where a CPU device gains more than its cores could give.
    fn about_cores(&self) -> Option<String> {
        let (own, cores) = (self.own(), self.result.device.compute_units);
        let gain = own.host.serial_ns as f64 / own.resident_ns as f64;
        let rest = gain / cores as f64;
        (self.host.runs_the_kernel && self.result.device.is_cpu() && rest > 1.5).then(|| {
            format!("It is {} as fast as native code on one core. With {}, at least {} of that comes from how it uses each one.", times(gain), count(cores, "core"), times(rest))
        })
    }
}
