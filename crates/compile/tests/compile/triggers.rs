//! The `triggers` key.

use insta::assert_snapshot;
use serde_json::json;
use toolwright_compile::definition;
use toolwright_model::Limits;

use crate::check;

#[test]
fn a_trigger_is_stored_in_one_spelling() {
    let yaml = "name: w\nsteps: [{ id: a }]\ntriggers:
  - { cron: ' 0  9 * * MON ', timezone: asia/shanghai, input: { region: cn } }
  - { cron: 0 9 * * *, input: 1.50 }
  - { webhook: pushes, verify: GitHub, secret: HOOK }
  - event: order.paid";
    assert_eq!(
        json!(definition(yaml, &Limits::default()).output.unwrap().triggers),
        json!([
            {"cron": "0 9 * * MON", "timezone": "Asia/Shanghai", "input": r#"{"region":"cn"}"#},
            {"cron": "0 9 * * *", "timezone": "UTC", "input": "1.50"},
            {"webhook": "pushes", "verify": "github", "secret": "HOOK"},
            {"event": "order.paid"},
        ])
    );
}

#[test]
fn every_mistake_is_reported_at_its_place() {
    assert_snapshot!(check("name: w
steps: [{ id: a, type: assign, parameters: { value: '${trigger.evnt}' } }]
triggers:
  - { cron: '0 9 * *', timezone: Berlin }
  - { cron: '0 25 * * *', tz: UTC }
  - { webhook: a/b, verify: hmac }
  - { webhook: a, verify: github, secret: A }
  - { webhook: a, verify: stripe, secret: B }
  - { event: 'order.*', input: x }
  - { corn: '0 9 * * *', timezone: UTC }
  - daily
"), @r#"
    2:54: warning[UNSET_VARIABLE]: nothing sets `trigger.evnt`, so it is empty (did you mean `event`?)
    4:13: error[INVALID_WORKFLOW]: `0 9 * *` is not a valid cron expression: it needs 5 fields, and has 4 (write minute, hour, day, month and weekday, such as `30 9 * * mon-fri`)
    4:34: error[INVALID_WORKFLOW]: there is no time zone `Berlin` (write an IANA name, such as `Europe/Berlin` or `Asia/Shanghai`)
    5:13: error[INVALID_WORKFLOW]: `0 25 * * *` is not a valid cron expression: Component error: Number out of bounds. (write minute, hour, day, month and weekday, such as `30 9 * * mon-fri`)
    5:27: error[UNKNOWN_KEY]: unknown key `tz` in a `cron` trigger (the keys are `cron`, `timezone`, `input`)
    6:5: error[INVALID_WORKFLOW]: a `webhook` trigger needs `secret` (write, for example, `secret: GITHUB_HOOK`)
    6:16: error[INVALID_WORKFLOW]: `a/b` is not a valid name for a webhook (it ends a URL, so use up to 64 letters, digits, `-` and `_`)
    6:29: error[INVALID_WORKFLOW]: `verify` must be `github`, `stripe` or `standard`, but it is `hmac`
    8:5: error[INVALID_WORKFLOW]: there is already a trigger for the github webhook `a`, signed with the secret `A` (remove one of them)
    9:14: error[INVALID_WORKFLOW]: "order.*" is not a valid name: use 1 to 255 characters, with no `*`, no control characters and no space at either end
    9:25: error[UNKNOWN_KEY]: unknown key `input` in a trigger (the keys are `cron`, `webhook`, `event`)
    10:7: error[UNKNOWN_KEY]: unknown key `corn` in a trigger (did you mean `cron`?)
    11:5: error[INVALID_WORKFLOW]: a trigger must be a mapping, but it is `daily` (write `key: value` pairs, with a space after each colon)
    "#);
}

#[test]
fn a_bare_star_is_told_to_take_quotes() {
    assert_snapshot!(check("name: w\nsteps: [{ id: a }]\ntriggers:\n  - cron: */5 * * * *\n"), @"4:11: error[SOURCE_PARSE_FAILED]: invalid YAML: while parsing node, found unknown anchor (define `&name` before `*name`, and put text that starts with `*` or `&` in quotes)");
}
