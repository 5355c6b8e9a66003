//! Commands and wiring.

/// Runs the `seamwatch` command line on the arguments of this process.
pub fn run() -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
