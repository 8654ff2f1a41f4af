//! Giving a budget's file its pages as they are first needed.
//!
//! On tmpfs the file is sparse. Touching a hole through a mapping allocates its page, even by a
//! read, and gives `SIGBUS` if the file system is full. So a process backs an index's entries with
//! `fallocate` before it uses that index, and before it lets others know of it.

use std::fs::File;
use std::io;
use std::sync::atomic::AtomicUsize;

use super::header::HEADER;
use crate::budget::shared::arrays::Table;
use crate::sys::{self, SeqCst};

/// The smallest page size. tmpfs rounds a range up to its own.
const PAGE: usize = 4096;

/// For each [`Table`], how many of its first indices this process has backed.
#[derive(Default)]
pub(super) struct Backing([AtomicUsize; 3]);

impl Backing {
    /// Backs the first `count` indices of a table. Only a page that is new to this process costs a
    /// system call.
    #[inline]
    pub fn extend(&self, file: &File, table: Table, count: usize) -> io::Result<()> {
        let backed = &self.0[table as usize];
        match backed.load(SeqCst) {
            from if from >= count => Ok(()),
            from => back(file, table, from, count).map(|()| _ = backed.fetch_max(count, SeqCst)),
        }
    }
}

#[cold]
fn back(file: &File, table: Table, from: usize, to: usize) -> io::Result<()> {
    for array in table.arrays() {
        let bytes = array.bytes(from..to);
        let (start, end) = (HEADER + bytes.start, HEADER + bytes.end);
        let first_page = if from == 0 { start / PAGE } else { start.div_ceil(PAGE) };
        // One call for each page: when tmpfs fails part of the way, it frees every untouched page
        // up to there, even one that another process has backed.
        for page in first_page..end.div_ceil(PAGE) {
            sys::allocate(file, start.max(page * PAGE)..end.min((page + 1) * PAGE))?;
        }
    }
    Ok(())
}
