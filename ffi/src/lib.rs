//! The C ABI. `include/lanepool.h` is its contract, and the safety contract of every function here.

#![allow(non_camel_case_types, reason = "the names are the header's")]
#![allow(clippy::missing_safety_doc, reason = "the header states each contract")]

mod boundary;
mod callbacks;
mod config;
mod fast_path;
mod hang_up;
mod holders;
mod hooks;
#[cfg(test)]
mod layout;
mod lease;
mod moving;
mod op;
mod pages;
#[cfg(feature = "php")]
mod php;
mod pool;
mod resuming;
mod sharing;
mod sql;
mod stats;
mod status;
mod steps;
mod thread;
mod thread_handle;
mod warnings;

const ABI_VERSION: u32 = 1;

#[unsafe(no_mangle)]
extern "C" fn lp_abi_version() -> u32 {
    ABI_VERSION
}

#[unsafe(no_mangle)]
extern "C" fn lp_shutdown() {
    boundary::guard(|| {
        engine::shutdown();
        Ok(status::OK)
    });
}

#[unsafe(no_mangle)]
extern "C" fn lp_close_all() {
    boundary::guard(|| {
        engine::close_all();
        Ok(status::OK)
    });
}
