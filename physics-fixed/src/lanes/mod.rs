//! Eight 32-bit integers at a time: the one type that every vector kernel is written over.
//!
//! A kernel implements [`Kernel`] and is run by a [`Backend`]. All that it calls with lanes must be
//! `#[inline(always)]` and not a closure, or it is compiled without the vector instructions.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod kernel;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod scalar;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod simd128;
#[cfg(test)]
mod tests;

pub(crate) use kernel::{Kernel, Lanes, Quad, Row, WIDTH};

/// The instructions that the kernels run on. Every back end gives the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// AVX-512, AVX2, NEON or wasm simd128 where the machine has it, and otherwise
    /// [`Backend::Scalar`].
    #[default]
    Fastest,
    /// As [`Backend::Fastest`], but never AVX-512, which slows the clock of some older processors.
    Narrow,
    /// Plain integer code.
    Scalar,
    /// Plain integer code that counts each overflow, for tests: see [`Backend::take_overflows`].
    Counting,
}

impl Backend {
    /// What runs on this machine: `avx512`, `avx2`, `neon`, `simd128`, `scalar` or `counting`.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Fastest if avx512::is_available() => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Fastest | Self::Narrow if avx2::is_available() => "avx2",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Self::Fastest | Self::Narrow => "neon",
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Self::Fastest | Self::Narrow => "simd128",
            Self::Counting => "counting",
            _ => "scalar",
        }
    }

    /// The overflows that [`Backend::Counting`] has met on this thread since the last call.
    pub fn take_overflows() -> u64 {
        scalar::take_overflows()
    }

    #[inline]
    pub(crate) fn run(self, kernel: impl Kernel) {
        #[cfg(target_arch = "x86_64")]
        if self == Self::Fastest && avx512::is_available() {
            return avx512::run(kernel);
        }
        self.run_narrow(kernel);
    }

    /// For a kernel that multiplies nothing, and so gains nothing from AVX-512.
    #[inline]
    pub(crate) fn run_narrow(self, kernel: impl Kernel) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Fastest | Self::Narrow if avx2::is_available() => avx2::run(kernel),
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Self::Fastest | Self::Narrow => kernel.run::<neon::Neon>(),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Self::Fastest | Self::Narrow => kernel.run::<simd128::Simd128>(),
            Self::Counting => scalar::run::<true>(kernel),
            // A debug build always counts, which saves compiling each kernel once more.
            _ => scalar::run::<{ cfg!(debug_assertions) }>(kernel),
        }
    }
}
