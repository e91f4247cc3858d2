//! The `triggers` key of either dialect.

use toolwright_model::grants::check_name;
use toolwright_model::http::check_secret_name;
use toolwright_model::schedule::{self, Schedule};
use toolwright_model::trigger::{Cron, Trigger, Webhook};
use toolwright_model::{Error, Result};

use crate::report::{Report, quoted};
use crate::yaml::{Fields, Node, Written};

pub(crate) const CRON_KEYS: &[&str] = &["cron", "timezone", "input"];
pub(crate) const WEBHOOK_KEYS: &[&str] = &["webhook", "verify", "secret"];

const MOST_TRIGGERS: usize = 64;
const LONGEST_WEBHOOK: usize = 64;

pub(crate) fn read(workflow: &Fields<'_>, report: &mut Report) -> Vec<Trigger> {
    let (nodes, mut triggers) = (workflow.list("triggers", report).unwrap_or_default(), Vec::new());
    if let Some(excess) = nodes.get(MOST_TRIGGERS) {
        report.invalid(excess.position, format!("a workflow may have {MOST_TRIGGERS} triggers at most"));
    }
    for node in nodes.iter().take(MOST_TRIGGERS) {
        let Some(trigger) = read_trigger(node, report) else { continue };
        let is_twin = |other: &Trigger| match (other, &trigger) {
            (Trigger::Webhook(one), Trigger::Webhook(other)) => one.webhook == other.webhook,
            (one, other) => one == other,
        };
        if let Some(twin) = triggers.iter().find(|other| is_twin(other)) {
            report.invalid(node.position, format!("there is already a trigger for {twin}")).hint("remove one of them");
        }
        triggers.push(trigger);
    }
    triggers
}

fn read_trigger(node: &Node, report: &mut Report) -> Option<Trigger> {
    if node.entry("cron").is_some() {
        return read_cron(&Fields::read(node, "a `cron` trigger", CRON_KEYS, report)?, report).map(Trigger::Cron);
    }
    if node.entry("webhook").is_some() {
        let fields = Fields::read(node, "a `webhook` trigger", WEBHOOK_KEYS, report)?;
        return read_webhook(&fields, report).map(Trigger::Webhook);
    }
    let kinds = &["cron", "webhook", "event"];
    let others = if node.entry("event").is_some() { &[][..] } else { &[CRON_KEYS, WEBHOOK_KEYS] };
    let fields = Fields::read_tolerating(node, "a trigger", kinds, others, report)?;
    let event = fields.required(kinds, "cron: \"0 9 * * *\"", report)?;
    checked(event, check_name, report).map(|()| Trigger::Event { event: event.text.trim().into() })
}

fn read_cron(fields: &Fields<'_>, report: &mut Report) -> Option<Cron> {
    let written = fields.required(&["cron"], "cron: \"0 9 * * *\"", report);
    let zone = fields.non_blank(&["timezone"], report).and_then(|name| checked(name, schedule::zone, report));
    let zone = zone.or(schedule::zone("UTC").ok())?;
    let timezone = zone.iana_name()?.to_owned();
    checked(written?, |text| Schedule::new(text, zone), report)?;
    let input = fields.get("input").map(|node| match node.as_scalar() {
        Some(scalar) => scalar.text.clone(),
        None => node.to_json(report).to_string(),
    });
    let cron = Vec::from_iter(written?.text.split_whitespace()).join(" ");
    Some(Cron { cron, timezone, input: input.unwrap_or_default().into() })
}

fn read_webhook(fields: &Fields<'_>, report: &mut Report) -> Option<Webhook> {
    let mut name = |key, example, check: fn(&str) -> Result<()>| {
        let written = fields.required(&[key], example, report)?;
        checked(written, check, report).map(|()| written.text.trim().to_owned())
    };
    let webhook = name("webhook", "webhook: pushes", check_webhook_name);
    let secret = name("secret", "secret: GITHUB_HOOK", check_secret_name);
    fields.required(&["verify"], "verify: github", report)?;
    let verify = fields.parsed("verify", "`github`, `stripe` or `standard`", |text| text.parse().ok(), report);
    Some(Webhook { webhook: webhook?, verify: verify?, secret: secret? })
}

fn check_webhook_name(name: &str) -> Result<()> {
    if name.len() <= LONGEST_WEBHOOK && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Ok(());
    }
    Err(Error::invalid_request(format!("{} is not a valid name for a webhook", quoted(name)))
        .with_hint(format!("it ends a URL, so use up to {LONGEST_WEBHOOK} letters, digits, `-` and `_`")))
}

fn checked<T>(written: Written<'_>, read: impl FnOnce(&str) -> Result<T>, report: &mut Report) -> Option<T> {
    let refuse = |Error { message, hint, .. }| {
        let reported = report.invalid(written.position, message);
        if let Some(hint) = hint {
            reported.hint(hint);
        }
    };
    read(written.text.trim()).map_err(refuse).ok()
}
