//! A short cut for what most texts are: one DML statement, with no comment, escape or watched name.
//!
//! It gives the full scan's answer or none. The fuzzers compare the two.

use crate::Dialect;
use crate::effects::*;
use crate::lexer::IN_WORD;
use crate::watched::Watched;

pub fn scan(dialect: Dialect, text: &[u8]) -> Option<Effects> {
    let (mut effects, mut at) = verb(text)?;
    let watched = Watched::of(dialect);
    let mut open_quote = 0;
    while let Some(&byte) = text.get(at) {
        let start = at;
        at += 1;
        if byte == b' ' {
            continue;
        }
        if byte.is_ascii_alphabetic() || byte == b'_' {
            while at < text.len() && IN_WORD[usize::from(text[at])] {
                at += 1;
            }
            if watched.has(&text[start..at]) {
                return None;
            }
            continue;
        }
        match (byte, text.get(at)) {
            (b'0'..=b'9', _) => {
                at += text[at..].iter().take_while(|b| matches!(b, b'0'..=b'9' | b'.')).count();
                if matches!(text.get(at), Some(b'e' | b'E')) {
                    return None;
                }
            }
            (b'\t'..=b'\r' | b'('..=b',' | b'.' | b'<'..=b'>' | b'!' | b'%', _) => {}
            (b'`', _) if dialect == Dialect::Postgres => return None,
            (b'\'' | b'"' | b'`', _) if open_quote == 0 => open_quote = byte,
            (b'\'' | b'"' | b'`', _) if open_quote == byte => open_quote = 0,
            (b'?', _) | (b':', Some(b'a'..=b'z')) if open_quote == 0 => effects |= PLACEHOLDERS,
            _ => return None,
        }
    }
    (open_quote == 0).then_some(effects)
}

/// The effects and the length of the opening words.
fn verb(text: &[u8]) -> Option<(Effects, usize)> {
    let starts = |with: &[u8]| text.get(..with.len()).is_some_and(|s| s.eq_ignore_ascii_case(with));
    if starts(b"select ") || starts(b"update ") || starts(b"delete ") {
        Some((0, "select ".len()))
    } else {
        starts(b"insert into ").then_some((INSERT, "insert into ".len()))
    }
}
