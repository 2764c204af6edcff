//! Remedies in the command line's words.

use crate::core::{
    change::Note,
    inspect::diagnose::doctor::PlacedProblem,
    skill::problem::Problem,
    sys::{error::Error, file, process, remedy::Remedy},
};

pub fn words(remedy: &Remedy) -> String {
    let words: &str = match remedy {
        Remedy::Advice(advice) => advice,
        Remedy::ListSkills => {
            "`skilldeck list` shows the skills, and `skilldeck search` finds one."
        }
        Remedy::DraftTasks => {
            "`bench SKILL --draft` has a model draft tasks, and --tasks names a file of them."
        }
        Remedy::ShowActivity => {
            "`skilldeck activity` lists the uses, and with --requests all that you typed."
        }
        Remedy::KeepTrigger => {
            "`activity expect ID SKILL` keeps the request as a test, for `eval` to try a new description on."
        }
        Remedy::ShareTests => "`activity share SKILL` puts it into the skill.",
        Remedy::ListSections => "`split SKILL` lists its sections.",
        Remedy::BenchSplit => "`bench SKILL --against before-split` shows whether that hurts.",
        Remedy::PackAnyway => "Change that, or pack it all the same with --ignore upload-refused.",
        Remedy::AllowCommands => "--run allows the tasks' commands, and gives the agent a shell.",
        Remedy::StartTriggers => {
            "`eval SKILL --from-requests` starts a set from what you have asked, and `eval SKILL --draft` has a model write one."
        }
        Remedy::GuessTriggers => {
            "Install Claude Code, Codex, Gemini CLI or OpenCode, or set up a model. `--judge proxy` gives a guess from the words."
        }
        Remedy::SendDescriptions => {
            "`doctor --fix` has Codex send them, and so does `codex features disable omit_skill_descriptions`."
        }
        Remedy::RunTriggerSet => "`eval SKILL --queries FILE` runs a trigger set.",
        Remedy::MeasureOnTasks => "Add --tasks to measure the candidate.",
        Remedy::ShowDetails => "`skilldeck show` says more.",
        Remedy::CompareAgents => "`show` tells what each agent makes of it.",
        Remedy::GiveCapabilities(names) => &format!(
            "Pass --capabilities {}, or press c in the browser.",
            names.join(",")
        ),
        Remedy::MoveOrLink { root, agent } => &format!(
            "Move it into {root}, or link it there with `enable --host {agent}` (d in that view)."
        ),
        Remedy::LinkIn => "`skilldeck enable`, or + in the browser, links it in for trying.",
        Remedy::Enable => "`skilldeck enable`, or d in the browser, switches it on.",
        Remedy::ChooseOneAgent => {
            "--host names one agent; `remove` takes a skill away from all, and can be undone."
        }
        Remedy::CorrectRoot => "Correct the path after --root, or in the settings.",
        Remedy::Adopt => "`adopt` makes one copy of each skill, which every agent loads.",
        Remedy::AdoptInProject => {
            "`adopt` takes your own skills, and with --project the project's."
        }
        Remedy::AdoptFromPlugin => {
            "`adopt PLUGIN:SKILL…` installs the ones that you want, and switches the plugin off."
        }
        Remedy::ChooseCopy => {
            "`adopt --keep PATH` keeps one copy. On a terminal, `adopt` settles them hunk by hunk."
        }
        Remedy::ManageSets => {
            "`set list` shows the sets, and `set use NAME` has this project use one."
        }
        Remedy::CutCatalog => {
            "`catalog` shows the cost of each skill, and `catalog --fit` lowers unused ones."
        }
        Remedy::CheckAndRepair => {
            "`skilldeck check` names the line, and --fix repairs what it safely can."
        }
        Remedy::AddFrontmatter => {
            "Start the file with a name and a description between two --- lines; `check --fix` adds them."
        }
        Remedy::RemoveLeadingLines => {
            "Remove the blank lines above the first ---; `check --fix` does."
        }
        Remedy::QuoteValue => "Put the value in quotes; `check --fix` does where that is safe.",
        Remedy::QuoteMetadata => {
            "Make metadata a map of strings; `check --fix` quotes numbers and booleans."
        }
        Remedy::AddName => "Add a name that equals the folder's; `check --fix` does.",
        Remedy::AddDescription => "`skilldeck check --fix` adds one.",
        Remedy::RepairMemory => "Repair the file: R in the browser, or `memory repair`.",

        Remedy::MoveLearningsUp => {
            "Move the learnings up with `memory move`, or delete the higher file."
        }
        Remedy::NameOneLearning => {
            "Give the number that `skilldeck memory show` lists, and --tier for a masked file."
        }
        Remedy::ListCommits => "`skilldeck memory log` lists its commits.",
        Remedy::ListInbox => "`skilldeck reflect` lists them.",
        Remedy::ReplaceLoader => {
            "Run `memory enable` for this skill, which puts in a loader that Claude Code allows."
        }
        Remedy::AddLoaderOrHook => "Run `memory enable` for this skill, or `hook install` for all.",
        Remedy::UseHook => "`skilldeck hook install` delivers learnings without an edit.",
        Remedy::RenameOrUseHook => "Rename the skill's folder, or use `skilldeck hook install`.",
        Remedy::ReinstallHook => "Put skilldeck on PATH, or run `hook install` again.",
        Remedy::AllowHooksOrCopy => {
            "Change that setting, or copy a skill's learnings into it with `memory enable SKILL --plain`."
        }
        Remedy::CopyLearningsIn => {
            "`skilldeck memory enable SKILL --plain` copies the learnings into the skill as they are now."
        }
        Remedy::SetUpDelivery => "`skilldeck memory show SKILL` tells why, and what to do.",
        Remedy::ListSource => "`skilldeck add --list` shows what it holds.",

        Remedy::ForceInvalid => "--force installs it all the same.",
        Remedy::ForceOverOwnFolder => "--force replaces it, and `undo` can bring it back.",
        Remedy::ForceOverOtherSource => {
            "--as NAME installs this one beside it, and --force replaces it."
        }
        Remedy::ForceLink => "--force links to the new copy instead.",
        Remedy::UpdateOrForce => {
            "`skilldeck update` merges them with the new version; --force replaces them."
        }
        Remedy::InstallToTrack => {
            "Install it with `skilldeck add SOURCE --force`, and it can be updated from then on."
        }
        Remedy::InstallInProject(Some(name)) => {
            &format!("Install it with `skilldeck add SOURCE --skill {name} --project`.")
        }
        Remedy::InstallInProject(None) => "Install it with `skilldeck add SOURCE --project`.",
        Remedy::StartLock => "`skilldeck add SOURCE --project` starts one.",
        Remedy::Update => "`update` gets the newest.",
        Remedy::InstallAs => "`--skill PATH --as NAME` installs it under another name.",
        Remedy::Restore => {
            "`skilldeck restore` brings an unedited copy to the locked version, and keeps an edited one."
        }
        Remedy::RestoreFor(agent) => &format!("`restore --agent {agent}` links them for it."),
        Remedy::RestoreNewest => {
            "Nothing is installed in its place. --newest takes the source's newest version instead."
        }
        Remedy::ListSources => "`skilldeck source list` shows them.",
        Remedy::AllowLink(target) => &format!(
            "Nothing was written. If you want that, agree on a terminal or pass --allow {}, once.",
            process::quote(&target.to_string_lossy())
        ),
        Remedy::AllowFile(path) => &format!(
            "--allow {} takes it all the same.",
            process::quote(&file::name_of(path))
        ),
        Remedy::UseKeptCopy => "`add --cached` installs from the copy that was fetched earlier.",
        Remedy::SettleConflict => {
            "It is untouched. Choose with --resolve mine, --resolve new or --resolve edit."
        }
        Remedy::RemoveListedSkill => "Only skills that `skilldeck list` shows can be removed.",
        Remedy::ReviewCandidate(path) => &format!("Add --candidate {}", path.display()),
        Remedy::DownloadModel => "`skilldeck search --download-model` fetches a sound copy.",
        Remedy::UndoOwnChanges => "`skilldeck undo` takes back changes made here.",
        Remedy::UndoPartialChange => {
            "Part of the change was made. Once the cause is gone, `skilldeck undo` takes it back."
        }
        Remedy::ForgetStep => {
            "`skilldeck undo --forget` drops this step, to reach those before it."
        }
    };
    words.to_owned()
}

/// Joins an error's remedies into one hint, which is empty if there are none.
pub fn for_error(error: &Error) -> String {
    let sentences: Vec<_> = error.remedies.iter().map(words).collect();
    sentences.join(" ")
}

/// A plan's note, with what to do about it.
pub fn note(note: &Note) -> String {
    match &note.remedy {
        Some(remedy) => format!("{} {}", note.text, words(remedy)),
        None => note.text.clone(),
    }
}

/// A problem that the doctor has found, with its own remedy, if it has one, added to its message.
pub fn with_own_remedy(placed: &PlacedProblem) -> Problem {
    let mut problem = placed.problem.clone();
    if let Some(remedy) = &placed.remedy {
        problem.message += &format!(" {}", words(remedy));
    }
    problem
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use crate::{core::skill::problem::Code, testing::assert_generated};

    #[test]
    fn the_reference_of_codes_is_current() {
        let mut table = String::from("| Code | Severity | What to do |\n|---|---|---|\n");
        for code in Code::iter() {
            let remedy = super::words(&code.remedy());
            table += &format!("| `{code}` | {} | {remedy} |\n", code.severity());
        }
        assert_generated("docs/checking.md", &table);
    }
}
