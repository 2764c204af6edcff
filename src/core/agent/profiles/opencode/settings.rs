//! OpenCode's `opencode.json`, in which a permission of "deny" switches a skill off.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{
    RULES, SYSTEM,
    permissions::{Access, Permissions, RuleSource},
};
use crate::core::{
    agent::{
        Agent, Scope,
        discovery::layout,
        settings::{
            AgentSettings, Reader,
            json_switches::{JsonSwitches, Shape},
            switches::{Owner, SwitchEdit, SwitchFormat},
        },
    },
    skill::frontmatter,
    sys::{config_file, config_file::Dialect, env::Env, error::Result, file},
};

const FILE_NAMES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const CONTENT_VAR: &str = "OPENCODE_CONFIG_CONTENT";
const PERMISSION_VAR: &str = "OPENCODE_PERMISSION";

pub const ALLOW: &str = "allow";
pub const DENY: &str = "deny";

const SWITCHES: JsonSwitches = JsonSwitches {
    dialect: Dialect::Jsonc,
    keys: &["permission", "skill"],
    shape: Shape::Object {
        on: ALLOW,
        off: DENY,
        has_short_form: true,
    },
};

/// The one of OpenCode's own agents that answers unless the settings name another.
const DEFAULT_AGENT: &str = "build";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    #[serde(flatten)]
    access: Access,
    /// What each of OpenCode's own agents may use, on top of `access`.
    agent: BTreeMap<String, Access>,
    default_agent: Option<String>,
    skills: Skills,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Skills {
    paths: Option<Vec<String>>,
}

/// Where settings come from.
enum Source {
    File(PathBuf),
    /// A folder that may hold Markdown definitions of OpenCode's own agents.
    Agents(PathBuf),
    /// One of the administrator's files.
    Managed(PathBuf),
    /// The variable that holds whole settings.
    ContentVar,
    /// The variable that holds a `permission`.
    PermissionVar,
}

impl Source {
    fn read(&self, reader: &mut Reader) -> Option<Config> {
        let parse = |var, json: &str| {
            config_file::parse(Path::new(var), json.as_bytes(), Dialect::Jsonc)
                .ok()
                .flatten()
        };
        match self {
            Self::File(path) | Self::Managed(path) => reader.read(path, Dialect::Jsonc),
            Self::Agents(_) => None,
            Self::ContentVar => parse(CONTENT_VAR, reader.env.var(CONTENT_VAR)?),
            Self::PermissionVar => {
                let permission = reader.env.var(PERMISSION_VAR)?;
                parse(
                    PERMISSION_VAR,
                    &format!(r#"{{"permission": {permission}}}"#),
                )
            }
        }
    }
}

/// Reads the roots that the settings add, and the default agent's permissions for skills.
pub fn read(reader: &mut Reader) -> AgentSettings {
    let env = reader.env;
    let mut configs = Vec::new();
    for source in sources(env) {
        let config = source.read(reader).unwrap_or_default();
        configs.push((source, config));
    }

    let named_agent = configs
        .iter()
        .rev()
        .find_map(|(_, config)| config.default_agent.as_deref());
    let agent = named_agent.unwrap_or(DEFAULT_AGENT);
    let mut for_all = Permissions::default();
    let mut for_agent = Permissions::default();
    for (source, config) in &configs {
        let (path, owner, agents_owner) = match source {
            Source::File(path) => (path.as_path(), Owner::Skilldeck, Owner::User),
            Source::Managed(path) => (path.as_path(), Owner::Administrator, Owner::Administrator),
            Source::ContentVar => (Path::new(CONTENT_VAR), Owner::User, Owner::User),
            Source::PermissionVar => (Path::new(PERMISSION_VAR), Owner::User, Owner::User),
            Source::Agents(folder) => {
                let path = folder.join(format!("{agent}.md"));
                if let Some(access) = read_definition(reader, &path) {
                    for_agent.merge_with_tools(&access, &RuleSource::new(&path, Owner::User));
                }
                continue;
            }
        };
        for_all.merge(&config.access, &RuleSource::new(path, owner));
        if let Some(access) = config.agent.get(agent) {
            for_agent.merge_with_tools(access, &RuleSource::new(path, agents_owner));
        }
    }

    let mut settings = AgentSettings::default();
    let paths = configs
        .iter()
        .rev()
        .find_map(|(_, config)| config.skills.paths.as_ref());
    if let Some(paths) = paths {
        settings.roots = paths.iter().map(|root| env.expand(root)).collect();
    }

    for (permissions, whose) in [
        (for_all, String::new()),
        (for_agent, format!("the {agent} agent's ")),
    ] {
        for switch in permissions.switches(reader, &whose) {
            settings.switches.push(switch);
        }
    }
    settings
}

/// Reads the frontmatter of one of OpenCode's own agents that is defined in Markdown.
fn read_definition(reader: &mut Reader, path: &Path) -> Option<Access> {
    if !reader.exists(path) {
        return None;
    }
    let source = file::read_text(path).ok()?;
    let parsed = frontmatter::parse(&source, &frontmatter::layout(&source));
    Some(Access::of_yaml(&parsed.map))
}

/// The user's and the project's files, lowest precedence first.
pub fn files(env: &Env) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for source in sources(env) {
        if let Source::File(path) = source {
            files.push(path);
        }
    }
    files
}

/// The sources that apply, lowest precedence first.
fn sources(env: &Env) -> Vec<Source> {
    let files_in = |folder: &Path| FILE_NAMES.map(|name| folder.join(name));
    let agents_in =
        |folder: &Path| ["agent", "agents"].map(|name| Source::Agents(folder.join(name)));
    let home = Agent::Opencode.home(env);

    let mut files = vec![home.join("config.json")];
    files.extend(files_in(&home));
    files.extend(env.path_var("OPENCODE_CONFIG"));
    let upward = layout::upward(env, RULES.without_git);
    for folder in upward.iter().rev() {
        files.extend(files_in(folder));
    }
    let mut sources: Vec<_> = files.into_iter().map(Source::File).collect();
    sources.extend(agents_in(&home));

    let mut own_folders: Vec<_> = upward
        .iter()
        .map(|folder| folder.join(".opencode"))
        .collect();
    own_folders.push(env.home().join(".opencode"));
    own_folders.extend(env.path_var("OPENCODE_CONFIG_DIR"));
    own_folders.dedup();
    for folder in &own_folders {
        sources.extend(files_in(folder).map(Source::File));
        sources.extend(agents_in(folder));
    }
    sources.push(Source::ContentVar);
    sources.extend(files_in(&env.system_folder(SYSTEM)).map(Source::Managed));
    sources.push(Source::PermissionVar);
    sources
}

/// The `permission.skill` map.
pub struct SkillPermissions;

impl SwitchFormat for SkillPermissions {
    fn file(&self, env: &Env, scope: Scope) -> PathBuf {
        let folder = if scope == Scope::Project {
            env.top().to_owned()
        } else {
            Agent::Opencode.home(env)
        };
        let [plain, with_comments] = FILE_NAMES.map(|name| folder.join(name));
        if with_comments.exists() {
            with_comments
        } else {
            plain
        }
    }

    fn edit(&self, _env: &Env, path: &Path, old: &[u8], edits: &[SwitchEdit]) -> Result<Vec<u8>> {
        SWITCHES.edit(path, old, edits)
    }

    fn outranks_project_file(&self, env: &Env, other: &Path) -> bool {
        other.starts_with(env.folder())
    }
}
