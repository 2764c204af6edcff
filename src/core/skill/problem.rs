//! The problems that a file can have, each with a stable code that fixes its severity and its
//! remedy.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::core::sys::{
    outline::{Section, Tone},
    remedy::Remedy,
};

/// How much a problem matters. Neither kind hides a skill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// Invalid YAML, a broken rule of the format, or a limit passed.
    Error,
    /// Anything else that may keep a skill from working as its author meant.
    Warning,
}

/// What kind of problem it is. It displays as its stable, kebab-case code.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    /// A file or folder cannot be read.
    Unreadable,
    /// The file is larger than skilldeck reads.
    TooLarge,
    /// The file is not valid UTF-8.
    Encoding,
    NoFrontmatter,
    /// Blank lines stand above the frontmatter.
    MisplacedFrontmatter,
    UnclosedFrontmatter,
    /// The frontmatter is too large or too deeply nested to parse.
    FrontmatterTooLarge,
    InvalidYaml,
    DuplicateKey,
    NameMissing,
    /// The `name` has characters that the format forbids.
    NameInvalid,
    NameTooLong,
    /// The `name` differs from the folder's.
    NameMismatch,
    DescriptionMissing,
    DescriptionTooLong,
    CompatibilityTooLong,
    /// A field that must be text is something else.
    NotText,
    /// `metadata` is not a map of strings.
    MetadataNotText,
    ByteOrderMark,
    /// The file is not named SKILL.md in capitals.
    FileNameCase,
    /// A file looks like a skill, but has a name that no agent loads.
    Misnamed,
    /// The view skips a file that is valid in itself.
    NotLoaded,
    BrokenLink,
    /// Something works in some agents only.
    Portability,
    /// The frontmatter has a key that looks like a misspelling of a known one.
    UnknownKey,
    /// The skill refers to a file that it does not have.
    MissingFile,
    /// The text holds a character that a person cannot see.
    InvisibleCharacter,
    /// A command that looks like an example would really run.
    LiveExample,
    /// Ordinary text would be run as a command.
    AccidentalCommand,
    /// The agent's permissions would refuse one of the skill's commands.
    PermissionRefused,
    /// The agent's permissions would refuse the skill's memory loader.
    LoaderRefused,
    /// An argument would become shell code in a command.
    UnsafeArgument,
    MemoryUnreadable,
    /// A memory file has learnings that its loader cannot read.
    MemoryNotInjected,
    /// A memory file hides the learnings of a lower tier.
    MemoryMasked,
    /// A skill has learnings, but nothing gives them to the model.
    MemoryNotLoaded,
    /// A memory file belongs to no skill.
    MemoryOrphan,
    /// A learning's date can be read in two ways.
    AmbiguousDate,
    /// A settings file or a stored record cannot be used.
    Settings,
    /// An extra root is not a folder.
    RootMissing,
    /// A root has too many folders to search.
    RootTooLarge,
    /// Two skills have the same name and the same text.
    Duplicate,
    /// Two skills have the same name, but their texts differ.
    Drifted,
    /// One of your agents does not look where the skill lies.
    Unseen,
    /// An agent does not find the skills of this project's sets from here.
    SetNotLinked,
    /// Two descriptions compete for the same requests.
    LookAlike,
    /// Skills lie in a folder that Wave no longer reads.
    OldWaveFolder,
    /// An optimized version no longer fits its source.
    StaleArtifact,
    /// The catalogue is larger than its budget.
    OverBudget,
    /// A loader or a hook runs a program that is not found.
    BinaryNotFound,
    /// One of skilldeck's hooks has failed.
    HookFailed,
    /// skilldeck's hooks are installed, but wait for the user's trust or are turned off.
    HookNotRun,
    /// Only some of a skill's learnings reach an agent, or only in some ways of using it.
    MemoryInPart,
    /// The copy of the learnings in a skill's text is out of date.
    StaleCopy,
    /// A memory file lies in a subfolder of the project, and counts only there.
    MemoryInSubfolder,
    /// An agent's transcript or database cannot be read.
    TranscriptUnreadable,
    /// YAML drops some words of the `description`.
    DescriptionCut,
    /// A skill of the project is not what its lock names.
    LockMismatch,
    /// A marketplace's or a plugin's manifest is one that its agent refuses.
    InvalidManifest,
    /// The skill is valid, but Claude's upload would not take it.
    UploadRefused,
    /// The skill's name takes the place of one of an agent's own commands.
    TakesCommand,
    /// A permission rule keeps an agent's model from calling the skill.
    CallDenied,
    /// An agent gives its model the skills' names without their descriptions.
    NoDescriptions,
    /// A skill that is meant only to be typed is still offered to one agent's model.
    ManualInPart,
    /// Git has checked out a link as a text file.
    LinkAsText,
    /// An agent's latest conversation was offered other skills than skilldeck expects.
    RecordDiffers,
}

