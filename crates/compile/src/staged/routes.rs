//! `entry` and `on`, which work alike among the stages of a workflow and among the steps of a stage.

use std::collections::HashMap;

use indexmap::IndexMap;
use toolwright_model::graph::Target;

use super::names;
use crate::flat::{Branches, check_id_length};
use crate::report::{Report, listed, quoted};
use crate::yaml::{Entry, Fields, Written};

const ROUTE_FORMS: &str = "write `{ target: <name> }` or `{ end: true }`";
pub(super) const EXAMPLE_ROUTES: &str = "on: { done: { end: true } }";

/// The stages of a workflow, or the steps of a stage.
pub(super) struct Level<'n> {
    /// The entry comes first, and the others keep the order of the file.
    pub members: Vec<&'n Entry>,
    indexes: HashMap<&'n str, usize>,
    /// "stage" or "step".
    noun: &'static str,
}

impl<'n> Level<'n> {
    pub(super) fn read(parent: &Fields<'n>, noun: &'static str, example: &str, report: &mut Report) -> Self {
        let key = format!("{noun}s");
        let written = parent.map(&key, report);
        if parent.get(&key).is_none() || written.is_some_and(<[Entry]>::is_empty) {
            parent.report_missing(&[&key], example, report);
        }
        let mut members: Vec<_> = written.unwrap_or_default().iter().collect();
        for member in &members {
            names::check_key(member, report);
            check_id_length(&member.key, member.position, report);
        }
        let first = members.first().map_or("draft", |member| &member.key);
        let entry = parent.required(&["entry"], &format!("entry: {first}"), report);
        members.sort_by_key(|member| entry.is_none_or(|entry| entry.text != member.key));
        let indexes = members.iter().enumerate().map(|(index, member)| (member.key.as_str(), index)).collect();
        let level = Self { members, indexes, noun };
        if let Some(entry) = entry.filter(|_| !level.members.is_empty()) {
            level.resolve(entry, report);
        }
        level
    }

    /// The `on` of a member. `go` makes a target of another's index, and `end` says where an outcome that ends leads.
    pub(super) fn read_routes(
        &self,
        member: &Fields<'_>,
        go: fn(usize) -> Target,
        end: impl Fn(Written<'_>, &mut Report) -> Option<Target>,
        report: &mut Report,
    ) -> Branches {
        let routes = member.required_node("on", EXAMPLE_ROUTES, report).and_then(|on| on.expect_map("`on`", report));
        let mut targets = IndexMap::new();
        for route in routes.unwrap_or_default() {
            names::check_key(route, report);
            let target = match read_route(route, report) {
                Some(Route::To(name)) => self.resolve(name, report).map(go),
                Some(Route::End) => end(route.written_key(), report),
                None => None,
            };
            targets.insert(route.key.clone(), target);
        }
        let position = member.entry("on").map_or(member.position, |on| on.position);
        Branches { key: "on", position, targets, incomplete: routes.is_none() }
    }

    fn resolve(&self, name: Written<'_>, report: &mut Report) -> Option<usize> {
        let found = self.indexes.get(name.text).copied();
        if found.is_none() {
            let (noun, names) = (self.noun, || self.members.iter().map(|member| &member.key));
            let more = if self.members.len() > 12 { " and more" } else { "" };
            report
                .invalid(name.position, format!("there is no {noun} {}", quoted(name.text)))
                .hint(format_args!("the {noun}s here are {}{more}", listed(names().take(12))))
                .suggest(name.text, names());
        }
        found
    }
}

enum Route<'n> {
    To(Written<'n>),
    End,
}

fn read_route<'n>(Entry { key, position, value }: &'n Entry, report: &mut Report) -> Option<Route<'n>> {
    if value.as_scalar().is_some() {
        report.invalid(*position, format!("the route of {} must be a mapping", quoted(key))).hint(ROUTE_FORMS);
        return None;
    }
    let fields = Fields::read(value, "a route", &["target", "end"], report)?;
    let flaw = match (fields.get("target"), fields.get("end")) {
        (Some(_), None) => return fields.text("target", report).map(Route::To),
        (None, Some(_)) if fields.boolean("end", report)? => return Some(Route::End),
        (None, Some(_)) => "has `end: false`, which leads nowhere",
        (Some(_), Some(_)) => "has both `target` and `end`",
        (None, None) if fields.has_misspelt(&["target", "end"]) => return None,
        (None, None) => "has neither `target` nor `end`",
    };
    report.invalid(value.position, format!("the route of {} {flaw}", quoted(key))).hint(ROUTE_FORMS);
    None
}
