//! Generates `docs/agents.md` from the agents' rules, and checks that it is current.

use crate::core::{
    agent::{
        Agent,
        discovery::rules::{LooseFiles, RootBase, RootRule, UserBase},
    },
    skill::header::Kind,
    sys::env::SystemFolder,
};

#[test]
fn the_agent_reference_is_current() {
    let sections: Vec<_> = Agent::all().map(section).collect();
    crate::testing::assert_generated("docs/agents.md", &sections.join("\n"));
}

fn section(agent: Agent) -> String {
    let profile = agent.profile();
    let rules = &profile.rules;
    let basis = rules
        .basis
        .to_string()
        .replace("checked", "was checked")
        .replace("read in", "was read in");
    let mut section = format!(
        "## {} (`{agent}`)\n\nThis entry {basis}. Its roots, highest first:\n\n",
        rules.title
    );
    for (root, number) in rules.roots.iter().zip(1..) {
        section += &format!("{number}. {}\n", describe_root(root));
    }

    let mut skips: Vec<_> = rules
        .walk
        .avoids
        .iter()
        .map(|route| route.to_string())
        .collect();
    skips.extend(rules.skips.iter().map(|file_trait| file_trait.to_string()));
    let budget = profile.catalog.budget_rule();
    section += &format!("\n- **Depth:** {}.\n", rules.walk.depth);
    section += &format!("- **Identity:** {}.\n", rules.identity);
    section += &format!("- **Two of one name:** {}.\n", rules.collision);
    section += &format!("- **Skips a file that:** {}.\n", skips.join("; "));
    section += &format!("- **Catalogue budget:** {budget}.\n");
    section += &format!("- **The model gets:** {}.\n", profile.prompt.summary);
    section
}

fn describe_root(root: &RootRule) -> String {
    let path = root.path;
    let mut words = match root.base {
        RootBase::Project => format!("`{path}`"),
        RootBase::Upward => format!("`{path}`, from the project folder up to the git root"),
        RootBase::MainCheckout => {
            format!("`{path}` of the main checkout, in a worktree that has none")
        }
        RootBase::Subtree => format!("`{path}` up to five levels below the project"),
        RootBase::Packages => format!("`{path}` in the project's subfolders, once it works there"),
        RootBase::ConfiguredInProject => "the folders that its settings in the project add".into(),
        RootBase::User(base) => describe_user_root(base, path),
        RootBase::Listed(var) => format!("`${var}/{path}`"),
        RootBase::System(folder) => describe_system_root(folder, path),
        RootBase::Configured => "the folders that its settings add".into(),
        RootBase::Plugins => "its plugins".into(),
    };
    if root.kind == Kind::Command {
        words += ", as command files";
    }
    if root.is_flat {
        words += " without subfolders";
    }
    match root.loose_files {
        LooseFiles::Nowhere => {}
        LooseFiles::InRoot => words += ", with any described `.md` file at the top",
        LooseFiles::InSubfolders => {
            words += ", with any described `.md` file in a subfolder that has no SKILL.md"
        }
    }
    if !root.unless.is_empty() {
        words += &format!(", unless `{}` is set", root.unless.join("` or `"));
    }
    words
}

fn describe_user_root(base: UserBase, path: &str) -> String {
    let folder = format!("~/{}", base.default);
    let folder = folder.trim_end_matches('/');
    match base.var {
        Some(var) => format!("`{folder}/{path}` (`{var}` replaces `{folder}`)"),
        None => format!("`{folder}/{path}`"),
    }
}

fn describe_system_root(folder: SystemFolder, path: &str) -> String {
    let in_etc = format!("/etc/{}", folder.in_etc);
    if in_etc == folder.on_macos {
        format!("`{in_etc}/{path}`")
    } else {
        format!("`{in_etc}/{path}` (on macOS, in `{}`)", folder.on_macos)
    }
}
