//! Reads `[[launch]]` and `[[reference]]`.

use super::Reader;
use super::args::Args;
use super::names::Sees;
use super::node::{Node, Read, Table};
use super::sources::Sources;
use crate::spec::plan::Role;
use crate::spec::source::Words;
use crate::spec::{Action, ArgSpec, Formula, KernelLaunch, LaunchSpec, TypeRef};
use crate::text::suggest;

/// A plan holds each argument once for each repeat.
const MOST_LAUNCH_ARGS: usize = 256;
const KERNEL_KEYS: [&str; 10] =
    ["kernel", "global", "local", "offset", "args", "source", "defines", "when", "repeat", "fill"];

/// What has been read before the launches.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub args: &'a Args,
    pub words: &'a Words,
    pub sources: &'a Sources<'a>,
}

impl Reader<'_> {
    pub(super) fn launches(
        &mut self,
        node: Option<Node<'_>>,
        known: Known<'_>,
    ) -> Read<Vec<LaunchSpec>> {
        let launches = node.map(Node::items).unwrap_or_default().into_iter().map(|node| {
            let table = node.table()?;
            let (action, name) = match table.get("fill") {
                Some(buffer) => (self.fill(&table, buffer, known.args)?, buffer),
                None => self.kernel(&table, known)?,
            };
            let mut optional =
                |key| table.get(key).map(|node| self.formula(node, Sees::Config)).transpose();
            Ok(LaunchSpec {
                when: optional("when")?,
                repeat: optional("repeat")?,
                action,
                span: name.span(),
            })
        });
        launches.collect()
    }

    fn fill(&mut self, table: &Table<'_>, target: Node<'_>, args: &Args) -> Read<Action> {
        table.allow_only(&["fill", "value", "when", "repeat"])?;
        let name = target.string()?;
        let names = args.buffers.iter().map(|buffer| &*buffer.name);
        let unknown = || {
            target
                .fault(format!("unknown buffer `{name}`"))
                .hint(suggest::hint(name, names.clone()))
        };
        let buffer = names.clone().position(|known| known == name).ok_or_else(unknown)?;
        if args.buffers[buffer].role == Role::In {
            return Err(
                target.fault(format!("`{name}` has the role \"in\", so it cannot be filled"))
            );
        }
        if args.buffers[buffer].image.is_some() {
            return Err(target.fault(format!("`{name}` is an image, which only a kernel can fill")));
        }
        let value = self.formula(table.require("value", "0")?, Sees::Step)?;
        if matches!(args.buffers[buffer].element, TypeRef::Struct(_)) && value.text != "0" {
            return Err(value.fault("a buffer of structs can only be filled with 0"));
        }
        Ok(Action::Fill { buffer, value })
    }

    fn kernel<'t>(
        &mut self,
        table: &Table<'t>,
        Known { args, words, sources }: Known<'_>,
    ) -> Read<(Action, Node<'t>)> {
        table.allow_only(&KERNEL_KEYS)?;
        let kernel = table.require("kernel", "\"my_kernel\"")?;
        let name = kernel.string()?;
        let mut defines = Vec::new();
        for entry in &table.section("defines")?.entries {
            defines.push((entry.identifier()?, self.formula(entry.node, Sees::Config)?));
        }
        // A macro of the launch may give the kernel its name.
        if !words.may_name(name) && defines.is_empty() {
            let mut fault = kernel.fault(format!("the source has no kernel `{name}`"));
            fault.hint = suggest::nearest(name, words.iter())
                .map(|close| format!("did you mean `{close}`?"));
            return Err(fault);
        }
        let global = self.extents(table.require("global", "[\"n\"]")?)?;
        let mut beside_global = |key: &str| {
            let Some(node) = table.get(key) else { return Ok(Vec::new()) };
            let own = self.extents(node)?;
            if own.len() != global.len() && !matches!(&own[..], [only] if only.text == "0") {
                return Err(node.fault(format!(
                    "`{key}` has {} dimensions, but `global` has {}",
                    own.len(),
                    global.len()
                )));
            }
            Ok(own)
        };
        let (local, offset) = (beside_global("local")?, beside_global("offset")?);
        let listed = table.require("args", "[\"y\", { u32 = \"n\" }]")?.items();
        if let Some(excess) = listed.get(MOST_LAUNCH_ARGS) {
            return Err(excess.fault(format!(
                "this launch is beyond the limit of {MOST_LAUNCH_ARGS} arguments"
            )));
        }
        let args = listed
            .into_iter()
            .map(|node| Ok((self.arg(node, args)?, node.span())))
            .collect::<Read<_>>()?;
        let (name, source) = (name.into(), sources.choice(table.get("source")));
        Ok((
            Action::Kernel(KernelLaunch { name, global, local, offset, args, defines, source }),
            kernel,
        ))
    }

    fn extents(&mut self, node: Node<'_>) -> Read<Vec<Formula>> {
        let items = node.items();
        if !(1..=3).contains(&items.len()) {
            return Err(node.fault("a launch has 1, 2 or 3 dimensions"));
        }
        items.into_iter().map(|item| self.formula(item, Sees::Step)).collect()
    }

    fn arg(&mut self, node: Node<'_>, args: &Args) -> Read<ArgSpec> {
        if let Some(name) = node.as_str() {
            let found = args.named.iter().find(|it| *it.0 == *name).map(|it| it.1.clone());
            return found.ok_or_else(|| {
                let hint = match self.formula(node, Sees::Step) {
                    Ok(_) => format!("a computed scalar needs its type: {{ u32 = \"{name}\" }}"),
                    Err(_) => suggest::hint(name, args.named.iter().map(|it| &*it.0)),
                };
                node.fault(format!("`{name}` is not in [args]")).hint(hint)
            });
        }
        let malformed = || {
            node.fault(
                "an argument is a name from [args], { TYPE = expression }, { local = bytes } or { null = true }",
            )
        };
        let table = node.table().map_err(|_| malformed())?;
        let [entry] = &table.entries[..] else { return Err(malformed()) };
        match entry.key {
            "local" => self.formula(entry.node, Sees::Step).map(ArgSpec::Local),
            "null" if entry.node.boolean().is_ok_and(|is_so| is_so) => Ok(ArgSpec::Null),
            "null" => Err(malformed()),
            ty => {
                let ty = self.types.named(ty, entry.key_span.clone())?;
                self.value(None, ty, entry.node, Sees::Step, &mut |_, ty, it| {
                    ArgSpec::Computed(ty, it)
                })
            }
        }
    }
}
