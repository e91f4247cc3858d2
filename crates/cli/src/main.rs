//! The `toolwright` binary: arguments in, operations sent, results printed.

mod arguments;
mod attend;
mod commands;
mod context;
mod exit;
mod logs;
mod output;
mod workspace;

use std::process::ExitCode;

use toolwright_model::Error;

use crate::arguments::Arguments;
use crate::exit::{Exit, Failure};
use crate::output::Output;

fn main() -> ExitCode {
    // Before anything else: a worker must have no threads and no open files when it locks itself in.
    if std::env::args_os().nth(1).is_some_and(|first| first == toolwright_runtime::WORKER_ARGUMENT) {
        toolwright_runtime::run_worker();
    }
    let arguments = match Arguments::of_process() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") => {
            let error = Error::invalid_request(error.to_string().trim_start_matches("error: ").trim_end());
            return Output { json: true }.failure(&Failure::Usage(error)).into();
        }
        Err(error) => error.exit(),
    };
    let output = Output { json: arguments.global.json };
    // The sandbox's workers need the other cores.
    let threads = std::thread::available_parallelism().map_or(1, usize::from).div_ceil(2);
    let result = (tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build())
        .map_err(|cause| Error::internal(cause).into())
        .and_then(|runtime| logs::start().and_then(|()| runtime.block_on(commands::dispatch(arguments))));
    let exit: Exit = result.unwrap_or_else(|failure| output.failure(&failure));
    exit.into()
}
