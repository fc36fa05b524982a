//! Bare folders, with no suite and no flag.

use itertools::Itertools;

use crate::support::*;

#[test]
fn a_teams_folder_is_fitted_passes_and_is_unchanged() {
    if has(&["terraform"]) {
        let (sandbox, team) = (Sandbox::new(), repo("tests/fixtures/team"));
        let before = files(&team);
        assert_eq!(sandbox.results(&format!("run {team}/live/app"), 0)[0]["status"], "passed");
        let result = sandbox.json("out/result.json");
        let kinds = result["assumptions"].as_array().unwrap().iter().map(|own| own["kind"].as_str().unwrap()).dedup();
        assert_eq!(kinds.collect_vec(), ["left_out", "stand_in", "remote_state", "variable", "account"]);
        assert!(sandbox.read("out/junit.xml").contains("github_repository.app"));
        assert_eq!(files(&team), before);
        sandbox.chaos(&format!("run {team}")).is(2, &format!("programs in it:\n  chaos run {team}/live/app\n"));
    }
}

#[test]
fn what_cannot_be_fitted_is_an_error_with_its_place() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        sandbox.write("app/main.tf", "variable \"file\" {}\noutput \"a\" { value = local.rendered_elsewhere }\n");
        sandbox.chaos("run app").is(3, "main.tf:2").is(3, "could not supply all that the program needs");
    }
}

