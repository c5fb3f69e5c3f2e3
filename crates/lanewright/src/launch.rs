//! Launches a `#[kernel]`: compiles it for its arguments if no like launch has, and orders it with other uses of its
//! buffers.

#![expect(unsafe_code, reason = "generated code is entered here")]

use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use lanewright_compiler::{self as compiler, Options, Tuning};
use lanewright_front_rust::{Binding, Datum, Define, Entry, References, Source, Variant};
use lanewright_runtime::{self as runtime, Argument, Command, ErrorKind, lock};
use rustc_hash::FxHashMap;

use crate::store::{Store, Use};
use crate::{AsSpan, AsSpanMut, Device, Element, Error, Event, Stream};

/// The kernels that a device has met, by the addresses of their definitions.
#[derive(Default)]
pub(crate) struct Kernels(Mutex<FxHashMap<usize, Arc<Compiled>>>);

struct Compiled {
    entry: Entry,
    variants: Mutex<FxHashMap<Variant, runtime::Kernel>>,
}

/// The work-items of a launch, with the axes in the user's order.
pub struct Shape {
    pub(crate) extent: Vec<usize>,
    /// Of one group, if the launch is explicit. The extent then counts groups.
    pub(crate) group: Option<Vec<usize>>,
}

/// What a kernel's `launch` and `enqueue` hand over.
pub struct Launch<'a> {
    /// The kernel.
    pub define: Define,
    /// Its work-items.
    pub shape: Shape,
    /// One for each parameter after the first.
    pub arguments: &'a [Datum],
}

/// A command, and the buffers that it uses, each with whether it writes.
struct Prepared {
    command: Command,
    stores: Vec<(Arc<Store>, bool)>,
}

impl Launch<'_> {
    /// # Safety
    /// The arguments must be the data of live values of the kernel's parameters, and an `unsafe` kernel's own conditions
    /// must hold.
    pub unsafe fn run(&self, device: &Device) -> Result<(), Error> {
        // SAFETY: the caller's borrows last until this returns, which is after the command has ended.
        let Prepared { command, stores } = unsafe { self.prepare(device, true) }?;
        stores.iter().for_each(|(store, writes)| store.wait(*writes));
        device.inner.run(command).map_err(Error)
    }

    /// # Safety
    /// As for [`Self::run`].
    pub unsafe fn enqueue(&self, stream: &Stream) -> Result<Event, Error> {
        // SAFETY: the command keeps its buffers alive, and every later use of them waits for its event.
        let Prepared { command, stores } = unsafe { self.prepare(&stream.device, false) }?;
        let conflicts = stores.iter().flat_map(|(store, writes)| store.conflicts(*writes));
        let earlier: Vec<_> = conflicts.filter(|it| it.stream != stream.id).map(|it| it.event).collect();
        let event = stream.queue.enqueue(command, &earlier).map_err(Error)?;
        stores
            .iter()
            .for_each(|(store, writes)| store.record(Use { event: event.clone(), stream: stream.id, writes: *writes }));
        stream.queue.flush();
        Ok(Event(event))
    }

    /// # Safety
    /// As for [`Self::run`]. Until the command has ended, its memory must stay valid and free of the host's races.
    unsafe fn prepare(&self, device: &Device, may_borrow: bool) -> Result<Prepared, Error> {
        let compiled = device.kernels.get(self.define)?;
        let Shape { extent, group } = &self.shape;
        let (global, local) = self.shape.sizes();
        let guarded = if group.is_some() { &[][..] } else { extent };
        let has_edge = guarded.iter().rev().zip(&global).any(|(&wanted, &launched)| launched != wanted as u64);
        let (variant, bindings) = compiled.entry.bind(guarded, has_edge, self.arguments);
        let kernel = compiled.variant(device, variant)?;
        let mut stores = Vec::new();
        let argument = |(binding, param): (Binding, &lanewright_ir::KernelParam)| {
            let refuse = |fault: &str| Error::launch(format!("`{}` of `{}` {fault}", param.name, kernel.name()));
            Ok(match binding {
                Binding::Number(bits, size) => Argument::value(&bits.to_le_bytes()[..size]),
                Binding::Bytes(bytes) => Argument::value(&bytes),
                Binding::Shared { bytes } => Argument::Local(bytes),
                Binding::Memory { source: Source { address, buffer: Some(store) }, bytes, is_written } => {
                    let store = store.downcast::<Store>().map_err(|_| refuse("is not a buffer"))?;
                    if !store.device.is(&device.inner) {
                        return Err(refuse(&format!("is a buffer of another device, {}", store.device.name())));
                    }
                    let part = store.bytes.part(address - store.bytes.as_ptr().addr(), bytes).map_err(Error)?;
                    stores.push((store, is_written));
                    Argument::Buffer(Some(part))
                }
                Binding::Memory { bytes: 0, .. } => Argument::Buffer(None),
                Binding::Memory { .. } if !may_borrow => {
                    return Err(refuse("borrows the host's memory, which a stream could outlive; pass a `Buffer`"));
                }
                Binding::Memory { source, bytes, .. } => {
                    let start = NonNull::new(std::ptr::with_exposed_provenance_mut(source.address));
                    // SAFETY: the caller's reference covers these bytes, and is not used while the command runs.
                    Argument::Buffer(start.map(|start| unsafe { runtime::Buffer::from_host(start, bytes) }))
                }
            })
        };
        let arguments = bindings.into_iter().zip(kernel.params()).map(argument).collect::<Result<Vec<_>, Error>>()?;
        if extent.contains(&0) {
            return Ok(Prepared { command: Command::nothing(), stores });
        }
        let shape = runtime::Shape { global: &global, local: local.as_deref(), offset: None };
        // SAFETY: safe Rust checks each access, rustc has seen to it that only `&mut` and atomics are written, and the
        // caller answers for the rest.
        Ok(Prepared { command: unsafe { kernel.launch(&shape, &arguments) }.map_err(Error)?, stores })
    }
}

