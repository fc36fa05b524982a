//! Engines, their versions, and what can be ordered. AWS retires minor versions every few months, so any well-formed
//! version is accepted.

use super::*;

/// By the start of an engine's name, oldest first: a version with `#` for its last number, and the highest of those.
const RELEASES: [(&str, &[(&str, u32)]); 8] = [
    ("aurora-mysql", &[("5.7.mysql_aurora.2.12.#", 5), ("8.0.mysql_aurora.3.0#.0", 8)]),
    (
        "aurora-postgresql",
        &[("11.#", 21), ("12.#", 22), ("13.#", 21), ("14.#", 18), ("15.#", 13), ("16.#", 9), ("17.#", 5)],
    ),
    ("aurora", &[("5.6.mysql_aurora.1.23.#", 4)]),
    ("db2-", &[("11.5.9.0.sb00000000.r#", 1)]),
    ("mariadb", &[("10.5.#", 29), ("10.6.#", 22), ("10.11.#", 13), ("11.4.#", 7)]),
    ("mysql", &[("5.7.#", 44), ("8.4.#", 6), ("8.0.#", 43)]),
    ("oracle-", &[("21.0.0.0.ru-2025-07.rur-2025-07.r#", 1), ("19.0.0.0.ru-2025-07.rur-2025-07.r#", 1)]),
    ("postgres", &[("11.#", 22), ("12.#", 22), ("13.#", 22), ("14.#", 19), ("15.#", 14), ("16.#", 10), ("17.#", 6)]),
];
const SQL_SERVER: [(&str, u32); 3] = [("14.00.3495.9.v#", 1), ("15.00.4435.7.v#", 1), ("16.00.4205.1.v#", 1)];
const NAMES: &str = "aurora aurora-mysql aurora-postgresql db2-ae db2-se mariadb mysql oracle-ee oracle-ee-cdb oracle-se2 \
                     oracle-se2-cdb postgres sqlserver-ee sqlserver-ex sqlserver-se sqlserver-web";
const CLASSES: &str = "t3.micro t3.small t3.medium t3.large t4g.micro t4g.small t4g.medium t4g.large m5.large m5.xlarge \
                       m6g.large m6i.large m7g.large r5.large r5.xlarge r6g.large r6i.large r7g.large";
pub const USUAL_AUTHORITY: &str = "rds-ca-rsa2048-g1";

#[derive(Clone)]
pub struct Engine {
    pub name: String,
    pub version: String,
}

impl Engine {
    pub fn of(record: &Record) -> Self {
        Self { name: record.text("Engine").into(), version: record.text("EngineVersion").into() }
    }

    /// A major version stands for its latest release, and no version for the engine's default.
    pub fn resolve(name: &str, asked: &str) -> Outcome<Self> {
        let name = name.to_lowercase();
        if ["docdb", "neptune"].contains(&name.as_str()) || name.starts_with("custom-") {
            return not_modelled(format!("the database engine {name}"));
        }
        let Some(usual) = releases(&name).pop() else { return bad_value(format!("Invalid DB engine: {name}")) };
        let engine = Self { name, version: asked.into() };
        match releases(&engine.name).into_iter().rfind(|own| own.version.starts_with(&format!("{asked}."))) {
            Some(latest) => Ok(latest),
            None if asked.is_empty() => Ok(usual),
            None if engine.major().split('.').all(|part| part.parse::<u8>().is_ok()) => Ok(engine),
            None => bad_combination(format!("Cannot find version {asked} for {}", engine.name)),
        }
    }

    pub fn is_aurora(&self) -> bool {
        self.name.starts_with("aurora")
    }

    /// As an option group names it.
    pub fn major(&self) -> String {
        let is_one_number = self.name.contains("postgres") && !self.version.starts_with("9.") || self.is("oracle");
        self.version.split('.').take(if is_one_number { 1 } else { 2 }).join(".")
    }

    pub fn family(&self) -> String {
        match self.major() {
            major if self.is("sqlserver") => format!("{}-{}", self.name, major.replace(".00", ".0")),
            major if self.is("oracle") || self.is("db2") => format!("{}-{major}", self.name),
            major => format!("{}{major}", self.name),
        }
    }

