//! Link options of the shared library.

fn main() {
    // The soname changes only if the ABI breaks.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,liblanepool.so.1");
    // Threads run the library's code as they exit, so `dlclose` must leave it mapped.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
