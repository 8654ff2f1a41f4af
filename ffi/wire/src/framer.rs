//! Finding the messages in one direction of a connection, however its bytes are cut up.

/// What a header says about the body after it.
pub(crate) struct Body {
    pub length: usize,
    /// How many of its first bytes the listener wants. The rest is not copied.
    pub wanted: usize,
}

/// Whoever is told of messages whose headers have `H` bytes.
pub(crate) trait Listener<const H: usize> {
    /// `None` for a header that the protocol does not allow.
    fn measure(&self, header: &[u8; H]) -> Option<Body>;

    /// Follows a message's last byte. `is_whole` says whether `body` is all of it.
    fn hear(&mut self, header: &[u8; H], body: &[u8], is_whole: bool);
}

pub(crate) struct Framer<const H: usize> {
    header: [u8; H],
    header_filled: usize,
    body: Body,
    body_seen: usize,
    /// The start of a body that came in several pieces.
    kept: Vec<u8>,
    is_lost: bool,
}

impl<const H: usize> Default for Framer<H> {
    fn default() -> Self {
        Self {
            header: [0; H],
            header_filled: 0,
            body: Body { length: 0, wanted: 0 },
            body_seen: 0,
            kept: Vec::new(),
            is_lost: false,
        }
    }
}

impl<const H: usize> Framer<H> {
    pub fn is_between_messages(&self) -> bool {
        self.header_filled == 0
    }

    /// Whether a header was invalid. Nothing after it is read.
    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// Splits off as many of `bytes` as belong to the header or the body that is being read.
    pub fn next_piece<'a>(&self, bytes: &mut &'a [u8]) -> &'a [u8] {
        let missing = match H - self.header_filled {
            _ if self.is_lost => usize::MAX,
            0 => self.body.length - self.body_seen,
            missing => missing,
        };
        bytes.split_off(..missing.min(bytes.len())).unwrap_or_default()
    }

    pub fn feed(&mut self, mut bytes: &[u8], listener: &mut impl Listener<H>) {
        while !bytes.is_empty() && !self.is_lost {
            if self.header_filled < H && !self.read_header(&mut bytes, listener) {
                return;
            }
            let (piece, rest) = bytes.split_at(bytes.len().min(self.body.length - self.body_seen));
            let wanted = &piece[..piece.len().min(self.body.wanted.saturating_sub(self.body_seen))];
            let is_whole = self.body.wanted >= self.body.length;
            bytes = rest;
            self.body_seen += piece.len();

            if piece.len() == self.body.length {
                listener.hear(&self.header, wanted, is_whole);
                self.header_filled = 0;
                continue;
            }
            self.kept.reserve_exact(self.body.wanted.min(self.body.length) - self.kept.len());
            self.kept.extend_from_slice(wanted);
            if self.body_seen == self.body.length {
                listener.hear(&self.header, &std::mem::take(&mut self.kept), is_whole);
                self.header_filled = 0;
            }
        }
    }

    /// Says whether the header is now complete and valid.
    fn read_header(&mut self, bytes: &mut &[u8], listener: &impl Listener<H>) -> bool {
        if let (0, Some((header, rest))) = (self.header_filled, bytes.split_first_chunk()) {
            (self.header, self.header_filled, *bytes) = (*header, H, rest);
        }
        while self.header_filled < H {
            let Some(&byte) = bytes.split_off_first() else { return false };
            self.header[self.header_filled] = byte;
            self.header_filled += 1;
        }
        match listener.measure(&self.header) {
            Some(body) => (self.body, self.body_seen) = (body, 0),
            None => self.is_lost = true,
        }
        !self.is_lost
    }
}
