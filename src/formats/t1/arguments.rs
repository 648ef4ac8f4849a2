//! Translates `Arguments` and `ReferenceArguments`.

use super::Translator;
use super::document::{formula, operand};
use super::json::{At, Read};
use crate::spec::element::ElementType;
use crate::text::c::is_identifier;
use crate::text::suggest;
use crate::text::toml::{self, Line, Value, inline_table};

const FILLS: [&str; 6] = ["Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF"];
const METHODS: [&str; 3] =
    ["SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference"];
/// KTT's default threshold, and the difference that its relative comparison always forgives.
const KTT_THRESHOLD: f64 = 1e-4;

/// A T1 type, as so many elements of a spec's.
#[derive(Clone, Copy)]
struct Type {
    element: ElementType,
    lanes: u64,
    /// `custom`: bytes of no known meaning.
    is_opaque: bool,
}

impl Type {
    fn of(argument: &At<'_>) -> Read<Type> {
        let at = argument.get("Type");
        let name = at.string()?.trim().to_ascii_lowercase();
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        // In T1 `int16` has 16 bits, and `float16` has 16 lanes.
        let (element, lanes) = match (base, &name[base.len()..]) {
            ("custom", "") => (Some(ElementType::U8), argument.get("TypeSize").number()? as u64),
            ("bool", "") => (Some(ElementType::U8), 1),
            ("int" | "uint", "8" | "16") => (ElementType::parse(&format!("{name}_t")), 1),
            ("half" | "float" | "double", lanes @ ("2" | "4" | "8" | "16")) => {
                (ElementType::parse(base), lanes.parse().unwrap_or(1))
            }
            _ => (ElementType::parse(&name.replace("unsigned", "u").replace(' ', "")), 1),
        };
        let element =
            element.ok_or_else(|| at.mismatch("a type such as int32, float or float4"))?;
        Ok(Type { element, lanes, is_opaque: name == "custom" })
    }
}

fn times(count: &str, factor: u64) -> Value {
    formula(&if factor == 1 { count.into() } else { format!("{} * {factor}", operand(count)) })
}

