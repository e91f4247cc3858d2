//! A command that connects by itself, from a folder whose settings are not the nodes'.

use super::{Cluster, NODES};
use crate::harness::{Workspace, saying, until};

fn laptop(cluster: &Cluster, settings: &str) -> Workspace {
    let laptop = Workspace::on(Some(cluster.services.addresses.settings(&cluster.database)));
    laptop.write("toolwright.toml", settings);
    laptop
}

#[test]
fn it_does_work_only_when_there_is_no_node_and_needs_temporal_only_for_a_run() {
    let cluster = Cluster::new();
    cluster.workspace.write("toolwright.toml", "[vars]\nPLACE = 'a node'");
    cluster.workspace.write("workflows/say.yaml", saying("${vars.PLACE}"));
    cluster.workspace.workflow("nap", "- { id: a, type: delay, parameters: { duration_ms: 300000 } }");
    let laptop = laptop(&cluster, "[vars]\nPLACE = 'a laptop'");
    let (mut node, api) = cluster.workspace.node("first");
    let napping = api.launch("nap", "x");
    until("the node", || (laptop.sql(NODES) == "1").then_some(()));
    (0..8).for_each(|_| assert_eq!(laptop.cli("run say").stdout, "a node\n"));
    node.terminate();
    until("its going", || (laptop.sql(NODES) == "0").then_some(()));
    assert_eq!(laptop.cli("run say").stdout, "a laptop\n");

    cluster.services.order("kill temporal");
    let wait = format!("api get_run {}", serde_json::json!({"runId": napping["runId"], "waitMs": 30_000}));
    assert_eq!(laptop.json(&wait, 1)["error"]["code"], "UNAVAILABLE");
    assert_eq!(laptop.json("run say", 1)["error"]["code"], "UNAVAILABLE");
    assert_eq!(laptop.json("halt say", 0)["halts"][0]["name"], "say");
}

#[test]
fn its_notice_is_kept_by_a_node_that_cannot_send_it() {
    let cluster = Cluster::new();
    let _node = cluster.workspace.node("first");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let laptop = laptop(&cluster, &format!("[notify]\nurl = 'http://{closed}'\nsecret_env = 'NOTIFY'"));
    assert!(
        laptop.command("halt").env("NOTIFY", "whsec_c2VzYW1lLXNlc2FtZS1zZXNhbWUtc2VzYW1l").status().unwrap().success()
    );
    until("an attempt", || laptop.sql("SELECT body FROM outbox").contains(r#""attempts":1"#).then_some(()));
}
