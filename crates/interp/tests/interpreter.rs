//! Runs small kernels in text IR, whose results were worked out from the operation table.

use lanewright_interp::{Input, run_on_bytes};
use lanewright_ir::{NdRange, parse};

fn line(global: u64, local: u32) -> NdRange {
    NdRange { dimensions: 1, offset: [0; 3], global: [global, 1, 1], local: [local, 1, 1] }
}

/// Runs `body`, in which `out` and `again` are one buffer, `id` is the global id and `mine` points to `out[id]`.
fn run(declarations: &str, body: &str, range: NdRange, initial: &[u32]) -> Result<Vec<u32>, String> {
    let text = format!(
        "lir 1\nfile \"k.cl\"\n{declarations}
        function @main(out: ptr.global, again: ptr.global) {{
            kernel
            argument \"out\" \"int*\" buffer 4
            argument \"again\" \"int*\" buffer 4
            slot @own size 16 align 4
        entry:
            id: i64 = work_item global_id 0
            bytes: i64 = mul id, i64 4
            mine: ptr.global = offset out, bytes
            {body}
        }}"
    );
    let module = parse("k.lir", &text).unwrap_or_else(|error| panic!("{error}"));
    let mut bytes: Vec<u8> = initial.iter().flat_map(|word| word.to_le_bytes()).collect();
    let (kernel, ..) = module.kernels().next().unwrap();
    run_on_bytes(&module, kernel, &range, &mut [Input::Bytes(&mut bytes), Input::Same(0)])
        .map_err(|e| e.to_string())?;
    Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
}

#[test]
fn queries_describe_the_launch() {
    let range = NdRange { dimensions: 2, offset: [0, 5, 0], global: [2, 6, 1], local: [1, 3, 1] };
    let queries = [
        "global_id",
        "local_id",
        "group_id",
        "global_size",
        "local_size",
        "group_count",
        "global_offset",
        "dimensions",
    ];
    for (query, expected) in queries.into_iter().zip([10, 2, 1, 6, 3, 2, 5, 2]) {
        let body = format!("q: i64 = work_item {query} 1\n v: i32 = trunc q\n store align 4 mine, v\n return");
        assert_eq!(run("", &body, range, &[0; 2]), Ok(vec![expected; 2]), "{query}");
    }
}

#[test]
fn block_parameters_change_all_at_once() {
    let body = "jump loop(i32 1, i32 2, i64 0)
        loop(a: i32, b: i32, trips: i64):
            next: i64 = add trips, i64 1
            more: bool = icmp ult trips, id
            branch more, loop(b, a, next), done
        done:
            store align 4 mine, a
            return";
    assert_eq!(run("", body, line(4, 2), &[0; 4]), Ok(vec![1, 2, 1, 2]));
}

#[test]
fn aggregates_pass_through_calls_and_leave_padding_alone() {
    let declarations = "type Pair = struct size 16 align 4 (0: i8, 4: i32x2)
        function @turn(pair: Pair): Pair internal {
        entry:
            vector: i32x2 = extract 1 pair
            x: i32 = extract 0 vector
            y: i32 = extract 1 vector
            turned: i32x2 = aggregate y, x
            result: Pair = insert 1 pair, turned
            return result
        }";
    let body = "old: Pair = load align 4 out
        turned: Pair = call @turn old
        new: Pair = insert 0 turned, i8 7
        chosen: Pair = select false, old, new
        store align 4 again, chosen
        return";
    assert_eq!(run(declarations, body, line(1, 1), &[0x1111, 2, 3]), Ok(vec![0x1107, 3, 2]));
}

#[test]
fn views_reach_variables_through_relocated_pointers() {
    let declarations = "type Table = view i32 constant
        global @numbers constant size 16 align 4 bytes 0100000002000000030000
        global @table constant size 16 align 8 bytes 040000000000000003 relocate 0 @numbers";
    let body = "p: ptr.constant = global_address @table
        table: Table = load align 8 p
        element: ptr.constant = view_element table, id
        v: i32 = load align 4 element
        store align 4 mine, v
        return";
    assert_eq!(run(declarations, body, line(3, 3), &[9; 3]), Ok(vec![2, 3, 0]));
}

