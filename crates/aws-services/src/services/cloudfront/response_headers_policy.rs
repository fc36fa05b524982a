//! Response headers policies.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudfront_response_headers_policy",
    example: Example {
        needs: &[],
        input: |given| {
            let security = json!({"ContentTypeOptions": {"Override": true}});
            json!({"ResponseHeadersPolicyConfig": {"Name": given.name, "SecurityHeadersConfig": security}})
        },
    },
    embedded: Rules {
        make: write,
        change: write,
        delete: |scene, policy, input| version::release(scene, policy, input, IN_USE),
        ..config::RULES
    },
    ..configured! {
        noun: "ResponseHeadersPolicy",
        arn: "response-headers-policy",
        missing: Refusal {
            code: "NoSuchResponseHeadersPolicy",
            message: "The specified response headers policy does not exist.",
        },
        list: "ListResponseHeadersPolicies",
        items: "ResponseHeadersPolicyList.Items",
    }
};

pub static QUOTA: Quota = Quota {
    name: "cloudfront_response_headers_policy",
    usual: 20,
    code: "TooManyResponseHeadersPolicies",
    message: "You have reached the maximum of {limit} response headers policies for this account.",
};
const TAKEN: Refusal = Refusal {
    code: "ResponseHeadersPolicyAlreadyExists",
    message: "Another response headers policy with the same name already exists within the aws account.",
};
const IN_USE: Refusal = Refusal {
    code: "ResponseHeadersPolicyInUse",
    message: "The specified response headers policy is currently associated with a cache behavior.",
};

fn write(scene: &mut Scene, policy: &mut Record, input: &Value) -> Outcome<()> {
    config::write_policy(scene, policy, input, &QUOTA, TAKEN)?;
    let cors = &config::of(policy)["CorsConfig"];
    let allows_any = path::texts(cors, "AccessControlAllowHeaders.Items").iter().any(|name| name == "*");
    match allows_any && cors["AccessControlAllowCredentials"] == true {
        true => invalid("The parameter Access-Control-Allow-Headers cannot contain * when allowCredentials is true."),
        false => Ok(()),
    }
}
