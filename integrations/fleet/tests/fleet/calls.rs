//! The control calls, and what a server refuses.

use std::io::{Read, Write};
use std::net::TcpStream;

use retick_fleet::StartError;

use crate::*;

#[test]
fn by_default_nothing_listens_beyond_loopback() {
    let options = Options::parse_from(["server"]);
    assert!(options.control.ip().is_loopback() && options.bind.is_loopback());
}

#[test]
fn a_server_starts_only_with_a_sound_key_an_address_for_players_and_a_folder() {
    let folder = TempDir::new().unwrap();
    let refusal = |options| Fleet::new(Brittle).start(options).err().unwrap();
    assert!(matches!(refusal(options(&folder, "--bind 0.0.0.0")), StartError::NoPublicHost));
    let mut with_a_file_for_a_folder = options(&folder, "");
    with_a_file_for_a_folder.data = folder.path().join("key");
    assert!(refusal(with_a_file_for_a_folder).to_string().starts_with("cannot write to"));
    let weak = options(&folder, "");
    std::fs::write(folder.path().join("key"), "hunter2").unwrap();
    assert!(matches!(refusal(weak), StartError::Key));
}

#[test]
fn every_call_on_matches_needs_the_key_and_the_probes_do_not() {
    let rig = rig("");
    let one = format!("/matches/{}", rig.bots(1, 60)[0].id);
    let replay = format!("{one}/replay");
    for key in ["", &KEY[1..], &KEY.to_uppercase()] {
        let stranger = Control::new(rig.server.control_address(), key);
        let status = |method, path| stranger.call(method, path, "").unwrap().0;
        let calls = [
            ("POST", "/matches"),
            ("GET", "/matches"),
            ("GET", &one),
            ("DELETE", &one),
            ("GET", &replay),
        ];
        assert_eq!(calls.map(|(method, path)| status(method, path)), [401; 5]);
        assert_eq!(["/healthz", "/readyz", "/metrics"].map(|path| status("GET", path)), [200; 3]);
    }
    assert_eq!(rig.ask("GET", &replay, "").0, 409);
    assert_eq!(rig.ask("GET", "/matches/..%2Fkey/replay", "").0, 404);
}

