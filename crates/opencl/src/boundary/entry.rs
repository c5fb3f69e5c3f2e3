//! Makes a C function from a Rust one. It checks each parameter, reports the result as OpenCL does, and lets no
//! panic out. The C signature is derived from the Rust one, so the dispatch table's types check both.
//!
//! | Shape | The Rust function | The C function |
//! |---|---|---|
//! | [`plain`] | `(A..) -> Result<()>` | `(A..) -> status` |
//! | [`create`] | `(A..) -> Result<pointer>` | `(A.., *status) -> pointer` |
//! | [`attempt`] | `(A..) -> Result<(pointer, Result<()>)>` | `(A.., *status) -> pointer`, which may give both |
//! | [`silent`] | `(A..) -> Result<R>` | `(A..) -> R`, which is null or nothing for an error |
//! | [`query`] | `(A..) -> Result<Info>` | `(A.., capacity, *value, *size) -> status` |
//! | [`command`] | `(Request, A..) -> Result<()>` | `(queue, A.., count, *waits, *event) -> status` |

use std::ffi::c_void;
use std::marker::PhantomData;

use lanewright_compiler::contain_panic;
use opencl_sys::*;

use super::float_mode::in_default_mode;
use super::{In, Info, Out, Param, Ref, Result};
use crate::queue::Request;

pub enum Plain {}
pub enum Create {}
pub enum Attempt {}
pub struct Silent<R>(PhantomData<R>);
pub enum Query {}
pub enum Command {}

/// A Rust function that has a C form of this shape.
pub trait Entry<Shape, Params>: Copy {
    type C;
    const POINTER: Self::C;
}

pub const fn pointer<Shape, Params, F: Entry<Shape, Params>>(_: F) -> F::C {
    F::POINTER
}

pub const fn plain<Params, F: Entry<Plain, Params>>(_: F) -> Option<F::C> {
    Some(F::POINTER)
}

pub const fn create<Params, F: Entry<Create, Params>>(_: F) -> Option<F::C> {
    Some(F::POINTER)
}

pub const fn attempt<Params, F: Entry<Attempt, Params>>(_: F) -> Option<F::C> {
    Some(F::POINTER)
}

pub const fn silent<R, Params, F: Entry<Silent<R>, Params>>(_: F) -> Option<F::C> {
    Some(F::POINTER)
}

pub const fn query<Params, F: Entry<Query, Params>>(_: F) -> Option<F::C> {
    Some(F::POINTER)
}

pub const fn command<Params, F: Entry<Command, Params>>(_: F) -> Option<F::C> {
    Some(F::POINTER)
}

/// A C function of any signature that only reports `CL_INVALID_OPERATION`.
pub const fn unsupported<C: Unsupported>() -> Option<C> {
    Some(C::POINTER)
}

pub trait Unsupported {
    const POINTER: Self;
}

/// The only value of a function item's type.
fn function_item<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "an entry point must be a function item") };
    // SAFETY: the type has no bytes, and it has a value, since one was passed to make the entry.
    unsafe { std::mem::zeroed() }
}

fn contained<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    in_default_mode(|| contain_panic(String::new, call)).unwrap_or(Err(CL_OUT_OF_HOST_MEMORY))
}

fn status(call: impl FnOnce() -> Result<()>) -> cl_int {
    contained(call).err().unwrap_or(CL_SUCCESS)
}

/// # Safety
/// `status` must be null, or have room for a value.
unsafe fn report(outcome: Result<*mut c_void>, status: *mut cl_int) -> *mut c_void {
    // SAFETY: the caller's promise is passed on.
    if let Ok(status) = unsafe { Out::from_c(status) } {
        status.set(|| outcome.err().unwrap_or(CL_SUCCESS));
    }
    outcome.unwrap_or(std::ptr::null_mut())
}

/// Implements one shape for one list of parameters. In `$body`, `$function` is the Rust function.
macro_rules! shape {
    ($shape:ty, [$($param:ident)*], $function:ident: ($($rust:ty),*) -> $result:ty,
     fn($($name:ident: $c:ty),*) -> $returned:ty $body:block) => {
        impl<F: Copy + Fn($($rust),*) -> Result<$result>, $($param: Param),*> Entry<$shape, ($($param,)*)> for F {
            type C = unsafe extern "C" fn($($c),*) -> $returned;
            const POINTER: Self::C = {
                unsafe extern "C" fn shim<F: Copy + Fn($($rust),*) -> Result<$result>, $($param: Param),*>(
                    $($name: $c),*
                ) -> $returned {
                    let $function = function_item::<F>();
                    $body
                }
                shim::<F, $($param),*>
            };
        }
    };
}

