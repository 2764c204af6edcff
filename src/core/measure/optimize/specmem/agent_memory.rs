//! Writing the project's skills as blocks of SpecMem's `agent_memory.json`.

use std::{collections::BTreeMap, path::Path};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::core::{
    agent::{Listing, Scope, Skill},
    change::Plan,
    learn::memory::copy,
    measure::optimize::{Optimization, Store, specmem::agent_memory::copy::Audiences},
    skill::{frontmatter, header::Kind, yaml::Yaml},
    sys::{
        config_file,
        config_file::Dialect,
        env::Env,
        error::{Error, Result},
        file, hash, text,
    },
};

const GUIDANCE_TAG: &str = "agent-guidance";
const SKILL_TAG: &str = "skill";
const OPTIMIZED_TAG: &str = "optimized-skill";
/// How many hexadecimal digits of a hash make a block's id.
const ID_LENGTH: usize = 16;

/// The whole file. Other blocks and fields are SpecMem's own, and pass through as they are.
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

impl AgentMemory {
    /// Takes out every skill's block, and adds the new ones at the end.
    fn replace_skills(&mut self, blocks: Vec<Block>) {
        self.blocks.retain(|block| !Summary::of(block).is_skill());

        let pinned_ids: HashSet<&String> = self.pinned_ids.iter().collect();
        for mut block in blocks {
            block.pinned = pinned_ids.contains(&block.id);
            if let Ok(value) = serde_json::to_value(block) {
                self.blocks.push(value);
            }
        }
    }

    fn count_blocks(&self) -> Statistics {
        let mut by_type: BTreeMap<String, usize> = BTreeMap::new();
        for block in &self.blocks {
            *by_type.entry(Summary::of(block).kind).or_default() += 1;
        }
        Statistics {
            total: self.blocks.len(),
            by_type,
            pinned: self.pinned_ids.len(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Statistics {
    total: usize,
    by_type: BTreeMap<String, usize>,
    pinned: usize,
}

/// A skill as a block. SpecMem expects the three lists that are always empty.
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

impl Summary {
    fn of(block: &Value) -> Self {
        Self::deserialize(block).unwrap_or_default()
    }

    fn is_skill(&self) -> bool {
        has_tag(&self.tags, GUIDANCE_TAG) && has_tag(&self.tags, SKILL_TAG)
    }
}

fn has_tag(tags: &[String], wanted: &str) -> bool {
    tags.iter().any(|tag| tag == wanted)
}

/// SpecMem's name for the agent whose folder holds a skill, such as `claude` for `.claude/skills`.
pub fn family(skill: &Skill) -> String {
    let folder = file::name_of(file::parent(&skill.root.path));
    folder.strip_prefix('.').unwrap_or("agents").to_owned()
}

/// Plans to write a block for each readable skill of the project.
///
/// With `use_optimized`, an accepted and current text stands in for its source.
pub fn plan(env: &Env, listing: &Listing, store: &Store, use_optimized: bool) -> Result<Plan> {
    let path = store.workspace.join(".specmem/agent_memory.json");

    let sources: Vec<_> = listing
        .skills
        .iter()
        .filter(|skill| is_readable_project_skill(skill))
        .collect();
    let audiences = Audiences::new(env);
    let mut blocks = Vec::new();
    for skill in &sources {
        let shareable = |text| copy::for_project(env, &audiences, skill, text);
        blocks.push(block(skill, store, use_optimized, shareable)?);
    }

    let skills = text::count(blocks.len(), "skill");
    let optimized = blocks
        .iter()
        .filter(|block| has_tag(&block.tags, OPTIMIZED_TAG))
        .count();
    let mut plan = Plan::new("Build .specmem/agent_memory.json");
    plan.note(format!("It holds {skills}, {optimized} of them optimized."));
    plan.edit(&path, |old| with_skills(&path, old, blocks))?;
    for skill in sources {
        plan.keep_as_private(&path, skill.path())?;
    }
    Ok(plan)
}

fn is_readable_project_skill(skill: &Skill) -> bool {
    matches!(skill.scope(), Scope::Project | Scope::Repository)
        && skill.file.kind == Kind::Skill
        && skill.file.is_readable()
}

/// The file's bytes with these blocks for its skills. They stay as they are if no block changes.
fn with_skills(path: &Path, old: &[u8], blocks: Vec<Block>) -> Result<Vec<u8>> {
    let mut memory: AgentMemory = config_file::parse(path, old, Dialect::Json)?.unwrap_or_default();
    let old_blocks = memory.blocks.clone();
    memory.replace_skills(blocks);
    if memory.blocks == old_blocks && !old.is_empty() {
        return Ok(old.to_vec());
    }

    memory.statistics = memory.count_blocks();
    memory.version = "1.0".into();
    memory.generated_at = jiff::ZonedDateTime::now()
        .strftime("%Y-%m-%dT%H:%M:%S%.6f")
        .to_string();

    let json = text::ascii_json(&memory).map_err(|cause| Error::failed(cause.to_string()))?;
    Ok(json.into_bytes())
}

fn block(
    skill: &Skill,
    store: &Store,
    use_optimized: bool,
    shareable: impl Fn(String) -> String,
) -> Result<Block> {
    let source = shareable(text::with_lf(&skill.source()?).into_owned());
    let mut tags = source_tags(skill, &source);

    let mut optimized = None;
    if use_optimized {
        let status = store.status(skill);
        if let Some(best) = status.best() {
            tags.extend(optimized_tags(&status));
            optimized = Some(shareable(best.trim().to_owned()));
        }
    }
    let content = optimized.unwrap_or_else(|| description_and_body(skill, &source));

    let path = file::relative(&store.workspace, &skill.path)
        .display()
        .to_string();
    let digest = hash::of(format!("{path}:{content}"));
    Ok(Block {
        id: digest[..ID_LENGTH].to_owned(),
        kind: "knowledge".into(),
        text: format!("# {}\n\n{content}", skill.name()),
        source: path,
        status: "active".into(),
        tags,
        confidence: 1.0,
        ..Block::default()
    })
}

fn description_and_body(skill: &Skill, source: &str) -> String {
    let body = frontmatter::body(source).trim();
    let joined = format!("{}\n\n{body}", skill.description());
    joined.trim().to_owned()
}

/// The tags that a skill's block has, whether or not it is optimized.
fn source_tags(skill: &Skill, source: &str) -> Vec<String> {
    let family = family(skill);
    let mut tags = vec![
        GUIDANCE_TAG.to_owned(),
        format!("{family}_skill"),
        family,
        SKILL_TAG.to_owned(),
    ];

    let folder = file::name_of(file::parent(&skill.path)).into_owned();
    if !tags.contains(&folder) {
        tags.push(folder);
    }

    let fields = frontmatter::parse(source, &frontmatter::layout(source)).map;
    if *fields.get("license") != Yaml::Null {
        tags.push("licensed".into());
    }
    tags
}

/// The further tags of a block that holds an optimized text.
fn optimized_tags(status: &Optimization) -> [String; 4] {
    let (before, after) = status
        .report
        .as_ref()
        .and_then(|report| report.score_before.zip(report.score_after))
        .unwrap_or_default();
    let slug = file::name_of(&status.folder);
    [
        OPTIMIZED_TAG.to_owned(),
        "skillopt:validated".to_owned(),
        format!("skillopt:score:{before:.4}->{after:.4}"),
        format!("skillopt:artifact:{slug}"),
    ]
}
