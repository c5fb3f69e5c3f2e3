//! Kernels whose results plain Rust can work out, on every path that this CPU has, optimized and not.

use std::fmt::Debug;

use bytemuck::Pod;
use lanewright::{Arg, CpuPath, Device, Grid};

/// Runs `k(global const I *in, global O *out, ...)` with a zeroed `out`, and compares all of `out`.
#[track_caller]
fn check<I: Pod, O: Pod + PartialEq + Debug, const N: usize>(
    source: &str,
    grid: Grid<N>,
    (input, more): (&[I], &[Arg]),
    expected: impl IntoIterator<Item = O>,
) {
    let expected = Vec::from_iter(expected);
    for path in CpuPath::supported() {
        let device = Device::cpu_with(path).unwrap();
        for options in ["", "-cl-opt-disable"] {
            let program = device.build_with_options(source, options).unwrap_or_else(|error| panic!("{error}"));
            let (input, output) = (device.buffer(input).unwrap(), device.zeros::<O>(expected.len()).unwrap());
            let args = [&[Arg::buffer(&input), Arg::buffer(&output)], more].concat();
            // SAFETY: each test's kernel stays within its buffers, which no other thread has.
            let outcome = unsafe { program.kernel("k").unwrap().launch(grid, &args) };
            outcome.unwrap_or_else(|error| panic!("{path:?} {options}: {error}"));
            for (index, (found, expected)) in output.to_vec().iter().zip(&expected).enumerate() {
                assert_eq!(found, expected, "element {index} on {path:?} {options}");
            }
        }
    }
}

/// Numbers with no pattern that a kernel could lean on.
fn noise(length: usize) -> Vec<u32> {
    let next = |&state: &u32| Some(state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453).rotate_left(13));
    std::iter::successors(Some(1), next).skip(1).take(length).collect()
}

#[test]
fn a_guard_leaves_the_tail_untouched() {
    let source = "kernel void k(global const float *in, global float *out, float a, int n) {
        int i = get_global_id(0);
        if (i < n) out[i] = a * in[i] + 1;
    }";
    for n in [0, 1, 17, 1000] {
        let input = Vec::from_iter((0..n).map(|i| i as f32));
        let expected = (0..1024).map(|i| if i < n { 0.5 * i as f32 + 1.0 } else { 0.0 });
        check(source, Grid::new([1024]), (&input, &[Arg::value(0.5f32), Arg::value(n)]), expected);
    }
}

#[test]
fn ids_are_right_for_every_shape_of_group() {
    let source = "kernel void k(global const int *in, global uint *out) {
        uint code = 0;
        size_t index = 0;
        for (int axis = 2; axis >= 0; axis--) {
            index = index * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
            code = code << 10 | get_group_id(axis) << 5 | get_local_id(axis);
        }
        out[index] = code;
    }";
    for group in [[1, 1, 1], [3, 2, 1], [4, 4, 2], [24, 1, 3], [1, 12, 6]] {
        let code = |id: [usize; 3]| {
            (0..3).map(|axis| ((id[axis] / group[axis]) << 5 | (id[axis] % group[axis])) << (10 * axis)).sum()
        };
        let expected = (0..24 * 12 * 6)
            .map(|index| code([index % 24, index / 24 % 12, index / 288]))
            .map(|code: usize| code as u32);
        check(source, Grid::new([24, 12, 6]).group(group).offset([7, 0, 1]), (&[0], &[]), expected);
    }
}

#[test]
fn work_items_leave_a_loop_at_different_times() {
    let source = "kernel void k(global const int *in, global int *out) {
        int steps = 0;
        for (ulong n = get_global_id(0) + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
        out[get_global_id(0)] = steps;
    }";
    let next = |&n: &u64| (n != 1).then_some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 });
    check(
        source,
        Grid::new([999]),
        (&[0], &[]),
        (1..1000).map(|n| std::iter::successors(Some(n), next).count() as i32 - 1),
    );
}

#[test]
fn a_reduction_meets_at_barriers() {
    let source = "kernel void k(global const uint *in, global uint *out, local uint *sums) {
        size_t me = get_local_id(0);
        sums[me] = in[get_global_id(0)];
        for (size_t gap = get_local_size(0) / 2; gap; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me < gap) sums[me] += sums[me + gap];
        }
        if (me == 0) out[get_group_id(0)] = sums[0];
    }";
    let input = noise(4096);
    for group in [1, 4, 32, 1024, 4096] {
        let expected = input.chunks(group).map(|chunk| chunk.iter().fold(0u32, |sum, &value| sum.wrapping_add(value)));
        check(source, Grid::new([4096]).group([group]), (&input, &[Arg::local::<u32>(group)]), expected);
    }
}

