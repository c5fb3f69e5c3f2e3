use std::fmt;

use lanewright_runtime as runtime;

use crate::{Error, Program};

/// A build with changes to the optimizer, made by [`Device::builder`](crate::Device::builder).
///
/// ```
/// # use lanewright::{Arg, Device, Grid};
/// let device = Device::cpu()?;
/// let program = device
///     .builder("kernel void k(global int *p) { *p = 41; }")
///     .without_pass("unroll")
///     .pass("one-more", |lir| Ok(lir.replace("i32 41", "i32 42")))
///     .build()?;
/// let out = device.zeros::<i32>(1)?;
/// // SAFETY: the one work-item writes the one element.
/// unsafe { program.kernel("k")?.launch(Grid::new([1]), &[Arg::buffer(&out)])? };
/// assert_eq!(out.to_vec(), [42]);
/// # Ok::<(), lanewright::Error>(())
/// ```
#[must_use]
pub struct Builder<'a> {
    device: &'a runtime::Device,
    source: &'a str,
    options: &'a str,
    switched_off: Vec<String>,
    tuning: runtime::Tuning,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(device: &'a runtime::Device, tuning: runtime::Tuning, source: &'a str) -> Builder<'a> {
        Builder { device, source, options: "", switched_off: Vec::new(), tuning }
    }

    /// Sets the options of `clBuildProgram`.
    pub fn options(self, options: &'a str) -> Builder<'a> {
        Builder { options, ..self }
    }

    /// Switches off one of the optional passes that `lanewright opt --list` names.
    pub fn without_pass(mut self, name: &str) -> Builder<'a> {
        self.switched_off.push(name.to_owned());
        self
    }

    /// Adds a pass, which runs once, after the passes that all targets share and before those of the device.
    ///
    /// It is given the program as `.lir` text, and gives back the new text or the reason why it cannot.
    pub fn pass(
        mut self,
        name: &'static str,
        pass: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static,
    ) -> Builder<'a> {
        runtime::add_text_pass(&mut self.tuning, name, pass);
        self
    }

    /// Builds the program.
    ///
    /// # Errors
    /// If the source, an option or the name of a pass is wrong, or an added pass fails or gives IR that is not valid.
    pub fn build(self) -> Result<Program, Error> {
        let mut options = runtime::Program::parse_options(self.options).map_err(Error)?;
        options.passes.extend(self.switched_off.into_iter().map(|name| (name, false)));
        let options = runtime::Program::check_options(options).map_err(Error)?;
        let built = runtime::Program::build_tuned(self.device, &self.tuning, "<source>", self.source, &options);
        built.map(Program).map_err(Error)
    }
}

impl fmt::Debug for Builder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Builder").field("options", &self.options).finish_non_exhaustive()
    }
}
