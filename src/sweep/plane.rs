//! Reads one lane of a block's results, where possible without copying it.

use crate::eval::Column;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// One lane of a block's results: the low words, and the high ones of a 64-bit type.
#[derive(Clone, Copy)]
pub struct Plane<'a>(pub &'a [u32], &'a [u32]);

impl<'a> Plane<'a> {
    pub fn of(column: &'a Column, count: usize) -> Self {
        Self(&column.low[..count], &column.high[..count.min(column.high.len())])
    }

    /// 32-bit results are read where they lie, and the others by way of `spare`.
    pub fn read(
        output: &'a [u8],
        width: u32,
        first: usize,
        count: usize,
        spare: &'a mut Column,
    ) -> Self {
        let size = width as usize / 8;
        let bytes = &output[first * size..][..count * size];
        match width {
            32 => return Self(bytemuck::cast_slice(bytes), &[]),
            16 => {
                for (word, &half) in spare.low.iter_mut().zip(bytemuck::cast_slice::<_, u16>(bytes))
                {
                    *word = half.into();
                }
            }
            _ => {
                for (at, &bits) in bytes.as_chunks().0.iter().enumerate() {
                    spare.set(at, u64::from_le_bytes(bits));
                }
            }
        }
        Self::of(spare, count)
    }

    #[inline]
    pub fn get(self, at: usize) -> u64 {
        u64::from(self.0[at]) | self.1.get(at).map_or(0, |&high| u64::from(high) << 32)
    }

    /// Whether some low word is the first of `words`, or some high word the second.
    pub fn holds(self, words: [u32; 2]) -> bool {
        holds(self.0, words[0]) || holds(self.1, words[1])
    }

    pub fn equals(self, other: Self) -> bool {
        self.0 == other.0 && self.1 == other.1
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn holds(words: &[u32], wanted: u32) -> bool {
    // No early exit, so that it vectorises.
    words.iter().fold(false, |found, &word| found | (word == wanted))
}

pub fn digest(block: u64, planes: &[Plane]) -> u64 {
    let words =
        planes.iter().flat_map(|plane| [plane.0, plane.1]).filter(|words| !words.is_empty());
    words.fold(block, |seed, words| xxh3_64_with_seed(bytemuck::cast_slice(words), seed))
}
