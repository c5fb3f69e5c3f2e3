//! Operations on sub-groups. The simulated GPU fails any whose mask is not just the lanes that reach it.

use fastrand::Rng;

use super::*;

/// Statements in which lanes part and meet in every way that C has, but `goto`.
fn statements(random: &mut Rng, depth: u32, is_in_loop: bool) -> String {
    let statement = |_| {
        let [a, b] = [(); 2].map(|()| match random.u32(..6) {
            0 => format!("n > {}", random.u32(..2)),
            _ => format!("in[id + {}] & {}", random.u32(..64), 1 << random.u32(..8)),
        });
        let mut inner =
            |is_in_loop| if depth == 0 { String::new() } else { statements(&mut random.fork(), depth - 1, is_in_loop) };
        let (first, second, body, counter) = (inner(is_in_loop), inner(is_in_loop), inner(true), format!("i{depth}"));
        match random.u32(if depth == 0 { 0..5 } else { 0..12 }) {
            0 | 1 => format!("*out = *out * 31 + sub_group_ballot({a}).x;\n"),
            2 => "*out = *out * 31 + sub_group_shuffle_xor(id, 5) + sub_group_non_uniform_reduce_add(id);\n".into(),
            3 if is_in_loop => format!("if ({a}) {};\n", ["break", "continue"][random.usize(..2)]),
            3 | 4 => format!("if (({a}) && ({b})) return;\n"),
            5 => format!("if ({a}) {{\n{first}}}\n"),
            6 => format!("if (({a}) || ({b})) {{\n{first}}}\n"),
            7 | 8 => format!("if (({a}) && ({b})) {{\n{first}}} else {{\n{second}}}\n"),
            9 => format!("for (int {counter} = 0; {counter} <= n; {counter}++) {{\n{body}}}\n"),
            _ => format!("for (int {counter} = 0; {counter} < in[id + {depth}] % 4; {counter}++) {{\n{body}}}\n"),
        }
    };
    (0..2).map(statement).collect()
}

#[test]
fn each_operation_names_just_the_lanes_that_reach_it() {
    with_a_gpu(|cpu, gpu| {
        for seed in 0..150 {
            let mut random = Rng::with_seed(seed);
            let (size, group) = ([8, 16, 32][random.usize(..3)], [64, 40][random.usize(..2)]);
            let source = format!(
                "__attribute__((intel_reqd_sub_group_size({size}))) kernel void k(global uint *out, global const uchar *in, int n) {{
                uint id = get_global_id(0);\nout += id, *out = 1;\n{}}}",
                statements(&mut random, 3, false)
            );
            let bytes = buffer(&Vec::from_iter((0..256).map(|_| random.u8(..))));
            assert_agrees(
                [cpu, gpu],
                &source,
                groups(&[group], &[group]),
                &[pass(&bytes), Argument::value(&1i32.to_le_bytes())],
            );
        }
    });
}

#[test]
fn collectives_work_in_whole_and_short_sub_groups() {
    with_a_gpu(|cpu, gpu| {
        for (size, local) in [(32, [16, 4]), (32, [10, 5]), (4, [3, 5])] {
            let source = format!(
                "__attribute__((intel_reqd_sub_group_size({size}))) kernel void k(global long8 *out) {{
                    long x = get_global_linear_id() * 0x100000003L;
                    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
                    out[get_global_linear_id()] = (long8)(sub_group_reduce_add(x), sub_group_scan_exclusive_max((int)x), work_group_scan_inclusive_add(x),
                        sub_group_broadcast((half)get_local_id(0), 1), sub_group_shuffle_down((char)x, 3), sub_group_shuffle_up(x, -1),
                        get_sub_group_id() * 100 + get_num_sub_groups(), work_group_any(x == 0));
                }}"
            );
            assert_agrees([cpu, gpu], &source, groups(&[2 * local[0], local[1]], &local), &[]);
        }
    });
}
