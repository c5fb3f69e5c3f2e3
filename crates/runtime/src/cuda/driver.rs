//! Owners for CUDA's handles. Every call leaves the thread's current context as it was, since the host may use CUDA too.

#![expect(unsafe_code, reason = "the C boundary")]

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, OnceLock};

use cudarc::driver::result::{self as cuda, DriverError};
use cudarc::driver::sys::{self, CUfunction_attribute, CUjit_option, CUresult};

use crate::accelerator::Memory;
use crate::{Error, ErrorKind, Result, lock};

type Status<T = ()> = std::result::Result<T, DriverError>;

/// CUDA's handles may be used from any thread that has their context current.
#[derive(Clone, Copy)]
struct Handle<T>(T);

// SAFETY: see above.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: see above.
unsafe impl<T> Sync for Handle<T> {}

/// A GPU that can be asked about, which costs it nothing.
#[derive(Clone, Copy)]
pub struct Probe(sys::CUdevice);

impl Probe {
    pub fn all() -> impl Iterator<Item = Probe> {
        // SAFETY: the library is NVIDIA's driver, which any process may load. cudarc panics without it.
        let is_usable = unsafe { sys::is_culib_present() } && cuda::init().is_ok();
        let count = if is_usable { cuda::device::get_count().unwrap_or(0) } else { 0 };
        (0..count).filter_map(|ordinal| cuda::device::get(ordinal).ok()).map(Probe)
    }

    pub fn attribute(self, attribute: sys::CUdevice_attribute) -> Option<u32> {
        // SAFETY: the driver gave this device.
        unsafe { cuda::device::get_attribute(self.0, attribute) }.ok()?.try_into().ok()
    }

    pub fn name(self) -> Option<String> {
        cuda::device::get_name(self.0).ok()
    }

    pub fn memory(self) -> Option<u64> {
        // SAFETY: the driver gave this device.
        unsafe { cuda::device::total_mem(self.0) }.ok().map(|bytes| bytes as u64)
    }
}

/// A GPU's primary context. It takes memory there, so it is made at first use, and then kept.
pub struct Context {
    probe: Probe,
    handle: OnceLock<Status<Handle<sys::CUcontext>>>,
    /// As many as there have been commands at once.
    idle_streams: Mutex<Vec<Stream>>,
}

impl Context {
    pub fn new(probe: Probe) -> Context {
        Context { probe, handle: OnceLock::new(), idle_streams: Mutex::default() }
    }

    fn enter<T>(&self, work: impl FnOnce() -> Status<T>) -> Status<T> {
        // SAFETY: the driver gave this device, and the context is never released.
        unsafe {
            let Handle(context) = (*self.handle.get_or_init(|| cuda::primary_ctx::retain(self.probe.0).map(Handle)))?;
            sys::cuCtxPushCurrent_v2(context).result()?;
            let outcome = work();
            let popped = sys::cuCtxPopCurrent_v2(&mut null_mut()).result();
            outcome.and_then(|value| popped.map(|()| value))
        }
    }

    /// Lends a stream to `enqueue`, and waits for what that has put on it.
    fn complete<T>(&self, enqueue: impl FnOnce(Stream) -> Status<T>) -> Status<T> {
        self.enter(|| {
            let idle = lock(&self.idle_streams).pop();
            let stream = idle.map_or_else(Stream::new, Ok)?;
            let outcome = enqueue(stream).and_then(|value| stream.wait().map(|()| value));
            if outcome.is_err() {
                // What was enqueued before the error may still be using the caller's memory.
                let _ = stream.wait();
            }
            lock(&self.idle_streams).push(stream);
            outcome
        })
    }
}

#[derive(Clone, Copy)]
struct Stream {
    handle: Handle<sys::CUstream>,
    /// Where a launch on this stream notes a failure.
    failure: u64,
}

impl Stream {
    fn new() -> Status<Stream> {
        let handle = Handle(cuda::stream::create(cuda::stream::StreamKind::NonBlocking)?);
        // SAFETY: the memory is cleared before each use.
        Ok(Stream { handle, failure: unsafe { cuda::malloc_sync(size_of::<u32>()) }? })
    }

    fn wait(self) -> Status {
        // SAFETY: streams are never destroyed.
        unsafe { cuda::stream::synchronize(self.handle.0) }
    }
}

pub struct Allocation {
    context: Arc<Context>,
    pub address: u64,
    size: usize,
}

impl Allocation {
    pub fn new(context: &Arc<Context>, size: usize) -> Result<Allocation> {
        // SAFETY: the host never refers to this memory, and only copies it.
        match context.enter(|| unsafe { cuda::malloc_sync(size.max(1)) }) {
            Ok(address) => Ok(Allocation { context: context.clone(), address, size }),
            Err(error @ DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => {
                let room = context
                    .enter(cuda::mem_get_info)
                    .map(|(free, total)| format!(", which has {free} of its {total} free"));
                Err(failure(&format!("cannot allocate {size} bytes on the GPU{}", room.unwrap_or_default()), error))
            }
            Err(error) => Err(failure("cannot allocate on the GPU", error)),
        }
    }

    pub fn zeroed(context: &Arc<Context>, size: usize) -> Result<Allocation> {
        let allocation = Allocation::new(context, size)?;
        // SAFETY: these are the allocation's bytes.
        let cleared =
            context.complete(|stream| unsafe { cuda::memset_d8_async(allocation.address, 0, size, stream.handle.0) });
        cleared.map(|()| allocation).map_err(|error| failure("cannot clear memory on the GPU", error))
    }

    fn at(&self, offset: usize, length: usize) -> u64 {
        assert!(offset <= self.size && length <= self.size - offset);
        self.address + offset as u64
    }
}

impl Memory for Allocation {
    fn upload(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        let to = self.at(offset, bytes.len());
        // SAFETY: the range is the allocation's, and the copy is complete before `bytes` is given back.
        let copied = self.context.complete(|stream| unsafe { cuda::memcpy_htod_async(to, bytes, stream.handle.0) });
        copied.map_err(|error| failure("cannot copy to the GPU", error))
    }

