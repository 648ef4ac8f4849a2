//! Reads `[[launch]]` and `[[reference]]`.

use super::Reader;
use super::args::Args;
use super::names::Sees;
use super::node::{Node, Read, Table};
use crate::spec::plan::Role;
use crate::spec::source::Words;
use crate::spec::{Action, ArgSpec, Formula, LaunchSpec};
use crate::text::suggest;

/// A plan holds each argument once for each repeat.
const MOST_LAUNCH_ARGS: usize = 256;

impl Reader<'_> {
    pub(super) fn launches(
        &mut self,
        node: Option<Node<'_>>,
        args: &Args,
        words: &Words,
    ) -> Read<Vec<LaunchSpec>> {
        let launches = node.map(Node::items).unwrap_or_default().into_iter().map(|node| {
            let table = node.table()?;
            let (action, name) = match table.get("fill") {
                Some(buffer) => (self.fill(&table, buffer, args)?, buffer),
                None => self.kernel(&table, args, words)?,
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
        Ok(Action::Fill { buffer, value: self.formula(table.require("value", "0")?, Sees::Step)? })
    }

    fn kernel<'t>(
        &mut self,
        table: &Table<'t>,
        args: &Args,
        words: &Words,
    ) -> Read<(Action, Node<'t>)> {
        table.allow_only(&["kernel", "global", "local", "args", "when", "repeat", "fill"])?;
        let kernel = table.require("kernel", "\"my_kernel\"")?;
        let name = kernel.string()?;
        if !words.may_name(name) {
            let mut fault = kernel.fault(format!("the source has no kernel `{name}`"));
            fault.hint = suggest::nearest(name, words.iter())
                .map(|close| format!("did you mean `{close}`?"));
            return Err(fault);
        }
        let global = self.extents(table.require("global", "[\"n\"]")?)?;
        let local = match table.get("local") {
            None => Vec::new(),
            Some(node) => {
                let local = self.extents(node)?;
                if local.len() != global.len() && !matches!(&local[..], [only] if only.text == "0")
                {
                    return Err(node.fault(format!(
                        "`local` has {} dimensions, but `global` has {}",
                        local.len(),
                        global.len()
                    )));
                }
                local
            }
        };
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
        Ok((Action::Kernel { name: name.into(), global, local, args }, kernel))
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
            let buffers = args.buffers.iter().map(|buffer| &*buffer.name);
            let scalars = args.scalars.iter().map(|scalar| &*scalar.name);
            let buffer = buffers.clone().position(|known| known == name).map(ArgSpec::Buffer);
            let found = buffer
                .or_else(|| scalars.clone().position(|known| known == name).map(ArgSpec::Scalar));
            return found.ok_or_else(|| {
                let hint = match self.formula(node, Sees::Step) {
                    Ok(_) => format!("a computed scalar needs its type: {{ u32 = \"{name}\" }}"),
                    Err(_) => suggest::hint(name, buffers.chain(scalars)),
                };
                node.fault(format!("`{name}` is not in [args]")).hint(hint)
            });
        }
        let malformed = || {
            node.fault(
                "an argument is a name from [args], { TYPE = expression } or { local = bytes }",
            )
        };
        let table = node.table().map_err(|_| malformed())?;
        let [entry] = &table.entries[..] else { return Err(malformed()) };
        let value = self.formula(entry.node, Sees::Step)?;
        Ok(match entry.key {
            "local" => ArgSpec::Local(value),
            element => ArgSpec::Computed(self.type_ref(element, entry.key_span.clone())?, value),
        })
    }
}
