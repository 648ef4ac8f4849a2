//! The winner and the baseline under the device's measured ceilings.

use super::chart::{self, BOTTOM, LEFT, Marker, RIGHT, Scale, TOP, Times, tenths, xy};
use super::subject::Subject;
use crate::spec::config::Config;
use crate::spec::plan::Plan;
use crate::wording::units;
use maud::{Markup, html};

/// The chart reaches this many times beyond the points and the ridge, so that both slopes show.
const REACH: f64 = 4.0;

/// The ceilings. A byte a nanosecond is a GB/s, and an operation a nanosecond a GFLOP/s.
struct Roof {
    gb_per_s: f64,
    gflop_per_s: f64,
}

struct Point {
    marker: Marker,
    flops_per_byte: f64,
    gflop_per_s: f64,
}

impl Roof {
    fn above(&self, flops_per_byte: f64) -> f64 {
        self.gflop_per_s.min(self.gb_per_s * flops_per_byte)
    }

    fn ridge(&self) -> f64 {
        self.gflop_per_s / self.gb_per_s
    }
}

/// The chart, or else one line on what it lacks. A sweep with no winner has neither.
pub(super) fn card(subject: &Subject) -> Option<Result<Markup, String>> {
    let winner = subject.winner.as_ref()?;
    let plan = subject.scope()?.plan(&winner.config).ok()?;
    let time = winner.evidence.time_ns.max(1) as f64;
    let roof = subject.ceilings.as_ref().map(|ceilings| Roof {
        gb_per_s: ceilings.memory_gb_per_s,
        gflop_per_s: ceilings.gflop_per_s(&plan),
    });
    let roof =
        roof.filter(|roof| roof.gb_per_s > 0.0 && roof.ridge().is_normal() && roof.ridge() > 0.0);
    let point = |marker, config: &Config, time: f64| {
        let [bytes, flops] = subject.work(config);
        let point = Point { marker, flops_per_byte: flops? / bytes?, gflop_per_s: flops? / time };
        (time > 0.0 && point.flops_per_byte.is_normal() && point.gflop_per_s.is_normal())
            .then_some(point)
    };
    let (roof, best) = match (roof, point(Marker::Winner, &winner.config, time)) {
        (Some(roof), Some(best)) => (roof, best),
        (roof, _) => return Some(Err(lack(subject, roof, &winner.config, time))),
    };
    let baseline = subject.baseline.as_ref().filter(|baseline| **baseline != winner.config);
    let baseline = baseline
        .zip(winner.evidence.speedup)
        .and_then(|(config, speedup)| point(Marker::Baseline, config, time * speedup));
    let mut caption = caption(subject, &plan, &roof, &best, baseline.as_ref());
    let rewritten = subject.rewritten().and_then(|rewritten| {
        point(Marker::Rewritten, &winner.config, rewritten.winner.evidence.time_ns as f64)
    });
    caption.extend(rewritten.as_ref().map(|point| {
        let share = units::share(point.gflop_per_s / roof.above(point.flops_per_byte));
        format!(" The rewritten kernel reaches {share}.")
    }));
    let points: Vec<Point> = baseline.into_iter().chain([best]).chain(rewritten).collect();
    Some(Ok(chart::card("Roofline", Times::Race, draw(&roof, &points), &caption)))
}

fn lack(subject: &Subject, roof: Option<Roof>, config: &Config, time: f64) -> String {
    const MEASURE: &str = "run `cltune advise` on this device, which measures its ceilings";
    const STATE: &str = "state `bytes` and `flops` under `[work]` in the spec";
    match (roof, subject.work(config)) {
        (None, [Some(_), Some(_)]) => format!("For a roofline, {MEASURE}."),
        (None, _) => format!("For a roofline, {STATE}, and {MEASURE}."),
        (Some(roof), [Some(bytes), None]) => format!(
            "With no `flops` under `[work]` there is no roofline. The winner moves {} GB/s, where the device's memory was measured at {} GB/s.",
            units::number(bytes / time),
            units::number(roof.gb_per_s)
        ),
        (Some(_), _) => format!("For a roofline, {STATE}."),
    }
}

