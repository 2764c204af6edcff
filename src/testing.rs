//! What the unit tests share.

use std::{fs, path::Path};

use crate::core::sys::{store, store::Record};

/// The line that parts the written start of a page from its generated rest.
const MARKER: &str = "<!-- The rest is generated: BLESS=1 cargo test -->\n\n";

/// Checks the part of a page that is generated from the code.
/// With `BLESS=1` it rewrites that part instead.
pub fn assert_generated(page: &str, expected: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let text = fs::read_to_string(&path).unwrap();
    let (written, generated) = text.split_once(MARKER).unwrap();

    if std::env::var_os("BLESS").is_some() {
        fs::write(path, format!("{written}{MARKER}{expected}")).unwrap();
    } else {
        assert_eq!(
            generated, expected,
            "{page} is out of date; run BLESS=1 cargo test"
        );
    }
}

/// Checks that a record from `tests/fixtures/stored` opens, and is written again with all that it held.
pub fn assert_opens_whole<T: Record>(fixture: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/stored")
        .join(fixture);
    let stored = fs::read(&path).unwrap();
    let record: T = store::decode(&path, &stored).unwrap();
    let as_json = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
    assert_eq!(as_json(&store::encode(&record).unwrap()), as_json(&stored));
}
