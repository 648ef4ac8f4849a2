//! Writes a profile as JSON.

use super::Profile;
use super::file::{FORMAT, File, VERSION};
use serde::Serialize;

impl Profile {
    /// The same profile always gives the same text, with one line for each device and winner.
    pub(crate) fn to_json(&self) -> serde_json::Result<String> {
        let spec = &self.own.spec;
        let lines = |text: &str| text.split('\n').map(String::from).collect();
        let wrong_baselines = self.own.wrong_baselines.clone();
        let has_warnings = !wrong_baselines.is_empty()
            || self.own.winners.iter().any(|winner| !winner.coverage.wrong_with.is_empty());
        let head = serde_json::to_string_pretty(&File {
            format: FORMAT.into(),
            version: if has_warnings { VERSION } else { 1 },
            kernel: spec.name.clone(),
            hash: spec.hash.clone(),
            spec: lines(&spec.bundle.text),
            source: lines(&spec.bundle.source),
            data: spec.bundle.data.clone(),
            wrong_baselines,
            devices: Vec::new(),
            winners: Vec::new(),
        })?;
        let (devices, winners) = (one_a_line(&self.own.devices)?, one_a_line(&self.own.winners)?);
        let open_head = head.strip_suffix("\n}").unwrap_or(&head);
        Ok(format!(
            "{open_head},\n  \"devices\": [{devices}\n  ],\n  \"winners\": [{winners}\n  ]\n}}\n"
        ))
    }
}

fn one_a_line(items: &[impl Serialize]) -> serde_json::Result<String> {
    let lines =
        items.iter().map(|item| serde_json::to_string(item).map(|json| format!("\n    {json}")));
    Ok(lines.collect::<serde_json::Result<Vec<_>>>()?.join(","))
}
