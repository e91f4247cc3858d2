//! MCP over this process's standard input and output.

use std::io::{self, BufRead, Read};

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{RoleServer, serve_server};
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};
use toolwright_model::{Error, Limits, Result};

use super::McpServer;
use super::elicitation::Person;
use super::message::{self, Incoming};
use crate::gateway::Gateway;
use crate::http::largest_request;

/// Returns when the client closes its end. Tool calls are the `agent`'s, and confirmations in forms the `person`'s.
pub async fn serve<G: Gateway + Clone>(agent: G, person: G, limits: &Limits) -> Result<()> {
    let output = AsyncRwTransport::new_server(tokio::io::empty(), tokio::io::stdout());
    let ending = CancellationToken::new();
    let input = input(largest_request(limits), ending.clone().drop_guard());
    match serve_server(McpServer { gateway: agent, person: Some(Person::new(person)), ending }, Stdio { input, output })
        .await
    {
        Ok(service) => service.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(Error::invalid_request(format!("the MCP client could not be served: {cause}"))),
    }
}

/// Reads for itself, because `rmcp` drops a request that it cannot parse and so leaves its client waiting.
struct Stdio {
    input: mpsc::Receiver<Incoming>,
    output: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.input.recv().await? {
                Incoming::Message(message) => return Some(*message),
                // In a task, since this future is dropped whenever the service has something else to do.
                Incoming::Refused(reply) => _ = tokio::spawn(self.output.send(*reply)).await,
                Incoming::Ignored => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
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

fn read_line(reader: &mut impl BufRead, most_kept: usize) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    reader.take(most_kept as u64 + 1).read_until(b'\n', &mut line).ok()?;
    if *line.last()? != b'\n' {
        reader.skip_until(b'\n').ok()?;
    }
    Some(line)
}
