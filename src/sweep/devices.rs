//! Turns selectors into devices. A selector is an index, an ID, `gpu`, `cpu`, or part of a name.

use crate::error::{ErrorKind, Result};
use crate::spec::device::Device;
use crate::worker::Workers;
use crate::worker::protocol::Attached;
use std::collections::BTreeSet;

/// The devices of this machine that the selectors name. Never empty.
pub(crate) fn attached(workers: &Workers, selectors: &[String]) -> Result<Vec<Attached>> {
    let all = workers.devices()?;
    let known: Vec<&Device> = all.iter().map(|attached| &attached.device).collect();
    Ok(select(selectors, &known, all.len())?.into_iter().map(|index| all[index].clone()).collect())
}

/// The places in `known` that the selectors name. With none, the first device of each ID.
///
/// Only the first `attached` devices are on this machine, and have an index.
pub(crate) fn select(
    selectors: &[String],
    known: &[&Device],
    attached: usize,
) -> Result<Vec<usize>> {
    let mut chosen: Vec<usize> =
        if selectors.is_empty() { (0..known.len()).collect() } else { Vec::new() };
    for selector in selectors {
        let text = selector.trim().to_lowercase();
        let has_part = |device: &Device| {
            let names = [
                Some(&device.name),
                device.board.as_ref(),
                Some(&device.id),
                Some(&device.platform),
            ];
            names.into_iter().flatten().any(|name| name.to_lowercase().contains(&text))
        };
        // A short number is always an index, and a long one may be part of a name, such as 4090.
        let is_match = |&index: &usize| match text.parse::<usize>() {
            Ok(number) if text.len() <= 2 => number == index && index < attached,
            _ if text == "gpu" || text == "cpu" => known[index].kind == text,
            _ => has_part(known[index]),
        };
        let matching: Vec<usize> = (0..known.len()).filter(is_match).collect();
        if matching.is_empty() {
            let listed: BTreeSet<String> =
                known.iter().map(|device| format!("{} ({})", device.name, device.id)).collect();
            let listed = Vec::from_iter(listed);
            return Err(ErrorKind::Device
                .error(format!("no device matches `{selector}`; there is {}", listed.join(", "))));
        }
        chosen.extend(matching);
    }
    let mut ids = BTreeSet::new();
    chosen.retain(|&index| ids.insert(&known[index].id));
    Ok(chosen)
}
