//! The host calls that any function may make, if it has been granted them.

use std::collections::BTreeSet;

use toolwright_model::diagnostic::excerpt;
use toolwright_model::effect::EffectRequest;
use toolwright_model::grants::Grants;
use toolwright_model::names::key_of;
use toolwright_model::{Error, ErrorCode, Result};

/// What `upsertScript` and `proposeEvolution` call.
const EVOLVING: [&str; 2] = ["script_compile", "script_promote"];

pub(super) fn check(grants: &Grants, request: &EffectRequest) -> Result<()> {
    match request {
        // Its host, and that of each redirect, is checked where the request is made.
        EffectRequest::Http(_) => Ok(()),
        EffectRequest::Ai { prompt: Some(_), .. } => flag(grants.ai, "ai"),
        EffectRequest::Tool { name, .. } if EVOLVING.contains(&name.as_str()) => flag(grants.evolve, "evolve"),
        EffectRequest::Tool { name, .. } => listed(&grants.tools, "tools", name),
        EffectRequest::ReadModel(request) => {
            listed(&grants.read_models, "readModels", request["id"].as_str().unwrap_or_default())
        }
        EffectRequest::Publish(event) => listed(&grants.publish, "publish", &event.kind),
        EffectRequest::Start { name, .. } if grants.workflows.iter().any(|own| key_of(own) == key_of(name)) => Ok(()),
        EffectRequest::Start { name, .. } => listed(&grants.workflows, "workflows", name),
        EffectRequest::Storage(request) if request["operation"] != "commit" => flag(grants.storage, "storage"),
        EffectRequest::Project(request) if request["operation"] == "run" => flag(grants.commands, "commands"),
        EffectRequest::Project(_) => flag(grants.project, "project"),
        _ => Err(only_code()),
    }
}

pub(super) fn listed(held: &BTreeSet<String>, grant: &str, name: &str) -> Result<()> {
    if held.contains(name) { Ok(()) } else { Err(denied(&format!("{grant}: [{:?}]", excerpt(name)))) }
}

pub(super) fn only_code() -> Error {
    Error::forbidden("only a Code step may commit to Storage or ask a person")
}

fn flag(is_held: bool, grant: &str) -> Result<()> {
    if is_held { Ok(()) } else { Err(denied(&format!("{grant}: true"))) }
}

fn denied(grant: &str) -> Error {
    Error::new(ErrorCode::GrantDenied, format!("that needs the grant `{grant}`, which this revision does not hold"))
        .with_hint("add it to `grants`; one that reaches outside is held once a person has promoted the revision")
}
