//! Memory, launches and their limits.

use std::ptr::NonNull;

use super::*;

const DOUBLE: &str = "kernel void k(global int *p) { p[get_global_id(0)] *= 2; }";

#[test]
fn the_host_and_both_devices_see_each_others_writes_part_by_part() {
    with_a_gpu(|cpu, gpu| {
        let (on_gpu, whole) = (build(gpu, DOUBLE, ""), buffer(&[1, 2, 3, 4, 5, 6]));
        let part = |start: usize, count: usize| whole.part(4 * start, 4 * count).unwrap();
        run(&on_gpu, Shape::new(&[6]), &[pass(&whole)]).unwrap();
        part(1, 1).write(&50i32.to_le_bytes());
        run(&on_gpu.on(cpu).unwrap(), Shape::new(&[2]), &[pass(&part(2, 2))]).unwrap();
        run(&on_gpu, Shape::new(&[2]), &[pass(&part(3, 2))]).unwrap();
        part(0, 1).copy_from(&part(4, 1)).unwrap();
        run(&on_gpu, Shape::new(&[2]), &[pass(&whole)]).unwrap();
        assert_eq!(contents::<i32>(&whole), [40, 100, 12, 32, 20, 12]);
    });
}

#[test]
fn the_hosts_own_memory_is_current_on_both_sides_of_a_launch() {
    with_a_gpu(|_, gpu| {
        let (kernel, place) = (build(gpu, DOUBLE, ""), NonNull::from(Box::leak(Box::new(3i32))));
        // SAFETY: the memory is never freed, and is touched only between launches.
        unsafe {
            let borrowed = [pass(&Buffer::from_host(place.cast(), 4))];
            run(&kernel, Shape::new(&[1]), &borrowed).unwrap();
            place.write(place.read() + 1);
            run(&kernel, Shape::new(&[1]), &borrowed).unwrap();
            assert_eq!(place.read(), 14);
        }
    });
}

#[test]
fn ids_are_right_with_offsets_short_groups_and_more_groups_than_a_grid_has() {
    with_a_gpu(|cpu, gpu| {
        let source = "
            #define ALL(f) (f(0) + 31 * f(1) + 977 * f(2))
            __attribute__((noinline)) uint place(void) { return ALL(get_global_id) * 7 + ALL(get_group_id) * 13 + ALL(get_local_id); }
            kernel void k(global uint *out) {
                uint sizes = ALL(get_global_size) + 3 * ALL(get_local_size) + 5 * ALL(get_enqueued_local_size) + 11 * ALL(get_num_groups);
                atomic_add(&out[get_global_linear_id() % 16384], place() ^ (sizes + ALL(get_global_offset)) * get_work_dim());
            }";
        for shape in [
            groups(&[12, 6], &[4, 3]),
            groups(&[10, 5, 3], &[4, 2, 2]),
            Shape { offset: Some(&[1 << 33, 5]), ..groups(&[8, 3], &[4, 1]) },
            groups(&[1, 65537], &[1, 1]),
        ] {
            assert_agrees([cpu, gpu], source, shape, &[]);
        }
    });
}

#[test]
fn a_group_size_is_chosen_by_occupancy() {
    with_a_gpu(|_, gpu| {
        let kernel = build(gpu, DOUBLE, "");
        let best = kernel.group_sizes().unwrap().best;
        assert!(best.is_multiple_of(32) && best <= 256);
        assert_eq!(kernel.range(&Shape::new(&[best << 16])).unwrap().local, [best as u32, 1, 1]);
    });
}

#[test]
fn a_programs_variables_outlast_a_launch_and_its_variant() {
    with_a_gpu(|_, gpu| {
        let source = "global int count = 5; global int *global at = &count; kernel void k(global int *out) { *out = atomic_inc(at); }";
        let (kernel, out) = (build(gpu, source, ""), buffer(&[0]));
        run(&kernel, groups(&[8], &[8]), &[pass(&out)]).unwrap();
        run(&kernel, groups(&[1], &[1]), &[pass(&out)]).unwrap();
        assert_eq!(contents::<i32>(&out), [13]);
    });
}

