//! Checks the encoder against iced-x86's disassembler, which shares no table or code with it.
//!
//! Every opcode is encoded with many registers and addresses. The disassembler must find the mnemonic that the table
//! names, all the bytes and no more, and every field that was put in.

use fastrand::Rng;
use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

use super::encode::{Address, Encoder, Fields, Operand};
use super::opcodes::*;

const COMPARISONS: &[Opcode] = &[CMPD, CMPQ, CMPUD, CMPUQ, CMPPS, CMPPD, TESTMD, TESTMQ, TESTNMD, TESTNMQ];

/// Which fields an opcode takes. The disassembler rejects a wrong guess here.
struct Syntax {
    /// The operands in the order that they are printed: `r` for reg, `v` for vvvv, `m` for r/m.
    order: &'static str,
    immediate: bool,
    register_rm: bool,
    memory_rm: bool,
    sizes: &'static [u8],
}

fn syntax(opcode: Opcode) -> Syntax {
    let among = |group: &[Opcode]| group.contains(&opcode);
    let gathers = among(&[GATHERDD, GATHERDQ, GATHERQD, GATHERQQ]);
    let scatters = among(&[SCATTERDD, SCATTERDQ, SCATTERQD, SCATTERQQ]);
    let by_constant = among(&[SLLD, SLLQ, SRLD, SRLQ, SRAD, SRAQ, ROLD, ROLQ]);
    let integer_immediate = among(&[ADD_IMM, OR_IMM, AND_IMM, XOR_IMM, CMP_IMM, ROL_IMM, SHL_IMM, SHR_IMM, SAR_IMM]);
    let masked_stores = among(&[MASKMOVPS_STORE, MASKMOVPD_STORE]);
    let stores = among(&[MOV_STORE, MOV_STORE8, MOV_STORE16, TEST, XADD, XCHG, CMPXCHG, KMOV_STORE, MOVUPS_STORE])
        || among(&[MOVUPD_STORE, MOVD_OUT, MOVQ_OUT, MOVDB, MOVDW, EXTRACT128, EXTRACT256, EXTRACTPS, CVTPS2PH]);
    let one_source = among(&[KSHIFTR, KMOV, KMOV_FROM_GENERAL, KMOV_TO_GENERAL, MOVAPS, MOVUPS, MOVUPD, MOVD, MOVQ])
        || among(&[MOVMSKPS, BROADCASTD, BROADCASTQ, BROADCASTD_GENERAL, BROADCASTQ_GENERAL, MOVZXBD, MOVZXWD])
        || among(&[MOVZXDQ, MOVSXDQ, PERMQ, ABSD, ABSQ, LZCNTD, LZCNTQ, SQRTPS, SQRTPD, ROUNDPS, ROUNDPD])
        || ALL.iter().any(|&(other, names)| other == opcode && names.starts_with("vcvt"));
    Syntax {
        order: match opcode.family {
            _ if integer_immediate || among(&[NEG, MUL_WIDE, IMUL_WIDE, DIV, IDIV, SETCC, PREFETCH]) => "m",
            _ if stores || scatters => "mr",
            _ if masked_stores => "mvr",
            _ if by_constant => "vm",
            Family::Bmi => "rmv",
            Family::Integer => "rm",
            _ if one_source || gathers => "rm",
            _ => "rvm",
        },
        immediate: opcode.map == 3 || by_constant || integer_immediate || among(&[IMUL_IMM, SHUFPS, CMPPS, CMPPD]),
        register_rm: !(gathers
            || scatters
            || masked_stores
            || among(&[LEA, PREFETCH, KMOV_STORE, MASKMOVPS, MASKMOVPD])),
        memory_rm: !(by_constant || among(&[MOVMSKPS, BROADCASTD_GENERAL, BROADCASTQ_GENERAL]))
            && (opcode.family != Family::MaskOp || among(&[KMOV, KMOV_STORE])),
        sizes: match opcode.family {
            _ if among(&[MOV_STORE8, MOV_STORE16, SETCC, PREFETCH]) => &[4],
            Family::Integer | Family::Bmi => &[4, 8],
            Family::MaskOp => &[0],
            _ if among(&[MOVD, MOVQ, MOVD_OUT, MOVQ_OUT, EXTRACTPS, INSERTD]) => &[16],
            _ if among(&[EXTRACT256, INSERT256]) => &[64],
            _ if among(&[EXTRACT128, INSERT128, PERMD, PERMQ]) => &[32, 64],
            _ => &[16, 32, 64],
        },
    }
}

