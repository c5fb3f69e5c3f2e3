//! A simulated NVIDIA GPU beside the CPU.

use crate::support::*;

fn with_a_gpu(body: impl FnOnce()) {
    let (variable, value) = lanewright_ptx_sim::as_driver(env!("CARGO_TARGET_TMPDIR"));
    in_a_child_process((variable, &value), body);
}

#[test]
fn one_program_and_one_buffer_serve_both_devices_of_a_context() {
    with_a_gpu(|| {
        let (mut devices, mut count) = ([null_mut(); 2], 0);
        succeed!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 2, devices.as_mut_ptr(), &mut count));
        let kinds = devices.map(|device| number::<cl_device_type>(ask!(clGetDeviceInfo(device, CL_DEVICE_TYPE))));
        assert_eq!((count, kinds), (2, [CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU]));
        let context = create!(clCreateContext(null(), 2, devices.as_ptr(), None, null_mut())).unwrap();
        let [cpu, gpu] = devices.map(|device| Session {
            device,
            context,
            queue: create!(clCreateCommandQueue(context, device, 0)).unwrap(),
        });
        let kernel = cpu.kernel("kernel void k(global int *p) { p[get_global_id(0)] = p[get_global_id(0)] * 100 + get_max_sub_group_size(); }");
        let buffer = cpu.buffer(CL_MEM_COPY_HOST_PTR, &mut [1, 2]);
        for session in [&gpu, &cpu, &gpu] {
            session.run(kernel, 2, &[buffer]);
            succeed!(clFinish(session.queue));
        }
        let mapped =
            create!(clEnqueueMapBuffer(gpu.queue, buffer, CL_TRUE, CL_MAP_READ, 4, 4, 0, null(), null_mut())).unwrap();
        // SAFETY: four bytes are mapped.
        assert_eq!(unsafe { *mapped.cast::<i32>() }, 2_320_832);
        assert_eq!(cpu.read(buffer), [1_320_832, 2_320_832]);
        let program: Handle =
            std::ptr::with_exposed_provenance_mut(number(ask!(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM))));
        assert_eq!(ask!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES)).len(), 2 * size_of::<usize>());
        assert_eq!(
            number::<usize>(ask!(clGetKernelWorkGroupInfo(kernel, gpu.device, CL_KERNEL_WORK_GROUP_SIZE))),
            1024
        );
        assert_eq!(gpu.launch(kernel, 2048, 2048), CL_INVALID_WORK_ITEM_SIZE);
    });
}

#[test]
fn a_gpu_says_what_it_lacks_and_a_queue_needs_its_own_context() {
    with_a_gpu(|| {
        let mut gpu = null_mut();
        succeed!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 1, &mut gpu, null_mut()));
        assert_eq!(number::<cl_bool>(ask!(clGetDeviceInfo(gpu, CL_DEVICE_IMAGE_SUPPORT))), CL_FALSE);
        assert!(!text(ask!(clGetDeviceInfo(gpu, CL_DEVICE_EXTENSIONS))).contains("image"));
        assert_eq!(create!(clCreateCommandQueue(Session::new().context, gpu, 0)), Err(CL_INVALID_DEVICE));
        let context = create!(clCreateContextFromType(null(), CL_DEVICE_TYPE_GPU, None, null_mut())).unwrap();
        assert!(call!(clSVMAlloc(context, CL_MEM_READ_WRITE, 4, 0)).is_null());
    });
}
