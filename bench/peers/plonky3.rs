//! C entry points to Plonky3's fields, for bench/harness/plonky3.c. Counts are multiples of 512.

use core::slice::{from_raw_parts, from_raw_parts_mut};
use p3_baby_bear::BabyBear;
use p3_binary_field::{Ghash128, Rijndael8b};
use p3_field::{Field, PackedValue, PrimeCharacteristicRing, PrimeField32, PrimeField64};
use p3_goldilocks::Goldilocks;

/// Sums `RUN` packed products at a time, which lets Plonky3 share their reduction.
#[inline(never)]
fn dot_in_runs<F: Field, const RUN: usize>(a: &[F::Packing], b: &[F::Packing]) -> F {
    let ((runs_a, rest_a), (runs_b, rest_b)) = (a.as_chunks::<RUN>(), b.as_chunks::<RUN>());
    let mut total = F::Packing::ZERO;
    for (a, b) in runs_a.iter().zip(runs_b) {
        total += F::Packing::dot_product(a, b);
    }
    for (a, b) in rest_a.iter().zip(rest_b) {
        total += *a * *b;
    }
    total.as_slice().iter().copied().sum()
}

/// Exports the functions of one field, as plonky3_NAME_mul and so on.
///
/// `read` and `write` convert from and to our encoding, which is an array of bytes.
macro_rules! export {
    ($name:ident, $field:ty, read: $read:expr, write: $write:expr) => {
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
                way: usize,
            ) {
                let ways = [
                    dot_in_runs::<$field, 4>,
                    dot_in_runs::<$field, 6>,
                    dot_in_runs::<$field, 8>,
                    dot_in_runs::<$field, 16>,
                    dot_in_runs::<$field, 32>,
                ];
                *r = ways[way](packed(a, count), packed(b, count));
            }
        };
    };
}

// An element is stored as its encoding.
export!(
    gf2_128,
    Ghash128,
    read: core::mem::transmute::<[u8; 16], Ghash128>,
    write: core::mem::transmute::<Ghash128, [u8; 16]>
);
export!(gf2_8, Rijndael8b, read: Rijndael8b::from_byte, write: Rijndael8b::to_byte);
export!(
    babybear,
    BabyBear,
    read: |bytes| BabyBear::from_u32(u32::from_le_bytes(bytes)),
    write: |a: BabyBear| a.as_canonical_u32().to_le_bytes()
);
export!(
    goldilocks,
    Goldilocks,
    read: |bytes| Goldilocks::from_u64(u64::from_le_bytes(bytes)),
    write: |a: Goldilocks| a.as_canonical_u64().to_le_bytes()
);

/// Exports the transform of one column to bit-reversed order, as plonky3_NAME_ntt.
///
/// Its twiddles are kept between calls. Plonky3 wants a `Vec`, so `a` must come from `_column`, and
/// the result may lie elsewhere.
macro_rules! export_ntt {
    ($name:ident, $field:ty, $dft:ty) => {
        const _: () = {
            use p3_dft::TwoAdicSubgroupDft;
            use p3_matrix::{bitrev::BitReversibleMatrix, dense::RowMajorMatrix, Matrix};

            #[export_name = concat!("plonky3_", stringify!($name), "_column")]
            extern "C" fn column(count: usize) -> *mut $field {
                Box::into_raw(vec![<$field>::ZERO; count].into_boxed_slice()).cast()
            }

            #[export_name = concat!("plonky3_", stringify!($name), "_ntt")]
            unsafe extern "C" fn ntt(a: *mut $field, log_size: usize) -> *mut $field {
                thread_local!(static DFT: $dft = Default::default());
                let column = Vec::from_raw_parts(a, 1 << log_size, 1 << log_size);
                let values = DFT.with(|dft| dft.dft_batch(RowMajorMatrix::new_col(column)));
                let values = values.bit_reverse_rows().to_row_major_matrix().values;
                Box::into_raw(values.into_boxed_slice()).cast()
            }
        };
    };
}

export_ntt!(babybear, BabyBear, p3_monty_31::dft::RecursiveDft<BabyBear>);
export_ntt!(goldilocks, Goldilocks, p3_dft::Radix2DitParallel<Goldilocks>);
