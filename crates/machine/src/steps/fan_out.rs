//! What the steps that run sub-steps share: planning them, and gathering their results.

use toolwright_model::graph::{ItemSource, SubStep, Workers};
use toolwright_model::journal::{Batch, Outcome, SubStepInput, SubStepPlan};
use toolwright_model::readers::{self, SEPARATOR};
use toolwright_model::{Error, Limit, Result};

use super::{Progress, StepContext, step_failure};
use crate::conversation::find_role;
use crate::state::StepResult;

impl<'a> StepContext<'a> {
    /// A sub-step named `<step>_<suffix>`, on this step's input and in its role.
    pub(super) fn plan(&self, suffix: impl std::fmt::Display) -> SubStepPlan {
        SubStepPlan { name: format!("{}_{suffix}", self.visit.name), ..SubStepPlan::default() }
    }

    /// None if the sub-step names no role of its own.
    pub(super) fn role_for(&self, sub_step: &'a SubStep) -> Result<Option<String>> {
        let role = Some(self.trimmed(&sub_step.role)?).filter(|role| !role.is_empty());
        find_role(self.graph, role.as_deref()).map(|_| role)
    }

    /// One `<step>_<label>_<index>` for each worker.
    pub(super) fn plan_workers(&self, label: &str, workers: &'a Workers) -> Result<Vec<SubStepPlan>> {
        let mut roles: Vec<Option<String>> = readers::list(&self.text(&workers.roles)?).into_iter().map(Some).collect();
        roles.iter().try_for_each(|role| find_role(self.graph, role.as_deref()).map(drop))?;
        if roles.is_empty() {
            if self.role.is_none() && workers.action.kind() == "llm_call" {
                return Err(
                    step_failure("the step has neither `workers` nor a role").with_hint("give it a `target_role`")
                );
            }
            roles = vec![None; self.evaluator.integer(&workers.count)? as usize];
        }
        let plan = |(index, role): (usize, _)| SubStepPlan {
            role,
            locals: [("index".into(), index.to_string())].into(),
            ..self.plan(format_args!("{label}_{index}"))
        };
        Ok(roles.into_iter().enumerate().map(plan).collect())
    }

    /// One `<step>_<label>_<index>` for each item.
    pub(super) fn plan_items(
        &self,
        label: &str,
        source: &'a ItemSource,
        each: &'a SubStep,
    ) -> Result<Vec<SubStepPlan>> {
        let mut items =
            readers::items(self.input, &readers::delimiter(&self.text(&source.delimiter)?, SEPARATOR.trim()));
        if items.is_empty() {
            items = readers::list(&self.text(&source.items)?);
        }
        self.evaluator.limits.check(Limit::StepsPerRun, items.len(), "the number of items")?;
        let role = self.role_for(each)?;
        let plan = |(index, item): (usize, String)| SubStepPlan {
            role: role.clone(),
            input: SubStepInput::Text(item.into()),
            ..self.plan(format_args!("{label}_{index}"))
        };
        Ok(items.into_iter().enumerate().map(plan).collect())
    }

    /// The result of the sub-step that finished last. None if none has.
    pub(super) fn latest_sub_step(&self) -> Option<(&'a str, StepResult<'a>)> {
        let name = self.work.finished.last()?;
        Some((name, self.state.variables.result(name)?))
    }

    /// The outputs of the first `count` sub-steps with this label, in the order of their indexes, and the first error.
    pub(super) fn gather(&self, label: &str, count: usize) -> Result<(String, Option<Error>)> {
        let (mut joined, mut error) = (String::new(), None);
        for index in 0..count {
            let name = self.plan(format_args!("{label}_{index}")).name;
            let result =
                self.state.variables.result(&name).ok_or_else(|| Error::internal(format!("`{name}` has no result")))?;
            self.evaluator.limits.check(Limit::ValueMb, joined.len() + result.output.len(), "the joined results")?;
            joined.extend([if index == 0 { "" } else { SEPARATOR }, result.output]);
            error = error.or(result.error);
        }
        Ok((joined, error.cloned()))
    }

    /// Ends as a sub-step did.
    pub(super) fn adopt(&self, result: StepResult<'_>) -> Outcome {
        Outcome { error: result.error.cloned(), ..self.output(result.output) }
    }
}

impl Progress {
    pub(super) fn run(sub_steps: Vec<SubStepPlan>, concurrency: u64) -> Self {
        Self::Run(Batch { sub_steps, concurrency, is_race: false })
    }

    pub(super) fn run_one(sub_step: SubStepPlan) -> Self {
        Self::run(vec![sub_step], 1)
    }
}
