//! What a script finds around it.

use insta::assert_snapshot;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::fixture::{Fixture, NOW, errors_of, tool};
use crate::node::assert_as_in_node;

#[tokio::test]
async fn the_globals_behave_as_in_node() {
    assert_as_in_node("", include_str!("as-in-node.txt")).await;
}

#[tokio::test]
async fn these_are_all_the_globals() {
    let names = Fixture::new().returns("return Object.getOwnPropertyNames(globalThis).sort().join(' ');").await;
    assert_snapshot!(names.as_str().unwrap());
}

#[tokio::test]
async fn a_global_that_is_loaded_on_demand_can_be_replaced_like_any_other() {
    let body = "globalThis.URL = 1; const list = [1]; list.toLocaleString = 2; return [URL, [1000].toLocaleString()];";
    assert_eq!(Fixture::new().returns(body).await, json!([1, "1,000"]));
}

#[tokio::test]
async fn a_locale_that_cannot_be_honoured_is_an_error() {
    let bodies = [
        "(1.5).toLocaleString('de');",
        "(1.5).toLocaleString('en-US', { style: 'currency', currency: 'USD' });",
        "new Date().toLocaleDateString('en-GB');",
        "new Date().toLocaleString('en-US', { timeZone: 'Asia/Tokyo' });",
        "[1.5].toLocaleString('fr');",
        "'i'.toLocaleUpperCase('tr');",
        "'a'.localeCompare('b', 'de', { usage: 'search' });",
        "z.config(z.locales.de());",
    ];
    assert_snapshot!(errors_of(&Fixture::new(), &bodies).await);
}

#[tokio::test]
async fn the_console_is_captured_with_its_levels() {
    let body = "
        const loop: any = { name: 'loop' }; loop.self = loop;
        console.log('plain', 1, 2n, null, undefined, ['a'], { b: new Map([[1, new Set([2])]]) }, new Date(0));
        console.debug('%s has %d%% of %j', 'gold', '15', { a: 1 }, 'extra');
        console.warn(loop, new RangeError('bad'), () => {});
        console.error('100%', '\\ud800');
        console.assert(true, 'unseen'); console.assert(false, 'seen');
        console.info();";
    let logs = Fixture::new().run(body).await.logs;
    assert_snapshot!(logs.iter().map(|line| format!("{}: {}|\n", line.level, line.message)).collect::<String>());
}

#[tokio::test]
async fn the_clock_moves_only_when_a_timer_fires() {
    let body = "const times = [Date.now()];
        for (let i = 0; i < 1e6; i++);
        const { constructor } = new Date();
        times.push(new Date().getTime(), new constructor().getTime());
        await sleep(7);
        return [...times, Date.now()];";
    assert_eq!(Fixture::new().returns(body).await, json!([NOW, NOW, NOW, NOW + 7]));
}

/// Stored runs are replayed against this stream, so it is pinned to its definition.
#[tokio::test]
async fn randomness_is_sha_256_of_the_seed_and_a_counter() {
    let seed = toolwright_model::ContentHash::of("42");
    let block = |counter: u64| Sha256::digest([seed.as_str().as_bytes(), &counter.to_le_bytes()].concat());
    let stream = [block(0), block(1)].concat();
    let fraction = (u64::from_le_bytes(stream[40..48].try_into().unwrap()) >> 11) as f64 / 2_f64.powi(53);

    let fixture = Fixture { seed: "42", ..Fixture::new() };
    let program =
        fixture.program(&tool("", "return [[...crypto.getRandomValues(new Uint8Array(40))], Math.random()];")).await;
    for _ in 0..2 {
        assert_eq!(fixture.output(&program, json!({})).await, json!([stream[..40], fraction]));
    }
}

#[tokio::test]
async fn the_rest_of_the_console_is_harmless_and_the_rest_of_subtle_says_that_it_is_missing() {
    let fixture = Fixture::new();
    let methods = "clear count countReset dirxml groupCollapsed profile profileEnd time timeEnd timeLog timeStamp";
    assert_eq!(
        fixture.returns(&format!("for (const it of '{methods}'.split(' ')) console[it]('a'); return 1;")).await,
        1
    );
    let error = fixture.fails("await crypto.subtle.importKey('raw');").await;
    let expected = "NotSupportedError: crypto.subtle.importKey is not available: there is only `digest`";
    assert_eq!((&*error.message, error.report.stack[0].line), (expected, 6));
}
