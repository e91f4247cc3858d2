//! What an author waits for: a search of a large catalog, and a saved file going live.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::server::Workspace;
use super::{expect, millis, report, timed};
use crate::Result;

const VERBS: [(&str, &str); 10] = [
    ("create", "创建"),
    ("cancel", "取消"),
    ("list", "列出"),
    ("export", "导出"),
    ("approve", "批准"),
    ("merge", "合并"),
    ("archive", "归档"),
    ("price", "定价"),
    ("check", "检查"),
    ("share", "分享"),
];
const NOUNS: [(&str, &str); 10] = [
    ("order", "订单"),
    ("invoice", "发票"),
    ("parcel", "包裹"),
    ("ticket", "工单"),
    ("contract", "合同"),
    ("meeting", "会议"),
    ("payment", "付款"),
    ("coupon", "优惠券"),
    ("report", "报表"),
    ("account", "账户"),
];

/// Every word of a query is in at least a hundredth of the tools, and most are in all of them.
pub(super) fn search(binary: &Path) -> Result<()> {
    const TOOLS: usize = 10_000;
    let about = |number: usize| {
        let ((verb, action), (noun, thing), branch) = (VERBS[number % 10], NOUNS[number / 10 % 10], number / 100);
        let english = format!("{verb} the {noun} of a customer of branch {branch}, and tell the customer about it");
        (
            format!("{verb}_{noun}_{branch}"),
            [english, format!("为第{branch}号分店的客户{action}{thing}，并把结果通知客户")],
        )
    };
    let workspace = Workspace::new(binary, &[])?;
    for (name, [english, chinese]) in (0..TOOLS).map(about) {
        let tool =
            json!({"id": name, "description": format!("{english}. {chinese}"), "inputSchema": {"type": "object"}});
        let yaml = json!({"name": name, "tool": tool, "steps": [{"id": "pass", "type": "checkpoint"}]});
        workspace.write(&format!("workflows/{name}.yaml"), &yaml.to_string())?;
    }
    drop(workspace.serve()?);
    let server = workspace.serve()?;
    let find = |round: usize, language: usize| {
        let (name, queries) = about(round * 7_919 % TOOLS);
        timed(|| expect(&server.send("tool_search", &json!({"query": queries[language]}))?["tools"][0]["name"], name))
    };
    report("the first search of 10,000 tools, straight after a start", millis(find(0, 0)?));
    for (language, name) in ["English", "Chinese"].into_iter().enumerate() {
        report_spread(
            &format!("a search in {name}"),
            (0..500).map(|round| find(round, language)).collect::<Result<_>>()?,
        );
    }
    let after_release = |round| {
        server.send("retire", &json!({"name": about((TOOLS - round) * 7_919 % TOOLS).0}))?;
        find(round, 0)
    };
    report_spread("a search straight after a release", (1..=100).map(after_release).collect::<Result<_>>()?);
    Ok(())
}

/// From the write of a script, among a hundred others, to the first call that its new revision answers.
pub(super) fn watch(binary: &Path) -> Result<()> {
    let workspace = Workspace::new(binary, &[])?;
    let save = |id: usize, value: usize| {
        let source = format!(
            "import {{ defineTool }} from 'toolwright'; import * as z from 'zod';
            export default defineTool({{ id: 't{id}', description: 'A tool.', inputSchema: z.object({{}}),
              examples: [{{ input: {{}}, output: {value} }}], execute: () => {value} }});"
        );
        workspace.write(&format!("scripts/t{id}.ts"), &source)
    };
    (0..=100).try_for_each(|id| save(id, 0))?;
    let server = workspace.serve_with(&["--watch"])?;
    let go_live = |value| {
        save(0, value)?;
        while server.call("t0", &json!({}))?["output"] != value {
            std::thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    };
    report_spread("from a save to a live tool", (1..=50).map(|value| timed(|| go_live(value))).collect::<Result<_>>()?);
    Ok(())
}

fn report_spread(what: &str, mut times: Vec<Duration>) {
    times.sort();
    report(what, format!("median {}, slowest {}", millis(times[times.len() / 2]), millis(times[times.len() - 1])));
}
