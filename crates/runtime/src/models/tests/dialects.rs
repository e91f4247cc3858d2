use toolwright_model::conversation::Usage;

use super::*;

const USAGE: Usage = Usage { input_tokens: 10, output_tokens: 5 };

/// Plays a turn that thinks, speaks and calls `web_search` twice, and returns it with the request that follows.
async fn round_trip(provider: &str, answer: Answer) -> (ModelReply, Seen) {
    let mut chat = Chat::new(provider, [answer]).await;
    (chat.role.temperature, chat.role.max_tokens) = (Some(0.5), Some(99));
    chat.tools = vec![ToolOffer { name: "web_search".into(), description: "Finds".into(), input_schema: schema() }];
    let reply = chat.advance().await;
    assert_eq!(
        *chat.deltas.lock(),
        [Delta::Reasoning("Hm.".into()), Delta::Text(" Olá".into()), Delta::Text("\n".into())]
    );
    assert_eq!((&*reply.text, reply.usage), (" Olá\n", USAGE));
    assert_eq!(calls_of(&reply), json!([["web_search", {"q": "é"}], ["web_search", {}]]));
    let request = chat.request().await;
    assert_eq!(request.headers["idempotency-key"], "run-1/0");
    (reply, request)
}

fn schema() -> Value {
    json!({"type": "object", "properties": {"q": {"type": "string"}}})
}

fn anthropic_stream() -> Answer {
    let block = |index: u32, start: Value, deltas: &[Value]| {
        let mut events = vec![json!({"type": "content_block_start", "index": index, "content_block": start})];
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
        events
    };
    let tool_use = |id: &str| json!({"type": "tool_use", "id": id, "name": "web_search", "input": {}});
    let input = |text: &str| json!({"type": "input_json_delta", "partial_json": text});
    let text = |text: &str| json!({"type": "text_delta", "text": text});
    let thoughts =
        [json!({"type": "thinking_delta", "thinking": "Hm."}), json!({"type": "signature_delta", "signature": "S1"})];
    let usage = json!({"input_tokens": 4, "cache_read_input_tokens": 6, "output_tokens": 1});
    let events = [
        vec![json!({"type": "message_start", "message": {"content": [], "usage": usage}}), json!({"type": "ping"})],
        block(0, json!({"type": "thinking", "thinking": ""}), &thoughts),
        block(1, json!({"type": "redacted_thinking", "data": "R1"}), &[]),
        block(2, json!({"type": "text", "text": ""}), &[text(" Olá"), text("\n")]),
        block(3, tool_use("toolu_1"), &[input(""), input("{\"q\":"), input(" \"é\"}")]),
        block(4, tool_use("toolu_2"), &[input("")]),
        vec![json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 5}})],
        vec![json!({"type": "message_stop"})],
    ];
    Answer::events(events.concat())
}

#[tokio::test]
async fn openai() {
    let start = |index: u32, id: &str| {
        let function = json!({"name": "web_search", "arguments": ""});
        json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]})
    };
    let more = |text: &str| json!({"tool_calls": [{"index": 0, "function": {"arguments": text}}]});
    let deltas = [
        json!({"role": "assistant", "content": null, "reasoning_content": "Hm."}),
        json!({"content": " Olá"}),
        json!({"content": "\n"}),
        start(0, "call_1"),
        more("{\"q\":"),
        start(1, "call_2"),
        more("\"é\"}"),
    ];
    let (_, request) = round_trip("openai", Answer::deltas(deltas, "tool_calls")).await;
    assert_eq!(request.uri, "/chat/completions");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    let call = |id: &str, arguments: &str| {
        let function = json!({"name": "web_search", "arguments": arguments});
        json!({"type": "function", "id": id, "function": function})
    };
    let function = json!({"name": "web_search", "description": "Finds", "parameters": schema(), "strict": false});
    let expected = json!({
        "model": "default-model", "stream": true, "stream_options": {"include_usage": true},
        "temperature": 0.5, "max_tokens": 99,
        "tools": [{"type": "function", "function": function}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": " Olá\n", "reasoning_content": "Hm.",
             "tool_calls": [call("call_1", "{\"q\":\"é\"}"), call("call_2", "{}")]},
            {"role": "tool", "tool_call_id": "call_1", "content": "done"},
            {"role": "tool", "tool_call_id": "call_2", "content": "done"},
        ],
    });
    assert_eq!(request.body, expected);
}

