//! The one key table. Dispatch, the footer, the help and `docs/keys.md` all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use strum::IntoEnumIterator;

use crate::core::{
    context::Context,
    settings::Settings,
    sys::{
        error::{Error, Result},
        text::regex,
    },
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Topic {
    Learnings,
    Prompt,
    Find,
    Diagnose,
    Skills,
    Optimize,
    General,
    Move,
}

macro_rules! actions {
    ($($topic:ident { $($name:ident $keys:literal $short:literal $help:literal)* })*) => {
        /// What the user can ask for. It displays as its name in the settings.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter, strum::EnumString)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Action { $($($name),*),* }

        impl Action {
            /// Its topic, its keys with spaces between them, its word in the footer, and its help.
            fn row(self) -> (Topic, &'static str, &'static str, &'static str) {
                match self { $($(Self::$name => (Topic::$topic, $keys, $short, $help)),*),* }
            }
        }
    };
}

actions! {
    Learnings {
        AddLearning "a" "add learning" "Add one learning"
        EditLearnings "e" "edit" "Edit the learnings"
        RemoveLearning "x" "remove" "Remove the selected learning"
        MoveLearning "m" "move" "Move the selected learning to another tier"
        FixMemory "R" "fix" "Repair the memory file, or make the learnings arrive"
        Delivery "L" "delivery" "Choose how learnings are delivered: install or uninstall the hook, or enable a loader"
        History "H" "history" "Show the memory file's git log, and restore a version"
        Inbox "I" "inbox" "Review the corrections that reflect has found"
        Reflect "" "reflect" "Reflect: look for corrections in this project's recent transcripts"
        ProjectContext "" "context" "Show the project context that a skill can load"
    }
    Prompt {
        Run "r" "run" "Run the skill's commands, after consent"
        Arguments "$" "arguments" "Set the arguments"
        Distrust "" "distrust" "Ask again before running this skill's commands"
        ShowOptimized "O" "optimized text" "Show the optimized text instead of the source, or back"
        OpenEditor "E" "editor" "Open the file in $VISUAL or $EDITOR"
        Copy "y" "copy" "Copy the prompt, the source or the selected learning"
        CopyPath "Y" "copy path" "Copy the skill's path"
    }
    Find {
        Filter "/" "filter" "Filter by name, or by status:, scope:, host: and is: tags"
        FilterMenu "f" "filter by" "Filter by status, scope, host or problems"
        Search "s" "search" "Search for the skill that fits a task"
        Sort "S" "sort" "Sort by name, usage or catalogue cost"
        DownloadModel "" "download" "Download the model for search by meaning"
    }
    Diagnose {
        View "v" "view" "Choose the host view"
        Capabilities "c" "capabilities" "Switch capabilities on and off"
        Catalog "C" "catalogue" "Show the catalogue that the model gets, against its budget"
        Doctor "D" "doctor" "Doctor: list everything that is wrong"
        Check "F" "repair" "Check the skill's file, and repair what is safe"
        Usage "U" "usage" "Show how often each skill was used"
    }
    Skills {
        Install "i" "install" "Install skills from a source"
        New "n" "new" "Create a new skill"
        Update "p" "update" "Update the skill from its source, keeping your edits"
        UpdateAll "P" "update all" "Update every installed skill"
        Toggle "d" "disable" "Disable or enable the skill in its hosts"
        Remove "X delete" "remove" "Remove the skill"
        Restore "" "restore" "Restore: install what the project's lock names"
        Pipelines "w" "pipelines" "Preflight Wave's pipelines, or provision a step"
        Mark "space" "mark" "Mark the skill, to act on several"
    }
    Optimize {
        Optimize "o" "optimize" "Optimize the skill, or review, promote and score"
        Evaluate "T" "triggers" "Eval: run the skill's trigger set"
        Policy "V" "git policy" "Switch between ignoring and sharing artifacts in git"
        Build "B" "build" "Build the agent memory"
    }
    General {
        Undo "u" "undo" "Undo the last change"
        Help "? f1" "help" "Show this help"
        Refresh "f5 ctrl-r ctrl-l" "refresh" "Look at the disk again, and repaint"
        Demo "" "demo" "Open the demo, or leave it"
        Suspend "ctrl-z" "suspend" "Suspend to the shell"
        Quit "q ctrl-c" "quit" "Quit"
    }
    Move {
        Down "j down" "down" "Move down"
        Up "k up" "up" "Move up"
        Left "h left" "back" "Fold a group, or go to the previous tab or tier"
        Right "l right" "forward" "Unfold a group, or go to the next tab or tier"
        Top "g home" "top" "Go to the top"
        Bottom "G end" "bottom" "Go to the bottom"
        PageDown "pagedown ctrl-d" "page down" "Move down a page"
        PageUp "pageup ctrl-u" "page up" "Move up a page"
        PromptDown "J" "scroll" "Scroll the Prompt pane down, from any pane"
        PromptUp "K" "scroll" "Scroll the Prompt pane up, from any pane"
        Open "enter" "open" "Open what is selected"
        Back "esc" "back" "Cancel the work, or leave the zoom, the filter, the marks or the pane"
        NextTab "] t" "tab" "Show the Prompt pane's next tab: rendered, source, files, details"
        PreviousTab "[" "tab" "Show its previous tab"
        NextPane "tab" "pane" "Go to the next pane"
        PreviousPane "shift-tab" "pane" "Go to the previous pane"
        SkillsPane "1" "skills" "Go to Skills"
        PromptPane "2" "prompt" "Go to Prompt"
        MemoryPane "3" "memory" "Go to Memory"
        OptimizationPane "4" "optimization" "Go to Optimization"
        Zoom "z" "zoom" "Zoom the pane"
    }
}

impl Action {
    pub fn topic(self) -> Topic {
        self.row().0
    }

    pub fn short(self) -> &'static str {
        self.row().2
    }

    pub fn help(self) -> &'static str {
        self.row().3
    }
}

