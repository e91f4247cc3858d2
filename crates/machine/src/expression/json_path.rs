//! Reads a dotted path out of JSON text. Nothing is converted on the way, so a number keeps its spelling.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::value::RawValue;
use toolwright_model::Result;

/// A string comes without its quotes, `null` as nothing, and anything else as its JSON text.
///
/// Each level of the path scans its part of the document again, which `spend` is told about.
pub(super) fn read<'a>(
    document: &'a str,
    path: &str,
    spend: impl Fn(usize) -> Result<()>,
) -> Result<Option<Cow<'a, str>>> {
    spend(document.len())?;
    let Ok(root) = serde_json::from_str::<&RawValue>(document) else {
        return Ok(None);
    };
    // A top-level field may have dots in its own name.
    if let Some(field) = path.contains('.').then(|| child(root, path)).flatten() {
        return Ok(Some(as_text(field)));
    }
    let mut value = root;
    for segment in path.split('.').map(str::trim).filter(|segment| !segment.is_empty()) {
        spend(value.get().len())?;
        match child(value, segment) {
            Some(found) => value = found,
            None => return Ok(None),
        }
    }
    Ok(Some(as_text(value)))
}

fn child<'a>(parent: &'a RawValue, segment: &str) -> Option<&'a RawValue> {
    if parent.get().starts_with('[') {
        let index: usize = segment.parse().ok()?;
        serde_json::from_str::<Vec<&RawValue>>(parent.get()).ok()?.get(index).copied()
    } else {
        serde_json::from_str::<HashMap<String, &RawValue>>(parent.get()).ok()?.remove(segment)
    }
}

fn as_text(value: &RawValue) -> Cow<'_, str> {
    serde_json::from_str::<Option<String>>(value.get())
        .map_or(value.get().into(), |text| text.unwrap_or_default().into())
}
