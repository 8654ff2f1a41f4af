//! What a holder publishes about its lease, so that others can say who holds a permit.
//!
//! A record is a sequence lock. Only the lease's holder writes it, and never waits. A reader may be
//! in another process, and takes any contents for input that it has to check.

// These words are only ever shown, so loom does not model them.
use std::sync::atomic::{AtomicU64, fence};
use std::time::Duration;

use super::holders::{Activity, LeaseDetails};
use crate::sys::{Acquire, Nanos, Relaxed, Release};

/// The positions of a record's words. In host scope they are the format of a file.
mod at {
    /// Odd during a write, and higher after each.
    pub const SEQUENCE: usize = 0;
    /// Tells the holder from every earlier holder of the permit.
    pub const OWNER: usize = 1;
    /// When the lease began, or 0 once it has ended.
    pub const SINCE: usize = 2;
    pub const SESSION: usize = 3;
    pub const ACTIVITY: usize = 4;
    pub const LINE: usize = 5;
    /// Each path is a word for its whole length, and then its last bytes.
    pub const FILE: usize = 6;
    pub const SCRIPT: usize = FILE + 1 + super::PATH_WORDS;
}

const PATH_WORDS: usize = 28;
const PATH_BYTES: usize = PATH_WORDS * 8;
const WORDS: usize = at::SCRIPT + 1 + PATH_WORDS;

/// How often a reader tries a record that keeps changing.
const ATTEMPTS: usize = 3;

/// A record's words at about one time.
pub(crate) type RecordCopy = [u64; WORDS];

/// Where a lease was taken. An empty path is one that is not known.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin<'a> {
    /// The source file.
    pub file: &'a [u8],
    /// A line in that file.
    pub line: u32,
    /// The script that the program or the request began with.
    pub script: &'a [u8],
}

/// All zeros is a record of no lease.
#[repr(C, align(64))]
pub(crate) struct LeaseRecord([AtomicU64; WORDS]);

const _: () = assert!(size_of::<LeaseRecord>() == 512);

impl Default for LeaseRecord {
    fn default() -> Self {
        Self([const { AtomicU64::new(0) }; WORDS])
    }
}

impl LeaseRecord {
    fn set(&self, at: usize, word: u64) {
        self.0[at].store(word, Relaxed);
    }

    /// The fence and the Release pair with the fences in [`LeaseDetails::read`]: a reader that sees
    /// any of the new words also sees that the sequence has changed.
    fn write(&self, change: impl FnOnce()) {
        // The sequence is odd already if the last writer was killed half-way.
        let odd = self.0[at::SEQUENCE].load(Relaxed) | 1;
        self.set(at::SEQUENCE, odd);
        fence(Release);
        change();
        self.0[at::SEQUENCE].store(odd.wrapping_add(1), Release);
    }

    /// Forgets all about the last lease.
    pub fn begin(&self, owner: u64, now: Nanos) {
        self.write(|| {
            self.set(at::OWNER, owner);
            self.set(at::SINCE, now);
            for at in [at::SESSION, at::ACTIVITY, at::LINE, at::FILE, at::SCRIPT] {
                self.set(at, 0);
            }
        });
    }

    /// The other words stay, for a leak report at the lease's end.
    pub fn end(&self) {
        self.write(|| self.set(at::SINCE, 0));
    }

    pub fn set_origin(&self, origin: Origin) {
        self.write(|| {
            self.set(at::LINE, origin.line.into());
            self.set_path(at::FILE, origin.file);
            self.set_path(at::SCRIPT, origin.script);
        });
    }

    fn set_path(&self, at: usize, path: &[u8]) {
        self.set(at, path.len() as u64);
        let (words, rest) = path[path.len().saturating_sub(PATH_BYTES)..].as_chunks();
        for (offset, word) in words.iter().enumerate() {
            self.set(at + 1 + offset, u64::from_le_bytes(*word));
        }
        if !rest.is_empty() {
            let last = rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            self.set(at + 1 + words.len(), last);
        }
    }

    pub fn set_session(&self, session: u64) {
        self.write(|| self.set(at::SESSION, session));
    }

    /// This is one word, so it needs no new sequence, which would make readers try again.
    pub fn set_activity(&self, activity: Activity) {
        self.set(at::ACTIVITY, activity as u64);
    }

    pub fn copy(&self) -> RecordCopy {
        self.0.each_ref().map(|word| word.load(Relaxed))
    }
}

