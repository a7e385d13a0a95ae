//! What selects a driver's compiler. Drivers read it from the environment, once, as they load.

use crate::words::words;

words! {
    /// RADV's back end.
    pub enum Backend { Aco, Llvm }
}

/// Variables to set, or with `None` to remove.
pub type Environment = Vec<(&'static str, Option<String>)>;
