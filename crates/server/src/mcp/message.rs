//! Reads one JSON-RPC message, or makes the reply that says why it cannot be read.

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, CallToolRequestMethod, CallToolRequestParams, ClientJsonRpcMessage, JsonRpcVersion2_0, RequestId,
    ServerJsonRpcMessage,
};
use serde::Deserialize;
use serde::de::IgnoredAny;
use toolwright_model::json;

use crate::http::too_large;

pub(super) enum Incoming {
    Message(Box<ClientJsonRpcMessage>),
    Refused(Box<ServerJsonRpcMessage>),
    /// A blank line, or an unreadable notification or response, which must not be answered.
    Ignored,
}

/// Skipping over the other fields works at any depth, and with numbers and escapes that no value can hold.
#[derive(Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

pub(super) fn read(text: &[u8], limit: usize) -> Incoming {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
    let size = if text.len() > limit { Err(too_large(limit)) } else { json::check_node_count(text) };
    let error = match size {
        _ if text.is_empty() => return Incoming::Ignored,
        Err(error) => ErrorData::invalid_request(error.message.clone(), Some(serde_json::json!({"error": error}))),
        Ok(()) => match parse(&json::saturate_integers(text)) {
            Ok(message) => return Incoming::Message(message),
            Err(cause) if cause.is_data() => ErrorData::invalid_request("this is not a JSON-RPC message of MCP", None),
            Err(cause) => ErrorData::parse_error(format!("the message is not valid JSON: {cause}"), None),
        },
    };
    let id = match serde_json::from_slice(text) {
        Ok(
            Envelope { id: None, method: Some(_), .. }
            | Envelope { result: Some(_), .. }
            | Envelope { error: Some(_), .. },
        ) => {
            return Incoming::Ignored;
        }
        Ok(Envelope { id, .. }) => id,
        Err(_) => None,
    };
    Incoming::Refused(ServerJsonRpcMessage::error(error, id).into())
}

/// `rmcp` tries one kind of message after another. Nearly all are a tool's call, so that is tried first.
fn parse(text: &[u8]) -> serde_json::Result<Box<ClientJsonRpcMessage>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        #[serde(rename = "jsonrpc")]
        _version: JsonRpcVersion2_0,
        id: RequestId,
        #[serde(rename = "method")]
        _method: CallToolRequestMethod,
        params: CallToolRequestParams,
    }
    let Ok(Call { id, mut params, .. }) = serde_json::from_slice(text) else { return serde_json::from_slice(text) };
    let meta = params.meta.take();
    let mut request = CallToolRequest::new(params);
    meta.into_iter().for_each(|meta| _ = request.extensions.insert(meta));
    Ok(ClientJsonRpcMessage::request(request.into(), id).into())
}
