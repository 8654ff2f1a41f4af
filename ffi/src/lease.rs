//! `lp_lease`.

use std::ffi::{CStr, c_char, c_void};
use std::time::Duration;

use engine::raw::{Core, Form, Lease, Origin, Site};

use crate::boundary::{guard, input, limit, lp_pool, pool_in_form};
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
        let lease = lp_lease::open(lease, core)?;
        core.set_site(lease, Site { file: file as usize, line }).map_err(status::of)?;
        if core.tracks_holders() && !file.is_null() {
            core.set_origin(
                lease,
                Origin { file: CStr::from_ptr(file).to_bytes(), line, script: &[] },
            );
        }
        Ok(status::OK)
    })
}

/// A lease of a pool whose leases can be reserved.
///
/// # Safety
/// Each must be null or valid.
unsafe fn open_reservable<'a>(
    pool: *const lp_pool,
    lease: *const lp_lease,
) -> Result<(&'a Core, Lease), lp_status> {
    // SAFETY: passed on from the caller.
    let core = unsafe { pool_in_form(pool, Form::Steps) }?;
    if core.is_portable() {
        return Err(status::BAD_ARGUMENT);
    }
    // SAFETY: passed on from the caller.
    Ok((core, unsafe { lp_lease::open(lease, core) }?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_lease_reserve(
    pool: *mut lp_pool,
    lease: *const lp_lease,
    grace_ms: u64,
) -> lp_status {
    // SAFETY: the header's contract, and `open_reservable` checks that the lease is from this pool
    // and that the pool is pinned.
    guard(|| unsafe {
        let (core, lease) = open_reservable(pool, lease)?;
        core.reserve(lease, limit(grace_ms).unwrap_or(Duration::MAX)).map_err(status::of)?;
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_lease_reclaim(pool: *mut lp_pool, lease: *mut lp_lease) -> lp_status {
    // SAFETY: as in `lp_lease_reserve`, whose check also refuses a null `lease`.
    guard(|| unsafe {
        let (core, reserved) = open_reservable(pool, lease)?;
        if reserved.is_current() {
            return Err(status::BAD_ARGUMENT);
        }
        lease.write(lp_lease::new(core, core.reclaim(reserved).map_err(status::of)?));
        Ok(status::OK)
    })
}

#[cfg(test)]
crate::layout::matches_header! {
    lp_lease: size, resource, seal as opaque
}
