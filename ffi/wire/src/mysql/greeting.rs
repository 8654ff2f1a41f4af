//! What a server tells a new session.

use super::packet;
use crate::codec::{Reader, put_bytes};

/// The server's first packet, as the driver understood it.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "the names are the protocol's")]
pub struct Greeting {
    pub server_version: Vec<u8>,
    pub connection_id: u32,
    /// The one that the login used last. `COM_CHANGE_USER` needs it again.
    pub scramble: [u8; 20],
    pub capabilities: u32,
    pub character_set: u8,
    pub status: u16,
    /// Whether the client asked for `CLIENT_MULTI_STATEMENTS`.
    pub allows_several_statements: bool,
}

impl Greeting {
    pub(super) fn is_mariadb(&self) -> bool {
        self.server_version.windows(7).any(|word| word == b"MariaDB")
    }

    /// The packet names the one authentication method that takes a single packet each way.
    pub(super) fn packet(&self, status: u16) -> Vec<u8> {
        let (capabilities, mut out) = (self.capabilities.to_le_bytes(), Vec::with_capacity(128));
        let parts: [&[u8]; 14] = [
            &[10],
            &self.server_version,
            &[0],
            &self.connection_id.to_le_bytes(),
            &self.scramble[..8],
            &[0],
            &capabilities[..2],
            &[self.character_set],
            &status.to_le_bytes(),
            &capabilities[2..],
            &[self.scramble.len() as u8 + 1],
            &[0; 10],
            &self.scramble[8..],
            b"\0mysql_native_password\0",
        ];
        packet::put(&mut out, 0, &parts);
        out
    }

    pub(super) fn export(&self, out: &mut Vec<u8>) -> Option<()> {
        put_bytes(out, &self.server_version)?;
        out.extend_from_slice(&self.connection_id.to_le_bytes());
        out.extend_from_slice(&self.scramble);
        out.extend_from_slice(&self.capabilities.to_le_bytes());
        out.extend([self.character_set, self.allows_several_statements.into()]);
        Some(())
    }

    pub(super) fn import(from: &mut Reader) -> Option<Self> {
        Some(Self {
            server_version: from.bytes()?.to_vec(),
            connection_id: u32::from_le_bytes(from.array()?),
            scramble: from.array()?,
            capabilities: u32::from_le_bytes(from.array()?),
            character_set: from.byte()?,
            allows_several_statements: from.flag()?,
            status: 0,
        })
    }
}
