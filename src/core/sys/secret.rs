//! Recognising credentials, so that they are neither saved nor shown.

use super::text::regex;

/// How many digits a long word must have to count as random.
const RANDOM_WORD_DIGITS: usize = 3;

/// Whether a text seems to hold a credential.
pub fn appears_in(text: &str) -> bool {
    known_credential()
        .find_iter(text)
        .any(|found| !is_name_in_code(found.as_str()))
        || long_word()
            .find_iter(text)
            .any(|word| is_random(word.as_str()))
}

/// Whether something that starts like a key is only words with underscores, as in `pk_customer_orders`.
fn is_name_in_code(found: &str) -> bool {
    let is_words = regex!(r"^(?:sk|pk|rk)(?:_[a-z]{0,15}\d{0,4})+$").is_match(found);
    is_words && !regex!("^.._(?:live|test)_").is_match(found)
}

/// The text with `[hidden]` in the place of all that seems to be a credential.
pub fn redact(text: &str) -> String {
    let text = secret_setting().replace_all(text, "$1[hidden]");
    let text = known_credential().replace_all(&text, "[hidden]");
    long_word().replace_all(&text, hide_if_random).into_owned()
}

/// Matches a credential of a known form. In order, these are:
///
/// - a key with the prefix of its issuer, such as `sk-` or `ghp_`;
/// - a JSON web token, or the first line of a private key;
/// - a user and a password in an address;
/// - a bearer token;
/// - a value with a digit in it, after a word such as "password";
/// - any value that is assigned to such a word, unless it is a placeholder such as `$TOKEN`;
/// - a long run of hex digits.
fn known_credential() -> &'static regex::Regex {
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
    use super::{appears_in, redact};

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
