//! A recorded launch as the text of a spec.

use super::arguments::{Arguments, count};
use super::captured::Captured;
use crate::compiler::signature::Signature;
use crate::spec::device::Device;
use crate::spec::source::Words;
use crate::text::toml::{self, Line, Value};

pub(super) const SOURCE: &str = "program.cl";
const HEAD: &str = "Recorded by cltune: one launch of a program, with its data before and after. \
    `cltune run` applies this spec's winners to that program, as long as the source, the options and the \
    launch stay as they are here.";
const AXES: [&str; 3] = ["x", "y", "z"];
/// Where no power of two this large divides a global size, so many other divisors are tried too.
const WIDE_GROUP: usize = 64;
const OTHER_DIVISORS: usize = 8;

pub(super) struct SpecText<'a> {
    captured: &'a Captured,
    pub arguments: Arguments,
    constraints: Vec<Line>,
    parameters: Vec<Line>,
    baseline: Vec<Line>,
    launch: Vec<Line>,
}

impl<'a> SpecText<'a> {
    pub fn new(
        captured: &'a Captured,
        signature: &Signature,
        source: &str,
        device: &Device,
    ) -> Result<SpecText<'a>, String> {
        let (launch, arguments) = (&captured.launch, Arguments::new(captured, signature)?);
        let (constraints, parameters, baseline) = Default::default();
        let kernel = vec![Line::pair("kernel", &launch.kernel)];
        let mut text =
            SpecText { captured, arguments, constraints, parameters, baseline, launch: kernel };
        let global = text.add_sizes("global", &launch.global);
        if signature.ignores_groups {
            let mut words = Words::of(source);
            words.add(&launch.source.options.replace("-D", " "));
            text.vary_local(&global, &words, device);
        } else if !launch.local.is_empty() {
            let local =
                Line::pair("local", Value::from_iter(launch.local.iter().map(|&it| count(it))));
            text.launch.push(local.beside("the results may depend on it"));
        }
        text.add_sizes("offset", &launch.offset);
        text.launch.extend(toml::long_list(
            "args",
            text.arguments.passed.iter().map(Line::item).collect(),
        ));
        Ok(text)
    }

    /// Gives their names.
    fn add_sizes(&mut self, key: &str, values: &[usize]) -> Vec<String> {
        let mut names = Vec::new();
        for (axis, &value) in AXES.iter().zip(values) {
            let name = self.arguments.fresh(&format!("{key}_{axis}"), |_| true);
            self.arguments.sizes.push(Line::pair(&name, count(value)));
            names.push(name);
        }
        self.launch.extend((!names.is_empty()).then(|| Line::pair(key, Value::from_iter(&names))));
        names
    }

    /// A parameter is also a macro, so its name must be one that the source cannot spell.
    fn vary_local(&mut self, global: &[String], words: &Words, device: &Device) {
        let (launch, mut names) = (&self.captured.launch, Vec::new());
        for (axis, size) in global.iter().enumerate() {
            let wanted = format!("LOCAL_{}", AXES[axis].to_uppercase());
            let name =
                self.arguments.fresh(&wanted, |name| !words.may_name(name) || name.len() > 64);
            let most = device.max_work_item_sizes[axis].min(device.max_work_group_size) as usize;
            let values = local_sizes(launch.global[axis], most).into_iter().map(count);
            self.parameters.push(Line::pair(&name, Value::from_iter(values)));
            self.baseline.push(match launch.local.get(axis) {
                Some(&own) => Line::pair(&name, count(own)),
                None => Line::pair(&name, 0).beside("the driver chooses"),
            });
            self.constraints.push(Line::item(format!("{name} == 0 or {size} % {name} == 0")));
            names.push(name);
        }
        self.constraints
            .push(Line::item(format!("{} <= device.max_work_group_size", names.join(" * "))));
        self.launch.push(Line::pair("local", Value::from_iter(names)));
    }

    pub fn to_toml(&self, name: &str, recorded: &str) -> String {
        let options = &self.captured.launch.source.options;
        let rewrite = if self.captured.reorders_sums { true.into() } else { Value::from("exact") };
        let mut lines = vec![
            Line::comment(HEAD),
            Line::default(),
            Line::pair("name", name),
            Line::pair("recorded", recorded),
            Line::pair("folder", name),
            Line::pair("source", SOURCE),
        ];
        lines.extend(
            (!options.is_empty()).then(|| Line::pair("options", Value::from_iter([options]))),
        );
        lines.push(
            Line::pair("rewrite", rewrite).beside("true lets sums be added in another order"),
        );
        lines.extend(toml::long_list("constraints", self.constraints.clone()));
        let tables = [
            ("[sizes]", &self.arguments.sizes),
            ("[structs]", &self.arguments.structs),
            ("[parameters]", &self.parameters),
            ("[baseline]", &self.baseline),
            ("[args]", &self.arguments.entries),
            ("[[launch]]", &self.launch),
        ];
        for (header, table) in tables {
            lines.extend(toml::table(Line::verbatim(header), table.clone()));
        }
        toml::text(&lines)
    }
}

/// The global size is the program's, so a local size must divide it.
fn local_sizes(global: usize, most: usize) -> Vec<usize> {
    let divisors = (1..=most.min(global).min(1 << 12)).filter(|&size| global.is_multiple_of(size));
    let (mut sizes, others): (Vec<usize>, Vec<usize>) =
        divisors.partition(|it| it.is_power_of_two());
    if sizes.last() < Some(&WIDE_GROUP) {
        sizes.extend(others.iter().rev().step_by(others.len().div_ceil(OTHER_DIVISORS).max(1)));
    }
    sizes.sort_unstable();
    sizes
}
