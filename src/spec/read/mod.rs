//! Reads a spec's TOML into a [`Spec`]: the outline, and the sections that hold plain values.

mod args;
mod buffers;
mod content;
mod launches;
mod names;
mod node;
pub(super) mod origin;
mod sources;
mod sweep;
mod types;

use super::expr::Value;
use super::problem::parse_count;
use super::source::{Folder, Words};
use super::{Bundle, Formula, Names, Parameter, Rewrite, Size, Spec, macros};
use crate::error::Result;
use crate::text::diagnostic::Diagnostic;
use names::Sees;
use node::{Node, Read, Table};
use origin::{Origin, ReadError};
use sources::Sources;
use std::collections::BTreeMap;
use toml::de::DeTable;
use types::Types;

const KEYS: [&str; 21] = [
    "name",
    "description",
    "folder",
    "source",
    "options",
    "rewrite",
    "recorded",
    "checked_by",
    "constraints",
    "sizes",
    "types",
    "structs",
    "parameters",
    "baseline",
    "derived",
    "defines",
    "args",
    "launch",
    "reference",
    "work",
    "sweep",
];

/// Counted after splitting.
const MOST_CONSTRAINTS: usize = 1024;

/// The state that the readers of the sections share.
struct Reader<'a> {
    pub text: &'a str,
    pub origin: &'a Origin<'a>,
    pub names: Names,
    pub types: Types,
    pub data: BTreeMap<String, String>,
    pub warnings: Vec<Diagnostic>,
}

fn document(file: &str, text: &str, origin: &Origin<'_>) -> Result<Spec, ReadError> {
    let document = DeTable::parse(text).map_err(|error| not_toml(&error, text))?;
    let root = Table::new(document.get_ref(), 0..0);
    let Origin::Files { folder: Some(own), .. } = origin else {
        return read(file, text, &root, origin);
    };
    let folder = match root.get("folder") {
        Some(node) => own.join(node.string()?),
        None => own.into(),
    };
    let origin = Origin::Files { files: &Folder(folder.clone()), folder: Some(&folder) };
    let spec = read(file, text, &root, &origin)?;
    Ok(Spec { folder: Some(folder), ..spec })
}

fn read(file: &str, text: &str, root: &Table<'_>, origin: &Origin<'_>) -> Result<Spec, ReadError> {
    root.allow_only(&KEYS)?;
    refuse_misplaced_keys(root)?;
    let name = kernel_name(root.require("name", "\"my_kernel\"")?)?;
    let mut reader = Reader {
        text,
        origin,
        names: Names::read(root, text)?,
        types: Types::read(&root.section("types")?, &root.section("structs")?)?,
        data: BTreeMap::new(),
        warnings: Vec::new(),
    };
    let sizes = sizes(&root.section("sizes")?)?;
    let parameters = reader.parameters(&root.section("parameters")?, &root.section("baseline")?)?;
    let constraints = reader.constraints(root.get("constraints"))?;
    let (options, include_dirs) = options(root.get("options"))?;
    let in_options =
        parameters.iter().enumerate().filter(|(_, it)| super::options::names(&options, &it.name));
    let in_options = in_options.map(|(place, _)| place).collect();
    let sources = Sources::read(root)?;
    let source = sources.text(origin, &include_dirs)?;
    let mut words = Words::of(&source);
    // In `-DA=B` the macro's name is glued to the flag.
    words.add(&options.replace("-D", " "));
    let macros = reader.macros(&root.section("defines")?, &parameters, &mut words)?;

    let args = reader.args(&root.section("args")?)?;
    let known = launches::Known { args: &args, words: &words, sources: &sources };
    let launches = reader.launches(Some(root.get("launch").ok_or_else(no_launch)?), known)?;
    let reference = reader.launches(root.get("reference"), known)?;
    if launches.is_empty() {
        return Err(no_launch().into());
    }
    let work = root.section("work")?;
    work.allow_only(&["bytes", "flops"])?;
    let mut amount = |key| work.get(key).map(|node| reader.formula(node, Sees::Config)).transpose();
    let (bytes, flops) = (amount("bytes")?, amount("flops")?);
    let (budget, evals) = sweep::read(&root.section("sweep")?)?;

    let spec = Spec {
        name,
        description: root.get("description").map_or(Ok(""), Node::string)?.into(),
        bundle: Bundle { file: file.into(), text: text.into(), source, data: reader.data },
        folder: None,
        memory: None,
        hash: String::new(),
        options,
        in_options,
        rewrite: root.get("rewrite").map_or(Ok(Rewrite::Off), rewrite)?,
        recorded: root.get("recorded").map(Node::string).transpose()?.map(String::from),
        checked_by: root.get("checked_by").map(Node::string).transpose()?.map(String::from),
        names: reader.names,
        sizes,
        types: reader.types.chosen,
        structs: reader.types.structs,
        parameters,
        constraints,
        macros,
        buffers: args.buffers,
        scalars: args.scalars,
        args: args.named,
        launches,
        reference,
        bytes,
        flops,
        budget,
        evals,
        warnings: reader.warnings,
    };
    Ok(Spec { hash: super::hash::of(&spec), ..spec })
}

