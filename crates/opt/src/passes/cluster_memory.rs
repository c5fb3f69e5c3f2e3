//! `cluster-memory`: moves long-latency reads up beside the first of them, so that their latencies overlap.
//!
//! ```text
//! a = sample image, p                   a = sample image, p
//! x = fmul a.x, k                       q = fadd p, d
//! q = fadd p, d               =>        b = sample image, q
//! b = sample image, q                   x = fmul a.x, k
//! ```
//!
//! It reorders within a block and never merges. A cluster ends when its results would take too many registers. A read
//! never passes a write that may change it, a barrier, an atomic or a volatile access, nor a read that it depends on.
//! Each read looks at a bounded number of instructions, so the time is linear.

use cranelift_entity::SecondaryMap;
use lanewright_ir::{AddressSpace, Cfg, Effects, Function, Op, Type, Value};

use crate::Error;
use crate::analysis::{Alias, Reach, instructions, table};
use crate::pass::{Change, Context};

/// The most instructions that move with a read, and the most writes that it passes.
const MOST_HELPERS: usize = 16;
const MOST_WRITES: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Sample,
    BlockRead,
    Load(AddressSpace),
}

pub fn run(function: &mut Function, context: &mut Context) -> Result<Change, Error> {
    let cfg = context.analyses.cfg(function);
    let mut clusterer = Clusterer {
        context,
        alias: context.alias(function),
        used: used_elements(function, cfg),
        standing: table(function),
        clusters: 0,
    };
    let mut changed = false;
    for &block in cfg.order() {
        let mut list = std::mem::take(&mut function[block].instructions);
        let samples = clusterer.cluster(function, &mut list, |kind| kind == Kind::Sample);
        let block_reads = clusterer.cluster(function, &mut list, |kind| kind == Kind::BlockRead);
        changed |=
            samples || block_reads || clusterer.cluster(function, &mut list, |kind| matches!(kind, Kind::Load(_)));
        function[block].instructions = list;
    }
    Ok(Change::Values.when(changed))
}

fn kind(function: &Function, value: Value) -> Option<Kind> {
    match function[value].op {
        Op::ImageSample => Some(Kind::Sample),
        Op::BlockRead => Some(Kind::BlockRead),
        Op::Load(access) if !access.volatile => function[function[value].operands[0]]
            .ty
            .address_space()
            .filter(|&space| space != AddressSpace::Private)
            .map(Kind::Load),
        _ => None,
    }
}

/// For each value, a bit for each of its elements that is used. Any use but an `Extract` uses them all.
fn used_elements(function: &Function, cfg: &Cfg) -> SecondaryMap<Value, u32> {
    let mut used = table::<u32>(function);
    for user in instructions(function, cfg.order()) {
        let elements = if let Op::Extract(index) = function[user].op { 1 << index.min(31) } else { u32::MAX };
        function[user].operands.iter().for_each(|&operand| used[operand] |= elements);
    }
    cfg.order().iter().flat_map(|&block| function[block].terminator.uses()).for_each(|value| used[value] = u32::MAX);
    used
}

/// Where an instruction is, relative to the cluster with this number. For any other cluster, it is before.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Standing {
    #[default]
    Before,
    Member(u32),
    After(u32),
}

struct Cluster {
    kind: Kind,
    number: u32,
    reads: u32,
    /// Live elements, or for plain loads live bytes.
    live: u32,
    /// What has been passed since the cluster began, including what has moved up since.
    passed: Vec<Value>,
    writes: Vec<Reach>,
}

struct Clusterer<'a> {
    context: &'a Context<'a>,
    alias: &'a Alias,
    used: SecondaryMap<Value, u32>,
    standing: SecondaryMap<Value, Standing>,
    clusters: u32,
}

