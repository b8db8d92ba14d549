//! What every function does at the boundary: checks pointers, stops panics, and keeps the last
//! error's message.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use retick_host::{Error, ErrorKind};

use crate::RetickResult;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

pub(crate) struct Failure(RetickResult, String);

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// It allocates nothing, as it comes on every frame.
pub(crate) const ABSENT: Failure = Failure(RetickResult::Absent, String::new());

pub(crate) fn failure(code: RetickResult, message: impl Display) -> Failure {
    Failure(code, message.to_string())
}

pub(crate) fn invalid(message: impl Display) -> Failure {
    failure(RetickResult::Invalid, message)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error.kind() {
            ErrorKind::Invalid => RetickResult::Invalid,
            ErrorKind::Refused => RetickResult::Refused,
            ErrorKind::Io => RetickResult::Io,
            ErrorKind::Fatal => RetickResult::Fatal,
            ErrorKind::Mismatch => RetickResult::Mismatch,
        };
        failure(code, error)
    }
}

/// Runs the body of an exported function.
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> RetickResult {
    // A panic poisons the lock of its session, so nothing broken is used again.
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(failure(
            RetickResult::Panicked,
            format_args!("panicked: {}", text.unwrap_or("no message")),
        ))
    });
    let Err(Failure(code, message)) = outcome else { return RetickResult::Ok };
    if code != RetickResult::Absent {
        // It is gone if the thread is ending.
        _ = MESSAGE.try_with(|last| {
            last.replace(CString::new(message.replace('\0', " ")).unwrap_or_default())
        });
    }
    code
}

pub(crate) fn last_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub(crate) fn not_null<T>(name: &str, pointer: *const T) -> Outcome {
    match pointer {
        _ if pointer.is_null() => {
            Err(failure(RetickResult::NullPointer, format_args!("{name} is null")))
        }
        _ if !pointer.is_aligned() => {
            Err(invalid(format_args!("{name} is not aligned for its type")))
        }
        _ => Ok(()),
    }
}

/// The caller's array. An empty one may be null.
///
/// # Safety
/// If it is not null, it has `len` items, and they do not change during the call.
pub(crate) unsafe fn items<'a, T>(name: &str, pointer: *const T, len: usize) -> Outcome<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    not_null(name, pointer)?;
    if len > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format_args!("{name} cannot have {len} items")));
    }
    // SAFETY: it is aligned, and the caller vouches for the rest.
    Ok(unsafe { std::slice::from_raw_parts(pointer, len) })
}

/// # Safety
/// If it is not null, it ends in a zero, and does not change during the call.
pub(crate) unsafe fn text<'a>(name: &str, pointer: *const c_char) -> Outcome<&'a str> {
    not_null(name, pointer)?;
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(pointer) }
        .to_str()
        .map_err(|_| invalid(format_args!("{name} is not UTF-8")))
}

/// The caller's room for results. It may be uninitialised, so no reference to it is made.
pub(crate) struct Out<T> {
    name: &'static str,
    pointer: *mut T,
    capacity: usize,
}

impl<T: Copy> Out<T> {
    /// # Safety
    /// If it is not null, it has room for one.
    pub unsafe fn one(name: &'static str, pointer: *mut T) -> Outcome<Self> {
        // SAFETY: passed on.
        unsafe { Self::many(name, pointer, 1) }
    }

    /// # Safety
    /// If it is not null, it has room for `capacity`.
    pub unsafe fn many(name: &'static str, pointer: *mut T, capacity: usize) -> Outcome<Self> {
        if capacity > 0 {
            not_null(name, pointer)?;
        }
        Ok(Self { name, pointer, capacity })
    }

    pub fn require(&self, len: usize) -> Outcome {
        let Self { name, capacity, .. } = *self;
        if len > capacity {
            return Err(failure(
                RetickResult::ShortBuffer,
                format_args!("{name} holds {capacity}, and needs {len}"),
            ));
        }
        Ok(())
    }

    pub fn put(&self, value: T) -> Outcome {
        self.put_at(0, &[value])
    }

    pub fn put_at(&self, start: usize, values: &[T]) -> Outcome {
        self.require(start + values.len())?;
        if !values.is_empty() {
            // SAFETY: the room is there and aligned, and `values` are the library's own.
            unsafe {
                self.pointer.add(start).copy_from_nonoverlapping(values.as_ptr(), values.len())
            };
        }
        Ok(())
    }
}
