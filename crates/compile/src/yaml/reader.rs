//! Builds the tree from the parser's events, within bounds on its depth and on what aliases add to it.

use std::collections::HashMap;

use granit_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput, Tag};
use indexmap::IndexMap;
use indexmap::map::Entry as Slot;
use toolwright_model::DiagnosticCode::{LimitExceeded, SourceParseFailed};

use super::{Content, Entry, Node, Scalar, syntax_error};
use crate::report::{Position, Report, quoted};

/// Every walk over the tree recurses, and relies on this.
const DEEPEST_NESTING: usize = 64;

/// What the aliases of one file may stand for in all: the bytes of their text, and [`NODE_SIZE`] for each node.
const ALIAS_BUDGET: usize = 2 << 20;
const NODE_SIZE: usize = 8;

/// A node of two bytes takes a hundred times that in memory.
const MOST_NODES: usize = 500_000;

/// In JavaScript these would reach an object's prototype.
pub(crate) const RESERVED_KEYS: &[&str] = &["__proto__", "prototype", "constructor"];

/// Reads the one document of `source`, which is null if there is none.
///
/// The tree is returned if it is whole, even when a mistake such as a duplicate key has been reported.
pub(crate) fn read(source: &str, report: &mut Report) -> Option<Node> {
    read_document(source, false, report)
}

/// As [`read`], for a package: aliases and [`RESERVED_KEYS`] are mistakes.
pub(crate) fn read_strictly(source: &str, report: &mut Report) -> Option<Node> {
    read_document(source, true, report)
}

fn read_document(source: &str, is_strict: bool, report: &mut Report) -> Option<Node> {
    let parser = Parser::new_from_str(source);
    let mut reader = Reader { source, parser, is_strict, anchors: HashMap::new(), aliased: 0, nodes: 0, report };
    let mut document = None;
    loop {
        match reader.next_event()? {
            (Event::DocumentStart { .. }, span) => {
                let node = reader.next_node(0)?.node;
                if node.is_null() {
                    continue;
                }
                if document.replace(node).is_some() {
                    let hint = "keep one document in a file, and remove this `---`";
                    reader
                        .report
                        .error(SourceParseFailed, span.start.into(), "a second YAML document starts here")
                        .hint(hint);
                    return None;
                }
            }
            (Event::StreamEnd { .. }, _) => return Some(document.unwrap_or_else(Node::null)),
            _ => {}
        }
    }
}

pub(super) fn refuse_nesting(at: Position, report: &mut Report) {
    let message = format!("the YAML is nested more than {DEEPEST_NESTING} levels deep");
    report.error(LimitExceeded, at, message).hint("flatten it, or write the deep part as JSON in a quoted string");
}

/// Its methods return `None` once they have reported something that ends the reading.
struct Reader<'s, 'r> {
    source: &'s str,
    parser: Parser<'s, StrInput<'s>>,
    is_strict: bool,
    anchors: HashMap<usize, Measured>,
    /// How much of [`ALIAS_BUDGET`] is spent.
    aliased: usize,
    nodes: usize,
    report: &'r mut Report,
}

#[derive(Clone)]
struct Measured {
    node: Node,
    extent: Extent,
}

/// How large a node is with its aliases expanded.
#[derive(Clone, Copy)]
struct Extent {
    size: usize,
    levels: usize,
}

