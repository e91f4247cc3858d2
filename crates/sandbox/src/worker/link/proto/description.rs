//! What a module says of its file. `js/src/proto/description.ts` mirrors it, and says what each key means.
//!
//! It is stored with the program, so a format only gains optional keys, and the reader keeps every format.

use std::collections::{BTreeMap, HashMap};

use base64::prelude::{BASE64_STANDARD, Engine};
use prost_reflect::prost_types::source_code_info::Location;
use prost_reflect::{EnumDescriptor, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};
use serde::Serialize;
use serde_json::{Value, json};

const FORMAT: u32 = 1;

#[derive(Serialize)]
pub(super) struct Description {
    format: u32,
    types: BTreeMap<String, Value>,
    /// The types that the file itself defines.
    #[serde(skip)]
    pub own: Vec<String>,
}

/// A well-known file has no module, so the types that `file` uses from one are described along with its own.
pub(super) fn of(file: &FileDescriptor, has_module: impl Fn(&FileDescriptor) -> bool) -> Description {
    let locations = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    let comments = locations.filter_map(|location| Some((&*location.path, comment_at(location)?))).collect();
    let describer = Describer { file, comments };

    let mut description = Description { format: FORMAT, types: BTreeMap::new(), own: Vec::new() };
    let mut pending: Vec<_> = file.messages().map(Kind::Message).chain(file.enums().map(Kind::Enum)).collect();
    while let Some(kind) = pending.pop() {
        let (name, home) = match &kind {
            Kind::Message(message) => (name_of(&kind), message.parent_file()),
            Kind::Enum(enumeration) => (name_of(&kind), enumeration.parent_file()),
            _ => continue,
        };
        if description.types.contains_key(&name) || home != *file && has_module(&home) {
            continue;
        }
        description.own.extend((home == *file).then(|| name.clone()));
        if let Kind::Message(message) = &kind {
            pending.extend(message.fields().map(|field| element_of(&field)).chain(nested_in(message)));
            description.types.insert(name, describer.message(message));
        } else if let Kind::Enum(enumeration) = &kind {
            description.types.insert(name, describer.enumeration(enumeration));
        }
    }
    description
}

struct Describer<'f> {
    file: &'f FileDescriptor,
    /// By the path of a definition in the file's descriptor.
    comments: HashMap<&'f [i32], String>,
}

impl Describer<'_> {
    fn message(&self, message: &MessageDescriptor) -> Value {
        // In the order of the source, where `fields()` goes by number.
        let fields = message.descriptor_proto().field.iter().filter_map(|it| message.get_field_by_name(it.name()));
        // A oneof of one field rules nothing out, and proto3 makes one for each `optional`.
        let oneofs = message.oneofs().filter(|oneof| oneof.fields().len() > 1).map(|oneof| {
            let names: Vec<_> = oneof.fields().map(|field| field.name().to_owned()).collect();
            compact(json!({ "fields": names, "comment": self.comment(&message.parent_file(), oneof.path()) }))
        });
        let nested = nested_in(message).filter_map(|kind| Some(name_of(&kind).rsplit_once('.')?.1.to_owned()));
        compact(json!({
            "fields": Vec::from_iter(fields.map(|field| self.field(&field))),
            "oneofs": Vec::from_iter(oneofs),
            "nested": Vec::from_iter(nested),
            "comment": self.comment(&message.parent_file(), message.path()),
        }))
    }

    fn field(&self, field: &FieldDescriptor) -> Value {
        let written = field.field_descriptor_proto();
        // In proto2, whoever declares a default expects to read it, except in a oneof, where it would be a choice.
        let declares_default = written.default_value.is_some() && field.containing_oneof().is_none();
        let label = if field.is_list() {
            Some("repeated")
        } else if field.is_required() {
            Some("required")
        } else {
            (field.supports_presence() && !declares_default).then_some("optional")
        };
        compact(json!({
            "name": field.name(),
            "jsonName": (field.json_name() != field.name()).then(|| field.json_name()),
            "type": name_of(&element_of(field)),
            "key": entry_of(field).map(|entry| name_of(&entry.map_entry_key_field().kind())),
            "label": label,
            "default": label.is_none().then(|| default_of(field)),
            "deprecated": written.options.as_ref().and_then(|options| options.deprecated),
            "comment": self.comment(&field.parent_file(), field.path()),
        }))
    }

    fn enumeration(&self, enumeration: &EnumDescriptor) -> Value {
        let home = enumeration.parent_file();
        let mut values: Vec<_> = enumeration.values().collect();
        values.sort_by(|a, b| a.path().cmp(b.path()));
        let values = values.iter().map(|it| {
            compact(json!({ "name": it.name(), "number": it.number(), "comment": self.comment(&home, it.path()) }))
        });
        compact(json!({ "values": Vec::from_iter(values), "comment": self.comment(&home, enumeration.path()) }))
    }

    fn comment(&self, home: &FileDescriptor, path: &[i32]) -> Option<&String> {
        self.comments.get(path).filter(|_| home == self.file)
    }
}

fn compact(mut object: Value) -> Value {
    if let Value::Object(keys) = &mut object {
        keys.retain(|_, value| !value.is_null());
    }
    object
}

/// The comment above a definition and the one after it. Lines that were only wrapped are joined again.
fn comment_at(location: &Location) -> Option<String> {
    let comments = [location.leading_comments(), location.trailing_comments()];
    // What is left of `///` and `/**`.
    let lines = comments.map(|it| Vec::from_iter(it.lines().map(|line| line.trim_start_matches(['/', '*']).trim())));
    let paragraphs = lines.iter().flat_map(|lines| lines.split(|line| line.is_empty())).filter(|it| !it.is_empty());
    Some(paragraphs.map(|lines| lines.join(" ")).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

fn name_of(kind: &Kind) -> String {
    match kind {
        Kind::Message(message) => format!(".{}", message.full_name()),
        Kind::Enum(enumeration) => format!(".{}", enumeration.full_name()),
        // This is the language's own spelling.
        scalar => format!("{scalar:?}"),
    }
}

fn nested_in(message: &MessageDescriptor) -> impl Iterator<Item = Kind> {
    let messages = message.child_messages().filter(|child| !child.is_map_entry());
    messages.map(Kind::Message).chain(message.child_enums().map(Kind::Enum))
}

fn entry_of(field: &FieldDescriptor) -> Option<MessageDescriptor> {
    field.kind().as_message().filter(|_| field.is_map()).cloned()
}

/// The type of a field, of its items, or of its map's values.
fn element_of(field: &FieldDescriptor) -> Kind {
    entry_of(field).map_or_else(|| field.kind(), |entry| entry.map_entry_value_field().kind())
}

/// In any spelling that ProtoJSON reads.
fn default_of(field: &FieldDescriptor) -> Value {
    use prost_reflect::Value as Proto;
    match field.default_value() {
        Proto::Bool(value) => value.into(),
        Proto::I32(value) | Proto::EnumNumber(value) => value.into(),
        Proto::U32(value) => value.into(),
        Proto::I64(value) => value.to_string().into(),
        Proto::U64(value) => value.to_string().into(),
        Proto::F32(value) => value.to_string().replace("inf", "Infinity").into(),
        Proto::F64(value) => value.to_string().replace("inf", "Infinity").into(),
        Proto::String(value) => value.into(),
        Proto::Bytes(value) => BASE64_STANDARD.encode(value).into(),
        Proto::Message(_) | Proto::List(_) | Proto::Map(_) => Value::Null,
    }
}
