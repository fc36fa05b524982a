//! Functions.

use super::*;

pub static KIND: Kind = Kind {
    name: "lambda_function",
    service: "lambda",
    id: Id {
        named: Naming::At(&["FunctionName", "Resource"]),
        of_reference: Some(|reference, place| qualified::split(reference, place).map(|(name, _)| name.into())),
        arn: "lambda:{region}:{account}:function:{id}",
        input: |it| json!({"FunctionName": it.id}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateFunction"],
        repeat: |_, _| Repeat::Conflict(Refusal { code: CONFLICT, message: "Function already exist: {id}" }),
        ..Create::PLAIN
    },
    read: Read {
        action: "GetFunction",
        at: "Configuration",
        missing: Refusal { code: NOT_FOUND, message: "Function not found: {arn}" },
        ..Read::PLAIN
    },
    list: List { action: "ListFunctions", at: "Functions", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "CreateEventSourceMapping",
        "UpdateFunctionConfiguration",
        "UpdateFunctionCode",
        "PublishVersion",
        "UpdateAlias",
        "UpdateFunctionUrlConfig",
        "UpdateFunctionEventInvokeConfig",
        "Invoke",
    ],
    lookups: &["GetFunctionConfiguration", "ListVersionsByFunction"],
    parts: &[
        alias::PART,
        permission::PART,
        url::PART,
        concurrency::RESERVED,
        concurrency::PROVISIONED,
        setting::ASYNCHRONOUS,
        setting::RECURSION,
        setting::RUNTIME_UPDATES,
        setting::CODE_SIGNING,
    ],
    uses: &[
        Use { kind: "iam_role", named: Naming::At(&["Role"]) },
        Use { kind: "kms_key", named: Naming::At(&["KMSKeyArn"]) },
        Use { kind: "subnet", named: Naming::At(&["VpcConfig.SubnetIds"]) },
        Use { kind: "security_group", named: Naming::At(&["VpcConfig.SecurityGroupIds"]) },
        // Swept first, the group could be brought back by the function's last lines.
        Use { kind: "cloudwatch_log_group", named: Naming::At(&["LoggingConfig.LogGroup"]) },
    ],
    users: &[Users {
        kind: "lambda_event_source_mapping",
        action: "ListEventSourceMappings",
        input: |it| it.input(),
        at: "EventSourceMappings",
    }],
    delete: Delete { actions: &["DeleteFunction"], is_whole, ..Delete::PLAIN },
    standing: |it| if it["State"] == "Deleting" { Standing::Deleting } else { Standing::Alive },
    by_products: &[ByProduct { kind: "cloudwatch_log_group", id: log_group }],
    example: Example {
        needs: &["iam_role"],
        input: |given| {
            json!({
                "FunctionName": given.name, "Role": given.arn("iam_role"), "Runtime": "python3.13",
                "Handler": "index.handler", "Code": {"ZipFile": code::SMALLEST_ZIP},
            })
        },
    },
    embedded: Rules {
        make,
        handlers: &[
            ("CreateFunction", create),
            ("GetFunction", get),
            ("GetFunctionConfiguration", |scene, input| Ok(get(scene, input)?["Configuration"].take())),
            ("DeleteFunction", delete),
            ("UpdateFunctionConfiguration", configuration::update),
            ("UpdateFunctionCode", code::update),
            ("PublishVersion", version::publish_on_request),
            ("ListVersionsByFunction", version::list),
            ("UpdateAlias", alias::update),
            ("CreateAlias", alias::create),
            ("DeleteAlias", alias::delete),
            ("ListAliases", alias::list),
            ("AddPermission", permission::add),
            ("GetPolicy", permission::get),
            ("RemovePermission", permission::remove),
            ("CreateFunctionUrlConfig", url::create),
            ("UpdateFunctionUrlConfig", url::update),
            ("GetFunctionUrlConfig", url::get),
            ("DeleteFunctionUrlConfig", url::delete),
            ("PutProvisionedConcurrencyConfig", concurrency::provision),
            ("GetProvisionedConcurrencyConfig", concurrency::get_provisioned),
            ("DeleteProvisionedConcurrencyConfig", concurrency::delete_provisioned),
            ("PutFunctionEventInvokeConfig", setting::set_asynchronous),
            ("UpdateFunctionEventInvokeConfig", setting::set_asynchronous),
            ("GetFunctionEventInvokeConfig", setting::get_asynchronous),
            ("DeleteFunctionEventInvokeConfig", setting::delete_asynchronous),
            ("PutRuntimeManagementConfig", setting::set_runtime_updates),
            ("GetRuntimeManagementConfig", setting::get_runtime_updates),
            ("Invoke", invocation::invoke),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CREATE: Timing = Timing::seconds("lambda_function_create", 5);
const LONGEST_NAME: usize = 64;

fn is_whole(input: &Value) -> bool {
    let reference = input["FunctionName"].as_str().unwrap_or_default();
    let name = reference.split_once(":function:").map_or(reference, |(_, name)| name);
    !name.contains(':') && path::text(input, "Qualifier").is_none()
}

/// Where a function with this input or configuration logs.
pub(super) fn log_group(function: &Value) -> Option<String> {
    let usual = || Some(format!("/aws/lambda/{}", function["FunctionName"].as_str()?.rsplit(':').next()?));
    path::text(function, "LoggingConfig.LogGroup").or_else(usual)
}

fn make(scene: &mut Scene, function: &mut Record, input: &Value) -> Outcome<()> {
    if function.id.is_empty() || function.id.len() > LONGEST_NAME || !is_whole(input) {
        return invalid(format!("A function's name has at most {LONGEST_NAME} characters, and no qualifier."));
    }
    function.default_to(json!({
        "Description": "", "Timeout": 3, "MemorySize": 128, "PackageType": "Zip", "Architectures": ["x86_64"],
        "TracingConfig": {"Mode": "PassThrough"}, "EphemeralStorage": {"Size": 512},
    }));
    function.set(json!({
        "FunctionName": function.id, "FunctionArn": scene.arn(function), "Version": LATEST,
        "State": "Pending", "StateReason": "The function is being created.", "StateReasonCode": "Creating",
    }));
    configuration::settle(scene, function, input)?;
    code::install(scene, function, &input["Code"])?;
    if !input["CodeSigningConfigArn"].is_null() {
        let mut signing = json!({"CodeSigningConfigArn": input["CodeSigningConfigArn"]});
        (setting::CODE_SIGNING.check)(scene, function, &mut signing)?;
        function.entries_mut(setting::CODE_SIGNING.name).insert(String::new(), signing);
    }
    configuration::begin(scene, function, &CREATE);
    Ok(())
}

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let reply = usual(scene, input)?;
    if input["Publish"] != true {
        return Ok(reply);
    }
    let published = version::publish(scene.named_mut(&KIND, input)?, &Value::Null);
    Ok(path::merged(reply, &json!({"Version": published["Version"]})))
}

fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let named = Qualified::existing(scene, input)?;
    let version = named.version().cloned().unwrap_or_default();
    let mut reply = json!({"Code": version["Code"]});
    if named.qualifier.is_none() {
        reply["Tags"] = json!(Some(&named.function.tags).filter(|tags| !tags.is_empty()));
        reply["Concurrency"] = json!(named.function.part(concurrency::RESERVED.name, ""));
    }
    reply["Configuration"] = path::merged(version, &json!({"FunctionArn": named.arn()}));
    Ok(reply)
}

fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    let Qualified { mut function, qualifier } = Qualified::named(scene, input)?;
    match qualifier {
        Some(version) => {
            version::delete(&mut function, &version)?;
            scene.put(function);
        }
        None => drop(scene.remove(&KIND, &function.id)),
    }
    network::release_unused(scene, None);
    Ok(json!({"StatusCode": 204}))
}
