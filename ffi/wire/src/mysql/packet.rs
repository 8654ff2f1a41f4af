//! Packets, and the fields in them.

use crate::codec::Reader;

pub(super) const COM_QUIT: u8 = 1;
pub(super) const COM_INIT_DB: u8 = 2;
pub(super) const COM_QUERY: u8 = 3;
pub(super) const COM_PING: u8 = 14;
pub(super) const COM_CHANGE_USER: u8 = 17;
pub(super) const COM_STMT_PREPARE: u8 = 22;
pub(super) const COM_STMT_EXECUTE: u8 = 23;
pub(super) const COM_STMT_SEND_LONG_DATA: u8 = 24;
pub(super) const COM_STMT_CLOSE: u8 = 25;
pub(super) const COM_STMT_RESET: u8 = 26;
pub(super) const COM_SET_OPTION: u8 = 27;
pub(super) const COM_STMT_FETCH: u8 = 28;
pub(super) const COM_RESET_CONNECTION: u8 = 31;

/// A packet of this length is continued by the next.
pub(super) const LONGEST_PACKET: usize = 0xff_ffff;

pub(super) fn length(&[low, middle, high, _]: &[u8; 4]) -> usize {
    u32::from_le_bytes([low, middle, high, 0]) as usize
}

/// Appends a packet, whose `parts` must be shorter than [`LONGEST_PACKET`] in all.
pub(super) fn put(out: &mut Vec<u8>, number: u8, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    out.extend_from_slice(&length.to_le_bytes()[..3]);
    out.push(number);
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// A length-encoded integer.
pub(super) fn number(from: &mut Reader) -> Option<u64> {
    let size = match from.byte()? {
        small @ ..=0xfa => return Some(small.into()),
        0xfc => 2,
        0xfd => 3,
        0xfe => 8,
        _ => return None,
    };
    Some(from.take(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

/// A length-encoded text. The inner `None` is SQL's NULL.
pub(super) fn text<'a>(from: &mut Reader<'a>) -> Option<Option<&'a [u8]>> {
    if from.0.first() == Some(&0xfb) {
        return from.byte().map(|_| None);
    }
    let length = number(from)?.try_into().ok()?;
    from.take(length).map(Some)
}
