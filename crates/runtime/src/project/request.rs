//! A call of `access.project`, checked as far as it can be without the disk.

use std::time::Duration;

use serde_json::Value;
use toolwright_model::diagnostic::excerpt;
use toolwright_model::{Error, Result};

use super::files;
use super::paths::ProjectPath;

const DEFAULT_TIMEOUT_MS: u64 = 60_000;
const LONGEST_TIMEOUT_MS: u64 = 300_000;

#[derive(Clone, Debug)]
pub(crate) enum ProjectRequest {
    Snapshot,
    Read { path: ProjectPath },
    Write { path: ProjectPath, content: String },
    Remove { path: ProjectPath },
    Run { command: String, args: Vec<String>, cwd: ProjectPath, timeout: Duration },
}

impl ProjectRequest {
    pub(crate) fn parse(request: &Value) -> Result<Self> {
        let path = || ProjectPath::of_file(text(&request["path"], "path")?);
        match text(&request["operation"], "operation")? {
            "snapshot" => Ok(Self::Snapshot),
            "read" => Ok(Self::Read { path: path()? }),
            "write" => {
                let (path, content) = (path()?, text(&request["content"], "content")?);
                files::check_size(&path, content.len())?;
                Ok(Self::Write { path, content: content.into() })
            }
            "remove" => Ok(Self::Remove { path: path()? }),
            "run" => parse_run(request),
            other => Err(Error::invalid_request(format!("the project has no operation `{}`", excerpt(other)))
                .with_hint("it has snapshot, read, write, remove and run")),
        }
    }
}

fn parse_run(request: &Value) -> Result<ProjectRequest> {
    let is_known = |key: &&String| ["operation", "command", "args", "cwd", "timeoutMs"].contains(&key.as_str());
    if let Some(key) = request.as_object().and_then(|fields| fields.keys().find(|key| !is_known(key))) {
        return Err(Error::invalid_request(format!("`run` has no option `{}`", excerpt(key)))
            .with_hint("it takes command, args, cwd and timeoutMs"));
    }
    let given = |key| request.get(key).filter(|value| !value.is_null());
    let command = argument(&request["command"], "command")?;
    if command.trim().is_empty() {
        return Err(Error::invalid_request("`command` is blank").with_hint("name a program, such as `npm`"));
    }
    let args = match given("args") {
        None => Vec::new(),
        Some(Value::Array(args)) => {
            args.iter().enumerate().map(|(at, arg)| argument(arg, &format!("args[{at}]"))).collect::<Result<_>>()?
        }
        Some(_) => return Err(Error::invalid_request("`args` must be an array of strings")),
    };
    let cwd = ProjectPath::of_folder(given("cwd").map_or(Ok("."), |cwd| text(cwd, "cwd"))?)?;
    let timeout = given("timeoutMs").map_or(Some(DEFAULT_TIMEOUT_MS), Value::as_u64);
    let timeout = timeout.filter(|timeout| (1..=LONGEST_TIMEOUT_MS).contains(timeout)).ok_or_else(|| {
        Error::invalid_request(format!("`timeoutMs` must be a whole number from 1 to {LONGEST_TIMEOUT_MS}"))
    })?;
    Ok(ProjectRequest::Run { command, args, cwd, timeout: Duration::from_millis(timeout) })
}

fn text<'a>(value: &'a Value, name: &str) -> Result<&'a str> {
    value.as_str().ok_or_else(|| Error::invalid_request(format!("`{name}` must be a string")))
}

fn argument(value: &Value, name: &str) -> Result<String> {
    match text(value, name)? {
        text if text.contains('\0') => Err(Error::invalid_request(format!("`{name}` contains a NUL character"))),
        text => Ok(text.into()),
    }
}
