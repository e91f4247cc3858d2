//! Bundles the console.

fn main() -> std::process::ExitCode {
    toolwright_bundler::report(toolwright_bundler::bundle("console"))
}
