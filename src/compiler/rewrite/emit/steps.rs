//! Loops that all lanes share: several turns at a time, with loads along the loop, or unrolled whole.

use super::lanes::Lanes;
use super::{LOCKSTEP, ShortLoop};
use crate::compiler::front::tree::{Expr, VariableId};
use crate::compiler::rewrite::analysis::form::Form;
use crate::compiler::rewrite::analysis::loops::{Counted, counted};
use crate::compiler::rewrite::analysis::memory::{assigned, overlap};
use crate::compiler::rewrite::kernel::{self, Loop, Stmt};
use std::collections::BTreeMap;

/// The most turns of a loop that is unrolled whole.
pub const MOST_UNROLLED: i32 = 17;
/// The most expressions in an address that is worked out ahead.
const MOST_NODES: usize = 100;

pub const SUFFIX: &str = "_STEPS";
pub const MACROS: &str =
    "#define $EACH_STEP _Pragma(\"unroll\") for (int $step = 0; $step < $STEPS; $step++)\n";

fn height(list: &[Stmt]) -> usize {
    let own = |stmt: &Stmt| {
        let inner = stmt.lists().into_iter().map(|list| height(list)).max().unwrap_or(0);
        inner + usize::from(matches!(stmt, Stmt::Loop(_)))
    };
    list.iter().map(own).max().unwrap_or(0)
}

impl Lanes<'_> {
    pub fn uniform_loop(&mut self, it: &Loop) {
        let counted = counted(it, self.memory).filter(|_| self.emitted.shape == LOCKSTEP);
        let turns = counted.as_ref().zip(self.addresses.reach(it));
        let turns =
            turns.map(|(counted, reach)| reach.plus(&Form::number(counted.includes_end.into())));
        let known = turns.as_ref().and_then(Form::as_number);
        let around = self.nest.len();
        let short =
            turns.filter(|_| known.is_none_or(|turns| turns <= MOST_UNROLLED)).map(|turns| {
                self.nest.push(self.emitted.short_loops.len());
                let (height, nest) = (1 + height(&it.body), self.nest.clone());
                self.emitted.short_loops.push(ShortLoop { turns, height, nest });
                format!("$SHORT_{}", self.emitted.short_loops.len())
            });
        let is_straight = |stmt: &Stmt| match stmt {
            Stmt::If(..) => self.varying.of_head(stmt) == 0,
            other => !matches!(other, Stmt::Loop(_)),
        };
        let stepped = counted.filter(|_| {
            kernel::statements(&it.body).all(is_straight) && known.is_none_or(|turns| turns >= 8)
        });
        let start =
            it.start.first().and_then(|start| self.print.simple(start, &|it| self.in_lane(it)));
        let mut start = start.unwrap_or_default();
        if let Some(counted) = &stepped {
            if !start.is_empty() {
                self.out.line(std::mem::take(&mut start) + ";");
            }
            self.out.line(format!(
                "#if $STEPS > 1{}",
                short.iter().map(|it| format!(" && !{it}")).collect::<String>()
            ));
            let weight = self.emitted.weight;
            self.steps(it, counted);
            self.emitted.steps_weight +=
                std::mem::replace(&mut self.emitted.weight, weight) - weight;
            self.out.line("#endif");
        }
        // What is left after the steps is not worth unrolling.
        let hints =
            [(short, "unroll"), (stepped.as_ref().map(|_| "$STEPS > 1".into()), "unroll 1")];
        let mut directive = "#if";
        for (condition, hint) in
            hints.into_iter().filter_map(|(condition, hint)| Some((condition?, hint)))
        {
            self.out.lines(&format!("{directive} {condition}\n#pragma {hint}"));
            directive = "#elif";
        }
        if let Some(hint) = &it.hint {
            self.out.lines(&format!(
                "{}#pragma {hint}",
                if directive == "#if" { "" } else { "#else\n" }
            ));
        }
        if directive != "#if" {
            self.out.line("#endif");
        }
        self.plain_loop(it, &start);
        self.nest.truncate(around);
    }

    /// Makes as many turns as `STEPS` divides.
    fn steps(&mut self, it: &Loop, counted: &Counted<'_>) {
        let (turns, left) = (counted.turns(counted.counter), self.emitted.temporary("left"));
        let first = self.print.declarator(&turns.ty.clone().into(), &left);
        // The loads of the second round can then start during the first.
        self.out.lines("#if $PAIRED\n#pragma unroll 2\n#endif");
        self.out.open(format!(
            "for ({first} = {}; {left} >= $STEPS; {left} -= $STEPS)",
            self.expr(&turns)
        ));
        let before = self.loaded.clone();
        for (load, at_top) in self.loads_along(it) {
            let Some(turn) = self.addresses.turn(it) else { break };
            let Some((get, _)) = self.vector(load, turn, SUFFIX) else { continue };
            let axes = self.varying.of_expr(&at_top);
            let to = self.array(&self.name_for(load), &load.ty, axes, "[$STEPS]");
            let from = self.at_first(&at_top, 0);
            self.out.line(self.each(axes, &format!("$PUT{SUFFIX}({to}[0], {get}({from}));")));
            self.loaded.insert(load, to + "[$step]");
        }
        self.out.open("$EACH_STEP");
        self.list(&it.body);
        self.out.close();
        self.out.close();
        self.loaded = before;
    }

    /// The loads that every turn makes and that are not vectors across lanes, each with the same access
    /// in terms of the values at the top of the turn.
    fn loads_along<'l>(&self, it: &'l Loop) -> Vec<(&'l Expr, Expr)> {
        let written = self.memory.written_in(&it.body);
        // What each variable that the turn has set so far holds, where that can be said.
        let mut values = BTreeMap::<VariableId, Option<Expr>>::new();
        let at_top = |expr: &Expr, values: &BTreeMap<VariableId, Option<Expr>>| {
            let is_known = |id| {
                !self.memory.escaping.contains(&id) && values.get(&id).is_none_or(Option::is_some)
            };
            let mut moved = expr.variables().all(is_known).then(|| expr.clone())?;
            moved.replace(&mut |it| values.get(&it.variable()?)?.clone());
            (moved.nodes().count() <= MOST_NODES).then_some(moved)
        };
        let mut found = Vec::new();
        for stmt in &it.body {
            let read = stmt.exprs().into_iter().skip(matches!(stmt, Stmt::Assign(..)).into());
            for load in read.flat_map(Expr::certain_loads) {
                if self.contiguous_axis(load).is_none()
                    && !load.parts.iter().any(Expr::touches_memory)
                    && !overlap(&[self.memory.around(load)].into(), &written)
                {
                    found.extend(at_top(load, &values).map(|moved| (load, moved)));
                }
            }
            let set = match stmt {
                Stmt::Declare(id, Some(value)) => Some((*id, value)),
                Stmt::Assign(target, value) => target.variable().map(|id| (id, value)),
                _ => None,
            };
            let set = set.filter(|(_, value)| !value.touches_memory()).and_then(|(id, value)| {
                let ty = self.print.kernel.type_of(id);
                let is_castable = ty.is_integer() || ty.pointee().is_some();
                Some((id, at_top(value, &values).filter(|_| is_castable)?.cast(ty)))
            });
            let changed =
                assigned(stmt.as_list()).into_iter().chain(kernel::declared(stmt.as_list()));
            values.extend(changed.map(|id| (id, None)));
            values.extend(set.map(|(id, value)| (id, Some(value))));
        }
        found
    }
}
