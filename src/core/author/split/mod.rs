//! Shortening a skill without a model: a section moves to `references/`, and a line says when to read it.

mod halves;
mod links;

use std::path::{Path, PathBuf};

pub use self::halves::Halves;
use self::links::{Links, Move};
use crate::core::{
    agent::{Listing, Skill, prompt::arguments},
    change::Plan,
    skill::{
        command, command::Syntax, frontmatter, loader, markdown, resources, sections,
        sections::SkillSection, tokens,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file, hash,
        remedy::Remedy,
        text,
        text::regex,
    },
};

const FOLDER: &str = "references";
/// The most characters of a heading that go into a file's name.
const LONGEST_FILE_STEM: usize = 48;

/// A request to move one section out of a skill.
#[derive(Debug, Clone)]
pub struct Request {
    pub skill: Skill,
    /// The section's heading, with or without its `#` signs. `HEADING:LINE` tells equal headings apart.
    pub section: String,
    /// The words that follow "when" in the line that is left behind.
    pub when: Option<String>,
}

/// Where a skill's text from before its last split is kept, for a bench to compare with.
pub fn earlier_text_path(env: &Env, skill: &Skill) -> PathBuf {
    let name = format!("{}.md", hash::of_path(&skill.file.real));
    env.state_dir().join("before-split").join(name)
}

/// Plans the new file, the line in its place, and the changes to links.
pub fn plan(env: &Env, listing: &Listing, request: &Request) -> Result<Plan> {
    let skill = &request.skill;
    let folder = editable_folder(skill)?;
    let bytes = skill.bytes()?;
    let decoded = text::decode(&bytes);
    if decoded.lossy {
        let error = Error::refused(format!("{} is not valid UTF-8", env.short(skill.path())));
        return Err(error.hint("Save the file as UTF-8."));
    }
    let source = &*decoded.text;

    let sections = sections::of(source);
    let section = choose(&sections, &request.section)?;
    if let Some(cause) = obstacle(source, section) {
        let error = Error::refused(format!(
            "the section \"{}\" cannot move: {cause}",
            section.title
        ));
        return Err(error.hint("Choose another section, or take that out of it first."));
    }

    let skill_file = PathBuf::from(&*file::name_of(&skill.file.real));
    let new_file = free_name(folder, section)?;
    let halves = Halves::of(
        source,
        section,
        skill_file.clone(),
        new_file.clone(),
        request.when.as_deref(),
    );

    let mut plan = Plan::new(format!(
        "Move \"{}\" out of {}",
        section.title,
        skill.name()
    ));
    // The new file comes first, so that the section is always in at least one of the two files.
    plan.write(&folder.join(&new_file), halves.moved)?;
    plan.keep_as_private(&folder.join(&new_file), skill.path())?;
    plan.edit(skill.path(), |old| {
        if old != bytes {
            return Err(Error::refused("the skill has just changed").hint("Try again."));
        }
        Ok(text::encode_like(old, &halves.kept))
    })?;
    follow_in_other_files(&mut plan, folder, &skill_file, &halves.movement)?;
    plan.quietly(|plan| plan.write(&earlier_text_path(env, skill), source))?;

    let before = tokens::estimate(frontmatter::body(source));
    let after = tokens::estimate(frontmatter::body(&halves.kept));
    let note = format!("The prompt goes from about {before} to {after} tokens.");
    if after < before {
        plan.note_with_remedy(note, Remedy::BenchSplit);
    } else {
        plan.note(format!(
            "{note} The section is too short to gain from this."
        ));
    }
    listing.note_namesakes(&mut plan, env, skill);
    Ok(plan)
}

/// The real folder of a skill that is the user's to edit.
fn editable_folder(skill: &Skill) -> Result<&Path> {
    let name = skill.name();
    if let Some(plugin) = &skill.root.plugin {
        let error = Error::refused(format!("{name} belongs to the plugin {}", plugin.name));
        return Err(
            error.hint("Its next update would undo this. Split it in the plugin's repository.")
        );
    }

    let Some(real_folder) = skill.real_folder() else {
        let error = Error::refused(format!(
            "{name} has no folder of its own that holds its file"
        ));
        return Err(error.hint("Make it NAME/SKILL.md, in a folder of its own."));
    };
    Ok(real_folder)
}

