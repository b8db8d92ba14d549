//! Who may join: a [`Secret`] that nodes share, and a [`Token`] that stands in for it for one player.
//! `docs/security.md` says what they protect.
//!
//! ```
//! use retick::{Player, Players};
//! use retick_netcode::token::{Claims, Secret, Token};
//!
//! // The matchmaker and the server have the secret.
//! let secret = Secret::generate();
//! let seats = Players::only(Player(2));
//! let text = secret.issue(Claims { match_id: 81, seats, expires_at_unix_s: 1_900_000_000, id: 1 }).reveal();
//! // The player is sent only the text, over a channel that is private already.
//! let token: Token = text.parse()?;
//! assert_eq!(token.claims().seats, seats);
//! # Ok::<(), retick_netcode::token::ParseError>(())
//! ```

use core::fmt;
use core::str::FromStr;

use retick::engine::Reader;
use retick::{Players, State};
use twox_hash::XxHash3_64;

use crate::mac::{Key, Purpose, mac};

/// How the text of a token begins. The digit is the version of its format.
const TOKEN_PREFIX: &str = "retick1-";

/// 32 random bytes that the peers of a match share, or a server and its matchmaker. As text it is 64
/// hexadecimal digits. A password will not do: a recorded handshake lets anyone test guesses.
#[derive(Clone)]
pub struct Secret(Key);

/// What a token grants. It travels in the clear, and cannot be changed without the secret.
#[derive(State, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claims {
    /// The match, as given to its server's `admit_tokens`.
    pub match_id: u64,
    /// The seats that its holder plays; none for a spectator.
    pub seats: Players,
    /// The moment from which it opens no new link, in seconds since 1970. A link that is up stays up.
    pub expires_at_unix_s: u64,
    /// Tells it from other tokens with the same claims. One token serves one link at a time.
    pub id: u64,
}

/// One player's way into one match: its [`Claims`], and a key that the server can work out from them.
#[derive(Clone)]
pub struct Token {
    claims: Claims,
    key: Key,
}

impl Secret {
    /// A new secret from the operating system's generator.
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    pub fn generate() -> Self {
        Self(crate::transport::system_entropy())
    }

    /// The secret of these bytes, which must come from a cryptographic generator.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Makes a token, which every node with this secret can check without asking anyone.
    pub fn issue(&self, claims: Claims) -> Token {
        let mut bytes = [0; Claims::SIZE];
        claims.encode(&mut bytes);
        Token { claims, key: mac(&self.0, Purpose::Token, &bytes) }
    }

    /// The text that `parse` reads. It is not `Display`, so that it stays out of logs.
    pub fn reveal(&self) -> String {
        to_hex(&self.0)
    }

    pub(crate) fn link_key(&self) -> Key {
        mac(&self.0, Purpose::Link, &[])
    }
}

impl Token {
    /// What it grants.
    pub fn claims(&self) -> Claims {
        self.claims
    }

    /// The text that `parse` reads. Whoever has it can take the seats.
    pub fn reveal(&self) -> String {
        let mut bytes = Vec::new();
        (self.claims, self.key).append_to(&mut bytes);
        typing_check(&bytes).append_to(&mut bytes);
        format!("{TOKEN_PREFIX}{}", to_hex(&bytes))
    }

    pub(crate) fn link_key(&self) -> Key {
        self.key
    }
}

/// It catches a slip in copying, and is no defence.
fn typing_check(bytes: &[u8]) -> u32 {
    XxHash3_64::oneshot(bytes) as u32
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

impl FromStr for Secret {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        from_hex(text.trim()).map(Self).ok_or(ParseError::NotASecret)
    }
}

impl FromStr for Token {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        const CHECKED_BYTES: usize = <(Claims, Key)>::SIZE;
        let digits = text.trim().strip_prefix(TOKEN_PREFIX).ok_or(ParseError::NotAToken)?;
        let bytes = from_hex::<{ CHECKED_BYTES + 4 }>(digits).ok_or(ParseError::DamagedToken)?;
        match Reader(&bytes).value::<((Claims, Key), u32)>() {
            Some(((claims, key), check)) if check == typing_check(&bytes[..CHECKED_BYTES]) => {
                Ok(Self { claims, key })
            }
            _ => Err(ParseError::DamagedToken),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secret").finish_non_exhaustive()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").field("claims", &self.claims).finish_non_exhaustive()
    }
}

/// Why a text is not a secret or a token. It never repeats the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseError {
    /// It is not 64 hexadecimal digits.
    NotASecret,
    /// It does not begin as a token does.
    NotAToken,
    /// It is cut short or altered.
    DamagedToken,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotASecret => {
                f.write_str("a secret is 64 hexadecimal digits: make one with `openssl rand -hex 32`")
            }
            Self::NotAToken => write!(f, "a token begins with {TOKEN_PREFIX}"),
            Self::DamagedToken => f.write_str("the token is cut short or altered: copy it again"),
        }
    }
}

impl core::error::Error for ParseError {}
