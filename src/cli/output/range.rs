//! The winners of a range of sizes, as `sweep` and `best` both show them.

use super::plot::plot;
use super::result::{block, merged};
use super::{config, indented, table, units};
use crate::formats::subject::with_subject;
use crate::profile::coverage::{Bounds, describe};
use crate::profile::winner::Verdict;
use crate::sweep::size_map::{RangeResult, Regions, Served, SizeMap};
use crate::wording;
use serde_json::{Value, json};

const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

pub(in crate::cli) fn title(map: &SizeMap) -> String {
    format!("{} {} on {}", map.spec().name, map.range, map.device.name)
}

/// That some sizes get the baseline, in words.
pub(in crate::cli) fn gaps(regions: &Regions) -> Option<String> {
    let example = wording::sizes(regions.gaps.first()?);
    let places = Vec::from_iter(regions.unserved.iter().map(describe)).join(" and ");
    Some(format!("sizes with no winner within {places}, such as {example}"))
}

pub(in crate::cli) fn text(
    map: &SizeMap,
    regions: &Regions,
    swept: Option<&RangeResult>,
) -> String {
    let mut configs: Vec<&Served> = Vec::new();
    for (served, _) in &regions.served {
        configs.extend((!configs.iter().any(|it| is_alike(it, served))).then_some(served));
    }
    let letter = |served: &Served| {
        let place = configs.iter().position(|it| is_alike(it, served));
        place.and_then(|place| LETTERS.chars().nth(place)).unwrap_or('*')
    };
    let axes = map.range.axes();
    let on_axes = |mut bounds: Bounds| {
        bounds.retain(|name, _| axes.iter().any(|(axis, _)| axis == name));
        describe(&bounds)
    };
    let winners = regions.served.iter().map(|(served, bounds)| {
        let evidence = &served.winner.evidence;
        let verdict =
            if evidence.verdict == Verdict::Confident { "confident" } else { "inconclusive" };
        vec![
            on_axes(bounds.clone()),
            letter(served).into(),
            wording::sizes(&served.winner.problem),
            units::time(evidence.time_ns),
            evidence.speedup.map_or("-".into(), units::times),
            format!("{verdict}{}", if served.is_shipped { ", shipped" } else { "" }),
        ]
    });
    let serves = if axes.len() == 1 { "serves" } else { "serves within" };
    let legend = configs.iter().map(|served| {
        let (spec, own) = (&served.entrant.spec, &served.entrant.config);
        let text = if served.is_rewritten {
            wording::rewritten_config(spec, own)
        } else {
            config(spec, own)
        };
        vec![letter(served).into(), text]
    });
    let mut parts = Vec::new();
    if !regions.served.is_empty() {
        parts.push(table(
            &[serves, "config", "tuned at", "time there", "speed-up", "verdict"],
            winners,
        ));
        parts.extend([table(&[], legend), plot(map, &letter)]);
    }
    let body = parts.iter().fold(title(map), |text, part| text + "\n\n" + &indented(part));

    let all = "every size that the spec allows has a winner".to_string();
    let mut rows = vec![("", String::new()), ("sizes", gaps(regions).unwrap_or(all))];
    rows.extend(regions.not_allowed.iter().map(|problem| {
        ("note", format!("the spec does not allow some sizes, such as {}", wording::sizes(problem)))
    }));
    rows.extend(swept.map(|swept| ("between", survey(swept))));
    rows.extend(swept.map(|swept| {
        let time = units::time(swept.elapsed.as_nanos() as u64);
        ("this run", format!("{} tuned in {time}", units::count(swept.tuned as u64, "size")))
    }));
    block(&body, &rows)
}

/// Rewritten kernels of several sizes may differ in their text alone.
fn is_alike(a: &Served, b: &Served) -> bool {
    (a.is_rewritten, &a.entrant.config) == (b.is_rewritten, &b.entrant.config)
}

fn survey(result: &RangeResult) -> String {
    let sizes = units::count(result.surveyed as u64, "size");
    match &result.worst_loss {
        None => "no size was timed between those that were tuned".into(),
        Some((problem, loss)) if loss.is_infinite() => {
            format!("the config that was served at {} has failed there", wording::sizes(problem))
        }
        Some((problem, loss)) if *loss > 0.0 => format!(
            "at {sizes}, the served config took at most {} longer than the best from nearby, at {}",
            units::share(*loss),
            wording::sizes(problem)
        ),
        Some(_) => {
            format!("at {sizes}, no config from nearby was shown to beat the one that is served")
        }
    }
}

pub(in crate::cli) fn json(map: &SizeMap, regions: &Regions) -> Value {
    let winners = regions.served.iter().map(|(served, bounds)| {
        json!({
            "serves": bounds,
            "size": served.winner.problem.sizes,
            "config": served.entrant.config,
            "rewritten": served.is_rewritten,
            "time_ns": served.winner.evidence.time_ns,
        })
    });
    let own = json!({
        "kernel": map.spec().name,
        "size": map.range.bounds(),
        "winners": Vec::from_iter(winners),
        "gaps": regions.unserved,
    });
    merged(with_subject(&map.device, &map.range.lowest, json!({})), own)
}
