//! Uses one KEM under two prefixes, and watches what is left in each block that is freed.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const MARK: u8 = 0xa7;
static MARKED_BLOCKS: AtomicUsize = AtomicUsize::new(0);

struct Watcher;

unsafe impl GlobalAlloc for Watcher {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        System.alloc_zeroed(layout)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let bytes = std::slice::from_raw_parts(block, layout.size());
        MARKED_BLOCKS.fetch_add(bytes.windows(4).any(|w| w == [MARK; 4]).into(), SeqCst);
        System.dealloc(block, layout);
    }
}

#[global_allocator]
static WATCHER: Watcher = Watcher;

fn is_wiped<T>(object: T) -> bool {
    let before = MARKED_BLOCKS.load(SeqCst);
    drop(std::hint::black_box(object));
    MARKED_BLOCKS.load(SeqCst) == before
}

fn main() {
    let (pk, sk) = one::keypair().unwrap();
    let (ct, ss) = two::enc(&pk.as_bytes().try_into().unwrap()).unwrap();
    let received = one::dec(&ct.as_bytes().try_into().unwrap(), &sk).unwrap();
    assert_eq!(received.as_bytes(), ss.as_bytes());

    assert!(is_wiped(one::SecretKey::from_bytes(&[MARK; one::SECRET_KEY_BYTES])));
    assert!(is_wiped(one::SharedSecret::from_bytes(&[MARK; one::SHARED_SECRET_BYTES])));
    assert!(is_wiped(one::Seed::from_bytes(&[MARK; one::SEED_BYTES])));
    assert!(!is_wiped(one::PublicKey::from_bytes(&[MARK; one::PUBLIC_KEY_BYTES])));
    println!("{sk:?} {ss:?}");
}