fn decode(code: &[u8]) -> Instruction {
    let instruction = Decoder::new(64, code, DecoderOptions::NONE).decode();
    assert!(!instruction.is_invalid() && instruction.len() == code.len(), "{code:02x?} is not one instruction");
    instruction
}

fn number(register: Register) -> u8 {
    assert!(!matches!(register, Register::AH | Register::CH | Register::DH | Register::BH));
    register.full_register().number() as u8
}

/// Encodes and decodes one instruction, and compares the two.
fn check(fields: Fields, evex: bool, mnemonics: &str, syntax: &Syntax) {
    let mut encoder = Encoder::new(evex);
    encoder.encode(fields);
    let decoded = decode(&encoder.code);
    let context = format!("{fields:?} became `{decoded}`");
    let mnemonic = format!("{:?}", decoded.mnemonic()).to_lowercase();
    assert!(mnemonics.split(' ').any(|name| name == mnemonic), "{context}");
    for (index, field) in (0..).zip(syntax.order.chars()) {
        match (field, fields.rm) {
            ('r', _) => assert_eq!(number(decoded.op_register(index)), fields.reg, "{context}"),
            ('v', _) => assert_eq!(number(decoded.op_register(index)), fields.vvvv, "{context}"),
            (_, Operand::Register(register)) => assert_eq!(number(decoded.op_register(index)), register, "{context}"),
            (_, Operand::Pool(offset)) => assert_eq!(decoded.ip_rel_memory_address(), offset.into(), "{context}"),
            (_, Operand::Memory(address)) => {
                let index = Some(decoded.memory_index()).filter(|&index| index != Register::None);
                let found = Address {
                    base: number(decoded.memory_base()),
                    index: index.map(|index| (number(index), decoded.memory_index_scale().ilog2() as u8)),
                    displacement: decoded.memory_displacement32() as i32,
                    broadcast: decoded.is_broadcast(),
                };
                assert_eq!(found, address, "{context}");
            }
        }
    }
    let last = decoded.op_count() - 1;
    match (fields.immediate, decoded.op_kind(last)) {
        (Some(immediate), OpKind::Register) => assert_eq!(i32::from(number(decoded.op_register(last))), immediate >> 4),
        (Some(immediate), _) => assert_eq!(decoded.immediate(last) as i32, immediate, "{context}"),
        (None, _) => {}
    }
    assert_eq!(decoded.op_mask().number() as u8, fields.mask, "{context}");
    assert_eq!(decoded.zeroing_masking(), fields.zeroing, "{context}");
    let registers = (0..decoded.op_count()).map(|index| decoded.op_register(index)).chain([decoded.memory_index()]);
    let widest = registers.filter(|register| register.is_vector_register()).map(Register::size).max();
    if let (Some(widest), Operand::Register(_)) = (widest, fields.rm) {
        assert_eq!(widest, fields.size.into(), "{context}");
    }
}

fn pick<T: Copy>(random: &mut Rng, options: &[T]) -> T {
    options[random.usize(..options.len())]
}

