//! Environment variables select a driver's compiler. Drivers read them once, as they load.

use crate::words::words;

words! {
    /// RADV's back end.
    pub enum Backend { Aco, Llvm }
}

/// Variables to set, or with `None` to remove.
pub type EnvVars = Vec<(&'static str, Option<String>)>;
