//! Running a command to its end, and keeping the start of what it prints.

use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use futures::future::maybe_done;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::timeout;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{ErrorCode, Result};

use super::MIB;
use super::tree::failure;
use crate::supervision::Process;

const LONGEST_OUTPUT: usize = MIB;
/// How long the programs that a command leaves behind may keep its pipes open.
const LINGERING: Duration = Duration::from_millis(500);

/// `name` is the program as the script wrote it. The result's JSON is within `largest_result`, with room to spare for
/// the request, which the script is given with it.
pub(super) async fn run(command: &mut Command, name: &str, patience: Duration, largest_result: usize) -> Result<Value> {
    let subject = format!("`{}`", excerpt(name));
    let mut process =
        Process::spawn(command.stdin(Stdio::null())).map_err(failure("start", &subject)).map_err(|error| {
            let is_a_line = error.code == ErrorCode::NotFound && name.contains(' ');
            error.with_suggestion(is_a_line.then(|| "there is no shell: put the arguments in `args`".into()))
        })?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let pipes = (process.child.stdout.take(), process.child.stderr.take());
    let (status, timed_out) = {
        let mut reading =
            pin!(maybe_done(async { tokio::join!(drain(pipes.0, &mut stdout), drain(pipes.1, &mut stderr)) }));
        let mut ending = pin!(async {
            if let Ok(status) = timeout(patience, process.child.wait()).await {
                return (status, false);
            }
            process.kill();
            (process.child.wait().await, true)
        });
        tokio::select! {
            ended = &mut ending => {
                _ = timeout(LINGERING, reading).await;
                ended
            }
            () = &mut reading => ending.await,
        }
    };
    let exit_code = status.map_err(failure("wait for", &subject))?.code();
    let room = largest_result.min(4 * MIB) / 8 * 3;
    let ((stdout, is_stdout_cut), (stderr, is_stderr_cut)) = (start_of(&stdout, room), start_of(&stderr, room));
    Ok(json!({
        "exitCode": exit_code,
        "stdout": stdout,
        "stderr": stderr,
        "timedOut": timed_out,
        "truncated": is_stdout_cut || is_stderr_cut,
    }))
}

/// Reads to the end, since a program blocks on a pipe that is full.
async fn drain(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let Some(mut pipe) = pipe else { return };
    let mut chunk = vec![0; 64 * 1024];
    while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
        // One character more than is wanted, so that the last one is whole and an overflow shows.
        let room = LONGEST_OUTPUT + 4 - kept.len();
        kept.extend_from_slice(&chunk[..length.min(room)]);
    }
}

/// As much as takes no more than `room` bytes in JSON, and whether there was more.
fn start_of(output: &[u8], mut room: usize) -> (String, bool) {
    let text = String::from_utf8_lossy(output);
    let is_too_much = |byte: u8| {
        let length = match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
            ..b' ' => 6,
            _ => 1,
        };
        room.checked_sub(length).map(|left| room = left).is_none()
    };
    let end = text.floor_char_boundary(text.bytes().position(is_too_much).unwrap_or(text.len()).min(LONGEST_OUTPUT));
    (text[..end].into(), end < text.len())
}
