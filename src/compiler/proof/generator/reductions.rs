//! Sums in loops, atomics, and trees in local memory.

use super::statements::hole_for;
use super::{Generator, TYPES, is_real};
use rand::RngExt;

/// Each combines the term `$` into `#`. With it comes the total that it makes, if a spec can name that.
type Combination = (&'static str, Option<&'static str>);

const OF_REALS: [Combination; 5] = [
    ("# += $;", Some("sum")),
    ("# = $ + #;", Some("sum")),
    ("# += $;", Some("sum")),
    ("# = fmax(#, $);", Some("max")),
    ("# = fmin($, #);", Some("min")),
];
const OF_INTEGERS: [Combination; 10] = [
    ("# += $;", Some("sum")),
    ("# = # + $;", Some("sum")),
    ("# += $;", Some("sum")),
    ("# = max(#, $);", Some("max")),
    ("# = min(#, $);", Some("min")),
    ("if ($ > #) # = $;", Some("max")),
    ("# = # < $ ? # : $;", Some("min")),
    ("# ^= $;", None),
    ("# |= $;", None),
    ("# &= $;", None),
];
/// The last three are no sums, and must be left in their order.
const IN_LOOPS: [&str; 7] = [
    "# -= $;",
    "if (# < $) # = $;",
    "# = $ <= # ? $ : #;",
    "if @c # += $; else # -= 1;",
    "# = $ - #;",
    "if (# < 9) # += $;",
    "# += $; if (# > 20) # = 0;",
];

/// `STEP(to, from)` combines two terms, and `WAIT` is a barrier. The result is in `cells[0]`.
const TREES: [&str; 6] = [
    "for (int s = get_local_size(0) / 2; s > 0; s >>= 1) { if (l < s) { STEP(cells[l], cells[l + s]) } WAIT; }",
    "for (uint s = 1; s < GROUP; s *= 2) { if (l % (2 * s) == 0 && l + s < GROUP) { STEP(cells[l], cells[l + s]) } WAIT; }",
    "for (int s = 1; s < GROUP; s <<= 1) { int at = 2 * s * l; if (at + s < GROUP) { STEP(cells[at], cells[at + s]) } WAIT; }",
    "int left = GROUP; while (left > 1) { int up = (left + 1) / 2; if (l + up < left) { STEP(cells[l], cells[l + up]) } left = up; WAIT; }",
    "if (l == 0) { for (int s = 1; s < GROUP; s++) { STEP(term, cells[s]) } cells[0] = term; } WAIT;",
    "for (int s = GROUP / 2; s > 0; s /= 2) { if (l < s) { STEP(term, cells[l + s]) cells[l] = term; } WAIT; }",
];
/// These have no race, but miss a term, count one twice, or leave more than the whole.
const NO_TREES: [&str; 3] = [
    "for (int s = GROUP / 2; s > 1; s /= 2) { if (l < s) { STEP(cells[l], cells[l + s]) } WAIT; }",
    "if (l == 0) for (int s = 0; s < GROUP; s++) { STEP(cells[0], cells[s]) } WAIT;",
    "for (int s = 1; s < GROUP; s++) { if (l == 0) { STEP(cells[0], cells[s]) } WAIT; } if (i < w) hashes[i] = cells[l] > 0;",
];

impl Generator {
    fn combination(&mut self, ty: &str) -> Combination {
        self.pick(if is_real(ty) { &OF_REALS } else { &OF_INTEGERS })
    }

    /// A counted loop that combines terms into new variables or an element, and may fill a row.
    pub(super) fn sum(&mut self) -> String {
        let (mut sums, mut text) = (Vec::new(), String::new());
        for _ in 0..self.pick(&[1, 1, 2]) {
            let (name, ty) = (self.name("sum"), self.pick(&TYPES));
            text += &self.fill(&format!("{ty} {name} = {};\n", hole_for(ty)));
            sums.push((name, ty));
        }
        let in_memory = self.rng.random_ratio(1, 5).then(|| self.output());
        let targets =
            Vec::from_iter(sums.iter().cloned().chain(in_memory.map(|it| (it.text, it.ty))));
        let repetition = self.counted_loop(|it| {
            it.here.depth += 1;
            let mut body: String = targets.iter().map(|(sum, ty)| it.term(sum, ty)).collect();
            if it.rng.random_ratio(1, 4) {
                let row = it.output();
                body += &it.fill(&format!("{} += {};\n", row.text, hole_for(row.ty)));
            }
            body
        });
        let around = self.one_of(&["$", "$", "$", "if @c $", "if @c @b else $", "if @c $ else @b"]);
        let (before, after) = around.split_once('$').unwrap_or_default();
        sums.into_iter().for_each(|(name, ty)| self.add_place(name, ty, true));
        format!("{text}{before}{repetition}{after}\n")
    }

