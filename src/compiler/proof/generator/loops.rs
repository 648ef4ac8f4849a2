//! Loops of every kind.

use super::Generator;
use super::launch::COUNTS;
use rand::RngExt;

/// `#` is the counter, and `$` the body. With each comes the counter's limit, unless that is `m`.
type Pattern = (&'static str, Option<usize>);

/// Their turns can be counted at their start.
const COUNTED: [Pattern; 11] = [
    ("for (int # = 0; # < m; #++) $", None),
    ("for (int # = 0; # < m; #++) $", None),
    ("for (uint # = 0; # < m; ++#) $", None),
    ("for (size_t # = 0; # < m; # += 1) $", None),
    ("for (long # = 1; # <= m - 1; #++) $", None),
    ("for (int # = x % 3; # < m; #++) $", None),
    ("for (int # = 0; # < min(m, i); #++) $", None),
    ("int #; for (# = 2; # < m; #++) $", None),
    ("\n#pragma unroll\nfor (int # = 0; # < 3; #++) $", Some(3)),
    ("for (int # = 0; # < 9; #++) $", Some(9)),
    ("for (int # = 0; # < COUNT; #++) $", Some(COUNTS[1])),
];
const OTHERS: [Pattern; 8] = [
    ("for (int # = m - 1; # >= 0; #--) $", None),
    ("for (uchar # = 0; # < m; # += 2) $", None),
    ("for (int # = 0; # < (@s & 3); #++) $", Some(3)),
    ("for (int # = 0; # < m && @c; #++) $", None),
    ("int # = -1; while (++# < m) $", None),
    ("int # = 0; do $ while (++# < 3 && @c);", Some(3)),
    ("for (int # = 0;; #++) { if (# >= m) break; $ }", None),
    ("for (int # = 0, #_down = 5; # < #_down; #++, #_down--) $", Some(3)),
];

impl Generator {
    pub(super) fn repetition(&mut self) -> String {
        let patterns: &[Pattern] = if self.rng.random() { &COUNTED } else { &OTHERS };
        self.loop_of(patterns, |it| {
            it.here.jumps.extend(["break;", "continue;"]);
            it.block()
        })
    }

    pub(super) fn counted_loop(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        self.loop_of(&COUNTED, body)
    }

    fn loop_of(&mut self, patterns: &[Pattern], body: impl FnOnce(&mut Self) -> String) -> String {
        let m = self.launch.turns;
        let is_short = |(_, limit): &Pattern| self.here.turns * limit.unwrap_or(m) <= 60;
        let short = Vec::from_iter(patterns.iter().copied().filter(is_short));
        let ((pattern, limit), counter) = (self.pick(&short), self.name("k"));
        let pattern =
            pattern.replace('#', &counter).replace(&format!("{counter}pragma"), "#pragma");
        let (head, limit) = (self.fill(&pattern), limit.unwrap_or(m));
        let (mut before, mut first) = (String::new(), String::new());
        let body = self.scoped(|it| {
            it.here.turns *= limit.max(1);
            it.add_place(&counter, "int", false);
            it.here.counters.push((counter, limit));
            if it.rng.random_ratio(1, 4) {
                (before, first) = it.moving_read(limit);
            }
            body(it)
        });
        format!("{{ {before}{} }}", head.replace('$', &format!("{{ {first}{body} }}")))
    }

    /// Gives what declares a pointer or an index, and what reads through it and moves it on.
    fn moving_read(&mut self, limit: usize) -> (String, String) {
        let (items, m) = (self.launch.items(), self.launch.turns);
        let (start, read, len) = self.pick(&[
            ("global const $ *# = b + i * m;", "*#++;", (items - 1) * m + limit),
            ("global const $ *# = &b[i];", "*#; # += ITEMS;", items * limit),
            ("int # = i + 20;", "b[#]; #--;", items + 20),
            ("uint # = x;", "b[#++];", items + limit),
        ]);
        let (ty, moving, value) = (self.reach("b", len.max(items)), self.name("p"), self.name("v"));
        self.reach("b", items * m);
        self.add_place(&value, ty, false);
        let start = start.replace('$', ty).replace('#', &moving);
        (start, format!("const {ty} {value} = {}\n", read.replace('#', &moving)))
    }
}