#[test]
fn a_change_is_tested_as_an_upgrade_and_a_leak_names_its_line() {
    if !has(&["terraform", "git"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let git =
        |line: &str| Ended::of(sandbox.program("git").args(line.split(' ')).spawn().unwrap()).is(0, "").text.clone();
    let group = |days: u32, creates_first: bool| {
        let lifecycle = if creates_first { "lifecycle { create_before_destroy = true }" } else { "" };
        format!(
            "\nresource \"aws_cloudwatch_log_group\" \"jobs\" {{\nname = \"jobs\"\nretention_in_days = {days}\n{lifecycle}\n}}\n"
        )
    };
    sandbox.write("app/main.tf", group(1, false));
    sandbox.commit("app");
    sandbox.write("app/main.tf", group(3, false));
    let status = git("status --porcelain app");
    let upgrade = sandbox.results("run app --since HEAD", 0)[0]["steps"][1].clone();
    assert!(upgrade["resources"].as_array().unwrap().iter().any(|own| own["action"] == "update"), "{upgrade}");
    assert_eq!(git("status --porcelain app"), status);
    sandbox.chaos("run app --since nowhere").is(3, "cannot read `nowhere`");

    sandbox.write("app/main.tf", group(3, true).replace("name =", "log_group_class = \"INFREQUENT_ACCESS\"\nname ="));
    sandbox.chaos("run app --since HEAD").is(1, "ResourceAlreadyExistsException");

    let lost = "{do: create, faults: [{call: CreateLogGroup, inject: drop_reply}], expect: {outcome: failure}}";
    sandbox.write("suite.yaml", format!("program: {{terraform: app}}\nscenarios: [{{name: s, steps: [{lost}]}}]"));
    sandbox.chaos("run suite.yaml --out out").is(1, "it comes from aws_cloudwatch_log_group.jobs (main.tf:2)");
    let finding = sandbox.json("out/result.json")["scenarios"][0]["findings"][0].clone();
    assert_eq!([&finding["code"], &finding["blame"]], ["orphan-after-lost-reply", "api"]);
    assert_eq!(finding["remedy"]["commands"][0], "terraform import aws_cloudwatch_log_group.jobs jobs");
    let place = &sandbox.json("out/findings.sarif")["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["region"]["startLine"], 2);
    sandbox.chaos("explain orphan-after-lost-reply").is(0, "What to do");
    sandbox.chaos("explain orphan").is(2, "the codes are twin-after-lost-reply");
}

#[test]
fn folders_with_the_habits_of_real_teams_pass_with_no_flag_and_are_unchanged() {
    if !has(&["terraform", "terragrunt"]) {
        return;
    }
    // A copy, since a unit takes its whole repository along.
    let sandbox = Sandbox::new();
    Ended::of(sandbox.program("cp").args(["-R", &repo("tests/fixtures/habits"), "."]).spawn().unwrap()).is(0, "");
    let before = files(sandbox.path("habits"));
    let names = std::fs::read_dir(sandbox.path("habits")).unwrap().map(|entry| entry.unwrap().file_name());
    let roots = names.filter(|name| name != "common").map(|name| format!("habits/{}", name.display()));
    let scenarios =
        sandbox.results(&format!("run {}", roots.sorted().join(" ").replace("terragrunt", "terragrunt/app")), 0);
    assert!(scenarios.len() == 15 && scenarios.iter().all(|own| own["steps"][0]["resources"].is_array()));
    assert_eq!(files(sandbox.path("habits")), before);
}

#[test]
fn a_folder_that_is_given_feeds_remote_state() {
    if !has(&["terraform"]) {
        return;
    }
    let network = "resource \"aws_vpc\" \"a\" { cidr_block = \"10.8.0.0/16\" }
        resource \"aws_subnet\" \"a\" {\n vpc_id = aws_vpc.a.id\n cidr_block = aws_vpc.a.cidr_block\n}
        output \"vpc_id\" { value = aws_vpc.a.id }\noutput \"private_subnet_ids\" { value = [aws_subnet.a.id] }";
    let once = "{call: CreateSecurityGroup, where: {VpcId: '${network.vpc_id}'}, inject: throttle}";
    let sandbox = Sandbox::with_suite(&format!(
        "given: {{network: {{terraform: network}}}}\nprogram: {{terraform: {{dir: {}, fit: true}}}}
scenarios: [{{name: s, steps: [{{do: create, faults: [{once}]}}, {{do: check, count: {{vpc: 1}}}}]}}]",
        repo("tests/fixtures/habits/remote-state")
    ));
    sandbox.write("network/main.tf", network);
    assert_eq!(sandbox.results("run suite.yaml", 0)[0]["swept"].as_array().unwrap().len(), 2);
}

#[test]
fn init_writes_the_assumptions_and_an_edited_one_holds_in_the_named_account() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        "variable \"stage\" {}\ndata \"aws_ssm_parameter\" \"team\" { name = \"/team\" }\ndata \"aws_caller_identity\" \"a\" {}
        resource \"aws_cloudwatch_log_group\" \"a\" {
          name = \"${var.stage}-${data.aws_ssm_parameter.team.insecure_value}-${data.aws_caller_identity.a.account_id}\"\n}",
    );
    sandbox.chaos("init").is(0, "");
    let team = regex::Regex::new(r#""insecure_value":"\w+""#).unwrap();
    let edited = team
        .replace(&sandbox.read("chaos.yaml"), r#""insecure_value":"blue""#)
        .replace(r#""var.stage": "dev""#, r#""var.stage": "qa""#);
    sandbox.write("chaos.yaml", edited);
    sandbox.results("run chaos.yaml --scenario create* --account 444455556666", 0);
    assert!(
        files(sandbox.path("out")).values().any(|file| String::from_utf8_lossy(file).contains("qa-blue-444455556666"))
    );
}

#[test]
fn what_fails_for_a_guess_is_fitted_again_and_the_programs_own_fault_is_not() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let main = r#"variable "mode" {}
        locals { size = { small = 1, large = 30 }[var.mode] }
        resource "aws_cloudwatch_log_group" "a" { retention_in_days = local.size }
        resource "aws_key_pair" "a" { public_key = file("~/.ssh/not-there.pub") }
        resource "aws_ssm_parameter" "a" {
          name  = "a"
          value = "a"
          type  = var.mode
        }
        "#;
    sandbox.write("app/main.tf", main);
    let made = sandbox.results("run app", 0)[0]["steps"][0]["resources"].as_array().unwrap().len();
    let assumed = sandbox.json("out/result.json")["assumptions"].clone();
    let left_out = assumed.as_array().unwrap().iter().filter(|own| own["kind"] == "left_out");
    assert_eq!(
        (made, left_out.map(|own| own["address"].as_str()).collect_vec()),
        (2, vec![Some("aws_ssm_parameter.a")])
    );

    let twice =
        ["b", "c"].map(|name| format!("resource \"aws_cloudwatch_log_group\" \"{name}\" {{ name = \"same\" }}\n"));
    sandbox.write("app/twice.tf", twice.concat());
    sandbox.chaos("run app").is(1, "ResourceAlreadyExistsException");
}

#[test]
fn what_a_folder_only_names_or_has_not_built_leaves_no_resource_out() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/core/main.tf",
        r#"data "terraform_remote_state" "core" { backend = "s3" }
        output "all" { value = data.terraform_remote_state.core.outputs }"#,
    );
    let main = r#"module "core" { source = "./core" }
        variable "boundary" {}
        provider "aws" {
          default_tags { tags = module.core.all.tags }
        }
        resource "aws_security_group" "a" { vpc_id = module.core.all.vpc_id }
        resource "aws_sns_topic" "a" { sqs_failure_feedback_role_arn = "${var.boundary}!" }
        resource "aws_s3_bucket" "a" { bucket = "releases" }
        resource "aws_s3_object" "a" {
          bucket = aws_s3_bucket.a.id
          key    = "app.zip"
          source = "build/app.zip"
          etag   = filemd5("build/app.zip")
        }
        resource "aws_rds_cluster" "a" {
          engine                      = "aurora-postgresql"
          master_username             = "app"
          manage_master_user_password = true
          db_subnet_group_name        = "shared"
          skip_final_snapshot         = true
        }
        resource "aws_rds_cluster_instance" "a" {
          cluster_identifier   = aws_rds_cluster.a.id
          engine               = "aurora-postgresql"
          instance_class       = "db.t4g.medium"
          db_subnet_group_name = "shared"
        }
        resource "aws_iam_role" "a" { assume_role_policy = module.core.all.task_policy }
        "#;
    sandbox.write("app/main.tf", main);
    assert_eq!(sandbox.results("run app", 0)[0]["steps"][0]["resources"].as_array().unwrap().len(), 7);
}

#[test]
fn drift_names_the_argument_that_never_settles() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        sandbox.write("app/main.tf", r#"resource "aws_sns_topic" "a" { display_name = uuid() }"#);
        sandbox.chaos("run app").is(1, "what differs is display_name;");
    }
}

