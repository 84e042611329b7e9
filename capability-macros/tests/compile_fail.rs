//! Each file in `compile_fail/` is an invalid contract, beside everything that the compiler says about it.
//!
//! The suite lives here because trybuild builds its own copy of a package's dependencies, and these are few.
//! After changing a message, run it with `TRYBUILD=overwrite` and read the diff.

#[test]
fn invalid_contracts_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
