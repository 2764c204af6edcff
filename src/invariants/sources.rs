//! The checks of a source's address, and of an archive.

use super::ENV;
use crate::core::{
    source::{Location, Source, archive},
    sys::file,
};

/// No source is an option for git, and no path of a source or an archive leaves it.
pub fn sources(bytes: &[u8]) {
    if let Ok(parsed) = Source::parse(&ENV, &String::from_utf8_lossy(bytes)) {
        assert!(file::stays_inside(&parsed.subpath));
        if let Location::Git { url, reference } = &parsed.location {
            assert!(!url.starts_with('-'));
            assert!(reference.as_ref().is_none_or(|name| !name.starts_with('-')));
        }
    }
    if let Some(Ok(tree)) = archive::read(bytes, "any.zip".as_ref()) {
        assert!(tree.leaves.keys().all(|path| file::stays_inside(path)));
    }
}
