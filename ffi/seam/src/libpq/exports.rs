//! The C functions of the seam under libpq.

use std::ffi::{CStr, c_char, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::rc::Rc;

use lanepool_wire::Wire;

use super::api::{self, CONNECTION_OK, Handle, pq};
use super::cancel::{self, link_of};
use super::login::{Login, direct};
use super::{errors, io};
use crate::elf::Library;
use crate::exports::Bytes;
use crate::login::c_text;
use crate::{Key, Link, Obstacle, socket};

/// `lanepool_pq_calls`.
#[repr(C)]
struct Calls {
    connect: unsafe extern "C" fn(*const c_char) -> Handle,
    connect_start: unsafe extern "C" fn(*const c_char) -> Handle,
    reset: unsafe extern "C" fn(Handle),
    finish: unsafe extern "C" fn(Handle),
    poll: io::Poll,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_install(
    module: *const c_void,
    hooks: &Calls,
    real: *mut Calls,
) -> bool {
    // SAFETY: the header's contract, and each hook has its import's signature.
    let install = || unsafe {
        let driver = Library::at(module)?;
        let api = api::load(&driver)?;
        (driver.imports(c"PQconnectdb") || driver.imports(c"PQconnectStart")).then_some(())?;
        let (connect, connect_start) = (api.PQconnectdb, api.PQconnectStart);
        let (reset, finish) = (api.PQreset, api.PQfinish);
        real.write(Calls { connect, connect_start, reset, finish, poll: io::poll });
        io::install(&Library::at(api.PQconnectdb as _)?, hooks.poll)?;
        driver.replace(&cancel::HOOKS)?;
        driver.replace(&errors::HOOKS)?;
        driver.replace(&[
            (c"PQfinish", hooks.finish as _),
            (c"PQreset", hooks.reset as _),
            (c"PQconnectStart", hooks.connect_start as _),
            (c"PQconnectdb", hooks.connect as _),
        ])
    };
    install().is_some()
}

fn boxed(login: Option<Login>) -> *mut Login {
    login.map_or(ptr::null_mut(), |login| Box::into_raw(Box::new(login)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_login_new(conninfo: *const c_char) -> *mut Login {
    // SAFETY: the header's contract.
    boxed(api::loaded().and_then(|_| Login::new(unsafe { CStr::from_ptr(conninfo) })))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_login_of(handle: Handle, is_borrowers: &mut bool) -> *mut Login {
    // SAFETY: the header's contract.
    let found = unsafe { Login::of(handle) };
    *is_borrowers = found.as_ref().is_some_and(|it| it.1);
    boxed(found.map(|it| it.0))
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_pq_login_free(login: Box<Login>) {
    drop(login);
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_pq_key(login: &Login) -> Key {
    login.key()
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_pq_name(login: &Login) -> Bytes {
    login.name().into()
}

#[unsafe(no_mangle)]
extern "C" fn lanepool_pq_open(
    login: &Login,
    real: &mut Handle,
    is_server_full: &mut bool,
) -> *const Link {
    let (link, handle) = login.open(is_server_full);
    *real = handle.unwrap_or(ptr::null_mut());
    link.map_or(ptr::null(), Link::into_raw)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_open_again(handle: Handle) -> *const Link {
    // SAFETY: the header's contract.
    let link = unsafe {
        (pq().PQreset)(handle);
        ((pq().PQstatus)(handle) == CONNECTION_OK).then(|| direct(Obstacle::Login, handle))
    };
    link.flatten().map_or(ptr::null(), Link::into_raw)
}

/// # Safety
/// `link` must be a reference that C holds.
unsafe fn borrowed(link: *const Link) -> ManuallyDrop<Rc<Link>> {
    // SAFETY: passed on from the caller, whose reference is not dropped.
    ManuallyDrop::new(unsafe { Rc::from_raw(link) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_attach(login: &Login, link: *const Link, is_new: bool) -> Handle {
    // SAFETY: the header's contract.
    login.attach(&*unsafe { borrowed(link) }, is_new).unwrap_or(ptr::null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_attach_again(
    login: &Login,
    link: *const Link,
    is_new: bool,
    to: Handle,
) -> bool {
    // SAFETY: the header's contract.
    unsafe { login.attach_again(&borrowed(link), is_new, to) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_end_session(handle: Handle) {
    // SAFETY: the header's contract.
    unsafe { link_of(handle) }.map(|link| link.ask(Wire::end_session));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_detach(handle: Handle) {
    // SAFETY: the header's contract. The handle does without its connection.
    unsafe {
        let Some(link) = link_of(handle) else { return };
        let descriptor = (pq().PQsocket)(handle);
        // Otherwise libpq's goodbye would reach the session, so the wire has to end.
        if socket::disconnect(descriptor).is_err() {
            libc::shutdown(descriptor, libc::SHUT_RDWR);
        }
        link.forget_handle().inspect(|link| link.tell_holder());
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_refuse(login: &Login, reason: *const c_char) -> Handle {
    // SAFETY: the header's contract.
    login.refuse(unsafe { c_text(reason) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_refuse_again(handle: Handle, reason: *const c_char) {
    // SAFETY: the header's contract.
    unsafe { io::refusing(c_text(reason), || (pq().PQreset)(handle)) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_finish(handle: Handle) {
    // SAFETY: the header's contract.
    unsafe { (pq().PQfinish)(handle) };
}
