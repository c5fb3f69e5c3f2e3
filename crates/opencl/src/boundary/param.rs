//! The types of an entry point's parameters, and how each is made from what C passes.

use std::ffi::{CStr, c_char, c_void};

use opencl_sys::{CL_INVALID_VALUE, cl_uint};

use super::{Kind, Ref, Result, require};

pub trait Param: Sized {
    /// The type in the specification's signature.
    type C;

    /// # Safety
    /// `value` must be what the specification asks of that parameter, and the result must not outlive the call.
    unsafe fn from_c(value: Self::C) -> Result<Self>;
}

macro_rules! passed_as_is {
    ($($ty:ty),*) => {$(
        impl Param for $ty {
            type C = $ty;

            unsafe fn from_c(value: $ty) -> Result<$ty> {
                Ok(value)
            }
        }
    )*};
}

passed_as_is!(i32, u32, u64, usize, *mut c_void);
// The callbacks of programs and buffers, of events, and of contexts.
passed_as_is!(Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>);
passed_as_is!(Option<unsafe extern "C" fn(*mut c_void, i32, *mut c_void)>);
passed_as_is!(Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>);
// A native kernel, and the callback that frees shared memory.
passed_as_is!(Option<unsafe extern "C" fn(*mut c_void)>);
passed_as_is!(Option<unsafe extern "C" fn(*mut c_void, u32, *mut *mut c_void, *mut c_void)>);

impl Param for bool {
    type C = cl_uint;

    unsafe fn from_c(value: cl_uint) -> Result<bool> {
        Ok(value != 0)
    }
}

/// The application's own pointer, which is only ever handed back to it.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    pub fn pointer(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    /// Data with no callback to receive it is an error.
    pub fn check<F>(self, callback: &Option<F>) -> Result<()> {
        require(callback.is_some() || self.0 == 0, CL_INVALID_VALUE)
    }

    /// A call that tells the application of an object's end.
    pub fn destructor(
        self,
        callback: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>,
        handle: *mut c_void,
    ) -> Result<impl FnOnce() + Send + 'static> {
        let (callback, handle) = (callback.ok_or(CL_INVALID_VALUE)?, handle.expose_provenance());
        // SAFETY: the application gave this callback for this purpose, and may use the handle only as a name.
        Ok(move || unsafe { callback(std::ptr::with_exposed_provenance_mut(handle), self.pointer()) })
    }
}

impl Param for UserData {
    type C = *mut c_void;

    unsafe fn from_c(value: *mut c_void) -> Result<UserData> {
        Ok(UserData(value.expose_provenance()))
    }
}

/// Null, or values that the application provides.
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

impl<T> Param for In<T> {
    type C = *const T;

    unsafe fn from_c(value: *const T) -> Result<In<T>> {
        Ok(In(value))
    }
}

impl<T> From<*const T> for In<T> {
    fn from(values: *const T) -> In<T> {
        In(values)
    }
}

impl<T> From<*mut T> for In<T> {
    fn from(values: *mut T) -> In<T> {
        In(values)
    }
}

impl<T> In<T> {
    pub fn null() -> In<T> {
        In(std::ptr::null())
    }

    pub fn cast<U>(&self) -> In<U> {
        In(self.0.cast())
    }

    pub fn as_ptr(&self) -> *const T {
        self.0
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    /// A value must be there, though it need not be aligned.
    pub unsafe fn read(&self) -> Option<T> {
        // SAFETY: the pointer is not null, and the caller vouches for the value.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// # Safety
    /// `count` must be the number of values that the specification says are there.
    pub unsafe fn slice(&self, count: usize) -> Option<&[T]> {
        // SAFETY: the pointer is not null, and the caller vouches for the count.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

impl In<c_char> {
    /// # Safety
    /// The characters must end with a zero.
    pub unsafe fn text(&self) -> Option<String> {
        // SAFETY: the pointer is not null, and the caller vouches for the zero.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy().into_owned())
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// A list of names and values, with the zero that ends it; empty for null.
    ///
    /// # Safety
    /// The values must be such a list.
    pub unsafe fn properties(&self) -> &[T] {
        // SAFETY: there is a name at every even index, up to and including the zero.
        let is_end = |&index: &usize| unsafe { *self.0.add(index) } == T::default();
        let end = if self.is_null() { None } else { (0..).step_by(2).find(is_end) };
        // SAFETY: the list reaches to the zero that was just read.
        end.and_then(|end| unsafe { self.slice(end + 1) }).unwrap_or_default()
    }
}

/// The names and values of a list of properties. A name that comes twice gives `repeated`.
pub fn pairs<T: PartialEq>(list: &[T], repeated: i32) -> Result<&[[T; 2]]> {
    let (pairs, _) = list.as_chunks();
    let is_new = |(index, [name, _]): (usize, &[T; 2])| pairs[..index].iter().all(|[earlier, _]| earlier != name);
    require(pairs.iter().enumerate().all(is_new), repeated).map(|()| pairs)
}

impl In<*mut c_void> {
    /// The objects of a list of handles. A pointer without a count, or the reverse, gives `malformed`.
    ///
    /// # Safety
    /// There must be `count` values, each null or an OpenCL handle.
    pub unsafe fn objects<T: Kind>(&self, count: cl_uint, malformed: i32) -> Result<Vec<Ref<T>>> {
        require(self.is_null() == (count == 0), malformed)?;
        // SAFETY: the caller vouches for the count and for each handle.
        unsafe { self.slice(count as usize).unwrap_or_default().iter().map(|&handle| Ref::from_c(handle)).collect() }
    }
}

/// Null, or room that the application provides.
pub struct Out<T>(*mut T);

impl<T> Param for Out<T> {
    type C = *mut T;

    unsafe fn from_c(value: *mut T) -> Result<Out<T>> {
        Ok(Out(value))
    }
}

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Stores one value, if the application wants it.
    pub fn set(&self, value: impl FnOnce() -> T) {
        if !self.is_null() {
            // SAFETY: by the contract of `from_c`, a pointer that is not null has room for a value.
            unsafe { self.0.write_unaligned(value()) }
        }
    }

    /// Stores values one after another, if the application wants them.
    ///
    /// # Safety
    /// There must be room for all.
    pub unsafe fn set_all(&self, values: impl IntoIterator<Item = T>) {
        if !self.is_null() {
            for (index, value) in values.into_iter().enumerate() {
                // SAFETY: the caller vouches for the room.
                unsafe { self.0.add(index).write_unaligned(value) }
            }
        }
    }

    /// For the signatures that leave out the `const` of an input.
    pub fn as_input(&self) -> In<T> {
        In(self.0)
    }
}
