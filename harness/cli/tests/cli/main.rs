//! The `retick` binary, called as a script would call it.

mod faults;
mod files;
mod live;
mod matches;
mod outputs;

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;

struct Finished {
    status: i32,
    out: String,
    err: String,
}

impl Finished {
    fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    fn text(self, status: i32) -> String {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        if status == 2 { self.err } else { self.out }
    }

    #[track_caller]
    fn json(self, status: i32) -> Value {
        let json: Value = serde_json::from_str(&self.text(status)).unwrap();
        assert_eq!(json["ok"], status == 0);
        json
    }
}

/// Where the calls of one test run, and so where their files are. It starts empty.
fn folder() -> PathBuf {
    thread_local!(static FOLDER: PathBuf = {
        let test = std::thread::current().name().unwrap().replace("::", "-");
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(test);
        _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        folder
    });
    FOLDER.with(PathBuf::clone)
}

fn write(name: &str, contents: impl AsRef<[u8]>) {
    let file = folder().join(name);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(file, contents).unwrap();
}

fn exists(name: &str) -> bool {
    folder().join(name).exists()
}

fn read(name: &str) -> Vec<u8> {
    std::fs::read(folder().join(name)).unwrap()
}

fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_retick"));
    command
        .args(line.split_whitespace())
        .current_dir(folder())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn start(line: &str) -> Child {
    command(line).spawn().unwrap()
}

fn retick(line: &str) -> Finished {
    Finished::of(start(line))
}

fn items(json: &Value) -> &[Value] {
    json.as_array().unwrap()
}
