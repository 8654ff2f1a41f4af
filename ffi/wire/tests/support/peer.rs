//! A server's record layer that shares no code with the crate's, and seals whatever it is given.

use aes_gcm::aead::Nonce;
use aes_gcm::{AeadInOut, Aes128Gcm, Aes256Gcm, KeyInit};
use chacha20poly1305::ChaCha20Poly1305;
use hkdf::Hkdf;
use lanepool_wire::Wire;
use sha2::{Sha256, Sha384};

use super::{ROOM, Socket, lend, postgres};

/// One for each cipher of each version.
pub const SUITES: [u16; 6] = [0x1301, 0x1302, 0x1303, 0xc02f, 0xc030, 0xcca8];
pub const TLS13: u16 = 0x1301;
pub const TLS12: u16 = 0xc02f;

pub const ALERT: u8 = 21;
pub const HANDSHAKE: u8 = 22;
pub const DATA: u8 = 23;

pub const CLOSE_NOTIFY: &[u8] = &[1, 0];
pub const KEY_UPDATE: &[u8] = &[24, 0, 0, 1, 0];
pub const KEY_UPDATE_REQUEST: &[u8] = &[24, 0, 0, 1, 1];

/// A record's type and content.
pub type Record = (u8, Vec<u8>);

/// One direction. It keeps no secret on the heap, which a test searches for them.
pub struct Side {
    suite: u16,
    secret: [u8; 48],
    pub sequence: u64,
}

impl Side {
    pub fn is_tls13(&self) -> bool {
        self.suite >> 8 == 0x13
    }

    /// Those of the key, the explicit nonce and the secret.
    fn lengths(&self) -> (usize, usize, usize) {
        match self.suite {
            0x1301 => (16, 0, 32),
            0x1302 => (32, 0, 48),
            0x1303 => (32, 0, 32),
            0xc02f => (16, 8, 20),
            0xc030 => (32, 8, 36),
            _ => (32, 0, 44),
        }
    }

    pub fn secret(&self) -> &[u8] {
        &self.secret[..self.lengths().2]
    }

    fn expand(&self, label: &str, length: usize) -> [u8; 48] {
        let lengths = [0, length as u8, 6 + label.len() as u8];
        let (info, mut out) =
            ([&lengths, &b"tls13 "[..], label.as_bytes(), &[0]].concat(), [0; 48]);
        let into = &mut out[..length];
        match self.suite {
            0x1302 => Hkdf::<Sha384>::from_prk(self.secret()).unwrap().expand(&info, into).unwrap(),
            _ => Hkdf::<Sha256>::from_prk(self.secret()).unwrap().expand(&info, into).unwrap(),
        }
        out
    }

    /// The key is at the start.
    pub fn key(&self) -> [u8; 48] {
        if self.is_tls13() { self.expand("key", self.lengths().0) } else { self.secret }
    }

    pub fn update(&mut self) {
        (self.secret, self.sequence) = (self.expand("traffic upd", self.lengths().2), 0);
    }

    /// Seals or opens `body` under the next sequence number.
    fn apply(&mut self, header: &[u8], body: &mut [u8], is_sealing: bool) -> Option<()> {
        fn run<A: AeadInOut + KeyInit>(
            [key, nonce, aad]: [&[u8]; 3],
            body: &mut [u8],
            is_sealing: bool,
        ) -> Option<()> {
            let (cipher, nonce) = (A::new_from_slice(key).ok()?, Nonce::<A>::try_from(nonce).ok()?);
            let (data, tag) = body.split_at_mut(body.len() - 16);
            if is_sealing {
                tag.copy_from_slice(&cipher.encrypt_inout_detached(&nonce, aad, data.into()).ok()?);
                return Some(());
            }
            cipher.decrypt_inout_detached(&nonce, aad, data.into(), (&*tag).try_into().ok()?).ok()
        }
        let ((key_length, explicit, _), sequence) = (self.lengths(), self.sequence.to_be_bytes());
        self.sequence = self.sequence.wrapping_add(1);
        let (explicit, body) = body.split_at_mut(explicit);
        let length = (body.len() as u16 - 16).to_be_bytes();
        let (mut nonce, aad) = match self.is_tls13() {
            true => (self.expand("iv", 12)[..12].to_vec(), header.to_vec()),
            false => (
                [&self.secret()[key_length..], explicit].concat(),
                [&sequence, &header[..3], &length].concat(),
            ),
        };
        if explicit.is_empty() {
            nonce[4..].iter_mut().zip(sequence).for_each(|(byte, other)| *byte ^= other);
        }
        let inputs = [&self.key()[..key_length], &nonce, &aad];
        match self.suite {
            0x1301 | 0xc02f => run::<Aes128Gcm>(inputs, body, is_sealing),
            0x1302 | 0xc030 => run::<Aes256Gcm>(inputs, body, is_sealing),
            _ => run::<ChaCha20Poly1305>(inputs, body, is_sealing),
        }
    }

