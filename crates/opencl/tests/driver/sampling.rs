//! Every kind of image under every sampler, against the specification's formulas.

use crate::support::*;

struct Kind {
    name: &'static str,
    object_type: cl_mem_object_type,
    swizzle: &'static str,
    /// How many axes a sampler acts on. If the next has more than one texel, it holds layers.
    dimensions: usize,
    extent: [usize; 3],
}

const KINDS: [Kind; 5] = [
    Kind { name: "image1d_t", object_type: CL_MEM_OBJECT_IMAGE1D, swizzle: "x", dimensions: 1, extent: [5, 1, 1] },
    Kind {
        name: "image1d_array_t",
        object_type: CL_MEM_OBJECT_IMAGE1D_ARRAY,
        swizzle: "xy",
        dimensions: 1,
        extent: [5, 3, 1],
    },
    Kind { name: "image2d_t", object_type: CL_MEM_OBJECT_IMAGE2D, swizzle: "xy", dimensions: 2, extent: [5, 3, 1] },
    Kind {
        name: "image2d_array_t",
        object_type: CL_MEM_OBJECT_IMAGE2D_ARRAY,
        swizzle: "xyzw",
        dimensions: 2,
        extent: [5, 3, 2],
    },
    Kind { name: "image3d_t", object_type: CL_MEM_OBJECT_IMAGE3D, swizzle: "xyzw", dimensions: 3, extent: [5, 3, 2] },
];

#[derive(Clone, Copy, Debug)]
struct Sampler {
    is_normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
}

impl Sampler {
    fn all() -> impl Iterator<Item = Sampler> {
        let modes = (CL_ADDRESS_CLAMP_TO_EDGE..=CL_ADDRESS_MIRRORED_REPEAT).map(|mode| (true, mode));
        let modes =
            modes.chain([(false, CL_ADDRESS_CLAMP_TO_EDGE), (false, CL_ADDRESS_CLAMP), (false, CL_ADDRESS_NONE)]);
        modes.flat_map(|(is_normalized, addressing)| {
            [CL_FILTER_NEAREST, CL_FILTER_LINEAR].map(|filter| Sampler { is_normalized, addressing, filter })
        })
    }

    /// The texels along one axis, with their weights. `None` is the border.
    fn taps(self, at: f32, size: i64) -> Vec<(Option<usize>, f32)> {
        let folded = match self.addressing {
            CL_ADDRESS_REPEAT => at - at.floor(),
            CL_ADDRESS_MIRRORED_REPEAT => (at - 2.0 * (0.5 * at).round_ties_even()).abs(),
            _ => at,
        };
        let place = if self.is_normalized { folded * size as f32 } else { folded };
        let index = |whole: f32| match self.addressing {
            CL_ADDRESS_REPEAT => Some((whole as i64).rem_euclid(size) as usize),
            CL_ADDRESS_CLAMP | CL_ADDRESS_NONE => (0..size).contains(&(whole as i64)).then_some(whole as usize),
            _ => Some((whole as i64).clamp(0, size - 1) as usize),
        };
        let (below, fraction) = ((place - 0.5).floor(), place - 0.5 - (place - 0.5).floor());
        match self.filter {
            CL_FILTER_NEAREST => vec![(index(place.floor()), 1.0)],
            _ => vec![(index(below), 1.0 - fraction), (index(below + 1.0), fraction)],
        }
    }
}

fn texel([x, y, z]: [usize; 3]) -> f32 {
    (1 + x * x + 32 * y + 128 * z) as f32
}

fn expected(kind: &Kind, sampler: Sampler, at: [f32; 4]) -> f32 {
    let [xs, ys, zs] = std::array::from_fn(|axis| match kind.extent[axis] {
        size if axis < kind.dimensions => sampler.taps(at[axis], size as i64),
        layers => vec![(Some((at[axis].round_ties_even() as usize).min(layers - 1)), 1.0)],
    });
    let mut sum = 0.0;
    for (&(x, a), &(y, b)) in xs.iter().flat_map(|x| ys.iter().map(move |y| (x, y))) {
        sum += zs.iter().filter_map(|&(z, c)| Some(a * b * c * texel([x?, y?, z?]))).sum::<f32>();
    }
    sum
}

