//! Puts a program's data and scalars into a spec, and finds the problem that they fit.

use crate::error::{Error, ErrorKind, Result};
use crate::spec::device::Device;
use crate::spec::digest::Digest;
use crate::spec::element::ElementType;
use crate::spec::plan::Role;
use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use crate::spec::scope::Scope;
use crate::spec::{BufferSpec, Bundle, FROM_MEMORY, Init, Rewrite, Spec, TypeRef};
use crate::text::suggest;
use crate::text::toml::inline_table;
use crate::wording::units;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use toml_edit::{DocumentMut, Value, value};

#[derive(Clone, Copy)]
pub(crate) struct Data<'a> {
    pub element: ElementType,
    pub bytes: &'a [u8],
}

/// What a program has added to a spec.
#[derive(Clone, Default)]
pub(crate) struct Changes<'a> {
    pub inputs: BTreeMap<String, Data<'a>>,
    pub answers: BTreeMap<String, Data<'a>>,
    pub scalars: BTreeMap<String, Scalar>,
    pub rewrite: Option<Rewrite>,
    pub checked_by: Option<String>,
}

/// A spec as it was written or drafted.
pub(super) struct Subject<'a> {
    pub spec: &'a Arc<Spec>,
    pub device: &'a Device,
    /// A draft's lengths are guesses, which longer data corrects.
    pub is_draft: bool,
}

fn refusal(message: String) -> Error {
    ErrorKind::Argument.error(message)
}

impl Changes<'_> {
    /// The spec with these changes, and its whole problem. The data is written to `folder`.
    pub(super) fn apply(
        &self,
        subject: &Subject<'_>,
        problem: &Problem,
        folder: &Path,
    ) -> Result<(Arc<Spec>, Problem)> {
        let (spec, problem) = (subject.spec, self.problem(subject, problem)?);
        let mut bundle = spec.bundle.clone();
        let mut document: DocumentMut =
            bundle.text.parse().map_err(|why| refusal(format!("{why}")))?;
        let before = document.to_string();
        for (key, all) in [("init", &self.inputs), ("expect", &self.answers)] {
            for (name, data) in all {
                let (place, buffer) = buffer_named(spec, name)?;
                let (entry, layout) =
                    (&mut document["args"][name], spec.layout(buffer.element, &problem));
                let needed =
                    subject.bytes(buffer, &problem).filter(|it| *it != data.bytes.len() as u64);
                match needed {
                    Some(least) if subject.is_draft && least < data.bytes.len() as u64 => {
                        // At a larger size, the buffer must still be as long as the draft says.
                        let (guess, given) =
                            (&buffer.shape[0].text, data.bytes.len() / layout.bytes);
                        entry["len"] = value(format!("max({guess}, {given})"));
                    }
                    Some(needed) => return Err(misfit(buffer, data, needed, &problem)),
                    None => {}
                }
                // An answer may hold what the buffer held before, where the kernel leaves it alone.
                if key == "init" && subject.is_draft && self.answers.contains_key(name) {
                    entry["role"] = value("inout");
                }
                if key == "expect" || entry["role"].as_str() != Some("out") {
                    let file = format!("{key}{place}");
                    let hash = std::fs::write(folder.join(&file), data.bytes)
                        .and_then(|()| Digest::of_stream(data.bytes));
                    let hash = hash.map_err(|why| {
                        refusal(format!("cannot copy `{name}` to {}: {why}", folder.display()))
                            .caused_by(why)
                    })?;
                    bundle.data.insert(format!("{FROM_MEMORY}{file}"), hash);
                    entry[key] =
                        value(inline_table([("raw", format!("{FROM_MEMORY}{file}").into())]));
                }
            }
        }
        self.require_inputs_of_answers(spec)?;
        for (name, scalar) in
            self.scalars.iter().filter(|(name, _)| !problem.sizes.contains_key(*name))
        {
            if !spec
                .scalars
                .iter()
                .any(|it| *it.name == **name && document["args"].get(name).is_some())
            {
                let known = spec
                    .scalars
                    .iter()
                    .map(|it| &*it.name)
                    .chain(problem.sizes.keys().map(|it| &**it));
                return Err(refusal(format!(
                    "`{}` has no scalar or size `{name}`; {}",
                    spec.name,
                    suggest::hint(name, known)
                )));
            }
            document["args"][name]["value"] = value(number(name, *scalar)?);
        }
        if let Some(rewrite) = self.rewrite.filter(|it| *it != spec.rewrite) {
            document["rewrite"] = if rewrite == Rewrite::Exact {
                value("exact")
            } else {
                value(rewrite == Rewrite::Any)
            };
        }
        if let Some(name) = &self.checked_by {
            document["checked_by"] = value(name);
        }
        let text = document.to_string();
        if text == before {
            return Ok((spec.clone(), problem));
        }
        // Under another name, a stored draft is not taken for that of the source alone.
        let changed = Spec::from_bundle(&Bundle {
            file: format!("a program's version of {}", bundle.file),
            text,
            ..bundle
        })?;
        Ok((
            Arc::new(Spec { folder: spec.folder.clone(), memory: Some(folder.into()), ..changed }),
            problem,
        ))
    }

    fn require_inputs_of_answers(&self, spec: &Spec) -> Result<()> {
        let is_random = |it: &&BufferSpec| {
            it.role.is_input()
                && !self.inputs.contains_key(&*it.name)
                && it.init.each().iter().any(|init| {
                    matches!(init, Init::Random | Init::Uniform(_, None) | Init::Normal(_, None))
                })
        };
        match self.answers.keys().next().zip(spec.buffers.iter().find(is_random)) {
            Some((answer, input)) => Err(refusal(format!(
                "`{answer}` has an answer, but `{}` is random; give that input too",
                input.name
            ))),
            None => Ok(()),
        }
    }

    /// What `stated` leaves out follows from the scalars, then from the data, and then from the spec.
    fn problem(&self, subject: &Subject<'_>, stated: &Problem) -> Result<Problem> {
        let (spec, mut problem) = (subject.spec, stated.clone());
        for (name, scalar) in
            self.scalars.iter().filter(|(name, _)| spec.sizes.iter().any(|it| it.name == **name))
        {
            let size = scalar.to_integer().and_then(|it| u64::try_from(it).ok());
            let size = size
                .ok_or_else(|| refusal(format!("`{name}` is a size, so it cannot be {scalar}")))?;
            if *problem.sizes.entry(name.clone()).or_insert(size) != size {
                return Err(refusal(format!(
                    "`{name}` is given as {size} and as {}",
                    problem.sizes[name]
                )));
            }
        }
        let given = self.inputs.iter().chain(&self.answers);
        let given = given
            .map(|(name, data)| Ok((buffer_named(spec, name)?.1, data)))
            .collect::<Result<Vec<_>>>()?;
        for &(buffer, data) in &given {
            if let TypeRef::Chosen(index) = buffer.element
                && let Some((number, _)) =
                    spec.types[index].allowed.iter().find(|it| it.0.element == data.element)
            {
                problem.types.entry(spec.types[index].name.clone()).or_insert(*number);
            }
            require_type(spec, &problem, buffer, data.element)?;
        }
        spec.check_problem(&problem)?;
        while let Some((name, size)) =
            given.iter().find_map(|(buffer, data)| subject.only_fit(buffer, data, &problem))
        {
            problem.sizes.insert(name.into(), size);
        }
        spec.complete(&problem)
    }
}