fn not_toml(error: &toml::de::Error, text: &str) -> Diagnostic {
    let span = error.span().unwrap_or_default();
    // Text that was pasted from a web page or a word processor looks right, and is not.
    let rest = text.get(span.start..).and_then(|rest| rest.lines().next()).unwrap_or("");
    let hint = match rest.chars().find(|c| "\u{A0}\u{200B}\u{202F}\u{FEFF}“”‘’−".contains(*c))
    {
        Some(c) => format!(
            "this line has the character U+{:04X}; type plain spaces, quotes and minus signs",
            u32::from(c)
        ),
        None => "expressions and paths go in quotes, and a path with backslashes in single quotes"
            .into(),
    };
    Diagnostic::new(span, format!("this is not valid TOML: {}", error.message())).hint(hint)
}

fn no_launch() -> Diagnostic {
    Diagnostic::new(0..0, "this spec launches nothing")
        .hint("add a [[launch]] with `kernel`, `global` and `args`")
}

/// TOML puts a key into the table above it, however far below the header it stands.
fn refuse_misplaced_keys(root: &Table<'_>) -> Read<()> {
    for section in &root.entries {
        let is_launch = ["launch", "reference"].contains(&section.key);
        for table in section.node.items().into_iter().filter_map(|node| node.table().ok()) {
            let misplaced = table.entries.iter().find(|entry| {
                let is_expected_above = (entry.key == "name"
                    || entry.key == "source" && !is_launch)
                    && root.get(entry.key).is_none();
                (is_expected_above || ["constraints", "options"].contains(&entry.key))
                    && entry.node.table().is_err()
            });
            if let Some(entry) = misplaced {
                let message = format!(
                    "`{}` is under [{}], but belongs at the top level",
                    entry.key, section.key
                );
                return Err(entry
                    .fault(message)
                    .hint("move it above the first [table] of the file"));
            }
        }
    }
    Ok(())
}

fn kernel_name(node: Node<'_>) -> Read<String> {
    let name = node.string()?.trim();
    if name.is_empty() || name.contains(char::is_control) {
        return Err(node.fault("a name is one line of text, and not empty"));
    }
    Ok(name.into())
}

fn rewrite(node: Node<'_>) -> Read<Rewrite> {
    match (node.0.get_ref().as_bool(), node.as_str()) {
        (Some(false), _) => Ok(Rewrite::Off),
        (Some(true), _) => Ok(Rewrite::Any),
        (_, Some("exact")) => Ok(Rewrite::Exact),
        _ => Err(node.fault("`rewrite` is true, false or \"exact\"")),
    }
}

fn sizes(table: &Table<'_>) -> Read<Vec<Size>> {
    let sizes = table.entries.iter().map(|entry| {
        let default = parse_count(&entry.node.literal()?.to_string())
            .map_err(|message| entry.node.fault(message))?;
        Ok(Size { name: entry.key.into(), default })
    });
    sizes.collect()
}

