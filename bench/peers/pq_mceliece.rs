//! C entry points to the one set that pq-mceliece was built with.
//!
//! Its keys are objects. They are made from bytes, and turned back, by calls that are not timed.
use core::convert::Infallible;
use core::slice::from_raw_parts;
use pq_mceliece::{Algorithm, DecapsulationKey, EncapsulationKey};

pub struct Keys(EncapsulationKey, DecapsulationKey);

#[repr(transparent)]
pub struct Draw(extern "C" fn(*mut u8, usize));

impl rand_core::TryRng for Draw {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        self.0(out.as_mut_ptr(), out.len());
        Ok(())
    }
}

impl rand_core::TryCryptoRng for Draw {}

fn set() -> Algorithm {
    Algorithm::enabled_algorithms()[0]
}

unsafe fn write(to: *mut u8, bytes: &[u8]) {
    to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
}

#[no_mangle]
pub unsafe extern "C" fn crate_read_keys(
    pk: *const u8,
    pk_len: usize,
    sk: *const u8,
    sk_len: usize,
) -> Box<Keys> {
    let public = set().encapsulation_key_from_bytes(from_raw_parts(pk, pk_len));
    let secret = set().decapsulation_key_from_bytes(from_raw_parts(sk, sk_len));
    Box::new(Keys(public.unwrap(), secret.unwrap()))
}

/// Writes the keys, and frees them.
#[no_mangle]
pub unsafe extern "C" fn crate_write_keys(pk: *mut u8, sk: *mut u8, keys: Box<Keys>) {
    write(pk, keys.0.value());
    write(sk, keys.1.value());
}

#[no_mangle]
pub extern "C" fn crate_keypair(draw: Draw) -> Box<Keys> {
    let (public, secret) = set().generate_keypair(draw);
    Box::new(Keys(public, secret))
}

#[no_mangle]
pub unsafe extern "C" fn crate_enc(ct: *mut u8, ss: *mut u8, keys: &Keys, draw: Draw) {
    let (ciphertext, secret) = keys.0.encapsulate(draw).unwrap();
    write(ct, ciphertext.value());
    write(ss, secret.value());
}

/// Takes `count` ciphertexts of `len` bytes. Several share the work that depends on the key alone.
#[no_mangle]
pub unsafe extern "C" fn crate_dec(ss: *mut u8, ct: *const u8, len: usize, count: usize, keys: &Keys) {
    let prepared = (count > 1).then(|| keys.1.prepare());
    for (i, bytes) in from_raw_parts(ct, len * count).chunks(len).enumerate() {
        let ciphertext = set().ciphertext_from_bytes(bytes).unwrap();
        let secret = match &prepared {
            Some(key) => key.decapsulate(&ciphertext).unwrap(),
            None => keys.1.decapsulate(&ciphertext).unwrap(),
        };
        write(ss.add(i * secret.value().len()), secret.value());
    }
}
