//! The manual's examples, and the schema for editors.

use crate::support::*;

/// Each ```yaml block, completed to a suite where it shows only scenarios or steps.
fn examples() -> Vec<String> {
    let pages = files(repo("docs"))
        .into_iter()
        .chain(files(repo("README.md")))
        .filter(|(path, _)| path.extension().is_some_and(|ending| ending == "md"));
    let text = pages.map(|(_, content)| String::from_utf8(content).unwrap()).collect::<String>();
    let complete = |block: &str| {
        let indented = block.lines().map(|line| format!("    {line}\n")).collect::<String>();
        match block {
            _ if block.starts_with("- do:") => format!("{VPC}scenarios:\n  - name: s\n    steps:\n{indented}"),
            _ if block.starts_with("- name:") => format!("{VPC}scenarios:\n{indented}"),
            _ if block.contains("scenarios:") => block.into(),
            _ => format!("{block}scenarios: [{{name: s, steps: [{{do: create}}]}}]\n"),
        }
    };
    text.split("```yaml\n").skip(1).map(|rest| complete(rest.split("```").next().unwrap())).collect()
}

#[test]
fn every_example_is_valid_and_fits_the_schema() {
    let (sandbox, examples) = (Sandbox::new(), examples());
    assert!(examples.len() >= 8);
    examples.iter().enumerate().for_each(|(number, example)| sandbox.write(&format!("{number}.yaml"), example));
    ["network/test.tfvars", "network-py/Pulumi.dev.yaml"].iter().for_each(|file| sandbox.write(file, ""));
    sandbox.chaos("validate .").is(0, "");
    sandbox.write("schema.json", &sandbox.chaos("schema").is(0, "").text);
    if has(&["moto_server"]) {
        let script = "import glob, json, sys, jsonschema, yaml
check = jsonschema.Draft202012Validator(json.load(open('schema.json')))
for path in glob.glob('*.yaml') + glob.glob(sys.argv[1] + '/**/*.yaml', recursive=True): check.validate(yaml.safe_load(open(path)))
assert not check.is_valid({'scenarios': [{'name': 's', 'steps': [{'do': 'craete'}]}]})";
        Ended::of(sandbox.program("python3").args(["-c", script, &repo("suites")]).spawn().unwrap()).is(0, "");
    }
    sandbox.chaos("completions bash").is(0, "explore");
}

#[test]
fn init_leads_from_a_terraform_folder_to_a_finding() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        sandbox.write(
            "infra/main.tf",
            "variable \"cidr\" {}\nprovider \"aws\" {}\nresource \"aws_vpc\" \"a\" { cidr_block = var.cidr }",
        );
        sandbox.chaos("init").is(0, "under `vars` first: cidr");
        sandbox
            .chaos("run chaos.yaml --var cidr=10.0.0.0/16 --provider 4.67.0")
            .is(1, "leak: vpc")
            .is(1, "1 passed, 2 failed");
    }
}
