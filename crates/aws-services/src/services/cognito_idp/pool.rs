//! User pools. Names need not be unique and there is no token, so a repeated create makes a twin.

use super::*;

pub static KIND: Kind = Kind {
    name: "cognito_user_pool",
    service: "cognito-idp",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["UserPoolId", "ResourceArn", "Id"]),
        arn: "cognito-idp:{region}:{account}:userpool/{id}",
        input: |it| json!({"UserPoolId": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateUserPool"], made_at: "UserPool", ..Create::PLAIN },
    read: Read {
        action: "DescribeUserPool",
        at: "UserPool",
        missing: not_found("User pool {id} does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "ListUserPools", input: |_| json!({"MaxResults": 60}), at: "UserPools", ..List::PLAIN },
    tags: Some(Tags {
        on_create: TAGS,
        list: None,
        at: TAGS,
        replace: Some(("UpdateUserPool", TAGS)),
        input: Some(|it| json!({"ResourceArn": it.arn()})),
        ..Tags::USUAL
    }),
    changes: &[
        "AddCustomAttributes",
        "SetUserPoolMfaConfig",
        "UpdateGroup",
        "UpdateIdentityProvider",
        "UpdateResourceServer",
        "UpdateUserPool",
        "UpdateUserPoolClient",
        "UpdateUserPoolDomain",
        "wafv2:AssociateWebACL",
        "wafv2:DisassociateWebACL",
    ],
    lookups: &["GetUserPoolMfaConfig", "ListTagsForResource"],
    parts: &[client::PART, domain::PART, entry::GROUP, entry::PROVIDER, entry::SERVER],
    uses: &[Use { kind: "iam_role", named: Naming::At(&["SmsConfiguration.SnsCallerArn"]) }],
    delete: Delete {
        actions: &["DeleteUserPool"],
        first: &[domain::CLEAR, Clear { list: "DescribeUserPool", remove: "UpdateUserPool", inputs: unprotected }],
        ..Delete::PLAIN
    },
    example: Example { needs: &[], input: |given| json!({"PoolName": given.name}) },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        delete,
        show: |_, pool| path::merged(pool.fields.clone(), &domain::summary(pool)),
        handlers: &[
            ("ListTagsForResource", |scene, input| Ok(json!({"Tags": scene.named(&KIND, input)?.tags}))),
            ("UpdateUserPool", |scene, input| edit(scene, input, settings::update)),
            ("SetUserPoolMfaConfig", |scene, input| edit(scene, input, settings::set_mfa)),
            ("AddCustomAttributes", |scene, input| edit(scene, input, schema::add)),
            ("CreateUserPoolClient", client::create),
            ("UpdateUserPoolClient", client::update),
            ("UpdateGroup", |scene, input| entry::amend(scene, input, &entry::GROUP)),
            ("UpdateIdentityProvider", |scene, input| entry::amend(scene, input, &entry::PROVIDER)),
            ("UpdateResourceServer", |scene, input| entry::replace(scene, input, &entry::SERVER, &[])),
            ("CreateUserPoolDomain", domain::create),
            ("DescribeUserPoolDomain", domain::describe),
            ("UpdateUserPoolDomain", |scene, input| entry::amend(scene, input, &domain::PART)),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "cognito_user_pool",
    usual: 1_000,
    code: "LimitExceededException",
    message: "The account has reached its limit of {limit} user pools.",
};
pub(super) const TAGS: &str = "UserPoolTags";

/// An update resets what it leaves out, so it repeats the settings that depend on each other.
fn unprotected(it: &Target, page: &Value) -> Vec<Value> {
    let pool = &page["UserPool"];
    #[rustfmt::skip]
    let repeated = [
        "AutoVerifiedAttributes", "EmailConfiguration", "MfaConfiguration", "SmsConfiguration",
        "UserAttributeUpdateSettings", "UserPoolTier",
    ];
    let input = repeated.into_iter().map(|member| (member, pool[member].clone())).collect();
    let input = path::merged(input, &json!({"UserPoolId": it.id, "DeletionProtection": "INACTIVE"}));
    Vec::from_iter((pool["DeletionProtection"] == "ACTIVE").then_some(input))
}

fn make(scene: &mut Scene, pool: &mut Record, input: &Value) -> Outcome<()> {
    if ["AliasAttributes", "UsernameAttributes"].iter().all(|member| !path::texts(input, member).is_empty()) {
        return invalid("Only one of the aliasAttributes or usernameAttributes can be set in a user pool.");
    }
    let word = scene.word(&format!("user pool {}", pool.text("PoolName")), 9);
    pool.id = format!("{}_{word}", scene.place.region);
    pool.set(json!({
        "Id": pool.id, "Arn": scene.arn(pool), "CreationDate": scene.timestamp(), "EstimatedNumberOfUsers": 0,
        "SchemaAttributes": schema::of_new_pool(input)?,
    }));
    settings::settle(scene, pool)
}

fn edit(scene: &mut Scene, input: &Value, hook: Hook) -> Outcome {
    let mut pool = scene.named(&KIND, input)?.clone();
    hook(scene, &mut pool, input)?;
    let reply = pool.fields.clone();
    scene.put(pool);
    Ok(reply)
}

fn delete(_: &mut Scene, pool: &mut Record, _: &Value) -> Outcome<Afterwards> {
    if pool.text("DeletionProtection") == "ACTIVE" {
        return invalid(
            "The user pool cannot be deleted because deletion protection is activated. Deletion protection must be \
             inactivated first.",
        );
    }
    if pool.entries(domain::PART.name).next().is_some() {
        return invalid("User pool cannot be deleted. It has a domain configured that should be deleted first.");
    }
    Ok(Afterwards::Gone)
}
