//! Where an HTTP connector may go: below its base URL, to a path that `allowedPaths` matches.

use percent_encoding::percent_decode_str;
use toolwright_model::diagnostic::excerpt;
use url::Url;

use super::AllowList;

/// How many times servers and their proxies are taken to decode a path, at most.
const DECODINGS: usize = 4;

/// The URL for the path that a step wrote, which may end in a query.
pub(super) fn resolve(base: &Url, allowed: &AllowList, written: &str) -> Result<Url, String> {
    let (path, query) = written.split_once('?').unwrap_or((written, ""));
    let refuse = |problem| Err(format!("the path `{}` {problem}", excerpt(path).escape_debug()));
    let has_scheme = path.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/'));
    if has_scheme || path.starts_with("//") {
        return Err("the path names a host; write only what comes after the connector's `baseUrl`".into());
    }
    // A URL parser would drop these or give them a meaning, and so send something other than what was written.
    if path.contains('\\') || written.contains(|c: char| c == '#' || c.is_control()) {
        return refuse("has a backslash, `#` or control character; percent-encode it");
    }
    let mut url = base.clone();
    url.set_path(&format!("{}/{}", base.path().trim_end_matches('/'), path.strip_prefix('/').unwrap_or(path)));
    if !query.is_empty() {
        url.set_query(Some(&base.query().map_or_else(|| query.into(), |fixed| format!("{fixed}&{query}"))));
    }
    check(base, allowed, &url).map(|()| url)
}

/// The URL for a redirect's `Location`.
pub(super) fn follow(base: &Url, allowed: &AllowList, from: &Url, location: &str) -> Result<Url, String> {
    let target = from.join(location).map_err(|_| "its `Location` is not a URL")?;
    if target.scheme() != base.scheme() || target.origin() != base.origin() {
        return Err("it leads to another scheme, host or port".into());
    }
    // Starting from the base keeps its credentials, and drops any that the redirect brought.
    let mut url = base.clone();
    url.set_path(target.path());
    url.set_query(target.query());
    check(base, allowed, &url).map(|()| url)
}

/// The parser has resolved every `.` and `..` by now, so the path that is judged is the one that is sent.
fn check(base: &Url, allowed: &AllowList, url: &Url) -> Result<(), String> {
    let below = url.path().strip_prefix(base.path().trim_end_matches('/'));
    let Some(below) = below.filter(|below| below.is_empty() || below.starts_with('/')) else {
        return Err("the path leaves the connector's `baseUrl`".into());
    };
    if hides_traversal(below) {
        return Err(format!("the path `{}` hides a `..` or a NUL in its encoding", excerpt(below)));
    }
    let candidates = [canonical(below), canonical(url.path())];
    if allowed.items.iter().any(|pattern| candidates.iter().any(|path| matches(pattern, path))) {
        return Ok(());
    }
    Err(allowed.refusal("path", below))
}

/// `..%2f`, `%252e%252e` and `..;x` are ordinary segments to a URL parser, and a step up to some servers.
fn hides_traversal(path: &str) -> bool {
    let mut path = path.to_owned();
    for _ in 0..=DECODINGS {
        let decoded = percent_decode_str(&path).decode_utf8_lossy().into_owned();
        if decoded == path {
            let is_parent = |segment: &str| segment.split([';', '?', '#']).next().map(str::trim) == Some("..");
            return path.contains('\0') || path.split(['/', '\\']).any(is_parent);
        }
        path = decoded;
    }
    true
}

/// Decoded and in lower case, except that an encoded slash stays distinct from a real one.
fn canonical(path: &str) -> String {
    let segment = |text| percent_decode_str(text).decode_utf8_lossy().replace('%', "%25").replace('/', "%2f");
    path.split('/').map(segment).collect::<Vec<_>>().join("/").chars().flat_map(char::to_lowercase).collect()
}

/// `path` is canonical.
fn matches(pattern: &str, path: &str) -> bool {
    if pattern.is_empty() {
        return false;
    }
    let pattern = format!("/{}", pattern.strip_prefix('/').unwrap_or(pattern));
    pattern == "/" || glob(&pattern, path) || pattern.strip_suffix("/*").is_some_and(|parent| glob(parent, path))
}