impl<'s> Reader<'s, '_> {
    fn next_event(&mut self) -> Option<(Event<'s>, Span)> {
        self.parser.next()?.map_err(|error| syntax_error::explain(&error, self.source, self.report)).ok()
    }

    fn next_node(&mut self, depth: usize) -> Option<Measured> {
        let (event, span) = self.next_event()?;
        self.node(event, span, depth)
    }

    /// Reads the node that `event` starts, inside `depth` collections.
    fn node(&mut self, event: Event<'s>, span: Span, depth: usize) -> Option<Measured> {
        let position = span.start.into();
        self.nodes += 1;
        if self.nodes > MOST_NODES {
            let message = format!("the YAML has more than {MOST_NODES} keys and values");
            self.report.error(LimitExceeded, position, message).hint("write the large part as JSON in a quoted string");
            return None;
        }
        let anchor = event.anchor_id();
        let tagged_as_text = event.tag().is_some_and(|tag| self.check_tag(tag, span));
        let (content, extent) = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, position, depth),
            Event::Scalar { value, style, .. } => {
                let scalar = self.scalar(value.into_owned(), style, tagged_as_text, span);
                let extent = Extent { size: NODE_SIZE + scalar.text.len(), levels: 0 };
                (Content::Scalar(scalar), extent)
            }
            _ if depth == DEEPEST_NESTING => {
                refuse_nesting(position, self.report);
                return None;
            }
            Event::SequenceStart { .. } => {
                self.children(depth).map(|(items, extent)| (Content::List(items), extent))?
            }
            _ => self.children(depth).map(|(nodes, extent)| (Content::Map(self.entries(&nodes)), extent))?,
        };
        let measured = Measured { node: Node::new(position, content), extent };
        self.anchors.extend(anchor.map(|anchor| (anchor, measured.clone())));
        Some(measured)
    }

    /// Whether the tag is `!!str`, the only one that says something here.
    fn check_tag(&mut self, tag: &Tag, span: Span) -> bool {
        let is_text = tag.is_yaml_core_schema_tag("str");
        if !is_text {
            let message = format!("{} is read as a YAML tag, and only `!!str` is supported", quoted(&tag.original()));
            let position = span.tag_start.unwrap_or(span.start).into();
            self.report.error(SourceParseFailed, position, message).hint("put text that starts with `!` in quotes");
        }
        is_text
    }

    fn scalar(&self, text: String, style: ScalarStyle, tagged_as_text: bool, span: Span) -> Scalar {
        // The parser spells a value that is left out as `~`.
        let text = if style.is_omitted() { String::new() } else { text };
        let openings = locate_openings(&text, span.slice(self.source).unwrap_or_default(), span.start.into());
        let spelling = super::spelling::Spelling::of_template(&text, style, span, self.source);
        Scalar { text, plain: style.is_plain() && !tagged_as_text, openings, spelling }
    }

    fn alias(&mut self, anchor: usize, position: Position, depth: usize) -> Option<Measured> {
        if self.is_strict {
            self.report
                .error(SourceParseFailed, position, "a package's YAML has no aliases")
                .hint("write the value out");
        }
        // The parser has refused unknown anchors, so one that is missing is still being read.
        let Some(Measured { node, extent }) = self.anchors.get(&anchor).cloned() else {
            let hint = "an alias may only repeat a value that ends before it";
            self.report.error(SourceParseFailed, position, "this alias is inside the value that it names").hint(hint);
            return None;
        };
        self.aliased += extent.size;
        if self.aliased > ALIAS_BUDGET {
            let message = format!("the aliases in this file expand to more than {} MiB", ALIAS_BUDGET >> 20);
            self.report.error(LimitExceeded, position, message).hint("use fewer aliases, or alias smaller values");
            return None;
        }
        if depth + extent.levels > DEEPEST_NESTING {
            refuse_nesting(position, self.report);
            return None;
        }
        Some(Measured { node: Node { position, ..node }, extent })
    }

    /// The nodes up to the end of the open collection. In a mapping, keys and values alternate.
    fn children(&mut self, depth: usize) -> Option<(Vec<Node>, Extent)> {
        let (mut nodes, mut extent) = (Vec::new(), Extent { size: NODE_SIZE, levels: 1 });
        loop {
            let (event, span) = self.next_event()?;
            if !event.is_node() {
                return Some((nodes, extent));
            }
            let child = self.node(event, span, depth + 1)?;
            extent =
                Extent { size: extent.size + child.extent.size, levels: extent.levels.max(child.extent.levels + 1) };
            nodes.push(child.node);
        }
    }

    fn entries(&mut self, keys_and_values: &[Node]) -> Vec<Entry> {
        let mut entries = IndexMap::<&str, Entry>::new();
        let mut merged = Vec::new();
        for [key, value] in keys_and_values.as_chunks().0 {
            let Some(Scalar { text, plain, .. }) = key.as_scalar() else {
                let hint = "put a value that starts with `{` or `[` in quotes if it is meant as text";
                self.report.error(SourceParseFailed, key.position, "a key must be text").hint(hint);
                continue;
            };
            if *plain && text == "<<" {
                merged.extend(self.mappings_to_merge(value));
                continue;
            }
            if self.is_strict && RESERVED_KEYS.contains(&text.as_str()) {
                let message = format!("the key `{text}` is reserved");
                self.report.error(SourceParseFailed, key.position, message).hint("choose another name");
            }
            match entries.entry(text) {
                Slot::Vacant(slot) => {
                    slot.insert(Entry { key: text.clone(), position: key.position, value: value.clone() });
                }
                Slot::Occupied(first) => {
                    let message = format!("the key {} is already on line {}", quoted(text), first.get().position.line);
                    let hint = "remove one of them, or add the `- ` that starts a new list item";
                    self.report.error(SourceParseFailed, key.position, message).hint(hint);
                }
            }
        }
        for entry in merged.into_iter().flatten() {
            entries.entry(&entry.key).or_insert_with(|| entry.clone());
        }
        entries.into_values().collect()
    }

    /// A merge key takes one mapping, or a list of them in which the earlier win.
    fn mappings_to_merge<'n>(&mut self, value: &'n Node) -> Vec<&'n [Entry]> {
        let sources = match value.content() {
            Content::List(items) => items,
            _ => std::slice::from_ref(value),
        };
        sources.iter().filter_map(|source| source.expect_map("what `<<` merges", self.report)).collect()
    }
}

/// Pairs each `${` in a scalar's text with the same one in its spelling, which begins at `start`.
fn locate_openings(text: &str, spelling: &str, start: Position) -> Vec<(usize, Position)> {
    // An escape such as `\x24` can make an opening that the spelling does not have.
    if !text.contains("${") || text.matches("${").count() != spelling.matches("${").count() {
        return Vec::new();
    }
    let positions = spelling.char_indices().scan(start, |next, (offset, character)| {
        let position = *next;
        *next = match character {
            '\n' => Position { line: position.line + 1, column: 1 },
            _ => Position { column: position.column + 1, ..position },
        };
        Some(spelling[offset..].starts_with("${").then_some(position))
    });
    text.match_indices("${").map(|(offset, _)| offset).zip(positions.flatten()).collect()
}

impl From<Marker> for Position {
    fn from(marker: Marker) -> Self {
        let narrow = |number: usize| u32::try_from(number).unwrap_or(u32::MAX);
        Self { line: narrow(marker.line()), column: narrow(marker.col() + 1) }
    }
}
