//! A connection on its way to another member. The datagram is part of the file's format.
//!
//! | Bytes  | Hold                                                                    |
//! |--------|-------------------------------------------------------------------------|
//! | 0..24  | the sender's token, the receiver's, and the permit                      |
//! | 24..48 | the [`History`]: when it was made, when it expires, the invalidations   |
//! | 48..72 | the [`HangUp`]                                                          |
//! | 72..   | the facts                                                               |

use super::sheet::Token;
use crate::sys::{Nanos, ROOM, Wire};
use crate::{Facts, HangUp, MAX_FACTS};

const HEAD: usize = 72;
pub(super) const LONGEST: usize = HEAD + MAX_FACTS;

/// What decides how long a connection may still be used.
#[derive(Clone, Copy, Debug)]
pub(crate) struct History {
    pub made_at: Nanos,
    pub expires_at: Nanos,
    /// The calls of `invalidate` that its last holder had acted on.
    pub invalidations: u32,
}

pub(crate) struct Parcel {
    pub permit: u32,
    pub wire: Wire,
    pub hang_up: HangUp,
    pub history: History,
    pub facts: Facts,
}

/// A datagram that has been received.
pub(crate) struct Delivery {
    pub(super) from: Token,
    pub(super) to: Token,
    pub permit: u32,
    /// `None` if the descriptor was lost on the way. The permit is the receiver's all the same.
    pub parcel: Option<Parcel>,
}

impl Parcel {
    pub(super) fn write<'a>(&self, from: Token, to: Token, out: &'a mut [u8; LONGEST]) -> &'a [u8] {
        let History { made_at, expires_at, invalidations } = self.history;
        let words = [from.0, to.0, self.permit.into(), made_at, expires_at, invalidations.into()];
        let words = words.into_iter().chain(self.hang_up.to_words());
        let head = out.chunks_exact_mut(8).zip(words);
        head.for_each(|(bytes, word)| bytes.copy_from_slice(&word.to_ne_bytes()));
        out[HEAD..][..self.facts.len()].copy_from_slice(&self.facts);
        &out[..HEAD + self.facts.len()]
    }
}

impl Delivery {
    /// `None` for a mere ring, and for what no member would send.
    pub(super) fn read(bytes: &[u8], wire: Option<Wire>) -> Option<Self> {
        let (head, facts) = bytes.split_first_chunk::<HEAD>()?;
        let [from, to, permit, made_at, expires_at, invalidations, hang_up @ ..]: [u64; HEAD / 8] =
            std::array::from_fn(|at| u64::from_ne_bytes(head.as_chunks().0[at]));
        let permit = u32::try_from(permit).ok().filter(|&permit| (permit as usize) < ROOM)?;
        let history = History { made_at, expires_at, invalidations: invalidations as u32 };
        let (hang_up, facts) = (HangUp::from_words(hang_up), Facts::new(facts)?);
        let parcel = wire.map(|wire| Parcel { permit, wire, hang_up, history, facts });
        Some(Self { from: Token::in_word(from)?, to: Token::in_word(to)?, permit, parcel })
    }
}
