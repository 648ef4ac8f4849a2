//! Calls the rewriter, and answers its questions about the device's compiler.

use crate::compiler::rewrite::{self, Refusal, Request, Rewriting};
use crate::error::Result;
use crate::spec::Rewrite;
use crate::spec::config::Config;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::worker::bench::DeviceBench;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// For one spec on one device.
#[derive(Default)]
pub(in crate::sweep) struct Rewriter {
    driver_macros: BTreeMap<String, Option<i64>>,
    /// The build options under which those were asked for.
    options: String,
    /// Whether it reorders sums although the spec keeps their order.
    pub is_estimating: bool,
}

impl Rewriter {
    /// Rewrites the bench's spec, or says why that cannot be done.
    pub fn rewrite(
        &mut self,
        bench: &mut DeviceBench<'_>,
        problem: &Problem,
        own_best: &Config,
    ) -> Result<Result<Rewriting, String>> {
        let (spec, device) = (&bench.spec.clone(), &bench.attached.device);
        let may_reorder = spec.rewrite == Rewrite::Any || self.is_estimating;
        let plan = Scope::new(spec, problem, Some(device))?.plan(own_best);
        if let Some(plan) = plan.ok().filter(|plan| plan.options() != self.options) {
            (self.options, self.driver_macros) = (plan.options().into(), BTreeMap::new());
        }
        loop {
            let driver_macros = &self.driver_macros;
            let request = Request { spec, problem, device, own_best, may_reorder, driver_macros };
            // The kernel can still be tuned as it is.
            let Ok(answer) = catch_unwind(AssertUnwindSafe(|| rewrite::rewrite(&request))) else {
                return Ok(Err("the rewriter has failed, which is a bug in cltune".into()));
            };
            let why = match answer {
                Ok(rewriting) => return Ok(Ok(rewriting)),
                Err(Refusal::InSource(obstacle)) => obstacle.to_string(),
                Err(Refusal::InSpec(why)) => why,
                Err(Refusal::NeedsMacros(names)) => match self.learn(bench, names)? {
                    Ok(()) => continue,
                    Err(why) => why,
                },
            };
            return Ok(Err(why));
        }
    }

    /// Whether a kernel that reorders its sums is the best guess for the bench's spec.
    pub fn favours_reordering(
        &mut self,
        bench: &mut DeviceBench<'_>,
        problem: &Problem,
        own_best: &Config,
    ) -> Result<bool> {
        self.is_estimating = true;
        let rewriting = self.rewrite(bench, problem, own_best);
        self.is_estimating = false;
        let first = rewriting?.ok().and_then(|it| it.changes(it.starts.first()?));
        Ok(first.is_some_and(|changes| changes.reorders_sums))
    }

    /// Succeeds only if it has learnt something new.
    fn learn(
        &mut self,
        bench: &mut DeviceBench<'_>,
        mut names: Vec<String>,
    ) -> Result<Result<(), String>> {
        let asked = format!("the source depends on `{}`", names.join("`, `"));
        names.retain(|name| !self.driver_macros.contains_key(name));
        let texts = bench.macros(&self.options, &names)?.done().filter(|texts| !texts.is_empty());
        let Some(texts) = texts else {
            return Ok(Err(format!("{asked}, which the device's compiler did not tell")));
        };
        for (name, text) in names.into_iter().zip(texts) {
            let value = match text.as_deref().map(|text| integer(text).ok_or(text)).transpose() {
                Ok(value) => value,
                Err(text) => {
                    return Ok(Err(format!(
                        "the source depends on `{name}`, which the device's compiler defines as `{text}`, and not as an integer"
                    )));
                }
            };
            self.driver_macros.insert(name, value);
        }
        Ok(Ok(()))
    }
}

/// The value of a signed C integer literal, which may stand in parentheses.
pub(in crate::sweep) fn integer(text: &str) -> Option<i64> {
    let text = text.trim();
    if let Some(inner) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        return integer(inner);
    }
    if let Some(rest) = text.strip_prefix('-') {
        return integer(rest)?.checked_neg();
    }
    let digits = text.trim_end_matches(['l', 'L']).to_ascii_lowercase();
    match digits.strip_prefix("0x") {
        Some(hexadecimal) => i64::from_str_radix(hexadecimal, 16).ok(),
        None => i64::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}