#[test]
fn drift_names_two_resources_that_are_one_in_the_cloud() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        let alarm = |name: &str, more: &str| {
            format!(
                r#"resource "aws_cloudwatch_metric_alarm" "{name}" {{
                  alarm_name          = "busy"
                  comparison_operator = "GreaterThanThreshold"
                  evaluation_periods  = 1
                  metric_name         = "{name}"
                  namespace           = "app"
                  period              = 60
                  statistic           = "Sum"
                  {more}
                }}
                "#
            )
        };
        let second = alarm("second", "depends_on = [aws_cloudwatch_metric_alarm.first]");
        sandbox.write("app/main.tf", alarm("first", "") + &second);
        let said = "aws_cloudwatch_metric_alarm.first has the same id as aws_cloudwatch_metric_alarm.second";
        sandbox.chaos("run app").is(1, said);
    }
}

#[test]
fn a_null_default_that_cannot_serve_is_guessed_and_another_companys_service_is_left_out() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/main.tf",
        r#"variable "enabled" {
          type    = bool
          default = null
        }
        resource "aws_vpc" "a" {
          count      = var.enabled ? 1 : 0
          cidr_block = "10.1.0.0/16"
        }
        resource "aws_vpc_endpoint" "vendor" {
          vpc_id            = aws_vpc.a[0].id
          vpc_endpoint_type = "Interface"
          service_name      = "com.amazonaws.vpce.us-east-1.vpce-svc-0123456789abcdef0"
        }"#,
    );
    let ended = sandbox.chaos("run app");
    ended.is(0, "var.enabled (main.tf:1): it is taken to be true");
    ended.is(0, "aws_vpc_endpoint.vendor (main.tf:9): it cannot be fitted");

    let elsewhere = sandbox.read("app/main.tf").replace("vpce.us-east-1.vpce-svc-0123456789abcdef0", "us-west-2.sqs");
    sandbox.write("app/main.tf", elsewhere);
    sandbox.chaos("run app").is(1, "InvalidServiceName");
}

