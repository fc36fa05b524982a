//! Listeners, which go with their balancer. A repeated create answers with the one on that port, if it is the same.

use itertools::Itertools;

use super::*;

pub static KIND: Kind = Kind {
    name: "lb_listener",
    service: "elbv2",
    id: Id {
        chosen_by: Chooser::Cloud,
        named: Naming::At(&["ListenerArn", "ListenerArns", "ResourceArns"]),
        arn: "elasticloadbalancing:{region}:{account}:listener/{id}",
        arn_at: Some("ListenerArn"),
        input: |it| json!({"ListenerArn": it.arn()}),
        stamp_at: Some("ListenerArn"),
        ..Id::NAME
    },
    create: Create {
        actions: &["CreateListener"],
        made_at: "Listeners",
        repeat: |_, _| Repeat::Adopts,
        ..Create::PLAIN
    },
    read: Read {
        action: "DescribeListeners",
        input: Some(|it| json!({"ListenerArns": [it.arn()]})),
        at: "Listeners",
        missing: Refusal { code: "ListenerNotFound", message: "One or more listeners not found" },
        also_missing: &["LoadBalancerNotFound"],
        ..Read::PLAIN
    },
    list: List {
        action: "DescribeListeners",
        at: "Listeners",
        within: Some(Within {
            action: "DescribeLoadBalancers",
            at: "LoadBalancers.LoadBalancerArn",
            member: "LoadBalancerArn",
        }),
        ..List::PLAIN
    },
    tags: Some(TAGS),
    changes: &[
        "AddListenerCertificates",
        "CreateRule",
        "ModifyListener",
        "ModifyListenerAttributes",
        "RemoveListenerCertificates",
    ],
    lookups: &["DescribeListenerAttributes", "DescribeListenerCertificates"],
    uses: &[
        Use { kind: "lb", named: Naming::At(&["LoadBalancerArn"]) },
        Use { kind: "lb_target_group", named: Naming::Found(|listener, _| action::target_groups(listener)) },
        Use { kind: "acm_certificate", named: Naming::Found(|listener, _| listener_certificate::all(listener)) },
    ],
    users: &[Users { kind: "lb_listener_rule", action: "DescribeRules", input: |it| it.input(), at: "Rules" }],
    delete: Delete { actions: &["DeleteListener"], ..Delete::PLAIN },
    example: Example {
        needs: &["lb"],
        input: |given| {
            let answer = json!({"Type": "fixed-response", "FixedResponseConfig": {"StatusCode": "404"}});
            json!({"LoadBalancerArn": given.arn("lb"), "Protocol": "HTTP", "Port": 80, "DefaultActions": [answer]})
        },
    },
    embedded: Rules {
        make,
        change,
        delete: |scene, listener, _| {
            empty(scene, listener);
            Ok(Afterwards::Gone)
        },
        listed: |scene, listener, input| {
            let balancer = input["LoadBalancerArn"].as_str();
            if_asked_for(scene, listener, input)
                .filter(|_| balancer.is_none_or(|arn| arn == listener.text("LoadBalancerArn")))
        },
        handlers: &[
            ("CreateListener", create),
            ("DescribeListeners", |scene, input| {
                match input["LoadBalancerArn"].is_null() && input["ListenerArns"].is_null() {
                    true => invalid("You must specify either listener ARNs or a load balancer ARN"),
                    false => usual(scene, input),
                }
            }),
            ("DescribeListenerAttributes", |scene, input| attributes::describe(scene, &KIND, input)),
            ("ModifyListenerAttributes", |scene, input| attributes::modify(scene, &KIND, input)),
            ("AddListenerCertificates", listener_certificate::add),
            ("DescribeListenerCertificates", listener_certificate::describe),
            ("RemoveListenerCertificates", listener_certificate::remove),
        ],
        ..Rules::PLAIN
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = Quota {
    name: "lb_listeners_per_balancer",
    usual: 50,
    code: "TooManyListeners",
    message: "A load balancer can have at most {limit} listeners",
};

/// The listeners of the balancer with that ARN.
pub(super) fn of<'a>(scene: &'a Scene, balancer: &'a str) -> impl Iterator<Item = &'a Record> {
    scene.all(&KIND).filter(move |listener| listener.text("LoadBalancerArn") == balancer)
}

/// Removes what goes with a listener.
pub(super) fn empty(scene: &mut Scene, listener: &Record) {
    for id in rule::of(scene, listener).map(|rule| rule.id.clone()).collect_vec() {
        scene.remove(&rule::KIND, &id);
    }
    listener_certificate::release(scene, listener, &Value::Null);
}

fn on_same_port<'a>(scene: &'a Scene, listener: &'a Record) -> Option<&'a Record> {
    let mut others = of(scene, listener.text("LoadBalancerArn")).filter(|other| other.id != listener.id);
    others.find(|other| other.fields["Port"] == listener.fields["Port"])
}

fn create(scene: &mut Scene, input: &Value) -> Outcome {
    let mut asked = scene.new_record(&KIND, "", input.clone());
    settle(scene, &mut asked, input)?;
    let settings = ["Protocol", "Certificates", "SslPolicy", "DefaultActions", "AlpnPolicy", "MutualAuthentication"];
    match on_same_port(scene, &asked) {
        Some(found) if settings.iter().all(|own| found.fields[own] == asked.fields[own]) => {
            Ok(json!({"Listeners": [found.fields]}))
        }
        Some(_) => duplicate(),
        None => usual(scene, input),
    }
}

fn duplicate<T>() -> Outcome<T> {
    refuse("DuplicateListener", "A listener already exists on this port for this load balancer")
}

fn make(scene: &mut Scene, listener: &mut Record, input: &Value) -> Outcome<()> {
    let balancer = listener.text("LoadBalancerArn").to_owned();
    scene.within_quota(&QUOTA, of(scene, &balancer).count())?;
    let path = balancer.split_once('/').unwrap_or_default().1;
    listener.id = format!("{path}/{}", suffix(scene, &format!("{path} {}", input["Port"])));
    listener.set(json!({"ListenerArn": scene.arn(listener)}));
    settle(scene, listener, input)
}

fn change(scene: &mut Scene, listener: &mut Record, input: &Value) -> Outcome<()> {
    if on_same_port(scene, listener).is_some() {
        return duplicate();
    }
    settle(scene, listener, input)?;
    let before = scene.named(&KIND, input)?.clone();
    listener_certificate::release(scene, &before, &listener.fields);
    Ok(())
}

/// Checks it, and turns it into what reads show.
fn settle(scene: &mut Scene, listener: &mut Record, input: &Value) -> Outcome<()> {
    let (kind, protocol) = (scene.named(&balancer::KIND, &listener.fields)?.text("Type"), listener.text("Protocol"));
    let fits = match kind {
        "application" => matches!(protocol, "HTTP" | "HTTPS"),
        "network" => !matches!(protocol, "" | "HTTP" | "HTTPS" | "GENEVE"),
        _ => protocol.is_empty(),
    };
    if !fits {
        return invalid(format!(
            "Listener protocol '{protocol}' is not supported with a load balancer with type '{kind}'"
        ));
    }
    if kind != "gateway" && listener.fields["Port"].is_null() {
        return invalid("A listener port must be specified");
    }
    listener.fields["DefaultActions"] = action::checked(scene, listener, &listener.fields["DefaultActions"])?;
    let protocol = listener.text("Protocol").to_owned();
    if matches!(&*protocol, "HTTPS" | "TLS") {
        return settle_tls(scene, listener, &protocol);
    }
    if let Some((_, noun)) = [("Certificates", "A certificate"), ("SslPolicy", "An SSL policy")]
        .iter()
        .find(|(at, _)| !path::values(input, at).is_empty())
    {
        return invalid(format!("{noun} cannot be specified for {protocol} listeners"));
    }
    listener.set(json!({"Certificates": null, "SslPolicy": null, "AlpnPolicy": null, "MutualAuthentication": null}));
    Ok(())
}

fn settle_tls(scene: &mut Scene, listener: &mut Record, protocol: &str) -> Outcome<()> {
    let [certificate] = &path::texts(&listener.fields, "Certificates.CertificateArn")[..] else {
        return invalid(format!("A certificate must be specified for {protocol} listeners"));
    };
    listener_certificate::check(scene, certificate)?;
    let policy = path::text(&listener.fields, "SslPolicy").unwrap_or("ELBSecurityPolicy-2016-08".into());
    if !policy.starts_with("ELBSecurityPolicy-") {
        return refuse("SSLPolicyNotFound", format!("SSL policy '{policy}' not found"));
    }
    listener.set(json!({"SslPolicy": policy}));
    match listener.text("MutualAuthentication.Mode") {
        "" if protocol == "HTTPS" => listener.set(json!({"MutualAuthentication": {"Mode": "off"}})),
        "verify" => return not_modelled("trust stores"),
        _ => {}
    }
    Ok(())
}
