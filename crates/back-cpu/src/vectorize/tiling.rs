//! How the work-items of a launch are cut into tiles, and where in a tile each lane is.

use lanewright_ir::{Cfg, Function, Kernel, LaunchFacts, Op, Query, Type, Value};
use lanewright_opt::analysis::{Dominators, Loops};

use super::cost::frequency;
use super::polling;

/// The most vectors in a gang.
pub const MAX_GANG: u32 = 4;

/// What the choice of lanes and tiles needs to know about a kernel.
pub struct Survey {
    /// It uses local memory or barriers.
    pub cooperates: bool,
    /// It asks for local or group ids.
    pub sees_groups: bool,
    /// It loops until memory changes.
    pub may_wait: bool,
    /// The size of its sub-groups, if it promises that values are uniform in them.
    pub promises_for: Option<u32>,
    /// The size of its sub-groups, if their lanes exchange values or wait for each other.
    pub exchanges_in: Option<u32>,
    pub has_loops: bool,
    pub private_bytes: u64,
    /// The share of its arithmetic that is on 64-bit data.
    pub wide_share: f32,
}

impl Survey {
    pub fn of(function: &Function) -> Survey {
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(function, &cfg);
        let loops = Loops::new(function, &cfg, &dominators);
        let is_local = |value: Value| function[value].ty == Type::Pointer(lanewright_ir::AddressSpace::Local);
        let mut survey = Survey {
            cooperates: function.params().iter().any(|&param| is_local(param)),
            sees_groups: false,
            may_wait: polling::may_wait(function, &cfg, &dominators, &loops),
            promises_for: None,
            exchanges_in: None,
            has_loops: !loops.is_empty(),
            private_bytes: function.slots.values().fold(0, |sum: u64, slot| sum.saturating_add(slot.layout.size)),
            wide_share: 0.0,
        };
        let (mut wide, mut narrow) = (0.0, f32::MIN_POSITIVE);
        let sub_group_size = function.kernel.as_ref().map(Kernel::sub_group_size);
        for &block in cfg.order() {
            let depth = loops.innermost(block).map_or(0, |id| loops.depth(id));
            for &value in &function[block].instructions {
                let data = &function[value];
                survey.cooperates |= data.op == Op::Barrier || is_local(value);
                survey.sees_groups |=
                    matches!(data.op, Op::WorkItem(Query::LocalId | Query::GroupId, _) | Op::SubGroup(_));
                match data.op {
                    Op::AssumeUniform => survey.promises_for = sub_group_size,
                    Op::Ballot | Op::Shuffle(_) | Op::SubGroupBarrier => {
                        survey.exchanges_in = sub_group_size.filter(|&size| size > 1)
                    }
                    _ => {}
                }
                let weight = if function[block].cold { 0.0 } else { frequency(depth) };
                match (data.ty, data.op) {
                    (Type::F64, _) | (Type::I64, Op::Xor | Op::Or | Op::And | Op::LShr | Op::RotateLeft) => {
                        wide += weight
                    }
                    (Type::F32, _) | (Type::I32, Op::Xor | Op::Or | Op::And | Op::LShr | Op::RotateLeft) => {
                        narrow += weight
                    }
                    _ => {}
                }
            }
        }
        survey.wide_share = wide / (wide + narrow);
        survey
    }
}

/// A lane has a *position* in its tile on three axes. Vectors run along the first.
#[derive(Clone, Debug)]
pub struct Tiling {
    pub lanes: u32,
    /// The size of the groups that the code runs.
    pub local: [u32; 3],
    /// The same, if a tile is a work-group.
    pub group: Option<[u32; 3]>,
    /// The length of a row, if rows are so short that the first axis runs through them one after another.
    pub folded_row: Option<u32>,
    /// It then runs through a group's layers too, as sub-groups do.
    pub folds_layers: bool,
    /// How many vectors must stay in one gang, because they are a sub-group.
    pub sub_group_vectors: u32,
    /// Neighbouring rows read neighbouring memory, so tiles should be blocks rather than long strips.
    pub blocked: bool,
    /// How many lanes the widest gang has along the first axis.
    pub gang_lanes: u32,
    /// Numbers that divide the extent of every tile.
    divisors: [u32; 3],
    global_class: [u32; 3],
    most_lanes: u32,
}

impl Tiling {
    pub fn choose(survey: &Survey, facts: &LaunchFacts, lanes: u32) -> Tiling {
        let grouped = Tiling::keeps_groups(survey, facts, lanes);
        let [width, height, depth] = if grouped { facts.local } else { facts.global_class };
        let folds_layers = survey.exchanges_in.is_some_and(|size| width % size != 0 && height * depth > 1);
        let folded_row = (folds_layers || (height > 1 && utilization(width, lanes) < 0.7)).then_some(width);
        let power_of_two_in = |size: u32| (1 << size.trailing_zeros()).min(LaunchFacts::WIDE);
        let divisors = match (grouped, folded_row) {
            (true, None) => [width, height, depth],
            (true, Some(_)) if folds_layers => [width * height * depth, 1, 1],
            (true, Some(_)) => [width * height, 1, depth],
            (false, None) => [power_of_two_in(width), power_of_two_in(height).min(MAX_GANG), 1],
            (false, Some(_)) => [power_of_two_in(width * power_of_two_in(height)), 1, 1],
        };
        let group = grouped.then_some(facts.local);
        Tiling {
            lanes,
            local: facts.local,
            group,
            folded_row,
            folds_layers,
            sub_group_vectors: survey.exchanges_in.map_or(1, |size| size / lanes),
            blocked: false,
            gang_lanes: lanes,
            divisors,
            global_class: facts.global_class,
            most_lanes: Tiling::most_lanes(survey, facts),
        }
    }

