//! The whole program: its log, its signals and its limits.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};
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
