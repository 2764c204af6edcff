//! Checking the manifests of marketplaces and plugins.
//!
//! Claude Code's are held to what `claude plugin validate` demands of their names and paths. Of the other agents',
//! only the syntax is checked.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use jsonc_parser::{
    ast::{Object, StringLit, Value},
    common::Ranged,
};

use crate::core::{
    agent::CheckRules,
    skill::{
        problem::{Code, FileProblem, Problem},
        repository::{
            plugin,
            plugin::{MANIFEST, MARKETPLACE},
        },
    },
    sys::{config_file::Dialect, file, text, text::regex},
};

/// What each half of a plugin's id, `plugin@marketplace`, may be.
const NAME: &str = r"^[A-Za-z0-9][A-Za-z0-9._-]*$";
/// The optional fields that must be text.
const TEXT_FIELDS: [&str; 5] = [
    "version",
    "description",
    "homepage",
    "repository",
    "license",
];

/// The parts of a plugin beside its skills. Each is given by paths, or is spelt out in the manifest.
const OTHER_PARTS: [&str; 4] = ["commands", "agents", "hooks", "mcpServers"];

/// All that is wrong with some manifests, as far as the rules report it.
pub fn problems(manifests: &[PathBuf], rules: &CheckRules) -> Vec<FileProblem> {
    let mut found = Vec::new();
    for path in manifests {
        for problem in problems_of(path) {
            if rules.reports(problem.code) {
                found.push(problem.in_file(path));
            }
        }
    }
    found
}

fn problems_of(path: &Path) -> Vec<Problem> {
    let source = match file::read_text(path) {
        Ok(source) => source,
        Err(error) => return vec![Problem::new(Code::Unreadable, error.message)],
    };
    let parsed = jsonc_parser::parse_to_ast(&source, &Default::default(), &Dialect::Json.options());
    let top = match parsed.map(|parsed| parsed.value) {
        Ok(Some(Value::Object(top))) => top,
        Ok(_) => {
            return vec![
                Problem::new(Code::InvalidManifest, "the file holds no JSON object").at(1),
            ];
        }
        Err(cause) => {
            let problem = Problem::new(
                Code::InvalidManifest,
                format!("invalid JSON: {}", cause.kind()),
            );
            return vec![problem.at(cause.line_display())];
        }
    };

    let mut checker = Checker {
        source: &source,
        problems: Vec::new(),
    };
    let folder = file::parent(file::parent(path));
    if path.ends_with(MARKETPLACE) {
        checker.check_marketplace(&top, folder);
    } else if path.ends_with(MANIFEST) {
        checker.check_plugin(&top, Some(folder));
    }
    checker.problems.sort_by_key(|problem| problem.line);
    checker.problems
}

