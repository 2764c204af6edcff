//! Recognising credentials, so that they are neither saved nor shown.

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
    pattern().is_match(text)
        || regex!("[A-Za-z0-9+]{24,}")
            .find_iter(text)
            .any(|word| is_random(word.as_str()))
}

/// A long run that mixes both cases and digits is no word of any language.
fn is_random(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_lowercase())
        && word.contains(|c: char| c.is_ascii_uppercase())
        && word.bytes().filter(u8::is_ascii_digit).count() >= 3
}

pub fn redact(text: &str) -> String {
    let named =
        regex!(r#"(?i)([\w-]*(?:key|auth|token|secret|pass)[\w-]*"?\s*[:=]\s*")[^"\n]{8,}"#)
            .replace_all(text, "$1[hidden]");
    let hide = |word: &regex::Captures| {
        if is_random(&word[0]) {
            "[hidden]".to_owned()
        } else {
            word[0].to_owned()
        }
    };
    regex!("[A-Za-z0-9+]{24,}")
        .replace_all(&pattern().replace_all(&named, "[hidden]"), hide)
        .into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn credentials_are_hidden_and_plain_words_are_not() {
        let settings =
            r#"{"X_AUTH": "Basic abcdefgh", "url": "https://me:word@host/", "model": "small"}"#;
        assert_eq!(
            super::redact(settings),
            r#"{"X_AUTH": "[hidden]", "url": "https[hidden]host/", "model": "small"}"#
        );
        assert!(
            super::appears_in("use aB3dE6gH9jK2mN5pQ8sT1vW4yZ")
                && !super::appears_in("Never log a password or token")
        );
    }
}
