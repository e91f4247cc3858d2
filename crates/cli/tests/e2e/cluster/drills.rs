//! Nodes that die or freeze, and services that restart.

use std::sync::{Arc, Barrier};

use serde_json::json;

use super::Cluster;
use super::load::Load;
use crate::harness::{Upstream, until};

#[test]
fn when_a_node_is_killed_under_load_the_other_finishes_its_work() {
    Load::endure(|load, [first, _]| {
        load.await_progress();
        first.crash();
        load.await_progress();
    });
}

#[test]
fn when_a_node_is_drained_under_load_the_other_finishes_its_work() {
    Load::endure(|load, [first, _]| {
        load.await_progress();
        first.terminate();
        load.await_progress();
    });
}

#[test]
fn a_node_that_is_frozen_under_load_holds_nothing_up_for_good_and_spoils_nothing_when_it_thaws() {
    Load::endure(|load, [first, _]| {
        load.await_progress();
        first.signal("STOP");
        let unfinished = "SELECT COALESCE(MIN(id), 'Z') FROM runs WHERE status = 'running'";
        let newest = load.cluster.workspace.sql("SELECT MAX(id) FROM runs");
        until("its work to move", || (load.cluster.workspace.sql(unfinished) > newest).then_some(()));
        first.signal("CONT");
        load.await_progress();
    });
}

#[test]
fn the_late_writes_of_a_thawed_node_are_refused() {
    let (cluster, held) = (Cluster::new(), Arc::new(Barrier::new(2)));
    let gate = Arc::clone(&held);
    let shop = Upstream::new(move |request| {
        (request.number == 0).then(|| gate.wait());
        (200, format!("reply {}", request.number))
    });
    cluster.workspace.connect(&shop);
    cluster.workspace.workflow(
        "pay",
        "- { id: look, type: http_get, parameters: { connector: shop, path: /stock, timeout_ms: 300000 } }\n\
         - { id: charge, type: http_post, parameters: { connector: shop, path: /charge } }",
    );
    let (first, api) = cluster.workspace.node("first");
    let run = api.launch("pay", "order");
    until("the first request", || shop.seen().pop());
    let (mut second, other) = cluster.workspace.node("second");
    first.signal("STOP");
    assert_eq!(other.ended(&run)["output"], "reply 2");
    let journal = || cluster.workspace.sql("SELECT string_agg(body, ' ' ORDER BY position) FROM events");
    let written = journal();

    held.wait();
    first.signal("CONT");
    until("the refusal", || cluster.log_of("first").contains("was advanced elsewhere").then_some(()));
    assert_eq!((journal(), shop.seen().len()), (written, 3));
    second.terminate();
    assert_eq!(api.flow("pay", "another")["output"], "reply 4");
}

#[test]
fn when_postgres_and_then_temporal_restart_under_load_callers_may_retry_and_nothing_is_lost() {
    Load::endure(|load, _| {
        let services = &load.cluster.services;
        load.await_progress();
        services.order("kill postgres");
        load.await_refusal();
        services.order("start postgres");
        load.await_progress();

        services.order("kill temporal");
        // Its wake is lost, so only a sweep can get it going.
        let run = load.order();
        until("the wake to be given up", || {
            let is_old = format!(
                "SELECT updated_at::timestamptz < now() - '6 s'::interval FROM runs WHERE id = '{}'",
                run["runId"].as_str()?
            );
            (load.cluster.workspace.sql(&is_old) == "t").then_some(())
        });
        services.order("start temporal");
        load.await_progress();
    });
}

#[test]
fn when_postgres_falls_silent_requests_fail_and_may_be_retried() {
    let cluster = Cluster::new();
    cluster.workspace.write("scripts/t.ts", crate::harness::tool("t", "1", ""));
    let (_node, api) = cluster.workspace.node("first");
    cluster.services.order("freeze postgres");
    let (status, reply) = api.post("tool_call", json!({"name": "t"}));
    cluster.services.order("thaw postgres");
    assert_eq!((status, &reply["error"]["retryable"]), (503, &json!(true)), "{reply}");
    until("an answer", || (api.post("tool_call", json!({"name": "t"})).1["output"] == 1).then_some(()));
}

#[test]
fn a_release_and_a_halt_reach_a_node_that_is_sent_no_request() {
    let cluster = Cluster::new();
    let (_node, api) = cluster.workspace.node("first");
    let mut agent = cluster.workspace.mcp("mcp --data second");
    agent.request("tools/list", json!({}));
    let mut is_listed_after_a_change = || {
        agent.receive(|message| message["method"] == "notifications/tools/list_changed");
        agent.request("tools/list", json!({})).to_string().contains("\"fresh\"")
    };
    api.release("fresh", &crate::harness::tool("fresh", "1", ""));
    assert!(is_listed_after_a_change());
    api.ok("halt", json!({"name": "fresh"}));
    assert!(!is_listed_after_a_change());
}

#[test]
fn a_node_that_one_run_has_filled_with_its_children_serves_others_and_can_cancel_it() {
    let (cluster, shop) = (Cluster::new(), Upstream::new(|_| crate::harness::hang()));
    let workspace = &cluster.workspace;
    workspace.connect(&shop);
    for (name, count, callee) in [("top", 2, "middle"), ("middle", 20, "low"), ("low", 20, "poll")] {
        let parameters = format!("parallel_count: {count}, sub_step_type: workflow_call, sub_param_workflow: {callee}");
        workspace.workflow(name, &format!("- {{ id: p, type: parallel, parameters: {{ {parameters} }} }}"));
    }
    workspace.workflow("poll", "- { id: a, type: http_get, parameters: { connector: shop, timeout_ms: 300000 } }");
    workspace.workflow("quick", "- { id: a, type: checkpoint }");
    let (_node, api) = workspace.node("first");
    let run = api.launch("top", "x");
    for count in [128, 256, 384, 512, 640, 720] {
        until("the children's requests", || (shop.seen().len() >= count).then_some(()));
    }
    assert_eq!(api.ended(&api.launch("quick", "served"))["output"], "served");
    assert!(shop.seen().len() < 800, "no child was put off");
    api.ok("cancel_run", json!({"runId": run["runId"]}));
    assert_eq!(api.ended(&run)["lastError"]["code"], "RUN_STOPPED");
}