    pub fn is(&self, product: &str) -> bool {
        self.name.contains(product)
    }

    pub fn port(&self) -> u16 {
        let ports = [("postgres", 5432), ("oracle", 1521), ("sqlserver", 1433), ("db2", 50_000)];
        ports.into_iter().find(|(product, _)| self.is(product)).map_or(3306, |(_, port)| port)
    }

    pub fn licence(&self) -> &'static str {
        let licences = [
            ("postgres", "postgresql-license"),
            ("oracle", "bring-your-own-license"),
            ("db2", "bring-your-own-license"),
            ("sqlserver", "license-included"),
        ];
        licences.into_iter().find(|(product, _)| self.is(product)).map_or("general-public-license", |(_, own)| own)
    }

    pub fn log_types(&self) -> &'static [&'static str] {
        match self {
            _ if self.is("aurora-postgresql") => &["iam-db-auth-error", "instance", "postgresql"],
            _ if self.is("postgres") => &["iam-db-auth-error", "postgresql", "upgrade"],
            _ if self.is("oracle") => &["alert", "audit", "listener", "oemagent", "trace"],
            _ if self.is("sqlserver") => &["agent", "error"],
            _ if self.is("db2") => &["diag.log", "notify.log"],
            _ if self.is_aurora() => &["audit", "error", "general", "iam-db-auth-error", "instance", "slowquery"],
            _ => &["audit", "error", "general", "iam-db-auth-error", "slowquery"],
        }
    }

    fn numbers(&self) -> Vec<u32> {
        self.version.split('.').filter_map(|part| part.parse().ok()).collect()
    }

    /// What a modify's input makes of it.
    pub fn upgraded(&self, input: &Value) -> Outcome<Self> {
        let asked = path::text(input, "EngineVersion").filter(|own| !self.version.starts_with(&format!("{own}.")));
        let Some(asked) = asked else { return Ok(self.clone()) };
        let next = Self::resolve(&self.name, &asked)?;
        if next.numbers() < self.numbers() {
            return bad_combination(format!("Cannot upgrade {} from {} to {}", self.name, self.version, next.version));
        }
        if next.major() != self.major() && input["AllowMajorVersionUpgrade"] != true {
            return bad_combination(
                "The AllowMajorVersionUpgrade flag must be present when upgrading to a new major version.",
            );
        }
        Ok(next)
    }

    fn show(&self) -> Value {
        let later = releases(&self.name).into_iter().filter(|other| other.numbers() > self.numbers());
        let target = |other: Self| {
            let is_major = other.major() != self.major();
            json!({"Engine": other.name, "EngineVersion": other.version, "IsMajorVersionUpgrade": is_major})
        };
        json!({
            "Engine": self.name, "EngineVersion": self.version, "MajorEngineVersion": self.major(),
            "DBParameterGroupFamily": self.family(), "DBEngineDescription": self.name, "Status": "available",
            "DBEngineVersionDescription": format!("{} {}", self.name, self.version),
            "ExportableLogTypes": self.log_types(), "SupportsLogExportsToCloudwatchLogs": true,
            "SupportsReadReplica": !self.is_aurora(), "SupportsGlobalDatabases": self.is_aurora(),
            "SupportedEngineModes": self.is_aurora().then_some(["provisioned"]),
            "ValidUpgradeTarget": later.map(target).collect_vec(),
        })
    }
}