impl Shape {
    /// The global and the local size, with the fastest axis first.
    fn sizes(&self) -> (Vec<u64>, Option<Vec<u64>>) {
        let reversed = |sizes: &[usize]| sizes.iter().rev().map(|&size| size as u64).collect::<Vec<_>>();
        let (extent, group) = (reversed(&self.extent), self.group.as_deref().map(reversed));
        let global = extent.iter().enumerate().map(|(axis, &size)| match &group {
            Some(group) => size.saturating_mul(group[axis]),
            None => rounded_up(size, axis),
        });
        (global.collect(), group)
    }
}

/// A size that has a factor for a good group, at the cost of at most an eighth more work-items or one vector of them.
fn rounded_up(size: u64, axis: usize) -> u64 {
    let (least, most) = if axis == 0 && size > 16 { (16, 256) } else { (1, 8) };
    size.checked_next_multiple_of((size / 16).next_power_of_two().clamp(least, most)).unwrap_or(size)
}

impl Kernels {
    fn get(&self, define: Define) -> Result<Arc<Compiled>, Error> {
        if let Some(known) = lock(&self.0).get(&(define as usize)) {
            return Ok(known.clone());
        }
        let compiled = Compiled { entry: entry(define)?, variants: Mutex::default() };
        Ok(lock(&self.0).entry(define as usize).or_insert(Arc::new(compiled)).clone())
    }
}

impl Compiled {
    /// Compiles under the lock, so that threads that want the same variant compile it once.
    fn variant(&self, device: &Device, variant: Variant) -> Result<runtime::Kernel, Error> {
        let mut variants = lock(&self.variants);
        if let Some(known) = variants.get(&variant) {
            return Ok(known.clone());
        }
        let program = Arc::new(build(&self.entry, &variant, &device.tuning)?);
        let kernel = runtime::Program::load(&device.inner, program).and_then(|it| it.kernel(self.entry.name()));
        Ok(variants.entry(variant).or_insert(kernel.map_err(Error)?).clone())
    }
}

pub(crate) fn entry(define: Define) -> Result<Entry, Error> {
    Entry::new(define).map_err(refused)
}

/// Runs the front end and the common stage.
pub(crate) fn build(entry: &Entry, variant: &Variant, tuning: &Tuning) -> Result<compiler::Program, Error> {
    let lower = || {
        entry
            .lower(variant)
            .inspect(|module| debug_assert_eq!(lanewright_ir::verify(module).map_err(|it| it.to_string()), Ok(())))
    };
    let module = compiler::contain_panic(|| format!("the lowering of `{}`", entry.name()), lower)
        .map_err(Error::of_compiler)?
        .map_err(refused)?;
    compiler::Program::build(entry.name(), compiler::Source::Module(&module), &Options::default(), tuning)
        .map_err(Error::of_compiler)
}

fn refused(error: lanewright_front_rust::Error) -> Error {
    Error(ErrorKind::Source.because(error.to_string()))
}

/// The datum of a `&[T]` parameter.
pub fn span<T: Element>(elements: &(impl AsSpan<T> + ?Sized)) -> Datum {
    elements.span().memory(References::Shared)
}

/// The datum of a `&mut [T]` parameter.
pub fn span_mut<T: Element>(elements: &mut (impl AsSpanMut<T> + ?Sized)) -> Datum {
    elements.span_mut().memory(References::Shared)
}
