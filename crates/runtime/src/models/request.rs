//! A turn in `genai`'s terms.

use genai::adapter::AdapterKind;
use genai::chat::{self, ChatOptions, ChatRequest, ContentPart, ReasoningEffort, Tool, ToolCall, ToolResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget};
use serde_json::{Value, json};
use toolwright_model::ContentHash;
use toolwright_model::conversation::{ChatMessage, ModelReply, ToolOffer};

use super::config::{Effort, Provider};
use super::opaque::Opaque;
use super::target::Target;
use super::{Turn, schema};

pub(super) struct Request<'a> {
    target: &'a Target<'a>,
    idempotency_key: &'a str,
    pub chat: ChatRequest,
    pub options: ChatOptions,
}

impl<'a> Request<'a> {
    pub(super) fn new(target: &'a Target<'a>, turn: &Turn<'a>) -> Self {
        let provider = target.config().provider;
        let mut chat = ChatRequest::new(history(target, turn.messages));
        chat.system = Some(turn.role.system_prompt.clone()).filter(|prompt| !prompt.trim().is_empty());

        let mut body = if provider == Provider::Gemini { json!({}) } else { json!({"model": target.model}) };
        let lower = |offer: &ToolOffer| schema::lower(&offer.input_schema, provider);
        let declare = |schema_key: &str| -> Value {
            let tools = turn.tools.iter();
            tools
                .map(|tool| json!({"name": tool.name, "description": tool.description, schema_key: lower(tool)}))
                .collect()
        };
        match provider {
            _ if turn.tools.is_empty() => {}
            // `genai` would swap a tool called `web_search` or `googleSearch` for the provider's own.
            Provider::Anthropic => body["tools"] = declare("input_schema"),
            Provider::Gemini => body["tools"] = json!([{"functionDeclarations": declare("parametersJsonSchema")}]),
            Provider::OpenaiCompatible | Provider::Openai | Provider::Ollama => {
                let tool = |offer: &ToolOffer| {
                    Tool::new(offer.name.clone()).with_description(&offer.description).with_schema(lower(offer))
                };
                chat.tools = Some(turn.tools.iter().map(tool).collect());
            }
        }

        let reasoning_effort = target.config().reasoning_effort.map(|effort| match effort {
            Effort::None => ReasoningEffort::Zero,
            Effort::Low => ReasoningEffort::Low,
            Effort::Medium => ReasoningEffort::Medium,
            Effort::High => ReasoningEffort::High,
        });
        let options = ChatOptions {
            temperature: target.temperature,
            max_tokens: target.max_tokens,
            capture_usage: Some(true),
            // This asks for thoughts, which a Gemini model that does not think refuses.
            capture_reasoning_content: Some(!matches!(reasoning_effort, None | Some(ReasoningEffort::Zero))),
            reasoning_effort,
            // Nothing is sent for this. Without it, `genai` turns off the prompt caching of OpenAI's newer models.
            cache_control: matches!(provider, Provider::OpenaiCompatible | Provider::Openai)
                .then_some(chat::CacheControl::Ephemeral5m),
            extra_body: Some(body),
            ..ChatOptions::default()
        };
        Self { target, idempotency_key: turn.idempotency_key, chat, options }
    }

