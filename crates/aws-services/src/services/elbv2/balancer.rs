//! Load balancers. A repeated create with the same settings answers with the one that is there.

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "lb",
    service: "elbv2",
    id: Id {
        named: Naming::At(&["LoadBalancerArn", "LoadBalancerArns", "ResourceArns", "ResourceArn", "Names", "Name"]),
        of_reference: Some(|reference, place| name_in(&KIND, reference, place)),
        arn: "elasticloadbalancing:{region}:{account}:loadbalancer/{id}",
        arn_at: Some("LoadBalancerArn"),
        input: |it| json!({"LoadBalancerArn": it.arn()}),
        stamp_at: Some("LoadBalancerArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateLoadBalancer"],
        made_at: "LoadBalancers",
        repeat: |_, _| Repeat::Adopts,
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeLoadBalancers",
        input: Some(|it| json!({"Names": [it.id]})),
        at: "LoadBalancers",
        missing: Refusal { code: "LoadBalancerNotFound", message: "One or more load balancers not found" },
        ..Read::PLAIN
    },
    list: List { action: "DescribeLoadBalancers", at: "LoadBalancers", ..List::PLAIN },
    tags: Some(TAGS),
    changes: &[
        "CreateListener",
        "ModifyCapacityReservation",
        "ModifyIpPools",
        "ModifyLoadBalancerAttributes",
        "SetIpAddressType",
        "SetSecurityGroups",
        "SetSubnets",
        "wafv2:AssociateWebACL",
        "wafv2:DisassociateWebACL",
    ],
    lookups: &["DescribeCapacityReservation", "DescribeLoadBalancerAttributes"],
    uses: &[
        Use { kind: "vpc", named: Naming::At(&["VpcId"]) },
        Use { kind: "subnet", named: Naming::At(&["AvailabilityZones.SubnetId"]) },
        Use { kind: "security_group", named: Naming::At(&["SecurityGroups"]) },
        Use { kind: "eip", named: Naming::At(&["AvailabilityZones.LoadBalancerAddresses.AllocationId"]) },
    ],
    users: &[Users { kind: "lb_listener", action: "DescribeListeners", input: |it| it.input(), at: "Listeners" }],
    delete: Delete {
        actions: &["DeleteLoadBalancer"],
        first: &[Clear {
            list: "DescribeLoadBalancerAttributes",
            remove: "ModifyLoadBalancerAttributes",
            inputs: |it, page| {
                let is_protected = tags_in(&page["Attributes"]).get(PROTECTION).is_some_and(|own| own == "true");
                let lift = json!({"LoadBalancerArn": it.arn(), "Attributes": [{"Key": PROTECTION, "Value": "false"}]});
                Vec::from_iter(is_protected.then_some(lift))
            },
        }],
        ..Delete::PLAIN
    },
    monthly_usd: 16.43,
    example: Example {
        needs: &[NETWORK],
        input: |given| json!({"Name": given.name, "Scheme": "internal", "Subnets": given.ids("subnet")}),
    },
    embedded: Rules {
        make,
        adopt,
        delete,
        listed: if_asked_for,
        quota: Some(&QUOTA),
        handlers: &[
            ("DescribeLoadBalancers", |scene, input| describe(scene, &KIND, input)),
            ("DeleteLoadBalancer", |scene, input| delete_if_there(scene, &KIND, input)),
            ("DescribeLoadBalancerAttributes", |scene, input| attributes::describe(scene, &KIND, input)),
            ("ModifyLoadBalancerAttributes", |scene, input| attributes::modify(scene, &KIND, input)),
            ("ModifyIpPools", |_, _| not_modelled("a load balancer's addresses from an IPAM pool")),
            ("ModifyCapacityReservation", |_, _| not_modelled("a load balancer's reserved capacity")),
            ("SetIpAddressType", network::set_address_type),
            ("SetSecurityGroups", network::set_groups),
            ("SetSubnets", network::set_subnets),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

const PROTECTION: &str = "deletion_protection.enabled";

pub static CREATE: Timing = Timing::seconds("lb_create", 150);
pub static QUOTA: Quota = Quota {
    name: "lb",
    usual: 50,
    code: "TooManyLoadBalancers",
    message: "The maximum number of load balancers has been reached",
};

/// By region: the hosted zone of application load balancers, and of network ones.
const HOSTED_ZONES: [(&str, &str, &str); 7] = [
    ("eu-central-1", "Z215JYRZR1TBD5", "Z3F0SRJ5LGBH90"),
    ("eu-west-1", "Z32O12XQLNTSW2", "Z2IFOLAFXWLO4F"),
    ("eu-west-2", "ZHURV8PSTC4K8", "ZD4D7Y8KGAS4G"),
    ("us-east-1", "Z35SXDOTRQ7X7K", "Z26RNL4JYFTOTI"),
    ("us-east-2", "Z3AADJGX6KTTL2", "ZLMOA37VPKANP"),
    ("us-west-1", "Z368ELLRRE2KJ0", "Z24FKFUX50B4VW"),
    ("us-west-2", "Z1H1FL5HABSF5", "Z18D5FSROUN65G"),
];

fn with_defaults(input: &Value) -> Value {
    let scheme = (input["Type"] != "gateway").then_some("internet-facing");
    path::merged(json!({"Type": "application", "Scheme": scheme, "IpAddressType": "ipv4"}), input)
}

fn make(scene: &mut Scene, balancer: &mut Record, input: &Value) -> Outcome<()> {
    let name = balancer.id.clone();
    check_name("The load balancer", &name)?;
    if name.is_empty() || name.starts_with("internal-") {
        return invalid(format!("The load balancer name '{name}' cannot be empty or begin with 'internal-'"));
    }
    if !input["IpamPools"].is_null() || !input["CustomerOwnedIpv4Pool"].is_null() {
        return not_modelled("a load balancer's addresses from a pool");
    }
    balancer.fields = with_defaults(&balancer.fields);
    let (suffix, region) = (suffix(scene, &name), scene.place.region.clone());
    let zones = HOSTED_ZONES.iter().find(|(own, ..)| *own == region);
    let (_, application_zone, network_zone) = zones.unwrap_or(&("", "ZEMBEDDEDALB", "ZEMBEDDEDNLB"));
    let (short_type, host, zone) = match balancer.text("Type") {
        "application" => {
            let prefix = if balancer.text("Scheme") == "internal" { "internal-" } else { "" };
            let number = scene.random(&name) as u32;
            ("app", Some(format!("{prefix}{name}-{number}.{region}.elb.amazonaws.com")), Some(application_zone))
        }
        "network" => ("net", Some(format!("{name}-{suffix}.elb.{region}.amazonaws.com")), Some(network_zone)),
        _ => ("gwy", None, None),
    };
    balancer.set(json!({
        "LoadBalancerArn": scene.place.arn(KIND.id.arn, &format!("{short_type}/{name}/{suffix}")),
        "LoadBalancerName": name, "DNSName": host, "CanonicalHostedZoneId": zone, "CreatedTime": scene.timestamp(),
        "State": {"Code": "provisioning"},
    }));
    network::connect(scene, balancer, input)?;
    scene.after(scene.duration(&CREATE), balancer, |_, balancer| balancer.set(json!({"State": {"Code": "active"}})));
    Ok(())
}

fn adopt(_: &mut Scene, balancer: &mut Record, input: &Value) -> Outcome<()> {
    let asked = with_defaults(input);
    let set = |value: &Value, at| path::texts(value, at).into_iter().sorted().collect_vec();
    let subnets = set(&json!(network::mappings(input)), "SubnetId");
    let groups = set(input, "SecurityGroups");
    if ["Type", "Scheme", "IpAddressType"].iter().any(|member| asked[member] != balancer.fields[member])
        || subnets != set(&balancer.fields, "AvailabilityZones.SubnetId")
        || !groups.is_empty() && groups != set(&balancer.fields, "SecurityGroups")
    {
        let message =
            format!("A load balancer with the same name '{}' exists, but with different settings", balancer.id);
        return refuse("DuplicateLoadBalancerName", message);
    }
    Ok(())
}

fn delete(scene: &mut Scene, balancer: &mut Record, _: &Value) -> Outcome<Afterwards> {
    let arn = scene.arn(balancer);
    if attributes::value(balancer, PROTECTION) == "true" {
        let message = format!("Load balancer '{arn}' cannot be deleted because deletion protection is enabled");
        return refuse("OperationNotPermitted", message);
    }
    if scene.all(&target_group::KIND).any(|group| target::registered(group).any(|own| own["Id"] == arn)) {
        return refuse(
            "ResourceInUse",
            format!("Load balancer '{arn}' cannot be deleted because it is currently a target"),
        );
    }
    for own in listener::of(scene, &arn).cloned().collect_vec() {
        listener::empty(scene, &own);
        scene.remove(&listener::KIND, &own.id);
    }
    path::texts(&balancer.fields, "AvailabilityZones.interface").iter().for_each(|id| network::release(scene, id));
    Ok(Afterwards::Gone)
}
