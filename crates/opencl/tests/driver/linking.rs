//! Separate compilation, libraries and linking.

use crate::support::*;

const HEADER: &CStr = c"typedef struct { int a; long b; } Pair; extern constant int STEP; Pair next(Pair);
    __attribute__((overloadable)) int twice(global const int *, uchar2);";
pub const LIBRARY: &CStr = c"#include \"lib/pair.h\"
    constant int STEP = 3;
    static int own(int x) { return x + STEP; }
    __attribute__((overloadable)) int twice(global const int *p, uchar2 at) { return 2 * p[at.y]; }
    Pair next(Pair p) { return (Pair){own(p.a), p.b * (long)exp2(1.0f * p.a)}; }";
pub const USER: &CStr = c"#include \"lib/pair.h\"
    static int own(int x) { return -x; }
    kernel void k(global int *p) {
        Pair q = next((Pair){p[0], 10});
        p[0] = q.a;
        p[1] = q.b;
        p[2] = own(STEP) + twice(p, (uchar2)(0, 1));
    }";

impl Session {
    pub fn compile(&self, source: &CStr) -> Handle {
        let (program, header, mut name) = (self.source(source), self.source(HEADER), c"lib/pair.h".as_ptr());
        let status = call!(clCompileProgram(program, 0, null(), null(), 1, &header, &mut name, None, null_mut()));
        assert_eq!(status, CL_SUCCESS, "{}", self.log(program));
        program
    }

    pub fn link(&self, options: &CStr, inputs: &[Handle]) -> (Handle, cl_int) {
        let (mut status, count) = (1, inputs.len() as cl_uint);
        (
            call!(clLinkProgram(
                self.context,
                0,
                null(),
                options.as_ptr(),
                count,
                inputs.as_ptr(),
                None,
                null_mut(),
                &mut status
            )),
            status,
        )
    }

    pub fn binary_type(&self, program: Handle) -> cl_program_binary_type {
        number(ask!(clGetProgramBuildInfo(program, self.device, CL_PROGRAM_BINARY_TYPE)))
    }

    /// Links `USER` with `LIBRARY`, in whatever form they come, and runs the result.
    pub fn check_pair(&self, inputs: &[Handle]) {
        let (program, status) = self.link(c"", inputs);
        assert_eq!(status, CL_SUCCESS, "{}", self.log(program));
        let buffer = self.buffer(CL_MEM_COPY_HOST_PTR, &mut [2, 0, 0]);
        self.run(create!(clCreateKernel(program, c"k".as_ptr())).unwrap(), 1, &[buffer]);
        assert_eq!(self.read(buffer), [5, 40, 77]);
    }
}

#[test]
fn objects_and_libraries_link_in_any_order() {
    let session = Session::new();
    let (object, user) = (session.compile(LIBRARY), session.compile(USER));
    let (library, _) = session.link(c"-create-library", &[object]);
    assert_eq!(
        [object, library].map(|program| session.binary_type(program)),
        [CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY]
    );
    assert_eq!(create!(clCreateKernel(user, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    for inputs in [[object, user], [user, object], [user, library]] {
        session.check_pair(&inputs);
    }
}

#[test]
fn a_failed_link_gives_a_program_whose_log_names_the_cause() {
    let session = Session::new();
    for (sources, cause) in [
        (&[USER][..], "`next()` is declared and called, but never defined"),
        (
            &[c"extern constant int N; kernel void k(global int *p) { *p = N; }"],
            "`N` is declared and used, but never defined",
        ),
        (&[USER, LIBRARY, LIBRARY], "`next()` is defined more than once"),
        (&[USER, c"int next(int x) { return x; }"], "`next()` is declared with two different types"),
        (&[c"void g(); void f() { g(); }", c"void f(); void g() { f(); }"], "itself"),
    ] {
        let (program, status) =
            session.link(c"", &Vec::from_iter(sources.iter().map(|source| session.compile(source))));
        assert_eq!(status, CL_LINK_PROGRAM_FAILURE);
        assert!(session.log(program).contains(cause), "{}", session.log(program));
    }
}

#[test]
fn misuse_of_compile_and_link_gets_its_code() {
    let session = Session::new();
    let (object, (built, _)) = (session.compile(LIBRARY), session.program(c"kernel void k() {}"));
    assert_eq!(session.link(c"-what", &[object]), (null_mut(), CL_INVALID_LINKER_OPTIONS));
    assert_eq!(session.link(c"", &[object, built]), (null_mut(), CL_INVALID_OPERATION));
    assert_eq!(Session::new().link(c"", &[object]), (null_mut(), CL_INVALID_CONTEXT));
    let compile = |program, options: &CStr| {
        call!(clCompileProgram(program, 0, null(), options.as_ptr(), 0, null(), null_mut(), None, null_mut()))
    };
    assert_eq!(compile(session.link(c"", &[object]).0, c""), CL_INVALID_OPERATION);
    assert_eq!(compile(object, c"-what"), CL_INVALID_COMPILER_OPTIONS);
    assert_eq!(compile(object, c""), CL_COMPILE_PROGRAM_FAILURE);
    assert!(session.log(object).contains("cannot find `lib/pair.h`"));
}
