//! Copying a pipeline step's skills into a workspace.

use std::path::Path;

use super::pipeline::{self, Wave};
use crate::core::{
    change::{Blob, Leaf, Node, Plan, Tree},
    host::{Host, Listing, Status},
    skill::{
        file::{SKILL_FILE, SkillFile},
        header::{self, Kind},
        problem::Severity,
    },
    sys::{
        env::Env,
        error::{Error, Result},
        file, text,
    },
};

const TAG: &str = ".wave-managed";
const BEGIN: &str = "<!-- skilldeck:skills:begin -->";
const END: &str = "<!-- skilldeck:skills:end -->";

pub const ADAPTERS: [Host; 4] = [Host::Claude, Host::Codex, Host::Gemini, Host::Opencode];

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub pipeline: String,
    pub step: String,
    pub adapter: Host,
    pub workspace: std::path::PathBuf,
}

pub fn plan(env: &Env, listing: &Listing, request: &Request) -> Result<Plan> {
    let (skills_folder, notes_file) = match request.adapter {
        Host::Claude => (".claude/skills", "CLAUDE.md"),
        Host::Gemini => (".agents/skills", "GEMINI.md"),
        Host::Codex | Host::Opencode => (".agents/skills", "AGENTS.md"),
        other => {
            return Err(Error::failed(format!("Wave has no adapter for {other}"))
                .hint("Choose claude, codex, gemini or opencode."));
        }
    };
    let wave = Wave::open(env)?;
    let pipeline = wave.pipeline(env, &request.pipeline)?;
    let step = pipeline
        .steps
        .iter()
        .find(|step| step.id == request.step)
        .ok_or_else(|| {
            let ids: Vec<_> = pipeline.steps.iter().map(|step| step.id.as_str()).collect();
            Error::failed(format!(
                "the pipeline {} has no step {}",
                pipeline.name, request.step
            ))
            .hint(format!("Choose from {}.", ids.join(", ")))
        })?;
    let workspace = file::resolve(&env.expand(&request.workspace));
    let (root, notes) = (workspace.join(skills_folder), workspace.join(notes_file));
    if let Some(outside) = [&root, &notes]
        .into_iter()
        .find(|path| !file::resolve(path).starts_with(&workspace))
    {
        return Err(Error::refused(format!(
            "{} is a link that leads out of the workspace",
            outside.display()
        ))
        .hint("Nothing was written. Remove the link."));
    }
    let mut plan = Plan::new(format!("Provision step {} of {}", step.id, pipeline.name));
    let is_tagged = |folder: &Path| !folder.is_symlink() && folder.join(TAG).exists();
    for folder in file::children(&root)
        .iter()
        .filter(|folder| is_tagged(folder))
    {
        plan.replace(folder, Node::Absent, &root)?;
    }
    let mut rows = Vec::new();
    for name in wave.skills_of(&pipeline, step) {
        let (folder, check) = (root.join(&name), pipeline::check(env, listing, "", &name));
        let is_committed = header::is_valid_name(&name)
            && folder.symlink_metadata().is_ok()
            && !is_tagged(&folder);
        let header = if is_committed {
            plan.note(format!(
                "{name} is the workspace's own, and stays as it is."
            ));
            SkillFile::load(&folder.join(SKILL_FILE), Kind::Skill).header
        } else if check.severity == Some(Severity::Error) {
            let refusal = Error::refused(format!(
                "nothing was provisioned: the skill {name} {}",
                check.message
            ));
            return Err(check.remedy.into_iter().fold(refusal, Error::hint));
        } else {
            let copies = pipeline::copies(listing, &name);
            // An earlier run's copy in the project must not stand in for its original.
            let original = copies
                .iter()
                .find(|skill| {
                    skill.status() <= Status::Shadowed && !is_tagged(file::parent(&skill.path))
                })
                .unwrap_or(&copies[0]);
            plan.replace(
                &folder,
                Node::Folder(tagged_copy(file::parent(&original.path))?),
                &root,
            )?;
            original.file.header.clone()
        };
        let tools = header
            .allowed_tools
            .map_or_else(|| "all".into(), |tools| tools.join(", "));
        rows.push(
            text::one_line(&format!(
                "- **{name}** (`{skills_folder}/{name}/{SKILL_FILE}`): {} Allowed tools: {tools}.",
                header.description
            ))
            .replace("<!--", "&lt;!--"),
        );
    }
    plan.edit(&notes, |old| {
        with_section(old, &rows).ok_or_else(|| {
            Error::refused(format!(
                "{} has only one of its two skilldeck markers, or is not valid text",
                notes.display()
            ))
            .hint("Nothing was written. Correct that file.")
        })
    })?;
    Ok(plan)
}

fn tagged_copy(folder: &Path) -> Result<Tree> {
    let mut tree = Tree::read(folder, &[".git"])?;
    // Wave follows a linked SKILL.md, and the link would lead nowhere from the workspace.
    if let Some(leaf @ Leaf::Link(_)) = tree.0.get_mut(Path::new(SKILL_FILE)) {
        *leaf = Leaf::File(Blob::new(file::read(&folder.join(SKILL_FILE))?));
    }
    crate::core::install::package::refuse_escaping_links(&file::resolve(folder), &tree)?;
    tree.0
        .insert(TAG.into(), Leaf::File(Blob::new("wave-provisioned\n")));
    Ok(tree)
}

fn with_section(old: &[u8], rows: &[String]) -> Option<Vec<u8>> {
    let decoded = Some(text::decode(old)).filter(|decoded| !decoded.lossy)?;
    let (source, end) = (&*decoded.text, text::line_end(decoded.text.as_bytes()));
    let section = if rows.is_empty() {
        String::new()
    } else {
        format!("{BEGIN}\n## Available Skills\n\n{}\n{END}", rows.join("\n")).replace('\n', end)
    };
    let edited = match (source.find(BEGIN), source.find(END)) {
        (Some(begin), Some(stop)) if begin < stop => {
            format!(
                "{}{section}{}",
                &source[..begin],
                &source[stop + END.len()..]
            )
        }
        (None, None) if rows.is_empty() => source.to_owned(),
        (None, None) => format!(
            "{source}{}{section}{end}",
            end.repeat(if source.is_empty() {
                0
            } else {
                1 + usize::from(!source.ends_with('\n'))
            })
        ),
        _ => return None,
    };
    Some(text::encode_like(old, &edited))
}
