use chaos_aws_services::path::{merged, text, texts};
use chaos_aws_services::services::route53::zone;
use serde_json::{Value, json};

use crate::account::Account;

const CHANGE: &str = "route53:ChangeResourceRecordSets";

pub fn set(name: &str, kind: &str, value: &str) -> Value {
    json!({"Name": name, "Type": kind, "TTL": 60, "ResourceRecords": [{"Value": value}]})
}

pub fn batch(zone: &str, changes: &[(&str, &Value)]) -> Value {
    let changes = changes.iter().map(|(action, set)| json!({"Action": action, "ResourceRecordSet": set}));
    json!({"HostedZoneId": zone, "ChangeBatch": {"Changes": Vec::from_iter(changes)}})
}

/// An account with the zone `a.example.org`.
fn with_zone() -> (Account, String) {
    let mut account = Account::new();
    let (zone, _) = account.example("route53_zone", "a");
    (account, zone)
}

#[test]
fn a_repeated_zone_conflicts_by_its_reference_and_not_by_its_name() {
    let (mut account, _) = with_zone();
    let create = |reference| json!({"Name": "A.example.org.", "CallerReference": reference});
    account.refuses("route53:CreateHostedZone", create("a"), "HostedZoneAlreadyExists");
    let change = account.ok("route53:CreateHostedZone", create("b"))["ChangeInfo"].take();
    assert_eq!(
        texts(&account.ok("route53:ListHostedZonesByName", json!({})), "HostedZones.Name"),
        ["a.example.org."; 2]
    );
    assert_eq!(change["Status"], "PENDING");
    account.wait("1m");
    assert_eq!(account.ok("route53:GetChange", json!({"Id": change["Id"]}))["ChangeInfo"]["Status"], "INSYNC");
}

#[test]
fn a_zone_with_a_record_stays_and_a_delete_must_repeat_the_record() {
    let ((mut account, zone), www) = (with_zone(), set("www.a.example.org", "A", "192.0.2.1"));
    account.ok(CHANGE, batch(&zone, &[("CREATE", &www)]));
    account.refuses(CHANGE, batch(&zone, &[("CREATE", &www)]), "InvalidChangeBatch: [Tried to create");
    account.refuses("route53:DeleteHostedZone", json!({"Id": zone}), "HostedZoneNotEmpty");
    let moved = set("WWW.a.example.org.", "A", "192.0.2.2");
    account.ok(CHANGE, batch(&zone, &[("UPSERT", &moved)]));
    account.refuses(CHANGE, batch(&zone, &[("DELETE", &www)]), "InvalidChangeBatch: [Tried to delete");
    account.ok(CHANGE, batch(&zone, &[("DELETE", &moved)]));
    account.ok("route53:DeleteHostedZone", json!({"Id": zone}));
}

#[test]
fn one_wrong_change_undoes_its_whole_batch() {
    let ((mut account, zone), www) = (with_zone(), set("www.a.example.org", "A", "192.0.2.1"));
    let alias = json!({"HostedZoneId": zone, "DNSName": "none.a.example.org", "EvaluateTargetHealth": false});
    for wrong in [
        set("www.a.example.org", "CNAME", "example.net"),
        set("a.example.org", "CNAME", "example.net"),
        set("www.example.net", "A", "192.0.2.1"),
        set("x.a.example.org", "A", "example.net"),
        set("x.a.example.org", "TXT", "unquoted"),
        merged(www.clone(), &json!({"SetIdentifier": "blue", "Weight": 1})),
        json!({"Name": "x.a.example.org", "Type": "A", "AliasTarget": alias}),
    ] {
        account.refuses(CHANGE, batch(&zone, &[("CREATE", &www), ("CREATE", &wrong)]), "InvalidChangeBatch");
    }
    assert_eq!(account.read(&zone::KIND, &zone).unwrap()["HostedZone"]["ResourceRecordSetCount"], 2);
}

