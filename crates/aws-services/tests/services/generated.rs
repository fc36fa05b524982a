//! The manual's files that follow from the catalogue. `UPDATE_DOCS=1` writes them again.

use std::path::Path;

use chaos_aws_services::{coverage, policy, services};
use itertools::Itertools;

fn table() -> String {
    let cell =
        |names: &std::collections::BTreeSet<String>| names.iter().map(|name| format!("`{}`", &name[4..])).join(" ");
    let rows = coverage::covered()
        .into_iter()
        .map(|own| format!("| {} | {} | {} |\n", own.service, cell(&own.resources), cell(&own.data_sources)));
    let head = "# Covered types\n\nGenerated from the catalogue. Names are Terraform's, without `aws_`. `chaos coverage FOLDER` holds a \
                program against this table.\n\n| Service | Resources | Data sources |\n|---|---|---|\n";
    head.to_owned() + &rows.collect::<String>()
}

#[test]
fn the_policies_and_the_table_of_types_are_current() {
    let text = |policy| serde_json::to_string_pretty(&policy).unwrap() + "\n";
    let mut files = vec![("coverage.md".into(), table()), ("iam-policy.json".into(), text(policy::of_ec2()))];
    files.extend(services::ALL.iter().map(|own| (format!("policies/{}.json", own.id), text(policy::of_service(own)))));
    for (name, content) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(&name);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &content).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).is_ok_and(|own| own == content),
            "docs/{name} is out of date; set UPDATE_DOCS=1"
        );
        let size = content.split_whitespace().map(str::len).sum::<usize>();
        assert!(name.ends_with(".md") || size <= 10_240, "{name} is too long for a role's inline policy");
    }
}
