//! Turns one instruction's fields into bytes.

use super::opcodes::{Family, Opcode, Traits};

/// An instruction in the manuals' terms. Registers have their numbers within their own class.
#[derive(Clone, Copy, Debug)]
pub struct Fields {
    pub opcode: Opcode,
    /// The operand size or the vector length, in bytes.
    pub size: u8,
    pub reg: u8,
    pub vvvv: u8,
    pub rm: Operand,
    pub immediate: Option<i32>,
    /// The mask register, or 0 for none.
    pub mask: u8,
    /// Lanes that the mask leaves out become zero.
    pub zeroing: bool,
}

impl Fields {
    pub fn new(opcode: Opcode, size: u8, reg: u8, rm: Operand) -> Fields {
        Fields { opcode, size, reg, vvvv: 0, rm, immediate: None, mask: 0, zeroing: false }
    }

    /// For an opcode that has a digit where others have a register.
    pub fn extended(opcode: Opcode, size: u8, rm: Operand, immediate: Option<i32>) -> Fields {
        Fields { immediate, ..Fields::new(opcode, size, opcode.digit, rm) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(u8),
    Memory(Address),
    /// This offset in the constant pool.
    Pool(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: u8,
    /// A general or vector register, and the base-2 logarithm of its scale.
    pub index: Option<(u8, u8)>,
    pub displacement: i32,
    /// One element is read, into every lane.
    pub broadcast: bool,
}

impl Address {
    pub fn at(base: u8, displacement: i32) -> Address {
        Address { base, index: None, displacement, broadcast: false }
    }
}

pub struct Encoder {
    pub code: Vec<u8>,
    /// Where a 32-bit displacement lacks the address of the constant pool, relative to the start of the code.
    pub pool_references: Vec<usize>,
    evex: bool,
}

impl Encoder {
    pub fn new(evex: bool) -> Encoder {
        Encoder { code: Vec::with_capacity(4096), pool_references: Vec::new(), evex }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.code.extend_from_slice(bytes);
    }

    pub fn encode(&mut self, fields: Fields) {
        let Fields { mut opcode, immediate, .. } = fields;
        let mut long_immediate = opcode.family == Family::Integer && !opcode.has(Traits::IMM8);
        if long_immediate && immediate.is_some_and(|value| i8::try_from(value).is_ok()) {
            // Each opcode with a 32-bit immediate has a twin that sign-extends one byte.
            (opcode, long_immediate) = (opcode.plus(2), false);
        }
        let displacement_scale = match opcode.family {
            Family::Integer => self.legacy_prefixes(&fields),
            Family::EvexOnly => self.evex_prefix(&fields),
            Family::Vector if self.evex => self.evex_prefix(&fields),
            Family::Vector | Family::VexOnly | Family::Bmi | Family::MaskOp => self.vex_prefix(&fields),
        };
        self.code.push(opcode.byte);
        let immediate = immediate.map(i32::to_le_bytes);
        let immediate = immediate.as_ref().map_or(&[][..], |bytes| &bytes[..if long_immediate { 4 } else { 1 }]);
        let reg = (fields.reg & 7) << 3;
        match fields.rm {
            Operand::Register(register) => self.code.push(0xc0 | reg | register & 7),
            Operand::Memory(address) => self.address(reg, address, displacement_scale),
            Operand::Pool(offset) => {
                self.code.push(reg | 5);
                self.pool_references.push(self.code.len());
                let end = self.code.len() + 4 + immediate.len();
                self.bytes(&(offset as i32 - end as i32).to_le_bytes());
            }
        }
        self.bytes(immediate);
    }

    /// The prefix functions give the factor of a one-byte displacement, or `None` if one cannot be used.
    fn legacy_prefixes(&mut self, fields: &Fields) -> Option<i32> {
        let opcode = fields.opcode;
        if opcode.prefix != 0 {
            self.code.push(opcode.prefix);
        }
        // Without a REX prefix, the byte registers 4 to 7 would be ah to bh.
        let rex = u8::from(fields.size == 8) << 3 | extension_bits(fields);
        if rex != 0 || opcode.has(Traits::BYTE) {
            self.code.push(0x40 | rex);
        }
        if opcode.map == 1 {
            self.code.push(0x0f);
        }
        Some(1)
    }

    fn vex_prefix(&mut self, fields: &Fields) -> Option<i32> {
        let opcode = fields.opcode;
        let w = opcode.has(Traits::W1) || (opcode.family == Family::Bmi && fields.size == 8);
        let long = if opcode.family == Family::MaskOp { opcode.has(Traits::L1) } else { fields.size == 32 };
        let last = (!fields.vvvv & 15) << 3 | u8::from(long) << 2 | prefix_bits(opcode);
        let inverted = (!extension_bits(fields) & 7) << 5;
        if opcode.map == 1 && !w && inverted & 0x60 == 0x60 {
            self.bytes(&[0xc5, inverted & 0x80 | last]);
        } else {
            self.bytes(&[0xc4, inverted | opcode.map, u8::from(w) << 7 | last]);
        }
        Some(1)
    }

    fn evex_prefix(&mut self, fields: &Fields) -> Option<i32> {
        let opcode = fields.opcode;
        let w = opcode.has(Traits::W1 | Traits::WIDE);
        // The fifth bit of a register in r/m goes where an index's fourth would, and a vector index's where vvvv's would.
        let (mut extension, mut fifth_of_vvvv, mut broadcast) = (extension_bits(fields), fields.vvvv >> 4, false);
        match fields.rm {
            Operand::Register(register) => extension |= register >> 4 << 1,
            Operand::Memory(address) => {
                fifth_of_vvvv |= address.index.map_or(0, |(index, _)| index >> 4);
                broadcast = address.broadcast;
            }
            Operand::Pool(_) => {}
        }
        self.bytes(&[
            0x62,
            (!extension & 7) << 5 | (!fields.reg & 16) | opcode.map,
            u8::from(w) << 7 | (!fields.vvvv & 15) << 3 | 4 | prefix_bits(opcode),
            u8::from(fields.zeroing) << 7
                | (fields.size / 32) << 5
                | u8::from(broadcast) << 4
                | (fifth_of_vvvv ^ 1) << 3
                | fields.mask,
        ]);
        (!opcode.has(Traits::PART)).then_some(if broadcast { 4 << u8::from(w) } else { fields.size.into() })
    }

    fn address(&mut self, reg: u8, Address { base, index, displacement, .. }: Address, scale: Option<i32>) {
        let short =
            scale.filter(|scale| displacement % scale == 0).and_then(|scale| i8::try_from(displacement / scale).ok());
        // With no displacement, the number of rbp and r13 would mean "no base".
        let mode = if displacement == 0 && base & 7 != 5 {
            0
        } else if short.is_some() {
            1
        } else {
            2
        };
        match index {
            Some((index, scale)) => self.bytes(&[mode << 6 | reg | 4, scale << 6 | (index & 7) << 3 | base & 7]),
            // The number of rsp and r12 means "an index follows", so they need one that says "none".
            None if base & 7 == 4 => self.bytes(&[mode << 6 | reg | 4, 0x24]),
            None => self.code.push(mode << 6 | reg | base & 7),
        }
        match (mode, short) {
            (0, _) => {}
            (_, Some(short)) => self.code.push(short as u8),
            (_, None) => self.bytes(&displacement.to_le_bytes()),
        }
    }

    pub fn move_immediate(&mut self, register: u8, value: i64) {
        let (extension, low) = (register >> 3, register & 7);
        if let Ok(value) = u32::try_from(value) {
            self.code
                .extend((extension == 1).then_some(0x41).into_iter().chain([0xb8 | low]).chain(value.to_le_bytes()));
        } else if let Ok(value) = i32::try_from(value) {
            self.code.extend([0x48 | extension, 0xc7, 0xc0 | low].into_iter().chain(value.to_le_bytes()));
        } else {
            self.code.extend([0x48 | extension, 0xb8 | low].into_iter().chain(value.to_le_bytes()));
        }
    }

    /// Pads to a multiple of `alignment` with as few instructions as it can.
    pub fn align(&mut self, alignment: usize) {
        const NOPS: [&[u8]; 8] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while !self.code.len().is_multiple_of(alignment) {
            self.bytes(NOPS[(alignment - self.code.len() % alignment).min(NOPS.len()) - 1]);
        }
    }

    /// Adds to the 32-bit displacement at `at`.
    pub fn patch(&mut self, at: usize, addend: usize) {
        let field = self.code[at..].first_chunk_mut().expect("a displacement was written here");
        *field = i32::from_le_bytes(*field).wrapping_add(addend as i32).to_le_bytes();
    }
}

/// The fourth bits of the register, the index and the base: R, X and B.
fn extension_bits(fields: &Fields) -> u8 {
    let (index, base) = match fields.rm {
        Operand::Register(register) => (0, register),
        Operand::Memory(address) => (address.index.map_or(0, |(index, _)| index), address.base),
        Operand::Pool(_) => (0, 0),
    };
    (fields.reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3
}

fn prefix_bits(opcode: Opcode) -> u8 {
    match opcode.prefix {
        0x66 => 1,
        0xf3 => 2,
        0xf2 => 3,
        _ => 0,
    }
}
