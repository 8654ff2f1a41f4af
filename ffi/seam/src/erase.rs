//! Wiping an `SSL` object as it is freed. OpenSSL leaves the TLS 1.3 secrets in the freed memory,
//! and a connection that has been taken over goes on using them.
//!
//! libssl's calls to allocate and to free are watched for this, and otherwise pass through.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::{ptr, slice};

use zeroize::Zeroize;

use crate::elf::{Library, functions};
use crate::openssl;

functions! {
    Functions {
        CRYPTO_zalloc: fn(usize, *const c_char, c_int) -> *mut c_void;
        CRYPTO_free: fn(*mut c_void, *const c_char, c_int);
    }
}

static FUNCTIONS: [OnceLock<Functions>; 2] = [const { OnceLock::new() }; 2];

/// Memory that libssl has allocated.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub start: *mut c_void,
    size: usize,
}

const NO_BLOCK: Block = Block { start: ptr::null_mut(), size: 0 };

thread_local! {
    static TO_WIPE: Cell<Block> = const { Cell::new(NO_BLOCK) };
}

impl Block {
    /// # Safety
    /// The block must be allocated, and this thread must be the one that frees it.
    pub unsafe fn wipe_when_freed(self) {
        TO_WIPE.set(self);
    }
}

/// `WHOSE` is as for [`openssl::install`].
///
/// # Safety
/// As for [`Library::replace`].
pub(crate) unsafe fn install<const WHOSE: usize>(libssl: &Library) -> Option<()> {
    let found = Functions::find(libssl)?;
    FUNCTIONS[WHOSE].get_or_init(|| found);
    // SAFETY: passed on from the caller, and the signatures match. No block is noted unless its
    // freeing will be seen.
    unsafe {
        libssl.imports(c"CRYPTO_free").then_some(())?;
        libssl.replace(&[(c"CRYPTO_free", free::<WHOSE> as _)])?;
        libssl.replace(&[(c"CRYPTO_zalloc", allocate::<WHOSE> as _)])
    }
}

fn functions(whose: usize) -> &'static Functions {
    FUNCTIONS[whose].get().expect("they are found before a hook is installed")
}

unsafe extern "C" fn allocate<const WHOSE: usize>(
    size: usize,
    file: *const c_char,
    line: c_int,
) -> *mut c_void {
    // SAFETY: the arguments are libssl's.
    let start = unsafe { (functions(WHOSE).CRYPTO_zalloc)(size, file, line) };
    openssl::note_allocation(Block { start, size });
    start
}

unsafe extern "C" fn free<const WHOSE: usize>(
    start: *mut c_void,
    file: *const c_char,
    line: c_int,
) {
    // SAFETY: the arguments are libssl's. It has done with the block, which has the noted size.
    unsafe {
        if !start.is_null() && TO_WIPE.get().start == start {
            let size = TO_WIPE.replace(NO_BLOCK).size;
            slice::from_raw_parts_mut(start.cast::<MaybeUninit<u8>>(), size).zeroize();
        }
        (functions(WHOSE).CRYPTO_free)(start, file, line);
    }
}
