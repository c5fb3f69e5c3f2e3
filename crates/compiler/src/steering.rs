//! The build options that steer the optimizer. They travel with an object or a binary, for the stages still to come.

use lanewright_front_clc::Options;
use lanewright_opt::Config;

use crate::tune;

/// Options as `clBuildProgram` spells them, with one space between each two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Steering(pub String);

impl Steering {
    pub fn of(options: &Options) -> Steering {
        let level = options.opt_disable.then(|| "-cl-opt-disable".to_owned());
        let inlining = options.inlining.iter().map(|mode| format!("-cl-lw-inline={mode}"));
        let switch =
            |(name, is_on): &(String, bool)| format!("-cl-lw-{}={name}", if *is_on { "with" } else { "without" });
        let words: Vec<String> = level.into_iter().chain(inlining).chain(options.passes.iter().map(switch)).collect();
        Steering(words.join(" "))
    }

    pub fn join<'a>(all: impl Iterator<Item = &'a Steering>) -> Steering {
        let mut words = Vec::new();
        for word in all.flat_map(|steering| steering.0.split_whitespace()) {
            words.retain(|earlier| *earlier != word);
            words.push(word);
        }
        Steering(words.join(" "))
    }

    /// A binary may name a pass that this release no longer has. That option alone is passed over.
    pub fn applied_to(&self, tuning: &Config) -> Config {
        let options = self.0.split_whitespace().filter_map(|word| Options::parse(word).ok());
        options.fold(tuning.clone(), |config, option| tune(&config, &option).unwrap_or(config))
    }
}
