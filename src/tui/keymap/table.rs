//! The one key table. Dispatch, the footer, the help and `docs/keys.md` all come from it.
//!
//! Actions are grouped by who handles them. Each handler matches on its own enum without a catch-all, so an action
//! that nothing handles does not compile.

use strum::IntoEnumIterator;

/// The heading under which the help lists an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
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

pub struct Row {
    pub topic: Topic,
    /// Its default keys, with spaces between them.
    pub keys: &'static str,
    /// Its word in the footer.
    pub short: &'static str,
    pub help: &'static str,
}

/// Defines an enum of actions from rows of the form `Name: Topic "keys" "short" "help"`.
macro_rules! actions {
    ($(#[$doc:meta])* $group:ident { $($name:ident: $topic:ident $keys:literal $short:literal $help:literal)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
        #[strum(serialize_all = "kebab-case")]
        pub enum $group { $($name),* }

        impl $group {
            fn row(self) -> Row {
                match self {
                    $(Self::$name => Row { topic: Topic::$topic, keys: $keys, short: $short, help: $help }),*
                }
            }
        }

        impl From<$group> for Action {
            fn from(action: $group) -> Self {
                Self::$group(action)
            }
        }
    };
}

actions! {
    /// Moving about, which each screen gives its own meaning.
    Movement {
        Down: Move "j down" "down" "Move down"
        Up: Move "k up" "up" "Move up"
        Left: Move "h left" "back" "Fold a group, or go to the previous tab, tier or level"
        Right: Move "l right" "forward" "Unfold a group, or go to the next tab, tier or level"
        Top: Move "g home" "top" "Go to the top"
        Bottom: Move "G end" "bottom" "Go to the bottom"
        PageDown: Move "pagedown ctrl-d" "page down" "Move down a page"
        PageUp: Move "pageup ctrl-u" "page up" "Move up a page"
        Open: Move "enter" "open" "Open what is selected"
        Back: Move "esc" "back" "Leave the zoom, the pane, the filter or the marks; then, show what needs you"
    }
}

actions! {
    /// What can be done with the list of any screen.
    ListAction {
        Filter: Find "/" "filter" "Filter the list: skills by name, or by status:, scope:, agent:, source:, fact: and is: tags"
        Mark: Skills "space" "mark" "Mark what is selected, to act on several"
        Copy: Prompt "y" "copy" "Copy the prompt, the source, the selected learning, or the command that resumes a conversation"
        MarkAll: Skills "ctrl-a" "mark all" "Mark all that are shown, or none"
        Sort: Find "S" "sort" "Sort or group the list"
        Check: Diagnose "F" "fix" "Fix what is selected: repair a skill's file, cure a problem, or fit the budget"
        NextTab: Move "t ]" "tab" "Show the next tab: of the Prompt pane or of Activity, or the next agent's budget"
        PreviousTab: Move "[" "tab" "Show the previous tab"
    }
}

actions! {
    /// What can be done with learnings, on the Skills screen and on the Learnings screen.
    LearningAction {
        AddLearning: Learnings "a" "add learning" "Add one learning"
        EditLearnings: Learnings "e" "edit learnings" "Edit the learnings, or the selected one"
        RemoveLearning: Learnings "x" "remove" "Remove the selected learning, or dismiss a finding"
        MoveLearning: Learnings "m" "move" "Move the selected learning to another tier, or a finding to another skill"
        FixMemory: Learnings "R" "fix" "Repair the memory file, or make the learnings arrive"
        Delivery: Learnings "L" "delivery" "Choose how learnings are delivered: by the hooks, by a loader or as a copy"
        History: Learnings "H" "history" "Show the memory file's git log, and restore a version"
    }
}

actions! {
    /// What can be done on the Skills screen.
    SkillsAction {
        Run: Prompt "r" "run" "Run the skill's commands, after consent"
        Arguments: Prompt "$" "arguments" "Set the arguments"
        Distrust: Prompt "" "distrust" "Ask again before running this skill's commands"
        ShowOptimized: Prompt "O" "optimized text" "SpecMem: show the optimized text instead of the source, or back"
        OpenEditor: Prompt "E" "editor" "Open the file in $VISUAL or $EDITOR"
        ShowDetails: Prompt "" "details" "Show the skill's details: what each agent makes of it, and why"
        CopyPath: Prompt "Y" "copy path" "Copy the skill's path"
        FilterMenu: Find "f" "filter by" "Filter by status, scope, agent, source, use or problems"
        Update: Skills "p" "update" "Update the skill from its source, keeping your edits; in Sources, fetch"
        Review: Skills "!" "review" "Review what the skill reaches: downloads, credentials, hidden text, hosts and scripts"
        Toggle: Skills "d" "disable" "Switch the skill off or on in its agents, for all your projects or for this one"
        LinkIn: Skills "+" "link in" "Link the skill into another agent's folder, or a repository's skill into your own, to try it"
        Remove: Skills "X delete" "remove" "Remove the skill, or the source"
        MoveSkill: Skills "M" "move" "Move the skill to the project, or to your own folders"
        Pack: Skills "Z" "pack" "Check the skill, and pack it into a .skill archive"
        Split: Optimize "-" "split" "Shorten the skill: see each section's tokens, and move one to references/"
        Bench: Optimize "b" "bench" "Bench: run the skill's tasks with and without it; in Activity, have a task drafted from the use"
        Optimize: Optimize "o" "optimize" "Improve the skill: measure, edit, tidy or rewrite it"
        Evaluate: Optimize "T" "triggers" "Eval: see whether your agent loads the skill for its triggers; in Activity, keep the request as a trigger"
        Describe: Optimize "ctrl-e" "description" "Edit the description, and try old against new on the triggers"
        ShareTests: Optimize "ctrl-p" "share tests" "Put the triggers and tasks that you have kept privately into the skill"
        PromptDown: Move "J" "scroll" "Scroll the Prompt pane down, from any pane"
        PromptUp: Move "K" "scroll" "Scroll the Prompt pane up, from any pane"
        NextPane: Move "tab" "pane" "Go to the next pane"
        PreviousPane: Move "shift-tab" "pane" "Go to the previous pane"
        SkillsPane: Move "1" "skills" "Go to Skills"
        PromptPane: Move "2" "prompt" "Go to Prompt"
        MemoryPane: Move "3" "memory" "Go to Memory"
        OptimizationPane: Move "4" "optimization" "Go to Optimization"
        Zoom: Move "z" "zoom" "Zoom the pane"
    }
}

actions! {
    /// What can be done on every screen.
    AppAction {
        Inbox: Learnings "I" "learnings" "Go to the Learnings screen, which has the inbox on top, or back"
        Reflect: Learnings "N" "find new" "Reflect: look for corrections in this project's recent transcripts"
        ReflectByAgent: Learnings "A" "ask agent" "Reflect with your agent or your model as the reader, which finds more"
        ProjectContext: Learnings "" "context" "SpecWeave: show the project context that a skill can load"
        Search: Find "s" "search" "Search for the skill that fits a task"
        DownloadModel: Find "" "download" "Download the model for search by meaning"
        View: Diagnose "v" "view" "See the skills as one agent does"
        Capabilities: Diagnose "c" "capabilities" "Mewbo: switch capabilities on and off"
        Catalog: Diagnose "C" "budget" "Go to Budget: what the catalogue that the model gets costs, skill by skill"
        Doctor: Diagnose "D" "doctor" "Go to Doctor, which lists and fixes what is wrong"
        Usage: Diagnose "U" "activity" "Go to Activity: what happened each time a skill was used, and why one was not"
        Install: Skills "i" "install" "Go to Sources, to read, search and install skills; there, install or add a source"
        LookBelow: Skills "." "look below" "Look for skills anywhere below this folder"
        New: Skills "n" "new" "Create a new skill"
        Adopt: Skills "&" "adopt" "Adopt: merge duplicate copies into one that every agent loads, and find where each came from"
        Sets: Skills "=" "sets" "Sets: have the marked skills load only in some projects, or choose this project's sets"
        UpdateAll: Skills "P" "update all" "Update every installed skill"
        Restore: Skills "" "restore" "Restore: bring the project's skills to what its lock names"
        Export: Skills "" "export" "Export your own skills, edits and learnings for another machine"
        RestoreFrom: Skills "" "import" "Restore from a file that was exported on another machine"
        Pipelines: Skills "w" "pipelines" "Wave: preflight the pipelines, or provision a step"
        Policy: Optimize "V" "git policy" "SpecMem: switch between ignoring and sharing artifacts in git"
        Build: Optimize "B" "build" "SpecMem: build the agent memory"
        NextScreen: Move ">" "screen" "Go to the next screen"
        PreviousScreen: Move "<" "screen" "Go to the previous screen"
        Actions: General ":" "actions" "List what can be done with what is selected"
        Undo: General "u" "undo" "Undo the last change, or list the past ones"
        Results: General "W" "ready" "Show what finished work has brought"
        Cancel: General "ctrl-x" "cancel" "Cancel work that is going on"
        Help: General "? f1" "help" "Show this help"
        Refresh: General "f5 ctrl-r ctrl-l" "refresh" "Look at the disk again, and repaint"
        Demo: General "" "demo" "Open the demo, or leave it"
        Suspend: General "ctrl-z" "suspend" "Suspend to the shell"
        Quit: General "q ctrl-c" "quit" "Quit"
    }
}

/// Anything that the user can ask for. It displays as its name in the settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Action {
    #[strum(transparent)]
    Movement(Movement),
    #[strum(transparent)]
    ListAction(ListAction),
    #[strum(transparent)]
    LearningAction(LearningAction),
    #[strum(transparent)]
    SkillsAction(SkillsAction),
    #[strum(transparent)]
    AppAction(AppAction),
}

impl Action {
    /// Every action, by topic.
    pub fn all() -> Vec<Self> {
        let mut all: Vec<Self> = Movement::iter().map(Self::from).collect();
        all.extend(ListAction::iter().map(Self::from));
        all.extend(LearningAction::iter().map(Self::from));
        all.extend(SkillsAction::iter().map(Self::from));
        all.extend(AppAction::iter().map(Self::from));
        all.sort_by_key(|action| action.row().topic);
        all
    }

    pub fn row(self) -> Row {
        match self {
            Self::Movement(action) => action.row(),
            Self::ListAction(action) => action.row(),
            Self::LearningAction(action) => action.row(),
            Self::SkillsAction(action) => action.row(),
            Self::AppAction(action) => action.row(),
        }
    }
}
