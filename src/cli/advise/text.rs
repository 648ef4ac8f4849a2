//! The advice in plain words: the answer first, and then what it rests on.

use crate::advice::importance::Effect;
use crate::advice::{Advice, HostKind, Influence, Limiter, Measured, Payoff, SizeTimes};
use crate::cli::output::result::{Shown, block};
use crate::cli::output::units::{bytes, count, number, significant, time, times};
use crate::cli::output::{self, rewritten, table};
use crate::trial::ceilings::Link;
use crate::wording::sizes;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// With the labels, a line is then 100 columns.
const WIDTH: usize = 88;
const MOST_SIZES_SHOWN: usize = 7;

/// The table that compares devices.
#[derive(Default)]
pub(super) struct Comparison {
    devices: BTreeSet<String>,
    rows: Vec<Vec<String>>,
    host: Option<HostKind>,
}

pub(super) fn of(advice: &Advice<'_>) -> String {
    let shown = Shown::of(advice.result);
    let wrap = |text: String| textwrap::fill(&text, WIDTH);
    let mut rows = vec![("answer", wrap(advice.answer()))];
    for words in advice.warnings.iter().map(|warning| advice.explain(warning)) {
        rows.push(("warning", wrap(format!("{} {}", words.message, words.remedy))));
    }
    rows.push(("winner", output::config(shown.spec, &advice.own_winner.config)));
    rows.extend(shown.measured_rows());
    rows.extend(shown.rewritten_rows(&[]));
    rows.extend(rewritten::absence(advice.result));
    rows.extend(rewritten::notes(advice.result).iter().map(|note| ("note", wrap(note.clone()))));
    rows.extend([
        ("limit", wrap(limit(advice))),
        ("matters", effects(advice).join("\n")),
        ("pays off", payoffs(advice).into_iter().map(wrap).collect::<Vec<_>>().join("\n")),
        ("by size", by_size(advice)),
        ("ceilings", ceilings(advice)),
    ]);
    block(&shown.title(), &rows)
}

