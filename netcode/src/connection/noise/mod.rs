//! The Noise protocol, through `snow`: two messages that prove a shared key and agree on fresh
//! ones.

#[cfg(test)]
mod tests;
mod wiping;

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::{Builder, HandshakeState, StatelessTransportState, types};

use crate::key::{CryptoKey, without_traces};
use crate::transport::MAX_DATAGRAM_BYTES;
use wiping::{WipedBox, Wiping};

/// With the shared key first, a stranger's message fails before any costly arithmetic on the curve.
const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
const TAG_BYTES: usize = 16;

/// The one random value that a handshake draws: its ephemeral key.
struct Ephemeral(Option<CryptoKey>);

impl types::Random for Ephemeral {
    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), snow::Error> {
        let key =
            self.0.take().filter(|key| key.bytes().len() == out.len()).ok_or(snow::Error::Rng)?;
        out.copy_from_slice(key.bytes());
        Ok(())
    }
}

/// `snow`'s own primitives, with randomness that was handed in, and keys that are wiped.
struct Resolver(CryptoKey);

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn types::Random>> {
        Some(Box::new(Ephemeral(Some(self.0.clone()))))
    }

    fn resolve_dh(&self, choice: &DHChoice) -> Option<Box<dyn types::Dh>> {
        Some(Box::new(Wiping(DefaultResolver.resolve_dh(choice)?)))
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn types::Hash>> {
        Some(Box::new(Wiping(DefaultResolver.resolve_hash(choice)?)))
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn types::Cipher>> {
        let cipher = DefaultResolver.resolve_cipher(choice);
        #[cfg(test)]
        let cipher = cipher.map(tests::watched);
        Some(Box::new(Wiping(cipher?)))
    }
}

/// One end of a handshake.
pub(crate) struct Exchange(WipedBox<HandshakeState>);

impl Exchange {
    /// Both ends must have the same `shared` key and `prologue`. No `ephemeral` may come twice.
    pub fn new(
        is_dialler: bool,
        shared: &CryptoKey,
        prologue: &[u8],
        ephemeral: CryptoKey,
    ) -> Option<Self> {
        without_traces(|| {
            let builder =
                Builder::with_resolver(PATTERN.parse().ok()?, Box::new(Resolver(ephemeral)));
            let builder = builder.psk(0, shared.bytes()).ok()?.prologue(prologue).ok()?;
            let state =
                if is_dialler { builder.build_initiator() } else { builder.build_responder() };
            state.ok().map(WipedBox::new).map(Self)
        })
    }

    pub fn write(&mut self, payload: &[u8]) -> Option<Vec<u8>> {
        let mut room = [0; MAX_DATAGRAM_BYTES];
        without_traces(|| self.0.get_mut().write_message(payload, &mut room))
            .ok()
            .map(|len| room[..len].to_vec())
    }

    /// A message that fails leaves the exchange as it was.
    pub fn read(&mut self, message: &[u8]) -> Option<Vec<u8>> {
        let mut room = [0; MAX_DATAGRAM_BYTES];
        without_traces(|| self.0.get_mut().read_message(message, &mut room))
            .ok()
            .map(|len| room[..len].to_vec())
    }

    pub fn finish(self) -> Option<Cipher> {
        without_traces(|| {
            self.0.into_inner().into_stateless_transport_mode().ok().map(Box::new).map(Cipher)
        })
    }
}

/// The keys of a link, one for each direction. The number of a datagram is its nonce.
pub(crate) struct Cipher(Box<StatelessTransportState>);

impl Cipher {
    /// Encrypts `out` from `body` on, and adds a tag that also covers the header from `start`.
    pub fn encrypt(&self, number: u64, out: &mut Vec<u8>, start: usize, body: usize) {
        let mut room = [0; MAX_DATAGRAM_BYTES];
        let written = self.0.write_message_with_additional_data(
            number,
            &out[start..body],
            &out[body..],
            &mut room,
        );
        out.truncate(body);
        out.extend_from_slice(&room[..written.expect("a datagram leaves room for its tag")]);
    }

    pub fn decrypt<'a>(
        &self,
        number: u64,
        header: &[u8],
        rest: &[u8],
        room: &'a mut Vec<u8>,
    ) -> Option<&'a [u8]> {
        room.resize(rest.len().checked_sub(TAG_BYTES)?, 0);
        self.0.read_message_with_additional_data(number, header, rest, room).ok().map(|_| &room[..])
    }
}
