//! The project's skills as blocks of SpecMem's `agent_memory.json`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Store;
use crate::core::{
    change::Plan,
    host::{Listing, Scope, Skill},
    skill::{frontmatter, header::Kind, yaml::Yaml},
    sys::{
        config_file::{self, Dialect},
        error::{Error, Result},
        file, hash, text,
    },
};

/// Other blocks and fields are SpecMem's own, and pass through as they are.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct AgentMemory {
    version: String,
    generated_at: String,
    blocks: Vec<Value>,
    pinned_ids: Vec<String>,
    statistics: Statistics,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Statistics {
    total: usize,
    by_type: BTreeMap<String, usize>,
    pinned: usize,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Block {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    text: String,
    source: String,
    status: String,
    tags: Vec<String>,
    links: [(); 0],
    pinned: bool,
    test_mappings: [(); 0],
    code_refs: [(); 0],
    confidence: f64,
}

/// The little that is read of a block that is already there.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    #[serde(rename = "type")]
    kind: String,
    tags: Vec<String>,
}

/// The project's readable skills.
fn project_skills(listing: &Listing) -> impl Iterator<Item = &Skill> {
    listing.skills.iter().filter(|skill| {
        skill.scope() == Scope::Project
            && skill.file.kind == Kind::Skill
            && skill.file.is_readable()
    })
}

/// Such as `claude` for a skill in `.claude/skills`.
pub fn family(skill: &Skill) -> String {
    let folder = file::name_of(file::parent(&skill.root.path));
    folder.strip_prefix('.').unwrap_or("agents").to_owned()
}

pub fn plan(listing: &Listing, store: &Store, use_optimized: bool) -> Result<Plan> {
    let path = super::artifact::unlinked(store.workspace.join(".specmem/agent_memory.json"))?;
    let blocks = project_skills(listing)
        .map(|skill| block(skill, store, use_optimized))
        .collect::<Result<Vec<_>>>()?;
    let (skills, optimized) = (
        blocks.len(),
        blocks
            .iter()
            .filter(|block| block.tags.iter().any(|tag| tag == "optimized-skill"))
            .count(),
    );
    let mut plan = Plan::new("Build .specmem/agent_memory.json");
    plan.note(format!(
        "It holds {}, {optimized} of them optimized.",
        text::count(skills, "skill")
    ));
    plan.edit(&path, |old| {
        let mut memory: AgentMemory =
            config_file::parse(&path, old, Dialect::Json)?.unwrap_or_default();
        let summary = |block: &Value| Summary::deserialize(block).unwrap_or_default();
        let before = memory.blocks.clone();
        memory.blocks.retain(|block| {
            !["agent-guidance", "skill"]
                .iter()
                .all(|tag| summary(block).tags.iter().any(|had| had == tag))
        });
        let pinned: foldhash::HashSet<_> = memory.pinned_ids.iter().collect();
        let pin = |block: Block| Block {
            pinned: pinned.contains(&block.id),
            ..block
        };
        memory.blocks.extend(
            blocks
                .into_iter()
                .map(pin)
                .filter_map(|block| serde_json::to_value(block).ok()),
        );
        if memory.blocks == before && !old.is_empty() {
            return Ok(old.to_vec());
        }
        let mut by_type = BTreeMap::new();
        memory
            .blocks
            .iter()
            .for_each(|block| *by_type.entry(summary(block).kind).or_default() += 1);
        memory.statistics = Statistics {
            total: memory.blocks.len(),
            by_type,
            pinned: memory.pinned_ids.len(),
        };
        memory.version = "1.0".into();
        memory.generated_at = jiff::ZonedDateTime::now()
            .strftime("%Y-%m-%dT%H:%M:%S%.6f")
            .to_string();
        text::ascii_json(&memory)
            .map(Vec::from)
            .map_err(|cause| Error::failed(cause.to_string()))
    })?;
    Ok(plan)
}

fn block(skill: &Skill, store: &Store, use_optimized: bool) -> Result<Block> {
    let (text, family) = (text::with_lf(&skill.source()?).into_owned(), family(skill));
    let source = file::relative(&store.workspace, &skill.path)
        .display()
        .to_string();
    let mut tags = vec![
        "agent-guidance".into(),
        format!("{family}_skill"),
        family,
        "skill".into(),
    ];
    tags.extend(
        Some(file::name_of(file::parent(&skill.path)).into_owned())
            .filter(|folder| !tags.contains(folder)),
    );
    if *frontmatter::parse(&text, &frontmatter::layout(&text))
        .map
        .get("license")
        != Yaml::Null
    {
        tags.push("licensed".into());
    }
    let status = use_optimized.then(|| store.status(skill));
    let content = match status
        .as_ref()
        .and_then(|status| Some((status, status.best()?)))
    {
        Some((status, best)) => {
            let (before, after) = status.scores().unwrap_or_default();
            let slug = file::name_of(&status.folder);
            tags.extend([
                "optimized-skill".into(),
                "skillopt:validated".into(),
                format!("skillopt:score:{before:.4}->{after:.4}"),
                format!("skillopt:artifact:{slug}"),
            ]);
            best.trim().to_owned()
        }
        None => format!(
            "{}\n\n{}",
            skill.description(),
            frontmatter::body(&text).trim()
        )
        .trim()
        .to_owned(),
    };
    let id = hash::of(format!("{source}:{content}"))[..16].to_owned();
    Ok(Block {
        id,
        kind: "knowledge".into(),
        text: format!("# {}\n\n{content}", skill.name()),
        source,
        status: "active".into(),
        tags,
        confidence: 1.0,
        ..Block::default()
    })
}
