//! No key is left in memory that was freed. The allocator looks through every block as it is given
//! back.
#![expect(unsafe_code, reason = "only an allocator sees freed memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use blake2::Blake2sMac256;
use blake2::digest::{KeyInit, Mac};
use retick::{Player, Players, State};
use retick_minimal::{Minimal, Pad, Rules};
use retick_netcode::token::{Claims, Secret};
use retick_netcode::transport::MemoryNetwork;
use retick_netcode::{Session, Status};

static KEYS: OnceLock<[[u8; 32]; 4]> = OnceLock::new();
static FOUND: AtomicUsize = AtomicUsize::new(0);

struct Searching;

// SAFETY: both calls go to the system's allocator with the layout that they were given.
unsafe impl GlobalAlloc for Searching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs. Zeroing keeps old contents
        // out.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is still allocated, and every byte of it was written when it was.
        let bytes = unsafe { std::slice::from_raw_parts(block, layout.size()) };
        if KEYS.get().is_some_and(|keys| bytes.array_windows().any(|window| keys.contains(window)))
        {
            FOUND.fetch_add(1, Ordering::Relaxed);
        }
        // SAFETY: it came from `alloc` with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Searching = Searching;

fn derived(key: &[u8; 32], purpose: u8, message: &[u8]) -> [u8; 32] {
    Blake2sMac256::new(key.into())
        .chain_update([purpose])
        .chain_update(message)
        .finalize()
        .into_bytes()
        .into()
}

#[test]
fn a_match_leaves_neither_the_secret_nor_a_key_made_from_it_behind() {
    let bytes: [u8; 32] = std::array::from_fn(|at| retick::mix(1, at as u64) as u8);
    let claims =
        Claims { match_id: 1, seats: Players::only(Player(1)), expires_at_unix_s: 60, id: 1 };
    let mut encoded = [0; Claims::SIZE];
    claims.encode(&mut encoded);
    // As `docs/wire.md` has them: the link's key, the token's and the spectators' secret.
    let keys = KEYS.get_or_init(|| {
        [bytes, derived(&bytes, 1, &[]), derived(&bytes, 2, &encoded), derived(&bytes, 5, &[])]
    });

    let (secret, network, rules) =
        (Secret::from_bytes(bytes), MemoryNetwork::default(), Rules::default());
    let builders = [
        Session::server(Minimal, rules).secret(secret.clone()).admit_tokens(1, Duration::ZERO),
        Session::client(Minimal, rules, 0).token(secret.issue(claims)),
        Session::client(Minimal, rules, 0).local(0).secret(secret.clone()),
        Session::spectator(Minimal, rules, 0).secret(secret),
    ];
    let mut sessions: Vec<_> =
        builders.into_iter().map(|builder| builder.seats(2).start().unwrap()).collect();
    let mut sockets = [0, 1, 2, 3].map(|address| network.socket(address));
    for frame in 0..30 {
        for (session, socket) in sessions.iter_mut().zip(&mut sockets) {
            session.update(Duration::from_secs(frame) / 60, socket, |_| Pad(0)).unwrap();
        }
    }
    assert!(
        sessions
            .iter()
            .all(|session| matches!(session.status(), Status::Playing | Status::Watching))
    );
    drop(sessions);
    assert_eq!(FOUND.load(Ordering::Relaxed), 0);

    drop(std::hint::black_box(keys[1].to_vec()));
    assert_eq!(FOUND.load(Ordering::Relaxed), 1, "a key that is not wiped is found");
}
