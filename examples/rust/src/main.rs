//! A safe type around the field of Curve25519. It prints 4/5, the y of Ed25519's base point.

#[allow(dead_code)]
mod sizes {
    include!(concat!(env!("OUT_DIR"), "/sizes.rs"));
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Element([u64; sizes::ELEMENT / 8]);

extern "C" {
    fn p25519_from_uint(r: *mut Element, value: u64);
    fn p25519_to_bytes(out: *mut u8, a: *const Element);
    fn p25519_mul(r: *mut Element, a: *const Element, b: *const Element);
    fn p25519_inv(r: *mut Element, a: *const Element);
}

// Safety: each call gets whole elements and buffers of the header's sizes, and keeps no pointer.
impl Element {
    fn new(value: u64) -> Self {
        let mut r = Element([0; sizes::ELEMENT / 8]);
        unsafe { p25519_from_uint(&mut r, value) };
        r
    }

    fn inverse(self) -> Self {
        let mut r = self;
        unsafe { p25519_inv(&mut r, &self) };
        r
    }

    fn to_bytes(self) -> [u8; sizes::ENCODED] {
        let mut out = [0; sizes::ENCODED];
        unsafe { p25519_to_bytes(out.as_mut_ptr(), &self) };
        out
    }
}

impl std::ops::Mul for Element {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let mut r = self;
        unsafe { p25519_mul(&mut r, &self, &other) };
        r
    }
}

fn main() {
    let y = Element::new(4) * Element::new(5).inverse();
    println!("{}", y.to_bytes().map(|b| format!("{b:02x}")).concat());
}