#[test]
fn a_vpcs_ipv6_range_and_an_endpoints_group_are_judged() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/main.tf",
        r#"resource "aws_vpc" "a" {
          cidr_block = "10.1.0.0/16"
          lifecycle { ignore_changes = [assign_generated_ipv6_cidr_block] }
        }
        resource "aws_vpc_ipv6_cidr_block_association" "a" {
          vpc_id                           = aws_vpc.a.id
          assign_generated_ipv6_cidr_block = true
        }
        resource "aws_security_group" "a" { vpc_id = aws_vpc.a.id }
        resource "aws_vpc_endpoint" "a" {
          vpc_id            = aws_vpc.a.id
          vpc_endpoint_type = "Interface"
          service_name      = "com.amazonaws.us-east-1.sqs"
        }
        resource "aws_vpc_endpoint_security_group_association" "a" {
          vpc_endpoint_id             = aws_vpc_endpoint.a.id
          security_group_id           = aws_security_group.a.id
          replace_default_association = true
        }"#,
    );
    let made = sandbox.results("run app", 0)[0]["steps"][0]["resources"].as_array().unwrap().len();
    assert_eq!(made, 5);
}

#[test]
fn an_older_providers_try_at_a_deleted_balancers_interfaces_is_no_finding() {
    if has(&["terraform"]) {
        let sandbox = Sandbox::new();
        sandbox.write("app/main.tf", "variable \"subnets\" {}\nresource \"aws_lb\" \"a\" { subnets = var.subnets }\n");
        sandbox.results("run app --provider 4.67.0", 0);
        let journal =
            std::fs::read_to_string(sandbox.path("out/scenarios/001-clean-run-terraform-4-67-0/journal.jsonl"));
        assert!(journal.unwrap().contains("DetachNetworkInterface"));
    }
}