#[tokio::test]
async fn anthropic() {
    let (_, request) = round_trip("anthropic", anthropic_stream()).await;
    assert_eq!(request.uri, "/v1/messages");
    assert_eq!(request.headers["x-api-key"], KEY);
    assert_eq!(request.headers["anthropic-version"], "2023-06-01");
    let expected = json!({
        "model": "default-model", "stream": true, "system": "Be brief.", "temperature": 0.5, "max_tokens": 99,
        "tools": [{"name": "web_search", "description": "Finds", "input_schema": schema()}],
        "messages": [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Hm.", "signature": "S1"},
                {"type": "redacted_thinking", "data": "R1"},
                {"type": "text", "text": " Olá\n"},
                {"type": "tool_use", "id": "toolu_1", "name": "web_search", "input": {"q": "é"}},
                {"type": "tool_use", "id": "toolu_2", "name": "web_search", "input": {}},
            ]},
            {"role": "user", "content": [
                {"type": "tool_result", "tool_use_id": "toolu_1", "content": "done"},
                {"type": "tool_result", "tool_use_id": "toolu_2", "content": "done"},
            ]},
        ],
    });
    assert_eq!(request.body, expected);
}

#[tokio::test]
async fn gemini() {
    let parts = |parts: Value| json!({"candidates": [{"content": {"role": "model", "parts": parts}}]});
    let usage = json!({"promptTokenCount": 10, "candidatesTokenCount": 3, "thoughtsTokenCount": 2});
    let answer = Answer::events([
        parts(json!([{"text": "Hm.", "thought": true}, {"text": " Olá"}])),
        parts(json!([{"text": "\n", "thoughtSignature": "S1"}])),
        parts(json!([{"functionCall": {"name": "web_search", "args": {"q": "é"}}, "thoughtSignature": "S2"}])),
        parts(json!([{"functionCall": {"name": "web_search"}}])),
        json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": usage}),
    ]);
    let (reply, request) = round_trip("gemini", answer).await;
    assert_eq!(request.uri, "/v1beta/models/default-model:streamGenerateContent?alt=sse");
    assert_eq!(request.headers["x-goog-api-key"], KEY);
    let (first, second) = (&reply.tool_calls[0].id, &reply.tool_calls[1].id);
    let response = json!({"name": "web_search", "content": "done"});
    let result = |id: &str| json!({"functionResponse": {"id": id, "name": "web_search", "response": response}});
    let expected = json!({
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "generationConfig": {"temperature": 0.5, "maxOutputTokens": 99},
        "tools": [{"functionDeclarations": [
            {"name": "web_search", "description": "Finds", "parametersJsonSchema": schema()},
        ]}],
        "contents": [
            {"role": "user", "parts": [{"text": "Hi"}]},
            {"role": "model", "parts": [
                {"text": " Olá\n", "thoughtSignature": "S1"},
                {"functionCall": {"id": first, "name": "web_search", "args": {"q": "é"}}, "thoughtSignature": "S2"},
                {"functionCall": {"id": second, "name": "web_search", "args": {}}},
            ]},
            {"role": "user", "parts": [result(first), result(second)]},
        ],
    });
    assert_eq!(request.body, expected);
}

#[tokio::test]
async fn ollama() {
    let calls = json!([
        {"function": {"name": "web_search", "arguments": {"q": "é"}}},
        {"function": {"name": "web_search", "arguments": {}}},
    ]);
    let lines = [
        json!({"message": {"role": "assistant", "content": "", "thinking": "Hm."}, "done": false}),
        json!({"message": {"role": "assistant", "content": " Olá"}, "done": false}),
        json!({"message": {"role": "assistant", "content": "\n", "tool_calls": calls}, "done": false}),
        json!({"done": true, "done_reason": "stop", "prompt_eval_count": 10, "eval_count": 5}),
    ];
    let (_, request) = round_trip("ollama", Answer::plain(200, lines.map(|line| format!("{line}\n")).concat())).await;
    assert_eq!(request.uri, "/api/chat");
    let expected = json!({
        "model": "default-model", "stream": true, "options": {"temperature": 0.5, "num_predict": 99},
        "tools": [
            {"type": "function", "function": {"name": "web_search", "description": "Finds", "parameters": schema()}},
        ],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": " Olá\n", "tool_calls": calls},
            {"role": "tool", "content": "done"},
            {"role": "tool", "content": "done"},
        ],
    });
    assert_eq!(request.body, expected);
}

