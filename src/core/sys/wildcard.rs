//! Patterns as the agents' settings write them.

use globset::{GlobBuilder, GlobMatcher};

/// A pattern in which `*` stands for any run of characters and `?` for one. All else is literal, slashes included.
#[derive(Debug, Clone)]
pub struct Wildcard {
    /// `None` for a pattern that is too large to compile, which matches nothing.
    matcher: Option<GlobMatcher>,
}

impl Wildcard {
    /// Compiles a pattern. That is slow, so keep the result for all the texts that it is tried on.
    pub fn new(pattern: &str) -> Self {
        let mut glob = String::new();
        for sign in pattern.chars() {
            match sign {
                // To a glob, two stars mean any number of folders.
                '*' if glob.ends_with('*') => {}
                '*' | '?' => glob.push(sign),
                _ => glob += &globset::escape(&sign.to_string()),
            }
        }
        let built = GlobBuilder::new(&glob).backslash_escape(false).build();
        Self {
            matcher: built.ok().map(|glob| glob.compile_matcher()),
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
        assert!(!Wildcard::new("a[bc]").matches("ab"));
    }
}
