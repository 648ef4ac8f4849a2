//! The figures that the benchmark prints.

use crate::judge::{Fate, Finding};
use std::collections::BTreeMap;

pub fn print(findings: &[Finding]) {
    let (variants, faults): (Vec<_>, Vec<_>) =
        findings.iter().partition(|finding| finding.way.is_right());
    print_faults(&faults);
    print_kinds(&faults);
    print_variants(&variants);
}

fn print_faults(faults: &[&Finding]) {
    let showing = select(faults, |finding| finding.direct.first_wrong().is_some());
    let with_fate = |fate| select(&showing, |finding| finding.fate() == fate);
    let wrong = with_fate(Fate::ServedWrong);
    println!();
    count("faults planted", faults);
    list("  never show on the grid", &select(faults, |one| one.direct.first_wrong().is_none()));
    count("  show on the grid", &showing);
    count("    but not in the tuned problem", &select(&showing, |finding| finding.is_hidden()));
    count("rejected by the sweep", &with_fate(Fate::Rejected));
    list("accepted, but never served", &with_fate(Fate::NeverServed));
    let confined = [with_fate(Fate::OwnSizeOnly), with_fate(Fate::OtherSizesToo)].concat();
    count("confined to where they are right", &confined);
    count("served a wrong result", &wrong);
    let (always, sometimes): (Vec<&Finding>, Vec<_>) =
        wrong.iter().partition(|finding| finding.is_deterministic);
    let (uniform, skewed): (Vec<&Finding>, Vec<_>) = always.iter().partition(|finding| {
        finding.served.first_wrong().is_some_and(|wrong| wrong.is_on_uniform_data)
    });
    list("  deterministic, on uniform data", &uniform);
    list("  deterministic, only on other data within the same bounds", &skewed);
    list("  not deterministic", &sometimes);
    let results: usize = faults.iter().map(|finding| finding.served.wrong.len()).sum();
    let runs: usize = faults.iter().map(|finding| finding.served.cases).sum();
    println!("{results:>6}  wrong results, in {runs} cases");
}

fn print_kinds(faults: &[&Finding]) {
    let mut kinds: BTreeMap<&str, Vec<&Finding>> = BTreeMap::new();
    for finding in faults {
        kinds.entry(finding.way.kind).or_default().push(finding);
    }
    println!("\n{:<10} {:>8} {:>9} {:>13}", "kind", "planted", "rejected", "served wrong");
    for (kind, findings) in kinds {
        let [rejected, wrong] = [Fate::Rejected, Fate::ServedWrong]
            .map(|fate| select(&findings, |finding| finding.fate() == fate).len());
        println!("{kind:<10} {:>8} {rejected:>9} {wrong:>13}", findings.len());
    }
}

fn print_variants(variants: &[&Finding]) {
    let with_fate = |fate| select(variants, |finding| finding.fate() == fate);
    println!();
    count("right variants", variants);
    list("  refused", &[with_fate(Fate::Rejected), with_fate(Fate::NeverServed)].concat());
    list("  served at their own size only", &with_fate(Fate::OwnSizeOnly));
    list("  served a wrong result, or an error", &with_fate(Fate::ServedWrong));
    let served: usize = variants.iter().map(|finding| finding.served.near_sizes_of_winner).sum();
    let near: usize = variants.iter().map(|finding| finding.served.near_sizes).sum();
    println!("{served:>6}  of their {near} problems within 4x are served the variant");
}

fn select<'a>(findings: &[&'a Finding], is_wanted: impl Fn(&Finding) -> bool) -> Vec<&'a Finding> {
    findings.iter().copied().filter(|finding| is_wanted(finding)).collect()
}

fn count(title: &str, findings: &[&Finding]) {
    println!("{:>6}  {title}", findings.len());
}

fn list(title: &str, findings: &[&Finding]) {
    count(title, findings);
    for finding in findings {
        println!("{:12}{finding}", "");
    }
}
