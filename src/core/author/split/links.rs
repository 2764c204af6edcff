//! Keeping Markdown's links working when a section moves to another file.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use foldhash::HashMap;
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use crate::core::{
    skill::sections::SkillSection,
    sys::{file, text::regex},
};

/// An address that no move changes: one with a scheme, from the root or the home, or with a variable at its start.
const NOT_RELATIVE: &str = r"^(?:[A-Za-z][A-Za-z0-9+.-]*:|[/~${]|www\.)";
const ADDRESS_IN_HTML: &str = r#"\b(?:href|src|srcset)=(?:"([^"]+)|'([^']+)|([^\s"'>]+))"#;
const ANCHOR_IN_HTML: &str = r#"<\w+[^<>]*\b(?:id|name)=["']([^"']+)"#;

/// Where a text has addresses, and where it uses those that it defines elsewhere.
#[derive(Default)]
pub struct Links {
    /// Each address as it is written, in order.
    addresses: Vec<Range<usize>>,
    /// The offset of each link such as `[text][label]` or `[^note]`, with the span of the label's definition.
    references: Vec<(usize, Range<usize>)>,
}

impl Links {
    /// Finds the links in a file, from an offset on. Code holds none.
    pub fn of(source: &str, from: usize) -> Self {
        let in_source = |span: &Range<usize>| from + span.start..from + span.end;
        let mut links = Self::default();
        let mut footnote_uses = Vec::new();
        let mut footnotes = HashMap::default();
        let mut events =
            Parser::new_ext(&source[from..], Options::ENABLE_FOOTNOTES).into_offset_iter();

        while let Some((event, span)) = events.next() {
            let span = in_source(&span);
            match event {
                Event::Start(
                    Tag::Link {
                        link_type,
                        dest_url,
                        id,
                        ..
                    }
                    | Tag::Image {
                        link_type,
                        dest_url,
                        id,
                        ..
                    },
                ) => {
                    if link_type == LinkType::Inline {
                        if let Some(address) = address_of_link(source, span, &dest_url) {
                            links.addresses.push(address);
                        }
                    } else if let Some(definition) = events.reference_definitions().get(&id) {
                        links
                            .references
                            .push((span.start, in_source(&definition.span)));
                    }
                }
                Event::Html(_) | Event::InlineHtml(_) => links.add_html(source, span),
                Event::FootnoteReference(label) => {
                    footnote_uses.push((span.start, label.to_lowercase()))
                }
                Event::Start(Tag::FootnoteDefinition(label)) => {
                    footnotes.insert(label.to_lowercase(), span);
                }
                _ => {}
            }
        }

        for (used_at, label) in footnote_uses {
            if let Some(definition) = footnotes.get(&label) {
                links.references.push((used_at, definition.clone()));
            }
        }

        for (_, definition) in events.reference_definitions().iter() {
            let span = in_source(&definition.span);
            if let Some(colon) = source[span.clone()].find("]:") {
                links.addresses.push(address_at(
                    &source[..span.end],
                    span.start + colon + "]:".len(),
                ));
            }
        }

        links.addresses.sort_by_key(|address| address.start);
        links.addresses.dedup();
        links
    }

    fn add_html(&mut self, source: &str, span: Range<usize>) {
        for found in regex!(ADDRESS_IN_HTML).captures_iter(&source[span.clone()]) {
            // Of the three ways to quote it, one has matched.
            for address in found.iter().skip(1).flatten() {
                self.addresses
                    .push(span.start + address.start()..span.start + address.end());
            }
        }
    }

    /// A part of the file, with each address in it passed through `rewrite`.
    pub fn rewritten(
        &self,
        source: &str,
        part: Range<usize>,
        rewrite: impl Fn(&str) -> Option<String>,
    ) -> String {
        let mut text = String::new();
        let mut copied_to = part.start;
        for address in &self.addresses {
            if address.start >= copied_to
                && address.end <= part.end
                && let Some(new) = rewrite(&source[address.clone()])
            {
                text += &source[copied_to..address.start];
                text += &new;
                copied_to = address.end;
            }
        }
        text + &source[copied_to..part.end]
    }

    /// The definitions that the links on one side of a cut need from the other side.
    pub fn definitions_needed(&self, is_on_this_side: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
        let mut needed = Vec::new();
        for (used_at, definition) in &self.references {
            if is_on_this_side(*used_at) && !is_on_this_side(definition.start) {
                needed.push(definition.clone());
            }
        }
        needed.sort_by_key(|definition| definition.start);
        needed.dedup();
        needed
    }
}

/// Where a link such as `[text](address "title")` has its address. Its text and its title may hold `](` too.
fn address_of_link(source: &str, link: Range<usize>, address: &str) -> Option<Range<usize>> {
    let before_bracket = &source[..link.end - 1];
    let mut places = Vec::new();
    for (at, opening) in before_bracket[link.start..].rmatch_indices("](") {
        places.push(address_at(before_bracket, link.start + at + opening.len()));
    }
    let exact = places
        .iter()
        .find(|place| source[(*place).clone()] == *address);
    exact.or(places.first()).cloned()
}

