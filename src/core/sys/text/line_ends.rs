//! Lines and their ends, which may be LF, CRLF or CR.

use std::borrow::Cow;

/// Splits bytes into lines, each with its end.
pub fn byte_lines(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, after) = rest.split_at(first_line_length(rest));
        rest = after;
        Some(line)
    })
}

fn first_line_length(bytes: &[u8]) -> usize {
    match memchr::memchr2(b'\n', b'\r', bytes) {
        Some(at) if bytes[at..].starts_with(b"\r\n") => at + 2,
        Some(at) => at + 1,
        None => bytes.len(),
    }
}

/// Splits a text into lines. Each comes with its end, after the offset at which it starts.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    byte_lines(text.as_bytes()).map(move |line| {
        let start = end;
        end += line.len();
        (start, &text[start..end])
    })
}

/// The number, from 1, of the line that holds an offset.
pub fn line_at(text: &str, offset: usize) -> usize {
    lines(text)
        .take_while(|(start, _)| *start <= offset)
        .count()
        .max(1)
}

/// A line without the CR and LF at its end.
pub fn without_end(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// The line end that a file uses, judged by its first line.
pub fn line_end(bytes: &[u8]) -> &'static str {
    match byte_lines(bytes).next() {
        Some([.., b'\r', b'\n']) => "\r\n",
        Some([.., b'\r']) => "\r",
        _ => "\n",
    }
}

pub fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// The text with an LF at its end. An empty text stays empty.
pub fn with_final_newline(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_in_any_of_three_ways() {
        assert_eq!(
            lines("a\r\nb\rc\nd").collect::<Vec<_>>(),
            [(0, "a\r\n"), (3, "b\r"), (5, "c\n"), (7, "d")]
        );
    }
}
