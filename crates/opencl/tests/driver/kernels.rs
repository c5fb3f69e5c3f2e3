//! Launches of short groups and native functions, sub-group queries, variables and printing.

use crate::support::*;

#[test]
fn the_last_groups_may_be_short_unless_the_build_forbids_it() {
    let session = Session::new();
    let source = c"kernel void k(global int *out) {
        local int arrived;
        arrived = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&arrived);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_linear_id()] += 1000 * get_group_id(0) + 100 * get_enqueued_local_size(1) + arrived;
    }";
    let (global, local, offset) = ([7, 5, 3], [4, 2, 2], [9, 0, 1]);
    let out = session.buffer(0, &mut [0; 7 * 5 * 3]);
    for (options, status) in
        [(c"-cl-std=CL3.0 -cl-uniform-work-group-size", CL_INVALID_WORK_GROUP_SIZE), (c"-cl-std=CL3.0", 0)]
    {
        let kernel = session.kernel_of(session.source(source), options);
        set(kernel, 0, out);
        assert_eq!(
            enqueue!(clEnqueueNDRangeKernel(
                session.queue,
                kernel,
                3,
                offset.as_ptr(),
                global.as_ptr(),
                local.as_ptr()
            )),
            status
        );
    }
    for (index, value) in session.read_all::<u32>(out).into_iter().enumerate() {
        let id = [index % 7, index / 7 % 5, index / 35];
        let size = |axis: usize| local[axis].min(global[axis] - id[axis] / local[axis] * local[axis]);
        assert_eq!(value as usize, id[0] / 4 * 1000 + 200 + (0..3).map(size).product::<usize>(), "{id:?}");
    }
}

#[test]
fn the_host_and_the_kernel_agree_about_groups_and_sub_groups() {
    let session = Session::new();
    let kernel = session.kernel("kernel void k(global int4 *out) { *out = (int4)(get_max_sub_group_size(), get_num_sub_groups(), get_local_size(0), 0); }");
    let out = session.buffer(0, &mut [0; 4]);
    session.run(kernel, 1000, &[out]);
    let [lanes, count, local] = session.read(out).map(|value| value as usize);

    let address =
        call!(clGetExtensionFunctionAddressForPlatform(platform(), c"clGetKernelSuggestedLocalWorkSizeKHR".as_ptr()));
    let mut suggested = 0;
    // SAFETY: the extension's function has the type of the table's, and each list has one entry.
    let status = unsafe {
        let suggest = std::mem::transmute::<Handle, cl_function_types::clGetKernelSuggestedLocalWorkSize_t>(address);
        suggest.unwrap()(session.queue, kernel, 1, null(), &1000, &mut suggested)
    };
    assert_eq!((status, suggested), (CL_SUCCESS, local));

    let query =
        |name, input: usize| ask!(clGetKernelSubGroupInfo(kernel, session.device, name, 8, (&raw const input).cast()));
    assert_eq!(number::<usize>(query(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, local)), lanes);
    assert_eq!(number::<usize>(query(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, local)), count);
    assert_eq!(number::<[usize; 3]>(query(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3)), [3 * lanes, 1, 1]);
    assert_eq!(number::<[usize; 3]>(query(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, usize::MAX)), [0; 3]);
}

#[test]
fn every_advertised_extension_of_the_language_and_every_feature_is_a_macro() {
    let session = Session::new();
    let host_only = text(ask!(clGetPlatformInfo(platform(), CL_PLATFORM_EXTENSIONS)));
    let lists = [CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES]
        .map(|name| ask!(clGetDeviceInfo(session.device, name)))
        .concat();
    let names = lists
        .chunks(size_of::<cl_name_version>())
        .map(|entry| CStr::from_bytes_until_nul(&entry[4..]).unwrap().to_str().unwrap());
    let tests = String::from_iter(
        names.filter(|name| !host_only.contains(name)).map(|name| format!("#ifndef {name}\n#error {name}\n#endif\n")),
    );
    assert!(tests.contains("cl_khr_fp16") && tests.contains("__opencl_c_images"));
    session.kernel(&(tests + "kernel void k() {}"));
}

#[test]
fn variables_last_from_launch_to_launch_and_belong_to_one_build() {
    let session = Session::new();
    let (source, out) =
        ("global int total = 5; kernel void k(global int *out) { *out = ++total; }", session.buffer(0, &mut [0]));
    let (first, second) = (session.kernel(source), session.kernel(source));
    for (kernel, expected) in [(first, 6), (first, 7), (second, 6), (create!(clCloneKernel(first)).unwrap(), 8)] {
        session.run(kernel, 1, &[out]);
        assert_eq!(session.read(out), [expected]);
    }
}

