//! The metrics and the JSON routes: `lp_page`.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use engine::observe::{self, Survey};

use crate::boundary::{guard, input, output};
use crate::status::{self, lp_status};

pub struct lp_page {
    status: u32,
    content_type: CString,
    body: CString,
}

/// # Safety
/// `text` must be null, or a C string that is valid for `'a`.
unsafe fn bytes<'a>(text: *const c_char) -> Result<&'a [u8], lp_status> {
    // SAFETY: passed on from the caller.
    unsafe { input(text).map(|_| CStr::from_ptr(text).to_bytes()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_page_new(
    method: *const c_char,
    target: *const c_char,
    folder: *const c_char,
    page: *mut *mut lp_page,
) -> lp_status {
    guard(|| {
        // SAFETY: the header's contract.
        let (method, target, folder) =
            unsafe { (bytes(method)?, bytes(target)?, bytes(folder).ok()) };
        let (out, folder) = (output(page)?, folder.filter(|folder| !folder.is_empty()));
        let survey = || Ok(Survey::of_process(folder.map(|it| Path::new(OsStr::from_bytes(it)))));
        let [method, target] = [method, target].map(String::from_utf8_lossy);
        let page = observe::page(&method, &target, survey).ok_or(status::NO_SUCH_ROUTE)?;
        // The engine escapes any NUL.
        let text = |text: &str| CString::new(text).map_err(|_| status::INTERNAL);
        let (content_type, body) = (text(page.content_type)?, text(&page.body)?);
        let page = Box::new(lp_page { status: page.status.into(), content_type, body });
        // SAFETY: the header's contract.
        unsafe { out.write(Box::into_raw(page)) };
        Ok(status::OK)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_page_status(page: *const lp_page) -> u32 {
    // SAFETY: the header's contract.
    unsafe { input(page) }.map_or(0, |page| page.status)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_page_content_type(page: *const lp_page) -> *const c_char {
    // SAFETY: the header's contract.
    unsafe { input(page) }.map_or(c"", |page| &page.content_type).as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_page_body(page: *const lp_page) -> *const c_char {
    // SAFETY: the header's contract.
    unsafe { input(page) }.map_or(c"", |page| &page.body).as_ptr()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lp_page_free(page: *mut lp_page) {
    if !page.is_null() {
        // SAFETY: the header's contract: it came from `lp_page_new`.
        drop(unsafe { Box::from_raw(page) });
    }
}
