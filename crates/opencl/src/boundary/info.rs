//! Answers to the `clGet...Info` queries.

use std::ffi::c_void;

use bytemuck::NoUninit;
use opencl_sys::*;

use super::{Kind, Out, Ref, Result, require};

/// The bytes of an answer. Its constructors are named for the specification's types, which a literal would not show.
pub struct Info(Vec<u8>);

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

    pub fn text(text: &str) -> Info {
        Info([text.as_bytes(), &[0]].concat())
    }

    pub fn list<T: NoUninit>(values: &[T]) -> Info {
        Info(bytemuck::cast_slice(values).to_vec())
    }

    pub fn empty() -> Info {
        Info(Vec::new())
    }

    /// A list of `cl_name_version`.
    pub fn versioned<'a>(entries: impl IntoIterator<Item = (&'a str, cl_version)>) -> Info {
        let mut bytes = Vec::new();
        for (name, version) in entries {
            let end = bytes.len() + size_of::<cl_name_version>();
            bytes.extend(version.to_ne_bytes().into_iter().chain(name.bytes()));
            bytes.resize(end, 0);
        }
        Info(bytes)
    }

    /// # Safety
    /// `value` must be null, or have room for `capacity` bytes.
    pub(super) unsafe fn deliver(self, capacity: usize, value: Out<u8>, size: Out<usize>) -> Result<()> {
        require(value.is_null() || self.0.len() <= capacity, CL_INVALID_VALUE)?;
        size.set(|| self.0.len());
        // SAFETY: the answer fits, as was just checked.
        unsafe { value.set_all(self.0) };
        Ok(())
    }
}
