//! What is kept in memory of each skill file. Bodies are not: ten thousand of them would fill 100 MB.

use std::{
    cell::RefCell,
    fs::{File, Metadata},
    io,
    path::Path,
    sync::Arc,
};

use super::{
    extensibility::{self, Extensibility},
    frontmatter,
    header::{FileTrait, Header, Kind},
    loader::{self, Loader},
    problem::{Code, Problem},
};
use crate::core::sys::{
    file::{self, Stamp},
    text,
};

pub const SKILL_FILE: &str = "SKILL.md";

#[derive(Debug, PartialEq)]
pub struct SkillFile {
    /// With links resolved. This is the skill's identity.
    pub real: Arc<Path>,
    pub kind: Kind,
    /// `None` where a later scan has to read the file again in any case.
    pub stamp: Option<Stamp>,
    pub header: Header,
    pub extensibility: Extensibility,
    pub loader: Option<Loader>,
}

impl SkillFile {
    pub fn load(path: &Path, kind: Kind) -> Self {
        Self::from_opened(
            file::resolve(path).into(),
            kind,
            file::open(path, rustix::fs::OFlags::empty()),
        )
    }

    pub fn from_opened(real: Arc<Path>, kind: Kind, opened: io::Result<(File, Metadata)>) -> Self {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        BUFFER.with_borrow_mut(|buffer| {
            match opened.and_then(|(file, meta)| {
                file::read_into(&file, &meta, file::SIZE_LIMIT, buffer).map(|()| meta)
            }) {
                Ok(meta) => Self {
                    stamp: Some(Stamp::from(&meta)).filter(|stamp| stamp.is_settled()),
                    ..Self::parse(real, kind, buffer)
                },
                Err(cause) => {
                    let code = if cause.kind() == io::ErrorKind::FileTooLarge {
                        Code::TooLarge
                    } else {
                        Code::Unreadable
                    };
                    Self::unreadable(
                        real,
                        kind,
                        Problem::new(code, format!("the file was not read: {cause}")),
                    )
                }
            }
        })
    }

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
        if self.kind == Kind::Command {
            return Vec::new();
        }
        let name = file::name_of(path);
        let case = (name != SKILL_FILE).then(|| {
            Problem::new(
                Code::FileNameCase,
                format!("the file is named {name}, which loads on macOS but not on Linux"),
            )
        });
        self.header
            .mismatch(&file::name_of(file::parent(path)))
            .into_iter()
            .chain(case)
            .collect()
    }
}

pub fn is_skill_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case(SKILL_FILE))
}
