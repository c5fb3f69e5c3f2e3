//! Every format: what a kernel writes, what it reads back, and that a fill by the host agrees.

use crate::support::*;

/// The suffix of the functions that suit a type, its channels' largest value, and their least.
fn range(channel_type: cl_channel_type, component: usize) -> (&'static str, f64, f64) {
    let unsigned = |suffix, bits| (suffix, 2f64.powi(bits) - 1.0, 0.0);
    let signed = |suffix, bits: i32| (suffix, 2f64.powi(bits - 1) - 1.0, -(2f64.powi(bits - 1)));
    match channel_type {
        CL_UNORM_SHORT_565 if component == 1 => unsigned("f", 6),
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => unsigned("f", 5),
        CL_UNORM_INT_101010 => unsigned("f", 10),
        CL_UNORM_INT8..=CL_UNORM_INT16 => unsigned("f", 8 << (channel_type - CL_UNORM_INT8)),
        CL_SNORM_INT8..=CL_SNORM_INT16 => signed("f", 8 << (channel_type - CL_SNORM_INT8)),
        CL_SIGNED_INT8..=CL_SIGNED_INT32 => signed("i", 8 << (channel_type - CL_SIGNED_INT8)),
        CL_UNSIGNED_INT8..=CL_UNSIGNED_INT32 => unsigned("ui", 8 << (channel_type - CL_UNSIGNED_INT8)),
        _ => ("f", f64::INFINITY, f64::NEG_INFINITY),
    }
}

/// The bits that a component has after it has been written and read.
fn kept(channel_type: cl_channel_type, component: usize, bits: u32) -> u32 {
    let real = f32::from_bits(bits);
    match range(channel_type, component) {
        _ if channel_type == CL_FLOAT => bits,
        _ if channel_type == CL_HALF_FLOAT => half::f16::from_f32(real).to_f32().to_bits(),
        ("i", most, least) => f64::from(bits as i32).clamp(least, most) as i32 as u32,
        ("ui", most, _) => f64::from(bits).min(most) as u32,
        (_, most, least) => {
            let stored = (real * most as f32).round_ties_even().clamp(least as f32, most as f32) as i32;
            (stored as f32 / most as f32).max(-1.0).to_bits()
        }
    }
}

fn arranged(order: cl_channel_order, [r, g, b, a]: [u32; 4], one: u32) -> [u32; 4] {
    match order {
        CL_R => [r, 0, 0, one],
        CL_A => [0, 0, 0, a],
        CL_RG => [r, g, 0, one],
        CL_RA => [r, 0, 0, a],
        CL_RGB => [r, g, b, one],
        CL_INTENSITY => [r; 4],
        CL_LUMINANCE => [r, r, r, one],
        _ => [r, g, b, a],
    }
}

fn round_trip(session: &Session, suffix: &str, vector: &str) -> Handle {
    session.kernel(&format!(
        "kernel void k(read_write image1d_t image, global {vector} *colours) {{
            int x = get_global_id(0);
            write_image{suffix}(image, x, colours[x]);
            atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
            colours[x] = read_image{suffix}(image, x);
        }}"
    ))
}

fn line(session: &Session, format: Format, width: usize) -> Handle {
    session.image(0, format, describe(CL_MEM_OBJECT_IMAGE1D, [width, 1, 1]), null_mut::<u8>()).unwrap()
}

fn bytes_of(session: &Session, image: Handle, width: usize) -> Vec<u8> {
    let buffer = session.buffer(0, &mut vec![0u8; number(ask!(clGetMemObjectInfo(image, CL_MEM_SIZE)))]);
    assert_eq!(
        enqueue!(clEnqueueCopyImageToBuffer(session.queue, image, buffer, [0; 3].as_ptr(), [width, 1, 1].as_ptr(), 0)),
        0
    );
    session.read_all(buffer)
}

