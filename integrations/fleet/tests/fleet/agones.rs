//! The adapter against a mock of the sidecar, whose calls and fields are those of the SDK's
//! `sdk.swagger.json`.

use std::net::{TcpListener, UdpSocket};
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};

use crate::*;

/// Agones leads a port of the node to one of the container.
const NODE_PORT: u16 = 7654;

#[derive(Default)]
struct GameServer {
    container_port: u16,
    state: &'static str,
    health_calls: u32,
    /// So many of the next calls that would change something fail.
    failures: u32,
    /// Every other call that changes something.
    calls: Vec<String>,
}

type Shared = Arc<Mutex<GameServer>>;

async fn describe(State(shared): State<Shared>) -> Json<Value> {
    let it = shared.lock().unwrap();
    let ports = json!([{ "name": format!("udp-{}", it.container_port), "port": NODE_PORT }]);
    let status = match it.state {
        "Starting" => json!({ "state": it.state }),
        state => json!({ "state": state, "address": "192.0.2.7", "ports": ports }),
    };
    Json(json!({ "object_meta": { "name": "race-x", "generation": "1" }, "status": status }))
}

/// Each takes and gives an empty object.
async fn take(
    State(shared): State<Shared>,
    Path(call): Path<String>,
    Json(body): Json<Value>,
) -> Result<Json<Value>, StatusCode> {
    let mut it = shared.lock().unwrap();
    match &*call {
        _ if body != json!({}) => return Err(StatusCode::BAD_REQUEST),
        "health" => it.health_calls += 1,
        _ if it.failures > 0 => {
            it.failures -= 1;
            return Err(StatusCode::SERVICE_UNAVAILABLE);
        }
        "ready" => it.state = "Ready",
        "allocate" => it.state = "Allocated",
        "shutdown" => it.state = "Shutdown",
        _ => return Err(StatusCode::NOT_FOUND),
    }
    it.calls.extend(Some(call).filter(|call| call != "health"));
    Ok(Json(body))
}

/// A server, and a sidecar that came up after it.
fn under_agones() -> (Rig, Shared) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let rig = rig(&format!("--join-s 2 --agones-port {}", listener.local_addr().unwrap().port()));
    assert_eq!(rig.ask("GET", "/readyz", "").0, 503);
    drop(listener.accept());

    let container_port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let shared =
        Shared::new(GameServer { container_port, state: "Starting", ..Default::default() }.into());
    let routes = Router::new().route("/gameserver", get(describe)).route("/{call}", post(take));
    let routes = routes.with_state(shared.clone());
    listener.set_nonblocking(true).unwrap();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await
        })
    });
    until(|| (shared.lock().unwrap().health_calls > 1).then_some(()));
    assert!(shared.lock().unwrap().calls.is_empty(), "it was ready with no address");
    shared.lock().unwrap().state = "Scheduled";
    await_state(&shared, "Ready");
    (rig, shared)
}

fn await_state(shared: &Shared, state: &str) {
    until(|| (shared.lock().unwrap().state == state).then_some(()));
}

#[test]
fn a_server_is_allocated_while_it_has_a_match_and_shuts_down_once_drained() {
    let (rig, shared) = under_agones();
    let mut tickets = rig.control.order(&order(2, 120)).unwrap();
    assert_eq!((&tickets["host"], &tickets["port"]), (&json!("192.0.2.7"), &json!(NODE_PORT)));
    assert_eq!(rig.ask("GET", "/readyz", "").0, 503, "its one port is taken");

    tickets["host"] = json!("127.0.0.1");
    tickets["port"] = json!(shared.lock().unwrap().container_port);
    let mut bots = Bot::all(&Brittle, &tickets).unwrap();
    play_until_tick(&mut bots, 100);
    await_state(&shared, "Allocated");
    play(&mut bots, |_| true).unwrap();
    assert_eq!(rig.report(&bots[0].id)["state"], "finished");
    await_state(&shared, "Ready");

    rig.server.drain();
    rig.server.wait();
    assert_eq!(shared.lock().unwrap().calls, ["ready", "allocate", "ready", "shutdown"]);
}

#[test]
fn an_allocation_that_brings_no_order_is_given_back_and_a_shutdown_drains() {
    let (rig, shared) = under_agones();
    shared.lock().unwrap().state = "Allocated";
    await_state(&shared, "Ready");
    shared.lock().unwrap().state = "Shutdown";
    rig.server.wait();
    assert_eq!(shared.lock().unwrap().calls, ["ready", "ready", "shutdown"]);
}

#[test]
fn an_allocation_straight_after_one_that_was_given_back_gets_its_own_time() {
    let (_rig, shared) = under_agones();
    shared.lock().unwrap().state = "Allocated";
    await_state(&shared, "Ready");
    let since = Instant::now();
    shared.lock().unwrap().state = "Allocated";
    await_state(&shared, "Ready");
    assert!(since.elapsed() >= Duration::from_secs(2));
}

#[test]
fn a_sidecar_that_misses_the_shutdown_is_told_again() {
    let (rig, shared) = under_agones();
    shared.lock().unwrap().failures = 2;
    rig.server.drain();
    rig.server.wait();
    assert_eq!(shared.lock().unwrap().state, "Shutdown");
}
