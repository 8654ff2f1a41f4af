//! The cipher suites whose records can be taken over, and their primitives.

use aes_gcm::{AeadInOut, Aes128Gcm, Aes256Gcm, KeyInit};
use chacha20poly1305::ChaCha20Poly1305;
use hkdf::Hkdf;
use hmac::{EagerHash, Hmac, Mac};
use sha2::{Sha256, Sha384};
use zeroize::Zeroize;

use super::wiping::wiping_stack;

pub(super) const TAG: usize = 16;
pub(super) const NONCE: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cipher {
    Aes128Gcm,
    Aes256Gcm,
    ChaCha20Poly1305,
}

/// A protocol version with its AEAD. AES-256 always goes with SHA-384, and the others with SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suite {
    id: u16,
    cipher: Cipher,
}

impl Suite {
    /// The suite with this IANA number, if its records can be taken over.
    pub fn new(id: u16) -> Option<Self> {
        let cipher = match id {
            0x1301 | 0x009c | 0x009e | 0xc02b | 0xc02f => Cipher::Aes128Gcm,
            0x1302 | 0x009d | 0x009f | 0xc02c | 0xc030 => Cipher::Aes256Gcm,
            0x1303 | 0xcca8 | 0xcca9 | 0xccaa => Cipher::ChaCha20Poly1305,
            _ => return None,
        };
        Some(Self { id, cipher })
    }

    pub(super) fn id(self) -> u16 {
        self.id
    }

    /// Otherwise it is a suite of TLS 1.2, which no other version has.
    pub(super) fn is_tls13(self) -> bool {
        self.id >> 8 == 0x13
    }

    pub(super) fn key_length(self) -> usize {
        if self.cipher == Cipher::Aes128Gcm { 16 } else { 32 }
    }

    /// How many bytes of its nonce each record carries.
    pub(super) fn explicit_nonce_length(self) -> usize {
        if self.is_tls13() || self.cipher == Cipher::ChaCha20Poly1305 { 0 } else { 8 }
    }

    pub(super) fn iv_length(self) -> usize {
        NONCE - self.explicit_nonce_length()
    }

    /// The size of one direction's secret: in TLS 1.3 a hash, and in TLS 1.2 a key and its IV.
    pub(super) fn secret_length(self) -> usize {
        match self.cipher {
            _ if !self.is_tls13() => self.key_length() + self.iv_length(),
            Cipher::Aes256Gcm => 48,
            _ => 32,
        }
    }

    /// `HKDF-Expand-Label` with no context (RFC 8446, 7.1).
    pub(super) fn expand_label(self, secret: &[u8], label: &[u8], out: &mut [u8]) {
        let lengths = [0, out.len() as u8, (b"tls13 ".len() + label.len()) as u8];
        let info = [&lengths, &b"tls13 "[..], label, &[0]];
        let is_expanded = match self.cipher {
            Cipher::Aes256Gcm => {
                Hkdf::<Sha384>::from_prk(secret).map(|it| it.expand_multi_info(&info, out))
            }
            _ => Hkdf::<Sha256>::from_prk(secret).map(|it| it.expand_multi_info(&info, out)),
        };
        assert!(matches!(is_expanded, Ok(Ok(()))), "the lengths are the suite's own");
    }

    /// The PRF of TLS 1.2 (RFC 5246, 5), whose `seed` begins with the label.
    pub(super) fn prf(self, secret: &[u8], seed: &[u8], out: &mut [u8]) {
        match self.cipher {
            Cipher::Aes256Gcm => p_hash::<Sha384>(secret, seed, out),
            _ => p_hash::<Sha256>(secret, seed, out),
        }
    }

    pub(super) fn aead(self, key: &[u8]) -> Aead {
        let aead = match self.cipher {
            Cipher::Aes128Gcm => Aes128Gcm::new_from_slice(key).map(Aead::Aes128),
            Cipher::Aes256Gcm => Aes256Gcm::new_from_slice(key).map(Aead::Aes256),
            Cipher::ChaCha20Poly1305 => ChaCha20Poly1305::new_from_slice(key).map(Aead::ChaCha),
        };
        aead.expect("the length is the suite's own")
    }
}

fn p_hash<H: EagerHash>(secret: &[u8], seed: &[u8], out: &mut [u8]) {
    let keyed = Hmac::<H>::new_from_slice(secret).expect("HMAC takes a key of any length");
    let mut a = keyed.clone().chain_update(seed).finalize().into_bytes();
    for chunk in out.chunks_mut(a.len()) {
        let mut block = keyed.clone().chain_update(&a).chain_update(seed).finalize().into_bytes();
        chunk.copy_from_slice(&block[..chunk.len()]);
        block[..].zeroize();
        a = keyed.clone().chain_update(&a).finalize().into_bytes();
    }
}

/// A keyed cipher. ChaCha20 copies its key to the stack for each record, so that is wiped.
#[allow(clippy::large_enum_variant, reason = "it is kept on the heap")]
pub(super) enum Aead {
    Aes128(Aes128Gcm),
    Aes256(Aes256Gcm),
    ChaCha(ChaCha20Poly1305),
}

impl Aead {
    /// Encrypts `data` in place, and gives the tag.
    pub fn seal(&self, nonce: [u8; NONCE], aad: &[u8], data: &mut [u8]) -> [u8; TAG] {
        let (nonce, data) = (&nonce.into(), data.into());
        let tag = match self {
            Self::Aes128(it) => it.encrypt_inout_detached(nonce, aad, data),
            Self::Aes256(it) => it.encrypt_inout_detached(nonce, aad, data),
            Self::ChaCha(it) => wiping_stack(|| it.encrypt_inout_detached(nonce, aad, data)),
        };
        tag.expect("a record is far below the cipher's limit").into()
    }

    /// Decrypts `data` in place, and says whether it is authentic.
    pub fn open(&self, nonce: [u8; NONCE], aad: &[u8], data: &mut [u8], tag: [u8; TAG]) -> bool {
        let (nonce, data, tag) = (&nonce.into(), data.into(), &tag.into());
        let outcome = match self {
            Self::Aes128(it) => it.decrypt_inout_detached(nonce, aad, data, tag),
            Self::Aes256(it) => it.decrypt_inout_detached(nonce, aad, data, tag),
            Self::ChaCha(it) => wiping_stack(|| it.decrypt_inout_detached(nonce, aad, data, tag)),
        };
        outcome.is_ok()
    }
}
