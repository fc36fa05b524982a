//! The kinds of Azure resource that are tracked, and Resource Manager's paths.

#[derive(Debug, PartialEq)]
pub struct Kind {
    /// The azurerm provider's name, without `azurerm_`.
    pub name: &'static str,
    /// Its path segment, which also names its calls.
    pub segment: &'static str,
    pub api_version: &'static str,
}

pub const NETWORK: &str = "Microsoft.Network";
pub static GROUP: Kind = Kind { name: "resource_group", segment: "resourceGroups", api_version: "2023-07-01" };
pub static VIRTUAL_NETWORK: Kind =
    Kind { name: "virtual_network", segment: "virtualNetworks", api_version: "2023-11-01" };
/// Has no tags, and is part of its network.
pub static SUBNET: Kind = Kind { name: "subnet", segment: "subnets", api_version: "2023-11-01" };
pub static PUBLIC_IP: Kind = Kind { name: "public_ip", segment: "publicIPAddresses", api_version: "2023-11-01" };
pub static NAT_GATEWAY: Kind = Kind { name: "nat_gateway", segment: "natGateways", api_version: "2023-11-01" };
pub static ALL: [&Kind; 5] = [&GROUP, &VIRTUAL_NETWORK, &SUBNET, &PUBLIC_IP, &NAT_GATEWAY];

/// A path as alternating types and names, in whatever letter case it came.
#[derive(Clone, Debug)]
pub struct Path(Vec<String>);

impl Path {
    pub fn parse(path: &str) -> Self {
        let decode = |part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned();
        Self(path.split('/').filter(|part| !part.is_empty()).map(decode).collect())
    }

    /// The name that follows a type.
    pub fn name_of(&self, segment: &str) -> Option<&str> {
        self.0.chunks_exact(2).find(|pair| pair[0].eq_ignore_ascii_case(segment)).map(|pair| pair[1].as_str())
    }

    pub fn is_collection(&self) -> bool {
        self.0.len() % 2 == 1
    }

    pub fn name(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The last type, spelt as Azure spells it if it is a tracked one.
    pub fn segment(&self) -> &str {
        self.0.chunks(2).next_back().map_or("", |pair| spelling(&pair[0]))
    }

    /// The tracked kind that it names, or that it lists.
    pub fn kind(&self) -> Option<&'static Kind> {
        let types: Vec<&str> = self.0.iter().step_by(2).map(|segment| spelling(segment)).collect();
        let is_network = self.name_of("providers").is_some_and(|namespace| namespace.eq_ignore_ascii_case(NETWORK));
        match types[..] {
            ["subscriptions", "resourceGroups"] => Some(&GROUP),
            ["subscriptions", "resourceGroups", "providers", "virtualNetworks", "subnets"] if is_network => {
                Some(&SUBNET)
            }
            ["subscriptions", "resourceGroups", "providers", segment] if is_network => {
                [&VIRTUAL_NETWORK, &PUBLIC_IP, &NAT_GATEWAY].into_iter().find(|kind| kind.segment == segment)
            }
            _ => None,
        }
    }

    /// One spelling for each resource, so that ids can be compared.
    pub fn id(&self) -> String {
        let spell = |(index, part): (usize, &String)| match index % 2 == 0 || part.eq_ignore_ascii_case(NETWORK) {
            true => format!("/{}", spelling(part)),
            false => format!("/{}", part.to_lowercase()),
        };
        self.0.iter().enumerate().map(spell).collect()
    }

    /// The path as it came.
    pub fn written(&self) -> String {
        self.0
            .iter()
            .enumerate()
            .map(|(index, part)| format!("/{}", if index % 2 == 0 { spelling(part) } else { part }))
            .collect()
    }

    pub fn group(&self) -> Option<Self> {
        self.name_of(GROUP.segment).map(|_| Self(self.0.iter().take(4).cloned().collect()))
    }

    /// The resource that a subnet, or any other child, is in.
    pub fn top_level(&self) -> Self {
        Self(self.0.iter().take(8).cloned().collect())
    }
}

fn spelling(segment: &str) -> &str {
    let mut known = ALL.iter().map(|kind| kind.segment).chain(["subscriptions", "providers", "resources", NETWORK]);
    known.find(|known| known.eq_ignore_ascii_case(segment)).unwrap_or(segment)
}

/// The ids in a list of `{"id": …}` references, or in a single one.
pub fn referenced(value: &serde_json::Value) -> Vec<Path> {
    let references = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    references.iter().filter_map(|reference| reference["id"].as_str()).map(Path::parse).collect()
}
