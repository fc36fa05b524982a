//! Saved queries. One action makes a new one, or replaces the one whose id it is given.

use super::*;

pub static KIND: Kind = Kind {
    name: "cloudwatch_query_definition",
    service: "logs",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["queryDefinitionId"]),
        arn: "logs:{region}:{account}:query-definition:{id}",
        input: |it| json!({"queryDefinitionId": it.id}),
        ..Id::NAME
    },
    create: Create { actions: &["PutQueryDefinition"], ..Create::PLAIN },
    read: Read {
        action: "DescribeQueryDefinitions",
        input: Some(|_| json!({})),
        at: "queryDefinitions",
        missing: not_found("Query definition {id} does not exist."),
        ..Read::PLAIN
    },
    list: List { action: "DescribeQueryDefinitions", at: "queryDefinitions", ..List::PLAIN },
    changes: &["PutQueryDefinition"],
    delete: Delete { actions: &["DeleteQueryDefinition"], ..Delete::PLAIN },
    example: Example { needs: &[], input: |given| json!({"name": given.name, "queryString": "fields @message"}) },
    embedded: Rules {
        make: |scene, query, input| {
            query.id = scene.uuid(&format!("query {}", input["name"]));
            query.fields = fields(scene, &query.id, input);
            Ok(())
        },
        listed: |scene, query, input| {
            has_prefix(query.text("name"), &input["queryDefinitionNamePrefix"]).then(|| scene.show(query))
        },
        handlers: &[
            ("PutQueryDefinition", put),
            ("DeleteQueryDefinition", |scene, input| usual(scene, input).map(|_| json!({"success": true}))),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

fn fields(scene: &Scene, id: &str, input: &Value) -> Value {
    path::merged(json!({"queryDefinitionId": id, "queryLanguage": "CWLI", "lastModified": scene.millis()}), input)
}

fn put(scene: &mut Scene, input: &Value) -> Outcome {
    let Some(id) = input["queryDefinitionId"].as_str() else { return usual(scene, input) };
    let replacement = fields(scene, id, input);
    scene.named_mut(&KIND, input)?.fields = replacement.clone();
    Ok(replacement)
}
