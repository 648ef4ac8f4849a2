//! `cltune devices`

use super::output::{self, units};
use super::{Common, Found};
use crate::error::Result;
use serde_json::json;

pub(super) fn run(common: &Common) -> Result<Found> {
    let attached = super::workers().devices()?;
    if common.json {
        let devices = attached.iter().map(|attached| {
            let mut fields = json!(attached.device);
            fields["index"] = attached.index.into();
            fields
        });
        output::print_json(&json!({ "devices": devices.collect::<Vec<_>>() }))?;
    } else {
        let rows = attached.iter().map(|attached| {
            let device = attached.device.clone();
            let (units, memory) =
                (device.compute_units.to_string(), units::bytes(device.global_mem_size));
            vec![
                attached.index.to_string(),
                device.board.unwrap_or(device.name),
                device.kind,
                units,
                memory,
                device.platform,
                device.driver,
                device.id,
            ]
        });
        output::print(output::table(
            &["#", "name", "type", "units", "memory", "platform", "driver", "ID"],
            rows,
        ))?;
    }
    Ok(Found::Everything)
}
