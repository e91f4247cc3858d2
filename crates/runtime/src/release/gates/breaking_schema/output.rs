//! Whether a new output schema still promises each field that the old one did, with its type.

use serde_json::Value;

use super::{Walk, fields, fixed_items, has_type, item, part, requires, types_of};

/// The first field found that `new` drops or retypes. `subject` starts its path.
pub(super) fn loss(old: &Value, new: &Value, subject: &str) -> Option<String> {
    if old == new { None } else { Walk::new(old, new).loss(&[old], &[new], subject) }
}

impl<'a> Walk<'a> {
    fn loss(&mut self, old: &[&'a Value], new: &[&'a Value], path: &str) -> Option<String> {
        self.visit(old, new, path, |walk, old, new| {
            let mut kinds = new.iter().flat_map(|new| types_of(new));
            if let Some(kind) = kinds.find(|kind| !old.iter().any(|old| has_type(old, kind))) {
                return Some(format!("`{path}` may now be of the type {kind}"));
            }
            walk.loss_of_fields(&of_type(old, "object"), &of_type(new, "object"), path)
                .or_else(|| walk.loss_of_items(&of_type(old, "array"), &of_type(new, "array"), path))
        })
    }

    fn loss_of_items(&mut self, old: &[&'a Value], new: &[&'a Value], path: &str) -> Option<String> {
        let promised = old.iter().map(|old| fixed_items(old)).min().unwrap_or(0);
        let of_fixed = (0..promised).find_map(|index| {
            let ends_before = |new: &&Value| new["maxItems"].as_u64().is_some_and(|most| most <= index as u64);
            if new.iter().any(ends_before) {
                return Some(format!("`{path}.{index}` is gone"));
            }
            let [old, new] = [old, new].map(|side| Vec::from_iter(side.iter().map(|list| item(list, index))));
            self.loss(&old, &new, &format!("{path}.{index}"))
        });
        let [old, new] = [old, new].map(|side| Vec::from_iter(side.iter().flat_map(|list| items(list))));
        of_fixed.or_else(|| self.loss(&old, &new, &format!("{path}.*")))
    }

    fn loss_of_fields(&mut self, old: &[&'a Value], new: &[&'a Value], path: &str) -> Option<String> {
        let named =
            |side: &[&'a Value], name: &str| Vec::from_iter(side.iter().filter_map(|one| one["properties"].get(name)));
        let of_named = old.iter().flat_map(|old| fields(old)).find_map(|(name, _)| {
            let (path, is_certain) =
                (format!("{path}.{name}"), |side: &[&Value]| side.iter().all(|one| requires(one, name)));
            match named(new, name) {
                kept if kept.is_empty() => Some(format!("`{path}` is gone")),
                _ if is_certain(old) && !is_certain(new) => Some(format!("`{path}` may now be absent")),
                kept => self.loss(&named(old, name), &kept, &path),
            }
        });
        // The values of a map.
        let [old, new] = [old, new].map(|side| {
            Vec::from_iter(
                side.iter().filter_map(|one| one.get("additionalProperties")).filter(|values| values.is_object()),
            )
        });
        of_named.or_else(|| if old.is_empty() { None } else { self.loss(&old, &new, &format!("{path}.*")) })
    }
}

fn of_type<'a>(schemas: &[&'a Value], kind: &str) -> Vec<&'a Value> {
    schemas.iter().copied().filter(|schema| has_type(schema, kind)).collect()
}

fn items(list: &Value) -> Vec<&Value> {
    match list["prefixItems"].as_array() {
        Some(fixed) => fixed.iter().chain(list.get("items")).collect(),
        None => vec![part(list, "items")],
    }
}