/// The last is the engine's default.
fn releases(name: &str) -> Vec<Engine> {
    if !NAMES.split_whitespace().contains(&name) {
        return Vec::new();
    }
    let lines = RELEASES.iter().find(|(start, _)| name.starts_with(start)).map_or(&SQL_SERVER[..], |(_, own)| own);
    let numbered =
        |&(pattern, last): &(&'static str, u32)| (1..=last).map(move |n| pattern.replace('#', &n.to_string()));
    lines.iter().flat_map(numbered).map(|version| Engine { name: name.into(), version }).collect()
}

pub fn is_family(family: &str) -> bool {
    let is_number = |rest: &str| rest.trim_start_matches('-').split('.').all(|part| part.parse::<u8>().is_ok());
    NAMES.split_whitespace().filter_map(|name| family.strip_prefix(name)).any(is_number)
}

/// The releases that an input's `Engine` and `EngineVersion` ask for.
fn asked_for(input: &Value) -> Vec<Engine> {
    let version = input["EngineVersion"].as_str().unwrap_or_default();
    let of_one = |name: &str| {
        let is_under = |own: &Engine| version.is_empty() || own.version.starts_with(&format!("{version}."));
        let found = releases(name).into_iter().filter(is_under).collect_vec();
        if found.is_empty() { Vec::from_iter(Engine::resolve(name, version).ok()) } else { found }
    };
    NAMES
        .split_whitespace()
        .filter(|name| input["Engine"].as_str().is_none_or(|own| own == *name))
        .flat_map(of_one)
        .collect()
}

pub fn versions(_: &mut Scene, input: &Value) -> Outcome {
    let in_family = |own: &Engine| input["DBParameterGroupFamily"].as_str().is_none_or(|asked| asked == own.family());
    let mut found = asked_for(input).into_iter().filter(in_family).collect_vec();
    if input["DefaultOnly"] == true {
        found = found.into_iter().rev().unique_by(|own| own.name.clone()).collect();
    }
    let shown = found.iter().map(Engine::show).filter(|shown| passes_filters(shown, input));
    Ok(json!({"DBEngineVersions": shown.collect_vec()}))
}

pub fn orderable(scene: &mut Scene, input: &Value) -> Outcome {
    let zones = ["a", "b", "c"].map(|zone| json!({"Name": format!("{}{zone}", scene.place.region)}));
    let classes = match path::text(input, "DBInstanceClass") {
        Some(class) => vec![class],
        None => CLASSES.split_whitespace().map(|class| format!("db.{class}")).chain(["db.serverless".into()]).collect(),
    };
    let mut found = Vec::new();
    for engine in asked_for(input).into_iter().rev().unique_by(Engine::major) {
        let types: &[&str] = if engine.is_aurora() { &["aurora", "aurora-iopt1"] } else { &storage::TYPES };
        let classes = classes.iter().filter(|class| provision::check_class(&engine, class).is_ok());
        found.extend(classes.cartesian_product(types).map(|(class, storage)| {
            json!({
                "Engine": engine.name, "EngineVersion": engine.version, "DBInstanceClass": class, "StorageType": storage,
                "LicenseModel": engine.licence(), "AvailabilityZones": zones, "Vpc": true, "SupportedNetworkTypes": ["IPV4"],
                "MultiAZCapable": !engine.is_aurora(), "ReadReplicaCapable": !engine.is_aurora(),
                "SupportsStorageEncryption": true, "SupportsEnhancedMonitoring": true, "SupportsPerformanceInsights": true,
                "SupportsIAMDatabaseAuthentication": true, "SupportsStorageAutoscaling": !engine.is_aurora(),
                "SupportsIops": storage.starts_with("io") || *storage == "gp3", "SupportsClusters": engine.is_aurora(),
                "SupportedEngineModes": engine.is_aurora().then_some(["provisioned"]),
            })
        }));
    }
    found.retain(|shown| agrees(shown, input, &["LicenseModel"]));
    Ok(json!({"OrderableDBInstanceOptions": found}))
}

pub fn certificates(scene: &mut Scene, input: &Value) -> Outcome {
    let show = |(name, until): (&str, u16)| {
        json!({
            "CertificateIdentifier": name, "CertificateType": "CA", "CustomerOverride": false,
            "CertificateArn": scene.place.arn("rds:{region}::cert:{id}", name),
            "ValidFrom": "2021-05-25T00:00:00Z", "ValidTill": format!("{until}-05-25T00:00:00Z"),
        })
    };
    let all = [("rds-ca-ecc384-g1", 2121), ("rds-ca-rsa4096-g1", 2121), (USUAL_AUTHORITY, 2061)].map(show);
    let found = all.into_iter().filter(|own| agrees(own, input, &["CertificateIdentifier"])).collect_vec();
    if found.is_empty() {
        return refuse("CertificateNotFound", format!("Certificate not found: {}", input["CertificateIdentifier"]));
    }
    Ok(json!({"Certificates": found, "DefaultCertificateForNewLaunches": USUAL_AUTHORITY}))
}
