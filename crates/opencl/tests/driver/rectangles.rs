//! Rectangular transfers of buffers.

use crate::support::*;

type Triple = [usize; 3];

fn copy(session: &Session, [from, to]: [Handle; 2], [source, destination, size]: [Triple; 3], row: usize) -> cl_int {
    let (source, destination, size) = (source.as_ptr(), destination.as_ptr(), size.as_ptr());
    enqueue!(clEnqueueCopyBufferRect(session.queue, from, to, source, destination, size, row, 0, row, 0))
}

#[test]
fn a_box_goes_in_and_out_with_other_pitches_on_each_side() {
    let session = Session::new();
    let (queue, buffer) = (session.queue, session.buffer(0, &mut [0u8; 24]));
    let (inside, outside, size) = ([1, 1, 0].as_ptr(), [1, 0, 0].as_ptr(), [2, 2, 2].as_ptr());
    let (given, mut taken) = (Vec::from_iter(0..12u8), [9u8; 10]);
    let (from, to) = (given.as_ptr().cast(), taken.as_mut_ptr().cast());
    assert_eq!(
        enqueue!(clEnqueueWriteBufferRect(queue, buffer, CL_FALSE, inside, outside, size, 4, 12, 3, 0, from)),
        0
    );
    assert_eq!(enqueue!(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, inside, outside, size, 4, 12, 0, 0, to)), 0);
    assert_eq!(
        session.read_all::<u8>(buffer),
        [0, 0, 0, 0, 0, 1, 2, 0, 0, 4, 5, 0, 0, 0, 0, 0, 0, 7, 8, 0, 0, 10, 11, 0]
    );
    assert_eq!(taken, [9, 1, 2, 4, 5, 7, 8, 10, 11, 9]);
}

#[test]
fn rows_may_interleave_but_not_overlap() {
    let session = Session::new();
    let buffer = session.buffer(CL_MEM_COPY_HOST_PTR, &mut Vec::from_iter(0..8u8));
    assert_eq!(copy(&session, [buffer; 2], [[0; 3], [2, 0, 0], [2, 2, 1]], 4), CL_SUCCESS);
    assert_eq!(session.read_all::<u8>(buffer), [0, 1, 0, 1, 4, 5, 4, 5]);
    assert_eq!(copy(&session, [buffer; 2], [[0; 3], [1, 0, 0], [2, 2, 1]], 4), CL_MEM_COPY_OVERLAP);
}

#[test]
fn an_empty_huge_or_outlying_box_is_refused() {
    let session = Session::new();
    let buffers = [(); 2].map(|()| session.buffer(0, &mut [0u8; 16]));
    for (origin, size, row) in [
        ([0; 3], [0, 1, 1], 0),
        ([0; 3], [1, 1, 0], 0),
        ([0; 3], [4, 2, 1], 3),
        ([1, 0, 0], [4, 4, 1], 0),
        ([0, usize::MAX, 0], [4, 1, 1], 0),
        ([0; 3], [2, usize::MAX, usize::MAX], 0),
        ([0; 3], [1, 3, 1], 1 << 63),
    ] {
        assert_eq!(copy(&session, buffers, [origin, [0; 3], size], row), CL_INVALID_VALUE, "{origin:?} {size:?} {row}");
    }
}
