//! A spec's `recorded` key: the program that it came from, and a seal over what `run` relies on.
//!
//! A person may edit a recorded spec. Its winners still replace the program's launch only while it
//! builds the same source and launches it in the same way.

use crate::spec::digest::Digest;
use crate::spec::{Action, ArgSpec, KernelLaunch, Spec};

const SEAL_DIGITS: usize = 16;

pub(super) fn key(program: &str, spec: &Spec) -> String {
    let mut digest = Digest::default();
    digest.text(program).text(&spec.bundle.source).text(&spec.options);
    digest.text(spec.macros.iter().any(|it| it.is_named)).text(spec.names.derived.len());
    if let Some(KernelLaunch { name, global, local, offset, args, defines, .. }) = only_launch(spec)
    {
        digest.text(name).text(defines.len());
        for sizes in [global, local, offset] {
            digest.text(Vec::from_iter(sizes.iter().map(|it| &*it.text)).join(","));
        }
        for (arg, _) in args {
            digest.text(match arg {
                ArgSpec::Buffer(place) => spec.buffers[*place].name.to_string(),
                ArgSpec::Computed(_, formula) | ArgSpec::Local(formula) => {
                    format!("={}", formula.text)
                }
                ArgSpec::Null => "0".into(),
                ArgSpec::Scalar(_) | ArgSpec::Composite(_) | ArgSpec::Sampler(_) => String::new(),
            });
        }
    }
    format!("{program}-{:.SEAL_DIGITS$}", digest.hex())
}

/// The key of the program's source, and the launch, if the spec still stands for them.
pub(super) fn of(spec: &Spec) -> Result<(&str, &KernelLaunch), &'static str> {
    let recorded = spec.recorded.as_deref().ok_or("it was not recorded from a program")?;
    let program = recorded.split('-').next().unwrap_or("");
    let launch = only_launch(spec).filter(|_| key(program, spec) == recorded);
    let edited = "its source, its options or its launch has been edited since it was recorded";
    Ok((program, launch.ok_or(edited)?))
}

fn only_launch(spec: &Spec) -> Option<&KernelLaunch> {
    let [only] = &spec.launches[..] else { return None };
    let Action::Kernel(launch) = &only.action else { return None };
    (only.when.is_none() && only.repeat.is_none()).then_some(launch)
}
