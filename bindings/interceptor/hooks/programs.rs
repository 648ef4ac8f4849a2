//! Programs, and the source that each was built from.

use crate::driver::{Driver, Handle, Word, code, is_ok, items};
use crate::state::{self, Build, COUNTERS, Program, SETUP};
use crate::wire::counters::Total;
use crate::wire::reason::Reason;
use crate::wire::{self, Source, cache};
use crate::{includes, os};
use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

/// Drivers add these to every build. A rewritten kernel has its macros expanded, and would miss them.
const OPTION_VARIABLES: [&str; 5] = [
    "POCL_EXTRA_BUILD_FLAGS",
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "IGC_ExtraOCLOptions",
    "OCLGRIND_BUILD_OPTIONS",
];

hooks! { |driver, pass_on|
    fn clCreateProgramWithSource(
        context: Handle, count: u32, texts: *const *const c_char, lengths: *const usize, error: Word
    ) {
        add(pass_on(), || {
            // SAFETY: the driver has read the same. A text with no length ends in a 0.
            let parts = unsafe {
                let lengths = items(lengths, count as usize);
                let texts = items(texts, count as usize).iter().enumerate();
                Vec::from_iter(texts.map(|(place, &text)| match lengths.get(place) {
                    None | Some(0) => CStr::from_ptr(text).to_bytes(),
                    Some(&length) => items(text.cast(), length),
                }))
            };
            let mut text = parts.concat();
            while text.pop_if(|last| *last == 0).is_some() {}
            Program { text: Some(text.into()), build: Build::new(context, Err(Reason::NoSource)) }
        })
    }

    fn clCreateProgramWithBinary(
        context: Handle, count: u32, devices: Word, lengths: *const usize,
        binaries: *const *const u8, statuses: Word, error: Word
    ) {
        add(pass_on(), || {
            // SAFETY: the driver has read the same.
            let mut sources = unsafe {
                let each = items(binaries, count as usize).iter().zip(items(lengths, count as usize));
                each.map(|(&binary, &length)| source_of(items(binary, length)))
            };
            let first = sources.next().flatten();
            let source = first.filter(|first| sources.all(|other| other.as_ref() == Some(first)));
            Program { text: None, build: Build::new(context, source.ok_or(Reason::FromBinary)) }
        })
    }

    fn clBuildProgram(
        program: Handle, count: u32, devices: Word, options: *const c_char, notify: Word, data: Word
    ) {
        // Its callback may make kernels, so it is described first.
        let before = state::guarded(|| describe(driver, program, options));
        let status = timed(pass_on);
        if let Some(before) = before.filter(|_| !is_ok(status)) {
            set_build(program, before);
        }
        status
    }

    fn clCompileProgram(
        program: Word, count: Word, devices: Word, options: Word, header_count: Word, headers: Word,
        names: Word, notify: Word, data: Word
    ) {
        timed(pass_on)
    }

    fn clLinkProgram(
        context: Word, count: Word, devices: Word, options: Word, part_count: Word, parts: Word,
        notify: Word, data: Word, error: Word
    ) {
        timed(pass_on)
    }

    fn clGetProgramInfo(program: Handle, asked: u32, room: usize, out: *const *const u8, size: Word) {
        let status = pass_on();
        if is_ok(status) && asked == code::PROGRAM_BINARIES {
            // SAFETY: the program has passed a list of pointers with that size.
            let binaries = unsafe { items(out, room / size_of::<Word>()) };
            state::guarded(|| remember(driver, program, binaries));
        }
        status
    }

    fn clRetainProgram(program: Handle) {
        let status = pass_on();
        is_ok(status).then(|| state::with(|state| state.programs.retain(program)));
        status
    }

    fn clReleaseProgram(program: Handle) {
        state::with(|state| state.programs.release(program));
        pass_on()
    }
}

fn add(handle: Handle, read: impl FnOnce() -> Program) -> Handle {
    if let Some(program) = state::guarded(|| (handle != 0).then(read)) {
        state::with(|state| state.programs.add(handle, program));
    }
    handle
}

/// Gives the build that the program had until now.
fn describe(driver: Driver, program: Handle, options: *const c_char) -> Option<Arc<Build>> {
    let (text, before) = state::with(|state| {
        let Program { text, build } = state.programs.get(program)?;
        Some((text.clone()?, build.clone()))
    })?;
    // SAFETY: the program has passed a C string, or null.
    let options = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|it| !it.is_empty());
    let source = match options.to_str() {
        _ if OPTION_VARIABLES.iter().any(is_set) => Err(Reason::OptionsFromOutside),
        Ok(options) => includes::gather(&text, options),
        Err(_) => Err(Reason::NoSource),
    };
    // Each device may have been given other options, and a kernel does not tell whose it runs.
    let devices =
        || driver.ask::<u32>(Driver::clGetProgramInfo, program, code::PROGRAM_NUM_DEVICES);
    let differs = |source: &Source| match &before.source {
        Ok((old, _)) => old != source && devices() != Some(1),
        Err(reason) => *reason == Reason::SeveralBuilds,
    };
    let source = match source {
        Ok(source) if differs(&source) => Err(Reason::SeveralBuilds),
        source => source,
    };
    set_build(program, Build::new(before.context, source))
}

fn set_build(program: Handle, build: Arc<Build>) -> Option<Arc<Build>> {
    state::with(|state| Some(std::mem::replace(&mut state.programs.get_mut(program)?.build, build)))
}

fn timed(pass_on: impl FnOnce() -> Word) -> Word {
    let (start, result) = (Instant::now(), pass_on());
    if let Some(counters) = *COUNTERS {
        counters.add(Total::Builds, 1);
        counters.add(Total::BuildNs, start.elapsed().as_nanos() as u64);
    }
    result
}

/// A program that asks for its binaries may load them in place of the source, in this run or a later one.
fn remember(driver: Driver, program: Handle, binaries: &[*const u8]) -> Option<()> {
    let build = state::with(|state| Some(state.programs.get(program)?.build.clone()))?;
    let (source, _) = build.source.as_ref().ok()?;
    let sizes = driver.ask_list(Driver::clGetProgramInfo, program, code::PROGRAM_BINARY_SIZES)?;
    for (&binary, size) in
        binaries.iter().zip(sizes).filter(|&(it, size)| !it.is_null() && size > 0)
    {
        // SAFETY: the driver has just written so many bytes there.
        let file = source_file(unsafe { items(binary, size) })?;
        if cache::read_sealed(&file).is_none() {
            os::write_private(&file, &cache::sealed(&wire::encode(source))).ok()?;
        }
    }
    Some(())
}

fn source_of(binary: &[u8]) -> Option<Source> {
    wire::decode(&cache::read_sealed(&source_file(binary)?)?)
}

fn source_file(binary: &[u8]) -> Option<PathBuf> {
    Some(cache::source_of(SETUP.as_ref()?.cache.as_ref(), binary))
}
