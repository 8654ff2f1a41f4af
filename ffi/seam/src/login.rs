//! Telling logins apart: by a name for their budget, and by a key for their connections.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use sha2::{Digest, Sha256};

/// A digest of all that decides a login. It may be derived from a password.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Key(pub(crate) [u8; 32]);

/// How the names of the variables begin that configure OpenSSL, and that name its trusted
/// certificates.
pub(crate) const TLS_VARIABLES: &str = "OPENSSL_";
pub(crate) const TRUST_VARIABLES: &str = "SSL_CERT_";

pub(crate) struct KeyMaker(Sha256);

impl KeyMaker {
    /// Begins with the process's user.
    pub fn new() -> Self {
        let mut maker = Self(Sha256::new());
        maker.add(&rustix::process::geteuid().as_raw().to_ne_bytes());
        maker
    }

    /// Adds the variables whose names begin with `start`, and any files that they name. A key has
    /// only those that bear on its login, since FPM and the command line differ in many.
    pub fn add_variables(&mut self, start: &str) {
        let mut variables: Vec<_> =
            environment().filter(|it| it.starts_with(start.as_bytes())).collect();
        variables.sort_unstable();
        self.add(&variables.len().to_ne_bytes());
        for variable in variables {
            self.add(variable);
            // libpq's files are added by their options, and its `PGPASSWORD` is no path.
            if start != "PG" {
                self.add_file(variable.splitn(2, |&byte| byte == b'=').last().unwrap_or_default());
            }
        }
    }

    /// No value can run into the next.
    pub fn add(&mut self, value: &[u8]) {
        self.0.update(value.len().to_ne_bytes());
        self.0.update(value);
    }

    /// Adds which file a path names now, and when that last changed.
    pub fn add_file(&mut self, path: &[u8]) {
        let status = (!path.is_empty()).then(|| std::fs::metadata(OsStr::from_bytes(path)).ok());
        let words = status.flatten().map_or([0; 5], |it| {
            [it.dev(), it.ino(), it.size(), it.ctime() as u64, it.ctime_nsec() as u64]
        });
        self.add(words.map(u64::to_ne_bytes).as_flattened());
    }

    pub fn finish(self) -> Key {
        Key(self.0.finalize().into())
    }
}

/// The process's variables, each as `name=value`. Unlike `std::env::vars_os`, this copies none.
pub(crate) fn environment<'a>() -> impl Iterator<Item = &'a [u8]> {
    unsafe extern "C" {
        static environ: *const *const libc::c_char;
    }
    // SAFETY: `environ` is null, or a list of texts that ends with a null. Like every driver's
    // `getenv`, this assumes that no other thread is changing it.
    unsafe {
        let entries = (0..).map_while(|at| environ.as_ref().map(|_| *environ.add(at)));
        entries.take_while(|entry| !entry.is_null()).map(|entry| CStr::from_ptr(entry).to_bytes())
    }
}

/// The name of the budget for a server, a database and a user. It has no secret.
pub(crate) fn name(driver: &str, server: &[u8], database: &[u8], user: &[u8]) -> Vec<u8> {
    [driver.as_bytes(), b"://", user, b"@", server, b"/", database].concat()
}

/// The bytes of a C text, which are none for NULL.
///
/// # Safety
/// `text` must be null, or end with a NUL and stay valid for `'a`.
pub(crate) unsafe fn c_text<'a>(text: *const libc::c_char) -> &'a [u8] {
    // SAFETY: passed on from the caller.
    if text.is_null() { b"" } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}
