//! MCP over this process's standard input and output.

use std::io::{BufRead, Cursor, Read};

use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::AsyncRead;
use tokio::sync::mpsc;
use tokio_util::io::StreamReader;
use toolwright_model::{Error, Limits, Result, json};

use super::McpServer;
use crate::gateway::Gateway;
use crate::http::largest_request;

/// Returns when the client closes its end.
pub async fn serve(gateway: impl Gateway + Clone, limits: &Limits) -> Result<()> {
    let longest_line = largest_request(limits);
    let transport =
        AsyncRwTransport::new_server(input(longest_line), tokio::io::stdout()).with_max_line_length(longest_line);
    match rmcp::serve_server(McpServer { gateway }, transport).await {
        Ok(service) => service.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(Error::invalid_request(format!("the MCP client could not be served: {cause}"))),
    }
}

/// Standard input, with its overlong integers kept recognisable. A line past the limit comes in pieces, for the
/// transport to refuse. The thread is our own because a blocked read in Tokio's pool would hold up the exit.
fn input(longest_line: usize) -> impl AsyncRead + Send + Unpin {
    let (lines, mut received) = mpsc::channel(32);
    std::thread::spawn(move || {
        let (mut stdin, mut line) = (std::io::stdin().lock(), Vec::new());
        while (&mut stdin).take(longest_line as u64).read_until(b'\n', &mut line).is_ok_and(|read| read > 0)
            && lines.blocking_send(Cursor::new(json::saturate_integers(&line).into_owned())).is_ok()
        {
            line.clear();
        }
    });
    StreamReader::new(futures::stream::poll_fn(move |context| {
        received.poll_recv(context).map(|line| line.map(std::io::Result::Ok))
    }))
}