    fn term(&mut self, sum: &str, ty: &str) -> String {
        if self.here.turns < 20 && self.rng.random_ratio(1, 8) {
            return self.counted_loop(|it| it.term(sum, ty));
        }
        let pattern = match self.rng.random_ratio(1, 4) {
            true => self.pick(&IN_LOOPS),
            false => self.combination(ty).0,
        };
        // Which of two zeros `fmin` and `fmax` give is left open.
        let value = if pattern.contains("fm") { "@r + 0.0f" } else { hole_for(ty) };
        let (name, check) = (self.name("t"), self.pick(&["", "", "", "if @c "]));
        let step = pattern.replace('#', sum).replace('$', &name);
        self.fill(&format!("{{ const {ty} {name} = {value}; {check}{{ {step} }} }}\n"))
    }

    /// Each element has one operation, so the order does not matter.
    pub(super) fn atomic(&mut self) -> String {
        let call = self.pick(&[
            "atomic_add(counts, @s);",
            "atomic_add(counts, @s);",
            "atomic_inc(&counts[0]);",
            "atomic_sub(counts + 1, @s);",
            "atomic_dec(&counts[m & 1]);",
            "atomic_add(&counts[@s & 1], 2);",
            "atomic_max(&counts[2], @s);",
            "atomic_min(counts + 3, @s);",
            "atomic_xor(masks, (uint)@u);",
            "atomic_and(&masks[1], (uint)@u | 0xFFFF0F0Fu);",
            "atomic_min(&masks[2], (uint)@u);",
            "atomic_or(masks + 3, 1u << (@s & 31));",
        ]);
        match self.rng.random_range(0..4) {
            0 => self.fill(&format!("if @c {call}\n")),
            1 if self.here.turns < 20 => self.counted_loop(|it| it.fill(call)),
            _ => self.fill(call),
        }
    }

    /// Gives a kernel's body, and whether the rewriter may refuse it.
    pub(super) fn tree(&mut self) -> (String, bool) {
        let (ty, group) = (self.pick(&TYPES), self.launch.group[0]);
        let (step, total) = self.combination(ty);
        let work = self.scoped(|it| {
            let work = it.some(0..=1, |it| it.declaration() + &it.statement());
            work + &it.fill(&format!(
                "term = {}{};",
                hole_for(ty),
                if is_real(ty) { " + 0.0f" } else { "" }
            ))
        });
        let mut cells = format!("local {ty} cells[GROUP];");
        if self.rng.random() {
            let argument = format!("{{ local = {} }}", 8 * group);
            self.launch.local_memory = Some((format!("local {ty} *cells"), argument));
            cells.clear();
        }
        let is_tree = self.rng.random_ratio(7, 8);
        let tree = self.pick(if is_tree { &TREES } else { &NO_TREES });
        let outputs = [
            "if (l == 0) partial[get_group_id(0)] = cells[0];",
            "if (!l) partial[get_group_id(0)] = cells[0];",
            "if (l == GROUP - 1) partial[i / GROUP] = cells[0] / 2 + m;",
            "if (l == 0 && cells[0] > 3) atomic_inc(counts);",
        ];
        let output = self.pick(&outputs);
        let groups = self.launch.sizes[0].div_ceil(group);
        let partial = self.launch.buffer("partial");
        (partial.ty, partial.len) = (ty, groups);
        let wants_total = outputs[..2].contains(&output) && self.rng.random_ratio(2, 3);
        self.launch.total = total.filter(|_| wants_total).map(|total| ("partial", total));
        let body = format!(
            "#define GROUP {group}\n#define WAIT barrier(CLK_LOCAL_MEM_FENCE)\n#define STEP(to, from) {}\n\
             {cells}\nconst int i = get_global_id(0), x = i, y = 0, l = get_local_id(0);\n{ty} term = 1;\n\
             {}{{\n{work}\n}}\ncells[l] = term;\nWAIT;\n{tree}\n{output}\n",
            step.replace('#', "to").replace('$', "from"),
            if self.launch.is_rounded { "if (i < w) " } else { "" },
        );
        let misses_terms = !group.is_power_of_two() && tree.contains("/ 2; s > 0");
        (body, !is_tree || misses_terms || (is_real(ty) && !self.is_whole))
    }
}