#[test]
fn records_are_listed_by_reversed_name_from_where_asked() {
    let (mut account, zone) = with_zone();
    for name in ["z", "a.z", "*", "b"] {
        account.ok(CHANGE, batch(&zone, &[("CREATE", &set(&format!("{name}.a.example.org"), "A", "192.0.2.1"))]));
    }
    let input = json!({"HostedZoneId": zone, "StartRecordName": "*.a.example.org", "MaxItems": "3"});
    let page = account.ok("route53:ListResourceRecordSets", input);
    assert_eq!(
        texts(&page, "ResourceRecordSets.Name"),
        [r"\052.a.example.org.", "b.a.example.org.", "z.a.example.org."]
    );
    assert_eq!((&page["IsTruncated"], &page["NextRecordName"]), (&json!(true), &json!("a.z.a.example.org.")));
}

#[test]
fn a_vpc_has_one_private_zone_of_a_name_and_a_zone_keeps_its_last_vpc() {
    let mut account = Account::new();
    let id = text(&account.ec2("CreateVpc", json!({"CidrBlock": "10.0.0.0/16"})).unwrap(), "vpc.vpcId");
    let vpc = json!({"VPCId": id, "VPCRegion": account.place.region});
    let create = |reference| json!({"Name": "corp.internal", "CallerReference": reference, "VPC": vpc});
    let zone = account.ok("route53:CreateHostedZone", create("one"))["HostedZone"]["Id"].take();
    account.refuses("route53:CreateHostedZone", create("two"), "ConflictingDomainExists");
    account.refuses(
        "route53:DisassociateVPCFromHostedZone",
        json!({"HostedZoneId": zone, "VPC": vpc}),
        "LastVPCAssociation",
    );
}

#[test]
fn signing_is_taken_down_in_order() {
    let (mut account, zone) = with_zone();
    account.place.region = "us-east-1".into();
    let kms = account.ok("kms:CreateKey", json!({"KeySpec": "ECC_NIST_P256", "KeyUsage": "SIGN_VERIFY"}));
    let (of_zone, key) = (json!({"HostedZoneId": zone}), json!({"HostedZoneId": zone, "Name": "first"}));
    account.refuses("route53:EnableHostedZoneDNSSEC", of_zone.clone(), "KeySigningKeyWithActiveStatusNotFound");
    let more =
        json!({"CallerReference": "one", "Status": "ACTIVE", "KeyManagementServiceArn": kms["KeyMetadata"]["Arn"]});
    account.ok("route53:CreateKeySigningKey", merged(key.clone(), &more));
    account.ok("route53:EnableHostedZoneDNSSEC", of_zone.clone());
    account.refuses("route53:DeactivateKeySigningKey", key.clone(), "KeySigningKeyInUse");
    account.ok("route53:DisableHostedZoneDNSSEC", of_zone);
    account.refuses("route53:DeleteKeySigningKey", key.clone(), "InvalidKeySigningKeyStatus");
    account.ok("route53:DeactivateKeySigningKey", key.clone());
    account.refuses("route53:DeleteHostedZone", json!({"Id": zone}), "HostedZoneNotEmpty");
    account.ok("route53:DeleteKeySigningKey", key);
    account.ok("route53:DeleteHostedZone", json!({"Id": zone}));
}

#[test]
fn a_health_checks_reference_is_a_token_that_outlives_it() {
    let mut account = Account::new();
    let input = json!({"CallerReference": "one", "HealthCheckConfig": {"Type": "HTTP", "IPAddress": "192.0.2.1"}});
    let [first, second] = [(); 2].map(|_| account.ok("route53:CreateHealthCheck", input.clone())["HealthCheck"].take());
    assert_eq!(first, second);
    account.ok("route53:DeleteHealthCheck", json!({"HealthCheckId": first["Id"]}));
    account.refuses("route53:CreateHealthCheck", input, "HealthCheckAlreadyExists");
}