#[test]
fn a_change_of_a_vpcs_range_is_found_stuck_as_an_upgrade() {
    if !has(&["terraform", "git"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let network = "resource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }
        resource \"aws_internet_gateway\" \"a\" { vpc_id = aws_vpc.a.id }\n";
    sandbox.write("app/main.tf", network);
    sandbox.commit("app");
    sandbox.write("app/main.tf", network.replace("10.0.", "10.1."));
    let finding = sandbox.results("run app --since HEAD", 1)[0]["findings"][0].clone();
    assert_eq!([&finding["code"], &finding["address"]], ["replaced-in-wrong-order", "aws_vpc.a"]);
}

#[test]
fn a_type_that_chaos_lacks_is_said_to_be_left_out_only_where_the_program_would_make_one() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let stream = "variable \"names\" {}\nresource \"aws_kinesis_stream\" \"a\" {
        count = length([for name in var.names : name if name != \"\"])\nname = \"a\"\n}\n";
    let call = |name, names| format!("module \"{name}\" {{\nsource = \"./stream\"\nnames = {names}\n}}\n");
    sandbox.write("app/stream/main.tf", stream);
    sandbox.write("app/main.tf", call("off", "[\"\"]") + &call("on", "[\"a\"]"));
    sandbox.results("run app --repeat 2 --jobs 1", 0);
    let assumptions = sandbox.json("out/result.json")["assumptions"].clone();
    let addresses = assumptions.as_array().unwrap().iter().map(|own| &own["address"]).collect_vec();
    assert_eq!(addresses, ["module.on.aws_kinesis_stream.a"]);
}

#[test]
fn an_old_example_with_placeholders_and_unset_names_runs() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/main.tf",
        r#"variable "logs_bucket" {}
        variable "cluster" { default = null }
        resource "aws_s3_bucket" "logs" { bucket = var.logs_bucket }
        resource "aws_eip" "old" { vpc = true }
        resource "aws_ecs_cluster" "unnamed" { name = var.cluster }
        resource "aws_security_group" "app" { vpc_id = "vpc-XXXXXXXXX" }
        resource "terraform_data" "deploy" {
          triggers_replace = timestamp()
          provisioner "local-exec" { command = "false" }
        }
        resource "aws_route_table" "app" { vpc_id = "<your-vpc-id>" }
        output "password" { value = sensitive("hunter2-hunter2") }"#,
    );
    let made = sandbox.results("run app", 0)[0]["steps"][0]["resources"].clone();
    assert_eq!(made.as_array().unwrap().len(), 6, "{made}");
    assert!(sandbox.read("out/result.json").contains("it gets version 5 of the AWS provider"));
    sandbox.chaos("run app --provider 6.46.0").is(3, "Unsupported argument");
}

#[test]
fn what_could_not_be_made_anew_is_assumed_only_of_a_folder_that_has_been_applied() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/main.tf",
        r#"variable "suffix" {}
        resource "aws_s3_bucket" "old" { bucket = "old-${var.suffix}" }
        resource "aws_s3_bucket_acl" "old" {
          bucket = aws_s3_bucket.old.id
          acl    = "private"
        }
        resource "aws_route53_zone" "a" { name = "example.test" }
        resource "aws_route53_record" "servers" {
          zone_id = aws_route53_zone.a.id
          name    = "example.test"
          type    = "NS"
          ttl     = 60
          records = ["ns.example.test."]
        }
        resource "aws_eip" "many" { count = 6 }"#,
    );
    sandbox.chaos("run app").is(1, "AccessControlListNotSupported");

    sandbox.write("app/backend.tf", "terraform {\nbackend \"s3\" {}\n}\n");
    let ended = sandbox.chaos("run app");
    ended.is(0, "aws_s3_bucket_acl.old (main.tf:3)").is(0, "before April 2023").is(0, "it overwrites");
    ended.is(0, "sim.quotas.eip");

    // Here the bucket is opened, only too late.
    sandbox.write(
        "app/late.tf",
        r#"resource "time_sleep" "a" {
          create_duration = "5s"
          triggers        = { bucket = aws_s3_bucket.old.id }
        }
        resource "aws_s3_bucket_ownership_controls" "late" {
          bucket = time_sleep.a.triggers.bucket
          rule { object_ownership = "ObjectWriter" }
        }"#,
    );
    sandbox.chaos("run app").is(1, "AccessControlListNotSupported");
}

#[test]
fn an_applied_folder_gets_past_a_retired_runtime_and_instances_that_one_apply_cannot_count() {
    if !has(&["terraform"]) {
        return;
    }
    let function = r#"resource "aws_lambda_function" "old" {
          function_name = "old"
          role          = "arn:aws:iam::123456789012:role/shared"
          filename      = "old.zip"
          handler       = "main.handle"
          runtime       = "python3.6"
        }"#;
    let queues = r#"resource "aws_sqs_queue" "first" {}
        resource "aws_sqs_queue" "counted" { count = length(aws_sqs_queue.first.arn) > 0 ? 1 : 0 }
        resource "aws_sqs_queue" "keyed" { for_each = toset([aws_sqs_queue.first.arn]) }"#;
    for (main, exit_code, error, assumption) in [
        (function, 1, "no longer supported", "Lambda has retired its own"),
        (queues, 3, "Invalid count argument", "known only after an earlier apply"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("app/main.tf", main);
        sandbox.chaos("run app").is(exit_code, error);
        sandbox.write("app/backend.tf", "terraform {\nbackend \"s3\" {}\n}\n");
        sandbox.chaos("run app").is(0, assumption);
    }
}