fn draw(roof: &Roof, points: &[Point]) -> Markup {
    let ends = |values: &mut dyn Iterator<Item = f64>| {
        values.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
    };
    let [least, most] =
        ends(&mut points.iter().map(|point| point.flops_per_byte).chain([roof.ridge()]));
    let x = Scale::log([least / REACH, most * REACH], [LEFT, RIGHT]);
    let rates = [roof.above(x.value_at(LEFT)), roof.gflop_per_s * 1.3];
    let y = Scale::log(
        ends(&mut points.iter().map(|point| point.gflop_per_s).chain(rates)),
        [BOTTOM, TOP],
    );
    let [start, ridge, end] = [x.value_at(LEFT), roof.ridge(), x.value_at(RIGHT)]
        .map(|intensity| [x.place(intensity), y.place(roof.above(intensity))]);

    let mut plot = vec![y.y_axis("GFLOP/s (log scale)", chart::number_tick)];
    let outline = format!("M{}L{}H{}", xy(start), xy(ridge), tenths(end[0]));
    plot.push(html! {
        path.under d={ (outline) "V" (BOTTOM) "H" (LEFT) "z" } {}
        path.roof d=(outline) {}
    });
    plot.push(x.x_axis("operations per byte (log scale)", chart::number_tick));
    let arithmetic = format!("{} GFLOP/s", units::number(roof.gflop_per_s));
    plot.push(chart::label([RIGHT, end[1] - 6.0], "end name", &arithmetic));
    // Near the ridge, where the points of a kernel that memory limits are not.
    let along = [0, 1].map(|axis| start[axis] + 0.8 * (ridge[axis] - start[axis]));
    let slope = tenths((ridge[1] - start[1]).atan2(ridge[0] - start[0]).to_degrees());
    plot.push(html! {
        text.middle.name transform={ "translate(" (xy(along)) ")rotate(" (slope) ")" } y="-6" {
            (units::number(roof.gb_per_s)) " GB/s"
        }
    });
    // Each label keeps below that of the next faster point, however close the two are.
    let mut highest = f64::MIN;
    for point in points.iter().rev() {
        let [across, up] = [x.place(point.flops_per_byte), y.place(point.gflop_per_s)];
        let (name, rate) = (point.marker.name(), units::number(point.gflop_per_s));
        let roof = y.place(roof.above(point.flops_per_byte));
        plot.push(chart::line([across, up], [across, roof], &format!("rule {name}")));
        let intensity = units::number(point.flops_per_byte);
        plot.push(
            point
                .marker
                .at([across, up], &format!("{rate} GFLOP/s at {intensity} operations per byte")),
        );
        let up = up.max(highest);
        highest = up + 13.0;
        let (offset, side) =
            if across < LEFT.midpoint(RIGHT) { (10.0, "start") } else { (-10.0, "end") };
        plot.push(chart::label(
            [across + offset, up + 4.0],
            &format!("{side} {name}"),
            &format!("{name} {rate}"),
        ));
    }
    chart::svg("The rates of the winner and the baseline under the device's ceilings", &plot)
}

fn caption(
    subject: &Subject,
    plan: &Plan,
    roof: &Roof,
    best: &Point,
    baseline: Option<&Point>,
) -> String {
    let reached = |point: &Point| point.gflop_per_s / roof.above(point.flops_per_byte);
    let is_memory_bound = best.flops_per_byte < roof.ridge();
    let mut text = format!(
        "The winner reaches {} of what {} allows",
        units::share(reached(best)),
        if is_memory_bound { "memory" } else { "arithmetic" }
    );
    text.extend(
        baseline.map(|point| format!(", and the baseline {}", units::share(reached(point)))),
    );
    text += ".";
    let data: u64 = plan.buffers().iter().map(|buffer| buffer.bytes() as u64).sum();
    let is_warm = is_memory_bound && !subject.problem.cold_cache;
    match reached(best) > 1.0 {
        true if is_warm && data <= subject.device.cache_size => format!(
            "{text} It lies above the roof since its {} fit in the device's cache of {}, and the roof is that of main memory.",
            units::bytes(data),
            units::bytes(subject.device.cache_size)
        ),
        true => format!(
            "{text} It lies above the roof: {}`[work]` may overstate the work, or the device was slower when its ceilings were measured.",
            if is_warm { "a cache may hold part of the data, " } else { "" }
        ),
        false => text,
    }
}