impl Subject<'_> {
    /// `None` if that is not known here, as for an image. The sweep then checks it.
    fn bytes(&self, buffer: &BufferSpec, problem: &Problem) -> Option<u64> {
        let len = buffer.shape.first().filter(|_| buffer.image.is_none())?;
        let len = Scope::new(self.spec, problem, Some(self.device)).ok()?.count(len, 0).ok()?;
        len.checked_mul(self.spec.layout(buffer.element, problem).bytes as u64)
    }

    /// If the buffer's length depends on one size that is not set, and one value of that fits the data.
    fn only_fit(
        &self,
        buffer: &BufferSpec,
        data: &Data<'_>,
        problem: &Problem,
    ) -> Option<(&str, u64)> {
        let with = |name: &str, size: u64| self.bytes(buffer, &problem.clone().size(name, size));
        let open = self.spec.sizes.iter().filter(|it| !problem.sizes.contains_key(&it.name));
        let matters = open.filter(|it| {
            with(&it.name, it.default) != with(&it.name, it.default.saturating_add(1 << 12))
        });
        let [size] = Vec::from_iter(matters)[..] else { return None };
        let wanted = data.bytes.len() as u64;
        let (mut low, mut high) = (1, 1 << 40);
        while low < high {
            let middle = u64::midpoint(low, high);
            match with(&size.name, middle) {
                Some(bytes) if bytes < wanted => low = middle + 1,
                _ => high = middle,
            }
        }
        let fits = |value| with(&size.name, value) == Some(wanted);
        (fits(low) && !fits(low + 1)).then_some((&size.name, low))
    }
}

fn misfit(buffer: &BufferSpec, data: &Data<'_>, needed: u64, problem: &Problem) -> Error {
    let [given, needed] =
        [data.bytes.len() as u64, needed].map(|it| units::grouped(it / data.element.size() as u64));
    refusal(format!(
        "the data for `{}` has {given} elements, but its length `{}` needs {needed} at {problem}; give the sizes that fit it",
        buffer.name, buffer.shape[0].text
    ))
}

fn number(name: &str, scalar: Scalar) -> Result<Value> {
    let Some(integer) = scalar.to_integer() else { return Ok(scalar.to_f64().into()) };
    i64::try_from(integer)
        .map(Value::from)
        .map_err(|_| refusal(format!("`{name}` is above the limit of 2^63 - 1")))
}

/// With its place in the spec.
pub(super) fn buffer_named<'a>(spec: &'a Spec, name: &str) -> Result<(usize, &'a BufferSpec)> {
    let own = spec.buffers.iter().enumerate().filter(|(_, it)| it.role != Role::Scratch);
    own.clone().find(|(_, it)| *it.name == *name).ok_or_else(|| {
        let hint = suggest::hint(name, own.map(|(_, it)| &*it.name));
        refusal(format!("`{}` has no buffer `{name}`; {hint}", spec.name))
    })
}

/// Bytes pass for any type, and any type for structs.
pub(super) fn require_type(
    spec: &Spec,
    problem: &Problem,
    buffer: &BufferSpec,
    given: ElementType,
) -> Result<()> {
    match spec.number_type(buffer.element, problem) {
        Some(own) if ![own.element, ElementType::U8].contains(&given) => {
            Err(refusal(format!("`{}` holds {}, and not {given}", buffer.name, own.element)))
        }
        _ => Ok(()),
    }
}