fn random_fields(opcode: Opcode, size: u8, evex: bool, syntax: &Syntax, random: &mut Rng) -> Fields {
    let among = |group: &[Opcode]| group.contains(&opcode);
    let indexed_by_vector = opcode.map == 2 && matches!(opcode.byte, 0x90 | 0x91 | 0xa0 | 0xa1);
    let own = if opcode.family == Family::MaskOp { 8 } else { 16 << u8::from(evex) };
    let reg = match opcode {
        KMOV_TO_GENERAL => random.u8(..16),
        _ if evex && COMPARISONS.contains(&opcode) => random.u8(..8),
        _ if syntax.order.contains('r') => random.u8(..own),
        _ => opcode.digit,
    };
    let general_rm = among(&[MOVD, MOVQ, MOVD_OUT, MOVQ_OUT, EXTRACTPS, INSERTD, KMOV_FROM_GENERAL])
        || among(&[BROADCASTD_GENERAL, BROADCASTQ_GENERAL]);
    // A gather's three vector registers must all differ.
    let index = if indexed_by_vector {
        (reg + 1 + random.u8(..own - 2)) % own
    } else {
        pick(random, &[0, 1, 5, 7, 8, 12, 13, 15])
    };
    let broadcasts = evex && syntax.order != "mr" && !opcode.has(Traits::PART | Traits::NO_BROADCAST);
    let address = Address {
        base: random.u8(..16),
        index: (indexed_by_vector || random.u8(..2) == 0).then(|| (index, random.u8(..4))),
        displacement: pick(random, &[0, 1, 4, -8, 16, 64, 127, 128, -128, -129, 508, 8128, 8192, -8192, i32::MIN]),
        broadcast: broadcasts && random.u8(..3) == 0,
    };
    let rm = match random.u8(..8) {
        kind if !syntax.memory_rm || (syntax.register_rm && kind < 3) => {
            Operand::Register(random.u8(..if general_rm { 16 } else { own }))
        }
        3 if !indexed_by_vector => Operand::Pool(640),
        _ => Operand::Memory(address),
    };
    let immediates: &[i32] = if opcode.family == Family::Integer && !opcode.has(Traits::IMM8) {
        &[1, -128, 128, i32::MIN]
    } else {
        &[0x10, 0x71]
    };
    let maskable = evex && !general_rm && opcode != SADBW;
    let mask = if evex && indexed_by_vector { 1 + random.u8(..7) } else { u8::from(maskable) * random.u8(..8) };
    let writes_vector = syntax.order != "mr" && !indexed_by_vector && !among(COMPARISONS);
    Fields {
        vvvv: if syntax.order.contains('v') {
            random.u8(..own)
        } else {
            u8::from(indexed_by_vector && !evex) * ((reg + own - 1) % own)
        },
        immediate: syntax.immediate.then(|| pick(random, immediates)),
        mask,
        zeroing: mask != 0 && writes_vector && random.u8(..2) == 0,
        ..Fields::new(opcode, size, reg, rm)
    }
}

#[test]
fn every_opcode_decodes_to_what_was_encoded() {
    let mut random = Rng::with_seed(1);
    for &(opcode, mnemonics) in ALL {
        let syntax = syntax(opcode);
        let encodings: &[bool] = match opcode.family {
            Family::Vector => &[false, true],
            Family::EvexOnly => &[true],
            _ => &[false],
        };
        for &evex in encodings {
            for &size in syntax.sizes.iter().filter(|&&size| evex || size < 64) {
                (0..200).for_each(|_| {
                    check(random_fields(opcode, size, evex, &syntax, &mut random), evex, mnemonics, &syntax)
                });
            }
        }
    }
}

#[test]
fn immediates_load_their_value() {
    for value in [0, 1, -1, i32::MAX.into(), i32::MIN.into(), u32::MAX.into(), 1 << 32, i64::MIN] {
        for register in 0..16 {
            let mut encoder = Encoder::new(false);
            encoder.move_immediate(register, value);
            let decoded = decode(&encoder.code);
            assert_eq!((number(decoded.op0_register()), decoded.immediate(1) as i64), (register, value));
        }
    }
}

#[test]
fn padding_is_nothing_but_nops() {
    for start in 1..32 {
        let mut encoder = Encoder::new(false);
        encoder.bytes(&vec![0x90; start]);
        encoder.align(32);
        assert_eq!(encoder.code.len(), 32);
        let mut decoder = Decoder::new(64, &encoder.code, DecoderOptions::NONE);
        assert!(decoder.iter().all(|instruction| instruction.mnemonic() == iced_x86::Mnemonic::Nop));
    }
}
