//! Turns the winners of recorded specs into rules for the interceptor.
//!
//! Samples cannot vouch for sizes and scalars that a recording has no data for. These variants need
//! none: another local size is tried only where the source shows that it changes no result, and a
//! rewritten kernel is right wherever its spec's constraints hold. A rule carries those as conditions.

use super::identity;
use super::interceptor::device_name;
use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::winner::{Rewritten, Winner};
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::expr::Slot;
use crate::spec::macros::Origin;
use crate::spec::plan::{Arg, Launch, Plan};
use crate::spec::scope::Scope;
use crate::spec::{Action, ArgSpec, KernelLaunch, Spec};
use crate::store::Store;
use crate::wire::formula::{Formula, Input, Operator};
use crate::wire::rule::{self, Expected, Rule, Variant};
use std::sync::Arc;

/// A smaller gain may be noise, or less than replacing a launch costs.
const LEAST_SPEEDUP: f64 = 1.03;
const LEAST_SAVING_NS: f64 = 2000.0;
/// A rewritten kernel's vectors are right in any buffer up to this size, and beyond it in the tuned one.
const SMALL_BUFFER: usize = u32::MAX as usize;

#[derive(Default)]
pub(crate) struct Rules(pub(super) Vec<Rule>);

impl Rules {
    /// Of each name, the version that was swept last comes first.
    pub fn from_store(store: &Store) -> Result<Rules> {
        let mut rules = Rules::default();
        for bundle in store.bundles()?.iter().filter(|it| it.text.contains("recorded")) {
            if let Some(spec) = Spec::from_bundle(bundle).ok().filter(|it| identity::of(it).is_ok())
            {
                rules.add(&store.profile(Arc::new(spec))?)?;
            }
        }
        Ok(rules)
    }

    pub fn add(&mut self, profile: &Profile) -> Result<()> {
        let spec = &profile.own.spec;
        identity::of(spec).map_err(|why| {
            ErrorKind::Profile
                .error(format!("`{}` cannot be applied to a program: {why}", spec.name))
        })?;
        let mut winners =
            Vec::from_iter(profile.own.winners.iter().filter(|it| !it.problem.cold_cache));
        winners.sort_by(|a, b| b.evidence.measured_at.cmp(&a.evidence.measured_at));
        let rules = winners.into_iter().filter_map(|it| rule(spec, profile.device_of(it)?, it));
        self.0.extend(rules.map(|(rule, _)| rule));
        Ok(())
    }

    pub fn has_gains(&self) -> bool {
        self.0.iter().any(|rule| !rule.variants.is_empty())
    }
}

/// With the speed-up of its first variant, or 1 if it has none.
pub(super) fn rule(spec: &Arc<Spec>, device: &Device, winner: &Winner) -> Option<(Rule, f64)> {
    let (program, written) = identity::of(spec).ok()?;
    let mut scope = Scope::new(spec, &winner.problem, Some(device)).ok()?;
    let baseline = scope.baseline().ok()?;
    let plan = scope.plan(&baseline).ok()?;
    let launch = plan.launches().next()?;
    let (args, sizes) = (expected(&plan, launch), sizes(spec, written, launch));

    let own_ns = winner.evidence.time_ns as f64 * winner.evidence.speedup.unwrap_or(0.0);
    let pays =
        |speedup: &f64| *speedup >= LEAST_SPEEDUP && own_ns - own_ns / speedup >= LEAST_SAVING_NS;
    let mut variants = Vec::new();
    if let Some(rewritten @ Rewritten { winner: best, gain, .. }) = winner.rewritten.as_deref() {
        let top = best.evidence.speedup.unwrap_or(0.0);
        let fallbacks = gain.fallbacks.iter().map(|it| (&it.config, it.speedup.min(top)));
        let kept = args.iter().filter(|it| !matches!(it, Expected::Local { .. })).count();
        for (config, speedup) in [(&best.config, top)].into_iter().chain(fallbacks) {
            variants.extend(
                rewritten_variant(rewritten, config, device, &sizes, kept).zip(Some(speedup)),
            );
        }
    }
    if winner.config != baseline {
        let local = scope.plan(&winner.config).ok()?.launches().next()?.local().map(own_variant);
        variants.extend(local.zip(winner.evidence.speedup));
    }
    variants.retain(|(_, speedup)| pays(speedup));
    variants.sort_by(|a, b| b.1.total_cmp(&a.1));

    let speedup = variants.first().map_or(1.0, |(_, speedup)| *speedup);
    let rule = Rule {
        program: program.into(),
        kernel: launch.kernel().into(),
        device: device_name(device),
        global: launch.global().into(),
        local: launch.local().unwrap_or(&[]).into(),
        has_offset: !written.offset.is_empty(),
        args,
        options: plan.options().into(),
        variants: variants.into_iter().map(|(variant, _)| variant).collect(),
    };
    Some((rule, speedup))
}

