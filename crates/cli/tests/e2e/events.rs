//! A run's events, as a stream.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::harness::{Api, Workspace, each, until};

const GATED: &str =
    "- { id: up, type: transform, parameters: { op: uppercase } }\n- { id: gate, type: human_approval }";

/// The `data` of each server-sent event, read as it comes.
pub(crate) struct Events(Lines<BufReader<Response>>);

impl Events {
    #[track_caller]
    pub(crate) fn open(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        assert_eq!(response.status(), 200, "{}", response.text().unwrap());
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(BufReader::new(response).lines())
    }

    #[track_caller]
    fn next_of(&mut self, kind: &str) -> Value {
        self.find(|event| event["type"] == kind).unwrap()
    }
}

impl Iterator for Events {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.0.find_map(|line| Some(serde_json::from_str(line.unwrap().strip_prefix("data: ")?).unwrap()))
    }
}

/// A model whose every piece is written by the test.
pub(crate) struct Puppet(TcpListener);

pub(crate) struct Turn(TcpStream);

impl Puppet {
    pub(crate) fn new(workspace: &Workspace) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        workspace.use_model(&format!("model = 'puppet'\nbase_url = 'http://{}/v1'", listener.local_addr().unwrap()));
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub(crate) fn turn(&self) -> Turn {
        let (mut socket, _) = until("a request to the model", || self.0.accept().ok());
        socket.set_nonblocking(false).unwrap();
        socket.read_exact(&mut [0]).unwrap();
        write!(socket, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n").unwrap();
        Turn(socket)
    }
}

impl Turn {
    pub(crate) fn say(&mut self, field: &str, text: &str) {
        write!(self.0, "data: {}\n\n", json!({"choices": [{"delta": {field: text}}]})).unwrap();
    }

    pub(crate) fn finish(&mut self) {
        let last = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
        write!(self.0, "data: {last}\n\ndata: [DONE]\n\n").unwrap();
        self.0.shutdown(Shutdown::Write).unwrap();
    }
}

fn events_of(api: &Api, run: &Value) -> RequestBuilder {
    api.request("GET", &format!("/api/v1/runs/{}/events", run["runId"].as_str().unwrap()))
}

fn after(api: &Api, run: &Value, event: &Value) -> Events {
    Events::open(events_of(api, run).header("Last-Event-ID", event["position"].to_string()))
}

fn approve(api: &Api, run: &Value) {
    api.ok("resume_run", json!({"runId": run["runId"], "stepId": "gate", "approved": true}));
}

fn gated() -> Workspace {
    let workspace = Workspace::new();
    workspace.workflow("gated", GATED);
    workspace
}

#[test]
fn a_stream_goes_on_where_it_was_after_a_crash() {
    let workspace = gated();
    let (mut server, api) = workspace.serve();
    let run = api.launch("gated", "héllo");
    let waiting = Events::open(events_of(&api, &run)).next_of("waiting");
    server.crash();

    let (_server, api) = workspace.serve();
    let rest = after(&api, &run, &waiting);
    approve(&api, &run);
    let (rest, whole): (Vec<Value>, Vec<Value>) = (rest.collect(), Events::open(events_of(&api, &run)).collect());
    assert_eq!(
        each(&json!(whole), "type"),
        json!([
            "run_started",
            "step_started",
            "step_finished",
            "step_started",
            "waiting",
            "answered",
            "step_finished",
            "run_ended"
        ])
    );
    assert_eq!((&whole[4], &whole[5..]), (&waiting, &rest[..]));
    assert_eq!(rest[2]["run"]["output"], "HÉLLO");
    assert_eq!(after(&api, &run, &rest[2]).count(), 0);

    let text = events_of(&api, &run).send().unwrap().text().unwrap();
    assert!(text.starts_with(&format!("event: run_started\ndata: {}\nid: 0\n\n", whole[0])), "{text}");
}

#[test]
fn a_reply_cut_off_by_a_crash_is_told_again_from_its_start() {
    let workspace = Workspace::new();
    let model = Puppet::new(&workspace);
    workspace.workflow("ask", "- { id: ask }");
    let (mut server, api) = workspace.serve();
    let run = api.launch("ask", "Hi.");
    let mut events = Events::open(events_of(&api, &run));
    let (started, mut turn) = (events.next_of("model_started"), model.turn());
    turn.say("content", "Good ");
    assert_eq!(events.next_of("text_delta")["text"], "Good ");
    server.crash();

    let (_server, api) = workspace.serve();
    let mut turn = model.turn();
    turn.say("content", "Hello ");
    let rest = after(&api, &run, &started);
    turn.say("content", "there.");
    turn.finish();
    let text: String = rest.filter_map(|event| event["text"].as_str().map(String::from)).collect();
    assert_eq!(text, "Hello there.");
}

#[test]
fn a_retried_run_is_told_from_where_it_took_over() {
    let workspace = gated();
    let (_server, api) = workspace.serve();
    let failed = api.flow("gated", "x");
    api.ok("cancel_run", json!({"runId": failed["runId"]}));
    let run = api.ok("retry_run", json!({"runId": failed["runId"]}))["run"].take();
    approve(&api, &run);
    let events: Value = Events::open(events_of(&api, &run)).collect();
    assert_eq!(
        each(&events, "type"),
        json!(["run_started", "step_started", "waiting", "answered", "step_finished", "run_ended"])
    );
    assert_eq!((&events[0]["runId"], &events[1]["step"]), (&run["runId"], &json!("gate")));
}

#[test]
fn a_stream_that_cannot_start_is_an_error() {
    let workspace = gated();
    let (_server, api) = workspace.serve();
    let run = api.flow("gated", "x");
    let mut stranger = api.clone();
    stranger.token = "none".into();
    let refusals = [
        events_of(&api, &json!({"runId": "RUN-none"})),
        events_of(&api.with_token(json!({"role": "user", "scope": "other"})), &run),
        events_of(&api, &run).header("Last-Event-ID", "soon"),
        events_of(&stranger, &run),
    ];
    let codes = refusals.map(|request| request.send().unwrap().json::<Value>().unwrap()["error"]["code"].take());
    assert_eq!(codes, ["NOT_FOUND", "NOT_FOUND", "INVALID_REQUEST", "UNAUTHORIZED"]);
}

#[test]
fn a_revoked_token_hears_no_more() {
    let workspace = gated();
    let (_server, api) = workspace.serve();
    let run = api.flow("gated", "x");
    let mut events = Events::open(events_of(&api.with_token(json!({"role": "user"})), &run));
    events.next_of("waiting");
    api.ok("token_revoke", json!({"id": api.ok("token_list", json!({}))["tokens"][0]["id"]}));
    approve(&api, &run);
    assert_eq!(events.next(), None);
}

#[test]
fn a_shutdown_closes_the_streams() {
    let workspace = gated();
    let (mut server, api) = workspace.serve();
    let mut events = Events::open(events_of(&api, &api.flow("gated", "x")));
    events.next_of("waiting");
    server.terminate();
    assert_eq!(events.next(), None);
}

#[test]
fn a_token_may_hold_only_so_many_streams() {
    let workspace = gated();
    let (_server, api) = workspace.serve();
    let run = api.flow("gated", "x");
    let status = |api: &Api| events_of(api, &run).send().unwrap().status().as_u16();
    let mut held: Vec<Events> = (0..512).map(|_| Events::open(events_of(&api, &run))).collect();
    assert_eq!((status(&api), status(&api.with_token(json!({"role": "user"})))), (429, 200));
    held.pop();
    until("room for a stream", || (status(&api) == 200).then_some(()));
}
