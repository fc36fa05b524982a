use base64::prelude::*;
use chaos_aws_services::path::{merged, text, texts};
use serde_json::{Value, json};

use crate::account::Account;
use crate::elbv2::Site;
use crate::route53::{batch, set};

fn describe(account: &mut Account, arn: &str) -> Value {
    account.ok("acm:DescribeCertificate", json!({"CertificateArn": arn}))["Certificate"].take()
}

fn publish_record(account: &mut Account, arn: &str) {
    let (zone, _) = account.example("route53_zone", "shop");
    let record = describe(account, arn)["DomainValidationOptions"][0]["ResourceRecord"].take();
    let record = set(record["Name"].as_str().unwrap(), "CNAME", record["Value"].as_str().unwrap());
    account.ok("route53:ChangeResourceRecordSets", batch(&zone, &[("CREATE", &record)]));
}

#[test]
fn a_certificate_is_issued_a_while_after_its_record_exists_and_so_is_the_next_for_that_name() {
    let mut account = Account::new();
    let (_, arn) = account.example("acm_certificate", "shop");
    publish_record(&mut account, &arn);
    assert_eq!(describe(&mut account, &arn)["Status"], "PENDING_VALIDATION");
    account.wait("1m");
    assert_eq!(describe(&mut account, &arn)["Status"], "ISSUED");
    let wildcard =
        account.ok("acm:RequestCertificate", json!({"DomainName": "*.shop.example.org", "ValidationMethod": "DNS"}));
    let (_, unproven) = account.example("acm_certificate", "other");
    account.wait("73h");
    assert_eq!(describe(&mut account, &text(&wildcard, "CertificateArn").unwrap())["Status"], "ISSUED");
    assert_eq!(describe(&mut account, &unproven)["Status"], "VALIDATION_TIMED_OUT");
}

#[test]
fn a_repeated_request_makes_a_twin_unless_it_has_the_same_token() {
    let mut account = Account::new();
    let mut request =
        |token| account.ok("acm:RequestCertificate", json!({"DomainName": "example.org", "IdempotencyToken": token}));
    let first = request("one");
    assert_eq!(request("one"), first);
    assert_ne!(request("two"), first);
}

#[test]
fn a_listener_takes_only_an_issued_certificate_and_frees_it_late() {
    let mut site = Site::new();
    let (_, arn) = site.account.example("acm_certificate", "shop");
    let listener = site.listener(json!({"Protocol": "HTTPS", "Port": 443, "Certificates": [{"CertificateArn": arn}]}));
    let (Site { mut account, balancer, .. }, delete) = (site, json!({"CertificateArn": arn}));
    account.refuses("elbv2:CreateListener", listener.clone(), "UnsupportedCertificate");
    publish_record(&mut account, &arn);
    account.wait("1m");
    account.ok("elbv2:CreateListener", listener);
    assert_eq!(describe(&mut account, &arn)["InUseBy"], json!([balancer]));
    account.ok("elbv2:DeleteLoadBalancer", json!({"LoadBalancerArn": balancer}));
    account.refuses("acm:DeleteCertificate", delete.clone(), "ResourceInUseException");
    account.wait("1m");
    account.ok("acm:DeleteCertificate", delete);
}

#[test]
fn an_import_is_read_replaced_in_place_and_listed_only_if_its_key_type_is_asked_for() {
    let import = |name: &str| {
        let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let [certificate, key] =
            [made.cert.pem(), made.signing_key.serialize_pem()].map(|pem| BASE64_STANDARD.encode(pem));
        json!({"Certificate": certificate, "PrivateKey": key})
    };
    let mut account = Account::new();
    let garbled = merged(import("example.org"), &json!({"Certificate": BASE64_STANDARD.encode("nonsense")}));
    account.refuses("acm:ImportCertificate", garbled, "ValidationException");
    let made = account.ok("acm:ImportCertificate", import("old.example.org"));
    account.ok("acm:ImportCertificate", merged(import("new.example.org"), &made));
    let shown = describe(&mut account, &text(&made, "CertificateArn").unwrap());
    assert_eq!(
        (&shown["SubjectAlternativeNames"], &shown["KeyAlgorithm"]),
        (&json!(["new.example.org"]), &json!("EC-secp384r1"))
    );
    let mut listed =
        |input| texts(&account.ok("acm:ListCertificates", input), "CertificateSummaryList.CertificateArn").len();
    assert_eq!([listed(json!({})), listed(json!({"Includes": {"keyTypes": ["EC_secp384r1"]}}))], [0, 1]);
}

#[test]
fn a_domains_owner_elsewhere_validates_only_what_lies_in_no_zone_here() {
    let mut account = Account::with(chaos_core::cloud::Settings { has_domains_elsewhere: true, ..Default::default() });
    account.ok("route53:CreateHostedZone", json!({"Name": "here.org", "CallerReference": "a"}));
    for (name, method, status) in
        [("there.org", "DNS", "ISSUED"), ("a.here.org", "EMAIL", "ISSUED"), ("here.org", "DNS", "PENDING_VALIDATION")]
    {
        let made = account.ok("acm:RequestCertificate", json!({"DomainName": name, "ValidationMethod": method}));
        account.wait("2m");
        assert_eq!(describe(&mut account, &text(&made, "CertificateArn").unwrap())["Status"], status, "{name}");
    }
}
