//! The two ends of a site-to-site VPN: a VPC's virtual private gateway, and the record of a customer's device.

use super::prelude::*;

pub static VPN_GATEWAY: Kind = Kind {
    name: "vpn_gateway",
    prefix: "vgw",
    tag_type: "vpn-gateway",
    stem: "VpnGateway",
    describe: "DescribeVpnGateways",
    set: "vpnGatewaySet",
    id_field: "vpnGatewayId",
    id_param: "VpnGatewayId",
    id_filter: "vpn-gateway-id",
    not_found_code: "InvalidVpnGatewayID.NotFound",
    noun: "vpnGateway ID",
    page: None,
    vpc_filter: Some("attachment.vpc-id"),
    uses: &["attachments.vpcId"],
    disturbs: kinds::ROUTES,
    detach: |it| {
        let attached =
            crate::path::items(&it.detail, "attachments").into_iter().filter(|own| own["state"] == "attached");
        attached.map(|own| ("DetachVpnGateway", json!({"VpnGatewayId": it.id(), "VpcId": own["vpcId"]}))).collect()
    },
    ..Kind::PLAIN
};

pub static CUSTOMER_GATEWAY: Kind = Kind {
    name: "customer_gateway",
    prefix: "cgw",
    tag_type: "customer-gateway",
    stem: "CustomerGateway",
    describe: "DescribeCustomerGateways",
    set: "customerGatewaySet",
    id_field: "customerGatewayId",
    id_param: "CustomerGatewayId",
    id_filter: "customer-gateway-id",
    not_found_code: "InvalidCustomerGatewayID.NotFound",
    noun: "customerGateway ID",
    page: None,
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family {
    kinds: &[&VPN_GATEWAY, &CUSTOMER_GATEWAY],
    writes: &[
        write("CreateVpnGateway", Create(&VPN_GATEWAY, "vpnGateway.vpnGatewayId"), &[]),
        write("AttachVpnGateway", add("attachments", &[("vpcId", "VpcId")]), &["VpnGatewayId"]),
        write("DetachVpnGateway", Change, &["VpnGatewayId"]),
        write("DeleteVpnGateway", Delete, &["VpnGatewayId"]),
        write("EnableVgwRoutePropagation", add("propagatingVgwSet", &[("gatewayId", "GatewayId")]), &["RouteTableId"]),
        write("DisableVgwRoutePropagation", Change, &["RouteTableId"]),
        write("CreateCustomerGateway", Create(&CUSTOMER_GATEWAY, "customerGateway.customerGatewayId"), &[]),
        write("DeleteCustomerGateway", Delete, &["CustomerGatewayId"]),
    ],
    actions: &[
        ("CreateVpnGateway", create),
        ("AttachVpnGateway", attach),
        ("DetachVpnGateway", detach),
        ("DeleteVpnGateway", delete),
        ("DescribeVpnGateways", describe::<VpnGateway>),
        ("EnableVgwRoutePropagation", |region, params| propagate(region, params, true)),
        ("DisableVgwRoutePropagation", |region, params| propagate(region, params, false)),
        ("CreateCustomerGateway", create_customer),
        ("DeleteCustomerGateway", delete_customer),
        ("DescribeCustomerGateways", describe::<CustomerGateway>),
    ],
};

const IPSEC: &str = "ipsec.1";

#[derive(Clone)]
pub(super) struct VpnGateway {
    asn: i64,
    zone: Option<String>,
    is_deleted: bool,
    /// The VPC, and the attachment's state.
    attachment: Option<(String, &'static str)>,
}

impl VpnGateway {
    pub fn is_on(&self, vpc: &str) -> bool {
        self.attachment.as_ref().is_some_and(|(own, _)| own == vpc)
    }
}

impl Record for VpnGateway {
    const KIND: &'static Kind = &VPN_GATEWAY;
}

impl Described for VpnGateway {
    const FILTERS: Filters = &[
        ("attachment.vpc-id", "attachments.vpcId"),
        ("attachment.state", "attachments.state"),
        ("amazon-side-asn", "amazonSideAsn"),
        ("availability-zone", "availabilityZone"),
        ("state", "state"),
        ("type", "type"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, _: &Region) -> Value {
        let attachments = self.attachment.iter().map(|(vpc, state)| json!({"vpcId": vpc, "state": state}));
        json!({
            "vpnGatewayId": id, "state": if self.is_deleted { "deleted" } else { "available" }, "type": IPSEC,
            "amazonSideAsn": self.asn, "availabilityZone": self.zone, "attachments": Value::from_iter(attachments),
        })
    }
}

pub(super) fn is_attached_to(region: &Region, vpc: &str) -> bool {
    VpnGateway::table(region).iter().any(|(_, own)| own.is_on(vpc))
}

/// The number of AWS's side, which must be a private one.
pub(super) fn amazon_asn(params: &Params) -> Outcome<i64> {
    match params.number("AmazonSideAsn")?.unwrap_or(64_512) {
        asn @ (7224 | 9059 | 10_124 | 17_493 | 64_512..=65_534 | 4_200_000_000..=4_294_967_294) => Ok(asn),
        asn => invalid(format!("Value ({asn}) for parameter amazonSideAsn is invalid.")),
    }
}

fn check_type(params: &Params) -> Outcome<()> {
    match params.required("Type")? {
        IPSEC => Ok(()),
        other => invalid(format!("Value ({other}) for parameter type is invalid.")),
    }
}

fn standing<'a>(region: &'a Region, id: &str) -> Outcome<&'a VpnGateway> {
    VpnGateway::table(region).find(id).filter(|own| !own.is_deleted).ok_or_else(|| VPN_GATEWAY.not_found(id))
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    check_type(params)?;
    let (asn, zone) = (amazon_asn(params)?, params.required("AvailabilityZone").ok().map(String::from));
    region.within_quota(Quota::VpnGateway, || {
        VpnGateway::table(region).iter().filter(|(_, own)| !own.is_deleted).count()
    })?;
    let id = region.new_tagged(&VPN_GATEWAY, params);
    region.table_mut().insert(&id, VpnGateway { asn, zone, is_deleted: false, attachment: None });
    Ok(json!({"vpnGateway": region.show::<VpnGateway>(&id)}))
}

fn attach(region: &mut Region, params: &Params) -> Outcome {
    let (id, vpc) = (params.required("VpnGatewayId")?, params.required("VpcId")?);
    region.vpcs.get(vpc)?;
    let state = match &standing(region, id)?.attachment {
        Some((own, state)) if own == vpc && *state != "detaching" => state,
        None if !is_attached_to(region, vpc) => {
            region.table_mut::<VpnGateway>().update(id, |own| own.attachment = Some((vpc.into(), "attaching")));
            region.after(Timing::VpnGatewayAttach, id, |region, id| {
                region.table_mut::<VpnGateway>().update(id, |gateway| {
                    gateway.attachment.iter_mut().filter(|own| own.1 == "attaching").for_each(|own| own.1 = "attached");
                });
            });
            "attaching"
        }
        _ => {
            let message = "The maximum number of virtual private gateway attachments has been reached.";
            return refuse("VpnGatewayAttachmentLimitExceeded", message);
        }
    };
    Ok(json!({"attachment": {"vpcId": vpc, "state": state}}))
}

fn detach(region: &mut Region, params: &Params) -> Outcome {
    let (id, vpc) = (params.required("VpnGatewayId")?, params.required("VpcId")?);
    if !standing(region, id)?.is_on(vpc) {
        let message = format!("The attachment with vpn gateway ID '{id}' and vpc ID '{vpc}' does not exist");
        return refuse("InvalidVpnGatewayAttachment.NotFound", message);
    }
    region.table_mut::<VpnGateway>().update(id, |own| own.attachment = Some((vpc.into(), "detaching")));
    region.after(Timing::VpnGatewayDetach, id, |region, id| {
        let gateway = region.table_mut::<VpnGateway>().get_mut(id).ok();
        if let Some((vpc, _)) = gateway.and_then(|own| own.attachment.take_if(|own| own.1 == "detaching")) {
            region.route_tables.update_inside(&vpc, |table| table.propagating = None);
        }
    });
    done()
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("VpnGatewayId")?;
    if standing(region, id)?.attachment.is_some() {
        return refuse("IncorrectState", format!("The VPN gateway '{id}' is in use."));
    }
    region.table_mut::<VpnGateway>().update(id, |own| own.is_deleted = true);
    region.bury(id, |region, id| drop(region.remove(Region::table_mut::<VpnGateway>, id)));
    done()
}

fn propagate(region: &mut Region, params: &Params, is_on: bool) -> Outcome {
    let (id, table) = (params.required("GatewayId")?, params.required("RouteTableId")?);
    let vpc = &region.route_tables.get(table)?.vpc;
    if is_on && !standing(region, id)?.is_on(vpc) {
        return refuse("Gateway.NotAttached", format!("resource {id} is not attached to network {vpc}"));
    }
    region.route_tables.update(table, |own| {
        own.propagating = if is_on { Some(id.into()) } else { own.propagating.take().filter(|other| other != id) };
    });
    done()
}

#[derive(Clone, PartialEq)]
struct CustomerGateway {
    ip: Option<String>,
    asn: i64,
    device: Option<String>,
    certificate: Option<String>,
    is_deleted: bool,
}

impl Record for CustomerGateway {
    const KIND: &'static Kind = &CUSTOMER_GATEWAY;
}

impl Described for CustomerGateway {
    const FILTERS: Filters =
        &[("ip-address", "ipAddress"), ("bgp-asn", "bgpAsn"), ("state", "state"), ("type", "type")];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, _: &Region) -> Value {
        let asn_field = if self.asn > i64::from(i32::MAX) { "bgpAsnExtended" } else { "bgpAsn" };
        json!({
            "customerGatewayId": id, "state": if self.is_deleted { "deleted" } else { "available" }, "type": IPSEC,
            "ipAddress": self.ip, asn_field: self.asn, "deviceName": self.device, "certificateArn": self.certificate,
        })
    }
}

