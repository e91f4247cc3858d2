//! Getting onto a cluster: the settings, TLS, a data folder's store, and upgrades.

use std::process::Command;

use serde_json::json;

use super::{Cluster, NODES};
use crate::harness::{Package, Workspace, assert_failed, each, race, saying, succeed, until};
use crate::upgrades::{resume_version_9, resume_version_11, stored};

#[test]
fn a_backup_of_a_data_folder_restores_into_postgres_and_its_runs_go_on() {
    let (cluster, embedded) = (Cluster::new(), stored(include_str!("../store_9.sql"), ""));
    let backup = embedded.path("backup.db").display().to_string();
    embedded.json(&format!("backup {backup}"), 0);
    let workspace = &cluster.workspace;
    workspace.write("toolwright.toml", "[retention]\nruns_days = 100000");
    let node = workspace.node("early");
    until("the node", || (workspace.sql(NODES) == "1").then_some(()));
    assert!(workspace.cli(&format!("restore {backup}")).stderr.contains("it has a store"));
    drop(node);
    until("its going", || (workspace.sql(NODES) == "0").then_some(()));

    let (too_long, noise) = (embedded.path("long.db"), "hex(randomblob(2000))");
    std::fs::copy(&backup, &too_long).unwrap();
    let fill = format!("INSERT INTO storage VALUES ('us', 'record', {noise}, 'f', 's', '', NULL, NULL, 1, '1')");
    rusqlite::Connection::open(&too_long).unwrap().execute_batch(&fill).unwrap();
    assert!(
        workspace
            .cli(&format!("restore {}", too_long.display()))
            .stderr
            .contains("in the scope `us` has over 2400 bytes")
    );

    assert_eq!(workspace.json(&format!("restore {backup}"), 0)["haltedScopes"], json!(["default"]));
    assert_eq!(workspace.sql("SELECT key_check IS NULL FROM toolwright"), "t");
    let events: u32 = embedded.store().query_row("SELECT COUNT(*) FROM events", [], |row| row.get(0)).unwrap();
    assert_eq!(cluster.workspace.sql("SELECT COUNT(*) FROM events"), events.to_string());
    assert!(workspace.cli(&format!("restore {backup} --force")).stderr.contains("it has a store"));
    assert!(workspace.cli("backup other.db").stderr.contains("pg_dump"));

    let (_nodes, api) = workspace.serve();
    api.ok("unhalt", json!({}));
    resume_version_9(&api);
}

#[test]
fn a_database_of_version_11_still_opens() {
    let cluster = Cluster::new();
    cluster.workspace.write("toolwright.toml", "[retention]\nruns_days = 100000");
    let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/cluster/store_11.sql");
    succeed(Command::new("psql").args(["--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--file", dump, &cluster.database]));
    let (_nodes, api) = cluster.workspace.serve();
    resume_version_11(&api);
}

#[test]
fn tls_is_checked_and_the_password_comes_from_the_environment() {
    let cluster = Cluster::new();
    cluster.workspace.sql("CREATE ROLE guarded SUPERUSER LOGIN PASSWORD 'p@ss wörd'");
    let authority = cluster.services.folder.path().join("authority.crt");
    let status = |host: &str, password: &str, is_trusted: bool| {
        let url = cluster.database.replace("toolwright@127.0.0.1", host).replace("disable", "require");
        let workspace = Workspace::on(Some(cluster.services.addresses.settings(&url)));
        let mut command = workspace.command("status");
        command.env("PGPASSWORD", password).envs(is_trusted.then_some(("SSL_CERT_FILE", &authority)));
        let ran = command.output().unwrap();
        if ran.status.success() { "ok".into() } else { String::from_utf8(ran.stderr).unwrap() }
    };
    for (outcome, expected) in [
        (status("guarded@localhost", "p@ss wörd", true), "ok"),
        (status("guarded@localhost", "wrong", true), "password authentication failed"),
        (status("guarded@localhost", "p@ss wörd", false), "UnknownIssuer"),
        (status("guarded@127.0.0.1", "p@ss wörd", true), "not valid for name"),
        (status("guarded:secret@localhost", "", true), "PGPASSWORD"),
    ] {
        assert!(outcome.contains(expected) && (expected != "ok" || outcome == "ok"), "{expected}: {outcome}");
    }
}

