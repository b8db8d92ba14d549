//! Who may join: a [`Secret`] that nodes share, and a [`Token`] that stands in for it for one
//! player. `docs/security.md` says what they protect.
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

use core::fmt::{self, Write};
use core::str::FromStr;

use retick::engine::Reader;
use retick::state::{DecodeError, Layout};
use retick::{ManyPlayers, Players, State};
use twox_hash::XxHash3_64;
use zeroize::Zeroizing;

use crate::key::{CryptoKey, Purpose};

/// How the text of a token begins. The digit is the version of its format.
const TOKEN_PREFIX: &str = "retick2-";
const SPECTATOR_PREFIX: &str = "watch-";

/// 32 random bytes that the peers of a match share, or a server and its matchmaker. As text it is
/// 64 hexadecimal digits. A password will not do: a recorded handshake lets anyone test guesses.
/// Its bytes are wiped when it is dropped.
#[derive(Clone)]
pub struct Secret {
    key: CryptoKey,
    is_for_spectators: bool,
}

/// What a token grants. It travels in the clear, and cannot be changed without the secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claims {
    /// The match, as given to its server's `admit_tokens`.
    pub match_id: u64,
    /// The seats that its holder plays; none for a spectator.
    pub seats: Players,
    /// The moment from which it opens no new link, in seconds since 1970. A link that is up stays
    /// up.
    pub expires_at_unix_s: u64,
    /// Tells it from other tokens with the same claims. One token serves one link at a time.
    pub id: u64,
}

/// The same, with room for every seat.
type StoredClaims = ((u64, ManyPlayers), [u64; 2]);

impl State for Claims {
    const LAYOUT: Layout = StoredClaims::LAYOUT;
    const SIZE: usize = StoredClaims::SIZE;

    fn encode(&self, out: &mut [u8]) {
        ((self.match_id, ManyPlayers::from(self.seats)), [self.expires_at_unix_s, self.id])
            .encode(out);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let ((match_id, seats), [expires_at_unix_s, id]) = StoredClaims::decode(bytes)?;
        Ok(Self { match_id, seats: seats.get(), expires_at_unix_s, id })
    }

    fn same(&self, other: &Self) -> bool {
        self == other
    }
}

/// One player's way into one match: its [`Claims`], and a key that the server can work out from
/// them.
#[derive(Clone)]
pub struct Token {
    claims: Claims,
    key: CryptoKey,
}

impl Secret {
    /// A new secret from the operating system's generator.
    ///
    /// # Panics
    /// If the operating system gives no random bytes.
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    pub fn generate() -> Self {
        Self::from_bytes(crate::transport::system_entropy())
    }

    /// The secret of these bytes, which must come from a cryptographic generator.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self { key: CryptoKey::new(bytes), is_for_spectators: false }
    }

    /// What to give those who may only watch. Every node with this secret lets its holders in as
    /// spectators and as nothing else, and this secret cannot be worked out from it.
    #[must_use]
    pub fn for_spectators(&self) -> Self {
        match self.is_for_spectators {
            true => self.clone(),
            false => {
                Self { key: self.key.derive(Purpose::Spectators, &[]), is_for_spectators: true }
            }
        }
    }

    /// Whether it came from [`for_spectators`](Self::for_spectators).
    pub fn is_for_spectators(&self) -> bool {
        self.is_for_spectators
    }

    /// Makes a token, which every node with this secret can check without asking anyone.
    pub fn issue(&self, claims: Claims) -> Token {
        let mut bytes = [0; Claims::SIZE];
        claims.encode(&mut bytes);
        Token { claims, key: self.key.derive(Purpose::Token, &bytes) }
    }

    /// The text that `parse` reads. It is not `Display`, so that it stays out of logs.
    pub fn reveal(&self) -> String {
        to_text(if self.is_for_spectators { SPECTATOR_PREFIX } else { "" }, self.key.bytes())
    }

    pub(crate) fn link_key(&self) -> CryptoKey {
        self.key.derive(Purpose::Link, &[])
    }

    pub(crate) fn from_key(key: CryptoKey, is_for_spectators: bool) -> Self {
        Self { key, is_for_spectators }
    }

    pub(crate) fn key(&self) -> &CryptoKey {
        &self.key
    }
}

impl Token {
    /// What it grants.
    pub fn claims(&self) -> Claims {
        self.claims
    }

    /// The text that `parse` reads. Whoever has it can take the seats.
    pub fn reveal(&self) -> String {
        let mut bytes = Zeroizing::new(Vec::with_capacity(CHECKED_BYTES + 4));
        (self.claims, *self.key.bytes()).append_to(&mut bytes);
        typing_check(&bytes).append_to(&mut bytes);
        to_text(TOKEN_PREFIX, &bytes)
    }

    pub(crate) fn link_key(&self) -> CryptoKey {
        self.key.clone()
    }
}

const CHECKED_BYTES: usize = <(Claims, [u8; 32])>::SIZE;

/// It catches a slip in copying, and is no defence.
fn typing_check(bytes: &[u8]) -> u32 {
    XxHash3_64::oneshot(bytes) as u32
}

/// The text is made at its full size, as growing it would leave parts of it in freed memory.
fn to_text(prefix: &str, bytes: &[u8]) -> String {
    let mut text = String::with_capacity(prefix.len() + 2 * bytes.len()) + prefix;
    bytes.iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
    text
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
        let for_spectators = text.trim().strip_prefix(SPECTATOR_PREFIX);
        let bytes =
            from_hex(for_spectators.unwrap_or(text.trim())).ok_or(ParseError::NotASecret)?;
        Ok(Self { key: CryptoKey::new(bytes), is_for_spectators: for_spectators.is_some() })
    }
}

impl FromStr for Token {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let digits = text.trim().strip_prefix(TOKEN_PREFIX).ok_or(ParseError::NotAToken)?;
        let bytes = from_hex::<{ CHECKED_BYTES + 4 }>(digits).ok_or(ParseError::DamagedToken)?;
        match Reader(&bytes).value::<((Claims, [u8; 32]), u32)>() {
            Some(((claims, key), check)) if check == typing_check(&bytes[..CHECKED_BYTES]) => {
                Ok(Self { claims, key: CryptoKey::new(key) })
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// It is not 64 hexadecimal digits.
    #[error("a secret is 64 hexadecimal digits: make one with `openssl rand -hex 32`")]
    NotASecret,
    /// It does not begin as a token does.
    #[error("a token begins with {TOKEN_PREFIX}")]
    NotAToken,
    /// It is cut short or altered.
    #[error("the token is cut short or altered: copy it again")]
    DamagedToken,
}
