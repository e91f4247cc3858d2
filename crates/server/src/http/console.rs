//! The console's files. They hold nothing of any scope, so they need no token.

use axum::Router;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::response::Redirect;
use axum::routing::get;

macro_rules! bundled {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/console/dist/", $name))
    };
}

/// The licences of the npm packages that the console is made with.
pub const CONSOLE_NOTICES: &str = bundled!("licenses.txt");

/// Each with its name and its type.
const FILES: [(&str, &str, &str); 4] = [
    ("", "text/html", bundled!("index.html")),
    ("console.js", "text/javascript", bundled!("console.js")),
    ("console.css", "text/css", bundled!("console.css")),
    ("icon.svg", "image/svg+xml", bundled!("icon.svg")),
];

/// All that the console shows was written by a model or a stranger. Were any of it to become markup, it could do nothing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub(super) fn router() -> Router {
    // Relative, so that it holds behind a proxy that adds to the path.
    let entrance = get(async || Redirect::temporary("console/"));
    let router = Router::new().route("/", entrance.clone()).route("/console", entrance);
    FILES.into_iter().fold(router, |router, (name, kind, text)| {
        let headers = [
            (CONTENT_TYPE, format!("{kind}; charset=utf-8")),
            (CONTENT_SECURITY_POLICY, POLICY.into()),
            (X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
            (REFERRER_POLICY, "no-referrer".into()),
            (CACHE_CONTROL, "no-cache".into()),
        ];
        router.route(&format!("/console/{name}"), get((headers, text)))
    })
}
