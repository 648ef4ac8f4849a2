//! A program's kernels: where their time went, what they gain, and what became of their launches.

use super::{table, units};
use crate::capture::{Gains, Kernel, KernelGain, Recording, Tally, findings};
use serde_json::{Value, json};
use std::collections::HashSet;

/// The kernels after these are added up in one row.
const MOST_ROWS: usize = 20;
const WIDTH: usize = 100;
/// A kernel with less of the time gets no word on why it has no spec.
const NOTABLE_SHARE: f64 = 0.01;

pub(in crate::cli) fn text(recording: &Recording) -> String {
    let row = |name: String, count: u64, time_ns: u64, share: String, specs: String| {
        vec![name, units::grouped(count), units::time(time_ns), share, specs]
    };
    let share = |time_ns| units::share(recording.share(time_ns));
    let (shown, rest) = recording.kernels.split_at(recording.kernels.len().min(MOST_ROWS));
    let mut rows = Vec::from_iter(shown.iter().map(|kernel| {
        let specs =
            kernel.shapes.iter().filter_map(|it| Some(format!("{}.toml", it.spec.as_ref()?.name)));
        let specs = match &Vec::from_iter(specs)[..] {
            [first, rest @ ..] if !rest.is_empty() => format!("{first} and {} more", rest.len()),
            all => all.concat(),
        };
        row(
            kernel.name.clone(),
            kernel.launches(),
            kernel.time_ns(),
            share(kernel.time_ns()),
            specs,
        )
    }));
    if !rest.is_empty() {
        let (launches, time) =
            (rest.iter().map(Kernel::launches).sum(), rest.iter().map(Kernel::time_ns).sum());
        rows.push(row(
            format!("({} more)", rest.len()),
            launches,
            time,
            share(time),
            String::new(),
        ));
    }
    let others = [
        ("(transfers)", recording.transfers, recording.transfer_ns),
        ("(builds)", recording.builds, recording.build_ns),
    ];
    rows.extend(
        others
            .map(|(name, count, time)| row(name.into(), count, time, String::new(), String::new())),
    );

    let mut parts = Vec::from_iter(findings(recording).iter().map(|it| sentence(it)));
    parts.push(table(&["kernel", "launches", "time", "share", "spec"], rows));
    let notable = shown.iter().filter(|it| recording.share(it.time_ns()) >= NOTABLE_SHARE);
    let mut notes = Vec::from_iter(
        notable.filter_map(|it| Some(wrapped(&format!("`{}`: {}.", it.name, it.reason()?)))),
    );
    let mut said = HashSet::new();
    notes.retain(|note| said.insert(note.clone()));
    if recording.unlisted > 0 {
        let launches = units::grouped(recording.unlisted);
        notes.push(format!(
            "{launches} launches are left out, since the program has too many shapes."
        ));
    }
    notes.push(match recording.specs().count() {
        0 => "No launch was both recorded and reproduced.".into(),
        count => format!(
            "{} of the device time is recorded and reproduced, by {} in {}.",
            capitalised(&units::share(recording.reproduced())),
            units::count(count as u64, "spec"),
            recording.folder.display()
        ),
    });
    parts.push(notes.join("\n"));
    parts.join("\n\n")
}

pub(in crate::cli) fn gains(recording: &Recording, gains: &Gains, apply: &str) -> String {
    let all = recording.kernels.iter().zip(&gains.kernels).take(MOST_ROWS);
    let shown = all
        .filter(|(it, gain)| gain.speedup > 1.0 || recording.share(it.time_ns()) >= NOTABLE_SHARE);
    let rows = shown.map(|(kernel, gain)| {
        let reordered = gain
            .reordered_speedup
            .map(|it| format!("; reordered sums would give {}", units::times(it)));
        let how = textwrap::fill(
            &(gain.how.clone() + &reordered.unwrap_or_default()),
            unbroken(WIDTH * 2 / 3),
        );
        vec![
            kernel.name.clone(),
            units::share(recording.share(kernel.time_ns())),
            units::times(gain.speedup),
            how,
        ]
    });
    let mut lines = vec![table(&["kernel", "share", "speed-up", ""], rows), String::new()];
    let has_gain = gains.speedup > 1.0;
    lines.push(match has_gain {
        true => wrapped(&format!(
            "Expected: {} in device time, which saves {} of a run that took {} while it was recorded.",
            units::times(gains.speedup),
            units::time(gains.saved_ns),
            units::time(recording.wall_ns)
        )),
        false => "Nothing is faster yet than the program's own launches.".into(),
    });
    lines.extend(gains.reordered_speedup(recording).map(|speedup| {
        let speedup = units::times(speedup);
        wrapped(&format!(
            "With --reorder-sums it would be {speedup}, and the last digits of sums would change."
        ))
    }));
    lines.extend((gains.unswept > 0).then(|| {
        let specs = units::count(gains.unswept as u64, "spec");
        format!(
            "The budget did not reach {specs}; the same command goes on with what is slowest now."
        )
    }));
    lines.extend(has_gain.then(|| format!("To apply the winners: {apply}")));
    lines.join("\n")
}

/// `tuned` has the gains, and the command that applies them.
pub(in crate::cli) fn json(recording: &Recording, tuned: Option<(&Gains, &str)>) -> Value {
    let kernel = |(place, kernel): (usize, &Kernel)| {
        let specs = kernel.shapes.iter().filter_map(|shape| shape.spec.as_ref());
        let mut fields = json!({
            "kernel": kernel.name,
            "launches": kernel.launches(),
            "time_ns": kernel.time_ns(),
            "share": recording.share(kernel.time_ns()),
            "specs": Vec::from_iter(specs.map(|spec| recording.path_of(spec).to_string_lossy().into_owned())),
            "reason": kernel.reason(),
        });
        if let Some(KernelGain { speedup, how, is_exact, reordered_speedup }) =
            tuned.map(|it| &it.0.kernels[place])
        {
            fields["speedup"] = json!(speedup);
            fields["reordered_speedup"] = json!(reordered_speedup);
            fields["exact"] = json!(is_exact);
            fields["reason"] = json!((*speedup <= 1.0).then_some(how));
        }
        fields
    };
    let mut whole = json!({
        "folder": recording.folder.to_string_lossy(),
        "kernels": Vec::from_iter(recording.kernels.iter().enumerate().map(kernel)),
        "reproduced": recording.reproduced(),
        "device_ns": recording.time_ns(),
        "transfer_ns": recording.transfer_ns,
        "build_ns": recording.build_ns,
        "findings": findings(recording),
    });
    if let Some((gains, apply)) = tuned {
        whole["speedup"] = json!(gains.speedup);
        whole["command"] = json!(apply);
    }
    whole
}

pub(in crate::cli) fn tallies(tallies: &[Tally]) -> String {
    if tallies.is_empty() {
        return "no kernel launch was seen; `cltune record` gives the likely causes".into();
    }
    let rows = tallies.iter().map(|Tally { kernel, launches, replaced, reason }| {
        let reason = textwrap::fill(reason.unwrap_or(""), unbroken(WIDTH * 2 / 3));
        vec![kernel.clone(), units::grouped(*launches), units::grouped(*replaced), reason]
    });
    format!(
        "the program has ended\n{}",
        table(&["kernel", "launches", "replaced", "why not the rest"], rows)
    )
}

fn unbroken(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

fn wrapped(text: &str) -> String {
    textwrap::fill(text, unbroken(WIDTH))
}

fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

fn sentence(text: &str) -> String {
    wrapped(&(capitalised(text) + "."))
}
