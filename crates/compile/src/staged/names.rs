//! The rule for the names of a package, its stages, steps, outcomes, Agents and Skills.

use crate::report::{Report, quoted};
use crate::yaml::{Entry, Fields, RESERVED_KEYS, Written};

/// The value of `key`, if it is there and is a valid name.
pub(super) fn required<'n>(fields: &Fields<'n>, key: &str, example: &str, report: &mut Report) -> Option<Written<'n>> {
    fields.required(&[key], example, report).filter(|name| check_name(*name, report))
}

/// Whether it is valid. If not, that is reported.
pub(crate) fn check_name(name: Written<'_>, report: &mut Report) -> bool {
    flaw(name.text).map(|(message, hint)| report.invalid(name.position, message).hint(hint)).is_none()
}

/// The reader has reported a key that is reserved.
pub(super) fn check_key(entry: &Entry, report: &mut Report) {
    if !RESERVED_KEYS.contains(&entry.key.as_str()) {
        check_name(entry.written_key(), report);
    }
}

/// A message and a hint.
pub(super) fn flaw(name: &str) -> Option<(String, &'static str)> {
    if name.trim().is_empty() {
        Some(("a name cannot be blank".into(), "write a name, such as `draft`"))
    } else if name.trim() != name {
        Some((format!("the name {} has whitespace at one end", quoted(name)), "remove it"))
    } else {
        RESERVED_KEYS.contains(&name).then(|| (format!("the name `{name}` is reserved"), "choose another name"))
    }
}
