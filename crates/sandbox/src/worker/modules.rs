//! What an import specifier means. Linking and loading both ask here, so they cannot disagree.

pub(super) const SDK: &str = "toolwright:sdk";
pub(super) const ZOD: &str = "toolwright:zod";
/// Only the modules that are made of `.proto` files can import it.
pub(super) const PROTO: &str = "toolwright:proto";
const NODE_CRYPTO: &str = "toolwright:node-crypto";
const NODE_UTIL: &str = "toolwright:node-util";

/// What a program may import besides its own files, and the built-in module behind each.
pub(super) const PACKAGES: [(&str, &str); 9] = [
    ("toolwright", SDK),
    ("zod", ZOD),
    ("zod/v4", ZOD),
    ("@intloom/workflow-sdk", "toolwright:intloom-sdk"),
    ("@intloom/utils", "toolwright:intloom-utils"),
    ("node:crypto", NODE_CRYPTO),
    ("crypto", NODE_CRYPTO),
    ("node:util", NODE_UTIL),
    ("util", NODE_UTIL),
];

const EXTENSIONS: [&str; 5] = [".ts", ".mts", ".js", ".mjs", ".json"];

/// The name of the module that `importer` means by `specifier`: a built-in one, or a file that `exists`.
pub(super) fn resolve(importer: &str, specifier: &str, exists: impl Fn(&str) -> bool) -> Option<String> {
    if specifier == PROTO && is_proto(importer) {
        return Some(PROTO.into());
    }
    if !is_relative(specifier) {
        return builtin(specifier).map(String::from);
    }
    let path = join(importer, specifier)?;
    let typescript_twin = [(".js", ".ts"), (".mjs", ".mts")]
        .into_iter()
        .find_map(|(written, meant)| Some(format!("{}{meant}", path.strip_suffix(written)?)));
    let index = if path.is_empty() { "index".into() } else { format!("{path}/index") };
    let is_folder = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));

    let as_file = typescript_twin.into_iter().chain([path.clone()]).chain(with_each_extension(&path));
    as_file.filter(|_| !is_folder).chain(with_each_extension(&index)).find(|file| is_module(file) && exists(file))
}

pub(super) fn builtin(specifier: &str) -> Option<&'static str> {
    PACKAGES.iter().find(|(package, _)| *package == specifier).map(|(_, module)| *module)
}

/// Whether this export of a built-in module holds all of the others.
pub(super) fn is_namespace(specifier: &str, export: &str) -> bool {
    matches!((builtin(specifier), export), (Some(ZOD), "z") | (Some(ZOD | NODE_CRYPTO | NODE_UTIL), "default"))
}

pub(super) fn climbs_out(importer: &str, specifier: &str) -> bool {
    join(importer, specifier).is_none()
}

pub(super) fn is_relative(specifier: &str) -> bool {
    matches!(specifier.split('/').next(), Some("." | ".."))
}

pub(super) fn is_module(file: &str) -> bool {
    (is_proto(file) || EXTENSIONS.iter().any(|extension| file.ends_with(extension))) && !is_builtin(file)
}

/// Its extension is never left out, so `./order` is still `order/index.ts` beside an `order.proto`.
pub(super) fn is_proto(file: &str) -> bool {
    file.ends_with(".proto")
}

pub(super) fn is_builtin(module: &str) -> bool {
    module.starts_with("toolwright:")
}

/// The shortest specifier by which `importer` reaches `file`, extension included.
pub(super) fn specifier_for(importer: &str, file: &str) -> String {
    let (from, to) = (folders_of(importer), file.split('/').collect::<Vec<_>>());
    let shared = from.iter().zip(folders_of(file)).take_while(|(a, b)| *a == b).count();
    let up = if shared == from.len() { "./".into() } else { "../".repeat(from.len() - shared) };
    up + &to[shared..].join("/")
}

/// Nothing if it climbs out of the script's folder.
fn join(importer: &str, specifier: &str) -> Option<String> {
    let mut path = folders_of(importer);
    for segment in specifier.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(path.pop()?),
            name => path.push(name),
        }
    }
    Some(path.join("/"))
}

fn folders_of(file: &str) -> Vec<&str> {
    file.rsplit_once('/').map_or_else(Vec::new, |(folder, _)| folder.split('/').collect())
}

fn with_each_extension(stem: &str) -> impl Iterator<Item = String> {
    EXTENSIONS.iter().map(move |extension| format!("{stem}{extension}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const FILE: &str = r"([ab]/){0,3}[ab]\.ts";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_file_can_be_reached_from_any_other(importer in FILE, file in FILE) {
            let specifier = specifier_for(&importer, &file);
            for written in [specifier.replace(".ts", ""), specifier.replace(".ts", ".js"), specifier] {
                prop_assert_eq!(resolve(&importer, &written, |name| name == file), Some(file.clone()));
            }
        }

        #[test]
        fn no_specifier_leaves_the_script(importer in FILE, specifier in "\\.\\.?(/(\\.\\.|\\.|a|)){0,5}") {
            if let Some(file) = resolve(&importer, &specifier, |_| true) {
                prop_assert!(file.split('/').all(|segment| !["", ".", ".."].contains(&segment)), "{}", file);
            }
        }
    }
}
