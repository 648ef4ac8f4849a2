//! Sums an array with whatever `cltune sweep sum` has found for this machine.
//!
//! `cargo run --release --example sum_from_store -- 3000017`

mod host;

use cltune::{Loader, Problem, Profile};
use opencl3::memory::ClMem;

fn main() -> host::Result<()> {
    let app = host::Host::new()?;
    let profile = Profile::from_store(cltune::default_store()?, "sum")?;
    // SAFETY: every handle is alive, and of the one context.
    unsafe {
        let mut sum = Loader::new(&profile, app.context.get(), app.device)?
            .prepare(&Problem::new().size("n", app.n))?;
        let choice = sum.choice();
        println!("config: {}\nmatch:  {} ({})", choice.config(), choice.kind(), choice.reason());
        sum.set_buffer("x", app.x.get())?;
        sum.set_buffer("total", app.total.get())?;
        app.check_after(sum.enqueue(app.queue.get(), &[])?.event())
    }
}