#[tokio::test]
async fn a_server_that_cannot_stream_is_asked_plainly() {
    let call = json!({"function": {"name": "f", "arguments": "{\"a\":1}"}});
    let parts = json!([{"text": " Hi "}, {"functionCall": {"name": "f", "args": {"a": 1}}}]);
    let bodies = [
        ("openai-compatible", json!({"choices": [{"message": {"content": " Hi ", "tool_calls": [call]}}]})),
        ("gemini", json!({"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]})),
        (
            "anthropic",
            json!({"type": "message", "stop_reason": "tool_use", "content": [
                {"type": "text", "text": " Hi "}, {"type": "tool_use", "id": "t", "name": "f", "input": {"a": 1}}]}),
        ),
    ];
    for (provider, body) in bodies {
        let chat = Chat::new(provider, [Answer::plain(200, body).header("content-type", "application/json")]).await;
        let reply = chat.ask().await.unwrap();
        assert_eq!((&*reply.text, calls_of(&reply), chat.requests()), (" Hi ", json!([["f", {"a": 1}]]), 2));
    }
}

#[tokio::test]
async fn either_sign_of_the_end_is_enough() {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5});
    let text = json!({"error": null, "choices": [{"delta": {"content": "Hello"}}], "usage": usage});
    for end in [json!("[DONE]"), json!({"choices": [{"finish_reason": "stop"}]})] {
        let reply = Chat::new("openai", [Answer::events([text.clone(), end])]).await.ask().await.unwrap();
        assert_eq!(reply, ModelReply { text: "Hello".into(), usage: USAGE, ..ModelReply::default() });
    }
}

#[tokio::test]
async fn reasoning_details_go_back_in_one_piece() {
    let piece = |field: &str, text: &str| {
        let detail = json!({"type": "reasoning.text", "index": 0, field: text});
        json!({"reasoning": "x", "reasoning_details": [detail]})
    };
    let deltas = [piece("text", "H"), piece("text", "m."), piece("signature", "S1"), json!({"content": "Hello"})];
    let mut chat = Chat::new("openai-compatible", [Answer::deltas(deltas, "stop")]).await;
    chat.advance().await;
    let details = json!([{"type": "reasoning.text", "index": 0, "text": "Hm.", "signature": "S1"}]);
    let expected = json!({"role": "assistant", "content": "Hello", "reasoning_details": details});
    assert_eq!(chat.request().await.body["messages"][2], expected);
}

#[tokio::test]
async fn opaque_fields_stay_with_their_provider() {
    let mut first = Chat::new("anthropic", [anthropic_stream()]).await;
    assert!(json!(first.advance().await.opaque).to_string().contains("S1"));
    let mut second = Chat::new("anthropic", [anthropic_stream()]).await;
    second.messages = first.messages;
    assert!(!second.request().await.body.to_string().contains("thinking"));
}

#[tokio::test]
async fn anthropic_is_sent_no_blank_message_and_no_foreign_id() {
    let call = json!({"tool_calls": [{"id": "functions.f:0", "function": {"name": "f"}}]});
    let mut first = Chat::new("openai", [Answer::deltas([call], "tool_calls"), Answer::deltas([], "stop")]).await;
    first.messages = vec![ChatMessage::User("".into())];
    first.advance().await;
    first.advance().await;
    let mut second = Chat::new("anthropic", [anthropic_stream()]).await;
    second.messages = first.messages;
    let id = toolwright_model::ContentHash::of("functions.f:0");
    let expected = json!([
        {"role": "user", "content": "(empty)"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "f", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "done"}]},
    ]);
    assert_eq!(second.request().await.body["messages"], expected);
}

#[tokio::test]
async fn reasoning_effort_asks_for_thoughts() {
    let answer = Answer::events([json!({"candidates": [{"finishReason": "STOP"}]})]);
    let chat = Chat::configured(&table("default", "gemini", "reasoning_effort = 'low'"), [answer]).await;
    let expected = json!({"thinkingBudget": 1000, "includeThoughts": true});
    assert_eq!(chat.request().await.body["generationConfig"]["thinkingConfig"], expected);
}
