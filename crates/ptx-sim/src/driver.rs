//! The calls of NVIDIA's driver that the runtime and the scripts make, for one small GPU of capability 9.0.
//!
//! Everything runs at once, whatever its stream. As on hardware, a call needs a current context, and after a kernel's
//! fault every call in the context fails. The fault's cause goes to standard error.

#![expect(unsafe_code, reason = "the C boundary")]

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use crate::{Block, Grid, Program};

const MEMORY_BYTES: usize = 1 << 30;
const SHARED_BYTES: c_int = 227 << 10;
const SHARED_BYTES_UNASKED: u64 = 48 << 10;

#[derive(Clone, Copy)]
enum Error {
    InvalidValue = 1,
    OutOfMemory = 2,
    InvalidContext = 201,
    InvalidPtx = 218,
    NotFound = 500,
    IllegalAddress = 700,
}

type Status = Result<(), Error>;

static ALLOCATIONS: Mutex<BTreeMap<u64, Arc<Block>>> = Mutex::new(BTreeMap::new());
static HAS_FAULTED: AtomicBool = AtomicBool::new(false);
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

thread_local! {
    static CONTEXT_DEPTH: Cell<u32> = const { Cell::new(0) };
}

struct Function {
    program: Arc<Program>,
    name: String,
    most_dynamic_bytes: Option<u64>,
}

/// Defines entry points whose bodies may use `?`. Those `in context` first check that there is a sound one.
macro_rules! calls {
    ($check:expr; $(fn $name:ident($($param:tt: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($param: $ty),*) -> c_int {
            // SAFETY: the caller passes what CUDA's manual asks for.
            #[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)]
            let call = || -> Status { $check?; unsafe { $body }; Ok(()) };
            call().err().map_or(0, |error| error as c_int)
        }
    )*};
}

calls! {
    Status::Ok(());

    fn cuInit(_: u32) {}
    fn cuDeviceGetCount(count: *mut c_int) { *count = 1 }
    fn cuDeviceGet(device: *mut c_int, ordinal: c_int) { *device = ordinal }
    fn cuDeviceGetName(name: *mut c_char, _: c_int, _: c_int) { name.copy_from(c"Simulated GPU".as_ptr(), 14) }
    fn cuDeviceTotalMem_v2(bytes: *mut usize, _: c_int) { *bytes = MEMORY_BYTES }
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, _: c_int) {
        let (multiprocessors, major, minor, shared_bytes) = ((16, 2), (75, 9), (76, 0), (97, SHARED_BYTES));
        *value = [multiprocessors, major, minor, shared_bytes].iter().find(|row| row.0 == attribute).ok_or(Error::InvalidValue)?.1
    }
    fn cuGetErrorString(error: c_int, text: *mut *const c_char) {
        *text = if error == Error::IllegalAddress as c_int { c"an illegal memory access" } else { c"refused" }.as_ptr()
    }
    fn cuDevicePrimaryCtxRetain(context: *mut usize, _: c_int) { *context = 1 }
    fn cuCtxPushCurrent_v2(_: usize) { CONTEXT_DEPTH.set(CONTEXT_DEPTH.get() + 1) }
    fn cuCtxPopCurrent_v2(_: *mut usize) { CONTEXT_DEPTH.set(CONTEXT_DEPTH.get().checked_sub(1).ok_or(Error::InvalidContext)?) }
}

