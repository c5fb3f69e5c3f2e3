//! Identifiers: the source's own where C allows them, and never two alike.

use lanewright_back_opencl::Native;
use lanewright_ir::Module;
use rustc_hash::FxHashMap;

const MOST_LENGTH: usize = 1024;

const KEYWORDS: &str = "asm auto break case complex const constant continue default do else enum extern false for generic \
    global goto if imaginary inline kernel kernel_exec local main pipe private read_only read_write register restrict \
    return signed sizeof static struct switch true typedef typeof uniform union unsigned vec_step void volatile while \
    write_only __kernel __global __local __constant __private __generic __attribute__ NULL NAN INFINITY MAXFLOAT";

/// Each may be followed by a vector's width.
const TYPES: &str = "bool char uchar short ushort int uint long ulong half float double quad";

/// The functions that any output may call, which a variable must not hide.
const CALLED: &str = "abs barrier ceil clz fabs floor fma fmax fmin isnan isordered isunordered max mem_fence min mul_hi \
    popcount printf rint rotate sqrt trunc";

/// The other built-in functions, whose names only a function or a variable at file scope cannot take.
const BUILT_IN: &str = "abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi \
    bit_reverse bitselect cbrt clamp copysign cos cosh cospi cross ctz degrees distance dot erf erfc exp exp10 exp2 expm1 \
    fast_distance fast_length fast_normalize fdim fmod fract frexp hadd hypot ilogb isequal isfinite isgreater \
    isgreaterequal isinf isless islessequal islessgreater isnormal isnotequal ldexp length lgamma lgamma_r log log10 log1p \
    log2 logb mad mad24 mad_hi mad_sat maxmag minmag mix modf mul24 nan nextafter normalize pow pown powr prefetch radians \
    read_mem_fence remainder remquo rhadd rootn round rsqrt select shuffle shuffle2 sign signbit sin sincos sinh sinpi \
    smoothstep step sub_sat tan tanh tanpi tgamma to_global to_local to_private upsample wait_group_events write_mem_fence";

/// How the names of macros, and of families of functions and types, start. A kernel may have such a name even so.
const FAMILIES: &str = "_ cl_ CL_ CLK_ M_ FLT_ DBL_ HALF_ FP_ HUGE_ ATOMIC_ CHAR_ SCHAR_ UCHAR_ SHRT_ USHRT_ INT_ UINT_ LONG_ \
    ULONG_ memory_order memory_scope get_global_ get_local_ get_group_ get_num_ get_work_ get_enqueued_ get_sub_group_ \
    get_max_sub_ get_image_ read_image write_image async_work_ intel_sub_ sub_group_ work_group_ bytes_";

/// Starts of names, with what completes a built-in's or one of our own types.
const STEMS: [(&str, &str); 4] = [
    ("as_ convert_ any_ unaligned_ atomic_", TYPES),
    ("atomic_ atom_", "add sub inc dec and or xor min max xchg cmpxchg init load store exchange flag"),
    ("native_ half_", "cos divide exp log powr recip rsqrt sin sqrt tan"),
    ("v", "load store load_half store_half loada_half storea_half"),
];

pub struct Names<'a> {
    outer: Option<&'a Names<'a>>,
    /// Each that is taken, with the last number that has been put after it.
    taken: FxHashMap<String, u32>,
}

impl Names<'_> {
    pub fn new(module: &Module) -> Self {
        let natives = module.functions.values().filter_map(|function| match Native::of(function)? {
            Native::Math { name, .. } => Some(name),
            _ => None,
        });
        Names {
            outer: None,
            taken: words(KEYWORDS).chain(words(CALLED)).chain(natives).map(|name| (name.to_owned(), 0)).collect(),
        }
    }

    /// For a function's own names, which avoid all of these.
    pub fn inner(&self) -> Names<'_> {
        Names { outer: Some(self), taken: FxHashMap::default() }
    }

    /// The last number that has been put after a name, if it is taken.
    fn count(&self, name: &str) -> Option<u32> {
        self.taken.get(name).copied().or_else(|| self.outer?.count(name))
    }

    /// The host finds a kernel by its name, which is kept unless it is sure to clash.
    pub fn at_file_scope(&mut self, wish: &str, is_kernel: bool) -> String {
        let wish = wish.trim_end_matches("()");
        if words(BUILT_IN).any(|name| name == wish) {
            self.taken.entry(wish.to_owned()).or_default();
        }
        if is_kernel { self.unique(identifier(wish)) } else { self.fresh(wish) }
    }

    /// Without a wish, the name is `t` and a number.
    pub fn fresh(&mut self, wish: &str) -> String {
        let stem = identifier(wish);
        let may_clash =
            words(FAMILIES).any(|start| stem.starts_with(start)) || (stem.ends_with("_t") && stem.len() > 5);
        self.unique(if may_clash { format!("the_{stem}") } else { stem })
    }

    fn unique(&mut self, stem: String) -> String {
        let mut name = stem.clone();
        while name.is_empty() || self.count(&name).is_some() {
            let count = self.count(&stem).unwrap_or(0) + 1;
            self.taken.insert(stem.clone(), count);
            name = if stem.is_empty() { format!("t{count}") } else { format!("{stem}_{count}") };
        }
        self.taken.insert(name.clone(), 0);
        name
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split(' ')
}

fn identifier(wish: &str) -> String {
    let name: String =
        wish.chars().take(MOST_LENGTH).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let is_among =
        |list: &str, word: &str| words(list).any(|own| own == word.trim_end_matches(|c: char| c.is_ascii_digit()));
    let completes = |(stems, endings): &(&str, &str)| {
        words(stems).filter_map(|stem| name.strip_prefix(stem)).any(|rest| is_among(endings, rest))
    };
    let is_taken = is_among(TYPES, &name) || STEMS.iter().any(completes);
    if is_taken || name.starts_with(|first: char| first.is_ascii_digit()) { format!("the_{name}") } else { name }
}