#[test]
fn a_kernel_prints() {
    let printed = with_a_gpu(|_, gpu| {
        let source =
            r#"kernel void k(int n) { if (get_global_id(0) == 2) printf("%s %d %.1f\n", "from a GPU:", n, 1.5f); }"#;
        run(&build(gpu, source, ""), Shape::new(&[4]), &[Argument::value(&7i32.to_le_bytes())]).unwrap();
    });
    assert!(printed.is_none_or(|text| text.contains("from a GPU: 7 1.5\n")));
}

#[test]
fn a_failed_work_item_fails_its_launch_and_no_other() {
    with_a_gpu(|_, gpu| {
        let source = r#"lir 1
            function @k(n: i64) {
                kernel
                argument "n" "long" scalar
            entry:
                id: i64 = work_item global_id 0
                is_late: bool = icmp uge id, n
                branch is_late, late, early
            late:
                fail "too late"
            early:
                barrier
                return
            }"#;
        let kernel = build(gpu, source, "");
        let launch = |n: u64| run(&kernel, groups(&[64], &[64]), &[Argument::value(&n.to_le_bytes())]);
        assert!(launch(40).unwrap_err().message.starts_with("too late at "));
        assert_eq!(launch(64), Ok(()));
    });
}

#[test]
fn each_limit_is_named() {
    with_a_gpu(|_, gpu| {
        let (out, limit) = (pass(&buffer(&[0; 2048])), gpu.limits().local_memory);
        let refusal = |source: &str, size: &[u64], others: &[Argument]| {
            run(&build(gpu, source, ""), groups(size, size), &[std::slice::from_ref(&out), others].concat())
                .unwrap_err()
                .message
        };
        let (local, private) =
            ("local int a[60000]; a[*p] = 1; *p = a[p[1]];", "int a[140000]; a[*p] = 1; *p = a[p[1]];");
        let with_body = |body| format!("kernel void k(global int *p) {{ {body} }}");
        for (message, words) in [
            (refusal(DOUBLE, &[2048], &[]), "from 1 to 1024 work-items".to_owned()),
            (refusal(DOUBLE, &[1, 1, 128], &[]), "limit of 1024,1024,64".into()),
            (refusal(&with_body(local), &[1], &[]), format!("240000 bytes of local memory, and the limit is {limit}")),
            (
                refusal(&with_body(private), &[1], &[]),
                "560000 bytes of private memory, and NVIDIA's limit is 524288".into(),
            ),
            (
                refusal("kernel void k(global int *p, local int *l) {}", &[1], &[Argument::Local(limit + 1)]),
                format!("the limit is {limit}"),
            ),
            (
                refusal("kernel void k(global int *p, sampler_t s) {}", &[1], &[Argument::Sampler(0)]),
                "an image or a sampler".into(),
            ),
        ] {
            assert!(message.contains(&words), "{message}");
        }
        let size = gpu.description().unwrap().memory as usize + 1;
        let error =
            run(&build(gpu, DOUBLE, ""), Shape::new(&[1]), &[pass(&Buffer::zeroed(size).unwrap())]).unwrap_err();
        assert!(
            error.kind == ErrorKind::OutOfMemory
                && error.message.contains(&format!("{size} bytes on the GPU, which has")),
            "{error}"
        );
    });
}

#[test]
fn a_fault_is_reported_with_the_drivers_error_and_the_cpu_goes_on() {
    with_a_gpu(|cpu, gpu| {
        let (lost, spared) = (buffer(&[1]), buffer(&[21]));
        let error =
            run(&build(gpu, "kernel void k(global int *p) { p[1L << 40] = 1; }", ""), Shape::new(&[1]), &[pass(&lost)])
                .unwrap_err();
        assert!(
            error.message.starts_with("`k` failed on the GPU") && error.message.contains("CUDA_ERROR_ILLEGAL_ADDRESS"),
            "{error}"
        );
        assert!(lost.to_vec().is_err());
        run(&build(cpu, DOUBLE, ""), Shape::new(&[1]), &[pass(&spared)]).unwrap();
        assert_eq!(contents::<i32>(&spared), [42]);
    });
}
