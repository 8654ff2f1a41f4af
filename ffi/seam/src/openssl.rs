//! Watching the TLS connection that a driver makes with OpenSSL while it logs in.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::fd::RawFd;
use std::sync::OnceLock;

use lanepool_wire::tls::{Direction, Handshake, Records, Suite};

use crate::elf::{Library, functions};
use crate::{Obstacle, socket};

pub(crate) type Ssl = *mut c_void;
type KeyLog = Option<unsafe extern "C" fn(Ssl, *const c_char)>;
type MessageLog = Option<unsafe extern "C" fn(c_int, c_int, c_int, *const u8, usize, Ssl, Ssl)>;

/// What a message callback is told of, besides alerts and the like.
const SSL3_RT_HANDSHAKE: c_int = 22;
const SSL3_RT_HEADER: c_int = 0x100;

functions! {
    Functions {
        SSL_connect: fn(Ssl) -> c_int;
        SSL_read: fn(Ssl, *mut c_void, c_int) -> c_int;
        SSL_get_SSL_CTX: fn(Ssl) -> *mut c_void;
        SSL_CTX_get_keylog_callback: fn(*mut c_void) -> KeyLog;
        SSL_CTX_set_keylog_callback: fn(*mut c_void, KeyLog);
        SSL_set_msg_callback: fn(Ssl, MessageLog);
        SSL_get_current_cipher: fn(Ssl) -> *const c_void;
        SSL_CIPHER_get_protocol_id: fn(*const c_void) -> u16;
        SSL_get_current_compression: fn(Ssl) -> *const c_void;
        SSL_get_server_random: fn(Ssl, *mut u8, usize) -> usize;
        SSL_has_pending: fn(Ssl) -> c_int;
    }
}

/// Whose OpenSSL. The two may be different versions.
pub(crate) const LIBPQ: usize = 0;
pub(crate) const PHP: usize = 1;
static FUNCTIONS: [OnceLock<Functions>; 2] = [const { OnceLock::new() }; 2];

/// One login that is being watched.
#[derive(Default)]
struct Watch {
    /// The first connection since the watch began.
    ssl: Option<(Ssl, &'static Functions)>,
    /// The key log that the driver had set, as for libpq's `sslkeylogfile`.
    drivers_log: KeyLog,
    handshake: Handshake,
}

thread_local! {
    static WATCH: RefCell<Option<Box<Watch>>> = const { RefCell::new(None) };
}

/// Runs `action` if `ssl` is being watched.
fn with_watch<R>(ssl: Ssl, action: impl FnOnce(&mut Watch) -> R) -> Option<R> {
    let found = WATCH.try_with(|watch| {
        let mut watch = watch.borrow_mut();
        watch.as_deref_mut().filter(|it| it.ssl.is_some_and(|(own, _)| own == ssl)).map(action)
    });
    found.ok().flatten()
}

/// Makes the handshakes of `library` visible. If that fails, its TLS links stay direct.
///
/// # Safety
/// As for [`Library::replace`].
pub(crate) unsafe fn install<const WHOSE: usize>(library: &Library) -> Option<&'static Functions> {
    let found = Functions::find(library)?;
    let functions = FUNCTIONS[WHOSE].get_or_init(|| found);
    // SAFETY: passed on from the caller, and the signatures match.
    unsafe { library.replace(&[(c"SSL_connect", connect::<WHOSE> as _)]) }.map(|()| functions)
}

pub(crate) fn functions(whose: usize) -> &'static Functions {
    FUNCTIONS[whose].get().expect("they are found before a hook is installed")
}

/// Watches the calling thread's next TLS connection, in place of any earlier one.
pub(crate) fn begin_watch() {
    WATCH.set(Some(Box::default()));
}

pub(crate) fn end_watch() {
    WATCH.take();
}

/// Whether a handshake has begun since the watch did.
pub(crate) fn has_begun() -> bool {
    WATCH.with_borrow(|watch| watch.as_ref().is_some_and(|it| it.ssl.is_some()))
}

