//! From the bytes of a file that a person or a shell wrote to its text.

use std::borrow::Cow;
use std::path::Path;

use crate::Error;

/// Bytes are UTF-8 unless a byte-order mark says UTF-16, which is what `>` writes in Windows
/// PowerShell. The mark is dropped, and what does not decode becomes U+FFFD, which does no harm in
/// a comment.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub(crate) fn read(file: &Path) -> Result<String, Error> {
    Ok(decode(&std::fs::read(file).map_err(Error::about(file))?).into_owned())
}
