//! Sets of address ranges.

use ipnet::IpNet;

use super::*;

pub static KIND: Kind = Kind {
    name: "wafv2_ip_set",
    service: "wafv2",
    id: Id {
        named: Naming::Found(|value, _| entity::references(value, WORD)),
        of_reference: Some(|reference, place| entity::id_of(reference, place, WORD)),
        ..entity::ID
    },
    create: Create { actions: &["CreateIPSet"], ..entity::CREATE },
    read: Read { action: "GetIPSet", ..entity::READ },
    list: List { action: "ListIPSets", at: "IPSets", ..entity::LIST },
    tags: Some(entity::TAGS),
    changes: &["UpdateIPSet"],
    delete: Delete { actions: &["DeleteIPSet"], ..entity::DELETE },
    example: Example {
        needs: &[],
        input: |given| json!({"Name": given.name, "Scope": "REGIONAL", "IPAddressVersion": "IPV4", "Addresses": ["192.0.2.0/24"]}),
    },
    embedded: Rules {
        quota: Some(&QUOTA),
        make: |scene, set, _| check(set).and_then(|()| entity::begin(scene, set, WORD)),
        change: |scene, set, input| entity::replace(scene, set, input, &["IPAddressVersion"]).and_then(|()| check(set)),
        show: |_, set| entity::shown(set, "IPSet"),
        ..entity::RULES
    },
    ..Kind::PLAIN
};

pub static QUOTA: Quota = quota("wafv2_ip_set", 100);
const WORD: &str = "ipset";

fn check(set: &Record) -> Outcome<()> {
    let is_v4 = set.text("IPAddressVersion") == "IPV4";
    let fits = |range: IpNet| range.addr().is_ipv4() == is_v4 && range.prefix_len() > 0;
    match path::texts(&set.fields, "Addresses").into_iter().find(|address| !address.parse().is_ok_and(fits)) {
        Some(address) => invalid("The parameter contains formatting that is not valid.", "IP_ADDRESS", address),
        None => Ok(()),
    }
}
