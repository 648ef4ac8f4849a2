//! Declarations, assignments, branches, jumps and helpers.

use super::{Generator, Place, Surroundings, TYPES, is_real};
use rand::RngExt;

const BRANCHES: [&str; 4] =
    ["if @c @b", "if @c @b", "if @c @b else @b", "if @c @b else if @c @b else @b"];
const SWITCHES: [&str; 3] = [
    "switch (@u % 4) { case 0: @b break; case 1: @b case THREE: @b }",
    "switch (@s % 3) { case MINUS_TWO: case 1: @b break; default: @b case 0: @b break; }",
    "switch (m) { default: @b break; case 8: @b }",
];
/// `#` is a `uint4`.
const ON_VECTORS: [&str; 6] = [
    "# += (uint4)((uint)@u, 1u, (uint2)((uint)@u));",
    "#.xy = #.wz * (uint)@u;",
    "# = #.yzwx ^ (# >> 3);",
    "# = # > (uint4)(50u) ? # - 9u : ~#;",
    "# += convert_uint4(convert_uchar4(#) + (uchar)@s);",
    "#++;",
];
/// `#` is a `uint`. Each effect is ordered against all that reads `#`.
const WITH_EFFECTS: [&str; 6] = [
    "if (@c && (# += 3) % 2) @b",
    "if (#++ % 2 || (# ^= 5, @c)) @b",
    "@c ? #-- : (# <<= 1);",
    "TWICE(# = # * 3 + x);",
    "{ uint before = #++; # *= before | 1; }",
    "{ uint *at = &#; *at += @u; at[0] ^= 9; }",
];

impl Generator {
    pub(super) fn block(&mut self) -> String {
        self.scoped(|it| {
            it.here.depth += 1;
            let most = if it.here.depth > 1 { 1 } else { 3 };
            format!("{{\n{}}}\n", it.some(1..=most, Self::statement))
        })
    }

    pub(super) fn statement(&mut self) -> String {
        let may_nest = self.here.depth < 3;
        let text = match self.rng.random_range(0..24) {
            0..4 if may_nest => self.one_of(&BRANCHES),
            4..9 if may_nest && self.here.turns < 20 => self.repetition(),
            9 if may_nest => self.scoped(|it| {
                it.here.depth += 1;
                it.here.jumps.push("break;");
                it.one_of(&SWITCHES)
            }),
            10..13 if !self.here.jumps.is_empty() => {
                let jump = self.pick(&self.here.jumps.clone());
                let pattern =
                    self.pick(&["if (@c && @c) #", "if @c { $ # }", "if @c { $ } else #"]);
                let assignment = self.assignment();
                self.fill(&pattern.replace('#', jump).replace('$', &assignment))
            }
            13 => self.declaration() + &self.assignment(),
            14 if may_nest => self.on_a("uint", &WITH_EFFECTS),
            15 if may_nest => self.call_for_effect(),
            16 if self.here.may_store => self.pick(&ON_VECTORS).replace('#', "quads[i]"),
            17 if self.here.may_store && self.rng.random_ratio(1, 3) => self.atomic(),
            _ => self.assignment(),
        };
        self.fill(&text) + "\n"
    }

    /// One of these patterns, with a variable of this type for its `#`.
    fn on_a(&mut self, ty: &str, patterns: &[&str]) -> String {
        let is_plain = |it: &&Place| it.ty == ty && it.is_writable && !it.text.contains('.');
        let places = Vec::from_iter(self.here.places.iter().filter(is_plain).cloned());
        if places.is_empty() {
            return self.assignment();
        }
        let place = self.pick(&places);
        self.pick(patterns).replace('#', &place.text)
    }

    pub(super) fn declaration(&mut self) -> String {
        let (name, ty) = (self.name("v"), self.pick(&TYPES));
        let value = hole_for(ty);
        let (pattern, places): (String, Vec<(&str, &str)>) = match self.rng.random_range(0..14) {
            0 => (
                "record # = {@s, {@u, 2}, @r};".into(),
                vec![("#.low", "short"), ("#.bits[i & 1]", "uint"), ("#.real", "float")],
            ),
            1 => (format!("{ty} #[3] = {{{value}, 1}};"), vec![("#[0]", ty), ("#[x % 3]", ty)]),
            2 => (
                format!("uint4 # = (uint4)((uint)@u);\n{}", self.pick(&ON_VECTORS)),
                vec![("#.x", "uint"), ("#.s3", "uint")],
            ),
            3 => {
                ("pun #; #.whole = @u;".into(), vec![("#.bytes[1]", "uchar"), ("#.whole", "uint")])
            }
            4 => (format!("{ty} #; if @c # = {value}; else # = 2;"), vec![("#", ty)]),
            5 => (
                format!("const {ty} #_pair[2] = {{{value}, 3}}; {ty} # = #_pair[y & 1];"),
                vec![("#", ty)],
            ),
            6 => {
                let of = self.reach("a", 2 * self.launch.items());
                (format!("{of}2 # = vload2(i, a);"), vec![("#.x", of), ("#.hi", of)])
            }
            9 if !self.is_whole => (
                "float4 # = (float4)((float)@r, 2, (float2)((float)@r));
                if @c # = #.wzyx * (float)@r - #; else #.yx = #.xy + fabs(#).hi;"
                    .into(),
                vec![("#.x", "float"), ("#.s1", "float")],
            ),
            7 | 8 => ("word # = @u;".into(), vec![("#", "uint")]),
            _ => (format!("{ty} # = {value};"), vec![("#", ty)]),
        };
        // Its name is not in scope while its value is made.
        let text = self.fill(&pattern.replace('#', &name));
        places.into_iter().for_each(|(it, ty)| self.add_place(it.replace('#', &name), ty, true));
        text + "\n"
    }

