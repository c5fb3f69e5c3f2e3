//! The build options that steer the stages after the front end. They travel with an object or a binary.

use lanewright_front_clc::Options;
use lanewright_opt::Config;

use crate::tune;

const FLUSH: &str = "-cl-denorms-are-zero";

/// Options as `clBuildProgram` spells them, with one space between each two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Steering(pub String);

impl Steering {
    pub fn of(options: &Options) -> Steering {
        let level = options.opt_disable.then(|| "-cl-opt-disable".to_owned());
        // What is folded is not flushed, so results could depend on the passes that ran.
        let is_reproducible = options.passes.iter().any(|(name, is_on)| *is_on && name == "pin-floats");
        let flush = (options.flushes_subnormals && !is_reproducible).then(|| FLUSH.to_owned());
        let inlining = options.inlining.iter().map(|mode| format!("-cl-lw-inline={mode}"));
        let switch =
            |(name, is_on): &(String, bool)| format!("-cl-lw-{}={name}", if *is_on { "with" } else { "without" });
        let words: Vec<String> =
            level.into_iter().chain(flush).chain(inlining).chain(options.passes.iter().map(switch)).collect();
        Steering(words.join(" "))
    }

    /// What any of them asks holds for the whole, but subnormals are flushed only if all allow it.
    pub fn join<'a>(all: impl Iterator<Item = &'a Steering> + Clone) -> Steering {
        let all_flush = all.clone().all(Steering::flushes_subnormals);
        let mut words = Vec::new();
        for word in all.flat_map(|steering| steering.0.split_whitespace()).filter(|&word| all_flush || word != FLUSH) {
            words.retain(|earlier| *earlier != word);
            words.push(word);
        }
        Steering(words.join(" "))
    }

    pub fn flushes_subnormals(&self) -> bool {
        self.0.split_whitespace().any(|word| word == FLUSH)
    }

    /// A binary may name a pass that this release no longer has. That option alone is passed over.
    pub fn applied_to(&self, tuning: &Config) -> Config {
        let options = self.0.split_whitespace().filter_map(|word| Options::parse(word).ok());
        [Options::default()]
            .into_iter()
            .chain(options)
            .fold(tuning.clone(), |config, option| tune(&config, &option).unwrap_or(config))
    }
}
