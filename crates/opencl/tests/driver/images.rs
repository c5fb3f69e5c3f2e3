//! Images and samplers, as the host makes and moves them.

use crate::support::*;

const BYTE: Format = (CL_R, CL_UNSIGNED_INT8);
const NO_HOST: *mut u8 = null_mut();

#[test]
fn a_bad_image_gets_its_code() {
    let session = Session::new();
    let (plane, buffer) = (describe(CL_MEM_OBJECT_IMAGE2D, [4, 4, 1]), session.buffer(0, &mut [0u8; 15]));
    for (flags, format, description, code) in [
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, BYTE, plane, CL_INVALID_VALUE),
        (CL_MEM_USE_HOST_PTR, BYTE, plane, CL_INVALID_HOST_PTR),
        (0, (CL_R, 1), plane, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        (0, (CL_R, CL_UNORM_SHORT_565), plane, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        (0, (CL_Rx, CL_FLOAT), plane, CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (0, (CL_DEPTH, CL_FLOAT), describe(CL_MEM_OBJECT_IMAGE3D, [4; 3]), CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (0, BYTE, cl_image_desc { image_height: 0, ..plane }, CL_INVALID_IMAGE_SIZE),
        (0, BYTE, cl_image_desc { image_width: usize::MAX, ..plane }, CL_INVALID_IMAGE_SIZE),
        (0, BYTE, cl_image_desc { buffer, ..plane }, CL_INVALID_IMAGE_SIZE),
        (0, BYTE, cl_image_desc { image_row_pitch: 8, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
        (0, BYTE, cl_image_desc { num_mip_levels: 1, ..plane }, CL_INVALID_IMAGE_DESCRIPTOR),
        (0, BYTE, describe(CL_MEM_OBJECT_IMAGE1D_BUFFER, [4, 1, 1]), CL_INVALID_IMAGE_DESCRIPTOR),
        (0, BYTE, describe(CL_MEM_OBJECT_BUFFER, [4, 1, 1]), CL_INVALID_IMAGE_DESCRIPTOR),
        (
            0,
            (CL_RGBA, CL_FLOAT),
            describe(CL_MEM_OBJECT_IMAGE2D_ARRAY, [1 << 15, 1 << 15, 2048]),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
        ),
    ] {
        assert_eq!(session.image(flags, format, description, NO_HOST), Err(code), "{format:x?} {description:?}");
    }
}

#[test]
fn layers_in_the_hosts_memory_keep_their_pitch_and_a_copy_drops_it() {
    let (session, mut bytes) = (Session::new(), Vec::from_iter(0..18u8));
    let layers = describe(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 3, 1]);
    let description = cl_image_desc { image_row_pitch: 3, image_slice_pitch: 6, ..layers };
    for (flags, pitches) in [(CL_MEM_COPY_HOST_PTR, [2, 2]), (CL_MEM_USE_HOST_PTR, [3, 6])] {
        let image = session.image(flags, BYTE, description, bytes.as_mut_ptr()).unwrap();
        assert_eq!(session.read_image::<u8>(image, [2, 3, 1]), [0, 1, 6, 7, 12, 13]);
        let names = [CL_IMAGE_HEIGHT, CL_IMAGE_ARRAY_SIZE, CL_IMAGE_ROW_PITCH, CL_IMAGE_SLICE_PITCH];
        assert_eq!(
            names.map(|name| number::<usize>(ask!(clGetImageInfo(image, name)))),
            [0, 3, pitches[0], pitches[1]]
        );

        let (origin, size, mut row, mut slice) = ([1, 2, 0].as_ptr(), [1; 3].as_ptr(), 0, 0);
        let mapped = create!(clEnqueueMapImage(
            session.queue,
            image,
            CL_TRUE,
            CL_MAP_READ,
            origin,
            size,
            &mut row,
            &mut slice,
            0,
            null(),
            null_mut()
        ));
        // SAFETY: one texel is mapped there.
        assert_eq!((unsafe { *mapped.unwrap().cast::<u8>() }, [row, slice]), (13, pitches));
    }
}

#[test]
fn boxes_of_texels_are_written_filled_and_copied() {
    let session = Session::new();
    let (queue, buffer) = (session.queue, session.buffer(0, &mut [0u8; 5]));
    let volume = session.image(0, BYTE, describe(CL_MEM_OBJECT_IMAGE3D, [2; 3]), NO_HOST).unwrap();
    let plane = session.image(0, BYTE, describe(CL_MEM_OBJECT_IMAGE2D, [3, 2, 1]), NO_HOST).unwrap();
    let (zero, right, back, square) = ([0; 3].as_ptr(), [1, 0, 0].as_ptr(), [0, 0, 1].as_ptr(), [2, 2, 1].as_ptr());
    let statuses = [
        enqueue!(clEnqueueFillImage(queue, volume, [300u32; 4].as_ptr().cast(), zero, [2, 1, 2].as_ptr())),
        enqueue!(clEnqueueWriteImage(queue, plane, CL_FALSE, right, square, 3, 0, [1u8, 2, 0, 3, 4].as_ptr().cast())),
        enqueue!(clEnqueueCopyImageToBuffer(queue, plane, buffer, right, square, 1)),
        enqueue!(clEnqueueCopyBufferToImage(queue, buffer, plane, 0, zero, square)),
        enqueue!(clEnqueueCopyImage(queue, plane, volume, right, back, square)),
    ];
    assert_eq!(statuses, [CL_SUCCESS; 5]);
    assert_eq!(session.read_image::<u8>(plane, [3, 2, 1]), [0, 1, 2, 2, 3, 4]);
    assert_eq!(session.read_image::<u8>(volume, [2; 3]), [255, 255, 0, 0, 1, 2, 3, 4]);

    let other = session.image(0, (CL_R, CL_FLOAT), describe(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1]), NO_HOST).unwrap();
    assert_eq!(enqueue!(clEnqueueCopyImage(queue, plane, other, zero, zero, square)), CL_IMAGE_FORMAT_MISMATCH);
    assert_eq!(enqueue!(clEnqueueCopyImage(queue, plane, plane, zero, right, square)), CL_MEM_COPY_OVERLAP);
    assert_eq!(enqueue!(clEnqueueCopyImage(queue, plane, volume, back, zero, square)), CL_INVALID_VALUE);
    assert_eq!(enqueue!(clEnqueueCopyImageToBuffer(queue, plane, buffer, zero, square, 2)), CL_INVALID_VALUE);
    assert_eq!(enqueue!(clEnqueueCopyBuffer(queue, plane, buffer, 0, 0, 1)), CL_INVALID_MEM_OBJECT);
}

#[test]
fn an_image_over_a_buffer_shares_its_bytes_even_within_a_kernel() {
    let session = Session::new();
    let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1, 2, 3, 4]);
    let over =
        |description| session.image(0, (CL_R, CL_SIGNED_INT32), cl_image_desc { buffer, ..description }, NO_HOST);
    let column = over(cl_image_desc { image_row_pitch: 8, ..describe(CL_MEM_OBJECT_IMAGE2D, [1, 2, 1]) }).unwrap();
    let line = over(describe(CL_MEM_OBJECT_IMAGE1D_BUFFER, [4, 1, 1])).unwrap();
    let kernel = session.kernel(
        "kernel void k(read_write image1d_buffer_t line, global int *p) {
            p[0] = 10;
            write_imagei(line, 2, read_imagei(line, 0) + get_image_width(line));
            p[3] = p[2] + 1;
        }",
    );
    session.run(kernel, 1, &[line, buffer]);
    assert_eq!(session.read(buffer), [10, 2, 14, 15]);
    assert_eq!(session.read_image::<i32>(column, [1, 2, 1]), [10, 14]);
    assert_eq!(number::<usize>(ask!(clGetImageInfo(line, CL_IMAGE_BUFFER))), buffer.addr());
}

