//! Mapped memory.

use std::fs::File;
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
