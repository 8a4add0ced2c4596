//! The daemon's allocator: mimalloc, with a count of the bytes in use. Also the C library's heap,
//! which libgit2 allocates from.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};
use mimalloc::MiMalloc;

/// A thread keeps its count to itself up to this size, so that allocating takes no atomic operation.
const MAX_UNREPORTED_BYTES: usize = 8 << 10;

static IN_USE: AtomicIsize = AtomicIsize::new(0);

struct Unreported(Cell<isize>);

impl Drop for Unreported {
    fn drop(&mut self) {
        IN_USE.fetch_add(self.0.get(), Relaxed);
    }
}

thread_local! {
    static UNREPORTED: Unreported = const { Unreported(Cell::new(0)) };
}

#[inline]
fn count(bytes: isize) {
    let due = UNREPORTED.try_with(|Unreported(sum)| {
        sum.set(sum.get() + bytes);
        (sum.get().unsigned_abs() > MAX_UNREPORTED_BYTES).then(|| sum.take())
    });
    if let Some(bytes) = due.unwrap_or(Some(bytes)) {
        IN_USE.fetch_add(bytes, Relaxed);
    }
}

#[inline]
fn counted(block: *mut u8, bytes: isize) -> *mut u8 {
    if !block.is_null() {
        count(bytes);
    }
    block
}

/// The daemon's program makes this its global allocator.
pub struct Allocator;

// SAFETY: every call is passed on unchanged to mimalloc. Counting neither allocates through this
// allocator nor panics.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        counted(unsafe { MiMalloc.alloc(layout) }, layout.size() as isize)
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        counted(
            unsafe { MiMalloc.alloc_zeroed(layout) },
            layout.size() as isize,
        )
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        let moved = unsafe { MiMalloc.realloc(block, layout, size) };
        counted(moved, size as isize - layout.size() as isize)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's contract is the same.
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Has tree-sitter allocate its many small nodes from mimalloc, uncounted. Call this once, before
/// the process has a second thread.
pub(crate) fn use_for_tree_sitter() {
    /// tree-sitter does not check for a null pointer.
    fn or_abort(block: *mut c_void) -> *mut c_void {
        if block.is_null() {
            std::process::abort();
        }
        block
    }
    extern "C" fn malloc(size: usize) -> *mut c_void {
        // SAFETY: it takes no pointer.
        or_abort(unsafe { mi_malloc(size) })
    }
    extern "C" fn calloc(count: usize, size: usize) -> *mut c_void {
        // SAFETY: likewise.
        or_abort(unsafe { mi_calloc(count, size) })
    }
    unsafe extern "C" fn realloc(block: *mut c_void, size: usize) -> *mut c_void {
        // SAFETY: tree-sitter passes null, or a live block that one of these functions gave it.
        or_abort(unsafe { mi_realloc(block, size) })
    }
    let functions = tree_sitter::Allocator {
        malloc,
        calloc,
        realloc,
        free: mi_free,
    };
    // SAFETY: the functions are of one family, align as `malloc` does, and never return null. No
    // other thread runs yet, and nothing has been parsed.
    unsafe { tree_sitter::set_allocator(Some(functions)) };
}

/// Returns the bytes that Rust code has allocated and not freed.
pub(super) fn heap_bytes() -> u64 {
    IN_USE.load(Relaxed).max(0) as u64
}

/// Returns the bytes that C code has allocated and not freed, or 0 where that is not known.
pub(super) fn c_heap_bytes() -> u64 {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: it takes no pointer, and locks each arena that it reads.
        let figures = unsafe { libc::mallinfo() };
        u64::from(figures.uordblks as u32) + u64::from(figures.hblkhd as u32)
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    0
}

/// Has both allocators return what is free to the system.
pub(super) fn release_free_memory() {
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe { libmimalloc_sys::mi_collect(true) };
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: likewise.
    unsafe {
        libc::malloc_trim(0);
    }
}
