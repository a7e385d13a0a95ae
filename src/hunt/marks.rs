//! Defines what a step of LLVM IR may say beyond its operation: flags, a branch, and promises about
//! the function's parameters.

use crate::ir::Flags;

bitflags::bitflags! {
    /// Shrinking drops them one by one, so those that are left are what a fault needs.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u32 {
        const NSZ = 1;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const CONTRACT = 1 << 3;
        const ARCP = 1 << 4;
        const REASSOC = 1 << 5;
        const AFN = 1 << 6;
        const NSW = 1 << 7;
        const NUW = 1 << 8;
        const EXACT = 1 << 9;
        /// A select is written as a branch and a phi.
        const BRANCH = 1 << 10;
        /// The parameters that it reads have `nofpclass` for this class.
        const NONAN = 1 << 11;
        const NOINF = 1 << 12;
        const NOZERO = 1 << 13;
        const NOSUB = 1 << 14;
        /// They are uniform.
        const INREG = 1 << 15;
        /// The function is a kernel, which stores its result.
        const KERNEL = 1 << 16;
        /// The same, and each work-item loads operands of its own.
        const LOADED = 1 << 17;
    }
}

impl Marks {
    pub const FAST_MATH: Self = Self::from_bits_retain(Self::NSW.bits() - 1);
    pub const WRAPPING: Self = Self::NSW.union(Self::NUW);
    pub const KERNELS: Self = Self::KERNEL.union(Self::LOADED);
    /// Each with LLVM's name and mask for its classes.
    pub const PROMISES: [(Self, &str, u16); 4] = [
        (Self::NONAN, "nan", 0x003),
        (Self::NOINF, "inf", 0x204),
        (Self::NOZERO, "zero", 0x060),
        (Self::NOSUB, "sub", 0x090),
    ];

    pub fn promises() -> Self {
        Self::PROMISES.iter().map(|promise| promise.0).collect()
    }

    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_lowercase())
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::from_name(&name.to_uppercase())
    }

    /// Those that an instruction carries.
    pub fn flags(self) -> Flags {
        self.iter_names().filter_map(|(name, _)| Flags::from_name(name)).collect()
    }

    pub fn of_flags(flags: Flags) -> Self {
        let is_excluded = |mask| flags.excluded_classes() & mask == mask;
        let promises = Self::PROMISES.iter().filter(|promise| is_excluded(promise.2));
        let own = flags.iter_names().filter_map(|(name, _)| Self::from_name(name));
        own.chain(promises.map(|promise| promise.0)).collect()
    }
}
