//! The sizes and buffers of a random kernel, and all the text that depends on them alone.

use super::{Rng, TYPES};
use rand::RngExt;
use rand::seq::IndexedRandom;

/// The values of the kernel's own parameter, `COUNT`.
pub const COUNTS: [usize; 2] = [3, 8];

pub struct Launch {
    /// How many work-items have work on each axis: `w`, `h` and `d`.
    pub sizes: [usize; 3],
    pub group: Vec<usize>,
    /// Whether the global sizes are rounded up, so that the kernel must check its bounds.
    pub is_rounded: bool,
    /// The argument `m`, which is the length of most loops.
    pub turns: usize,
    pub buffers: Vec<Buffer>,
    /// Whether `rows` holds each work-item's elements side by side.
    pub has_rows: bool,
    /// A last parameter of the kernel, and its argument.
    pub local_memory: Option<(String, String)>,
    /// The buffer of which only the total is wanted, and which total.
    pub total: Option<(&'static str, &'static str)>,
}

pub struct Buffer {
    pub name: &'static str,
    pub ty: &'static str,
    pub len: usize,
}

/// These come first, and are only read. `exact` has one element for each work-item.
const INPUTS: usize = 3;

impl Launch {
    pub fn random(is_tree: bool, rng: &mut Rng) -> Launch {
        let mut pick = |choices: &[usize]| *choices.choose(rng).expect("there are choices");
        let axes = if is_tree { 1 } else { pick(&[1, 1, 1, 2, 2, 3]) };
        let choices: &[usize] = match axes {
            1 => &[1, 2, 5, 16, 17, 24, 31, 32, 37, 48],
            2 => &[1, 3, 4, 4, 5, 7, 8, 8, 9],
            _ => &[1, 2, 3, 4, 4, 5],
        };
        let mut sizes = [0, 1, 2].map(|axis| if axis < axes { pick(choices) } else { 1 });
        let groups: &[usize] = if is_tree { &[2, 4, 6, 8, 8, 16, 16, 32] } else { &[1, 2, 3, 4] };
        let mut group: Vec<usize> = (0..axes).map(|_| pick(groups)).collect();
        let (is_rounded, turns) = (pick(&[0, 1, 1]) == 1, pick(&[0, 1, 3, 4, 7, 8, 8, 12, 13, 18]));
        for (size, group) in sizes.iter_mut().zip(&mut group).filter(|_| !is_rounded) {
            match is_tree {
                true => *size = size.next_multiple_of(*group),
                false if *size % *group != 0 => *group = 1,
                false => {}
            }
        }
        let items = sizes.iter().product();
        let mut any = || *TYPES.choose(rng).expect("there are types");
        let buffers = [
            ("a", any(), 1),
            ("b", any(), 1),
            ("exact", any(), items),
            ("own", any(), items),
            ("rows", any(), (items * turns).max(1)),
            ("quads", "uint4", items),
            ("hashes", "uint", items),
            ("reals", "float", items),
            ("counts", "int", 4),
            ("masks", "uint", 4),
            ("partial", "int", 1),
        ];
        let buffers = buffers.map(|(name, ty, len)| Buffer { name, ty, len }).into();
        let (has_rows, local_memory, total) = (rng.random(), None, None);
        Launch { sizes, group, is_rounded, turns, buffers, has_rows, local_memory, total }
    }

    pub fn items(&self) -> usize {
        self.sizes.iter().product()
    }

    pub fn buffer(&mut self, name: &str) -> &mut Buffer {
        self.buffers.iter_mut().find(|it| it.name == name).expect("patterns name these buffers")
    }

    /// `same` is `own` again. Helpers take all that the kernel has, under the same names.
    pub fn macros(&self) -> String {
        let parameter = |(place, Buffer { name, ty, .. }): (usize, &Buffer)| {
            format!("global {}{ty} *{name}, ", if place < INPUTS { "const " } else { "" })
        };
        let parameters: String = self.buffers.iter().enumerate().map(parameter).collect();
        let names: String = self.buffers.iter().map(|it| format!("{}, ", it.name)).collect();
        let own = self.buffers[INPUTS].ty;
        format!(
            "#define ARGUMENTS {parameters}global const {own} *same, int w, int h, uint d, const int m\n\
             #define GIVEN ARGUMENTS, int i, int x, int y\n\
             #define PASSED {names}same, w, h, d, m, i, x, y\n\
             #define ITEMS (w * h * (int)d)\n"
        )
    }

    pub fn kernel(&self, body: &str) -> String {
        let last = self.local_memory.as_ref().map_or(String::new(), |(it, _)| format!(", {it}"));
        format!("kernel void k(ARGUMENTS{last}) {{\n{body}}}\n")
    }

    /// Declares the IDs, and lets those work-items do `work` that have some.
    pub fn for_each_item(&self, work: &str, rng: &mut Rng) -> String {
        let mut pick = |choices: &[&'static str]| *choices.choose(rng).expect("there are choices");
        let mut text = String::new();
        for (axis, name) in ["x", "y", "z"].iter().enumerate() {
            let id = pick(&[
                "get_global_id(#)",
                "get_global_id(#)",
                "get_global_id(#)",
                "get_group_id(#) * get_local_size(#) + get_local_id(#)",
            ]);
            let ty = pick(&["int", "const int"]);
            text += &format!("{ty} {name} = {};\n", id.replace('#', &axis.to_string()));
        }
        let index = pick(&["(z * h + y) * w + x", "x + w * (y + h * z)", "(x * h + y) * d + z"]);
        let work = format!("const int i = {index};\n{work}");
        let check = match (self.is_rounded, self.group.len()) {
            (false, _) => "#",
            (true, 1) => pick(&["if (x >= w) return;\n#", "if (x < w) {\n#}\n"]),
            (true, _) => pick(&[
                "if (x >= w || y >= h || z >= d) return;\n#",
                "if (x < w && y < h && z < d) {\n#}\n",
                "if (z >= d) return;\nif (y < h) {\nif (!(x < w)) return;\n#}\n",
            ]),
        };
        text + &check.replace('#', &work)
    }

    pub fn spec(&self, may_reorder: bool) -> String {
        let (mut args, [w, h, d]) = (String::new(), self.sizes);
        for (place, &Buffer { name, ty, len }) in self.buffers.iter().enumerate() {
            let (ty, len) = ty.strip_suffix('4').map_or((ty, len), |ty| (ty, 4 * len));
            let role = if place < INPUTS { "in" } else { "inout" };
            let total = self.total.filter(|(buffer, _)| *buffer == name);
            let total = total.map_or(String::new(), |(_, it)| format!(", total = '{it}'"));
            args += &format!("{name} = {{ type = '{ty}', len = {len}, role = '{role}'{total} }}\n");
        }
        let names: String = self.buffers.iter().map(|it| format!("'{}', ", it.name)).collect();
        let global = self.group.iter().zip(self.sizes).map(|(it, size)| size.next_multiple_of(*it));
        format!(
            "name = 'k'\nsource = 'k.cl'\nrewrite = {}\n\
             [parameters]\nCOUNT = {COUNTS:?}\n\
             [args]\n{args}m = {{ type = 'i32', value = {} }}\n\
             [[launch]]\nkernel = 'k'\nglobal = {:?}\nlocal = {:?}\n\
             args = [{names}'own', {{ i32 = {w} }}, {{ i32 = {h} }}, {{ u32 = {d} }}, 'm', {}]\n",
            if may_reorder { "true" } else { "'exact'" },
            self.turns,
            Vec::from_iter(global),
            self.group,
            self.local_memory.as_ref().map_or("", |(_, argument)| argument),
        )
    }
}
