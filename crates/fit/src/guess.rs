//! A value for a name, such as `private_subnet_ids`. Its texts are templates, which may refer to stand-ins.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use crate::rewrite::as_code;
use crate::shape::{Shape, Step, Type};
use crate::stand_ins::{ARCHIVE, NAME};
use crate::subnets::{self, ZONES};

/// The first pattern that finds the name, in the singular, wins. `{number}` counts a list's items.
#[rustfmt::skip]
const TEXTS: &[(&str, &str)] = &[
    (r"(^|_)region(_name)?$", "{region}"),
    (r"(^|_)org(anization)?_id$", "o-0123456789"),
    (r"availability_zone|(^|_)az$", "{region}{letter}"),
    (r"account(_id|_number)?$|owner_id$", "{account}"),
    (r"subnet.*cidr", "10.0.1{subnet}.0/24"),
    (r"ipv6_cidr", "2001:db8:{number}::/56"),
    (r"cidr|ip_range|(allow|white)_?list|^addresse$", "10.{number}.0.0/16"),
    (r"(^|_)ip(_address)?$", "203.0.113.1{number}"),
    (r"vpc(_id)?$", "${data.aws_vpc.chaos_stand_in.id}"),
    (r"subnet(_[a-z0-9]+)?_id$|subnet$", "${data.aws_subnet.chaos_stand_in[{subnet}].id}"),
    (r"(security_group|(^|_)sg)(_id)?$", "${data.aws_security_group.chaos_stand_in.id}"),
    (r"route_table(_id)?$", "${data.aws_route_table.chaos_stand_in.id}"),
    (r"(internet_gateway|igw)(_id)?$", "${data.aws_internet_gateway.chaos_stand_in.id}"),
    (r"(^|_)(ami|image_id)(_id)?$", "${data.aws_ami.chaos_stand_in.id}"),
    (r"^a?lb_zone_id$|cloudfront.*zone_id$", "Z35SXDOTRQ7X7K"),
    (r"zone(_zone)?_id$", "${data.aws_route53_zone.chaos_stand_in.zone_id}"),
    (r"(certificate|cert)(_arn)?$", "${data.aws_acm_certificate.chaos_stand_in.arn}"),
    (r"kms.*(key|arn|id)$|key_arn$", "${data.aws_kms_alias.chaos_stand_in.target_key_arn}"),
    (r"listener(_arn|_id)?$", "${data.aws_lb_listener.chaos_stand_in.arn}"),
    (r"target_group(_arn|_id)?$", "${data.aws_lb_target_group.chaos_stand_in.arn}"),
    (r"(^|_)([an]?lb|load_balancer)_(arn|id)$", "${data.aws_lb.chaos_stand_in.arn}"),
    (r"(cache|redis).*subnet_group(_name|_id)?$", "{name}-cache-subnets"),
    (r"subnet_group(_name|_id)?$", "{name}-database-subnets"),
    (r"^(ecs_)?cluster(_id|_arn)?$|ecs_cluster_(id|arn)$", "arn:aws:ecs:{region}:{account}:cluster/{name}"),
    (r"role_(name|id)$", "{name}-role"),
    (r"role(_arn)?$", "arn:aws:iam::{account}:role/{name}-role"),
    (r"instance_profile_arn$", "arn:aws:iam::{account}:instance-profile/{name}-profile"),
    (r"(policy|boundary)_arn$|permissions_boundary$", "arn:aws:iam::aws:policy/ReadOnlyAccess"),
    (r"bucket.*arn$", "arn:aws:s3:::{name}-bucket"),
    (r"bucket.*domain_name$", "{name}-bucket.s3.amazonaws.com"),
    (r"^s3_bucket_(id|bucket)$|(log|logging|artifact|state).*bucket(_name|_id)?$|bucket_id$", "{name}-bucket"),
    (r"(topic|sns).*arn$|^(alarm|ok|insufficient_data)_action$", "arn:aws:sns:{region}:{account}:{name}-topic"),
    (r"(queue|sqs).*arn$", "arn:aws:sqs:{region}:{account}:{name}-queue"),
    (r"log_group.*arn$", "arn:aws:logs:{region}:{account}:log-group:{name}-logs"),
    (r"^cloudwatch_log_group_(name|id)$", "{name}-logs"),
    (r"secret.*arn$", "arn:aws:secretsmanager:{region}:{account}:secret:{name}-AbCdEf"),
    (r"(lambda|function).*arn$", "arn:aws:lambda:{region}:{account}:function:{name}"),
    (r"(oidc|openid).*arn$", "arn:aws:iam::{account}:oidc-provider/oidc.{domain}"),
    (r"(firehose|delivery_stream).*arn$", "arn:aws:firehose:{region}:{account}:deliverystream/aws-waf-logs-{name}"),
    (r"(waf|web_?acl).*arn$", "${data.aws_wafv2_web_acl.chaos_stand_in.arn}"),
    (r"(^|_)arn$", "arn:aws:iam::{account}:root"),
    (r"output_path$|^filename$|^source$|(zip|package|archive|lambda|function|code)_(file|filename|path)$|(zip|package)$", "{archive}"),
    (r"thumbprint|fingerprint", "0123456789abcdef0123456789abcdef01234567"),
    (r"base64|certificate_authority_data$", "c3RhbmQtaW4="),
    (r"(^|_)public_key(_openssh)?$", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"),
    (r"(assume_role|trust)_policy(_document|_json)?$", r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":["ec2.amazonaws.com","ecs-tasks.amazonaws.com","lambda.amazonaws.com"]}}]}"#),
    (r"(^|_)json$|policy$|policy_document$", r#"{"Version":"2012-10-17","Statement":[{"Effect":"Deny","Action":"s3:GetObject","Resource":"arn:aws:s3:::{name}/*"}]}"#),
    (r"email(_addresse?)?$|email_(from|to|recipient)", "team{number}@{domain}"),
    (r"zone(_name)?$|domain(_name)?$", "{domain}"),
    (r"fqdn$|host(name)?$|dns_name$", "app.{domain}"),
    (r"url$|uri$|endpoint$|webhook$|issuer$", "https://app.{domain}"),
    (r"password|secret|token|api_key", "Stand-in-0123456789abcdef"),
    (r"db.*(instance_class|instance_type)$|instance_class$", "db.t3.micro"),
    (r"(db|database)_(name|user|username)$|master_username$", "app"),
    (r"(db|database|rds)_engine$", "postgres"),
    (r"(^|_)(container_)?image(_uri|_url)?$|repository_url$", "{account}.dkr.ecr.{region}.amazonaws.com/{name}"),
    (r"engine_version$", ""),
    (r"node_type$", "cache.t3.micro"),
    (r"instance_type$", "t3.micro"),
    (r"(^|_)(env|environment|stage|workspace)(_name)?$", "dev"),
    (r"schedule(_expression)?$", "rate(1 day)"),
    // Old versions of the provider know this one too.
    (r"runtime$", "provided.al2"),
    (r"version$", "1"),
    (r"hex$|dec$", "12345678"),
    (r"^resource$", "arn:aws:s3:::{name}/*"),
    (r"^(identifier|principal)$", "arn:aws:iam::{account}:root"),
];
#[rustfmt::skip]
const NUMBERS: &[(&str, u64)] = &[
    (r"(db|database|rds|postgres)_port$", 5432), (r"(redis|cache)_port$", 6379),
    (r"port$", 443), (r"retention|days$", 7), (r"memory", 512), (r"cpu$", 256), (r"storage|(volume|disk)_size", 20),
    (r"^num_|(node|replica).*(count|number)", 2), (r"limit$|threshold$", 100), (r"timeout|interval|ttl|seconds$|period$", 60), (r"(count|size|capacity|number|min|max)$", 1),
];
/// Fields whose names say nothing without that of what they belong to.
const VAGUE: [&str; 10] = ["id", "ids", "arn", "arns", "name", "bucket", "data", "secret_string", "url", "zone_id"];
const FLAG: &str = r"^(enable|create|is|has|use|force|skip|disable)_|(^|_)(enabled|encrypted)$|^multi_az$";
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

/// Such an id, or what an example has in its place.
const ID: &str = r"^[a-z]+-([0-9a-f]{8,}|[0-9]*[xX]{3,}[0-9a-z]?|0?12345[0-9a-z]*|abcd?[0-9a-z]*|0[0-9a-z]{16})$";

/// The same beyond EC2. A zone's id that is AWS's own, as for an alias, is shorter.
const WHOLE_IDS: [(&str, &str); 3] = [
    (r"^arn:aws:kms:[\w-]+:\d+:key/[\w-]+$", "key_arn"),
    (r"^arn:aws:acm:[\w-]+:\d+:certificate/[\w-]+$", "certificate_arn"),
    (r"^Z[01][0-9A-Z]{17,}$", "zone_id"),
];

fn finds(pattern: &'static str, name: &str) -> bool {
    static ALL: LazyLock<std::collections::HashMap<&str, Regex>> = LazyLock::new(|| {
        let patterns = TEXTS.iter().map(|own| own.0).chain(NUMBERS.iter().map(|own| own.0)).chain([FLAG, LIST, ID]);
        let patterns = patterns.chain(WHOLE_IDS.map(|own| own.0));
        patterns.map(|pattern| (pattern, Regex::new(pattern).expect("a pattern"))).collect()
    });
    ALL[pattern].is_match(name)
}

/// In snake case, whatever it was written in.
fn plain(name: &str) -> String {
    static HUMP: LazyLock<Regex> = LazyLock::new(|| Regex::new("([a-z])([A-Z])").expect("a pattern"));
    HUMP.replace_all(name, "${1}_$2").to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn singular(name: &str) -> String {
    let name = plain(name).replace("s_id", "_id").replace("s_arn", "_arn");
    name.strip_suffix('s').filter(|rest| !rest.ends_with('s')).unwrap_or(&name).into()
}

fn is_by_zone(name: &str) -> bool {
    ["subnet", "zones", "azs"].iter().any(|word| plain(name).contains(word))
}

pub struct Guesser<'a> {
    pub region: &'a str,
    pub domain: &'a str,
    pub account: &'a str,
    pub real_ids: &'a [String],
    /// The texts that the program has been given, by any of which it may look something up in a map.
    pub keys: &'a [String],
}

impl Guesser<'_> {
    pub fn text(&self, name: &str, number: usize) -> Value {
        self.text_for(name, &Shape::default(), number)
    }

    /// The arguments that a value is given to may say more than its own name.
    pub fn text_for(&self, name: &str, shape: &Shape, number: usize) -> Value {
        let name = plain(name);
        let (unnumbered, zone) = subnets::without_ordinal(&name);
        let names = [&*unnumbered].into_iter().chain(shape.arguments()).map(singular).collect_vec();
        let subnet = (subnets::first_of_tier(&name) + (number + zone) % ZONES).to_string();
        let found = TEXTS.iter().find(|(pattern, _)| names.iter().any(|name| finds(pattern, name)));
        let found = found.map(|(_, text)| text.to_string());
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
            ("subnet", &subnet),
        ];
        gaps.iter()
            .fold(found.unwrap_or_else(word), |text, (gap, value)| text.replace(&format!("{{{gap}}}"), value))
            .into()
    }

    pub fn number(&self, name: &str, shape: &Shape) -> Option<u64> {
        let is_named = |pattern| [name].into_iter().chain(shape.arguments()).any(|name| finds(pattern, &plain(name)));
        NUMBERS.iter().find(|(pattern, _)| is_named(pattern)).map(|(_, number)| *number)
    }

    /// A list has an item for each zone where that matters, and otherwise one.
    pub fn list(&self, name: &str, shape: &Shape, item: impl Fn(usize) -> Value) -> Value {
        (0..if [name].into_iter().chain(shape.arguments()).any(is_by_zone) { ZONES } else { 1 }).map(item).collect()
    }

    /// The entries that a map needs: those that are named, and the likeliest if keys are computed.
    pub fn keys_for(&self, name: &str, shape: &Shape) -> Vec<String> {
        let likely = ["default", "dev", self.region].into_iter().chain(self.keys.iter().map(String::as_str));
        let keys = shape.fields().chain(likely.filter(|_| shape.has(&Step::Entry))).unique().map_into().collect_vec();
        let is_for_zones = keys.is_empty() && is_by_zone(name) && shape.has(&Step::Is(Type::Map));
        if is_for_zones { ["a", "b", "c"].map(Into::into).into() } else { keys }
    }

    /// For a value of no declared type.
    pub fn value(&self, name: &str, shape: &Shape, number: usize) -> Value {
        let is = |kind| shape.has(&Step::Is(kind));
        let entry = |(place, key): (usize, String)| {
            let is_field = shape.fields().contains(key.as_str());
            let own = match key.as_str() {
                "value" | "insecure_value" | "result" | "response_body" => name.into(),
                _ if !is_field => singular(name),
                field if VAGUE.contains(&field) => format!("{name}_{field}"),
                field => field.into(),
            };
            let value = self.value(&own, &shape.at(&[Step::Field(key.clone())]), if is_field { number } else { place });
            (key, value)
        };
        let (keys, word) = (self.keys_for(name, shape), plain(name));
        match shape.0.get(&Step::Decoded) {
            Some(inner) if inner.0.is_empty() => "${jsonencode({})}".into(),
            Some(inner) => format!("${{jsonencode({})}}", as_code(&self.value(name, inner, number))).into(),
            _ if shape.has(&Step::Split) => {
                let items = self.items(name, &shape.at(&[Step::Split]));
                items.as_array().into_iter().flatten().map(chaos_core::text::plain).join(",").into()
            }
            _ if shape.fields().next().is_some() => keys.into_iter().enumerate().map(entry).collect(),
            _ if shape.has(&Step::Item) => self.items(name, shape),
            _ if is(Type::Map) || !keys.is_empty() => keys.into_iter().enumerate().map(entry).collect(),
            _ if shape.has(&Step::Each) => self.items(name, shape),
            _ if is(Type::Flag) => false.into(),
            _ if is(Type::Number) => self.number(name, shape).unwrap_or(1).into(),
            _ if word.ends_with("tags") && !is(Type::Text) => json!({}),
            _ if [&*word].into_iter().chain(shape.arguments()).any(|own| finds(FLAG, own)) => false.into(),
            _ if finds(LIST, &word) && !is(Type::Text) => self.items(name, shape),
            _ => self.number(name, shape).map_or_else(|| self.text_for(name, shape, number), Value::from),
        }
    }

    fn items(&self, name: &str, list: &Shape) -> Value {
        let mut item = list.at(&[Step::Item]);
        item.add(&[Step::Is(Type::Text)]);
        self.list(name, list, |number| self.value(name, &item, number))
    }

    /// The stand-in for a text that is the id of something in the team's own account.
    pub fn for_id(&self, text: &str, number: usize) -> Option<Value> {
        if self.real_ids.iter().any(|id| text.ends_with(id)) {
            return None;
        }
        if let Some((_, name)) = WHOLE_IDS.iter().find(|(pattern, _)| finds(pattern, text)) {
            return Some(self.text(name, number));
        }
        if let Some(name) = text.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).map(plain) {
            let is_found = |guess: &Value| guess.to_string().contains(".chaos_stand_in");
            return Some(self.text(&name, number)).filter(|guess| name.ends_with("_id") && is_found(guess));
        }
        let prefix = text.split_once('-').filter(|_| finds(ID, text))?.0;
        IDS.iter().find(|(own, _)| *own == prefix).map(|(_, name)| self.text(name, number))
    }
}
