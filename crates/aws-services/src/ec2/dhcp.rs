//! DHCP option sets. A region has no default one, so a new VPC shows `default`.

use super::prelude::*;

pub static DHCP_OPTIONS: Kind = Kind {
    name: "vpc_dhcp_options",
    prefix: "dopt",
    tag_type: "dhcp-options",
    stem: "DhcpOptions",
    describe: "DescribeDhcpOptions",
    set: "dhcpOptionsSet",
    id_field: "dhcpOptionsId",
    id_param: "DhcpOptionsId",
    id_filter: "dhcp-options-id",
    not_found_code: "InvalidDhcpOptionID.NotFound",
    noun: "dhcpOption ID",
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family { kinds: &[&DHCP_OPTIONS], writes: WRITES, actions: ACTIONS };

#[rustfmt::skip]
static WRITES: &[Write] = &[
    write("CreateDhcpOptions", Create(&DHCP_OPTIONS, "dhcpOptions.dhcpOptionsId"), &[]),
    write("AssociateDhcpOptions", Change, &["VpcId"]),
    write("DeleteDhcpOptions", Delete, &["DhcpOptionsId"]),
];

const ACTIONS: Actions = &[
    ("CreateDhcpOptions", create),
    ("AssociateDhcpOptions", associate),
    ("DeleteDhcpOptions", delete),
    ("DescribeDhcpOptions", describe::<DhcpOptions>),
];

#[derive(Clone, Debug)]
pub struct DhcpOptions {
    options: Vec<(String, Vec<String>)>,
}

impl Record for DhcpOptions {
    const KIND: &'static Kind = &DHCP_OPTIONS;
}

impl Described for DhcpOptions {
    const FILTERS: Filters = &[
        ("key", "dhcpConfigurationSet.key"),
        ("value", "dhcpConfigurationSet.valueSet.value"),
        ("owner-id", "ownerId"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        &region.dhcp_options
    }

    fn render(&self, id: &str, region: &Region) -> Value {
        let show = |(key, values): &(String, Vec<String>)| json!({"key": key, "valueSet": Value::from_iter(values.iter().map(|value| json!({"value": value})))});
        json!({"dhcpOptionsId": id, "ownerId": region.account(), "dhcpConfigurationSet": Value::from_iter(self.options.iter().map(show))})
    }
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    params.required("DhcpConfiguration.1.Key")?;
    let parse = |option: &Params| Ok((option.required("Key")?.to_owned(), option.owned_list("Value")));
    let options = params.groups("DhcpConfiguration").iter().map(parse).collect::<Outcome<_>>()?;
    let id = region.new_tagged(DhcpOptions::KIND, params);
    region.dhcp_options.insert(&id, DhcpOptions { options });
    Ok(json!({"dhcpOptions": region.show::<DhcpOptions>(&id)}))
}

fn associate(region: &mut Region, params: &Params) -> Outcome {
    let options = match params.required("DhcpOptionsId")? {
        "default" => None,
        id => region.dhcp_options.get(id).map(|_| Some(id.to_owned()))?,
    };
    region.vpcs.get_mut(params.required("VpcId")?)?.dhcp_options = options;
    done()
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("DhcpOptionsId")?;
    region.dhcp_options.get(id)?;
    if region.vpcs.iter().any(|(_, vpc)| vpc.dhcp_options.as_deref() == Some(id)) {
        return has_dependencies("dhcpOptions", id);
    }
    region.remove(|region| &mut region.dhcp_options, id);
    done()
}
