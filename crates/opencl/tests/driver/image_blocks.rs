//! Intel's block reads and writes of images, which take bytes as they are.

use crate::support::*;

const LANES: usize = 8;
const ROW: usize = 40;
const ROWS: usize = 3;

/// The image after a sub-group has copied two rows of `size` bytes for each lane into it, from another.
fn copied(size: usize, from: [i32; 2], to: [i32; 2]) -> Vec<u8> {
    let (session, suffix) = (Session::new(), ["uc", "us", "ui", "ul"][size.ilog2() as usize]);
    let kernel = session.kernel(&format!(
        "__attribute__((intel_reqd_sub_group_size({LANES})))
         kernel void k(read_only image2d_t source, write_only image2d_t target, int2 from, int2 to) {{
             intel_sub_group_block_write_{suffix}2(target, to, intel_sub_group_block_read_{suffix}2(source, from));
         }}"
    ));
    let description = describe(CL_MEM_OBJECT_IMAGE2D, [ROW / 4, ROWS, 1]);
    let [source, target] = [std::array::from_fn(|at| at as u8 + 1), [0; ROW * ROWS]].map(|mut bytes| {
        session.image(CL_MEM_COPY_HOST_PTR, (CL_RGBA, CL_UNORM_INT8), description, bytes.as_mut_ptr()).unwrap()
    });
    set(kernel, 0, source);
    set(kernel, 1, target);
    set(kernel, 2, from);
    set(kernel, 3, to);
    assert_eq!(session.launch(kernel, LANES, LANES), CL_SUCCESS);
    session.read_image::<[u8; 4]>(target, [ROW / 4, ROWS, 1]).concat()
}

#[test]
fn a_read_repeats_the_edge_and_a_write_stops_at_it() {
    for size in [1, 2, 4, 8] {
        for (from, to) in [([3, 0], [4, 1]), ([-8, -1], [0, 0]), ([34, 2], [0, 2]), ([0, 1], [-4, -1])] {
            let expected = (0..ROW * ROWS).map(|at| {
                let (x, y) = ((at % ROW) as i32 - to[0], (at / ROW) as i32 - to[1]);
                let is_written = (0..(LANES * size) as i32).contains(&x) && (0..2).contains(&y);
                let (x, y) = (x + from[0], (y + from[1]).clamp(0, ROWS as i32 - 1));
                let x = x.div_euclid(4).clamp(0, ROW as i32 / 4 - 1) * 4 + x.rem_euclid(4);
                if is_written { (y * ROW as i32 + x + 1) as u8 } else { 0 }
            });
            assert_eq!(copied(size, from, to), Vec::from_iter(expected), "{size} bytes from {from:?} to {to:?}");
        }
    }
}
