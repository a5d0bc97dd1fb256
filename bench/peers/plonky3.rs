//! C entry points to Plonky3's fields, for bench/harness/plonky3.c. Counts are multiples of 512.

use core::slice::{from_raw_parts, from_raw_parts_mut};
use p3_field::{Field, PackedValue, PrimeCharacteristicRing};

/// Exports the functions of one field, as plonky3_NAME_mul and so on.
///
/// `run` is the number of packed products that `dot` sums before it reduces. `read` and `write`
/// convert from and to our encoding, which is an array of bytes.
macro_rules! export {
    ($name:ident, $field:ty, run: $run:expr, read: $read:expr, write: $write:expr) => {
        const _: () = {
            type Packed = <$field as Field>::Packing;

            unsafe fn packed<'a>(a: *const $field, count: usize) -> &'a [Packed] {
                Packed::pack_slice(from_raw_parts(a, count))
            }

            #[export_name = concat!("plonky3_", stringify!($name), "_size")]
            extern "C" fn size() -> usize {
                size_of::<$field>()
            }

            #[export_name = concat!("plonky3_", stringify!($name), "_from_bytes")]
            unsafe extern "C" fn from_bytes(r: *mut $field, bytes: *const u8) {
                *r = $read(*bytes.cast());
            }

            #[export_name = concat!("plonky3_", stringify!($name), "_to_bytes")]
            unsafe extern "C" fn to_bytes(bytes: *mut u8, a: *const $field) {
                *bytes.cast() = $write(*a);
            }

            #[export_name = concat!("plonky3_", stringify!($name), "_mul")]
            unsafe extern "C" fn mul(r: *mut $field, a: *const $field, b: *const $field) {
                *r = *a * *b;
            }

            #[export_name = concat!("plonky3_", stringify!($name), "_mul_many")]
            unsafe extern "C" fn mul_many(
                r: *mut $field,
                a: *const $field,
                b: *const $field,
                count: usize,
            ) {
                let results = Packed::pack_slice_mut(from_raw_parts_mut(r, count));
                for ((r, a), b) in results.iter_mut().zip(packed(a, count)).zip(packed(b, count)) {
                    *r = *a * *b;
                }
            }

            #[export_name = concat!("plonky3_", stringify!($name), "_dot")]
            unsafe extern "C" fn dot(
                r: *mut $field,
                a: *const $field,
                b: *const $field,
                count: usize,
            ) {
                let (a, b) = (packed(a, count), packed(b, count));
                let mut total = Packed::ZERO;
                for (a, b) in a.chunks_exact($run).zip(b.chunks_exact($run)) {
                    let (a, b) = (a.try_into().unwrap(), b.try_into().unwrap());
                    total += Packed::dot_product::<$run>(a, b);
                }
                *r = total.as_slice().iter().copied().sum();
            }
        };
    };
}

// An element is stored as its encoding.
export!(
    gf2_128,
    p3_binary_field::Ghash128,
    run: 32,
    read: core::mem::transmute::<[u8; 16], p3_binary_field::Ghash128>,
    write: core::mem::transmute::<p3_binary_field::Ghash128, [u8; 16]>
);
