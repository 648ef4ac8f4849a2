//! The kernels in which a team of work-items shares the loops of each item.
//!
//! Every member computes the item's private values, and the first has its effects. No barrier stands
//! under a condition: a branch around a shared loop becomes a flag that each of its statements tests.

mod sums;

use super::print::{Printer, as_written};
use super::text::Text;
use super::{Emitted, TEAMS, macros, signature};
use crate::compiler::front::tree::ExprKind;
use crate::compiler::front::types::Record;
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
        self.place();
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

    /// Declares which item a work-item helps with, and as which member of its team.
    fn place(&mut self) {
        let (print, item) = (self.print, self.print.name(self.sharing.item));
        let count = self.sharing.count(|axis| print.name(print.kernel.axes[axis].items).into());
        let count = count.replace("//", "/");
        self.out.lines(
            "#if $INTERLEAVED\n\
             const int $team = get_group_id(0) * $TEAMS + get_local_id(0) % $TEAMS, $member = get_local_id(0) / $TEAMS;\n\
             #else\n\
             const int $team = get_global_id(0) / $TEAM, $member = get_local_id(0) % $TEAM;\n\
             #endif",
        );
        let (own, on) = match self.pass {
            Pass::Middle => (format!("$team / {MIDDLE}"), format!("{item} < {count}")),
            _ if !self.is_parted() => ("$team".into(), format!("{item} < {count}")),
            _ if count == "1" => ("0, $part = $team".into(), "$part < $PARTS".into()),
            // Neighbouring teams do the same part of neighbouring items.
            _ => (format!("$team % ({count}), $part = $team / ({count})"), "$part < $PARTS".into()),
        };
        self.out.lines(&format!("const int {item} = {own};\nconst bool $on = {on};"));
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
}
