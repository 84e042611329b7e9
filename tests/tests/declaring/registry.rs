//! What `capabilities![…]` admits, and the mistakes that are left for `build()`.
//! `tests/linking` covers other crates.

use capability_runtime::{Registry, capabilities, capability};

use crate::problems;

fn ids(registry: Registry) -> Vec<&'static str> {
    registry.ids().collect()
}

mod bill {
    /// Be last.
    #[super::capability(side_effect = "none", risk = "low")]
    fn zebra() {}

    pub mod nested {
        /// Be first.
        #[capability_runtime::capability(side_effect = "none", risk = "low")]
        fn aardvark() {}
    }
}

mod billing {
    /// Be elsewhere.
    #[super::capability(side_effect = "none", risk = "low")]
    fn moose() {}
}

#[test]
fn a_module_admits_what_is_below_it_and_not_what_starts_with_its_name() {
    assert_eq!(ids(capabilities![self::bill]), ["aardvark", "zebra"]);
    assert_eq!(ids(capabilities![crate::registry::bill::nested]), ["aardvark"]);
}

#[test]
fn overlapping_names_admit_a_capability_once_and_in_order() {
    let registry = capabilities![self::billing, self::bill, self::bill::nested];
    assert_eq!(ids(registry), ["aardvark", "moose", "zebra"]);
}

#[test]
fn crate_admits_every_module() {
    let all = ids(capabilities![crate]);
    assert!(all.contains(&"moose") && all.contains(&"whoami"), "{all:?}");
}

mod twice {
    /// Be one.
    #[super::capability(side_effect = "none", risk = "low", id = "same")]
    fn first() {}
    pub const FIRST: u32 = line!() - 2;

    /// Be the other.
    #[super::capability(side_effect = "none", risk = "low")]
    fn same() {}
    pub const SECOND: u32 = line!() - 2;
}

#[test]
fn a_duplicate_id_and_a_crate_that_declares_nothing_are_reported_together() {
    let problems = problems(capabilities![self::twice, serde_json]);
    let at = |line| format!("{}:{line}", file!());
    assert_eq!(problems.len(), 2, "{problems:?}");
    assert!(
        problems.iter().any(|p| p.contains(&at(twice::FIRST)) && p.contains(&at(twice::SECOND)))
    );
    assert!(problems.iter().any(|p| p.contains("`serde_json`")), "{problems:?}");
}

mod misnamed {
    /// Name a property that is not there.
    #[super::capability(side_effect = "none", risk = "low", summary = "{/amount}")]
    fn summarized(_cents: u64) {}

    /// Name a key that is not there.
    #[super::capability(side_effect = "write", risk = "low", idempotency_key = "/request")]
    fn keyed(_cents: u64) {}
}

#[test]
fn a_property_that_the_compiler_did_not_check_is_checked_by_build() {
    let problems = problems(capabilities![self::misnamed]).join("\n");
    assert!(problems.contains("`amount`") && problems.contains("`request`"), "{problems}");
}

mod nested_results {
    use capability_runtime::call::Rich;
    use capability_runtime::capability;

    type Fallible = Result<u8, String>;

    #[derive(serde::Serialize, schemars::JsonSchema)]
    struct Report {
        rows: Vec<Option<Fallible>>,
    }

    /// Wrap twice.
    #[capability(side_effect = "none", risk = "low")]
    fn doubled() -> Result<Fallible, String> {
        Ok(Ok(1))
    }

    /// Wrap in content.
    #[capability(side_effect = "none", risk = "low")]
    fn enriched() -> Rich<Fallible> {
        Rich::new(Ok(1))
    }

    /// Wrap in a box.
    #[capability(side_effect = "none", risk = "low")]
    fn boxed() -> Box<Fallible> {
        Box::new(Ok(1))
    }

    /// Wrap deep.
    #[capability(side_effect = "none", risk = "low")]
    fn deep() -> Report {
        Report { rows: Vec::new() }
    }
}

#[test]
fn a_result_inside_an_output_is_refused_because_its_error_would_be_sent() {
    let problems = problems(capabilities![self::nested_results]);
    for id in ["`doubled`", "`enriched`", "`boxed`", "`deep`"] {
        assert!(
            problems.iter().any(|p| p.contains(id) && p.contains("`Result`")),
            "{id}: {problems:?}"
        );
    }
}
