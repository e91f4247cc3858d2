use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tempfile::TempDir;
use toolwright_model::ErrorCode::{self, Forbidden, InvalidRequest, LimitExceeded, NotFound};

use super::paths::ProjectPath;
use super::*;

/// A project with Toolwright's data and configuration inside it, and a folder `outside` beside it.
struct Fixture {
    folder: TempDir,
    project: Project,
}

impl Fixture {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let root = folder.path().join("project");
        for file in ["project/app/data/store.db", "project/app/settings.toml", "outside/secret"] {
            let file = folder.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "private").unwrap();
        }
        let mut config = Config::default();
        config.own_files = vec![root.join("app/settings.toml"), root.join("app/connectors.json")];
        config.project = Some(root.clone());
        let project = Project::new(&config, &root.join("app/data"), vec!["CARGO_PKG_NAME".into()]).unwrap();
        Self { folder, project }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.project.root.join(path)
    }

    async fn ask(&self, request: Value) -> Result<Value> {
        self.project.perform(ProjectRequest::parse(&request)?, false).await
    }

    async fn write(&self, path: &str, content: &str) {
        assert_eq!(self.ask(json!({"operation": "write", "path": path, "content": content})).await, Ok(Value::Null));
    }

    async fn refusal(&self, request: Value) -> (ErrorCode, String) {
        let error = self.ask(request).await.unwrap_err();
        assert!(!error.message.contains(self.folder.path().to_str().unwrap()), "{error}");
        (error.code, error.message)
    }

    async fn refuses_everything_at(&self, path: &str, code: ErrorCode) {
        for operation in ["read", "write", "remove"] {
            let refusal = self.refusal(json!({"operation": operation, "path": path, "content": ""})).await;
            assert_eq!(refusal.0, code, "{operation} {path}: {}", refusal.1);
        }
    }

    async fn shell(&self, script: &str) -> Value {
        self.ask(shell(script)).await.unwrap()
    }

    /// Returns once no process has `hold`, a FIFO, open for writing. `started` is called once one has.
    async fn watch_holders(&self, started: impl FnOnce()) {
        let mut held = tokio::fs::File::open(self.path("hold")).await.unwrap();
        started();
        let mut sink = tokio::io::sink();
        tokio::time::timeout(Duration::from_secs(60), tokio::io::copy(&mut held, &mut sink)).await.unwrap().unwrap();
    }
}

fn shell(script: &str) -> Value {
    json!({"operation": "run", "command": "sh", "args": ["-c", script]})
}

#[tokio::test]
async fn a_file_is_written_read_hashed_and_removed() {
    let fixture = Fixture::new();
    fixture.write("./src//é/b.txt", "\u{feff}b\r\n").await;
    fixture.write("src.txt", "old").await;
    fixture.write("src.txt", "abc").await;
    assert_eq!(fixture.ask(json!({"operation": "read", "path": "src/é/b.txt"})).await.unwrap(), "\u{feff}b\r\n");
    let snapshot = fixture.ask(json!({"operation": "snapshot"})).await.unwrap();
    assert_eq!(snapshot.as_object().unwrap().keys().collect::<Vec<_>>(), ["src.txt", "src/é/b.txt"]);
    assert_eq!(snapshot["src.txt"], "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");

    let remove = json!({"operation": "remove", "path": "src/é/b.txt"});
    assert_eq!(fixture.ask(remove.clone()).await, Ok(Value::Null));
    assert_eq!(fixture.refusal(remove.clone()).await, (NotFound, "the project has no file `src/é/b.txt`".into()));
    assert_eq!(fixture.project.perform(ProjectRequest::parse(&remove).unwrap(), true).await, Ok(Value::Null));
}

