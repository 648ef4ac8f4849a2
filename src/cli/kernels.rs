//! `cltune kernels`

use super::{Common, Found, Outcome, output};
use crate::error::Result;
use crate::spec::problem::Problem;
use crate::spec::{Spec, builtin};
use crate::store::Store;
use serde_json::json;

pub(super) fn run(common: &Common) -> Outcome {
    let store = Store::open_to_read(&common.store_path()?)?;
    let kernels = all(&store)?
        .into_iter()
        .map(|spec| Ok((spec.complete(&Problem::new())?, spec)))
        .collect::<Result<Vec<_>>>()?;
    let parameters = |spec: &Spec| {
        spec.parameters.iter().map(|parameter| parameter.name.clone()).collect::<Vec<_>>()
    };
    let is_built_in = |spec: &Spec| builtin::names().any(|name| name == spec.name);
    if common.json {
        let kernels = kernels.iter().map(|(default, spec)| {
            json!({
                "name": spec.name,
                "description": spec.description,
                "built_in": is_built_in(spec),
                "size": default.sizes,
                "types": default.types,
                "parameters": parameters(spec),
            })
        });
        output::print_json(&json!({ "kernels": kernels.collect::<Vec<_>>() }))?;
    } else {
        let rows = kernels.iter().map(|(default, spec)| {
            let origin = if is_built_in(spec) { "built in" } else { "store" };
            vec![spec.name.clone(), origin.into(), default.to_string(), spec.description.clone()]
        });
        output::print(output::table(
            &["name", "from", "default problem", "what it computes"],
            rows,
        ))?;
    }
    Ok(Found::Everything)
}

/// What each bare name means: the built-in kernels, then the others that have been swept.
pub(super) fn all(store: &Store) -> Result<Vec<Spec>> {
    let swept = store.spec_names()?;
    let others = swept
        .iter()
        .map(String::as_str)
        .filter(|name| builtin::names().all(|built_in| built_in != *name));
    builtin::names().chain(others).map(|name| store.spec_named(name)).collect()
}
