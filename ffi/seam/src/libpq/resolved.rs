//! What a connection string stands for. Asking libpq takes a quarter of a loan's time, so each
//! thread remembers its latest answers.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CStr, CString};
use std::rc::Rc;

use super::options::Options;
use crate::login::environment;

const REMEMBERED: usize = 8;

pub(super) struct Resolved {
    pub conninfo: CString,
    /// The same, with all that its service and the environment add.
    pub spelled_out: CString,
    pub options: Options,
    circumstances: Circumstances,
}

/// All else that libpq's answer depends on, unless it reads a service file.
#[derive(PartialEq)]
struct Circumstances {
    user: u32,
    variables: Vec<Vec<u8>>,
}

impl Circumstances {
    fn now() -> Self {
        let matters = |it: &&[u8]| it.starts_with(b"PG") || it.starts_with(b"HOME=");
        let variables = environment().filter(matters).map(<[u8]>::to_vec).collect();
        Self { user: rustix::process::geteuid().as_raw(), variables }
    }
}

impl Resolved {
    /// `None` if libpq would refuse `conninfo` without connecting.
    pub fn of(conninfo: &CStr) -> Option<Rc<Self>> {
        thread_local! {
            static LATEST: RefCell<VecDeque<Rc<Resolved>>> = const { RefCell::new(VecDeque::new()) };
        }
        let circumstances = Circumstances::now();
        let is_same =
            |it: &&Rc<Self>| *it.conninfo == *conninfo && it.circumstances == circumstances;
        if let Some(known) = LATEST.with_borrow(|all| all.iter().find(is_same).cloned()) {
            return Some(known);
        }
        let options = Options::resolve(conninfo)?;
        let given = Options::parse(conninfo);
        let has_service = given.as_ref().is_some_and(|it| !it.get(b"service").is_empty())
            || circumstances.variables.iter().any(|it| it.starts_with(b"PGSERVICE="));
        let spelled_out = options.spell_out(given.as_ref());
        let new = Rc::new(Self { conninfo: conninfo.into(), spelled_out, options, circumstances });
        if !has_service {
            LATEST.with_borrow_mut(|all| {
                all.truncate(REMEMBERED - 1);
                all.push_front(new.clone());
            });
        }
        Some(new)
    }
}
