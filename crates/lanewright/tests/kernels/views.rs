//! Views and spans.

use lanewright::{AsSpan, AsSpanMut, Device, DeviceType, ErrorKind, Span, Target, View, ViewMut, kernel};

use crate::harness::{failure, on_every_device};

#[kernel]
fn copy3(at: [usize; 3], from: View<u32, 3>, mut to: ViewMut<u32, 3>) {
    to[at] = from[at];
}

#[test]
fn strides_sub_views_and_transposes_pick_the_right_elements() {
    let numbers: Vec<u32> = (0..4 * 5 * 37).collect();
    on_every_device(|device| {
        let buffer = device.buffer(&numbers)?;
        for whole in [View::new(&numbers, [4, 5, 37])?, View::new(&buffer, [4, 5, 37])?] {
            type Source = fn([u32; 3]) -> [u32; 3];
            let cases: [(_, Source); 4] = [
                (whole, |at| at),
                (whole.sub_view([1, 2, 3], [3, 2, 33]), |[z, y, x]| [z + 1, y + 2, x + 3]),
                (whole.step_by([2, 1, 3]), |[z, y, x]| [2 * z, y, 3 * x]),
                (whole.transposed(), |[x, y, z]| [z, y, x]),
            ];
            for (view, source) in cases {
                let (mut out, [_, rows, columns]) = (vec![0; view.len()], view.extent());
                copy3::launch(device, view.extent(), view, ViewMut::new(&mut out, view.extent())?)?;
                for (i, &found) in out.iter().enumerate() {
                    let [z, y, x] = source([i / columns / rows, i / columns % rows, i % columns].map(|it| it as u32));
                    assert_eq!(found, (z * 5 + y) * 37 + x);
                }
            }
        }
        Ok(())
    });
}

#[derive(Clone, Copy, DeviceType)]
struct Scene<'a> {
    cube: View<'a, u32, 3>,
    bytes: Span<'a, u8>,
}

#[test]
fn views_are_made_and_cast_inside_kernels() {
    #[kernel]
    fn probe(i: usize, scene: Scene, mut out: ViewMut<u32, 2>) {
        let plane = scene.cube.plane(i % 2);
        let mut private = [0u32; 24];
        let mut table = ViewMut::of_slice(&mut private, [4, 6]);
        table.reborrow().sub_view([1, 1], [3, 5]).transposed()[[i % 5, i % 3]] = plane.column(i % 4)[2];
        let mut row = out.reborrow().row(i);
        row[0] = table.as_view().row(1 + i % 3)[1 + i % 5] + plane.get([i, 1]).copied().unwrap_or(7);
        row[1] = plane.cast::<u8>()[[1, 4 * (i % 4)]].into();
        row[2] = scene.bytes.part(4 * i..4 * i + 7).cast::<u32>().as_slice().iter().sum();
        row.cast::<u16>()[7] = plane.step_by([2, 3]).len() as u16;
    }
    let numbers: Vec<u32> = (100..124).collect();
    on_every_device(|device| {
        let buffer = device.buffer(&numbers)?;
        let scene = Scene { cube: View::new(&buffer, [2, 3, 4])?, bytes: buffer.span().cast() };
        let (mut found, mut expected) = (device.zeros(80)?, [0; 80]);
        probe::launch(device, 20, scene, ViewMut::new(&mut found, [20, 4])?)?;
        for i in 0..20 {
            probe(i, scene, ViewMut::new(&mut expected, [20, 4])?);
        }
        assert_eq!(found.to_vec(), expected);
        assert_eq!(expected[..4], [108 + 101, 104, 100, 4 << 16]);
        Ok(())
    });
}

