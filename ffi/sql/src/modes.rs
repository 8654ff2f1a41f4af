//! What the text does not show about a server, yet decides where its strings and comments end.

/// A set of departures from the dialect's usual reading.
pub type Modes = u8;

pub const USUAL: Modes = 0;
/// `standard_conforming_strings = off` on PostgreSQL, `NO_BACKSLASH_ESCAPES` on MySQL.
pub const OTHER_BACKSLASH: Modes = 1;
/// MySQL's `"..."` is a name, and so has no escapes.
pub const ANSI_QUOTES: Modes = 2;
/// GBK, Big5 and the like, where a character's second byte can be a backslash or a backtick.
pub const DOUBLE_BYTE: Modes = 4;
/// Shift JIS: the same, but with single-byte characters among the high bytes.
pub const SHIFT_JIS: Modes = 8;
/// The server skips MySQL's comments that run only on some versions.
pub const SKIP_CONDITIONAL: Modes = 16;

pub const CHARSETS: Modes = DOUBLE_BYTE | SHIFT_JIS;
pub const ALL: Modes = 31;

/// Whether two bytes are one character.
pub fn is_pair(modes: Modes, first: u8, second: u8) -> bool {
    let leads = match modes & CHARSETS {
        0 => false,
        SHIFT_JIS => matches!(first, 0x81..=0x9f | 0xe0..=0xfc),
        _ => matches!(first, 0x81..=0xfe),
    };
    leads && matches!(second, 0x40..=0x7e | 0x80..=0xfe)
}