#[test]
fn a_kernel_that_runs_a_little_past_its_buffers_harms_no_other() {
    let session = Session::new();
    let buffers = [(); 32].map(|()| session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1, 2]));
    let kernel = session.kernel("kernel void k(global int *p) { if (get_global_id(0) > 1) p[get_global_id(0)] = -1; }");
    if !session.is_interpreted() {
        buffers.iter().for_each(|&buffer| session.run(kernel, 64, &[buffer]));
    }
    assert_eq!(buffers.map(|buffer| session.read(buffer)), [[1, 2]; 32]);
}

#[repr(C)]
struct Block {
    addend: i32,
    target: *mut i32,
}

unsafe extern "C" fn add(block: *mut c_void) {
    // SAFETY: this is a copy of the test's block, whose target has become a buffer's address.
    unsafe { *(*block.cast::<Block>()).target += (*block.cast::<Block>()).addend };
}

#[test]
fn a_native_kernel_gets_a_copy_of_its_block_with_the_buffers_addresses() {
    let session = Session::new();
    let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1]);
    let mut block = Block { addend: 2, target: null_mut() };
    let (start, mut place) = ((&raw mut block).cast(), (&raw const block.target).cast());
    assert_eq!(
        enqueue!(clEnqueueNativeKernel(session.queue, Some(add), start, 16, 1, &buffer, &mut place)),
        CL_SUCCESS
    );
    assert_eq!(
        enqueue!(clEnqueueNativeKernel(session.queue, Some(add), start, 12, 1, &buffer, &mut place)),
        CL_INVALID_VALUE
    );
    assert_eq!((session.read(buffer), block.target), ([3], null_mut()));
}

#[test]
fn printed_text_is_out_when_its_launch_has_finished() {
    let printed = in_a_child_process(("IS_CHILD", "1"), || {
        let session = Session::new();
        let kernel = session.kernel(
            r#"kernel void k(float x) {
                size_t id = get_global_id(0);
                if (id % 1000 == 7)
                    printf("<%04zu %s %.1v2hlf %#x %c%%>", id, id < 1000 ? "low" : "high", (float2)(x, -x), 255, 'z');
            }"#,
        );
        for (x, count) in [(1.5f32, 8), (2.0, 3000)] {
            set(kernel, 0, x);
            session.run(kernel, count, &[]);
            succeed!(clFinish(session.queue));
            std::io::Write::write_all(&mut std::io::stdout(), b"<finished>\n").unwrap();
        }
    });
    let Some(printed) = printed else { return };
    let mut records = Vec::from_iter(printed.split('<').skip(1).map(|record| record.split_once('>').unwrap().0));
    records[2..5].sort_unstable();
    let later = ["0007 low 2.0,-2.0 0xff z%", "1007 high 2.0,-2.0 0xff z%", "2007 high 2.0,-2.0 0xff z%"];
    assert_eq!(records, [&["0007 low 1.5,-1.5 0xff z%", "finished"][..], &later, &["finished"]].concat());
}

#[test]
fn machine_code_flushes_subnormals_only_if_the_build_allows_it() {
    let session = Session::new();
    let source = c"kernel void k(global float *p) { p[1] = p[0] + p[0]; p[2] *= 0.5f; }";
    let (kept, flushed) = ([3, 6, 1 << 22], [3, 0, 0]);
    for (options, expected) in [
        (c"", kept),
        (c"-cl-denorms-are-zero", if session.is_interpreted() { kept } else { flushed }),
        (c"-cl-denorms-are-zero -cl-lw-reproducible", kept),
    ] {
        let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [3, 0, f32::MIN_POSITIVE.to_bits()]);
        session.run(session.kernel_of(session.source(source), options), 1, &[buffer]);
        assert_eq!(session.read(buffer), expected, "{options:?}");
        // This thread has waited for the launch, and so has run it.
        assert!((std::hint::black_box(f32::MIN_POSITIVE) / 2.0).is_subnormal());
    }
}

/// The same product is also a term of a sum that may fuse, which must not spread to the one in a variable.
#[test]
fn a_product_in_a_variable_is_rounded_before_it_is_added() {
    let session = Session::new();
    let kernel = session.kernel(
        "float less_one(float y) { return y - 1; }
        kernel void k(global float *p) {
            float x = p[0];
            p[0] = x * x - 2;
            float square = x * x - 0.0f;
            p[1] = less_one(square);
            p[2] = fma(x, x, -square);
        }",
    );
    let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1.0 + f32::EPSILON * 256.0; 3]);
    session.run(kernel, 1, &[buffer]);
    assert_eq!(session.read_all::<f32>(buffer)[1..], [f32::EPSILON * 512.0, (f32::EPSILON * 256.0).powi(2)]);
}