#[test]
fn every_linear_format_rounds_saturates_and_arranges_as_specified() {
    let session = Session::new();
    let kernels = [("f", "float4"), ("i", "int4"), ("ui", "uint4")]
        .map(|(suffix, vector)| (suffix, round_trip(&session, suffix, vector)));
    let (mut formats, mut count) = (Vec::<cl_image_format>::with_capacity(256), 0);
    succeed!(clGetSupportedImageFormats(
        session.context,
        CL_MEM_KERNEL_READ_AND_WRITE,
        CL_MEM_OBJECT_IMAGE1D,
        256,
        formats.as_mut_ptr(),
        &mut count
    ));
    // SAFETY: that many have been written.
    unsafe { formats.set_len(count as usize) };
    assert!(count > 80);
    let reals =
        [0.0, 1.0, -1.0, 0.5, 0.3, -0.7, 2.0, -3.0, 1e30, 1e-6, f32::NEG_INFINITY, 0.999, 0.1].map(f32::to_bits);
    let integers =
        [0, 1, -1, 127, 128, -129, 255, 256, 40000, -40000, 70000, i32::MIN, i32::MAX].map(|value| value as u32);
    let formats = formats.into_iter().map(|format| (format.image_channel_order, format.image_channel_data_type));
    for format @ (order, channel_type) in formats.filter(|&(order, _)| order != CL_sRGBA && order != CL_sBGRA) {
        let (suffix, ..) = range(channel_type, 0);
        let (values, one) = if suffix == "f" { (reals, 1f32.to_bits()) } else { (integers, 1) };
        let mut colours = Vec::from_iter((0..19).map(|x| [0, 3, 5, 8].map(|step| values[(x + step) % values.len()])));
        let (width, kernel) = (colours.len(), kernels.iter().find(|kernel| kernel.0 == suffix).unwrap().1);
        let (written, filled) = (line(&session, format, width), line(&session, format, width));
        let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut colours);
        session.run(kernel, width, &[written, buffer]);
        for (x, (colour, read)) in colours.iter().zip(session.read_all::<[u32; 4]>(buffer)).enumerate() {
            let expected =
                arranged(order, std::array::from_fn(|component| kept(channel_type, component, colour[component])), one);
            assert_eq!(read, expected, "{format:x?} of {colour:x?}");
            assert_eq!(
                enqueue!(clEnqueueFillImage(
                    session.queue,
                    filled,
                    colour.as_ptr().cast(),
                    [x, 0, 0].as_ptr(),
                    [1; 3].as_ptr()
                )),
                0
            );
        }
        assert_eq!(bytes_of(&session, written, width), bytes_of(&session, filled, width), "{format:x?}");
    }
}

#[test]
fn channels_lie_in_memory_as_their_order_says_and_nan_is_zero() {
    let session = Session::new();
    let kernel = round_trip(&session, "f", "float4");
    for (format, bytes) in [
        ((CL_RGBA, CL_UNORM_INT8), &[255, 51, 0, 102][..]),
        ((CL_BGRA, CL_UNORM_INT8), &[0, 51, 255, 102]),
        ((CL_ARGB, CL_UNORM_INT8), &[102, 255, 51, 0]),
        ((CL_ABGR, CL_SNORM_INT8), &[51, 0, 25, 127]),
        ((CL_sBGRA, CL_UNORM_INT8), &[0, 124, 255, 102]),
        ((CL_RA, CL_UNORM_INT16), &[255, 255, 102, 102]),
        ((CL_RGB, CL_UNORM_SHORT_565), &(31u16 << 11 | 13 << 5).to_le_bytes()),
        ((CL_RGB, CL_UNORM_INT_101010), &(1023u32 << 20 | 205 << 10).to_le_bytes()),
    ] {
        let image = line(&session, format, 1);
        session.run(kernel, 1, &[image, session.buffer(CL_MEM_COPY_HOST_PTR, &mut [1.0, 0.2, f32::NAN, 0.4])]);
        assert_eq!(bytes_of(&session, image, 1), bytes, "{format:x?}");
    }
}

#[test]
fn every_srgb_byte_is_decoded_exactly_and_reached_from_all_of_its_span() {
    let session = Session::new();
    let linear = |byte: f64| match byte / 255.0 {
        encoded @ ..=0.04045 => (encoded / 12.92) as f32,
        encoded => ((encoded + 0.055) / 1.055).powf(2.4) as f32,
    };
    let mut colours = Vec::from_iter(
        (0..256).map(f64::from).map(|byte| [linear(byte - 0.49), linear(byte), linear(byte + 0.49), 0.2]),
    );
    let (image, buffer) =
        (line(&session, (CL_sRGBA, CL_UNORM_INT8), 256), session.buffer(CL_MEM_COPY_HOST_PTR, &mut colours));
    session.run(round_trip(&session, "f", "float4"), 256, &[image, buffer]);
    let expected = Vec::from_iter(colours.iter().map(|&[_, exact, _, alpha]| [exact, exact, exact, alpha]));
    assert_eq!(session.read_all::<[f32; 4]>(buffer), expected);
}
