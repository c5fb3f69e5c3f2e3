//! The instructions that we emit. One row serves every vector length, and both the VEX and the EVEX encoding.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub family: Family,
    /// 0, or the mandatory prefix.
    pub prefix: u8,
    /// 0 for one-byte opcodes, then 1, 2 and 3 for the escapes 0F, 0F38 and 0F3A.
    pub map: u8,
    pub byte: u8,
    pub traits: Traits,
    /// What stands in the `reg` field of an instruction that has no operand there.
    pub digit: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Legacy encoding, on general registers of the instruction's size.
    Integer,
    /// VEX, on general registers of the instruction's size.
    Bmi,
    /// VEX, on mask registers.
    MaskOp,
    /// VEX or EVEX, as the target has it.
    Vector,
    VexOnly,
    EvexOnly,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Traits: u8 {
        const W1 = 1;
        /// W is set under EVEX only, where it selects 64-bit elements.
        const WIDE = 1 << 1;
        /// The two sources may be exchanged.
        const SWAP = 1 << 2;
        /// A memory operand is not a whole vector, so its displacement is not scaled by the vector's length.
        const PART = 1 << 3;
        /// VEX.L is set, on an instruction that has no vector length.
        const L1 = 1 << 4;
        /// The immediate is one byte, on an integer instruction whose immediate otherwise has four.
        const IMM8 = 1 << 5;
        /// The register operand, or the source of an extension, is a byte.
        const BYTE = 1 << 6;
        /// A memory operand cannot be one element that is broadcast.
        const NO_BROADCAST = 1 << 7;
    }
}