fn limit(advice: &Advice<'_>) -> String {
    let limit = &advice.limit;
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
    let launch = match advice.winner.plan.steps().len() {
        1 => format!("a launch takes {}", least(limit.launch_ns)),
        steps => format!("{steps} launches take {}", least(limit.launch_ns)),
    };
    let (name, floors) = match limit.limiter {
        Limiter::Memory => ("memory", [Some(memory), arithmetic, Some(launch)]),
        Limiter::Arithmetic => ("arithmetic", [arithmetic, Some(memory), Some(launch)]),
        Limiter::LaunchLatency => ("launch latency", [Some(launch), Some(memory), arithmetic]),
    };
    let reached = |measured: &Measured| percent(limit.share(measured));
    let winner = &advice.winner;
    let shares = match advice.baseline.as_ref().filter(|baseline| baseline.config != winner.config)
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
            advice.is_work_overstated(),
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

fn effects(advice: &Advice<'_>) -> Vec<String> {
    let (mut lines, mut idle) = (Vec::new(), Vec::new());
    for Influence { effect, tied_to } in &advice.effects {
        let (Effect { parameter, worst, best, share, .. }, ratio) = (effect, times(effect.ratio));
        match tied_to {
                Some(other) => lines.push(format!("{parameter}: cannot be told apart from {other}, with which it changes")),
                None if !effect.is_clear => idle.push(parameter.as_str()),
                None if *share > 0.0 => lines.push(format!("{parameter}: {worst} takes {ratio} as long as {best}, which explains {} of the spread", percent(*share))),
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

fn payoffs(advice: &Advice<'_>) -> Vec<String> {
    if !advice.has_rival() {
        return vec!["unknown".into()];
    }
    let by_size = &advice.by_size;
    let span = |wins: &Option<RangeInclusive<usize>>| match wins
        .as_ref()
        .map(|wins| (*wins.start(), *wins.end()))
    {
        None if by_size.len() == 1 => "no".into(),
        None => "never".into(),
        Some(_) if by_size.len() == 1 => "yes".into(),
        Some((0, end)) if end + 1 == by_size.len() => {
            format!("at every size from {}", sizes(&by_size[0].problem))
        }
        Some((start, end)) if start == end => {
            format!("only at {}", sizes(&by_size[start].problem))
        }
        Some((start, end)) if end + 1 == by_size.len() => {
            format!("from {}", sizes(&by_size[start].problem))
        }
        Some((start, end)) => {
            format!("from {} to {}", sizes(&by_size[start].problem), sizes(&by_size[end].problem))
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
    let mut lines = vec![line("one core".into(), &advice.against_serial)];
    if advice.host.threads > 1 {
        lines.push(line(format!("{} cores", advice.host.threads), &advice.against_threaded));
    }
    if !advice.host.runs_the_kernel {
        lines.push("That is against the host's bandwidth floor. Your own code may be slower, and the device then pays off sooner.".into());
    }
    lines
}

/// The ends, the problem's own size, and sizes at even steps from it.
fn by_size(advice: &Advice<'_>) -> String {
    let (by_size, own) = (&advice.by_size, advice.own_size);
    let step = by_size.len().div_ceil(MOST_SIZES_SHOWN - 1);
    let shown = by_size.iter().enumerate().filter(|(place, _)| {
        place.abs_diff(own) % step == 0 || *place == 0 || place + 1 == by_size.len()
    });
    let mut rows: Vec<Vec<String>> = Vec::new();
    for (place, at_size) in shown {
        rows.push([vec![sizes(&at_size.problem)], time_cells(at_size)].concat());
        let baseline = advice
            .baseline
            .as_ref()
            .filter(|baseline| place == own && baseline.config != advice.winner.config);
        rows.extend(baseline.map(|baseline| {
            vec![
                "  its baseline".into(),
                time(baseline.trip.resident_ns),
                time(baseline.trip.with_transfers_ns),
            ]
        }));
    }
    let scaled = by_size
        .iter()
        .any(|at_size| at_size.host.share_timed < 1.0)
        .then_some("\n~ scaled up from a part of the work");
    let others = (by_size.len() > 1).then_some(
        "\nAt other sizes it is the best of a few configs; a sweep there may do better.",
    );
    times_table(&[""], rows, advice.host) + scaled.unwrap_or_default() + others.unwrap_or_default()
}

fn ceilings(advice: &Advice<'_>) -> String {
    let ceilings = &advice.ceilings;
    let streams = &ceilings.streams;
    let link = |link: &Link| {
        let pinned = link.pinned_gb_per_s.filter(|_| !ceilings.shares_host_memory);
        let pinned = pinned.map_or(String::new(), |rate| format!(" ({} if pinned)", number(rate)));
        format!("{} GB/s{pinned}, and at least {}", number(link.gb_per_s), time(link.latency_ns))
    };
    let double =
        ceilings.f64_gflop_per_s.map_or(String::new(), |rate| format!(", {} in f64", number(rate)));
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
        (
            "launch",
            format!(
                "{}, and {} for each one queued behind it",
                time(ceilings.launch_ns),
                time(ceilings.queued_launch_ns)
            ),
        ),
        ("upload", link(&ceilings.upload)),
        ("download", link(&ceilings.download)),
        ("local memory", local.into()),
    ];
    table(&[], rows.map(|(name, value)| vec![name.into(), value]))
}

impl Comparison {
    pub fn add(&mut self, advice: &Advice<'_>) {
        let (device, problem) = (&advice.result.device, &advice.result.problem);
        self.devices.insert(device.id.clone());
        self.rows.push(
            [vec![device.name.clone(), problem.to_string()], time_cells(advice.own())].concat(),
        );
        self.host = Some(advice.host);
    }

    /// `None` unless there are several devices.
    pub fn table(self) -> Option<String> {
        let host = self.host.filter(|_| self.devices.len() > 1)?;
        Some(times_table(&["device", "problem"], self.rows, host))
    }
}

fn time_cells(SizeTimes { resident_ns, with_transfers_ns, host, .. }: &SizeTimes) -> Vec<String> {
    let mark = if host.share_timed < 1.0 { "~" } else { "" };
    let on_host = [host.serial_ns, host.threaded_ns]
        .map(|nanoseconds| format!("{mark}{}", time(nanoseconds)));
    [[*resident_ns, *with_transfers_ns].map(time), on_host].concat()
}

fn times_table(first: &[&str], rows: Vec<Vec<String>>, host: HostKind) -> String {
    let what = if host.runs_the_kernel { "host" } else { "floor" };
    let (serial, threaded) =
        (format!("{what}, 1 core"), format!("{what}, {}", count(host.threads as u64, "thread")));
    table(&[first, &["on the device", "with transfers", &serial, &threaded]].concat(), rows)
}

/// Whole from 10% up, and to two digits below.
fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 2))
}
