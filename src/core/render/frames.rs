//! The renderings that only wrap a skill's text.

use std::path::Path;

use super::{Origin, Part, Prompt, run::Shell, styles::Input};
use crate::core::{
    skill::{
        command::{self, Syntax},
        file::SKILL_FILE,
        problem::{Code, Problem},
        resources,
    },
    sys::{file, text},
};

fn framed(input: &Input, before: String, text: &str, after: String) -> Prompt {
    let parts = vec![
        Part::new(Origin::Frame, before),
        Part::new(Origin::Source, text),
        Part::new(Origin::Frame, after),
    ];
    let mut prompt = Prompt::with_parts(parts, Shell::Opencode);
    let commands = command::find(input.body(), Syntax::Spaced).len();
    if commands > 0 {
        let host = input.skill.view.rules().title;
        prompt.warnings.push(Problem::new(
            Code::Portability,
            format!(
                "{host} passes on {} as text, without running any",
                text::count(commands, "command")
            ),
        ));
    }
    prompt
}

pub fn verbatim(input: &Input) -> Prompt {
    framed(input, String::new(), input.body(), String::new())
}

pub fn codex(input: &Input) -> Prompt {
    let before = format!(
        "<skill>\n<name>{}</name>\n<path>{}</path>\n",
        input.skill.name,
        input.skill.file.real.display()
    );
    framed(input, before, input.source, "\n</skill>".into())
}

pub fn opencode_base(input: &Input, example: &str) -> String {
    let folder = file::parent(&input.skill.path).display();
    format!(
        "\n\nBase directory for this skill: {folder}\nRelative paths in this skill (e.g., scripts/, {example}) are relative to this base directory."
    )
}

pub fn opencode_tool(input: &Input) -> Prompt {
    let (name, folder) = (&input.skill.name, file::parent(&input.skill.path));
    let others = resources::list(folder)
        .into_iter()
        .filter(|resource| resource.link.is_none() && !resource.path.ends_with(SKILL_FILE));
    let files: Vec<_> = others
        .take(10)
        .map(|resource| format!("<file>{}</file>", folder.join(resource.path).display()))
        .collect();
    let after = format!(
        "{}\nNote: file list is sampled.\n\n<skill_files>\n{}\n</skill_files>\n</skill_content>",
        opencode_base(input, "reference/"),
        files.join("\n")
    );
    framed(
        input,
        format!("<skill_content name=\"{name}\">\n# Skill: {name}\n\n"),
        input.body().trim(),
        after,
    )
}

pub fn gemini(input: &Input) -> Prompt {
    let folder = file::parent(&input.skill.path);
    let mut tree = FileTree {
        text: format!("{}/", folder.display()),
        left: TREE_LIMIT,
        incomplete: false,
    };
    tree.add(folder, "");
    let notice = format!(
        "Showing up to {TREE_LIMIT} items (files + folders).{}\n\n",
        if tree.incomplete {
            format!(
                " Folders or files indicated with ... contain more items not shown, were ignored, or the display limit ({TREE_LIMIT} items) was reached."
            )
        } else {
            String::new()
        }
    );
    let after = format!(
        "\n  </instructions>\n\n  <available_resources>\n    {notice}{}\n  </available_resources>\n</activated_skill>",
        tree.text
    );
    framed(
        input,
        format!(
            "<activated_skill name=\"{}\">\n  <instructions>\n    ",
            input.skill.name
        ),
        input.body().trim(),
        after,
    )
}

const TREE_LIMIT: usize = 200;

/// Gemini CLI's drawing of a folder: files first, and vendored folders closed.
struct FileTree {
    text: String,
    left: usize,
    incomplete: bool,
}

impl FileTree {
    fn add(&mut self, folder: &Path, indent: &str) {
        let mut children: Vec<_> = file::children(folder)
            .into_iter()
            .filter(|child| !child.is_symlink())
            .collect();
        children.sort_by_cached_key(|child| {
            (child.is_dir(), text::collation_key(&file::name_of(child)))
        });
        for (index, child) in children.iter().enumerate() {
            if self.left == 0 {
                self.incomplete = true;
                return self.text += &format!("\n{indent}└───...");
            }
            self.left -= 1;
            let (name, is_last) = (file::name_of(child), index + 1 == children.len());
            self.text += &format!("\n{indent}{}───{name}", if is_last { '└' } else { '├' });
            if child.is_dir() && ["node_modules", ".git", "dist", "__pycache__"].contains(&&*name) {
                self.incomplete = true;
                self.text += "/...";
            } else if child.is_dir() {
                self.text += "/";
                self.add(
                    child,
                    &format!("{indent}{}   ", if is_last { ' ' } else { '│' }),
                );
            }
        }
    }
}
