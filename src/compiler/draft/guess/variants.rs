//! A macro that selects or pastes code may give another kernel for each value. Each is drafted too,
//! to see whether one launch and one set of buffers serve them all.

use super::Guess;
use super::parameters::ONE_LENGTH;
use crate::compiler::draft::poly::{Operation, Poly};
use crate::compiler::draft::program::Program;
use std::collections::BTreeSet;

const VECTOR_WIDTHS: [i64; 5] = [1, 2, 4, 8, 16];

impl Guess<'_> {
    /// Looks at the kernel that a macro's other value gives, if that can be drafted.
    fn with_variant<T>(
        &self,
        name: &str,
        tokens: String,
        look: impl FnOnce(&Guess<'_>) -> T,
    ) -> Option<T> {
        let mut build = self.source.build.clone();
        build.defines.insert(name.into(), tokens);
        let program = Program::read(&self.source.text, &build, &self.source.driver).ok()?;
        let other = Guess::new(self.source, &program, &self.draft.kernel, self.guesses).ok()?;
        (other.draft.edits.is_empty() && program.missing().is_subset(&self.program.missing()))
            .then(|| look(&other))
    }

    /// Fails if a parameter that is not an integer changes what the host must pass.
    pub(super) fn check_token_parameters(&self) -> Result<(), String> {
        let given = &self.source.given;
        for (name, values) in
            given.parameters.iter().filter(|(name, _)| given.counts(name).is_none())
        {
            let differs = |tokens: &String| {
                self.with_variant(name, tokens.clone(), |other| !self.has_types_of(other))
                    == Some(true)
            };
            if values.iter().any(differs) {
                return Err(format!(
                    "`{name}` changes the types of its arguments, so it is no parameter; draft once for each, with -D"
                ));
            }
        }
        Ok(())
    }

    fn has_types_of(&self, other: &Guess<'_>) -> bool {
        self.formals.len() == other.formals.len()
            && self.formals.iter().zip(other.formals).all(|((_, a), (_, b))| match a.is_pointer {
                true => {
                    b.is_pointer
                        && a.unit_type() == b.unit_type()
                        && a.unit_bytes() == b.unit_bytes()
                }
                false => a == b,
            })
    }

    /// The values of a macro with which the kernel moves more or fewer elements at a time.
    pub(super) fn vector_widths(&self, name: &str) -> Vec<i64> {
        let widest =
            |it: &Guess<'_>| it.trace.accesses.iter().filter_map(|at| at.width.number()).max();
        let differs = |other: &Guess<'_>| self.has_types_of(other) && widest(other) != widest(self);
        let others = VECTOR_WIDTHS.into_iter().filter(|value| *value != self.values[name]);
        others
            .filter(|value| self.with_variant(name, value.to_string(), differs) == Some(true))
            .collect()
    }

    /// The baseline, and those values with which the launch and the buffers serve. If they do so only
    /// with fewer work-items for wider vectors, the macro becomes `rescaled`.
    pub(super) fn safe_values(
        &mut self,
        name: &str,
        values: Vec<i64>,
        rescaled: &mut Option<String>,
    ) -> BTreeSet<i64> {
        let baseline = self.values[name];
        if !self.is_structural(name) {
            return values.into_iter().chain([baseline]).collect();
        }
        let size = self.counted_size().filter(|_| rescaled.is_none() && baseline > 0);
        let variants = values.iter().filter(|value| **value != baseline).filter_map(|&value| {
            let lengths =
                self.with_variant(name, value.to_string(), |other| self.lengths_in(other))??;
            Some((value, Vec::from_iter(lengths.iter().map(|len| len.with(name, &value.into())))))
        });
        let variants = Vec::from_iter(variants);
        let scaled = |len: &Poly, value: i64| {
            let fewer = |size: &str| {
                (&Poly::name(size) * &baseline.into()).apply(Operation::Floor, &value.into())
            };
            size.as_deref().map_or(len.clone(), |size| len.with(size, &fewer(size)))
        };
        let own =
            Vec::from_iter(self.buffers.values().map(|it| it.len.with(name, &baseline.into())));
        let fitting = |change: &dyn Fn(&Poly, i64) -> Poly| {
            let changed = variants.iter().map(|(value, lengths)| {
                (*value, Vec::from_iter(lengths.iter().map(|len| change(len, *value))))
            });
            Vec::from_iter(changed.filter(|(_, lengths)| {
                lengths.iter().zip(&own).all(|(a, b)| self.value(a) == self.value(b))
            }))
        };
        let mut fits = fitting(&|len, _| len.clone());
        if fits.is_empty() {
            fits = fitting(&scaled);
            *rescaled = rescaled.take().or((!fits.is_empty()).then(|| name.into()));
        }
        for (value, lengths) in &fits {
            for (len, own) in lengths
                .iter()
                .zip(&own)
                .filter(|(len, own)| len != own && len.evenly() != own.evenly())
            {
                self.constrain(format!("{name} != {value} or {len} == {own}"), ONE_LENGTH);
            }
        }
        let safe: BTreeSet<i64> = fits.iter().map(|(value, _)| *value).chain([baseline]).collect();
        let doubtful =
            Vec::from_iter(values.iter().filter(|it| !safe.contains(it)).map(i64::to_string));
        if self.source.given.parameters.contains_key(name) && !doubtful.is_empty() {
            self.draft.notes.push(format!(
                "with `{name}` = {} the kernel seems to need another launch, other buffers or another precision",
                doubtful.join(", ")
            ));
        }
        safe
    }

    /// The lengths of another kernel's buffers, if all else about it is the same.
    fn lengths_in(&self, other: &Guess<'_>) -> Option<Vec<Poly>> {
        let roles = |it: &Guess<'_>| Vec::from_iter(it.buffers.values().map(|buffer| buffer.role));
        let is_same = self.has_types_of(other)
            && self.trace.precision == other.trace.precision
            && roles(self) == roles(other)
            && (&self.axes, &self.scratch, &self.images, &self.givens.offsets)
                == (&other.axes, &other.scratch, &other.images, &other.givens.offsets);
        is_same.then(|| other.buffers.values().map(|buffer| buffer.len.clone()).collect())
    }

    /// The size that the first axis runs over, if no other axis does.
    fn counted_size(&self) -> Option<String> {
        let extent = &self.axes[0].extent;
        let name = extent
            .names()
            .next()
            .filter(|name| *extent == Poly::name(name) && !self.is_macro(name))?;
        self.axes[1..]
            .iter()
            .all(|axis| axis.extent.names().all(|other| other != name))
            .then_some(name)
    }

    /// Makes the first axis's size count the baseline's vectors, whatever their width in a config.
    pub(super) fn rescale(&mut self, width: &str) {
        let Some(size) = self.counted_size() else { return };
        let (baseline, width) = (self.values[width], Poly::name(width));
        let elements = &Poly::name(&size) * &baseline.into();
        self.multiples.insert((elements.clone(), width.clone()));
        self.axes[0].extent = elements.apply(Operation::Floor, &width);
        self.passed.insert(size, self.axes[0].extent.clone());
        for buffer in self.buffers.values_mut() {
            buffer.len = width
                .names()
                .fold(buffer.len.clone(), |len, name| len.with(&name, &baseline.into()));
        }
    }
}
