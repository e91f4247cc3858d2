//! The manual, as a model reads it. A topic is one of its pages, less the sections that are for operators.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use toolwright_model::diagnostic::{did_you_mean, excerpt};
use toolwright_model::{Error, Result};

struct Topic {
    name: &'static str,
    page: &'static str,
    /// The headings of the sections that are left out.
    without: &'static [&'static str],
}

/// `manual` is a link to the repository's `docs`, which `cargo package` follows.
macro_rules! topic {
    ($name:literal $(, $without:literal)*) => {
        Topic { name: $name, page: include_str!(concat!("../manual/", $name, ".md")), without: &[$($without),*] }
    };
}

/// The first is the overview, which links to each of the others.
const TOPICS: [Topic; 18] = [
    topic!("guide"),
    topic!("scripts"),
    topic!("cases"),
    topic!("grants"),
    topic!("http", "Settings"),
    topic!("behaviours"),
    topic!("workflows", "Limits"),
    topic!("steps"),
    topic!("data-steps"),
    topic!("triggers"),
    topic!("packages"),
    topic!("agents"),
    topic!("storage"),
    topic!("project", "Which process has the project"),
    topic!("protobuf"),
    topic!("sandbox", "The jail", "The pool", "Slices and replay"),
    topic!("releases", "Retiring", "Loading from files"),
    topic!("rollouts"),
];

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\[((?:`[^`]*`|[^\[\]`])+)\]\(([\w./-]*?)(?:\.md)?(?:#[\w-]+)?\)").expect("it is valid")
});

/// No topic is the overview.
pub(crate) fn read(wanted: &str) -> Result<String> {
    let wanted = wanted.trim().to_lowercase().replace(['_', ' '], "-").replace("behavior", "behaviour");
    let is_wanted =
        |topic: &&Topic| wanted.is_empty() || topic.name.trim_end_matches('s') == wanted.trim_end_matches('s');
    TOPICS.iter().find(is_wanted).map(Topic::text).ok_or_else(|| {
        let names = Vec::from_iter(TOPICS[1..].iter().map(|topic| topic.name));
        let suggestion = did_you_mean(&wanted, &names).map(|text| text + " ").unwrap_or_default();
        Error::not_found(format!("the guide has no topic `{}`", excerpt(&wanted)))
            .with_hint(format!("{suggestion}the topics are {}", names.join(", ")))
    })
}

impl Topic {
    fn text(&self) -> String {
        let is_kept = |section: &&str| section.lines().next().is_none_or(|heading| !self.without.contains(&heading));
        let page = Vec::from_iter(self.page.split("\n## ").filter(is_kept)).join("\n## ");
        let parts = page.split("\n```").enumerate();
        Vec::from_iter(parts.map(|(index, part)| if index % 2 == 0 { self.name_topics(part) } else { part.into() }))
            .join("\n```")
    }

    /// A model cannot follow a link, but it can ask for a topic.
    fn name_topics(&self, prose: &str) -> String {
        let replace = |link: &Captures<'_>| match (&link[1], &link[2]) {
            (text, page) if page == self.name || TOPICS.iter().all(|topic| topic.name != page) => text.into(),
            (text, page) if text == page => format!("`{page}`"),
            (text, page) => format!("{text} (topic `{page}`)"),
        };
        LINK.replace_all(prose, replace).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_topic_is_short_and_can_be_found_from_the_overview() {
        let overview = read("").unwrap();
        for Topic { name, page, without } in &TOPICS[1..] {
            let text = read(name).unwrap();
            assert!(overview.contains(&format!("`{name}`")), "{name}");
            assert!(text.len() < 20_000 && !text.contains(".md)") && !text.contains(".md#"), "{name}");
            for heading in without.iter().map(|heading| format!("\n## {heading}\n")) {
                assert!(page.contains(&heading) && !text.contains(&heading), "{name}: {heading}");
            }
        }
    }

    #[test]
    fn a_topic_may_be_spelt_loosely() {
        assert_eq!([read("Behavior"), read("data_steps")], [read("behaviours"), read("data-steps")]);
        assert!(read("webhooks").unwrap_err().hint.unwrap().contains("triggers"));
    }
}