pub(crate) fn is_watched(ssl: Ssl) -> bool {
    with_watch(ssl, |_| ()).is_some()
}

/// Ends the watch, and gives the state of its connection, whose socket is `descriptor`.
///
/// # Safety
/// That connection must not have been freed. If this succeeds, OpenSSL must send nothing more.
pub(crate) unsafe fn take_over(descriptor: RawFd) -> Result<Box<Records>, Obstacle> {
    let watch = WATCH.take().ok_or(Obstacle::TlsLibrary)?;
    let (ssl, api) = watch.ssl.ok_or(Obstacle::TlsLibrary)?;
    let mut server_random = [0; 32];
    // SAFETY: passed on from the caller, and a connection that has logged in has a cipher.
    let (suite, is_compressed, has_unread_input) = unsafe {
        (api.SSL_CTX_set_keylog_callback)((api.SSL_get_SSL_CTX)(ssl), watch.drivers_log);
        (api.SSL_set_msg_callback)(ssl, None);
        (api.SSL_get_server_random)(ssl, server_random.as_mut_ptr(), server_random.len());
        (
            Suite::new((api.SSL_CIPHER_get_protocol_id)((api.SSL_get_current_cipher)(ssl))),
            !(api.SSL_get_current_compression)(ssl).is_null(),
            (api.SSL_has_pending)(ssl) != 0,
        )
    };
    match suite {
        None => Err(Obstacle::Cipher),
        _ if is_compressed => Err(Obstacle::Compression),
        _ if has_unread_input => Err(Obstacle::Login),
        _ if socket::has_kernel_tls(descriptor) => Err(Obstacle::TlsLibrary),
        Some(suite) => watch.handshake.take_over(suite, &server_random).ok_or(Obstacle::TlsLibrary),
    }
}

/// Both drivers make a context for each connection, so its key log is that connection's own.
unsafe extern "C" fn connect<const WHOSE: usize>(ssl: Ssl) -> c_int {
    let api = functions(WHOSE);
    // SAFETY: the caller gives a connection, and the callbacks have OpenSSL's signatures.
    unsafe {
        let _ = WATCH.try_with(|watch| {
            if let Some(watch) = watch.borrow_mut().as_mut().filter(|it| it.ssl.is_none()) {
                let context = (api.SSL_get_SSL_CTX)(ssl);
                watch.ssl = Some((ssl, api));
                watch.drivers_log = (api.SSL_CTX_get_keylog_callback)(context);
                (api.SSL_CTX_set_keylog_callback)(context, Some(log_key));
                (api.SSL_set_msg_callback)(ssl, Some(log_message));
            }
        });
        let status = (api.SSL_connect)(ssl);
        if status == 1 {
            with_watch(ssl, |watch| watch.handshake.finish());
        }
        status
    }
}

unsafe extern "C" fn log_key(ssl: Ssl, line: *const c_char) {
    // SAFETY: OpenSSL gives a text, and the driver's callback takes what this one does.
    unsafe {
        let drivers_log = with_watch(ssl, |watch| {
            watch.handshake.note_key(CStr::from_ptr(line).to_bytes());
            watch.drivers_log
        });
        drivers_log.flatten().inspect(|log| log(ssl, line));
    }
}

unsafe extern "C" fn log_message(
    is_written: c_int,
    _version: c_int,
    kind: c_int,
    bytes: *const u8,
    length: usize,
    ssl: Ssl,
    _argument: Ssl,
) {
    let direction = if is_written != 0 { Direction::FromClient } else { Direction::FromServer };
    with_watch(ssl, |watch| match kind {
        SSL3_RT_HEADER => watch.handshake.note_record(direction),
        // SAFETY: OpenSSL gives `length` bytes.
        SSL3_RT_HANDSHAKE if length > 0 => watch.handshake.note_message(unsafe { *bytes }),
        _ => {}
    });
}
