//! Words the reasons for which a function is not taken.

/// Why a function cannot be taken, in words that are the same for every function with that cause.
pub type Taken<T> = Result<T, String>;

pub fn invalid<T>(why: &str) -> Taken<T> {
    Err(format!("it is not valid SPIR-V: {why}"))
}

pub fn require(holds: bool, otherwise: &str) -> Taken<()> {
    if holds { Ok(()) } else { invalid(otherwise) }
}

pub fn within_limit(size: usize, limit: usize, unit: &str) -> Taken<()> {
    match size <= limit {
        true => Ok(()),
        false => {
            Err(format!("it is over the limit of {} {unit}", crate::words::count(limit as u64)))
        }
    }
}
