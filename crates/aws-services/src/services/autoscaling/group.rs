//! Auto Scaling groups.

use super::*;
use crate::ec2::zones;

pub static KIND: Kind = Kind {
    name: "autoscaling_group",
    service: "autoscaling",
    id: Id {
        named: Naming::At(&["AutoScalingGroupName", "AutoScalingGroupNames", "Tags.ResourceId"]),
        of_reference: Some(|reference, place| name_in(reference, place, "autoScalingGroup")),
        arn_at: Some(ARN),
        input: |it| json!({"AutoScalingGroupName": it.id, "AutoScalingGroupNames": [it.id]}),
        stamp_at: Some(ARN),
        ..Id::NAME
    },
    create: Create { actions: &["CreateAutoScalingGroup"], repeat: |_, _| Repeat::Conflict(TAKEN), ..Create::PLAIN },
    read: Read {
        action: "DescribeAutoScalingGroups",
        input: Some(|it| json!({"AutoScalingGroupNames": [it.id]})),
        at: "AutoScalingGroups",
        missing: MISSING,
        ..Read::PLAIN
    },
    list: List { action: "DescribeAutoScalingGroups", at: "AutoScalingGroups", ..List::PLAIN },
    tags: Some(Tags {
        list: None,
        add: ("CreateOrUpdateTags", "Tags"),
        remove: ("DeleteTags", "Tags"),
        // The instances go with the group, and must not look like something that the tool made.
        each: Some(|id| json!({"ResourceId": id, "ResourceType": tags::RESOURCE_TYPE, "PropagateAtLaunch": false})),
        ..Tags::USUAL
    }),
    changes: &[
        "UpdateAutoScalingGroup",
        "SetDesiredCapacity",
        "SetInstanceProtection",
        "SuspendProcesses",
        "ResumeProcesses",
        "EnableMetricsCollection",
        "DisableMetricsCollection",
        "AttachLoadBalancers",
        "DetachLoadBalancers",
        "AttachLoadBalancerTargetGroups",
        "DetachLoadBalancerTargetGroups",
        "AttachTrafficSources",
        "DetachTrafficSources",
        "StartInstanceRefresh",
        "CancelInstanceRefresh",
    ],
    lookups: &[
        "DescribeScalingActivities",
        "DescribeInstanceRefreshes",
        "DescribeLoadBalancers",
        "DescribeLoadBalancerTargetGroups",
        "DescribeTrafficSources",
        "DescribeWarmPool",
    ],
    parts: &[parts::POLICY, parts::SCHEDULE, parts::HOOK, parts::NOTIFICATION, parts::WARM_POOL],
    uses: &[
        Use { kind: "launch_configuration", named: Naming::At(&["LaunchConfigurationName"]) },
        Use { kind: "launch_template", named: Naming::At(&["LaunchTemplate.LaunchTemplateId", MIXED_TEMPLATE]) },
        Use { kind: "subnet", named: Naming::Found(|group, _| subnets(group)) },
        Use { kind: "lb_target_group", named: Naming::At(&["TargetGroupARNs"]) },
        Use { kind: "iam_service_linked_role", named: Naming::At(&["ServiceLinkedRoleARN"]) },
    ],
    offspring: &[Offspring {
        kind: "instance",
        at: "Instances.InstanceId",
        holder: |tags| tags.get(fleet::GROUP_TAG).cloned(),
        may_stay: false,
    }],
    delete: Delete {
        actions: &["DeleteAutoScalingGroup"],
        input: Some(|it| json!({"AutoScalingGroupName": it.id, "ForceDelete": true})),
        first: &[Clear {
            list: "DescribeAutoScalingGroups",
            remove: "UpdateAutoScalingGroup",
            inputs: |it, _| {
                let is_protected = it.description["DeletionProtection"].as_str().is_some_and(|own| own != "none");
                Vec::from_iter(
                    is_protected.then(|| json!({"AutoScalingGroupName": it.id, "DeletionProtection": "none"})),
                )
            },
        }],
        ..Delete::PLAIN
    },
    standing: |group| if group["Status"] == DELETING { Standing::Deleting } else { Standing::Alive },
    // One instance of the smallest usual size.
    monthly_usd: 7.59,
    example: Example {
        needs: &[NETWORK, "launch_configuration"],
        input: |given| {
            json!({
                "AutoScalingGroupName": given.name, "LaunchConfigurationName": given.id("launch_configuration"),
                "MinSize": 1, "MaxSize": 2, "VPCZoneIdentifier": given.ids("subnet").join(","),
            })
        },
    },
    embedded: Rules {
        make,
        change,
        delete,
        quota: Some(&QUOTA),
        handlers: &[
            ("DescribeAutoScalingGroups", describe),
            ("CreateOrUpdateTags", tags::add),
            ("DeleteTags", tags::remove),
            ("SetInstanceProtection", fleet::protect),
            ("DescribeScalingActivities", fleet::describe_activities),
            ("SuspendProcesses", |scene, input| switch(scene, input, &PROCESSES, true)),
            ("ResumeProcesses", |scene, input| switch(scene, input, &PROCESSES, false)),
            ("EnableMetricsCollection", |scene, input| switch(scene, input, &METRICS, true)),
            ("DisableMetricsCollection", |scene, input| switch(scene, input, &METRICS, false)),
            ("AttachLoadBalancers", traffic::attach),
            ("AttachLoadBalancerTargetGroups", traffic::attach),
            ("AttachTrafficSources", traffic::attach),
            ("DetachLoadBalancers", traffic::detach),
            ("DetachLoadBalancerTargetGroups", traffic::detach),
            ("DetachTrafficSources", traffic::detach),
            ("DescribeLoadBalancers", traffic::describe),
            ("DescribeLoadBalancerTargetGroups", traffic::describe),
            ("DescribeTrafficSources", traffic::describe),
            ("StartInstanceRefresh", refresh::start),
            ("CancelInstanceRefresh", refresh::cancel),
            ("DescribeInstanceRefreshes", refresh::describe),
            ("DescribePolicies", |scene, input| parts::describe(scene, input, &parts::POLICY, "PolicyNames")),
            ("DescribeScheduledActions", |scene, input| {
                parts::describe(scene, input, &parts::SCHEDULE, "ScheduledActionNames")
            }),
            ("DescribeLifecycleHooks", |scene, input| {
                parts::describe(scene, input, &parts::HOOK, "LifecycleHookNames")
            }),
            ("DescribeNotificationConfigurations", parts::describe_notifications),
            ("DescribeWarmPool", |scene, input| {
                let pool = scene.named(&KIND, input)?.part(parts::WARM_POOL.name, "");
                Ok(json!({"WarmPoolConfiguration": pool, "Instances": []}))
            }),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const ARN: &str = "AutoScalingGroupARN";
const MIXED_TEMPLATE: &str = "MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification.LaunchTemplateId";
pub(super) const DELETING: &str = "Delete in progress";
const TAKEN: Refusal = Refusal {
    code: "AlreadyExists",
    message: "AutoScalingGroup by this name already exists - A group with the name {id} already exists",
};
const MISSING: Refusal =
    Refusal { code: INVALID, message: "AutoScalingGroup name not found - AutoScalingGroup '{id}' not found" };
pub static QUOTA: Quota = Quota {
    name: "autoscaling_group",
    usual: 500,
    code: "LimitExceeded",
    message: "You may not create more than {limit} Auto Scaling groups.",
};

/// Names that calls switch on and off.
pub(super) struct Switches {
    /// Where a call has them, and where the record has those that are on.
    member: &'static str,
    /// What a call that names none means.
    all: &'static str,
}

pub(super) const PROCESSES: Switches = Switches {
    member: "ScalingProcesses",
    all: "Launch Terminate AddToLoadBalancer AlarmNotification AZRebalance HealthCheck InstanceRefresh ReplaceUnhealthy \
          ScheduledActions",
};
const METRICS: Switches = Switches {
    member: "Metrics",
    all: "GroupMinSize GroupMaxSize GroupDesiredCapacity GroupInServiceInstances GroupPendingInstances \
          GroupStandbyInstances GroupTerminatingInstances GroupTotalInstances GroupInServiceCapacity GroupPendingCapacity \
          GroupStandbyCapacity GroupTerminatingCapacity GroupTotalCapacity WarmPoolDesiredCapacity WarmPoolWarmedCapacity \
          WarmPoolPendingCapacity WarmPoolTerminatingCapacity WarmPoolTotalCapacity GroupAndWarmPoolDesiredCapacity \
          GroupAndWarmPoolTotalCapacity",
};

impl Switches {
    pub(super) fn on(&self, group: &Record) -> Vec<String> {
        path::texts(&group.fields, self.member)
    }
}

fn switch(scene: &mut Scene, input: &Value, switches: &Switches, is_on: bool) -> Outcome {
    edit(scene, input, |_, group| {
        let mut named = path::texts(input, switches.member);
        if named.is_empty() {
            named = switches.all.split(' ').map(Into::into).chain(switches.on(group)).unique().collect();
        }
        let others = switches.on(group).into_iter().filter(|own| !named.contains(own));
        group.fields[switches.member] = others.chain(named.iter().filter(|_| is_on).cloned()).collect();
        Ok(())
    })
}

pub(super) fn subnets(group: &Value) -> Vec<String> {
    let listed = group["VPCZoneIdentifier"].as_str().unwrap_or_default().split(',');
    listed.map(str::trim).filter(|own| !own.is_empty()).map(Into::into).collect()
}

fn make(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    if !input["InstanceId"].is_null() {
        return not_modelled("a group copied from an instance");
    }
    let role = "iam::{account}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling";
    let arn = new_arn(scene, "autoScalingGroup", &format!("autoScalingGroupName/{}", group.id));
    group.set(json!({ARN: arn, "CreatedTime": scene.timestamp(), "TrafficSources": [], "Generation": 0}));
    group.default_to(json!({
        "DesiredCapacity": input["MinSize"], "DefaultCooldown": 300, "HealthCheckType": "EC2",
        "HealthCheckGracePeriod": 0, "TerminationPolicies": ["Default"], "NewInstancesProtectedFromScaleIn": false,
        "VPCZoneIdentifier": "", "ServiceLinkedRoleARN": scene.place.arn(role, ""),
        "AvailabilityZoneDistribution": {"CapacityDistributionStrategy": "balanced-best-effort"},
        "CapacityReservationSpecification": {"CapacityReservationPreference": "default"},
    }));
    settle_sizes(group, input)?;
    launch::settle(scene, group, input)?;
    settle_zones(scene, group, input)?;
    traffic::add(scene, group, input)?;
    for hook in path::items(input, "LifecycleHookSpecificationList") {
        let mut hook = path::merged(json!({"AutoScalingGroupName": group.id}), hook);
        (parts::HOOK.check)(scene, group, &mut hook)?;
        group.entries_mut(parts::HOOK.name).insert(parts::HOOK.key_in(&hook), hook);
    }
    path::items(input, "Tags").into_iter().for_each(|tag| tags::put(group, tag));
    fleet::reconcile(scene, group);
    Ok(())
}

/// A new limit moves the desired capacity, unless the call gives that too.
fn settle_sizes(group: &mut Record, input: &Value) -> Outcome<()> {
    let [least, most, desired] =
        ["MinSize", "MaxSize", "DesiredCapacity"].map(|at| group.fields[at].as_i64().unwrap_or_default());
    if least < 0 || most < least {
        return invalid(format!(
            "Max bound, {most}, must be greater than or equal to min bound, {least}, which cannot be negative"
        ));
    }
    if !input["DesiredCapacity"].is_null() && !(least..=most).contains(&desired) {
        return invalid(format!(
            "Desired capacity:{desired} must be between the specified min size:{least} and max size:{most}"
        ));
    }
    group.fields["DesiredCapacity"] = desired.clamp(least, most).into();
    Ok(())
}

fn settle_zones(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    let (subnets, asked) = (subnets(&group.fields), path::texts(input, "AvailabilityZones"));
    if subnets.is_empty() {
        let (own, known) = (path::texts(&group.fields, "AvailabilityZones"), zones(&scene.place.region));
        if own.is_empty() {
            return invalid("At least one Availability Zone or VPC Subnet is required.");
        }
        if let Some(zone) = own.iter().find(|zone| !known.contains(zone)) {
            return invalid(format!("The availability zone {zone} is not valid."));
        }
        group.fields["Places"] = own.iter().map(|zone| json!({"zone": zone})).collect();
        return Ok(());
    }
    let reply =
        scene.call("ec2:DescribeSubnets", &json!({"SubnetId": subnets})).or_else(|error| invalid(error.message))?;
    let own = path::texts(&reply, "subnetSet.availabilityZone").into_iter().unique().sorted().collect_vec();
    if !path::texts(&reply, "subnetSet.vpcId").iter().all_equal() {
        return invalid("The subnets must all belong to the same VPC");
    }
    if !asked.is_empty() && asked.into_iter().sorted().ne(own.iter().cloned()) {
        return invalid("The availability zones of the specified subnets and the Auto Scaling group do not match");
    }
    let place = |subnet: &Value| json!({"subnet": subnet["subnetId"], "zone": subnet["availabilityZone"]});
    let places = path::items(&reply, "subnetSet").into_iter().map(place).collect_vec();
    group.set(json!({"AvailabilityZones": own, "Places": places}));
    Ok(())
}

fn change(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<()> {
    if group.text("Status") == DELETING {
        return invalid(format!("AutoScalingGroup {} is pending delete.", group.id));
    }
    settle_sizes(group, input)?;
    if launch::SOURCES.iter().any(|member| !input[member].is_null()) {
        launch::settle(scene, group, input)?;
    }
    if !input["VPCZoneIdentifier"].is_null() || !input["AvailabilityZones"].is_null() {
        settle_zones(scene, group, input)?;
    }
    // -1 clears these.
    for (member, at) in [("DefaultInstanceWarmup", ""), ("InstanceMaintenancePolicy", "MinHealthyPercentage")] {
        if *path::at(&input[member], at) == -1 {
            group.fields[member] = Value::Null;
        }
    }
    fleet::reconcile(scene, group);
    Ok(())
}

fn delete(scene: &mut Scene, group: &mut Record, input: &Value) -> Outcome<Afterwards> {
    let (forces, protection) = (input["ForceDelete"] == true, group.text("DeletionProtection"));
    if protection == "prevent-all-deletion" || (forces && protection == "prevent-force-deletion") {
        return invalid(format!(
            "The group {} cannot be deleted while its deletion protection is {protection}.",
            group.id
        ));
    }
    if !forces && fleet::members(group).any(|own| own["LifecycleState"] != "InService") {
        let message =
            "You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.";
        return refuse("ScalingActivityInProgress", message);
    }
    if !forces && fleet::members(group).next().is_some() {
        let message = "You cannot delete an AutoScalingGroup while there are instances or pending Spot instance request(s) still in the group.";
        return refuse("ResourceInUse", message);
    }
    group.set(json!({"Status": DELETING, "MinSize": 0, "MaxSize": 0, "DesiredCapacity": 0}));
    fleet::reconcile(scene, group);
    Ok(Afterwards::Lingers)
}

fn show(group: &Record) -> Value {
    let suspended = |name| json!({"ProcessName": name, "SuspensionReason": "User suspended"});
    let pool = group.part(parts::WARM_POOL.name, "");
    let derived = json!({
        "Instances": fleet::members(group).collect_vec(), "Tags": tags::shown(group),
        "SuspendedProcesses": PROCESSES.on(group).into_iter().map(suspended).collect_vec(),
        "EnabledMetrics": METRICS.on(group).iter().map(|name| json!({"Metric": name, "Granularity": "1Minute"})).collect_vec(),
        "TargetGroupARNs": traffic::of_type(group, traffic::TARGET_GROUP),
        "LoadBalancerNames": traffic::of_type(group, traffic::CLASSIC),
        "WarmPoolConfiguration": pool, "WarmPoolSize": pool.map(|_| 0),
    });
    path::merged(group.fields.clone(), &derived)
}

fn describe(scene: &mut Scene, input: &Value) -> Outcome {
    let passes = |group: &&Record| {
        let filters = path::items(input, "Filters");
        is_asked(input, "AutoScalingGroupNames", &group.id) && filters.iter().all(|filter| tags::matches(group, filter))
    };
    Ok(json!({"AutoScalingGroups": scene.all(&KIND).filter(passes).map(show).collect_vec()}))
}
