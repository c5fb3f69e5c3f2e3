//! The uniformity and liveness analyses.

use lanewright_ir::{Op, Terminator};
use lanewright_opt::analysis::{Cfg, Dominators, Liveness, Loops, Spread, Uniformity};

use crate::{launch, module};

/// The spread of what a kernel with this body finally stores.
fn spread_of_stored(body: &str) -> Spread {
    let module = module(&format!(
        "lir 1\nfunction @k(p: ptr.global, n: i64) {{\nkernel\nargument \"p\" \"long*\" buffer 8\nargument \"n\" \"long\" scalar\n\
         slot @own size 8 align 8\nentry:\nid: i64 = work_item local_id 0\nfirst: bool = icmp eq id, i64 0\n\
         few: bool = icmp slt n, i64 3\n{}\nstore align 8 p, x\nreturn\n}}\n",
        body.replace("; ", "\n")
    ));
    let function = module.functions.values().next().unwrap();
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(function, &cfg);
    let loops = Loops::new(function, &cfg, &dominators);
    let last = *cfg.order().iter().find(|&&block| function[block].terminator == Terminator::Return(None)).unwrap();
    let store = &function[*function[last].instructions.last().unwrap()];
    assert!(matches!(store.op, Op::Store(_)));
    Uniformity::new(function, (&cfg, &dominators, &loops), Some(&launch(16))).at(&loops, store.operands[1], last)
}

#[test]
fn data_decides() {
    for (body, expected) in [
        ("x: i64 = add n, i64 1", Spread::Grid),
        ("x: i64 = work_item group_id 0", Spread::Group),
        ("x: i32 = sub_group id", Spread::SubGroup),
        ("a: i64 = mul id, i64 12; x: i64 = sub n, a", Spread::Affine(-12)),
        ("x: i64 = mul id, n", Spread::Varying),
        ("x: i64 = load align 8 p", Spread::Grid),
        ("x: i64 = load align 8 volatile p", Spread::Varying),
        ("a: ptr.private = slot_address @own; x: i64 = load align 8 a", Spread::Varying),
        ("a: ptr.generic = cast_space p; x: i64 = load align 8 a", Spread::Varying),
        ("x: i64 = atomic add relaxed device p, n", Spread::Varying),
        ("x: i64 = shuffle xor n, i32 1", Spread::Grid),
        ("x: i64 = shuffle absolute id, i32 1", Spread::SubGroup),
        ("x: i64 = shuffle xor id, i32 1", Spread::Varying),
        ("x: i64 = shuffle down id, i32 1", Spread::Varying),
    ] {
        assert_eq!(spread_of_stored(body), expected, "{body}");
    }
}

#[test]
fn control_decides() {
    let counting = |limit: &str| {
        format!(
            "jump head(i64 0); head(i: i64):; x: i64 = add i, i64 1; more: bool = icmp slt x, {limit}; branch more, head(x), out; out:"
        )
    };
    for (body, expected) in [
        ("branch few, join(n), join(i64 1); join(x: i64):".to_owned(), Spread::Grid),
        ("branch first, join(n), join(i64 1); join(x: i64):".to_owned(), Spread::Varying),
        ("branch first, a, b; a:; jump join(n); b:; jump join(i64 1); join(x: i64):".to_owned(), Spread::Varying),
        ("branch first, a, b; a:; jump b; b:; branch few, join(n), join(i64 1); join(x: i64):".to_owned(), Spread::Grid),
        (counting("n"), Spread::Grid),
        (counting("id"), Spread::Varying),
        (format!("branch first, stop, go; stop:; unreachable; go:; {}", counting("n")), Spread::Grid),
        // The test is uniform, but only some lanes get to it.
        (
            "jump head(i64 0); head(i: i64):; x: i64 = add i, i64 1; branch first, test, latch; test:; branch few, out, latch; \
             latch:; more: bool = icmp slt x, n; branch more, head(x), out; out:"
                .to_owned(),
            Spread::Varying,
        ),
        ("branch first, a(n), b(n); a(i: i64):; jump b(i); b(x: i64):; branch few, a(x), out; out:".to_owned(), Spread::Varying),
    ] {
        assert_eq!(spread_of_stored(&body), expected, "{body}");
    }
}

#[test]
fn a_value_used_in_a_loop_is_live_all_round_it() {
    let module = module(
        "lir 1\nfunction @f(a: i32, b: i64): i64 {\nentry:\njump head(i32 0)\nhead(i: i32):\nnext: i32 = add i, a\njump latch\n\
         latch:\nmore: bool = icmp slt next, i32 9\nbranch more, head(next), out\nout:\nreturn b\n}\n",
    );
    let function = module.functions.values().next().unwrap();
    let (cfg, &[a, b]) = (Cfg::new(function), function.params()) else { panic!("two parameters") };
    let liveness = Liveness::new(function, &cfg);
    let &[_, head, latch, out] = cfg.order() else { panic!("four blocks") };
    assert_eq!((liveness.live_in(head), liveness.live_in(out)), (&[a, b][..], &[b][..]));
    assert!(liveness.is_live_in(a, latch));
    assert_eq!(liveness.peak_pressure(function, &cfg), 4);
}
