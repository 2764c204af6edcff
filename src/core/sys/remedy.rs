//! What the user can do about an error, a problem or a status.
//!
//! The core never names a command, a flag or a key. It gives a `Remedy`, and each front end words that in its own
//! terms: see `cli/remedies.rs` and `tui/remedies.rs`.

use std::{borrow::Cow, path::PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remedy {
    /// Whole sentences that need nothing of skilldeck, and so read the same in every front end.
    Advice(Cow<'static, str>),
    /// Look through the skills, or search them.
    ListSkills,
    /// Look at what happened with the skills.
    ShowActivity,
    /// Keep a request as a trigger, and reword the description for it.
    KeepTrigger,
    /// Put the privately kept triggers and tasks into the skill.
    ShareTests,
    /// Read the skill's details.
    ShowDetails,
    /// See what each agent makes of the skill.
    CompareAgents,
    /// Give these capabilities.
    GiveCapabilities(Vec<String>),
    /// Move the skill into this root, or link it for this agent.
    MoveOrLink { root: String, agent: String },
    /// Link a repository's skill into the user's folders.
    LinkIn,
    /// Switch the skill on.
    Enable,
    /// Switch the skill in one agent only, or remove it.
    ChooseOneAgent,
    /// Correct the path of an extra root.
    CorrectRoot,
    /// Make the copies of a skill one, which every agent loads.
    Adopt,
    /// Adopt the project's skills, and not the user's.
    AdoptInProject,
    /// Adopt the wanted skills of a plugin, which switches the plugin off.
    AdoptFromPlugin,
    /// Keep one of the copies that disagree, or settle them hunk by hunk.
    ChooseCopy,
    /// See the sets, and use or change one.
    ManageSets,
    /// Make the catalogue smaller.
    CutCatalog,
    /// Check the file, and have it repaired.
    CheckAndRepair,
    /// Give the file a frontmatter, which a repair can do.
    AddFrontmatter,
    /// Remove the lines above the frontmatter, which a repair can do.
    RemoveLeadingLines,
    /// Quote a YAML value, which a repair can often do.
    QuoteValue,
    /// Quote the values under `metadata`, which a repair can do.
    QuoteMetadata,
    /// Add a name, which a repair can do.
    AddName,
    /// Add a description, which a repair can do.
    AddDescription,
    /// Have the memory file repaired.
    RepairMemory,
    /// Move masked learnings into the tier that wins.
    MoveLearningsUp,
    /// Say more exactly which learning is meant.
    NameOneLearning,
    /// Look at the memory file's commits.
    ListCommits,
    /// Look at the inbox.
    ListInbox,
    /// Put skilldeck's loader in the place of a refused one.
    ReplaceLoader,
    /// Give the skill a loader, or install the hook.
    AddLoaderOrHook,
    /// Install the hook, which needs no edit of the skill.
    UseHook,
    /// Rename the skill's folder, or install the hook.
    RenameOrUseHook,
    /// Put skilldeck on PATH, or install the hook again.
    ReinstallHook,
    /// Change the setting that turns hooks off, or copy the learnings into the skills.
    AllowHooksOrCopy,
    /// Copy the learnings into the skill's text, or bring the copy there up to date.
    CopyLearningsIn,
    /// Do whatever would make a skill's learnings arrive.
    SetUpDelivery,
    /// Look at what the source holds.
    ListSource,
    /// Install an invalid skill all the same.
    ForceInvalid,
    /// Replace a folder that skilldeck did not install.
    ForceOverOwnFolder,
    /// Replace a skill from another source.
    ForceOverOtherSource,
    /// Replace what stands in a link's way.
    ForceLink,
    /// Update the skill to keep one's edits, or replace them.
    UpdateOrForce,
    /// Install the skill over itself, so that its source is recorded.
    InstallToTrack,
    /// Install a skill in the project. It has the name where the skill is missing altogether.
    InstallInProject(Option<String>),
    /// Install a skill in the project, which starts a lock.
    StartLock,
    /// Update the skill.
    Update,
    /// Install a skill under another name.
    InstallAs,
    /// Bring the project's skills to what its lock names.
    Restore,
    /// Restore with links for this agent.
    RestoreFor(String),
    /// Let a source's newest version stand in for a pinned one.
    RestoreNewest,
    /// Look at the list of sources.
    ListSources,
    /// Agree to writes at this place outside the project.
    AllowLink(PathBuf),
    /// Ask for this private file by name.
    AllowFile(PathBuf),
    /// Install from the copy of the source that was kept.
    UseKeptCopy,
    /// Choose a side in an update's conflict.
    SettleConflict,
    /// Choose a skill that lies in a root.
    RemoveListedSkill,
    /// Review the candidate that waits in this file.
    ReviewCandidate(PathBuf),
    /// Name the file of a skill's tasks, or have some drafted.
    DraftTasks,
    /// Look at the skill's sections.
    ListSections,
    /// Compare the skill with what it was before a section moved out.
    BenchSplit,
    /// Change what Claude's upload refuses, or pack the skill all the same.
    PackAnyway,
    /// Allow the tasks' own commands, and a shell for the agent.
    AllowCommands,
    /// Start a trigger set from one's requests, or have one drafted.
    StartTriggers,
    /// Install an agent, or make do with the ranking's guess.
    GuessTriggers,
    /// Have Codex send descriptions.
    SendDescriptions,
    /// Run the file as a trigger set.
    RunTriggerSet,
    /// Measure a candidate on the skill's tasks.
    MeasureOnTasks,
    /// Download the model for search by meaning again.
    DownloadModel,
    /// Use undo, since git has no history.
    UndoOwnChanges,
    /// Undo a change that stopped halfway.
    UndoPartialChange,
    /// Drop a change that cannot be undone from the journal.
    ForgetStep,
}

impl From<&'static str> for Remedy {
    fn from(advice: &'static str) -> Self {
        Self::Advice(advice.into())
    }
}

impl From<String> for Remedy {
    fn from(advice: String) -> Self {
        Self::Advice(advice.into())
    }
}
