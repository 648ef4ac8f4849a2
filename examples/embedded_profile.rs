//! Sums an array with a profile that is compiled into the program. It needs no store.
//!
//! `cargo run --release --no-default-features --features opencl --example embedded_profile`

mod host;

use cltune::{Loader, Problem, Profile};
use opencl3::memory::ClMem;

fn main() -> host::Result<()> {
    let app = host::Host::new()?;
    let profile = Profile::from_json(include_str!("../tuning-profiles/sum.json"))?;
    // SAFETY: every handle is alive, and of the one context.
    let run = unsafe {
        let loader = Loader::new(&profile, app.context.get(), app.device)?;
        let mut sum = loader.prepare(&Problem::new().size("n", app.n))?;
        println!("config: {} ({})", sum.choice().config(), sum.choice().reason());
        sum.set_buffer("x", app.x.get())?;
        sum.set_buffer("total", app.total.get())?;
        sum.enqueue(app.queue.get(), &[])?
    };
    app.check_after(run.event())
}
