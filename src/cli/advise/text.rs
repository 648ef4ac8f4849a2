//! The advice in plain words: the answer first, and then what it rests on.

use super::Findings;
use crate::cli::output::result::block;
use crate::cli::output::units::{bytes, count, number, time};
use crate::cli::output::{self, table};
use crate::model::ceilings::Link;
use crate::model::problem::Problem;
use crate::tuner::advice::{Entrant, Host, Influence, LEAD, Limiter, Payoff, Rung, Warning};
use crate::tuner::importance::Effect;
use std::ops::RangeInclusive;

/// With the labels, a line is then 100 columns.
const WIDTH: usize = 88;
/// Below this share, the limit does not explain the time.
const FAR_FROM_LIMIT: f64 = 0.3;
/// Above this share, the kernel cannot be doing the work that it is said to do.
const BEYOND_LIMIT: f64 = 1.5;
const MOST_SIZES_SHOWN: usize = 7;

/// One line of the table that compares devices.
pub(super) struct Compared(Vec<String>);

impl Findings<'_> {
    pub(super) fn text(&self) -> String {
        let wrap = |text: String| textwrap::fill(&text, WIDTH);
        let mut rows = vec![("answer", wrap(self.answer()))];
        for words in self.advice.warnings.iter().map(|warning| self.words(warning)) {
            rows.push(("warning", wrap(format!("{} {}", words.message, words.remedy))));
        }
        rows.push(("winner", output::config(self.shown.spec, &self.advice.winner.config)));
        rows.extend(self.shown.measured_rows());
        rows.extend([
            ("limit", wrap(self.limit())),
            ("matters", self.effects().join("\n")),
            ("pays off", self.payoffs().into_iter().map(wrap).collect::<Vec<_>>().join("\n")),
            ("by size", self.by_size()),
            ("ceilings", self.ceilings()),
        ]);
        block(&self.shown.title(), &rows)
    }

    pub(super) fn answer(&self) -> String {
        let stand_in = (self.asked != self.shown.problem).then(|| {
            format!(
                "{} is too large to measure here, so all times are for {}.",
                sizes(self.asked),
                sizes(self.shown.problem)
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

    fn own(&self) -> &Rung {
        &self.advice.rungs[self.advice.own_rung]
    }

    fn against_host(&self) -> String {
        let Rung { resident_ns, with_transfers_ns, host, .. } = self.own();
        let cores = if host.serial_ns < host.threaded_ns {
            "one core".into()
        } else {
            count(self.host.threads as u64, "core")
        };
        let rival = match self.host.runs_the_kernel {
            true => format!("Native code on {cores} takes {}.", time(host.best_ns())),
            false => format!(
                "Host code on {cores} needs at least {}, just to move the bytes.",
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
        let (Rung { resident_ns, with_transfers_ns, .. }, ceilings) =
            (self.own(), &self.advice.ceilings);
        if *with_transfers_ns < 2 * resident_ns {
            return None;
        }
        if ceilings.shares_host_memory {
            return Some(
                "This device shares the host's memory, so map the buffers instead of copying them."
                    .into(),
            );
        }
        let is_too_large = self
            .advice
            .warnings
            .iter()
            .any(|warning| matches!(warning, Warning::BeyondMemory { .. }));
        let keep = match self.advice.against_threaded.launches_per_transfer? {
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
        let (winner, limit) = (&self.advice.winner, &self.advice.limit);
        let change = match &self.advice.baseline {
            None => "The baseline does not work, so use the winner.".into(),
            Some(baseline) if baseline.config == winner.config => {
                "No config was shown to beat the baseline.".into()
            }
            Some(baseline) => {
                let changed = self.shown.spec.parameters.iter().filter_map(|parameter| {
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
            (share, _) if share > BEYOND_LIMIT => "",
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
            (_, Limiter::Memory) => {
                " It is near the limit of memory, so only moving fewer bytes would gain much more."
            }
            (_, Limiter::Arithmetic) => {
                " It is near the limit of arithmetic, so only doing less of it would gain much more."
            }
        };
        change + rest
    }

    /// Where a CPU device gains more than its cores could give.
    fn about_cores(&self) -> Option<String> {
        let (own, cores) = (self.own(), self.shown.device.compute_units);
        let gain = own.host.serial_ns as f64 / own.resident_ns as f64;
        let rest = gain / cores as f64;
        (self.host.runs_the_kernel && self.shown.device.is_cpu() && rest > 1.5).then(|| {
            format!("It is {} as fast as native code on one core. With {}, at least {} of that comes from how it uses each one.", times(gain), count(cores, "core"), times(rest))
        })
    }

    fn limit(&self) -> String {
        let limit = &self.advice.limit;
        let least = |nanoseconds: f64| time(nanoseconds.ceil() as u64);
        let source = if limit.is_cached { "the caches'" } else { "the memory's" };
        let memory = format!(
            "moving {} at {source} {} GB/s takes {}",
            bytes(limit.work.bytes as u64),
            number(limit.gb_per_s),
            least(limit.memory_ns)
        );
        let arithmetic = limit.arithmetic_ns.map(|ns| {
            format!("the arithmetic at {} GFLOP/s takes {}", number(limit.gflop_per_s), least(ns))
        });
        let launch = format!("a launch takes {}", least(limit.launch_ns));
        let (name, floors) = match limit.limiter {
            Limiter::Memory => ("memory", [Some(memory), arithmetic, Some(launch)]),
            Limiter::Arithmetic => ("arithmetic", [arithmetic, Some(memory), Some(launch)]),
            Limiter::LaunchLatency => ("launch latency", [Some(launch), Some(memory), arithmetic]),
        };
        let reached = |entrant: &Entrant| format!("{}%", rough(100.0 * limit.share(entrant)));
        let winner = &self.advice.winner;
        let shares =
            match self.advice.baseline.as_ref().filter(|baseline| baseline.config != winner.config)
            {
                Some(baseline) => format!(
                    "The baseline reaches {} of that limit, and the winner {}.",
                    reached(baseline),
                    reached(winner)
                ),
                None => format!("The winner reaches {} of that limit.", reached(winner)),
            };
        let caveats = [
            (
                limit.work.is_estimate,
                " The bytes are estimated from the buffers, since the spec's [work] does not state them.",
            ),
            (
                limit.work.is_estimate && limit.work.flops.is_none(),
                " Nor does it state `flops`, so arithmetic is left out.",
            ),
            (
                limit.share(winner) > BEYOND_LIMIT,
                " So the kernel does less work than is assumed here: correct [work].",
            ),
        ];
        let caveats: String =
            caveats.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect();
        format!(
            "{name}: {}. {shares}{caveats}",
            floors.into_iter().flatten().collect::<Vec<_>>().join("; ")
        )
    }

    fn effects(&self) -> Vec<String> {
        let (mut lines, mut idle) = (Vec::new(), Vec::new());
        for Influence { effect, tied_to } in &self.advice.effects {
            let (Effect { parameter, worst, best, share, .. }, ratio) =
                (effect, times(effect.ratio));
            match tied_to {
                Some(other) => lines.push(format!("{parameter}: cannot be told apart from {other}, with which it changes")),
                None if !effect.is_clear => idle.push(parameter.as_str()),
                None if *share > 0.0 => lines.push(format!("{parameter}: {worst} takes {ratio} as long as {best}, which explains {}% of the spread", rough(100.0 * share))),
                None => lines.push(format!("{parameter}: {worst} takes up to {ratio} as long as {best}, in some configs")),
            }
        }
        if !idle.is_empty() {
            lines.push(format!("{}: no effect stood out from the noise", idle.join(", ")));
        }
        if lines.is_empty() {
            lines.push("no parameter took two values that work".into());
        }
        lines
    }

    fn payoffs(&self) -> Vec<String> {
        let rungs = &self.advice.rungs;
        let span = |wins: &Option<RangeInclusive<usize>>| match wins
            .as_ref()
            .map(|wins| (*wins.start(), *wins.end()))
        {
            None if rungs.len() == 1 => "no".into(),
            None => "never".into(),
            Some(_) if rungs.len() == 1 => "yes".into(),
            Some((0, end)) if end + 1 == rungs.len() => "always".into(),
            Some((start, end)) if start == end => {
                format!("only at {}", sizes(&rungs[start].problem))
            }
            Some((start, end)) if end + 1 == rungs.len() => {
                format!("from {}", sizes(&rungs[start].problem))
            }
            Some((start, end)) => {
                format!("from {} to {}", sizes(&rungs[start].problem), sizes(&rungs[end].problem))
            }
        };
        let line = |rival: String, payoff: &Payoff| {
            let launches = match payoff.launches_per_transfer {
                Some(1) => String::new(),
                Some(launches) => {
                    format!("; at this size, from {launches} launches for each transfer")
                }
                None => "; at this size, no number of launches is enough".into(),
            };
            format!(
                "against {rival}: on the device {}; with transfers {}{launches}",
                span(&payoff.resident),
                span(&payoff.with_transfers)
            )
        };
        let mut lines = vec![line("one core".into(), &self.advice.against_serial)];
        if self.host.threads > 1 {
            lines.push(line(format!("{} cores", self.host.threads), &self.advice.against_threaded));
        }
        if !self.host.runs_the_kernel {
            lines.push("That is against the host's bandwidth floor. Your own code may be slower, and the device then pays off sooner.".into());
        }
        lines
    }

    /// The ends, the problem's own size, and sizes at even steps from it.
    fn by_size(&self) -> String {
        let (rungs, own) = (&self.advice.rungs, self.advice.own_rung);
        let step = rungs.len().div_ceil(MOST_SIZES_SHOWN - 1);
        let shown = rungs.iter().enumerate().filter(|(place, _)| {
            place.abs_diff(own) % step == 0 || *place == 0 || place + 1 == rungs.len()
        });
        let mut rows: Vec<Vec<String>> = Vec::new();
        for (place, rung) in shown {
            rows.push([vec![sizes(&rung.problem)], rung_times(rung)].concat());
            let baseline =
                self.advice.baseline.as_ref().filter(|baseline| {
                    place == own && baseline.config != self.advice.winner.config
                });
            rows.extend(baseline.map(|baseline| {
                vec![
                    "  its baseline".into(),
                    time(baseline.trip.resident_ns),
                    time(baseline.trip.with_transfers_ns),
                ]
            }));
        }
        let scaled = rungs
            .iter()
            .any(|rung| rung.host.share_timed < 1.0)
            .then_some("\n~ scaled up from a part of the work");
        let others = (rungs.len() > 1).then_some(
            "\nAt other sizes it is the best of a few configs; a sweep there may do better.",
        );
        times_table(&[""], rows, self.host)
            + scaled.unwrap_or_default()
            + others.unwrap_or_default()
    }

    fn ceilings(&self) -> String {
        let ceilings = &self.advice.ceilings;
        let streams = &ceilings.streams;
        let link = |link: &Link| {
            let pinned = link.pinned_gb_per_s.filter(|_| !ceilings.shares_host_memory);
            let pinned =
                pinned.map_or(String::new(), |rate| format!(" ({} if pinned)", number(rate)));
            format!(
                "{} GB/s{pinned}, and at least {}",
                number(link.gb_per_s),
                time(link.latency_ns)
            )
        };
        let double = ceilings
            .f64_gflop_per_s
            .map_or(String::new(), |rate| format!(", {} in f64", number(rate)));
        let local = if ceilings.has_dedicated_local_memory {
            "dedicated"
        } else {
            "emulated in global memory, so staging data there only adds a copy"
        };
        let rows = [
            (
                "memory",
                format!(
                    "{} GB/s to read, {} to copy, {} to update in place",
                    number(streams.read_gb_per_s),
                    number(streams.copy_gb_per_s),
                    number(streams.update_gb_per_s)
                ),
            ),
            ("arithmetic", format!("{} GFLOP/s in f32{double}", number(ceilings.f32_gflop_per_s))),
            ("launch", time(ceilings.launch_ns)),
            ("upload", link(&ceilings.upload)),
            ("download", link(&ceilings.download)),
            ("local memory", local.into()),
        ];
        table(&[], rows.map(|(name, value)| vec![name.into(), value]))
    }

    pub(super) fn compared(&self) -> Compared {
        Compared(
            [
                vec![self.shown.device.name.clone(), self.shown.problem.to_string()],
                rung_times(self.own()),
            ]
            .concat(),
        )
    }
}

pub(super) fn comparison(rows: &[Compared], host: &Host) -> String {
    times_table(&["device", "problem"], rows.iter().map(|row| row.0.clone()).collect(), host)
}

fn rung_times(Rung { resident_ns, with_transfers_ns, host, .. }: &Rung) -> Vec<String> {
    let mark = if host.share_timed < 1.0 { "~" } else { "" };
    let on_host = [host.serial_ns, host.threaded_ns]
        .map(|nanoseconds| format!("{mark}{}", time(nanoseconds)));
    [[*resident_ns, *with_transfers_ns].map(time), on_host].concat()
}

fn times_table(first: &[&str], rows: Vec<Vec<String>>, host: &Host) -> String {
    let what = if host.runs_the_kernel { "host" } else { "floor" };
    let (serial, threaded) =
        (format!("{what}, 1 core"), format!("{what}, {}", count(host.threads as u64, "thread")));
    table(&[first, &["on the device", "with transfers", &serial, &threaded]].concat(), rows)
}

pub(super) fn sizes(problem: &Problem) -> String {
    Problem { sizes: problem.sizes.clone(), ..Problem::new() }.to_string()
}

pub(super) fn times(ratio: f64) -> String {
    format!("{}x", number(ratio))
}

/// Whole from 10 up, and to two digits below.
fn rough(value: f64) -> String {
    let decimals = if value > 0.0 { (1.0 - value.log10().floor()).clamp(0.0, 6.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}
