//! A cluster's custom endpoints.

use super::*;

pub static KIND: Kind = Kind {
    name: "rds_cluster_endpoint",
    service: "rds",
    id: Id {
        named: Naming::At(&["DBClusterEndpointIdentifier", "ResourceName"]),
        of_reference: Some(|reference, place| lower_case(&KIND, reference, place)),
        arn: "rds:{region}:{account}:cluster-endpoint:{id}",
        input: |it| json!({"DBClusterEndpointIdentifier": it.id}),
        stamp_at: Some("DBClusterEndpointResourceIdentifier"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateDBClusterEndpoint"],
        repeat: |_, _| {
            let message = "The DB cluster endpoint {id} already exists.";
            Repeat::Conflict(Refusal { code: "DBClusterEndpointAlreadyExistsFault", message })
        },
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeDBClusterEndpoints",
        at: "DBClusterEndpoints",
        missing: Refusal { code: "DBClusterEndpointNotFoundFault", message: "DB cluster endpoint {id} not found." },
        also_missing: &["DBClusterNotFoundFault"],
        ..Read::PLAIN
    },
    list: List { action: "DescribeDBClusterEndpoints", at: "DBClusterEndpoints", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &["ModifyDBClusterEndpoint"],
    uses: &[Use { kind: "rds_cluster", named: Naming::At(&["DBClusterIdentifier"]) }],
    delete: Delete { actions: &["DeleteDBClusterEndpoint"], ..Delete::PLAIN },
    standing: |shown| standing(&shown["Status"]),
    example: Example {
        needs: &["rds_cluster"],
        input: |given| json!({"DBClusterIdentifier": given.id("rds_cluster"), "DBClusterEndpointIdentifier": given.name, "EndpointType": "ANY"}),
    },
    embedded: Rules {
        make,
        change: |scene, endpoint, input| {
            require_available(endpoint)?;
            configure(scene, endpoint, input, "modifying")
        },
        delete: |scene, endpoint, _| require_available(endpoint).map(|()| start_deleting(scene, endpoint, &CHANGE)),
        listed: |scene, endpoint, input| {
            if_asked_for(scene, endpoint, input).filter(|own| agrees(own, input, &["DBClusterIdentifier"]))
        },
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static CHANGE: Timing = Timing::seconds("rds_cluster_endpoint_change", 70);

fn make(scene: &mut Scene, endpoint: &mut Record, input: &Value) -> Outcome<()> {
    check_identifier("DBClusterEndpointIdentifier", &endpoint.id, 63)?;
    let cluster = scene.named(&cluster::KIND, input)?.clone();
    cluster::require_available(&cluster)?;
    endpoint.set(json!({
        "DBClusterEndpointIdentifier": endpoint.id, "DBClusterIdentifier": cluster.id,
        "DBClusterEndpointArn": scene.arn(endpoint), "Endpoint": placement::host(scene, &endpoint.id, "cluster-custom-"),
        "DBClusterEndpointResourceIdentifier": format!("cluster-endpoint-{}", scene.word(&endpoint.id, 26)),
    }));
    configure(scene, endpoint, input, "creating")
}

fn configure(scene: &mut Scene, endpoint: &mut Record, input: &Value, status: &str) -> Outcome<()> {
    let (listed, excluded) = (path::texts(input, "StaticMembers"), path::texts(input, "ExcludedMembers"));
    if !listed.is_empty() && !excluded.is_empty() {
        return bad_combination("You can't specify both StaticMembers and ExcludedMembers.");
    }
    listed.iter().chain(&excluded).try_for_each(|name| scene.named(&instance::KIND, &json!(name)).map(drop))?;
    if let Some(kind) = path::text(input, "EndpointType") {
        endpoint.set(json!({"CustomEndpointType": kind.to_uppercase()}));
    }
    endpoint.set(json!({"EndpointType": "CUSTOM", "StaticMembers": listed, "ExcludedMembers": excluded}));
    pass_through(scene, endpoint, status, &CHANGE);
    Ok(())
}

fn require_available(endpoint: &Record) -> Outcome<()> {
    match endpoint.text("Status") {
        "available" => Ok(()),
        status => refuse("InvalidDBClusterEndpointStateFault", format!("The endpoint {} is {status}.", endpoint.id)),
    }
}