#[test]
fn a_bad_order_is_explained_and_leaves_nothing_behind() {
    let rig = rig("--capacity 1");
    for (order, status, cause) in [
        ("", 400, "EOF"),
        (r#"{"seat": 2}"#, 400, "unknown field `seat`"),
        (r#"{"seats": "2"}"#, 400, "seats: invalid type"),
        ("\u{feff}{}", 400, "missing field `seats`"),
        (r#"[2, null, 0, null, {"ticks": 9}]"#, 400, "not a list"),
        (r#"{"seats": 2, "config": {"ticks": -9}}"#, 400, "config: ticks: invalid value"),
        (r#"{"seats": 2}"#, 400, "config: missing field `ticks`"),
        (r#"{"seats": 0, "config": {"ticks": 9}}"#, 400, "seats"),
        (r#"{"seats": 2, "wait_for": 3, "config": {"ticks": 9}}"#, 400, "wait_for"),
        (r#"{"seats": 2, "tick_rate": 0, "config": {"ticks": 9}}"#, 400, "tick_rate"),
        (r#"{"seats": 2, "config": {"ticks": 13}}"#, 500, "planted in setup"),
    ] {
        let answer = rig.ask("POST", "/matches", order);
        assert!(answer.0 == status && answer.1.contains(cause), "{order}: {answer:?}");
    }
    assert_eq!(std::fs::read_dir(rig.folder.path().join("matches")).unwrap().count(), 0);
    assert_eq!(rig.ask("GET", "/readyz", "").0, 200);
}

#[test]
fn a_full_server_is_not_ready_until_a_match_has_ended() {
    let rig = rig("--capacity 1");
    let id = rig.bots(2, 60).remove(0).id;
    assert_eq!(rig.ask("GET", "/readyz", ""), (503, "this server is full".to_owned()));
    assert_eq!(rig.ask("POST", "/matches", &order(2, 60).to_string()).0, 503);
    assert_eq!(rig.ask("DELETE", &format!("/matches/{id}"), "").0, 202);
    assert_eq!(rig.report(&id)["state"], "stopped");
    assert_eq!(rig.ask("GET", "/readyz", "").0, 200);
}

#[test]
fn a_token_opens_only_its_own_match() {
    let rig = rig("");
    let [mut one, other] = [0, 1].map(|_| rig.control.order(&order(1, 60)).unwrap());
    one["tokens"] = other["tokens"].clone();
    let (mut bots, since) = (Bot::all(&Brittle, &one).unwrap(), Instant::now());
    _ = play(&mut bots, |_| since.elapsed() < Duration::from_secs(1));
    assert_eq!((bots[0].tick(), &rig.status(&bots[0].id)["state"]), (0, &json!("waiting")));
}

#[test]
fn a_connection_that_is_idle_or_trickles_is_closed() {
    let rig = rig("");
    let head = format!("POST /matches HTTP/1.1\r\nAuthorization: Bearer {KEY}\r\n");
    let body = format!("{head}Content-Length: 9999\r\n\r\n");
    let mut calls = ["", "GET /healthz HTTP/1.1\r\n\r\n", &head, &body].map(|start| {
        let mut call = TcpStream::connect(rig.server.control_address()).unwrap();
        call.write_all(start.as_bytes()).unwrap();
        call.set_nonblocking(true).unwrap();
        call
    });
    let is_closed = |call: &mut TcpStream| {
        !call
            .read_to_end(&mut Vec::new())
            .is_err_and(|it| it.kind() == std::io::ErrorKind::WouldBlock)
    };
    until(|| {
        calls[2..].iter_mut().for_each(|call| _ = call.write(b"x"));
        calls.iter_mut().all(is_closed).then_some(())
    });
}

#[test]
fn a_drained_server_completes_the_answer_that_it_has_begun() {
    // More than the sockets hold.
    const BYTES: usize = 32 << 20;
    let (rig, id) = (rig(""), "0123456789abcdef");
    let replay = std::fs::File::create(rig.folder.path().join(format!("matches/{id}.replay")));
    replay.unwrap().set_len(BYTES as u64).unwrap();
    let mut call = TcpStream::connect(rig.server.control_address()).unwrap();
    write!(call, "GET /matches/{id}/replay HTTP/1.1\r\nAuthorization: Bearer {KEY}\r\n\r\n")
        .unwrap();
    call.read_exact(&mut [0]).unwrap();
    rig.server.drain();
    until(|| TcpStream::connect(rig.server.control_address()).err());
    assert!(call.read_to_end(&mut Vec::new()).unwrap() > BYTES);
}

#[test]
fn a_server_is_not_ready_while_its_folder_takes_no_write() {
    let rig = rig("");
    let folder = rig.folder.path().join("matches");
    std::fs::remove_dir(&folder).unwrap();
    assert_eq!(rig.ask("POST", "/matches", &order(2, 60).to_string()).0, 503);
    assert_eq!(["/readyz", "/healthz"].map(|path| rig.ask("GET", path, "").0), [503, 200]);
    assert!(rig.ask("GET", "/metrics", "").1.contains("retick_archive_failures_total 1\n"));
    std::fs::create_dir(&folder).unwrap();
    assert_eq!(rig.ask("GET", "/readyz", "").0, 200);
}

#[test]
fn a_setting_with_which_nobody_could_play_is_refused() {
    let is_taken = |flag, value| Options::try_parse_from(["server", flag, value]).is_ok();
    for host in ["", "eu.example:7000", "udp://eu.example", "eu.example\r", "0.0.0.0", "[::1]"] {
        assert!(!is_taken("--public-host", host), "{host}");
    }
    for host in ["eu-1.example", "192.0.2.7", "2001:db8::7"] {
        assert!(is_taken("--public-host", host), "{host}");
    }
    assert!(!is_taken("--join-s", "0") && !is_taken("--longest-s", "0"));
}

#[test]
fn a_key_is_taken_as_windows_saves_it() {
    let (folder, saved) = (TempDir::new().unwrap(), format!("\u{feff}{KEY}\r\n"));
    let options = options(&folder, "");
    let utf16 = Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(folder.path().join("key"), utf16).unwrap();
    let server = Fleet::new(Brittle).start(options).unwrap();
    let control = Control::new(server.control_address(), &saved);
    assert_eq!(control.call("GET", "/matches", "").unwrap().0, 200);
}

#[test]
fn a_key_that_is_given_for_its_file_is_not_repeated() {
    let folder = TempDir::new().unwrap();
    let mut options = options(&folder, "");
    options.key_file = Some(KEY.into());
    let error = Fleet::new(Brittle).start(options).err().unwrap().to_string();
    assert!(error.contains("--key-file") && !error.contains(KEY), "{error}");
}

#[test]
fn the_capacity_that_is_reported_is_no_more_than_the_ports() {
    assert!(rig("--ports 7000-7007").ask("GET", "/metrics", "").1.contains("retick_capacity 8\n"));
}

#[test]
fn every_refusal_is_explained_in_json() {
    let rig = rig("");
    for (method, path, body, status) in [
        ("GET", "/matches/", "", 404),
        ("GET", "/matches/%ff", "", 404),
        ("PUT", "/matches", "", 405),
        ("POST", "/matches", &" ".repeat((64 << 10) + 1), 413),
    ] {
        let answer = rig.ask(method, path, body);
        let why = serde_json::from_str::<Value>(&answer.1).unwrap_or_default();
        assert!(answer.0 == status && why["error"].is_string(), "{method} {path}: {answer:?}");
    }
}