/// The one section that the user's words mean.
fn choose<'a>(sections: &'a [SkillSection], wanted: &str) -> Result<&'a SkillSection> {
    let plain = |words: &str| text::one_line(&words.replace(['`', '*'], "")).to_lowercase();
    let words = plain(wanted);
    let mut fitting = Vec::new();
    for section in sections {
        let title = plain(&section.title);
        let at_line = format!("{title}:{}", section.line);
        if words == title || words == at_line || words == plain(&section.heading()) {
            fitting.push(section);
        }
    }

    match fitting[..] {
        [only] => Ok(only),
        [] => {
            let error = Error::failed(format!("there is no section \"{wanted}\""));
            Err(error.hint(Remedy::ListSections))
        }
        _ => {
            let choices: Vec<_> = fitting
                .iter()
                .map(|section| format!("\"{}\"", exact_name(section)))
                .collect();
            let error = Error::refused(format!(
                "{} sections are headed \"{wanted}\"",
                fitting.len()
            ));
            Err(error.hint(format!("Add its line: {}.", text::some_of(&choices))))
        }
    }
}

/// The words that choose this section and no other.
pub fn exact_name(section: &SkillSection) -> String {
    format!("{}:{}", section.title, section.line)
}

/// Why a section cannot move. Agents substitute nothing in a reference file, which the model only reads.
pub fn obstacle(source: &str, section: &SkillSection) -> Option<&'static str> {
    let whole = &source[section.span.clone()];
    let content = source[section.content_start..section.span.end].trim();
    if content.is_empty() {
        Some("it is empty")
    } else if regex!(r"^Read \[references/[^\n]*$").is_match(content) {
        Some("it has moved already")
    } else if has_unpaired_tag(whole, source) {
        Some("it holds half of a pair of tags")
    } else if !loader::find_all(whole).is_empty() || whole.contains(loader::COPY_MARK) {
        Some("it brings in the skill's learnings")
    } else if !command::find(whole, Syntax::Claude).is_empty() {
        Some("it has a command, which runs only in SKILL.md")
    } else if arguments::are_taken_by(whole, source) {
        Some("it takes arguments, which are filled in only in SKILL.md")
    } else if regex!(r"\$\{CLAUDE_\w+\}").is_match(whole) {
        Some("it has a ${CLAUDE_…} variable, which is filled in only in SKILL.md")
    } else {
        None
    }
}

/// Whether a part of a file has a line such as `<rules>` or `</rules>` without its partner.
fn has_unpaired_tag(part: &str, source: &str) -> bool {
    let fences = markdown::fences(part);
    let mut names = Vec::new();
    for line in regex!(r"(?mR)^[ \t]*</?([\w-]+)[^<>\n]*>[ \t]*$").captures_iter(part) {
        if let Some(name) = line.get(1)
            && !markdown::within(&fences, name.start())
        {
            names.push(name.as_str());
        }
    }
    names.sort_unstable();
    names.dedup();

    names.into_iter().any(|name| {
        let closing = format!("</{name}>");
        let openings =
            part.matches(&format!("<{name}>")).count() + part.matches(&format!("<{name} ")).count();
        source.contains(&closing) && openings != part.matches(&closing).count()
    })
}

/// A path for the section's file that is not taken, from the skill's folder.
fn free_name(folder: &Path, section: &SkillSection) -> Result<PathBuf> {
    let references = folder.join(FOLDER);
    if references.is_symlink() || references.is_file() {
        let error = Error::refused(format!("{} is not a plain folder", references.display()));
        return Err(error.hint("Move it away, then try again."));
    }

    let title = section.title.to_lowercase();
    let words = regex!(r"[^\p{Alphabetic}\p{N}]+").replace_all(&title, "-");
    let start: String = words
        .trim_start_matches('-')
        .chars()
        .take(LONGEST_FILE_STEM)
        .collect();
    let stem = match start.trim_end_matches('-') {
        // Agents would take a file of this name for another skill.
        "" | "skill" => "section",
        stem => stem,
    };

    // Some file systems take names that differ in case for one.
    let taken: Vec<_> = file::children(&references)
        .iter()
        .map(|child| file::name_of(child).to_lowercase())
        .collect();
    let mut name = format!("{stem}.md");
    let mut number = 1;
    while taken.contains(&name) {
        number += 1;
        name = format!("{stem}-{number}.md");
    }
    Ok(Path::new(FOLDER).join(name))
}

/// Rewrites the links to the moved headings in the skill's other Markdown files.
fn follow_in_other_files(
    plan: &mut Plan,
    folder: &Path,
    skill_file: &Path,
    movement: &Move,
) -> Result<()> {
    for resource in resources::list(folder) {
        let path = &resource.path;
        if path == skill_file || resource.link.is_some() || !file::has_extension(path, &["md"]) {
            continue;
        }
        let Ok(bytes) = file::read(&folder.join(path)) else {
            continue;
        };
        let decoded = text::decode(&bytes);
        let source = &*decoded.text;
        let rewritten = Links::of(source, 0).rewritten(source, 0..source.len(), |address| {
            movement.rewrite(address, path, path)
        });
        if rewritten != source && !decoded.lossy {
            plan.write(&folder.join(path), text::encode_like(&bytes, &rewritten))?;
        }
    }
    Ok(())
}
