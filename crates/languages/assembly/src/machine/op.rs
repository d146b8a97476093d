//! An instruction as the simulator sees it. Decoding resolves pages and offsets, so an [`Op`] belongs to no machine.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Op {
    pub action: Action,
    /// The register that is written, or stored.
    pub d: Register,
    /// The first source, or the base of an address.
    pub s: Register,
    /// The second source.
    pub t: Register,
    pub conditions: Conditions,
    /// An immediate, an offset from `s`, an absolute address or a trap vector.
    pub value: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Add,
    AddImmediate,
    And,
    AndImmediate,
    Not,
    Load,
    LoadIndirect,
    LoadOffset,
    LoadAddress,
    LoadAddressSettingCodes,
    Store,
    StoreIndirect,
    StoreOffset,
    Branch,
    Jump,
    JumpRegister,
    Call,
    CallRegister,
    AddByte,
    Trap,
    ReturnFromInterrupt,
}

/// An enum, so that indexing the registers needs no bounds check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Register {
    R0,
    R1,
    R2,
    R3,
    R4,
    R5,
    R6,
    R7,
}

/// The condition codes, kept as the value that set them: most are overwritten before a branch looks.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Codes(pub(crate) u16);

/// When a branch is taken. Counting up from x8000 passes the negative words, zero and the positive words, and then
/// wraps around, so each choice among N, Z and P is one run of words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Conditions {
    first: u16,
    count: u16,
}

impl Conditions {
    pub const NEVER: Self = Self { first: 0, count: 0 };
    pub const N: Self = Self { first: 0x8000, count: 0x8000 };
    pub const NZ: Self = Self { first: 0x8000, count: 0x8001 };
    pub const Z: Self = Self { first: 0, count: 1 };
    pub const ZP: Self = Self { first: 0, count: 0x8000 };
    pub const P: Self = Self { first: 1, count: 0x7FFF };
    pub const NP: Self = Self { first: 1, count: 0xFFFF };

    #[inline]
    pub fn hold_for(self, codes: Codes) -> bool {
        codes.0.wrapping_sub(self.first) < self.count
    }
}

impl Op {
    pub(crate) const fn new(action: Action) -> Self {
        Self { action, d: Register::R0, s: Register::R0, t: Register::R0, conditions: Conditions::NEVER, value: 0 }
    }

    pub fn is_return(self) -> bool {
        self.action == Action::JumpRegister && self.s == Register::R7
    }
}

impl Action {
    pub fn is_load(self) -> bool {
        matches!(self, Action::Load | Action::LoadIndirect | Action::LoadOffset)
    }

    pub fn is_store(self) -> bool {
        matches!(self, Action::Store | Action::StoreIndirect | Action::StoreOffset)
    }

    pub fn is_indirect(self) -> bool {
        matches!(self, Action::LoadIndirect | Action::StoreIndirect)
    }

    pub fn is_call(self) -> bool {
        matches!(self, Action::Call | Action::CallRegister)
    }

    /// Whether it can change the PC and nothing else.
    pub fn is_jump(self) -> bool {
        matches!(self, Action::Branch | Action::Jump | Action::JumpRegister)
    }
}

impl Register {
    pub const ALL: [Register; 8] = {
        use Register::*;
        [R0, R1, R2, R3, R4, R5, R6, R7]
    };
}

impl Codes {
    /// The code that is set, as `0bNZP`.
    pub fn bits(self) -> u8 {
        match self.0 as i16 {
            ..0 => 0b100,
            0 => 0b010,
            1.. => 0b001,
        }
    }

    /// Exactly one code is always set, so a word that names none gives Z, and one that names several gives N or P.
    pub(crate) fn from_bits(word: u16) -> Self {
        Self(if word & 0b100 != 0 { u16::MAX } else { word & 0b001 })
    }

    pub fn letter(self) -> char {
        match self.bits() {
            0b100 => 'N',
            0b010 => 'Z',
            _ => 'P',
        }
    }
}
