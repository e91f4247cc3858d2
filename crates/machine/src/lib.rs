//! A run as a pure state machine.
//!
//! [`Machine::decide`] holds all the logic: given a state and an [`Input`], it says which events happen next.
//! [`RunState::fold`] applies an event and evaluates nothing, so mending a bug here never changes what an old journal
//! means. What the run needs from the world is read off the state: [`RunState::outstanding_effects`] and
//! [`RunState::next_timer`].
//!
//! A driver feeds [`Input::Proceed`] and folds the events until there are none, performs the outstanding effects,
//! feeds their results, and so on until the run ends.

mod authority;
mod bounded_text;
mod conversation;
mod deadlines;
mod decide;
mod environment;
mod expression;
mod fallback;
mod json_tree;
mod routing;
mod state;
mod steps;
mod template;
mod text;

pub use conversation::Prompt;
pub use decide::{Input, Machine};
pub use state::{Effect, Receipt, RunState, Task, Visit};
