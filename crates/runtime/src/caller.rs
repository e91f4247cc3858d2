//! Who an operation is done for.

use toolwright_model::identity::{Role, Source};
use toolwright_model::journal::{Cause, RunStart};
use toolwright_model::{Error, Result, Revision, RunId, Scope, TraceParent};
use toolwright_store::{AuditAction, AuditEntry};

use crate::fresh;

/// Made only by [`crate::Runtime::authenticate`]. From there it can be narrowed, but never widened.
#[derive(Clone, Debug)]
pub struct Caller {
    pub(crate) scope: Scope,
    pub(crate) role: Role,
    pub(crate) source: Source,
    pub(crate) credential: Credential,
    /// For a run: that of the runs which it starts.
    pub(crate) cause: Option<Cause>,
    pub(crate) trace_parent: Option<TraceParent>,
    /// It has been an `author` or come over MCP. Lowering its role further does not make it a person.
    is_agent: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Credential {
    /// Whoever can read the data folder.
    Owner,
    Token {
        id: String,
        label: Option<String>,
    },
    /// A run that holds the `evolve` grant.
    Run(RunId),
    /// What rolls back and promotes by itself.
    Monitor,
}

impl Caller {
    pub(crate) fn new(scope: Scope, role: Role, credential: Credential) -> Self {
        Self {
            scope,
            role,
            source: Source::default(),
            credential,
            cause: None,
            trace_parent: None,
            is_agent: role == Role::Author,
        }
    }

    pub(crate) fn owner() -> Self {
        Self::new(Scope::default(), Role::Operator, Credential::Owner)
    }

    pub(crate) fn of_run(scope: Scope, run: &RunStart) -> Self {
        Self { cause: Some(run.next_hop()), ..Self::new(scope, Role::Author, Credential::Run(run.run_id.clone())) }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// Tells one caller from another, for as long as the runtime lives.
    pub fn fingerprint(&self) -> String {
        let credential = match &self.credential {
            Credential::Owner => "owner",
            Credential::Token { id, .. } => id,
            Credential::Run(run) => run.as_str(),
            Credential::Monitor => "monitor",
        };
        format!("{credential} {} {}", self.scope, self.role)
    }

    /// Only the owner may act outside the scope of its token.
    pub fn in_scope(self, scope: Scope) -> Result<Self> {
        if self.reaches(&scope) {
            return Ok(Self { scope, ..self });
        }
        Err(Error::forbidden(format!("this token is for the scope `{}`, not `{scope}`", self.scope)))
    }

    #[must_use]
    pub fn at_most(self, role: Role) -> Self {
        Self { role: self.role.min(role), is_agent: self.is_agent || role == Role::Author, ..self }
    }

    /// What comes over MCP comes from an agent, and so is never an operator's doing, whatever its token.
    #[must_use]
    pub fn through(self, source: Source) -> Self {
        let caller = if source == Source::AgentIde { self.at_most(Role::Author) } else { self };
        Self { source, ..caller }
    }

    #[must_use]
    pub fn for_span(self, trace_parent: Option<TraceParent>) -> Self {
        Self { trace_parent, ..self }
    }

    pub(crate) fn is_agent(&self) -> bool {
        self.is_agent
    }

    pub(crate) fn label(&self) -> Option<&str> {
        match &self.credential {
            Credential::Token { label, .. } => label.as_deref(),
            Credential::Owner | Credential::Run(_) | Credential::Monitor => None,
        }
    }

    pub(crate) fn reaches(&self, scope: &Scope) -> bool {
        self.scope == *scope || matches!(self.credential, Credential::Owner)
    }

    /// How the audit log and the journal name this caller.
    pub(crate) fn name(&self) -> String {
        match &self.credential {
            Credential::Owner => format!("local {}", self.role),
            Credential::Token { id, label } => format!("{} {}", self.role, label.as_ref().unwrap_or(id)),
            Credential::Run(run) => run.to_string(),
            Credential::Monitor => "monitor".into(),
        }
    }

    pub(crate) fn audit(&self, action: AuditAction, revision: Option<Revision>, reason: Option<String>) -> AuditEntry {
        AuditEntry { id: fresh::id("AUDIT"), at: fresh::now(), actor: self.name(), action, revision, reason }
    }

    /// An error as this caller may see it: the stack, input and logs of a failure are for its authors.
    pub fn shown(&self, error: Error) -> Error {
        if self.role >= Role::Author { error } else { error.without_report() }
    }
}
