//! Who holds a pool's resources, as text.

use std::ffi::c_char;

use crate::boundary::{guard, input, lp_pool, output};
use crate::status::{self, lp_status};

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_pool_describe_holders(
    pool: *const lp_pool,
    text: *mut c_char,
    size: usize,
) -> lp_status {
    guard(|| {
        // SAFETY: the header's contract.
        let (core, out) = (unsafe { input(pool) }?, output(text)?);
        let room = size.checked_sub(1).ok_or(status::BAD_ARGUMENT)?;
        let line = core.holders().to_string();
        let length = (0..=room.min(line.len())).rfind(|&at| line.is_char_boundary(at)).unwrap_or(0);
        // SAFETY: the header's contract: `text` has room for `size` bytes, which is above `length`.
        unsafe {
            out.as_ptr().copy_from_nonoverlapping(line.as_ptr().cast(), length);
            out.add(length).write(0);
        }
        Ok(status::OK)
    })
}
