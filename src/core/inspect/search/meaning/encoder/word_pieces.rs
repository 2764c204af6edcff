//! Splitting a text into the tokens of an uncased BERT.

use foldhash::HashMap;
use serde::Deserialize;
use unicode_categories::UnicodeCategories;
use unicode_normalization::UnicodeNormalization;

use super::Fallible;

/// A word of more characters than this is unknown.
const LONGEST_WORD: usize = 100;
/// What stands before a piece that continues a word, in the vocabulary.
const CONTINUATION: &str = "##";

/// A token's row in the model's table of words.
pub type Token = usize;

/// The part of `tokenizer.json` that is not the same for every such model.
#[derive(Deserialize)]
struct TokenizerFile {
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, Token>,
}

/// The words and parts of words that a model knows.
pub struct WordPieces {
    tokens: HashMap<String, Token>,
    start: Token,
    end: Token,
    unknown: Token,
}

impl WordPieces {
    pub fn from_json(json: &[u8]) -> Fallible<Self> {
        let file: TokenizerFile = serde_json::from_slice(json)?;
        let tokens = file.model.vocab;
        let special = |name: &str| {
            tokens
                .get(name)
                .copied()
                .ok_or(format!("tokenizer.json has no {name}"))
        };
        Ok(Self {
            start: special("[CLS]")?,
            end: special("[SEP]")?,
            unknown: special("[UNK]")?,
            tokens,
        })
    }

    /// A text's tokens, between the marks of its start and its end. With those, there are at most `limit`.
    pub fn tokens_of(&self, text: &str, limit: usize) -> Vec<Token> {
        let mut tokens = vec![self.start];
        for word in normalized(text).split_whitespace() {
            match self.pieces_of(word) {
                Some(pieces) => tokens.extend(pieces),
                None => tokens.push(self.unknown),
            }
        }
        tokens.truncate(limit.saturating_sub(1));
        tokens.push(self.end);
        tokens
    }

    /// Splits a word greedily into the longest known pieces. Gives `None` if some part is unknown.
    fn pieces_of(&self, word: &str) -> Option<Vec<Token>> {
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let mut pieces = Vec::new();
        let mut rest = word;
        while !rest.is_empty() {
            let prefix = if pieces.is_empty() { "" } else { CONTINUATION };
            let mut piece = format!("{prefix}{rest}");
            while !self.tokens.contains_key(&piece) {
                piece.pop();
                if piece.len() == prefix.len() {
                    return None;
                }
            }
            pieces.push(self.tokens[&piece]);
            rest = &rest[piece.len() - prefix.len()..];
        }
        Some(pieces)
    }
}

/// The text in lower case, without accents and controls, and with spaces around whatever is a word by itself.
fn normalized(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    for character in text.nfd().flat_map(char::to_lowercase) {
        if matches!(character, '\t' | '\n' | '\r') {
            normal.push(' ');
        } else if is_word_by_itself(character) {
            normal.extend([' ', character, ' ']);
        } else if !is_dropped(character) {
            normal.push(character);
        }
    }
    normal
}

fn is_word_by_itself(character: char) -> bool {
    let is_chinese = matches!(
        character,
        '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}'
    );
    is_chinese || character.is_ascii_punctuation() || character.is_punctuation()
}

fn is_dropped(character: char) -> bool {
    character == char::REPLACEMENT_CHARACTER
        || character.is_other()
        || character.is_mark_nonspacing()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_split_as_bert_splits_it() {
        let vocabulary = [
            "[CLS]", "[SEP]", "[UNK]", "cafe", "kiln", "##s", "-", "窯", "k", "—",
        ];
        let vocab: HashMap<_, _> = vocabulary.into_iter().zip(0..).collect();
        let json = serde_json::json!({"model": {"vocab": vocab}}).to_string();
        let pieces = WordPieces::from_json(json.as_bytes()).unwrap();
        let split = |text: &str, limit| {
            let words: Vec<_> = pieces
                .tokens_of(text, limit)
                .into_iter()
                .map(|token| vocabulary[token])
                .collect();
            words.join(" ")
        };

        assert_eq!(
            split("Café-KILNS—窯窯", 20),
            "[CLS] cafe - kiln ##s — 窯 窯 [SEP]"
        );
        assert_eq!(
            split("kilnx ki\u{200b}ln\nk", 20),
            "[CLS] [UNK] kiln k [SEP]"
        );
        assert_eq!(split("kilns kilns", 4), "[CLS] kiln ##s [SEP]");
        assert_eq!(split("", 20), "[CLS] [SEP]");
    }
}
