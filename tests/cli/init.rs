//! `chaos init` around a user's Terraform folder, and the suite that it writes.

use crate::support::*;

const ROOT: &str = "provider \"aws\" {}\nmodule \"a\" { source = \"./modules/a\" }\n";

fn initialised(module: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", ROOT);
    sandbox.write("modules/a/main.tf", module);
    sandbox.chaos("init").is(0, "chaos run chaos.yaml");
    sandbox
}

#[test]
fn the_first_suite_passes_in_a_folder_of_several_modules() {
    if has(&["terraform"]) {
        let (sandbox, stack) = (Sandbox::new(), repo("suites/programs/stack"));
        for (path, content) in files(&stack).iter().filter(|(path, _)| path.is_file()) {
            sandbox.write(path.strip_prefix(&stack).unwrap().to_str().unwrap(), content);
        }
        sandbox.chaos("init").is(0, "");
        assert!(sandbox.read("chaos.yaml").contains("module.network.aws_vpc.this (modules/network/main.tf:"));
        sandbox.chaos("run chaos.yaml --provider 4.67.0").is(0, "leak (pinned): vpc").is(0, "3 passed");
    }
}

#[test]
fn it_aims_at_what_the_modules_really_make() {
    if has(&["terraform"]) {
        let unused = "variable \"own\" { default = false }\nresource \"aws_vpc\" \"a\" {\n count = var.own ? 1 : 0\n cidr_block = \"10.0.0.0/16\"\n}";
        let sandbox = initialised(&format!("{unused}\nresource \"aws_eip\" \"a\" {{\n count = 3\n vpc = true\n}}"));
        sandbox.chaos("run chaos.yaml --provider 2.30.0").is(0, "leak (pinned): eip").is(0, "3 passed");
    }
}

#[test]
fn faults_on_a_create_that_cannot_succeed_do_not_pass() {
    if has(&["terraform"]) {
        let sandbox = initialised("resource \"aws_security_group\" \"a\" { vpc_id = \"vpc-0123456789abcdef0\" }");
        // Fitting would supply the VPC.
        sandbox.write("chaos.yaml", sandbox.read("chaos.yaml").replace("fit: true", ""));
        let scenarios = sandbox.results("run chaos.yaml --provider 2.30.0", 1);
        assert_eq!(scenarios.iter().map(|scenario| &scenario["status"]).collect::<Vec<_>>(), ["failed"; 3]);
    }
}

#[test]
fn with_no_create_known_it_does_not_guess_one() {
    let remote = initialised("module \"far\" { source = \"someone/queue/aws\" }").read("chaos.yaml");
    assert!(remote.contains("call: \"Create*\"") && !remote.contains("leaks"), "{remote}");
    let empty = initialised("# resource \"aws_vpc\" \"a\" {}");
    assert!(!empty.read("chaos.yaml").contains("call:"));
    empty.chaos("validate chaos.yaml").is(0, "1 scenario");
}

#[test]
fn it_names_a_broken_file_and_the_variables_that_no_file_sets() {
    let mut sandbox = Sandbox::new();
    sandbox.write("a.tf", "\u{feff}variable \"a\" {}\r\nvariable \"b\" {}\r\nvariable \"c\" {}\r\n");
    sandbox.write("d.tf.json", r#"{"variable": {"d": {}, "e": {"default": null}}}"#);
    sandbox.write("x.auto.tfvars.json", r#"{"b": 1}"#);
    sandbox.write("broken.tf", "\n\nresource {{");
    sandbox.set("TF_VAR_c", "1").chaos("init").is(0, "first: a, d\n").is(0, "broken.tf:3: ");
}
