//! Origin access identities. Their caller reference is a token.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_origin_access_identity",
    create: Create {
        actions: &["CreateCloudFrontOriginAccessIdentity"],
        token: Some("CloudFrontOriginAccessIdentityConfig.CallerReference"),
        ..Create::PLAIN
    },
    example: Example {
        needs: &[],
        input: |given| json!({"CloudFrontOriginAccessIdentityConfig": {"CallerReference": given.name, "Comment": ""}}),
    },
    embedded: Rules {
        make,
        change: |scene, identity, input| {
            let reference = |own: &Record| config::of(own)["CallerReference"].clone();
            if scene.find(&KIND, &identity.id).is_some_and(|old| reference(old) != reference(identity)) {
                return refuse("IllegalUpdate", "Origin and CallerReference cannot be updated.");
            }
            config::write(scene, identity, input, config::short_id)
        },
        delete: |scene, identity, input| version::release(scene, identity, input, IN_USE),
        ..config::RULES
    },
    ..configured! {
        noun: "CloudFrontOriginAccessIdentity",
        arn: "origin-access-identity",
        missing: Refusal {
            code: "NoSuchCloudFrontOriginAccessIdentity",
            message: "The specified CloudFront origin access identity does not exist.",
        },
        list: "ListCloudFrontOriginAccessIdentities",
        items: "CloudFrontOriginAccessIdentityList.Items",
    }
};

const TAKEN: Refusal = Refusal {
    code: "CloudFrontOriginAccessIdentityAlreadyExists",
    message: "The caller reference is associated with another origin access identity.",
};
const IN_USE: Refusal = Refusal {
    code: "CloudFrontOriginAccessIdentityInUse",
    message: "The CloudFront origin access identity is still being used.",
};

fn make(scene: &mut Scene, identity: &mut Record, input: &Value) -> Outcome<()> {
    config::unique(scene, identity, "CallerReference", TAKEN)?;
    config::write(scene, identity, input, config::short_id)?;
    let user: String = (0..3).map(|_| format!("{:032x}", scene.random(&identity.id))).collect();
    identity.set(json!({"S3CanonicalUserId": user}));
    Ok(())
}
