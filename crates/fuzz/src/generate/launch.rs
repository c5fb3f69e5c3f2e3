//! The shape of a launch, and the ids and sizes that a kernel can ask for.

use fastrand::Rng;
use lanewright_ir::NdRange;

use super::Generator;
use super::scope::{Bounded, Variation};

const MOST_GROUP_ITEMS: u32 = 400;
/// Offsets up to this keep a global id small enough for signed arithmetic.
const SMALL_OFFSET: u64 = 100;

pub fn any_range(random: &mut Rng) -> NdRange {
    const WIDTHS: [u32; 18] = [1, 1, 2, 3, 4, 4, 5, 7, 8, 8, 12, 16, 16, 17, 24, 32, 33, 64];
    const HEIGHTS: [u32; 8] = [1, 1, 2, 2, 3, 4, 4, 8];
    const GROUPS: [u64; 11] = [1, 1, 1, 2, 2, 2, 3, 4, 5, 9, 67];
    const OFFSETS: [u64; 8] = [0, 1, 3, 16, SMALL_OFFSET, 250, (1 << 31) - 5, (1 << 32) - 3];
    let dimensions = [1, 1, 2, 2, 3][random.usize(..5)];
    let shifted = random.u32(..4) == 0;
    // Rarely, enough for tiles of several rows and vectors.
    let items = if random.u32(..50) == 0 { 2000..=8000 } else { 1..=300 };
    loop {
        let mut range = NdRange { dimensions, offset: [0; 3], global: [1; 3], local: [1; 3] };
        for axis in 0..dimensions as usize {
            let sizes = if axis == 0 { &WIDTHS[..] } else { &HEIGHTS };
            range.local[axis] = sizes[random.usize(..sizes.len())];
            range.global[axis] = u64::from(range.local[axis]) * GROUPS[random.usize(..GROUPS.len())];
            range.offset[axis] = if shifted { OFFSETS[random.usize(..OFFSETS.len())] } else { 0 };
        }
        if items.contains(&range.global.iter().product::<u64>())
            && range.local.iter().product::<u32>() <= MOST_GROUP_ITEMS
        {
            return range;
        }
    }
}

impl Generator {
    pub fn items(&self) -> u32 {
        self.range.global.iter().product::<u64>() as u32
    }

    pub fn group_items(&self) -> u32 {
        self.range.local.iter().product()
    }

    /// Defines `ID` and `LOCAL_ID`, which number the work-items of the launch and of a group from zero.
    pub fn id_macros(&mut self) -> String {
        let NdRange { dimensions, offset, global, local } = self.range;
        let ty = self.pick(&["int", "int", "uint", "size_t", "long"]);
        let (literal_sizes, by_group) = (self.random.bool(), self.one_in(5));
        let global_id = |axis: usize| match offset[axis] {
            _ if by_group => format!("(get_group_id({axis}) * get_local_size({axis}) + get_local_id({axis}))"),
            0 => format!("get_global_id({axis})"),
            _ => format!("(get_global_id({axis}) - get_global_offset({axis}))"),
        };
        let linear = |id: &dyn Fn(usize) -> String, query: &str, sizes: [u64; 3]| {
            let last = dimensions as usize - 1;
            (0..last).rev().fold(format!("({ty}){}", id(last)), |outer, axis| {
                let size = if literal_sizes { sizes[axis].to_string() } else { format!("({ty}){query}({axis})") };
                format!("({outer}) * {size} + ({ty}){}", id(axis))
            })
        };
        format!(
            "#define ID ({})\n#define LOCAL_ID ({})\n",
            linear(&global_id, "get_global_size", global),
            linear(&|axis| format!("get_local_id({axis})"), "get_local_size", local.map(u64::from)),
        )
    }

    /// The ids and sizes. Some kernels never ask about their group, which lets the back end ignore groups.
    pub fn queries(&mut self) -> Vec<Bounded> {
        let NdRange { dimensions, offset, global, local } = self.range;
        let sees_groups = self.cooperates || self.random.bool();
        let bounded = |name: String, most: u64, variation| Bounded { name, most: most as u32, variation };
        let mut queries = vec![bounded("ID".into(), (self.items() - 1).into(), Variation::Affine); 2];
        for axis in 0..dimensions as usize {
            let variation = if axis == 0 { Variation::Affine } else { Variation::Row };
            let query = |name: &str, most, variation| bounded(format!("get_{name}({axis})"), most, variation);
            queries.push(query("global_size", global[axis], Variation::Uniform));
            if offset[axis] <= SMALL_OFFSET {
                queries.extend(vec![query("global_id", offset[axis] + global[axis] - 1, variation); 2]);
            }
            if sees_groups {
                queries.push(query("local_id", u64::from(local[axis]) - 1, variation));
                queries.push(query("local_size", local[axis].into(), Variation::Uniform));
                queries.push(query("group_id", self.range.groups()[axis] - 1, Variation::Uniform));
            }
        }
        queries
    }
}
