//! A temporary workspace, and the processes that act on it. Each is killed when it is dropped.

pub(crate) mod cluster;
mod http;
mod mcp;
mod package;
mod upstream;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use self::cluster::Services;
pub(crate) use self::http::Api;
pub(crate) use self::package::{Package, assert_failed, notes, state_of};
pub(crate) use self::upstream::{Upstream, turn};

pub(crate) const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Workspace {
    folder: tempfile::TempDir,
    /// `[cluster]`, which is added to whatever settings a test writes.
    cluster: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub(crate) struct Process {
    child: Child,
    /// A second node, with its data folder. It shares this one's fate.
    twin: Option<Box<(Self, tempfile::TempDir)>>,
}

impl Workspace {
    pub(crate) fn new() -> Self {
        Self::on(Services::shared().map(|services| services.settings(&services.new_database())))
    }

    pub(crate) fn on(cluster: Option<String>) -> Self {
        let workspace = Self { folder: tempfile::tempdir().unwrap(), cluster };
        workspace.write("toolwright.toml", "");
        workspace
    }

    pub(crate) fn with_settings(toml: &str) -> Self {
        let workspace = Self::new();
        workspace.write("toolwright.toml", toml);
        workspace
    }

    /// A copy of `examples/shop`.
    pub(crate) fn shop() -> Self {
        Self::example("shop")
    }

    pub(crate) fn example(name: &str) -> Self {
        let (workspace, example) = (Self::new(), Path::new(REPOSITORY).join("examples").join(name));
        let found =
            walkdir::WalkDir::new(&example).into_iter().filter_entry(|found| found.file_name() != ".toolwright");
        for file in found.map(|found| found.unwrap().into_path()).filter(|path| path.is_file()) {
            workspace.write(file.strip_prefix(&example).unwrap(), std::fs::read(&file).unwrap());
        }
        workspace
    }

    pub(crate) fn path(&self, file: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(file)
    }

    pub(crate) fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(&file).parent().unwrap()).unwrap();
        let content = match self.cluster.as_ref().filter(|_| file.as_ref() == "toolwright.toml") {
            Some(cluster) => (String::from_utf8_lossy(content.as_ref()).replace(cluster, "") + cluster).into_bytes(),
            None => content.as_ref().into(),
        };
        std::fs::write(self.path(file), content).unwrap();
    }

    /// Writes `workflows/<name>.yaml`. `rest` is all that follows `steps:`.
    pub(crate) fn workflow(&self, name: &str, rest: &str) {
        self.write(format!("workflows/{name}.yaml"), format!("name: {name}\nsteps:\n{rest}"));
    }

    /// `line` is split at its spaces.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_toolwright"));
        command.args(line.split(' ')).current_dir(self.folder.path()).env_clear().stdin(Stdio::null());
        command.envs(self.variables());
        command
    }

    pub(crate) fn variables(&self) -> Option<(&str, &str)> {
        self.cluster.as_ref().map(|_| ("TOOLWRIGHT_SECRET_KEY", "the same on every node"))
    }

    pub(crate) fn cli(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Runs a command with `--json`, which must exit with `status`.
    #[track_caller]
    pub(crate) fn json(&self, line: &str, status: i32) -> Value {
        let ran = self.cli(&format!("{line} --json"));
        assert_eq!(ran.status, status, "{line}: {ran:#?}");
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// For a test that stands in for the passing of time, or looks at what no operation shows.
    /// Gives the first value that the statement gives, as text.
    #[track_caller]
    pub(crate) fn sql(&self, sql: &str) -> String {
        if let Some(url) = self.cluster.as_ref().and_then(|settings| settings.split('\'').nth(1)) {
            return cluster::psql(url, sql);
        }
        match self.store().query_row(sql, [], |row| row.get::<_, Option<String>>(0)) {
            Err(rusqlite::Error::QueryReturnedNoRows) => String::new(),
            value => value.unwrap().unwrap_or_default(),
        }
    }

    /// The same, for a test that is only for SQLite.
    pub(crate) fn store(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(".toolwright/store.db")).unwrap()
    }

    /// Waits for `process` to announce itself as the data folder's owner.
    pub(crate) fn announcement_of(&self, process: &Process) -> Value {
        process.announcement_in(&self.path(".toolwright"))
    }
}

impl Process {
    fn spawn(command: &mut Command) -> Self {
        Self { child: command.spawn().unwrap(), twin: None }
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id()
    }