impl Code {
    pub fn severity(self) -> Severity {
        match self {
            Self::Unreadable
            | Self::TooLarge
            | Self::Encoding
            | Self::NoFrontmatter
            | Self::MisplacedFrontmatter
            | Self::UnclosedFrontmatter
            | Self::FrontmatterTooLarge
            | Self::InvalidYaml
            | Self::DuplicateKey
            | Self::NameMissing
            | Self::NameInvalid
            | Self::NameTooLong
            | Self::NameMismatch
            | Self::DescriptionMissing
            | Self::DescriptionTooLong
            | Self::CompatibilityTooLong
            | Self::InvalidManifest
            | Self::NotText => Severity::Error,
            Self::MetadataNotText
            | Self::DescriptionCut
            | Self::LockMismatch
            | Self::UploadRefused
            | Self::ByteOrderMark
            | Self::FileNameCase
            | Self::Misnamed
            | Self::NotLoaded
            | Self::BrokenLink
            | Self::Portability
            | Self::UnknownKey
            | Self::MissingFile
            | Self::InvisibleCharacter
            | Self::LiveExample
            | Self::AccidentalCommand
            | Self::PermissionRefused
            | Self::LoaderRefused
            | Self::UnsafeArgument
            | Self::MemoryUnreadable
            | Self::MemoryNotInjected
            | Self::MemoryMasked
            | Self::MemoryNotLoaded
            | Self::MemoryOrphan
            | Self::AmbiguousDate
            | Self::Settings
            | Self::RootMissing
            | Self::RootTooLarge
            | Self::Duplicate
            | Self::Drifted
            | Self::Unseen
            | Self::SetNotLinked
            | Self::LookAlike
            | Self::OldWaveFolder
            | Self::StaleArtifact
            | Self::OverBudget
            | Self::BinaryNotFound
            | Self::HookNotRun
            | Self::MemoryInPart
            | Self::StaleCopy
            | Self::MemoryInSubfolder
            | Self::TranscriptUnreadable
            | Self::TakesCommand
            | Self::CallDenied
            | Self::NoDescriptions
            | Self::ManualInPart
            | Self::LinkAsText
            | Self::RecordDiffers
            | Self::HookFailed => Severity::Warning,
        }
    }