#[tokio::test]
async fn a_write_keeps_the_mode_and_clears_up_after_a_crash() {
    let fixture = Fixture::new();
    fixture.write("bin/go", "old").await;
    fs::set_permissions(fixture.path("bin/go"), fs::Permissions::from_mode(0o772)).unwrap();
    fs::write(fixture.path("bin").join(&*fixture.project.draft_name.lock().await), "half").unwrap();
    assert_eq!(fixture.ask(json!({"operation": "snapshot"})).await.unwrap().as_object().unwrap().len(), 1);
    fixture.write("bin/go", "new").await;
    assert_eq!(fs::metadata(fixture.path("bin/go")).unwrap().permissions().mode() & 0o777, 0o772);
    assert_eq!(fs::read_dir(fixture.path("bin")).unwrap().count(), 1);

    fs::set_permissions(fixture.path("bin/go"), fs::Permissions::from_mode(0o444)).unwrap();
    let refusal = fixture.refusal(json!({"operation": "write", "path": "bin/go", "content": ""})).await;
    assert_eq!(refusal, (Forbidden, "`bin/go` is read-only".into()));
}

#[tokio::test]
async fn excluded_names_and_our_own_files_are_out_of_reach() {
    let fixture = Fixture::new();
    let excluded = "../outside/secret a/../b a\\..\\b /a .git/config a/.GIT/x a/.g\u{200c}it/x a\\dist\\b diſt/x .env \
        a/.env.local .dev.vars.x .toolwright/x ./Toolwright.toml connectors.json app/data/store.db app/data/new/x \
        app/DATA/x app/settings.toml app/connectors.json";
    for path in excluded.split(' ') {
        fixture.refuses_everything_at(path, Forbidden).await;
    }
    for path in [".envrc", "distance/x", "other/connectors.json", "a..b"] {
        fixture.write(path, "").await;
    }
    assert_eq!(fixture.refusal(json!({"operation": "run", "command": "true", "cwd": "app/data"})).await.0, Forbidden);
}

#[tokio::test]
async fn no_link_is_followed_even_one_that_stays_inside() {
    let fixture = Fixture::new();
    fixture.write("real/file", "").await;
    symlink("../outside", fixture.path("node_modules")).unwrap();
    assert!(fixture.ask(json!({"operation": "snapshot"})).await.is_ok());
    for (target, link) in [("../outside", "out"), ("real", "in"), ("real/file", "file"), ("nothing", "dangling")] {
        symlink(target, fixture.path(link)).unwrap();
    }
    for path in ["out/secret", "out/new/x", "in/file", "file", "dangling", "dangling/x"] {
        fixture.refuses_everything_at(path, Forbidden).await;
    }
    assert_eq!(fixture.refusal(json!({"operation": "snapshot"})).await.0, Forbidden);

    // As if each had been swapped in after it was looked at.
    let root = Tree::open(&fixture.project.root, &[]).unwrap().folder(&ProjectPath::default()).unwrap();
    assert!(tree::open_folder(&root, &ProjectPath::of_folder("in").unwrap()).is_err());
    assert!(tree::open_file(&root, &ProjectPath::of_file("file").unwrap()).is_err());
}

#[tokio::test]
async fn only_a_regular_file_is_a_file() {
    let fixture = Fixture::new();
    fixture.shell("mkfifo pipe; touch plain").await;
    for path in ["pipe", "pipe/x", "app", "plain/x", ".", "new/", "", "a\0b"] {
        fixture.refuses_everything_at(path, InvalidRequest).await;
    }
    assert_eq!(fixture.ask(json!({"operation": "snapshot"})).await.unwrap().as_object().unwrap().len(), 1);
    let root = Tree::open(&fixture.project.root, &[]).unwrap().folder(&ProjectPath::default()).unwrap();
    assert!(tree::open_file(&root, &ProjectPath::of_file("pipe").unwrap()).is_err());
}

#[tokio::test]
async fn sizes_are_bounded() {
    let fixture = Fixture::new();
    let (read, snapshot) = (json!({"operation": "read", "path": "big"}), json!({"operation": "snapshot"}));
    fixture.write("big", &"x".repeat(MIB)).await;
    assert_eq!(fixture.ask(read.clone()).await.unwrap().as_str().unwrap().len(), MIB);
    let write = json!({"operation": "write", "path": "big", "content": "é".repeat(MIB / 2 + 1)});
    assert_eq!(fixture.refusal(write).await.0, LimitExceeded);
    fixture.refuses_everything_at(&"a/".repeat(70)[..139], LimitExceeded).await;

    fs::File::create(fixture.path("big")).unwrap().set_len(16 * MIB as u64 + 1).unwrap();
    assert_eq!(fixture.refusal(read).await.0, LimitExceeded);
    assert!(fixture.refusal(snapshot.clone()).await.1.starts_with("`big` is over the limit of 16 MiB"));
    fs::write(fixture.path("big"), "").unwrap();
    (1..10_000).for_each(|name| fs::hard_link(fixture.path("big"), fixture.path(&name.to_string())).unwrap());
    assert!(fixture.ask(snapshot.clone()).await.is_ok());
    fixture.write("one-more", "").await;
    assert_eq!(fixture.refusal(snapshot).await.0, LimitExceeded);
}

