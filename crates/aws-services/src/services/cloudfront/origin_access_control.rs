//! Origin access controls, by which CloudFront signs its requests to an origin.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_origin_access_control",
    example: Example {
        needs: &[],
        input: |given| {
            json!({"OriginAccessControlConfig": {
                "Name": given.name, "SigningProtocol": "sigv4", "SigningBehavior": "always",
                "OriginAccessControlOriginType": "s3",
            }})
        },
    },
    embedded: Rules {
        make: write,
        change: write,
        delete: |scene, control, input| version::release(scene, control, input, IN_USE),
        quota: Some(&QUOTA),
        ..config::RULES
    },
    ..configured! {
        noun: "OriginAccessControl",
        arn: "origin-access-control",
        missing: Refusal {
            code: "NoSuchOriginAccessControl",
            message: "The specified origin access control does not exist.",
        },
        list: "ListOriginAccessControls",
        items: "OriginAccessControlList.Items",
    }
};

pub static QUOTA: Quota = Quota {
    name: "cloudfront_origin_access_control",
    usual: 100,
    code: "TooManyOriginAccessControls",
    message: "You have reached the maximum of {limit} origin access controls for this account.",
};
const TAKEN: Refusal = Refusal {
    code: "OriginAccessControlAlreadyExists",
    message: "An origin access control with the same name already exists.",
};
const IN_USE: Refusal =
    Refusal { code: "OriginAccessControlInUse", message: "The CloudFront origin access control is still being used." };
const LONGEST_NAME: usize = 64;

fn write(scene: &mut Scene, control: &mut Record, input: &Value) -> Outcome<()> {
    config::write(scene, control, input, config::short_id)?;
    if control.text("OriginAccessControlConfig.Name").len() > LONGEST_NAME {
        return invalid("The parameter Name is too big.");
    }
    config::unique(scene, control, "Name", TAKEN)
}
