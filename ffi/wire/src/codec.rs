//! Reading and writing the fields of a message, or of an exported wire.

/// Each method gives `None` if the input is too short.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn flag(&mut self) -> Option<bool> {
        self.byte().map(|byte| byte != 0)
    }

    /// A text that ends with a NUL.
    pub fn c_text(&mut self) -> Option<&'a [u8]> {
        let text = self.take(self.0.iter().position(|&byte| byte == 0)?);
        self.byte().and(text)
    }

    /// What [`put_bytes`] wrote.
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.byte()?;
        self.take(length.into())
    }
}

/// Appends `bytes` after their length. `None` for more than 255.
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) -> Option<()> {
    out.push(bytes.len().try_into().ok()?);
    out.extend_from_slice(bytes);
    Some(())
}