    pub fn remedy(self) -> Remedy {
        match self {
            Self::Unreadable => "Make it a regular file that you may read.".into(),
            Self::TooLarge => "Move the bulk into files under references/.".into(),
            Self::Encoding => "Save the file as UTF-8.".into(),
            Self::NoFrontmatter => Remedy::AddFrontmatter,
            Self::MisplacedFrontmatter => Remedy::RemoveLeadingLines,
            Self::UnclosedFrontmatter => "End the frontmatter with a line of three hyphens.".into(),
            Self::FrontmatterTooLarge => {
                "Keep the frontmatter small and plain, and move the rest into the body.".into()
            }
            Self::InvalidYaml => Remedy::QuoteValue,
            Self::DuplicateKey => "Keep one of the two.".into(),
            Self::NameMissing => Remedy::AddName,
            Self::NameInvalid => "Use lower-case letters and digits, with single hyphens between them.".into(),
            Self::NameTooLong => "Shorten the name and its folder to 64 characters.".into(),
            Self::NameMismatch => {
                "Rename the folder or change the name, so that they are equal.".into()
            }
            Self::DescriptionMissing => {
                "Add a description that says what the skill does and when to use it.".into()
            }
            Self::DescriptionTooLong => "Shorten the description to 1,024 characters.".into(),
            Self::CompatibilityTooLong => "Shorten it to 500 characters.".into(),
            Self::NotText | Self::DescriptionCut => "Put the value in quotes.".into(),
            Self::MetadataNotText => Remedy::QuoteMetadata,
            Self::ByteOrderMark => "Save the file as UTF-8 without a byte order mark.".into(),
            Self::FileNameCase => "Rename the file to SKILL.md.".into(),
            Self::Misnamed => "Make it NAME/SKILL.md, in a folder of its own.".into(),
            Self::NotLoaded => Remedy::CompareAgents,
            Self::BrokenLink => "Restore the target, or remove the link.".into(),
            Self::Portability => "Change it if the skill has to work in that agent.".into(),
            Self::UnknownKey => "Correct the spelling, or move the key under metadata.".into(),
            Self::MissingFile => "Add the file, or correct the link.".into(),
            Self::InvisibleCharacter => {
                "Remove it, unless it is meant: a model reads what a person cannot see.".into()
            }
            Self::LiveExample => "Put a backslash before the ! if it is only an example.".into(),
            Self::AccidentalCommand => {
                "Reword it, so that no ! stands directly before a backtick.".into()
            }
            Self::PermissionRefused => {
                "Allow the command under permissions.allow in Claude Code's settings, or in allowed-tools."
                    .into()
            }
            Self::LoaderRefused => Remedy::ReplaceLoader,
            Self::UnsafeArgument => {
                "Use arguments without shell metacharacters, or render in the all view, where arguments are data."
                    .into()
            }
            Self::MemoryUnreadable => {
                "Make it a regular file that you may read, of at most 8 MiB.".into()
            }
            Self::MemoryNotInjected => Remedy::RepairMemory,
            Self::MemoryMasked => Remedy::MoveLearningsUp,
            Self::MemoryNotLoaded => Remedy::AddLoaderOrHook,
            Self::MemoryOrphan => "Rename the file after a skill's folder, or delete it.".into(),
            Self::AmbiguousDate => "Write the date as YYYY-MM-DD.".into(),
            Self::Settings => "Correct that file. Until then its settings are not applied.".into(),
            Self::RootMissing => Remedy::CorrectRoot,
            Self::RootTooLarge => "Move what is not a skill out of the root.".into(),
            Self::Duplicate | Self::Drifted | Self::Unseen => Remedy::Adopt,
            Self::SetNotLinked => "Have the doctor make the links here.".into(),
            Self::LookAlike => "Reword the descriptions to say when each one applies.".into(),
            Self::OldWaveFolder => "Move its skills to .agents/skills.".into(),
            Self::StaleArtifact => "Optimize the skill again, or delete the artifact.".into(),
            Self::OverBudget => Remedy::CutCatalog,
            Self::InvalidManifest => "Correct the manifest. Until then, its plugins cannot be installed.".into(),
            Self::UploadRefused => "Change it if the skill is to be uploaded to claude.ai or the API.".into(),
            Self::LockMismatch => Remedy::Restore,
            Self::BinaryNotFound => Remedy::ReinstallHook,
            Self::HookNotRun => "Until then, the hooks deliver no learnings to that agent.".into(),
            Self::MemoryInPart | Self::StaleCopy => Remedy::CopyLearningsIn,
            Self::MemoryInSubfolder => "Move its learnings to the project's own file, which the doctor can do.".into(),
            Self::TranscriptUnreadable => "Reflect and the counts of uses go without it, and read all the others.".into(),
            Self::TakesCommand => "Rename the skill if you want both.".into(),
Self::CallDenied => "Take the rule out of permissions.deny if the model is to choose it.".into(),
Self::NoDescriptions => Remedy::SendDescriptions,
Self::ManualInPart => "Add that file to the skill, which the doctor can do.".into(),
Self::LinkAsText => "Run `git config core.symlinks true`, delete the file, and check it out again.".into(),
Self::RecordDiffers => "Go by the agent's record. Its rules may have changed, or it was started with flags of its own.".into(),
Self::HookFailed => "Remove the cause, then delete the log.".into(),
        }
    }
}

/// Something wrong with a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    /// What is wrong, in words for the file's author.
    pub message: String,
    /// The line that has the problem, counted from 1, if any one line does.
    pub line: Option<usize>,
}

impl Problem {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            line: None,
        }
    }

    /// The same problem at a line, counted from 1.
    pub fn at(self, line: impl Into<Option<usize>>) -> Self {
        Self {
            line: line.into(),
            ..self
        }
    }

    pub fn severity(&self) -> Severity {
        self.code.severity()
    }

    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    pub fn tone(&self) -> Tone {
        if self.is_error() {
            Tone::Bad
        } else {
            Tone::Warning
        }
    }

    /// Adds the problem to a report, as one row.
    pub fn describe(&self, section: &mut Section) {
        section.toned(self.severity(), self.with_place(), self.tone());
    }

    /// The message, between its line and its code.
    pub fn with_place(&self) -> String {
        let Self {
            code,
            message,
            line,
        } = self;
        match line {
            Some(line) => format!("line {line}: {message} [{code}]"),
            None => format!("{message} [{code}]"),
        }
    }

    pub fn in_file(self, path: impl Into<PathBuf>) -> FileProblem {
        FileProblem {
            path: path.into(),
            problem: self,
        }
    }
}

/// A report of problems, each with what to do about it.
pub fn outline(title: &str, problems: &[Problem]) -> Section {
    let mut section = Section::new(title);
    for problem in problems {
        problem.describe(&mut section);
        section.hint(problem.code.remedy());
    }
    section
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileProblem {
    pub path: PathBuf,
    pub problem: Problem,
}
