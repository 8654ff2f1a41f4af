//! The protection of one direction's records.

use zeroize::{Zeroize, Zeroizing};

use super::suite::{Aead, NONCE, Suite, TAG};
use super::wiping::{WipedBox, wiping_stack};
use crate::codec::Reader;

pub(super) const APPLICATION_DATA: u8 = 23;
const LONGEST_SECRET: usize = 48;

/// It cannot be cloned, and each record takes the next sequence number. So no nonce is used twice.
pub(super) struct Keys {
    suite: Suite,
    secret: Zeroizing<[u8; LONGEST_SECRET]>,
    aead: WipedBox<Aead>,
    /// With zeros in the place of an explicit nonce.
    iv: Zeroizing<[u8; NONCE]>,
    sequence: u64,
}

impl Keys {
    /// `None` for a secret of another length than the suite's.
    pub fn new(suite: Suite, given: &[u8], sequence: u64) -> Option<Self> {
        (given.len() == suite.secret_length()).then_some(())?;
        let (secret, iv) = (Zeroizing::new([0; LONGEST_SECRET]), Zeroizing::default());
        let mut keys = Self { suite, secret, aead: WipedBox::empty(), iv, sequence };
        keys.set_secret(given);
        Some(keys)
    }

    /// Derives the key and the IV, in place.
    fn set_secret(&mut self, given: &[u8]) {
        let Self { suite, secret, aead, iv, .. } = self;
        let mut key = Zeroizing::new([0; 32]);
        let key = &mut key[..suite.key_length()];
        secret[..given.len()].copy_from_slice(given);
        if suite.is_tls13() {
            suite.expand_label(given, b"key", key);
            suite.expand_label(given, b"iv", &mut **iv);
        } else {
            key.copy_from_slice(&given[..suite.key_length()]);
            iv[..suite.iv_length()].copy_from_slice(&given[suite.key_length()..]);
        }
        aead.set(suite.aead(key));
    }

    /// Frees nothing. No other call may follow.
    pub fn wipe(&mut self) {
        self.secret.zeroize();
        self.iv.zeroize();
        self.aead.wipe();
    }

    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    fn secret(&self) -> &[u8] {
        &self.secret[..self.suite.secret_length()]
    }

    /// Goes on to the next traffic secret of TLS 1.3 (RFC 8446, 7.2).
    pub fn update(&mut self) {
        wiping_stack(|| {
            let next = &mut [0; LONGEST_SECRET][..self.suite.secret_length()];
            self.suite.expand_label(self.secret(), b"traffic upd", next);
            self.set_secret(next);
        });
        self.sequence = 0;
    }

    /// `None` once the numbers have run out, since they must not wrap.
    fn next_sequence(&mut self) -> Option<[u8; 8]> {
        let sequence = self.sequence;
        self.sequence = sequence.checked_add(1)?;
        Some(sequence.to_be_bytes())
    }

    fn nonce(&self, counter: [u8; 8]) -> [u8; NONCE] {
        let mut nonce = *self.iv;
        nonce[NONCE - 8..].iter_mut().zip(counter).for_each(|(byte, other)| *byte ^= other);
        nonce
    }

    /// Appends a record of at most 2^14 bytes of `content`.
    ///
    /// An explicit nonce is the sequence number. OpenSSL counted its few from a random 64-bit
    /// number, so the chance of meeting one is their count in 2^64 for each record.
    pub fn seal(&mut self, kind: u8, content: &[u8], out: &mut Vec<u8>) -> Option<()> {
        let sequence = self.next_sequence()?;
        let explicit = &sequence[..self.suite.explicit_nonce_length()];
        let (outer_kind, trailer) =
            if self.suite.is_tls13() { (APPLICATION_DATA, &[kind][..]) } else { (kind, &[][..]) };
        let [high, low] =
            ((explicit.len() + content.len() + trailer.len() + TAG) as u16).to_be_bytes();
        let header = [outer_kind, 3, 3, high, low];

        out.extend_from_slice(&header);
        out.extend_from_slice(explicit);
        let start = out.len();
        out.extend_from_slice(content);
        out.extend_from_slice(trailer);
        let tls12 = tls12_additional_data(sequence, &header, content.len());
        let additional = if self.suite.is_tls13() { &header[..] } else { &tls12 };
        let tag = self.aead.seal(self.nonce(sequence), additional, &mut out[start..]);
        out.extend_from_slice(&tag);
        Some(())
    }

    /// Decrypts a record's body in place, and gives the plaintext within it. `None` if the record
    /// is not authentic.
    pub fn open<'a>(&mut self, header: &[u8; 5], body: &'a mut [u8]) -> Option<&'a [u8]> {
        let sequence = self.next_sequence()?;
        let (explicit, rest) = body.split_at_mut_checked(self.suite.explicit_nonce_length())?;
        let (data, tag) = rest.split_last_chunk_mut()?;
        let nonce = self.nonce((*explicit).try_into().unwrap_or(sequence));
        let tls12 = tls12_additional_data(sequence, header, data.len());
        let additional = if self.suite.is_tls13() { &header[..] } else { &tls12 };
        self.aead.open(nonce, additional, data, *tag).then_some(data)
    }

    pub fn export(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.secret());
        out.extend_from_slice(&self.sequence.to_le_bytes());
    }

    pub fn import(suite: Suite, from: &mut Reader) -> Option<Self> {
        Self::new(suite, from.take(suite.secret_length())?, u64::from_le_bytes(from.array()?))
    }
}

/// RFC 5246, 6.2.3.3.
fn tls12_additional_data(sequence: [u8; 8], header: &[u8; 5], length: usize) -> [u8; 13] {
    let mut data = [0; 13];
    data[..8].copy_from_slice(&sequence);
    data[8..11].copy_from_slice(&header[..3]);
    data[11..].copy_from_slice(&(length as u16).to_be_bytes());
    data
}
