//! `toolwright serve`, and a client of its HTTP API.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::{PATIENCE, Process, Workspace};

#[derive(Clone)]
pub(crate) struct Api {
    pub url: String,
    pub token: String,
    client: Client,
    twin: Option<Arc<Twin>>,
}

/// A second node, which gets every other request.
struct Twin {
    api: Api,
    /// The first node's own token, which no other knows.
    stands_for: String,
    has_turn: AtomicBool,
}

impl Workspace {
    /// Serves this workspace, and gives an operator's client. To restart, end the process and call this again.
    pub(crate) fn serve(&self) -> (Process, Api) {
        self.serve_by("serve . --listen 127.0.0.1:0")
    }

    /// The same, with the workspace's folder `project` as the project.
    pub(crate) fn serve_project(&self) -> (Process, Api) {
        self.serve_by("serve . --listen 127.0.0.1:0 --project project")
    }

    fn serve_by(&self, line: &str) -> (Process, Api) {
        self.serve_as(self.command(line))
    }

    /// For any command that becomes the owner.
    pub(crate) fn serve_as(&self, mut command: Command) -> (Process, Api) {
        let (mut process, mut api) = serve_alone(&mut command, &self.path(".toolwright"));
        if self.cluster.is_some() && command.get_args().next().is_some_and(|first| first == "serve") {
            let (data, mut twin) = (tempfile::tempdir().unwrap(), self.command("serve --data"));
            twin.arg(data.path()).args(command.get_args().skip(1).filter(|word| *word != "." && *word != "--watch"));
            twin.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
            let (twin, twins_api) = serve_alone(&mut twin, data.path());
            process.twin = Some(Box::new((twin, data)));
            api.twin = Some(Arc::new(Twin { api: twins_api, stands_for: api.token.clone(), has_turn: false.into() }));
        }
        (process, api)
    }

    /// One node of a cluster, with `name` as its data folder. It logs to `<name>.log`.
    #[cfg(feature = "cluster")]
    pub(crate) fn node(&self, name: &str) -> (Process, Api) {
        let log = std::fs::File::options().create(true).append(true).open(self.path(format!("{name}.log"))).unwrap();
        serve_alone(self.command(&format!("serve . --listen 127.0.0.1:0 --data {name}")).stderr(log), &self.path(name))
    }

    /// For a test that has no more use for the files.
    pub(crate) fn into_server(self) -> ((Process, Self), Api) {
        let (process, api) = self.serve();
        ((process, self), api)
    }
}

fn serve_alone(command: &mut Command, data: &Path) -> (Process, Api) {
    let process = Process::spawn(command);
    let announcement = process.announcement_in(data);
    let [url, token] = ["url", "token"].map(|key| announcement[key].as_str().unwrap().to_owned());
    let client = Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
    (process, Api { url, token, client, twin: None })
}

impl Api {
    /// A client with a new token, made from the input of `token_create`.
    pub(crate) fn with_token(&self, token: Value) -> Self {
        Self { token: self.ok("token_create", token)["token"].as_str().unwrap().into(), ..self.clone() }
    }

    pub(crate) fn request(&self, method: &str, path: &str) -> RequestBuilder {
        match self.twin.as_ref().filter(|twin| twin.has_turn.fetch_not(Ordering::Relaxed)) {
            None => self.anonymous(method, path).bearer_auth(&self.token),
            Some(twin) if self.token == twin.stands_for => twin.api.request(method, path),
            Some(twin) => twin.api.anonymous(method, path).bearer_auth(&self.token),
        }
    }

