//! NumPy's .npy files. A kernel sees an array in C order and little-endian, however it was saved.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use lanewright_compiler::contain_panic;
use lanewright_runtime::{Buffer, Element, NumberClass, NumberType};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::number;

const BYTE: NumberType = NumberType { class: NumberClass::Unsigned, bytes: 1 };

pub const TOO_LARGE: &str = "the array has more bytes than memory can hold";

/// How many numbers a preview shows at each end of a long array.
const PREVIEW_EDGE: usize = 4;

/// What it takes to save a buffer as the array that it came from.
pub struct Description {
    dtype: DType,
    shape: Vec<u64>,
}

/// Reads an array for a parameter whose elements have `element_size` bytes, and are `element` if they are numbers.
pub fn read(path: &Path, element: Option<Element>, element_size: u64) -> Result<(Description, Vec<u8>), String> {
    let unreadable = |error: io::Error| format!("cannot read {}: {error}", path.display());
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    let header = read_header(&mut file)?;
    let mut description = Description { dtype: header.dtype(), shape: header.shape().to_vec() };
    if header.uses_pickled_array() {
        return Err("the array holds Python objects, which a kernel cannot use".into());
    }
    let size = description.size().ok_or(TOO_LARGE)?;
    description.check(element, element_size, size as u64)?;

    let mut bytes = Vec::new();
    if file.take(size as u64).read_to_end(&mut bytes).map_err(unreadable)? < size {
        return Err(format!("the file is cut off: it has {} of the array's {size} bytes", bytes.len()));
    }
    if let Some(number) = description.number().filter(|_| is_big_endian(&description.dtype)) {
        bytes.chunks_exact_mut(number.bytes).for_each(<[u8]>::reverse);
        description.dtype = DType::parse(&description.dtype.descr().replace('>', "<")).map_err(unreadable)?;
    } else if is_big_endian(&description.dtype) {
        return Err("its records are big-endian; convert them with `.astype(a.dtype.newbyteorder('<'))`".into());
    }
    if header.order() == Order::Fortran && size > 0 {
        bytes = to_c_order(&bytes, &header);
    }
    Ok((description, bytes))
}

fn read_header(file: impl Read) -> Result<NpyHeader, String> {
    // The library multiplies the shape's lengths unchecked, which panics where overflow is checked.
    let header =
        contain_panic(String::new, || NpyHeader::from_reader(Shallow { file, depth: 0 })).or(Err(TOO_LARGE))?;
    // Later lines quote the header, which may be very long.
    header.map_err(|error| format!("it is not a .npy file: {}", error.to_string().lines().next().unwrap_or_default()))
}

/// Fails once brackets nest deeply, since the library's time for a header multiplies with each level.
struct Shallow<R> {
    file: R,
    depth: u32,
}

impl<R: Read> Read for Shallow<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        const MOST_DEPTH: u32 = 14;
        let count = self.file.read(bytes)?;
        for byte in &bytes[..count] {
            match byte {
                b'(' | b'[' | b'{' => self.depth += 1,
                b')' | b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if self.depth > MOST_DEPTH {
                return Err(io::Error::other(format!("its header nests more than {MOST_DEPTH} levels deep")));
            }
        }
        Ok(count)
    }
}

impl Description {
    /// `count` elements: numbers, rows of a vector's numbers, or rows of a structure's bytes.
    pub fn zeros(count: u64, element: Option<Element>, element_size: u64) -> Description {
        let number = element.map_or(BYTE, |element| element.number);
        let row = element_size / number.bytes as u64;
        Description { dtype: dtype_of(number), shape: if row > 1 { vec![count, row] } else { vec![count] } }
    }

    /// In bytes.
    pub fn size(&self) -> Option<usize> {
        let item = self.dtype.num_bytes()?;
        self.shape.iter().try_fold(item, |size, &length| size.checked_mul(length.try_into().ok()?))
    }

    pub fn write(&self, buffer: &Buffer, file: &mut File) -> io::Result<()> {
        const CHUNK: usize = 1 << 20;
        let header = WriteOptions::new_header_only().dtype(self.dtype.clone()).shape(&self.shape);
        file.write_all(&header.writer(Vec::new()).write_header_only()?)?;
        for offset in (0..buffer.size()).step_by(CHUNK) {
            let chunk = buffer.part(offset, CHUNK.min(buffer.size() - offset)).map_err(io::Error::other)?;
            file.write_all(&chunk.to_vec().map_err(io::Error::other)?)?;
        }
        Ok(())
    }

