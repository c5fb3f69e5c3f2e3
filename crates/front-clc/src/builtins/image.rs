//! Images. Every overload becomes a call of one of a few library functions, which take the kind of image as a number
//! and always have four coordinates and four channels.

use lanewright_ir::{AddressSpace, IMAGE_FORMAT_SHIFT, ImageKind, Number, Op, Type, Value};

use super::Expansion::{Effect, Whole};
use super::Shape::{self, *};
use super::shape::ImageUse;
use super::table::{INT, SIZE, UINT, WORDS, row};
use super::{Builtin, Call, Elements};
use crate::emitter::{Emitter, Parts};
use crate::types::Scalar;

pub static ROWS: &[Builtin] = &[
    reader("read_imagef", &[Scalar::Float], SAMPLED),
    reader("read_imagef", &[Scalar::Float], UNSAMPLED),
    reader("read_imageh", &[Scalar::Half], SAMPLED),
    reader("read_imageh", &[Scalar::Half], UNSAMPLED),
    reader("read_imagei", &[Scalar::Int], SAMPLED),
    reader("read_imagei", &[Scalar::Int], UNSAMPLED),
    reader("read_imageui", &[Scalar::UInt], SAMPLED),
    reader("read_imageui", &[Scalar::UInt], UNSAMPLED),
    writer("write_imagef", &[Scalar::Float]),
    writer("write_imageh", &[Scalar::Half]),
    writer("write_imagei", &[Scalar::Int]),
    writer("write_imageui", &[Scalar::UInt]),
    row("get_image_width", WORDS, INT, ANY, Whole(|e, c, a| query(e, c, "width", a[0]))),
    row("get_image_height", WORDS, INT, WITH_HEIGHT, Whole(|e, c, a| query(e, c, "height", a[0]))),
    row("get_image_depth", WORDS, INT, &[Image(ImageUse::QueryDepth)], Whole(|e, c, a| query(e, c, "depth", a[0]))),
    row("get_image_channel_order", WORDS, INT, ANY, Whole(|e, c, a| query(e, c, "order", a[0]))),
    row("get_image_channel_data_type", WORDS, INT, ANY, Whole(|e, c, a| query(e, c, "data_type", a[0]))),
    row("get_image_dim", WORDS, Extents, WITH_HEIGHT, Whole(extents)),
    row("get_image_array_size", WORDS, SIZE, &[Image(ImageUse::QueryLayers)], Whole(layers)),
    // Only the library can name the type that these take.
    row("__image_format", WORDS, UINT, OPENED, Whole(|e, _, a| e.cast(Op::ImageFormat, a[0], Type::I32))),
    row("__image_descriptor", WORDS, Descriptor, OPENED, Whole(descriptor)),
];

const SAMPLED: &[Shape] = &[Image(ImageUse::Sample), Sampler, Coordinates];
const UNSAMPLED: &[Shape] = &[Image(ImageUse::Read), Position];
const ANY: &[Shape] = &[Image(ImageUse::Query)];
const WITH_HEIGHT: &[Shape] = &[Image(ImageUse::QueryHeight)];
const OPENED: &[Shape] = &[Image(ImageUse::Open)];

const fn reader(name: &'static str, element: &'static [Scalar], parameters: &'static [Shape]) -> Builtin {
    row(name, Elements(element), Texel, parameters, Whole(read))
}

const fn writer(name: &'static str, element: &'static [Scalar]) -> Builtin {
    row(name, Elements(element), Void, &[Image(ImageUse::Write), Position, Texel], Effect(write))
}

fn read(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let at = padded(emitter, args[args.len() - 1]);
    let mut operands = Parts::from_slice(&[args[0], kind(emitter, call)]);
    let verb = if let &[_, sampler, _] = args {
        let bits = emitter.cast(Op::Bitcast, sampler, Type::I64);
        operands.push(emitter.cast(Op::Trunc, bits, Type::I32));
        if emitter.ty(at) == Type::Vector(Number::F32, 4) { "sample" } else { "fetch" }
    } else {
        "load"
    };
    operands.push(at);
    let channel = if call.element.is_float() { Scalar::Float } else { Scalar::Int };
    let name = format!("image_{verb}_{}", channel.suffix());
    let texel = emitter.call_library(&name, Type::Vector(channel.number(), 4), &operands);
    let count = if call.image.is_depth() { 1 } else { 4 };
    emitter.map(count, &[texel], |emitter, parts| emitter.convert(parts[0], channel, call.element))
}

fn write(emitter: &mut Emitter, call: &Call, args: &[Value]) {
    let channel = if call.element.is_float() { Scalar::Float } else { call.element };
    let texel = padded(emitter, args[2]);
    let texel = emitter.map(4, &[texel], |emitter, parts| emitter.convert(parts[0], call.element, channel));
    let operands = [args[0], kind(emitter, call), padded(emitter, args[1]), texel];
    emitter.call_library(&format!("image_store_{}", channel.suffix()), Type::Void, &operands);
}

fn query(emitter: &mut Emitter, call: &Call, what: &str, image: Value) -> Value {
    let operands = [image, kind(emitter, call)];
    emitter.call_library(&format!("image_{what}_i32"), Type::I32, &operands)
}

fn extents(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let names = &["width", "height", "depth"][..if call.image == ImageKind::D3 { 3 } else { 2 }];
    let mut parts: Parts = names.iter().map(|what| query(emitter, call, what, args[0])).collect();
    parts.resize(names.len().next_power_of_two(), emitter.constant(Type::I32, 0));
    emitter.vector(&parts)
}

fn layers(emitter: &mut Emitter, call: &Call, args: &[Value]) -> Value {
    let count = query(emitter, call, "layers", args[0]);
    emitter.cast(Op::ZExt, count, Type::I64)
}

fn descriptor(emitter: &mut Emitter, _: &Call, args: &[Value]) -> Value {
    let handle = emitter.cast(Op::Bitcast, args[0], Type::I64);
    let address = emitter.binary_constant(Op::And, handle, (1 << IMAGE_FORMAT_SHIFT) - 1);
    emitter.cast(Op::IntToPointer, address, Type::Pointer(AddressSpace::Constant))
}

fn kind(emitter: &mut Emitter, call: &Call) -> Value {
    emitter.constant(Type::I32, call.image as u64)
}

/// Makes four components, with zeros.
fn padded(emitter: &mut Emitter, value: Value) -> Value {
    let mut parts = emitter.parts(value);
    let ty = emitter.ty(parts[0]);
    parts.resize(4, emitter.constant(ty, 0));
    emitter.vector(&parts)
}
