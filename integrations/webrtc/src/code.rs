//! The code that players share, from which a room's public name and its private key both come.

use core::fmt;
use core::str::FromStr;

use blake2::Blake2sMac256;
use blake2::digest::{KeyInit, Mac};

use crate::platform;

/// 16 random bytes that let their holder into one room. As text it is 32 hexadecimal digits.
///
/// The signalling server learns only the room's [name](Self::room_name), which lets nobody in.
#[derive(Clone)]
pub struct RoomCode([u8; 16]);

impl RoomCode {
    /// A new code from the system's generator.
    pub fn generate() -> Self {
        Self(platform::random())
    }

    /// The text that `parse` reads. It is not `Display`, so that it stays out of logs.
    pub fn reveal(&self) -> String {
        to_hex(&self.0)
    }

    /// What the signalling server calls the room. The code cannot be worked out from it.
    pub fn room_name(&self) -> String {
        to_hex(&self.hash(&["name"]).finalize().into_bytes()[..16])
    }

    /// Shows that `parts` come from one who has the code.
    pub(crate) fn sign(&self, parts: [&str; 3]) -> String {
        to_hex(&self.hash(&parts).finalize().into_bytes())
    }

    /// It takes the same time wherever the signature is wrong.
    pub(crate) fn has_signed(&self, parts: [&str; 3], signature: &str) -> bool {
        from_hex::<32>(signature)
            .is_some_and(|bytes| self.hash(&parts).verify_slice(&bytes).is_ok())
    }

    /// Each part follows its length, so no two lists hash the same bytes.
    fn hash(&self, parts: &[&str]) -> Blake2sMac256 {
        let mut hash =
            Blake2sMac256::new_from_slice(&self.0).expect("BLAKE2s takes a key of 16 bytes");
        for part in ["retick-webrtc 1"].iter().chain(parts) {
            hash.update(&(part.len() as u64).to_le_bytes());
            hash.update(part.as_bytes());
        }
        hash
    }
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn from_hex<const N: usize>(text: &str) -> Option<[u8; N]> {
    let (pairs, mut bytes) = ((text.len() == 2 * N).then_some(text.as_bytes())?.chunks(2), [0; N]);
    let digit = |byte: u8| char::from(byte).to_digit(16);
    for (byte, pair) in bytes.iter_mut().zip(pairs) {
        *byte = (digit(pair[0])? << 4 | digit(pair[1])?) as u8;
    }
    Some(bytes)
}

impl FromStr for RoomCode {
    type Err = CodeError;

    fn from_str(text: &str) -> Result<Self, CodeError> {
        from_hex(text.trim()).map(Self).ok_or(CodeError)
    }
}

impl fmt::Debug for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RoomCode").finish_non_exhaustive()
    }
}

/// A text is not a room code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeError;

impl fmt::Display for CodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a room code is 32 hexadecimal digits: copy it again")
    }
}

impl core::error::Error for CodeError {}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "000102030405060708090a0b0c0d0e0f";

    /// The name is from Python's `hashlib.blake2s`. Builds that differ in it would never meet.
    #[test]
    fn a_rooms_name_is_a_keyed_hash_of_its_code() {
        assert_eq!(
            CODE.parse::<RoomCode>().unwrap().room_name(),
            "4d7c2d189b24e3f11592f718659de4f6"
        );
    }

    #[test]
    fn a_code_survives_copying_and_stays_out_of_logs() {
        let code: RoomCode = format!(" {}\n", CODE.to_uppercase()).parse().unwrap();
        assert_eq!(code.reveal(), CODE);
        assert_eq!(format!("{code:?}"), "RoomCode { .. }");
        assert_ne!(RoomCode::generate().reveal(), RoomCode::generate().reveal());
    }

    #[test]
    fn other_text_is_no_code() {
        for text in
            ["", &CODE[1..], &format!("{CODE}0"), &CODE.replacen("00", "+0", 1), &"é".repeat(16)]
        {
            assert_eq!(text.parse::<RoomCode>().err(), Some(CodeError), "{text}");
        }
    }
}
