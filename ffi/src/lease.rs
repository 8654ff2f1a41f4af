//! `lp_lease`.

use std::ffi::{c_char, c_void};

use engine::raw::{Core, Lease, Site};

use crate::boundary::{guard, input, lp_pool};
use crate::status::{self, lp_status};

#[repr(C)]
pub struct lp_lease {
    size: u32,
    pub resource: *mut c_void,
    seal: u64,
    words: [u64; 2],
}

/// Ties a lease's slot pointer to its pool, so that one from another pool, from a freed pool or
/// from nowhere is refused before the pointer is followed.
#[inline]
fn seal(core: &Core, slot: u64) -> u64 {
    core.key() ^ slot
}

impl lp_lease {
    /// One that carries a resource for a step, and is no lease.
    pub fn bare(resource: *mut ()) -> Self {
        Self { size: size_of::<Self>() as u32, resource: resource.cast(), seal: 0, words: [0; 2] }
    }

    /// # Safety
    /// `lease` must be from `core`.
    #[inline]
    pub unsafe fn new(core: &Core, lease: Lease) -> Self {
        let words = lease.to_words();
        Self {
            size: size_of::<Self>() as u32,
            // SAFETY: its pool is borrowed.
            resource: unsafe { lease.resource() }.cast(),
            seal: seal(core, words[0]),
            words,
        }
    }

    /// The engine's lease, if this one is from `core`.
    ///
    /// # Safety
    /// `lease` must be null or readable.
    #[inline]
    pub unsafe fn open(lease: *const Self, core: &Core) -> Result<Lease, lp_status> {
        // SAFETY: passed on from the caller.
        let lease = unsafe { input(lease) }?;
        let sealed = lease.seal == seal(core, lease.words[0]);
        Lease::from_words(lease.words).filter(|_| sealed).ok_or(status::FOREIGN_LEASE)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_lease_set_site(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    file: *const c_char,
    line: u32,
) -> lp_status {
    // SAFETY: the header's contract, and `open` checks that the lease is from this pool.
    guard(|| unsafe {
        let core = input(pool)?;
        core.set_site(lp_lease::open(lease, core)?, Site { file: file as usize, line })
            .map_err(status::of)?;
        Ok(status::OK)
    })
}

#[cfg(test)]
crate::layout::matches_header! {
    lp_lease: size, resource, seal as opaque
}
