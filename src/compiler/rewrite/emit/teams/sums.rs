//! A shared loop: each member's turns, and how the members' sums are combined.

use super::{MIDDLE, Pass, Teams};
use crate::compiler::front::tree::{Expr, ExprKind};
use crate::compiler::front::types::Type;
use crate::compiler::rewrite::emit::lanes::{Known, Lanes};
use crate::compiler::rewrite::emit::print::{Printer, as_written};
use crate::compiler::rewrite::emit::vectors;
use crate::compiler::rewrite::kernel::{SharedLoop, Sum};

/// The variable that holds one member's share of a sum.
fn own_name(print: Printer<'_>, sum: &Sum) -> String {
    format!("$own_{}", print.name(sum.part))
}

impl Teams<'_> {
    pub(super) fn shared(&mut self, it: &SharedLoop, on: &str) {
        let (print, kernel) = (self.print, self.print.kernel);
        let runs_loop = matches!(self.pass, Pass::Only | Pass::First);
        for sum in &it.sums {
            let (ty, neutral) = (print.type_name(kernel.type_of(sum.part)), self.neutral(sum));
            self.out.line(format!(
                "{ty} {} = {};",
                own_name(self.print, sum),
                print.expr(&neutral, &as_written)
            ));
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
                let own = own_name(self.print, sum);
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
                 ulong $done = min($turns, $part * $share);\n\
                 const ulong $end = min($turns, $done + $share);"
            ));
        } else {
            self.out.lines(&format!("ulong $done = 0;\nconst ulong $end = {turns};"));
        }
        let known = Known {
            print,
            memory: self.memory,
            varying,
            addresses: self.addresses,
            suffixes: &[""],
        };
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
        let (part, ty) =
            (self.print.name(sum.part), self.print.type_name(self.print.kernel.type_of(sum.part)));
        if is_packed {
            let line = self.combined(sum, &format!("{part}[0]"), &format!("{part} $AT_RUN()"));
            self.out.lines(&format!("#if $RUNS > 1\n$EACH_RUN if ($lane > 0) {line}\n#endif"));
        }
        let (count, halves) =
            (if is_packed { "$WIDTH" } else { "$LANES" }, self.emitted.temporary("halves"));
        let line =
            self.combined(sum, &format!("{halves}[$at]"), &format!("{halves}[$at + $reach]"));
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
            own_name(self.print, sum)
        ));
    }

    fn neutral(&self, sum: &Sum) -> Expr {
        sum.combine.neutral(self.print.kernel.type_of(sum.part), self.print.kernel.assumes_finite)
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
                let line =
                    self.combined(sum, &in_tree(sum, ""), &in_tree(sum, " + $reach * $APART"));
                self.out.line(format!("if ($member < $reach) {line}"));
            }
            self.out.close();
            self.out.line("barrier(CLK_LOCAL_MEM_FENCE);");
            sums.iter().for_each(|sum| {
                self.out.line(format!("{} = {};", own(sum), in_tree(sum, " - $member * $APART")))
            });
            self.out.line("#endif");
        }
        for (place, sum) in sums.iter().enumerate() {
            self.out.line(match self.pass {
                Pass::First => format!(
                    "if ($on && $member == 0) $to_{place}[{} * $PARTS + $part] = {};",
                    print.name(self.sharing.item),
                    own(sum)
                ),
                Pass::Middle => {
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