    /// The URL and the headers are given whole, so that `genai` never looks for a key or makes one up.
    pub(super) fn service(&self, streaming: bool) -> ServiceTarget {
        let Target { model, key, .. } = self.target;
        let (adapter, key_header, scheme) = match self.target.config().provider {
            Provider::OpenaiCompatible | Provider::Openai => (AdapterKind::OpenAI, "authorization", "Bearer "),
            Provider::Anthropic => (AdapterKind::Anthropic, "x-api-key", ""),
            Provider::Gemini => (AdapterKind::Gemini, "x-goog-api-key", ""),
            Provider::Ollama => (AdapterKind::Ollama, "authorization", "Bearer "),
        };
        let mut headers = vec![("idempotency-key", plain_token(self.idempotency_key, |byte| byte.is_ascii_graphic()))];
        headers.extend(crate::telemetry::outgoing());
        headers.extend(key.as_ref().map(|key| (key_header, format!("{scheme}{key}"))));
        headers.extend((adapter == AdapterKind::Anthropic).then(|| ("anthropic-version", "2023-06-01".into())));

        // `genai` reads `a::b` as the model `b`, and `qwen3-max` as `qwen3` with the most reasoning. The empty
        // namespace and the dot stop both, and the name that is sent is the one in the URL or in `extra_body`.
        let reads_as_effort = adapter != AdapterKind::Ollama && ReasoningEffort::from_model_name(model).0.is_some();
        let name = format!("::{model}{}", if reads_as_effort { "." } else { "" });
        let url = self.target.url(streaming).to_string();
        ServiceTarget {
            endpoint: Endpoint::from_owned(url.as_str()),
            auth: AuthData::RequestOverride { url, headers: headers.into() },
            model: ModelIden::new(adapter, name),
        }
    }
}

fn history(target: &Target<'_>, messages: &[ChatMessage]) -> Vec<chat::ChatMessage> {
    let provider = target.config().provider;
    let origin = target.origin();
    let mut history: Vec<chat::ChatMessage> = Vec::new();
    for message in messages {
        match message {
            ChatMessage::User(text) => {
                let text = if is_refused_as_blank(text, provider) { "(empty)" } else { text };
                history.push(chat::ChatMessage::user(text));
            }
            ChatMessage::Assistant(reply) => {
                if !(reply.tool_calls.is_empty() && is_refused_as_blank(&reply.text, provider)) {
                    let parts = reply_parts(reply, Opaque::of(reply, &origin), provider);
                    history.push(chat::ChatMessage::assistant(parts));
                }
            }
            ChatMessage::ToolResult { call_id, name, content } => {
                let result = ToolResponse::new(wire_id(call_id, provider), &**content).with_fn_name(name);
                match history.last_mut() {
                    // Anthropic takes the results of one reply in one message.
                    Some(last) if provider == Provider::Anthropic && last.role == chat::ChatRole::Tool => {
                        last.content.push(result);
                    }
                    _ => history.push(chat::ChatMessage::tool(vec![ContentPart::from(result)])),
                }
            }
        }
    }
    history
}

fn reply_parts(reply: &ModelReply, mut opaque: Opaque, provider: Provider) -> Vec<ContentPart> {
    let mut parts: Vec<_> = opaque.blocks.into_iter().map(|block| ContentPart::from_custom(block, None)).collect();
    if !opaque.reasoning_content.is_empty() {
        parts.push(ContentPart::ReasoningContent(opaque.reasoning_content));
    }
    parts.extend(opaque.text_signature.map(ContentPart::ThoughtSignature));
    if !is_refused_as_blank(&reply.text, provider) {
        parts.push(ContentPart::from_text(&*reply.text));
    }
    parts.extend(reply.tool_calls.iter().map(|call| {
        ContentPart::ToolCall(ToolCall {
            call_id: wire_id(&call.id, provider),
            fn_name: call.name.clone(),
            // Most servers refuse a history in which arguments are not an object, even if their own model wrote them.
            fn_arguments: match &call.arguments {
                object @ Value::Object(_) => object.clone(),
                other => json!({"invalid_arguments": other}),
            },
            thought_signatures: opaque.call_signatures.remove(&call.id).map(|signature| vec![signature]),
        })
    }));
    parts
}

fn is_refused_as_blank(text: &str, provider: Provider) -> bool {
    matches!(provider, Provider::Anthropic | Provider::Gemini) && text.trim().is_empty()
}

/// Anthropic refuses some ids that other providers write, such as `functions.search:0`.
fn wire_id(id: &str, provider: Provider) -> String {
    plain_token(id, |byte| provider != Provider::Anthropic || byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// `text`, or its hash if it has a byte that is not allowed.
fn plain_token(text: &str, is_allowed: impl Fn(u8) -> bool) -> String {
    if text.bytes().all(is_allowed) { text.into() } else { ContentHash::of(text).as_str().into() }
}