#[test]
fn a_transpose_goes_through_a_local_tile() {
    let source =
        "kernel __attribute__((reqd_work_group_size(8, 8, 1))) void k(global const uint *in, global uint *out) {
        local uint tile[8][9];
        int x = get_local_id(0), y = get_local_id(1);
        tile[y][x] = in[get_global_id(1) * 40 + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[(get_group_id(0) * 8 + y) * 24 + get_group_id(1) * 8 + x] = tile[x][y];
    }";
    let input = noise(40 * 24);
    check(source, Grid::new([40, 24]), (&input, &[]), (0..40 * 24).map(|index| input[index % 24 * 40 + index / 24]));
}

#[test]
fn atomics_lose_no_update() {
    let source = "kernel void k(global const uint *in, global uint *out) {
        local uint counts[7];
        size_t me = get_local_id(0);
        if (me < 7) counts[me] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&counts[in[get_global_id(0)] % 7]);
        atomic_max(&out[7], in[get_global_id(0)]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < 7) atomic_add(&out[me], counts[me]);
    }";
    let input = noise(20_000);
    let counts = (0..7).map(|bin| input.iter().filter(|&&value| value % 7 == bin).count() as u32);
    check(source, Grid::new([20_000]).group([50]), (&input, &[]), counts.chain(input.iter().copied().max()));
}

#[test]
fn each_work_item_sorts_a_private_array() {
    let source = "void insert(uint *sorted, int length, uint value) {
        for (; length > 0 && sorted[length - 1] > value; length--) sorted[length] = sorted[length - 1];
        sorted[length] = value;
    }
    kernel void k(global const uint *in, global uint *out) {
        uint sorted[11];
        size_t first = get_global_id(0) * 11;
        for (int i = 0; i < 11; i++) insert(sorted, i, in[first + i]);
        for (int i = 0; i < 11; i++) out[first + i] = sorted[i];
    }";
    let (input, mut expected) = (noise(11 * 70), noise(11 * 70));
    expected.chunks_mut(11).for_each(<[u32]>::sort_unstable);
    check(source, Grid::new([70]), (&input, &[]), expected);
}

#[test]
fn structures_and_vectors_are_passed_by_value() {
    let source = "typedef struct { int bias; int weights[3]; } Layer;
    constant int signs[] = { 1, -1 };
    kernel void k(global const int4 *in, global int2 *out, Layer layer, int2 scale) {
        size_t id = get_global_id(0);
        int4 v = in[id];
        out[id] = (v.wx * layer.weights[id % 3] + layer.bias) * scale * signs[id & 1];
    }";
    let input = Vec::from_iter((0..37).map(|i| [i, 0, 0, 100 - i]));
    let expected =
        (0..37).map(|i| [((100 - i) * (2 + i % 3) + 9) * 3, (i * (2 + i % 3) + 9) * 5].map(|v| v * (1 - i % 2 * 2)));
    check(source, Grid::new([37]), (&input, &[Arg::value([9, 2, 3, 4]), Arg::value([3, 5])]), expected);
}

#[test]
fn narrow_integers_wrap_and_saturate() {
    let source = "kernel void k(global const uchar *in, global uchar4 *out) {
        uchar v = in[(uchar)(get_global_id(0) + 200)];
        out[get_global_id(0)] = (uchar4)((uchar)(v * 3), add_sat(v, (uchar)100), (uchar)((char)v >> 2), (uchar)(v / 7));
    }";
    let input = Vec::from_iter(0..=255u8);
    let values = (0..300).map(|id| (id + 200) as u8);
    let expected = values.map(|v| [v.wrapping_mul(3), v.saturating_add(100), (v as i8 >> 2) as u8, v / 7]);
    check(source, Grid::new([300]), (&input, &[]), expected);
}

#[test]
fn doubles_and_longs_are_exact() {
    let source = "kernel void k(global const uint *in, global double *out) {
        ulong wide = (ulong)in[get_global_id(0)] * 1000003 % 999999999989;
        out[get_global_id(0)] = sqrt((double)wide) / 3;
    }";
    let input = noise(123);
    let expected = input.iter().map(|&value| ((u64::from(value) * 1_000_003 % 999_999_999_989) as f64).sqrt() / 3.0);
    check(source, Grid::new([123]), (&input, &[]), expected);
}

#[test]
fn math_functions_are_linked_and_close() {
    let source = "kernel void k(global const float4 *in, global int *out) {
        float4 v = in[get_global_id(0)];
        float3 found = (float3)(exp(v.x), log(v.x), sin(v.x));
        out[get_global_id(0)] = all(fabs(found - v.yzw) <= 1e-6f * fabs(v.yzw));
    }";
    let row = |x: f64| [x, x.exp(), x.ln(), x.sin()].map(|value| value as f32);
    let input = Vec::from_iter((1..=200).map(|step| row(f64::from(step) / 8.0)));
    check(source, Grid::new([200]), (&input, &[]), [1; 200]);
}

