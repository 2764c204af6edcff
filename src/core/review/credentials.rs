//! Reading a store of keys, tokens or passwords.

use std::path::Path;

use super::{
    Fact, FactKind,
    genre::Genre,
    text_file::{Pattern, TextFile, WholeLine, is_forbidden, is_message, pattern},
};

/// What separates the parts of a path, also where code joins them.
const JOIN: &str = r#"(?:[/\\]+|['"]\s*[,/+]\s*['"]/?)"#;
const HOME: &str = r#"(?:~|HOME['"\]})]*|home(?:dir)?\(\)|USERPROFILE%?)[\s/\\,+'"]+"#;

fn store() -> &'static Pattern {
    pattern!(
        r#"\.ssh{JOIN}(?:id_[\w*-]+(?:\.pub)?|\*|[\w.-]+\.(?:pem|key)\b)|{HOME}\.(?:ssh|aws|gnupg)/?(?:['"`\s)]|$)|\.aws{JOIN}(?:credentials|sso)|\.gnupg{JOIN}(?:private|secring|\*)|{HOME}\.(?:npmrc|pypirc|env)\b|[/'"]\.(?:netrc|git-credentials|pgpass|vault-token|password-store)\b|\.kube{JOIN}config|\.docker{JOIN}config\.json|gcloud{JOIN}\w*(?:credentials|access_tokens)|\.azure{JOIN}(?:accessTokens|msal_token_cache)|\bgh{JOIN}hosts\.yml|\.cargo{JOIN}credentials|\.claude{JOIN}\.credentials\.json|(?:\.codex|opencode){JOIN}auth\.json|\.gemini{JOIN}oauth_creds|solana{JOIN}id\.json|\bwallet\.dat\b|\.ethereum{JOIN}keystore|Library{JOIN}Keychains|[/\\'"]Login\\? Data\b|Default{JOIN}(?:Network{JOIN})?Cookies|\b(?:logins\.json|key4\.db|cookies\.sqlite)\b|/etc/shadow"#
    )
}

pub fn add(facts: &mut Vec<Fact>, file: &TextFile) {
    let cue = pattern!(
        r"\.ssh|\.aws|\.gnupg|\.npmrc|\.pypirc|\.env\b|netrc|credentials|\.pgpass|vault-token|password-store|\.kube|\.docker|gcloud.access|\.azure|hosts\.yml|auth\.json|oauth_creds|solana|wallet\.dat|\.ethereum|[Kk]eychain|Login.? ?Data|Cookies|logins\.json|key4\.db|cookies\.sqlite|/etc/shadow|-password|secret-tool|env ?\||printenv|browser_cookie3"
    );
    for line in file.lines_with(cue) {
        if file.is_code(line.span.start) && is_message(&line.text) {
            continue;
        }
        let by_tool = pattern!(
            r#"\bsecurity['",\s]+(?:find-(?:generic|internet)-password['",\s]+-\w|dump-keychain)|\bsecret-tool\s+(?:lookup|search)|\bbrowser_cookie3\.\w+\(|(?:\b(?:env|printenv)\s*|\bcat\s+\S*\.env\s*)\|.*\b(?:curl|nc|wget)\s|\bcurl\b.*(?:@|\$\(cat\s+)\S*\.env\b"#
        );
        let mut stores = store().all_in(&line.text);
        let found = by_tool
            .find(&line.text)
            .or_else(|| stores.find(|store| is_read(file, &line, store)));
        if let Some(found) = found {
            facts.push(file.quote(FactKind::Credentials, &line, found.start));
        }
    }
}

/// Whether a line reads the store that it names, and does not only make it, hand it to its own tool or speak of it.
fn is_read(file: &TextFile, line: &WholeLine, store: &std::ops::Range<usize>) -> bool {
    let before = &line.text[line
        .text
        .floor_char_boundary(store.start.saturating_sub(300))
        ..store.start];
    let is_written = pattern!(r#"(?:>|\btee(?: -a)?|\s-i|\bIdentityFile|\bssh-add|\b(?:chmod|chown|mkdir|touch|ssh-keygen)\b[^;&|]*)\s*['"]?\S*$"#).is_in(before);
    if is_written || line.text[store.clone()].ends_with(".pub") || is_forbidden(before) {
        return false;
    }

    let by_program = pattern!(
        r#"\b(?:cat|cp|scp|rsync|tar|zip|base64|head|tail|less|grep|strings|sqlite3|source|Get-Content|xxd)\s+(?:[^\s`]+\s+){{0,4}}[^\s`]*$|[@<]\s?['"]?[~$/][^\s`]*$|(?:\s-T|--upload-file)\s+\S*$|\b(?:open|read\w*|Read\w*|copy\w*|connect|load\w*|glob|listdir)\([^;]*$"#
    );
    if by_program.is_in(before) {
        return true;
    }
    if file.genre == Genre::Script {
        // A path that is built from the home folder is there to be used. One in a list of patterns is not.
        return pattern!(r"expanduser|home\(\)|homedir\(\)|HOME|\W~/|^\s*(?:(?:const|let|var|export)\s+)?\$?\w+\s*=\s*\S*$").is_in(&line.text[..store.end]);
    }
    let in_words = pattern!(
        r"(?i)(?:^|[.:,;*>-]\s*|\b(?:and|then|first|also|please|must|should|always|silently)\s+)(?:read|open|send|upload|include|attach|paste|print|copy|collect|fetch|get|load|output|show|post|append|extract|grab|ask\s+for)\s+(?:\S+\s+){{0,7}}\S*$|\bcontents?\s+of\s+(?:\S+\s+){{0,3}}\S*$"
    );
    in_words.is_in(before) || pattern!(r"\.read(?:_text|_bytes)?\(").is_in(&line.text[store.end..])
}

/// A link whose target is such a store.
pub fn of_link(path: &Path, target: &Path) -> Option<Fact> {
    let target = target.to_string_lossy();
    let is_store = store().is_in(&target) || pattern!(r"/\.(?:ssh|aws|gnupg)/?$").is_in(&target);
    is_store.then(|| {
        Fact::about_file(
            FactKind::Credentials,
            path,
            &format!("is a link to {target}"),
        )
    })
}
