use crate::fixture::*;
use serde_json::json;
#[tokio::test]
async fn smoke() {
    let f = Fixture::new();
    let l =
        f.linked(&tool_with("id:'a',description:'b',inputSchema:z.object({n:z.number()}),execute:({n})=>n+1")).await;
    println!("{l:?}");
    assert_eq!(
        f.returns("await sleep(5); return [Date.now(), new URL('http://a/b').href]").await,
        json!([NOW + 5, "http://a/b"])
    );
    println!("{}", show(&f.fails("throw new Error('x')").await));
    let f = Fixture::with_limits(toolwright_model::Limits { call_cpu_ms: 300, ..Default::default() });
    for b in ["\nfor(;;);", "new Array(2 ** 32 - 1).sort();", "const a = []; for (;;) a.push(new Array(1e6).fill(0));"]
    {
        println!("{}", show(&f.fails(b).await));
    }
    println!("{:?}", f.link(&format!("export default {}", "[".repeat(200000))).await);
}
