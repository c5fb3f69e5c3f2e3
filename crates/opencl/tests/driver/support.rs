//! Short ways to make calls and objects.

pub use std::ffi::{CStr, CString, c_void};
pub use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use bytemuck::Pod;
use libloading::Library;
pub use opencl_sys::cl_icd::cl_icd_dispatch;
pub use opencl_sys::*;

pub type Handle = *mut c_void;

/// The system's loader, which is told of one driver: the one that Cargo has built beside this test, or the one that
/// `LANEWRIGHT_TEST_DRIVER` names. Only a loader can reach a named one, so its absence is then a failure.
static LOADER: LazyLock<Option<Library>> = LazyLock::new(|| {
    let named = std::env::var_os("LANEWRIGHT_TEST_DRIVER");
    let beside = std::env::current_exe().unwrap().with_file_name(libloading::library_filename("lanewright_opencl"));
    let driver = named.clone().unwrap_or(beside.into());
    for variable in ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"] {
        // SAFETY: only the loader reads the environment from C, and no thread can call it until this has returned.
        unsafe { std::env::set_var(variable, &driver) };
    }
    // SAFETY: the loader's initializers ask nothing of us.
    let loader = unsafe { Library::new("libOpenCL.so.1") };
    assert!(loader.is_ok() || named.is_none(), "no OpenCL loader: {loader:?}");
    loader.inspect_err(|error| eprintln!("calling the driver without a loader: {error}")).ok()
});

pub fn table() -> &'static cl_icd_dispatch {
    let mut platform: Handle = null_mut();
    // SAFETY: there is room for one handle, and a handle starts with a pointer to its driver's table.
    unsafe {
        assert_eq!(lanewright_opencl::clIcdGetPlatformIDsKHR(1, &mut platform, null_mut()), CL_SUCCESS);
        *platform.cast()
    }
}

/// The loader's function of this name, or else the table's.
pub fn function<F: Copy>(name: &str, in_table: Option<F>) -> F {
    // SAFETY: the loader's function has the type of the table's.
    LOADER.as_ref().map_or(in_table.unwrap(), |loader| *unsafe { loader.get(name.as_bytes()) }.unwrap())
}

macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let function = function(stringify!($function), table().$function);
        // SAFETY: every pointer that a test passes is null or as the specification asks.
        unsafe { function($($argument),*) }
    }};
}

macro_rules! succeed {
    ($($call:tt)*) => { assert_eq!(call!($($call)*), CL_SUCCESS) };
}

/// For a command that waits for no event and gives none.
macro_rules! enqueue {
    ($function:ident($($argument:expr),* $(,)?)) => { call!($function($($argument,)* 0, null(), null_mut())) };
}

/// For a call that returns its status through its last parameter.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut status = 1;
        let handle = call!($function($($argument,)* &mut status));
        assert_eq!(handle.is_null(), status != CL_SUCCESS);
        if status == CL_SUCCESS { Ok(handle) } else { Err(status) }
    }};
}

/// The bytes of an answer, asked for in the usual two steps.
macro_rules! ask {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut size = 0;
        succeed!($function($($argument,)* 0, null_mut(), &mut size));
        let mut bytes = vec![0u8; size];
        succeed!($function($($argument,)* size, bytes.as_mut_ptr().cast(), null_mut()));
        bytes
    }};
}

pub fn platform() -> Handle {
    let mut platform = null_mut();
    succeed!(clGetPlatformIDs(1, &mut platform, null_mut()));
    platform
}

pub fn text(bytes: Vec<u8>) -> String {
    CStr::from_bytes_with_nul(&bytes).unwrap().to_str().unwrap().to_owned()
}

pub fn number<T: Pod>(bytes: Vec<u8>) -> T {
    bytemuck::pod_read_unaligned(&bytes)
}

pub fn try_set<T>(kernel: Handle, index: cl_uint, value: T) -> cl_int {
    call!(clSetKernelArg(kernel, index, size_of::<T>(), (&raw const value).cast()))
}

pub fn set<T>(kernel: Handle, index: cl_uint, value: T) {
    assert_eq!(try_set(kernel, index, value), CL_SUCCESS);
}

/// Runs the calling test again with a variable set, where it runs `body`. The parent gets the standard output.
pub fn in_a_child_process((variable, value): (&str, &str), body: impl FnOnce()) -> Option<String> {
    if std::env::var_os(variable).is_some_and(|given| given == value) {
        body();
        return None;
    }
    Some(run_tests(&["--exact", &current_test()], (variable, value)))
}

pub fn current_test() -> String {
    std::thread::current().name().expect("a test's thread has its name").to_owned()
}

