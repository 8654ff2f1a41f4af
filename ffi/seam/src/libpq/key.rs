//! The key of a login through libpq: all that libpq would read to make it.

use std::cell::RefCell;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use nix::unistd::{Uid, User};

use super::api::pq;
use super::options::Options;
use crate::login::{Key, KeyMaker, TLS_VARIABLES, TRUST_VARIABLES, c_text};

/// The options that name a file for TLS, and the file in `~/.postgresql` that libpq reads without
/// them.
const TLS_FILES: [(&str, Option<&str>); 5] = [
    ("sslcert", Some("postgresql.crt")),
    ("sslkey", Some("postgresql.key")),
    ("sslrootcert", Some("root.crt")),
    ("sslcrl", Some("root.crl")),
    ("sslcrldir", None),
];

/// `resolved` spells `options` out.
pub(super) fn of(options: &Options, resolved: &CStr) -> Key {
    let mut maker = KeyMaker::new();
    maker.add(resolved.to_bytes());
    if options.get(b"client_encoding") == b"auto" {
        // SAFETY: the C library gives a text, which is used at once.
        maker.add(unsafe { c_text(libc::nl_langinfo(libc::CODESET)) });
    }
    maker.add_variables("PG");
    maker.add_variables("KRB5");
    // libpq has filled this option in if it needs the file.
    maker.add_file(options.get(b"passfile"));
    if options.get(b"sslmode") != b"disable" {
        add_tls_settings(options, &mut maker);
    }
    maker.finish()
}

fn add_tls_settings(options: &Options, maker: &mut KeyMaker) {
    maker.add_variables(TLS_VARIABLES);
    if options.get(b"sslrootcert") == b"system" {
        maker.add_variables(TRUST_VARIABLES);
    }
    let folder = [&home()[..], b"/.postgresql/"].concat();
    let has_folder = Path::new(OsStr::from_bytes(&folder)).exists();
    for (keyword, default) in TLS_FILES {
        match (options.get(keyword.as_bytes()), default.filter(|_| has_folder)) {
            (b"", Some(name)) => maker.add_file(&[&folder, name.as_bytes()].concat()),
            (path, _) => maker.add_file(path),
        }
    }
}

/// libpq heeds `HOME` from version 15. The user database may be remote, so it is asked only once.
fn home() -> Vec<u8> {
    thread_local! {
        static LAST: RefCell<Option<(Uid, Vec<u8>)>> = const { RefCell::new(None) };
    }
    // SAFETY: the function takes nothing.
    let heeds_variable = unsafe { (pq().PQlibVersion)() } >= 150_000;
    let variable = std::env::var_os("HOME").filter(|it| heeds_variable && !it.is_empty());
    variable.map(OsStringExt::into_vec).unwrap_or_else(|| {
        let id = Uid::effective();
        LAST.with_borrow_mut(|last| {
            if last.as_ref().is_none_or(|it| it.0 != id) {
                let user = User::from_uid(id).ok().flatten();
                *last = user.map(|it| (id, it.dir.into_os_string().into_vec()));
            }
            last.as_ref().map(|it| it.1.clone()).unwrap_or_default()
        })
    })
}
