//! Linking a repository's skill into the user's folders, so that agents load it as it is edited.

use crate::core::{
    agent::{
        Listing, Skill, placement,
        placement::{Destination, Placement},
    },
    change::Plan,
    files::Node,
    learn::memory::{copy, copy::Audience},
    skill::naming,
    sys::{
        env::Env,
        error::{Error, Result},
        file,
    },
};

/// Plans the links. They are the user's, so that the repository stays clean and any project can try the skill.
pub fn add_to(plan: &mut Plan, env: &Env, listing: &Listing, skill: &Skill) -> Result<()> {
    let name = naming::checked_folder_name(skill.name())?;
    if let Some(installed) = listing
        .namesakes(skill)
        .find(|namesake| namesake.status().is_loaded())
    {
        let place = env.short(installed.path());
        let error = Error::refused(format!("another {name} is installed, at {place}"));
        return Err(error.hint("Remove that one first. That can be undone."));
    }

    let destination = Destination::User;
    let link = destination.folder(env, &name);
    if link.symlink_metadata().is_ok() || plan.has_change_at(&link) {
        let error = Error::refused(format!("{} is taken", env.short(&link)));
        return Err(error.hint("Remove what is there, or rename the skill."));
    }
    let source = file::parent(skill.path()).to_owned();
    plan.replace(&link, Node::Link(source), &destination.root(env))?;

    let placement = Placement::for_agents(listing.agents_in_question());
    placement::link(plan, env, &listing.inventory.layout, &link, &placement)?;
    copy::refit(plan, env, skill, Audience::Anyone)?;
    plan.note("Agents load it from the repository, with your edits. Removing it takes only the links away.");
    Ok(())
}