    fn download(&self, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let from = self.at(offset, bytes.len());
        // SAFETY: as in `upload`.
        let copied = self.context.complete(|stream| unsafe { cuda::memcpy_dtoh_async(bytes, from, stream.handle.0) });
        copied.map_err(|error| failure("cannot copy from the GPU", error))
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: every command that used it has finished. An error means that the context is lost, and this with it.
        let _ = self.context.enter(|| unsafe { cuda::free_sync(self.address) });
    }
}

/// One kernel's machine code.
pub struct Function {
    context: Arc<Context>,
    module: Handle<sys::CUmodule>,
    handle: Handle<sys::CUfunction>,
}

/// One call of `cuLaunchKernel`.
pub struct Grid<'a> {
    pub function: &'a Function,
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    pub dynamic_shared_bytes: u32,
    /// The bytes of each parameter. `None` stands for the address at which a failure is noted.
    pub arguments: Vec<Option<Vec<u8>>>,
}

impl Function {
    /// The driver compiles the text.
    pub fn new(context: &Arc<Context>, text: &str, name: &str, most_dynamic_bytes: u64) -> Result<Function> {
        let [text, name] = [text, name].map(|text| CString::new(text).expect("PTX has no zero bytes"));
        let (mut log, mut module) = ([0u8; 2048], null_mut());
        let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len() - 1)];
        // SAFETY: the text is a C string, each option has its value, and the log has the size that they state.
        let loaded = context.enter(|| unsafe {
            sys::cuModuleLoadDataEx(&mut module, text.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
                .result()
        });
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        loaded.map_err(|error| failure(format!("NVIDIA's driver cannot compile {name:?}. {log}").trim_end(), error))?;
        let mut function = Function { context: context.clone(), module: Handle(module), handle: Handle(null_mut()) };
        // SAFETY: the module is loaded until `function` is dropped.
        let found = context.enter(|| unsafe {
            function.handle = Handle(cuda::module::get_function(module, name)?);
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            cuda::function::set_function_attribute(function.handle.0, attribute, most_dynamic_bytes as i32)
        });
        found.map(|()| function).map_err(|error| failure("cannot load a kernel", error))
    }

    /// The largest size of group, up to `limit`, with which the most work-items are resident at once.
    pub fn fullest_group_size(&self, dynamic_shared_bytes: u64, limit: u32) -> Result<u64> {
        // SAFETY: the module is loaded.
        let sizes = self.context.enter(|| unsafe {
            cuda::occupancy::max_potential_block_size(self.handle.0, None, dynamic_shared_bytes as usize, limit as i32)
        });
        sizes.map(|(_, size)| size.max(1) as u64).map_err(|error| failure("cannot choose a group size", error))
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: as for an allocation.
        let _ = self.context.enter(|| unsafe { cuda::module::unload(self.module.0) });
    }
}

impl Grid<'_> {
    /// Runs to the end, and gives the number of a failure, or zero.
    ///
    /// The arguments are as the function declares them. A kernel cannot reach the host's memory, so it is safe to run.
    pub fn run(mut self, kernel: &str) -> Result<u32> {
        let (may_fail, mut number) = (self.arguments.contains(&None), [0u32]);
        let function = self.function;
        let outcome = function.context.complete(|Stream { handle: Handle(stream), failure }| {
            let arguments =
                self.arguments.iter_mut().map(|bytes| bytes.get_or_insert_with(|| failure.to_le_bytes().into()));
            let mut pointers: Vec<*mut c_void> = arguments.map(|bytes| bytes.as_mut_ptr().cast()).collect();
            // SAFETY: the driver reads each argument before the launch returns, and `number` outlives the wait.
            unsafe {
                if may_fail {
                    cuda::memset_d8_async(failure, 0, size_of::<u32>(), stream)?;
                }
                let (groups, size) = (self.groups.into(), self.group_size.into());
                cuda::launch_kernel(function.handle.0, groups, size, self.dynamic_shared_bytes, stream, &mut pointers)?;
                if may_fail { cuda::memcpy_dtoh_async(&mut number, failure, stream) } else { Ok(()) }
            }
        });
        outcome.map(|()| number[0]).map_err(|error| failure(&format!("`{kernel}` failed on the GPU"), error))
    }
}

fn failure(what: &str, error: DriverError) -> Error {
    let kind = match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => ErrorKind::Limit,
        CUresult::CUDA_ERROR_INVALID_PTX => ErrorKind::Internal,
        _ => ErrorKind::KernelFailed,
    };
    let meaning = error.error_string().unwrap_or_default().to_string_lossy();
    kind.because(format!("{what}: {meaning} ({:?})", error.0))
}