    pub(super) fn assignment(&mut self) -> String {
        let mut places =
            Vec::from_iter(self.here.places.iter().filter(|it| it.is_writable).cloned());
        if self.here.may_store && (places.is_empty() || self.rng.random_ratio(1, 3)) {
            places = vec![self.output()];
        }
        if places.is_empty() {
            return ";".into();
        }
        let Place { text, ty, .. } = self.pick(&places);
        let patterns: &[&str] = match ty {
            _ if is_real(ty) && self.is_whole => &["# = @r;", "# += @r;", "# -= @r;"],
            _ if is_real(ty) => &["# = @r;", "# += @r;", "# = # * 0.5f - @r;", "# *= 0.9;"],
            "uint" | "ulong" => &["# = @s;", "# += @u;", "# = # * 3 + @u;", "# ^= @u;", "# >>= 1;"],
            "int" | "long" => &["# = @s;", "# += @s;", "# -= @s;", "# ^= @s;", "#++;"],
            _ => &["# = @u;", "# += @s;", "# /= 3;", "# |= @s;", "--#;"],
        };
        let pattern = self.pick(patterns).replace('#', &text);
        self.fill(&pattern)
    }

    /// An element that no other work-item touches.
    pub(super) fn output(&mut self) -> Place {
        let counters = self.here.counters.iter().filter(|(_, limit)| *limit <= self.launch.turns);
        let (name, index) = match counters.map(|(name, _)| name.clone()).next_back() {
            Some(k) if self.rng.random() => match self.launch.has_rows {
                true => ("rows", format!("i * m + {k}")),
                false => ("rows", format!("{k} * ITEMS + i")),
            },
            _ => ("own", "i".into()),
        };
        Place {
            text: format!("{name}[{index}]"),
            ty: self.launch.buffer(name).ty,
            is_writable: true,
        }
    }

    /// Defines a helper that changes nothing outside it, and gives a call.
    pub(super) fn call_for_value(&mut self, hole: &str) -> String {
        let (ty, jump) = match hole {
            "s" => ("short", "return @u;"),
            "u" => ("uint", "return @s;"),
            _ => ("float", "return @r;"),
        };
        let name = self.helper(ty, "ushort p, float q", jump, |it| {
            it.add_place("p", "ushort", true);
            it.add_place("q", "float", true);
        });
        self.fill(&format!("{name}(PASSED, @s, @r)"))
    }

    fn call_for_effect(&mut self) -> String {
        let may_store = self.here.may_store;
        let name = self.helper("void", "uint *p, record *r, uint q", "return;", |it| {
            it.here.may_store = may_store;
            it.add_place("(*p)", "uint", true);
            it.add_place("r->low", "short", true);
            it.add_place("q", "uint", true);
        });
        let call = format!("{{ record t = {{1}}; {name}(PASSED, &#, &t, #); # += t.low; }}");
        self.on_a("uint", &[&call])
    }

    fn helper(
        &mut self,
        returns: &str,
        parameters: &str,
        jump: &'static str,
        prepare: impl FnOnce(&mut Self),
    ) -> String {
        let (name, nesting) = (self.name("helper"), std::mem::take(&mut self.nesting));
        let body = self.scoped(|it| {
            let (depth, turns) = (it.here.depth + 1, it.here.turns);
            it.here = Surroundings { jumps: vec![jump], depth, turns, ..Surroundings::default() };
            prepare(it);
            it.some(1..=2, Self::statement) + &it.fill(jump)
        });
        self.nesting = nesting;
        self.helpers += &format!("{returns} {name}(GIVEN, {parameters}) {{\n{body}\n}}\n");
        name
    }
}

/// The hole whose values a variable of this type may take.
pub(super) fn hole_for(ty: &str) -> &'static str {
    match ty {
        "float" | "double" => "@r",
        "uint" | "ulong" => "@u",
        _ => "@s",
    }
}
