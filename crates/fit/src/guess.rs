//! A value for a name, such as `private_subnet_ids`. Its texts are templates, which may refer to stand-ins.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::shape::{Shape, Step};
use crate::stand_ins::{ARCHIVE, NAME};

/// The first pattern that finds the name, in the singular, wins. `{number}` counts a list's items.
#[rustfmt::skip]
const TEXTS: &[(&str, &str)] = &[
    (r"(^|_)region(_name)?$", "{region}"),
    (r"availability_zone|(^|_)az$", "{region}{letter}"),
    (r"account(_id|_number)?$|owner_id$", "{account}"),
    (r"subnet.*cidr", "10.0.1{number}.0/24"),
    (r"ipv6_cidr", "2001:db8:{number}::/56"),
    (r"cidr|ip_range", "10.{number}.0.0/16"),
    (r"(^|_)ip(_address)?$", "203.0.113.1{number}"),
    (r"vpc(_id)?$", "${data.aws_vpc.chaos_stand_in.id}"),
    (r"subnet(_[a-z0-9]+)?_id$|subnet$", "${data.aws_subnet.chaos_stand_in[{number}].id}"),
    (r"(security_group|(^|_)sg)(_id)?$", "${data.aws_security_group.chaos_stand_in.id}"),
    (r"route_table(_id)?$", "${data.aws_route_table.chaos_stand_in.id}"),
    (r"(internet_gateway|igw)(_id)?$", "${data.aws_internet_gateway.chaos_stand_in.id}"),
    (r"(^|_)(ami|image_id)(_id)?$", "${data.aws_ami.chaos_stand_in.id}"),
    (r"^a?lb_zone_id$|cloudfront.*zone_id$", "Z35SXDOTRQ7X7K"),
    (r"zone(_zone)?_id$", "${data.aws_route53_zone.chaos_stand_in.zone_id}"),
    (r"(certificate|cert)(_arn)?$", "${data.aws_acm_certificate.chaos_stand_in.arn}"),
    (r"kms.*(key|arn|id)$|key_arn$", "${data.aws_kms_alias.chaos_stand_in.target_key_arn}"),
    (r"role(_arn)?$", "arn:aws:iam::{account}:role/{name}-role"),
    (r"role_(name|id)$", "{name}-role"),
    (r"(policy|boundary)_arn$|permissions_boundary$", "arn:aws:iam::aws:policy/ReadOnlyAccess"),
    (r"bucket.*arn$", "arn:aws:s3:::{name}-bucket"),
    (r"bucket.*domain_name$", "{name}-bucket.s3.amazonaws.com"),
    (r"^s3_bucket_(id|bucket)$|(log|logging|artifact|state).*bucket(_name|_id)?$|bucket_id$", "{name}-bucket"),
    (r"(topic|sns).*arn$", "arn:aws:sns:{region}:{account}:{name}-topic"),
    (r"(queue|sqs).*arn$", "arn:aws:sqs:{region}:{account}:{name}-queue"),
    (r"log_group.*arn$", "arn:aws:logs:{region}:{account}:log-group:{name}-logs"),
    (r"^cloudwatch_log_group_(name|id)$", "{name}-logs"),
    (r"secret.*arn$", "arn:aws:secretsmanager:{region}:{account}:secret:{name}-AbCdEf"),
    (r"(lambda|function).*arn$", "arn:aws:lambda:{region}:{account}:function:{name}"),
    (r"(oidc|openid).*arn$", "arn:aws:iam::{account}:oidc-provider/oidc.{domain}"),
    (r"(firehose|delivery_stream).*arn$", "arn:aws:firehose:{region}:{account}:deliverystream/aws-waf-logs-{name}"),
    (r"(waf|web_?acl).*arn$", "${data.aws_wafv2_web_acl.chaos_stand_in.arn}"),
    (r"(^|_)arn$", "arn:aws:iam::{account}:root"),
    (r"output_path$|filename$|(zip|package)(_file|_path)?$", "{archive}"),
    (r"thumbprint|fingerprint", "0123456789abcdef0123456789abcdef01234567"),
    (r"base64|certificate_authority_data$", "c3RhbmQtaW4="),
    (r"(^|_)public_key(_openssh)?$", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"),
    (r"(^|_)json$|policy$|policy_document$", r#"{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":"s3:GetObject","Resource":"*"}]}"#),
    (r"email", "team{number}@{domain}"),
    (r"url$|uri$|endpoint$|webhook$|issuer$", "https://app.{domain}"),
    (r"zone(_name)?$|domain(_name)?$", "{domain}"),
    (r"fqdn$|host(name)?$|dns_name$", "app.{domain}"),
    (r"password|secret|token|api_key", "Stand-in-0123456789abcdef"),
    (r"db.*(instance_class|instance_type)$|instance_class$", "db.t3.micro"),
    (r"(db|database)_(name|user|username)$|master_username$", "app"),
    (r"(db|database|rds)_engine$", "postgres"),
    (r"engine_version$", ""),
    (r"node_type$", "cache.t3.micro"),
    (r"instance_type$", "t3.micro"),
    (r"(^|_)(env|environment|stage|workspace)(_name)?$", "dev"),
    (r"schedule(_expression)?$", "rate(1 day)"),
    (r"runtime$", "python3.12"),
    (r"version$", "1"),
    (r"hex$|dec$", "12345678"),
];
#[rustfmt::skip]
const NUMBERS: &[(&str, u64)] = &[
    (r"(db|database|rds|postgres)_port$", 5432), (r"(redis|cache)_port$", 6379),
    (r"port$", 443), (r"retention|days$", 7), (r"memory", 512), (r"cpu$", 256), (r"storage|(volume|disk)_size", 20),
    (r"timeout|interval|ttl|seconds$|period$", 60), (r"(count|size|capacity|number|min|max)$", 1),
];
const FLAG: &str = r"^(enable|create|is|has|use)_|_enabled$";
const LIST: &str = r"(ids|arns|names|subnets|zones|azs|cidrs|blocks|groups|ips|ranges|emails|domains|servers)$";
/// The ids in a team's own account that a stand-in can take the place of.
const IDS: [(&str, &str); 6] = [
    ("vpc", "vpc_id"),
    ("subnet", "subnet_id"),
    ("sg", "sg_id"),
    ("rtb", "route_table_id"),
    ("igw", "igw_id"),
    ("ami", "ami"),
];

/// The same beyond EC2. A zone's id that is AWS's own, as for an alias, is shorter.
const WHOLE_IDS: [(&str, &str); 3] = [
    (r"^arn:aws:kms:[\w-]+:\d+:key/[\w-]+$", "key_arn"),
    (r"^arn:aws:acm:[\w-]+:\d+:certificate/[\w-]+$", "certificate_arn"),
    (r"^Z[01][0-9A-Z]{17,}$", "zone_id"),
];

fn finds(pattern: &'static str, name: &str) -> bool {
    static ALL: LazyLock<std::collections::HashMap<&str, Regex>> = LazyLock::new(|| {
        let patterns = TEXTS.iter().map(|own| own.0).chain(NUMBERS.iter().map(|own| own.0)).chain([FLAG, LIST]);
        let patterns = patterns.chain(WHOLE_IDS.map(|own| own.0));
        patterns.map(|pattern| (pattern, Regex::new(pattern).expect("a pattern"))).collect()
    });
    ALL[pattern].is_match(name)
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

pub struct Guesser<'a> {
    pub region: &'a str,
    pub domain: &'a str,
    pub account: &'a str,
    pub real_ids: &'a [String],
}

impl Guesser<'_> {
    pub fn text(&self, name: &str, number: usize) -> Value {
        let name = plain(name).replace("s_id", "_id").replace("s_arn", "_arn");
        let singular = name.strip_suffix('s').filter(|rest| !rest.ends_with('s')).unwrap_or(&name);
        let found = TEXTS.iter().find(|(pattern, _)| finds(pattern, singular)).map(|(_, text)| text.to_string());
        // It is short and has only letters and digits, so that it fits into most names.
        let word = || format!("x{:05x}", chaos_core::random::stable_hash(number as u64, &[&name]) as u32 >> 12);
        let (letter, number) = (["a", "b", "c"][number % 3], (number % 3).to_string());
        let gaps = [
            ("region", self.region),
            ("account", self.account),
            ("name", NAME),
            ("domain", self.domain),
            ("archive", ARCHIVE),
            ("letter", letter),
            ("number", &number),
        ];
        gaps.iter()
            .fold(found.unwrap_or_else(word), |text, (gap, value)| text.replace(&format!("{{{gap}}}"), value))
            .into()
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        NUMBERS.iter().find(|(pattern, _)| finds(pattern, &plain(name))).map(|(_, number)| *number)
    }

    /// A list has an item for each zone where that matters, and otherwise one.
    pub fn list(&self, name: &str, item: impl Fn(usize) -> Value) -> Value {
        let is_by_zone = ["subnet", "zones", "azs"].iter().any(|word| plain(name).contains(word));
        (0..if is_by_zone { 3 } else { 1 }).map(item).collect()
    }

    /// For a value of no declared type.
    pub fn value(&self, name: &str, shape: &Shape, number: usize) -> Value {
        let fields = shape
            .0
            .iter()
            .filter_map(|(step, inner)| if let Step::Field(field) = step { Some((field, inner)) } else { None });
        let is_vague = |field: &str| {
            ["id", "ids", "arn", "arns", "name", "value", "bucket", "data", "secret_string", "result"].contains(&field)
        };
        let object: serde_json::Map<_, _> = fields
            .map(|(field, inner)| {
                let own = match field.as_str() {
                    "value" | "insecure_value" | "result" => name.into(),
                    _ if is_vague(field) || field == "zone_id" => format!("{name}_{field}"),
                    _ => field.clone(),
                };
                (field.clone(), self.value(&own, inner, number))
            })
            .collect();
        if let Some(inner) = shape.0.get(&Step::Decoded) {
            let decoded = if inner.0.is_empty() { json!({}) } else { self.value(name, inner, number) };
            return format!("${{jsonencode({decoded})}}").into();
        }
        let item =
            shape.0.get(&Step::Item).or(shape.0.get(&Step::Each).filter(|_| !shape.0.contains_key(&Step::Entry)));
        match (item, shape.0.get(&Step::Entry), plain(name)) {
            _ if !object.is_empty() => object.into(),
            (Some(item), ..) => self.list(name, |number| self.item(name, item, number)),
            (_, Some(entry), _) => {
                ["default", "dev", self.region].map(|key| (key, self.item(name, entry, 0))).into_iter().collect()
            }
            (.., name) if name.ends_with("tags") => json!({}),
            (.., name) if finds(FLAG, &name) => false.into(),
            (.., name) if finds(LIST, &name) => self.list(&name, |number| self.text(&name, number)),
            (.., name) => self.number(&name).map_or_else(|| self.text(&name, number), Value::from),
        }
    }

    fn item(&self, name: &str, shape: &Shape, number: usize) -> Value {
        if shape.0.is_empty() { self.text(name, number) } else { self.value(name, shape, number) }
    }

    /// The stand-in for a text that is the id of something in the team's own account.
    pub fn for_id(&self, text: &str, number: usize) -> Option<Value> {
        if self.real_ids.iter().any(|id| text.ends_with(id)) {
            return None;
        }
        if let Some((_, name)) = WHOLE_IDS.iter().find(|(pattern, _)| finds(pattern, text)) {
            return Some(self.text(name, number));
        }
        let prefix = chaos_aws_services::ec2::kinds::prefix_of(text)?;
        IDS.iter().find(|(own, _)| *own == prefix).map(|(_, name)| self.text(name, number))
    }
}