#[test]
fn an_argument_must_be_an_image_of_the_right_kind_and_access() {
    let session = Session::new();
    let kernel = session.kernel("kernel void k(write_only image2d_t out, sampler_t how, global int *p) {}");
    let image = |flags, image_type| session.image(flags, BYTE, describe(image_type, [2; 3]), NO_HOST).unwrap();
    let (plane, buffer) = (image(0, CL_MEM_OBJECT_IMAGE2D), session.buffer(0, &mut [0]));
    for (index, handle, code) in [
        (0, plane, CL_SUCCESS),
        (0, null_mut(), CL_INVALID_MEM_OBJECT),
        (0, buffer, CL_INVALID_MEM_OBJECT),
        (0, image(0, CL_MEM_OBJECT_IMAGE3D), CL_INVALID_MEM_OBJECT),
        (0, image(CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D), CL_INVALID_ARG_VALUE),
        (1, plane, CL_INVALID_SAMPLER),
        (2, plane, CL_INVALID_MEM_OBJECT),
    ] {
        assert_eq!(try_set(kernel, index, handle), code);
    }
    let access = ask!(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_ACCESS_QUALIFIER));
    assert_eq!(number::<u32>(access), CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
}

#[test]
fn a_sampler_has_defaults_and_refuses_bad_properties() {
    let context = Session::new().context;
    let (filter, linear) = (CL_SAMPLER_FILTER_MODE.into(), CL_FILTER_LINEAR.into());
    let sampler = create!(clCreateSamplerWithProperties(context, [filter, linear, 0].as_ptr())).unwrap();
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
    assert_eq!(
        names.map(|name| number::<u32>(ask!(clGetSamplerInfo(sampler, name)))),
        [1, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR]
    );
    for list in [&[filter, linear, filter, linear, 0][..], &[filter, 7, 0], &[7, 0, 0]] {
        assert_eq!(create!(clCreateSamplerWithProperties(context, list.as_ptr())), Err(CL_INVALID_VALUE));
    }
}