#[test]
fn stand_ins_serve_several_zones_an_arm_instance_and_a_distribution_from_another_region() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/edge/main.tf",
        r#"provider "aws" { alias = "passed" }
        variable "certificate_arn" {}
        resource "aws_cloudfront_distribution" "a" {
          provider = aws.passed
          enabled  = true
          aliases  = ["www.example.test"]
          origin {
            domain_name = "site.s3.amazonaws.com"
            origin_id   = "a"
          }
          default_cache_behavior {
            allowed_methods        = ["GET", "HEAD"]
            cached_methods         = ["GET", "HEAD"]
            target_origin_id       = "a"
            viewer_protocol_policy = "allow-all"
            cache_policy_id        = "658327ea-f89d-4fab-a63d-7e88639e58f6"
          }
          restrictions {
            geo_restriction { restriction_type = "none" }
          }
          viewer_certificate {
            acm_certificate_arn = var.certificate_arn
            ssl_support_method  = "sni-only"
          }
        }"#,
    );
    sandbox.write(
        "app/main.tf",
        r#"variable "certificate_arn" {}
        module "edge" {
          source          = "./edge"
          providers       = { aws.passed = aws }
          certificate_arn = var.certificate_arn
        }
        data "aws_subnet" "public" {
          for_each = toset(["a", "b"])
          tags     = { Name = each.key }
        }
        resource "aws_default_subnet" "west" { availability_zone = "us-west-2d" }
        resource "aws_lb" "a" {
          subnets         = [for subnet in data.aws_subnet.public : subnet.id]
          ip_address_type = "dualstack"
          depends_on      = [data.aws_subnet.public["a"]]
        }
        resource "aws_launch_template" "a" {
          image_id = "ami-0123456789abcdef0"
          key_name = "team"
        }
        resource "aws_instance" "a" {
          instance_type = "t4g.small"
          subnet_id     = aws_default_subnet.west.id
          launch_template { id = aws_launch_template.a.id }
        }"#,
    );
    let made = sandbox.results("run app", 0)[0]["steps"][0]["resources"].clone();
    assert_eq!(made.as_array().unwrap().len(), 4, "{made}");
    assert!(!sandbox.read("out/result.json").contains("depends_on"));
}

#[test]
fn only_what_cannot_be_installed_gives_way_and_to_the_nearest_version() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/main.tf",
        r#"terraform {
          required_providers { aws = { source = "hashicorp/aws", version = "~> 3.0" } }
        }
        data "template_file" "a" { template = "a" }
        resource "random_pet" "a" {}
        resource "aws_vpc" "a" {
          cidr_block         = "10.0.0.0/16"
          enable_classiclink = null
          tags               = { Name = random_pet.a.id, Note = data.template_file.a.rendered }
        }"#,
    );
    let made = sandbox.results("run app", 0)[0]["steps"][0]["resources"].clone();
    assert_eq!(made.as_array().unwrap().len(), 2, "{made}");
    let result = sandbox.read("out/result.json");
    assert!(result.contains("the provider template cannot be installed") && result.contains("nearest major version"));
    assert!(!result.contains("since a later one fails"));
}

#[test]
fn the_guess_behind_an_error_is_shown_as_the_yaml_that_would_replace_it() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    // They are more than may be left out.
    let group =
        |number| format!("resource \"aws_security_group\" \"g{number}\" {{ vpc_id = \"vpc-${{var.network}}\" }}\n");
    sandbox.write(
        "app/main.tf",
        format!("variable \"team\" {{}}\nvariable \"network\" {{}}\n{}", (0..6).map(group).join("")),
    );
    let ended = sandbox.chaos("run app");
    ended.is(3, "assume:").is(3, "\"var.network\": \"x").is(3, "# main.tf:2");
    assert!(!ended.text.contains("\"var.team\""), "{}", ended.text);
}

#[test]
fn an_interface_with_further_addresses_shows_no_drift() {
    if !has(&["terraform"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "app/main.tf",
        r#"resource "aws_vpc" "a" {
          cidr_block                       = "10.0.0.0/16"
          assign_generated_ipv6_cidr_block = true
        }
        resource "aws_subnet" "a" {
          vpc_id          = aws_vpc.a.id
          cidr_block      = "10.0.0.0/24"
          ipv6_cidr_block = cidrsubnet(aws_vpc.a.ipv6_cidr_block, 8, 1)
        }
        resource "aws_network_interface" "a" {
          subnet_id          = aws_subnet.a.id
          private_ips        = ["10.0.0.5", "10.0.0.7"]
          ipv6_address_count = 2
        }"#,
    );
    sandbox.results("run app", 0);
    assert_eq!(sandbox.json("out/result.json")["assumptions"].as_array().map_or(0, Vec::len), 0);
}
