//! Reads `[sweep]`: how much a sweep spends when the command line does not say.

use super::node::{Node, Read, Table};
use crate::spec::problem::parse_count;
use crate::text::duration;
use std::time::Duration;

pub(super) fn read(table: &Table<'_>) -> Read<(Option<Duration>, Option<u64>)> {
    table.allow_only(&["budget", "evals"])?;
    let evals =
        |node: Node<'_>| parse_count(&node.literal()?.to_string()).map_err(|why| node.fault(why));
    Ok((table.get("budget").map(budget).transpose()?, table.get("evals").map(evals).transpose()?))
}

fn budget(node: Node<'_>) -> Read<Duration> {
    duration::parse(&node.literal()?.to_string()).map_err(|why| node.fault(why))
}