/// A key as the table and the settings spell it.
pub fn name_of(key: KeyEvent) -> String {
    let plain = match key.code {
        KeyCode::Char(' ') => "space".into(),
        KeyCode::Char(c) => c.into(),
        KeyCode::BackTab => "shift-tab".into(),
        KeyCode::F(number) => format!("f{number}"),
        other => format!("{other:?}").to_lowercase(),
    };
    let held = |modifier, prefix| {
        if key.modifiers.contains(modifier) {
            prefix
        } else {
            ""
        }
    };
    format!(
        "{}{}{plain}",
        held(KeyModifiers::CONTROL, "ctrl-"),
        held(KeyModifiers::ALT, "alt-")
    )
}

pub struct Keymap(Vec<(String, Action)>);

impl Keymap {
    /// An action that the settings name gets those keys instead of its own, and takes them from any other.
    pub fn new(context: &Context) -> Result<Self> {
        let mut bindings: Vec<_> = Action::iter()
            .flat_map(|action| {
                action
                    .row()
                    .1
                    .split_whitespace()
                    .map(move |key| (key.to_owned(), action))
            })
            .collect();
        let wrong = |what: String| {
            Error::failed(format!(
                "{} names {what}",
                context.env.short(&Settings::path(&context.env))
            ))
            .hint("docs/keys.md lists the actions and how keys are spelled.")
        };
        for (name, keys) in &context.settings.keys {
            let action = name
                .parse()
                .map_err(|_| wrong(format!("the unknown action \"{name}\"")))?;
            let spelling = regex!(
                r"^(?:ctrl-)?(?:alt-)?(?:\S|f\d\d?|space|enter|esc|(?:shift-)?tab|backspace|delete|insert|home|end|page(?:up|down)|up|down|left|right)$"
            );
            keys.iter()
                .find(|key| !spelling.is_match(key))
                .map_or(Ok(()), |key| {
                    Err(wrong(format!("the unknown key \"{key}\"")))
                })?;
            bindings.retain(|(key, other)| *other != action && !keys.contains(key));
            bindings.extend(keys.iter().map(|key| (key.clone(), action)));
        }
        Ok(Self(bindings))
    }

    pub fn action(&self, key: &str) -> Option<Action> {
        self.0
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, action)| *action)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(_, other)| *other == action)
            .map(|(key, _)| key.as_str())
    }

    /// For a hint. An action without a key is found in the help.
    pub fn key(&self, action: Action) -> &str {
        self.keys(action).next().unwrap_or("?")
    }
}