fn expected(plan: &Plan, launch: &Launch) -> Vec<Expected> {
    let each = |(place, arg): (usize, &Arg)| match arg {
        Arg::Buffer(buffer) => match launch.args()[..place].iter().position(|other| other == arg) {
            Some(first) => Expected::Same { first },
            None => {
                Expected::Memory { most_bytes: plan.buffers()[*buffer].bytes().max(SMALL_BUFFER) }
            }
        },
        Arg::Scalar { value, .. } => Expected::Value { size: value.as_bytes().len() },
        Arg::Composite(whole) => Expected::Value { size: whole.as_bytes().len() },
        Arg::Sampler(_) => Expected::Value { size: size_of::<usize>() },
        Arg::Local(size) => Expected::Local { size: *size },
        Arg::Null => Expected::Null,
    };
    launch.args().iter().enumerate().map(each).collect()
}

/// Where the interceptor finds each of the spec's sizes.
fn sizes(spec: &Spec, written: &KernelLaunch, launch: &Launch) -> Vec<Slot> {
    let global = written.global.iter().enumerate().map(|(axis, it)| (it, Input::Global { axis }));
    let offset = written.offset.iter().enumerate().map(|(axis, it)| (it, Input::Offset { axis }));
    let args = written.args.iter().zip(launch.args()).enumerate().filter_map(|(place, pair)| {
        let ((ArgSpec::Computed(_, formula), _), Arg::Scalar { value, .. }) = pair else {
            return None;
        };
        Some((formula, Input::Argument { place, is_signed: value.element().is_signed_integer() }))
    });
    let inputs = Vec::from_iter(global.chain(offset).chain(args));
    let slot = |name: &str| match inputs.iter().find(|(formula, _)| formula.text == name) {
        Some((_, input)) => Slot::Open(Some(Formula::Given { input: input.clone() })),
        None => Slot::Known,
    };
    spec.sizes.iter().map(|size| slot(&size.name)).collect()
}

fn own_variant(local: &[usize]) -> Variant {
    let global = Vec::from_iter(
        (0..local.len()).map(|axis| Formula::Given { input: Input::Global { axis } }),
    );
    let divides = |(global, &local): (&Formula, &usize)| {
        is(global.clone().apply(Operator::Modulo, Formula::Number { value: local as i64 }), 0)
    };
    let conditions = global.iter().zip(local).map(divides).collect();
    Variant { rewritten: None, conditions, global, local: local.into() }
}

/// It serves each launch for which its spec would give the same program. Its launch starts with `kept`
/// of the program's own arguments.
fn rewritten_variant(
    Rewritten { spec, winner, .. }: &Rewritten,
    config: &Config,
    device: &Device,
    sizes: &[Slot],
    kept: usize,
) -> Option<Variant> {
    let mut scope = Scope::new(spec, &winner.problem, Some(device)).ok()?;
    let plan = scope.plan(config).ok().filter(|plan| plan.steps().len() == 1)?;
    let launch = plan.launches().next()?;
    let Action::Kernel(written) = &spec.launches[launch.origin].action else { return None };

    let defines = spec.macros.iter().filter_map(|entry| match &entry.origin {
        Origin::Define(formula) if entry.is_named => Some(&**formula),
        _ => None,
    });
    let mut conditions = Vec::new();
    for formula in defines.chain(&written.local).filter(|it| it.reads_sizes) {
        let tuned = scope.eval(formula).ok()?.as_strict_int()?;
        conditions.push(is(scope.for_interceptor(formula, sizes)?, tuned));
    }
    for constraint in spec.constraints.iter().filter(|it| it.reads_sizes) {
        conditions.push(scope.for_interceptor(constraint, sizes)?);
    }
    conditions.retain(|condition| !matches!(condition, Formula::Number { value: 1.. }));

    let more = written.args.get(kept..)?.iter().map(|(arg, _)| match arg {
        ArgSpec::Computed(_, formula) => scope.for_interceptor(formula, sizes),
        _ => None,
    });
    let more = more.collect::<Option<_>>()?;
    Some(Variant {
        rewritten: Some(rule::Rewritten {
            source: plan.source(),
            kernel: launch.kernel().into(),
            more,
        }),
        conditions,
        global: written
            .global
            .iter()
            .map(|it| scope.for_interceptor(it, sizes))
            .collect::<Option<_>>()?,
        local: launch.local()?.into(),
    })
}

fn is(formula: Formula, value: i64) -> Formula {
    formula.apply(Operator::Equal, Formula::Number { value })
}
