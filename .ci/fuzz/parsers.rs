//! Fuzzes the parser that `PARSER` names.
#![no_main]

use std::sync::LazyLock;

use skilldeck::invariants;

/// The check that each input goes through. It is chosen once, at the first input.
static CHECK: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("frontmatter") => invariants::frontmatter,
    Ok("learnings") => invariants::learnings,
    Ok("commands") => invariants::commands,
    Ok("sources") => invariants::sources,
    Ok("transcripts") => invariants::transcripts,
    Ok("markdown") => invariants::markdown,
    Ok("task_files") => invariants::task_files,
    Ok("streams") => invariants::streams,
    Ok("exports") => invariants::exports,
    Ok("splits") => invariants::splits,
    _ => panic!("set PARSER to the name of one of the checks in src/invariants"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(bytes));
