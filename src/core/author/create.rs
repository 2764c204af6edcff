//! Creating a new skill from the template.

use crate::core::{
    agent::{Listing, placement, placement::Placement},
    change::Plan,
    files::{Blob, Leaf, Node, Tree},
    install::add::Installation,
    skill::{file::SKILL_FILE, header::Header, naming, yaml},
    sys::{
        env::Env,
        error::{Error, Result},
        text,
    },
};

const TEMPLATE: &str = include_str!("../../../assets/new-skill.md");

#[derive(Debug, Clone)]
pub struct Request {
    pub name: String,
    /// What it does and when to use it. Without that, it gets a placeholder.
    pub description: Option<String>,
    pub placement: Placement,
}

/// Plans the skill's folder, and its links.
pub fn plan(env: &Env, listing: &Listing, request: &Request) -> Result<Installation> {
    let name = &request.name;
    naming::ensure_valid(name)?;
    let text = first_text(request);
    if let Some(problem) = Header::of_text(&text).problems.first() {
        return Err(Error::refused(&problem.message).hint(problem.code.remedy()));
    }

    let destination = request.placement.destination;
    let folder = destination.folder(env, name);
    let files = Tree {
        leaves: [(SKILL_FILE.into(), Leaf::File(Blob::new(text)))].into(),
    };
    let mut plan = Plan::new(format!("Create the skill {name}"));
    let replaced = plan.replace(&folder, Node::Folder(files), &destination.root(env))?;
    if *replaced != Node::Absent {
        return Err(
            Error::refused(format!("{} already exists", env.short(&folder)))
                .hint("Choose another name."),
        );
    }

    placement::link(
        &mut plan,
        env,
        &listing.inventory.layout,
        &folder,
        &request.placement,
    )?;
    listing.note_effects(&mut plan, env);
    Ok(Installation {
        needs: Vec::new(),
        plan,
        names: vec![name.clone()],
        packages: Vec::new(),
        skipped: Vec::new(),
        destination,
    })
}

fn first_text(request: &Request) -> String {
    let description = match &request.description {
        Some(description) => text::one_line(description),
        None => format!(
            "Helps with {}. Replace this with what the skill does and when to use it.",
            text::one_line(&request.name.replace('-', " "))
        ),
    };
    format!(
        "---\nname: {}\ndescription: {}\n---\n\n# {}\n\n{TEMPLATE}",
        yaml::value(&request.name),
        yaml::value(&description),
        text::title_case(&request.name)
    )
}
