//! The `minirace` program.

fn main() -> std::process::ExitCode {
    minirace::cli::run()
}
