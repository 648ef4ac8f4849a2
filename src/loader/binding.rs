//! Whether an application's buffer or image is what a plan needs.

use crate::error::{ErrorKind, Result};
use crate::opencl::handle::{Context, Memory};
use crate::spec::plan::{Buffer, Plan, Role};
use crate::text::suggest;

pub(super) fn check(wanted: &Buffer, memory: &Memory, context: &Context) -> Result<()> {
    misfit(wanted, memory, context)?.map_or(Ok(()), |why| Err(ErrorKind::Argument.error(why)))
}

fn misfit(wanted: &Buffer, memory: &Memory, context: &Context) -> Result<Option<String>> {
    let (name, role, (readable, writable)) = (wanted.name(), wanted.role(), memory.access()?);
    let (bytes, is_buffer) = (memory.bytes()?, memory.is_buffer()?);
    // A kernel sees an image's size and format, so a larger one will not do.
    Ok(Some(match (wanted.image(), memory.image()?) {
        (Some(image), given) if Some(*image) != given => {
            let other = if is_buffer { "a buffer" } else { "of another format" };
            let given = given.map_or(other.into(), |given| given.to_string());
            format!("`{name}` must be {image}, but is {given}")
        }
        (None, _) if !is_buffer => format!("`{name}` must be a buffer, but is an image"),
        (None, _) if bytes < wanted.bytes() as u64 => {
            let (needed, elements, element) = (wanted.bytes(), wanted.elements(), wanted.element());
            format!(
                "`{name}` needs {needed} bytes ({elements} of {element}), but the buffer has {bytes}"
            )
        }
        _ if !memory.belongs_to(context)? => {
            format!("the buffer for `{name}` belongs to another context")
        }
        _ if (role.is_input() && !readable) || (role.is_output() && !writable) => {
            let access = if readable { "read-only" } else { "write-only" };
            format!("`{name}` has the role \"{}\", but the buffer is {access}", role.name())
        }
        _ => return Ok(None),
    }))
}

/// A buffer that the application binds, with its place in the plan.
pub(super) fn named<'a>(plan: &'a Plan, name: &str) -> Result<(usize, &'a Buffer)> {
    let bindable = plan.buffers().iter().enumerate().filter(|(_, it)| it.role() != Role::Scratch);
    bindable.clone().find(|(_, it)| it.name() == name).ok_or_else(|| {
        let hint = suggest::hint(name, bindable.map(|(_, it)| it.name()));
        ErrorKind::Argument.error(format!("there is no buffer `{name}` to bind; {hint}"))
    })
}
