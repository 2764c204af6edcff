//! A document's terms in about two bytes each. At 10,000 skills, they are most of what a search holds.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use super::terms::Term;

/// A term's place in a vocabulary. Common terms are met first, and so have small numbers that lie close together.
pub type TermNumber = u32;

/// The terms of all documents of one index. Clones share them.
#[derive(Clone, Default)]
pub struct Vocabulary(Arc<Mutex<HashMap<Term, TermNumber>>>);

impl Vocabulary {
    pub fn number_of(&self, term: Term) -> Option<TermNumber> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&term)
            .copied()
    }

    /// Packs distinct terms, each with a value.
    pub fn pack(&self, terms: &[(Term, u16)]) -> PackedTerms {
        let mut numbered = Vec::with_capacity(terms.len());
        let mut numbers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for (term, value) in terms {
            let next = numbers.len() as TermNumber;
            numbered.push((*numbers.entry(*term).or_insert(next), *value));
        }
        drop(numbers);
        numbered.sort_unstable();

        let mut bytes = Vec::new();
        let mut previous = 0;
        for (number, value) in numbered {
            write_varint(&mut bytes, number - previous);
            write_varint(&mut bytes, value.into());
            previous = number;
        }
        PackedTerms(bytes.as_slice().into())
    }
}

/// For each term in order, the step from the number before and then its value, both as LEB128 varints.
pub struct PackedTerms(Box<[u8]>);

impl PackedTerms {
    pub fn iter(&self) -> impl Iterator<Item = (TermNumber, u16)> {
        let mut bytes = self.0.iter();
        let mut number = 0;
        std::iter::from_fn(move || {
            number += read_varint(&mut bytes)?;
            Some((number, read_varint(&mut bytes)? as u16))
        })
    }
}

fn write_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

#[inline]
fn read_varint(bytes: &mut std::slice::Iter<u8>) -> Option<u32> {
    let mut value = 0;
    let mut shift = 0;
    loop {
        let byte = *bytes.next()?;
        value |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_terms_come_back_with_their_values() {
        let vocabulary = Vocabulary::default();
        let many: Vec<_> = (0..20_000).map(|term| (term, 1)).collect();
        vocabulary.pack(&many);
        let packed = vocabulary.pack(&[(19_999, u16::MAX), (0, 128), (u32::MAX, 0)]);
        assert_eq!(
            Vec::from_iter(packed.iter()),
            [(0, 128), (19_999, u16::MAX), (20_000, 0)]
        );
    }
}