fn image(session: &Session, kind: &Kind, order: cl_channel_order) -> Handle {
    let [width, height, depth] = kind.extent;
    let places =
        (0..width * height * depth).map(|index| [index % width, index / width % height, index / width / height]);
    let (description, mut texels) = (describe(kind.object_type, kind.extent), Vec::from_iter(places.map(texel)));
    session.image(CL_MEM_COPY_HOST_PTR, (order, CL_FLOAT), description, texels.as_mut_ptr()).unwrap()
}

/// The coordinates are eighths, so that every formula is exact in any order.
#[test]
fn every_sampler_finds_the_specified_texels_in_every_kind() {
    let session = Session::new();
    let eighths = |index: usize, step: usize| ((index * step + step / 2) % 67) as f32 / 8.0 - 2.0;
    let mut places =
        Vec::from_iter((0..201).map(|index| [eighths(index, 1), eighths(index / 2, 7), eighths(index / 3, 13), 0.0]));
    places.extend([[1e20, 0.0, 0.0, 0.0], [-1e20, 1e20, -1e20, 0.0], [-1e-9, 0.0, 0.0, 0.0]]);
    for kind @ Kind { name, swizzle, .. } in &KINDS {
        let kernel = session.kernel(&format!(
            "kernel void k({name} image, sampler_t sampler, global float4 *places) {{
                places[get_global_id(0)] = read_imagef(image, sampler, places[get_global_id(0)].{swizzle});
            }}"
        ));
        let image = image(&session, kind, CL_R);
        for sampler in Sampler::all() {
            let Sampler { is_normalized, addressing, filter } = sampler;
            let handle = create!(clCreateSampler(session.context, is_normalized.into(), addressing, filter)).unwrap();
            let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut places);
            session.run(kernel, places.len(), &[image, handle, buffer]);
            for (&at, colour) in places.iter().zip(session.read_all::<[f32; 4]>(buffer)) {
                assert_eq!(colour, [expected(kind, sampler, at), 0.0, 0.0, 1.0], "{name} {sampler:?} at {at:?}");
            }
        }
    }
}

#[test]
fn depth_images_constant_samplers_and_queries() {
    let session = Session::new();
    let kernel = session.kernel(
        "constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(image2d_array_depth_t image, global int8 *out) {
            const sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
            int4 at = (int4)(9, -1, 7, 0);
            *out = (int8)(read_imagef(image, EDGE, at), read_imagef(image, border, at), read_imagef(image, (int4)(1)),
                get_image_dim(image), get_image_array_size(image), get_image_channel_order(image) == CLK_DEPTH,
                get_image_channel_data_type(image) == CLK_FLOAT);
        }",
    );
    let out = session.buffer(0, &mut [0; 8]);
    session.run(kernel, 1, &[image(&session, &KINDS[3], CL_DEPTH), out]);
    assert_eq!(session.read(out), [145, 0, 162, 5, 3, 2, 1, 1]);
}

#[test]
fn no_coordinate_leads_outside_an_image() {
    let session = Session::new();
    let kernel = session.kernel(
        "kernel void k(image2d_t in, write_only image2d_t out, sampler_t sampler, global float *odd) {
            float2 at = odd[get_global_id(0)];
            write_imagef(out, as_int2(at), read_imagef(in, sampler, at) + read_imagef(in, as_int2(at)));
        }",
    );
    let [from, to] = [(); 2].map(|()| image(&session, &KINDS[2], CL_R));
    let odd = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [f32::NAN, f32::INFINITY, f32::MIN, f32::from_bits(5)]);
    for Sampler { is_normalized, addressing, filter } in Sampler::all() {
        let sampler = create!(clCreateSampler(session.context, is_normalized.into(), addressing, filter)).unwrap();
        session.run(kernel, 4, &[from, to, sampler, odd]);
    }
    assert_eq!(session.read_image::<f32>(to, KINDS[2].extent), session.read_image::<f32>(from, KINDS[2].extent));
}