fn fill_type(at: &At<'_>) -> Read<&'static str> {
    at.get("FillType").choice(&FILLS, Some("Constant"))
}

impl Translator<'_> {
    /// Writes `[args]`, and gives the launch's arguments.
    pub(super) fn arguments(&mut self) -> Vec<Line> {
        let listed = self.kernel.get("Arguments");
        let faults_before = self.faults.len();
        let mut arguments = self.keep(listed.few_items()).unwrap_or_default();
        arguments.sort_by_key(|argument| argument.json["Order"].as_i64());
        let mut references = self.kernel.get("ReferenceArguments").items();
        self.note_random_fills(&arguments, &references);

        let given: Vec<&str> =
            arguments.iter().map(|at| at.get("Name").string().unwrap_or("")).collect();
        let (mut args, mut has_output) = (Vec::new(), false);
        for (index, argument) in arguments.iter().enumerate() {
            let mut name = given[index].to_owned();
            if !is_identifier(&name) || given[..index].contains(&given[index]) {
                name = format!("arg{index}");
                while given.contains(&name.as_str()) {
                    name.push('_');
                }
            }
            let is_own = |reference: &mut At<'_>| reference.json["TargetName"] == given[index];
            let own: Vec<At<'_>> = references.extract_if(.., is_own).collect();
            let mut lines = Vec::new();
            let read = self.argument(argument, &name, &own, &mut lines, &mut has_output);
            let arg = self.keep(read).unwrap_or_else(|| {
                lines.push(Line::comment("EDIT: complete this argument"));
                Value::from(&name)
            });
            args.push(argument.item(arg));
            self.document.table(&format!("[args.{name}]"), lines);
        }
        for target in references.iter().map(|reference| reference.get("TargetName")) {
            let hint =
                |name| suggest::hint(name, given.iter().copied().filter(|name| !name.is_empty()));
            self.faults.push(target.string().map_or_else(
                |fault| fault,
                |name| target.says(format!("there is no argument {name:?}; {}", hint(name))),
            ));
        }
        if !has_output && self.faults.len() == faults_before {
            self.faults.push(
                listed.says("no Vector is WriteOnly or ReadWrite, so no result could be checked"),
            );
        }
        args
    }

    fn note_random_fills(&mut self, arguments: &[At<'_>], references: &[At<'_>]) {
        let Some(random) = arguments.iter().find(|at| fill_type(at) == Ok("Random")) else {
            return;
        };
        if self.is_kernel_tuner() {
            self.notes.push(random.get("FillType").says(
                "Random is uniform from 0 to FillValue, where Kernel Tuner draws from a normal distribution",
            ));
        }
        if let Some(file) = references.iter().find(|at| fill_type(at) == Ok("BinaryRaw")) {
            self.notes.push(file.says(format!(
                "it cannot match if it depends on {}, whose random values are cltune's own",
                random.key
            )));
        }
    }

    /// Writes the keys of its table, and gives its entry in the launch.
    fn argument(
        &mut self,
        argument: &At<'_>,
        name: &str,
        references: &[At<'_>],
        lines: &mut Vec<Line>,
        has_output: &mut bool,
    ) -> Read<Value> {
        let (memory, typed) = (argument.get("MemoryType"), argument.get("Type"));
        let kind = memory.choice(&["Vector", "Scalar", "Local", "Symbol"], None)?;
        let of = Type::of(argument)?;
        if let Some(reference) = references.get(usize::from(kind == "Vector")) {
            return Err(reference.says("its target must be a Vector, with no other reference"));
        }
        if kind == "Local" {
            let count = self.names.expression(&argument.get("Size"))?;
            let bytes = times(&count, of.lanes.saturating_mul(of.element.size() as u64));
            return Ok(inline_table([("local", bytes)]));
        }
        let is_vector = kind == "Scalar" && of.lanes > 1;
        let lanes = if is_vector { format!("x{}", of.lanes) } else { String::new() };
        lines.push(typed.pair("type", format!("{}{lanes}", of.element)));
        match kind {
            "Symbol" => {
                return Err(memory.says("OpenCL has no symbols; pass it as a Vector or a Scalar"));
            }
            "Scalar" if is_vector && of.is_opaque => {
                return Err(typed.says(
                    "the fields of a custom Scalar are not known; describe them under `[structs]`",
                ));
            }
            "Scalar" => {
                let value = argument.get("FillValue");
                lines.push(value.pair("value", formula(&self.names.expression(&value)?)));
            }
            _ => *has_output |= self.buffer(argument, of, references.first(), lines)?,
        }
        Ok(name.into())
    }

    /// Says whether it is an output.
    fn buffer(
        &mut self,
        argument: &At<'_>,
        of: Type,
        reference: Option<&At<'_>>,
        lines: &mut Vec<Line>,
    ) -> Read<bool> {
        let (size, source) = (argument.get("Size"), argument.get("DataSource"));
        if !size.is_given() && fill_type(argument)? == "BinaryRaw" {
            let path = self.folder.join(source.string()?);
            let file = path
                .metadata()
                .map_err(|error| source.says(format!("cannot read {path:?}: {error}")))?;
            lines.push(source.pair("len", toml::number(file.len() / of.element.size() as u64)));
        } else {
            lines.push(size.pair("len", times(&self.names.size(&size)?, of.lanes)));
        }

        let access = argument.get("AccessType");
        let is_marked = argument.get("Output").literal().is_ok_and(|mark| mark.is_true());
        let is_filled = ["FillType", "FillValue"].iter().any(|key| argument.get(key).is_given());
        // A WriteOnly buffer starts from its fill, and kernels rely on that to add into it.
        let role =
            match access.choice(&["ReadOnly", "WriteOnly", "ReadWrite"], Some("ReadWrite"))? {
                "ReadOnly" if !is_marked && reference.is_none() => "in",
                "WriteOnly" if !is_filled => "out",
                _ => "inout",
            };
        lines.push(access.pair("role", role));
        if is_filled {
            let (at, content) = self.fill(argument, of)?;
            let is_zeros = ["{ expr = 0 }", "{ expr = 0.0 }"].contains(&&*content.to_string());
            lines.push(at.pair("init", if is_zeros { "zeros".into() } else { content }));
        }
        if let Some(reference) = reference {
            let (at, content) = self.fill(reference, of)?;
            lines.push(at.pair("expect", content));
            self.tolerance(reference, of, lines)?;
        }
        Ok(role != "in")
    }

    /// A value for `init` or `expect`, and the key that decides it.
    fn fill<'j>(&self, filled: &At<'j>, of: Type) -> Read<(At<'j>, Value)> {
        let [kind, value, source, seed] =
            ["FillType", "FillValue", "DataSource", "RandomSeed"].map(|key| filled.get(key));
        let number = || self.names.expression(&value);
        Ok(match fill_type(filled)? {
            "BinaryRaw" => (source.clone(), inline_table([("raw", source.string()?.into())])),
            "Constant" if !of.is_opaque || value.number() == Ok(0.0) => {
                (value.clone(), inline_table([("expr", formula(&number()?))]))
            }
            _ if of.is_opaque => {
                return Err(kind.says("a custom type can only be filled with 0, or by BinaryRaw"));
            }
            "Random" => {
                let bound = if value.is_given() { number()? } else { "1".into() };
                let bounds = match value.number() {
                    Ok(number) if number < 0.0 => [formula(&bound), 0.into()],
                    _ => [0.into(), formula(&bound)],
                };
                let seed = seed.given().map(|at| self.names.expression(&at)).transpose()?;
                let mut keys = vec![("uniform", Value::from_iter(bounds))];
                keys.extend(seed.map(|seed| ("seed", formula(&seed))));
                (kind, inline_table(keys))
            }
            "Generator" => {
                // One value fills all the lanes of a vector.
                let text = source.string()?.trim();
                let text: String = match of.lanes {
                    1 => text.into(),
                    lanes => format!("[{} for i in [i // {lanes}]][0]", operand(text)),
                };
                (source.clone(), inline_table([("expr", text.into())]))
            }
            other => {
                return Err(kind.says(format!(
                    "cltune cannot read {other}; save the data as a BinaryRaw file"
                )));
            }
        })
    }

    fn tolerance(&mut self, reference: &At<'_>, of: Type, lines: &mut Vec<Line>) -> Read<()> {
        let (named, at) = (reference.get("ValidationMethod"), reference.get("ValidationThreshold"));
        let method = named.choice(&METHODS, Some(METHODS[0]))?;
        let threshold = if at.is_given() { at.number()? } else { KTT_THRESHOLD };
        // KTT compares integers exactly, as a spec does by default.
        if !of.element.is_float() {
            return Ok(());
        }
        if method == "AbsoluteDifference" {
            self.notes.push(
                named.says("the threshold bounds each element's difference, and not their sum"),
            );
        }
        let is_relative = method == "SideBySideRelativeComparison";
        let (rtol, atol) = if is_relative { (threshold, KTT_THRESHOLD) } else { (0.0, threshold) };
        lines.push(at.pair("rtol", toml::number(format!("{rtol:?}"))));
        lines.push(at.pair("atol", toml::number(format!("{atol:?}"))));
        Ok(())
    }
}
