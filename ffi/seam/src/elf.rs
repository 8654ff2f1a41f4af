//! Replacing the functions that one loaded library imports. No other library is affected.

use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::{ptr, slice};

use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

const DT_NULL: usize = 0;
const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;

/// The kinds of relocation that fill an import table: `GLOB_DAT` and `JUMP_SLOT`.
const IMPORTS: [u32; 2] = if cfg!(target_arch = "aarch64") { [1025, 1026] } else { [6, 7] };

#[repr(C)]
struct Relocation {
    offset: usize,
    info: u64,
    addend: i64,
}

/// A library or the program. It must stay loaded while this is used.
pub(crate) struct Library {
    base: usize,
    path: &'static CStr,
    segments: &'static [Elf64_Phdr],
}

impl Library {
    /// The one that `address` is in.
    pub fn at(address: *const c_void) -> Option<Self> {
        type Search = (usize, Option<Library>);
        unsafe extern "C" fn visit(
            info: *mut dl_phdr_info,
            _: usize,
            search: *mut c_void,
        ) -> c_int {
            // SAFETY: the loader describes a loaded object, and `search` is the one below.
            let (library, (address, found)) = unsafe {
                let info = &*info;
                let library = Library {
                    base: info.dlpi_addr as usize,
                    path: CStr::from_ptr(info.dlpi_name),
                    segments: slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                };
                (library, &mut *search.cast::<Search>())
            };
            *found =
                library.ranges(libc::PT_LOAD).any(|it| it.contains(address)).then_some(library);
            found.is_some().into()
        }
        let mut search: Search = (address as usize, None);
        // SAFETY: `visit` takes this type, and is not called afterwards.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.1
    }

    fn ranges(&self, kind: u32) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let base = self.base;
        self.segments
            .iter()
            .filter(move |it| it.p_type == kind)
            .map(move |it| base + it.p_vaddr as usize..base + (it.p_vaddr + it.p_memsz) as usize)
    }

    /// Finds a symbol in the library or in those that it needs. From then on the library stays
    /// loaded.
    pub fn symbol(&self, name: &CStr) -> Option<*mut c_void> {
        // SAFETY: nothing is loaded, and both texts end with a NUL. The program has no path.
        let address = unsafe {
            let handle = libc::dlopen(self.path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            libc::dlsym(if handle.is_null() { libc::RTLD_DEFAULT } else { handle }, name.as_ptr())
        };
        (!address.is_null()).then_some(address)
    }

    fn dynamic(&self, tag: usize) -> Option<usize> {
        let start = self.ranges(libc::PT_DYNAMIC).next()?.start as *const [usize; 2];
        // SAFETY: the section is a list of tags and values, which `DT_NULL` ends.
        let entries = (0..).map(|at| unsafe { *start.add(at) });
        entries.take_while(|it| it[0] != DT_NULL).find(|it| it[0] == tag).map(|it| it[1])
    }

    /// glibc adds the base to the addresses in the dynamic section, and musl does not.
    fn table<T>(&self, tag: usize) -> Option<*const T> {
        self.dynamic(tag).map(|it| (if it < self.base { self.base + it } else { it }) as *const T)
    }

    /// The places where the library has the address of the import `name`.
    fn entries(&self, name: &CStr) -> Vec<usize> {
        let tables = self.table::<Elf64_Sym>(DT_SYMTAB).zip(self.table(DT_STRTAB));
        let Some((symbols, names)) = tables else { return Vec::new() };
        let relocations = |(start, size)| {
            let count = self.dynamic(size)? / size_of::<Relocation>();
            // SAFETY: the loader has used this table, with this size.
            Some(unsafe { slice::from_raw_parts(self.table::<Relocation>(start)?, count) })
        };
        // SAFETY: the loader has followed these indices too.
        let name_of = |it: &Relocation| unsafe {
            let symbol = &*symbols.add((it.info >> 32) as usize);
            CStr::from_ptr(<*const libc::c_char>::add(names, symbol.st_name as usize))
        };
        let all = [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)].into_iter();
        all.filter_map(relocations)
            .flatten()
            .filter(|it| IMPORTS.contains(&(it.info as u32)) && name_of(it) == name)
            .map(|it| self.base + it.offset)
            .collect()
    }

    pub fn imports(&self, name: &CStr) -> bool {
        !self.entries(name).is_empty()
    }

    /// Makes the library call each replacement in place of the import of that name, if it has one.
    /// `None` if a table cannot be written, which may leave some replaced.
    ///
    /// # Safety
    /// Each replacement must have its import's signature, and stay loaded. No other thread may be
    /// in this function.
    pub unsafe fn replace(&self, replacements: &[(&CStr, *const ())]) -> Option<()> {
        let size = rustix::param::page_size();
        // The loader protects only the whole pages of this segment.
        let read_only = self.ranges(libc::PT_GNU_RELRO).next().unwrap_or_default();
        let read_only = read_only.start / size * size..read_only.end / size * size;
        for &(name, replacement) in replacements {
            for entry in self.entries(name) {
                let protect = |access| {
                    let page = ptr::without_provenance_mut(entry / size * size);
                    // SAFETY: the page stays readable, and only the loader expects to write it.
                    !read_only.contains(&entry)
                        || unsafe { libc::mprotect(page, size, access) } == 0
                };
                protect(libc::PROT_READ | libc::PROT_WRITE).then_some(())?;
                // SAFETY: the entry is an aligned pointer. Relaxed: another thread may call either
                // function, and each replacement fetches what it needs through a `OnceLock`.
                unsafe { AtomicPtr::from_ptr(entry as *mut *mut ()) }
                    .store(replacement.cast_mut(), Relaxed);
                protect(libc::PROT_READ);
            }
        }
        Some(())
    }
}

/// Declares a struct of function pointers, each found by its name.
macro_rules! functions {
    ($(#[$meta:meta])* $name:ident { $($function:ident: fn($($argument:ty),*) $(-> $result:ty)?;)* }) => {
        $(#[$meta])*
        #[allow(non_snake_case, reason = "the names are the library's")]
        pub(crate) struct $name {
            $(pub $function: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl $name {
            /// `None` unless the library can reach all of them.
            pub fn find(library: &$crate::elf::Library) -> Option<Self> {
                Some(Self {
                    $($function: {
                        let name = concat!(stringify!($function), "\0").as_bytes();
                        let address = library.symbol(std::ffi::CStr::from_bytes_with_nul(name).ok()?)?;
                        // SAFETY: this is the signature that the library documents for that name.
                        unsafe {
                            std::mem::transmute::<
                                *mut std::ffi::c_void,
                                unsafe extern "C" fn($($argument),*) $(-> $result)?,
                            >(address)
                        }
                    },)*
                })
            }
        }
    };
}
pub(crate) use functions;
