//! The `cltune` command.

fn main() -> std::process::ExitCode {
    cltune::cli::main()
}
