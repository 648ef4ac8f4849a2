//! Random kernels that have no race and no undefined behaviour, each with its spec.
//!
//! A work-item `i` writes only elements of its own. Each buffer is as long as the original needs, and
//! no longer. Text is made from patterns, in which `@` and a letter is a hole:
//!
//! | hole | is filled with |
//! | --- | --- |
//! | `@s` | a value of 17 bits at most, as an `int` |
//! | `@u` | an unsigned value of 32 or 64 bits |
//! | `@r` | a `float` or a `double` |
//! | `@c` | a condition |
//! | `@k` | the innermost counter, or 1 |
//! | `@b` | statements, in braces |

mod expressions;
mod launch;
mod loops;
mod reductions;
mod statements;

use super::Rng;
use launch::Launch;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const TYPES: [&str; 13] = [
    "float", "float", "float", "double", "int", "int", "uint", "uint", "ulong", "long", "uchar",
    "short", "ushort",
];

const PREAMBLE: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define TWICE(statement) do { statement; statement; } while (0)
typedef uint word;
typedef struct { short low; uint bits[2]; float real; } record;
typedef union { uint whole; uchar bytes[4]; } pun;
enum { THREE = 3, MINUS_TWO = -2 };
constant short table[4] = {7, -300, 0, 12};
";

pub(crate) struct Case {
    pub family: &'static str,
    pub source: String,
    pub spec: String,
    /// Whether it is of a kind that the rewriter need not take.
    pub may_be_refused: bool,
}

/// Something that an expression can read.
#[derive(Clone)]
struct Place {
    text: String,
    ty: &'static str,
    is_writable: bool,
}

/// What the statement at hand can see and do.
#[derive(Clone, Default)]
struct Surroundings {
    places: Vec<Place>,
    /// Each is at least 0, and less than its number.
    counters: Vec<(String, usize)>,
    /// The patterns of the jumps that may stand here.
    jumps: Vec<&'static str>,
    may_store: bool,
    /// How many blocks are around it.
    depth: usize,
    /// How often it may run.
    turns: usize,
}

struct Generator {
    rng: Rng,
    launch: Launch,
    /// Whether sums may be reordered. Every term is then a small whole number.
    is_whole: bool,
    here: Surroundings,
    /// The definitions of the helpers.
    helpers: String,
    names: usize,
    /// How many holes are being filled around the one at hand.
    nesting: usize,
}

impl Case {
    pub fn random(seed: u64) -> Case {
        let mut rng = Rng::seed_from_u64(seed);
        let family = ["statements", "sums", "statements", "trees", "statements", "sums", "atomics"]
            [seed as usize % 7];
        let is_whole = rng.random_bool(if family == "statements" { 0.25 } else { 0.8 });
        let launch = Launch::random(family == "trees", &mut rng);
        let here = Surroundings { may_store: true, turns: 1, ..Surroundings::default() };
        let mut generator =
            Generator { rng, launch, is_whole, here, helpers: String::new(), names: 0, nesting: 0 };
        let (body, may_be_refused) = match family {
            "trees" => generator.tree(),
            _ => (generator.independent_items(family), false),
        };
        let Generator { launch, helpers, .. } = generator;
        let source = format!("{PREAMBLE}{}{helpers}{}", launch.macros(), launch.kernel(&body));
        Case { family, source, spec: launch.spec(is_whole), may_be_refused }
    }
}

impl Generator {
    fn independent_items(&mut self, family: &str) -> String {
        self.here.jumps.push("return;");
        let mut work = self.some(1..=3, Self::declaration);
        work += &match family {
            "sums" => self.some(1..=2, |it| it.some(0..=1, Self::statement) + &it.sum()),
            "atomics" => self.some(1..=2, |it| it.some(0..=1, Self::statement) + &it.atomic()),
            _ => self.some(1..=4, Self::statement),
        };
        work += &self.results();
        self.launch.for_each_item(&work, &mut self.rng)
    }

    /// Stores every variable that is in scope.
    fn results(&mut self) -> String {
        let places = self.here.places.iter().filter(|it| it.is_writable);
        let (reals, integers): (Vec<&Place>, _) = places.partition(|it| is_real(it.ty));
        let hash = integers
            .iter()
            .fold("1u".into(), |sum, it| format!("({sum}) * 31u + (ulong){}", it.text));
        let sum =
            reals.iter().fold("0.25f".into(), |sum, it| format!("({sum}) * 0.75f + {}", it.text));
        format!("hashes[i] = ({hash}) % 0xFFFFFFFBu;\nreals[i] = {sum};\n")
    }

    fn fill(&mut self, pattern: &str) -> String {
        let mut pieces = pattern.split('@');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (hole, rest) = piece.split_at(1);
            text += &if hole == "b" { self.block() } else { self.expression(hole) };
            text += rest;
        }
        text
    }

    fn one_of(&mut self, patterns: &[&str]) -> String {
        let pattern = self.pick(patterns);
        self.fill(pattern)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).expect("no list of choices is empty").clone()
    }

    fn some(
        &mut self,
        counts: std::ops::RangeInclusive<usize>,
        mut make: impl FnMut(&mut Self) -> String,
    ) -> String {
        (0..self.rng.random_range(counts)).map(|_| make(self)).collect()
    }

    /// Undoes what `make` does to the surroundings.
    fn scoped(&mut self, make: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.here.clone();
        let text = make(self);
        self.here = outer;
        text
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn add_place(&mut self, text: impl Into<String>, ty: &'static str, is_writable: bool) {
        self.here.places.push(Place { text: text.into(), ty, is_writable });
    }
}

fn is_real(ty: &str) -> bool {
    matches!(ty, "float" | "double")
}
