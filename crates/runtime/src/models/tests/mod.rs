//! Every test talks to a scripted server on loopback.

mod calls;
mod choice;
mod dialects;
mod failures;
mod schemas;

use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::http::{HeaderMap, Response, Uri};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use toolwright_model::Result;
use toolwright_model::conversation::{ChatMessage, Delta, ModelReply, ToolOffer};
use toolwright_model::graph::ModelRole;

use super::{Models, Turn};

const KEY: &str = "sk-test/0123456789";

/// A server, and a conversation with the models that point at it.
struct Chat {
    models: Models,
    role: ModelRole,
    model_override: Option<&'static str>,
    messages: Vec<ChatMessage>,
    tools: Vec<ToolOffer>,
    deltas: Mutex<Vec<Delta>>,
    address: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

#[derive(Clone)]
struct Seen {
    uri: String,
    headers: HeaderMap,
    body: Value,
}

#[derive(Clone, Default)]
struct Answer {
    status: u16,
    headers: Vec<(&'static str, &'static str)>,
    body: String,
    ending: Ending,
}

#[derive(Clone, Copy, Default)]
enum Ending {
    #[default]
    Clean,
    Broken,
    Never,
}

impl Chat {
    async fn new(provider: &str, answers: impl Into<Vec<Answer>>) -> Self {
        Self::configured(&table("default", provider, "api_key_env = 'TEST_KEY'"), answers).await
    }

    /// `SERVER` in `config` stands for the server's address. The last answer repeats.
    async fn configured(config: &str, answers: impl Into<Vec<Answer>>) -> Self {
        let (answers, seen) = (answers.into(), Arc::new(Mutex::new(Vec::new())));
        let log = Arc::clone(&seen);
        let respond = async move |uri: Uri, headers: HeaderMap, body: String| {
            let mut log = log.lock();
            log.push(Seen { uri: uri.to_string(), headers, body: serde_json::from_str(&body).unwrap() });
            answers[log.len().min(answers.len()) - 1].clone().into_response()
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(respond)).into_future());

        let mut models = Models::new(toml::from_str(&config.replace("SERVER", &address)).unwrap());
        models.read_variable = |name| (name != "UNSET_KEY").then(|| format!("{KEY}\n"));
        let role = json!({"id": "a", "name": "a", "systemPrompt": "Be brief.", "maxToolRounds": 1,
            "maxHistoryMessages": 9, "connectors": []});
        let (role, messages) = (serde_json::from_value(role).unwrap(), vec![ChatMessage::User("Hi".into())]);
        Self { models, role, model_override: None, messages, tools: vec![], deltas: Mutex::default(), address, seen }
    }

    async fn ask(&self) -> Result<ModelReply> {
        let Self { role, messages, tools, .. } = self;
        let turn = Turn {
            role,
            model_override: self.model_override,
            messages,
            tools,
            idempotency_key: "run-1/0",
            must_be_whole: false,
        };
        self.models.reply(turn, &|delta| self.deltas.lock().push(delta)).await
    }

    /// Asks, and adds the reply to the history as a journal would return it, with a result for each call.
    async fn advance(&mut self) -> ModelReply {
        let reply = self.ask().await.unwrap();
        self.messages.push(ChatMessage::Assistant(serde_json::from_str(&json!(reply).to_string()).unwrap()));
        self.messages.extend(reply.tool_calls.iter().map(|call| ChatMessage::ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: "done".into(),
        }));
        reply
    }

    /// The request that asking makes.
    async fn request(&self) -> Seen {
        self.ask().await.unwrap();
        self.seen.lock().last().unwrap().clone()
    }

    fn requests(&self) -> usize {
        self.seen.lock().len()
    }
}

impl Answer {
    fn plain(status: u16, body: impl ToString) -> Self {
        Self { status, body: body.to_string(), ..Self::default() }
    }

    fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let frame = |event: Value| {
            let name = event["type"].as_str().map(|name| format!("event: {name}\r\n")).unwrap_or_default();
            format!("{name}data: {}\r\n\r\n", toolwright_model::json::to_text(&event))
        };
        Self::plain(200, events.into_iter().map(frame).collect::<String>()).header("content-type", "text/event-stream")
    }

    /// A whole stream in OpenAI's dialect.
    fn deltas(deltas: impl IntoIterator<Item = Value>, finish_reason: &str) -> Self {
        let end = [
            json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}], "usage": null}),
            json!({"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}}),
            json!("[DONE]"),
        ];
        Self::events(deltas.into_iter().map(chunk).chain(end))
    }

    fn hello() -> Self {
        Self::deltas([json!({"content": "Hello"})], "stop")
    }

    fn header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.push((name, value));
        self
    }

    fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    fn into_response(self) -> Response<Body> {
        let ending = match self.ending {
            Ending::Clean => stream::empty().boxed(),
            Ending::Never => stream::pending().boxed(),
            // Yielding lets the server send the body before it drops the connection.
            Ending::Broken => stream::once(tokio::task::yield_now()).map(|()| Err(io::Error::other("broken"))).boxed(),
        };
        let response = Response::builder().status(self.status);
        let response = self.headers.iter().fold(response, |response, (name, value)| response.header(*name, *value));
        response.body(Body::from_stream(stream::iter([Ok(self.body)]).chain(ending))).unwrap()
    }
}

fn table(name: &str, provider: &str, more: &str) -> String {
    format!(
        "[{name}]\nprovider = '{provider}'\nmodel = '{name}-model'\nbase_url = 'SERVER'\nretry_delay_ms = 1\n{more}\n"
    )
}

fn chunk(delta: Value) -> Value {
    json!({"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
}

/// The name and the arguments of each call.
fn calls_of(reply: &ModelReply) -> Value {
    reply.tool_calls.iter().map(|call| json!([call.name, call.arguments])).collect()
}
