use std::any::{TypeId, type_name};
use std::fmt;

use bytemuck::Pod;
use lanewright_runtime::{self as runtime, Argument, Element, ErrorKind, NumberType};

use crate::Buffer;
use crate::store::Store;

/// One argument of a launch.
///
/// A launch checks each against its parameter. A value must have the parameter's size, and where Rust and the
/// kernel both speak of numbers, they must be the same: `f32` suits `float` and `float4`, but not `int`.
#[derive(Clone)]
pub struct Arg<'a> {
    argument: Argument,
    rust_type: &'static str,
    number: Option<NumberType>,
    store: Option<&'a Store>,
}

impl<'a> Arg<'a> {
    /// A number, a vector or a structure, passed by value.
    pub fn value<T: Pod>(value: T) -> Arg<'a> {
        Arg::new::<T>(Argument::value(bytemuck::bytes_of(&value)))
    }

    /// A buffer, for a `global` or `constant` pointer. The kernel may write to it.
    pub fn buffer<T: Pod>(buffer: &'a Buffer<T>) -> Arg<'a> {
        Arg { store: Some(&buffer.store), ..Arg::new::<T>(Argument::Buffer(Some(buffer.store.bytes.clone()))) }
    }

    /// Room for `length` elements in each group, for a `local` pointer.
    pub fn local<T: Pod>(length: usize) -> Arg<'a> {
        Arg::new::<T>(Argument::Local(length.saturating_mul(size_of::<T>()) as u64))
    }

    fn new<T: Pod>(argument: Argument) -> Arg<'a> {
        Arg { argument, rust_type: type_name::<T>(), number: number_type(TypeId::of::<T>()), store: None }
    }

    pub(crate) fn for_param(&self, kernel: &runtime::Kernel, index: usize) -> runtime::Result<Argument> {
        kernel.check_argument(index, &self.argument)?;
        let param = &kernel.params()[index];
        if self.number.zip(Element::of(param)).is_some_and(|(given, element)| !element.accepts(given)) {
            let (wanted, name, kernel) = (&param.type_name, &param.name, kernel.name());
            let message = format!("`{wanted} {name}` of `{kernel}` cannot take `{}`", self.rust_type);
            return Err(ErrorKind::ArgumentKind.because(message));
        }
        self.store.inspect(|store| store.wait(true));
        Ok(self.argument.clone())
    }
}

fn number_type(id: TypeId) -> Option<NumberType> {
    let names = [
        (TypeId::of::<i8>(), "char"),
        (TypeId::of::<u8>(), "uchar"),
        (TypeId::of::<i16>(), "short"),
        (TypeId::of::<u16>(), "ushort"),
        (TypeId::of::<i32>(), "int"),
        (TypeId::of::<u32>(), "uint"),
        (TypeId::of::<i64>(), "long"),
        (TypeId::of::<u64>(), "ulong"),
        (TypeId::of::<f32>(), "float"),
        (TypeId::of::<f64>(), "double"),
    ];
    NumberType::named(names.into_iter().find(|&(known, _)| known == id)?.1)
}

impl fmt::Debug for Arg<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Arg").field("of", &self.rust_type).finish_non_exhaustive()
    }
}
