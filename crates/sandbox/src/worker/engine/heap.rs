//! The engine's allocator. QuickJS has a memory limit of its own, but does not tell anyone that it was hit.

use std::ptr;
use std::rc::Rc;

use rquickjs::allocator::{Allocator, RustAllocator};

use super::meter::Meter;

pub(super) struct MeteredHeap(Rc<Meter>);

impl MeteredHeap {
    pub(super) fn new(meter: Rc<Meter>) -> Self {
        Self(meter)
    }

    /// Runs `allocate`, which replaces a block of `old` bytes by one of `new`, if the meter allows it.
    fn metered(&self, old: usize, new: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
        if new > old && !self.0.may_allocate(new - old) {
            return ptr::null_mut();
        }
        let block = allocate();
        if !block.is_null() {
            #[allow(unsafe_code)]
            // SAFETY: `RustAllocator` has just returned this block.
            self.0.record_allocation(old, unsafe { RustAllocator::usable_size(block) });
        }
        block
    }
}

#[allow(unsafe_code)]
// SAFETY: every block comes from `RustAllocator` and goes back to it unchanged, and a refusal is a null pointer.
unsafe impl Allocator for MeteredHeap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.metered(0, size, || RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.metered(0, count.saturating_mul(size), || RustAllocator.calloc(count, size))
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return self.alloc(size);
        }
        // SAFETY: the caller vouches that `block` is a live block of ours.
        unsafe { self.metered(Self::usable_size(block), size, || RustAllocator.realloc(block, size)) }
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        // SAFETY: the caller vouches that `block` is a live block of ours.
        unsafe {
            self.0.record_allocation(Self::usable_size(block), 0);
            RustAllocator.dealloc(block);
        }
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: the caller vouches that `block` is a live block of ours.
        unsafe { RustAllocator::usable_size(block) }
    }
}
