//! Random `.proto` files and random messages, with `prost-reflect` as the judge of ProtoJSON.

use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, SerializeOptions, Value as Proto};
use rand::prelude::*;
use serde_json::{Value, json};

use crate::fixture::Fixture;

const KEYS: &str = "int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string";
const OTHERS: &str = "float double bytes Colour M0 M1 M2 M0.Inner";
const WELL_KNOWN: &str = "Any Duration Empty FieldMask ListValue NullValue Struct Timestamp Value BoolValue \
    BytesValue DoubleValue FloatValue Int32Value Int64Value StringValue UInt32Value UInt64Value";

#[tokio::test]
async fn any_message_is_valid_under_its_schema_and_comes_back_as_it_was() {
    let fixture = Fixture::new();
    for seed in 0..24 {
        let mut random = Random(StdRng::seed_from_u64(seed));
        let proto = random.file();
        let (root, linked) = (compile(&proto), fixture.linked(&echo(&proto)).await);
        let (contract, program) = (linked.summary.contracts()[0].clone(), linked.program.into());
        let takes = jsonschema::draft202012::options().should_validate_formats(true).build(&contract.input_schema);
        let (takes, gives) = (takes.unwrap(), jsonschema::draft7::new(&contract.output_schema.unwrap()).unwrap());
        for _ in 0..12 {
            let message = random.message(&root, 0);
            let as_advertised = SerializeOptions::new().use_proto_field_name(true);
            let (sparse, full) =
                (write(&message, &as_advertised), write(&message, &as_advertised.skip_default_fields(false)));
            let numeric = write(&message, &SerializeOptions::new().use_enum_numbers(true));
            assert_eq!(takes.validate(&sparse).map_err(|it| it.to_string()), Ok(()), "{proto}\n{sparse}");
            for input in [sparse, write(&message, &SerializeOptions::new()), numeric, full.clone()] {
                let output = fixture.output(&program, input.clone()).await;
                assert_eq!(gives.validate(&output).map_err(|it| it.to_string()), Ok(()), "{proto}\n{output}");
                assert_eq!(in_doubles(output), in_doubles(full.clone()), "{proto}\n{input}");
            }

            // Whatever is let through must still be a message.
            let mut spoilt = full;
            random.spoil(&mut spoilt);
            match fixture.call(&program, spoilt.clone()).await.result {
                Ok(output) => {
                    let read = DynamicMessage::deserialize(root.clone(), &output).map_err(|it| it.to_string());
                    assert_eq!(read.err(), None, "{proto}\n{spoilt}");
                }
                Err(error) => assert_eq!(error.code.to_string(), "INVALID_REQUEST", "{proto}\n{spoilt}"),
            }
        }
    }
}

fn echo(proto: &str) -> String {
    format!(
        "import {{ M0 }} from './m.proto';
        export default {{ id: 'a', description: 'b', inputSchema: M0, outputSchema: M0, execute: (it) => it }};
//- m.proto\n{proto}"
    )
}

fn compile(proto: &str) -> MessageDescriptor {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    std::fs::write(folder.path().join("m.proto"), proto).expect("it is writable");
    let mut compiler = protox::Compiler::new([folder.path()]).expect("it exists");
    let pool = compiler.open_file("m.proto").expect("it compiles").descriptor_pool();
    pool.get_message_by_name("p.M0").expect("every file has it")
}

/// By way of text, in which a `float` has its shortest digits.
fn write(message: &DynamicMessage, options: &SerializeOptions) -> Value {
    let mut text = serde_json::Serializer::new(Vec::new());
    message.serialize_with_options(&mut text, options).expect("it is a valid message");
    serde_json::from_slice(&text.into_inner()).expect("it is JSON")
}

/// To JavaScript, `1.0` is `1`.
fn in_doubles(value: Value) -> Value {
    match value {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.into_iter().map(in_doubles).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, field)| (key, in_doubles(field))).collect(),
        other => other,
    }
}

struct Random(StdRng);

