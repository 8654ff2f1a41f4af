//! What libpq calls in place of the C library's I/O. A descriptor that is not ours passes straight
//! through.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ffi::{CStr, c_int, c_void};
use std::io::Read;
use std::rc::Rc;
use std::{ptr, slice};

use lanepool_wire::postgres;
use libc::{nfds_t, pollfd, sockaddr, socklen_t};

use crate::elf::Library;
use crate::exports::{lanepool_wire_read, lanepool_wire_write};
use crate::openssl::{self, Ssl};
use crate::socket::c_result;
use crate::waiting::{self, Owner};
use crate::{Link, descriptors};

/// What a thread's call to connect is for.
pub(super) enum Attempt {
    /// It really connects, and the greeting is recorded.
    Record(Box<postgres::Login>),
    /// Its first socket is this link's, and it gets no second.
    Replay(Option<Rc<Link>>),
    /// It does no I/O, and reads these bytes.
    Refuse(VecDeque<u8>),
}

pub(super) type Poll = unsafe extern "C" fn(*mut pollfd, nfds_t, c_int) -> c_int;

thread_local! {
    static ATTEMPT: Cell<*mut Attempt> = const { Cell::new(ptr::null_mut()) };
}

/// Runs a call of libpq's that connects.
pub(super) fn during<R>(mut attempt: Attempt, call: impl FnOnce() -> R) -> (R, Attempt) {
    ATTEMPT.set(&raw mut attempt);
    let result = call();
    ATTEMPT.set(ptr::null_mut());
    (result, attempt)
}

pub(super) fn refusing<R>(reason: &[u8], call: impl FnOnce() -> R) -> R {
    during(Attempt::Refuse(postgres::refusal(reason).into()), call).0
}

/// # Safety
/// The result must not outlive the hook that asked for it.
unsafe fn attempt<'a>() -> Option<&'a mut Attempt> {
    // SAFETY: `during` has lent it for the length of libpq's call, and the hooks do not nest.
    unsafe { ATTEMPT.get().as_mut() }
}

/// # Safety
/// As for [`descriptors::find`].
unsafe fn wire_at<'a>(descriptor: c_int) -> Option<&'a Link> {
    // SAFETY: passed on from the caller.
    unsafe { descriptors::find(descriptor) }.filter(|link| !link.is_direct())
}

/// `None` if libpq's I/O cannot be redirected. `poll` is the extension's, which ends in [`poll`].
///
/// # Safety
/// As for [`Library::replace`].
pub(super) unsafe fn install(libpq: &Library, poll: Poll) -> Option<()> {
    let hooks: [(&CStr, *const ()); 6] = [
        (c"close", close as _),
        (c"send", send as _),
        (c"recv", recv as _),
        (c"poll", poll as _),
        (c"connect", connect as _),
        (c"socket", socket as _),
    ];
    hooks.iter().all(|(name, _)| libpq.imports(name)).then_some(())?;
    // SAFETY: passed on from the caller, and the signatures match.
    unsafe {
        libpq.replace(&hooks)?;
        if openssl::install::<{ openssl::LIBPQ }>(libpq).is_some() {
            libpq.replace(&[(c"SSL_read", ssl_read as _)]);
        }
    }
    Some(())
}

unsafe extern "C" fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int {
    // SAFETY: the attempt is used only here.
    unsafe {
        let Some(Attempt::Replay(link)) = attempt() else {
            return libc::socket(family, kind, protocol);
        };
        link.take().and_then(|link| link.duplicate_for_handle()).unwrap_or(-1)
    }
}

unsafe extern "C" fn connect(descriptor: c_int, to: *const sockaddr, length: socklen_t) -> c_int {
    // SAFETY: the attempt is used only here, and the arguments are libpq's.
    unsafe {
        match attempt() {
            Some(Attempt::Replay(_) | Attempt::Refuse(_)) => return 0,
            // libpq may try several addresses, and each with and without TLS.
            Some(Attempt::Record(login)) => {
                login.restart();
                openssl::begin_watch(openssl::LIBPQ);
            }
            None => {}
        }
        libc::connect(descriptor, to, length)
    }
}

