//! The two lists of actions: the few that apply just now, and the help, which has all and can be searched.

use crate::{
    core::inspect::{agenda::Concern, deck::other_tools::OtherTool},
    tui::{
        app::App,
        dialogs::{Item, Menu},
        keymap::{Action, AppAction, LearningAction, OfferedAction, SkillsAction},
        messages::ScreenName,
        step::Step,
        text::span,
        theme,
    },
};

/// How many of an action's keys show.
const KEYS_SHOWN: usize = 2;

/// The keys that a menu needs for itself.
const KEYS_OF_A_MENU: [&str; 7] = ["enter", "tab", "esc", "j", "k", "q", "space"];

/// While what needs the user is shown, that comes first.
pub fn choose_action(
    app: &App,
    concerns: &[Concern],
    subject: &str,
    offered: Vec<OfferedAction>,
) -> Step {
    let mut items = Vec::new();
    for concern in concerns {
        let line = [
            span(&format!("{:7}", "●"), theme::QUIET),
            span(&concern.sentence(), theme::tone(concern.tone())),
        ];
        items.push(Item::new(line).step(Step::SeeTo(concern.clone())));
    }
    for OfferedAction {
        action, sentence, ..
    } in offered
    {
        let key = app.keymap.keys(action).next().unwrap_or_default();
        let item = Item::new([
            span(&format!("{key:7}"), theme::KEY),
            span(&sentence, theme::PLAIN),
        ])
        .step(Step::Act(action));
        items.push(if KEYS_OF_A_MENU.contains(&key) {
            item
        } else {
            item.with_key(key)
        });
    }
    let elsewhere = [
        span(&" ".repeat(7), theme::KEY),
        span("Go to another screen", theme::QUIET),
    ];
    items.push(Item::new(elsewhere).step(choose_screen(app)));
    let help_key = app.keymap.key(AppAction::Help);
    let more = [
        span(&format!("{help_key:7}"), theme::KEY),
        span("Search all that can be done", theme::QUIET),
    ];
    items.push(
        Item::new(more)
            .step(Step::act(AppAction::Help))
            .with_key(help_key),
    );
    Step::open(Menu::new(subject, "do it", items))
}

fn choose_screen(app: &App) -> Step {
    let item = |screen: ScreenName| {
        let purpose = match screen {
            ScreenName::Skills => "your skills, and what the model gets of each",
            ScreenName::Activity => "what happened when they were used",
            ScreenName::Budget => "what they cost in every conversation",
            ScreenName::Learnings => "your corrections",
            ScreenName::Sources => "skills to install",
            ScreenName::Doctor => "what is wrong",
        };
        Item::keyed(
            app.keymap.key(screen.action()),
            &format!("{screen:10}"),
            purpose,
            Step::Show(screen),
        )
    };
    Step::open(Menu::new("Go to", "go", ScreenName::ALL.map(item)))
}

pub fn open(app: &App, offered: Vec<OfferedAction>) -> Step {
    let item = |heading: &str, action: Action, words: &str| {
        let keys: Vec<_> = app.keymap.keys(action).take(KEYS_SHOWN).collect();
        let line = [
            span(&format!("{heading:10}"), theme::QUIET),
            span(&format!("{:16}", keys.join(" ")), theme::KEY),
            span(words, theme::PLAIN),
        ];
        Item::new(line)
            .step(Step::Act(action))
            .named(action.row().short)
            .also_found_by(other_words(action))
    };
    let mut items = Vec::new();
    for here in &offered {
        items.push(item("Here", here.action, &here.sentence).also_found_by(here.action.row().help));
    }
    let tools = app
        .snapshot
        .as_ref()
        .map(|snapshot| snapshot.deck.other_tools)
        .unwrap_or_default();
    for action in Action::all() {
        if offered.iter().any(|here| here.action == action) {
            continue;
        }
        let row = action.row();
        let general = item(&row.topic.to_string(), action, row.help);
        let is_of_absent_tool = tool_of(action).is_some_and(|tool| !tools.contains(tool));
        items.push(if is_of_absent_tool {
            general.only_when_searched()
        } else {
            general
        });
    }
    Step::open(Menu::new("Help", "run it", items).searchable())
}

fn tool_of(action: Action) -> Option<OtherTool> {
    match action {
        Action::AppAction(AppAction::Policy | AppAction::Build)
        | Action::SkillsAction(SkillsAction::ShowOptimized) => Some(OtherTool::SpecMem),
        Action::AppAction(AppAction::ProjectContext) => Some(OtherTool::SpecWeave),
        Action::AppAction(AppAction::Pipelines) => Some(OtherTool::Wave),
        Action::AppAction(AppAction::Capabilities) => Some(OtherTool::Mewbo),
        _ => None,
    }
}

/// What people type when they look for an action, beside the words of its own help.
fn other_words(action: Action) -> &'static str {
    match action {
        Action::AppAction(AppAction::Adopt) => {
            "duplicates dedupe deduplicate combine consolidate sync drifted clean up"
        }
        Action::AppAction(AppAction::Sets) => "per-project groups profiles only here",
        Action::AppAction(AppAction::Catalog) => {
            "tokens context size expensive too many unused descriptions"
        }
        Action::AppAction(AppAction::Usage) => {
            "history usage conversations transcripts objections failed logs fired"
        }
        Action::AppAction(AppAction::Doctor) => "problems errors warnings broken health",
        Action::AppAction(AppAction::Install) => "add download get browse marketplace github",
        Action::AppAction(AppAction::UpdateAll) | Action::SkillsAction(SkillsAction::Update) => {
            "upgrade pull merge outdated"
        }
        Action::AppAction(AppAction::Undo) => "revert rollback mistake",
        Action::AppAction(AppAction::View) => "claude codex gemini opencode copilot cursor pi host",
        Action::AppAction(AppAction::Export) => "backup sync laptop",
        Action::AppAction(AppAction::Quit) => "exit close",
        Action::SkillsAction(SkillsAction::Review) => {
            "safety unsafe security secure trust audit malicious risky dangerous grave facts"
        }
        Action::SkillsAction(SkillsAction::Toggle) => "disable enable turn hide",
        Action::SkillsAction(SkillsAction::Remove) => "delete uninstall",
        Action::SkillsAction(SkillsAction::MoveSkill) => "projects global scope share team",
        Action::SkillsAction(SkillsAction::Bench) => "test prove measure compare evaluate",
        Action::SkillsAction(SkillsAction::Optimize) => "optimize better change prove",
        Action::SkillsAction(SkillsAction::ShowDetails) => {
            "not loaded missing shadowed skipped path info"
        }
        Action::LearningAction(LearningAction::AddLearning) => {
            "teach rule correction remember memory note"
        }
        Action::LearningAction(LearningAction::Delivery) => "install hooks",
        _ => "",
    }
}
