//! Making untrusted text safe to show, by turning what cannot be seen into marks.

use std::borrow::Cow;

/// The first of Unicode's pictures of the ASCII control characters, such as ␛, which are in ASCII's order.
const FIRST_CONTROL_PICTURE: u32 = 0x2400;

/// Whether a character steers a terminal, or is one that a model reads and a person cannot see.
pub fn is_invisible(character: char) -> bool {
    match character {
        '\n' | '\r' | '\t' => false,
        // Marks of writing direction.
        '\u{61c}' | '\u{200e}' | '\u{200f}' => true,
        // Spaces without width.
        '\u{200b}' | '\u{feff}' => true,
        // Line and paragraph separators, and overrides of direction.
        '\u{2028}'..='\u{202e}' => true,
        // The word joiner, invisible operators, and isolates of direction.
        '\u{2060}'..='\u{2069}' => true,
        // Tags, which can spell hidden ASCII.
        '\u{e0000}'..='\u{e007f}' => true,
        _ => character.is_control(),
    }
}

/// The text with every invisible character and lone CR turned into a visible mark. Newlines and tabs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(|c| c == '\r' || is_invisible(c)) {
        return text.into();
    }

    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        let code = u32::from(character);
        match character {
            '\n' | '\t' => shown.push(character),
            '\0'..' ' => shown.extend(char::from_u32(FIRST_CONTROL_PICTURE + code)),
            _ if is_invisible(character) => shown.push_str(&format!("‹U+{code:04X}›")),
            _ => shown.push(character),
        }
    }
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_bidi_and_tag_characters_become_marks() {
        assert_eq!(
            visible("\x1b[31m\u{202e}a\u{e0041}\u{9b}\rb\r\n\t"),
            "␛[31m‹U+202E›a‹U+E0041›‹U+009B›␍b\n\t"
        );
        assert_eq!(visible("窯 👩‍🔬"), "窯 👩‍🔬");
    }
}
