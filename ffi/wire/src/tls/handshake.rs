//! Watching another library's handshake and first records, to go on where it stops.

use zeroize::Zeroizing;

use super::keys::Keys;
use super::records::Records;
use super::suite::Suite;

const NEW_SESSION_TICKET: u8 = 4;

/// Who sent a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Direction {
    FromClient,
    FromServer,
}

type Secret = Zeroizing<Vec<u8>>;

/// What has been seen of one connection.
#[derive(Default)]
pub struct Handshake {
    /// The traffic secrets of TLS 1.3, by [`Direction`].
    traffic_secrets: [Secret; 2],
    /// These two are for TLS 1.2.
    master_secret: Secret,
    client_random: Secret,
    is_finished: bool,
    /// The records since the handshake, by [`Direction`].
    records: [u64; 2],
    has_ticket: bool,
    keys_may_have_changed: bool,
}

impl Handshake {
    /// Takes a line in the `SSLKEYLOGFILE` format.
    pub fn note_key(&mut self, line: &[u8]) {
        let mut words = line.split(|&byte| byte == b' ');
        let (label, random, secret) = (words.next(), words.next(), words.next());
        let place = match label.unwrap_or_default() {
            b"CLIENT_TRAFFIC_SECRET_0" => &mut self.traffic_secrets[0],
            b"SERVER_TRAFFIC_SECRET_0" => &mut self.traffic_secrets[1],
            b"CLIENT_RANDOM" => &mut self.master_secret,
            _ => return,
        };
        *place = decode(secret);
        self.client_random = decode(random);
    }

    /// Follows both sides' `Finished`, and must precede any later record.
    pub fn finish(&mut self) {
        self.is_finished = true;
    }

    /// Counts a record that the library has written or read.
    pub fn note_record(&mut self, direction: Direction) {
        self.records[direction as usize] += u64::from(self.is_finished);
    }

    /// Takes the type of a handshake message that the library has written or read.
    pub fn note_message(&mut self, kind: u8) {
        self.has_ticket |= self.is_finished && kind == NEW_SESSION_TICKET;
        self.keys_may_have_changed |= self.is_finished && kind != NEW_SESSION_TICKET;
    }

    /// The state of the connection after the last record that was counted. `None` if a secret is
    /// missing or outdated. A login takes a record each way, so it is also `None` if there was
    /// none: the library then does not report its records, and a nonce would be used again.
    pub fn take_over(self, suite: Suite, server_random: &[u8; 32]) -> Option<Box<Records>> {
        let is_outdated = self.keys_may_have_changed || (self.has_ticket && !suite.is_tls13());
        if is_outdated || self.records.contains(&0) {
            return None;
        }
        // In TLS 1.2 each `Finished` was the first record under these keys.
        let (secrets, first) = match suite.is_tls13() {
            true => (self.traffic_secrets, 0),
            false => (self.expand_master_secret(suite, server_random)?, 1),
        };
        let keys = |side: usize| Keys::new(suite, &secrets[side], first + self.records[side]);
        Some(Records::new(suite, keys(0)?, keys(1)?))
    }

    /// Each side's key and IV (RFC 5246, 6.3).
    fn expand_master_secret(&self, suite: Suite, server_random: &[u8]) -> Option<[Secret; 2]> {
        (self.master_secret.len() == 48 && self.client_random.len() == 32).then_some(())?;
        let seed = [&b"key expansion"[..], server_random, &self.client_random].concat();
        let mut block = Zeroizing::new(vec![0; 2 * suite.secret_length()]);
        suite.prf(&self.master_secret, &seed, &mut block);
        let (keys, ivs) = block.split_at(2 * suite.key_length());
        let half = |of: &[u8], side: usize| side * of.len() / 2..(side + 1) * of.len() / 2;
        let secret = |side| [&keys[half(keys, side)], &ivs[half(ivs, side)]].concat();
        Some([0, 1].map(|side| Zeroizing::new(secret(side))))
    }
}

/// Empty for what is not hexadecimal.
fn decode(digits: Option<&[u8]>) -> Secret {
    let digits = digits.unwrap_or_default();
    let mut bytes = Zeroizing::new(vec![0; digits.len() / 2]);
    if hex::decode_to_slice(digits, &mut bytes).is_ok() { bytes } else { Secret::default() }
}