impl Random {
    fn one_of<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.0).expect("there is a choice").clone()
    }

    fn word(&mut self, words: &str) -> String {
        self.one_of(&Vec::from_iter(words.split(' '))).into()
    }

    fn file(&mut self) -> String {
        let mut file = String::from("syntax = \"proto3\";\npackage p;\n");
        for name in "any duration empty field_mask struct timestamp wrappers".split(' ') {
            file += &format!("import \"google/protobuf/{name}.proto\";\n");
        }
        file += "enum Colour { NONE = 0; RED = 1; BLUE = -7; }\n";
        let [inner, first, second, third] = [2, 14, 4, 4].map(|count| self.fields(count));
        file + &format!(
            "message M0 {{\nmessage Inner {{\n{inner}}}\n{first}}}\nmessage M1 {{\n{second}}}\nmessage M2 {{\n{third}}}\n"
        )
    }

    fn fields(&mut self, count: u32) -> String {
        let mut fields = String::new();
        for n in 1..=count {
            let [first, second] = [(); 2].map(|()| match self.0.random_range(0..3) {
                0 => self.word(KEYS),
                1 => self.word(OTHERS),
                _ => format!("google.protobuf.{}", self.word(WELL_KNOWN)),
            });
            fields += &match self.0.random_range(0..7) {
                0 => format!("optional {first} may_be_{n} = {n};\n"),
                1 => format!("repeated {first} list_of_{n} = {n};\n"),
                2 => format!("map<{}, {first}> by_key_{n} = {n};\n", self.word(KEYS)),
                3 => format!("oneof o{n} {{ {first} this_one_{n} = {n}; {second} that_one_{n} = {}; }}\n", n + 100),
                4 => format!("{first} named_{n} = {n} [json_name = \"other name {n}\"];\n"),
                _ => format!("{first} plain{n} = {n};\n"),
            };
        }
        fields
    }

    fn message(&mut self, descriptor: &MessageDescriptor, depth: u32) -> DynamicMessage {
        if let Some(json) = self.well_known(descriptor.full_name()) {
            return DynamicMessage::deserialize(descriptor.clone(), json).expect("it is ProtoJSON");
        }
        let mut message = DynamicMessage::new(descriptor.clone());
        for field in descriptor.fields() {
            if depth < 3 && self.0.random_bool(0.7) {
                message.set_field(&field, self.field(&field, depth + 1));
            }
        }
        message
    }

    fn well_known(&mut self, name: &str) -> Option<Value> {
        let fraction = self.one_of(&["", ".5", ".000001", ".123456789"]);
        Some(match name.strip_prefix("google.protobuf.")? {
            "Timestamp" => {
                let time = self.word("0001-01-01T00:00:00 1969-12-31T23:59:59 2024-02-29T12:00:00 9999-12-31T23:59:59");
                json!(format!("{time}{fraction}Z"))
            }
            "Duration" => json!(format!("{}{fraction}s", self.word("0 -1 90 -315575999999 315575999999"))),
            "FieldMask" => json!(self.one_of(&["", "a", "user.displayName,photo"])),
            "Struct" => json!({ "a": self.json(), "__proto__": self.json() }),
            "ListValue" => json!([self.json(), self.json()]),
            "Value" => self.json(),
            // The oracle writes a wrapped NaN as `null`.
            "DoubleValue" | "FloatValue" => json!(self.one_of(&[0.0, 0.1, -3e38])),
            "Any" => self.one_of(&[
                json!({ "@type": "type.googleapis.com/p.M1" }),
                json!({ "@type": "type.googleapis.com/google.protobuf.Duration", "value": "1.5s" }),
                json!({ "@type": "type.googleapis.com/google.protobuf.Struct", "value": { "a": null } }),
            ]),
            _ => return None,
        })
    }

    fn field(&mut self, field: &FieldDescriptor, depth: u32) -> Proto {
        let count = 0..self.0.random_range(0..3);
        match field.kind() {
            Kind::Message(entry) if field.is_map() => {
                let (key, value) = (entry.map_entry_key_field().kind(), entry.map_entry_value_field().kind());
                let pair =
                    |_| (self.value(&key, depth).into_map_key().expect("it is a key"), self.value(&value, depth));
                Proto::Map(count.map(pair).collect())
            }
            kind if field.is_list() => Proto::List(count.map(|_| self.value(&kind, depth)).collect()),
            kind => self.value(&kind, depth),
        }
    }

    fn value(&mut self, kind: &Kind, depth: u32) -> Proto {
        let bits: u64 = self.0.random();
        let double = self.one_of(&[0.0, 0.1, -2.0, f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::from_bits(bits)]);
        match kind {
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Proto::I32(self.one_of(&[0, i32::MIN, i32::MAX, bits as _])),
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => Proto::I64(self.one_of(&[0, i64::MIN, i64::MAX, bits as _])),
            Kind::Uint32 | Kind::Fixed32 => Proto::U32(self.one_of(&[0, u32::MAX, bits as _])),
            Kind::Uint64 | Kind::Fixed64 => Proto::U64(self.one_of(&[0, u64::MAX, bits])),
            Kind::Float => Proto::F32(self.one_of(&[double as _, f32::from_bits(bits as _)])),
            Kind::Double => Proto::F64(double),
            Kind::Bool => Proto::Bool(self.0.random()),
            Kind::String => Proto::String(self.one_of(&["", "3", "__proto__", "constructor", "茶 🍵\n\"\0"]).into()),
            Kind::Bytes => Proto::Bytes(bits.to_le_bytes()[..self.0.random_range(0..8)].to_vec().into()),
            Kind::Enum(it) => Proto::EnumNumber(self.one_of(&Vec::from_iter(it.values())).number()),
            Kind::Message(it) => Proto::Message(self.message(it, depth)),
        }
    }

    fn json(&mut self) -> Value {
        let choices =
            json!([null, true, -1, 1.5, 4_294_967_296_u64, 1e300, "", "x", "-1", "1e2", [], [null], {}, { "a": [1] }]);
        self.one_of(choices.as_array().expect("it is a list"))
    }

    /// Replaces one part of `value`.
    fn spoil(&mut self, value: &mut Value) {
        let part = match value {
            Value::Array(items) => items.iter_mut().choose(&mut self.0),
            Value::Object(fields) => fields.values_mut().choose(&mut self.0),
            _ => None,
        };
        match part {
            Some(part) if self.0.random_bool(0.9) => self.spoil(part),
            _ => *value = self.json(),
        }
    }
}
