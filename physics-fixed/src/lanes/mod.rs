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
        match self.pick(false) {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2(_) | Instructions::SparseAvx2(_) => "avx2",
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Instructions::Neon => "neon",
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Instructions::Simd128 => "simd128",
            Instructions::Scalar => "scalar",
            Instructions::Counting => "counting",
        }
    }

    /// The overflows that [`Backend::Counting`] has met on this thread since the last call.
    pub fn take_overflows() -> u64 {
        scalar::take_overflows()
    }

    /// With `is_sparse`, the odd lanes are all blank, and may be left undone.
    #[inline]
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(crate) fn pick(self, is_sparse: bool) -> Instructions {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Fastest if let Some(found) = avx512::detect() => Instructions::Avx512(found),
            #[cfg(target_arch = "x86_64")]
            Self::Fastest | Self::Narrow if let Some(found) = avx2::detect() => {
                if is_sparse {
                    Instructions::SparseAvx2(found)
                } else {
                    Instructions::Avx2(found)
                }
            }
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Self::Fastest | Self::Narrow => Instructions::Neon,
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Self::Fastest | Self::Narrow => Instructions::Simd128,
            Self::Counting => Instructions::Counting,
            _ => Instructions::Scalar,
        }
    }
}

/// What a [`Backend`] comes to on this machine.
#[derive(Clone, Copy)]
pub(crate) enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Detected),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Detected),
    #[cfg(target_arch = "x86_64")]
    SparseAvx2(avx2::Detected),
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    Neon,
    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    Simd128,
    Scalar,
    Counting,
}

impl Instructions {
    #[inline]
    pub fn run(self, kernel: impl Kernel) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(found) => avx512::run(found, kernel),
            #[cfg(target_arch = "x86_64")]
            Self::SparseAvx2(found) => avx2::run::<true>(found, kernel),
            _ => self.run_narrow(kernel),
        }
    }

    /// For a kernel that multiplies nothing, and so is not worth compiling for any more back ends.
    #[inline]
    pub fn run_narrow(self, kernel: impl Kernel) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(found) | Self::SparseAvx2(found) => avx2::run::<false>(found, kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) if let Some(found) = avx2::detect() => {
                avx2::run::<false>(found, kernel)
            }
            #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
            Self::Neon => kernel.run::<neon::Neon>(),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Self::Simd128 => kernel.run::<simd128::Simd128>(),
            Self::Counting => scalar::run::<true>(kernel),
            // A debug build always counts, which saves compiling each kernel once more.
            _ => scalar::run::<{ cfg!(debug_assertions) }>(kernel),
        }
    }
}
