//! Pull through cache rules. They have no tags, so only the creation time tells one from a namesake.

use super::*;

pub static KIND: Kind = Kind {
    name: "ecr_pull_through_cache_rule",
    service: "ecr",
    id: Id {
        named: Naming::Found(|value, place| {
            in_own_registry(Naming::At(&["ecrRepositoryPrefix", PREFIXES]), value, place)
        }),
        // AWS gives it no ARN.
        arn: "ecr:{region}:{account}:pull-through-cache-rule/{id}",
        input: |it| json!({"ecrRepositoryPrefix": it.id}),
        stamp_at: Some("createdAt"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreatePullThroughCacheRule"],
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribePullThroughCacheRules",
        input: Some(|it| json!({PREFIXES: [it.id]})),
        at: "pullThroughCacheRules",
        missing: Refusal {
            code: "PullThroughCacheRuleNotFoundException",
            message: "The pull through cache rule with repository prefix '{id}' does not exist in the registry with id '{account}'",
        },
        ..Read::PLAIN
    },
    list: List { action: "DescribePullThroughCacheRules", at: "pullThroughCacheRules", ..List::PLAIN },
    changes: &["UpdatePullThroughCacheRule"],
    uses: &[
        Use { kind: "secretsmanager_secret", named: Naming::At(&["credentialArn"]) },
        Use { kind: "iam_role", named: Naming::At(&["customRoleArn"]) },
    ],
    delete: Delete { actions: &["DeletePullThroughCacheRule"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"ecrRepositoryPrefix": given.name, "upstreamRegistryUrl": "public.ecr.aws"}),
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        change,
        listed: |scene, rule, input| is_asked_for(rule, input, PREFIXES).then(|| scene.show(rule)),
        handlers: &[("DescribePullThroughCacheRules", |scene, input| describe(scene, &KIND, input, PREFIXES))],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const PREFIXES: &str = "ecrRepositoryPrefixes";
const TAKEN: Refusal = Refusal {
    code: "PullThroughCacheRuleAlreadyExistsException",
    message: "A pull through cache rule with repository prefix '{id}' already exists in the registry with id '{account}'",
};
pub static QUOTA: Quota = Quota {
    name: "ecr_pull_through_cache_rule",
    usual: 50,
    code: "LimitExceededException",
    message: "The registry has reached its limit of {limit} pull through cache rules",
};
/// How each upstream's host ends, its name, and whether it needs credentials.
const UPSTREAMS: [(&str, &str, bool); 9] = [
    ("public.ecr.aws", "ecr-public", false),
    ("registry.k8s.io", "k8s", false),
    ("quay.io", "quay", false),
    (".amazonaws.com", "ecr", false),
    ("registry-1.docker.io", "docker-hub", true),
    ("ghcr.io", "github-container-registry", true),
    (".azurecr.io", "azure-container-registry", true),
    ("registry.gitlab.com", "gitlab-container-registry", true),
    ("cgr.dev", "chainguard", true),
];

fn make(scene: &mut Scene, rule: &mut Record, input: &Value) -> Outcome<()> {
    let url = rule.text("upstreamRegistryUrl");
    let Some((_, upstream, needs_credentials)) = UPSTREAMS.into_iter().find(|(host, ..)| url.ends_with(host)) else {
        return refuse("UnsupportedUpstreamRegistryException", format!("The upstream registry URL {url} is invalid"));
    };
    if needs_credentials && input["credentialArn"].is_null() {
        let message = "The specified upstream registry requires authentication. Specify a valid Secrets Manager ARN containing the upstream registry credentials and try again.";
        return refuse("UnsupportedUpstreamRegistryException", message);
    }
    rule.default_to(json!({"upstreamRegistry": upstream}));
    rule.set(json!({"registryId": scene.place.account, "createdAt": scene.timestamp()}));
    change(scene, rule, input)
}

fn change(scene: &mut Scene, rule: &mut Record, input: &Value) -> Outcome<()> {
    if let Some(arn) = input["credentialArn"].as_str()
        && scene.call("secretsmanager:DescribeSecret", &json!({"SecretId": arn})).is_err()
    {
        return refuse("SecretNotFoundException", format!("The secret {arn} was not found"));
    }
    rule.set(json!({"updatedAt": scene.timestamp()}));
    Ok(())
}
