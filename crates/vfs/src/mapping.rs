//! File mappings that survive the file shrinking under them.
//!
//! Touching a page past a file's new end raises SIGBUS. While a thread is
//! inside [`Mapping::with`], the handler replaces that mapping with zeroes and
//! marks it, so the reader runs to its end and its result is thrown away. A
//! [`TruncationGuard`] does the same for the mappings that a library makes.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering, compiler_fence};
use std::{io, mem, ptr};

use memmap2::{MmapOptions, MmapRaw};

pub struct Mapping {
    map: MmapRaw,
    is_truncated: AtomicBool,
}

/// One entry in the stack of mappings that a thread is reading.
struct Reading<'a> {
    mapping: &'a Mapping,
    outer: *const Reading<'static>,
}

thread_local! {
    // This is const and has no destructor, so the signal handler may read it.
    static READING: Cell<*const Reading<'static>> = const { Cell::new(ptr::null()) };
    static GUARDS: Cell<usize> = const { Cell::new(0) };
}

/// Counts the pages that the handler has replaced in libraries' mappings.
static REPLACED_PAGES: AtomicUsize = AtomicUsize::new(0);
static PAGE_BYTES: AtomicUsize = AtomicUsize::new(0);

/// While this lives, its thread reads zeroes past the end of any mapped file that has shrunk.
///
/// It is for a library, such as libgit2, that treats what it maps as untrusted input.
pub struct TruncationGuard {
    replaced_before: usize,
    _same_thread: PhantomData<*const ()>,
}

impl TruncationGuard {
    pub fn enter() -> Self {
        PREVIOUS_HANDLER.get_or_init(install_handler);
        GUARDS.set(GUARDS.get() + 1);
        Self {
            replaced_before: REPLACED_PAGES.load(Ordering::SeqCst),
            _same_thread: PhantomData,
        }
    }

    /// Returns whether zeroes may have been read. Any thread counts, since mappings are shared.
    pub fn saw_truncation(&self) -> bool {
        REPLACED_PAGES.load(Ordering::SeqCst) != self.replaced_before
    }
}

impl Drop for TruncationGuard {
    fn drop(&mut self) {
        GUARDS.set(GUARDS.get() - 1);
    }
}

static PREVIOUS_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

impl Mapping {
    /// Maps the first `len` bytes, which must not be zero.
    pub fn new(file: &File, len: usize) -> io::Result<Self> {
        PREVIOUS_HANDLER.get_or_init(install_handler);
        Ok(Self {
            map: MmapOptions::new().len(len).map_raw_read_only(file)?,
            is_truncated: AtomicBool::new(false),
        })
    }

    /// Runs `read` on the bytes, which only this thread may touch. Returns `None` if the file
    /// shrank, and the mapping is then useless.
    ///
    /// Another process may change the bytes meanwhile, so `read` must copy before it validates.
    pub fn with<T>(&self, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
        if self.is_truncated.load(Ordering::SeqCst) {
            return None;
        }
        let reading = Reading {
            mapping: self,
            outer: READING.get(),
        };
        READING.set(ptr::from_ref(&reading).cast());
        compiler_fence(Ordering::SeqCst);
        // SAFETY: the range stays mapped while `self` lives, and the handler keeps it readable.
        // Concurrent writers can change the values, as with any file mapping, but not the length.
        let result = read(unsafe { std::slice::from_raw_parts(self.map.as_ptr(), self.map.len()) });
        compiler_fence(Ordering::SeqCst);
        (!self.is_truncated.load(Ordering::SeqCst)).then_some(result)
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        READING.set(self.outer);
    }
}

fn install_handler() -> libc::sigaction {
    // SAFETY: zeroes are a valid `sigaction`, and the handler has the signature that SA_SIGINFO asks for.
    unsafe {
        PAGE_BYTES.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, Ordering::SeqCst);
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        let mut previous = mem::zeroed();
        libc::sigaction(libc::SIGBUS, &action, &mut previous);
        previous
    }
}

extern "C" fn on_bus_error(_: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `info`. Each `Reading` is on this thread's stack and is
    // unlinked before it dies. MAP_FIXED replaces exactly the range that its mapping owns,
    // or one page that could not be read, and that its owner later unmaps with the rest.
    // `mmap` and `sigaction` are plain system calls.
    unsafe {
        let address = (*info).si_addr() as usize;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
        let mut next = READING.get();
        while let Some(Reading { mapping, outer }) = next.as_ref() {
            let (start, len) = (mapping.map.as_mut_ptr(), mapping.map.len());
            if address.wrapping_sub(start as usize) < len {
                mapping.is_truncated.store(true, Ordering::SeqCst);
                if libc::mmap(start.cast(), len, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED
                {
                    return;
                }
            }
            next = *outer;
        }
        if GUARDS.get() > 0 && (*info).si_code == libc::BUS_ADRERR {
            REPLACED_PAGES.fetch_add(1, Ordering::SeqCst);
            let len = PAGE_BYTES.load(Ordering::SeqCst);
            let page = (address & !(len - 1)) as *mut c_void;
            if libc::mmap(page, len, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED {
                return;
            }
        }
        // The fault is not in one of our mappings. The access will fault again, under the earlier
        // handler.
        let default = mem::zeroed();
        libc::sigaction(
            libc::SIGBUS,
            PREVIOUS_HANDLER.get().unwrap_or(&default),
            ptr::null_mut(),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_under_a_reader_gives_no_result() {
        let file = tempfile::tempfile().unwrap();
        file.set_len(1 << 20).unwrap();
        let mapping = Mapping::new(&file, 1 << 20).unwrap();
        assert_eq!(mapping.with(|bytes| bytes.len()), Some(1 << 20));
        let last_byte = mapping.with(|bytes| {
            file.set_len(0).unwrap();
            std::hint::black_box(bytes[bytes.len() - 1])
        });
        assert_eq!(last_byte, None);
    }
}
