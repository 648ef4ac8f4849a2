//! `cltune_profile` and `cltune_problem`.

use super::boundary::{Text, create, required, slice, status};
use crate::error::ErrorKind;
use crate::profile::Profile;
use crate::spec::number_type::NumberType;
use crate::spec::problem::Problem;
use std::ffi::c_int;

#[unsafe(no_mangle)]
unsafe extern "C" fn cltune_profile_from_json(
    json: *const u8,
    length: usize,
    out: Option<&mut *mut Profile>,
) -> c_int {
    create(out, || {
        // SAFETY: the caller's promise.
        let json = std::str::from_utf8(unsafe { slice(json, length, "the JSON") }?);
        // `sizeof` of a string literal counts its NUL.
        Profile::from_json(
            json.map_err(|_| ErrorKind::Profile.error("the profile is not UTF-8"))?
                .trim_end_matches('\0'),
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_profile_from_file(path: Text, out: Option<&mut *mut Profile>) -> c_int {
    create(out, || Profile::from_file(path.get("the path")?))
}

#[unsafe(no_mangle)]
extern "C" fn cltune_profile_built_in(kernel: Text, out: Option<&mut *mut Profile>) -> c_int {
    create(out, || Profile::built_in(kernel.get("the name")?))
}

#[unsafe(no_mangle)]
extern "C" fn cltune_profile_free(_: Option<Box<Profile>>) {}

#[unsafe(no_mangle)]
extern "C" fn cltune_problem_new(out: Option<&mut *mut Problem>) -> c_int {
    create(out, || Ok(Problem::new()))
}

#[unsafe(no_mangle)]
extern "C" fn cltune_problem_set_size(
    problem: Option<&mut Problem>,
    name: Text,
    value: u64,
) -> c_int {
    status(|| {
        required(problem, "the problem")?.sizes.insert(name.get("the name")?.into(), value);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_problem_set_type(
    problem: Option<&mut Problem>,
    name: Text,
    element: Text,
) -> c_int {
    status(|| {
        let text = element.get("the type")?;
        let element = NumberType::parse(text)
            .ok_or_else(|| ErrorKind::Argument.error(format!("unknown type `{text}`")))?;
        required(problem, "the problem")?.types.insert(name.get("the name")?.into(), element);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cltune_problem_set_cold_cache(problem: Option<&mut Problem>, cold: c_int) -> c_int {
    status(|| required(problem, "the problem").map(|problem| problem.cold_cache = cold != 0))
}

#[unsafe(no_mangle)]
extern "C" fn cltune_problem_free(_: Option<Box<Problem>>) {}
