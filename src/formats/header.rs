//! A profile as one C header, for programs that link nothing.
//!
//! Its lookup is a table of the library's own answers, so the two cannot disagree.

use crate::error::{ErrorKind, Result};
use crate::profile::Profile;
use crate::profile::choice::{Accept, Choice};
use crate::spec::Rewrite;
use crate::spec::device::Device;
use crate::spec::image::Sampler;
use crate::spec::plan::{Arg, Launch, Plan, Step};
use crate::spec::problem::Problem;
use crate::spec::scalar::Scalar;
use crate::text::c;
use minijinja::syntax::SyntaxConfig;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const TEMPLATE: &str = include_str!("header.h.jinja");
/// C99 promises string literals of 4,095 characters.
const LONGEST_LITERAL: usize = 4000;
/// No driver has this version, so a lookup with it gives the answer for an unknown one.
const UNKNOWN_DRIVER: &str = "\0";

/// What the rows of the lookup refer to, each once.
#[derive(Default)]
struct Table {
    /// The user's own comes first.
    sources: Vec<String>,
    winners: Vec<Value>,
}

pub(crate) fn write(profile: &Profile) -> Result<String> {
    let spec = &profile.own.spec;
    let mut table = Table::default();
    table.sources.push(spec.bundle.source.clone());
    let devices = devices(profile, &mut table)?;
    if table.winners.is_empty() {
        return Err(ErrorKind::NotFound.error(format!(
            "`{}` has no winner for a header, which leaves out cold-cache ones and those that failed with another value of a scalar",
            spec.name
        )));
    }
    let words: Vec<&str> = spec
        .name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let context = json!({
        "prefix": format!("cltune_{}", if words.is_empty() { "kernel".into() } else { words.join("_") }),
        "sources": table.sources.iter().map(|source| pieces(source)).collect::<Vec<_>>(),
        "may_be_rewritten": spec.rewrite != Rewrite::Off,
        "sizes": spec.sizes.iter().map(|size| &size.name).collect::<Vec<_>>(),
        "types": spec.types.iter().map(|choice| (&choice.name, choice.allowed[0].0)).collect::<Vec<_>>(),
        "unchecked": spec.unchecked_warning(),
        "has_extras": table.winners.iter().any(|winner| winner["has_extras"] == true),
        "devices": devices,
        "winners": table.winners,
    });
    render(&context)
        .map_err(|error| ErrorKind::Profile.error(format!("cannot write the header: {error}")))
}

fn render(context: &Value) -> Result<String, minijinja::Error> {
    let mut templates = minijinja::Environment::new();
    templates
        .set_syntax(SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build()?);
    templates.add_filter("c", |text: Option<&str>| {
        text.map_or("NULL".into(), |text| literal(text.as_bytes()))
    });
    templates.render_str(TEMPLATE, minijinja::value::Serde(context))
}

/// Each device as C can recognise it, with its rows. The winners that those name go to `table`.
fn devices(profile: &Profile, table: &mut Table) -> Result<Vec<Value>> {
    let contents = &profile.own;
    let by_fields: BTreeMap<_, &Device> = contents
        .devices
        .iter()
        .map(|device| ((&device.id, &device.name, &device.board), device))
        .collect();
    let mut devices = Vec::new();
    for device in by_fields.into_values() {
        let own = contents
            .winners
            .iter()
            .filter(|winner| winner.device == device.id && !winner.problem.cold_cache);
        let problems: BTreeSet<&Problem> = own.clone().map(|winner| &winner.problem).collect();
        let drivers: BTreeSet<&str> = own.map(|winner| winner.driver.as_str()).collect();
        let mut rows = Vec::new();
        for problem in problems {
            let mut answer = |driver: &str| -> Result<Option<usize>> {
                let choice = profile.lookup_accepting(
                    &Device { driver: driver.into(), ..device.clone() },
                    problem,
                    Accept::OtherDriver,
                );
                // Without a winner, the baseline may be refused too.
                let choice = match choice {
                    Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                    other => other?,
                };
                Ok(table.add(&choice))
            };
            let otherwise = answer(UNKNOWN_DRIVER)?;
            for driver in &drivers {
                let special = answer(driver)?.filter(|&winner| Some(winner) != otherwise);
                rows.extend(special.map(
                    |winner| json!({ "driver": driver, "problem": problem, "winner": winner }),
                ));
            }
            rows.extend(
                otherwise
                    .map(|winner| json!({ "driver": null, "problem": problem, "winner": winner })),
            );
        }
        let mut fields = json!(device);
        (fields["board"], fields["rows"]) =
            (device.board.as_deref().unwrap_or("").into(), rows.into());
        devices.push(fields);
    }
    Ok(devices)
}

