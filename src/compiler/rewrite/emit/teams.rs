//! The kernels in which a team of work-items shares the loops of each item.
//!
//! Every member computes the item's private values, and the first has its effects. No barrier stands
//! under a condition: a branch around a shared loop becomes a flag that each of its statements tests.

use super::lanes::{Known, Lanes};
use super::print::{Printer, as_written};
use super::text::Text;
use super::{Emitted, TEAMS, macros, signature, vectors};
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::{Record, Type};
use crate::compiler::rewrite::analysis::addresses::{Addresses, axes_of};
use crate::compiler::rewrite::analysis::memory::{Memory, Root, Roots, overlap};
use crate::compiler::rewrite::analysis::varying::Varying;
use crate::compiler::rewrite::kernel::{self, SharedLoop, Stmt, Sum};
use crate::compiler::rewrite::passes::split::has_shared;
use crate::compiler::rewrite::passes::{Shares, Sharing, selects};

/// How many results the middle one of three passes leaves for each item.
pub const MIDDLE: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Only,
    /// Stops after the shared loop, and leaves each team's sums in scratch buffers.
    First,
    Middle,
    /// Reads those in place of the loop.
    Last,
}

struct Teams<'a> {
    print: Printer<'a>,
    sharing: &'a Sharing,
    memory: &'a Memory,
    /// For each shared loop.
    varying: &'a [Varying],
    addresses: &'a Addresses<'a>,
    emitted: Emitted,
    out: Text,
    pass: Pass,
    /// How many shared loops this pass has been through.
    loops: usize,
    /// The buffers that were used, and written, since the last barrier.
    used: Roots,
    written: Roots,
}

fn own_name(print: Printer<'_>, sum: &Sum) -> String {
    format!("$own_{}", print.name(sum.part))
}

fn varying_in(it: &SharedLoop) -> Varying {
    Varying::of(&it.body, it.sums.iter().map(|sum| sum.part).chain([it.counter]).map(|id| (id, 1)))
}

/// `sharing` gets the variables that this adds.
pub fn emit(sharing: &mut Sharing, records: &[Record]) -> Emitted {
    let mut body = std::mem::take(&mut sharing.kernel.body);
    kernel::edit(&mut body, &mut |stmt| {
        if let Stmt::Shared(it) = stmt {
            let varying = varying_in(it);
            selects::run(&mut sharing.kernel, &mut it.body, &varying);
        }
    });
    sharing.kernel.body = body;
    let (sharing, kernel) = (&*sharing, &sharing.kernel);
    let varying: &Vec<Varying> = &sharing.loops().map(varying_in).collect();
    let (memory, axes) = (&Memory::of(kernel), axes_of(varying));
    let addresses = &Addresses::of(kernel, memory, &axes, &[]);
    let (print, (emitted, out, used, written)) = (Printer { kernel, records }, Default::default());
    let pass = Pass::Only;
    let mut teams = Teams {
        print,
        sharing,
        memory,
        varying,
        addresses,
        emitted,
        out,
        pass,
        loops: 0,
        used,
        written,
    };
    teams.emitted.shape = TEAMS;
    if sharing.staged_sums().is_empty() {
        teams.kernel(Pass::Only);
    } else {
        let passes = [
            ("== 1", Pass::Only),
            ("> 1", Pass::First),
            ("== 3", Pass::Middle),
            ("> 1", Pass::Last),
        ];
        for (when, pass) in passes {
            teams.out.line(format!("#if $PASSES {when}"));
            teams.kernel(pass);
            teams.out.line("#endif");
        }
    }
    let above = macros::axis("", "$TEAM") + &macros::aligned(&teams.emitted.vectors);
    let text = format!("{above}#define $TILE ($TEAM * $LANES)\n{}", teams.out.finish());
    Emitted { text, ..teams.emitted }
}

