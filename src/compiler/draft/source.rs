//! A source with its build, from which drafts are made.

use super::Guesses;
use super::build::{Build, fits_a_table};
use super::program::Program;
use super::spelling::is_own_parameter;
use crate::error::{ErrorKind, Result};
use crate::spec::source::Words;
use crate::text::suggest;
use std::collections::{BTreeMap, BTreeSet};

/// The kernels of one program.
pub(crate) struct Source {
    /// With its includes flattened.
    pub text: String,
    /// The user's own.
    pub(super) given: Build,
    /// With what is guessed, and a value for each parameter.
    pub(super) build: Build,
    /// What the device's compiler is known to define.
    pub(super) driver: BTreeMap<String, Option<i64>>,
    pub(super) program: Program,
    /// Every word of the text, none of which a new macro may take.
    pub(super) words: BTreeSet<String>,
    /// The macros that some function uses as values, and that nothing defines.
    pub(super) undefined: BTreeSet<String>,
}

impl Source {
    pub fn new(text: String, given: &Build) -> Result<Source> {
        Source::read(text, given, BTreeMap::new(), &Guesses::default())
    }

    pub(super) fn read(
        text: String,
        given: &Build,
        mut driver: BTreeMap<String, Option<i64>>,
        guesses: &Guesses,
    ) -> Result<Source> {
        let mut build = Build { standard: guesses.standard, ..given.clone() };
        build.defines.extend(guesses.macros.clone());
        driver.retain(|name, _| build.standard.is_none() || name != "__OPENCL_C_VERSION__");
        let read = |build: &Build| {
            Program::read(&text, build, &driver)
                .map_err(|why| ErrorKind::Spec.error(why.to_string()))
        };
        let mut program = read(&build)?;
        let (before, mut undefined) = (build.defines.len(), program.tested_and_undefined());
        let mut words = Words::of(&text);
        build.defines.values().for_each(|tokens| words.add(tokens));
        let words: BTreeSet<String> = words.iter().map(String::from).collect();
        for (name, values) in given.parameters.iter().filter(|(name, _)| words.contains(*name)) {
            let default = program.findings.defaults.get(name).map(|tokens| tokens.join(" "));
            let default = default.filter(|default| values.contains(default));
            build.defines.entry(name.clone()).or_insert(default.unwrap_or(values[0].clone()));
        }
        undefined.retain(|name| !build.defines.contains_key(name));
        // An `#if` would take them for 0, which the code may divide by.
        build.defines.extend(undefined.iter().map(|name| (name.clone(), "1".into())));
        if build.defines.len() > before {
            program = read(&build)?;
        }
        undefined.extend(program.undefined());

        Ok(Source { text, given: given.clone(), build, driver, program, words, undefined })
    }

    /// The macros that the reading depends on, and that only the device's compiler can tell.
    pub fn questions(&self) -> Vec<String> {
        let asked = self.program.premises.driver.keys();
        asked.filter(|name| !self.driver.contains_key(*name)).cloned().collect()
    }

    /// Reads it again with the compiler's answers.
    pub fn with_answers(
        &self,
        answers: impl IntoIterator<Item = (String, Option<i64>)>,
    ) -> Result<Source> {
        let driver = self.driver.clone().into_iter().chain(answers).collect();
        Source::read(self.text.clone(), &self.given, driver, &Guesses::default())
    }

    /// The names of its kernels, in the source's order.
    pub fn kernels(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let kernels = self.program.unit.functions.iter().filter(|function| function.is_kernel);
        kernels.map(|kernel| kernel.name.as_str()).filter(|name| seen.insert(*name)).collect()
    }

    /// The values, types and functions that it uses and does not define.
    pub fn missing(&self) -> BTreeSet<String> {
        self.program.missing()
    }

    /// Why no build can sweep this macro, if that is so.
    pub fn cannot_sweep(&self, name: &str) -> Option<String> {
        let (findings, is_named) = (&self.program.findings, self.words.contains(name));
        let is_asked = findings.defaults.contains_key(name) || self.given.counts(name).is_none();
        let is_redefined = self.text.lines().any(|line| {
            let line = line.trim_start().strip_prefix('#').unwrap_or("");
            line.split_whitespace().take(2).eq(["define", name])
        });
        match (is_named, fits_a_table(name)) {
            (_, false) => Some(format!("a spec cannot have a parameter named `{name}`")),
            (false, _) if is_own_parameter(name) => self
                .given
                .counts(name)
                .is_none()
                .then(|| "its values are whole numbers, 0 or more".into()),
            (false, _) => {
                let known = self.program.overridable.keys().chain(&self.undefined);
                let hint = suggest::hint(name, known.map(String::as_str));
                Some(format!("the source never names `{name}`; {hint}"))
            }
            _ if is_redefined && !is_asked && !findings.structural.contains_key(name) => Some(
                format!("the source defines `{name}` itself; put that line under `#ifndef {name}`"),
            ),
            _ => None,
        }
    }
}