#[test]
fn switch_and_goto_diverge() {
    let source = "kernel void k(global const uint *in, global uint *out) {
        uint v = in[get_global_id(0)], total = 0;
    again:
        switch (v % 4) {
            case 0: total += 1;
            case 1: total += 10; break;
            case 2: return;
            default: total += 100; v /= 4; goto again;
        }
        out[get_global_id(0)] = total;
    }";
    fn total(v: u32) -> Option<u32> {
        if v % 4 == 3 { Some(100 + total(v / 4)?) } else { [Some(11), Some(10), None][v as usize % 4] }
    }
    let input = noise(500);
    check(source, Grid::new([500]), (&input, &[]), input.iter().map(|&v| total(v).unwrap_or(0)));
}

/// There are more kinds of launch here than a kernel keeps variants for.
#[test]
fn one_kernel_serves_many_shapes_and_aliased_buffers() {
    let source =
        "kernel void k(global int *a, global const int *b) { size_t i = get_global_id(0); a[i] += 1; a[i] += b[i]; }";
    for device in CpuPath::supported().map(|path| Device::cpu_with(path).unwrap()) {
        let kernel = device.build(source).unwrap().kernel("k").unwrap();
        for size in 1..=40 {
            let (a, b) = (device.buffer(&[3; 41]).unwrap(), device.buffer(&[10; 41]).unwrap());
            let (second, sum) = if size % 2 == 0 { (&a, 8) } else { (&b, 14) };
            // SAFETY: there are fewer work-items than elements, and no other thread has the buffers.
            unsafe { kernel.launch(Grid::new([size]), &[Arg::buffer(&a), Arg::buffer(second)]) }.unwrap();
            assert_eq!(a.to_vec(), [vec![sum; size], vec![3; 41 - size]].concat(), "{size} on {device:?}");
        }
    }
}

#[test]
fn work_items_wait_for_each_other() {
    let for_an_earlier_group = "kernel void k(global const int *in, global int *out) {
        int group = get_group_id(0);
        if (get_local_id(0) > 0) return;
        if (group > 0) while (!out[group - 1]) mem_fence(CLK_GLOBAL_MEM_FENCE);
        out[group] = group + 1;
    }";
    check(for_an_earlier_group, Grid::new([256]).group([8]), (&[0], &[]), 1..=32);
    let for_a_lock = "kernel void k(global const int *in, volatile global int *out) {
        while (atomic_cmpxchg(out, 0, 1) != 0) {}
        out[1] += 3;
        atomic_xchg(out, 0);
    }";
    check(for_a_lock, Grid::new([192]).group([48]), (&[0], &[]), [0, 3 * 192]);
}

#[test]
fn a_long_chain_of_optional_barriers_runs_each_step_once() {
    let step = |bit: u32| {
        format!(
            "if (mask >> {bit} & 1) {{ ring[id] = x; barrier(CLK_LOCAL_MEM_FENCE); x += ring[(id + 1) % 20]; barrier(CLK_LOCAL_MEM_FENCE); }} x ^= {bit};"
        )
    };
    let source = format!(
        "kernel void k(global const uint *in, global uint *out, uint mask) {{
            local uint ring[20];
            uint id = get_local_id(0), x = in[id];
            if (id >= 20) return;
            {}
            out[id] = x;
        }}",
        String::from_iter((0..30).map(step))
    );
    let (input, mask) = (noise(24), 0x2b3d_1c35u32);
    let expected = (0..30).fold(input[..20].to_vec(), |ring, bit| {
        Vec::from_iter((0..20).map(|id| ring[id].wrapping_add((mask >> bit & 1) * ring[(id + 1) % 20]) ^ bit))
    });
    check(&source, Grid::new([24]).group([24]), (&input, &[Arg::value(mask)]), expected);
}

#[test]
fn a_promised_index_is_read_from_an_active_lane() {
    let source = "kernel void k(global const uint *in, global uint *out) {
        uint id = get_local_id(0), row = id % 8 < 3 ? 1u << 30 : in[id / 8] % 64;
        if (id % 8 >= 3) out[id] = in[assume_uniform(row)] + in[row / 2];
    }";
    let input = noise(64);
    let expected = |id: usize| {
        Some(input[id / 8] as usize % 64)
            .filter(|_| id % 8 >= 3)
            .map_or(0, |row| input[row].wrapping_add(input[row / 2]))
    };
    for size in [64, 20] {
        check(source, Grid::new([size]).group([size]), (&input, &[]), (0..size).map(expected));
    }
}