struct Checker<'a> {
    source: &'a str,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    fn report(&mut self, place: &impl Ranged, message: impl Into<String>) {
        let line = text::line_at(self.source, place.start());
        self.problems
            .push(Problem::new(Code::InvalidManifest, message).at(line));
    }

    fn check_marketplace(&mut self, top: &Object, folder: &Path) {
        self.check_name(top, "marketplace");
        if top.get("owner").is_none() {
            self.report(top, "the marketplace has no owner");
        }
        self.check_person(top, "owner");
        let Some(plugins) = top.get_array("plugins") else {
            self.report(top, "the marketplace has no list of plugins");
            return;
        };

        let plugin_root = top
            .get_object("metadata")
            .and_then(|metadata| metadata.get_string("pluginRoot"));
        let mut names = HashSet::default();
        for entry in &plugins.elements {
            let Value::Object(entry) = entry else {
                self.report(entry, "an entry of plugins is not an object");
                continue;
            };
            if let Some(name) = entry.get_string("name")
                && !names.insert(&name.value)
            {
                self.report(name, format!("two plugins are named {}", name.value));
            }
            let plugin_folder = self.check_source(entry, folder, plugin_root);
            self.check_plugin(entry, plugin_folder.as_deref());
        }
    }

    /// Checks where a listed plugin is said to lie, and gives its folder if that is in this repository.
    fn check_source(
        &mut self,
        entry: &Object,
        marketplace: &Path,
        plugin_root: Option<&StringLit>,
    ) -> Option<PathBuf> {
        let source = match entry.get("source").map(|field| &field.value) {
            Some(Value::StringLit(source)) => source,
            Some(Value::Object(remote)) => {
                self.check_remote(remote);
                return None;
            }
            _ => {
                self.report(entry, "the plugin has no source");
                return None;
            }
        };
        match plugin_root {
            Some(root) if !source.value.starts_with('.') => {
                self.check_exists(source, &plugin::path_inside(marketplace, &root.value)?)
            }
            _ => self.check_path(source, marketplace),
        }
    }

    /// Checks that a plugin elsewhere has an address. Which kinds of source there are changes with the agent's version.
    fn check_remote(&mut self, remote: &Object) {
        if remote.get_string("source").is_none() || remote.properties.len() < 2 {
            self.report(
                remote,
                "the source does not say both its kind and its address",
            );
        }
    }

    /// Checks a plugin's own manifest, or its entry in a marketplace.
    fn check_plugin(&mut self, plugin: &Object, folder: Option<&Path>) {
        self.check_name(plugin, "plugin");
        self.check_person(plugin, "author");
        for key in TEXT_FIELDS {
            if let Some(field) = plugin.get(key)
                && plugin.get_string(key).is_none()
            {
                self.report(field, format!("the {key} is not text"));
            }
        }

        let Some(folder) = folder else {
            return;
        };
        for written in self.paths_under(plugin, "skills") {
            if let Some(path) = self.check_path(written, folder)
                && path.is_file()
            {
                self.report(
                    written,
                    format!("{} is a file, and not a skill's folder", written.value),
                );
            }
        }
        for key in OTHER_PARTS {
            for value in values_under(plugin, key) {
                if let Value::StringLit(written) = value
                    && !written.value.contains("://")
                {
                    self.check_path(written, folder);
                }
            }
        }
    }

    fn check_name(&mut self, object: &Object, what: &str) {
        match object.get_string("name") {
            None => self.report(object, format!("the {what} has no name")),
            Some(name) if !regex!(NAME).is_match(&name.value) => {
                let message = format!(
                    "the name \"{}\" is not letters, digits, dots, hyphens and underscores",
                    name.value
                );
                self.report(name, message);
            }
            Some(_) => {}
        }
    }

    fn check_person(&mut self, object: &Object, key: &str) {
        let name = object
            .get_object(key)
            .and_then(|person| person.get_string("name"));
        if let Some(field) = object.get(key)
            && name.is_none()
        {
            self.report(field, format!("the {key} is not an object with a name"));
        }
    }

    /// The paths of a field that holds one, or a list of them.
    fn paths_under<'b>(&mut self, plugin: &'b Object<'b>, key: &str) -> Vec<&'b StringLit<'b>> {
        let mut paths = Vec::new();
        for value in values_under(plugin, key) {
            match value {
                Value::StringLit(path) => paths.push(path),
                _ => self.report(value, format!("{key} holds something that is not a path")),
            }
        }
        paths
    }

    /// Checks a path that starts at a folder, and gives where it leads if something is there.
    fn check_path(&mut self, written: &StringLit, folder: &Path) -> Option<PathBuf> {
        if written.value != "." && !written.value.starts_with("./") {
            self.report(
                written,
                format!("the path {} does not start with ./", written.value),
            );
            return None;
        }
        self.check_exists(written, folder)
    }

    fn check_exists(&mut self, written: &StringLit, folder: &Path) -> Option<PathBuf> {
        let cause = match plugin::path_inside(folder, &written.value) {
            Some(path) if path.exists() => return Some(path),
            Some(_) => "leads to nothing",
            None => "leaves its folder",
        };
        self.report(written, format!("the path {} {cause}", written.value));
        None
    }
}

/// The value of a field, or its items if it is a list.
fn values_under<'a>(object: &'a Object<'a>, key: &str) -> Vec<&'a Value<'a>> {
    match object.get(key).map(|field| &field.value) {
        Some(Value::Array(list)) => list.elements.iter().collect(),
        Some(value) => vec![value],
        None => Vec::new(),
    }
}
