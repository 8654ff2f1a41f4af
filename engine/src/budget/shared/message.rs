//! The datagram that takes a connection to another member. It is part of the shared file's format.
//!
//! | Bytes  | Hold                                                                       |
//! |--------|----------------------------------------------------------------------------|
//! | 0..24  | the sender's id, the recipient's id, and the permit                        |
//! | 24..48 | the [`History`]: when it was made, when it expires, and the invalidations  |
//! | 48..72 | the [`HangUp`]                                                             |
//! | 72..   | the facts                                                                  |
//!
//! Some libraries of this version cut the facts at 512 bytes, and may send them on like that. So a
//! self-contained pool's driver has to notice if longer ones are incomplete.

use super::layout::{MemberId, ROOM};
use crate::socket::{CarriedFacts, DetachedSocket, History, MAX_SECRET_FACTS};
use crate::sys::{AtomicU64, DupSocket, SeqCst};
use crate::types::HangUp;

const HEADER: usize = 72;
pub(super) const LONGEST: usize = HEADER + MAX_SECRET_FACTS;

pub(super) fn header(
    [from, to]: [MemberId; 2],
    permit: u32,
    DetachedSocket { hang_up, history, .. }: &DetachedSocket,
) -> [u8; HEADER] {
    let mut out = [0; HEADER];
    let History { made_at, expires_at, invalidations } = *history;
    let words = [from.0, to.0, permit.into(), made_at, expires_at, invalidations.into()];
    let header = out.chunks_exact_mut(8).zip(words.into_iter().chain(hang_up.to_words()));
    header.for_each(|(bytes, word)| bytes.copy_from_slice(&word.to_ne_bytes()));
    out
}

pub(crate) struct Received {
    pub(super) from: MemberId,
    pub(super) to: MemberId,
    pub permit: u32,
    /// `None` if the descriptor was lost on the way. The permit is the recipient's all the same.
    pub connection: Option<DetachedSocket>,
}

impl Received {
    /// `None` for a mere wake-up, and for what no member would send.
    pub(super) fn decode(bytes: &[u8], socket: Option<DupSocket>) -> Option<Self> {
        let (header, facts) = bytes.split_first_chunk::<HEADER>()?;
        let [from, to, permit, made_at, expires_at, invalidations, hang_up @ ..]: [_; HEADER / 8] =
            std::array::from_fn(|at| u64::from_ne_bytes(header.as_chunks().0[at]));
        let permit = u32::try_from(permit).ok().filter(|&permit| (permit as usize) < ROOM)?;
        let history = History { made_at, expires_at, invalidations: invalidations as u32 };
        let (hang_up, facts) = (HangUp::from_words(hang_up), CarriedFacts::new(facts));
        let connection = socket.map(|socket| DetachedSocket { socket, hang_up, history, facts });
        Some(Self {
            from: MemberId::in_word(from)?,
            to: MemberId::in_word(to)?,
            permit,
            connection,
        })
    }
}

/// The permits that some thread of a member is sending. A permit may come back before its sender
/// has marked it `ARRIVING`, and if it were sent again at once, that mark would land on the second
/// message.
pub(super) struct InFlight([AtomicU64; ROOM.div_ceil(64)]);

impl InFlight {
    pub fn new() -> Box<Self> {
        Box::new(Self(std::array::from_fn(|_| AtomicU64::default())))
    }

    pub fn has(&self, permit: u32) -> bool {
        self.0[permit as usize / 64].load(SeqCst) & 1 << (permit % 64) != 0
    }

    /// Runs `send`, unless another thread is sending the same permit.
    pub fn exclusively(&self, permit: u32, send: impl FnOnce()) {
        let (word, bit) = (&self.0[permit as usize / 64], 1 << (permit % 64));
        if word.fetch_or(bit, SeqCst) & bit == 0 {
            send();
            word.fetch_and(!bit, SeqCst);
        }
    }
}
