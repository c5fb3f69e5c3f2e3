//! Modules: functions, variables, and what the host needs to know about a kernel.

use cranelift_entity::{PrimaryMap, entity_impl};

use crate::{AddressSpace, File, Function, ImageAccess, ImageKind, Layout, Linkage, Location, TypeTable};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Global(u32);
entity_impl!(Global, "global");

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: PrimaryMap<FunctionId, Function>,
    pub globals: PrimaryMap<Global, GlobalData>,
    pub types: TypeTable,
    /// The names of the source files.
    pub files: PrimaryMap<File, String>,
}

impl Module {
    pub fn kernels(&self) -> impl Iterator<Item = (FunctionId, &Function, &Kernel)> {
        self.functions.iter().filter_map(|(id, function)| Some((id, function, function.kernel.as_ref()?)))
    }

    /// A location as `file:line:column`.
    pub fn describe(&self, location: Location) -> String {
        match self.files.get(location.file) {
            Some(file) if location.is_known() => format!("{file}:{}:{}", location.line, location.column),
            _ => "an unknown location".to_owned(),
        }
    }
}

/// The name of the global variable that a module's `print` operations append to. Each launch has its own.
pub const PRINT_LOG: &str = "lanewright.print_log";

/// Starts a format that is Rust's and not C's. Each `{TYPE:SPECIFICATION}` in it shows a number as `format!` would, and
/// each `{CODE}` is the character of that code.
pub const RUST_FORMAT: &str = "%{";

/// A variable in constant, global or local memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalData {
    pub name: String,
    pub linkage: Linkage,
    pub space: AddressSpace,
    pub layout: Layout,
    /// The first bytes; the rest are zero. Local memory has no initial contents.
    pub contents: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

impl GlobalData {
    /// The contents up to the first zero byte.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.contents.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
    }
}

/// A pointer among a variable's initial contents: the address of `target` is added to the 8 bytes at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub target: Global,
}

/// The host's view of a function that it can launch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    /// One for each parameter of the function.
    pub params: Vec<KernelParam>,
    pub required_group_size: Option<[u32; 3]>,
    /// A power of two, up to [`Self::MAX_SUB_GROUP_SIZE`].
    pub required_sub_group_size: Option<u32>,
    /// The group size need not divide the global size.
    pub allows_short_groups: bool,
    /// As the source spells them, for the host to read.
    pub attributes: String,
}

impl Kernel {
    pub const DEFAULT_SUB_GROUP_SIZE: u32 = 8;
    pub const MAX_SUB_GROUP_SIZE: u32 = 64;

    /// A constant of the kernel, whatever the machine's width.
    pub fn sub_group_size(&self) -> u32 {
        self.required_sub_group_size.unwrap_or(Self::DEFAULT_SUB_GROUP_SIZE)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelParam {
    pub name: String,
    pub kind: ParamKind,
    /// The type as the source spells it, without qualifiers: `uint`, `float4*`, `Sphere*`.
    pub type_name: String,
    /// The same with aliases resolved, for the value or what it points to, if that is a number or a vector of them.
    pub element_name: Option<String>,
    /// The kernel declares that it does not write through this pointer.
    pub is_const: bool,
    pub is_volatile: bool,
    /// While the kernel runs, what it writes through this pointer is reached through no other, and the reverse.
    pub is_restrict: bool,
    /// Each value of this scalar or sampler, or each format of this image, gets a variant of the kernel in which it is
    /// a constant.
    pub is_specialized: bool,
}

impl KernelParam {
    /// Starts the `element_name` of an integer whose source does not say whether it is signed.
    pub const SIGNLESS: &str = "signless ";

    /// A number of this type, or a pointer to such, with no qualifiers.
    pub fn plain(name: String, kind: ParamKind, element: &str) -> KernelParam {
        let type_name = format!("{element}{}", if kind == ParamKind::Scalar { "" } else { "*" });
        let [is_const, is_volatile, is_restrict, is_specialized] = [false; 4];
        let element_name = Some(element.to_owned());
        KernelParam { name, kind, type_name, element_name, is_const, is_volatile, is_restrict, is_specialized }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A number, passed as itself.
    Scalar,
    /// Passed as its handle, like a number.
    Image(ImageKind, ImageAccess),
    /// Passed as its handle, like a number.
    Sampler,
    /// A vector or a structure. The function receives a constant pointer to a copy of the host's bytes.
    Bytes(Layout),
    /// A pointer to global or constant memory, whose elements have this size. A generic pointer is global.
    Buffer { element_size: u64 },
    /// A pointer to local memory, of a size that the host chooses.
    Local { element_size: u64 },
}
