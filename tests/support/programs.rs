//! The programs that a test finds on its PATH. The machine's own agents are never among them.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::Path,
};

/// What skilldeck, git and the tests' scripts call.
const TOOLS: &[&str] = &[
    "awk", "basename", "bash", "cat", "chmod", "cp", "date", "dirname", "echo", "env", "false",
    "git", "grep", "gzip", "head", "ls", "mkdir", "mkfifo", "mv", "rm", "sed", "seq", "sh",
    "sleep", "tar", "touch", "tr", "true", "uname", "wc", "yes",
];

/// Makes a folder with a link to each of the usual tools.
pub fn link_tools(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    let path = std::env::var_os("PATH").unwrap();
    for name in TOOLS {
        let mut places = std::env::split_paths(&path).map(|place| place.join(name));
        if let Some(program) = places.find(|program| program.is_file()) {
            symlink(program, folder.join(name)).unwrap();
        }
    }
}

/// Puts a stand-in for an agent into a folder. It runs `prelude`, and then replays a real run of that agent.
///
/// Its answer is the FACT words of the skills in its workspace, or else `$reply` if the prelude has set that.
/// It adds each prompt to the file `prompts` beside it.
pub fn add_agent(folder: &Path, name: &str, prelude: &str) {
    let streams = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/streams");
    let script = format!(
        r#"#!/bin/sh
[ "$1" = --version ] && {{ cat '{folder}/release' 2>/dev/null; exit 0; }}
streams='{streams}'
prompt=$(cat)
printf '%s\n' "$prompt" >> '{folder}/prompts'
{prelude}
facts=$(cat .*/skills/*/SKILL.md 2>/dev/null | grep -o 'FACT-[A-Z]*' | tr '\n' ' ')
answer=$(printf '%s' "${{reply:-${{facts:-none}}}}" | sed 's/"/\\\\"/g')
sed "s|demo|kiln|g; s|FACT-CANDIDATE|$answer|g" "$streams/{name}.jsonl"
"#,
        streams = streams.display(),
        folder = folder.display(),
    );
    let path = folder.join(name);
    fs::write(&path, script).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}