    /// A record with this type in its header, and exactly this plaintext.
    pub fn seal(&mut self, kind: u8, plain: &[u8]) -> Vec<u8> {
        // A server may choose any explicit nonce.
        let explicit = (!self.sequence).to_le_bytes();
        let mut body = [&explicit[..self.lengths().1], plain, &[0; 16]].concat();
        let [high, low] = (body.len() as u16).to_be_bytes();
        let header = [kind, 3, 3, high, low];
        self.apply(&header, &mut body, true).unwrap();
        [&header, &body[..]].concat()
    }

    fn open(&mut self, record: &mut [u8]) -> Record {
        let (header, body) = record.split_at_mut(5);
        let explicit = self.lengths().1;
        assert_eq!(body[..explicit], self.sequence.to_be_bytes()[..explicit], "the explicit nonce");
        self.apply(header, body, false).expect("the record has the next sequence number");
        let mut plain = body[explicit..body.len() - 16].to_vec();
        (if self.is_tls13() { plain.pop().unwrap() } else { header[0] }, plain)
    }
}

pub struct Peer {
    pub client: Side,
    pub server: Side,
}

impl Peer {
    pub fn new(suite: u16) -> Self {
        let side = |seed: u8| {
            let seed = std::hint::black_box(seed ^ suite as u8);
            let secret = std::array::from_fn(|at| (at as u8).wrapping_mul(37) ^ seed);
            Side { suite, secret, sequence: 1 }
        };
        Self { client: side(0x51), server: side(0xa7) }
    }

    /// A TLS 1.3 peer that has yet to see a record.
    pub fn with_secrets(suite: u16, client: &[u8], server: &[u8]) -> Self {
        let side = |given: &[u8]| {
            let mut secret = [0; 48];
            secret[..given.len()].copy_from_slice(given);
            Side { suite, secret, sequence: 0 }
        };
        Self { client: side(client), server: side(server) }
    }

    /// The export of an idle plaintext wire, with this peer's keys put in.
    pub fn state(&self, plain: Box<Wire>) -> zeroize::Zeroizing<Vec<u8>> {
        let mut state = plain.export(&[], ROOM).ok().unwrap();
        assert_eq!(state.pop(), Some(0), "an export ends with whether it has TLS");
        let [low, high] = self.client.suite.to_le_bytes();
        state.extend([1, low, high, 0]);
        for side in [&self.client, &self.server] {
            state.extend_from_slice(side.secret());
            state.extend(side.sequence.to_le_bytes());
        }
        state
    }

    /// An idle PostgreSQL wire to this peer.
    pub fn idle_wire(&self) -> Box<Wire> {
        Wire::import(&self.state(postgres::idle())).unwrap()
    }

    /// The same, lent, and so passing any bytes on.
    pub fn lent_wire(&self) -> Box<Wire> {
        let mut wire = self.idle_wire();
        lend(&mut wire);
        wire
    }

    /// The server's next record. After a `KeyUpdate` it goes on to the next key.
    pub fn record(&mut self, kind: u8, content: &[u8]) -> Vec<u8> {
        if !self.server.is_tls13() {
            return self.server.seal(kind, content);
        }
        let record = self.server.seal(DATA, &[content, &[kind]].concat());
        if kind == HANDSHAKE && [KEY_UPDATE, KEY_UPDATE_REQUEST].contains(&content) {
            self.server.update();
        }
        record
    }

    /// Takes the whole records from the start of `bytes`. It panics unless each is authentic under
    /// the next sequence number, so it fails any test in which a number is used twice.
    pub fn receive(&mut self, bytes: &mut Vec<u8>) -> Vec<Record> {
        let mut records = Vec::new();
        while let [_, _, _, high, low, ref rest @ ..] = bytes[..]
            && let length = usize::from(u16::from_be_bytes([high, low]))
            && length <= rest.len()
        {
            let (kind, content) = self.client.open(&mut bytes[..5 + length]);
            if (kind, &content[..]) == (HANDSHAKE, KEY_UPDATE) {
                self.client.update();
            }
            records.push((kind, content));
            bytes.drain(..5 + length);
        }
        records
    }
}

/// A peer, a lent wire to it, and their socket.
pub fn connect(suite: u16) -> (Peer, Box<Wire>, Socket) {
    let peer = Peer::new(suite);
    let wire = peer.lent_wire();
    (peer, wire, Socket::default())
}
