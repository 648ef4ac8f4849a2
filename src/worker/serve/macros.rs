//! Asks the device's compiler what it defines.

use crate::error::Result;
use crate::opencl::handle::{Memory, Program};
use crate::worker::verify::Harness;

/// For each macro's text. A longer one is cut, and is no number either way.
const ROOM: usize = 64;

const HEAD: &str = "
#define CLTUNE_QUOTED(tokens) #tokens
#define CLTUNE_EXPANDED(name) CLTUNE_QUOTED(name)
void cltune_copy(global char *to, constant char *from, int room) {
    int at = 0;
    for (; at < room - 1 && from[at]; at++) to[at] = from[at];
    for (; at < room; at++) to[at] = 0;
}
";

/// What each macro expands to under these build options, or `None` where it is not defined.
pub(super) fn expand(
    harness: &Harness,
    options: &str,
    names: &[String],
) -> Result<Vec<Option<String>>> {
    let Harness { context, queue, handle, .. } = harness;
    let bytes = ROOM * names.len().max(1);
    let (program, texts) =
        (Program::build(context, *handle, &source(names), options)?, Memory::new(context, bytes)?);
    let mut function = program.function("cltune_macros")?;
    function.set_buffer(0, &texts)?;
    // SAFETY: the kernel writes `ROOM` bytes for each name.
    unsafe { queue.launch(&function, 1, 1) }?.wait()?;
    let text = |room: &[u8]| {
        let text = String::from_utf8_lossy(room);
        Some(text.strip_prefix('=')?.trim_end_matches('\0').to_string())
    };
    Ok(queue.read(&texts, 0, bytes)?.chunks(ROOM).take(names.len()).map(text).collect())
}

/// The text of a macro that is defined starts with `=`, which tells an empty one from a missing one.
fn source(names: &[String]) -> String {
    let (mut texts, mut copies) = (String::new(), String::new());
    for (index, name) in names.iter().enumerate() {
        let text = format!("constant char cltune_text_{index}[] =");
        texts += &format!(
            "#ifdef {name}\n{text} \"=\" CLTUNE_EXPANDED({name});\n#else\n{text} \"\";\n#endif\n"
        );
        copies += &format!("cltune_copy(to + {}, cltune_text_{index}, {ROOM});\n", index * ROOM);
    }
    format!("{HEAD}{texts}kernel void cltune_macros(global char *to) {{\n{copies}}}\n")
}
