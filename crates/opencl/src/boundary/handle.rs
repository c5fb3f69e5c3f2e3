//! Handles, and the objects behind them.
//!
//! A handle points to a [`Slot`], which is never freed, because the loader reads a handle's first word before we
//! can check it. So a stale handle finds an empty slot, and gets an error code.

use std::any::Any;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::{Arc, Mutex, Weak};

use lanewright_runtime::lock;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};

use super::{Param, Result};
use crate::dispatch::TABLE;

/// A slot rests until this many others have been vacated, so that a stale handle seldom finds a new object.
const QUARANTINE: usize = 1024;

static VACANT: Mutex<VecDeque<&'static Slot>> = Mutex::new(VecDeque::new());

/// A kind of OpenCL object.
pub trait Kind: Send + Sync + 'static {
    /// The code for a handle that is not one of this kind.
    const INVALID: cl_int;
}

#[repr(C)]
struct Slot {
    dispatch: &'static cl_icd_dispatch,
    tenant: Mutex<Option<Tenant>>,
}

struct Tenant {
    object: Weak<dyn Any + Send + Sync>,
    /// The application's references. Objects that use this one hold their own, which are not counted.
    references: cl_uint,
    /// Present while `references` is not zero.
    held: Option<Arc<dyn Any + Send + Sync>>,
}

struct Object<T> {
    slot: &'static Slot,
    data: T,
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        *lock(&self.slot.tenant) = None;
        lock(&VACANT).push_back(self.slot);
    }
}

/// Keeps an object alive, and its handle valid.
pub struct Ref<T>(Arc<Object<T>>);

/// Finds an object for as long as something else keeps it alive.
pub struct Watch<T>(Weak<Object<T>>);

impl<T> Watch<T> {
    pub fn get(&self) -> Option<Ref<T>> {
        self.0.upgrade().map(Ref)
    }
}

impl<T> Clone for Watch<T> {
    fn clone(&self) -> Watch<T> {
        Watch(self.0.clone())
    }
}

impl<T: Kind> Ref<T> {
    /// An object that the application holds no reference to yet.
    pub fn new(data: T) -> Ref<T> {
        let mut vacant = lock(&VACANT);
        let rested = if vacant.len() > QUARANTINE { vacant.pop_front() } else { None };
        drop(vacant);
        let slot = rested.unwrap_or_else(|| Box::leak(Box::new(Slot { dispatch: &TABLE, tenant: Mutex::new(None) })));
        let object = Arc::new(Object { slot, data });
        let weak: Weak<Object<T>> = Arc::downgrade(&object);
        *lock(&slot.tenant) = Some(Tenant { object: weak, references: 0, held: None });
        Ref(object)
    }

    pub fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self.0.slot).cast_mut().cast()
    }

    /// The handle, with one more reference for the application.
    pub fn hand_out(&self) -> *mut c_void {
        self.with_tenant(|tenant| {
            tenant.references += 1;
            tenant.held = Some(self.0.clone());
        });
        self.handle()
    }

    pub fn watch(&self) -> Watch<T> {
        Watch(Arc::downgrade(&self.0))
    }

    pub fn references(&self) -> cl_uint {
        self.with_tenant(|tenant| tenant.references)
    }

    fn with_tenant<R>(&self, action: impl FnOnce(&mut Tenant) -> R) -> R {
        action(lock(&self.0.slot.tenant).as_mut().expect("a live object is in its slot"))
    }
}

pub fn retain<T: Kind>(object: Ref<T>) -> Result<()> {
    object.hand_out();
    Ok(())
}

/// `object` outlives the lock, so the object is never dropped under it.
pub fn release<T: Kind>(object: Ref<T>) -> Result<()> {
    object.with_tenant(|tenant| {
        tenant.references = tenant.references.checked_sub(1).ok_or(T::INVALID)?;
        tenant.held.take_if(|_| tenant.references == 0);
        Ok(())
    })
}

impl<T: Kind> Param for Ref<T> {
    type C = *mut c_void;

    unsafe fn from_c(handle: *mut c_void) -> Result<Ref<T>> {
        // SAFETY: a handle of any driver starts with a pointer to that driver's dispatch table.
        if handle.is_null() || !std::ptr::eq(unsafe { handle.cast::<*const cl_icd_dispatch>().read() }, &TABLE) {
            return Err(T::INVALID);
        }
        // SAFETY: only slots start with our table, and they are never freed.
        let slot = unsafe { &*handle.cast::<Slot>() };
        let object = lock(&slot.tenant).as_ref().and_then(|tenant| tenant.object.upgrade());
        object.and_then(|object| object.downcast().ok()).map(Ref).ok_or(T::INVALID)
    }
}

/// For a handle that may be null.
impl<T: Kind> Param for Option<Ref<T>> {
    type C = *mut c_void;

    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        (!handle.is_null()).then(|| unsafe { Ref::from_c(handle) }).transpose()
    }
}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Ref<T> {
        Ref(self.0.clone())
    }
}

impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Ref<T>) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Ref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.data
    }
}
