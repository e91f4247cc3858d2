//! Resolves the step ids in `next` and `branches` to places in the stage.

use std::collections::HashMap;

use indexmap::IndexMap;
use toolwright_model::DiagnosticCode;
use toolwright_model::graph::Target;

use crate::report::{Position, Report, quoted};
use crate::yaml::{Content, Entry, Fields, Node, Written};

/// In the long forms of a branch, the names that its key and its target may go by.
const KEY_NAMES: &[&str] = &["when", "condition", "case", "label", "if"];
const TARGET_NAMES: &[&str] = &["next", "to", "target", "step"];

/// The id of every step in the file, children included.
#[derive(Default)]
pub(super) struct StepIds<'n>(HashMap<&'n str, Declaration>);

struct Declaration {
    line: u32,
    /// A child has no place in the stage.
    index: Option<usize>,
}

/// The `branches` of a step or, in a stage, its `on`.
pub(crate) struct Branches {
    /// Which of the two they are written under.
    pub key: &'static str,
    /// Of that key, or of the step if it has none.
    pub position: Position,
    /// A target that is absent has been reported.
    pub targets: IndexMap<String, Option<Target>>,
    /// A branch has been reported as unreadable, and may be any that seems to be missing.
    pub incomplete: bool,
}

impl<'n> StepIds<'n> {
    /// Reports ids that repeat. Whatever else is wrong with a step is found when it is compiled.
    pub(super) fn collect(steps: &'n [Node], report: &mut Report) -> Self {
        let mut ids = Self::default();
        steps.iter().enumerate().for_each(|(index, step)| ids.declare(step, Some(index), report));
        ids
    }

    /// The steps of a stage, in the order of the graph.
    pub(super) fn of_stage(steps: &[&'n Entry]) -> Self {
        let declare = |(index, step): (usize, &&'n Entry)| {
            (step.key.as_str(), Declaration { line: step.position.line, index: Some(index) })
        };
        Self(steps.iter().enumerate().map(declare).collect())
    }

    /// The ids of the steps that can run, in no particular order.
    pub(super) fn runnable(&self) -> impl Iterator<Item = &'n str> {
        self.0.iter().filter(|(_, declaration)| declaration.index.is_some()).map(|(id, _)| *id)
    }

    pub(super) fn is_runnable(&self, id: &str) -> bool {
        self.0.get(id).is_some_and(|declaration| declaration.index.is_some())
    }

    pub(super) fn resolve(&self, id: Written<'_>, report: &mut Report) -> Option<usize> {
        let Written { text, position } = id;
        let Some(declaration) = self.0.get(text) else {
            let hint = match text {
                _ if text.contains("${") => "a target is never interpolated: choose between steps with a `switch`",
                _ => "name the `id` of a step; `next: \"\"` on a step ends the run after it",
            };
            report
                .error(DiagnosticCode::UnknownStep, position, format!("there is no step {}", quoted(text)))
                .hint(hint)
                .suggest(text, self.runnable());
            return None;
        };
        if declaration.index.is_none() {
            let message = format!("the step {} is one of `children`, which never run", quoted(text));
            report.error(DiagnosticCode::UnknownStep, position, message).hint("move it into `steps`");
        }
        declaration.index
    }

    fn declare(&mut self, step: &'n Node, index: Option<usize>, report: &mut Report) {
        if let Some(id) = step.entry("id").map(|entry| &entry.value).filter(|id| !id.is_blank())
            && let Some(scalar) = id.as_scalar()
        {
            check_id_length(&scalar.text, id.position, report);
            if let Some(first) = self.0.get(scalar.text.as_str()) {
                let message = format!("the step on line {} already has the id {}", first.line, quoted(&scalar.text));
                report.invalid(id.position, message).hint("give each step an `id` of its own");
            } else {
                self.0.insert(&scalar.text, Declaration { line: id.position.line, index });
            }
        }
        if let Some(Content::List(children)) = step.entry("children").map(|entry| entry.value.content()) {
            children.iter().for_each(|child| self.declare(child, None, report));
        }
    }
}

/// An id is repeated in the name of every sub-step, and in every event about one.
pub(crate) fn check_id_length(id: &str, position: Position, report: &mut Report) {
    const LONGEST: usize = 256;
    if id.len() > LONGEST {
        report.error(DiagnosticCode::LimitExceeded, position, format!("an id passed the limit of {LONGEST} bytes"));
    }
}

