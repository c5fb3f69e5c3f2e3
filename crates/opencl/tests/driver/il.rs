//! Programs from SPIR-V.

use lanewright_compiler::{Export, ExportSettings, Exported, Options, Program, Tuning};

use crate::support::*;

/// From `il/scale.spvasm`: `k` multiplies by the constant 3, which is 2 unless it is set, and calls the imported
/// `plus_one`.
const SCALE: &[u8] = include_bytes!("../il/scale.spv");

impl Session {
    fn il(&self, bytes: &[u8]) -> Result<Handle, cl_int> {
        create!(clCreateProgramWithIL(self.context, bytes.as_ptr().cast(), bytes.len()))
    }
}

fn exported(source: &str) -> [Exported; 2] {
    let program = Program::build("k.cl", source, &Options::default(), &Tuning::default()).unwrap();
    let kernels: Vec<_> = program.module.kernels().map(|(id, ..)| id).collect();
    let export = Export { kernels: &kernels, settings: ExportSettings::default(), launch: None, takes_offsets: false };
    [program.compile_to_spirv(export).unwrap(), program.compile_to_opencl_c(export).unwrap()]
}

#[test]
fn a_module_is_specialized_and_links_with_opencl_c() {
    let session = Session::new();
    assert!(text(ask!(clGetDeviceInfo(session.device, CL_DEVICE_IL_VERSION))).ends_with("SPIR-V_1.4"));
    let (module, library) = (session.il(SCALE).unwrap(), session.compile(c"int plus_one(int x) { return x + 1; }"));
    assert_eq!(ask!(clGetProgramInfo(module, CL_PROGRAM_IL)), SCALE);
    assert_eq!(call!(clBuildProgram(module, 0, null(), null(), None, null_mut())), CL_BUILD_PROGRAM_FAILURE);
    assert!(session.log(module).contains("plus_one"), "{}", session.log(module));

    let set =
        |program, id, size| call!(clSetProgramSpecializationConstant(program, id, size, [10u32; 2].as_ptr().cast()));
    assert_eq!(
        [set(module, 4, 4), set(module, 3, 8), set(library, 3, 4)],
        [CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_INVALID_PROGRAM]
    );
    for expected in [15, 71] {
        succeed!(clCompileProgram(module, 0, null(), null(), 0, null(), null_mut(), None, null_mut()));
        let (linked, buffer) =
            (session.link(c"", &[module, library]).0, session.buffer(CL_MEM_COPY_HOST_PTR, &mut [7]));
        session.run(create!(clCreateKernel(linked, c"k".as_ptr())).unwrap(), 1, &[buffer]);
        assert_eq!(session.read(buffer), [expected]);
        assert_eq!(set(module, 3, 4), CL_SUCCESS);
    }
}

#[test]
fn a_bad_module_is_an_invalid_value() {
    let session = Session::new();
    for bytes in [&SCALE[..0], &SCALE[..SCALE.len() - 4], &SCALE[1..]] {
        assert_eq!(session.il(bytes), Err(CL_INVALID_VALUE));
    }
    assert_eq!(create!(clCreateProgramWithIL(session.context, null(), 20)), Err(CL_INVALID_VALUE));
}

#[test]
fn images_samplers_and_arguments_by_value_survive_both_back_ends() {
    let [binary, source] = exported(
        "typedef struct { char tag; int2 at; } Place;
        kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t given, Place place, uint4 bias) {
            uint4 texel = read_imageui(in, given, place.at) + read_imageui(in, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, (int2)(9));
            write_imageui(out, (int2)(0), texel + bias.z + place.tag + get_image_height(in));
            write_imageui(out, (int2)(1, 0), (uint4)(1u << 31));
        }",
    );
    let (session, format) = (Session::new(), (CL_R, CL_UNSIGNED_INT8));
    let plane = describe(CL_MEM_OBJECT_IMAGE2D, [2, 2, 1]);
    for program in [session.il(&binary.bytes).unwrap(), session.source(&CString::new(source.bytes).unwrap())] {
        let kernel = session.kernel_of(program, c"");
        let [input, output] = [[1u8, 2, 4, 8], [0; 4]]
            .map(|mut texels| session.image(CL_MEM_COPY_HOST_PTR, format, plane, texels.as_mut_ptr()).unwrap());
        let sampler = create!(clCreateSampler(session.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST)).unwrap();
        set(kernel, 3, [16, 0, 0, 1]);
        set(kernel, 4, [0, 0, 128, 0]);
        session.run(kernel, 1, &[input, output, sampler]);
        assert_eq!(session.read_image::<u8>(output, [2, 1, 1]), [4 + 8 + 128 + 16 + 2, 255]);
    }
}
