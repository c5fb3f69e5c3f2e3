//! Makes modules by hand, takes them apart, and runs them.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use lanewright_compiler::{Error, Options, Program, Source, Tuning};
use lanewright_interp::Region;
use lanewright_ir::{Argument, NdRange};
use spirv::Op::{self, *};

pub const FROM_CLANG: [&[u8]; 4] = [
    include_bytes!("../../../fuzz/tests/clang/language.O0.spv"),
    include_bytes!("../../../fuzz/tests/clang/language.O2.spv"),
    include_bytes!("../../../fuzz/tests/clang/library.O2.spv"),
    include_bytes!("../../../fuzz/tests/clang/groups.O2.spv"),
];

pub type Instruction = (Op, Vec<u32>);

// The ids that `kernel` defines. Those from 20 on are free.
pub const VOID: u32 = 1;
pub const WORD: u32 = 2;
pub const POINTER: u32 = 3;
pub const FUNCTION: u32 = 5;
pub const OUT: u32 = 6;

pub fn string(text: &str) -> Vec<u32> {
    let padded = [text.as_bytes(), &[0; 4]].concat();
    padded.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// `kernel void k(global uint *out)`, with more declarations and with a body.
pub fn kernel(declarations: &[Instruction], body: &[Instruction]) -> Vec<Instruction> {
    let head = [
        (Capability, vec![spirv::Capability::Kernel as u32]),
        (MemoryModel, vec![spirv::AddressingModel::Physical64 as u32, spirv::MemoryModel::OpenCL as u32]),
        (EntryPoint, [vec![spirv::ExecutionModel::Kernel as u32, FUNCTION], string("k")].concat()),
        (TypeVoid, vec![VOID]),
        (TypeInt, vec![WORD, 32, 0]),
        (TypePointer, vec![POINTER, spirv::StorageClass::CrossWorkgroup as u32, WORD]),
        (TypeFunction, vec![4, VOID, POINTER]),
    ];
    let start = [(Function, vec![VOID, FUNCTION, 0, 4]), (FunctionParameter, vec![POINTER, OUT]), (Label, vec![7])];
    [&head, declarations, &start, body, &[(Return, vec![]), (FunctionEnd, vec![])]].concat()
}

pub fn assemble(instructions: &[Instruction]) -> Vec<u8> {
    let encode = |(op, operands): &Instruction| {
        [vec![(operands.len() as u32 + 1) << 16 | *op as u32], operands.clone()].concat()
    };
    let words = [spirv::MAGIC_NUMBER, 0x1_0400, 0, u32::MAX, 0].into_iter().chain(instructions.iter().flat_map(encode));
    words.flat_map(u32::to_le_bytes).collect()
}

pub fn disassemble(bytes: &[u8]) -> Vec<Instruction> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let (mut rest, mut instructions) = (&words[5..], Vec::new());
    while let Some(&first) = rest.first() {
        let (own, after) = rest.split_at(first as usize >> 16);
        instructions.push((Op::from_u32(first & 0xffff).unwrap(), own[1..].to_vec()));
        rest = after;
    }
    instructions
}

pub fn build(bytes: &[u8], specializations: &[(u32, u64)]) -> Result<Program, Error> {
    Program::build("k.spv", Source::SpirV { bytes, specializations }, &Options::default(), &Tuning::default())
}

/// Runs one group of the first kernel, whose only argument is a buffer of these words, and gives them back.
pub fn run<const N: usize>(program: &Program, items: u32, words: [u32; N]) -> [u32; N] {
    let cells = |bytes: Vec<u8>| bytes.into_iter().map(AtomicU8::new).collect::<Vec<_>>();
    let module = &program.module;
    let addresses: Vec<u64> = (2..).take(module.globals.len()).map(|number| number << 24).collect();
    let mut memories = vec![cells(words.iter().flat_map(|word| word.to_le_bytes()).collect())];
    for variable in module.globals.values() {
        let mut bytes = vec![0; variable.layout.size as usize];
        lanewright_interp::initialize_variable(variable, &addresses, &mut bytes);
        memories.push(cells(bytes));
    }
    let regions: Vec<Region> = memories
        .iter()
        .zip(1..)
        .map(|(bytes, number)| Region { name: "memory", address: number << 24, bytes })
        .collect();
    let range = NdRange { dimensions: 1, offset: [0; 3], global: [items.into(), 1, 1], local: [items, 1, 1] };
    let (kernel, arguments) =
        (module.kernels().next().unwrap().0, [Argument::Memory { address: 1 << 24, size: 4 * N as u64 }]);
    lanewright_interp::run(module, kernel, &range, &arguments, &addresses, &regions).unwrap();
    std::array::from_fn(|word| {
        u32::from_le_bytes(std::array::from_fn(|byte| memories[0][4 * word + byte].load(Relaxed)))
    })
}
