//! What Gemini CLI's model gets: the catalogue, and an activated skill.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::core::{
    agent::{
        Root, Skill, catalog,
        catalog::{CatalogFormat, CatalogSettings},
        prompt::{Commands, Input, PromptFormat, Rendered},
    },
    sys::{file, text},
};

/// How many files and folders of a skill are shown.
const TREE_LIMIT: usize = 200;
/// The folders whose content is not shown.
const CLOSED_FOLDERS: [&str; 4] = ["node_modules", ".git", "dist", "__pycache__"];

/// An XML list, from the lowest root to the highest.
pub struct Catalog;

impl CatalogFormat for Catalog {
    fn lists(&self, _skill: &Skill) -> bool {
        true
    }

    fn sort(&self, skills: &mut [&Skill], roots: &[Arc<Root>]) {
        skills.sort_by_cached_key(|skill| {
            Reverse(roots.iter().position(|root| root.path == skill.root.path))
        });
    }

    fn description(&self, skill: &Skill, _settings: &CatalogSettings) -> String {
        if catalog::lacks_description(skill) {
            String::new()
        } else {
            skill.description().to_owned()
        }
    }

    fn entry(&self, skill: &Skill, description: &str, _folders: &[PathBuf]) -> String {
        catalog::xml_entry(skill.name(), description, &skill.path.to_string_lossy())
    }

    fn framed(&self, entries: String, _catalog: &catalog::Catalog) -> String {
        catalog::xml_frame(&entries)
    }
}

pub const FORMAT: PromptFormat = PromptFormat {
    summary: "the body and a tree of its files in `<activated_skill>`; nothing is filled in",
    render,
    commands: Commands::NotRun,
};

fn render(input: &Input) -> Rendered {
    let tree = FileTree::of(file::parent(&input.skill.path));
    let mut notice = format!("Showing up to {TREE_LIMIT} items (files + folders).");
    if tree.is_incomplete {
        notice += &format!(
            " Folders or files indicated with ... contain more items not shown, were ignored, or the display limit ({TREE_LIMIT} items) was reached."
        );
    }

    let before = format!(
        "<activated_skill name=\"{}\">\n  <instructions>\n    ",
        input.skill.name
    );
    let after = format!(
        "\n  </instructions>\n\n  <available_resources>\n    {notice}\n\n{}\n  </available_resources>\n</activated_skill>",
        tree.text
    );
    Rendered::wrapped(input, before, input.body().trim(), after)
}

/// Gemini CLI's drawing of a folder, with files before folders.
struct FileTree {
    text: String,
    /// How many more items may be shown.
    room: usize,
    is_incomplete: bool,
}

impl FileTree {
    fn of(folder: &Path) -> Self {
        let mut tree = Self {
            text: format!("{}/", folder.display()),
            room: TREE_LIMIT,
            is_incomplete: false,
        };
        tree.add_children(folder, "");
        tree
    }

    fn add_children(&mut self, folder: &Path, indent: &str) {
        let mut children = file::children(folder);
        children.retain(|child| !child.is_symlink());
        children.sort_by_cached_key(|child| {
            (child.is_dir(), text::collation_key(&file::name_of(child)))
        });

        for (index, child) in children.iter().enumerate() {
            if self.room == 0 {
                self.is_incomplete = true;
                self.text += &format!("\n{indent}└───...");
                return;
            }
            self.room -= 1;

            let name = file::name_of(child);
            let is_last = index + 1 == children.len();
            let (branch, trunk) = if is_last {
                ('└', ' ')
            } else {
                ('├', '│')
            };
            self.text += &format!("\n{indent}{branch}───{name}");
            if child.is_dir() && CLOSED_FOLDERS.contains(&&*name) {
                self.is_incomplete = true;
                self.text += "/...";
            } else if child.is_dir() {
                self.text += "/";
                self.add_children(child, &format!("{indent}{trunk}   "));
            }
        }
    }
}
