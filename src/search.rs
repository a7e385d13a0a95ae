//! Holds bisection, for every search that halves an interval or a list.

use std::ops::Range;

/// The first of a range for which a test holds, given that it then holds for the rest. The range's
/// end if there is none.
pub fn first_where<E>(
    range: Range<usize>,
    mut test: impl FnMut(usize) -> Result<bool, E>,
) -> Result<usize, E> {
    let Range { start: mut low, end: mut high } = range;
    while low < high {
        let middle = low.midpoint(high);
        if test(middle)? { high = middle } else { low = middle + 1 }
    }
    Ok(low)
}

pub fn halves<T>(items: &[T]) -> [&[T]; 2] {
    items.split_at(items.len() / 2).into()
}
