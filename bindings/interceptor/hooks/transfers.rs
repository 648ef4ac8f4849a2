//! The other commands that take a device's time, which a recording adds up.

use crate::driver::{Driver, Handle, Word};
use crate::record;

/// Each comes with its parameters before the event, and after it.
macro_rules! timed {
    ($($name:ident($($before:ident)*; $($after:ident)?))*) => {
        hooks! { |driver, pass_on|
            $(fn $name($($before: Word,)* event: *mut Handle $(, $after: Word)?) {
                // SAFETY: these are the program's own arguments, with room for an event.
                record::transfer(driver, event, |event| unsafe {
                    call!(driver.$name($($before,)* event $(, $after)?))
                })
            })*

            fn clEnqueueTask(queue: Word, kernel: Handle, count: Word, list: Word, event: *mut Handle) {
                // SAFETY: the same.
                record::task(driver, kernel, event, |event| unsafe {
                    call!(driver.clEnqueueTask(queue, kernel, count, list, event))
                })
            }
        }
    };
}

timed! {
    clEnqueueReadBuffer(a b c d e f g h;)
    clEnqueueWriteBuffer(a b c d e f g h;)
    clEnqueueCopyBuffer(a b c d e f g h;)
    clEnqueueFillBuffer(a b c d e f g h;)
    clEnqueueReadBufferRect(a b c d e f g h i j k l m;)
    clEnqueueWriteBufferRect(a b c d e f g h i j k l m;)
    clEnqueueCopyBufferRect(a b c d e f g h i j k l;)
    clEnqueueReadImage(a b c d e f g h i j;)
    clEnqueueWriteImage(a b c d e f g h i j;)
    clEnqueueCopyImage(a b c d e f g h;)
    clEnqueueFillImage(a b c d e f g;)
    clEnqueueCopyImageToBuffer(a b c d e f g h;)
    clEnqueueCopyBufferToImage(a b c d e f g h;)
    clEnqueueMapBuffer(a b c d e f g h; error)
    clEnqueueMapImage(a b c d e f g h i j; error)
    clEnqueueUnmapMemObject(a b c d e;)
    clEnqueueSVMMemcpy(a b c d e f g;)
}