#[tokio::test]
async fn a_command_has_no_shell_no_input_and_none_of_our_secrets() {
    let fixture = Fixture::new();
    fixture
        .write("app/go", "#!/bin/sh\ncat; echo \"$1 ${PWD##*/} $CARGO_PKG_NAME\"; echo $CARGO_PKG_LICENSE >&2; exit 3")
        .await;
    fixture.shell("chmod +x app/go").await;
    assert_eq!(
        fixture.ask(json!({"operation": "run", "command": "./go", "args": ["$HOME;*"], "cwd": "app"})).await.unwrap(),
        json!({"exitCode": 3, "stdout": "$HOME;* app \n", "stderr": "MIT\n", "timedOut": false, "truncated": false})
    );
}

#[tokio::test]
async fn a_bad_command_is_refused() {
    let fixture = Fixture::new();
    for (key, value, code) in [
        ("command", json!(" "), InvalidRequest),
        ("command", json!("./missing"), NotFound),
        ("args", json!("-l"), InvalidRequest),
        ("args", json!([1]), InvalidRequest),
        ("cwd", json!("missing"), NotFound),
        ("cwd", json!(".."), Forbidden),
        ("timeoutMs", json!(0), InvalidRequest),
        ("timeoutMs", json!(1.5), InvalidRequest),
        ("timeoutMs", json!(300_001), InvalidRequest),
        ("env", json!({}), InvalidRequest),
    ] {
        let mut request = shell("");
        request[key] = value;
        assert_eq!(fixture.refusal(request.clone()).await.0, code, "{request}");
    }
}

#[tokio::test]
async fn output_is_drained_and_cut_between_characters() {
    let fixture = Fixture::new();
    let result = fixture.shell("printf x; yes 😀 | tr -d '\\n' | head -c 3000000").await;
    assert_eq!((&result["exitCode"], &result["truncated"]), (&json!(0), &json!(true)));
    assert!(result["stdout"] == format!("x{}", "😀".repeat(MIB / 4 - 1)));
    assert_eq!(fixture.shell("yes x | tr -d '\\n' | head -c 1048576").await["truncated"], false);

    let result = fixture.shell("head -c 1000000 /dev/zero; head -c 1000000 /dev/zero | tr '\\0' '\\377' >&2").await;
    assert_eq!(result["truncated"], true);
    assert!(result.to_string().len() < 4 * MIB);
}

#[tokio::test]
async fn nothing_that_a_command_starts_outlives_it() {
    let fixture = Fixture::new();
    fixture.shell("mkfifo hold").await;
    let (result, ()) = tokio::join!(fixture.shell("exec 3>hold; sleep 600 & echo done"), fixture.watch_holders(|| ()));
    assert_eq!((&result["exitCode"], &result["stdout"]), (&json!(0), &json!("done\n")));

    let dropped = CancellationToken::new();
    let running = dropped.run_until_cancelled(fixture.shell("sleep 600 3>hold & wait"));
    assert_eq!(tokio::join!(running, fixture.watch_holders(|| dropped.cancel())).0, None);

    let mut request = shell("sleep 600 & wait");
    request["timeoutMs"] = 50.into();
    let result = fixture.ask(request).await.unwrap();
    assert_eq!((&result["exitCode"], &result["timedOut"]), (&Value::Null, &json!(true)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_accepted_path_only_leads_down(written in r"(\.|\.\.|/|/|\\|a|é|\.git|\.GIT){0,8}") {
        if let Ok(path) = ProjectPath::of_folder(&written) {
            prop_assert!(path.names().all(|name| !["", ".", "..", ".git"].contains(&name.to_lowercase().as_str())));
        }
    }
}