impl Table {
    /// Gives the winner's index, if it is one for a header.
    fn add(&mut self, choice: &Choice) -> Option<usize> {
        let mut winner = winner(choice)?;
        let source = choice.plan().spec.bundle.source.clone();
        winner["source"] = place(&mut self.sources, source).into();
        winner["rewritten"] = choice.rewritten().and_then(|rewritten| self.add(rewritten)).into();
        Some(place(&mut self.winners, winner))
    }
}

/// Its index in the list, to which it is added if it is new.
fn place<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

fn winner(choice: &Choice) -> Option<Value> {
    let ((winner, _), plan) = (choice.winner()?, choice.plan());
    // Nothing would stop a program from setting the scalar that it failed with.
    winner.coverage.wrong_with.is_empty().then_some(())?;
    let buffers = plan.buffers().iter().map(|buffer| {
        let image = buffer.image().map(|image| {
            let codes = [image.object_type(), image.channel_order(), image.channel_type()];
            json!({ "codes": codes.map(|code| format!("{code:#x}")), "size": padded(image.size()) })
        });
        json!({ "name": buffer.name(), "role": buffer.role().name(), "bytes": buffer.bytes(), "image": image })
    });
    let is_extra = |launch: &Launch| {
        launch.offset().is_some() || launch.args().iter().any(|arg| matches!(arg, Arg::Sampler(_)))
    };
    let has_extras = plan.programs.len() > 1
        || plan.buffers().iter().any(|buffer| buffer.image().is_some())
        || plan.launches().any(is_extra);
    let steps =
        plan.steps().iter().enumerate().map(|(number, planned)| step(plan, number, planned));
    Some(json!({
        "config": winner.config.to_string(),
        "driver": winner.driver,
        "time_ns": winner.evidence.time_ns,
        "options": plan.options(),
        "prelude": plan.prelude(0),
        "has_extras": has_extras,
        "buffers": buffers.collect::<Vec<_>>(),
        "steps": steps.collect::<Vec<_>>(),
    }))
}

fn padded(extents: &[usize]) -> [usize; 3] {
    [0, 1, 2].map(|axis| extents.get(axis).copied().unwrap_or(0))
}

fn step(plan: &Plan, number: usize, step: &Step) -> Value {
    let value = |name: Option<&str>, bytes: &[u8]| json!({ "buffer": -1, "size": bytes.len(), "value": literal(bytes), "name": name });
    let scalar = |name: Option<&str>, number: &Scalar| value(name, number.as_bytes());
    let sized = |buffer: i64, size: usize| json!({ "buffer": buffer, "size": size, "value": "NULL", "name": null });
    let launch = if let Step::Launch(launch) = step { Some(launch) } else { None };
    let (kernel, global, local, args) = match step {
        Step::Fill { buffer, value } => {
            (None, &[][..], None, vec![sized(*buffer as i64, 0), scalar(None, value)])
        }
        Step::Launch(launch) => {
            let args = launch.args().iter().map(|arg| match arg {
                Arg::Buffer(index) => sized(*index as i64, 0),
                Arg::Scalar { name, value } => scalar(name.as_deref(), value),
                Arg::Local(bytes) => sized(-1, *bytes),
                Arg::Composite(whole) => value(whole.name(), whole.as_bytes()),
                Arg::Null => sized(-1, size_of::<usize>()),
                Arg::Sampler(Sampler { normalized, addressing, filter }) => {
                    let sampler =
                        format!("{}, {addressing:#x}, {filter:#x}", u8::from(*normalized));
                    json!({ "sampler": sampler })
                }
            });
            (Some(launch.kernel()), launch.global(), launch.local(), args.collect())
        }
    };
    json!({
        "number": number,
        "kernel": kernel,
        "dimensions": global.len(),
        "global": padded(global),
        "local": padded(local.unwrap_or_default()),
        "offset": padded(launch.and_then(Launch::offset).unwrap_or_default()),
        "macros": launch.filter(|it| it.program > 0).map(|it| plan.prelude(it.program)),
        "args": args,
    })
}

/// The source's lines, in groups that each fit one literal.
fn pieces(source: &str) -> Vec<Vec<&str>> {
    let (mut pieces, mut room) = (Vec::<Vec<&str>>::new(), 0);
    for mut line in source.split_inclusive('\n') {
        while !line.is_empty() {
            let end = (0..=line.len().min(LONGEST_LITERAL))
                .rfind(|&at| line.is_char_boundary(at))
                .unwrap_or(line.len());
            if end > room {
                pieces.push(Vec::new());
                room = LONGEST_LITERAL;
            }
            pieces.last_mut().into_iter().for_each(|piece| piece.push(&line[..end]));
            (line, room) = (&line[end..], room - end);
        }
    }
    pieces
}

/// A C string literal, with each line end as `\n`, which reads better than its octal escape.
fn literal(bytes: &[u8]) -> String {
    let lines: Vec<String> = bytes.split(|&byte| byte == b'\n').map(c::escaped).collect();
    format!("\"{}\"", lines.join("\\n"))
}