/// Where a step goes when no branch applies. `following` is what comes after it in the file.
pub(super) fn read_next(
    step: &Fields<'_>,
    following: Target,
    ids: &StepIds<'_>,
    report: &mut Report,
) -> Option<Target> {
    match step.text("next", report) {
        None => Some(following),
        Some(Written { text: "", .. }) => Some(Target::End),
        Some(id) => ids.resolve(id, report).map(Target::Step),
    }
}

impl Branches {
    /// A sub-step has none.
    pub(super) fn none(position: Position) -> Self {
        Self { key: "branches", position, targets: IndexMap::new(), incomplete: false }
    }

    pub(super) fn read(step: &Fields<'_>, ids: &StepIds<'_>, report: &mut Report) -> Self {
        let position = step.entry("branches").map_or(step.position, |entry| entry.position);
        let written: Vec<Option<(Written<'_>, &Node)>> = match step.get("branches").map(Node::content) {
            Some(Content::List(items)) => items.iter().map(|item| Some((read_key(item, report)?, item))).collect(),
            Some(_) => match step.map("branches", report) {
                Some(entries) => entries.iter().map(|entry| Some((entry.written_key(), &entry.value))).collect(),
                None => vec![None],
            },
            None => Vec::new(),
        };
        let incomplete = written.iter().any(Option::is_none) || step.has_misspelt(&["branches"]);
        let mut branches = Self { incomplete, ..Self::none(position) };
        for (key, branch) in written.into_iter().flatten() {
            let target = read_target(key, branch, report).and_then(|id| ids.resolve(id, report)).map(Target::Step);
            if key.text.trim().is_empty() {
                report.invalid(key.position, "the key of a branch is blank").hint("`_default` stands for any key");
            } else if branches.targets.insert(key.text.into(), target).is_some() {
                let message = format!("this branch replaces an earlier one for {}", quoted(key.text));
                report.ignored(key.position, message).hint("remove one of them");
            }
        }
        branches
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.targets.keys().map(String::as_str)
    }

    /// Reports the keys that a step of type `kind` must have a branch for, and has not.
    pub(super) fn require(&self, kind: &str, keys: &[&str], report: &mut Report) {
        let missing: Vec<_> = keys.iter().filter(|key| !self.targets.contains_key(**key)).collect();
        if !missing.is_empty() && !self.incomplete {
            let names: Vec<_> = missing.iter().map(|key| format!("a `{key}` branch")).collect();
            let target = if self.key == "on" { "{ target: <step> }" } else { "<step id>" };
            let entries: Vec<_> = missing.iter().map(|key| format!("`{key}: {target}`")).collect();
            report.invalid(self.position, format!("a `{kind}` step needs {}", names.join(" and "))).hint(format_args!(
                "add {} under `{}`",
                entries.join(" and "),
                self.key
            ));
        }
    }

    pub(crate) fn into_targets(self) -> Option<IndexMap<String, Target>> {
        self.targets.into_iter().map(|(key, target)| Some((key, target?))).collect()
    }
}

fn read_key<'n>(item: &'n Node, report: &mut Report) -> Option<Written<'n>> {
    let Some(key) = first_named(item.expect_map("an item of `branches`", report)?, KEY_NAMES) else {
        report.invalid(item.position, "this branch has no key").hint("write `{ when: <key>, next: <step id> }`");
        return None;
    };
    key.expect_text("the key of a branch", report)
}

fn read_target<'n>(key: Written<'_>, branch: &'n Node, report: &mut Report) -> Option<Written<'n>> {
    let target = match branch.content() {
        Content::Map(entries) => first_named(entries, TARGET_NAMES),
        _ => Some(branch).filter(|target| !target.is_blank()),
    };
    if target.is_none() {
        let hint = "name a step; to end the run, name one that has `next: \"\"`";
        report.invalid(key.position, format!("the branch {} has no target", quoted(key.text))).hint(hint);
    }
    target?.expect_text("the target of a branch", report)
}

fn first_named<'n>(entries: &'n [Entry], names: &[&str]) -> Option<&'n Node> {
    let is_named = |entry: &&Entry| names.iter().any(|name| name.eq_ignore_ascii_case(&entry.key));
    entries.iter().filter(is_named).map(|entry| &entry.value).find(|value| !value.is_blank())
}
