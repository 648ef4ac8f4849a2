//! While recording, every queue keeps times, and the program is not told. Its waits collect them.

use crate::driver::{Driver, Handle, Word, answer, code, is_ok};
use crate::record::{self, Commands};
use crate::state;

const PROFILING: u64 = 1 << 1;
const ON_DEVICE: u64 = 1 << 2;
const PROFILING_INFO_NOT_AVAILABLE: isize = -7;

hooks! { |driver, pass_on|
    fn clCreateCommandQueue(context: Word, device: Word, flags: u64, error: Word) {
        // SAFETY: these are the program's own arguments, with one more flag.
        let queue =
            unsafe { call!(driver.clCreateCommandQueue(context, device, flags | PROFILING, error)) };
        note(queue, (flags & PROFILING == 0).then(Vec::new), pass_on)
    }

    fn clCreateCommandQueueWithProperties(context: Word, device: Word, list: *const u64, error: Word) {
        let mut given = Vec::new();
        // SAFETY: the list is null, or holds pairs up to a 0.
        unsafe {
            while !list.is_null() && *list.add(given.len()) != 0 {
                given.push(*list.add(given.len()));
                given.push(*list.add(given.len()));
            }
        }
        let key = u64::from(code::QUEUE_PROPERTIES);
        let flags = given.chunks(2).find(|pair| pair[0] == key).map_or(0, |pair| pair[1]);
        if flags & (PROFILING | ON_DEVICE) != 0 {
            return note(pass_on(), None, || 0);
        }
        let others = given.chunks(2).filter(|pair| pair[0] != key).flatten().copied();
        let own = Vec::from_iter(others.chain([key, flags | PROFILING, 0]));
        // SAFETY: these are the program's own arguments, with a list like its own.
        let queue = unsafe {
            call!(driver.clCreateCommandQueueWithProperties(context, device, own.as_ptr(), error))
        };
        given.extend((!list.is_null()).then_some(0));
        note(queue, Some(given), pass_on)
    }

    fn clGetCommandQueueInfo(queue: Handle, asked: u32, room: usize, out: *mut u8, size: *mut usize) {
        match (asked, hidden(queue)) {
            // SAFETY: the program has passed these for an answer.
            (code::QUEUE_PROPERTIES_ARRAY, Some(given)) => unsafe { answer(&given, room, out, size) },
            (code::QUEUE_PROPERTIES, Some(_)) if !out.is_null() => {
                let (status, flags) = (pass_on(), out.cast::<u64>());
                // SAFETY: the driver has written the flags there.
                is_ok(status).then(|| unsafe { flags.write_unaligned(flags.read_unaligned() & !PROFILING) });
                status
            }
            _ => pass_on(),
        }
    }

    fn clGetEventProfilingInfo(event: Handle, asked: Word, room: Word, out: Word, size: Word) {
        let queue = driver.ask(Driver::clGetEventInfo, event, code::EVENT_QUEUE);
        queue.and_then(hidden).map_or_else(pass_on, |_| PROFILING_INFO_NOT_AVAILABLE as Word)
    }

    fn clCreateUserEvent(context: Word, error: Word) {
        let event = pass_on();
        state::with(|state| (event != 0).then(|| state.recorder.open_user_events.insert(event)));
        event
    }

    fn clSetUserEventStatus(event: Handle, status: Word) {
        state::with(|state| state.recorder.open_user_events.take(&event));
        pass_on()
    }

    fn clFinish(queue: Word) {
        (pass_on(), record::collect(Commands::All)).0
    }

    fn clWaitForEvents(count: Word, events: Word) {
        (pass_on(), record::collect(Commands::All)).0
    }

    fn clGetEventInfo(event: Word, asked: Word, room: Word, out: Word, size: Word) {
        (pass_on(), record::collect(Commands::Oldest)).0
    }

    fn clReleaseCommandQueue(queue: Word) {
        (pass_on(), record::collect(Commands::All)).0
    }

    fn clReleaseContext(context: Word) {
        (record::collect(Commands::All), pass_on()).1
    }
}

/// `given` has the program's own properties, if those keep no times. Without a queue, `retry` is asked.
fn note(queue: Handle, given: Option<Vec<u64>>, retry: impl FnOnce() -> Handle) -> Handle {
    let (queue, given) = if queue == 0 { (retry(), None) } else { (queue, given) };
    state::with(|state| match given {
        Some(given) => state.recorder.hidden_profiling.insert(queue, given),
        None => state.recorder.hidden_profiling.remove(&queue),
    });
    queue
}

fn hidden(queue: Handle) -> Option<Vec<u64>> {
    state::with(|state| state.recorder.hidden_profiling.get(&queue).cloned())
}
