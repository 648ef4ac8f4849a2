//! The files of `tuning-profiles/`, compiled into the binary. They are ordinary profiles.

use super::Profile;
use crate::error::Result;
use crate::spec::Spec;
use crate::spec::builtin::{BuiltIn, required};
use std::sync::Arc;

fn json(kernel: BuiltIn) -> &'static str {
    match kernel {
        BuiltIn::Copy => include_str!("../../tuning-profiles/copy.json"),
        BuiltIn::Axpy => include_str!("../../tuning-profiles/axpy.json"),
        BuiltIn::Multiply => include_str!("../../tuning-profiles/multiply.json"),
        BuiltIn::Sum => include_str!("../../tuning-profiles/sum.json"),
        BuiltIn::RatioUpdate => include_str!("../../tuning-profiles/ratio_update.json"),
        BuiltIn::Matmul => include_str!("../../tuning-profiles/matmul.json"),
    }
}

/// For devices that have not been measured since a kernel changed. They run that version's source.
fn earlier_json(kernel: BuiltIn) -> Option<&'static str> {
    (kernel == BuiltIn::Matmul).then_some(include_str!("../../tuning-profiles/earlier/matmul.json"))
}

/// The winners that come with cltune for this very version of a kernel.
pub(crate) fn shipped(spec: &Spec) -> Option<Profile> {
    let profile = Profile::from_json(json(BuiltIn::of(spec)?)).ok();
    profile.filter(|profile| profile.own.spec.hash == spec.hash)
}

impl Profile {
    pub(crate) fn with_shipped(self) -> Profile {
        let Some(present) = shipped(&self.own.spec) else { return self };
        let earlier = BuiltIn::of(&self.own.spec).and_then(earlier_json);
        let earlier = earlier.and_then(|json| Profile::from_json(json).ok());
        Profile { shipped: [present].into_iter().chain(earlier).map(|it| it.own).collect(), ..self }
    }

    /// One of the built-in kernels, such as `"sum"`, with the winners that come with cltune.
    ///
    /// # Errors
    /// If there is no such kernel.
    pub fn built_in(kernel: &str) -> Result<Profile> {
        let spec = Arc::new(required(kernel)?);
        Ok(Profile::new(spec, Vec::new(), Vec::new(), Vec::new()).with_shipped())
    }
}

#[cfg(test)]
mod tests;
