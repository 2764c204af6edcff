//! The check of reading an export.

use serde_json::Value;

use super::ENV;
use crate::core::{
    install::{restore, transfer::import},
    sys::monitor::Monitor,
};

/// Whatever an export says, restoring it writes only below the home folder.
pub fn exports(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
    let Ok(mut export) = serde_json::from_slice::<Value>(bytes) else {
        return;
    };
    drop_what_would_be_fetched(&mut export);
    std::fs::write(file.path(), export.to_string()).expect("it can be written");

    let request = import::Request {
        file: file.path().to_owned(),
        restore: restore::Request::default(),
        force: false,
    };
    let Ok(restoration) = import::prepare(&ENV, &request, &Monitor::default()) else {
        return;
    };
    for written in restoration.plan.preview() {
        assert!(written.path.starts_with(ENV.home()));
        assert!(written.path.iter().all(|part| part != ".."));
    }
}

/// A generated source must never be fetched, so only the skills that carry their own files stay.
fn drop_what_would_be_fetched(export: &mut Value) {
    if let Some(skills) = export.get_mut("skills").and_then(Value::as_array_mut) {
        skills.retain(|skill| {
            let has_files = skill["origin"]["files"]
                .as_object()
                .is_some_and(|files| !files.is_empty());
            skill.is_object() && (skill["origin"].is_null() || has_files)
        });
    }
}
