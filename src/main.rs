fn main() -> std::process::ExitCode {
    seamwatch::run()
}