    /// A kernel that only asks for its group's ids can have them computed, which pays if groups are narrow.
    fn keeps_groups(survey: &Survey, facts: &LaunchFacts, lanes: u32) -> bool {
        let [width, height, depth] = facts.local;
        survey.cooperates
            || survey.may_wait
            || survey.exchanges_in.is_some()
            || (survey.sees_groups && width % lanes == 0 && width * height * depth >= 16)
    }

    /// The share of lanes that would have a work-item, counting a vector that spans rows as half as good.
    pub fn efficiency(survey: &Survey, facts: &LaunchFacts, lanes: u32) -> f32 {
        let tiling = Tiling::choose(survey, facts, lanes);
        let [width, height, _] = tiling.group.unwrap_or(facts.global_class);
        if tiling.folded_row.is_some() { utilization(width * height, lanes) / 2.0 } else { utilization(width, lanes) }
    }

    /// The most lanes in a gang that still leave a launch several tiles, if it is small and its work-items are not.
    pub fn most_lanes(survey: &Survey, facts: &LaunchFacts) -> u32 {
        const TILES: u32 = 4;
        let items: u32 = facts.global_class.iter().product();
        if survey.has_loops && !survey.cooperates && survey.exchanges_in.is_none() && items <= LaunchFacts::WIDE {
            (items / TILES).max(1)
        } else {
            u32::MAX
        }
    }

    /// The extent of every tile on an axis, if it is known.
    pub fn fixed_extent(&self, axis: usize) -> Option<u32> {
        match self.group {
            Some(_) => Some(self.divisors[axis]),
            None if self.folded_row.is_some() && axis < 2 => (axis == 1).then_some(1),
            None => Some(self.global_class[axis]).filter(|&size| size <= if axis == 0 { self.lanes } else { 1 }),
        }
    }

    /// Whether this many vectors can be interleaved along an axis without any of them lying wholly outside a tile, but
    /// for the end of a short sub-group.
    pub fn fits_gang(&self, axis: usize, vectors: u32) -> bool {
        match (axis, self.fixed_extent(axis)) {
            _ if vectors > 1 && vectors * self.lanes > self.most_lanes => false,
            (0, Some(extent)) => vectors >= self.sub_group_vectors && self.vectors_in(extent).is_multiple_of(vectors),
            // The last gang of a row is masked.
            (0, None) => {
                self.folded_row.is_some() || vectors * self.lanes <= self.global_class[0].next_multiple_of(self.lanes)
            }
            _ => self.divisors[axis].is_multiple_of(vectors),
        }
    }

    /// Whether a gang of this many lanes along the first axis may reach past the end of a tile.
    pub fn has_tail(&self, gang_lanes: u32) -> bool {
        !self.fixed_extent(0).unwrap_or(self.divisors[0]).is_multiple_of(gang_lanes)
    }

    /// How many vectors a row of a work-group has.
    pub fn vectors_per_row(&self) -> u32 {
        self.vectors_in(self.divisors[0])
    }

    fn vectors_in(&self, extent: u32) -> u32 {
        extent.div_ceil(self.lanes).next_multiple_of(self.sub_group_vectors)
    }

    pub fn vectors_per_group(&self) -> u32 {
        self.vectors_per_row() * self.divisors[1] * self.divisors[2]
    }

    /// Tiles start at multiples of this.
    pub fn granule(&self) -> [u32; 3] {
        self.group.unwrap_or(if self.folded_row.is_some() { [1, LaunchFacts::WIDE, 1] } else { [self.lanes, 1, 1] })
    }

    /// The extents of a tile of `size` work-items.
    pub fn extents(&self, [width, height, depth]: [u64; 3]) -> [u64; 3] {
        if self.folded_row.is_some() { [width * height, 1, depth] } else { [width, height, depth] }
    }

    /// The size of all but the last tiles: large enough to make a call cheap, small enough to share the work out.
    pub fn tile_size(&self, global: [u64; 3], threads: usize) -> [u64; 3] {
        const TILES_PER_THREAD: u64 = 32;
        const MOST_ITEMS: u64 = 8192;
        const BLOCK_ROWS: u64 = 64;
        if let Some(group) = self.group {
            return group.map(u64::from);
        }
        let step = u64::from(self.gang_lanes);
        let items = global.iter().fold(1u64, |product, &size| product.saturating_mul(size));
        let wanted = (items / (TILES_PER_THREAD * threads as u64)).clamp(step, MOST_ITEMS);
        let [columns, rows, layers] = global;
        let (width, row_step) = match self.folded_row {
            Some(row) => (row.into(), LaunchFacts::WIDE.into()),
            None if self.blocked => {
                ((wanted / BLOCK_ROWS.min(rows)).max(1).next_multiple_of(step), self.divisors[1].into())
            }
            None => ((wanted / u64::from(self.divisors[1])).max(1).next_multiple_of(step), self.divisors[1].into()),
        };
        let width = if self.fixed_extent(0).is_some() { columns } else { width.min(columns) };
        let height = (wanted / width).max(1).next_multiple_of(row_step).min(rows);
        [width, height, (wanted / (width * height)).clamp(1, layers)]
    }
}

fn utilization(items: u32, lanes: u32) -> f32 {
    items as f32 / items.next_multiple_of(lanes) as f32
}
