use proptest::prelude::*;
use serde_json::json;

use super::block::Place;
use super::*;

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = dir.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    dir
}

/// Each resource with its file, its line and whether it is made.
fn resources(files: &[(&str, &str)], inputs: Value) -> Vec<String> {
    let (index, Value::Object(inputs)) = (Index::read(folder(files).path()), inputs) else { panic!() };
    let mut shown = Vec::new();
    for scope in index.scopes(&inputs) {
        for resource in scope.module().blocks("resource") {
            let (address, Place { file, line }) = (scope.module().address_of(resource), &resource.place);
            shown.push(format!(
                "{address} {}:{line} {:?}",
                file.file_name().unwrap().display(),
                scope.is_enabled(resource)
            ));
        }
    }
    shown
}

#[test]
fn every_kind_of_file_and_module_is_indexed_with_its_lines() {
    let main = "\u{feff}# resource \"aws_eip\" \"comment\" {}\r\nresource aws_vpc a {\r\n  x = <<-E\r\n  resource \"aws_eip\" \"text\" {}\r\n  E\r\n}\r\n\r\nmodule \"far\" { source = \"x/y/aws\" }\r\nmodule \"near\" { source = \"./m\" }\r\n";
    let files = [
        ("main.tf", main),
        ("a_override.tf.json", r#"{"resource": {"aws_vpc": {"a": {"count": 0}}}}"#),
        (
            "j.tf.json",
            "{\"//\": 1, \"resource\": [{\"aws_eip\": {\n\"b\": {},\n\"c\":\n{\"count\": \"${length([\\\"x\\\"])}\"}}}]}",
        ),
        (".hidden.tf", "resource \"aws_eip\" \"hidden\" {}"),
        ("m/m.tofu", "\nresource \"aws_subnet\" \"d\" {}\nmodule \"up\" { source = \"../\" }"),
        ("unused/u.tf", "resource \"aws_subnet\" \"unused\" {}"),
        (".terraform/modules/modules.json", r#"{"Modules": [{"Key": "far", "Dir": ".terraform/modules/far"}]}"#),
        (".terraform/modules/far/f.tf", "resource \"aws_route\" \"e\" {}"),
    ];
    let expected = [
        "aws_eip.b j.tf.json:2 Some(true)",
        "aws_eip.c j.tf.json:3 Some(true)",
        "aws_vpc.a main.tf:2 Some(false)",
        "module.far.aws_route.e f.tf:1 Some(true)",
        "module.near.aws_subnet.d m.tofu:2 Some(true)",
    ];
    assert_eq!(resources(&files, json!({})), expected);
    assert!(!Index::read(folder(&files).path()).is_complete());
}

#[test]
fn counts_follow_variables_and_locals_through_module_calls() {
    let root = "variable \"on\" { default = true }\nvariable \"zones\" { default = [] }
module \"m\" {\n source = \"./m\"\n create = var.on\n zones = var.zones\n}";
    let module = "variable \"create\" {}\nvariable \"zones\" {}\nlocals {\n on = var.create && length(var.zones) > 0\n loop = local.loop + local.loop\n}
resource \"a\" \"a\" { count = local.on ? 1 : 0 }\nresource \"a\" \"b\" { for_each = toset(var.zones) }
resource \"a\" \"c\" { count = var.create && data.x.y.z ? 1 : 0 }\nresource \"a\" \"d\" { count = local.loop }";
    let enabled = |inputs| {
        let shown = resources(&[("main.tf", root), ("m/m.tf", module)], inputs);
        shown.iter().map(|line| line.rsplit(' ').next().unwrap()).join(" ")
    };
    assert_eq!(enabled(json!({})), "Some(false) Some(false) None None");
    assert_eq!(enabled(json!({"zones": ["a"]})), "Some(true) Some(true) None None");
    assert_eq!(enabled(json!({"zones": ["a"], "on": "false"})), "Some(false) Some(true) Some(false) None");
}

#[test]
fn sensitivity_and_providers_are_found_under_any_name() {
    let root = "variable \"a\" { sensitive = true }\nvariable \"b\" {}\nvariable \"c\" { sensitive = false }
module \"m\" {\n source = \"./m\"\n inner = var.b\n}
terraform {\n required_providers {\n amazon = { source = \"hashicorp/aws\" }\n }\n}\nprovider \"amazon\" { alias = \"x\" }";
    let module = r#"{"variable": {"inner": {"sensitive": true}}, "provider": {"aws": [{}], "awscc": {}}}"#;
    let index = Index::read(folder(&[("main.tf", root), ("m/m.tf.json", module)]).path());
    assert_eq!(index.sensitive_inputs(), ["a", "b"]);
    assert_eq!(index.providers("aws").map(|block| block.text("alias")).collect_vec(), [Some("x"), None]);
}

#[test]
fn variable_files_load_in_terraforms_order() {
    let values =
        "a = -1.5\nb = [1, { \"k\" = null, l: \"q\\\"\" }]\nc = <<-E\r\n  x\r\n  y\r\n  E\r\nd = \"n-${run.id}\"";
    let dir = folder(&[
        ("terraform.tfvars", values),
        ("a.auto.tfvars.json", "\u{feff}{\"a\": 2}"),
        ("other.tfvars", "\n\nx = f(1, 2)"),
    ]);
    let read = automatic_variable_files(dir.path()).iter().map(|file| read_variables(file).unwrap()).collect_vec();
    assert_eq!(
        json!(read),
        json!([{"a": -1.5, "b": [1, {"k": null, "l": "q\""}], "c": "x\ny\n", "d": "n-${run.id}"}, {"a": 2}])
    );
    let problem = read_variables(&dir.path().join("other.tfvars")).unwrap_err().to_string();
    assert!(problem.ends_with("other.tfvars:3: `x` is not a plain value"), "{problem}");
}

#[test]
fn a_file_that_does_not_parse_is_named_with_its_line_however_deep_it_is() {
    let deep = |start: &str, level: &str| format!("\n{start}{}", level.repeat(50_000));
    let native = ["[", "(", "!", "1 + ", "a ? 1 : ", "\"${", "{a = "].map(|level| ("bad.tf", deep("x = ", level)));
    let others =
        [("bad.tf", deep("", "a { b ")), ("bad.tf.json", deep("{\"locals\": ", "[")), ("bad.tf.json", "\n[]".into())];
    for (name, content) in native.into_iter().chain(others) {
        let index = Index::read(folder(&[(name, &content), ("good.tf", "output \"o\" {}")]).path());
        let problem = index.problems.iter().exactly_one().ok().unwrap().to_string();
        assert!(problem.contains(&format!("{name}:2: ")) && index.blocks("output").count() == 1, "{problem}");
    }
}

proptest! {
    #![proptest_config(chaos_testing::seeded(500))]
    #[test]
    fn any_count_is_indexed_or_named_as_a_problem(count in r#"([-!?:,()\[\]{}"=é ]|\$\{|&&|1|1e999|local\.a|var\.a|length\(){1,8}"#) {
        let text = format!("locals {{ a = [local.a, local.a] }}\nresource \"a\" \"a\" {{\n count = {count}\n}}");
        let problems = Index::read(folder(&[("main.tf", &text)]).path()).problems.len();
        prop_assert_eq!(resources(&[("main.tf", &text)], json!({"a": 1})).len() + problems, 1);
    }
}

#[test]
fn an_object_may_have_a_key_twice_or_three_times_and_the_last_holds() {
    let main = "locals {\nm = {\na = 1\na = 2\n\"b=\" : 1\n\"b=\" : 2\na = 0\n}\n}\nresource aws_vpc a { count = local.m.a }\n";
    assert_eq!(resources(&[("main.tf", main)], json!({})), ["aws_vpc.a main.tf:10 Some(false)"]);
}

#[test]
fn any_part_of_a_for_expression_may_go_on_over_several_lines() {
    for expression in [
        "{ for k in x : k => k == 1 ? 2 :\n  k == 2 ? 3 :\n 4 }",
        "{ for k in x : k => k == 1\n  ? 2\n  : 4 }",
        "{ for k in x : k => a && # why\n b &&\n c }",
        "[for k in a ?\n b :\n c : k]",
    ] {
        let main = format!("locals {{\nm = {expression}\n}}\nresource aws_vpc a {{}}\n");
        assert_eq!(resources(&[("main.tf", &main)], json!({})), ["aws_vpc.a main.tf:6 Some(true)"], "{expression}");
    }
}

#[test]
fn names_that_are_built_with_common_functions_are_known() {
    for (expression, value) in [
        (r#"trimsuffix(lower("A.org."), ".")"#, json!("a.org")),
        (r#"format("%s-%s", "a", 1)"#, json!("a-1")),
        (r#"join("_", concat(split(".", "a.b"), keys(merge({c = 1}, {d = 2}))))"#, json!("a_b_c_d")),
        (r#"coalesce(lookup({}, "a", null), "", replace("b", "b", "c"))"#, json!("c")),
    ] {
        assert_eq!(evaluate::constant(&expression.parse().unwrap()), Some(value), "{expression}");
    }
    for unknown in [r#"format("%03d", 1)"#, r#"replace("a", "/a/", "b")"#, "lower(1, 2)", "timestamp()"] {
        assert_eq!(evaluate::constant(&unknown.parse().unwrap()), None, "{unknown}");
    }
}
