//! Writes a JavaScript value as JSON. What is said of one that is not JSON is up to `js/src/prelude/json.ts`.

use std::io::Write;
use std::rc::Rc;

use rquickjs::convert::Coerced;
use rquickjs::function::Func;
use rquickjs::{Atom, Ctx, FromJs, Function, Object, Result, Type, Value};
use toolwright_model::Limit;

use super::stop_unless;
use crate::worker::engine::meter::Meter;

struct Encoder<'a, 'js> {
    meter: &'a Meter,
    refuses_undefined: bool,
    deepest: usize,
    judge: Function<'js>,
    /// `Object.prototype`.
    plain: Option<Object<'js>>,
    ancestors: Vec<Object<'js>>,
    path: Vec<Atom<'js>>,
    text: Vec<u8>,
}

pub(super) fn define<'js>(host: &Object<'js>, meter: &Rc<Meter>) -> Result<()> {
    let meter = Rc::clone(meter);
    let encode = move |ctx: Ctx<'js>, value: Value<'js>, refuses_undefined, deepest, judge: Function<'js>| {
        let (plain, (ancestors, path, text)) = (Object::new(ctx)?.get_prototype(), Default::default());
        let mut encoder = Encoder { meter: &meter, refuses_undefined, deepest, judge, plain, ancestors, path, text };
        encoder.value(&value)?;
        Result::Ok(String::from_utf8(encoder.text)?)
    };
    host.set("encode", Func::from(encode))
}

impl<'js> Encoder<'_, 'js> {
    fn value(&mut self, value: &Value<'js>) -> Result<()> {
        match (value.as_number(), value.as_string(), value.as_object()) {
            _ if value.is_null() => self.text.extend(b"null"),
            _ if let Some(truth) = value.as_bool() => write!(self.text, "{truth}")?,
            _ if let Some(integer) = value.as_int() => write!(self.text, "{integer}")?,
            (Some(number), ..) if number.abs() <= toolwright_model::json::LARGEST_EXACT_INTEGER as f64 => {
                self.text.extend(Coerced::<String>::from_js(value.ctx(), value.clone())?.as_bytes());
            }
            // Written as an integer it would pass for an exact one.
            (Some(number), ..) if number.is_finite() => {
                self.text.extend(format!("{number:e}").replace('e', "e+").bytes());
            }
            (_, Some(string), _) => self.string(string)?,
            (.., Some(container)) => self.container(container)?,
            _ => self.refuse(value, "kind")?,
        }
        // A small value that shares its parts can be enormous as text.
        stop_unless(value.ctx(), self.meter.check(Limit::ValueMb, self.text.len()))
    }

    fn string(&mut self, string: &rquickjs::String<'js>) -> Result<()> {
        let text = string.clone().to_cstring()?;
        // Escaping can make it six times as long.
        stop_unless(string.ctx(), self.meter.check(Limit::ValueMb, self.text.len() + text.len()))?;
        match text.validate() {
            Ok(valid) => Ok(serde_json::to_writer(&mut self.text, valid.as_str()).map_err(std::io::Error::from)?),
            Err(_) => self.refuse(string, "kind"),
        }
    }

    fn container(&mut self, container: &Object<'js>) -> Result<()> {
        let is_array = match container.type_of() {
            Type::Array => true,
            Type::Object if container.get_prototype().is_none_or(|found| Some(found) == self.plain) => false,
            _ => self.ask(container, "kind")?,
        };
        if self.ancestors.contains(container) {
            return self.refuse(container, "cycle");
        }
        if self.ancestors.len() >= self.deepest {
            return self.refuse(container, "depth");
        }
        self.ancestors.push(container.clone());
        if is_array { self.items(container) } else { self.fields(container) }?;
        self.ancestors.pop();
        Ok(())
    }

    fn items(&mut self, array: &Object<'js>) -> Result<()> {
        self.text.push(b'[');
        for index in 0..array.get::<_, f64>("length")? as u32 {
            self.text.extend((index > 0).then_some(b','));
            self.path.push(Atom::from_u32(array.ctx().clone(), index)?);
            self.value(&array.get(index)?)?;
            self.path.pop();
        }
        self.text.push(b']');
        Ok(())
    }

    fn fields(&mut self, object: &Object<'js>) -> Result<()> {
        self.text.push(b'{');
        let start = self.text.len();
        for key in object.keys::<Atom>() {
            let key = key?;
            let (name, field) = (key.to_js_string()?, object.get::<_, Value>(key.clone())?);
            if field.is_undefined() && !self.refuses_undefined {
                continue;
            }
            self.text.extend((self.text.len() > start).then_some(b','));
            self.path.push(key);
            self.string(&name)?;
            self.text.push(b':');
            self.value(&field)?;
            self.path.pop();
        }
        self.text.push(b'}');
        Ok(())
    }

    fn refuse(&self, value: &Value<'js>, doubt: &str) -> Result<()> {
        self.ask(value, doubt).and(Err(rquickjs::Error::Unknown))
    }

    /// It fails unless `value` is a proxy for JSON, and then says whether that is an array.
    fn ask(&self, value: &Value<'js>, doubt: &str) -> Result<bool> {
        let path: Vec<String> = self.path.iter().map(Atom::to_string_lossy).collect::<Result<_>>()?;
        self.judge.call((value.clone(), path, doubt))
    }
}
