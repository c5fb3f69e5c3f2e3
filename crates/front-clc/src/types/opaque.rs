//! Images, samplers and events.

use lanewright_ir::{ImageAccess, ImageKind};

/// A type whose values can only be copied, and passed to built-in functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
    Image(ImageKind, ImageAccess),
    /// What the library takes any image as.
    AnyImage,
    Sampler,
    Event,
}

impl Opaque {
    pub(super) fn from_name(name: &str) -> Option<Opaque> {
        match name.strip_suffix("_t")? {
            "sampler" => Some(Opaque::Sampler),
            "event" => Some(Opaque::Event),
            other => {
                let name = other.strip_prefix("image")?;
                let &kind = ImageKind::ALL.iter().find(|kind| kind.name() == name)?;
                Some(Opaque::Image(kind, ImageAccess::ReadOnly))
            }
        }
    }

    /// Without an image's access qualifier.
    pub fn name(self) -> String {
        match self {
            Opaque::Image(kind, _) => format!("image{}_t", kind.name()),
            Opaque::AnyImage => "__image".to_owned(),
            Opaque::Sampler => "sampler_t".to_owned(),
            Opaque::Event => "event_t".to_owned(),
        }
    }
}
