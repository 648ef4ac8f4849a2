//! `cltune_lookup` and `cltune_choice`.

use super::boundary::{Text, accept, c_string, create, required};
use crate::profile::Profile;
use crate::profile::choice::{Choice, Match};
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null;

/// A choice, with its texts in the form that C reads.
pub(super) struct Described {
    kind: Match,
    time_ns: u64,
    reason: CString,
    config: CString,
    parameters: Vec<(String, CString)>,
    rewritten: Option<Box<Described>>,
}

impl From<&Choice> for Described {
    fn from(choice: &Choice) -> Described {
        Described {
            kind: choice.kind(),
            time_ns: choice.evidence().map_or(0, |evidence| evidence.time_ns),
            reason: c_string(choice.reason()),
            config: c_string(choice.config().to_string()),
            parameters: choice
                .config()
                .iter()
                .map(|(name, value)| (name.into(), c_string(crate::spec::macros::tokens(value))))
                .collect(),
            rewritten: choice.rewritten().map(|choice| Box::new(choice.into())),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cltune_lookup(
    profile: Option<&Profile>,
    device: *mut c_void,
    problem: Option<&Problem>,
    weakest: c_int,
    out: Option<&mut *mut Described>,
) -> c_int {
    create(out, || {
        // SAFETY: the caller's promise.
        let device = unsafe { Device::from_handle(device) }?;
        let choice = required(profile, "the profile")?.lookup_accepting(
            &device,
            problem.unwrap_or(&Problem::new()),
            accept(weakest)?,
        )?;
        Ok((&choice).into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_choice_match(choice: Option<&Described>) -> c_int {
    choice.map_or(-1, |choice| match choice.kind {
        Match::Exact => 0,
        Match::OtherDriver => 1,
        Match::NearbySize => 2,
        Match::SimilarDevice => 3,
        Match::Baseline => 4,
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_choice_reason(choice: Option<&Described>) -> *const c_char {
    choice.map_or(null(), |choice| choice.reason.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn cltune_choice_config(choice: Option<&Described>) -> *const c_char {
    choice.map_or(null(), |choice| choice.config.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn cltune_choice_parameter(choice: Option<&Described>, name: Text) -> *const c_char {
    let found = choice
        .zip(name.get("the name").ok())
        .and_then(|(choice, name)| choice.parameters.iter().find(|(known, _)| known == name));
    found.map_or(null(), |(_, value)| value.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn cltune_choice_time_ns(choice: Option<&Described>) -> u64 {
    choice.map_or(0, |choice| choice.time_ns)
}

#[unsafe(no_mangle)]
extern "C" fn cltune_choice_rewritten(choice: Option<&Described>) -> Option<&Described> {
    choice?.rewritten.as_deref()
}

#[unsafe(no_mangle)]
extern "C" fn cltune_choice_free(_: Option<Box<Described>>) {}
