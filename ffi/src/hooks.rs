//! A config's callbacks, as the engine's hooks.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::ptr;

use engine::driver::Hooks;
use engine::raw::{Leak, Resource, Test};
use engine::{BoxError, BreakerState, Facts, Outcome, ServerFull, Unmoved};

use crate::boundary::breaker_state;
use crate::config::lp_config;
use crate::moving::{lp_facts, verdict};

/// `LP_SERVER_FULL`.
const SERVER_FULL: i32 = 0x4655_4c4c;

pub struct Callbacks(pub lp_config);

// SAFETY: the header tells the caller on which threads each callback gets `user_data`.
unsafe impl Send for Callbacks {}
// SAFETY: as for `Send`.
unsafe impl Sync for Callbacks {}

/// C's `create` gives no cause. Boxing this allocates nothing.
#[derive(Debug)]
struct CreateFailed;

impl std::fmt::Display for CreateFailed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the create callback failed")
    }
}

impl std::error::Error for CreateFailed {}

// SAFETY: the header tells the caller what the library does to a resource's descriptor.
unsafe impl Hooks for Callbacks {
    fn create(&self) -> Result<Resource, BoxError> {
        let create = self.0.create.ok_or(CreateFailed)?;
        let mut resource = ptr::null_mut();
        // SAFETY: the caller's own function, with the arguments that the header promises.
        match unsafe { create(self.0.user_data, &raw mut resource) } {
            0 => Ok(resource.cast()),
            SERVER_FULL => Err(ServerFull::new(CreateFailed).into()),
            _ => Err(CreateFailed.into()),
        }
    }

    unsafe fn destroy(&self, resource: Resource) {
        if let Some(destroy) = self.0.destroy {
            // SAFETY: as in `create`.
            unsafe { destroy(self.0.user_data, resource.cast()) };
        }
    }

    fn destroys_forgotten_leases(&self) -> bool {
        true
    }

    unsafe fn test(&self, test: Test, resource: Resource) -> bool {
        let callback = match test {
            Test::Validate => self.0.validate,
            Test::Reset => self.0.reset,
            Test::Health => self.0.check,
        };
        // SAFETY: as in `create`.
        callback.is_none_or(|callback| unsafe { callback(self.0.user_data, resource.cast()) })
    }

    unsafe fn descriptor(&self, resource: Resource) -> Option<RawFd> {
        // SAFETY: as in `create`.
        Some(unsafe { self.0.descriptor?(self.0.user_data, resource.cast()) })
    }

    unsafe fn pack(&self, resource: Resource) -> Result<Facts, Unmoved> {
        let (pack, mut facts) = (self.0.pack.ok_or(Unmoved::Unsupported)?, lp_facts::new(&[]));
        // SAFETY: as in `create`; all the bytes are written.
        unsafe {
            verdict(pack(self.0.user_data, resource.cast(), &raw mut facts))?;
            lp_facts::read(&raw const facts).ok_or(Unmoved::Unsupported)
        }
    }

    fn adopt(&self, socket: OwnedFd, facts: &Facts) -> Result<Resource, Unmoved> {
        let adopt = self.0.adopt.ok_or(Unmoved::Unsupported)?;
        let (facts, mut resource) = (lp_facts::new(facts), ptr::null_mut());
        // SAFETY: as in `create`.
        verdict(unsafe { adopt(self.0.user_data, socket.as_raw_fd(), &facts, &raw mut resource) })?;
        std::mem::forget(socket);
        Ok(resource.cast())
    }

    fn leak(&self, Leak { site, held, .. }: Leak) {
        if let Some(leak) = self.0.leak {
            // SAFETY: as in `create`.
            unsafe { leak(self.0.user_data, site.file as _, site.line, held.as_millis() as u64) };
        }
    }

    fn report(&self, outcome: Outcome, state: BreakerState) -> BreakerState {
        // SAFETY: as in `create`.
        let next =
            self.0.report.map(|it| unsafe { it(self.0.user_data, outcome as _, state as _) });
        next.and_then(breaker_state).unwrap_or(state)
    }

    fn should_recover(&self) -> bool {
        // SAFETY: as in `create`.
        self.0.should_recover.is_some_and(|ask| unsafe { ask(self.0.user_data) })
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if let Some(finalize) = self.0.finalize {
            // SAFETY: as in `create`.
            unsafe { finalize(self.0.user_data) };
        }
    }
}
