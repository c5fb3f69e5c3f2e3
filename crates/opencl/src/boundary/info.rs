//! Answers to the `clGet...Info` queries.

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::NoUninit;
use opencl_sys::*;

use super::{Kind, Out, Ref, Result, require};

/// An answer. Its constructors are named for the specification's types, which a literal would not show.
pub enum Info {
    Bytes(Vec<u8>),
    /// The application gives this many pointers, and these bytes go where each points, unless it is null.
    Indirect(Arc<[u8]>, usize),
    /// The application gets as many of these sizes as it has room for.
    Dimensions([usize; 3]),
}

impl Info {
    pub fn uint(value: cl_uint) -> Info {
        Info::list(&[value])
    }

    pub fn int(value: cl_int) -> Info {
        Info::list(&[value])
    }

    /// Also for bit fields.
    pub fn ulong(value: cl_ulong) -> Info {
        Info::list(&[value])
    }

    pub fn size(value: usize) -> Info {
        Info::list(&[value])
    }

    pub fn bool(value: bool) -> Info {
        Info::uint(value.into())
    }

    pub fn pointer(value: *mut c_void) -> Info {
        Info::size(value.expose_provenance())
    }

    pub fn handle<'a, T: Kind>(object: impl Into<Option<&'a Ref<T>>>) -> Info {
        Info::pointer(object.into().map_or(std::ptr::null_mut(), Ref::handle))
    }

    pub fn text(text: impl AsRef<[u8]>) -> Info {
        Info::Bytes([text.as_ref(), &[0]].concat())
    }

    pub fn list<T: NoUninit>(values: &[T]) -> Info {
        Info::Bytes(bytemuck::cast_slice(values).to_vec())
    }

    pub fn empty() -> Info {
        Info::Bytes(Vec::new())
    }

    /// The names alone, with a space between each two.
    pub fn names<'a>(entries: impl Iterator<Item = (&'a str, cl_version)>) -> Info {
        Info::text(entries.map(|(name, _)| name).collect::<Vec<_>>().join(" "))
    }

    /// A list of `cl_name_version`.
    pub fn versioned<'a>(entries: impl IntoIterator<Item = (&'a str, cl_version)>) -> Info {
        let mut bytes = Vec::new();
        for (name, version) in entries {
            let end = bytes.len() + size_of::<cl_name_version>();
            bytes.extend(version.to_ne_bytes().into_iter().chain(name.bytes()));
            bytes.resize(end, 0);
        }
        Info::Bytes(bytes)
    }

    /// # Safety
    /// `value` must be null, or have room for `capacity` bytes. For an indirect answer, it must hold pointers that
    /// are null or have room for all.
    pub(super) unsafe fn deliver(self, capacity: usize, value: Out<u8>, size: Out<usize>) -> Result<()> {
        let announce = |length: usize| {
            require(value.is_null() || length <= capacity, CL_INVALID_VALUE).map(|()| size.set(|| length))
        };
        match self {
            // SAFETY: the answer fits, as `announce` has checked.
            Info::Bytes(bytes) => announce(bytes.len()).map(|()| unsafe { value.set_all(bytes) }),
            Info::Indirect(bytes, count) => announce(count * size_of::<*mut u8>()).map(|()| {
                // SAFETY: there is room for the pointers, as `announce` has checked, and the caller vouches for them.
                unsafe {
                    let rooms = value.as_input().cast::<*mut u8>();
                    for room in rooms.slice(count).unwrap_or_default().iter().filter(|room| !room.is_null()) {
                        room.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                    }
                }
            }),
            Info::Dimensions(sizes) => {
                let count = if value.is_null() { 3 } else { (capacity / size_of::<usize>()).clamp(1, 3) };
                // SAFETY: the caller's promise is passed on.
                unsafe { Info::list(&sizes[..count]).deliver(capacity, value, size) }
            }
        }
    }
}
