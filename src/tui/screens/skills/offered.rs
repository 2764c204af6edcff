//! What can be done on the Skills screen just now.

use super::{SkillsScreen, detail::Detail, layout::Pane};
use crate::{
    core::{
        agent::{Scope, placement::Destination},
        inspect::deck::options::Flip,
        learn::{delivery::Fix, status::MemoryStatus},
    },
    tui::{
        app::App,
        keymap::{
            AppAction, LearningAction, ListAction, Movement, OfferedAction, SkillsAction, offer,
            offer_in_menu,
        },
        messages::Tab,
        screens::{Offered, Screen},
    },
};

const WHILE_FILTERING: [(&str, &str); 4] = [
    ("enter", "keep"),
    ("esc", "clear"),
    ("↑↓", "move"),
    ("tags:", "status:disabled agent:codex source:name is:unused"),
];

pub fn by(screen: &SkillsScreen, app: &App) -> Offered {
    if screen.tree.is_typing {
        return Offered::WhileTyping(&WHILE_FILTERING);
    }
    let mut actions = match (&screen.detail, screen.focus) {
        (_, Pane::Skills) if !screen.tree.marked.is_empty() => for_marked(),
        (None, _) => for_no_skill(screen),
        (Some(detail), Pane::Skills) if detail.skill.is_uninstalled() => for_author(detail),
        (Some(detail), Pane::Skills) => for_skill(app, detail),
        (Some(detail), Pane::Prompt) => for_prompt(screen, detail),
        (Some(detail), Pane::Memory) => for_memory(screen, detail),
        (Some(detail), Pane::Optimization) => for_optimization(detail),
    };
    if screen.has_something_to_leave() {
        actions.push(offer(Movement::Back, "back", "Go back"));
    } else if !screen.shows_agenda && !app.concerns.is_empty() {
        actions.push(offer(
            Movement::Back,
            "what needs you",
            "Show what needs you",
        ));
    }
    Offered::Actions(actions)
}

fn for_no_skill(screen: &SkillsScreen) -> Vec<OfferedAction> {
    let mut actions = Vec::new();
    if screen.tree.selected_group().is_some() {
        actions.push(offer(
            ListAction::Mark,
            "mark",
            "Mark these skills, to act on them together",
        ));
    }
    actions.extend([
        offer(
            AppAction::Install,
            "install",
            "Install skills from a source",
        ),
        offer(AppAction::New, "new", "Write a new skill"),
    ]);
    actions
}

fn for_marked() -> Vec<OfferedAction> {
    vec![
        offer(
            ListAction::Mark,
            "mark",
            "Mark this one too, or take its mark off",
        ),
        offer(ListAction::MarkAll, "all", "Mark all that are shown"),
        offer(SkillsAction::Toggle, "off or on", "Switch them off, or on"),
        offer(
            AppAction::Sets,
            "set",
            "Have them load only in some projects",
        ),
        offer_in_menu(
            AppAction::Adopt,
            "Merge their copies into one that every agent loads",
        ),
        offer_in_menu(SkillsAction::Review, "Review what they reach"),
        offer_in_menu(SkillsAction::Update, "Look for updates of them"),
        offer_in_menu(
            SkillsAction::MoveSkill,
            "Move them between the project and your own folders",
        ),
        offer_in_menu(SkillsAction::Remove, "Remove them"),
    ]
}

/// What is amiss with a skill comes before what can always be done.
fn for_skill(app: &App, detail: &Detail) -> Vec<OfferedAction> {
    let skill = &detail.skill;
    let options = &detail.options;
    let is_grave = app.insights.reach.found_in(skill).is_grave;
    let mut actions = Vec::new();
    if is_grave {
        actions.push(offer(
            SkillsAction::Review,
            "review",
            "Review its grave facts",
        ));
    }
    actions.extend(repairs(detail));
    if options.has_copies {
        actions.push(offer(
            AppAction::Adopt,
            "merge copies",
            "Merge its copies, and those of your other skills",
        ));
    }
    actions.extend([
        offer(
            ListAction::Filter,
            "filter",
            "Find another skill by its name",
        ),
        offer_in_menu(
            SkillsAction::ShowDetails,
            "See which agents load it, and why",
        ),
    ]);
    if app.insights.uses(skill).is_some_and(|uses| uses.count > 0) {
        actions.push(offer_in_menu(
            AppAction::Usage,
            "See what happened when it was used",
        ));
    }
    actions.push(offer(
        LearningAction::AddLearning,
        "add learning",
        "Teach it a rule of yours, as a learning",
    ));
    if detail.has_memory() {
        actions.push(offer(
            LearningAction::EditLearnings,
            "edit learnings",
            "Edit its learnings",
        ));
    }
    actions.extend(run(detail));
    actions.extend(switch(options.flip));
    if !is_grave {
        actions.push(offer_in_menu(
            SkillsAction::Review,
            "See what it reaches: hosts, scripts and downloads",
        ));
    }
    if options.is_tracked {
        actions.push(offer_in_menu(SkillsAction::Update, "Look for an update"));
    }
    if options.is_users {
        actions.push(offer_in_menu(
            SkillsAction::Optimize,
            "Edit, test or improve it",
        ));
    }
    if options.is_users && skill.scope() == Scope::User {
        actions.push(offer_in_menu(
            AppAction::Sets,
            "Have it load only in some projects",
        ));
    }
    if options.is_users {
        actions.push(offer_in_menu(SkillsAction::Remove, "Remove it"));
    }
    actions
}

