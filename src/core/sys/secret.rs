//! Recognising credentials, so that they are neither saved nor shown.

use super::text::regex;
use crate::core::sys::{env::Env, hash};

/// How many digits a long word must have to count as random.
const RANDOM_WORD_DIGITS: usize = 3;

/// A key with the prefix of its issuer, such as `sk-` or `ghp_`, or the first line of a private key.
const ISSUED_KEY: &str = r"(?x)
    \b(?:sk|pk|rk)[-_][A-Za-z0-9_-]{14,} | \bgh[pousr]_[A-Za-z0-9]{16,} | \bgithub_pat_\w{16,} | \bglpat-[\w-]{16,}
    | \bxox[a-z]-[\w-]{10,} | \b(?:AKIA|ASIA)[A-Z0-9]{12,} | \bAIza[\w-]{20,} | \b(?:hf|npm)_[A-Za-z0-9]{20,}
    | -----BEGIN[A-Z\ ]*PRIVATE\ KEY";
/// The query parameters that hold no secret, since they only choose a version or a format.
const HARMLESS_IN_QUERY: [&str; 16] = [
    "at", "branch", "commit", "dl", "download", "format", "inline", "path", "plain", "raw", "ref",
    "ref_type", "rev", "tag", "v", "version",
];
/// The placeholder for the hidden parameters of a query. A short hash follows, which tells two such addresses apart.
const HIDDEN_IN_QUERY: &str = "skilldeck-hidden=";

/// An address that is fit to be written down: without a password, and with only the harmless part of its query.
pub fn harmless_address(url: &str) -> String {
    // The user of an ssh address is no secret, while that of a web address is often a token.
    let url = regex!(r"(?i)^(https?://)[^/?]+@|^(\w+://[^/?:@]+):[^/?]*(@)").replace(url, "$1$2$3");
    let Some((path, query)) = url.split_once('?') else {
        return url.into_owned();
    };

    let (mut kept, hidden): (Vec<&str>, Vec<&str>) =
        query.split('&').partition(|pair| is_harmless(pair));
    let mark = format!("{HIDDEN_IN_QUERY}{:.6}", hash::of(hidden.join("&")));
    if !hidden.is_empty() {
        kept.push(&mark);
    }
    format!("{path}?{}", kept.join("&"))
}

fn is_harmless(pair: &str) -> bool {
    let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
    let is_plain = regex!(r"^[\w.~/%+-]*$").is_match(value);
    let is_commit = regex!("^[0-9a-f]{40}$").is_match(value);
    pair.is_empty()
        || pair.starts_with(HIDDEN_IN_QUERY)
        || (HARMLESS_IN_QUERY.contains(&name) && is_plain && (is_commit || !appears_in(value)))
}

/// Whether `harmless_address` has taken something out of an address's query.
pub fn has_hidden_part(url: &str) -> bool {
    url.contains(HIDDEN_IN_QUERY)
}

/// An address up to the part of its query that is hidden.
pub fn without_hidden_part(url: &str) -> &str {
    url.split(HIDDEN_IN_QUERY).next().unwrap_or(url)
}

/// Whether a text seems to hold a credential.
pub fn appears_in(text: &str) -> bool {
    known_credential()
        .find_iter(text)
        .any(|found| !is_name_in_code(found.as_str()))
        || long_word()
            .find_iter(text)
            .any(|word| is_random(word.as_str()))
}

/// Whether a text holds a private key, or a key in the form that its issuer gives it. A placeholder is none.
pub fn has_issued_key(text: &str) -> bool {
    let is_placeholder =
        |found: &str| regex!(r"(?i)xxxx|your|example|placeholder|\.\.\.").is_match(found);
    regex!(ISSUED_KEY)
        .find_iter(text)
        .any(|found| !is_name_in_code(found.as_str()) && !is_placeholder(found.as_str()))
}

/// Whether something that starts like a key is only words with underscores, as in `pk_customer_orders`.
fn is_name_in_code(found: &str) -> bool {
    let is_words = regex!(r"^(?:sk|pk|rk)(?:_[a-z]{0,15}\d{0,4})+$").is_match(found);
    is_words && !regex!("^.._(?:live|test)_").is_match(found)
}

