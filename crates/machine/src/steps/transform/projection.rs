//! The `fields` of `json_extract`.

use indexmap::IndexMap;
use toolwright_model::Result;

use crate::expression::Evaluator;
use crate::json_tree::{Json, segments};
use crate::steps::step_failure;

/// The fuel for looking up a path, besides its length.
const COST_OF_A_PATH: usize = 128;

/// The parts of `value` at `paths`, nested as they were. With no paths, all of it.
pub(super) fn project<'a>(value: &Json<'a>, paths: &'a [String], evaluator: &Evaluator<'_>) -> Result<Json<'a>> {
    if paths.is_empty() {
        return Ok(value.clone());
    }
    if !matches!(value, Json::Object(_)) {
        return Err(step_failure(format!("`fields` picks from objects, but found {}", value.kind())));
    }
    let mut selection = Selection::default();
    for path in paths {
        evaluator.spend(COST_OF_A_PATH + path.len())?;
        let segments = segments(path);
        if let Some(found) = value.at(&segments).filter(|_| !segments.is_empty()) {
            let leaf = segments.iter().fold(&mut selection, |parent, segment| parent.parts.entry(segment).or_default());
            leaf.whole = Some(found);
        }
    }
    Ok(selection.into_json())
}

/// Nothing is copied until all the paths are in, since they may repeat and overlap.
#[derive(Default)]
struct Selection<'j, 'a> {
    whole: Option<&'j Json<'a>>,
    parts: IndexMap<&'a str, Self>,
}

impl<'a> Selection<'_, 'a> {
    fn into_json(self) -> Json<'a> {
        let parts = self.parts.into_iter().map(|(key, part)| (key.into(), part.into_json()));
        self.whole.cloned().unwrap_or_else(|| Json::Object(Box::new(parts.collect())))
    }
}
