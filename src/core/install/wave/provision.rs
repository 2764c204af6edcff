//! Copying a pipeline step's skills into the workspace in which an agent will run the step.

use std::path::{Path, PathBuf};

use super::{
    pipeline,
    pipeline::{Pipeline, PipelineStep, Wave},
};
use crate::core::{
    agent::{Agent, Listing, Skill},
    change::Plan,
    files,
    files::{Blob, Leaf, Node, Reading, Tree},
    learn::memory::copy,
    skill::{
        file::{SKILL_FILE, SkillFile},
        header,
        header::{Header, Kind},
        problem::Severity,
    },
    source::package,
    sys::{
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

/// The file with which Wave marks a folder as a copy that it may delete.
const MANAGED_FILE: &str = ".wave-managed";
/// The markers around our section in the agent's notes.
const BEGIN: &str = "<!-- skilldeck:skills:begin -->";
const END: &str = "<!-- skilldeck:skills:end -->";

/// Where Wave puts things for one of the agents that it can run.
pub struct Adapter {
    pub agent: Agent,
    skills_folder: &'static str,
    /// The file of instructions that the agent reads on every run.
    notes_file: &'static str,
}

/// The agents that Wave can run.
pub const ADAPTERS: [Adapter; 4] = [
    Adapter {
        agent: Agent::Claude,
        skills_folder: ".claude/skills",
        notes_file: "CLAUDE.md",
    },
    Adapter {
        agent: Agent::Codex,
        skills_folder: ".agents/skills",
        notes_file: "AGENTS.md",
    },
    Adapter {
        agent: Agent::Gemini,
        skills_folder: ".agents/skills",
        notes_file: "GEMINI.md",
    },
    Adapter {
        agent: Agent::Opencode,
        skills_folder: ".agents/skills",
        notes_file: "AGENTS.md",
    },
];

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    /// The pipeline's name or path.
    pub pipeline: String,
    pub step: String,
    /// The agent that will run the step.
    pub adapter: Agent,
    pub workspace: PathBuf,
}

/// Plans to replace earlier copies with this step's skills, and to list them in the agent's notes.
pub fn plan(env: &Env, listing: &Listing, request: &Request) -> Result<Plan> {
    let Some(adapter) = ADAPTERS
        .iter()
        .find(|adapter| adapter.agent == request.adapter)
    else {
        let error = Error::failed(format!("Wave has no adapter for {}", request.adapter));
        return Err(error.hint("Choose claude, codex, gemini or opencode."));
    };
    let wave = Wave::open(env)?;
    let pipeline = wave.pipeline(env, &request.pipeline)?;
    let step = find_step(&pipeline, &request.step)?;
    let workspace = file::resolve(&env.expand(&request.workspace));
    let root = inside(&workspace, adapter.skills_folder)?;
    let notes = inside(&workspace, adapter.notes_file)?;

    let mut plan = Plan::new(format!("Provision step {} of {}", step.id, pipeline.name));
    plan.reach_by(&env.expand(&request.workspace));
    for folder in file::children(&root) {
        if is_earlier_copy(&folder) {
            plan.replace(&folder, Node::Absent, &root)?;
        }
    }

    let mut rows = Vec::new();
    for name in wave.skills_of(&pipeline, step) {
        let header = provide(&mut plan, env, listing, &root, &name)?;
        rows.push(row_in_notes(adapter, &name, &header));
    }

    plan.edit(&notes, |old| {
        with_section(old, &rows).ok_or_else(|| {
            let message = format!(
                "{} has only one of its two skilldeck markers, or is not valid text",
                notes.display()
            );
            Error::refused(message).hint("Nothing was written. Correct that file.")
        })
    })?;
    Ok(plan)
}

fn find_step<'a>(pipeline: &'a Pipeline, id: &str) -> Result<&'a PipelineStep> {
    if let Some(step) = pipeline.steps.iter().find(|step| step.id == id) {
        return Ok(step);
    }
    let ids: Vec<_> = pipeline.steps.iter().map(|step| step.id.as_str()).collect();
    let error = Error::failed(format!("the pipeline {} has no step {id}", pipeline.name));
    Err(error.hint(format!("Choose from {}.", ids.join(", "))))
}

/// A path in the workspace, which no link may take out of it.
fn inside(workspace: &Path, relative: &str) -> Result<PathBuf> {
    let path = workspace.join(relative);
    if !file::resolve(&path).starts_with(workspace) {
        let error = Error::refused(format!(
            "{} is a link that leads out of the workspace",
            path.display()
        ));
        return Err(error.hint("Nothing was written. Remove the link."));
    }
    Ok(path)
}

