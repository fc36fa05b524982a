//! How a person imports or deletes a resource, with Terraform and the AWS CLI.

use chaos_aws_services::catalogue::Target;
use chaos_aws_services::store::fitted;
use chaos_aws_services::{ec2, services};
use chaos_aws_wire::Service;
use chaos_core::cloud::{Handling, Resource};
use chaos_core::text::plain;
use serde_json::{Value, json};

use crate::Aws;

/// Kinds that Terraform imports by ARN, by how their names start.
#[rustfmt::skip]
const BY_ARN: &[&str] = &[
    "acm_", "ecs_task_definition", "iam_openid", "iam_policy", "iam_saml", "iam_service_linked", "lambda_code_signing",
    "lambda_layer", "lb", "secretsmanager_", "sfn_", "sns_topic",
];

/// `DBInstanceIdentifier` is `db-instance-identifier`.
fn dashed(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let starts_word = |at: usize| {
        let follows_small = !letters[at - 1].is_uppercase();
        letters[at].is_uppercase() && (follows_small || letters.get(at + 1).is_some_and(|next| next.is_lowercase()))
    };
    let letter =
        |at: usize| format!("{}{}", if at > 0 && starts_word(at) { "-" } else { "" }, letters[at].to_lowercase());
    (0..letters.len()).map(letter).collect()
}

fn command((service, action): (&str, &str), region: &str, input: &Value) -> Vec<String> {
    let service = if service == "s3" { "s3api" } else { service };
    let mut words = vec!["aws".into(), service.into(), dashed(action), "--region".into(), region.into()];
    for (member, value) in input.as_object().into_iter().flatten() {
        // On EC2's wire a list is named in the singular.
        let flag = dashed(member) + if service == "ec2" && value.is_array() { "s" } else { "" };
        match value {
            Value::Bool(is_on) => words.push(format!("--{}{flag}", if *is_on { "" } else { "no-" })),
            other => words.extend([format!("--{flag}"), plain(other)]),
        }
    }
    words
}

impl Aws {
    pub(crate) fn handling_of(&self, lost: &Resource) -> Option<Handling> {
        let (id, place) = (lost.id(), &self.place(&lost.handle.region));
        let Some(kind) = services::kind_named(&lost.handle.kind) else {
            let kind = ec2::kinds::Kind::named(&lost.handle.kind).filter(|kind| kind.is_taggable())?;
            let usual = if kind.name == "eip" { "ReleaseAddress".into() } else { format!("Delete{}", kind.stem) };
            let delete = kind.delete.map(|delete| delete(lost));
            let delete = delete.unwrap_or((&usual, json!({kind.id_param: id})));
            let calls = [vec![(kind.describe, json!({}))], (kind.detach)(lost), vec![delete]].concat();
            let commands = calls.iter().map(|(action, input)| command(("ec2", action), &place.region, input)).collect();
            return Some(Handling {
                import: Some(lost.detail["keyName"].as_str().filter(|_| kind.name == "key_pair").unwrap_or(id).into()),
                commands,
            });
        };
        let target = Target { kind, id, place, description: &lost.detail };
        let call = |action, input| {
            let (service, action) = kind.qualified(action);
            let shape = Service::named(service)?.operation(action)?.input().ok()?;
            Some(command((service, action), &place.region, &fitted(shape, input)))
        };
        let list = call(kind.list.action, (kind.list.input)(place)).filter(|_| kind.list.within.is_none());
        let delete = call(kind.delete.actions[0], kind.delete.input.unwrap_or(kind.id.input)(&target));
        let import = match kind.name {
            "sqs_queue" => plain(&target.input()["QueueUrl"]),
            "cloudwatch_event_rule" if !id.contains('/') => format!("default/{id}"),
            name if BY_ARN.iter().any(|start| name.starts_with(start)) => target.arn(),
            _ => id.into(),
        };
        Some(Handling { import: Some(import), commands: list.into_iter().chain(delete).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_written_as_the_cli_spells_it() {
        let input = json!({"DBInstanceIdentifier": "app", "SkipFinalSnapshot": true, "force": false});
        assert_eq!(
            command(("rds", "DeleteDBInstance"), "eu-west-1", &input).join(" "),
            "aws rds delete-db-instance --region eu-west-1 --db-instance-identifier app --skip-final-snapshot --no-force"
        );
        let terminate = command(("ec2", "TerminateInstances"), "eu-west-1", &json!({"InstanceId": ["i-1"]}));
        assert_eq!(terminate[5..], ["--instance-ids", r#"["i-1"]"#]);
    }
}
