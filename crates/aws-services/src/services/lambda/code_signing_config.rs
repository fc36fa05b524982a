//! Code signing configurations. No signature is checked.

use super::*;

pub static KIND: Kind = Kind {
    name: "lambda_code_signing_config",
    service: "lambda",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["CodeSigningConfigArn", "Resource"]),
        arn: "lambda:{region}:{account}:code-signing-config:{id}",
        input: |it| json!({"CodeSigningConfigArn": it.arn()}),
        ..Id::NAME
    },
    create: Create { actions: &["CreateCodeSigningConfig"], made_at: "CodeSigningConfig", ..Create::PLAIN },
    read: Read {
        action: "GetCodeSigningConfig",
        at: "CodeSigningConfig",
        missing: Refusal { code: NOT_FOUND, message: "The Lambda code signing configuration {arn} can not be found." },
        ..Read::PLAIN
    },
    list: List { action: "ListCodeSigningConfigs", at: "CodeSigningConfigs", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["UpdateCodeSigningConfig"],
    lookups: &["ListFunctionsByCodeSigningConfig"],
    users: &[Users {
        kind: "lambda_function",
        action: "ListFunctionsByCodeSigningConfig",
        input: |it| it.input(),
        at: "FunctionArns",
    }],
    delete: Delete { actions: &["DeleteCodeSigningConfig"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| {
            let profile = given.place.arn("signer:{region}:{account}:/signing-profiles/example/{id}", "AbCdEf1234");
            json!({"Description": given.name, "AllowedPublishers": {"SigningProfileVersionArns": [profile]}})
        },
    },
    embedded: Rules {
        make,
        change: |scene, config, _| {
            config.fields["LastModified"] = modified_now(scene).into();
            Ok(())
        },
        delete: |scene, config, _| match functions(scene, config)[..] {
            [] => Ok(Afterwards::Gone),
            _ => refuse(CONFLICT, "The code signing configuration is in use by a function, and cannot be deleted."),
        },
        handlers: &[("ListFunctionsByCodeSigningConfig", |scene, input| {
            Ok(json!({"FunctionArns": functions(scene, scene.named(&KIND, input)?)}))
        })],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

fn make(scene: &mut Scene, config: &mut Record, _: &Value) -> Outcome<()> {
    config.id = format!("csc-0{:016x}", scene.random("code signing config") as u64);
    config.default_to(json!({"Description": "", "CodeSigningPolicies": {"UntrustedArtifactOnDeployment": "Warn"}}));
    config.set(json!({
        "CodeSigningConfigId": config.id, "CodeSigningConfigArn": scene.arn(config), "LastModified": modified_now(scene),
    }));
    Ok(())
}

/// The ARNs of those that use it.
fn functions(scene: &Scene, config: &Record) -> Vec<String> {
    let arn = config.text("CodeSigningConfigArn");
    let uses_it = |function: &&Record| {
        function.part(setting::CODE_SIGNING.name, "").is_some_and(|own| own["CodeSigningConfigArn"] == arn)
    };
    scene.all(&function::KIND).filter(uses_it).map(|function| scene.arn(function)).collect()
}
