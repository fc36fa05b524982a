//! Flow logs. There is no traffic, so they deliver nothing.

use super::prelude::*;

pub static FLOW_LOG: Kind = Kind {
    name: "flow_log",
    prefix: "fl",
    tag_type: "vpc-flow-log",
    stem: "FlowLog",
    describe: "DescribeFlowLogs",
    set: "flowLogSet",
    id_field: "flowLogId",
    id_param: "FlowLogId",
    id_filter: "flow-log-id",
    not_found_code: "InvalidFlowLogId.NotFound",
    noun: "flow log ID",
    page: Some((1, 1000)),
    // It has no `vpc_filter`: organisations put one on every VPC, and it must not hold up a sweep.
    uses: &["resourceId"],
    delete: Some(|it| ("DeleteFlowLogs", json!({"FlowLogId": [it.id()]}))),
    ..Kind::PLAIN
};

pub static FAMILY: Family = Family {
    kinds: &[&FLOW_LOG],
    writes: &[
        write("CreateFlowLogs", Create(&FLOW_LOG, "flowLogIdSet"), &[]),
        write("DeleteFlowLogs", Delete, &["FlowLogId"]),
    ],
    actions: &[("CreateFlowLogs", create), ("DeleteFlowLogs", delete), ("DescribeFlowLogs", describe::<FlowLog>)],
};

const USUAL_FORMAT: &str = "${version} ${account-id} ${interface-id} ${srcaddr} ${dstaddr} ${srcport} ${dstport} \
                            ${protocol} ${packets} ${bytes} ${start} ${end} ${action} ${log-status}";
const CLOUDWATCH: &str = "cloud-watch-logs";

#[derive(Clone)]
struct FlowLog {
    resource: String,
    created: String,
    request: Params,
}

impl Record for FlowLog {
    const KIND: &'static Kind = &FLOW_LOG;

    fn parent(&self) -> Option<&str> {
        Some(&self.resource)
    }
}

impl Described for FlowLog {
    const PARENT_FILTER: &'static str = "resource-id";
    const FILTERS: Filters = &[
        ("resource-id", "resourceId"),
        ("log-group-name", "logGroupName"),
        ("log-destination-type", "logDestinationType"),
        ("traffic-type", "trafficType"),
    ];

    fn table(region: &Region) -> &Table<Self> {
        region.table()
    }

    fn render(&self, id: &str, _: &Region) -> Value {
        let (asked, or) = (&self.request, |name, usual| self.request.required(name).unwrap_or(usual));
        let options = (destination_type(asked) == "s3").then(|| {
            json!({
                "fileFormat": or("DestinationOptions.FileFormat", "plain-text"),
                "hiveCompatiblePartitions": or("DestinationOptions.HiveCompatiblePartitions", "false"),
                "perHourPartition": or("DestinationOptions.PerHourPartition", "false"),
            })
        });
        json!({
            "flowLogId": id, "resourceId": self.resource, "creationTime": self.created, "flowLogStatus": "ACTIVE",
            "deliverLogsStatus": "SUCCESS", "trafficType": asked.get("TrafficType"), "logGroupName": log_group(asked),
            "logDestinationType": destination_type(asked), "logDestination": asked.get("LogDestination"),
            "deliverLogsPermissionArn": asked.get("DeliverLogsPermissionArn"), "destinationOptions": options,
            "deliverCrossAccountRole": asked.get("DeliverCrossAccountRole"), "logFormat": or("LogFormat", USUAL_FORMAT),
            "maxAggregationInterval": or("MaxAggregationInterval", if is_of_transit(asked) { "60" } else { "600" }),
        })
    }
}

fn destination_type(params: &Params) -> &str {
    params.get("LogDestinationType").unwrap_or(CLOUDWATCH)
}

fn is_of_transit(params: &Params) -> bool {
    params.get("ResourceType").is_some_and(|own| own.starts_with("TransitGateway"))
}

