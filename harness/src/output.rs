//! The files that a command writes. It claims them all first, which touches nothing, and makes each
//! only once it has something to put in it.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::Error;

const EXISTS: &str = "the file exists: name another, or add --force to replace it";

/// The claims of one call.
pub(crate) struct Claims {
    may_replace: bool,
    /// What the call reads or has claimed. Not even `--force` replaces those.
    in_use: Vec<PathBuf>,
}

/// A file that may be written.
pub(crate) struct Output {
    pub path: PathBuf,
    may_replace: bool,
}

/// One spelling for each file, whether or not it exists yet.
fn identity(path: &Path) -> PathBuf {
    let in_its_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_its_folder).unwrap_or_else(|| path.to_owned())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Checks that `folder` is one, or can be made.
pub(crate) fn check_folder(folder: &Path) -> Result<(), Error> {
    match folder.ancestors().find(|path| path.exists()) {
        Some(file) if !file.is_dir() => Err(Error::new("this is not a folder").in_file(file)),
        _ => Ok(()),
    }
}

pub(crate) fn make_folder(folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::about(folder))
}

impl Claims {
    pub fn new(may_replace: bool, inputs: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { may_replace, in_use: inputs.into_iter().map(|path| identity(&path)).collect() }
    }

    /// Claims a file in a folder that is there.
    pub fn file(&mut self, path: PathBuf) -> Result<Output, Error> {
        if !folder_of(&path).is_dir() {
            return Err(Error::new("there is no such folder").in_file(folder_of(&path)));
        }
        self.claim(path)
    }

    /// Claims a file in a folder that the command will make.
    pub fn file_in(&mut self, folder: &Path, name: &str) -> Result<Output, Error> {
        check_folder(folder)?;
        self.claim(folder.join(name))
    }

    fn is_in_use(&self, path: &Path) -> bool {
        // A hard link has a name of its own. Only plain files are opened to tell, as a pipe would
        // block.
        let is_linked = |used: &PathBuf| {
            used.is_file() && path.is_file() && same_file::is_same_file(used, path).unwrap_or(false)
        };
        self.in_use.contains(&identity(path)) || self.in_use.iter().any(is_linked)
    }

    fn claim(&mut self, path: PathBuf) -> Result<Output, Error> {
        let refusal = if path.is_dir() {
            "this is a folder: name a file"
        } else if self.is_in_use(&path) {
            "this call already reads or writes that file: name another"
        } else if !self.may_replace && path.symlink_metadata().is_ok() {
            EXISTS
        } else {
            self.in_use.push(identity(&path));
            return Ok(Output { path, may_replace: self.may_replace });
        };
        Err(Error::new(refusal).in_file(&path))
    }
}

impl Output {
    /// It still refuses a file that has appeared since the claim.
    pub fn create(&self) -> Result<File, Error> {
        let file =
            if self.may_replace { File::create(&self.path) } else { File::create_new(&self.path) };
        file.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Error::new(EXISTS).in_file(&self.path),
            _ => Error::about(&self.path)(error),
        })
    }

    pub fn write(&self, contents: impl AsRef<[u8]>) -> Result<(), Error> {
        self.create()?.write_all(contents.as_ref()).map_err(Error::about(&self.path))
    }
}
