//! Task files write their patterns for JavaScript or .NET, which read a class of characters otherwise than Rust does.

/// The same pattern, with its classes as Rust needs them.
pub fn translated(pattern: &str) -> String {
    let mut result = String::new();
    let mut is_in_class = false;
    let mut rest = pattern;
    while let Some(sign) = rest.chars().next() {
        if !is_in_class && let Some(after) = rest.strip_prefix("[^]") {
            result += r"[\s\S]";
            rest = after;
            continue;
        }

        rest = &rest[sign.len_utf8()..];
        match sign {
            '\\' if let Some(escaped) = rest.chars().next() => {
                rest = &rest[escaped.len_utf8()..];
                // For Rust, these two escapes are the edges of a word.
                if !matches!(escaped, '<' | '>') {
                    result.push('\\');
                }
                result.push(escaped);
            }
            '[' | '&' | '~' if is_in_class => result.extend(['\\', sign]),
            '[' | ']' => {
                is_in_class = sign == '[';
                result.push(sign);
            }
            _ => result.push(sign),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_matches_what_it_does_in_javascript() {
        for (pattern, text) in [
            ("^a[^]*b$", "a\nb"),
            ("^[[(]x$", "[x"),
            ("^[a&&b]$", "&"),
            (r"^\<p\>$", "<p>"),
            (r"^[\]]\[$", "]["),
        ] {
            let regex = fancy_regex::Regex::new(&super::translated(pattern)).unwrap();
            assert!(regex.is_match(text).unwrap(), "{pattern}");
        }
    }
}