/// Runs some of these tests in a new process, and gives its standard output.
pub fn run_tests(filter: &[&str], (variable, value): (&str, &str)) -> String {
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.args(filter).env(variable, value).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success() && !printed.contains("ok. 0 passed"), "with {variable}={value}: {printed}");
    printed
}

pub struct Session {
    pub device: Handle,
    pub context: Handle,
    pub queue: Handle,
}

impl Session {
    pub fn new() -> Session {
        let mut device = null_mut();
        succeed!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
        let context = create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
        let queue = create!(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)).unwrap();
        Session { device, context, queue }
    }

    pub fn is_interpreted(&self) -> bool {
        text(ask!(clGetDeviceInfo(self.device, CL_DEVICE_NAME))).ends_with("(interpreter)")
    }

    /// With no flags, the values give only the size.
    pub fn buffer<T>(&self, flags: cl_mem_flags, values: &mut [T]) -> Handle {
        let host = if flags == 0 { null_mut() } else { values.as_mut_ptr().cast() };
        create!(clCreateBuffer(self.context, flags, size_of_val(values), host)).unwrap()
    }

    pub fn read<const N: usize>(&self, buffer: Handle) -> [i32; N] {
        self.read_all(buffer)[..N].try_into().unwrap()
    }

    pub fn read_all<T: Pod>(&self, buffer: Handle) -> Vec<T> {
        let size: usize = number(ask!(clGetMemObjectInfo(buffer, CL_MEM_SIZE)));
        let mut values = vec![T::zeroed(); size / size_of::<T>()];
        let status = enqueue!(clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, size, values.as_mut_ptr().cast()));
        assert_eq!(status, CL_SUCCESS);
        values
    }

    pub fn source(&self, source: &CStr) -> Handle {
        create!(clCreateProgramWithSource(self.context, 1, &mut source.as_ptr(), null())).unwrap()
    }

    pub fn program(&self, source: &CStr) -> (Handle, cl_int) {
        let program = self.source(source);
        (program, call!(clBuildProgram(program, 0, null(), null(), None, null_mut())))
    }

    pub fn log(&self, program: Handle) -> String {
        text(ask!(clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BUILD_LOG)))
    }

    /// Builds a program, and gives its kernel `k`.
    pub fn kernel_of(&self, program: Handle, options: &CStr) -> Handle {
        let status = call!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()));
        assert_eq!(status, CL_SUCCESS, "{}", self.log(program));
        create!(clCreateKernel(program, c"k".as_ptr())).unwrap()
    }

    /// The kernel `k` of a source in OpenCL C 3.0.
    pub fn kernel(&self, source: &str) -> Handle {
        self.kernel_of(self.source(&CString::new(source).unwrap()), c"-cl-std=CL3.0 -cl-kernel-arg-info")
    }

    pub fn launch(&self, kernel: Handle, global: usize, local: usize) -> cl_int {
        enqueue!(clEnqueueNDRangeKernel(self.queue, kernel, 1, null(), &global, &local))
    }

    /// Sets the arguments, which are all handles, and launches a line of work-items.
    pub fn run(&self, kernel: Handle, global: usize, arguments: &[Handle]) {
        arguments.iter().zip(0..).for_each(|(&handle, index)| set(kernel, index, handle));
        assert_eq!(enqueue!(clEnqueueNDRangeKernel(self.queue, kernel, 1, null(), &global, null())), CL_SUCCESS);
    }

    pub fn image<T>(
        &self,
        flags: cl_mem_flags,
        (image_channel_order, image_channel_data_type): Format,
        description: cl_image_desc,
        host: *mut T,
    ) -> Result<Handle, cl_int> {
        let format = cl_image_format { image_channel_order, image_channel_data_type };
        create!(clCreateImage(self.context, flags, &format, &description, host.cast()))
    }

    /// A box of texels from the origin, each of type `T`.
    pub fn read_image<T: Pod>(&self, image: Handle, size: [usize; 3]) -> Vec<T> {
        let mut texels = vec![T::zeroed(); size.iter().product()];
        let (origin, host) = ([0; 3].as_ptr(), texels.as_mut_ptr().cast());
        assert_eq!(
            enqueue!(clEnqueueReadImage(self.queue, image, CL_TRUE, origin, size.as_ptr(), 0, 0, host)),
            CL_SUCCESS
        );
        texels
    }
}

pub type Format = (cl_channel_order, cl_channel_type);

/// The last size that the type uses is also its number of layers.
pub fn describe(image_type: cl_mem_object_type, [x, y, z]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width: x,
        image_height: y,
        image_depth: z,
        image_array_size: if image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY { y } else { z },
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}
