//! Moving a skill from the user's roots into the store of sets, and back.

use std::path::{Path, PathBuf};

use crate::core::{
    agent::{
        Listing, Scope, Skill, View, discovery::layout::set_store, placement, placement::Placement,
    },
    change::Plan,
    files::{Node, Reading, Tree},
    install::{
        adopt,
        provenance::{Installer, ProvenanceReader, Receipt},
        relocate,
        sets::members::placement::Destination,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file,
        remedy::Remedy,
    },
};

pub(super) fn name_of(skill: &Skill) -> String {
    file::name_of(file::parent(skill.path())).into_owned()
}

/// The skill as one of the user's own, unless it cannot be in a set.
pub(super) fn own_copy(env: &Env, listing: &Listing, named: &Skill) -> Result<Skill> {
    let all = listing.in_view(View::All);
    let is_own = |skill: &&Skill| skill.scope() == Scope::User && name_of(skill) == name_of(named);
    let copies: Vec<_> = all.skills.iter().filter(is_own).collect();
    match copies[..] {
        [only] if only.is_in_set() || adopt::can_be_adopted(env, only, Destination::User) => {
            Ok(only.clone())
        }
        [_, _, ..] => Err(Error::refused(format!(
            "you have {} copies of {}",
            copies.len(),
            named.name()
        ))
        .hint(Remedy::Adopt)),
        _ if named.root.plugin.is_some() => Err(Error::refused(format!(
            "{} belongs to a plugin",
            named.name()
        ))
        .hint(Remedy::AdoptFromPlugin)),
        _ => Err(Error::refused(format!(
            "{} is no folder among your own skills, so it cannot be in a set",
            named.name()
        ))
        .hint("Move it to your own folders first.")),
    }
}

/// Plans moving a skill into the store, and gives the real path that its file will have.
pub(super) fn take_in(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    skill: &Skill,
) -> Result<PathBuf> {
    let roots = listing.inventory.layout.roots(View::All);
    let real_folder = file::parent(&skill.file.real);
    let mut lies_in_root = false;
    for path in listing.inventory.paths_to(&skill.file.real) {
        let place = file::resolve_parent(file::parent(path));
        let Some(root) = roots
            .iter()
            .find(|root| root.path == file::parent(file::parent(path)))
        else {
            continue;
        };
        if root.scope == Scope::User {
            lies_in_root |= place == real_folder;
            plan.replace(&place, Node::Absent, &root.path)?;
        }
    }
    move_folder(
        plan,
        env,
        skill,
        lies_in_root,
        &set_store(env).join(name_of(skill)),
    )
}

/// Plans moving a skill back among the user's own, where every present agent finds it.
pub(super) fn put_back(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    skill: &Skill,
) -> Result<PathBuf> {
    let place = file::parent(skill.path());
    let new_place = Destination::User.folder(env, &name_of(skill));
    plan.replace(place, Node::Absent, file::parent(place))?;
    let real = move_folder(plan, env, skill, !place.is_symlink(), &new_place)?;
    placement::link_as(
        plan,
        env,
        &listing.inventory.layout,
        file::parent(&real),
        name_of(skill).as_ref(),
        &Placement::default(),
    )?;
    Ok(real)
}

/// A skill that lies outside the roots, such as in its author's checkout, stays there. Only its link moves.
fn move_folder(
    plan: &mut Plan,
    env: &Env,
    skill: &Skill,
    moves_itself: bool,
    new_place: &Path,
) -> Result<PathBuf> {
    let old_folder = file::parent(&skill.file.real);
    let mut node = Node::Link(old_folder.to_owned());
    if moves_itself {
        let mut tree = Tree::read(old_folder, Reading::Everything)?;
        relocate::refit(
            plan,
            env,
            &mut tree,
            [old_folder, new_place],
            Destination::User,
        )?;
        node = Node::Folder(tree);
    }
    if *plan.replace(new_place, node, file::parent(new_place))? != Node::Absent {
        return Err(
            Error::refused(format!("{} is already there", env.short(new_place)))
                .hint("Remove or rename one of the two first."),
        );
    }
    if !moves_itself {
        return Ok(skill.file.real.to_path_buf());
    }

    plan.take_attributes(new_place, old_folder)?;
    if let Some(receipt) = Receipt::load(env, old_folder)? {
        receipt.relocate(plan, env, new_place)?;
    } else if let Some(provenance) = ProvenanceReader::new(env).provenance(skill)?
        && provenance.installer == Installer::Npx
    {
        plan.note(format!(
            "`npx skills` does not find {} while it is in a set, but skilldeck still updates it.",
            skill.name()
        ));
    }
    Ok(new_place.join(skill.file.real.file_name().unwrap_or_default()))
}