fn switch(flip: Option<Flip>) -> Option<OfferedAction> {
    let (word, sentence) = match flip? {
        Flip::On => ("switch on", "Switch it on"),
        Flip::Off(Destination::User) => (
            "off in all projects",
            "Switch it off, for all your projects or for this one",
        ),
        Flip::Off(Destination::Project) => {
            ("off in this project", "Switch it off for this project")
        }
    };
    Some(offer(SkillsAction::Toggle, word, sentence))
}

fn repairs(detail: &Detail) -> Vec<OfferedAction> {
    let mut actions = Vec::new();
    if detail.options.can_be_repaired {
        actions.push(offer(ListAction::Check, "repair", "Repair its file"));
    }
    match detail
        .memory_status
        .as_ref()
        .ok()
        .and_then(MemoryStatus::needed_fix)
    {
        Some(Fix::GiveTrust) => actions.push(offer_in_menu(
            LearningAction::FixMemory,
            "See which agents still wait for you to trust the hooks",
        )),
        Some(_) => actions.push(offer(
            LearningAction::FixMemory,
            "deliver learnings",
            "Make its learnings reach your agents",
        )),
        None => {}
    }
    actions
}

fn run(detail: &Detail) -> Option<OfferedAction> {
    let has_commands = detail
        .prompt
        .as_ref()
        .is_ok_and(|prompt| !prompt.pending().is_empty());
    has_commands.then(|| {
        offer(
            SkillsAction::Run,
            "run",
            "Run its commands, to see what the model gets",
        )
    })
}

fn for_author(detail: &Detail) -> Vec<OfferedAction> {
    let mut actions = repairs(detail);
    actions.extend([
        offer(
            ListAction::Filter,
            "filter",
            "Find another skill by its name",
        ),
        offer(SkillsAction::OpenEditor, "edit", "Open it in your editor"),
        offer(
            SkillsAction::LinkIn,
            "link in",
            "Link it into your own folders, to try it",
        ),
        offer_in_menu(SkillsAction::ShowDetails, "See its problems and details"),
        offer_in_menu(
            SkillsAction::Review,
            "See what it reaches: hosts, scripts and downloads",
        ),
        offer(SkillsAction::Optimize, "improve", "Test or improve it"),
        offer_in_menu(SkillsAction::Split, "Shorten it, by moving a section out"),
        offer_in_menu(SkillsAction::Pack, "Pack it for upload"),
    ]);
    actions
}

fn for_prompt(screen: &SkillsScreen, detail: &Detail) -> Vec<OfferedAction> {
    let mut actions = vec![offer(ListAction::NextTab, "tab", "Show the next tab")];
    if screen.prompt.tab == Tab::Files {
        actions.push(offer(Movement::Open, "read", "Read this file"));
    }
    actions.extend(run(detail));
    actions.extend([
        offer(SkillsAction::OpenEditor, "editor", "Open it in your editor"),
        offer(ListAction::Copy, "copy", "Copy what is shown"),
        offer_in_menu(SkillsAction::Arguments, "Try it with arguments"),
        offer_in_menu(AppAction::View, "See it as one agent does"),
        offer(SkillsAction::Zoom, "zoom", "Zoom this pane"),
    ]);
    if detail.optimization.best().is_some() {
        actions.push(offer_in_menu(
            SkillsAction::ShowOptimized,
            "Switch between its source and its optimized text",
        ));
    }
    actions
}

fn for_memory(screen: &SkillsScreen, detail: &Detail) -> Vec<OfferedAction> {
    let mut actions = vec![
        offer(LearningAction::AddLearning, "add", "Add a learning"),
        offer(
            LearningAction::EditLearnings,
            "edit",
            "Edit these learnings",
        ),
    ];
    actions.extend(repairs(detail));
    if screen.memory.selected(detail).is_some() {
        actions.extend([
            offer(
                LearningAction::RemoveLearning,
                "remove",
                "Remove this learning",
            ),
            offer(
                LearningAction::MoveLearning,
                "move",
                "Move this learning between the project and your own",
            ),
            offer_in_menu(LearningAction::History, "See this file's history in git"),
        ]);
    }
    actions.push(offer_in_menu(
        LearningAction::Delivery,
        "Choose how learnings reach your agents",
    ));
    actions
}

fn for_optimization(detail: &Detail) -> Vec<OfferedAction> {
    let mut actions = Vec::new();
    if detail.results().is_some() {
        actions.push(offer(Movement::Open, "open", "See this task's runs"));
    }
    if detail.latest.as_ref().is_ok_and(|latest| latest.has_tasks) {
        actions.push(offer(
            SkillsAction::Bench,
            "bench",
            "Measure it on its tasks",
        ));
    }
    actions.extend([
        offer(
            SkillsAction::Optimize,
            "improve",
            "Edit, test or improve it",
        ),
        offer(
            SkillsAction::Evaluate,
            "triggers",
            "See whether your agent loads it for the right requests",
        ),
        offer_in_menu(SkillsAction::Split, "Shorten it, by moving a section out"),
    ]);
    if detail.optimization.best().is_some() {
        actions.push(offer(
            SkillsAction::ShowOptimized,
            "optimized text",
            "Switch between its source and its optimized text",
        ));
    }
    actions
}
