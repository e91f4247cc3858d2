use serde_json::json;

use super::*;

fn tool(line: &str) -> Arc<ListedTool> {
    let [name, description, arguments] = Vec::from_iter(line.split(" | "))[..] else { panic!("{line}") };
    let properties = Value::from_iter(arguments.split(' ').map(|name| (name, json!({}))));
    let annotations =
        json!({"readOnlyHint": true, "destructiveHint": false, "idempotentHint": true, "openWorldHint": false});
    let tool = json!({
        "name": name, "description": description, "inputSchema": {"properties": properties}, "outputSchema": {},
        "annotations": annotations, "entry": name, "revision": 1,
    });
    Arc::new(serde_json::from_value(tool).unwrap())
}

fn names(index: &SearchIndex, query: &str) -> Vec<String> {
    index.search(query, 3).iter().map(|tool| tool.name.to_string()).collect()
}

#[test]
fn each_query_finds_its_tool_first() {
    let (mut tools, mut queries) = (Vec::new(), Vec::new());
    for line in include_str!("catalog.txt").lines().filter(|line| !line.starts_with('#')) {
        if !line.starts_with(' ') {
            tools.push(tool(line));
        }
        queries.push((line.split(" | ").next().unwrap().trim(), tools[tools.len() - 1].name.to_string()));
    }
    let mut index = SearchIndex::default();
    index.update(tools);
    let missed = queries.iter().map(|(query, wanted)| (query, wanted, names(&index, query)));
    assert_eq!(Vec::from_iter(missed.filter(|(_, wanted, found)| found.first() != Some(wanted))), []);
    assert_eq!(names(&index, "zebra ???"), [""; 0]);
}

#[test]
fn a_replaced_tool_is_found_only_by_its_new_words() {
    let (mut index, kept) = (SearchIndex::default(), tool("kept | Red. | n"));
    for round in 0..20 {
        index.update(vec![Arc::clone(&kept), tool(&format!("changing | Red, version{round}. | n"))]);
        assert_eq!(names(&index, "red"), ["kept", "changing"]);
        assert_eq!(names(&index, "version0").len(), usize::from(round == 0));
        assert!(index.slots.len() <= 5);
    }
}
