//! Why a datagram was dropped.

macro_rules! reasons {
    ($($name:ident: $text:literal,)*) => {
        /// Why a datagram was dropped. [`Session::rejections`](crate::Session::rejections) counts
        /// each reason, and the `log` crate gets every case at the debug level.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
        #[non_exhaustive]
        pub enum Reject {
            $(#[doc = concat!("The datagram ", $text, ".")] #[error("the datagram {}", $text)] $name,)*
        }

        impl Reject {
            const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

reasons! {
    Oversized: "is longer than any that a node sends",
    Unsecured: "comes from beyond loopback, to a session that has no secret",
    Stranger: "comes from an address that has no link and is not being dialled",
    Damaged: "fails its checksum or its seal",
    Repeated: "has come before",
    OtherVersion: "is of another version of the protocol",
    WrongSecret: "is a greeting without the right key",
    StaleProbe: "is a probe that may not move its link",
    UnknownKind: "is of a kind that does not exist",
    Truncated: "ends before its last field",
    OutOfRange: "has a number outside its range",
    BadValue: "has bytes that are no value of their type",
    OverAllowance: "would make this node hold or do more than its sender may ask",
    WrongSender: "is of a kind that its sender has no reason to send",
    ForeignSeat: "speaks for a seat that is not its sender's",
    NoReference: "names a tick by its low bits, and this node has no tick to place them by",
    NoBaseline: "builds on a tick that this node does not hold",
    BadWorld: "carries a world that is inconsistent, or not of its hash",
    OutOfTurn: "answers something that was not asked",
}

#[inline]
pub(crate) fn require(holds: bool, otherwise: Reject) -> Result<(), Reject> {
    if !holds {
        core::hint::cold_path();
        return Err(otherwise);
    }
    Ok(())
}

/// How often each reason has come up.
#[derive(Default)]
pub(crate) struct Rejections([u64; Reject::ALL.len()]);

impl Rejections {
    pub fn count(&mut self, reason: Reject) {
        self.0[reason as usize] += 1;
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Reject, u64)> + use<> {
        Reject::ALL.iter().copied().zip(self.0).filter(|&(_, count)| count > 0)
    }
}