fn glob(pattern: &str, path: &str) -> bool {
    let mut literals = pattern.split('*').map(canonical);
    let Some(rest) = path.strip_prefix(&literals.next().unwrap_or_default()) else { return false };
    let Some(last) = literals.next_back() else { return rest.is_empty() };
    // The earliest place for each literal leaves the most room for the others, so nothing needs backtracking.
    let rest = literals.try_fold(rest, |rest, literal| Some(rest.split_once(&literal)?.1));
    rest.is_some_and(|rest| rest.ends_with(&last))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BASE: &str = "http://127.0.0.1:9/v1/";

    fn allowing(pattern: &str) -> AllowList {
        AllowList { field: "allowedPaths", items: vec![pattern.into()] }
    }

    fn sent(pattern: &str, written: &str) -> Option<String> {
        let url = resolve(&BASE.parse().unwrap(), &allowing(pattern), written).ok()?;
        Some(url.as_str().strip_prefix("http://127.0.0.1:9").unwrap().into())
    }

    #[test]
    fn a_path_is_appended_and_matched_as_written_or_in_full() {
        for (pattern, written, expected) in [
            ("/", "any/thing", "/v1/any/thing"),
            ("/a/*", "/a", "/v1/a"),
            ("/a/*", "/A/b/c?q=../", "/v1/A/b/c?q=../"),
            ("/v1/a", "/a", "/v1/a"),
            ("a/*/c", "/a/x/../b/c", "/v1/a/b/c"),
            ("/café/*", "/CAFÉ/a%2Fb", "/v1/CAF%C3%89/a%2Fb"),
            ("/", "@other/x", "/v1/@other/x"),
        ] {
            assert_eq!(sent(pattern, written).as_deref(), Some(expected), "{pattern} {written}");
        }
    }

    #[test]
    fn no_spelling_leaves_the_allowed_paths() {
        let paths =
            r"/ab /a/../b /a/%2e%2E/b /a/..%2fb /a/%252e%252e/b /a/..;/b /a/..\b /a/..%5cb /a%2fb /b?/a/ /b#/a/";
        for written in paths.split(' ').chain(["/a/.\t./b", "/a/%00"]) {
            assert_eq!(sent("/a/*", written), None, "{written}");
        }
        for written in ["/../admin", "/../v10", "//other/a", "http://other/a"] {
            assert_eq!(sent("/", written), None, "{written}");
        }
        assert_eq!(sent("/*.json", "/secret?x=.json"), None);
        assert_eq!(sent("", "/a"), None);
    }

    #[test]
    fn a_redirect_keeps_to_the_origin() {
        let base: Url = BASE.parse().unwrap();
        for location in ["https://127.0.0.1:9/v1/a", "//127.0.0.1:10/v1/a", "http://127.0.0.1:9@other/v1/a", "/a"] {
            assert!(follow(&base, &allowing("/"), &base, location).is_err(), "{location}");
        }
    }

    fn glob_by_backtracking(pattern: &[u8], path: &[u8]) -> bool {
        match pattern.split_first() {
            None => path.is_empty(),
            Some((b'*', rest)) => (0..=path.len()).any(|skipped| glob_by_backtracking(rest, &path[skipped..])),
            Some((byte, rest)) => path.first() == Some(byte) && glob_by_backtracking(rest, &path[1..]),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_matcher_agrees_with_backtracking(pattern in "[ab/*]{0,6}", path in "[ab/]{0,7}") {
            prop_assert_eq!(glob(&pattern, &path), glob_by_backtracking(pattern.as_bytes(), path.as_bytes()));
        }

        #[test]
        fn whatever_is_sent_is_below_the_pattern(
            written in r"(/a/)?(/|/|\.\.|\.|a|b|v1|%2e|%2f|%5c|%25|2e|\\|@|:|;|\?|#|\t| |é){0,8}",
        ) {
            if let Some(sent) = sent("/a/*", &written) {
                // As read by a server that decodes twice before it resolves.
                let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
                let path = decode(&decode(sent.split('?').next().unwrap()));
                let read = Url::parse(&format!("http://127.0.0.1:9{path}")).unwrap();
                prop_assert!(format!("{}/", read.path()).starts_with("/v1/a/"), "{sent}");
            }
        }
    }
}
