//! `secret set`, `secret list` and `secret remove`.

use std::io::{IsTerminal, Read, stdin};

use toolwright_model::Error;
use toolwright_model::http::check_secret_name;
use toolwright_runtime::operations::{ListedSecrets, SecretList, SecretRemove, SecretSet, SecretValue};
use toolwright_server::Gateway;

use crate::arguments::{Global, Secret};
use crate::attend::read_line;
use crate::context::Context;
use crate::exit::{Exit, Failure, Outcome};
use crate::output::{Output, table};

pub(super) async fn secret(global: &Global, command: Secret) -> Outcome {
    let output = Output { json: global.json };
    match command {
        Secret::Set { name, hosts, in_body } => {
            check_secret_name(&name).map_err(Failure::Usage)?;
            let value = read_value(&name).await?;
            let request = SecretSet { name, value, hosts: hosts.into_iter().map(Into::into).collect(), in_body };
            let set = Context::here(global)?.connected(async |connection| Ok(connection.send(request).await?)).await?;
            output.result(&set, || match set.hosts.join(", ").as_str() {
                "" => format!("Set {} for webhooks. Without a `--host`, no script can send it anywhere.", set.name),
                hosts => format!("Set {} for {hosts}", set.name),
            });
        }
        Secret::List => {
            let context = Context::leaving_no_trace(global)?;
            let listed = context.connected(async |connection| Ok(connection.send(SecretList {}).await?)).await?;
            output.result(&listed, || list(&listed));
        }
        Secret::Remove { name } => {
            let context = Context::leaving_no_trace(global)?;
            let removed =
                context.connected(async |connection| Ok(connection.send(SecretRemove { name }).await?)).await?;
            output.result(&removed, || format!("Removed {}", removed.name));
        }
    }
    Ok(Exit::Done)
}

/// Never from an argument, which other users can see and a shell remembers.
async fn read_value(name: &str) -> Outcome<SecretValue> {
    let mut text = String::new();
    if stdin().is_terminal() {
        let prompt = format!("Value of {name} (hidden): ");
        // Being interrupted here, and not by the signal itself, lets the terminal show typing again.
        tokio::select! {
            line = read_line(&prompt, true) => text = line.map_err(Error::internal)?.unwrap_or_default(),
            _ = tokio::signal::ctrl_c() => {}
        }
    } else {
        // Enough to tell that it is too long.
        stdin().take(2 * SecretValue::LONGEST as u64).read_to_string(&mut text).map_err(|cause| {
            Failure::usage(format!("cannot read the value: {cause}"), "a secret is up to 8 KiB of UTF-8 text")
        })?;
    }
    match text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
        "" => Err(Failure::usage("no value was given", "type it at the prompt, or pipe it to standard input")),
        value => Ok(SecretValue(value.into())),
    }
}

fn list(listed: &ListedSecrets) -> String {
    if listed.secrets.is_empty() {
        return "No secrets. `toolwright secret set NAME --host HOST` stores one.".into();
    }
    let rows = listed.secrets.iter().map(|secret| {
        let in_body = if secret.in_body { "yes" } else { "no" };
        [secret.name.clone(), secret.hosts.join(", "), in_body.into(), secret.updated_at.to_string()]
    });
    table(["NAME", "HOSTS", "IN BODY", "UPDATED"], rows)
}
