//! The built-in functions that the device's own compiler has. Calls of them stay calls, which a person can read and
//! which use the device's special units.

use lanewright_ir::{Function, Linkage, Module, Op, Value};

/// What a declaration of our library's function stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Native<'a> {
    /// A math or geometric function. Its integers are signed, except for that of `nan`.
    Math {
        name: &'a str,
        is_approximate: bool,
    },
    Collective(Collective<'a>),
    /// Takes the image, the number of its kind, perhaps a sampler, and four coordinates.
    ReadImage,
    /// Takes the image, the number of its kind, four coordinates and four channels.
    WriteImage {
        is_signed: bool,
    },
    /// `width`, `height`, `depth`, `layers`, `order` or `data_type`, of the image and the number of its kind.
    QueryImage(&'a str),
    /// The float for the half at a private pointer.
    LoadHalf,
    /// Takes a number, and the private pointer for its nearest half.
    StoreHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collective<'a> {
    /// The function's name in OpenCL C.
    pub name: &'a str,
    pub span: Span,
    /// `reduce`, `scan_inclusive` or `scan_exclusive`.
    pub operation: &'a str,
    pub operator: &'a str,
    pub is_signed: bool,
}

/// Who takes part in a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    WorkGroup,
    SubGroup,
    ActiveLanes,
    /// The active lanes of each cluster, whose size is the second argument.
    Cluster,
}

pub(crate) const LOAD_HALF: &str = "builtin.load_half";
pub(crate) const STORE_HALF: &str = "builtin.store_half";

/// Those that have a `native_` form.
const APPROXIMATE: [&str; 11] = ["cos", "exp", "exp10", "exp2", "log", "log10", "log2", "powr", "rsqrt", "sin", "tan"];

const MATH: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cosh cospi distance erf \
    erfc exp exp10 exp2 expm1 fast_distance fast_length fast_normalize fdim fmod fract frexp hypot ilogb ldexp length \
    lgamma lgamma_r log log10 log1p log2 logb maxmag minmag modf nan nextafter normalize pow pown powr remainder remquo \
    rootn round rsqrt sin sincos sinh sinpi tan tanh tanpi tgamma";

const SPANS: [(&str, Span); 4] = [
    ("work_group_", Span::WorkGroup),
    ("sub_group_non_uniform_", Span::ActiveLanes),
    ("sub_group_clustered_", Span::Cluster),
    ("sub_group_", Span::SubGroup),
];

impl<'a> Native<'a> {
    /// `None` for any other function, and for one of ours that OpenCL lacks.
    pub fn of(function: &'a Function) -> Option<Native<'a>> {
        let name = Some(function.name.as_str()).filter(|_| function.linkage == Linkage::Builtin)?;
        if name == LOAD_HALF || name == STORE_HALF {
            return Some(if name == LOAD_HALF { Native::LoadHalf } else { Native::StoreHalf });
        }
        let (stem, suffix) = name.strip_prefix("builtin.")?.rsplit_once('_')?;
        if let Some(action) = stem.strip_prefix("image_") {
            return match action {
                "load" | "fetch" | "sample" => Some(Native::ReadImage),
                "store" => Some(Native::WriteImage { is_signed: suffix != "u32" }),
                _ => (!action.starts_with("block_")).then_some(Native::QueryImage(action)),
            };
        }
        if let Some((rest, span)) = SPANS.iter().find_map(|&(prefix, span)| Some((stem.strip_prefix(prefix)?, span))) {
            let (operation, operator) = rest.rsplit_once('_')?;
            let exists = matches!(operator, "add" | "min" | "max") || matches!(span, Span::ActiveLanes | Span::Cluster);
            let is_signed = suffix.starts_with('i');
            return exists.then_some(Native::Collective(Collective {
                name: stem,
                span,
                operation,
                operator,
                is_signed,
            }));
        }
        let name = stem.strip_suffix("_relaxed").unwrap_or(stem);
        let exists =
            MATH.split(' ').any(|known| known == name) && !(name.starts_with("fast_") && suffix.starts_with("f64"));
        exists.then_some(Native::Math { name, is_approximate: name != stem && APPROXIMATE.contains(&name) })
    }

    /// Whether our own function would round in the same way on every device.
    pub fn rounds(self) -> bool {
        matches!(self, Native::Math { .. } | Native::Collective(_))
    }
}

/// Whether an instruction calls a math function that has no second result.
pub fn is_pure_call(module: &Module, function: &Function, value: Value) -> bool {
    let Op::Call(callee) = function[value].op else { return false };
    matches!(Native::of(&module.functions[callee]), Some(Native::Math { .. }))
        && function[value].operands.iter().all(|&operand| function[operand].ty.address_space().is_none())
}
