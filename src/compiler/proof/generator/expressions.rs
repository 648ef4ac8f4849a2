//! Expressions that change nothing. No signed value overflows, and floats are correctly rounded.

use super::{Generator, Place, is_real};
use rand::RngExt;

const SMALL: [&str; 24] = [
    "clamp(x + @k - 1, 0, w - 1)",
    "min(x + 2, w - 1) + max(y - @k, 0)",
    "(x + w - 1) % w",
    "(x + @k) % w",
    "(short)(@s + @s)",
    "(@s - @s) / 2",
    "(@s * (@s % 50)) % 1000",
    "@s / (@s | 1)",
    "(x % 3 ? @s % (x % 3) : 5)",
    "@s >> (@s & 7)",
    "@s & @s",
    "(uchar)@u",
    "(char)~@s",
    "-(@s / 2)",
    "(int)@c",
    "@c ? @s : @s",
    "LARGER(@s, 3)",
    "min((int)@s, (int)@s)",
    "table[@u % 4]",
    "i + 1 < ITEMS ? (short)(exact[i + 1] > 0) : MINUS_TWO",
    "THREE",
    "-7",
    "'a'",
    "(int)sizeof(record)",
];
const UNSIGNED: [&str; 14] = [
    "@u + @s",
    "@s - @u",
    "@u * @u",
    "@u ^ @s",
    "@u >> @s",
    "@u << 3",
    "@u / (@u | 1)",
    "@u % 7",
    "(ulong)((long)@s * @s)",
    "(word)@s",
    "@c ? @u : @s",
    "rotate((uint)@u, 5u)",
    "0x80000001u",
    "~@u",
];
const REAL: [&str; 10] = [
    "@r + @r",
    "@r - @r",
    "@r * @r",
    "@r * 0.1",
    "@r * 0.3f + @s",
    "-@r",
    "fabs(@r)",
    "(float)@r",
    "@c ? @r : @r",
    "1.1f",
];
const CONDITIONS: [&str; 17] = [
    "x - @k >= 0 && x + @k < w",
    "x == 0 || x == w - 1",
    "2 * x > @k",
    "@s < @s",
    "@s >= @u",
    "@u % 3 == 0",
    "@r > @r",
    "!(@r <= 1)",
    "@c && @c",
    "@c || @c",
    "!@c",
    "@s & 1",
    "i > 0 && exact[i - 1] > 1",
    "i + 2 >= ITEMS || exact[i + 2] < 1",
    "m > 3",
    "x < w - 2",
    "y != 1",
];
/// What every statement can read.
const GIVEN: [&str; 12] = [
    "i",
    "x",
    "y",
    "m",
    "w",
    "COUNT",
    "(int)get_global_id(0)",
    "(int)get_global_size(0)",
    "(int)get_local_id(0)",
    "(int)get_group_id(1)",
    "(int)get_num_groups(0)",
    "(int)get_work_dim()",
];

impl Generator {
    pub(super) fn expression(&mut self, hole: &str) -> String {
        let is_leaf = self.nesting >= 3 || self.rng.random_bool(0.3 + 0.25 * self.nesting as f64);
        self.nesting += 1;
        let text = match hole {
            "r" if self.is_whole => self.whole_term(),
            "k" => self.here.counters.last().map_or("1".into(), |(name, _)| format!("(int){name}")),
            "c" if self.nesting > 3 => self.fill("@s > 2"),
            "c" => self.one_of(&CONDITIONS),
            _ if self.nesting == 1 && self.here.depth < 3 && self.rng.random_ratio(1, 16) => {
                self.call_for_value(hole)
            }
            _ if is_leaf => converted(&self.readable(), hole),
            "s" => self.one_of(&SMALL),
            "u" => self.one_of(&UNSIGNED),
            _ => self.one_of(&REAL),
        };
        self.nesting -= 1;
        format!("({text})")
    }

    /// From -16 to 16.
    fn whole_term(&mut self) -> String {
        match (self.input(), self.input()) {
            (a, b) if is_real(a.ty) && is_real(b.ty) => format!("{} * {}", a.text, b.text),
            (a, _) if is_real(a.ty) => a.text,
            _ => self.fill("(float)(@s % 16)"),
        }
    }

    fn readable(&mut self) -> Place {
        match self.rng.random_range(0..10) {
            0..4 if !self.here.places.is_empty() => self.pick(&self.here.places.clone()),
            4 => Place { text: self.pick(&GIVEN).into(), ty: "short", is_writable: false },
            5 if self.rng.random_ratio(1, 3) => {
                let (text, ty) = (self.pick(&["own[i]", "same[i]"]), self.launch.buffer("own").ty);
                Place { text: text.into(), ty, is_writable: false }
            }
            _ => self.input(),
        }
    }

    /// An element of a buffer that nothing writes.
    pub(super) fn input(&mut self) -> Place {
        let (items, [w, h, _], m) = (self.launch.items(), self.launch.sizes, self.launch.turns);
        let mut indices = vec![
            ("i".to_owned(), items),
            ("i + 1".into(), items + 1),
            ("2 * i".into(), 2 * items - 1),
            ("ITEMS - 1 - i".into(), items),
            ("(uint)x + 4".into(), w + 4),
            ("y".into(), h),
            ("m".into(), m + 1),
            ("(size_t)y * w + x".into(), w * h),
            ("(uchar)(i + 250)".into(), 256),
            ("(exact[i] > 0) + i".into(), items + 1),
        ];
        if !self.here.counters.is_empty() && self.rng.random_ratio(4, 5) {
            let (k, limit) = self.pick(&self.here.counters.clone());
            indices = vec![
                (k.clone(), limit),
                (format!("i * m + {k}"), (items - 1) * m + limit),
                (format!("y * m + {k}"), (h - 1) * m + limit),
                (format!("{k} * ITEMS + i"), limit * items),
                (format!("{k} * w + x"), limit * w),
                (format!("i + {k}"), items - 1 + limit),
            ];
        }
        let ((index, len), name) = (self.pick(&indices), self.pick(&["a", "b"]));
        let text = match self.rng.random_ratio(1, 8) {
            true => format!("(*({name} + ({index})))"),
            false => format!("{name}[{index}]"),
        };
        Place { text, ty: self.reach(name, len), is_writable: false }
    }

    /// Makes a buffer at least so long, and gives its type.
    pub(super) fn reach(&mut self, name: &str, len: usize) -> &'static str {
        let buffer = self.launch.buffer(name);
        buffer.len = buffer.len.max(len);
        buffer.ty
    }
}

fn converted(Place { text, ty, .. }: &Place, hole: &str) -> String {
    let small = match *ty {
        "uchar" | "short" | "ushort" => text.clone(),
        "float" | "double" => format!("(int)({text} > -99 && {text} < 99 ? {text} : 0)"),
        _ => format!("(short){text}"),
    };
    match (hole, *ty) {
        ("s", _) => small,
        ("u", "uint" | "ulong") | ("r", "float" | "double") => text.clone(),
        ("u", "float" | "double") => format!("(uint){small}"),
        ("u", _) => format!("(uint){text}"),
        _ => format!("(float){small}"),
    }
}
