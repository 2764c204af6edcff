//! Remedies in the browser's words, with the keys that are in force.

use super::keymap::{AppAction, Keymap, SkillsAction};
use crate::{
    core::{
        change::Note,
        sys::{error::Error, remedy::Remedy},
    },
    tui::keymap::{LearningAction, ListAction},
};

pub fn words(remedy: &Remedy, keys: &Keymap) -> String {
    match remedy {
        Remedy::Advice(advice) => advice.to_string(),
        Remedy::GiveCapabilities(_) => format!(
            "{} switches capabilities on.",
            keys.key(AppAction::Capabilities)
        ),
        Remedy::MoveOrLink { root, agent } => format!(
            "Move it into {root}, or link it there with {} in the view {agent}.",
            keys.key(SkillsAction::Toggle)
        ),
        Remedy::InstallInProject(Some(name)) => format!(
            "Install {name} to the project with {}.",
            keys.key(AppAction::Install)
        ),
        Remedy::InstallInProject(None) => format!(
            "Install it to the project with {}.",
            keys.key(AppAction::Install)
        ),
        Remedy::ReviewCandidate(_) => format!(
            "A candidate waits; {} offers to review it.",
            keys.key(SkillsAction::Optimize)
        ),
        Remedy::ListSkills => format!(
            "{} filters the skills, and {} searches them.",
            keys.key(ListAction::Filter),
            keys.key(AppAction::Search)
        ),
        Remedy::DraftTasks => format!(
            "{} offers to have a model draft tasks.",
            keys.key(SkillsAction::Optimize)
        ),
        // These need no hint, since the sheet that shows them has a key that allows the path.
        Remedy::AllowLink(_) | Remedy::AllowFile(_) => String::new(),
        Remedy::UseKeptCopy => format!(
            "The copy that was fetched earlier is in Sources ({}).",
            keys.key(AppAction::Install)
        ),
        Remedy::ShowActivity => format!("{} shows what happened.", keys.key(AppAction::Usage)),
        Remedy::KeepTrigger => format!(
            "{} keeps the request as a test, to try a new description on.",
            keys.key(SkillsAction::Evaluate)
        ),
        Remedy::ShareTests => format!(
            "{} puts it into the skill.",
            keys.key(SkillsAction::ShareTests)
        ),
        Remedy::ListSections => format!("{} lists its sections.", keys.key(SkillsAction::Split)),
        Remedy::BenchSplit => format!(
            "A bench ({}) against before-split shows whether that hurts.",
            keys.key(SkillsAction::Bench)
        ),
        Remedy::PackAnyway => {
            "Change that, or ignore upload-refused in the project's .skilldeck.toml.".into()
        }
        Remedy::AllowCommands => "The bench's form can allow commands.".into(),
        Remedy::StartTriggers => format!("{} starts a set.", keys.key(SkillsAction::Evaluate)),
        Remedy::GuessTriggers => {
            "Install an agent, set up a model, or choose the guess from words.".into()
        }
        Remedy::SendDescriptions => {
            format!(
                "{} in Budget or the Doctor has Codex send them.",
                keys.key(ListAction::Check)
            )
        }
        Remedy::RunTriggerSet => {
            format!("{} runs a trigger set.", keys.key(SkillsAction::Evaluate))
        }
        Remedy::MeasureOnTasks => "A bench would show whether it helps.".into(),
        Remedy::ShowDetails => "The details tab says more.".into(),
        Remedy::CompareAgents => "The details tab tells what each agent makes of it.".into(),
        Remedy::LinkIn => format!("{} links it in for trying.", keys.key(SkillsAction::LinkIn)),
        Remedy::Enable => format!("{} switches it on.", keys.key(SkillsAction::Toggle)),
        Remedy::ChooseOneAgent => format!(
            "{} chooses one agent; {} takes a skill away from all, and can be undone.",
            keys.key(AppAction::View),
            keys.key(SkillsAction::Remove)
        ),
        Remedy::CorrectRoot => {
            "Correct the path in the settings, or where skilldeck was started.".into()
        }
        Remedy::Adopt => format!(
            "{} makes one copy of each skill, which every agent loads.",
            keys.key(AppAction::Adopt)
        ),
        Remedy::AdoptInProject => {
            "Choose whose skills to adopt: your own, or the project's.".into()
        }
        Remedy::AdoptFromPlugin => format!(
            "Mark the ones that you want. {} installs them, and switches the plugin off.",
            keys.key(AppAction::Adopt)
        ),
        Remedy::ChooseCopy => format!("{} settles them hunk by hunk.", keys.key(AppAction::Adopt)),
        Remedy::ManageSets => format!(
            "{} shows the sets, and has this project use one.",
            keys.key(AppAction::Sets)
        ),
        Remedy::CutCatalog => format!(
            "{} shows the cost of each skill, and can lower the unused ones.",
            keys.key(AppAction::Catalog)
        ),
        Remedy::CheckAndRepair => format!(
            "The details tab names the line, and {} repairs what it safely can.",
            keys.key(ListAction::Check)
        ),
        Remedy::AddFrontmatter => format!(
            "Start the file with a name and a description between two --- lines; {} adds them.",
            keys.key(ListAction::Check)
        ),
        Remedy::RemoveLeadingLines => format!(
            "Remove the blank lines above the first ---; {} does.",
            keys.key(ListAction::Check)
        ),
        Remedy::QuoteValue => format!(
            "Put the value in quotes; {} does where that is safe.",
            keys.key(ListAction::Check)
        ),
        Remedy::QuoteMetadata => format!(
            "Make metadata a map of strings; {} quotes numbers and booleans.",
            keys.key(ListAction::Check)
        ),
        Remedy::AddName => format!(
            "Add a name that equals the folder's; {} does.",
            keys.key(ListAction::Check)
        ),
        Remedy::AddDescription => format!("{} adds one.", keys.key(ListAction::Check)),
        Remedy::RepairMemory => {
            format!("{} repairs the file.", keys.key(LearningAction::FixMemory))
        }

        Remedy::MoveLearningsUp => format!(
            "Move the learnings up with {} in the Memory pane, or delete the higher file.",
            keys.key(LearningAction::MoveLearning)
        ),
        Remedy::NameOneLearning => "Select the learning in the Memory pane.".into(),
        Remedy::ListCommits => format!("{} lists its commits.", keys.key(LearningAction::History)),
        Remedy::ListInbox => format!("{} lists them.", keys.key(AppAction::Inbox)),
        Remedy::ReplaceLoader => format!(
            "{} puts in a loader that Claude Code allows.",
            keys.key(LearningAction::FixMemory)
        ),
        Remedy::AddLoaderOrHook => format!(
            "{} offers a loader for this skill, or the hook for all.",
            keys.key(LearningAction::Delivery)
        ),
        Remedy::UseHook => format!(
            "The hook delivers learnings without an edit; {} installs it.",
            keys.key(LearningAction::Delivery)
        ),
        Remedy::RenameOrUseHook => format!(
            "Rename the skill's folder, or install the hook with {}.",
            keys.key(LearningAction::Delivery)
        ),
        Remedy::ReinstallHook => format!(
            "Put skilldeck on PATH, or install the hook again with {}.",
            keys.key(LearningAction::Delivery)
        ),
        Remedy::AllowHooksOrCopy => format!(
            "Change that setting, or copy a skill's learnings into it with {}.",
            keys.key(LearningAction::Delivery)
        ),
        Remedy::CopyLearningsIn => format!(
            "{} copies the learnings into the skill as they are now.",
            keys.key(LearningAction::FixMemory)
        ),
        Remedy::SetUpDelivery => format!(
            "Press {} to set that up.",
            keys.key(LearningAction::FixMemory)
        ),
        Remedy::ListSource => {
            "Give the source without a folder or a skill's name to see what it holds.".into()
        }
        Remedy::ForceInvalid => "Forcing installs it all the same.".into(),
        Remedy::ForceOverOwnFolder => format!(
            "Forcing replaces it, and {} can bring it back.",
            keys.key(AppAction::Undo)
        ),
        Remedy::ForceOverOtherSource => {
            "Another name installs this one beside it, and forcing replaces it.".into()
        }
        Remedy::ForceLink => {
            "Remove that one, and install again, to have the new copy linked.".into()
        }
        Remedy::UpdateOrForce => format!(
            "{} merges them with the new version; forcing replaces them.",
            keys.key(SkillsAction::Update)
        ),
        Remedy::InstallToTrack => format!(
            "Install it over itself with {}, and it can be updated from then on.",
            keys.key(AppAction::Install)
        ),
        Remedy::StartLock => format!(
            "Installing a skill to the project with {} starts one.",
            keys.key(AppAction::Install)
        ),
        Remedy::Update => format!("{} gets the newest.", keys.key(SkillsAction::Update)),
        Remedy::InstallAs => "Install it by itself, under another name.".into(),
        Remedy::Restore => format!(
            "{} in the Doctor brings an unedited copy to the locked version, and keeps an edited one.",
            keys.key(ListAction::Check)
        ),
        Remedy::RestoreFor(agent) => format!("Restoring in the view {agent} links them for it."),
        Remedy::RestoreNewest => {
            "Nothing is installed in its place, unless you take the newest.".into()
        }
        Remedy::ListSources => format!("{} shows them.", keys.key(AppAction::Install)),
        Remedy::SettleConflict => format!(
            "It is untouched. {} asks which side to keep.",
            keys.key(SkillsAction::Update)
        ),
        Remedy::RemoveListedSkill => "Only a skill that lies in a root can be removed.".into(),
        Remedy::DownloadModel => format!(
            "The help, on {}, offers to download a sound copy.",
            keys.key(AppAction::Help)
        ),
        Remedy::UndoOwnChanges => format!(
            "{} takes back changes made here.",
            keys.key(AppAction::Undo)
        ),
        Remedy::UndoPartialChange => format!(
            "Part of the change was made. Once the cause is gone, {} takes it back.",
            keys.key(AppAction::Undo)
        ),
        Remedy::ForgetStep => "Forgetting this step lets you reach those before it.".into(),
    }
}

/// Joins an error's remedies into one hint, which is empty if there are none.
pub fn for_error(error: &Error, keys: &Keymap) -> String {
    let sentences: Vec<_> = error
        .remedies
        .iter()
        .map(|remedy| words(remedy, keys))
        .collect();
    sentences.join(" ")
}

/// A plan's note, with what to do about it.
pub fn note(note: &Note, keys: &Keymap) -> String {
    match &note.remedy {
        Some(remedy) => format!("{} {}", note.text, words(remedy, keys)),
        None => note.text.clone(),
    }
}
