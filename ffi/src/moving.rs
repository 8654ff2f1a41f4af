//! Connections that move: `lp_facts`, and the step form's calls.

use engine::raw::Reply;
use engine::{Facts, MAX_FACTS, Unmoved};

use crate::boundary::{guard, output};
use crate::op::lp_op;
use crate::resuming;
use crate::status::{self, lp_status};

#[repr(C)]
pub struct lp_facts {
    length: u32,
    bytes: [u8; MAX_FACTS],
}

impl lp_facts {
    pub fn new(facts: &[u8]) -> Self {
        let mut bytes = [0; MAX_FACTS];
        bytes[..facts.len()].copy_from_slice(facts);
        Self { length: facts.len() as u32, bytes }
    }

    /// `None` for a length that is out of range.
    ///
    /// # Safety
    /// `facts` must be valid, with its bytes written up to its length.
    pub unsafe fn read(facts: *const Self) -> Option<Facts> {
        // SAFETY: passed on from the caller.
        unsafe {
            let length = Some((*facts).length as usize).filter(|&length| length <= MAX_FACTS)?;
            Facts::new(std::slice::from_raw_parts((&raw const (*facts).bytes).cast(), length))
        }
    }
}

/// What a callback returned. A number that is no reason must not pass for `LP_MOVE`.
pub fn verdict(number: u32) -> Result<(), Unmoved> {
    if number == 0 { Ok(()) } else { Err(Unmoved::from_number(number).unwrap_or(Unmoved::Session)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_pack(op: *mut lp_op, facts: *const lp_facts) -> lp_status {
    if facts.is_null() {
        return status::NULL_ARGUMENT;
    }
    // SAFETY: the header's contract; the operation was begun on the pool that it names.
    unsafe {
        let Some(facts) = lp_facts::read(facts) else { return status::BAD_ARGUMENT };
        resuming::proceed_at(op, &[status::DO_PACK], |core, inner| core.pack(inner, &facts))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_decline(op: *mut lp_op, reason: u32) -> lp_status {
    let Some(reason) = Unmoved::from_number(reason) else { return status::BAD_ARGUMENT };
    // SAFETY: as in `lp_op_pack`.
    unsafe {
        let steps = [status::DO_PACK, status::DO_ADOPT];
        resuming::proceed_at(op, &steps, |core, inner| core.resume(inner, Reply::Declined(reason)))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_op_facts(op: *const lp_op, facts: *mut lp_facts) -> lp_status {
    // SAFETY: as in `lp_op_pack`. The socket is not used.
    guard(|| unsafe {
        let (out, (core, inner)) = (output(facts)?, resuming::pending(op)?);
        out.write(lp_facts::new(&core.arrival(inner).ok_or(status::BAD_ARGUMENT)?.1));
        Ok(status::OK)
    })
}

#[cfg(test)]
crate::layout::matches_header! {
    lp_facts: length, bytes
}
