//! Following a borrower's statements just far enough to show what its session is doing. Nothing
//! else depends on this, so a reply that it misreads does no harm.

use super::packet::{self, COM_CHANGE_USER, COM_QUERY, COM_RESET_CONNECTION};
use super::packet::{COM_STMT_EXECUTE, COM_STMT_FETCH, LONGEST_PACKET};
use super::replies::{EOF, ERROR, IN_TRANSACTION, MORE_RESULTS, OK};
use crate::codec::Reader;
use crate::framer::{Body, Listener};

/// An OK packet's status ends within this many bytes.
const STATUS_END: usize = 21;

const ASKS_FOR_FILE: u8 = 0xfb;
const CURSOR_EXISTS: u16 = 0x40;
/// An error has no status, and this one has rolled the transaction back.
const ER_LOCK_DEADLOCK: u16 = 1213;

/// What the server sends next for a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Due {
    #[default]
    Nothing,
    Result,
    /// The result of a `LOAD DATA LOCAL`, whose file may look like any command.
    ResultOfFile,
    Columns,
    Rows,
}

#[derive(Default)]
pub(super) struct Progress {
    due: Due,
    continues_packet: bool,
    pub is_in_transaction: bool,
}

impl Progress {
    pub fn new(status: u16) -> Self {
        Self { is_in_transaction: status & IN_TRANSACTION != 0, ..Self::default() }
    }

    pub fn is_running(&self) -> bool {
        self.due != Due::Nothing
    }

    pub fn hear_command(&mut self, command: u8) {
        match command {
            _ if self.due == Due::ResultOfFile => {}
            COM_QUERY | COM_STMT_EXECUTE => self.due = Due::Result,
            COM_STMT_FETCH => self.due = Due::Rows,
            COM_CHANGE_USER | COM_RESET_CONNECTION => *self = Self::default(),
            _ => {}
        }
    }

    fn end_result(&mut self, status: u16) {
        self.is_in_transaction = status & IN_TRANSACTION != 0;
        self.due = if status & MORE_RESULTS != 0 { Due::Result } else { Due::Nothing };
    }

    fn read(&mut self, mut fields: Reader, length: usize) -> Option<()> {
        match (self.due, fields.byte()?) {
            (Due::Nothing, _) => {}
            (_, ERROR) => {
                self.due = Due::Nothing;
                self.is_in_transaction &= u16::from_le_bytes(fields.array()?) != ER_LOCK_DEADLOCK;
            }
            (Due::Result | Due::ResultOfFile, OK) => {
                let _rows_and_id = (packet::number(&mut fields)?, packet::number(&mut fields)?);
                self.end_result(u16::from_le_bytes(fields.array()?));
            }
            (Due::Result, ASKS_FOR_FILE) => self.due = Due::ResultOfFile,
            (Due::Result, _) => self.due = Due::Columns,
            (due, EOF) if length < 9 => {
                let [_, _, low, high] = fields.array()?;
                match u16::from_le_bytes([low, high]) {
                    // A cursor's rows come only when they are fetched.
                    status if due == Due::Columns && status & CURSOR_EXISTS == 0 => {
                        self.due = Due::Rows;
                    }
                    status => self.end_result(status),
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// Tells both `Progress` and another listener of each packet.
pub(super) struct Both<'a, L>(pub &'a mut Progress, pub &'a mut L);

impl<L: Listener<4>> Listener<4> for Both<'_, L> {
    fn measure(&self, header: &[u8; 4]) -> Option<Body> {
        self.1.measure(header).map(|body| Body { wanted: body.wanted.max(STATUS_END), ..body })
    }

    fn hear(&mut self, header: &[u8; 4], body: &[u8], is_whole: bool) {
        let length = packet::length(header);
        if !std::mem::replace(&mut self.0.continues_packet, length == LONGEST_PACKET) {
            self.0.read(Reader(body), length);
        }
        self.1.hear(header, body, is_whole);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it is running and in a transaction, after each packet.
    fn follow(progress: &mut Progress, command: u8, packets: &[&[u8]]) -> Vec<(bool, bool)> {
        progress.hear_command(command);
        let hear = |packet: &&[u8]| {
            progress.read(Reader(packet), packet.len());
            (progress.is_running(), progress.is_in_transaction)
        };
        packets.iter().map(hear).collect()
    }

    #[test]
    fn a_statement_runs_until_the_end_of_its_last_result() {
        let [eof, more] = [1, 9].map(|status| [EOF, 0, 0, status, 0]);
        // The rows begin as an OK packet and as an EOF packet do.
        let packets: [&[u8]; 7] =
            [&[1], b"\x03def", &eof, &[0; 7], &[EOF; 12], &more, &[OK, 0, 0, 0, 0]];
        let seen = follow(&mut Progress::default(), COM_QUERY, &packets);
        assert_eq!(seen[..5], [(true, false); 5]);
        assert_eq!(seen[5..], [(true, true), (false, false)]);
    }

    #[test]
    fn a_cursor_and_a_file_end_where_the_server_says() {
        let (progress, cursor) = (&mut Progress::default(), [EOF, 0, 0, 0x41, 0]);
        assert_eq!(
            follow(progress, COM_STMT_EXECUTE, &[&[1], b"\x03def", &cursor])[2],
            (false, true)
        );
        assert_eq!(
            follow(progress, COM_STMT_FETCH, &[&[0; 7], &cursor]),
            [(true, true), (false, true)]
        );
        assert_eq!(follow(progress, COM_QUERY, &[b"\xfbfile"]), [(true, true)]);
        assert_eq!(follow(progress, COM_STMT_FETCH, &[&[OK, 0, 0, 0, 0]]), [(false, false)]);
    }

    #[test]
    fn of_the_errors_only_a_deadlock_ends_a_transaction() {
        let progress = &mut Progress::new(IN_TRANSACTION);
        assert_eq!(follow(progress, COM_QUERY, &[b"\xff\x28\x04"]), [(false, true)]);
        assert_eq!(follow(progress, COM_QUERY, &[b"\xff\xbd\x04"]), [(false, false)]);
    }
}
