//! Finds the variant that may replace a launch.

use crate::driver::Handle;
use crate::launch::Launch;
use crate::state::{self, Arg, Kernel, Memory, State};
use crate::wire::formula::Input;
use crate::wire::launch::DeviceName;
use crate::wire::reason::Reason;
use crate::wire::rule::{Expected, Rule, Variant};

/// A variant is right at any size. It is trusted to be faster only within this factor of its own, on
/// each axis and in all.
const NEAR: f64 = 4.0;

pub struct Choice {
    pub rule: &'static Rule,
    pub variant: &'static Variant,
    pub device: (Handle, &'static DeviceName),
}

pub fn choose(launch: &Launch, kernel: &Kernel) -> Result<Choice, Reason> {
    let rules = kernel.function.rules.as_ref().map_err(|reason| *reason)?;
    let device = launch.device().ok_or(Reason::OtherDevice)?;
    let (mut nearest, mut furthest_check) = (None::<(f64, &Rule)>, Reason::OtherDevice);
    for rule in rules {
        match fit(rule, launch, kernel, device.1) {
            Ok(distance) if nearest.is_none_or(|(least, _)| distance < least) => {
                nearest = Some((distance, rule));
            }
            Err(reason) if reason as usize > furthest_check as usize => furthest_check = reason,
            _ => {}
        }
    }
    let (_, rule) = nearest.ok_or(furthest_check)?;
    rule.variants.first().ok_or(Reason::NoGain)?;
    let given = |input: &Input| value_of(input, launch, kernel);
    let holds = |variant: &&Variant| {
        variant.conditions.iter().all(|it| it.value(&given).is_some_and(|truth| truth != 0))
    };
    let variant = rule.variants.iter().find(holds).ok_or(Reason::Conditions)?;
    Ok(Choice { rule, variant, device })
}

/// The factor between the launch's size and the rule's.
fn fit(rule: &Rule, launch: &Launch, kernel: &Kernel, device: &DeviceName) -> Result<f64, Reason> {
    let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
    require(rule.device.is_model_of(device), Reason::OtherDevice)?;
    let (global, local) = (launch.global(), launch.local());
    let ratios = global.iter().zip(&rule.global).map(|(&own, &tuned)| own as f64 / tuned as f64);
    let ratios = ratios.clone().chain([ratios.product()]);
    let distance = ratios.map(|ratio| ratio.max(1.0 / ratio)).fold(1.0, f64::max);
    require(global.len() == rule.global.len() && distance <= NEAR, Reason::OtherSize)?;
    require(
        local == rule.local && rule.has_offset != launch.offset().is_empty(),
        Reason::OtherLocal,
    )?;
    // The driver may refuse ragged groups, and the program must then get that error.
    let is_even = global.iter().zip(local).all(|(global, &local)| global.is_multiple_of(local));
    require(is_even || global == rule.global, Reason::OtherLocal)?;
    let args = state::with(|state| Some(check_args(state, rule, kernel)));
    args.unwrap_or(Err(Reason::Refused)).map(|()| distance)
}

fn check_args(state: &State, rule: &Rule, kernel: &Kernel) -> Result<(), Reason> {
    if kernel.has_settings || state.may_miss_arguments || kernel.args.len() != rule.args.len() {
        return Err(Reason::OtherArguments);
    }
    let mut memories: Vec<Option<&Memory>> = Vec::with_capacity(rule.args.len());
    for (expected, arg) in rule.args.iter().zip(kernel.args.iter()) {
        let memory = match expected {
            Expected::Memory { .. } | Expected::Same { .. } => {
                state.memories.get(arg.handle().unwrap_or(0))
            }
            _ => None,
        };
        let is_as_tuned = match (expected, arg, memory) {
            (Expected::Value { size }, Arg::Value(bytes), _) if bytes.len() == *size => true,
            (Expected::Local { size }, Arg::Absent(own), _) if own == size => true,
            (Expected::Null, Arg::Absent(_), _) => true,
            (Expected::Null, _, _) if arg.handle() == Some(0) => true,
            (Expected::Memory { most_bytes }, _, Some(own)) if own.bytes <= *most_bytes => {
                !memories.iter().flatten().any(|other| other.overlaps(own))
            }
            (Expected::Same { first }, _, Some(_)) => memories.get(*first) == Some(&memory),
            _ => return Err(Reason::OtherArguments),
        };
        is_as_tuned.then_some(()).ok_or(Reason::OtherAliasing)?;
        memories.push(memory);
    }
    Ok(())
}

pub fn value_of(input: &Input, launch: &Launch, kernel: &Kernel) -> Option<i64> {
    match *input {
        Input::Global { axis } => (*launch.global().get(axis)?).try_into().ok(),
        Input::Offset { axis } => (*launch.offset().get(axis)?).try_into().ok(),
        Input::Argument { place, is_signed } => {
            let Arg::Value(bytes) = kernel.args.get(place)? else { return None };
            // It is a size of the spec, and those are never negative.
            let is_negative = is_signed && *bytes.last()? >= 0x80;
            let value = bytes.iter().rfold(0u64, |all, &byte| all << 8 | u64::from(byte));
            value.try_into().ok().filter(|_| !is_negative)
        }
    }
}
