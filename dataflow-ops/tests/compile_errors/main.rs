//! What must not compile, and what the compiler then says.
//!
//! After changing a message, run this with `TRYBUILD=overwrite`, and read each snapshot that
//! changed as a newcomer would.

#[test]
fn each_mistake_is_explained() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/compile_errors/builder/*.rs");
    cases.compile_fail("tests/compile_errors/pipeline/*.rs");
}
