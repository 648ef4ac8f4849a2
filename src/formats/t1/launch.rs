//! Translates the launch, which is where the two dialects differ.

use super::Translator;
use super::document::{formula, operand};
use super::json::Read;
use crate::text::toml::{self, Line, inline_table};

pub(super) const BLOCK_SIZES: [&str; 3] = ["block_size_x", "block_size_y", "block_size_z"];
/// Kernel Tuner's, on an axis that no parameter sets.
const DEFAULT_BLOCK: [i64; 3] = [256, 1, 1];
const AXES: [&str; 3] = ["X", "Y", "Z"];

#[derive(Default)]
struct Shape {
    global: Vec<Line>,
    local: Vec<Line>,
}

impl Translator<'_> {
    pub(super) fn launch(&mut self, mut args: Vec<Line>) {
        let is_kernel_tuner = self.is_kernel_tuner();
        let shape = if is_kernel_tuner { self.grid() } else { self.sizes() };
        let shape = self.keep(shape).unwrap_or_default();

        let shared = self.kernel.get("SharedMemory");
        match shared.clone().given().and_then(|at| self.keep(self.names.expression(&at))) {
            None => {}
            Some(bytes) if bytes.parse() == Ok(0.0) => {}
            Some(_) if is_kernel_tuner => {
                self.notes.push(shared.says("ignored, as by Kernel Tuner"))
            }
            Some(bytes) => args.push(shared.item(inline_table([("local", formula(&bytes))]))),
        }

        let name = self.kernel.get("KernelName");
        let kernel = self.keep(name.string()).unwrap_or("").trim();
        let mut lines = vec![name.pair("kernel", kernel)];
        for (key, items) in [("global", shape.global), ("local", shape.local), ("args", args)] {
            lines.extend(toml::long_list(key, items));
        }
        self.document.table("[[launch]]", lines);
    }

    /// KTT's launch: `GlobalSize` and `LocalSize`.
    fn sizes(&self) -> Read<Shape> {
        if let Some(modifiers) = self.kernel.get("Modifiers").items().first() {
            return Err(modifiers.says("write it as an expression in GlobalSize or LocalSize"));
        }
        // A kernel counts as its own language does, unless the file says otherwise.
        let kinds = ["OpenCL", "CUDA", "Vulkan"];
        let native = self.kernel.get("Language").choice(&kinds, None).unwrap_or("OpenCL");
        let counts_groups =
            self.kernel.get("GlobalSizeType").choice(&kinds, Some(native))? != "OpenCL";
        let mut axes = Vec::new();
        for axis in AXES {
            let [global, local] = ["GlobalSize", "LocalSize"].map(|key| {
                let at = self.kernel.get(key).get(axis);
                let is_default = !at.is_given() && axis != "X";
                Read::Ok((if is_default { "1".into() } else { self.names.expression(&at)? }, at))
            });
            axes.push((global?, local?));
        }
        let last = axes.iter().rposition(|(global, local)| global.0 != "1" || local.0 != "1");
        let mut shape = Shape::default();
        for ((global, global_at), (local, local_at)) in &axes[..=last.unwrap_or(0)] {
            let items = match counts_groups && local != "1" {
                true => format!("{} * {}", operand(global), operand(local)),
                false => global.clone(),
            };
            shape.global.push(global_at.item(formula(&items)));
            shape.local.push(local_at.item(formula(local)));
        }
        Ok(shape)
    }

    /// Kernel Tuner's launch: `ProblemSize` over `GridDiv` groups of `block_size`. Its kernels may
    /// read both as macros.
    fn grid(&mut self) -> Read<Shape> {
        let problem = self.kernel.get("ProblemSize");
        let given = problem.items().len();
        let last_block = BLOCK_SIZES.iter().rposition(|name| self.names.has(name));
        let dimensions = given.max(last_block.map_or(1, |last| last + 1));
        let (mut shape, mut defines) = (Shape::default(), Vec::new());
        for (index, (axis, block)) in AXES.into_iter().zip(BLOCK_SIZES).enumerate() {
            let is_tuned = self.names.has(block);
            if !is_tuned {
                defines.push(Line::pair(block, DEFAULT_BLOCK[index]));
            }
            let local = self.kernel.get("LocalSize").get(axis);
            let used = if is_tuned { block.into() } else { DEFAULT_BLOCK[index].to_string() };
            if self.names.expression(&local).is_ok_and(|text| text != used && text != "1") {
                self.notes
                    .push(local.says(format!("ignored, as by Kernel Tuner, which uses {used}")));
            }

            let divisors = self.kernel.get(&format!("GridDiv{axis}"));
            let factors = divisors.items().into_iter().map(|at| {
                let text = self.names.expression(&at)?;
                Ok(if operand(&text) == text { text } else { format!("int({text})") })
            });
            let mut factors = factors.collect::<Read<Vec<_>>>()?;
            let at = if factors.is_empty() { &problem } else { &divisors };
            if factors.is_empty() && is_tuned {
                factors.push(block.into());
            }
            let size = match problem.json.is_array() {
                true => format!("ProblemSize[{index}]"),
                false => "ProblemSize".into(),
            };
            let groups = match &factors[..] {
                _ if index >= given => "1".into(),
                [] => size,
                _ => format!("ceil_div({size}, {})", factors.join(" * ")),
            };
            let grid = format!("grid_size_{}", axis.to_lowercase());
            if self.names.has(&grid) {
                return Err(at.says(format!("`{grid}` follows from it, and cannot be a parameter")));
            }
            defines.push(at.pair(&grid, formula(&groups)));
            if index < dimensions {
                shape.global.push(at.item(format!("{grid} * {block}")));
                shape.local.push(Line::item(block));
            }
        }
        defines.push(Line::pair("kernel_tuner", 1));
        let header = Line::verbatim("[defines]").above("The macros that Kernel Tuner adds.");
        self.document.tables.extend(toml::table(header, defines));
        Ok(shape)
    }
}