/// The same request again answers with the gateway that there is.
fn create_customer(region: &mut Region, params: &Params) -> Outcome {
    check_type(params)?;
    let (ip, certificate) = (params.owned("IpAddress").or(params.owned("PublicIp")), params.owned("CertificateArn"));
    match &ip {
        Some(ip) if ip.parse::<std::net::IpAddr>().is_err() => {
            return invalid(format!("Value ({ip}) for parameter ipAddress is invalid. Invalid Format."));
        }
        None if certificate.is_none() => params.required("IpAddress").map(drop)?,
        _ => {}
    }
    let asn = params.number("BgpAsn")?.or(params.number("BgpAsnExtended")?).unwrap_or(65_000);
    let wanted = CustomerGateway { ip, asn, device: params.owned("DeviceName"), certificate, is_deleted: false };
    let same = CustomerGateway::table(region).iter().find(|(_, own)| **own == wanted).map(|(id, _)| id.clone());
    let id = same.unwrap_or_else(|| region.new_tagged(&CUSTOMER_GATEWAY, params));
    region.table_mut().insert(&id, wanted);
    Ok(json!({"customerGateway": region.show::<CustomerGateway>(&id)}))
}

fn delete_customer(region: &mut Region, params: &Params) -> Outcome {
    let id = params.required("CustomerGatewayId")?;
    region.table_mut::<CustomerGateway>().get_mut(id)?.is_deleted = true;
    region.bury(id, |region, id| drop(region.remove(Region::table_mut::<CustomerGateway>, id)));
    done()
}
