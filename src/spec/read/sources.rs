//! Reads `source`, at the top level and in launches, into the one text that a spec has.
//!
//! Where launches have sources of their own, each list of files stands under an `#if`, and a macro
//! above a launch's program picks one. So stores and profiles hold such a spec like any other.

use super::node::{Node, Read, Table};
use super::origin::{Origin, ReadError};
use crate::spec::macros::SOURCE_CHOICE;

/// Each is flattened on its own.
const MOST_SOURCES: usize = 64;

pub(super) struct Sources<'t> {
    /// The distinct ones. That of the top level comes first, if there is one.
    lists: Vec<Node<'t>>,
    has_shared: bool,
}

fn paths(list: Node<'_>) -> Vec<Option<&str>> {
    list.items().into_iter().map(Node::as_str).collect()
}

impl<'t> Sources<'t> {
    pub fn read(root: &Table<'t>) -> Read<Sources<'t>> {
        let entries = ["launch", "reference"].into_iter().filter_map(|key| root.get(key));
        let launches = entries.flat_map(Node::items).filter_map(|node| node.table().ok());
        let own: Vec<_> =
            launches.filter(|it| it.get("fill").is_none()).map(|it| it.get("source")).collect();
        let shared = match own.is_empty() || own.iter().any(Option::is_none) {
            true => Some(root.require("source", "\"kernel.cl\"")?),
            false => root.get("source"),
        };
        let mut sources = Sources { lists: Vec::from_iter(shared), has_shared: shared.is_some() };
        for list in own.into_iter().flatten() {
            if sources.place(list).is_none() {
                sources.lists.push(list);
            }
            if sources.lists.len() > MOST_SOURCES {
                return Err(
                    list.fault(format!("this spec is beyond the limit of {MOST_SOURCES} sources"))
                );
            }
        }
        Ok(sources)
    }

    pub fn text(&self, origin: &Origin<'_>, include_dirs: &[String]) -> Result<String, ReadError> {
        if self.lists.len() == 1 || matches!(origin, Origin::Bundle(_)) {
            return origin.source(self.lists[0], include_dirs);
        }
        let each = self.lists.iter().enumerate().map(|(place, &list)| {
            let text = origin.source(list, include_dirs)?;
            Ok(format!("#if {SOURCE_CHOICE} == {place}\n{text}#endif\n"))
        });
        each.collect()
    }

    /// The value of the macro for a launch with this `source`. `None` if the spec has only one.
    pub fn choice(&self, own: Option<Node<'_>>) -> Option<usize> {
        let place = own.map_or(self.has_shared.then_some(0), |list| self.place(list));
        place.filter(|_| self.lists.len() > 1)
    }

    fn place(&self, list: Node<'_>) -> Option<usize> {
        self.lists.iter().position(|&known| paths(known) == paths(list))
    }
}
