//! `toolwright mcp`, and the least that a client of it must do.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{PATIENCE, Process, Workspace};

pub(crate) struct Mcp {
    pub process: Process,
    incoming: Receiver<Value>,
    /// Came while something else was awaited.
    unread: Vec<Value>,
}

impl Workspace {
    /// Runs `line`, such as `mcp . --role user`, and initializes a session.
    pub(crate) fn mcp(&self, line: &str) -> Mcp {
        let mut process = Process::spawn(self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()));
        let (mut lines, (sender, incoming)) = (BufReader::new(process.child.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines.try_for_each(|line| sender.send(serde_json::from_str(&line.ok()?).unwrap()).ok())
        });
        let mut mcp = Mcp { process, incoming, unread: Vec::new() };
        let client = json!({"name": "e2e", "version": "1"});
        mcp.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        mcp.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        mcp
    }
}

impl Mcp {
    pub(crate) fn send(&mut self, line: &str) {
        self.process.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// The whole response. The id goes last, where the official clients put it.
    pub(crate) fn request(&mut self, method: &str, params: impl std::fmt::Display) -> Value {
        self.send(&format!(r#"{{"method":"{method}","params":{params},"jsonrpc":"2.0","id":1}}"#));
        self.receive(|message| message["id"] == 1)
    }

    /// A tool's result, or its `{error}`.
    pub(crate) fn call(&mut self, name: &str, arguments: impl std::fmt::Display) -> Value {
        let response = self.request("tools/call", format!(r#"{{"name":"{name}","arguments":{arguments}}}"#));
        serde_json::from_str(response["result"]["content"][0]["text"].as_str().unwrap()).unwrap()
    }

    pub(crate) fn await_list_changed(&mut self) {
        self.receive(|message| message["method"] == "notifications/tools/list_changed");
    }

    pub(crate) fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            match self.unread.iter().position(&is_wanted) {
                Some(index) => return self.unread.remove(index),
                None => self.unread.push(self.incoming.recv_timeout(PATIENCE).expect("a message comes")),
            }
        }
    }
}
