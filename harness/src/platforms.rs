//! The golden scenes on other targets, side by side.

use std::env::{self, consts};
use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::golden::Golden;

#[derive(Serialize, Deserialize)]
pub(crate) struct Target {
    target: String,
    /// Whether its speeds are an emulator's, and say nothing of the real machine.
    emulated: bool,
    /// Where it ran.
    machine: String,
    #[serde(flatten)]
    golden: Golden,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Platforms {
    pub ok: bool,
    targets: Vec<Target>,
}

/// Neither 32-bit x86 on x86-64 nor WebAssembly, which is compiled for the host, is emulated.
fn is_emulated(target: &str) -> bool {
    let arch = target.split('-').next().unwrap_or_default();
    let is_x86 = arch.starts_with('i') && arch.ends_with("86") && consts::ARCH.starts_with("x86");
    let is_native = arch.starts_with(consts::ARCH) || is_x86 || arch.starts_with("wasm");
    !is_native || target.contains("windows") != cfg!(windows) && !arch.starts_with("wasm")
}

impl Target {
    pub fn here(golden: Golden, machine: &str) -> Self {
        let target = format!("{}-{}", consts::ARCH, consts::OS);
        Self { target, emulated: false, machine: machine.to_owned(), golden }
    }

    /// Has cargo build this same program for `target` and run it, with the runner that cargo is set
    /// up with.
    pub fn build_and_run(target: &str, profile: &str, machine: &str) -> Result<Self, Error> {
        let program = env::current_exe().map_err(Error::new)?;
        let is_example = program.parent().is_some_and(|folder| folder.ends_with("examples"));
        let mut cargo = Command::new("cargo");
        cargo.args(["run", "--quiet", "--profile", profile, "--target", target]);
        cargo.arg(if is_example { "--example" } else { "--bin" }).args(program.file_stem());
        if let Some(package) = env::var_os("CARGO_MANIFEST_PATH") {
            cargo.arg("--manifest-path").arg(package);
        }
        let output = cargo
            .args(["--", "golden", "--json"])
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output();
        let output = output.map_err(|error| Error::new(format!("cannot start cargo: {error}")))?;
        let golden = serde_json::from_slice(&output.stdout).map_err(|_| {
            let runner = format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace(['-', '.'], "_"));
            Error::new(format!(
                "{target} did not build or run ({}). Call this in the project's folder, after `rustup target add \
                 {target}`, with a linker for it and, if this machine cannot run it, an emulator in {runner}",
                output.status
            ))
        })?;
        let note =
            if profile == "release" { String::new() } else { format!(" ({profile} profile)") };
        Ok(Self {
            target: target.to_owned(),
            emulated: is_emulated(target),
            machine: format!("{machine}{note}"),
            golden,
        })
    }

    /// Reads what `platforms --json` printed on any machine.
    pub fn load(file: &Path) -> Result<Vec<Self>, Error> {
        let saved = serde_json::from_str::<Platforms>(&crate::text::read(file)?);
        let not_ours = |error| {
            Error::new(format!("this is not the output of `platforms --json`: {error}"))
                .in_file(file)
        };
        Ok(saved.map_err(not_ours)?.targets)
    }

    /// With no pins, targets are held only against each other.
    fn breaks_a_pin(&self) -> bool {
        self.golden.has_pins() && !self.golden.ok
    }

    fn hash_of(&self, scene: &str) -> Option<&str> {
        self.golden.scenes.iter().find(|found| found.name == scene).map(|found| found.hash.as_str())
    }
}

impl Platforms {
    pub fn new(targets: Vec<Target>) -> Self {
        let all = Self { ok: false, targets };
        let has_results = !all.scenes().is_empty();
        Self {
            ok: has_results
                && all.targets.iter().all(|target| !target.breaks_a_pin())
                && all.disagreements().is_empty(),
            ..all
        }
    }

    fn scenes(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for scene in self.targets.iter().flat_map(|target| &target.golden.scenes) {
            if !names.contains(&scene.name.as_str()) {
                names.push(&scene.name);
            }
        }
        names
    }

    /// Each hash that is not the first target's.
    fn disagreements(&self) -> Vec<String> {
        let pairs = self
            .scenes()
            .into_iter()
            .flat_map(|scene| self.targets.iter().map(move |other| (scene, other)));
        let differing =
            pairs.filter(|(scene, other)| other.hash_of(scene) != self.targets[0].hash_of(scene));
        let sentence = |(scene, other): (&str, &Target)| {
            let [ours, theirs] =
                [other, &self.targets[0]].map(|target| target.hash_of(scene).unwrap_or("nothing"));
            format!(
                "{scene} gives {ours} on {} but {theirs} on {}",
                other.target, self.targets[0].target
            )
        };
        differing.map(sentence).collect()
    }
}

impl fmt::Display for Platforms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut headings = vec!["ticks/s".to_owned(), "hash".to_owned()];
        for (number, result @ Target { target, emulated, machine, golden }) in
            (1..).zip(&self.targets)
        {
            let kernel =
                golden.kernel.as_ref().map(|kernel| format!(", {kernel}")).unwrap_or_default();
            let notes = [(*emulated, ", emulated"), (result.breaks_a_pin(), ", NOT AS PINNED")]
                .map(|note| if note.0 { note.1 } else { "" });
            writeln!(f, "[{number}] {target} on {machine}{kernel}{}", notes.concat())?;
            headings.push(format!("[{number}]{}", if *emulated { " emulated" } else { "" }));
        }
        let rows = self.scenes().into_iter().map(|scene| {
            let hash = self.targets[0].hash_of(scene);
            let speeds = self.targets.iter().map(|target| {
                match target.golden.scenes.iter().find(|found| found.name == scene) {
                    Some(found) if Some(found.hash.as_str()) == hash => {
                        found.ticks_per_s.to_string()
                    }
                    _ => "DIFFERS".to_owned(),
                }
            });
            [scene, hash.unwrap_or_default()].map(str::to_owned).into_iter().chain(speeds).collect()
        });
        writeln!(f, "\n{}", crate::table::aligned(&headings, rows))?;
        self.disagreements().iter().try_for_each(|sentence| writeln!(f, "{sentence}"))?;
        f.write_str(if self.ok { "ok: every target gives the same hashes" } else { "FAILED" })
    }
}
