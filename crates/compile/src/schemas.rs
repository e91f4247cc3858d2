//! JSON Schemas of the YAML files, for editors.

use serde_json::{Map, Value, json};
use toolwright_model::DiagnosticCode;

use crate::report::Report;
use crate::{cases, flat, yaml};

/// Each with its file's name. `workflow` is for a `workflow.yaml` of either dialect.
pub fn schemas() -> [(String, Value); 3] {
    let definitions = definitions();
    ["workflow", "stage", "cases"].map(|name| {
        let (mut used, mut wanted) = (Map::new(), vec![name]);
        while let Some(name) = wanted.pop() {
            if used.insert(name.into(), definitions[name].clone()).is_none() {
                find_references(&definitions[name], &mut wanted);
            }
        }
        let schema = json!({"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": format!("#/$defs/{name}"), "$defs": used});
        (format!("{name}.schema.json"), schema)
    })
}

fn definitions() -> Value {
    let mut definitions = read_json(include_str!("schemas.yaml"));
    let names = Vec::from_iter(flat::step_types().flat_map(|(names, _)| names));
    let by_type = flat::step_types().map(|(names, parameters)| {
        let known =
            Value::from_iter(parameters.iter().filter(|name| !name.ends_with('_')).map(|name| (*name, json!({}))));
        json!({
            "if": {"required": ["type"], "properties": {"type": {"enum": names}}},
            "then": {"properties": {"parameters": {"properties": known}}},
        })
    });
    definitions["stepType"] = json!({"enum": names, "default": "llm_call"});
    definitions["parameters"] = json!({"allOf": Vec::from_iter(by_type)});
    definitions["effectKind"] = json!({"enum": Vec::from_iter(cases::effect_kinds())});
    // What Aevatar's files have is allowed, and not offered.
    for (name, keys) in [
        ("step", flat::HOISTED),
        ("stepInStage", flat::HOISTED),
        ("step", flat::OLD_STEP_KEYS),
        ("role", flat::OLD_ROLE_KEYS),
    ] {
        keys.iter().for_each(|key| definitions[name]["properties"][key] = json!({"doNotSuggest": true}));
    }
    definitions
}

/// YAML as an editor would hold it against a schema. It is null if it is not valid.
pub fn read_json(text: &str) -> Value {
    let mut report = Report::new("", DiagnosticCode::InvalidWorkflow);
    yaml::read(text, &mut report).map(|document| document.to_json(&mut report)).unwrap_or_default()
}

fn find_references<'s>(schema: &'s Value, names: &mut Vec<&'s str>) {
    match schema {
        Value::String(text) => names.extend(text.strip_prefix("#/$defs/")),
        Value::Array(items) => items.iter().for_each(|item| find_references(item, names)),
        Value::Object(keywords) => keywords.values().for_each(|value| find_references(value, names)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use toolwright_model::Limits;
    use toolwright_model::bundle::SourceFiles;

    use super::*;

    /// The keys that the compiler lists when it meets an unknown one.
    fn keys_beside_qqq(files: &[(&str, String)]) -> BTreeSet<String> {
        let files: SourceFiles = files.iter().map(|(name, text)| ((*name).into(), text.clone())).collect();
        let mut diagnostics = crate::workflow(&files, &Limits::default()).diagnostics;
        diagnostics.extend(crate::script(&files, &Limits::default()).diagnostics);
        let hints = diagnostics
            .into_iter()
            .filter(|found| found.message.contains("unknown key `qqq`"))
            .filter_map(|found| found.hint);
        hints.flat_map(|hint| Vec::from_iter(hint.split('`').skip(1).step_by(2).map(String::from))).collect()
    }

    #[test]
    fn the_keys_are_the_compilers() {
        let own = |yaml: &str| vec![("workflow.yaml", yaml.to_owned())];
        let case = |yaml: &str| vec![("cases.yaml", format!("[{yaml}]"))];
        let in_stage = |kind: &str| {
            let stage = format!("stage: {{ steps: {{ a: {{ type: {kind}, qqq: 1 }} }} }}");
            [own("workflow: { stages: { s: { stage: '@stages/s' } } }"), vec![("stages/s.yaml", stage)]].concat()
        };
        let definitions = definitions();
        for (pointer, files) in [
            ("/flat", own("qqq: 1")),
            ("/step", own("steps: [{ qqq: 1 }]")),
            ("/retry", own("steps: [{ retry: { qqq: 1 } }]")),
            ("/role", own("roles: [{ qqq: 1 }]")),
            ("/tool", own("tool: { qqq: 1 }")),
            ("/cron", own("triggers: [{ cron: 1, qqq: 1 }]")),
            ("/webhook", own("triggers: [{ webhook: 1, qqq: 1 }]")),
            ("/package", own("{ workflow: {}, qqq: 1 }")),
            ("/staged", own("workflow: { qqq: 1 }")),
            ("/grants", own("workflow: { grants: { qqq: 1 } }")),
            ("/code", in_stage("code")),
            ("/agent", in_stage("agent")),
            ("/stepInStage", in_stage("assign")),
            ("/case", case("{ qqq: 1 }")),
            ("/case/properties/trigger", case("{ trigger: { qqq: 1 } }")),
            ("/mocks", case("{ mocks: { qqq: 1 } }")),
            ("/mocks/properties/http/items", case("{ mocks: { http: [{ qqq: 1 }] } }")),
        ] {
            let properties = definitions.pointer(pointer).unwrap()["properties"].as_object().unwrap();
            let offered =
                properties.iter().filter(|(_, schema)| schema["doNotSuggest"] != true).map(|(key, _)| key.clone());
            assert_eq!(BTreeSet::from_iter(offered), keys_beside_qqq(&files), "{pointer}");
        }
    }
}
