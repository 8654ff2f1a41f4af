//! A pool's settings, and their limits.

use std::fmt;
use std::time::Duration;

/// The largest budget.
pub const MAX_SIZE: u32 = 1 << 20;

/// The most callers that can wait in one pool.
pub const MAX_WAITERS: u32 = 1 << 22;

/// The settings that [`raw::Core`](crate::raw::Core) takes. [`Builder`](crate::Builder) explains
/// each.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is documented once, on the builder")]
pub struct Config {
    pub max_size: u32,
    pub idle_timeout: Option<Duration>,
    pub patience: Duration,
    pub portable: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_size: 32,
            idle_timeout: Some(Duration::from_secs(300)),
            patience: Duration::from_millis(1),
            portable: false,
        }
    }
}

impl Config {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        let cause = if self.max_size == 0 {
            c"max_size must be at least 1"
        } else if self.max_size > MAX_SIZE {
            c"max_size must be at most 1048576"
        } else if self.idle_timeout == Some(Duration::ZERO) {
            c"idle_timeout must be above zero, or None to turn it off"
        } else {
            return Ok(());
        };
        Err(ConfigError(cause))
    }
}

/// A setting that is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConfigError(&'static std::ffi::CStr);

impl ConfigError {
    /// The message, for C.
    pub fn as_c_str(self) -> &'static std::ffi::CStr {
        self.0
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_string_lossy())
    }
}

impl std::error::Error for ConfigError {}
