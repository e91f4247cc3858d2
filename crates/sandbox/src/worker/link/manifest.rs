//! The dependencies that a package's `package.json` declares.

use serde_json::Value;
use toolwright_model::bundle::SourceFiles;

use crate::worker::modules;

/// The modules that Node has without the prefix `node:`.
const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process punycode \
    querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads \
    zlib";

pub(super) struct Manifest(Value);

impl Manifest {
    /// One that is not JSON is the compiler's to report.
    pub(super) fn among(files: &SourceFiles) -> Option<Self> {
        serde_json::from_str(files.get("package.json")?).ok().map(Self)
    }

    /// The npm package that `specifier` names, if it should be declared and is not.
    pub(super) fn undeclared<'s>(&self, specifier: &'s str) -> Option<&'s str> {
        let end = specifier.match_indices('/').nth(specifier.starts_with('@').into());
        let package = end.map_or(specifier, |(end, _)| &specifier[..end]);
        let is_from_npm = !modules::is_relative(specifier) && !is_of_node(specifier) && package != "toolwright";
        let is_declared = ["dependencies", "peerDependencies"].iter().any(|key| self.0[key].get(package).is_some());
        (is_from_npm && !is_declared).then_some(package)
    }
}

pub(super) fn is_of_node(specifier: &str) -> bool {
    specifier.starts_with("node:") || NODE_MODULES.split(' ').any(|name| specifier.split('/').next() == Some(name))
}
