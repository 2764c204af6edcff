//! Patterns as the agents' settings write them.

use regex::Regex;

/// A pattern in which `*` stands for any run of characters and `?` for one. All else is literal, slashes included.
#[derive(Debug, Clone)]
pub struct Wildcard {
    /// `None` for a pattern that is too large to compile, which matches nothing.
    matcher: Option<Regex>,
}

impl Wildcard {
    /// Compiles a pattern. That is slow, so keep the result for all the texts that it is tried on.
    pub fn new(pattern: &str) -> Self {
        let mut expression = String::new();
        for sign in pattern.chars() {
            match sign {
                '*' => expression += ".*",
                '?' => expression += ".",
                _ => expression += &regex::escape(&sign.to_string()),
            }
        }
        Self {
            matcher: Regex::new(&format!("(?s)^{expression}$")).ok(),
        }
    }

    /// Whether the pattern matches the whole text.
    pub fn matches(&self, text: &str) -> bool {
        self.matcher
            .as_ref()
            .is_some_and(|matcher| matcher.is_match(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_stars_and_question_marks_are_special() {
        assert!(Wildcard::new("git * --[x]{a,b}\\?").matches("git log a/b\n --[x]{a,b}\\1"));
        assert!(Wildcard::new("/home/**/").matches("/home/a/b/"));
        assert!(!Wildcard::new("/home/**/").matches("/home/"));
        assert!(Wildcard::new("caf?").matches("café"));
        assert!(!Wildcard::new("a[bc]").matches("ab"));
    }
}