impl Opcode {
    pub fn has(self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// The opcode that lies this far along in a regular series, such as the one for each condition code.
    pub fn plus(self, step: u8) -> Opcode {
        Opcode { byte: self.byte + step, ..self }
    }
}

/// Each row ends with the mnemonics that a disassembler may print for it.
macro_rules! opcodes {
    ($($name:ident = $family:ident $prefix:literal $map:literal $byte:literal $(/ $digit:literal)? $([$($trait:ident)+])? $mnemonics:literal;)*) => {
        $(pub const $name: Opcode = Opcode {
            family: Family::$family,
            prefix: $prefix,
            map: $map,
            byte: $byte,
            traits: Traits::empty()$($(.union(Traits::$trait))+)?,
            digit: 0 $(| $digit)?,
        };)*

        #[cfg(test)]
        pub const ALL: &[(Opcode, &str)] = &[$(($name, $mnemonics),)*];
    };
}

opcodes! {
    ADD = Integer 0 0 0x03 [SWAP] "add";
    OR = Integer 0 0 0x0b [SWAP] "or";
    AND = Integer 0 0 0x23 [SWAP] "and";
    SUB = Integer 0 0 0x2b "sub";
    XOR = Integer 0 0 0x33 [SWAP] "xor";
    CMP = Integer 0 0 0x3b "cmp";
    TEST = Integer 0 0 0x85 "test";
    IMUL = Integer 0 1 0xaf [SWAP] "imul";
    ADD_IMM = Integer 0 0 0x81 / 0 "add";
    OR_IMM = Integer 0 0 0x81 / 1 "or";
    AND_IMM = Integer 0 0 0x81 / 4 "and";
    XOR_IMM = Integer 0 0 0x81 / 6 "xor";
    CMP_IMM = Integer 0 0 0x81 / 7 "cmp";
    IMUL_IMM = Integer 0 0 0x69 "imul";
    ROL_IMM = Integer 0 0 0xc1 / 0 [IMM8] "rol";
    SHL_IMM = Integer 0 0 0xc1 / 4 [IMM8] "shl";
    SHR_IMM = Integer 0 0 0xc1 / 5 [IMM8] "shr";
    SAR_IMM = Integer 0 0 0xc1 / 7 [IMM8] "sar";
    NEG = Integer 0 0 0xf7 / 3 "neg";
    MUL_WIDE = Integer 0 0 0xf7 / 4 "mul";
    IMUL_WIDE = Integer 0 0 0xf7 / 5 "imul";
    DIV = Integer 0 0 0xf7 / 6 "div";
    IDIV = Integer 0 0 0xf7 / 7 "idiv";
    MOV = Integer 0 0 0x8b "mov";
    MOV_STORE = Integer 0 0 0x89 "mov";
    MOV_STORE8 = Integer 0 0 0x88 [BYTE] "mov";
    MOV_STORE16 = Integer 0x66 0 0x89 "mov";
    MOVZX8 = Integer 0 1 0xb6 [BYTE] "movzx";
    MOVZX16 = Integer 0 1 0xb7 "movzx";
    MOVSXD = Integer 0 0 0x63 "movsxd";
    LEA = Integer 0 0 0x8d "lea";
    CMOVCC = Integer 0 1 0x40 "cmovo";
    SETCC = Integer 0 1 0x90 [BYTE] "seto";
    POPCNT = Integer 0xf3 1 0xb8 "popcnt";
    TZCNT = Integer 0xf3 1 0xbc "tzcnt";
    LZCNT = Integer 0xf3 1 0xbd "lzcnt";
    PREFETCH = Integer 0 1 0x18 / 1 "prefetcht0";
    XADD = Integer 0 1 0xc1 "xadd";
    XCHG = Integer 0 0 0x87 "xchg";
    CMPXCHG = Integer 0 1 0xb1 "cmpxchg";
    BEXTR = Bmi 0 2 0xf7 "bextr";
    SHLX = Bmi 0x66 2 0xf7 "shlx";
    SARX = Bmi 0xf3 2 0xf7 "sarx";
    SHRX = Bmi 0xf2 2 0xf7 "shrx";

    KAND = MaskOp 0 1 0x41 [L1] "kandw";
    KANDN = MaskOp 0 1 0x42 [L1] "kandnw";
    KOR = MaskOp 0 1 0x45 [L1] "korw";
    KXOR = MaskOp 0 1 0x47 [L1] "kxorw";
    KUNPCK = MaskOp 0x66 1 0x4b [L1] "kunpckbw";
    KSHIFTR = MaskOp 0x66 3 0x30 [W1] "kshiftrw";
    KMOV = MaskOp 0 1 0x90 "kmovw";
    KMOV_STORE = MaskOp 0 1 0x91 "kmovw";
    KMOV_FROM_GENERAL = MaskOp 0 1 0x92 "kmovw";
    KMOV_TO_GENERAL = MaskOp 0 1 0x93 "kmovw";

    MOVAPS = Vector 0 1 0x28 [NO_BROADCAST] "vmovaps";
    MOVUPS = Vector 0 1 0x10 [NO_BROADCAST] "vmovups";
    MOVUPD = Vector 0x66 1 0x10 [WIDE NO_BROADCAST] "vmovupd";
    MOVUPS_STORE = Vector 0 1 0x11 [NO_BROADCAST] "vmovups";
    MOVUPD_STORE = Vector 0x66 1 0x11 [WIDE NO_BROADCAST] "vmovupd";
    MOVD = Vector 0x66 1 0x6e [PART] "vmovd";
    MOVQ = Vector 0x66 1 0x6e [W1 PART] "vmovq";
    MOVD_OUT = Vector 0x66 1 0x7e [PART] "vmovd";
    MOVQ_OUT = Vector 0x66 1 0x7e [W1 PART] "vmovq";
    MASKMOVPS = VexOnly 0x66 2 0x2c "vmaskmovps";
    MASKMOVPD = VexOnly 0x66 2 0x2d "vmaskmovpd";
    MASKMOVPS_STORE = VexOnly 0x66 2 0x2e "vmaskmovps";
    MASKMOVPD_STORE = VexOnly 0x66 2 0x2f "vmaskmovpd";
    MOVMSKPS = VexOnly 0 1 0x50 "vmovmskps";
    BROADCASTD = Vector 0x66 2 0x18 [PART] "vbroadcastss";
    BROADCASTQ = Vector 0x66 2 0x59 [WIDE PART] "vpbroadcastq";
    BROADCASTD_GENERAL = EvexOnly 0x66 2 0x7c [PART] "vpbroadcastd";
    BROADCASTQ_GENERAL = EvexOnly 0x66 2 0x7c [W1 PART] "vpbroadcastq";
    GATHERDD = Vector 0x66 2 0x90 [PART] "vpgatherdd";
    GATHERDQ = Vector 0x66 2 0x90 [W1 PART] "vpgatherdq";
    GATHERQD = Vector 0x66 2 0x91 [PART] "vpgatherqd";
    GATHERQQ = Vector 0x66 2 0x91 [W1 PART] "vpgatherqq";
    SCATTERDD = EvexOnly 0x66 2 0xa0 [PART] "vpscatterdd";
    SCATTERDQ = EvexOnly 0x66 2 0xa0 [W1 PART] "vpscatterdq";
    SCATTERQD = EvexOnly 0x66 2 0xa1 [PART] "vpscatterqd";
    SCATTERQQ = EvexOnly 0x66 2 0xa1 [W1 PART] "vpscatterqq";

    MOVZXBD = Vector 0x66 2 0x31 [PART] "vpmovzxbd";
    MOVZXWD = Vector 0x66 2 0x33 [PART] "vpmovzxwd";
    MOVZXDQ = Vector 0x66 2 0x35 [PART] "vpmovzxdq";
    MOVSXDQ = Vector 0x66 2 0x25 [PART] "vpmovsxdq";
    MOVDB = EvexOnly 0xf3 2 0x31 [PART] "vpmovdb";
    MOVDW = EvexOnly 0xf3 2 0x33 [PART] "vpmovdw";
    EXTRACT128 = Vector 0x66 3 0x19 [PART] "vextractf128 vextractf32x4";
    EXTRACT256 = EvexOnly 0x66 3 0x1b [W1 PART] "vextractf64x4";
    EXTRACTPS = Vector 0x66 3 0x17 [PART] "vextractps";
    INSERT128 = Vector 0x66 3 0x18 [PART] "vinsertf128 vinsertf32x4";
    INSERT256 = EvexOnly 0x66 3 0x1a [W1 PART] "vinsertf64x4";
    INSERTD = Vector 0x66 3 0x22 [PART] "vpinsrd";
    SHUFPS = Vector 0 1 0xc6 "vshufps";
    SHUFB = Vector 0x66 2 0x00 [NO_BROADCAST] "vpshufb";
    UNPCKLPS = Vector 0 1 0x14 "vunpcklps";
    UNPCKHPS = Vector 0 1 0x15 "vunpckhps";
    UNPCKLPD = Vector 0x66 1 0x14 [WIDE] "vunpcklpd";
    UNPCKHPD = Vector 0x66 1 0x15 [WIDE] "vunpckhpd";
    PERMD = Vector 0x66 2 0x36 "vpermd";
    PERMQ = Vector 0x66 3 0x00 [W1] "vpermq";
    PERMILPS = Vector 0x66 2 0x0c "vpermilps";
    PERMT2D = EvexOnly 0x66 2 0x7e "vpermt2d";
    BLENDD = VexOnly 0x66 3 0x02 "vpblendd";
    BLENDVPS = VexOnly 0x66 3 0x4a "vblendvps";
    BLENDVPD = VexOnly 0x66 3 0x4b "vblendvpd";
    BLENDMD = EvexOnly 0x66 2 0x64 "vpblendmd";
    BLENDMQ = EvexOnly 0x66 2 0x64 [W1] "vpblendmq";

    ADDD = Vector 0x66 1 0xfe [SWAP] "vpaddd";
    ADDQ = Vector 0x66 1 0xd4 [WIDE SWAP] "vpaddq";
    SUBD = Vector 0x66 1 0xfa "vpsubd";
    SUBQ = Vector 0x66 1 0xfb [WIDE] "vpsubq";
    MULD = Vector 0x66 2 0x40 [SWAP] "vpmulld";
    MULQ = EvexOnly 0x66 2 0x40 [W1 SWAP] "vpmullq";
    MULUDQ = Vector 0x66 1 0xf4 [WIDE SWAP] "vpmuludq";
    MULDQ = Vector 0x66 2 0x28 [WIDE SWAP] "vpmuldq";
    MADDWD = Vector 0x66 1 0xf5 [SWAP NO_BROADCAST] "vpmaddwd";
    MADDUBSW = Vector 0x66 2 0x04 [NO_BROADCAST] "vpmaddubsw";
    SADBW = Vector 0x66 1 0xf6 [SWAP NO_BROADCAST] "vpsadbw";
    MINSD = Vector 0x66 2 0x39 [SWAP] "vpminsd";
    MINSQ = EvexOnly 0x66 2 0x39 [W1 SWAP] "vpminsq";
    MAXSD = Vector 0x66 2 0x3d [SWAP] "vpmaxsd";
    MAXSQ = EvexOnly 0x66 2 0x3d [W1 SWAP] "vpmaxsq";
    MINUD = Vector 0x66 2 0x3b [SWAP] "vpminud";
    MINUQ = EvexOnly 0x66 2 0x3b [W1 SWAP] "vpminuq";
    MAXUD = Vector 0x66 2 0x3f [SWAP] "vpmaxud";
    MAXUQ = EvexOnly 0x66 2 0x3f [W1 SWAP] "vpmaxuq";
    ABSD = Vector 0x66 2 0x1e "vpabsd";
    ABSQ = EvexOnly 0x66 2 0x1f [W1] "vpabsq";
    LZCNTD = EvexOnly 0x66 2 0x44 "vplzcntd";
    LZCNTQ = EvexOnly 0x66 2 0x44 [W1] "vplzcntq";
    PAND = Vector 0x66 1 0xdb [SWAP] "vpand vpandd";
    PANDN = Vector 0x66 1 0xdf "vpandn vpandnd";
    POR = Vector 0x66 1 0xeb [SWAP] "vpor vpord";
    PXOR = Vector 0x66 1 0xef [SWAP] "vpxor vpxord";
    TERNLOG = EvexOnly 0x66 3 0x25 "vpternlogd";
    SLLVD = Vector 0x66 2 0x47 "vpsllvd";
    SLLVQ = Vector 0x66 2 0x47 [W1] "vpsllvq";
    SRLVD = Vector 0x66 2 0x45 "vpsrlvd";
    SRLVQ = Vector 0x66 2 0x45 [W1] "vpsrlvq";
    SRAVD = Vector 0x66 2 0x46 "vpsravd";
    SRAVQ = EvexOnly 0x66 2 0x46 [W1] "vpsravq";
    ROLVD = EvexOnly 0x66 2 0x15 "vprolvd";
    ROLVQ = EvexOnly 0x66 2 0x15 [W1] "vprolvq";
    SLLD = Vector 0x66 1 0x72 / 6 "vpslld";
    SLLQ = Vector 0x66 1 0x73 / 6 [WIDE] "vpsllq";
    SRLD = Vector 0x66 1 0x72 / 2 "vpsrld";
    SRLQ = Vector 0x66 1 0x73 / 2 [WIDE] "vpsrlq";
    SRAD = Vector 0x66 1 0x72 / 4 "vpsrad";
    SRAQ = EvexOnly 0x66 1 0x72 / 4 [W1] "vpsraq";
    ROLD = EvexOnly 0x66 1 0x72 / 1 "vprold";
    ROLQ = EvexOnly 0x66 1 0x72 / 1 [W1] "vprolq";
    CMPEQD = VexOnly 0x66 1 0x76 [SWAP] "vpcmpeqd";
    CMPEQQ = VexOnly 0x66 2 0x29 [SWAP] "vpcmpeqq";
    CMPGTD = VexOnly 0x66 1 0x66 "vpcmpgtd";
    CMPGTQ = VexOnly 0x66 2 0x37 "vpcmpgtq";
    CMPD = EvexOnly 0x66 3 0x1f "vpcmpd";
    CMPQ = EvexOnly 0x66 3 0x1f [W1] "vpcmpq";
    CMPUD = EvexOnly 0x66 3 0x1e "vpcmpud";
    CMPUQ = EvexOnly 0x66 3 0x1e [W1] "vpcmpuq";
    TESTMD = EvexOnly 0x66 2 0x27 [SWAP] "vptestmd";
    TESTMQ = EvexOnly 0x66 2 0x27 [W1 SWAP] "vptestmq";
    TESTNMD = EvexOnly 0xf3 2 0x27 [SWAP] "vptestnmd";
    TESTNMQ = EvexOnly 0xf3 2 0x27 [W1 SWAP] "vptestnmq";

    ADDPS = Vector 0 1 0x58 [SWAP] "vaddps";
    ADDPD = Vector 0x66 1 0x58 [WIDE SWAP] "vaddpd";
    SUBPS = Vector 0 1 0x5c "vsubps";
    SUBPD = Vector 0x66 1 0x5c [WIDE] "vsubpd";
    MULPS = Vector 0 1 0x59 [SWAP] "vmulps";
    MULPD = Vector 0x66 1 0x59 [WIDE SWAP] "vmulpd";
    DIVPS = Vector 0 1 0x5e "vdivps";
    DIVPD = Vector 0x66 1 0x5e [WIDE] "vdivpd";
    MINPS = Vector 0 1 0x5d "vminps";
    MINPD = Vector 0x66 1 0x5d [WIDE] "vminpd";
    MAXPS = Vector 0 1 0x5f "vmaxps";
    MAXPD = Vector 0x66 1 0x5f [WIDE] "vmaxpd";
    SQRTPS = Vector 0 1 0x51 "vsqrtps";
    SQRTPD = Vector 0x66 1 0x51 [WIDE] "vsqrtpd";
    ROUNDPS = Vector 0x66 3 0x08 "vroundps vrndscaleps";
    ROUNDPD = Vector 0x66 3 0x09 [WIDE] "vroundpd vrndscalepd";
    CMPPS = Vector 0 1 0xc2 "vcmpps";
    CMPPD = Vector 0x66 1 0xc2 [WIDE] "vcmppd";
    FMADD132PS = Vector 0x66 2 0x98 "vfmadd132ps";
    FMADD132PD = Vector 0x66 2 0x98 [W1] "vfmadd132pd";

    CVTPH2PS = Vector 0x66 2 0x13 [PART] "vcvtph2ps";
    CVTPS2PH = Vector 0x66 3 0x1d [PART] "vcvtps2ph";
    CVTPS2PD = Vector 0 1 0x5a [PART] "vcvtps2pd";
    CVTPD2PS = Vector 0x66 1 0x5a [WIDE] "vcvtpd2ps";
    CVTDQ2PS = Vector 0 1 0x5b "vcvtdq2ps";
    CVTDQ2PD = Vector 0xf3 1 0xe6 [PART] "vcvtdq2pd";
    CVTQQ2PS = EvexOnly 0 1 0x5b [W1] "vcvtqq2ps";
    CVTQQ2PD = EvexOnly 0xf3 1 0xe6 [W1] "vcvtqq2pd";
    CVTUDQ2PS = EvexOnly 0xf2 1 0x7a "vcvtudq2ps";
    CVTUDQ2PD = EvexOnly 0xf3 1 0x7a [PART] "vcvtudq2pd";
    CVTUQQ2PS = EvexOnly 0xf2 1 0x7a [W1] "vcvtuqq2ps";
    CVTUQQ2PD = EvexOnly 0xf3 1 0x7a [W1] "vcvtuqq2pd";
    CVTTPS2DQ = Vector 0xf3 1 0x5b "vcvttps2dq";
    CVTTPD2DQ = Vector 0x66 1 0xe6 [WIDE] "vcvttpd2dq";
    CVTTPS2QQ = EvexOnly 0x66 1 0x7a [PART] "vcvttps2qq";
    CVTTPD2QQ = EvexOnly 0x66 1 0x7a [W1] "vcvttpd2qq";
    CVTTPS2UDQ = EvexOnly 0 1 0x78 "vcvttps2udq";
    CVTTPD2UDQ = EvexOnly 0 1 0x78 [W1] "vcvttpd2udq";
    CVTTPS2UQQ = EvexOnly 0x66 1 0x78 [PART] "vcvttps2uqq";
    CVTTPD2UQQ = EvexOnly 0x66 1 0x78 [W1] "vcvttpd2uqq";
}
