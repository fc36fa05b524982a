//! Each form of report, word for word. The run folders are saved ones, so their times and ids never change.

use crate::support::*;

fn assert_reports(fixture: &str) {
    let mut sandbox = Sandbox::new();
    let line = format!("report {} --out out", repo(&format!("tests/fixtures/{fixture}")));
    let terminal = sandbox.set("CLICOLOR_FORCE", "0").chaos(&line).is(1, "").text.clone();
    let junit = sandbox.read("out/junit.xml").replace("<test", "\n<test");
    let reports = [
        ("terminal", terminal),
        ("markdown", sandbox.read("out/summary.md")),
        ("junit", junit),
        ("json", sandbox.read("out/result.json")),
    ];
    let filters = vec![(r#"timestamp="[^"]+""#, r#"timestamp="[now]""#)];
    insta::with_settings!({filters => filters, prepend_module_to_snapshot => false, omit_expression => true}, {
        for (form, text) in reports {
            insta::assert_snapshot!(format!("{fixture}-{form}"), text);
        }
    });
}

#[test]
fn the_reports_of_a_run() {
    assert_reports("run-v1");
}

#[test]
fn the_reports_of_an_exploration() {
    assert_reports("explore-v1");
}
