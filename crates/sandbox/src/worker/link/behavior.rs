//! Makes a contract of what `defineBehavior` was given.

use std::collections::HashSet;

use serde::de::IgnoredAny;
use toolwright_model::behavior::{BehaviorContract, ReadModelContract};
use toolwright_model::contract::ToolContract;
use toolwright_model::grants::check_name;

use super::reader::Reader;
use super::{contract, grants};

const FIELDS: &[&str] =
    &["stateSchema", "initial", "events", "apply", "readModel", "commands", "signals", "subscriptions", "grants"];
const HANDLE: &str = "handle(input, state, access) { return [{ type, data }]; }";

/// `initial_flaw` says why `initial` cannot be a state, if it cannot.
pub(super) fn read(mut behavior: Reader, initial_flaw: Option<String>) -> BehaviorContract {
    behavior.allow_only(FIELDS);
    behavior.require("stateSchema", "stateSchema: z.object({ balance: z.int() })");
    behavior.check_parser("stateSchema");
    behavior.require("initial", "initial: { balance: 0 }");
    if let Some(flaw) = behavior.take::<IgnoredAny>("initial", "JSON").and(initial_flaw) {
        behavior.refuse(&["initial"], flaw, "it is the state of an instance that has no events");
    }
    behavior.require("events", "events: { earned: z.object({ points: z.int() }) }");
    behavior.require_function("apply", "apply: (state, event) => ({ ...state })");

    let events =
        names_in(&mut behavior, "events", "an object of Zod schemas", |events, name| events.check_parser(name));
    let signals = names_in(&mut behavior, "signals", "an object of functions", |signals, name| {
        signals.check_function(name, "(payload, state, access) => [{ type, data }]");
    });
    let subscriptions = names_in(&mut behavior, "subscriptions", "an object of `{ key, handle }`", check_subscription);
    let read_model = behavior.object("readModel", "read model", "`{ id, description, schema, project }`");
    let read_model = read_model.and_then(read_read_model);
    let commands = commands(&mut behavior, read_model.as_ref(), !subscriptions.is_empty());
    BehaviorContract { commands, grants: grants::read(&mut behavior), read_model, events, signals, subscriptions }
}

/// The keys of an object whose values must each pass `check`.
fn names_in(behavior: &mut Reader, key: &str, expected: &str, check: impl Fn(&mut Reader, &str)) -> Vec<String> {
    let Some(mut named) = behavior.object(key, "behaviour", expected) else { return Vec::new() };
    let names = named.keys();
    for name in &names {
        if let Err(error) = check_name(name) {
            named.refuse(&[name], error.message, "");
        }
        check(&mut named, name);
    }
    names
}

fn check_subscription(subscriptions: &mut Reader, event: &str) {
    let Some(mut subscription) = subscriptions.object(event, "subscription", "`{ key, handle }`") else { return };
    subscription.allow_only(&["key", "handle"]);
    subscription.require_function("key", "key: (payload) => payload.customer");
    subscription.require_function("handle", HANDLE);
}

fn read_read_model(mut model: Reader) -> Option<ReadModelContract> {
    model.allow_only(&["id", "description", "schema", "project"]);
    model.require("id", "id: \"loyalty_accounts\"");
    model.require("description", "description: \"Points held, by customer.\"");
    model.require("schema", "schema: z.object({ balance: z.int() })");
    model.require_function("project", "project: (state, key) => ({ balance: state.balance })");
    let id: Option<String> = model.take("id", "a string");
    if let Some(Err(error)) = id.as_deref().map(check_name) {
        model.refuse(&["id"], error.message, "write it like `loyalty_accounts`");
    }
    let (description, exact_schema, schema) =
        (model.description(), model.exact_schema("schema"), model.schema("schema"));
    Some(ReadModelContract { id: id?, description: description?, schema: schema?, exact_schema })
}

fn commands(behavior: &mut Reader, read_model: Option<&ReadModelContract>, is_subscribed: bool) -> Vec<ToolContract> {
    const KEY: &str = "commands";
    const SHAPE: &str = "`{ id, description, inputSchema, key, handle }`";
    let written = if behavior.has(KEY) { behavior.list(KEY, &format!("a list of {SHAPE}")) } else { Some(Vec::new()) };
    if written.as_ref().is_some_and(Vec::is_empty) && !is_subscribed {
        let message = "the behaviour has no command and no subscription, so nothing can reach it";
        behavior.refuse(&[KEY], message, &format!("add {SHAPE} to `commands`"));
    }
    let (mut commands, mut names) = (Vec::new(), HashSet::new());
    for (index, field) in written.into_iter().flatten().enumerate() {
        let Some(mut command) = behavior.enter(&[KEY, &index.to_string()], field, "command", SHAPE) else { continue };
        let Some(contract) = read_command(&mut command, read_model) else { continue };
        if let Some(name) = contract.name().filter(|name| !names.insert((*name).clone())) {
            command.refuse(&["id"], format!("an earlier command is named `{name}` too"), "give each its own `id`");
        }
        commands.push(contract);
    }
    commands
}

fn read_command(command: &mut Reader, read_model: Option<&ReadModelContract>) -> Option<ToolContract> {
    if command.has("grants") {
        command.refuse(&["grants"], "a command has no `grants` of its own", "move them up, beside `commands`");
    }
    let keys = command.keys();
    let known = [contract::FIELDS, &["key", "handle", "respond"]].concat();
    command.refuse_unknown_keys(&[], keys.iter().filter(|key| *key != "grants"), &known);
    command.require("id", "id: \"spend_points\"");
    command.require("description", "description: \"Spend a customer's points.\"");
    command.require_function("key", "key: (input) => input.customer");
    command.require_function("handle", HANDLE);
    command.check_function("respond", "respond: (readModel, input) => ({ ... })");

    let mut contract = contract::read(command)?;
    if contract.output_schema.is_none() && !command.has("respond") {
        contract.output_schema = read_model.map(|model| model.schema.clone());
    }
    Some(contract)
}
