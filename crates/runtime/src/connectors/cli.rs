//! The `cli` connector.

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use toolwright_model::connector::ConnectorRequest;

use super::attempt::{Attempt, Failure, Output, with_detail};
use super::fields::Fields;
use super::process::{Pipes, Program, StderrTail};
use super::{AllowList, first_non_blank};

#[derive(Clone)]
pub(super) struct Cli {
    program: Program,
    operations: AllowList,
}

impl Cli {
    pub(super) fn read(fields: &mut Fields) -> Result<Self, String> {
        let program =
            Program::read(fields, "fixedArguments")?.ok_or_else(|| fields.problem("command", "is missing"))?;
        Ok(Self { program, operations: fields.allow_list("allowedOperations")? })
    }

    pub(super) async fn call(&self, request: &ConnectorRequest, attempt: &Attempt<'_>) -> Result<Output, Failure> {
        let operation = first_non_blank([&request.operation]);
        if let Some(operation) = operation.filter(|_| !self.operations.is_empty()) {
            self.operations.check("operation", operation)?;
        }
        let (mut process, Pipes { mut stdin, stdout, stderr }) = self.program.spawn(operation, attempt)?;
        attempt.mark_sent();

        let lost = |error: io::Error| Failure::Lost(format!("lost touch with the program: {error}"));
        let (mut output, tail) = (Vec::new(), StderrTail::default());
        // All at once, since a program blocks on whichever pipe is full.
        let feed = async move {
            // A program need not read its input.
            let _ = stdin.write_all(request.payload.as_bytes()).await;
            Ok(())
        };
        let collect = async {
            let mut bounded = stdout.take((attempt.largest_response() as u64).saturating_add(1));
            attempt.check_size(bounded.read_to_end(&mut output).await.map_err(lost)?)
        };
        let drain = async {
            tail.drain(stderr).await;
            Ok(())
        };
        tokio::try_join!(feed, collect, drain)?;

        let status = process.child.wait().await.map_err(lost)?;
        if !status.success() {
            let ending = status.code().map_or_else(|| status.to_string(), |code| format!("exit code {code}"));
            return Err(Failure::Failed(with_detail(format!("the program ended with {ending}"), &tail.quote(attempt))));
        }
        let text = String::from_utf8_lossy(&output).trim_start_matches('\u{feff}').into();
        Ok(Output { text, annotation: ("connector.cli.exit_code", "0".into()) })
    }
}