unsafe extern "C" fn send(
    descriptor: c_int,
    data: *const c_void,
    size: usize,
    flags: c_int,
) -> isize {
    // SAFETY: as in `connect`, and libpq owns the descriptor.
    unsafe {
        match wire_at(descriptor) {
            Some(link) => lanepool_wire_write(link, data, size),
            None if matches!(attempt(), Some(Attempt::Refuse(_))) => size as isize,
            None => libc::send(descriptor, data, size, flags),
        }
    }
}

unsafe extern "C" fn recv(
    descriptor: c_int,
    into: *mut c_void,
    size: usize,
    flags: c_int,
) -> isize {
    // SAFETY: as in `send`. A call that succeeds has written as many bytes as it says.
    unsafe {
        if let Some(link) = wire_at(descriptor) {
            return lanepool_wire_read(link, into, size);
        } else if let Some(Attempt::Refuse(refusal)) = attempt() {
            return c_result(refusal.read(slice::from_raw_parts_mut(into.cast(), size)));
        }
        let count = libc::recv(descriptor, into, size, flags);
        if let Some(Attempt::Record(login)) = attempt()
            && count > 0
        {
            match openssl::has_begun() {
                // These are TLS records, and what came before them was no greeting.
                true => login.begin_tls(),
                false => login.hear(slice::from_raw_parts(into.cast(), count as usize)),
            }
        }
        count
    }
}

unsafe extern "C" fn ssl_read(ssl: Ssl, into: *mut c_void, size: c_int) -> c_int {
    // SAFETY: as in `recv`. The attempt is not borrowed while OpenSSL calls `recv`.
    unsafe {
        let count = (openssl::functions(openssl::LIBPQ).SSL_read)(ssl, into, size);
        if let Some(Attempt::Record(login)) = attempt()
            && count > 0
            && openssl::is_watched(ssl)
        {
            login.hear(slice::from_raw_parts(into.cast(), count as usize));
        }
        count
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lanepool_pq_wire_to_await(descriptor: c_int) -> *const Link {
    // SAFETY: as in `send`.
    let link = unsafe { wire_at(descriptor).filter(|_| attempt().is_none()) };
    link.filter(|link| !link.has_input()).map_or(ptr::null(), ptr::from_ref)
}

/// libpq waits on one descriptor at a time.
pub(super) unsafe extern "C" fn poll(sockets: *mut pollfd, count: nfds_t, timeout: c_int) -> c_int {
    // SAFETY: as in `send`. The attempt is not borrowed while the task may be suspended.
    unsafe {
        if count != 1 {
            return libc::poll(sockets, count, timeout);
        }
        let wait = &mut *sockets;
        let link = wire_at(wait.fd);
        wait.revents = match attempt() {
            Some(Attempt::Record(_)) => {
                let attempt = ATTEMPT.replace(ptr::null_mut());
                let ready = waiting::poll_login(wait, timeout, Owner::Caller);
                ATTEMPT.set(attempt);
                return ready;
            }
            Some(Attempt::Replay(_) | Attempt::Refuse(_)) => libc::POLLIN | libc::POLLOUT,
            None if link.is_some_and(Link::has_input) => libc::POLLIN,
            None => 0,
        } & wait.events;
        if wait.revents != 0 {
            return 1;
        }
        wait.events = link.map_or(wait.events, |link| link.events(wait.events));
        libc::poll(wait, 1, timeout)
    }
}

/// libpq closes a handle's socket as the handle is freed, and when the connection breaks.
unsafe extern "C" fn close(descriptor: c_int) -> c_int {
    // SAFETY: as in `send`. Every link is in an `Rc`.
    unsafe {
        let link = descriptors::find(descriptor).and_then(|link| link.forget_handle());
        let status = libc::close(descriptor);
        if let Some(link) = link {
            let cause = errno::errno();
            link.tell_holder();
            errno::set_errno(cause);
        }
        status
    }
}
