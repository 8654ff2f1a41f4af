//! `lp_hang_up`.

use std::time::Duration;

use engine::{ConfigError, HangUp};

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct lp_hang_up {
    linger_ms: u32,
    goodbye_length: u32,
    goodbye: [u8; 16],
}

impl lp_hang_up {
    pub fn read(&self) -> Result<HangUp, ConfigError> {
        let goodbye = self.goodbye.get(..self.goodbye_length as usize).unwrap_or(&self.goodbye);
        HangUp::new(goodbye, Duration::from_millis(self.linger_ms.into()))
    }
}

#[cfg(test)]
crate::layout::matches_header! {
    lp_hang_up: linger_ms, goodbye_length, goodbye
}
