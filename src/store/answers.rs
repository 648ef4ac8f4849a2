//! Which right answer a sweep's outcomes were checked against.

use super::{from_json, to_json};
use crate::spec::config::Config;
use crate::spec::device::Device;
use crate::spec::problem::Problem;
use crate::spec::scope::Scope;
use crate::spec::{Bundle, Spec};
use rusqlite::{Connection, params};
use std::sync::Arc;

pub(super) fn baseline(spec: &Arc<Spec>, device: &Device, problem: &Problem) -> Option<Config> {
    Scope::new(spec, problem, Some(device)).ok()?.baseline().ok()
}

/// The value of `sweeps.answer`. It is empty where the hash alone decides what is right.
pub(super) fn of(spec: &Arc<Spec>, device: &Device, problem: &Problem) -> rusqlite::Result<String> {
    let baseline = spec.answer_depends_on_baseline().then(|| baseline(spec, device, problem));
    baseline.flatten().map_or(Ok(String::new()), |baseline| to_json(&baseline))
}

/// SQL: whether a config has passed its trial in a sweep, and then failed on other data. Two
/// baselines are compared on the trials' data alone, so they may differ on who was right there.
pub(super) fn has_overturned(sweep: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM convictions JOIN trials USING (sweep, config) WHERE sweep = {sweep} AND outcome = 'ok')"
    )
}

/// Whether a sweep's outcomes hold for another baseline, because that has passed in it.
pub(super) fn agrees_with(
    connection: &Connection,
    sweep: i64,
    baseline: &str,
) -> rusqlite::Result<bool> {
    let sql = format!(
        "SELECT EXISTS (SELECT 1 FROM trials WHERE sweep = ?1 AND config = ?2 AND outcome = 'ok') AND NOT {}",
        has_overturned("?1")
    );
    connection.prepare_cached(&sql)?.query_row(params![sweep, baseline], |row| row.get(0))
}

/// Completes the migration that adds the column. A sweep's answer is the baseline of its latest
/// race, or else that of the text which was swept last.
pub(super) fn fill_in(connection: &Connection) -> rusqlite::Result<()> {
    let mut bundles =
        connection.prepare("SELECT hash, bundle, max(swept_at) FROM specs GROUP BY hash")?;
    let mut sweeps = connection.prepare(
        "SELECT sweeps.key, fields, problem, coalesce((
             SELECT field -> '$.baseline' FROM races
             WHERE sweep = sweeps.key AND json_valid(field) AND field ->> '$.baseline' IS NOT NULL
             ORDER BY measured_at DESC LIMIT 1), 'null')
         FROM sweeps JOIN devices ON devices.key = device WHERE hash = ?1",
    )?;
    let mut answers = Vec::new();
    let mut rows = bundles.query([])?;
    while let Some(row) = rows.next()? {
        // A row that cannot be read is reported by the command that needs it.
        let spec =
            from_json::<Bundle>(row, 1).ok().and_then(|bundle| Spec::from_bundle(&bundle).ok());
        let Some(spec) = spec.filter(Spec::answer_depends_on_baseline).map(Arc::new) else {
            continue;
        };
        let found = sweeps.query_map([row.get::<_, String>(0)?], |row| {
            let answer = match from_json::<Option<Config>>(row, 3)? {
                Some(raced) => to_json(&raced)?,
                None => of(&spec, &from_json(row, 1)?, &from_json(row, 2)?)?,
            };
            Ok((row.get::<_, i64>(0)?, answer))
        })?;
        answers.extend(found.flatten());
    }
    let mut update = connection.prepare("UPDATE sweeps SET answer = ?2 WHERE key = ?1")?;
    answers.into_iter().try_for_each(|answer| update.execute(answer).map(drop))
}
