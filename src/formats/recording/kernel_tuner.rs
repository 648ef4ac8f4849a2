//! Kernel Tuner's cache file.

use super::json::Document;
use super::{Recording, is_time};
use crate::formats::trials::kernel_tuner::{OWN_FIELD, RESERVED};
use crate::spec::expr::Value;
use std::collections::HashMap;

pub(super) fn read(document: &Document<'_>) -> Result<Recording, String> {
    let head = &document.head;
    let lacks = |field: &str| match document.is_cut_short() {
        true => format!("it is cut short, and has no `{field}` before its `cache`"),
        false => format!("its `{field}` is missing, or is not as Kernel Tuner writes it"),
    };
    let mut names: Vec<String> =
        head.get("tune_params_keys").ok_or_else(|| lacks("tune_params_keys"))?;
    let mut lists: HashMap<String, Vec<Value>> =
        head.get("tune_params").ok_or_else(|| lacks("tune_params"))?;
    let list = |name| lists.remove(name).ok_or_else(|| format!("`tune_params` lacks `{name}`"));
    let listed = names.iter().map(list).collect::<Result<_, _>>()?;
    let rows = document.map_entries(names.first().map(String::as_str), |entry| {
        // A failure is a string in `time`, or stands under `__error__`.
        let time = entry.get("time").filter(|time| is_time(time) && !entry.has("__error__"));
        Ok((entry.values(&names)?, time))
    })?;
    if head.has(OWN_FIELD) {
        names = names.iter().map(|name| RESERVED.restore(name).into()).collect();
    }
    Ok(Recording::from_rows(names, listed, rows))
}
