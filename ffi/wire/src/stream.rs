//! A connection's bytes, through TLS if it has that. No call blocks: each passes on its socket's
//! `WouldBlock`.

use std::io::{self, ErrorKind, Read, Write};
use std::ops::Range;

use crate::codec::Reader;
use crate::tls::{self, Content, HEADER, Records};

/// The most bytes that one call encrypts, or takes from the socket under TLS.
const BATCH: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Open,
    /// The server has closed its side in good order.
    Ended,
    Failed,
}

pub(crate) struct Stream {
    /// `None` on a plaintext link, and once the stream is not open.
    tls: Option<Box<Records>>,
    is_encrypted: bool,
    state: State,
    /// Under TLS: first what has been decrypted and not yet taken, and then what has not been
    /// decrypted.
    input: Vec<u8>,
    decrypted: Range<usize>,
    encrypted: Range<usize>,
    output: Vec<u8>,
    output_sent: usize,
    /// How many bytes a [`write`](Self::write) has queued, and not yet reported as written.
    unreported: usize,
}

impl Stream {
    pub fn new(tls: Option<Box<Records>>) -> Self {
        Self {
            is_encrypted: tls.is_some(),
            tls,
            state: State::Open,
            input: Vec::new(),
            decrypted: 0..0,
            encrypted: 0..0,
            output: Vec::new(),
            output_sent: 0,
            unreported: 0,
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.is_encrypted
    }

    /// Whether every call fails.
    pub fn has_failed(&self) -> bool {
        self.state == State::Failed
    }

    /// Whether it is open, and nothing is partly read or partly written.
    pub fn is_at_rest(&self) -> bool {
        self.state == State::Open
            && self.decrypted.is_empty()
            && self.encrypted.is_empty()
            && !self.has_output()
            && self.unreported == 0
            && self.tls.as_ref().is_none_or(|tls| tls.is_between_messages())
    }

    pub fn has_output(&self) -> bool {
        !self.output.is_empty()
    }

    /// Whether a read would give something, although the socket may have nothing.
    pub fn has_input(&self) -> bool {
        self.state != State::Open || !self.decrypted.is_empty() || self.next_record() != Ok(None)
    }

    /// Wipes the keys, and fails every later call.
    pub fn abandon(&mut self) {
        self.state = State::Failed;
        drop(self.tls.take());
    }

    /// The same, without freeing anything or touching a buffer.
    pub fn abandon_in_child(&mut self) {
        self.state = State::Failed;
        if let Some(tls) = self.tls.take() {
            Box::leak(tls).wipe();
        }
    }

    /// Abandons the stream unless `outcome` is a success, or can be tried again.
    fn check<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        let is_passing = |error: &io::Error| error.kind() == ErrorKind::WouldBlock;
        outcome.inspect_err(|error| _ = (!is_passing(error)).then(|| self.abandon()))
    }

    /// Gives 0 only at an orderly end. Under TLS an end without `close_notify` is an error.
    pub fn read(&mut self, socket: &mut (impl Read + Write), into: &mut [u8]) -> io::Result<usize> {
        if self.has_failed() {
            return Err(ErrorKind::ConnectionReset.into());
        }
        if self.state == State::Open && !self.is_encrypted {
            let outcome = socket.read(into);
            if matches!(outcome, Ok(0)) && !into.is_empty() {
                self.state = State::Ended;
            }
            return self.check(outcome);
        }
        let mut filled = 0;
        loop {
            let count = self.decrypted.len().min(into.len() - filled);
            into[filled..][..count].copy_from_slice(&self.input[self.decrypted.start..][..count]);
            self.decrypted.start += count;
            filled += count;
            if filled == into.len() {
                return Ok(filled);
            }
            match self.open_next_record(socket) {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => self.close(socket, Some(error)),
            }
            match self.state {
                _ if filled > 0 => return Ok(filled),
                State::Ended => return Ok(0),
                State::Failed => return Err(ErrorKind::ConnectionReset.into()),
                State::Open => self.receive(socket, into.len())?,
            }
        }
    }

    /// The size of the next record with its header, if the header has arrived.
    fn next_size(&self) -> Result<Option<usize>, tls::Error> {
        let (Some(tls), Some(header)) =
            (&self.tls, self.input[self.encrypted.clone()].first_chunk())
        else {
            return Ok(None);
        };
        tls.measure(header).map(|length| Some(HEADER + length))
    }

    /// The same, if all of the record has arrived.
    fn next_record(&self) -> Result<Option<usize>, tls::Error> {
        Ok(self.next_size()?.filter(|&size| size <= self.encrypted.len()))
    }

