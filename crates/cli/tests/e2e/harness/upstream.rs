//! A server on loopback for the product to call: a shop's API, or a scripted model.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::Workspace;

pub(crate) struct Upstream {
    pub url: String,
    seen: Arc<Mutex<Vec<Received>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Received {
    /// Counts the requests from 0.
    pub number: usize,
    /// Such as `POST /charge`.
    pub target: String,
    headers: Vec<(String, String)>,
    pub body: String,
    pub bytes: Vec<u8>,
}

impl Upstream {
    /// Each request has a thread of its own, so `answer` may block. A body that starts with `data:` is an event stream.
    pub(crate) fn new(answer: impl Fn(&Received) -> (u16, String) + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream = Self { url: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let (seen, answer) = (Arc::clone(&upstream.seen), Arc::new(answer));
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (seen, answer) = (Arc::clone(&seen), Arc::clone(&answer));
                std::thread::spawn(move || serve(socket, &seen, &*answer));
            }
        });
        upstream
    }

    /// As a grant names it.
    pub(crate) fn host(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// The field that lets a script fetch from it.
    pub(crate) fn grant(&self) -> String {
        format!("grants: {{ http: ['{}'] }}", self.host())
    }

    pub(crate) fn seen(&self) -> Vec<Received> {
        self.seen.lock().unwrap().clone()
    }
}

impl Received {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Workspace {
    /// Configures a model that gives these replies in turn, and then the last one again. See [`turn`].
    pub(crate) fn model(&self, replies: &[Value]) -> Upstream {
        let replies = replies.to_vec();
        self.model_with(move |request| turn(&replies[request.number.min(replies.len() - 1)]))
    }

    pub(crate) fn model_with(&self, answer: impl Fn(&Received) -> (u16, String) + Send + Sync + 'static) -> Upstream {
        let model = Upstream::new(answer);
        self.use_model(&format!("model = 'scripted'\nretry_delay_ms = 1\nbase_url = '{}/v1'", model.url));
        model
    }

    /// Replaces `[models.default]`, and keeps the settings above it.
    pub(crate) fn use_model(&self, keys: &str) {
        let settings = std::fs::read_to_string(self.path("toolwright.toml")).unwrap();
        let kept = settings.split("[models.default]").next().unwrap();
        self.write("toolwright.toml", format!("{kept}\n[models.default]\nprovider = 'openai-compatible'\n{keys}\n"));
    }

    /// Makes `upstream` the HTTP connector `shop`.
    pub(crate) fn connect(&self, upstream: &Upstream) {
        let http = json!({"baseUrl": upstream.url, "allowedMethods": ["GET", "POST"], "allowedPaths": ["/"]});
        self.write("connectors.json", json!({"shop": {"type": "http", "http": http}}).to_string());
    }
}

/// A streamed turn in OpenAI's format. `reply` is text, which comes a word at a time, or `[tool, arguments]`.
pub(crate) fn turn(reply: &Value) -> (u16, String) {
    let deltas: Vec<Value> = match reply.as_str() {
        Some(text) => text.split_inclusive(' ').map(|word| json!({"content": word})).collect(),
        None => vec![
            json!({"tool_calls": [{"index": 0, "function": {"name": reply[0], "arguments": reply[1].to_string()}}]}),
        ],
    };
    let last = json!({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 10, "completion_tokens": 5}});
    let frames = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]})).chain([last]);
    (200, frames.map(|frame| format!("data: {frame}\n\n")).collect::<String>() + "data: [DONE]\n\n")
}

fn serve(
    mut socket: TcpStream,
    seen: &Mutex<Vec<Received>>,
    answer: &dyn Fn(&Received) -> (u16, String),
) -> Option<()> {
    let mut reader = BufReader::new(&socket);
    let mut head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let target = head.next()?.rsplit_once(' ')?.0.to_owned();
    let headers =
        head.filter_map(|line| line.split_once(':').map(|(name, value)| (name.into(), value.into()))).collect();
    let mut request = Received { number: 0, target, headers, body: String::new(), bytes: Vec::new() };
    reader
        .take(request.header("content-length").map_or(0, |length| length.parse().unwrap()))
        .read_to_end(&mut request.bytes)
        .ok()?;
    request.body = String::from_utf8_lossy(&request.bytes).into();
    {
        let mut seen = seen.lock().unwrap();
        request.number = seen.len();
        seen.push(request.clone());
    }
    let (status, body) = answer(&request);
    let kind = if body.starts_with("data:") { "text/event-stream" } else { "application/json" };
    write!(
        socket,
        "HTTP/1.1 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
        body.len()
    )
    .ok()
}