    /// The numbers at both ends, such as `[0, 1, 2, 3, ..., 96, 97, 98, 99]`.
    pub fn preview(&self, buffer: &Buffer) -> lanewright_runtime::Result<String> {
        let number = self.number().unwrap_or(BYTE);
        let length = buffer.size() / number.bytes;
        let hidden = PREVIEW_EDGE..length.saturating_sub(PREVIEW_EDGE).max(PREVIEW_EDGE);
        let show = |index| Ok(number::format(&buffer.part(index * number.bytes, number.bytes)?.to_vec()?, number));
        let gap = (!hidden.is_empty()).then(|| Ok("...".to_owned()));
        let words = (0..hidden.start.min(length)).map(show).chain(gap).chain((hidden.end..length).map(show));
        Ok(format!("[{}]", words.collect::<lanewright_runtime::Result<Vec<_>>>()?.join(", ")))
    }

    fn number(&self) -> Option<NumberType> {
        let DType::Plain(plain) = &self.dtype else { return None };
        let class = match plain.type_char() {
            TypeChar::Int => NumberClass::Signed,
            TypeChar::Uint | TypeChar::Bool => NumberClass::Unsigned,
            TypeChar::Float | TypeChar::Complex => NumberClass::Float,
            _ => return None,
        };
        // A complex number is two floats, which is how kernels take it.
        let bytes = plain.num_bytes()? / if plain.type_char() == TypeChar::Complex { 2 } else { 1 };
        (bytes <= 8).then_some(NumberType { class, bytes })
    }

    /// Numbers are never converted, since a silent conversion could hide a wrong file or lose precision.
    fn check(&self, element: Option<Element>, element_size: u64, size: u64) -> Result<(), String> {
        if let Some(Element { number, .. }) =
            element.filter(|element| !self.number().is_some_and(|given| element.accepts(given)))
        {
            let (found, wanted) = (self.number().map_or_else(|| self.dtype.descr(), numpy_name), numpy_name(number));
            return Err(format!("the array holds {found}, not {wanted}; convert it with `.astype(np.{wanted})`"));
        }
        // The rows of a vector's array must be whole vectors: three columns for `float3` would be misread.
        let rows = self.shape.iter().rev().skip(1).fold(1, |rows: u64, &length| rows.saturating_mul(length));
        let unit = if element.is_some() { size / rows.max(1) } else { size };
        if !unit.is_multiple_of(element_size) {
            let note = element
                .filter(|element| element.lanes == 3)
                .map_or("", |_| "; a vector of three takes the room of four");
            return Err(format!(
                "an array of shape {:?} does not divide into elements of {element_size} bytes{note}",
                self.shape
            ));
        }
        Ok(())
    }
}

fn dtype_of(number: NumberType) -> DType {
    let order = if number.bytes == 1 { '|' } else { '<' };
    let text = format!("{order}{}{}", &numpy_name(number)[..1], number.bytes);
    DType::Plain(text.parse().expect("NumPy has each of OpenCL's number types"))
}

fn numpy_name(number: NumberType) -> String {
    let class = match number.class {
        NumberClass::Signed => "int",
        NumberClass::Unsigned => "uint",
        NumberClass::Float => "float",
    };
    format!("{class}{}", 8 * number.bytes)
}

fn is_big_endian(dtype: &DType) -> bool {
    match dtype {
        DType::Plain(plain) => plain.endianness() == Endianness::Big,
        DType::Array(_, element) => is_big_endian(element),
        DType::Record(fields) => fields.iter().any(|field| is_big_endian(&field.dtype)),
    }
}

/// For an array that is not empty.
fn to_c_order(bytes: &[u8], header: &NpyHeader) -> Vec<u8> {
    let item = bytes.len() / header.len() as usize;
    let source = |mut index: u64| {
        let mut position = 0;
        for (length, stride) in header.shape().iter().zip(header.strides()).rev() {
            position += index % length * stride;
            index /= length;
        }
        &bytes[position as usize * item..][..item]
    };
    (0..header.len()).flat_map(source).copied().collect()
}
