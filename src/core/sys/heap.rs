//! Giving freed memory back to the system.

/// Returns the allocator's free memory to the system.
///
/// glibc keeps what each thread has freed for that thread alone, so a scan's and a diagnosis's peaks would add up.
pub fn release_freed() {
    #[cfg(target_env = "gnu")]
    // SAFETY: It takes no pointer, and may be called from any thread at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}
