//! The builder's settings for who may connect.

use core::time::Duration;

use retick::Game;

use super::SessionBuilder;
use crate::token::{Secret, Token};
use crate::transport::Address;

impl<G: Game, A: Address> SessionBuilder<G, A> {
    /// Encrypts every link, and lets in only nodes that have the same secret. A spectator needs
    /// only its [`for_spectators`](Secret::for_spectators). With neither a secret nor a token, a
    /// session keeps to loopback.
    ///
    /// ```
    /// # use retick_minimal::{Minimal, Rules};
    /// use retick_netcode::{Session, token::Secret};
    ///
    /// let secret = Secret::generate(); // one peer makes it, and the lobby passes it on
    /// let peer = Session::peer(Minimal, Rules::default()).local(0).remote(1, "them").secret(secret).start()?;
    /// # Ok::<(), retick_netcode::BuildError>(())
    /// ```
    pub fn secret(self, secret: Secret) -> Self {
        self.set("secret", |this| this.credentials.secret = Some(secret))
    }

    /// Also lets in the holders of tokens for `match_id` that were made with this node's
    /// [`secret`](Self::secret). `unix_time` is the time since 1970 at the first update; from then
    /// on the session counts the time that it is given.
    pub fn admit_tokens(self, match_id: u64, unix_time: Duration) -> Self {
        self.set("admit_tokens", |this| this.credentials.admits = Some((match_id, unix_time)))
    }

    /// Has a client or a spectator connect with a token in place of the secret. A client takes the
    /// token's seats. Unless it has the secret too, it hosts no spectators.
    pub fn token(self, token: Token) -> Self {
        self.set("token", |this| this.credentials.token = Some(token))
    }
}