calls! {
    in_context();

    fn cuStreamCreate(stream: *mut usize, _: u32) { *stream = 1 }
    fn cuStreamSynchronize(_: usize) {}
    fn cuEventCreate(event: *mut *mut f64, _: u32) { *event = Box::into_raw(Box::new(0.0)) }
    fn cuEventRecord(event: *mut f64, _: usize) { *event = EPOCH.elapsed().as_secs_f64() }
    fn cuEventElapsedTime(milliseconds: *mut f32, start: *mut f64, end: *mut f64) { *milliseconds = (*end - *start) as f32 * 1e3 }

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) { (*free, *total) = (free_bytes(), MEMORY_BYTES) }
    fn cuMemAlloc_v2(address: *mut u64, size: usize) {
        require(size > 0, Error::InvalidValue).and(require(size <= free_bytes(), Error::OutOfMemory))?;
        let block = Block::new(&vec![0xcd; size]);
        *address = block.address();
        ALLOCATIONS.lock().unwrap().insert(block.address(), Arc::new(block));
    }
    fn cuMemFree_v2(address: u64) { ALLOCATIONS.lock().unwrap().remove(&address).ok_or(Error::InvalidValue)?; }
    fn cuMemsetD8Async(to: u64, byte: u8, size: usize, _: usize) { each_byte(to, size, |_, cell| cell.store(byte, Relaxed))? }
    fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, size: usize, _: usize) {
        each_byte(to, size, |index, cell| cell.store(*from.add(index), Relaxed))?
    }
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, size: usize, _: usize) {
        each_byte(from, size, |index, cell| *to.add(index) = cell.load(Relaxed))?
    }

    fn cuModuleLoadDataEx(module: *mut *mut Arc<Program>, text: *const c_char, _: u32, _: *mut c_void, _: *mut c_void) {
        let program = Program::read(&CStr::from_ptr(text).to_string_lossy()).map_err(|cause| tell(&cause, Error::InvalidPtx))?;
        *module = Box::into_raw(Box::new(Arc::new(program)))
    }
    fn cuModuleUnload(module: *mut Arc<Program>) { drop(Box::from_raw(module)) }
    fn cuModuleGetFunction(function: *mut *mut Function, module: *mut Arc<Program>, name: *const c_char) {
        let (program, name) = ((*module).clone(), CStr::from_ptr(name).to_string_lossy().into_owned());
        program.kernel(&name).or(Err(Error::NotFound))?;
        *function = Box::into_raw(Box::new(Function { program, name, most_dynamic_bytes: None }))
    }
    fn cuFuncSetAttribute(function: *mut Function, attribute: c_int, bytes: c_int) {
        require(attribute == 8 && (*function).static_bytes() + bytes as u64 <= SHARED_BYTES as u64, Error::InvalidValue)?;
        (*function).most_dynamic_bytes = Some(bytes as u64)
    }
    fn cuOccupancyMaxPotentialBlockSize(blocks: *mut c_int, size: *mut c_int, _: usize, _: usize, _: usize, limit: c_int) {
        (*blocks, *size) = (2, limit.min(192))
    }
    fn cuLaunchKernel(
        function: *mut Function, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, dynamic: u32, _: usize,
        arguments: *const *const u8, _: usize
    ) {
        let function = &*function;
        let params = function.program.kernel(&function.name).or(Err(Error::NotFound))?.params.iter().enumerate();
        let arguments: Vec<_> = params.map(|(index, &(_, size))| std::slice::from_raw_parts(*arguments.add(index), size)).collect();
        function.launch(&Grid { blocks: [x, y, z], block: [width, height, depth], dynamic_shared_bytes: dynamic.into() }, &arguments)?
    }
}

impl Function {
    fn static_bytes(&self) -> u64 {
        self.program.kernel(&self.name).map_or(0, |kernel| kernel.static_shared_bytes)
    }

    fn launch(&self, grid: &Grid, arguments: &[&[u8]]) -> Status {
        let ([_, y, z], [.., depth]) = (grid.blocks, grid.block);
        let is_shape_valid =
            (1..=1024).contains(&grid.block.iter().product::<u32>()) && depth <= 64 && y.max(z) <= 65535;
        let most_dynamic = self.most_dynamic_bytes.unwrap_or(SHARED_BYTES_UNASKED.saturating_sub(self.static_bytes()));
        require(
            is_shape_valid && !grid.blocks.contains(&0) && grid.dynamic_shared_bytes <= most_dynamic,
            Error::InvalidValue,
        )?;
        let blocks: Vec<Arc<Block>> = ALLOCATIONS.lock().unwrap().values().cloned().collect();
        let memory: Vec<_> = blocks.iter().map(|block| block.region()).collect();
        if let Err(cause) =
            self.program.kernel(&self.name).and_then(|kernel| self.program.launch(kernel, grid, arguments, &memory))
        {
            // A launch returns before its kernel runs, so only the next call knows.
            tell(&cause, ());
            HAS_FAULTED.store(true, Relaxed);
        }
        Ok(())
    }
}

fn in_context() -> Status {
    require(CONTEXT_DEPTH.get() > 0, Error::InvalidContext)
        .and(require(!HAS_FAULTED.load(Relaxed), Error::IllegalAddress))
}

fn require(holds: bool, error: Error) -> Status {
    if holds { Ok(()) } else { Err(error) }
}

fn tell<T>(cause: &anyhow::Error, outcome: T) -> T {
    eprintln!("simulated GPU: {cause:#}");
    outcome
}

fn free_bytes() -> usize {
    MEMORY_BYTES - ALLOCATIONS.lock().unwrap().values().map(|block| block.bytes().len()).sum::<usize>()
}

fn each_byte(address: u64, size: usize, mut visit: impl FnMut(usize, &AtomicU8)) -> Status {
    let block = ALLOCATIONS.lock().unwrap().range(..=address).next_back().ok_or(Error::InvalidValue)?.1.clone();
    let cells = block.bytes().get((address - block.address()) as usize..).and_then(|rest| rest.get(..size));
    cells.ok_or(Error::InvalidValue)?.iter().enumerate().for_each(|(index, cell)| visit(index, cell));
    Ok(())
}