#[test]
fn temporal_is_reached_with_tls_a_certificate_and_a_key() {
    let cluster = Cluster::new();
    let (_gate, url) = cluster.services.gate("s3cret");
    let settings = cluster.services.addresses.settings(&cluster.database);
    let workspace = Workspace::on(Some(settings.replace(&cluster.services.addresses.temporal, &url)));
    workspace.write("workflows/say.yaml", saying("hi"));
    let file = |name: &str| cluster.services.folder.path().join(name).display().to_string();
    let variables = [
        ("TEMPORAL_API_KEY", "s3cret".into()),
        ("TEMPORAL_TLS_SERVER_CA_CERT_PATH", file("authority.crt")),
        ("TEMPORAL_TLS_CLIENT_CERT_PATH", file("postgres/server.crt")),
        ("TEMPORAL_TLS_CLIENT_KEY_PATH", file("postgres/server.key")),
    ];
    let run_without = |part: &str| {
        let given = variables.iter().filter(|(name, _)| !name.contains(part)).cloned();
        let ran = workspace.command("run").envs(given).output().unwrap();
        String::from_utf8(if ran.status.success() { ran.stdout } else { ran.stderr }).unwrap()
    };
    assert_eq!(run_without("nothing"), "hi\n");
    for (part, cause) in [
        ("API_KEY", "the key is wrong"),
        ("SERVER_CA", "UnknownIssuer"),
        ("CLIENT_KEY", "go together"),
        ("CLIENT", "Temporal failed"),
    ] {
        let said = run_without(part);
        assert!(said.contains(cause), "{part}: {said}");
    }
}

#[test]
fn what_cannot_work_is_refused_with_its_cause() {
    let cluster = Cluster::new();
    let settings = cluster.services.addresses.settings(&cluster.database);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let postgres = cluster.services.addresses.postgres.split_once('@').unwrap().1;
    for (from, to, line, cause) in [
        ("shared_project = true", "", "serve --project .", "a run moves between nodes"),
        ("readers = 3", "namespace = 'missing'", "mcp", "missing is not found"),
        ("[cluster]", "[notify]\nurl = 'http://127.0.0.1:9'\n[cluster]", "status", "needs `secret_env`"),
        ("/e2e_", "/missing_", "status", "does not exist"),
        ("http://", "", "status", "`temporal_url` is a whole URL"),
        (&cluster.services.addresses.temporal, &format!("http://{closed}"), "mcp", "Connection refused"),
        (&cluster.services.addresses.temporal, &format!("http://{postgres}"), "mcp", "must name Temporal's gRPC port"),
        (postgres, &closed.to_string(), "status", &format!("at {closed}: the store failed: Connection refused")),
    ] {
        let ran = Workspace::on(Some(settings.replace(from, to))).cli(line);
        assert!(ran.status != 0 && ran.stderr.contains(cause) && !ran.stderr.contains("tonic"), "{cause}: {ran:?}");
    }
    let keyless = cluster.workspace.command("status").env_remove("TOOLWRIGHT_SECRET_KEY").output().unwrap();
    assert!(String::from_utf8_lossy(&keyless.stderr).contains("TOOLWRIGHT_SECRET_KEY must be set"));
    cluster.workspace.json("status", 0);
    let stranger = cluster.workspace.command("status").env("TOOLWRIGHT_SECRET_KEY", "another").output().unwrap();
    assert!(String::from_utf8_lossy(&stranger.stderr).contains("is not the key that this cluster has"));

    // Text that does not compress, as PostgreSQL would do before it gave up.
    let noise = "const noise = (n) => Array.from({ length: n }, () => String.fromCharCode(0x4e00 + Math.random() * 2e4)).join('')";
    Package::new("p")
        .code("a", &format!("{noise}; await commit(noise(799)); await commit(noise(800))"))
        .write(&cluster.workspace);
    let (_node, api) = cluster.workspace.node("first");
    assert_failed(&api.flow("p", "x"), "STEP_EXECUTION_FAILED", "2400 bytes together");
    assert_eq!(api.records().as_array().unwrap().len(), 1);
}

#[test]
fn nodes_may_start_at_once_and_one_that_an_upgrade_has_left_behind_writes_nothing() {
    let cluster = Cluster::new();
    cluster.workspace.write("scripts/t.ts", crate::harness::tool("t", "1", ""));
    let nodes = race(3, |index| cluster.workspace.node(&format!("node-{index}")));
    for (_, api) in &nodes {
        assert_eq!(each(&api.status("t")["revisions"], "state"), json!(["live"]));
    }
    // In lower case, this id is longer than an id may be.
    nodes[0].1.release_workflow(
        &format!("İ{}", "a".repeat(254)),
        "{ id: a, type: assign, parameters: { value: a } }",
        "[]",
    );
    let versions = Vec::from_iter(nodes.iter().map(|(_, api)| api.ok("tool_list", json!({}))["version"].take()));
    assert_eq!(versions, vec![versions[0].clone(); 3]);

    cluster.workspace.sql("UPDATE toolwright SET version = version + 1");
    let (status, reply) = nodes[0].1.post("halt", "{}");
    assert_eq!((status, &reply["error"]["message"]), (503, &json!("a newer Toolwright has upgraded the store")));
    assert_eq!(cluster.workspace.sql("SELECT COUNT(*) FROM halts"), "0");
    assert!(cluster.workspace.cli("status").stderr.contains("upgrade Toolwright"));
}
