//! What gh writes under `metadata` in the frontmatter of a skill that it installs.

use std::path::Path;

use crate::core::{
    agent::Skill,
    files::Tree,
    skill::{frontmatter, header::Header, yaml, yaml::Yaml},
    source::{Location, Source, address, package, package::Package, pin::Pin},
    sys::{error::Result, file, text, text::regex},
};

/// The start of each of gh's keys for a skill from a repository.
const KEY_PREFIX: &str = "github-";
const TAG_PREFIX: &str = "refs/tags/";

/// gh's record of one skill.
#[derive(Debug, Clone, PartialEq)]
pub struct GhRecord {
    pub source: Source,
    /// gh's keys and their values, in order.
    fields: Vec<(String, String)>,
}

impl GhRecord {
    /// Reads a skill's record, if it has one.
    pub fn read(skill: &Skill) -> Result<Option<Self>> {
        let Ok(text) = skill.source() else {
            return Ok(None);
        };
        if !text.contains("github-repo") && !text.contains("local-path") {
            return Ok(None);
        }
        let header = fields_of(&text);
        let metadata = header.get("metadata");
        let field = |key: &str| metadata.get(key).scalar().map(str::to_owned);

        let location = if let Some(repository) = field("github-repo") {
            let url = if repository.contains(':') {
                repository
            } else {
                format!("https://github.com/{repository}.git")
            };
            let reference = match field("github-pinned") {
                Some(pin) if pin != "true" && pin != "false" => Some(pin),
                _ => field("github-ref"),
            };
            Location::Git { url, reference }
        } else if let Some(path) = field("local-path") {
            Location::Path(file::resolve(Path::new(&path)))
        } else {
            return Ok(None);
        };

        let source = Source {
            subpath: address::subpath_of(&field("github-path").unwrap_or_default()),
            ..Source::at(location)
        };
        let own_keys = metadata
            .entries()
            .iter()
            .map(|(key, _)| key)
            .filter(|key| key.starts_with(KEY_PREFIX));
        Ok(Some(Self {
            source: source.checked()?,
            fields: own_keys
                .filter_map(|key| Some((key.clone(), field(key)?)))
                .collect(),
        }))
    }

    fn field(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.fields.iter().find(|(key, _)| key == wanted)?;
        Some(value)
    }

    fn tag(&self) -> Option<&str> {
        self.field("github-ref")
            .filter(|reference| reference.starts_with(TAG_PREFIX) && !reference.contains(':'))
    }

    /// The version that gh installed.
    pub fn pin(&self) -> Pin {
        Pin {
            site_digest: None,
            hash: self.field("github-tree-sha").unwrap_or_default().to_owned(),
            installed_hash: None,
            commit: self.tag().map(str::to_owned),
        }
    }

    /// Whether its tag only says which release was the latest then.
    pub fn follows_releases(&self) -> bool {
        self.tag().is_some()
            && self
                .field("github-pinned")
                .is_none_or(|pinned| pinned == "false")
    }

    /// A new version with this record in it, brought up to date. `tree_id` is git's hash of its folder.
    pub fn written_into(&self, new: &Package, tree_id: &str) -> Option<Package> {
        let mut fields = self.fields.clone();
        for (key, value) in &mut fields {
            match (key.as_str(), &new.source.location) {
                ("github-tree-sha", _) => *value = tree_id.to_owned(),
                ("github-path", _) => *value = new.source.subpath.to_string_lossy().into_owned(),
                (
                    "github-ref",
                    Location::Git {
                        reference: Some(tag),
                        ..
                    },
                ) if self.follows_releases() => *value = tag.clone(),
                _ => {}
            }
        }
        let bytes = with_fields(package::skill_bytes_in(&new.tree)?, &fields)?;
        Some(new.clone().with_skill_file(bytes))
    }

    /// A version as gh has installed it, given the installed files.
    ///
    /// gh writes the whole frontmatter anew, and that is no edit of the user's.
    pub fn as_installed(&self, version: &Tree, installed: &Tree) -> Option<Tree> {
        let original_bytes = package::skill_bytes_in(version)?;
        let original = str::from_utf8(original_bytes).ok()?;
        let mine = str::from_utf8(package::skill_bytes_in(installed)?).ok()?;
        let my_body = frontmatter::body(mine);
        let original_body = frontmatter::body(original);

        let bytes = if meaning_of(&fields_of(original)) != meaning_of(&fields_of(mine)) {
            with_fields(original_bytes, &self.fields)?
        } else if my_body.trim() == original_body.trim() {
            mine.into()
        } else {
            [&mine[..mine.len() - my_body.len()], original_body]
                .concat()
                .into_bytes()
        };
        let mut tree = version.clone();
        package::set_skill_bytes(&mut tree, bytes);
        Some(tree)
    }
}

fn fields_of(text: &str) -> Yaml {
    frontmatter::parse(text, &frontmatter::layout(text)).map
}

/// A value without gh's keys, and with all others in one order.
fn meaning_of(value: &Yaml) -> Yaml {
    let Yaml::Map(entries) = value else {
        return value.clone();
    };
    let mut kept = Vec::new();
    for (key, inner) in entries {
        let inner = meaning_of(inner);
        if !key.starts_with(KEY_PREFIX) && key != "local-path" && inner != Yaml::Map(Vec::new()) {
            kept.push((key.clone(), inner));
        }
    }
    kept.sort_by(|(one, _), (other, _)| one.cmp(other));
    Yaml::Map(kept)
}

/// A SKILL.md with these fields under `metadata`, or `None` where they cannot be spliced in.
fn with_fields(bytes: &[u8], fields: &[(String, String)]) -> Option<Vec<u8>> {
    let source = str::from_utf8(bytes).ok()?;
    let layout = frontmatter::layout(source);
    let end = text::line_end(bytes);
    let lines = |indent: &str| -> String {
        fields
            .iter()
            .map(|(key, value)| format!("{indent}{key}: {}{end}", yaml::value(value)))
            .collect()
    };

    let frontmatter = &source[layout.yaml.clone()];
    let first_indent = regex!(r"(?m)^metadata:[ \t]*\r?\n( +)")
        .captures(frontmatter)
        .and_then(|found| found.get(1));
    let (offset, addition) = match first_indent {
        Some(indent) => (layout.yaml.start + indent.start(), lines(indent.as_str())),
        None => (layout.yaml.end, format!("metadata:{end}{}", lines("    "))),
    };
    let written = [&source[..offset], &addition, &source[offset..]].concat();

    let has_record = fields_of(&written)
        .get("metadata")
        .get("github-repo")
        .scalar()
        .is_some();
    let is_sound =
        Header::of_text(&written).problems.len() <= Header::of_text(source).problems.len();
    (has_record && is_sound).then(|| written.into_bytes())
}
