//! The crate lib-q-hqc behind C entry points. Each gives 0 for success.

use lib_q_hqc::hqc_kem::{HqcKem, HqcKemCiphertext, HqcKemPublicKey, HqcKemSecretKey};
use lib_q_hqc::hqc_pke::{HqcPkeCiphertext, HqcPkePublicKey};
use lib_q_hqc::{Hqc1Params, Hqc3Params, Hqc5Params};
use std::slice::from_raw_parts;
use std::sync::LazyLock;

unsafe fn put(to: *mut u8, from: &[u8]) {
    to.copy_from(from.as_ptr(), from.len())
}

macro_rules! entry_points {
    ($set:ident, $params:ty, pk = $pk:expr, ct = $ct:expr, k = $k:expr) => {
        mod $set {
            use super::*;
            static KEM: LazyLock<HqcKem<$params>> = LazyLock::new(|| HqcKem::new().unwrap());

            #[export_name = concat!("peer_", stringify!($set), "_keypair")]
            unsafe extern "C" fn keypair(pk: *mut u8, sk: *mut u8, seed: &[u8; 48]) -> i32 {
                let Ok((public, secret)) = KEM.keygen_with_seed(seed) else { return -1 };
                put(pk, public.as_bytes());
                put(sk, &secret.to_nist_bytes());
                0
            }

            #[export_name = concat!("peer_", stringify!($set), "_enc")]
            unsafe extern "C" fn enc(
                ct: *mut u8, ss: *mut u8, pk: *const u8, msg: *const u8, salt: &[u8; 16],
            ) -> i32 {
                let key = HqcKemPublicKey::new(HqcPkePublicKey::new(from_raw_parts(pk, $pk).to_vec()));
                let msg = from_raw_parts(msg, $k);
                let Ok((sent, secret)) = KEM.encapsulate_with_m_salt(&key, msg, salt) else { return -1 };
                put(ct, &sent.as_bytes());
                put(ss, secret.as_bytes());
                0
            }

            /// Its secret key is expanded: the public key, two seeds and sigma.
            #[export_name = concat!("peer_", stringify!($set), "_dec")]
            unsafe extern "C" fn dec(ss: *mut u8, ct: *const u8, sk: *const u8) -> i32 {
                let stored = from_raw_parts(sk, $pk + 64 + $k);
                let Ok(key) = HqcKemSecretKey::from_nist_bytes(stored) else { return -1 };
                let (body, salt) = from_raw_parts(ct, $ct).split_at($ct - 16);
                let sent = HqcKemCiphertext::new(HqcPkeCiphertext::new(body.to_vec()), salt.try_into().unwrap());
                let Ok(secret) = KEM.decapsulate(&key, &sent) else { return -1 };
                put(ss, secret.as_bytes());
                0
            }
        }
    };
}

entry_points!(hqc1, Hqc1Params, pk = 2241, ct = 4433, k = 16);
entry_points!(hqc3, Hqc3Params, pk = 4514, ct = 8978, k = 24);
entry_points!(hqc5, Hqc5Params, pk = 7237, ct = 14421, k = 32);
