use chaos_core::assumption::AssumptionKind::{self, *};

use super::*;

/// Gives what was assumed, and the folder's code afterwards without white space.
fn fitted(files: &[(&str, &str)]) -> (Fitted, String) {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    let request = Request {
        dir: dir.path(),
        inputs: Values::new(),
        assumed: Values::new(),
        real_ids: Vec::new(),
        account: chaos_aws_services::ACCOUNT,
        region: "us-east-1",
        providers: Providers::AsWritten,
        missing_providers: &[],
        keeps_side_effects: false,
        lessons: &[],
    };
    declare_missing(dir.path()).unwrap();
    let fitted = fit(&request).unwrap();
    assert!(Index::read(dir.path()).problems.is_empty());
    let files = walkdir::WalkDir::new(dir.path()).into_iter().flatten();
    let code: String = files.filter_map(|entry| std::fs::read_to_string(entry.path()).ok()).collect();
    (fitted, code.split_whitespace().collect())
}

fn assumed(fitted: &Fitted) -> Vec<(AssumptionKind, &str)> {
    fitted.assumptions.iter().map(|own| (own.kind, own.address.as_str())).collect()
}

#[test]
fn a_folder_that_needs_nothing_is_left_as_it_is() {
    let main = "data \"aws_region\" \"here\" {}\nresource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }\n\
                data \"aws_subnets\" \"own\" { tags = { vpc = aws_vpc.a.id } }\n";
    let (fitted, code) = fitted(&[("main.tf", main)]);
    assert_eq!((assumed(&fitted), fitted.stand_ins.len()), (vec![], 0));
    assert_eq!(code.replacen("{}", "", 2), main.split_whitespace().collect::<String>().replacen("{}", "", 1));
}

#[test]
fn variables_come_from_the_folders_files_then_from_validation_then_from_their_names() {
    let main = "variable \"size\" {}\nvariable \"region\" {}\nprovider \"aws\" { region = var.region }\nvariable \"azs\" { type = list(string) }\n\
                variable \"tier\" {\nvalidation { condition = contains([\"gold\", \"tin\"], var.tier) }\n}\n";
    let (_, code) = fitted(&[
        ("main.tf", main),
        ("env/prod.tfvars", "size = 9\nregion = \"us-west-2\""),
        ("env/dev.tfvars", "size = 2\nregion = \"eu-west-2\""),
    ]);
    assert!(
        code.contains(
            r#"{"size":2,"region":"eu-west-2","azs":["eu-west-2a","eu-west-2b","eu-west-2c"],"tier":"gold"}"#
        ),
        "{code}"
    );
}

#[test]
fn the_file_that_the_required_values_come_from_holds_as_a_whole_unless_it_is_an_example() {
    let main = "variable \"size\" {}\nvariable \"peer\" { default = \"\" }\nvariable \"tier\" { default = \"tin\" }\n";
    let with = |file| fitted(&[("main.tf", main), (file, "size = 2\npeer = \"b\"\ntier = \"gold\"")]).0;
    let all = [(Variable, "var.size"), (Variable, "var.peer"), (Variable, "var.tier")];
    assert_eq!(assumed(&with("dev.tfvars")), all);
    assert_eq!(assumed(&with("terraform.tfvars.example")), all[..2]);
}

