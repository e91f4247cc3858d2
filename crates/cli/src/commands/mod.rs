//! The commands. Each turns its arguments into operations, and their results into output.

mod answer;
mod api;
mod approvals;
mod build;
mod check;
mod console;
mod history;
mod init;
mod load;
mod lookup;
mod oversight;
mod pull;
mod push;
mod readmodel;
mod release;
mod run;
mod runs;
mod secret;
mod serve;
mod status;
mod storage;
mod test;
mod token;
mod tool;
mod upkeep;
mod watch;

use serde::Serialize;
use toolwright_runtime::THIRD_PARTY_NOTICES;
use toolwright_runtime::operations::Guide;

use crate::arguments::{Arguments, Command, Global, Script, Token};
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::Output;

pub(crate) async fn dispatch(Arguments { global, command }: Arguments) -> Outcome {
    let global = &global;
    match command {
        Command::Init { folder, force } => init::init(global, &folder, force),
        Command::Build(arguments) => build::build(global, arguments).await,
        Command::Guide { topic } => {
            let guide = Guide { topic }.read().map_err(Failure::Usage)?;
            print(global, &guide, &guide.text)
        }
        Command::Run(arguments) => run::run(global, arguments).await,
        Command::Check { paths } => check::check(global, &paths).await,
        Command::Test { target, replay } => test::test(global, &target, replay).await,
        Command::Push(arguments) => push::push(global, arguments).await,
        Command::Pull { folder, force } => {
            pull::pull(&Context::leaving_no_trace(global)?, folder.as_deref(), force).await
        }
        Command::Promote(arguments) => release::promote(&Context::leaving_no_trace(global)?, arguments).await,
        Command::Rollback { name, to, why } => {
            release::rollback(&Context::leaving_no_trace(global)?, &name, to, why).await
        }
        Command::Retire { name, why } => release::retire(&Context::leaving_no_trace(global)?, name, why).await,
        Command::Status { name } => status::status(&Context::leaving_no_trace(global)?, name.as_ref()).await,
        Command::Diff { name, revisions } => release::diff(&Context::leaving_no_trace(global)?, name, &revisions).await,
        Command::Halt(arguments) => oversight::halt(&Context::here(global)?, arguments).await,
        Command::Unhalt(arguments) => oversight::unhalt(&Context::leaving_no_trace(global)?, arguments).await,
        Command::Audit(arguments) => oversight::audit(&Context::leaving_no_trace(global)?, arguments).await,
        Command::Usage => oversight::usage(&Context::leaving_no_trace(global)?).await,
        Command::Backup { file, force } => upkeep::backup(&Context::here(global)?, &file, force),
        Command::Restore { file, force } => upkeep::restore(&Context::here(global)?, &file, force).await,
        Command::Prune { older_than } => upkeep::prune(&Context::leaving_no_trace(global)?, older_than).await,
        Command::Calls(arguments) => history::calls(&Context::leaving_no_trace(global)?, arguments).await,
        Command::Trace(arguments) => history::trace(&Context::leaving_no_trace(global)?, arguments).await,
        Command::Pin(arguments) => history::pin(&Context::leaving_no_trace(global)?, arguments).await,
        Command::Unpin { id } => history::unpin(&Context::leaving_no_trace(global)?, id).await,
        Command::Tool(command) | Command::Script(Script::Tool(command)) => {
            tool::tool(&Context::leaving_no_trace(global)?, command).await
        }
        Command::Runs(command) => runs::runs(&Context::for_stored_runs(global)?, command).await,
        Command::Approvals(command) => approvals::approvals(&Context::for_stored_runs(global)?, command).await,
        Command::Readmodel(command) => readmodel::readmodel(&Context::leaving_no_trace(global)?, command).await,
        Command::Storage(command) => storage::storage(&Context::leaving_no_trace(global)?, command).await,
        Command::Secret(command) => secret::secret(global, command).await,
        Command::Token(command @ Token::Create { .. }) => token::token(&Context::here(global)?, command).await,
        Command::Token(command) => token::token(&Context::leaving_no_trace(global)?, command).await,
        Command::Console { print } => console::console(global, print).await,
        Command::Serve { path, listen, watch } => serve::http(global, path.as_deref(), listen, watch).await,
        Command::Mcp { path, role } => serve::mcp(global, path.as_deref(), role).await,
        Command::Api { operation, input } => api::api(global, operation.as_deref(), input.as_deref()).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::definition(), "toolwright", &mut script);
            let script = String::from_utf8_lossy(&script);
            print(global, &script, &script)
        }
        Command::Licenses => {
            let notices = format!("{THIRD_PARTY_NOTICES}\n{}", toolwright_server::CONSOLE_NOTICES);
            print(global, &notices, &notices)
        }
    }
}

fn print(global: &Global, result: &impl Serialize, text: &str) -> Outcome {
    Output { json: global.json }.verbatim(result, text);
    Ok(Exit::Done)
}
