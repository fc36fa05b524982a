//! Documents, with their versions and whom they are shared with. They are never run.

use super::*;

pub static KIND: Kind = Kind {
    name: "ssm_document",
    service: "ssm",
    id: Id {
        named: Naming::Found(|value, _| names_in(value, "Document")),
        arn: "ssm:{region}:{account}:document/{id}",
        // The sweep's look at whom it is shared with needs the type.
        input: |it| json!({"Name": it.id, "PermissionType": "Share"}),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDocument"],
        made_at: "DocumentDescription",
        repeat: |_, _| Repeat::Conflict(TAKEN),
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDocument",
        input: Some(by_name),
        at: "Document",
        missing: Refusal { code: "InvalidDocument", message: "Document with name {id} does not exist." },
        ..Read::PLAIN
    },
    list: List {
        action: "ListDocuments",
        input: |_| json!({"Filters": [{"Key": "Owner", "Values": ["Self"]}]}),
        at: "DocumentIdentifiers",
        ..List::PLAIN
    },
    tags: Some(Tags { input: Some(|it| json!({"ResourceType": "Document", "ResourceId": it.id})), ..TAGS }),
    changes: &["UpdateDocument", "UpdateDocumentDefaultVersion", "ModifyDocumentPermission"],
    lookups: &["GetDocument", "ListDocumentVersions", "DescribeDocumentPermission"],
    delete: Delete {
        actions: &["DeleteDocument"],
        input: Some(|it| json!({"Name": it.id, "Force": true})),
        is_whole,
        first: &[Clear { list: "DescribeDocumentPermission", remove: "ModifyDocumentPermission", inputs: unsharings }],
        ..Delete::PLAIN
    },
    standing: |document| if document["Status"] == "Deleting" { Standing::Deleting } else { Standing::Alive },
    example: Example {
        needs: &[],
        input: |given| {
            let content = json!({"schemaVersion": "1.0", "sessionType": "Standard_Stream", "inputs": {}});
            json!({"Name": given.name, "DocumentType": "Session", "Content": content.to_string()})
        },
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make,
        delete,
        show: |_, document| described(document, document.text("DefaultVersion")),
        handlers: &[
            ("DescribeDocument", |scene, input| Ok(json!({"Document": asked_version(scene, input)?}))),
            ("GetDocument", get),
            ("ListDocuments", list),
            ("ListDocumentVersions", list_versions),
            ("UpdateDocument", update),
            ("UpdateDocumentDefaultVersion", set_default),
            ("ModifyDocumentPermission", share),
            ("DescribeDocumentPermission", shares),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const TAKEN: Refusal =
    Refusal { code: "DocumentAlreadyExists", message: "Document with same name {id} already exists" };
pub static QUOTA: Quota = Quota {
    name: "ssm_document",
    usual: 500,
    code: "DocumentLimitExceeded",
    message: "You can have at most {limit} active documents.",
};
pub(super) static SETTLING: Timing = Timing::seconds("ssm_document", 1);
const VERSIONS: &str = "version";
/// By account.
const SHARES: &str = "share";
const RESERVED: [&str; 3] = ["aws", "amazon", "amzn"];
const ACCOUNTS_PER_CALL: usize = 20;

fn by_name(document: &Target) -> Value {
    json!({"Name": document.id})
}

fn is_whole(input: &Value) -> bool {
    input["DocumentVersion"].is_null() && input["VersionName"].is_null()
}

fn unsharings(document: &Target, page: &Value) -> Vec<Value> {
    let removal = |accounts: &[String]| path::merged(document.input(), &json!({"AccountIdsToRemove": accounts}));
    path::texts(page, "AccountIds").chunks(ACCOUNTS_PER_CALL).map(removal).collect()
}

fn is_reserved(name: &str) -> bool {
    RESERVED.iter().any(|prefix| name.to_lowercase().starts_with(prefix))
}

fn make(scene: &mut Scene, document: &mut Record, input: &Value) -> Outcome<()> {
    if is_reserved(&document.id) {
        return invalid(format!("Invalid document name {}: the prefixes {RESERVED:?} are reserved.", document.id));
    }
    document.fields = json!({
        "Name": document.id, "Owner": scene.place.account, "DocumentType": input["DocumentType"].as_str().unwrap_or("Command"),
        "DefaultVersion": "1", "Requires": input["Requires"], "Status": "Creating",
    });
    add_version(scene, document, input)
}

fn add_version(scene: &mut Scene, document: &mut Record, input: &Value) -> Outcome<()> {
    let version = content::version(input, document.text("DocumentType"))?;
    if document.part(VERSIONS, document.text("LatestVersion")).is_some_and(|latest| latest["Hash"] == version["Hash"]) {
        let message = "The content of the association document matches another document. Change the content of the \
                       document and try again.";
        return refuse("DuplicateDocumentContent", message);
    }
    if !input["VersionName"].is_null() && number_named(document, &input["VersionName"]).is_some() {
        return refuse("DuplicateDocumentVersionName", "The specified version name is a duplicate.");
    }
    let count = document.fields["VersionsMade"].as_u64().unwrap_or(0) + 1;
    let made = json!({"DocumentVersion": count.to_string(), "CreatedDate": scene.timestamp()});
    document.entries_mut(VERSIONS).insert(count.to_string(), path::merged(version, &made));
    document.set(json!({"VersionsMade": count, "LatestVersion": count.to_string()}));
    scene.after(scene.duration(&SETTLING), document, |_, document| document.set(json!({"Status": "Active"})));
    Ok(())
}

fn described(document: &Record, number: &str) -> Value {
    let version = path::merged(document.fields.clone(), document.part(VERSIONS, number).unwrap_or(&Value::Null));
    path::merged(
        version,
        &json!({"Tags": document.tags, "IsDefaultVersion": number == document.text("DefaultVersion")}),
    )
}

fn number_named<'a>(document: &'a Record, name: &Value) -> Option<&'a str> {
    document.entries(VERSIONS).find(|(_, version)| version["VersionName"] == *name).map(|(number, _)| number.as_str())
}

fn asked_number(document: &Record, input: &Value) -> Outcome<String> {
    let number = match input["DocumentVersion"].as_str() {
        None if !input["VersionName"].is_null() => number_named(document, &input["VersionName"]).unwrap_or_default(),
        None | Some("$DEFAULT") => document.text("DefaultVersion"),
        Some("$LATEST") => document.text("LatestVersion"),
        Some(number) => number,
    };
    match document.part(VERSIONS, number) {
        Some(_) => Ok(number.into()),
        None => refuse("InvalidDocumentVersion", "The document version isn't valid or doesn't exist."),
    }
}

fn asked_version(scene: &Scene, input: &Value) -> Outcome {
    if input["Name"].as_str().is_some_and(is_reserved) {
        return not_modelled("the documents that AWS owns");
    }
    let document = scene.named(&KIND, input)?;
    Ok(described(document, &asked_number(document, input)?))
}

fn get(scene: &mut Scene, input: &Value) -> Outcome {
    let (version, format) = (asked_version(scene, input)?, input["DocumentFormat"].as_str().unwrap_or("JSON"));
    let text = json!({"Content": content::converted(&version, format)?, "DocumentFormat": format});
    Ok(path::merged(version, &text))
}

fn list(scene: &mut Scene, input: &Value) -> Outcome {
    let mut documents: Vec<_> = scene.all(&KIND).collect();
    let newer = path::items(input, "Filters").into_iter().map(|filter| (&filter["Key"], path::texts(filter, "Values")));
    let older =
        path::items(input, "DocumentFilterList").into_iter().map(|own| (&own["key"], path::texts(own, "value")));
    for (key, values) in newer.chain(older) {
        let has = |text: &str| values.iter().any(|value| value == text);
        match key.as_str().unwrap_or_default() {
            "Owner" if values == ["Self"] => {}
            "Name" => documents.retain(|document| values.iter().any(|prefix| document.id.starts_with(prefix))),
            "DocumentType" => documents.retain(|document| has(document.text("DocumentType"))),
            other => match other.strip_prefix("tag:") {
                Some(tag) => documents.retain(|document| document.tags.get(tag).is_some_and(|value| has(value))),
                None => return not_modelled(format!("this filter of documents by {other}")),
            },
        }
    }
    Ok(json!({"DocumentIdentifiers": Value::from_iter(documents.into_iter().map(|document| scene.show(document)))}))
}

fn list_versions(scene: &mut Scene, input: &Value) -> Outcome {
    let document = scene.named(&KIND, input)?;
    Ok(
        json!({"DocumentVersions": Value::from_iter(document.entries(VERSIONS).map(|(number, _)| described(document, number)))}),
    )
}

fn update(scene: &mut Scene, input: &Value) -> Outcome {
    let mut document = scene.named(&KIND, input)?.clone();
    if asked_number(&document, &json!({"DocumentVersion": input["DocumentVersion"].as_str().unwrap_or("$LATEST")}))?
        != document.text("LatestVersion")
    {
        return refuse("InvalidDocumentVersion", "Only the latest version of a document can be updated.");
    }
    add_version(scene, &mut document, input)?;
    document.set(json!({"Status": "Updating"}));
    let reply = json!({"DocumentDescription": described(&document, document.text("LatestVersion"))});
    scene.put(document);
    Ok(reply)
}

fn set_default(scene: &mut Scene, input: &Value) -> Outcome {
    let document = scene.named_mut(&KIND, input)?;
    document.fields["DefaultVersion"] = asked_number(document, input)?.into();
    Ok(json!({"Description": document.fields}))
}

fn share(scene: &mut Scene, input: &Value) -> Outcome {
    let [added, removed] = ["AccountIdsToAdd", "AccountIdsToRemove"].map(|member| path::texts(input, member));
    let shares = scene.named_mut(&KIND, input)?.entries_mut(SHARES);
    let version = input["SharedDocumentVersion"].as_str().unwrap_or("$DEFAULT");
    for account in added.iter().map(|account| account.to_lowercase()) {
        shares.insert(account.clone(), json!({"AccountId": account, "SharedDocumentVersion": version}));
    }
    removed.iter().for_each(|account| drop(shares.remove(&account.to_lowercase())));
    Ok(json!({}))
}

fn shares(scene: &mut Scene, input: &Value) -> Outcome {
    let (accounts, details): (Vec<_>, Vec<_>) = scene.named(&KIND, input)?.entries(SHARES).unzip();
    Ok(json!({"AccountIds": accounts, "AccountSharingInfoList": details}))
}

fn delete(_: &mut Scene, document: &mut Record, input: &Value) -> Outcome<Afterwards> {
    let refused = |message| refuse("InvalidDocumentOperation", message);
    if is_whole(input) {
        return match document.entries(SHARES).next() {
            Some(_) => refused("You must stop sharing the document before you can delete it."),
            None => Ok(Afterwards::Gone),
        };
    }
    let number = asked_number(document, input)?;
    if number == document.text("DefaultVersion") {
        return refused("Default version of the document can't be deleted.");
    }
    document.entries_mut(VERSIONS).remove(&number);
    let latest =
        document.entries(VERSIONS).map(|(number, _)| number).max_by_key(|number| (number.len(), *number)).cloned();
    document.fields["LatestVersion"] = json!(latest);
    Ok(Afterwards::Lingers)
}