impl Teams<'_> {
    fn is_parted(&self) -> bool {
        self.pass == Pass::First || self.sharing.kind == Shares::Atomics
    }

    fn kernel(&mut self, pass: Pass) {
        (self.pass, self.loops, self.used, self.written) = (pass, 0, Roots::new(), Roots::new());
        let (print, kernel, sums) = (self.print, self.print.kernel, self.sharing.staged_sums());
        let (name, scratch): (_, &[&str]) = match pass {
            Pass::Only => (kernel.name.clone(), &[]),
            Pass::First => ("$first_pass".into(), &["to"]),
            Pass::Middle => ("$middle_pass".into(), &["from", "to"]),
            Pass::Last => ("$last_pass".into(), &["from"]),
        };
        let pointers = scratch.iter().flat_map(|role| {
            let pointer = move |(place, sum): (usize, &Sum)| {
                format!("global {} *${role}_{place}", print.type_name(kernel.type_of(sum.part)))
            };
            sums.iter().enumerate().map(pointer)
        });
        let written = self.memory.written_in(&kernel.body);
        self.out.line("");
        self.out.open(signature(
            print,
            &name,
            "$TEAM * $TEAMS, 1, 1",
            &written,
            &pointers.collect::<Vec<_>>(),
        ));
        self.out.line("#if $TEAM > 1");
        for sum in self.sharing.loops().flat_map(|it| &it.sums) {
            let ty = print.type_name(kernel.type_of(sum.part));
            self.out.line(format!("local {ty} $tree_{}[$TEAM * $TEAMS];", print.name(sum.part)));
        }
        self.out.line("#endif");
        self.out
            .line("const int $team = get_global_id(0) / $TEAM, $member = get_local_id(0) % $TEAM;");
        let per_item = match pass {
            Pass::Middle => format!(" / {MIDDLE}"),
            _ if self.is_parted() => " / $PARTS".into(),
            _ => String::new(),
        };
        let item = print.name(self.sharing.item);
        self.out.line(format!("const int {item} = $team{per_item};"));
        let count = self
            .sharing
            .count(|axis| print.name(kernel.axes[axis].items).into())
            .replace("//", "/");
        self.out.line(format!("const bool $on = {item} < {count};"));
        if let (Shares::Total { buffer, neutral, group }, Pass::Only | Pass::First) =
            (&self.sharing.kind, pass)
        {
            let (buffer, items) = (print.name(*buffer), print.name(kernel.axes[0].items));
            self.out.lines(&format!(
                "// The total goes into the first element, so the others must change nothing.\n\
                 for (size_t $other = get_global_id(0) + 1; $other < {items} / {group}; $other += get_global_size(0))\n    \
                     {buffer}[$other] = {};",
                print.expr(neutral, &as_written)
            ));
        }
        match self.sharing.loops().next().filter(|_| pass == Pass::Middle) {
            Some(it) => self.shared(it, "$on"),
            None => self.list(&kernel.body, "$on", true),
        }
        self.out.close();
    }

    /// `on` says whether an item runs these statements. `is_last` if no shared loop follows them.
    fn list(&mut self, list: &[Stmt], on: &str, is_last: bool) {
        for (place, stmt) in list.iter().enumerate() {
            if self.pass == Pass::First && self.loops > 0 {
                return;
            }
            if is_last && !has_shared(&list[place..]) {
                self.wait_for(&list[place..]);
                return self.under(&format!("{on} && $member == 0"), &list[place..]);
            }
            let is_last = is_last && !has_shared(&list[place + 1..]);
            match stmt {
                Stmt::If(condition, then, otherwise) if has_shared(stmt.as_list()) => {
                    self.wait_for(&[Stmt::Guard(condition.clone())]);
                    let taken = self.emitted.temporary("on");
                    let condition = self.print.factor(condition, &as_written);
                    self.out.line(format!("const bool {taken} = {on} && {condition};"));
                    self.list(then, &taken, is_last);
                    self.list(otherwise, &format!("{on} && !{taken}"), is_last);
                }
                _ => {
                    self.wait_for(stmt.as_list());
                    self.statement(stmt, on);
                }
            }
        }
    }

    fn statement(&mut self, stmt: &Stmt, on: &str) {
        match stmt {
            Stmt::Shared(it) => self.shared(it, on),
            Stmt::Declare(id, Some(value))
                if !value.cannot_fault() && value.kind != ExprKind::List =>
            {
                self.out.line(self.print.open_declaration(*id, "") + ";");
                self.out.line(format!(
                    "if ({on}) {} = {};",
                    self.print.name(*id),
                    self.print.expr(value, &as_written)
                ));
            }
            Stmt::Declare(..) => self.print.list(stmt.as_list(), &as_written, &mut self.out),
            _ if self.memory.has_effects(stmt.as_list()) => {
                self.under(&format!("{on} && $member == 0"), stmt.as_list());
            }
            _ => self.under(on, stmt.as_list()),
        }
    }

    fn under(&mut self, condition: &str, list: &[Stmt]) {
        self.print.branch(condition, list, &[], &as_written, &mut self.out);
    }

    /// Puts a barrier before statements that one member must not start while another is behind.
    fn wait_for(&mut self, list: &[Stmt]) {
        let shared = |roots: Roots| {
            roots.into_iter().filter(|root| !matches!(root, Root::Variable(_))).collect()
        };
        let (used, written): (Roots, Roots) =
            (shared(self.memory.used_in(list)), shared(self.memory.written_in(list)));
        if overlap(&used, &self.written) || overlap(&written, &self.used) {
            self.out.lines("#if $TEAM > 1\nbarrier(CLK_GLOBAL_MEM_FENCE);\n#endif");
            (self.used, self.written) = Default::default();
        }
        self.used.extend(used);
        self.written.extend(written);
    }

    fn shared(&mut self, it: &SharedLoop, on: &str) {
        let (print, kernel) = (self.print, self.print.kernel);
        let runs_loop = matches!(self.pass, Pass::Only | Pass::First);
        for sum in &it.sums {
            let (ty, neutral) = (print.type_name(kernel.type_of(sum.part)), self.neutral(sum));
            self.out.line(format!("{ty} {} = {};", self.own(sum), print.expr(&neutral, &as_written)));
        }
        self.out.open(format!("if ({on})"));
        if runs_loop {
            self.turns(it);
        } else {
            let count = if self.pass == Pass::Last {
                "$LEFT_OVER".into()
            } else {
                format!("($PARTS / {MIDDLE})")
            };
            self.out.open(format!("for (int $at = $member; $at < {count}; $at += $TEAM)"));
            for (place, sum) in it.sums.iter().enumerate() {
                let own = self.own(sum);
                self.out.line(self.combined(
                    sum,
                    &own,
                    &format!("$from_{place}[$team * {count} + $at]"),
                ));
            }
            self.out.close();
        }
        self.out.close();
        self.gather(&it.sums);
        self.loops += 1;
    }

    /// The team does whole tiles in lockstep, and then what is left turn by turn.
    fn turns(&mut self, it: &SharedLoop) {
        let (print, varying) = (self.print, &self.varying[self.loops]);
        let (ty, counter) =
            (print.type_name(print.kernel.type_of(it.counter)), print.name(it.counter));
        let turns = print.expr(&it.turns, &as_written);
        self.out.line(format!("const {ty} $start = {};", print.expr(&it.first, &as_written)));
        if self.is_parted() {
            self.out.lines(&format!(
                "const ulong $turns = {turns};\n\
                 const ulong $share = ($turns + (ulong)$PARTS * $TILE - 1) / ((ulong)$PARTS * $TILE) * $TILE;\n\
                 ulong $done = min($turns, $team % $PARTS * $share);\n\
                 const ulong $end = min($turns, $done + $share);"
            ));
        } else {
            self.out.lines(&format!("ulong $done = 0;\nconst ulong $end = {turns};"));
        }
        let known = Known { print, memory: self.memory, varying, addresses: self.addresses, suffixes: &[""] };
        let neutrals: Vec<Expr> = it.sums.iter().map(|sum| self.neutral(sum)).collect();
        // A counter that starts at 0 and fits an `int` rises as an ID does.
        let is_id = it.first.literal() == Some(0) && *print.kernel.type_of(it.counter) == Type::INT;
        let ids = if is_id { &[it.counter][..] } else { &[] };
        let mut lanes = Lanes::new(known, &it.body, ids, &mut self.emitted);
        for (sum, neutral) in it.sums.iter().zip(&neutrals) {
            lanes.declare(sum.part);
            lanes.assign(&print.kernel.read(sum.part), neutral);
        }
        lanes.out.open("for (; $fits && $done + $TILE <= $end; $done += $TILE)");
        lanes.declare(it.counter);
        let first = format!("({ty})($start + $done + $member * $WIDTH)");
        lanes.out.line(known.each(1, &format!("{counter} $AT() = {first} $OFFSET();")));
        lanes.list(&it.body);
        lanes.out.close();
        let (together, packed) = (lanes.out, lanes.packed);
        self.out.line("int $fits = 1;");
        self.out.lines(&vectors::alignment_checks(print.kernel, &self.emitted, "$fits"));
        self.out.append(together);
        it.sums.iter().for_each(|sum| self.fold(sum, packed.contains(&sum.part)));
        self.out.open("for ($done += $member; $done < $end; $done += $TEAM)");
        self.out.line(format!("const {ty} {counter} = $start + $done;"));
        let own = |expr: &Expr| {
            let sum = it.sums.iter().find(|sum| expr.variable() == Some(sum.part))?;
            Some(own_name(print, sum))
        };
        print.list(&it.body, &own, &mut self.out);
        self.out.close();
    }

    /// Combines the lanes of a sum: vector with vector, and then half with half.
    fn fold(&mut self, sum: &Sum, is_packed: bool) {
        let (part, ty) = (self.print.name(sum.part), self.print.type_name(self.print.kernel.type_of(sum.part)));
        if is_packed {
            let line = self.combined(sum, &format!("{part}[0]"), &format!("{part} $AT_RUN()"));
            self.out.lines(&format!("#if $RUNS > 1\n$EACH_RUN if ($lane > 0) {line}\n#endif"));
        }
        let (count, halves) = (if is_packed { "$WIDTH" } else { "$LANES" }, self.emitted.temporary("halves"));
        let line = self.combined(sum, &format!("{halves}[$at]"), &format!("{halves}[$at + $reach]"));
        self.out.lines(&format!(
            "{ty} {halves}[{count}];\n\
             #pragma unroll\n\
             for (int $at = 0; $at < {count}; $at++) {halves}[$at] = (({ty} *)&{part})[$at];\n\
             #pragma unroll\n\
             for (int $reach = {count} / 2; $reach > 0; $reach /= 2) {{\n    \
                 #pragma unroll\n    \
                 for (int $at = 0; $at < {count} / 2; $at++) if ($at < $reach) {line}\n\
             }}\n\
             {} = {halves}[0];",
            self.own(sum)
        ));
    }

    fn neutral(&self, sum: &Sum) -> Expr {
        sum.combine.neutral(self.print.kernel.type_of(sum.part), self.print.kernel.assumes_finite)
    }

    /// The variable that holds one member's share of a sum.
    fn own(&self, sum: &Sum) -> String {
        own_name(self.print, sum)
    }

    /// Combines the members' sums, and hands them on.
    fn gather(&mut self, sums: &[Sum]) {
        let print = self.print;
        let in_tree =
            |sum: &Sum, at: &str| format!("$tree_{}[get_local_id(0){at}]", print.name(sum.part));
        let own = |sum: &Sum| own_name(print, sum);
        if !sums.is_empty() {
            self.out.line("#if $TEAM > 1");
            sums.iter()
                .for_each(|sum| self.out.line(format!("{} = {};", in_tree(sum, ""), own(sum))));
            self.out.open("for (int $reach = $TEAM / 2; $reach > 0; $reach /= 2)");
            self.out.line("barrier(CLK_LOCAL_MEM_FENCE);");
            for sum in sums {
                let line = self.combined(sum, &in_tree(sum, ""), &in_tree(sum, " + $reach"));
                self.out.line(format!("if ($member < $reach) {line}"));
            }
            self.out.close();
            self.out.line("barrier(CLK_LOCAL_MEM_FENCE);");
            sums.iter().for_each(|sum| {
                self.out.line(format!("{} = {};", own(sum), in_tree(sum, " - $member")))
            });
            self.out.line("#endif");
        }
        for (place, sum) in sums.iter().enumerate() {
            self.out.line(match self.pass {
                Pass::First | Pass::Middle => {
                    format!("if ($on && $member == 0) $to_{place}[$team] = {};", own(sum))
                }
                _ => {
                    let (whole, ty) =
                        (print.kernel.read(sum.whole), print.kernel.type_of(sum.part));
                    let value =
                        sum.combine.apply(whole.clone().cast(ty), self.literal(sum, &own(sum)));
                    print.assignment(&whole, &value, &as_written) + ";"
                }
            });
        }
    }

    fn literal(&self, sum: &Sum, text: &str) -> Expr {
        Expr::leaf(ExprKind::Literal(text.into()), self.print.kernel.type_of(sum.part).clone())
    }

    /// The statement that combines `term` into `target`.
    fn combined(&self, sum: &Sum, target: &str, term: &str) -> String {
        let target = self.literal(sum, target);
        let value = sum.combine.apply(target.clone(), self.literal(sum, term));
        self.print.assignment(&target, &value, &as_written) + ";"
    }
}
