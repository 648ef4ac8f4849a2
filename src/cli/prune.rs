//! `cltune prune`

use super::output::{self, units};
use super::{Common, Found};
use crate::error::Result;
use crate::prune::{Item, Kind, Plan, Request, prune};
use crate::store::Store;
use crate::text::duration;
use serde_json::{Value, json};
use std::time::Duration;

/// Remove old versions, drivers' results, samples and recorded data; it lists them first
///
/// With no option that chooses, it takes old versions and old drivers, and with --older-than all four
/// kinds. A winner that is served stays unless you name its version or its driver.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  cltune prune --older-than 90d --dry-run\n  cltune prune blur@3f9a\n  cltune prune --recordings app"
)]
pub(super) struct Args {
    /// Only this kernel, this version as NAME@VERSION, or this recorded program [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Say what would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Only what was last measured longer ago than this, such as 90d
    #[arg(long, value_name = "TIME", value_parser = age)]
    older_than: Option<Duration>,
    /// Versions that no longer serve anything, with all their results
    #[arg(long)]
    versions: bool,
    /// Results under a device's earlier drivers, where later ones have replaced them
    #[arg(long)]
    drivers: bool,
    /// All but the middle one of each measurement's raw samples
    #[arg(long)]
    samples: bool,
    /// The programs' data that `cltune tune` keeps beside the store
    #[arg(long)]
    recordings: bool,
    /// The results under this version of a driver, served or not; repeat it for more
    #[arg(long = "driver", value_name = "VERSION")]
    named_drivers: Vec<String>,
    /// Every version of the kernels that are named, served or not
    #[arg(long, requires = "names", conflicts_with_all = ["drivers", "samples", "named_drivers"])]
    all: bool,
}

/// Elsewhere a bare number is seconds, which here would take nearly everything.
fn age(text: &str) -> Result<Duration, String> {
    match text.trim().parse::<f64>() {
        Ok(_) => Err(format!("it needs a unit, as in {}d", text.trim())),
        Err(_) => duration::parse(text),
    }
}

impl Args {
    fn kinds(&self) -> Vec<Kind> {
        let chosen = [
            (Kind::Version, self.versions || self.all),
            (Kind::Driver, self.drivers || !self.named_drivers.is_empty()),
            (Kind::Samples, self.samples),
            (Kind::Recording, self.recordings),
        ];
        let is_default = chosen.iter().all(|(_, is_chosen)| !is_chosen);
        let usual = if self.older_than.is_some() { 4 } else { 2 };
        let wanted = (0..)
            .zip(chosen)
            .filter(|&(place, (_, is_chosen))| is_chosen || (is_default && place < usual));
        wanted.map(|(_, (kind, _))| kind).collect()
    }
}

pub(super) fn run(args: &Args, common: &Common) -> Result<Found> {
    let (path, kinds) = (common.store_path()?, args.kinds());
    let store = match args.dry_run || !path.exists() {
        true => Store::open_to_read(&path)?.temporary_copy()?,
        false => Store::open_to_write(&path)?,
    };
    // A machine that has no device has no driver to protect.
    let attached = kinds.contains(&Kind::Driver).then(|| super::workers().devices().ok()).flatten();
    let attached = Vec::from_iter(attached.into_iter().flatten().map(|it| it.device));
    let request = Request {
        kinds,
        names: &args.names,
        is_whole: args.all,
        drivers: &args.named_drivers,
        older_than: args.older_than,
        attached: &attached,
    };
    prune(&store, &request, !args.dry_run, |plan| match common.json {
        true => output::print_json(&json(plan, args.dry_run)),
        false => output::print(text(plan, args.dry_run)),
    })?;
    Ok(Found::Everything)
}

fn word(kind: Kind) -> &'static str {
    match kind {
        Kind::Version => "version",
        Kind::Driver => "driver",
        Kind::Samples => "samples",
        Kind::Recording => "recording",
    }
}

fn json(plan: &Plan, is_dry: bool) -> Value {
    let removed = plan.removed.iter().map(|Item { kind, name, detail, .. }| {
        json!({ "kind": word(*kind), "name": name, "detail": detail })
    });
    let kept = plan.kept.iter().map(|(what, reason)| json!({ "name": what, "reason": reason }));
    json!({ "dry_run": is_dry, "removed": Vec::from_iter(removed), "kept": Vec::from_iter(kept) })
}

fn text(plan: &Plan, is_dry: bool) -> String {
    let rows = plan.removed.iter().map(|Item { kind, name, detail, amount, bytes }| {
        let count = |count: u64, noun| units::grouped_count(count as usize, noun);
        let amount = match (kind, bytes) {
            (_, Some(bytes)) => units::bytes(*bytes),
            (Kind::Samples, _) => count(amount.samples, "sample"),
            _ => format!("{}, {}", count(amount.trials, "trial"), count(amount.races, "race")),
        };
        vec![word(*kind).into(), name.clone(), amount, detail.clone()]
    });
    let mut text = match (plan.removed.is_empty(), is_dry) {
        (true, _) => "nothing to remove".into(),
        (_, true) => format!("would remove\n{}", output::indented(&output::table(&[], rows))),
        (_, false) => format!("removing\n{}", output::indented(&output::table(&[], rows))),
    };
    text.extend((!plan.kept.is_empty()).then_some("\nkeeping"));
    text.extend(plan.kept.iter().map(|(what, why)| format!("\n  {what}: {why}")));
    text
}
