//! The pieces of a statement.

#[derive(Clone, Copy)]
pub enum Token<'a> {
    /// A keyword or a bare name.
    Word(&'a [u8]),
    /// The inside of a quoted name, or of MySQL's `"..."`, which may be one.
    Quoted(&'a [u8]),
    /// The inside of a string.
    Text(&'a [u8]),
    Mark(u8),
    /// `:=`
    Assign,
    Placeholder,
    /// A number or a `::`, or the nothing before a statement.
    Other,
}

impl Token<'_> {
    /// Whether this is the keyword, which is given in lower case.
    #[inline]
    pub fn is(self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword.as_bytes()))
    }

    #[inline]
    pub fn is_any(self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(keyword))
    }

    /// Whether this is one of the names, however it is quoted: SQLite takes a string for a name.
    pub fn names_any(self, names: &[&str]) -> bool {
        match self {
            Self::Word(name) | Self::Quoted(name) | Self::Text(name) => {
                Token::Word(name).is_any(names)
            }
            _ => false,
        }
    }

    /// The keyword in lower case, or nothing if this is none or does not fit.
    #[inline]
    pub fn lower_case(self, buffer: &mut [u8]) -> &[u8] {
        let Self::Word(word) = self else { return &[] };
        let Some(buffer) = buffer.get_mut(..word.len()) else { return &[] };
        for (to, from) in buffer.iter_mut().zip(word) {
            *to = from.to_ascii_lowercase();
        }
        buffer
    }
}
