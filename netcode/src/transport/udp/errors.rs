//! Telling the errors that cost one datagram from those that end a socket.

use std::io::{self, ErrorKind};

use crate::limits::MAX_RECEIVE_ERRORS_PER_UPDATE;

/// `WSAEBADF`, `WSAEFAULT`, `WSAENOTSOCK`, `WSAESHUTDOWN` and `WSANOTINITIALISED`.
const FATAL_ON_WINDOWS: &[i32] = &[10009, 10014, 10038, 10058, 10093];
/// `EBADF` and `EFAULT`, which have these numbers on every Unix.
const FATAL_ON_UNIX: &[i32] = &[9, 14];

/// Whether an error is about the socket itself. That list is short and closed. What a route, a
/// firewall, a full queue or an ICMP message can cause is not, so everything else is a loss.
fn is_fatal(error: &io::Error) -> bool {
    let codes = if cfg!(windows) { FATAL_ON_WINDOWS } else { FATAL_ON_UNIX };
    // It was shut down, or the system took it back from a suspended app.
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::NotConnected)
        || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

/// The errors that were taken for losses.
#[derive(Debug, Default)]
pub(super) struct Losses {
    pub count: u64,
    pub last: Option<io::Error>,
    /// Those on receiving, since the caller was last told that nothing waits.
    in_this_update: usize,
}

impl Losses {
    /// None yet; `last` is any error of setting the socket up.
    pub fn after(last: Option<io::Error>) -> Self {
        Self { last, ..Self::default() }
    }

    /// Counts `error`, or hands it back if it is fatal.
    pub fn absorb(&mut self, error: io::Error) -> io::Result<()> {
        if is_fatal(&error) {
            return Err(error);
        }
        self.count += 1;
        self.last = Some(error);
        Ok(())
    }

    /// Reads on past errors, since Windows queues one among the datagrams for each that it could
    /// not deliver.
    pub fn receive<T>(&mut self, mut read: impl FnMut() -> io::Result<T>) -> io::Result<Option<T>> {
        while self.in_this_update < MAX_RECEIVE_ERRORS_PER_UPDATE {
            match read() {
                Ok(datagram) => return Ok(Some(datagram)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => self.absorb(error)?,
            }
            self.in_this_update += 1;
        }
        self.in_this_update = 0;
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(any(windows, target_os = "linux"))]
    fn what_a_destination_can_cause_is_a_loss_and_a_dead_socket_is_not() {
        let (of_a_destination, of_the_socket): (&[i32], &[i32]) = if cfg!(windows) {
            // ACCES INVAL WOULDBLOCK MSGSIZE AFNOSUPPORT ADDRNOTAVAIL NETDOWN NETUNREACH NETRESET
            // CONNABORTED CONNRESET NOBUFS TIMEDOUT HOSTDOWN HOSTUNREACH; then NOTSOCK SHUTDOWN
            let codes = &[
                10013, 10022, 10035, 10040, 10047, 10049, 10050, 10051, 10052, 10053, 10054, 10055,
                10060, 10064, 10065,
            ];
            (codes, &[10038, 10058])
        } else {
            // PERM AGAIN NOMEM ACCES NODEV INVAL NONET PROTO MSGSIZE NOPROTOOPT AFNOSUPPORT
            // ADDRNOTAVAIL NETDOWN NETUNREACH NOBUFS CONNREFUSED HOSTDOWN HOSTUNREACH; then BADF
            // PIPE
            (
                &[1, 11, 12, 13, 19, 22, 64, 71, 90, 92, 97, 99, 100, 101, 105, 111, 112, 113],
                &[9, 32],
            )
        };
        let mut losses = Losses::default();
        let mut is_loss = |&code: &i32| losses.absorb(io::Error::from_raw_os_error(code)).is_ok();
        assert!(
            of_a_destination.iter().all(&mut is_loss) && !of_the_socket.iter().any(&mut is_loss)
        );
        assert_eq!(losses.count, of_a_destination.len() as u64);
    }

    #[test]
    fn an_error_that_repeats_costs_each_update_bounded_work_and_hides_no_datagram() {
        for errors_per_datagram in [1, 1000, usize::MAX] {
            let mut losses = Losses::default();
            for _update in 0..2 {
                let (mut errors, mut in_a_row, mut datagrams) = (0, 0, 0);
                let mut read = || {
                    if in_a_row == errors_per_datagram {
                        in_a_row = 0;
                        return Ok(());
                    }
                    (errors, in_a_row) = (errors + 1, in_a_row + 1);
                    Err(ErrorKind::ConnectionReset.into())
                };
                while losses.receive(&mut read).unwrap().is_some() {
                    datagrams += 1;
                }
                assert_eq!(errors, MAX_RECEIVE_ERRORS_PER_UPDATE);
                assert_eq!(datagrams, (errors - 1) / errors_per_datagram);
            }
        }
    }
}
