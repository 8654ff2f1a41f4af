//! Mapped memory.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::{io, ptr};

use rustix::mm::{self, MapFlags, ProtFlags};

/// The contents of a file, or private memory that is zero at first.
pub(crate) struct Mapping {
    start: *mut std::ffi::c_void,
    len: usize,
}

// SAFETY: a mapping only hands out a pointer, and any thread may unmap it.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(file: Option<&File>, len: usize) -> io::Result<Self> {
        let (anywhere, access) = (ptr::null_mut(), ProtFlags::READ | ProtFlags::WRITE);
        // SAFETY: the kernel picks the address, so no other mapping is replaced.
        let start = unsafe {
            match file {
                Some(file) => mm::mmap(anywhere, len, access, MapFlags::SHARED, file, 0),
                None => mm::mmap_anonymous(anywhere, len, access, MapFlags::PRIVATE),
            }
        }?;
        Ok(Self { start, len })
    }

    /// Private memory with these parts of a file, and zeros elsewhere. The parts are read last to
    /// first, so that a count at the file's start covers whatever was read after it in the file.
    pub fn copy_of(file: &File, len: usize, parts: &[Range<usize>]) -> io::Result<Self> {
        let copy = Self::new(None, len)?;
        // SAFETY: the mapping is new, so nothing else refers to it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(copy.start.cast(), len) };
        for part in parts.iter().rev() {
            file.read_exact_at(&mut bytes[part.clone()], part.start as u64)?;
        }
        Ok(copy)
    }

    /// The `T` that the mapping ends with.
    pub fn tail<T>(&self) -> *mut T {
        self.start.wrapping_byte_add(self.len - size_of::<T>()).cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that nothing borrows.
        let _ = unsafe { mm::munmap(self.start, self.len) };
    }
}
