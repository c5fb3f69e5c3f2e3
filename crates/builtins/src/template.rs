//! The files that are compiled once for each of several types. Macros give the type, and `SUFFIX` ends the names.

const GEOMETRIC_TYPES: [(&str, &str, &str); 8] = [
    ("f32x1", "float", "float"),
    ("f32x2", "float", "float2"),
    ("f32x3", "float", "float3"),
    ("f32x4", "float", "float4"),
    ("f64x1", "double", "double"),
    ("f64x2", "double", "double2"),
    ("f64x3", "double", "double3"),
    ("f64x4", "double", "double4"),
];

/// Each number's suffix, its type, and its least and greatest values.
const NUMBERS: [(&str, &str, &str, &str); 11] = [
    ("i8", "char", "CHAR_MIN", "CHAR_MAX"),
    ("u8", "uchar", "0", "UCHAR_MAX"),
    ("i16", "short", "SHRT_MIN", "SHRT_MAX"),
    ("u16", "ushort", "0", "USHRT_MAX"),
    ("i32", "int", "INT_MIN", "INT_MAX"),
    ("u32", "uint", "0", "UINT_MAX"),
    ("i64", "long", "LONG_MIN", "LONG_MAX"),
    ("u64", "ulong", "0", "ULONG_MAX"),
    ("f16", "half", "-INFINITY", "INFINITY"),
    ("f32", "float", "-INFINITY", "INFINITY"),
    ("f64", "double", "-INFINITY", "INFINITY"),
];

/// Each operator's name, what it makes of `a` and `b`, and the value that it leaves another unchanged with.
const OPERATORS: [(&str, &str, &str); 7] = [
    ("add", "a + b", "0"),
    ("mul", "a * b", "1"),
    ("min", "min(a, b)", "GREATEST"),
    ("max", "max(a, b)", "LEAST"),
    ("and", "a & b", "-1"),
    ("or", "a | b", "0"),
    ("xor", "a ^ b", "0"),
];

/// One compilation of a template: first `geometric.cl` for each of its types, then `collective.cl` for each number
/// and operator.
#[derive(Clone, Copy)]
pub struct Instance(pub usize);

impl Instance {
    pub const COUNT: usize = GEOMETRIC_TYPES.len() + NUMBERS.len() * OPERATORS.len();

    /// The instance whose suffix this function's name ends with.
    pub fn defining(function: &str) -> Option<Instance> {
        let mut words = function.rsplit('_');
        let (last, before) = (words.next()?, words.next()?);
        GEOMETRIC_TYPES.iter().position(|row| row.0 == last).map(Instance).or_else(|| {
            let number = NUMBERS.iter().position(|row| row.0 == last)?;
            let operator = OPERATORS.iter().position(|row| row.0 == before)?;
            Some(Instance(GEOMETRIC_TYPES.len() + number * OPERATORS.len() + operator))
        })
    }

    pub fn file(self) -> &'static str {
        if self.collective().is_some() { "collective.cl" } else { "geometric.cl" }
    }

    pub fn suffix(self) -> String {
        match self.collective() {
            Some((number, operator)) => format!("{}_{}", OPERATORS[operator].0, NUMBERS[number].0),
            None => GEOMETRIC_TYPES[self.0].0.to_owned(),
        }
    }

    pub fn defines(self) -> Vec<(String, String)> {
        let own = match self.collective() {
            Some((number, operator)) => {
                let ((_, ty, least, greatest), (_, combined, identity)) = (NUMBERS[number], OPERATORS[operator]);
                vec![
                    ("T", ty),
                    ("LEAST", least),
                    ("GREATEST", greatest),
                    ("COMBINED", combined),
                    ("IDENTITY", identity),
                ]
            }
            None => vec![("REAL", GEOMETRIC_TYPES[self.0].1), ("VECTOR", GEOMETRIC_TYPES[self.0].2)],
        };
        let own = own.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned()));
        own.chain([("SUFFIX".to_owned(), self.suffix())]).collect()
    }

    /// The rows of the number and of the operator.
    fn collective(self) -> Option<(usize, usize)> {
        self.0.checked_sub(GEOMETRIC_TYPES.len()).map(|index| (index / OPERATORS.len(), index % OPERATORS.len()))
    }
}
