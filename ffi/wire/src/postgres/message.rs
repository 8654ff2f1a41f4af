//! The frame of a message.

/// The length in a header counts itself, and is at most 2^31 - 1.
pub(super) fn body_length(header: &[u8; 5]) -> Option<usize> {
    let [_, length @ ..] = *header;
    usize::try_from(i32::from_be_bytes(length)).ok()?.checked_sub(4)
}

pub(super) fn put_message(out: &mut Vec<u8>, kind: u8, parts: &[&[u8]]) {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    out.push(kind);
    out.extend_from_slice(&(length as u32 + 4).to_be_bytes());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}