#[test]
fn a_reference_in_a_key_is_led_to_its_stand_in_and_an_origin_gets_a_host() {
    let main = r#"data "aws_eks_cluster" "a" { name = "a" }
        variable "kibana_endpoint" {}
        resource "aws_cloudfront_distribution" "a" {
          origin { domain_name = var.kibana_endpoint }
          tags = { "${data.aws_eks_cluster.a.version}:sub" = 1, b = 2 }
        }"#;
    let (_, code) = fitted(&[("main.tf", main)]);
    assert!(code.contains(r#"{"${local.chaos_data_aws_eks_cluster_a.version}:sub"=1,b=2}"#), "{code}");
    assert!(code.contains(r#""kibana_endpoint":"stand-in.test""#), "{code}");
}

#[test]
fn a_lookup_by_a_modules_output_needs_a_stand_in_only_if_that_module_makes_nothing() {
    let main = r#"module "settings" { source = "./settings" }
        module "network" { source = "./network" }
        data "aws_subnets" "shared" { tags = module.settings.tags }
        data "aws_subnets" "own" { tags = module.network.tags }"#;
    let settings = "output \"tags\" { value = { tier = \"a\" } }\n";
    let network = format!("{settings}resource \"aws_vpc\" \"a\" {{}}\n");
    let (fitted, _) = fitted(&[("main.tf", main), ("settings/main.tf", settings), ("network/main.tf", &network)]);
    assert_eq!(assumed(&fitted), [(StandIn, "data.aws_subnets.shared")]);
}

#[test]
fn a_move_to_what_is_left_out_keeps_its_addresses() {
    let main = "resource \"github_team\" \"b\" {}\nmoved {\nfrom = github_team.a\nto = github_team.b\n}\n";
    let (_, code) = fitted(&[("main.tf", main)]);
    assert!(code.contains("moved{from=github_team.ato=github_team.b}"), "{code}");
}

#[test]
fn remote_state_gets_the_outputs_that_are_used_and_they_name_one_network() {
    let main = "data \"terraform_remote_state\" \"net\" { backend = \"s3\" }\nlocals { net = data.terraform_remote_state.net.outputs }\n\
                output \"a\" { value = \"${local.net.vpc_id} ${local.net[\"private_subnet_ids\"][1]}\" }\n";
    let (fitted, code) = fitted(&[("main.tf", main)]);
    assert_eq!(assumed(&fitted), [(RemoteState, "data.terraform_remote_state.net")]);
    assert!(
        code.contains(r#""vpc_id"=data.aws_vpc.chaos_stand_in.id"#) && code.contains("chaos_stand_in[2].id]"),
        "{code}"
    );
    assert_eq!(
        fitted.stand_ins.iter().filter(|own| own.action == "CreateSubnet" && own.params["VpcId"] == "$vpc").count(),
        3
    );
}

#[test]
fn other_systems_unknown_types_and_side_effects_are_left_out_and_said() {
    let main = "terraform {\nrequired_providers {\ngithub = { source = \"integrations/github\" }\n}\n}\nprovider \"github\" {}\n\
                resource \"github_repository\" \"app\" { count = 2 }\nresource \"aws_braket_job\" \"a\" {}\n\
                resource \"aws_braket_job\" \"off\" { count = 0 }\nresource \"aws_route\" \"r\" { gateway_id = aws_braket_job.a.id }\n\
                resource \"aws_sqs_queue\" \"q\" {\nname = github_repository.app[0].name\nprovisioner \"local-exec\" { command = \"deploy\" }\n}\n";
    let (fitted, code) = fitted(&[("main.tf", main)]);
    let addresses = ["github_repository.app", "aws_braket_job.a", "aws_route.r", "aws_sqs_queue.q"];
    assert_eq!(assumed(&fitted), addresses.map(|address| (LeftOut, address)));
    assert!(code.contains("name=local.chaos_github_repository_app[0].name"), "{code}");
    assert!(!code.contains("deploy") && !code.contains("integrations/"), "{code}");
}

#[test]
fn what_a_generator_would_have_declared_is_declared() {
    let (fitted, code) = fitted(&[(
        "main.tf",
        "resource \"aws_sqs_queue\" \"q\" {\nprovider = aws.eu_west_3\ntags = var.core_tags\n}\n",
    )]);
    assert_eq!(assumed(&fitted), [(Variable, "var.core_tags")]);
    assert!(code.contains(r#"alias="eu_west_3"region="eu-west-3""#) && code.contains(r#"{"core_tags":{}}"#), "{code}");
}

#[test]
fn a_value_that_is_given_where_a_list_belongs_is_a_list() {
    let (_, code) = fitted(&[(
        "main.tf",
        "variable \"stage\" {}\ndata \"aws_iam_policy_document\" \"p\" {\nstatement { resources = var.stage }\n}\n",
    )]);
    assert!(code.contains(r#"{"stage":["dev"]}"#), "{code}");
}

#[test]
fn deletion_protection_is_left_off() {
    let (fitted, code) =
        fitted(&[("main.tf", "resource \"aws_dynamodb_table\" \"t\" {\ndeletion_protection_enabled = true\n}\n")]);
    assert_eq!((assumed(&fitted), code.contains("protection")), (vec![(LeftOut, "aws_dynamodb_table.t")], false));
}

#[test]
fn a_delete_that_needs_a_device_is_left_off() {
    let main =
        "resource \"aws_s3_bucket_versioning\" \"a\" {\nversioning_configuration {\nmfa_delete = \"Enabled\"\n}\n}\n";
    let (fitted, code) = fitted(&[("main.tf", main)]);
    assert_eq!((assumed(&fitted), code.contains("mfa")), (vec![(LeftOut, "aws_s3_bucket_versioning.a")], false));
}

#[test]
fn the_stand_in_bucket_keeps_versions_only_for_a_program_that_replicates() {
    let calls = |kind: &str| {
        let main = format!("variable \"bucket_arn\" {{}}\nresource \"{kind}\" \"a\" {{ target = var.bucket_arn }}");
        fitted(&[("main.tf", &main)]).0.stand_ins.iter().map(|own| own.action).collect_vec()
    };
    assert_eq!(calls("aws_s3_bucket_replication_configuration"), ["s3:CreateBucket", "s3:PutBucketVersioning"]);
    assert_eq!(calls("aws_s3_bucket_policy"), ["s3:CreateBucket"]);
}

#[test]
fn a_stand_in_has_the_attributes_that_loops_over_it_use() {
    let main = "resource \"aws_braket_job\" \"a\" { for_each = toset([\"x\"]) }
                output \"a\" { value = { for key, job in aws_braket_job.a : key => job.queue_position } }
                resource \"aws_sqs_queue\" \"q\" {\nfor_each = aws_braket_job.a\nname = each.value.device\n}\n";
    let (_, code) = fitted(&[("main.tf", main)]);
    assert!(code.contains("\"queue_position\"=") && code.contains("\"device\"="), "{code}");
}

#[test]
fn a_package_that_has_not_been_built_is_an_empty_archive() {
    let function = |name: &str| {
        format!(
            "resource \"aws_lambda_function\" \"{name}\" {{\nfilename = \"${{path.module}}/{name}.zip\"\nsource_code_hash = filemd5(\"{name}.zip\")\n}}\n"
        )
    };
    let (fitted, code) = fitted(&[("main.tf", &(function("built") + &function("unbuilt"))), ("built.zip", "")]);
    assert_eq!(assumed(&fitted), [(AssumptionKind::StandIn, "aws_lambda_function.unbuilt")]);
    assert!(code.contains("chaos-stand-in.zip") && code.matches("filemd5").count() == 1, "{code}");
}

#[test]
fn a_rest_api_gets_the_accounts_logging_role_unless_the_folder_sets_it() {
    let stage = "resource \"aws_api_gateway_stage\" \"live\" {}\n";
    let (needing, _) = fitted(&[("main.tf", stage)]);
    assert_eq!(assumed(&needing), [(AssumptionKind::StandIn, "aws_api_gateway_stage.live")]);
    assert_eq!(needing.stand_ins.last().unwrap().action, "apigateway:UpdateAccount");
    let (setting, _) = fitted(&[("main.tf", stage), ("account.tf", "resource \"aws_api_gateway_account\" \"own\" {}")]);
    assert_eq!((assumed(&setting), setting.stand_ins.len()), (vec![], 0));
}

#[test]
fn a_guess_has_the_form_that_a_module_and_its_resources_ask_of_it() {
    let main =
        "data \"terraform_remote_state\" \"a\" {}\nlocals { all = { app = data.terraform_remote_state.a.outputs.app } }
                module \"m\" {\nsource = \"./m\"\nsettings = local.all.app\n}\n";
    let module = "variable \"settings\" {\ntype = object({\non = bool # a comment\ntold = string\nsize = optional(number)\n})\n}
                  resource \"aws_cloudwatch_metric_alarm\" \"a\" {\nalarm_actions = [var.settings.told]\nperiod = try(var.settings.period, 1)\n}\n";
    let (_, code) = fitted(&[("main.tf", main), ("m/main.tf", module)]);
    assert!(
        code.contains(r#"{"app"={"on"=false,"told"="arn:aws:sns:us-east-1:123456789012:chaos-stand-in-topic"}}"#),
        "{code}"
    );
}

#[test]
fn a_map_gets_only_the_keys_that_are_asked_for() {
    let main = "variable \"jobs\" { type = map(object({ on = bool })) }\nvariable \"sizes\" { type = map(number) }
                resource \"aws_subnet\" \"a\" {\nfor_each = var.jobs\nx = each.value.on ? var.sizes[\"small\"] : 0\n}\n";
    let (_, code) = fitted(&[("main.tf", main)]);
    assert!(code.contains(r#"{"jobs":{},"sizes":{"small":1}}"#), "{code}");
}

#[test]
fn stand_ins_are_made_and_found_in_the_region_of_the_provider_that_needs_them() {
    let main = "provider \"aws\" {\nalias = \"far\"\nregion = \"ap-south-1\"\nuse_fips_endpoint = true\n}
                resource \"aws_subnet\" \"a\" { availability_zone = \"eu-west-2a\" }
                resource \"aws_route_table\" \"a\" {\nprovider = aws.far\nvpc_id = \"vpc-0123abcd\"\n}\n";
    let (fitted, code) = fitted(&[("main.tf", main)]);
    let networks = fitted.stand_ins.iter().filter(|own| own.action == "CreateVpc");
    assert_eq!(networks.map(|own| &own.region).collect_vec(), ["eu-west-2", "ap-south-1"]);
    assert!(
        code.contains(r#""chaos_stand_in_far"{provider=aws.far"#) && code.contains(r#""aws"{region="eu-west-2"}"#),
        "{code}"
    );
    assert!(!code.contains("fips"), "{code}");
}

#[test]
fn a_resource_that_is_left_out_has_what_it_is_given() {
    let main =
        "resource \"aws_braket_job\" \"a\" { engine = \"own\" }\noutput \"a\" { value = aws_braket_job.a.engine }\n";
    assert!(fitted(&[("main.tf", main)]).1.contains(r#""engine"=try(("own")"#));
}

fn guess(main: &str, address: &str) -> String {
    fitted(&[("main.tf", main)]).0.values[address].to_string()
}

#[test]
fn a_splat_does_not_make_a_list_of_an_attribute() {
    let main = r#"data "aws_braket_device" "many" { count = 2 }
        data "aws_braket_device" "one" {}
        output "a" { value = [element(data.aws_braket_device.many[*].region, 0), tolist(data.aws_braket_device.many.*.az)[0]] }
        output "b" { value = join("", data.aws_braket_device.one[*].region) }"#;
    let values = fitted(&[("main.tf", main)]).0.values;
    let (many, one) = (&values["data.aws_braket_device.many"], &values["data.aws_braket_device.one"]);
    assert_eq!([&many["region"], &many["az"], &one["region"]], ["us-east-1", "us-east-1a", "us-east-1"]);
}

#[test]
fn subnets_that_a_program_tells_apart_are_different_ones() {
    let numbers = |name: &str, used: &str| {
        let guess = guess(
            &format!("variable \"{name}\" {{}}\nresource \"aws_lb\" \"a\" {{ subnets = {used} }}"),
            &format!("var.{name}"),
        );
        guess.split("stand_in[").skip(1).map(|rest| &rest[..1]).join("")
    };
    for (name, number) in
        [("subnet_a", "0"), ("subnet_id_2", "1"), ("private_subnet_1c_id", "2"), ("public_subnet2", "4")]
    {
        assert_eq!(numbers(name, &format!("[var.{name}]")), number, "{name}");
    }
    assert_eq!(numbers("network", "var.network.public"), "345");
    assert_eq!(numbers("listed", "split(\",\", var.listed)"), "012");
}

#[test]
fn a_role_is_a_name_for_iam_and_an_arn_for_others() {
    let role = |kind| {
        guess(&format!("variable \"worker\" {{}}\nresource \"{kind}\" \"a\" {{ role = var.worker }}"), "var.worker")
    };
    assert_eq!(role("aws_iam_role_policy_attachment"), "\"chaos-stand-in-role\"");
    assert_eq!(role("aws_lambda_function"), "\"arn:aws:iam::123456789012:role/chaos-stand-in-role\"");
    assert_eq!(guess("variable \"WorkerRoleName\" {}", "var.WorkerRoleName"), "\"chaos-stand-in-role\"");
}

#[test]
fn a_service_that_echoes_the_callers_address_gives_one() {
    let main = "data \"http\" \"me\" { url = \"https://checkip.example\" }\noutput \"a\" { value = data.http.me.response_body }";
    assert!(guess(main, "data.http.me").contains("\"response_body\":\"203.0.113.10\""));
}

#[test]
fn names_that_come_from_for_each_are_the_programs_own() {
    let main = "resource \"aws_iam_user\" \"a\" {\nfor_each = toset([\"ada\"])\nname = each.key\n}";
    assert_eq!(fitted(&[("main.tf", main)]).0.own_names, [("iam_user".into(), "ada".into())]);
}

#[test]
fn nothing_is_said_of_a_protection_that_is_not_set_or_a_resource_that_is_not_made() {
    let main = "variable \"on\" { default = null }\nvariable \"names\" { default = [] }
        resource \"aws_lb\" \"a\" { enable_deletion_protection = var.on }
        resource \"aws_braket_job\" \"b\" {\ncount = max(length(var.names), 0)\ndeletion_protection = true\n}";
    assert_eq!(assumed(&fitted(&[("main.tf", main)]).0), []);
}

#[test]
fn the_lowest_major_version_is_the_highest_floor_of_any_module() {
    let requires =
        |version| format!("terraform {{\nrequired_providers {{\naws = {{ version = \"{version}\" }}\n}}\n}}\n");
    let main = requires(">= 4.0, < 7") + "module \"m\" { source = \"./m\" }";
    assert_eq!(fitted(&[("main.tf", &main), ("m/main.tf", &requires("~> 5.3"))]).0.lowest_major, 5);
}

#[test]
fn an_empty_object_in_a_file_is_a_placeholder() {
    let main = "variable \"login\" { type = object({ region = string }) }";
    let (fitted, _) = fitted(&[("main.tf", main), ("dev.tfvars", "login = {}")]);
    assert_eq!(fitted.values["var.login"]["region"], "us-east-1");
}

#[test]
fn the_quotas_that_may_be_raised_exist() {
    let declared = chaos_aws_services::services::ALL.iter().flat_map(|own| own.quotas).map(|own| own.name);
    let known = declared.chain(chaos_aws_services::ec2::quota_names()).collect_vec();
    assert_eq!(history::RAISED.iter().map(|own| own.1).find(|name| !known.contains(name)), None);
}