    pub(crate) fn anonymous(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url))
    }

    pub(crate) fn post(&self, operation: &str, body: impl ToString) -> (u16, Value) {
        let response = self.request("POST", &format!("/api/v1/{operation}")).body(body.to_string()).send().unwrap();
        (response.status().as_u16(), response.json().unwrap())
    }

    #[track_caller]
    pub(crate) fn ok(&self, operation: &str, input: Value) -> Value {
        let (status, result) = self.post(operation, input);
        assert_eq!(status, 200, "{operation}: {result:#}");
        result
    }

    /// The status and the error's code: "404 NOT_FOUND".
    pub(crate) fn refusal(&self, operation: &str, body: impl ToString) -> String {
        let (status, result) = self.post(operation, body);
        format!("{status} {}", result["error"]["code"].as_str().unwrap_or_default())
    }

    #[track_caller]
    pub(crate) fn compile(&self, id: &str, source: &str) -> Value {
        let compiled = self.ok("script_compile", json!({"scriptId": id, "sourceFiles": {"index.ts": source}}));
        assert_eq!(compiled["diagnostics"], json!([]));
        compiled["revision"].clone()
    }

    /// Compiles a script and asks for its promotion.
    #[track_caller]
    pub(crate) fn release(&self, id: &str, source: &str) -> Value {
        self.ok("script_promote", json!({"scriptId": id, "revision": self.compile(id, source)}))
    }

    #[track_caller]
    pub(crate) fn compile_workflow(&self, name: &str, steps: &str, cases: &str) -> Value {
        let files = json!({"workflow.yaml": format!("name: {name}\nsteps: [{steps}]"), "cases.yaml": cases});
        let compiled = self.ok("workflow_compile", json!({"flowName": name, "sourceFiles": files}));
        assert_eq!(compiled["diagnostics"], json!([]));
        compiled["revision"].clone()
    }

    /// Compiles a workflow of these steps, which are written on one line, and asks for its promotion.
    #[track_caller]
    pub(crate) fn release_workflow(&self, name: &str, steps: &str, cases: &str) -> Value {
        self.ok("workflow_promote", json!({"flowName": name, "revision": self.compile_workflow(name, steps, cases)}))
    }

    #[track_caller]
    pub(crate) fn status(&self, script: &str) -> Value {
        self.ok("script_status", json!({"scriptId": script}))
    }

    /// The reply of a tool, whatever it is, to the argument `n`.
    pub(crate) fn call_with(&self, name: &str, n: impl Into<Value>) -> Value {
        self.post("tool_call", json!({"name": name, "input": {"n": n.into()}})).1
    }

    /// The output of a tool that needs no arguments.
    #[track_caller]
    pub(crate) fn call(&self, name: &str) -> Value {
        self.ok("tool_call", json!({"name": name}))["output"].take()
    }

    /// Starts a run, and gives its view once it waits or has ended.
    #[track_caller]
    pub(crate) fn flow(&self, name: &str, intent: &str) -> Value {
        self.ok("flow", json!({"flowName": name, "intent": intent}))["run"].take()
    }

    /// Starts a run, and gives its view as soon as it is stored.
    #[track_caller]
    pub(crate) fn launch(&self, name: &str, intent: &str) -> Value {
        self.ok("flow", json!({"flowName": name, "intent": intent, "waitMs": 0}))["run"].take()
    }

    /// Answers yes to what a run waits for, and gives its view once it next waits or has ended.
    #[track_caller]
    pub(crate) fn confirm(&self, run: &Value) -> Value {
        let input =
            json!({"runId": run["runId"], "actionId": run["pendingAction"]["id"], "answer": {"isConfirmed": true}});
        self.ok("answer_ask", input)["run"].take()
    }

    /// A workflow's runs, newest first.
    pub(crate) fn runs_of(&self, name: &str) -> Vec<Value> {
        self.ok("list_runs", json!({"flowName": name}))["runs"].as_array().unwrap().clone()
    }

    /// The ids of all Records, newest first.
    pub(crate) fn records(&self) -> Value {
        super::each(&self.ok("list_records", json!({}))["records"]["data"], "id")
    }

    #[track_caller]
    pub(crate) fn ended(&self, run: &Value) -> Value {
        let look = || self.ok("get_run", json!({"runId": run["runId"]}))["run"].take();
        super::until("the end of a run", || {
            Some(look()).filter(|run| run["status"] == "completed" || run["status"] == "failed")
        })
    }

    /// The raw answer to a stateless call at `/mcp`.
    pub(crate) fn mcp_call(&self, name: &str, arguments: &str) -> String {
        let meta = r#"{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;
        let params = format!(r#"{{"name":"{name}","arguments":{arguments},"_meta":{meta}}}"#);
        let mut request = self.request("POST", "/mcp").header("Accept", "application/json, text/event-stream");
        request = request.header("Content-Type", "application/json").header("MCP-Protocol-Version", "2026-07-28");
        request = request.header("Mcp-Method", "tools/call").header("Mcp-Name", name);
        let body = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
        request.body(body).send().unwrap().text().unwrap()
    }
}
