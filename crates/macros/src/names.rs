//! The names that the standard library has given meanings.

/// Inherent methods and functions that the lowering knows for some of Rust's own types.
const INHERENT: &str = "\
    abs abs_diff acos acosh and_then as_mut as_mut_slice as_ref as_slice asin asinh atan atan2 atanh binary_search \
    cast_signed cast_to cast_unsigned cbrt ceil checked_abs checked_add checked_add_signed checked_add_unsigned \
    checked_div checked_mul checked_neg checked_rem checked_shl checked_shr checked_sub checked_sub_signed \
    checked_sub_unsigned chunks chunks_exact chunks_exact_mut chunks_mut compare_exchange compare_exchange_weak \
    copy_from_slice copysign cos cosh count_ones count_zeros div_ceil div_euclid end exp exp2 exp_m1 expect \
    fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub fetch_xor fill first first_mut floor fract from_be \
    from_be_bytes from_bits from_le from_le_bytes from_ne_bytes get get_mut get_unchecked get_unchecked_mut greater \
    hypot ilog10 ilog2 is_ascii is_ascii_alphabetic is_ascii_alphanumeric is_ascii_control is_ascii_digit \
    is_ascii_graphic is_ascii_hexdigit is_ascii_lowercase is_ascii_punctuation is_ascii_uppercase \
    is_ascii_whitespace is_eq is_err is_finite is_ge is_gt is_infinite is_le is_lt is_multiple_of is_nan is_ne \
    is_negative is_none is_none_or is_normal is_ok is_ok_and is_positive is_power_of_two is_sign_negative \
    is_sign_positive is_some is_some_and isqrt iter iter_mut last_mut leading_ones leading_zeros lesser ln ln_1p \
    load log log10 log2 map_err map_or map_or_else midpoint mul_add next_multiple_of next_power_of_two ok ok_or or \
    or_else overflowing_abs overflowing_add overflowing_add_signed overflowing_div overflowing_mul overflowing_neg \
    overflowing_rem overflowing_shl overflowing_shr overflowing_sub partition_point pow powf powi recip rem_euclid \
    replace reverse reverse_bits rotate_left rotate_right round round_ties_even saturating_abs saturating_add \
    saturating_add_signed saturating_add_unsigned saturating_div saturating_mul saturating_neg saturating_sub \
    saturating_sub_unsigned signum sin sin_cos sinh sort sort_by sort_by_key sort_unstable sort_unstable_by \
    sort_unstable_by_key split_at split_at_mut split_first split_first_mut split_last split_last_mut sqrt start \
    store swap swap_bytes tan tanh then then_some to_ascii_lowercase to_ascii_uppercase to_be to_be_bytes to_bits \
    to_degrees to_le to_le_bytes to_ne_bytes to_radians total_cmp trailing_ones trailing_zeros trunc unsigned_abs \
    unwrap unwrap_or unwrap_or_default unwrap_or_else unwrap_unchecked windows wrapping_abs wrapping_add \
    wrapping_add_signed wrapping_add_unsigned wrapping_div wrapping_mul wrapping_neg wrapping_pow wrapping_rem \
    wrapping_shl wrapping_shr wrapping_sub";

/// Methods of the standard traits, which a type parameter or an iterator may have.
const OF_TRAITS: &str = "\
    add all any bitand bitor bitxor by_ref chain clamp clone cloned cmp contains copied count div enumerate eq \
    filter filter_map find find_map fold for_each from ge gt into into_iter is_empty last le len lt map max max_by \
    max_by_key min min_by min_by_key mul ne neg next next_back not nth partial_cmp position product reduce rem rev \
    shl shr skip step_by sub sum take take_while try_from try_into zip";

/// Free functions. The lowering checks the whole path.
const FREE: &str = "drop fence from_fn max min replace swap zip";

const ALLOCATING: &str = "\
    Arc BTreeMap BTreeSet BinaryHeap Box HashMap HashSet LinkedList Rc String Vec VecDeque collect concat into_vec \
    join repeat to_owned to_string to_vec";

/// The traits whose implementations are found through `probe::Operator`.
const OPERATORS: &str = "\
    Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Neg Not Index IndexMut AddAssign SubAssign MulAssign DivAssign \
    RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign PartialEq PartialOrd From Clone";

const PRIMITIVES: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|word| word == name)
}

pub fn is_inherent(name: &str) -> bool {
    lists(INHERENT, name)
}

pub fn is_of_trait(name: &str) -> bool {
    lists(OF_TRAITS, name)
}

pub fn is_free(name: &str) -> bool {
    lists(FREE, name)
}

pub fn allocates(name: &str) -> bool {
    lists(ALLOCATING, name)
}

pub fn is_operator(name: &str) -> bool {
    lists(OPERATORS, name)
}

/// The operator trait that has a method of this name.
pub fn operator_of(method: &str) -> Option<&'static str> {
    match method {
        "eq" => Some("PartialEq"),
        "partial_cmp" => Some("PartialOrd"),
        "into" => Some("From"),
        _ => OPERATORS.split(' ').find(|name| name.eq_ignore_ascii_case(&method.replace('_', ""))),
    }
}

/// How many parameters the closure has that a method of this name takes last.
pub fn closure_arity(method: &str) -> Option<usize> {
    let unary = "all and_then any filter filter_map find find_map for_each is_some_and map map_or max_by_key \
        min_by_key partition_point position sort_by_key sort_unstable_by_key take_while";
    let binary = "exclusive_scan fold inclusive_scan max_by min_by reduce sort_by sort_unstable_by";
    [unary, binary].iter().position(|list| lists(list, method)).map(|index| index + 1)
}

/// By Rust's conventions, this names a type, a variant or a constant, and not a module, a function or a variable.
pub fn is_capitalized(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}

pub fn is_type(name: &str) -> bool {
    is_capitalized(name) || lists(PRIMITIVES, name)
}

/// The sibling of a method or an associated function, for calls with this many arguments in parentheses.
pub fn sibling(name: &syn::Ident, is_path: bool, arity: usize) -> syn::Ident {
    let style = if is_path { "path" } else { "method" };
    quote::format_ident!("__lanewright_{style}_{}_{arity}", name, span = name.span())
}

pub fn text(name: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(name).to_string()
}
