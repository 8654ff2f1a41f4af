//! A socket in memory that does not block.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};

pub struct Socket {
    /// What the server has sent.
    pub input: VecDeque<u8>,
    /// What the wire has sent.
    pub output: Vec<u8>,
    /// How many more bytes can be written.
    pub room: usize,
    /// The most bytes that one read gives.
    pub longest_read: usize,
    /// The end of the input is the end of the connection.
    pub is_closed: bool,
}

impl Default for Socket {
    fn default() -> Self {
        let (input, output) = Default::default();
        Self { input, output, room: usize::MAX, longest_read: usize::MAX, is_closed: false }
    }
}

impl Socket {
    pub fn with_input(bytes: &[u8]) -> Self {
        Self { input: bytes.to_vec().into(), ..Self::default() }
    }

    pub fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }
}

impl Read for Socket {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.input.is_empty() && !self.is_closed {
            return Err(ErrorKind::WouldBlock.into());
        }
        let count = into.len().min(self.longest_read);
        self.input.read(&mut into[..count])
    }
}

impl Write for Socket {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        if self.room == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let count = data.len().min(self.room);
        self.room -= count;
        self.output.write(&data[..count])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
