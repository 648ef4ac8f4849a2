//! The kernel in which each work-item does several of the original ones.

use super::lanes::{Known, Lanes};
use super::print::{Printer, as_written};
use super::text::Text;
use super::{Emitted, LOCKSTEP, macros, signature, steps, vectors};
use crate::compiler::front::types::Record;
use crate::compiler::rewrite::analysis::addresses::{Addresses, axes_of};
use crate::compiler::rewrite::analysis::memory::{Memory, Roots};
use crate::compiler::rewrite::analysis::varying::Varying;
use crate::compiler::rewrite::kernel::{Given, Kernel, Stmt};
use crate::compiler::rewrite::passes::{components, group_ids, guards, interior, selects};
use crate::compiler::rewrite::simplify::drop_unused;

pub use super::steps::MOST_UNROLLED;

pub const SUFFIXES: [&str; 3] = ["_X", "_Y", "_Z"];

/// `kernel` gets the variables that this adds.
pub fn emit(kernel: &mut Kernel, records: &[Record], given: &Given) -> Emitted {
    let mut alone = [group_ids(kernel), kernel.body.clone()].concat();
    drop_unused(&mut alone);
    let ids: Vec<_> = kernel.axes.iter().map(|axis| axis.id).collect();
    let varying_in =
        |body: &[Stmt]| Varying::of(body, ids.iter().zip([1, 2, 4]).map(|(&id, axis)| (id, axis)));
    let memory = Memory::of(&Kernel { body: alone.clone(), ..kernel.clone() });
    let varying = varying_in(&alone);
    let mut body = interior::run(kernel, alone.clone(), &memory, &varying, given);
    guards::run(&mut body, &memory, &varying);
    components::run(kernel, &mut body, &varying);
    drop_unused(&mut body);
    let varying = varying_in(&body);
    selects::run(kernel, &mut body, &varying);

    let kernel = &Kernel { body, ..kernel.clone() };
    let (memory, varying) = (&Memory::of(kernel), [varying_in(&kernel.body)]);
    let axes = axes_of(&varying);
    let addresses = &Addresses::of(kernel, memory, &axes, &ids);
    let (print, suffixes) = (Printer { kernel, records }, &SUFFIXES[..ids.len()]);
    let mut emitted =
        Emitted { shape: LOCKSTEP, constants: addresses.shaping.clone(), ..Emitted::default() };
    let known = Known { print, memory, varying: &varying[0], addresses, suffixes };
    let mut lanes = Lanes::new(known, &kernel.body, &ids, &mut emitted);
    for (axis, (&id, suffix)) in ids.iter().zip(suffixes).enumerate() {
        lanes.declare(id);
        let (id, lower) = (lanes.expr(&kernel.read(id)), suffix.to_lowercase());
        lanes.out.line(known.each(1 << axis, &format!("{id} = $first{lower} $OFFSET{suffix}();")));
    }
    let guards = lanes.list(&kernel.body);
    lanes.out.line("return;");
    (0..guards).for_each(|_| lanes.out.close());
    let together = lanes.out;

    let mut out = Text::default();
    for suffix in suffixes {
        out.lines(&macros::axis(suffix, &format!("$GROUP{suffix}")));
    }
    if emitted.steps_weight > 0 {
        out.lines(steps::MACROS);
        out.lines(&macros::width(steps::SUFFIX, "$STEPS"));
    }
    out.lines(&macros::aligned(&emitted.vectors));
    out.line("");
    out.open(signature(print, &kernel.name, "$SIZE_0, $SIZE_1, $SIZE_2", &Roots::new(), &[]));
    entry(print, &emitted, &mut out);
    out.append(together);
    out.close();
    out.line("// At an edge, each of the original work-items runs alone.");
    each_alone(print, &alone, &mut out);
    out.close();
    Emitted { text: out.finish(), ..emitted }
}

/// Opens the block in which the lanes run together.
fn entry(print: Printer<'_>, emitted: &Emitted, out: &mut Text) {
    let mut inside = Vec::new();
    out.line("// The original work-items that this one does are its lanes. They run together if they all fit.");
    for (axis, s) in print.kernel.axes.iter().zip(SUFFIXES) {
        let first = format!("$first{}", s.to_lowercase());
        out.line(format!(
            "const int {first} = get_group_id($AXIS{s}) * ($GROUP{s} * $LANES{s}) + get_local_id($AXIS{s}) * $WIDTH{s};"
        ));
        inside.push(format!("{first} + $SPAN{s} <= {}", print.name(axis.items)));
    }
    out.line(format!("int $fits = {};", inside.join(" && ")));
    out.lines(&vectors::alignment_checks(print.kernel, emitted, "$fits"));
    let for_constants = |out: &mut Text, line: &dyn Fn(&str, String) -> String| {
        if !emitted.constants.is_empty() {
            out.line("#if $CONSTANTS");
            for &id in &emitted.constants {
                out.line(line(print.name(id), print.type_name(print.kernel.type_of(id))));
            }
            out.line("#endif");
        }
    };
    for_constants(out, &|name, _| format!("$fits &= {name} == $FIXED_{name};"));
    out.open("if ($fits)");
    for_constants(out, &|name, ty| format!("const {ty} {name} = $FIXED_{name};"));
}

fn each_alone(print: Printer<'_>, body: &[Stmt], out: &mut Text) {
    let axes = &print.kernel.axes;
    for (axis, suffix) in axes.iter().zip(SUFFIXES).rev() {
        let (lower, id) = (suffix.to_lowercase(), print.name(axis.id));
        out.open(format!("$SLOW_LOOP{suffix}()"));
        out.line(format!("const int {id} = $first{lower} $OFFSET{suffix}();"));
    }
    let inside =
        axes.iter().map(|axis| format!("{} < {}", print.name(axis.id), print.name(axis.items)));
    print.branch(&inside.collect::<Vec<_>>().join(" && "), body, &[], &as_written, out);
    axes.iter().for_each(|_| out.close());
}