#[test]
fn an_index_is_checked_along_each_axis() {
    #[kernel]
    fn read(_: usize, at: [usize; 2], view: View<u32, 2>, out: &mut [u32]) {
        out[0] = view[at];
    }
    let place = format!("{}:{}:18", file!(), line!() - 2);
    on_every_device(|device| {
        for at in [[0, 3], [2, 0], [usize::MAX, 3], [1 << 32, 0]] {
            let outcome = read::launch(device, 1, at, View::new(&[0; 6], [2, 3])?, &mut [0]);
            assert_eq!(failure(outcome, ErrorKind::Kernel), format!("index out of bounds of a view at {place}"));
        }
        Ok(())
    });
}

#[test]
fn a_misaligned_cast_fails_the_launch() {
    #[kernel]
    fn word(_: usize, start: usize, bytes: Span<u8>, out: &mut [u32]) {
        out[0] = bytes.part(start..bytes.len()).cast::<u32>().as_slice()[0];
    }
    on_every_device(|device| {
        let (words, mut out) = (device.buffer(&[1u32, 2, 3])?, [0]);
        word::launch(device, 1, 4, words.span().cast(), &mut out)?;
        assert_eq!(out, [2]);
        assert!(
            failure(word::launch(device, 1, 1, words.span().cast(), &mut out), ErrorKind::Kernel)
                .contains("not aligned")
        );
        Ok(())
    });
}

#[test]
fn extents_that_do_not_suit_the_elements_are_errors() {
    let message = failure(View::new(&[0u8; 5], [2, 3]), ErrorKind::Launch);
    assert_eq!(message, "a view of extent [2, 3] cannot be made of 5 elements");
    failure(View::new(&[0u8; 0], [1 << 32, 1 << 32]), ErrorKind::Launch);
    failure(View::with_strides(&[0u8; 6], [2, 3], [4, 1]), ErrorKind::Launch);
    failure(ViewMut::with_strides(&mut [0u8; 6], [3, 2], [1 << 63, 1]), ErrorKind::Launch);
    assert_eq!(View::with_strides(&[1u8, 2], [9, 2], [0, 1]).unwrap()[[8, 1]], 2);
    assert!(View::with_strides(&[0u8; 0], [0, 2], [50, 1]).unwrap().sub_view([0, 2], [0, 0]).is_empty());
}

#[test]
fn the_host_indexes_a_view_of_a_buffer() {
    let device = Device::cpu().unwrap();
    let mut buffer = device.zeros::<u32>(6).unwrap();
    ViewMut::new(&mut buffer, [2, 3]).unwrap().column(1)[1] = 5;
    buffer.span_mut().into_slice()[0] = 1;
    assert_eq!(buffer.to_vec(), [1, 0, 0, 0, 5, 0]);
}

#[test]
fn views_and_arrays_reach_the_optimizer_as_such() {
    #[kernel]
    fn mixed(i: usize, input: Span<u32>, out: &mut [u32]) {
        let mut table = [[0; 9]; 9];
        table[i][i] = input.part(i..9).cast::<u8>().as_slice()[i].into();
        out[i] = table[2][i];
    }
    let code = mixed::code(Target::Ir).unwrap();
    for op in ["view_element", "sub_view", "view_cast", "new_array", "array_element"] {
        assert!(code.text().unwrap().contains(op), "{op}");
    }
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_of_ndarray_convert_both_ways() {
    use ndarray::{Array3, ArrayView3, s};

    let array = Array3::from_shape_fn((2, 3, 4), |(z, y, x)| (100 * z + 10 * y + x) as u32);
    let mut out = Array3::zeros((4, 3, 2));
    let (from, to) = (View::try_from(array.t()).unwrap(), ViewMut::try_from(out.view_mut()).unwrap());
    copy3::launch(&Device::cpu().unwrap(), [4, 3, 2], from, to).unwrap();
    assert_eq!(out, array.t());
    assert_eq!(ArrayView3::try_from(from.step_by([2, 1, 1])).unwrap(), out.slice(s![..;2, .., ..]));
    assert!(failure(View::try_from(array.slice(s![.., ..;2, ..])), ErrorKind::Launch).contains("gaps"));
    assert!(failure(View::try_from(array.slice(s![..;-1, .., ..])), ErrorKind::Launch).contains("backward"));
}
