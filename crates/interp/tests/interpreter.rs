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
