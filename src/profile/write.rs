//! Writes a profile as JSON.

use super::Profile;
use super::file::{FORMAT, File, RewrittenSpec, RewrittenWinner, VERSION};
use super::winner::Rewritten;
use serde::Serialize;

/// It marks a profile that warns of a wrong result which a reader of version 1 would serve.
const VERSION_WITH_WARNINGS: u64 = 2;

impl Profile {
    /// The same profile always gives the same text, with one line for each device and winner.
    pub(crate) fn to_json(&self) -> serde_json::Result<String> {
        let spec = &self.own.spec;
        let (rewritten_specs, rewritten_winners) = self.rewritten_parts();
        let wrong_baselines = self.own.wrong_baselines.clone();
        let has_warnings = !wrong_baselines.is_empty()
            || self.own.winners.iter().any(|winner| !winner.coverage.wrong_with.is_empty());
        let version = match has_warnings {
            _ if !rewritten_winners.is_empty() || !spec.in_options.is_empty() => VERSION,
            true => VERSION_WITH_WARNINGS,
            false => 1,
        };
        let head = serde_json::to_string_pretty(&File {
            format: FORMAT.into(),
            version,
            kernel: spec.name.clone(),
            hash: spec.hash.clone(),
            spec: lines(&spec.bundle.text),
            source: lines(&spec.bundle.source),
            data: spec.bundle.data.clone(),
            rewritten_specs,
            wrong_baselines,
            devices: Vec::new(),
            winners: Vec::new(),
            rewritten_winners: Vec::new(),
        })?;
        let (devices, winners) = (one_a_line(&self.own.devices)?, one_a_line(&self.own.winners)?);
        let open_head = head.strip_suffix("\n}").unwrap_or(&head);
        let mut text = format!(
            "{open_head},\n  \"devices\": [{devices}\n  ],\n  \"winners\": [{winners}\n  ]"
        );
        if !rewritten_winners.is_empty() {
            text +=
                &format!(",\n  \"rewritten_winners\": [{}\n  ]", one_a_line(&rewritten_winners)?);
        }
        Ok(text + "\n}\n")
    }

    /// Each spec comes once.
    fn rewritten_parts(&self) -> (Vec<RewrittenSpec>, Vec<RewrittenWinner>) {
        let (mut specs, mut winners) = (Vec::new(), Vec::new());
        for rewritten in self.own.winners.iter().filter_map(|own| own.rewritten.as_deref()) {
            let Rewritten { spec, winner, changes, gain } = rewritten;
            let (text, source) = (lines(&spec.bundle.text), lines(&spec.bundle.source));
            let texts = RewrittenSpec { hash: spec.hash.clone(), spec: text, source };
            let spec = specs.iter().position(|known| *known == texts).unwrap_or(specs.len());
            specs.extend((spec == specs.len()).then_some(texts));
            let (winner, changes, gain) = (winner.clone(), changes.clone(), gain.clone());
            winners.push(RewrittenWinner { spec, winner, changes, gain });
        }
        (specs, winners)
    }
}

fn lines(text: &str) -> Vec<String> {
    text.split('\n').map(String::from).collect()
}

fn one_a_line(items: &[impl Serialize]) -> serde_json::Result<String> {
    let lines =
        items.iter().map(|item| serde_json::to_string(item).map(|json| format!("\n    {json}")));
    Ok(lines.collect::<serde_json::Result<Vec<_>>>()?.join(","))
}
