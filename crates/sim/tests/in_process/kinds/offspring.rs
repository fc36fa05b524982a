//! What AWS makes for a resource is whoever's that resource is.

use chaos_aws_services::path;

use super::*;

async fn make(world: &World, who: Who, kind: &str, name: &str) -> Vec<Resource> {
    let mut made = Vec::new();
    world.make(who, services::kind_named(kind).unwrap(), name, &mut made).await;
    made
}

fn text(made: &[Resource], at: &str) -> String {
    made.iter().find_map(|own| path::text(&own.detail, at)).unwrap()
}

const OWN_GROUP: &str = "resourcesVpcConfig.clusterSecurityGroupId";

#[tokio::test]
async fn only_what_the_runs_own_cluster_lists_may_be_changed_whatever_its_tags_say() {
    let (world, scaling) = (World::new(&[]).await, services::kind_named("autoscaling_group").unwrap());
    let tag = |group: &str, key, value| json!({"Tags": [{"ResourceId": group, "Key": key, "Value": value}]});
    let code = async |action, input| world.typed(action, &input).await.error.map(|error| error.code);
    let refused = Some("RefusedByChaos".to_owned());
    for (who, name, expected) in [(Who::Tool, "ours", None), (Who::Others, "theirs", refused.clone())] {
        let made = make(&world, who, "eks_node_group", name).await;
        let of_group = json!({"ResourceId": [text(&made, OWN_GROUP)], "Tag": [{"Key": "team", "Value": "blue"}]});
        assert_eq!(code("CreateTags", of_group).await, expected);
        let scaled = text(&made, "resources.autoScalingGroups.name");
        assert_eq!(code("autoscaling:CreateOrUpdateTags", tag(&scaled, "team", "blue")).await, expected);
    }
    make(&world, Who::Others, scaling.name, "lookalike").await;
    for (key, value) in [("eks:cluster-name", "ours-0"), ("eks:nodegroup-name", "ours")] {
        world.send(Who::Others, scaling, "CreateOrUpdateTags", &tag("lookalike", key, value)).await.unwrap();
    }
    assert_eq!(code("autoscaling:CreateOrUpdateTags", tag("lookalike", "team", "blue")).await, refused);
}

#[tokio::test]
async fn a_clusters_group_that_outlives_it_is_reported_and_swept_once_it_is_free() {
    for is_deleted_by_the_tool in [true, false] {
        let world = World::new(&[]).await;
        let made = make(&world, Who::Tool, "eks_cluster", "app").await;
        let (group, subnet) = (text(&made, OWN_GROUP), text(&made, "resourcesVpcConfig.subnetIds"));
        let by_others = |action, input| world.others.send(action, Params::flatten(&input)).unwrap();
        let interface = by_others("CreateNetworkInterface", json!({"SubnetId": subnet, "SecurityGroupId": [group]}));
        if is_deleted_by_the_tool {
            assert_eq!(world.typed("eks:DeleteCluster", &json!({"name": "app"})).await.error, None);
        }
        let outcome = world.sweep().await;
        assert_eq!(outcome.left().map(|row| &row.handle.id).collect_vec(), [&group], "{outcome:?}");

        let id = &interface["networkInterface"]["networkInterfaceId"];
        by_others("DeleteNetworkInterface", json!({"NetworkInterfaceId": id}));
        assert!(world.sweep().await.is_clean());
        assert!(world.find(&Handle::new("security_group", &group, "us-east-1")).await.is_none());
    }
}
