//! Splits a text into tokens, as a server in the given modes would.

use crate::Dialect::{self, *};
use crate::modes::{self, *};
use crate::token::Token;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// White space to MySQL in Latin-1.
const NO_BREAK_SPACE: u8 = 0xa0;

/// The ASCII bytes that continue a word.
pub const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

pub struct Lexer<'a> {
    pub dialect: Dialect,
    text: &'a [u8],
    modes: Modes,
    /// Never past the end of the text.
    at: usize,
    in_executable_comment: bool,
    /// Where a string would continue PostgreSQL's last `E'...'`, escapes included.
    continuation: Option<usize>,
    /// The modes that might have changed what has been read so far.
    pub doubts: Modes,
    /// How many comments were met that only some servers run. A run with one version counts once.
    pub conditionals: usize,
    /// The version of the last such comment, if every server reads that alike.
    version: Option<&'a [u8]>,
    /// The text ended within a string or a comment.
    pub unterminated: bool,
    /// It has something whose meaning is not known here.
    pub obscure: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(dialect: Dialect, text: &'a [u8], modes: Modes) -> Self {
        Self {
            dialect,
            text,
            modes,
            at: 0,
            in_executable_comment: false,
            continuation: None,
            doubts: 0,
            conditionals: 0,
            version: None,
            unterminated: false,
            obscure: false,
        }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    /// The next token, or `None` at the end of a statement.
    #[inline]
    pub fn next(&mut self) -> Option<Token<'a>> {
        loop {
            let Some(byte) = self.peek(0) else {
                self.unterminated |= self.in_executable_comment;
                return None;
            };
            match byte {
                b' ' | b'\t'..=b'\r' => self.at += 1,
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => return Some(self.word()),
                b',' | b'(' | b')' | b'=' | b'.' => return Some(self.take(1, Token::Mark(byte))),
                b'?' => return Some(self.take(1, Token::Placeholder)),
                b';' => {
                    self.at += 1;
                    self.obscure |= self.in_executable_comment;
                    return None;
                }
                _ if self.skip_filler(byte) => {}
                _ => return Some(self.other(byte)),
            }
        }
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.get(self.at + ahead).copied()
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn take(&mut self, length: usize, token: Token<'a>) -> Token<'a> {
        self.at += length;
        token
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn run_out(&mut self) {
        self.at = self.text.len();
        self.unterminated = true;
    }

    /// Whether a mode is on, noting that it matters.
    fn consult(&mut self, mode: Modes) -> bool {
        self.doubts |= mode;
        self.modes & mode != 0
    }

    /// Steps over a character that starts with a high byte.
    fn skip_wide(&mut self, first: u8) {
        let second = self.peek(1).unwrap_or(0);
        if self.dialect != Sqlite && matches!(second, b'\\' | b'`') {
            self.doubts |= CHARSETS;
        }
        self.at += 1 + usize::from(modes::is_pair(self.modes, first, second));
    }

    #[inline]
    fn word(&mut self) -> Token<'a> {
        let start = self.at;
        loop {
            self.skip_while(|byte| IN_WORD[usize::from(byte)]);
            match self.peek(0) {
                Some(byte @ 0x80..) => self.skip_wide(byte),
                Some(b'\'' | b'&') if self.dialect == Postgres => return self.prefix(start),
                _ => return Token::Word(&self.text[start..self.at]),
            }
        }
    }

    /// A PostgreSQL word that may be the prefix of a quote.
    fn prefix(&mut self, start: usize) -> Token<'a> {
        let word = Token::Word(&self.text[start..self.at]);
        if word.is("e") && self.peek(0) == Some(b'\'') {
            return self.escape_string();
        }
        // Its escapes can spell any name.
        self.obscure |= word.is("u") && self.rest().starts_with(b"&\"");
        word
    }

    fn other(&mut self, byte: u8) -> Token<'a> {
        match (byte, self.dialect) {
            (b'\'', Postgres) if self.continuation == Some(self.at) => self.escape_string(),
            (b'\'', Postgres) => {
                Token::Text(self.quoted(byte, |lexer| lexer.consult(OTHER_BACKSLASH)))
            }
            (b'\'', Mysql) => {
                Token::Text(self.quoted(byte, |lexer| !lexer.consult(OTHER_BACKSLASH)))
            }
            (b'\'', Sqlite) => Token::Text(self.quoted(byte, |_| false)),
            (b'"', Mysql) => Token::Quoted(
                self.quoted(byte, |lexer| !lexer.consult(OTHER_BACKSLASH | ANSI_QUOTES)),
            ),
            (b'"', _) | (b'`', Mysql | Sqlite) => Token::Quoted(self.quoted(byte, |_| false)),
            (b'[', Sqlite) => Token::Quoted(self.quoted(b']', |_| false)),
            (b'$', Postgres) => self.dollar(),
            (b'$' | 0x80.., _) => self.word(),
            (b'0'..=b'9', _) => self.number(),
            (b':', _) => match self.peek(1) {
                Some(b':') => self.take(2, Token::Other),
                Some(b'=') => self.take(2, Token::Assign),
                Some(next) if next.is_ascii_alphanumeric() || next == b'_' => {
                    self.take(1, Token::Placeholder)
                }
                _ => self.take(1, Token::Mark(byte)),
            },
            _ => {
                self.obscure |= byte == 0;
                self.take(1, Token::Mark(byte))
            }
        }
    }

    /// A keyword can follow a number with no space between.
    fn number(&mut self) -> Token<'a> {
        self.skip_while(|byte| byte.is_ascii_digit() || byte == b'.');
        if let [b'e' | b'E', b'0'..=b'9', ..] = self.rest() {
            self.at += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        Token::Other
    }

    /// Reads from an opening quote to `close`. `escapes` is asked at each backslash.
    fn quoted(&mut self, close: u8, escapes: impl Fn(&mut Self) -> bool) -> &'a [u8] {
        self.at += 1;
        let start = self.at;
        loop {
            self.skip_while(|byte| byte != close && byte != b'\\' && byte.is_ascii());
            match self.peek(0) {
                None => {
                    self.run_out();
                    return &[];
                }
                Some(b'\\') => {
                    self.at += 1;
                    match self.peek(0) {
                        // PostgreSQL converts the text first, so it escapes a whole character.
                        Some(0x80..) if self.dialect == Postgres => {}
                        Some(_) if escapes(self) => self.at += 1,
                        _ => {}
                    }
                }
                Some(byte @ 0x80..) => self.skip_wide(byte),
                Some(_) if close != b']' && self.peek(1) == Some(close) => self.at += 2,
                Some(_) => {
                    self.at += 1;
                    return &self.text[start..self.at - 1];
                }
            }
        }
    }

    fn escape_string(&mut self) -> Token<'a> {
        let inside = self.quoted(b'\'', |_| true);
        loop {
            self.skip_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r'));
            if !self.rest().starts_with(b"--") {
                break;
            }
            self.skip_line();
        }
        self.continuation = Some(self.at);
        Token::Text(inside)
    }

    /// `$tag$...$tag$`, or a lone `$`.
    fn dollar(&mut self) -> Token<'a> {
        let rest = self.rest();
        let in_tag = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | 0x80..);
        let end = 1 + rest[1..].iter().take_while(in_tag).count();
        if rest.get(end) != Some(&b'$') || rest[1].is_ascii_digit() {
            return self.take(1, Token::Mark(b'$'));
        }
        let (tag, body) = rest.split_at(end + 1);
        // Linear, because a comparison cannot get past the body's next `$`.
        let closes = |window: &[u8]| window.iter().zip(tag).all(|(a, b)| a == b);
        let Some(length) = body.windows(tag.len()).position(closes) else {
            self.run_out();
            return Token::Other;
        };
        self.take(length + 2 * tag.len(), Token::Text(&body[..length]))
    }

    /// Steps over a comment or an unusual space, if one starts here.
    fn skip_filler(&mut self, byte: u8) -> bool {
        let mysql = self.dialect == Mysql;
        match (byte, self.peek(1)) {
            (b'-', Some(b'-')) if !mysql || matches!(self.peek(2), None | Some(..=b' ' | 0x7f)) => {
                self.skip_line();
            }
            (b'#', _) if mysql => self.skip_line(),
            (b'/', Some(b'*')) => self.open_comment(),
            (b'*', Some(b'/')) if self.in_executable_comment => {
                self.in_executable_comment = false;
                self.at += 2;
            }
            (0xef, _) if self.rest().starts_with(BYTE_ORDER_MARK) => self.at += 3,
            (NO_BREAK_SPACE, _) if mysql && !self.consult(CHARSETS) => self.at += 1,
            _ => return false,
        }
        true
    }

    fn skip_line(&mut self) {
        let other_end = if self.dialect == Postgres { b'\r' } else { 0 };
        self.skip_while(|byte| byte != b'\n' && byte != other_end);
    }

    fn open_comment(&mut self) {
        self.at += 2;
        self.obscure |= self.in_executable_comment;
        let conditional = match (self.dialect, self.rest()) {
            (Mysql, [b'!', b'0'..=b'9', ..] | [b'M', b'!', ..]) => true,
            (Mysql, [b'!', ..]) => false,
            _ => return self.skip_comment(false),
        };
        if conditional {
            self.count_conditional();
        }
        if conditional && self.consult(SKIP_CONDITIONAL) {
            return self.skip_comment(true);
        }
        self.at += if self.peek(0) == Some(b'M') { 2 } else { 1 };
        self.skip_while(|byte| byte.is_ascii_digit());
        self.in_executable_comment = true;
    }

    fn count_conditional(&mut self) {
        let after = &self.rest()[1..];
        let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
        // Servers differ on a sixth digit.
        let version = (digits == 5).then(|| &after[..digits]);
        let repeats = self.conditionals > 0 && version.is_some() && version == self.version;
        self.conditionals += usize::from(!repeats);
        self.version = version;
    }

    fn skip_comment(&mut self, conditional: bool) {
        let mut depth = 1usize;
        while depth > 0 {
            match self.rest() {
                [] => return self.run_out(),
                [b'*', b'/', ..] => (depth, self.at) = (depth - 1, self.at + 2),
                [b'/', b'*', ..] if self.dialect == Postgres => {
                    (depth, self.at) = (depth + 1, self.at + 2);
                }
                rest => {
                    // Servers differ on whether these nest.
                    self.obscure |= conditional && rest.starts_with(b"/*");
                    self.at += 1;
                }
            }
        }
    }
}
