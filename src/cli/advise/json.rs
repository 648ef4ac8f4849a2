//! The advice as JSON: a result, as `sweep` prints it, with more fields.

use crate::advice::{Advice, Influence, Measured, Payoff, SizeTimes};
use crate::cli::output::result::{Shown, merged};
use crate::cli::output::rewritten;
use serde_json::{Value, json};
use std::ops::RangeInclusive;

pub(super) fn of(advice: &Advice<'_>) -> Value {
    let limit = &advice.limit;
    let measured = |measured: &Measured| {
        json!({
            "share_of_limit": limit.share(measured),
            "resident_ns": measured.trip.resident_ns,
            "with_transfers_ns": measured.trip.with_transfers_ns,
        })
    };
    let effects = advice.effects.iter().map(|Influence { effect, tied_to }| {
        let when_clear = |value| effect.is_clear.then_some(value);
        json!({
            "parameter": effect.parameter,
            "matters": effect.is_clear,
            "tied_to": tied_to,
            "share": effect.share,
            "ratio": effect.ratio,
            "best": when_clear(&effect.best),
            "worst": when_clear(&effect.worst),
        })
    });
    let warnings = advice.warnings.iter().map(|warning| {
        let words = advice.explain(warning);
        json!({ "kind": words.kind, "message": words.message, "remedy": words.remedy })
    });
    let whole = |amount: f64| amount.ceil() as u64;
    let host = &advice.own().host;
    merged(
        Shown::of(advice.result).json(),
        json!({
            "asked_size": advice.asked.sizes,
            "answer": advice.answer(),
            "ceilings": advice.ceilings,
            "limit": {
                "kind": limit.limiter,
                "bytes": whole(limit.work.bytes),
                "bytes_estimated": limit.work.is_estimate,
                "flops": limit.work.flops.map(whole),
                "most_gb_per_s": limit.gb_per_s,
                "most_gflop_per_s": limit.gflop_per_s,
                "memory_ns": whole(limit.memory_ns),
                "arithmetic_ns": limit.arithmetic_ns.map(whole),
                "launch_ns": whole(limit.launch_ns),
            },
            "baseline": advice.result.baseline,
            "measured": {
                "winner": measured(&advice.own_winner),
                "baseline": advice.baseline.as_ref().map(measured),
                "rewritten": advice.result.rewritten().map(|_| measured(&advice.winner)),
            },
            "rewriting": rewritten::json(advice.result),
            "host": {
                "kind": if advice.host.runs_the_kernel { "native" } else { "bandwidth_floor" },
                "threads": advice.host.threads,
                "serial_ns": host.serial_ns,
                "threaded_ns": host.threaded_ns,
                "share_timed": host.share_timed,
            },
            "pays_off": advice.has_rival().then(|| json!({
                "serial": payoff_json(advice, &advice.against_serial),
                "threaded": payoff_json(advice, &advice.against_threaded),
            })),
            "by_size": advice.by_size.iter().map(at_size).collect::<Vec<_>>(),
            "effects": effects.collect::<Vec<_>>(),
            "warnings": warnings.collect::<Vec<_>>(),
        }),
    )
}

fn payoff_json(advice: &Advice<'_>, payoff: &Payoff) -> Value {
    let sizes = |at_size: &usize| &advice.by_size[*at_size].problem.sizes;
    let span = |wins: &RangeInclusive<usize>| json!({ "from": sizes(wins.start()), "to": sizes(wins.end()) });
    json!({
        "resident": payoff.resident.as_ref().map(span),
        "with_transfers": payoff.with_transfers.as_ref().map(span),
        "launches_per_transfer": payoff.launches_per_transfer,
    })
}

fn at_size(at_size: &SizeTimes) -> Value {
    json!({
        "size": at_size.problem.sizes,
        "resident_ns": at_size.resident_ns,
        "with_transfers_ns": at_size.with_transfers_ns,
        "host_serial_ns": at_size.host.serial_ns,
        "host_threaded_ns": at_size.host.threaded_ns,
    })
}
