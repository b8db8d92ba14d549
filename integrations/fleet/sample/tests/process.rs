//! The whole program: its log, its signals and its limits.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use race::client::Control;
use serde_json::{Value, json};
use tempfile::TempDir;

const KEY: &str = "0123456789abcdef0123456789abcdef";

struct Process {
    child: Child,
    log: Option<Lines<BufReader<ChildStderr>>>,
    folder: TempDir,
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Process {
    /// `prelude` is for the shell that becomes the server.
    fn start(prelude: &str) -> Self {
        let (folder, script) =
            (TempDir::new().unwrap(), format!("{prelude}\nexec \"$0\" --control 127.0.0.1:0"));
        let mut child = Command::new("/bin/sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_race-server")])
            .env_clear()
            .env("RETICK_FLEET_KEY", KEY)
            .current_dir(&folder)
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Self { log: child.stderr.take().map(|log| BufReader::new(log).lines()), child, folder }
    }

    fn next_line(&mut self) -> Value {
        let line = self.log.as_mut().unwrap().next().expect("the log ended");
        serde_json::from_str(&line.unwrap()).unwrap()
    }

    fn await_line(&mut self, message: &str) -> Value {
        std::iter::repeat_with(|| self.next_line()).find(|it| it["message"] == message).unwrap()
    }

    fn address(&mut self) -> String {
        self.await_line("serving")["control"].as_str().unwrap().to_owned()
    }

    fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
    }

    fn exit_code(&mut self) -> Option<i32> {
        until(|| self.child.try_wait().unwrap()).code()
    }

    fn kept(&self, id: &str) -> std::path::PathBuf {
        self.folder.path().join(format!("matches/{id}.json"))
    }
}

#[track_caller]
fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let since = Instant::now();
    loop {
        match found() {
            Some(found) => return found,
            None => assert!(since.elapsed() < Duration::from_secs(30), "it never happened"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn order(control: &Control) -> String {
    let tickets = control.order(&json!({ "seats": 2, "config": { "ticks": 60 } })).unwrap();
    tickets["id"].as_str().unwrap().to_owned()
}

fn stop(control: &Control, id: &str) {
    assert_eq!(control.call("DELETE", &format!("/matches/{id}"), "").unwrap().0, 202);
}

#[test]
fn a_server_outlives_the_reader_of_its_log() {
    let mut server = Process::start("");
    let control = Control::new(server.address(), KEY);
    server.log = None;
    let id = order(&control);
    stop(&control, &id);
    server.terminate();
    assert_eq!(server.exit_code(), Some(0));
    assert!(server.kept(&id).exists());
}

/// A sidecar that gives its `GameServer`, in that state, for every call.
fn sidecar(state: Arc<Mutex<&'static str>>) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut call in listener.incoming().flatten() {
            let (state, ports) =
                (*state.lock().unwrap(), json!([{ "name": format!("udp-{udp}"), "port": udp }]));
            let body =
                json!({ "status": { "state": state, "address": "127.0.0.1", "ports": ports } });
            _ = call.read(&mut [0; 1024]);
            _ = write!(call, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}");
            _ = call.shutdown(std::net::Shutdown::Write);
            _ = call.read_to_end(&mut Vec::new());
        }
    });
    port
}

#[test]
fn only_a_second_signal_stops_matches_even_if_agones_began_the_drain() {
    let state = Arc::new(Mutex::new("Allocated"));
    let mut server =
        Process::start(&format!("export AGONES_SDK_HTTP_PORT={}", sidecar(state.clone())));
    let control = Control::new(server.address(), KEY);
    let await_readiness = |answer: &str| {
        until(|| {
            (control.call("GET", "/readyz", "").unwrap().1 == answer.as_bytes()).then_some(())
        });
    };
    await_readiness("ok");
    let id = order(&control);
    *state.lock().unwrap() = "Shutdown";
    await_readiness("this server is draining");

    server.terminate();
    assert_eq!(server.await_line("draining")["matches"], 1);
    assert!(!server.kept(&id).exists());
    server.terminate();
    assert_eq!(server.await_line("ended")["state"], "stopped");
    assert_eq!(server.exit_code(), Some(0));
}

#[test]
fn a_signal_drains_a_server_that_has_only_just_started() {
    for _ in 0..20 {
        // The shell is waiting already, so the signal follows the line at once.
        let mut server = Process::start("");
        let kill = format!("read line; kill -TERM {}", server.child.id());
        let mut shell =
            Command::new("/bin/sh").args(["-c", &kill]).stdin(Stdio::piped()).spawn().unwrap();
        server.address();
        shell.wait().unwrap();
        assert_eq!(server.exit_code(), Some(0));
    }
}

#[test]
fn idle_connections_leave_descriptors_for_matches() {
    let mut server = Process::start("ulimit -n 300");
    let address = server.address();
    let control = Control::new(&address, KEY);
    order(&control);
    let _idle: Vec<_> = (0..320).map(|_| TcpStream::connect(&address).unwrap()).collect();
    for _ in 0..5 {
        order(&control);
    }
}

#[test]
fn a_server_does_not_start_on_a_full_disk() {
    let mut server = Process::start("trap '' XFSZ; ulimit -f 0");
    assert_eq!(server.next_line()["message"], "cannot serve");
    assert_eq!(server.exit_code(), Some(2));
}

#[test]
fn a_result_that_cannot_be_kept_is_logged_whole_as_an_error() {
    let mut server = Process::start("");
    let control = Control::new(server.address(), KEY);
    let id = order(&control);
    std::fs::create_dir(server.kept(&id)).unwrap();
    stop(&control, &id);
    let line = server.await_line("cannot keep the result");
    let report: Value = serde_json::from_str(line["report"].as_str().unwrap()).unwrap();
    assert_eq!((&line["level"], &report["state"]), (&json!("ERROR"), &json!("stopped")));
    assert!(!server.kept(&id).with_extension("partial").exists());
    until(|| (control.call("GET", &format!("/matches/{id}"), "").unwrap().0 == 500).then_some(()));
}