macro_rules! shapes {
    ($($name:ident $param:ident),*) => {
        shape!(Plain, [$($param)*], function: ($($param),*) -> (), fn($($name: $param::C),*) -> cl_int {
            status(|| function($(
                // SAFETY: the application passes what the specification asks for.
                unsafe { $param::from_c($name)? }
            ),*))
        });
        shape!(Create, [$($param)*], function: ($($param),*) -> *mut c_void,
               fn($($name: $param::C,)* status: *mut cl_int) -> *mut c_void {
            // SAFETY: the application passes what the specification asks for.
            unsafe { report(contained(|| function($($param::from_c($name)?),*)), status) }
        });
        shape!(Attempt, [$($param)*], function: ($($param),*) -> (*mut c_void, Result<()>),
               fn($($name: $param::C,)* status: *mut cl_int) -> *mut c_void {
            // SAFETY: the application passes what the specification asks for.
            unsafe {
                let outcome = contained(|| function($($param::from_c($name)?),*));
                report(outcome.and_then(|(made, verdict)| verdict.map(|()| made)), status);
                outcome.map(|(made, _)| made).unwrap_or_default()
            }
        });
        shape!(Silent<*mut c_void>, [$($param)*], function: ($($param),*) -> *mut c_void,
               fn($($name: $param::C),*) -> *mut c_void {
            contained(|| function($(
                // SAFETY: the application passes what the specification asks for.
                unsafe { $param::from_c($name)? }
            ),*)).unwrap_or_default()
        });
        shape!(Silent<()>, [$($param)*], function: ($($param),*) -> (), fn($($name: $param::C),*) -> () {
            contained(|| function($(
                // SAFETY: the application passes what the specification asks for.
                unsafe { $param::from_c($name)? }
            ),*)).unwrap_or_default()
        });
        shape!(Query, [$($param)*], function: ($($param),*) -> Info,
               fn($($name: $param::C,)* capacity: usize, value: *mut c_void, size: *mut usize) -> cl_int {
            // SAFETY: the application passes what the specification asks for.
            status(|| unsafe {
                function($($param::from_c($name)?),*)?.deliver(capacity, Out::from_c(value.cast())?, Out::from_c(size)?)
            })
        });
        shape!(Command, [$($param)*], function: (Request $(, $param)*) -> (),
               fn(queue: cl_command_queue, $($name: $param::C,)* count: cl_uint, waits: *const cl_event,
                  event: *mut cl_event) -> cl_int {
            // SAFETY: the application passes what the specification asks for.
            status(|| unsafe {
                let request = Request::new(Ref::from_c(queue)?, count, In::from_c(waits)?, Out::from_c(event)?)?;
                function(request $(, $param::from_c($name)?)*)
            })
        });

        impl<$($param),*> Unsupported for unsafe extern "C" fn($($param),*) -> cl_int {
            const POINTER: Self = {
                extern "C" fn refuse<$($param),*>($(_: $param),*) -> cl_int {
                    CL_INVALID_OPERATION
                }
                refuse::<$($param),*>
            };
        }

        impl<$($param),*> Unsupported for unsafe extern "C" fn($($param,)* *mut cl_int) -> *mut c_void {
            const POINTER: Self = {
                unsafe extern "C" fn refuse<$($param),*>($(_: $param,)* status: *mut cl_int) -> *mut c_void {
                    // SAFETY: the application passes null, or room for the status.
                    unsafe { report(Err(CL_INVALID_OPERATION), status) }
                }
                refuse::<$($param),*>
            };
        }
    };
}

/// Every arity from this one down to none.
macro_rules! arities {
    () => { shapes!(); };
    ($first:ident $First:ident $(, $name:ident $param:ident)*) => {
        shapes!($first $First $(, $name $param)*);
        arities!($($name $param),*);
    };
}

arities!(a A, b B, d D, e E, g G, h H, i I, j J, k K, l L, m M, n N, o O, p P);
