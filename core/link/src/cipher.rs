//! ChaCha20-Poly1305, from either of two crates.
//!
//! The portable one builds for every target. On packets this short `ring` is several times quicker,
//! which a server needs.

#[cfg(not(feature = "ring"))]
pub(crate) use self::portable::{decrypt, encrypt};
#[cfg(feature = "ring")]
pub(crate) use self::quick::{decrypt, encrypt};

pub(crate) type Key = [u8; 32];
pub(crate) type Nonce = [u8; 12];
pub(crate) type Tag = [u8; 16];

#[cfg(any(test, not(feature = "ring")))]
mod portable {
    use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};

    use super::{Key, Nonce, Tag};

    pub fn encrypt(key: &Key, nonce: Nonce, header: &[u8], body: &mut [u8]) -> Option<Tag> {
        let cipher = ChaCha20Poly1305::new(key.into());
        cipher.encrypt_inout_detached(&nonce.into(), header, body.into()).ok().map(Into::into)
    }

    pub fn decrypt(key: &Key, nonce: Nonce, header: &[u8], body: &mut [u8], tag: Tag) -> bool {
        let cipher = ChaCha20Poly1305::new(key.into());
        cipher.decrypt_inout_detached(&nonce.into(), header, body.into(), &tag.into()).is_ok()
    }
}

#[cfg(feature = "ring")]
mod quick {
    use ring::aead::{self, Aad, CHACHA20_POLY1305, LessSafeKey, UnboundKey};

    use super::{Key, Nonce, Tag};

    fn cipher(key: &Key) -> Option<LessSafeKey> {
        UnboundKey::new(&CHACHA20_POLY1305, key).ok().map(LessSafeKey::new)
    }

    pub fn encrypt(key: &Key, nonce: Nonce, header: &[u8], body: &mut [u8]) -> Option<Tag> {
        let nonce = aead::Nonce::assume_unique_for_key(nonce);
        let tag = cipher(key)?.seal_in_place_separate_tag(nonce, Aad::from(header), body).ok()?;
        tag.as_ref().try_into().ok()
    }

    pub fn decrypt(key: &Key, nonce: Nonce, header: &[u8], body: &mut [u8], tag: Tag) -> bool {
        let (nonce, header) = (aead::Nonce::assume_unique_for_key(nonce), Aad::from(header));
        cipher(key).is_some_and(|cipher| {
            cipher.open_in_place_separate_tag(nonce, header, tag.into(), body, 0..).is_ok()
        })
    }
}

#[cfg(all(test, feature = "ring"))]
mod tests {
    use super::*;

    #[test]
    fn each_crate_opens_what_the_other_seals() {
        for len in (0..300).chain([1178]) {
            let (key, nonce, plain) = ([len as u8; 32], [3; 12], [0x5a; 1178]);
            let (mut first, mut second) = (plain, plain);
            let (first, second) = (&mut first[..len], &mut second[..len]);
            let tag = portable::encrypt(&key, nonce, b"header", first).unwrap();
            assert_eq!(quick::encrypt(&key, nonce, b"header", second), Some(tag));
            assert!(quick::decrypt(&key, nonce, b"header", first, tag));
            assert!(portable::decrypt(&key, nonce, b"header", second, tag));
            assert_eq!((&*first, &*second), (&plain[..len], &plain[..len]));
            assert!(!quick::decrypt(&key, nonce, b"forged", first, tag));
        }
    }
}
