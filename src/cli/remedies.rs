//! Remedies in the command line's words. The library's hints use these words too.

use std::{fmt, sync::LazyLock};

use strum::IntoEnumIterator;

use crate::core::{
    change::Note,
    diagnose::doctor::PlacedProblem,
    remedy::Remedy,
    skill::problem::{Code, Problem},
    sys::{file, process},
};

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: &str = match self {
            Self::Advice(advice) => advice,
            Self::ListSkills => {
                "`skilldeck list` shows the skills, and `skilldeck search` finds one."
            }
            Self::DraftTasks => {
                "`bench SKILL --draft` has a model draft tasks, and --tasks names a file of them."
            }
            Self::ListSections => "`split SKILL` lists its sections.",
            Self::BenchSplit => "`bench SKILL --against before-split` shows whether that hurts.",
            Self::PackAnyway => {
                "Change that, or pack it all the same with --ignore upload-refused."
            }
            Self::AllowCommands => "--run allows the tasks' commands, and gives the agent a shell.",
            Self::RunTriggerSet => "`eval SKILL --queries FILE` runs a trigger set.",
            Self::MeasureOnTasks => {
                "The static score is no evidence either way. Add --tasks to measure the candidate."
            }
            Self::ShowDetails => "`skilldeck show` says more.",
            Self::CompareHosts => "`show` tells what each host makes of it.",
            Self::GiveCapabilities(names) => &format!(
                "Pass --capabilities {}, or press c in the browser.",
                names.join(",")
            ),
            Self::MoveOrLink { root, host } => &format!(
                "Move it into {root}, or link it there with `enable --host {host}` (d in that view)."
            ),
            Self::LinkIn => "`skilldeck enable`, or + in the browser, links it in for trying.",
            Self::Enable => "`skilldeck enable`, or d in the browser, switches it on.",
            Self::ChooseOneHost => {
                "--host names one host; `remove` takes a skill away from all, and can be undone."
            }
            Self::CorrectRoot => "Correct the path after --root, or in the settings.",
            Self::CompareCopies => "Compare the copies in the browser, and keep one.",
            Self::CutCatalog => {
                "`catalog` shows the cost of each skill, and `catalog --fit` lowers unused ones."
            }
            Self::CheckAndRepair => {
                "`skilldeck check` names the line, and --fix repairs what it safely can."
            }
            Self::AddFrontmatter => {
                "Start the file with a name and a description between two --- lines; `check --fix` adds them."
            }
            Self::RemoveLeadingLines => {
                "Remove the blank lines above the first ---; `check --fix` does."
            }
            Self::QuoteValue => "Put the value in quotes; `check --fix` does where that is safe.",
            Self::QuoteMetadata => {
                "Make metadata a map of strings; `check --fix` quotes numbers and booleans."
            }
            Self::AddName => "Add a name that equals the folder's; `check --fix` does.",
            Self::AddDescription => "`skilldeck check --fix` adds one.",
            Self::RepairMemory => "Repair the file: R in the browser, or `memory repair`.",
            Self::MendUnreadSection => "`memory repair` mends it.",
            Self::MoveLearningsUp => {
                "Move the learnings up with `memory move`, or delete the higher file."
            }
            Self::NameOneLearning => {
                "Give the number that `skilldeck memory show` lists, and --tier for a masked file."
            }
            Self::ListCommits => "`skilldeck memory log` lists its commits.",
            Self::ListInbox => "`skilldeck reflect` lists them.",
            Self::ReplaceLoader => {
                "Run `memory enable` for this skill, which puts in a loader that Claude Code allows."
            }
            Self::AddLoaderOrHook => {
                "Run `memory enable` for this skill, or `hook install` for all."
            }
            Self::UseHook => "`skilldeck hook install` delivers learnings without an edit.",
            Self::RenameOrUseHook => "Rename the skill's folder, or use `skilldeck hook install`.",
            Self::ReinstallHook => "Put skilldeck on PATH, or run `hook install` again.",
            Self::AllowHooksOrCopy => {
                "Change that setting, or copy a skill's learnings into it with `memory enable SKILL --plain`."
            }
            Self::CopyLearningsIn => {
                "`skilldeck memory enable SKILL --plain` copies the learnings into the skill as they are now."
            }
            Self::SetUpDelivery => "`skilldeck memory show SKILL` tells why, and what to do.",
            Self::ListSource => "`skilldeck add --list` shows what it holds.",
            Self::ChooseFromSource => "--list shows what it holds.",
            Self::ForceInvalid => "--force installs it all the same.",
            Self::ForceOverOwnFolder => "--force replaces it, and `undo` can bring it back.",
            Self::ForceOverOtherSource => {
                "--as NAME installs this one beside it, and --force replaces it."
            }
            Self::ForceLink => "--force links to the new copy instead.",
            Self::UpdateOrForce => {
                "`skilldeck update` merges them with the new version; --force replaces them."
            }
            Self::InstallToTrack => {
                "Install it with `skilldeck add SOURCE --force`, and it can be updated from then on."
            }
            Self::InstallInProject(Some(name)) => {
                &format!("Install it with `skilldeck add SOURCE --skill {name} --project`.")
            }
            Self::InstallInProject(None) => "Install it with `skilldeck add SOURCE --project`.",
            Self::StartLock => "`skilldeck add SOURCE --project` starts one.",
            Self::Update => "`update` gets the newest.",
            Self::InstallAs => "`--skill PATH --as NAME` installs it under another name.",
            Self::Restore => {
                "`skilldeck restore` brings an unedited copy to the locked version, and keeps an edited one."
            }
            Self::RestoreFor(host) => &format!("`restore --agent {host}` links them for it."),
            Self::RestoreNewest => {
                "Nothing is installed in its place. --newest takes the source's newest version instead."
            }
            Self::ListSources => "`skilldeck source list` shows them.",
            Self::AllowLink(target) => &format!(
                "Nothing was written. If you want that, agree on a terminal or pass --allow {}, once.",
                process::quote(&target.to_string_lossy())
            ),
            Self::AllowFile(path) => &format!(
                "--allow {} takes it all the same.",
                process::quote(&file::name_of(path))
            ),
            Self::UseKeptCopy => "`add --cached` installs from the copy that was fetched earlier.",
            Self::SettleConflict => {
                "It is untouched. Choose with --resolve mine, --resolve new or --resolve edit."
            }
            Self::RemoveListedSkill => "Only skills that `skilldeck list` shows can be removed.",
            Self::ReviewCandidate(path) => &format!("Add --candidate {}", path.display()),
            Self::DownloadModel => "`skilldeck search --download-model` fetches a sound copy.",
            Self::UndoOwnChanges => "`skilldeck undo` takes back changes made here.",
            Self::UndoPartialChange => {
                "Part of the change was made. Once the cause is gone, `skilldeck undo` takes it back."
            }
            Self::ForgetStep => {
                "`skilldeck undo --forget` drops this step, to reach those before it."
            }
        };
        f.write_str(words)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.remedy {
            Some(remedy) => write!(f, "{} {remedy}", self.text),
            None => f.write_str(&self.text),
        }
    }
}

/// A problem that the doctor has found, with its own remedy, if it has one, added to its message.
pub fn with_own_remedy(placed: &PlacedProblem) -> Problem {
    let mut problem = placed.problem.clone();
    if let Some(remedy) = &placed.remedy {
        problem.message += &format!(" {remedy}");
    }
    problem
}

impl Code {
    /// What to do about a problem of this kind.
    pub fn hint(self) -> &'static str {
        static HINTS: LazyLock<Vec<String>> =
            LazyLock::new(|| Code::iter().map(|code| code.remedy().to_string()).collect());
        &HINTS[self as usize]
    }
}
