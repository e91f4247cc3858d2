//! MCP over this process's standard input and output.

use std::io::{self, BufRead, Read, Write};
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, serve_server};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};
use toolwright_model::{Error, Limits, Result};

use super::McpServer;
use super::elicitation::Person;
use super::message::{self, Incoming};
use crate::gateway::Gateway;
use crate::http::largest_request;

/// How long a client that has closed its end may take to read what is left.
const LAST_WORDS: Duration = Duration::from_secs(5);

/// Returns when the client closes its end. Tool calls are the `agent`'s, and confirmations in forms the `person`'s.
pub async fn serve<G: Gateway + Clone>(agent: G, person: G, limits: &Limits) -> Result<()> {
    let (output, written) = output();
    let ending = CancellationToken::new();
    let input = input(largest_request(limits), ending.clone().drop_guard());
    let server = McpServer { gateway: agent, person: Some(Person::new(person)), ending };
    let served = match serve_server(server, Stdio { input, output }).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(Error::invalid_request(format!("the MCP client could not be served: {cause}"))),
    };
    _ = tokio::time::timeout(LAST_WORDS, written).await;
    served
}

/// Reads for itself, because `rmcp` drops a request that it cannot parse and so leaves its client waiting.
struct Stdio {
    input: mpsc::Receiver<Incoming>,
    output: mpsc::Sender<ServerJsonRpcMessage>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move { output.send(message).await.map_err(|_| io::ErrorKind::BrokenPipe.into()) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.input.recv().await? {
                Incoming::Message(message) => return Some(*message),
                // In a task, since this future is dropped whenever the service has something else to do.
                Incoming::Refused(reply) => _ = tokio::spawn(self.send(*reply)).await,
                Incoming::Ignored => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The thread is our own because a blocked read in Tokio's pool would hold up the exit.
fn input(limit: usize, while_open: DropGuard) -> mpsc::Receiver<Incoming> {
    let (sender, receiver) = mpsc::channel(32);
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        // A line past the limit is still read, within reason: clients write the id last, and the refusal needs it.
        while let Some(line) = read_line(&mut stdin, limit.saturating_mul(4))
            && sender.blocking_send(message::read(&line, limit)).is_ok()
        {}
        drop(while_open);
    });
    receiver
}

/// Tokio's own `Stdout` would cross to another thread and back twice for each message. The receiver hears when the
/// sender has been dropped and all is written.
fn output() -> (mpsc::Sender<ServerJsonRpcMessage>, oneshot::Receiver<io::Result<()>>) {
    let ((sender, mut queue), (done, written)) = (mpsc::channel(32), oneshot::channel());
    let mut write = move || {
        let mut messages = Vec::new();
        while queue.blocking_recv_many(&mut messages, usize::MAX) > 0 {
            let mut lines = Vec::new();
            for message in messages.drain(..) {
                serde_json::to_writer(&mut lines, &message)?;
                lines.push(b'\n');
            }
            io::stdout().write_all(&lines)?;
        }
        Ok(())
    };
    std::thread::spawn(move || done.send(write()));
    (sender, written)
}

fn read_line(reader: &mut impl BufRead, most_kept: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(most_kept as u64 + 1).read_until(b'\n', &mut line).ok()?;
    if *line.last()? != b'\n' {
        reader.skip_until(b'\n').ok()?;
    }
    Some(line)
}
