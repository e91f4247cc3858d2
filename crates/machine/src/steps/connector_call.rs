//! `connector_call` and `secure_connector_call`: call a connector, and output what it answers.

use serde::Deserialize;
use serde_json::Value;
use toolwright_model::connector::{ConnectorReply, ConnectorRequest, SecretSlot};
use toolwright_model::diagnostic::excerpt;
use toolwright_model::effect::EffectRequest;
use toolwright_model::graph::{ConnectorCall, Payload, PayloadPart};
use toolwright_model::journal::Outcome;
use toolwright_model::{Error, ErrorCode, Limit, Result, readers};

use super::{Progress, StepContext, step_failure};
use crate::conversation::find_role;
use crate::text::{fold_case, is_blank, parse_boolean};

pub(super) fn advance<'a>(step: &'a ConnectorCall, context: &StepContext<'a>) -> Result<Progress> {
    let (Some(result), Some(first)) = (context.settled(), context.work.effects.first()) else {
        return Ok(Progress::request(EffectRequest::Connector(Box::new(request(step, context)?))));
    };
    let tries = context.work.effects.len() as u64;
    let outcome = match result {
        Ok(reply) => accept(step, context, ConnectorReply::deserialize(reply).map_err(Error::internal)?)?,
        Err(error)
            if error.code == ErrorCode::ConnectorFailed && tries <= context.evaluator.integer(&step.retry)? =>
        {
            return Ok(Progress::request(first.request.clone()));
        }
        Err(error) => tolerate(step, context, error)?,
    };
    let (name, operation) = (context.trimmed(&step.connector)?, context.trimmed(&step.operation)?);
    Ok(Progress::annotated(
        outcome,
        [("connector.name", &name), ("connector.operation", &operation), ("connector.attempts", &tries)],
    ))
}

fn request<'a>(step: &'a ConnectorCall, context: &StepContext<'a>) -> Result<ConnectorRequest> {
    let connector = context.trimmed(&step.connector)?;
    if let Some(role) = context.role.map(|role| find_role(context.graph, Some(role))).transpose()?
        && !role.connectors.is_empty()
        && role.connectors.iter().all(|allowed| fold_case(allowed.trim()) != fold_case(&connector))
    {
        return Err(Error::forbidden(format!(
            "the role `{}` may not use the connector `{}`",
            role.id,
            excerpt(&connector)
        ))
        .with_hint("add it to the role's `connectors`"));
    }
    let mut request = ConnectorRequest {
        connector,
        operation: context.trimmed(&step.operation)?,
        method: context.trimmed(&step.method)?,
        path: context.trimmed(&step.path)?,
        content_type: context.trimmed(&step.content_type)?,
        tool: context.trimmed(&step.tool)?,
        timeout_ms: step.timeout_ms.as_ref().map(|timeout| context.evaluator.integer(timeout)).transpose()?,
        ..ConnectorRequest::default()
    };
    let Payload::Parts(parts) = &step.payload else {
        return Ok(ConnectorRequest { payload: context.input.into(), ..request });
    };
    for part in parts {
        match part {
            PayloadPart::Text(text) => request.payload.push_str(&context.text(text)?),
            PayloadPart::Secret { name, escaped } => {
                request.secrets.push(SecretSlot {
                    offset: request.payload.len(),
                    name: context.trimmed(name)?,
                    escaped: *escaped,
                });
            }
        }
        context.evaluator.limits.check(Limit::ValueMb, request.payload.len(), "the payload")?;
    }
    Ok(request)
}

fn accept<'a>(step: &'a ConnectorCall, context: &StepContext<'a>, reply: ConnectorReply) -> Result<Outcome> {
    let path = context.trimmed(&step.assert_response_path)?;
    if !path.is_empty() && !holds_at(&reply.output, &path) {
        let error = step_failure(format!("the response has nothing true at `{path}`: {:?}", excerpt(&reply.output)));
        return Ok(Outcome { error: Some(error), annotations: reply.annotations, ..context.output("") });
    }
    let passes_input = readers::flag(&context.text(&step.pass_through_input)?);
    Ok(Outcome {
        annotations: reply.annotations,
        ..context.output(if passes_input { context.input } else { &reply.output })
    })
}

/// Passes the input on, if the step says to for this kind of error.
fn tolerate<'a>(step: &'a ConnectorCall, context: &StepContext<'a>, error: &Error) -> Result<Outcome> {
    let annotations = match error.code {
        ErrorCode::NotFound
            if readers::flag(&context.text(&step.optional)?) || context.says(&step.on_missing, "skip")? =>
        {
            vec![("connector.skipped", "true")]
        }
        ErrorCode::ConnectorFailed | ErrorCode::EffectUnknown | ErrorCode::LimitExceeded
            if context.says(&step.on_error, "continue")? =>
        {
            vec![("connector.continued_on_error", "true"), ("connector.error", &error.message)]
        }
        _ => return Ok(Outcome { error: Some(error.clone()), ..context.output("") }),
    };
    Ok(Outcome {
        annotations: annotations.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
        ..Outcome::default()
    })
}

fn holds_at(response: &str, path: &str) -> bool {
    let document: Value = serde_json::from_str(response).unwrap_or_default();
    let mut segments = path.split('.').map(str::trim).filter(|segment| !segment.is_empty());
    let found = segments
        .try_fold(&document, |value, segment| value.get(segment).or_else(|| value.get(segment.parse::<usize>().ok()?)));
    match found {
        None | Some(Value::Null | Value::Bool(false)) => false,
        Some(Value::Number(number)) => number.as_f64() != Some(0.0),
        Some(Value::String(text)) => !is_blank(text) && parse_boolean(text) != Some(false),
        Some(_) => true,
    }
}
