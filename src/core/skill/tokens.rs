//! An estimate of a text's size in tokens. No agent's own tokenizer is public, and a real
//! vocabulary would double the browser's memory.

const LETTERS_PER_TOKEN: usize = 11;
const DIGITS_PER_TOKEN: usize = 3;
const SPACES_PER_TOKEN: usize = 64;
const SIGNS_PER_TOKEN: usize = 8;
const NEWLINES_PER_TOKEN: usize = 16;

/// A kind of character that tokenizers keep together.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Digit,
    Space,
    Newline,
    Sign,
    /// The East Asian scripts and all that follows them in Unicode, such as emoji.
    Wide,
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            '\n' | '\r' => Self::Newline,
            '\u{2e80}'.. => Self::Wide,
            _ if character.is_alphabetic() => Self::Letter,
            _ if character.is_numeric() => Self::Digit,
            _ if character.is_whitespace() => Self::Space,
            _ => Self::Sign,
        }
    }
}

/// Estimates how many tokens a text has. It splits the text into runs of one class, as byte-pair
/// tokenizers first do, and prices each run.
pub fn estimate(text: &str) -> usize {
    let mut classes = text.chars().map(Class::of).peekable();
    let mut tokens = 0;
    let mut previous = Class::Newline;
    while let Some(class) = classes.next() {
        let mut length = 1;
        while classes.next_if_eq(&class).is_some() {
            length += 1;
        }
        tokens += tokens_in_run(class, length, previous, classes.peek().copied());
        previous = class;
    }
    tokens
}

/// The price of one run, given the classes of the runs on either side.
fn tokens_in_run(class: Class, length: usize, previous: Class, next: Option<Class>) -> usize {
    let is_between_letters = previous == Class::Letter && next == Some(Class::Letter);
    match class {
        Class::Letter => length.div_ceil(LETTERS_PER_TOKEN),
        Class::Digit => length.div_ceil(DIGITS_PER_TOKEN),
        Class::Wide => length,
        // A single space or sign merges with the word after it.
        Class::Space if length == 1 => 0,
        Class::Space => 1 + length / SPACES_PER_TOKEN,
        Class::Sign if length == 1 && is_between_letters => 0,
        Class::Sign => 1 + length / SIGNS_PER_TOKEN,
        // A newline merges with the sign before it.
        Class::Newline if previous == Class::Sign => length / NEWLINES_PER_TOKEN,
        Class::Newline => 1 + length / NEWLINES_PER_TOKEN,
    }
}