/// The address that follows an offset, without the angle brackets that it may have.
fn address_at(source: &str, from: usize) -> Range<usize> {
    let rest = source[from..].trim_start();
    let (rest, length) = match rest.strip_prefix('<') {
        Some(inside) => (inside, inside.find('>')),
        None => (rest, rest.find(char::is_whitespace)),
    };
    let start = source.len() - rest.len();
    start..start + length.unwrap_or(rest.len())
}

/// A section's move from a skill's file to another. The paths start at the skill's folder.
pub struct Move {
    skill_file: PathBuf,
    new_file: PathBuf,
    /// What each anchor of the skill's file is called there afterwards, if it stays.
    kept_anchors: HashMap<String, String>,
    /// What each is called in the new file. The section's own heading is in both.
    moved_anchors: HashMap<String, String>,
}

impl Move {
    pub fn new(
        source: &str,
        sections: &[SkillSection],
        moved: &SkillSection,
        skill_file: PathBuf,
        new_file: PathBuf,
    ) -> Self {
        let mut old_anchors = AnchorMaker::default();
        let mut in_skill = AnchorMaker::default();
        let mut in_new_file = AnchorMaker::default();
        let mut kept_anchors = HashMap::default();
        let mut moved_anchors = HashMap::default();

        for section in sections {
            let old = old_anchors.next(&section.title);
            let is_moved = moved.span.contains(&section.span.start);
            if is_moved {
                moved_anchors.insert(old.clone(), in_new_file.next(&section.title));
            }
            if !is_moved || section == moved {
                kept_anchors.insert(old, in_skill.next(&section.title));
            }
        }
        for found in regex!(ANCHOR_IN_HTML).captures_iter(&source[moved.span.clone()]) {
            moved_anchors.insert(found[1].to_lowercase(), found[1].to_owned());
        }
        Self {
            skill_file,
            new_file,
            kept_anchors,
            moved_anchors,
        }
    }

    /// What an address must become that was written in the file `was_in`, and will stand in `will_be_in`.
    pub fn rewrite(&self, address: &str, was_in: &Path, will_be_in: &Path) -> Option<String> {
        if address.is_empty() || regex!(NOT_RELATIVE).is_match(address) {
            return None;
        }

        let (path, anchor) = match address.split_once('#') {
            Some((path, anchor)) => (path, Some(anchor)),
            None => (address, None),
        };
        let old_target = if path.is_empty() {
            was_in.to_owned()
        } else {
            without_dots(&file::parent(was_in).join(path))
        };
        let (target, new_anchor) = match anchor {
            Some(anchor) if old_target == self.skill_file => {
                let (target, anchor) = self.place_of(anchor, will_be_in);
                (target, Some(anchor))
            }
            _ => (old_target.as_path(), anchor),
        };
        if target == old_target && new_anchor == anchor && was_in == will_be_in {
            return None;
        }

        let mut new = String::new();
        if target != will_be_in || new_anchor.is_none() {
            new = way_to(target, file::parent(will_be_in));
        }
        if path.ends_with('/') {
            new.push('/');
        }
        if let Some(anchor) = new_anchor {
            new += &format!("#{anchor}");
        }
        Some(new)
    }

    /// The file and the anchor to which one of the skill's old anchors leads, for a link in some file.
    fn place_of<'a>(&'a self, anchor: &'a str, linked_from: &Path) -> (&'a Path, &'a str) {
        let lower_case = percent_decode_str(anchor)
            .decode_utf8_lossy()
            .to_lowercase();
        let if_kept = self.kept_anchors.get(&lower_case);
        let if_moved = self.moved_anchors.get(&lower_case);
        match (if_kept, if_moved) {
            (None, Some(moved)) => (&self.new_file, moved),
            (_, Some(moved)) if linked_from == self.new_file => (&self.new_file, moved),
            (Some(kept), _) if *kept != lower_case => (&self.skill_file, kept),
            _ => (&self.skill_file, anchor),
        }
    }
}

/// A relative path with each `..` applied, as far as it can be.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path {
        if part == ".." && plain.file_name().is_some() {
            plain.pop();
        } else if part != "." {
            plain.push(part);
        }
    }
    plain
}

/// The relative link from `folder` to `target`. Both are paths from the skill's folder.
fn way_to(target: &Path, folder: &Path) -> String {
    let shared = target
        .iter()
        .zip(folder)
        .take_while(|(a, b)| a == b)
        .count();
    let mut way: PathBuf = folder.iter().skip(shared).map(|_| "..").collect();
    way.extend(target.iter().skip(shared));
    if way.as_os_str().is_empty() {
        ".".to_owned()
    } else {
        way.to_string_lossy().into_owned()
    }
}

/// Names the headings of one file as GitHub does. A repeated name gets a number.
#[derive(Default)]
struct AnchorMaker {
    counts: HashMap<String, usize>,
}

impl AnchorMaker {
    fn next(&mut self, title: &str) -> String {
        let lower_case = title.to_lowercase();
        let anchor = regex!(r"[^\w -]")
            .replace_all(&lower_case, "")
            .replace(' ', "-");
        let count = self.counts.entry(anchor.clone()).or_default();
        *count += 1;
        match *count - 1 {
            0 => anchor,
            repeats => format!("{anchor}-{repeats}"),
        }
    }
}
