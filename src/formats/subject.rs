//! What was measured and where, as every piece of JSON spells it.

use crate::spec::device::Device;
use crate::spec::problem::Problem;
use serde_json::{Value, json};

pub(crate) fn device_json(device: &Device) -> Value {
    json!({ "id": device.id, "name": device.name, "driver": device.driver })
}

/// The object `rest`, with the device's and the problem's fields added.
pub(crate) fn with_subject(device: &Device, problem: &Problem, mut rest: Value) -> Value {
    rest["device"] = device_json(device);
    rest["size"] = json!(problem.sizes);
    rest["types"] = json!(problem.types);
    rest["cold_cache"] = problem.cold_cache.into();
    rest
}