    /// Says whether there was a record.
    fn open_next_record(&mut self, socket: &mut impl Write) -> Result<bool, tls::Error> {
        let (Some(size), Some(tls)) = (self.next_record()?, &mut self.tls) else {
            return Ok(false);
        };
        let start = self.encrypted.start;
        let record = &mut self.input[start..][..size];
        let (header, body) = record.split_first_chunk_mut().expect("it was measured");
        self.encrypted.start += size;
        match tls.open(header, body)? {
            Content::Data(at) => {
                self.decrypted = start + HEADER + at.start..start + HEADER + at.end;
            }
            Content::Closed => {
                self.close(socket, None);
                self.state = State::Ended;
            }
        }
        Ok(true)
    }

    /// Abandons the stream, after `close_notify` or the alert for `error` if the socket takes that
    /// at once. Of the pending output, only the rest of a partly sent record goes before it.
    ///
    /// A record that is dropped has used up its sequence number, so the server could not
    /// authenticate an alert after it. Then nothing is sent.
    pub fn close(&mut self, socket: &mut impl Write, error: Option<tls::Error>) {
        if let Some(tls) = &mut self.tls
            && error != Some(tls::Error::ServerAlert)
            && tls::end_of_record(&self.output, self.output_sent) == self.output.len()
        {
            tls.close(error, &mut self.output);
            let _ = self.flush(socket);
        }
        self.abandon();
    }

    /// Takes from the socket no more than the caller has `room` for, unless one record needs more.
    /// A program that waits on the socket itself would not see what is held here.
    fn receive(&mut self, socket: &mut impl Read, room: usize) -> io::Result<()> {
        let needed = self.next_size().ok().flatten().unwrap_or(HEADER);
        let (held, end) = (self.encrypted.len(), needed.max(room.min(BATCH)));
        self.input.copy_within(self.encrypted.clone(), 0);
        (self.decrypted, self.encrypted) = (0..0, 0..held);
        if self.input.len() < end {
            self.input.resize(end, 0);
        }
        let outcome = socket.read(&mut self.input[held..end]).and_then(|count| {
            if count > 0 { Ok(count) } else { Err(ErrorKind::ConnectionReset.into()) }
        });
        self.encrypted.end += self.check(outcome)?;
        Ok(())
    }

    /// After a `WouldBlock`, the next call's `data` must begin with the same bytes: they may have
    /// been encrypted already. If it has fewer, later calls must bring the rest.
    pub fn write(&mut self, socket: &mut impl Write, data: &[u8]) -> io::Result<usize> {
        if self.state == State::Open && !self.is_encrypted {
            let outcome = socket.write(data);
            return self.check(outcome);
        }
        self.write_as(socket, data, |batch| batch)
    }

    /// [`write`](Self::write), but what is sent is what `translate` makes of each byte, once.
    pub fn write_as<'a, T: AsRef<[u8]>>(
        &mut self,
        socket: &mut impl Write,
        data: &'a [u8],
        translate: impl FnOnce(&'a [u8]) -> T,
    ) -> io::Result<usize> {
        if self.unreported == 0 {
            let batch = &data[..data.len().min(BATCH)];
            self.queue(translate(batch).as_ref())?;
            self.unreported = batch.len();
        }
        self.flush(socket)?;
        let count = self.unreported.min(data.len());
        self.unreported -= count;
        Ok(count)
    }

    /// Keeps `data` for the next [`flush`](Self::flush).
    pub fn queue(&mut self, data: &[u8]) -> io::Result<()> {
        let is_queued = match &mut self.tls {
            _ if self.state != State::Open => false,
            Some(tls) => tls.seal(data, &mut self.output).is_ok(),
            None => self.output.write_all(data).is_ok(),
        };
        self.check(if is_queued { Ok(()) } else { Err(ErrorKind::ConnectionReset.into()) })
    }

    pub fn flush(&mut self, socket: &mut impl Write) -> io::Result<()> {
        while self.state == State::Open && self.output_sent < self.output.len() {
            let outcome = socket.write(&self.output[self.output_sent..]);
            self.output_sent += self.check(outcome)?;
        }
        if self.state != State::Open {
            return Err(ErrorKind::ConnectionReset.into());
        }
        self.output.clear();
        self.output_sent = 0;
        Ok(())
    }

    /// The bytes that say `goodbye` and end the stream. There are none while output is pending.
    pub fn into_goodbye(mut self, goodbye: &[u8]) -> Vec<u8> {
        // Bytes that were sent and not reported may end in the middle of a message.
        let goodbye = if self.unreported == 0 { goodbye } else { &[] };
        if self.has_output() || self.queue(goodbye).is_err() {
            return Vec::new();
        }
        if let Some(tls) = &mut self.tls {
            tls.close(None, &mut self.output);
        }
        self.output
    }

    /// The stream must be at rest.
    pub fn export(&self, out: &mut Vec<u8>) {
        out.push(self.is_encrypted().into());
        self.tls.iter().for_each(|tls| tls.export(out));
    }

    pub fn import(from: &mut Reader) -> Option<Self> {
        Some(Self::new(if from.flag()? { Some(Records::import(from)?) } else { None }))
    }
}
