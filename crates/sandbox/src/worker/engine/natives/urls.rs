//! The parsing behind `URL` and `URLSearchParams`.

use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, IntoJs, Object, Result, Value};
use url::{Url, form_urlencoded, quirks};

type Pair = List<(String, String)>;

pub(super) fn define(host: &Object) -> Result<()> {
    host.set("parseUrl", Func::from(parse))?;
    host.set("changeUrl", Func::from(change))?;
    host.set("parseQuery", Func::from(parse_query))?;
    host.set("serializeQuery", Func::from(serialize_query))
}

fn parse(url: String, base: Option<String>) -> Option<Parts> {
    let base = base.as_deref().map(Url::parse).transpose().ok()?;
    Url::options().base_url(base.as_ref()).parse(&url).ok().map(Parts)
}

/// As on the web, a bad value is an error for `href`, and is ignored for any other part.
fn change(href: String, part: String, value: String) -> Option<Parts> {
    let mut url = Url::parse(&href).ok()?;
    match part.as_str() {
        "protocol" => quirks::set_protocol(&mut url, &value).unwrap_or_default(),
        "username" => quirks::set_username(&mut url, &value).unwrap_or_default(),
        "password" => quirks::set_password(&mut url, &value).unwrap_or_default(),
        "host" => quirks::set_host(&mut url, &value).unwrap_or_default(),
        "hostname" => quirks::set_hostname(&mut url, &value).unwrap_or_default(),
        "port" => quirks::set_port(&mut url, &value).unwrap_or_default(),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => quirks::set_href(&mut url, &value).ok()?,
    }
    Some(Parts(url))
}

fn parse_query(query: String) -> Vec<Pair> {
    form_urlencoded::parse(query.as_bytes()).into_owned().map(List).collect()
}

fn serialize_query(pairs: Vec<Pair>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs.into_iter().map(|List(pair)| pair)).finish()
}

struct Parts(Url);

impl<'js> IntoJs<'js> for Parts {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        let (url, object) = (&self.0, Object::new(ctx.clone())?);
        for (part, value) in [
            ("href", quirks::href(url)),
            ("origin", &quirks::origin(url)),
            ("protocol", quirks::protocol(url)),
            ("username", quirks::username(url)),
            ("password", quirks::password(url)),
            ("host", quirks::host(url)),
            ("hostname", quirks::hostname(url)),
            ("port", quirks::port(url)),
            ("pathname", quirks::pathname(url)),
            ("search", quirks::search(url)),
            ("hash", quirks::hash(url)),
        ] {
            object.set(part, value)?;
        }
        Ok(object.into_value())
    }
}
