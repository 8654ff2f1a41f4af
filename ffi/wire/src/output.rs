//! What a shortcut makes of the bytes that pass through it.

use std::collections::VecDeque;

pub(crate) struct Output<'a> {
    pub to_server: Vec<u8>,
    pub to_handle: &'a mut VecDeque<u8>,
}
