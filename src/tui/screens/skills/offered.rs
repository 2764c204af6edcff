//! Which keys the footer offers on the Skills screen.

use super::{SkillsScreen, layout::Pane};
use crate::tui::{
    keymap::{
        Action,
        AppAction::{
            Adopt, Build, Doctor, Inbox, Install, New, NextScreen, Policy, Quit, Search, Sets,
            Undo, View,
        },
        LearningAction::{
            AddLearning, Delivery, EditLearnings, FixMemory, History, MoveLearning, RemoveLearning,
        },
        ListAction::{Check, Copy, Filter, Mark, MarkAll, NextTab, Sort},
        Movement::{Back, Open},
        SkillsAction::{
            Arguments, Bench, CopyPath, Evaluate, LinkIn, MoveSkill, OpenEditor, Optimize, Pack,
            Remove, Run, ShowOptimized, Split, Toggle, Update, Zoom,
        },
    },
    messages::Tab,
    screens::{Offered, skills::detail::Detail},
};

const WHILE_FILTERING: [(&str, &str); 4] = [
    ("enter", "keep"),
    ("esc", "clear"),
    ("↑↓", "move"),
    ("tags:", "status:shadowed agent:codex source:name is:unused"),
];

/// Lists actions of any kind.
macro_rules! actions {
    ($($action:expr),*) => { vec![$(Action::from($action)),*] };
}

/// The keys that matter most in the screen's present state.
pub fn by(screen: &SkillsScreen) -> Offered {
    if screen.tree.is_typing {
        return Offered::WhileTyping(&WHILE_FILTERING);
    }
    let Some(detail) = &screen.detail else {
        return Offered::actions(actions![Install, New, Filter, View, Doctor, Undo, Quit]);
    };
    let mut actions = match screen.focus {
        Pane::Skills if !screen.tree.marked.is_empty() => {
            actions![
                Mark, MarkAll, Sets, Toggle, Update, Adopt, MoveSkill, Remove, Check, Back
            ]
        }
        Pane::Skills if detail.skill.is_uninstalled() => {
            actions![
                Filter, LinkIn, OpenEditor, Check, Split, Pack, Bench, Optimize, NextScreen,
                Search, NextTab, Undo, Quit
            ]
        }
        Pane::Skills => actions![
            Filter,
            AddLearning,
            EditLearnings,
            Run,
            FixMemory,
            Install,
            NextScreen,
            Toggle,
            Sort,
            Search,
            Optimize,
            Bench,
            View,
            NextTab,
            Undo,
            Quit
        ],
        Pane::Prompt if screen.prompt.tab == Tab::Files => {
            actions![Open, OpenEditor, NextTab, CopyPath, Zoom, Back]
        }
        Pane::Prompt => actions![
            NextTab,
            Run,
            Arguments,
            OpenEditor,
            Copy,
            ShowOptimized,
            View,
            Zoom,
            Back
        ],
        Pane::Memory => actions![
            AddLearning,
            EditLearnings,
            FixMemory,
            RemoveLearning,
            MoveLearning,
            History,
            Delivery,
            Inbox,
            Undo,
            Zoom
        ],
        Pane::Optimization => {
            actions![
                Open,
                Bench,
                Optimize,
                Split,
                ShowOptimized,
                Evaluate,
                Policy,
                Build,
                Undo,
                Zoom
            ]
        }
    };
    actions.retain(|action| applies(*action, screen.focus, detail));
    Offered::actions(actions)
}

/// Whether an action would have anything to act on.
fn applies(action: Action, focus: Pane, detail: &Detail) -> bool {
    match action {
        Action::SkillsAction(Run) => detail
            .prompt
            .as_ref()
            .is_ok_and(|prompt| !prompt.pending().is_empty()),
        Action::LearningAction(FixMemory) => detail
            .memory_status
            .as_ref()
            .is_ok_and(|status| status.needed_fix().is_some()),
        Action::SkillsAction(ShowOptimized) => {
            focus == Pane::Optimization || detail.optimization.best().is_some()
        }
        Action::Movement(Open) if focus == Pane::Optimization => detail.results().is_some(),
        _ => true,
    }
}
