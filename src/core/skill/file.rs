//! What is kept in memory of each skill file. Bodies are not: ten thousand of them would fill 100
//! MB.

use std::{
    cell::RefCell,
    fs::{File, Metadata},
    io,
    path::Path,
    sync::Arc,
};

use rustix::fs::OFlags;

use super::{
    extensibility,
    extensibility::Extensibility,
    frontmatter,
    header::{FileTrait, Header, Kind},
    loader,
    loader::Loader,
    problem::{Code, Problem},
};
use crate::core::sys::{file, file::Stamp, text};

/// The name of the file that makes a folder a skill.
pub const SKILL_FILE: &str = "SKILL.md";

thread_local! {
    /// The bytes of the file that this thread is reading. One buffer serves a whole scan.
    static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// What a scan knows of one skill's file, whichever agent or path leads to it.
#[derive(Debug, Clone, PartialEq)]
pub struct SkillFile {
    /// The file's path with links resolved. This is the skill's identity.
    pub real: Arc<Path>,
    pub kind: Kind,
    /// What tells a later scan that the file is unchanged. `None` where it has to read the file
    /// again in any case.
    pub stamp: Option<Stamp>,
    pub header: Header,
    pub extensibility: Extensibility,
    /// The first loader in the body.
    pub loader: Option<Loader>,
}

impl SkillFile {
    /// Reads the file at a path. A failure to read it becomes a problem in its header.
    pub fn load(path: &Path, kind: Kind) -> Self {
        let real = file::resolve(path);
        let opened = file::open(path, OFlags::empty());
        Self::from_opened(real.into(), kind, opened)
    }

    /// Like `load`, for a file that the caller has already tried to open.
    pub fn from_opened(real: Arc<Path>, kind: Kind, opened: io::Result<(File, Metadata)>) -> Self {
        BUFFER.with_borrow_mut(|buffer| match read_into(opened, buffer) {
            Ok(stamp) => Self {
                stamp,
                ..Self::parse(real, kind, buffer)
            },
            Err(cause) => Self::unreadable(real, kind, read_problem(&cause)),
        })
    }

    /// Reads a file from its bytes, without a look at the disk.
    pub fn parse(real: Arc<Path>, kind: Kind, bytes: &[u8]) -> Self {
        let decoded = text::decode(bytes);
        let body = frontmatter::body(&decoded.text);
        let loader = loader::find(body);
        let extensibility = extensibility::classify(body, loader.as_ref());
        Self {
            real,
            kind,
            stamp: None,
            header: Header::read(&decoded, kind),
            extensibility,
            loader,
        }
    }

    /// A file that could not be read, with the problem that says why.
    pub fn unreadable(real: Arc<Path>, kind: Kind, problem: Problem) -> Self {
        let header = Header {
            traits: FileTrait::Unreadable.into(),
            problems: vec![problem],
            ..Header::default()
        };
        Self {
            real,
            kind,
            stamp: None,
            header,
            extensibility: Extensibility::NotExtensible,
            loader: None,
        }
    }

    pub fn is_readable(&self) -> bool {
        !self.header.traits.contains(FileTrait::Unreadable)
    }

    /// The problems that depend on the path by which the file is reached.
    pub fn placement_problems(&self, path: &Path) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.kind == Kind::Command {
            return problems;
        }

        let folder = file::name_of(file::parent(path));
        problems.extend(self.header.mismatch(&folder));

        let name = file::name_of(path);
        if name != SKILL_FILE {
            let message =
                format!("the file is named {name}, which loads on macOS but not on Linux");
            problems.push(Problem::new(Code::FileNameCase, message));
        }
        problems
    }
}

/// Fills the buffer with the file, and gives its stamp if a later scan can rely on that.
fn read_into(
    opened: io::Result<(File, Metadata)>,
    buffer: &mut Vec<u8>,
) -> io::Result<Option<Stamp>> {
    let (handle, metadata) = opened?;
    file::read_into(&handle, &metadata, file::SIZE_LIMIT, buffer)?;

    let stamp = Stamp::from(&metadata);
    if stamp.is_settled() {
        Ok(Some(stamp))
    } else {
        Ok(None)
    }
}

fn read_problem(cause: &io::Error) -> Problem {
    let code = match cause.kind() {
        io::ErrorKind::FileTooLarge => Code::TooLarge,
        _ => Code::Unreadable,
    };
    Problem::new(code, format!("the file was not read: {cause}"))
}

/// Whether a path ends in SKILL.md, in any letter case.
pub fn is_skill_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE))
}
