//! Layer versions, whose ids are `NAME:NUMBER`. A layer is no more than its versions.

use std::collections::HashMap;

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "lambda_layer_version",
    service: "lambda",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::Found(references),
        arn: "lambda:{region}:{account}:layer:{id}",
        input: |it| {
            let (name, number) = it.id.rsplit_once(':').unwrap_or_default();
            json!({"LayerName": name, "VersionNumber": number.parse::<u64>().ok()})
        },
        stamp_at: Some("CreatedDate"),
        ..Id::NAME
    },
    create: Create {
        actions: &["PublishLayerVersion"],
        siblings: Some(Users {
            kind: "lambda_layer_version",
            action: "ListLayerVersions",
            input: |it| json!({"LayerName": it.description["LayerName"]}),
            at: "LayerVersions",
        }),
        ..Create::PLAIN
    },
    read: Read { action: "GetLayerVersion", missing: NO_SUCH_RESOURCE, ..Read::PLAIN },
    list: List {
        action: "ListLayerVersions",
        at: "LayerVersions",
        within: Some(Within { action: "ListLayers", at: "Layers.LayerName", member: "LayerName" }),
        ..List::PLAIN
    },
    lookups: &["GetLayerVersionByArn"],
    parts: &[PERMISSION],
    delete: Delete { actions: &["DeleteLayerVersion"], ..Delete::PLAIN },
    example: Example {
        needs: &[],
        input: |given| json!({"LayerName": given.name, "Content": {"ZipFile": code::SMALLEST_ZIP}}),
    },
    embedded: Rules {
        make,
        handlers: &[
            ("ListLayerVersions", list_versions),
            ("ListLayers", list_layers),
            ("DeleteLayerVersion", delete),
            ("AddLayerVersionPermission", add_permission),
            ("RemoveLayerVersionPermission", remove_permission),
            ("GetLayerVersionPolicy", |scene, input| {
                let layer = scene.named(&KIND, input)?;
                permission::policy(layer.part(PERMISSION.name, ""), &layer.fields["RevisionId"])
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

/// On the embedded cloud it holds one list of statements.
const PERMISSION: Part = Part {
    name: "lambda_layer_version_permission",
    key: Some("StatementId"),
    put: "AddLayerVersionPermission",
    get: Some("GetLayerVersionPolicy"),
    remove: Some("RemoveLayerVersionPermission"),
    absent: Absent::Refused(NO_SUCH_RESOURCE),
    ..Part::PLAIN
};
const MOST_LAYERS: usize = 5;

/// By layer. No number is given twice, even when all versions have gone.
#[derive(Clone, Default)]
struct LastNumbers(HashMap<String, u64>);

fn references(value: &Value, _: &Place) -> Vec<String> {
    match value["LayerName"].as_str().zip(value["VersionNumber"].as_i64()) {
        Some((layer, number)) => vec![format!("{layer}:{number}")],
        None => ["LayerVersionArn", "Arn"].iter().flat_map(|at| path::texts(value, at)).collect(),
    }
}

fn layer_name(scene: &Scene, input: &Value) -> Outcome<String> {
    let name = KIND.id.of(input["LayerName"].as_str().unwrap_or_default(), &scene.place);
    name.map_or_else(|| not_modelled("a layer of another account or region"), Ok)
}

fn make(scene: &mut Scene, layer: &mut Record, input: &Value) -> Outcome<()> {
    let (name, content) = (layer_name(scene, input)?, code::archive(scene, &input["Content"])?);
    let number = *scene.state::<LastNumbers>().0.entry(name.clone()).and_modify(|last| *last += 1).or_insert(1);
    layer.id = format!("{name}:{number}");
    layer.default_to(json!({"Description": ""}));
    layer.set(json!({
        "LayerArn": scene.place.arn(KIND.id.arn, &name), "LayerVersionArn": scene.arn(layer), "LayerName": name,
        "Version": number, "Content": content, "CreatedDate": modified_now(scene),
    }));
    Ok(())
}

/// The versions that pass the input's filters, the newest first.
fn compatible<'a>(scene: &'a Scene, input: &Value) -> Vec<&'a Value> {
    let fits = |layer: &&Value| {
        ["CompatibleRuntime", "CompatibleArchitecture"].iter().all(|filter| {
            path::text(input, filter).is_none_or(|wanted| path::texts(layer, &format!("{filter}s")).contains(&wanted))
        })
    };
    scene
        .all(&KIND)
        .map(|layer| &layer.fields)
        .filter(fits)
        .sorted_by_key(|layer| layer["Version"].as_u64())
        .rev()
        .collect()
}

fn list_versions(scene: &mut Scene, input: &Value) -> Outcome {
    let name = layer_name(scene, input)?;
    let versions = compatible(scene, input).into_iter().filter(|layer| layer["LayerName"] == name);
    Ok(json!({"LayerVersions": versions.collect_vec()}))
}

fn list_layers(scene: &mut Scene, input: &Value) -> Outcome {
    let newest = compatible(scene, input).into_iter().unique_by(|layer| layer["LayerName"].as_str());
    let layers = newest.map(|layer| path::merged(json!({"LatestMatchingVersion": layer}), layer));
    Ok(json!({"Layers": layers.collect_vec()}))
}

/// Deleting one that is not there succeeds, and functions keep their copies.
fn delete(scene: &mut Scene, input: &Value) -> Outcome {
    if let Some(id) = KIND.id.first_in(input, &scene.place) {
        scene.remove(&KIND, &id);
    }
    Ok(json!({}))
}

fn add_permission(scene: &mut Scene, input: &Value) -> Outcome {
    let layer = scene.named(&KIND, input)?;
    let (statements, added) =
        permission::with_statement(&scene.place, layer.part(PERMISSION.name, ""), &scene.arn(layer), input)?;
    Ok(json!({"Statement": added, "RevisionId": set_policy(scene, input, statements)?}))
}

fn remove_permission(scene: &mut Scene, input: &Value) -> Outcome {
    let statements = permission::without_statement(scene.named(&KIND, input)?.part(PERMISSION.name, ""), input)?;
    set_policy(scene, input, statements).map(|_| json!({}))
}

/// Returns the new revision.
fn set_policy(scene: &mut Scene, input: &Value, statements: Value) -> Outcome {
    let revision = json!(scene.uuid("layer policy"));
    let layer = scene.named_mut(&KIND, input)?;
    check_revision(input, &layer.fields["RevisionId"])?;
    layer.entries_mut(PERMISSION.name).insert(String::new(), statements);
    layer.fields["RevisionId"] = revision.clone();
    Ok(revision)
}

/// A function's layers as reads show them. Those of other accounts are taken on trust.
pub(super) fn for_function(scene: &Scene, arns: &[String]) -> Outcome {
    let region = &scene.place.region;
    if arns.len() > MOST_LAYERS {
        return invalid(format!("Cannot reference more than {MOST_LAYERS} layers."));
    }
    if !arns.iter().map(|arn| arn.rsplit_once(':').unwrap_or_default().0).all_unique() {
        return invalid(
            "Two different versions of the same layer are not allowed to be referenced in the same function.",
        );
    }
    let shown = |arn: &String| match scene.referred(&KIND, arn) {
        Some(layer) => Ok(json!({"Arn": arn, "CodeSize": layer.fields["Content"]["CodeSize"]})),
        None if !["", region].contains(&arn_part(arn, 3)) => invalid(format!(
            "Layers are not in the same region as the function. Layers are expected to be in region {region}."
        )),
        None if arn_part(arn, 4) == scene.place.account => invalid(format!("Layer version {arn} does not exist.")),
        None => Ok(json!({"Arn": arn, "CodeSize": 0})),
    };
    if arns.is_empty() { Ok(Value::Null) } else { arns.iter().map(shown).collect() }
}
