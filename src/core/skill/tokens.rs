//! An estimate of a text's size in tokens. No agent's own tokenizer is public, and a real vocabulary would
//! double the browser's memory.

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Digit,
    Space,
    Newline,
    Sign,
    Wide,
}

fn class(c: char) -> Class {
    match c {
        '\n' | '\r' => Class::Newline,
        '\u{2e80}'.. => Class::Wide,
        _ if c.is_alphabetic() => Class::Letter,
        _ if c.is_numeric() => Class::Digit,
        _ if c.is_whitespace() => Class::Space,
        _ => Class::Sign,
    }
}

/// Splits the text into runs of one class, as byte-pair tokenizers first do, and prices each run.
pub fn estimate(text: &str) -> usize {
    let mut chars = text.chars().map(class).peekable();
    let (mut tokens, mut previous) = (0, Class::Newline);
    while let Some(run) = chars.next() {
        let length = 1 + std::iter::from_fn(|| chars.next_if_eq(&run)).count();
        tokens += match run {
            Class::Letter => length.div_ceil(11),
            Class::Digit => length.div_ceil(3),
            Class::Wide => length,
            // A single space or sign merges with the word after it, and a newline with the sign before it.
            Class::Space => usize::from(length > 1) + length / 64,
            Class::Sign
                if length == 1
                    && previous == Class::Letter
                    && chars.peek() == Some(&Class::Letter) =>
            {
                0
            }
            Class::Sign => 1 + length / 8,
            Class::Newline => usize::from(previous != Class::Sign) + length / 16,
        };
        previous = run;
    }
    tokens
}