    /// As `kill -9`.
    pub(crate) fn crash(&mut self) {
        _ = self.child.kill();
        self.twin = None;
        _ = self.child.wait();
    }

    /// Sends SIGTERM, and expects a clean exit.
    pub(crate) fn terminate(&mut self) {
        self.signal("TERM");
        self.twin.iter_mut().for_each(|twin| twin.0.terminate());
        assert!(until("the exit", || self.child.try_wait().unwrap()).success());
    }

    pub(crate) fn signal(&self, name: &str) {
        succeed(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.id())]));
    }

    fn announcement_in(&self, data: &Path) -> Value {
        until("the owner's announcement", || {
            let text = std::fs::read(data.join("server.json")).ok()?;
            serde_json::from_slice::<Value>(&text).ok().filter(|found| found["pid"] == self.id())
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.crash();
    }
}

#[track_caller]
pub(crate) fn until<T>(awaited: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {awaited}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Does `work` on that many threads at once.
pub(crate) fn race<T: Send>(threads: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let started: Vec<_> = (0..threads).map(|index| scope.spawn(move || work(index))).collect();
        started.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// A listed tool of an optional number `n`. `fields` may override the others.
pub(crate) fn tool(id: &str, result: &str, fields: &str) -> String {
    script(id, &format!("return {result};"), fields)
}

/// The same, with the whole body of its function, which begins on line 4.
pub(crate) fn script(id: &str, body: &str, fields: &str) -> String {
    format!(
        "import {{ defineTool, ToolError }} from 'toolwright';\nimport * as z from 'zod';\n\
         export default defineTool({{ id: '{id}', description: 'A tool.', inputSchema: z.object({{ n: z.number().optional() }}),\n\
         async execute({{ n }}, access) {{ {body} }},\n...{{ {fields} }} }});"
    )
}

/// A workflow of one step, which outputs `text`.
pub(crate) fn saying(text: &str) -> String {
    format!("name: say\nsteps:\n  - id: say\n    type: assign\n    parameters: {{ value: '{text}' }}\n")
}

/// A folder of the repository, with the packages of its lock file installed.
pub(crate) fn npm_project(folder: &str) -> PathBuf {
    let folder = Path::new(REPOSITORY).join(folder);
    let (lock, installed) = (folder.join("package-lock.json"), folder.join("node_modules/installed-lock.json"));
    // Another test binary may be installing the same project.
    let turn = std::fs::File::open(folder.join("package.json")).unwrap();
    turn.lock().unwrap();
    if std::fs::read(&installed).ok() != std::fs::read(&lock).ok() {
        succeed(Command::new("npm").args(["ci", "--include=dev", "--ignore-scripts"]).current_dir(&folder));
        std::fs::copy(lock, installed).unwrap();
    }
    folder
}

/// A program from the packages in `tests/python-peers`, which are installed on first use.
pub(crate) fn python_peer(program: &str) -> Command {
    let wanted = Path::new(REPOSITORY).join("tests/python-peers/requirements.txt");
    let environment = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-peers");
    let (turn, installed) = (std::fs::File::open(&wanted).unwrap(), environment.join("installed.txt"));
    turn.lock().unwrap();
    if std::fs::read(&installed).ok() != std::fs::read(&wanted).ok() {
        succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&environment));
        succeed(Command::new(environment.join("bin/pip")).args(["install", "--no-compile", "-r"]).arg(&wanted));
        std::fs::copy(wanted, installed).unwrap();
    }
    Command::new(environment.join("bin").join(program))
}

/// Gives its standard output.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[&*output.stdout, &output.stderr].concat()));
    String::from_utf8(output.stdout).unwrap()
}

/// Has a webhook scheme's own library sign or verify. See `tests/webhook-peers/peer.mjs`.
pub(crate) fn webhook_peer(action: &str, input: &Value) -> Value {
    let mut node = Command::new("node");
    node.args(["peer.mjs", action, &input.to_string()]).current_dir(npm_project("tests/webhook-peers"));
    serde_json::from_str(&succeed(&mut node)).unwrap()
}

/// Never answers.
pub(crate) fn hang() -> ! {
    loop {
        std::thread::park();
    }
}

/// One field of each item of a list.
pub(crate) fn each(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list")).iter().map(|item| item[field].clone()).collect()
}