/// The options for the driver, and apart from them the `-I` folders, which flattening uses up.
fn options(node: Option<Node<'_>>) -> Read<(String, Vec<String>)> {
    let mut line = String::new();
    for node in node.map(Node::items).unwrap_or_default() {
        if node.string()?.contains(char::is_control) {
            return Err(node.fault("a build option is one line of text"));
        }
        line += &format!(" {}", node.string()?.trim());
    }
    let (mut options, mut include_dirs) = (String::new(), Vec::new());
    for (position, option) in line.split(" -").enumerate() {
        match option.strip_prefix('I') {
            _ if position == 0 => options += option,
            Some(folder) => include_dirs.push(folder.trim().trim_matches('"').into()),
            None => options += &format!(" -{option}"),
        }
    }
    Ok((options.trim().into(), include_dirs))
}

impl Reader<'_> {
    pub fn formula(&mut self, node: Node<'_>, sees: Sees) -> Read<Formula> {
        self.names.formula(node, sees, self.text)
    }

    fn constraints(&mut self, node: Option<Node<'_>>) -> Read<Vec<Formula>> {
        let mut constraints = Vec::new();
        for node in node.map(Node::items).unwrap_or_default() {
            constraints.extend(self.names.conjuncts(node, self.text)?);
            if constraints.len() > MOST_CONSTRAINTS {
                return Err(node.fault(format!(
                    "this spec is beyond the limit of {MOST_CONSTRAINTS} constraints"
                )));
            }
        }
        Ok(constraints)
    }

    fn parameters(&mut self, table: &Table<'_>, baseline: &Table<'_>) -> Read<Vec<Parameter>> {
        if let Some(stray) = baseline.entries.iter().find(|entry| table.get(entry.key).is_none()) {
            return Err(stray.unknown("parameter", table.entries.iter().map(|entry| entry.key)));
        }
        let parameters = table.entries.iter().map(|entry| {
            let values = self.formula(
                entry.node,
                Sees::Problem("list every value here, and relate parameters in `constraints`"),
            )?;
            let baseline = baseline.get(entry.key).map(|node| {
                let value = node.literal()?;
                macros::check(&value).map(|()| value).map_err(|message| node.fault(message))
            });
            Ok(Parameter { name: entry.key.into(), values, baseline: baseline.transpose()? })
        });
        parameters.collect()
    }

    /// Types, parameters and defines, each marked by whether it can reach the compiled code.
    fn macros(
        &mut self,
        defines: &Table<'_>,
        parameters: &[Parameter],
        words: &mut Words,
    ) -> Read<Vec<macros::Macro>> {
        // A string value is source text too, and may name another macro.
        let formulas =
            parameters.iter().map(|parameter| &parameter.values).chain(&self.names.derived);
        for formula in formulas {
            formula.text.split(['\'', '"']).skip(1).step_by(2).for_each(|quoted| words.add(quoted));
        }
        parameters
            .iter()
            .filter_map(|parameter| parameter.baseline.as_ref().and_then(Value::as_str))
            .for_each(|text| words.add(text));

        let mut found = Vec::new();
        let first_define = self.names.step_slot() - defines.entries.len();
        for slot in self.names.types.start..self.names.parameters.end {
            let origin = match self.names.types.contains(&slot) {
                true => macros::Origin::Type(slot - self.names.types.start),
                false => macros::Origin::Parameter(slot),
            };
            found.push((slot, origin));
        }
        for (slot, entry) in (first_define..).zip(&defines.entries) {
            found.push((
                slot,
                macros::Origin::Define(Box::new(self.formula(entry.node, Sees::Config)?)),
            ));
        }
        let name = |slot: usize| self.names.all[slot].clone();
        Ok(found
            .into_iter()
            .map(|(slot, origin)| macros::Macro {
                is_named: words.may_name(&name(slot)),
                name: name(slot),
                origin,
            })
            .collect())
    }
}