#[test]
fn a_barrier_shares_local_memory_and_keeps_private_memory_apart() {
    let body = "shared: ptr.local = global_address @shared
        own: ptr.private = slot_address @own
        place: i64 = and bytes, i64 12
        here: ptr.local = offset shared, place
        copy size 4 align 4 here, mine
        copy size 4 align 4 own, mine
        barrier
        mirrored: i64 = sub i64 12, place
        there: ptr.local = offset shared, mirrored
        theirs: i32 = load align 4 there
        kept: i32 = load align 4 own
        tens: i32 = mul theirs, i32 10
        sum: i32 = add tens, kept
        store align 4 mine, sum
        return";
    let results = run("global @shared local size 16 align 4", body, line(8, 4), &[1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(results, Ok(vec![41, 32, 23, 14, 85, 76, 67, 58]));
}

#[test]
fn a_work_item_can_spin_until_a_later_one_has_run() {
    let body = "me: i32 = trunc id
        turn: i32 = sub i32 3, me
        next: i32 = add turn, i32 1
        jump spin
        spin:
            seen: i32 = compare_exchange relaxed device out, turn, next
            won: bool = icmp eq seen, turn
            branch won, done, spin
        done:
            total: ptr.global = offset out, i64 4
            old: i32 = atomic add relaxed device total, next
            return";
    assert_eq!(run("", body, line(4, 4), &[0, 0]), Ok(vec![4, 10]));
}

#[test]
fn a_finished_work_item_has_arrived_and_one_at_another_barrier_has_not() {
    let body = |other: &str| {
        format!(
            "first: bool = icmp eq id, i64 0
            branch first, one, other
            one:
                barrier at 3:1
                store align 4 mine, i32 1
                return
            other:
                {other}
                return"
        )
    };
    assert_eq!(run("", &body(""), line(2, 2), &[0, 0]), Ok(vec![1, 0]));
    let message = run("", &body("barrier at 5:1"), line(2, 2), &[0, 0]).unwrap_err();
    assert!(message.contains("divergent") && message.contains("k.cl:3:1") && message.contains("k.cl:5:1"), "{message}");
}

#[test]
fn a_bad_access_names_its_place_its_target_and_its_work_item() {
    for (body, expected) in [
        (
            "store align 4 mine, i32 1 at 2:7",
            "write of 4 bytes at offset 8 of `argument 0` (8 bytes) in work-item (2, 0, 0)",
        ),
        (
            "p: ptr.global = offset out, i64 -1\n v: i16 = load align 1 p at 2:7",
            "read of 2 bytes at offset -1 of `argument 0`",
        ),
        (
            "p: ptr.private = slot_address @own\n zero size 17 align 4 p at 2:7",
            "write of 17 bytes at offset 0 of `own` (16 bytes)",
        ),
        ("p: ptr.global = int_to_pointer id\n v: i32 = atomic or relaxed device p, i32 1 at 2:7", "at address 0x0"),
    ] {
        let message = run("", &format!("{body}\n return"), line(4, 4), &[0, 0]).unwrap_err();
        assert!(message.contains(expected) && message.ends_with("at k.cl:2:7"), "{message}");
    }
}

#[test]
fn a_failure_in_a_function_without_source_is_placed_at_its_call() {
    let declarations = "function @check() internal {\n entry:\n fail \"no luck\"\n }";
    let outcome = run(declarations, "call @check at 4:2\n return", line(1, 1), &[0]);
    assert_eq!(outcome, Err("no luck in work-item (0, 0, 0) at k.cl:4:2".into()));
}

/// Runs `body` for one group, with `lane` defined, and stores its `v`.
fn lanes(declarations: &str, body: &str, count: u32) -> Result<Vec<u32>, String> {
    let body = format!("lane: i32 = sub_group lane\n{body}\n store align 4 mine, v\n return");
    run(declarations, &body, line(count.into(), count), &vec![0; count as usize])
}

#[test]
fn sub_groups_are_runs_of_eight_and_the_last_may_be_short() {
    for (query, expected) in [("size", [8, 8]), ("lane", [7, 1]), ("id", [0, 1]), ("count", [2, 2])] {
        let found = lanes("", &format!("v: i32 = sub_group {query}"), 10).unwrap();
        assert_eq!([found[7], found[9]], expected, "{query}");
    }
}

#[test]
fn a_shuffle_reads_another_lane_or_else_the_first() {
    let cases =
        [("absolute", [11; 4]), ("xor", [11, 10, 13, 12]), ("up", [10, 10, 11, 12]), ("down", [11, 12, 13, 10])];
    for (kind, expected) in cases {
        let body = format!("x: i32 = add lane, i32 10\n v: i32 = shuffle {kind} x, i32 1");
        assert_eq!(lanes("", &body, 4), Ok(expected.to_vec()), "{kind}");
    }
}

#[test]
fn lanes_meet_in_the_same_trip_of_a_loop_and_again_after_it() {
    // Lane `l` makes trips 0 to `l`, and is active in the arm when `l + i` is odd.
    let declarations = "function @first(x: i32): i32 internal {\n entry:\n y: i32 = first_active x\n return y\n}";
    let body = "jump head(i32 0, i32 0)
        head(i: i32, sum: i32):
            both: i32 = add lane, i
            odd: i32 = and both, i32 1
            taken: bool = icmp ne odd, i32 0
            branch taken, arm, latch(sum)
        arm:
            promised: i32 = assume_uniform i
            first: i32 = call @first lane
            more: i32 = add sum, first
            jump latch(more)
        latch(total: i32):
            next: i32 = add i, i32 1
            repeat: bool = icmp ult i, lane
            branch repeat, head(next, total), done
        done:
            other: i32 = shuffle xor total, i32 1
            v: i32 = add other, i32 100";
    assert_eq!(lanes(declarations, body, 4), Ok(vec![101, 100, 104, 102]));
}

#[test]
fn a_broken_promise_fails_the_launch() {
    let error = lanes("", "v: i32 = assume_uniform lane at 3:4", 2).unwrap_err();
    assert_eq!(
        error,
        "`assume_uniform` is given one value in work-item (0, 0, 0) and another in work-item (1, 0, 0) at k.cl:3:4"
    );
}

#[test]
fn a_block_read_strides_by_the_sub_group_size() {
    let body = "pair: i32x2 = block_read out\n v: i32 = extract 1 pair\n barrier\n store align 4 mine, v\n return";
    let found = run("", body, line(2, 2), &(0..10).collect::<Vec<_>>()).unwrap();
    assert_eq!(found[..2], [8, 9]);
}

#[test]
fn views_split_at_an_alignment_and_round_down_when_cast() {
    let types = "type octets = view i8 global\ntype shorts = view i16 global";
    let split = "all: octets = aggregate out, i64 100
        part: octets = sub_view all, i64 6, i64 31
        cast: shorts = view_cast part";
    for (operation, expected) in [("view_head align 16", 5), ("view_tail align 16", 10), ("view_head align 64", 15)] {
        let body = format!("{split}\n w: shorts = {operation} cast\n n: i64 = extract 1 w\n v: i32 = trunc n");
        assert_eq!(lanes(types, &body, 1), Ok(vec![expected]), "{operation}");
    }
}

#[test]
fn an_array_is_row_major() {
    let body = "a: grid = new_array i64 3, i64 5
        p: ptr.private = array_element a, i64 2, i64 1
        store align 4 p, i32 7
        base: ptr.private = extract 0 a
        q: ptr.private = offset base, i64 44
        v: i32 = load align 4 q";
    assert_eq!(lanes("type grid = ndarray i32 2", body, 1), Ok(vec![7]));
}

#[test]
fn a_sampler_picks_or_blends_texels_and_stops_at_the_edge() {
    let mut image = vec![2, 1, 0, 0];
    image.extend([1.0f32, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0].map(f32::to_bits));
    for (sampler, x, expected) in [(0, 1.2, 3.0f32), (0, -5.0, 1.0), (1, 0.4, 1.0), (2, 0.75, 1.5), (3, 9.0, 3.0)] {
        let body = format!(
            "address: i64 = pointer_to_int out\n picture: image = bitcast address
            texel: f32x4 = image_sample picture, sampler {sampler}, f32 {x}, f32 0.5
            red: f32 = extract 0 texel\n store align 4 out, red\n return"
        );
        assert_eq!(run("", &body, line(1, 1), &image).unwrap()[0], expected.to_bits(), "{sampler} {x}");
    }
}

#[test]
fn a_print_that_does_not_fit_is_counted_and_dropped() {
    let found = run("", "n: i64 = add id, i64 5\n print out, n\n return", line(2, 2), &[0, 0, 24, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(found, Ok(vec![32, 0, 24, 0, 1, 0, 5, 0, 0, 0]));
}

#[test]
fn an_assertion_fails_with_its_text() {
    let body = "v: i32 = target_kind\n holds: bool = icmp ult lane, i32 2\n assert @text holds at 5:1";
    let text = "global @text constant size 4 align 1 bytes 626164";
    assert_eq!(lanes(text, body, 2), Ok(vec![0, 0]));
    assert_eq!(lanes(text, body, 3), Err("bad in work-item (2, 0, 0) at k.cl:5:1".into()));
}