fn path_in(words: &RecordCopy, at: usize) -> Option<Box<[u8]>> {
    let length = usize::try_from(words[at]).unwrap_or(usize::MAX);
    let kept = words[at + 1..].iter().flat_map(|it| it.to_le_bytes()).take(length.min(PATH_BYTES));
    let cut = if length > PATH_BYTES { "..." } else { "" };
    (length > 0).then(|| cut.bytes().chain(kept).collect())
}

impl LeaseDetails {
    /// The lease that `owner` has now, by the record that `copy` copies. `None` if the record is
    /// another's, or of a lease that has ended, or is being written.
    pub(crate) fn read(
        copy: impl Fn() -> Option<RecordCopy>,
        owner: u64,
        now: Nanos,
    ) -> Option<Self> {
        // A system call copies the words in any order, so the sequence is taken from other copies.
        // Each fence keeps a copy ahead of the next; see `LeaseRecord::write`.
        let copy = || copy().inspect(|_| fence(Acquire));
        let attempt = |_| {
            let (before, words, after) = (copy()?[at::SEQUENCE], copy()?, copy()?[at::SEQUENCE]);
            (before == after && before % 2 == 0).then_some(words)
        };
        let words = (0..ATTEMPTS).find_map(attempt)?;
        let held = Duration::from_nanos(now.saturating_sub(words[at::SINCE]));
        (words[at::OWNER] == owner && words[at::SINCE] != 0).then(|| Self::decode(&words, held))
    }

    pub(crate) fn decode(words: &RecordCopy, held: Duration) -> Self {
        Self {
            held,
            file: path_in(words, at::FILE),
            line: words[at::LINE] as u32,
            script: path_in(words, at::SCRIPT),
            session: Some(words[at::SESSION]).filter(|&id| id != 0),
            activity: Activity::from_number(words[at::ACTIVITY]),
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    fn read(record: &LeaseRecord, owner: u64) -> Option<LeaseDetails> {
        LeaseDetails::read(|| Some(record.copy()), owner, 1_000)
    }

    #[test]
    fn a_path_of_any_length_keeps_its_end() {
        let record = LeaseRecord::default();
        record.begin(7, 1);
        for length in 1..=PATH_BYTES + 9 {
            let path: Vec<_> = (1..=length).map(|it| it as u8).collect();
            record.set_origin(Origin { file: &path, line: 3, script: &path });
            let lease = read(&record, 7).unwrap();
            let wanted = match length.checked_sub(PATH_BYTES) {
                Some(cut @ 1..) => [b"...", &path[cut..]].concat(),
                _ => path,
            };
            assert_eq!([lease.file, lease.script], [(); 2].map(|()| Some(wanted.clone().into())));
        }
    }

    #[test]
    fn a_record_that_is_anothers_or_ended_or_half_written_shows_nothing() {
        let record = LeaseRecord::default();
        assert_eq!(read(&record, 0), None);
        record.begin(7, 400);
        assert_eq!(read(&record, 7).unwrap().held, Duration::from_nanos(600));
        assert_eq!(read(&record, 8), None);
        record.write(|| assert_eq!(read(&record, 7), None));
        record.end();
        assert_eq!(read(&record, 7), None);
    }

    #[test]
    fn the_next_holder_takes_over_any_contents() {
        let record = LeaseRecord([const { AtomicU64::new(u64::MAX) }; WORDS]);
        let garbage = LeaseDetails::decode(&record.copy(), Duration::ZERO);
        assert_eq!((garbage.file.unwrap().len(), garbage.activity), (3 + PATH_BYTES, None));
        record.begin(7, 1_000);
        assert_eq!(read(&record, 7), Some(LeaseDetails::decode(&[0; WORDS], Duration::ZERO)));
    }

    #[test]
    fn a_reader_never_mixes_two_leases() {
        let (record, is_done) = (LeaseRecord::default(), AtomicBool::new(false));
        let mixed = std::thread::scope(|scope| {
            scope.spawn(|| {
                for round in (1..=255u8).cycle().take_while(|_| !is_done.load(Relaxed)) {
                    let path = &[round; PATH_BYTES];
                    record.begin(7, round.into());
                    record.set_origin(Origin { file: path, line: round.into(), script: path });
                    (0..u32::from(round) * 4).for_each(|_| std::hint::spin_loop());
                }
            });
            let leases = std::iter::repeat_with(|| read(&record, 7)).flatten();
            let mixed = leases.filter(|it| it.line != 0).take(5_000).find(|it| {
                let path = Some([it.line as u8; PATH_BYTES].into());
                it.held.as_nanos() != (1_000 - it.line).into()
                    || it.file != path
                    || it.script != path
            });
            is_done.store(true, Relaxed);
            mixed
        });
        assert_eq!(mixed, None);
    }
}