fn is_earlier_copy(folder: &Path) -> bool {
    !folder.is_symlink() && folder.join(MANAGED_FILE).exists()
}

/// Plans to copy one skill, unless the workspace has its own. Returns the header of whichever the agent will see.
fn provide(
    plan: &mut Plan,
    env: &Env,
    listing: &Listing,
    root: &Path,
    name: &str,
) -> Result<Header> {
    let folder = root.join(name);
    if header::is_plain_name(name) && folder.symlink_metadata().is_ok() && !is_earlier_copy(&folder)
    {
        plan.note(format!(
            "{name} is the workspace's own, and stays as it is."
        ));
        return Ok(SkillFile::load(&folder.join(SKILL_FILE), Kind::Skill).header);
    }

    let declared = pipeline::check(env, listing, name);
    if declared.severity == Some(Severity::Error) {
        let error = Error::refused(format!(
            "nothing was provisioned: the skill {name} {}",
            declared.message
        ));
        return Err(match declared.remedy {
            Some(remedy) => error.hint(remedy),
            None => error,
        });
    }

    // An earlier run's copy in the project must not stand in for its original.
    let copies = pipeline::copies(listing, name);
    let original = copies
        .iter()
        .find(|skill| skill.status().is_usable() && !is_earlier_copy(file::parent(&skill.path)));
    // The check has found some copy. If an earlier run's is the only one, it is used after all.
    let original = original.unwrap_or(&copies[0]);
    let copy = tagged_copy(plan, env, original)?;
    plan.replace(&folder, Node::Folder(copy), root)?;
    Ok(original.file.header.clone())
}

/// A skill's files, with the one that marks them as a copy that Wave may delete. What is private stays behind.
fn tagged_copy(plan: &mut Plan, env: &Env, skill: &Skill) -> Result<Tree> {
    let folder = file::parent(skill.path());
    let mut tree = Tree::read(folder, Reading::Own)?;
    for (inside, privacy) in files::private_in(env, folder, &tree) {
        tree.leaves.remove(&inside);
        plan.withhold(env, &folder.join(inside), privacy);
    }
    // Wave follows a linked SKILL.md, and the link would lead nowhere from the workspace.
    if let Some(leaf @ Leaf::Link(_)) = tree.leaves.get_mut(Path::new(SKILL_FILE)) {
        *leaf = Leaf::File(Blob::new(file::read(&folder.join(SKILL_FILE))?));
    }
    if !env.is_in_project(&skill.file.real) {
        copy::take_out_of(plan, env, folder, &mut tree);
    }
    package::refuse_escaping_links(&file::resolve(folder), &tree)?;
    tree.leaves.insert(
        MANAGED_FILE.into(),
        Leaf::File(Blob::new("wave-provisioned\n")),
    );
    Ok(tree)
}

fn row_in_notes(adapter: &Adapter, name: &str, header: &Header) -> String {
    let path = format!("{}/{name}/{SKILL_FILE}", adapter.skills_folder);
    let tools = match &header.allowed_tools {
        Some(tools) => tools.join(", "),
        None => "all".to_owned(),
    };
    let row = format!(
        "- **{name}** (`{path}`): {} Allowed tools: {tools}.",
        header.description
    );
    // A description must not be able to forge our marks.
    text::one_line(&row).replace("<!--", "&lt;!--")
}

/// Gives the notes with our section holding these rows. It gives `None` where the file cannot be edited safely.
fn with_section(old: &[u8], rows: &[String]) -> Option<Vec<u8>> {
    let decoded = text::decode(old);
    if decoded.lossy {
        return None;
    }
    let source = &*decoded.text;
    let line_end = text::line_end(source.as_bytes());
    let mut section = String::new();
    if !rows.is_empty() {
        section = format!("{BEGIN}\n## Available Skills\n\n{}\n{END}", rows.join("\n"))
            .replace('\n', line_end);
    }

    let edited = match (source.find(BEGIN), source.find(END)) {
        (Some(begin), Some(end)) if begin < end => format!(
            "{}{section}{}",
            &source[..begin],
            &source[end + END.len()..]
        ),
        (None, None) if rows.is_empty() => source.to_owned(),
        (None, None) if source.is_empty() => format!("{section}{line_end}"),
        (None, None) if source.ends_with('\n') => format!("{source}{line_end}{section}{line_end}"),
        (None, None) => format!("{source}{line_end}{line_end}{section}{line_end}"),
        _ => return None,
    };
    Some(text::encode_like(old, &edited))
}
