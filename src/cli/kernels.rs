//! `cltune kernels`

use super::{Common, Found, output};
use crate::error::Result;
use crate::query;
use crate::spec::Spec;
use crate::spec::builtin::BuiltIn;
use crate::spec::problem::Problem;
use serde_json::json;

pub(super) fn run(common: &Common) -> Result<Found> {
    let kernels = query::kernels(&common.read_store()?)?
        .into_iter()
        .map(|spec| Ok((spec.complete(&Problem::new())?, spec)))
        .collect::<Result<Vec<_>>>()?;
    let parameters = |spec: &Spec| {
        spec.parameters.iter().map(|parameter| parameter.name.clone()).collect::<Vec<_>>()
    };
    let is_built_in = |spec: &Spec| BuiltIn::of(spec).is_some();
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
