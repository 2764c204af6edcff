//! Recognising credentials, so that they are neither saved nor shown.

use std::borrow::Cow;

use super::text::regex;

fn pattern() -> &'static regex::Regex {
    regex!(
        r#"(?x)
        \b(?:sk|pk|rk)[-_][A-Za-z0-9_-]{14,} | \bgh[pousr]_[A-Za-z0-9]{16,} | \bgithub_pat_\w{16,} | \bglpat-[\w-]{16,}
        | \bxox[a-z]-[\w-]{10,} | \b(?:AKIA|ASIA)[A-Z0-9]{12,} | \bAIza[\w-]{20,} | \b(?:hf|npm)_[A-Za-z0-9]{20,}
        | \beyJ[\w-]{8,}\.[\w-]{8,}\S* | -----BEGIN[A-Z\ ]*PRIVATE\ KEY
        | ://[^/\s:@]+:[^/\s@]+@
        | (?i:bearer)\ [A-Za-z0-9._~+/-]{16,}
        | (?i:passw(?:or)?d|passphrase|secret|token|api[\ _-]?key|access[\ _-]?key)["']?(?:\s*[:=]\s*|\ is\ |\ )["'`]?
            (?:[^\s"'`]{3,}\d[^\s"'`]{2,}|[^\s"'`]{5,}\d|\d[^\s"'`]{5,})
        | (?i:passw(?:or)?d|secret|token|api[_-]?key)["']?\s*(?:=\s*["']?|:\s*["'])[^\s"'`$<{]{4,}
        | \b[A-Fa-f0-9]{32,}\b"#
    )
}

pub fn appears_in(text: &str) -> bool {
    // A long run that mixes both cases and digits is no word of any language.
    let random = |word: &str| {
        word.len() >= 24
            && [char::is_ascii_lowercase, char::is_ascii_uppercase].iter().all(|class| word.chars().any(|c| class(&c)))
            && word.chars().filter(char::is_ascii_digit).count() >= 3
    };
    pattern().is_match(text) || text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+').any(random)
}

pub fn redact(text: &str) -> Cow<'_, str> {
    pattern().replace_all(text, "[hidden]")
}
