//! Internal to Lanewright: a simulated NVIDIA GPU, for tests.
//!
//! `read` turns PTX back into IR, and [`Program`] runs that in the interpreter. The reader follows NVIDIA's manual and
//! shares nothing with the back end. It is strict where hardware is: a misaligned access fails, a shared address is
//! not a generic one, and a warp's operation must name just the lanes that reach it. What PTX leaves open gives junk.
//!
//! Built as a shared library, the crate also stands in for NVIDIA's `driver`, so that the runtime's CUDA device and the
//! scripts for GPUs can be tested on any machine.

mod driver;
mod read;

use std::sync::atomic::AtomicU8;

use anyhow::{Context, Result, ensure};
use lanewright_interp::Region;
use lanewright_ir::{Argument, FunctionId, Module, NdRange};

/// A variable and its value, with which a child process of a test finds the simulated GPU as NVIDIA's driver. The test's
/// package depends on this one, and `scratch` is its folder for temporary files.
#[cfg(unix)]
pub fn as_driver(scratch: &str) -> (&'static str, String) {
    let (folder, test) = (format!("{scratch}/simulated-gpu"), std::env::current_exe().expect("a test has a path"));
    // Another test may have made them already.
    let _ = std::fs::create_dir(&folder);
    let _ = std::os::unix::fs::symlink(test.with_file_name("liblanewright_ptx_sim.so"), format!("{folder}/libcuda.so"));
    ("LD_LIBRARY_PATH", folder)
}

pub struct Program {
    module: Module,
    kernels: Vec<Kernel>,
    /// The bytes of each of the module's variables.
    variables: Vec<Block>,
}

pub struct Kernel {
    pub name: String,
    /// The offset and the size of each.
    pub params: Vec<(usize, usize)>,
    pub required_block: Option<[u32; 3]>,
    id: FunctionId,
    static_shared_bytes: u64,
}

pub struct Grid {
    pub blocks: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: u64,
}

impl Program {
    pub fn read(text: &str) -> Result<Program> {
        let (module, kernels) = read::module(text)?;
        let variables: Vec<Block> =
            module.globals.values().map(|it| Block::new(&vec![0; it.layout.size as usize])).collect();
        let addresses: Vec<u64> = variables.iter().map(Block::address).collect();
        for (variable, block) in module.globals.values().zip(&variables) {
            let mut bytes = vec![0; block.bytes().len()];
            lanewright_interp::initialize_variable(variable, &addresses, &mut bytes);
            block.write(0, &bytes);
        }
        Ok(Program { module, kernels, variables })
    }

    pub fn kernel(&self, name: &str) -> Result<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name).with_context(|| format!("no kernel `{name}`"))
    }

    /// `arguments` has the bytes of each parameter, and `memory` is all that they may point to.
    pub fn launch(&self, kernel: &Kernel, grid: &Grid, arguments: &[&[u8]], memory: &[Region]) -> Result<()> {
        ensure!(
            kernel.required_block.is_none_or(|required| required == grid.block),
            "the block is not the required one"
        );
        ensure!(arguments.len() == kernel.params.len(), "{} arguments for `{}`", arguments.len(), kernel.name);
        let params = Block::new(&vec![0; kernel.params.last().map_or(0, |(offset, size)| offset + size)]);
        kernel.params.iter().zip(arguments).for_each(|(&(offset, size), bytes)| params.write(offset, &bytes[..size]));
        let dynamic_start = kernel.static_shared_bytes.next_multiple_of(128);
        let arguments = [
            Argument::Memory { address: params.address(), size: params.bytes().len() as u64 },
            Argument::Local((dynamic_start + grid.dynamic_shared_bytes).max(1)),
            Argument::Scalar(dynamic_start),
        ];
        let global = std::array::from_fn(|axis| u64::from(grid.blocks[axis]) * u64::from(grid.block[axis]));
        let range = NdRange { dimensions: 3, offset: [0; 3], global, local: grid.block };
        let own = self.variables.iter().chain([&params]).map(Block::region);
        let regions: Vec<Region> = memory.iter().copied().chain(own).collect();
        let addresses: Vec<u64> = self.variables.iter().map(Block::address).collect();
        match lanewright_interp::run(&self.module, kernel.id, &range, &arguments, &addresses, &regions) {
            Err(failure) if !failure.message.starts_with(read::EXIT) => Err(failure.into()),
            _ => Ok(()),
        }
    }
}

/// Bytes that start at a multiple of 256, as CUDA's allocations do.
struct Block {
    storage: Box<[AtomicU8]>,
}

impl Block {
    const ALIGNMENT: usize = 256;

    fn new(contents: &[u8]) -> Block {
        let block = Block { storage: (0..contents.len() + Block::ALIGNMENT).map(|_| AtomicU8::new(0)).collect() };
        block.write(0, contents);
        block
    }

    fn bytes(&self) -> &[AtomicU8] {
        &self.storage[self.storage.as_ptr().align_offset(Block::ALIGNMENT)..][..self.storage.len() - Block::ALIGNMENT]
    }

    fn address(&self) -> u64 {
        self.bytes().as_ptr().addr() as u64
    }

    fn region(&self) -> Region<'_> {
        Region { name: "device memory", address: self.address(), bytes: self.bytes() }
    }

    fn write(&self, offset: usize, bytes: &[u8]) {
        let cells = &self.bytes()[offset..][..bytes.len()];
        cells.iter().zip(bytes).for_each(|(cell, &byte)| cell.store(byte, std::sync::atomic::Ordering::Relaxed));
    }
}
