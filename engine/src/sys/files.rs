//! Shared files on Linux: mappings, and the locks that the kernel drops with their process.

use std::ffi::{CString, c_int, c_void};
use std::fs::{self, File};
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{io, mem, ptr};

/// Flags for an `open` that follows no link, and does not hang on a pipe.
pub(crate) const PLAIN_FILE: c_int = libc::O_NOFOLLOW | libc::O_NONBLOCK;

pub(crate) fn user() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::geteuid() }
}

pub(crate) fn thread() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// # Safety
/// Nothing may use the descriptor afterwards.
pub(crate) unsafe fn close(descriptor: RawFd) {
    // SAFETY: passed on from the caller.
    unsafe { libc::close(descriptor) };
}

/// Memory that is a file's, or this process's own and zero at first.
pub(crate) struct Mapping {
    start: *mut c_void,
    len: usize,
}

// SAFETY: it only hands out a pointer, and any thread may unmap.
unsafe impl Send for Mapping {}
// SAFETY: as for `Send`.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub fn new(file: Option<&File>, len: usize) -> io::Result<Self> {
        let (flags, descriptor) = match file {
            Some(file) => (libc::MAP_SHARED, file.as_raw_fd()),
            None => (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1),
        };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel picks the place, so nothing is replaced.
        match unsafe { libc::mmap(ptr::null_mut(), len, access, flags, descriptor, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start, len }),
        }
    }

    /// The `T` that it ends with.
    pub fn tail<T>(&self) -> *mut T {
        self.start.wrapping_byte_add(self.len - size_of::<T>()).cast()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: it is the whole of a mapping that nothing borrows.
        unsafe { libc::munmap(self.start, self.len) };
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Lock {
    None = libc::F_UNLCK as _,
    Shared = libc::F_RDLCK as _,
    Exclusive = libc::F_WRLCK as _,
}

fn control(file: &File, command: c_int, bytes: Range<u64>, lock: Lock) -> io::Result<c_int> {
    // SAFETY: the struct is valid as zeros, and outlives the call.
    unsafe {
        let mut request: libc::flock = mem::zeroed();
        request.l_type = lock as _;
        request.l_start = bytes.start as _;
        request.l_len = (bytes.end - bytes.start) as _;
        match libc::fcntl(file.as_raw_fd(), command, &raw mut request) {
            0 => Ok(request.l_type.into()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

/// Sets a lock of the open file description, without waiting. False if another's is in the way.
pub(crate) fn lock(file: &File, bytes: Range<u64>, lock: Lock) -> io::Result<bool> {
    match control(file, libc::F_OFD_SETLK, bytes, lock) {
        Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => Ok(false),
        result => result.map(|_| true),
    }
}

/// Whether another description has any lock on these bytes.
pub(crate) fn is_locked(file: &File, bytes: Range<u64>) -> io::Result<bool> {
    Ok(control(file, libc::F_OFD_GETLK, bytes, Lock::Exclusive)? != Lock::None as c_int)
}

/// Kernels before 5.8 do not say, and there a change of device has to do.
pub(crate) fn is_mount_root(folder: &Path) -> bool {
    const MOUNT_ROOT: u64 = libc::STATX_ATTR_MOUNT_ROOT as u64;
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    // SAFETY: the struct is valid as zeros, and both pointers outlive the call.
    let status = unsafe {
        let mut status: libc::statx = mem::zeroed();
        libc::syscall(libc::SYS_statx, libc::AT_FDCWD, path.as_ptr(), 0, 0, &raw mut status);
        status
    };
    if status.stx_attributes_mask & MOUNT_ROOT != 0 {
        return status.stx_attributes & MOUNT_ROOT != 0;
    }
    let device = |path: &Path| fs::metadata(path).ok().map(|status| status.dev());
    folder.parent().is_none_or(|parent| device(parent) != device(folder))
}
