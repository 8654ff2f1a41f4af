//! `lp_config`, and its callbacks as the engine's hooks.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::time::Duration;
use std::{ptr, slice};

use engine::driver::Hooks;
use engine::raw::Resource;
use engine::{BoxError, Config, ConfigError};

use crate::boundary::{copy_fields, stated_size};

#[repr(C)]
#[derive(Clone, Copy)]
pub struct lp_config {
    size: u32,
    max_size: u32,
    idle_timeout_ms: u64,
    patience_us: u64,
    /// A `bool`, read as a byte since C may have put anything there.
    portable: u8,
    pub user_data: *mut c_void,
    create: Option<unsafe extern "C" fn(*mut c_void, *mut *mut c_void) -> c_int>,
    destroy: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>,
    finalize: Option<unsafe extern "C" fn(*mut c_void)>,
}

/// The struct's size in the first release. Later fields are off when they are zero.
const FIRST_SIZE: usize = 64;
/// Beyond this, the size field cannot have come from any version's `LP_CONFIG_INIT`.
const ABSURD_SIZE: usize = 4096;

impl lp_config {
    /// Reads a caller's config of any version.
    ///
    /// # Safety
    /// `config` must be null, or valid for the size that it states.
    pub unsafe fn read(config: *const Self) -> Result<Self, &'static CStr> {
        // SAFETY: passed on from the caller.
        let size = unsafe { stated_size(config) }.map_err(|_| c"config is NULL")?;
        if !(FIRST_SIZE..=ABSURD_SIZE).contains(&size) || size % align_of::<Self>() != 0 {
            return Err(c"size is not that of an lp_config: start from LP_CONFIG_INIT");
        }
        if let Some(extra) = size.checked_sub(size_of::<Self>()) {
            // SAFETY: the caller's struct goes on for that many bytes.
            let newer = unsafe { slice::from_raw_parts(config.add(1).cast::<u8>(), extra) };
            if newer.iter().any(|&byte| byte != 0) {
                return Err(c"config sets a field that this version of the library does not have");
            }
        }
        // SAFETY: every field is valid as zero, and the copy stays within both sizes.
        let own = unsafe {
            let mut own: Self = std::mem::zeroed();
            copy_fields(config, &raw mut own, size);
            own
        };
        own.settings().check().map_err(ConfigError::as_c_str)?;
        if own.create.is_none() && (own.destroy.is_some() || own.finalize.is_some()) {
            return Err(c"create is NULL, which means the step form, but another callback is set");
        }
        Ok(own)
    }

    pub fn settings(&self) -> Config {
        let unless_zero = |ms| (ms != 0).then(|| Duration::from_millis(ms));
        let mut config = Config::default();
        config.max_size = self.max_size;
        config.idle_timeout = unless_zero(self.idle_timeout_ms);
        config.patience = Duration::from_micros(self.patience_us);
        config.portable = self.portable != 0;
        config
    }

    pub fn hooks(self) -> Option<Box<dyn Hooks>> {
        self.create?;
        Some(Box::new(Callbacks(self)))
    }
}

struct Callbacks(lp_config);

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

impl Hooks for Callbacks {
    fn create(&self) -> Result<Resource, BoxError> {
        let create = self.0.create.ok_or(CreateFailed)?;
        let mut resource = ptr::null_mut();
        // SAFETY: the caller's own function, with the arguments that the header promises.
        match unsafe { create(self.0.user_data, &raw mut resource) } {
            0 => Ok(resource.cast()),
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
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if let Some(finalize) = self.0.finalize {
            // SAFETY: as in `create`.
            unsafe { finalize(self.0.user_data) };
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_config_check(config: *const lp_config) -> *const c_char {
    // SAFETY: the header's contract.
    let cause = unsafe { lp_config::read(config) }.err();
    cause.map_or(ptr::null(), CStr::as_ptr)
}
