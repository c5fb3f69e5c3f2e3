//! Program binaries: this release's, damaged ones, and those that earlier releases saved.

use crate::linking::{LIBRARY, USER};
use crate::support::*;

/// It relies on all that a binary's code and the runtime must agree on.
const EXECUTABLE: &str = include_str!("../binaries/executable.cl");
const HEADER_SIZE: usize = 16;

fn save(program: Handle) -> Vec<u8> {
    let mut bytes = vec![0; number(ask!(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES)))];
    succeed!(clGetProgramInfo(program, CL_PROGRAM_BINARIES, 8, [bytes.as_mut_ptr()].as_mut_ptr().cast(), null_mut()));
    bytes
}

fn load(session: &Session, bytes: &[u8]) -> Result<Handle, cl_int> {
    let mut status = 1;
    let program = create!(clCreateProgramWithBinary(
        session.context,
        1,
        &session.device,
        &bytes.len(),
        &mut bytes.as_ptr(),
        &mut status
    ));
    assert_eq!(status, program.err().unwrap_or(CL_SUCCESS));
    program
}

/// An executable, an object and a library.
fn fresh_binaries(session: &Session) -> [Vec<u8>; 3] {
    let executable = number::<usize>(ask!(clGetKernelInfo(session.kernel(EXECUTABLE), CL_KERNEL_PROGRAM)));
    let (library, _) = session.link(c"-create-library", &[session.compile(LIBRARY)]);
    [std::ptr::with_exposed_provenance_mut(executable), session.compile(USER), library].map(save)
}

fn check(session: &Session, binaries: [&[u8]; 3]) {
    let [executable, object, library] = binaries.map(|bytes| load(session, bytes).unwrap());
    let types =
        [CL_PROGRAM_BINARY_TYPE_EXECUTABLE, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY];
    assert_eq!([executable, object, library].map(|program| session.binary_type(program)), types);
    session.check_pair(&[object, library]);

    assert_eq!(create!(clCreateKernel(executable, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    let (kernel, out) = (session.kernel_of(executable, c""), session.buffer(0, &mut [0; 3]));
    let (description, mut texels) = (describe(CL_MEM_OBJECT_IMAGE2D, [1, 2, 1]), [0u8, 0, 10, 0, 0, 0, 30, 0]);
    let image = session.image(CL_MEM_COPY_HOST_PTR, (CL_BGRA, CL_UNORM_INT8), description, texels.as_mut_ptr());
    let sampler = create!(clCreateSampler(session.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR));
    set(kernel, 0, image.unwrap());
    set(kernel, 1, sampler.unwrap());
    set(kernel, 2, out);
    set(kernel, 3, [1000, 2000]);
    assert_eq!(session.launch(kernel, 3, 2), CL_SUCCESS);
    assert_eq!(session.read(out), [2420, 2410, 2230]);
    assert_eq!(text(ask!(clGetKernelArgInfo(kernel, 3, CL_KERNEL_ARG_TYPE_NAME))), "int2");
}

#[test]
fn a_binary_of_each_kind_loads_runs_and_saves_as_itself() {
    let session = Session::new();
    let binaries = fresh_binaries(&session);
    check(&session, binaries.each_ref().map(Vec::as_slice));
    assert!(binaries.iter().all(|bytes| save(load(&session, bytes).unwrap()) == *bytes));
    assert_eq!(save(session.source(USER)), []);
}

/// These files stand for those that users have saved, so they are never made again.
#[test]
fn binaries_of_format_1_still_load_run_and_link_with_fresh_ones() {
    let session = Session::new();
    let saved: [&[u8]; 3] = [
        include_bytes!("../binaries/executable.v1.bin"),
        include_bytes!("../binaries/object.v1.bin"),
        include_bytes!("../binaries/library.v1.bin"),
    ];
    assert!(saved.iter().all(|bytes| bytes[8..12] == 1u32.to_le_bytes()));
    check(&session, saved);
    session.check_pair(&[load(&session, saved[1]).unwrap(), session.compile(LIBRARY)]);
    session.check_pair(&[session.compile(USER), load(&session, saved[2]).unwrap()]);
    if let Some(printed) = in_a_child_process(("IS_CHILD", "1"), || ()) {
        assert!(printed.contains("saved 1000,2000 1.00\n"), "{printed}");
    }
}

#[test]
fn a_damaged_or_foreign_binary_is_refused() {
    let session = Session::new();
    let good = save(session.program(c"kernel void k(global int *p) { *p = 1; }").0);
    let refuse = |bytes: &[u8]| assert_eq!(load(&session, bytes), Err(CL_INVALID_BINARY));
    for index in 0..good.len() {
        let mut flipped = good.clone();
        flipped[index] ^= 1 << (index % 8);
        refuse(&flipped);
        refuse(&good[..index.max(1)]);
    }
    refuse(&[&good[..], b"\n"].concat());
    refuse(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x01\0>\0");
    refuse(USER.to_bytes());
    assert_eq!(load(&session, &[]), Err(CL_INVALID_VALUE));
}

fn with_text(binary: &[u8], text: &[u8]) -> Vec<u8> {
    [&binary[..HEADER_SIZE - 4], &crc32fast::hash(text).to_le_bytes(), text].concat()
}

#[test]
fn a_right_checksum_does_not_vouch_for_the_contents() {
    let session = Session::new();
    let good = save(session.program(c"kernel void k(global int *p) { p[1] = p[0] + 1; }").0);
    let text = str::from_utf8(&good[HEADER_SIZE..]).unwrap();
    for (old, new) in [("executable", "sonnet"), ("lir 1", "lir 99"), ("= add", "= fadd"), ("return", "")] {
        let changed = with_text(&good, text.replace(old, new).as_bytes());
        assert_eq!(load(&session, &changed), Err(CL_INVALID_BINARY), "{new}");
    }
    let retired = with_text(&good, text.replace("executable ", "executable -cl-lw-without=a-retired-pass").as_bytes());
    let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut [4, 0]);
    session.run(session.kernel_of(load(&session, &retired).unwrap(), c""), 1, &[buffer]);
    assert_eq!(session.read(buffer), [4, 5]);
}
