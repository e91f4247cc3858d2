//! The two modules that a package written for IntLoom imports.

use serde_json::{Value, json};
use toolwright_sandbox::PACKAGE_TYPE_DECLARATIONS;

use crate::fixture::Fixture;

async fn seen(body: &str) -> Value {
    Fixture::new().probe("", body).await.play().await.seen()
}

#[tokio::test]
async fn the_type_declarations_cover_every_export() {
    let lines = PACKAGE_TYPE_DECLARATIONS.lines().map(str::trim_start);
    let values = lines.filter_map(|line| {
        ["export function ", "export const ", "export class "].iter().find_map(|start| line.strip_prefix(start))
    });
    let mut declared: Vec<_> = values.filter_map(|rest| rest.split(['<', '(', ':']).next()).collect();
    declared.sort_unstable();
    assert_eq!(seen("return [...Object.keys(sdk), ...Object.keys(utils)].sort();").await, json!(declared));
}

#[tokio::test]
async fn the_sdk_shares_zod_and_its_tool_definer() {
    let body = "const answers = z.object({ given: sdk.userAnswerQuestionsSchema });
        const fits = (answer) => answers.safeParse({ given: [{ questionId: 'a', isSkipped: false, answer }] }).success;
        return [fits(' yes '), fits(' '), sdk.userAskConfirmationSchema instanceof z.ZodObject,
            sdk.defineAgentTool === (await import('toolwright')).defineAgentTool];";
    assert_eq!(seen(body).await, json!([true, false, true, true]));
}

#[tokio::test]
async fn only_a_tools_access_is_found_in_a_context() {
    let find = "codeOf(() => sdk.getAgentExecutionAccess(new Map([[sdk.agentExecutionContextKey, access]])))";
    let tool = Fixture::new().package_tool(&format!("execute: (_, access) => {find}"), Value::Null).await;
    assert_eq!(tool.play().await.result, Ok(json!("none")));
    assert_eq!(seen(&format!("return {find};")).await, "STEP_EXECUTION_FAILED");
}

#[tokio::test]
async fn errors_are_recognised_wrapped_and_catalogued() {
    let body = "const catalog = utils.defineErrorCatalog({ FULL: { message: 'It is full', retryable: true } });
        const full = catalog.create('FULL'), again = catalog.wrap('FULL', full, { message: 'Still' });
        const other = LoomError.from(full, { code: 'OTHER', message: 'Other' });
        const { proxy, revoke } = Proxy.revocable({}, {}); revoke();
        let unknown; try { catalog.throw('toString'); } catch (error) { unknown = error.name; }
        return [[full, again, other].map((it) => [`${it}`, it.code, it.retryable, it.cause === full, catalog.is(it)]),
            LoomError.from(full, { code: 'FULL', message: '' }) === full, [proxy, null].some(utils.isLoomError), unknown];";
    let errors = json!([
        ["LoomError: It is full", "FULL", true, false, true],
        ["LoomError: Still", "FULL", true, true, true],
        ["LoomError: Other", "OTHER", false, true, false],
    ]);
    assert_eq!(seen(body).await, json!([errors, true, false, "TypeError"]));
}

#[tokio::test]
async fn ids_have_their_shape_and_survive_a_replay() {
    let body = r"const ids = [utils.generateId('ITEM', 5), utils.generateRunId()];
        await storage.getRecordById(ids.join());
        return [/^ITEM-[\w-]{5},RUN-20260101T000000000Z-[\w-]{21}$/.test(ids.join()),
            await codeOf(() => utils.generateId('A B')), await codeOf(() => utils.generateId('A', 0))];";
    assert_eq!(seen(body).await, json!([true, "INVALID_ID_PREFIX", "INVALID_ID_SIZE"]));
}

#[tokio::test]
async fn the_logger_writes_to_the_calls_logs() {
    let body = "const { getLogger, withLogger, silentLogger } = utils;
        getLogger().debug('100%s');
        await withLogger(getLogger().child({ step: 1 }), async () => { await sleep(1); getLogger().fatal('late', { n: 2 }); });
        withLogger(silentLogger, () => getLogger().error('unheard'));
        getLogger().warn('after');
        utils.openLog({});";
    let played = Fixture::new().code("", body).await.play().await;
    assert_eq!(played.logs, ["debug: 100%s", "error: late { step: 1, n: 2 }", "warn: after"]);
    assert!(played.error().contains("`openLog` is not available"));
}
