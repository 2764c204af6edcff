//! Findings, each with a stable code that fixes its severity and its hint.

use serde::Serialize;

use crate::core::sys::outline::{Section, Tone};

/// How much a problem matters. Neither kind hides a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Invalid YAML, a broken rule of the format, or a limit passed.
    Error,
    Warning,
}

macro_rules! codes {
    ($($name:ident $severity:ident $hint:literal)*) => {
        /// What kind of problem it is. It displays as its stable, kebab-case code.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, strum::Display, strum::EnumIter)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        #[non_exhaustive]
        pub enum Code { $($name),* }

        impl Code {
            pub fn severity(self) -> Severity {
                match self { $(Self::$name => Severity::$severity),* }
            }

            /// What to do about it.
            pub fn hint(self) -> &'static str {
                match self { $(Self::$name => $hint),* }
            }
        }
    };
}

codes! {
    Unreadable Error "Make it a regular file that you may read."
    TooLarge Error "Move the bulk into files under references/."
    Encoding Error "Save the file as UTF-8."
    NoFrontmatter Error "Start the file with a name and a description between two --- lines; `check --fix` adds them."
    MisplacedFrontmatter Error "Remove the blank lines above the first ---; `check --fix` does."
    UnclosedFrontmatter Error "End the frontmatter with a line of three hyphens."
    FrontmatterTooLarge Error "Keep the frontmatter small and plain, and move the rest into the body."
    InvalidYaml Error "Put the value in quotes; `check --fix` does where that is safe."
    DuplicateKey Error "Keep one of the two."
    NameMissing Error "Add a name that equals the folder's; `check --fix` does."
    NameInvalid Error "Use lower-case letters, digits and inner hyphens."
    NameTooLong Error "Shorten the name and its folder to 64 characters."
    NameMismatch Error "Rename the folder or change the name, so that they are equal."
    DescriptionMissing Error "Add a description that says what the skill does and when to use it."
    DescriptionTooLong Error "Shorten the description to 1,024 characters."
    CompatibilityTooLong Error "Shorten it to 500 characters."
    NotText Error "Put the value in quotes."
    MetadataNotText Error "Make metadata a map of strings; `check --fix` quotes numbers and booleans."
    ByteOrderMark Warning "Save the file as UTF-8 without a byte order mark."
    FileNameCase Warning "Rename the file to SKILL.md."
    Misnamed Warning "Make it NAME/SKILL.md, in a folder of its own."
    NotLoaded Warning "`show` tells what each host makes of it."
    BrokenLink Warning "Restore the target, or remove the link."
    Portability Warning "Change it if the skill has to work in that host."
    UnknownKey Warning "Correct the spelling, or move the key under metadata."
    MissingFile Warning "Add the file, or correct the link."
    InvisibleCharacter Warning "Remove it, unless it is meant: a model reads what a person cannot see."
    LiveExample Warning "Put a backslash before the ! if it is only an example."
    AccidentalCommand Warning "Reword it, so that no ! stands directly before a backtick."
    PermissionRefused Warning "Allow the command under permissions.allow in Claude Code's settings, or in allowed-tools."
    LoaderRefused Warning "Run `memory enable` for this skill, which puts in a loader that Claude Code allows."
    UnsafeArgument Warning "Use arguments without shell metacharacters, or render in the all view, where arguments are data."
    MemoryUnreadable Warning "Make it a regular file that you may read, of at most 8 MiB."
    MemoryNotInjected Warning "Repair the file: R in the browser, or `memory repair`."
    MemoryMasked Warning "Move the learnings up with `memory move`, or delete the higher file."
    MemoryNotLoaded Warning "Run `memory enable` for this skill, or `hook install` for all."
    MemoryOrphan Warning "Rename the file after a skill's folder, or delete it."
    AmbiguousDate Warning "Write the date as YYYY-MM-DD."
    Settings Warning "Correct that file. Until then its settings are not applied."
    RootMissing Warning "Correct the path after --root, or in the settings."
    RootTooLarge Warning "Move what is not a skill out of the root."
    Duplicate Warning "Remove or rename the copies that you do not want."
    Drifted Warning "Compare the copies in the browser, and keep one."
    LookAlike Warning "Reword the descriptions to say when each one applies."
    OldWaveFolder Warning "Move its skills to .agents/skills."
    StaleArtifact Warning "Optimize the skill again, or delete the artifact."
    OverBudget Warning "Shorten descriptions or disable skills; `catalog` shows the cost of each."
    BinaryNotFound Warning "Put skilldeck on PATH, or run `hook install` again."
    HookFailed Warning "Remove the cause, then delete the log."
}

/// Something wrong with a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    pub code: Code,
    pub message: String,
    /// Counted from 1.
    pub line: Option<usize>,
}

impl Problem {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), line: None }
    }

    pub(crate) fn at(self, line: impl Into<Option<usize>>) -> Self {
        Self { line: line.into(), ..self }
    }

    pub fn severity(&self) -> Severity {
        self.code.severity()
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    pub(crate) fn tone(&self) -> Tone {
        if self.is_error() { Tone::Bad } else { Tone::Warning }
    }

    pub(crate) fn describe(&self, section: &mut Section) {
        let line = self.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        section.toned(self.severity(), format!("{line}{} [{}]", self.message, self.code), self.tone());
    }

    pub(crate) fn in_file(self, path: impl Into<std::path::PathBuf>) -> Finding {
        Finding { path: path.into(), problem: self }
    }
}

/// A problem, and the file that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub path: std::path::PathBuf,
    pub problem: Problem,
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    #[test]
    fn the_reference_of_codes_is_current() {
        let rows: String =
            super::Code::iter().map(|code| format!("| `{code}` | {} | {} |\n", code.severity(), code.hint())).collect();
        crate::testing::assert_generated(
            "docs/checking.md",
            &format!("| Code | Severity | What to do |\n|---|---|---|\n{rows}"),
        );
    }
}
