//! The client's side of a TLS 1.3 or 1.2 connection, from the end of its handshake on.
//!
//! RFC 8446 and RFC 5246 have the record layers, and RFC 5288 and RFC 7905 the AEAD suites of
//! TLS 1.2. Every primitive is RustCrypto's.

mod handshake;
mod keys;
mod records;
mod suite;
mod wiping;

pub use handshake::{Direction, Handshake};
pub(crate) use records::end_of_record;
pub use records::{Content, Error, HEADER, Records};
pub use suite::Suite;
