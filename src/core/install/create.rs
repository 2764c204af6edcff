//! A new skill from the template.

use std::path::PathBuf;

use super::add::{self, Options};
use crate::core::{
    change::{Blob, Leaf, Node, Plan, Tree},
    host::Listing,
    skill::{
        file::SKILL_FILE,
        header::{self, Header},
        yaml,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

const TEMPLATE: &str = include_str!("../../../assets/new-skill.md");

/// The plan, and the file that it writes.
pub fn plan(
    env: &Env,
    listing: &Listing,
    name: &str,
    description: Option<&str>,
    options: &Options,
) -> Result<(Plan, PathBuf)> {
    if !header::is_valid_name(name) {
        return Err(Error::refused(format!("\"{name}\" is not a valid name"))
            .hint("Use up to 64 lower-case letters, digits and inner hyphens."));
    }
    let placeholder = format!(
        "Helps with {}. Replace this with what the skill does and when to use it.",
        name.replace('-', " ")
    );
    let description = yaml::value(&text::one_line(description.unwrap_or(&placeholder)));
    let text = format!(
        "---\nname: {}\ndescription: {description}\n---\n\n# {}\n\n{TEMPLATE}",
        yaml::value(name),
        text::title_case(name)
    );
    if let Some(problem) = Header::of_text(&text).problems.first() {
        return Err(Error::refused(&problem.message).hint(problem.code.remedy()));
    }
    let root = options.destination.root(env);
    let (folder, mut plan) = (
        file::resolve(&root).join(name),
        Plan::new(format!("Create the skill {name}")),
    );
    if *plan.replace(
        &folder,
        Node::Folder(Tree(
            [(SKILL_FILE.into(), Leaf::File(Blob::new(text)))].into(),
        )),
        &root,
    )? != Node::Absent
    {
        return Err(
            Error::refused(format!("{} already exists", env.short(&folder)))
                .hint("Choose another name."),
        );
    }
    add::link(&mut plan, env, &listing.inventory.layout, &folder, options)?;
    add::note_rivals(&mut plan, env, listing, name, options.destination);
    Ok((plan, folder.join(SKILL_FILE)))
}