fn log_group(params: &Params) -> Option<&str> {
    let in_arn = params.get("LogDestination").and_then(|arn| arn.split_once(":log-group:"));
    params.get("LogGroupName").or(in_arn.map(|(_, name)| name.trim_end_matches(":*")))
}

/// Two flow logs of one resource must differ in this.
fn purpose(params: &Params) -> ([Option<&str>; 3], &str) {
    let destination = log_group(params).or(params.get("LogDestination"));
    let files = params.get("DestinationOptions.FileFormat").unwrap_or("plain-text");
    ([params.get("TrafficType"), destination, params.get("LogFormat")], files)
}

fn check(params: &Params) -> Outcome<()> {
    let has = |name| params.required(name).is_ok();
    let fault = match destination_type(params) {
        _ if has("LogGroupName") && has("LogDestination") => {
            "Please only provide LogGroupName or only provide LogDestination."
        }
        CLOUDWATCH if log_group(params).is_none() => "LogDestination can't be empty if LogGroupName is not provided.",
        CLOUDWATCH if !has("DeliverLogsPermissionArn") => {
            "DeliverLogsPermissionArn can't be empty if LogDestinationType is cloud-watch-logs."
        }
        "s3" if has("DeliverLogsPermissionArn") => "DeliverLogsPermissionArn is not applicable for s3 delivery",
        "s3" | "kinesis-data-firehose" if !has("LogDestination") => {
            "LogDestination can't be empty if LogGroupName is not provided."
        }
        CLOUDWATCH | "s3" | "kinesis-data-firehose" => {
            match (params.number("MaxAggregationInterval")?, is_of_transit(params)) {
                (None | Some(60), true) => return Ok(()),
                (None | Some(60 | 600), false) => return params.required("TrafficType").map(drop),
                _ => "Invalid Flow Log Max Aggregation Interval.",
            }
        }
        _ => "Invalid LogDestinationType.",
    };
    refuse("InvalidParameter", fault)
}

fn create(region: &mut Region, params: &Params) -> Outcome {
    let kind = match params.required("ResourceType")? {
        "VPC" => &kinds::VPC,
        "Subnet" => &kinds::SUBNET,
        "NetworkInterface" => &kinds::INTERFACE,
        "TransitGateway" => &kinds::TRANSIT_GATEWAY,
        "TransitGatewayAttachment" => &kinds::TRANSIT_ATTACHMENT,
        other => return Err(ApiError::not_modelled(format!("flow logs of a {other}"))),
    };
    params.required("ResourceId.1")?;
    check(params)?;
    for resource in params.list("ResourceId") {
        if !kind.is_well_formed(resource) || !region.tags.contains_key(resource) {
            return Err(kind.missing(resource));
        }
        if FlowLog::table(region).inside(resource).any(|(_, other)| purpose(&other.request) == purpose(params)) {
            let message = "There is an existing Flow Log with the same configuration and log destination.";
            return refuse("FlowLogAlreadyExists", message);
        }
    }
    let ids = params.owned_list("ResourceId").into_iter().map(|resource| {
        let (id, created) = (region.new_tagged(&FLOW_LOG, params), region.date());
        region.table_mut().insert(&id, FlowLog { resource, created, request: params.clone() });
        id
    });
    Ok(json!({"flowLogIdSet": Value::from_iter(ids), "unsuccessful": [], "clientToken": null}))
}

fn delete(region: &mut Region, params: &Params) -> Outcome {
    let ids = params.list("FlowLogId");
    ids.iter().try_for_each(|id| FlowLog::table(region).get(id).map(drop))?;
    ids.iter().for_each(|id| drop(region.remove(Region::table_mut::<FlowLog>, id)));
    Ok(json!({"unsuccessful": []}))
}

/// Flow logs go with what they watch.
pub(super) fn end_all(region: &mut Region, resource: &str) {
    for id in FlowLog::table(region).ids_inside(resource) {
        region.remove(Region::table_mut::<FlowLog>, &id);
    }
}
