//! A worker and nothing else, for this crate's tests. The `toolwright` binary is its own worker.

fn main() {
    toolwright_sandbox::run_worker()
}
