//! Launch configurations. They have no tags, and cannot be changed.

use super::*;

pub static KIND: Kind = Kind {
    name: "launch_configuration",
    service: "autoscaling",
    id: Id {
        named: Naming::At(&["LaunchConfigurationName", "LaunchConfigurationNames"]),
        of_reference: Some(|reference, place| name_in(reference, place, "launchConfiguration")),
        arn_at: Some(ARN),
        input: |it| json!({"LaunchConfigurationName": it.id}),
        stamp_at: Some(ARN),
        ..Id::NAME
    },
    create: Create { actions: &["CreateLaunchConfiguration"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "DescribeLaunchConfigurations",
        input: Some(|it| json!({"LaunchConfigurationNames": [it.id]})),
        at: "LaunchConfigurations",
        missing: MISSING,
        ..Read::PLAIN
    },
    list: List { action: "DescribeLaunchConfigurations", at: "LaunchConfigurations", ..List::PLAIN },
    uses: &[
        Use { kind: "iam_instance_profile", named: Naming::At(&["IamInstanceProfile"]) },
        Use { kind: "security_group", named: Naming::At(&["SecurityGroups"]) },
    ],
    delete: Delete { actions: &["DeleteLaunchConfiguration"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"LaunchConfigurationName": given.name, "ImageId": "ami-12345678", "InstanceType": "t3.micro"}),
    },
    embedded: Rules {
        make,
        delete,
        listed: |_, own, input| is_asked(input, "LaunchConfigurationNames", &own.id).then(|| own.fields.clone()),
        quota: Some(&QUOTA),
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const ARN: &str = "LaunchConfigurationARN";
const TAKEN: Refusal = Refusal {
    code: "AlreadyExists",
    message: "Launch Configuration by this name already exists - A launch configuration already exists with the name {id}",
};
const MISSING: Refusal =
    Refusal { code: INVALID, message: "Launch configuration name not found - Launch configuration {id} not found" };
pub static QUOTA: Quota = Quota {
    name: "launch_configuration",
    usual: 200,
    code: "LimitExceeded",
    message: "You may not create more than {limit} launch configurations.",
};

fn make(scene: &mut Scene, configuration: &mut Record, input: &Value) -> Outcome<()> {
    if !input["InstanceId"].is_null() {
        return not_modelled("a launch configuration copied from an instance");
    }
    if input["ImageId"].is_null() || input["InstanceType"].is_null() {
        return invalid(
            "Valid requests must contain either the InstanceID parameter or both the ImageId and InstanceType parameters.",
        );
    }
    if scene.call("ec2:DescribeImages", &json!({"ImageId": [input["ImageId"]]})).is_err() {
        return invalid(format!("AMI {} is invalid: The image does not exist", configuration.text("ImageId")));
    }
    if let Some(profile) = path::text(input, "IamInstanceProfile").filter(|own| !launch::is_profile(scene, own)) {
        return invalid(format!("Invalid IamInstanceProfile: {profile}"));
    }
    for group in path::texts(input, "SecurityGroups").into_iter().filter(|own| own.starts_with("sg-")) {
        if scene.call("ec2:DescribeSecurityGroups", &json!({"GroupId": [group]})).is_err() {
            return invalid(format!("The security group '{group}' does not exist"));
        }
    }
    let arn = new_arn(scene, "launchConfiguration", &format!("launchConfigurationName/{}", configuration.id));
    configuration.set(json!({ARN: arn, "CreatedTime": scene.timestamp()}));
    configuration.default_to(json!({
        "KeyName": "", "UserData": "", "KernelId": "", "RamdiskId": "", "SecurityGroups": [], "BlockDeviceMappings": [],
        "ClassicLinkVPCSecurityGroups": [], "InstanceMonitoring": {"Enabled": true}, "EbsOptimized": false,
    }));
    Ok(())
}

fn delete(scene: &mut Scene, configuration: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let name = &configuration.id;
    match scene.all(&group::KIND).find(|group| group.text("LaunchConfigurationName") == name) {
        Some(Record { id, .. }) => refuse(
            "ResourceInUse",
            format!("Cannot delete launch configuration {name} because it is attached to AutoScalingGroup {id}"),
        ),
        None => Ok(Afterwards::Gone),
    }
}
