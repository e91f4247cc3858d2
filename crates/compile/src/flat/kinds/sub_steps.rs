//! Compiles the sub-steps of a step, with the same code as if they were steps.

use toolwright_model::DiagnosticCode;
use toolwright_model::expression::Interpolation;
use toolwright_model::graph::{Action, SubStep};
use toolwright_model::readers::{Bound, Integer};

use super::{Kind, StepSource, dynamic_workflow};
use crate::flat::routing::Branches;
use crate::report::{Position, Report};
use crate::yaml::Written;

/// Every walk over an action recurses, and relies on this.
pub(in crate::flat) const DEEPEST_SUB_STEP: usize = 8;

/// Which of a step's parameters describe one of its sub-steps.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub type_names: &'static [&'static str],
    pub default: &'static Kind,
    /// What starts the names of the sub-step's own parameters, if it gets any.
    pub prefix: Option<&'static str>,
}

impl StepSource<'_> {
    /// A sub-step whose role may be given under one of `role_names`.
    pub(super) fn sub_step(&mut self, slot: Slot, role_names: &[&str]) -> Option<SubStep> {
        let role = self.text(role_names);
        let written = self.parameters.first(role_names);
        if let Some((entry, text)) = written.zip(role.as_literal()) {
            self.check_role(text.trim(), entry.value.position);
        }
        Some(SubStep { action: self.sub_action(slot, written.is_some())?, role })
    }

    pub(super) fn sub_action(&mut self, slot: Slot, has_own_role: bool) -> Option<Box<Action>> {
        let written = self.parameters.first(slot.type_names).map(|entry| &entry.value);
        let position = written.map_or(self.parameters.position, |name| name.position);
        let kind = match written {
            Some(name) => super::named(&name.to_parameter_text(), position, self.report)?,
            None => slot.default,
        };
        self.check_may_start(kind, position)?;

        let parameters = self.parameters.passed_on(slot.prefix, kind, position, self.report);
        // With no parameters, nothing that the author wrote is at fault, and Aevatar would load the file.
        let mut excused = parameters.iter().next().is_none().then(|| Report::new("", DiagnosticCode::InvalidWorkflow));
        let action = (kind.compile)(&mut StepSource {
            parameters: &parameters,
            branches: &Branches::none(position),
            declarations: self.declarations,
            has_role: self.has_role || has_own_role,
            timeout_ms: None,
            depth: self.depth + 1,
            variables: self.variables,
            report: excused.as_mut().unwrap_or(self.report),
        });
        let Some(obstacle) = excused.and_then(|report| report.finish().into_iter().next()) else {
            return action.map(Box::new);
        };
        if !obstacle.is_error() {
            self.report.warning(obstacle.code, position, obstacle.message).hint(remedy(slot));
            return action.map(Box::new);
        }
        let cause = format!("its `{}` sub-step has no parameters, and {}", kind.name, obstacle.message);
        Some(Box::new(self.unrunnable(DiagnosticCode::InvalidWorkflow, position, &cause, &remedy(slot))))
    }

    /// Runs `compile`, in which the variables `locals` are set.
    pub(super) fn with_locals<T>(&mut self, locals: &[&str], compile: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = self.variables.mentions.len();
        let compiled = compile(self);
        let mentions = &mut self.variables.mentions;
        mentions.extract_if(earlier.., |mention| locals.contains(&mention.name.as_str())).for_each(drop);
        compiled
    }

    pub(super) fn concurrency(&mut self) -> Integer {
        self.integer(&["max_concurrent_workers"], Bound::ConcurrentWorkers, u64::MAX)
    }

    /// A list of roles, each of which is checked if the list is a literal.
    pub(super) fn role_list(&mut self, names: &[&str]) -> Interpolation {
        let roles = self.text(names);
        if let Some((entry, text)) = self.parameters.first(names).zip(roles.as_literal()) {
            toolwright_model::readers::list(text).iter().for_each(|role| self.check_role(role, entry.value.position));
        }
        roles
    }

    fn check_role(&mut self, text: &str, position: Position) {
        self.declarations.roles.check_declared(Written { text, position }, self.report);
    }

    fn check_may_start(&mut self, kind: &Kind, position: Position) -> Option<()> {
        let (code, message) = if kind.name == dynamic_workflow::KIND.name {
            (
                DiagnosticCode::InvalidWorkflow,
                "a `dynamic_workflow` replaces the whole run, so it cannot be a sub-step".into(),
            )
        } else if self.depth == DEEPEST_SUB_STEP {
            (DiagnosticCode::LimitExceeded, format!("sub-steps are nested more than {DEEPEST_SUB_STEP} deep"))
        } else {
            return Some(());
        };
        self.report.error(code, position, message).hint("move it to a workflow of its own, and use `workflow_call`");
        None
    }
}

fn remedy(Slot { type_names, prefix, .. }: Slot) -> String {
    let type_name = type_names.first().copied().unwrap_or_default();
    match prefix {
        Some(prefix) => format!("set `{type_name}`, or give the sub-step its parameters as `{prefix}<name>`"),
        None => format!("choose another `{type_name}`, or use a `foreach`, whose sub-steps take parameters"),
    }
}
