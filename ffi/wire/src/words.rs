//! A rough look at a statement's words, for decisions in which a doubt only costs time.

pub(crate) fn is_any(word: &[u8], all: &[&str]) -> bool {
    all.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Each word, and the byte after it.
pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = (&[u8], u8)> {
    text.split_inclusive(|&byte| !is_in_word(byte)).map(|piece| match piece.split_last() {
        Some((&last, word)) if !is_in_word(last) => (word, last),
        _ => (piece, 0),
    })
}

pub(crate) fn mentions(text: &[u8], word: &str) -> bool {
    words(text).any(|(it, _)| is_any(it, &[word]))
}

/// The first word outside comments. `None` after a comment that may be nested, or that MySQL runs.
pub(crate) fn verb(mut text: &[u8]) -> Option<&[u8]> {
    loop {
        text = match text.trim_ascii_start() {
            [b'(', rest @ ..] => rest,
            [b'-', b'-', rest @ ..] => &rest[rest.iter().position(|it| b"\r\n".contains(it))?..],
            [b'/', b'*', b'!', ..] | [b'/', b'*', b'M', b'!', ..] => return None,
            [b'/', b'*', rest @ ..] => {
                let end = rest.windows(2).position(|pair| pair == b"*/" || pair == b"/*")?;
                rest[end..].strip_prefix(b"*/")?
            }
            rest => return words(rest).next().map(|(word, _)| word),
        };
    }
}