impl Clusterer<'_> {
    fn cluster(&mut self, function: &Function, list: &mut Vec<Value>, is_wanted: impl Fn(Kind) -> bool) -> bool {
        let mut ordered = Vec::with_capacity(list.len());
        let mut open: Option<Cluster> = None;
        for &value in list.iter() {
            let kind = kind(function, value).filter(|&kind| is_wanted(kind));
            let absorbed = match (&mut open, kind) {
                (Some(cluster), Some(kind)) if cluster.kind == kind => {
                    self.join(function, cluster, value, &mut ordered)
                }
                (Some(cluster), _) => self.pass(function, cluster, value),
                (None, _) => false,
            };
            if absorbed {
                continue;
            }
            self.close(open.take(), &mut ordered);
            ordered.push(value);
            open = kind.map(|kind| {
                self.clusters += 1;
                self.standing[value] = Standing::Member(self.clusters);
                Cluster {
                    kind,
                    number: self.clusters,
                    reads: 1,
                    live: self.weight(function, value, kind),
                    passed: Vec::new(),
                    writes: Vec::new(),
                }
            });
        }
        self.close(open, &mut ordered);
        std::mem::replace(list, ordered) != *list
    }

    fn close(&self, cluster: Option<Cluster>, ordered: &mut Vec<Value>) {
        if let Some(Cluster { number, passed, .. }) = cluster {
            ordered.extend(passed.into_iter().filter(|&value| self.standing[value] == Standing::After(number)));
        }
    }

    fn weight(&self, function: &Function, read: Value, kind: Kind) -> u32 {
        let (count, bytes) = match function[read].ty {
            Type::Vector(number, count) => {
                ((self.used[read] & ((1 << count) - 1)).count_ones(), Type::from(number).bytes())
            }
            ty => (1, self.context.module.types.layout(ty).size.min(u16::MAX.into()) as u32),
        };
        if matches!(kind, Kind::Load(_)) { count * bytes } else { count }
    }

    /// Leaves an instruction after the cluster. Tells whether later reads may still pass it.
    fn pass(&mut self, function: &Function, cluster: &mut Cluster, value: Value) -> bool {
        let op = function[value].op;
        if op.is_volatile()
            || op.effects().intersects(Effects::SYNCHRONIZES | Effects::MAY_FAIL)
            || cluster.writes.len() == MOST_WRITES
        {
            return false;
        }
        cluster.writes.extend(Some(self.alias.writes(function, value)).filter(|&reach| reach != Reach::Nothing));
        cluster.passed.push(value);
        self.standing[value] = Standing::After(cluster.number);
        true
    }

    fn join(&mut self, function: &Function, cluster: &mut Cluster, read: Value, ordered: &mut Vec<Value>) -> bool {
        let (limits, location) = (&self.context.target.clustering, function[read].location);
        let (most_reads, most_live) = match cluster.kind {
            Kind::Sample => (limits.samples, limits.sample_elements),
            Kind::BlockRead => (u32::MAX, limits.block_read_elements),
            Kind::Load(_) => (u32::MAX, limits.load_bytes),
        };
        let live = cluster.live + self.weight(function, read, cluster.kind);
        let may_change =
            |write: &Reach| !matches!(cluster.kind, Kind::Load(_)) || write.may_change(self.alias.place(read));
        let mut moving = Vec::new();
        let obstacle = if cluster.reads >= most_reads || live > most_live {
            Some("the cluster before it is full")
        } else if cluster.writes.iter().any(may_change) {
            Some("a write before it may change what it reads")
        } else {
            self.gather(function, cluster.number, read, &mut moving, MOST_HELPERS)
                .is_none()
                .then_some("its operands cannot move with it")
        };
        if let Some(obstacle) = obstacle {
            self.context.remarks.declined(location, format_args!("starts a new cluster: {obstacle}"));
            return false;
        }
        self.context.remarks.did(location, "joins the reads before it");
        moving.iter().for_each(|&value| self.standing[value] = Standing::Before);
        self.standing[read] = Standing::Member(cluster.number);
        (cluster.reads, cluster.live) = (cluster.reads + 1, live);
        ordered.extend(moving);
        true
    }

    /// Lists what must move for `value` to, and then `value`.
    fn gather(
        &self,
        function: &Function,
        cluster: u32,
        value: Value,
        moving: &mut Vec<Value>,
        depth: usize,
    ) -> Option<()> {
        for &operand in &function[value].operands {
            let is_after = self.standing[operand] == Standing::After(cluster) && !moving.contains(&operand);
            if self.standing[operand] == Standing::Member(cluster) || (is_after && !function[operand].op.is_pure()) {
                return None;
            }
            if is_after {
                self.gather(function, cluster, operand, moving, depth.checked_sub(1)?)?;
            }
        }
        moving.push(value);
        (moving.len() <= MOST_HELPERS + 1).then_some(())
    }
}
