use lanewright_front_clc::{OptionError, Options, Standard};

#[test]
fn reads_values_that_are_attached_apart_or_quoted() {
    let options =
        Options::parse(r#" -DA -D B=2 -D "C=1 + 2" -DD='d' -I "my dir" -Iother -cl-std=CL2.0 -cl-opt-disable"#);
    let options = options.unwrap();
    let defines = [("A", "1"), ("B", "2"), ("C", "1 + 2"), ("D", "'d'")];
    assert_eq!(options.defines, defines.map(|(name, value)| (name.to_owned(), value.to_owned())));
    assert_eq!(options.include_dirs, ["my dir", "other"].map(std::path::PathBuf::from));
    assert_eq!((options.standard, options.opt_disable), (Standard::V2_0, true));
}

#[test]
fn names_what_is_wrong() {
    for (text, error) in [
        ("-cl-turbo", OptionError::Unknown("-cl-turbo".into())),
        ("-I", OptionError::MissingValue("-I".into())),
        ("-D=3", OptionError::BadDefinition("=3".into())),
        ("-cl-std=CLC++", OptionError::BadStandard("CLC++".into())),
        ("-I \"open", OptionError::UnclosedQuote),
    ] {
        assert_eq!(Options::parse(text), Err(error));
    }
}

#[test]
fn a_link_has_options_of_its_own() {
    assert!(Options::parse_link("-create-library -enable-link-options -cl-no-signed-zeroes").unwrap().create_library);
    assert!(!Options::parse_link("-cl-fast-relaxed-math").unwrap().create_library);
    assert_eq!(Options::parse_link("-enable-link-options"), Err(OptionError::Unknown("-enable-link-options".into())));
    assert_eq!(Options::parse("-create-library"), Err(OptionError::Unknown("-create-library".into())));
}