/// The text with `[hidden]` in the place of all that seems to be a credential.
pub fn redact(text: &str) -> String {
    let text = regex!(r#"https?://[^\s"'?]+\?[^\s"']*[^\s"':.,]"#)
        .replace_all(text, |found: &regex::Captures| harmless_address(&found[0]));
    let text = secret_setting().replace_all(&text, "$1[hidden]");
    let text = known_credential().replace_all(&text, "[hidden]");
    long_word().replace_all(&text, hide_if_random).into_owned()
}

/// The text with `[hidden]` in the place of each key that the user has in a variable.
pub fn without_own_keys(env: &Env, text: &str) -> String {
    /// A local server's key is often a plain word, such as "ollama".
    const SHORTEST_KEY: usize = 8;
    let mut text = text.to_owned();
    for (name, value) in env.vars() {
        let key = value.to_string_lossy();
        if key.trim().len() >= SHORTEST_KEY
            && regex!("(?:KEY|TOKEN|SECRET|PASSWORD)$").is_match(&name.to_string_lossy())
        {
            text = text.replace(key.trim(), "[hidden]");
        }
    }
    text
}

/// Matches a credential of a known form. In order, these are:
///
/// - a key as it was issued;
/// - a JSON web token;
/// - a user and a password in an address;
/// - a bearer token;
/// - a value with a digit in it, after a word such as "password";
/// - any value that is assigned to such a word, unless it is a placeholder such as `$TOKEN`;
/// - a long run of hex digits.
fn known_credential() -> &'static regex::Regex {
    regex!(&[ISSUED_KEY,
        r#"
        | \beyJ[\w-]{8,}\.[\w-]{8,}\S*
        | ://[^/\s:@]+:[^/\s@]+@
        | (?i:bearer)\ [A-Za-z0-9._~+/-]{16,}
        | (?i:passw(?:or)?d|passphrase|secret|token|api[\ _-]?key|access[\ _-]?key)["']?(?:\s*[:=]\s*|\ is\ |\ )["'`]?
            (?:[^\s"'`]{3,}\d[^\s"'`]{2,}|[^\s"'`]{5,}\d|\d[^\s"'`]{5,})
        | (?i:passw(?:or)?d|secret|token|api[_-]?key)["']?\s*(?:=\s*["']?|:\s*["'])[^\s"'`$<{]{4,}
        | \b[A-Fa-f0-9]{32,}\b"#].concat()
    )
}

/// Matches a quoted value under a name such as `X_AUTH`. Its first group is all that comes before the value.
fn secret_setting() -> &'static regex::Regex {
    regex!(r#"(?i)([\w-]*(?:key|auth|token|secret|pass)[\w-]*"?\s*[:=]\s*")[^"\n]{8,}"#)
}

/// Matches a run of letters and digits that is long enough to be a key.
fn long_word() -> &'static regex::Regex {
    regex!("[A-Za-z0-9+]{24,}")
}

/// Whether a long word mixes both cases and digits, as no word of any language does.
fn is_random(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_lowercase())
        && word.contains(|c: char| c.is_ascii_uppercase())
        && word.bytes().filter(u8::is_ascii_digit).count() >= RANDOM_WORD_DIGITS
}

fn hide_if_random(found: &regex::Captures) -> String {
    let word = &found[0];
    if is_random(word) {
        "[hidden]".to_owned()
    } else {
        word.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_keeps_only_what_is_known_to_be_harmless() {
        for harmless in [
            "https://host/a.zip?ref=design&v=2",
            "ssh://git@host/a.git",
            "git@host:a.git",
        ] {
            assert_eq!(harmless_address(harmless), harmless);
        }
        assert_eq!(
            harmless_address("https://token@host/a.git"),
            "https://host/a.git"
        );
        assert_eq!(
            harmless_address("ssh://me:word@host/a.git"),
            "ssh://me@host/a.git"
        );

        for query in [
            "code=open",
            "open",
            "ref=a;code=open",
            "ref=ghp_openopenopenopen",
        ] {
            let written = harmless_address(&format!("https://host/a.zip?v=2&{query}"));
            assert!(written.starts_with("https://host/a.zip?v=2&") && !written.contains("open"));
            assert!(has_hidden_part(&written));
            assert_eq!(harmless_address(&written), written);
        }
        assert_ne!(
            harmless_address("https://host/a?id=1"),
            harmless_address("https://host/a?id=2")
        );
        assert!(!redact("no answer from https://host/a?code=open: refused").contains("open"));
    }

    #[test]
    fn credentials_are_hidden_and_plain_words_are_not() {
        let settings =
            r#"{"X_AUTH": "Basic abcdefgh", "url": "https://me:word@host/", "model": "small"}"#;
        assert_eq!(
            redact(settings),
            r#"{"X_AUTH": "[hidden]", "url": "https[hidden]host/", "model": "small"}"#
        );
        assert!(appears_in("use aB3dE6gH9jK2mN5pQ8sT1vW4yZ"));
        assert!(appears_in("use sk_live_abcdefghijklmn"));
        assert!(!appears_in(
            "Always name primary keys like pk_customer_orders."
        ));
        assert!(!appears_in("Never log a password or token"));
    }
}
